"""What a build does not know never replaces what the catalog has."""

import copy

import pytest

import lineagekit
from tests.export.catalogs.openmetadata.test_offline import replay
from tests.support.failures import CHANGE, FAILURES, PROJECT, SETTINGS, STEP, dbt_project, edit
from tests.support.openmetadata.shop import MART, ORDERS, SCHEMA, document_of


def build(root):
    return lineagekit.from_project(root).to_document()


def edges_but_into_good(server):
    return {ends: details for ends, details in server.edges().items() if ends[1] != "wh.db.main.good"}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_push_erases_nothing_and_renews_the_rest(server, catalog, project, failure):
    root = project(PROJECT)
    server.add_table("wh", "db", "raw", "other", x="INT", y="INT")
    assert catalog.push(build(root), create_missing=True).ok
    before, tables = copy.deepcopy((edges_but_into_good(server), server.all("table")))
    edit(root, FAILURES[failure] | CHANGE)
    catalog.push(build(root), create_missing=True, prune=True)
    assert (edges_but_into_good(server), server.all("table")) == (before, tables)
    sources = {source for source, target in server.mappings() if target == "wh.db.main.good.g"}
    assert sources == {"wh.db.raw.other.x" if "dialect" in failure else "wh.db.raw.other.y"}
    assert {change.action for change in catalog.plan(build(root), prune=True).changes} == {"keep"}


@pytest.mark.parametrize("failure", [name for name in FAILURES if "matches nothing" not in name])
def test_the_offline_file_erases_nothing(server, project, failure):
    def edges():
        return {ends: details | {"updatedAt": None} for ends, details in server.edges().items()}

    root = project(PROJECT)
    replay(server, build(root))
    before = copy.deepcopy(edges())
    edit(root, FAILURES[failure])
    replay(server, build(root))
    assert edges() == before


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        (dbt_project(), dbt_project(compiled=[])),
        (PROJECT | {"lineagekit.toml": SETTINGS, "step.py": STEP}, {"step.py": STEP.replace('"x"', "1 / 0")}),
    ],
)
def test_uncompiled_models_and_failed_steps(server, catalog, project, good, bad):
    root = project(good)
    catalog.push(build(root), create_missing=True)
    before = copy.deepcopy(server.edges())
    edit(root, bad)
    catalog.push(build(root), prune=True)
    assert server.mappings() and server.edges() == before


def test_a_known_column_is_renewed_beside_a_star(shop, catalog):
    sql = "CREATE TABLE mart.revenue AS SELECT status AS email, amount AS total FROM raw.orders"
    catalog.push(document_of(sql, SCHEMA))
    changed = "CREATE TABLE mart.revenue AS SELECT id AS email, * FROM raw.orders"
    catalog.push(document_of(changed, None))
    assert shop.mappings() == {(f"{ORDERS}.id", f"{MART}.email"), (f"{ORDERS}.amount", f"{MART}.total")}
    assert shop.edges()[ORDERS, MART]["sqlQuery"] == changed


def test_a_moved_model_is_renewed_beside_a_lasting_error(server, catalog, project):
    root = project(PROJECT | FAILURES["a syntax error"])
    catalog.push(build(root), create_missing=True)
    edit(root, {"sql/good.sql": None, "sql/moved.sql": CHANGE["sql/good.sql"]})
    catalog.push(build(root), create_missing=True)
    assert [source for source, target in server.mappings() if ".good." in target] == ["wh.db.raw.other.y"]


def test_the_edges_of_a_statement_that_became_dynamic_are_not_pruned(server, catalog, project):
    root = project(PROJECT)
    catalog.push(build(root), create_missing=True)
    edit(root, {"sql/good.sql": "EXECUTE IMMEDIATE statement", "sql/star.sql": None})
    report = catalog.push(build(root), prune=True)
    assert [c.name for c in report.changes if c.action == "delete"] == ["wh.db.raw.t -> wh.db.main.star"]


def test_a_table_made_from_a_failed_build_is_not_pulled_as_whole(server, catalog, project):
    catalog.push(build(project(PROJECT | FAILURES["one of two statements"])), create_missing=True)
    reader = document_of("CREATE TABLE s.r AS SELECT * FROM main.two", None)
    assert catalog.pull(reader).schemas == {}


def test_a_mistyped_column_keeps_its_mapping(shop, catalog):
    sql = "CREATE TABLE mart.revenue AS SELECT status AS email, amount AS total FROM raw.orders"
    catalog.push(document_of(sql, SCHEMA))
    catalog.push(document_of(sql.replace("amount", "amuont").replace("status", "id"), SCHEMA))
    assert shop.mappings() == {(f"{ORDERS}.id", f"{MART}.email"), (f"{ORDERS}.amount", f"{MART}.total")}
