import copy
from collections import Counter

import pytest

from lineagekit import Diagnostic, LineageError
from lineagekit.export.catalogs.openmetadata.client import OpenMetadataCatalog
from tests.support.openmetadata.server import StandIn
from tests.support.openmetadata.shop import (
    CUSTOMERS,
    MAPPINGS,
    MART,
    ORDERS,
    REVENUE,
    TOTAL,
    dataset_in,
    document_of,
)

ORDERS_ONLY = (
    "CREATE TABLE mart.revenue AS SELECT status AS email, SUM(amount) AS total FROM raw.orders GROUP BY 1"
)
THEIRS = {
    "source": "QueryLineage",
    "sqlQuery": "SELECT their_query",
    "description": "Their words",
    "columnsLineage": [{"fromColumns": [f"{ORDERS}.id"], "toColumn": f"{MART}.total", "function": "theirs"}],
}


def actions(plan, kind="edge"):
    return {change.name: change.action for change in plan.changes if change.kind == kind}


def test_an_edge_holds_mappings_sql_and_what_has_no_field(shop, catalog):
    assert catalog.push(document_of()).ok
    edge = shop.edges()[ORDERS, MART]
    assert shop.mappings() == MAPPINGS
    assert edge["columnsLineage"][0]["function"] == TOTAL
    assert edge["source"] == "PipelineLineage"
    assert edge["pipeline"]["fullyQualifiedName"] == "lineagekit.shop"
    assert edge["sqlQuery"] == REVENUE
    assert edge["description"].splitlines()[:3] == [
        "- Rows are filtered by `status`.",
        "- Rows are joined on `customer`.",
        "- From the left side of a join: `amount`.",
    ]


def test_a_plan_writes_nothing_and_can_be_applied_later(shop, catalog):
    plan = catalog.plan(document_of())
    assert shop.writes() == []
    assert plan == catalog.plan(document_of())
    assert str(plan).splitlines()[-5:] == [
        f"create edge {CUSTOMERS} -> {MART}",
        f"     + {CUSTOMERS}.email -> {MART}.email",
        f"create edge {ORDERS} -> {MART}",
        f"     + {ORDERS}.amount -> {MART}.total",
        "Plan: 4 to create, 0 to update, 3 to keep, 0 to delete.",
    ]
    assert catalog.apply(plan).changes == plan.changes
    assert shop.mappings() == MAPPINGS


def test_a_plan_is_for_one_server(shop, catalog):
    with StandIn() as other, pytest.raises(LineageError, match="Make a plan for this server"):
        OpenMetadataCatalog(other.url).apply(catalog.plan(document_of()))


def test_a_second_push_writes_nothing_and_looks_each_entity_up_once(shop, catalog):
    catalog.push(document_of())
    assert max(Counter(r.path for r in shop.received if "/name/" in r.path).values()) == 1
    shop.received.clear()
    assert {change.action for change in catalog.push(document_of(), prune=True).changes} == {"keep"}
    assert shop.writes() == []


def test_another_tools_edge_gains_our_mappings_and_loses_nothing(shop, catalog):
    shop.add_edge(ORDERS, MART, **copy.deepcopy(THEIRS))
    assert catalog.push(document_of()).ok
    edge = shop.edges()[ORDERS, MART]
    ours = {"fromColumns": [f"{ORDERS}.amount"], "toColumn": f"{MART}.total", "function": TOTAL}
    assert {key: edge[key] for key in THEIRS} == THEIRS | {
        "columnsLineage": [*THEIRS["columnsLineage"], ours]
    }
    assert "pipeline" not in edge
    assert set(actions(catalog.plan(document_of())).values()) == {"keep"}


def test_an_edge_written_between_plan_and_apply_survives(shop, catalog):
    plan = catalog.plan(document_of())
    shop.add_edge(ORDERS, MART, **copy.deepcopy(THEIRS))
    catalog.apply(plan)
    assert shop.mappings() == MAPPINGS | {(f"{ORDERS}.id", f"{MART}.total")}


def test_our_edge_follows_the_code_and_the_plan_shows_what_it_drops(shop, catalog):
    catalog.push(document_of())
    changed = document_of(REVENUE.replace("SUM(o.amount)", "COUNT(o.id)"))
    assert catalog.plan(changed).lines()[-4:-1] == [
        f"update edge {ORDERS} -> {MART} (adds 1 mapping; drops 1 mapping; changes sqlQuery, description)",
        f"     + {ORDERS}.id -> {MART}.total",
        f"     - {ORDERS}.amount -> {MART}.total",
    ]
    catalog.push(changed)
    assert shop.mappings() == {(f"{ORDERS}.id", f"{MART}.total"), (f"{CUSTOMERS}.email", f"{MART}.email")}


def test_a_count_has_an_edge_with_no_mappings(shop, catalog):
    assert catalog.push(
        document_of("CREATE TABLE mart.revenue AS SELECT COUNT(*) AS total FROM raw.orders")
    ).ok
    assert shop.edges()[ORDERS, MART]["columnsLineage"] == []


def test_an_edge_to_itself_is_skipped_and_said(shop, catalog):
    report = catalog.push(document_of("INSERT INTO raw.customers SELECT id + 1, email FROM raw.customers"))
    assert (report.ok, shop.edges()) == (True, {})
    assert f"{CUSTOMERS} reads itself" in report.notes[0]


@pytest.mark.parametrize("version", ["1.7.7", "2.0.7"])
def test_temporary_tables_are_folded_away(shop, catalog, version):
    report = catalog.push(
        document_of(
            "CREATE TEMP TABLE paid AS SELECT amount * 2 AS x FROM raw.orders WHERE status = 'paid';"
            "CREATE TEMP TABLE other AS SELECT email FROM raw.customers;"
            "CREATE TABLE mart.revenue AS SELECT email, x AS total FROM paid, other"
        )
    )
    edge = shop.edges()[ORDERS, MART]
    assert report.ok and shop.mappings() == MAPPINGS
    assert "amount * 2" in edge["sqlQuery"] and "raw.customers" not in edge["sqlQuery"]
    assert (
        "filtered by `status`" in edge["description"] and "temporary tables: `paid`." in edge["description"]
    )
    hops = [
        {"fromEntity": "raw.orders", "toEntity": "paid"},
        {"fromEntity": "paid", "toEntity": "mart.revenue"},
    ]
    assert edge.get("tempLineageTables") == (hops if version == "2.0.7" else None)
    assert any("tempLineageTables" in note for note in report.notes) == (version == "1.7.7")


def test_doubts_are_in_the_description_and_a_ruled_out_candidate_is_no_failure(shop, catalog):
    sql = "CREATE TABLE mart.revenue AS SELECT email, amount AS total FROM raw.orders, raw.customers"
    assert catalog.push(document_of(sql, schema=None)).ok
    assert shop.mappings() == MAPPINGS
    assert (
        "Inferred, so every candidate is listed: `email`, `total`."
        in shop.edges()[ORDERS, MART]["description"]
    )


def test_a_star_is_never_sent_as_a_column(shop, catalog):
    report = catalog.push(document_of("CREATE TABLE mart.revenue AS SELECT * FROM raw.orders", schema=None))
    assert report.ok and shop.edges()[ORDERS, MART]["columnsLineage"] == []
    assert "lineagekit pull openmetadata" in report.notes[0]


@pytest.mark.parametrize("version", ["1.7.7", "2.0.7"])
def test_a_column_that_the_catalog_lacks_is_reported_and_the_rest_arrives(shop, catalog):
    before = copy.deepcopy(shop.table(MART))
    report = catalog.push(
        document_of(REVENUE.replace("c.email,", "c.email, MAX(o.id) AS last,")), create_missing=True
    )
    assert [failure.partition(",")[0] for failure in report.failures] == [
        f"table {MART} has no column `last` in the catalog"
    ]
    assert (shop.mappings(), shop.table(MART)) == (MAPPINGS, before)


def test_a_mapping_that_the_server_drops_under_a_200_is_reported(shop, catalog):
    plan = catalog.plan(document_of())
    shop.add_table("wh", "db", "mart", "revenue", email="TEXT")
    (failure,) = catalog.apply(plan).failures
    assert f"dropped {ORDERS}.amount -> {MART}.total" in failure


def test_an_edge_that_the_server_does_not_keep_is_reported(shop, catalog):
    shop.interfere = lambda request, serve: (200, None) if request.method == "PUT" else serve()
    assert ["does not have it" in failure for failure in catalog.push(document_of()).failures] == [True, True]


def test_one_forbidden_edge_does_not_stop_the_others(shop, catalog):
    forbidden = shop.table(ORDERS)["id"].encode()
    refusal = (403, {"message": "Principal is not allowed [EditLineage]"})
    shop.interfere = lambda request, serve: refusal if forbidden in request.body else serve()
    (failure,) = catalog.push(document_of()).failures
    assert "EditLineage" in failure and "Grant that permission" in failure
    assert set(shop.edges()) == {(CUSTOMERS, MART)}


class TestPruning:
    @pytest.fixture(autouse=True)
    def pushed(self, shop, catalog):
        catalog.push(document_of())

    def test_only_on_request(self, shop, catalog):
        catalog.push(document_of(ORDERS_ONLY))
        assert (CUSTOMERS, MART) in shop.edges()

    def test_only_our_own_stale_edges(self, shop, catalog):
        shop.add_table("wh", "db", "raw", "manual", id="INT")
        shop.add_edge("wh.db.raw.manual", MART, source="PipelineLineage")
        copied = "CREATE TABLE raw.customers AS SELECT id FROM raw.orders"
        catalog.push(document_of(copied, name="another project"))
        assert catalog.push(document_of(ORDERS_ONLY), prune=True).ok
        assert set(shop.edges()) == {(ORDERS, MART), ("wh.db.raw.manual", MART), (ORDERS, CUSTOMERS)}

    def test_the_edges_of_a_table_that_left_the_project(self, shop, catalog):
        catalog.push(document_of("CREATE TABLE raw.customers AS SELECT id FROM raw.orders"), prune=True)
        assert set(shop.edges()) == {(ORDERS, CUSTOMERS)}

    def test_never_after_a_build_with_errors(self, shop, catalog):
        broken = document_of(ORDERS_ONLY.replace("SUM(amount)", "0"))
        broken.diagnostics.append(Diagnostic("error", "syntax", "unreadable", "b.sql", 1))
        report = catalog.push(broken, prune=True)
        assert shop.mappings() == MAPPINGS | {(f"{ORDERS}.status", f"{MART}.email")}
        assert "The build has errors" in report.notes[0]

    def test_not_where_inputs_may_be_missing(self, shop, catalog):
        document = document_of(ORDERS_ONLY)
        dataset_in(document, "mart.revenue").row_confidence = "unknown"
        catalog.push(document, prune=True)
        assert (CUSTOMERS, MART) in shop.edges()

    def test_not_because_of_a_mistyped_service(self, shop, catalog):
        document = document_of()
        mistyped = type(document).model_validate_json(document.model_dump_json().replace('"wh"', '"hw"'))
        assert not catalog.push(mistyped, prune=True).ok
        assert shop.mappings() == MAPPINGS

    def test_not_after_a_failed_write(self, shop, catalog):
        shop.interfere = lambda request, serve: (500, {}) if request.method == "PUT" else serve()
        assert not catalog.push(document_of(ORDERS_ONLY), prune=True).ok
        assert (CUSTOMERS, MART) in shop.edges()

    def test_not_an_edge_that_was_taken_over_since_the_plan(self, shop, catalog):
        plan = catalog.plan(document_of(ORDERS_ONLY), prune=True)
        assert actions(plan)[f"{CUSTOMERS} -> {MART}"] == "delete"
        shop.add_edge(CUSTOMERS, MART, source="Manual")
        catalog.apply(plan)
        assert (CUSTOMERS, MART) in shop.edges()

    def test_a_project_with_no_name_must_name_its_pipeline(self, shop, catalog):
        nameless = document_of(ORDERS_ONLY, name="default")
        with pytest.raises(LineageError, match="Set `name`"):
            catalog.push(nameless, prune=True)
        catalog.push(nameless, prune=True, pipeline="shop")
        assert set(shop.edges()) == {(ORDERS, MART)}

    def test_never_by_source(self, shop, catalog):
        catalog.push(document_of(ORDERS_ONLY), prune=True)
        ids = [shop.table(fqn)["id"] for fqn in (CUSTOMERS, MART)]
        deleted = [path for method, path in shop.writes() if method == "DELETE"]
        assert deleted == ["/api/v1/lineage/table/{}/table/{}".format(*ids)]
