"""`check` passes only if the data arrived and was checked, and all its outputs say the same."""

import json
from xml.etree import ElementTree

import pytest

from lineagekit.model.quality.results import CheckRun
from tests.support.tiers import need_module

SETTINGS = 'name = "p"\ndialect = "duckdb"\ncontracts = "*.yaml"\n[datasets.good]\nuri = "good.csv"\n'
GOOD = {"lineagekit.toml": SETTINGS, "good.yaml": "name: good\nschema: {id: integer}", "good.csv": "id\n1\n"}


def with_orders_at(uri):
    return GOOD | {"lineagekit.toml": f'{SETTINGS}[datasets.orders]\nuri = "{uri}"\n'}


@pytest.fixture
def failed(cli, tmp_path):
    """Run `check`, see that every output says that it failed and names `cause`, and give the JSON."""

    def run(cause, *arguments):
        paths = [tmp_path / name for name in ("r.json", "r.md", "r.xml")]
        outcome = cli("check", *arguments, *(part for path in paths for part in ("--out", path)))
        saved, markdown, junit = (path.read_text() for path in paths)
        assert (outcome.code, outcome.out.splitlines()[-1][:7]) == (1, "Failed:")
        assert (json.loads(saved)["ok"], CheckRun.model_validate_json(saved).ok) == (False, False)
        assert "**Failed:" in markdown
        assert int(ElementTree.fromstring(junit).get("errors")) > 0
        assert all(cause in text for text in (outcome.out, saved, markdown.replace("\\", ""), junit))
        return json.loads(saved)

    return run


@pytest.mark.parametrize("uri", ["orders.csv", "orders-*.parquet", "orders/"])
def test_a_declared_file_that_is_missing_fails(failed, project, uri):
    root = project(with_orders_at(uri) | {"orders.yaml": "name: orders\nschema: {id: {min: 0}}"})
    if uri.endswith("/"):
        (root / uri).mkdir()
    report = failed("orders", root)
    assert report["summary"] == {"PASS": 1, "FAIL": 0, "ERROR": 1, "NOT_RUN": 2}
    assert set(report["datasets"][1]["not_run"].values()) == {report["failures"][0]["result"]["message"]}


def test_so_does_one_that_is_absent_from_the_data_folder(failed, project):
    root = project(GOOD | {"other/x": ""})
    failed("There is no good.csv in the --data folder", root, "--data", root / "other")


def test_and_one_that_a_rule_only_refers_to(failed, project):
    terms = "name: good\nschema: {id: {references: orders.id}}"
    files = {"good.yaml": terms, "a.sql": "CREATE TABLE t AS SELECT id FROM orders"}
    failed("There is no orders.csv", project(with_orders_at("orders.csv") | files))


@pytest.mark.parametrize(
    "sql",
    ["CREATE TABLE t AS SELECT id FROM orders", "UPDATE orders SET id = 1; CREATE TABLE t AS FROM orders"],
)
def test_and_one_that_only_a_step_reads(cli, failed, project, sql):
    need_module("duckdb")
    root = project(with_orders_at("orders.csv") | {"a.sql": sql, "t.yaml": "name: t\nschema: {id: integer}"})
    assert cli("check", root).code == 0
    failed("There is no orders.csv", root, "--run")


def test_a_merge_may_be_the_first_to_fill_its_target(cli, project):
    need_module("duckdb")
    sql = "MERGE INTO orders o USING good g ON o.id = g.id WHEN NOT MATCHED THEN INSERT (id) VALUES (g.id)"
    terms = "name: orders\nschema: {id: integer}\nvolume_bounds: {min_rows: 1}"
    root = project(with_orders_at("orders.csv") | {"a.sql": sql, "orders.yaml": terms})
    assert cli("check", root, "--run").out.endswith("Passed: 3 passed, 0 failed, 0 warned, 0 not run.\n")


@pytest.mark.parametrize("files", [{}, {"t.yaml": "name: t\nschema: {id: integer}"}])
def test_a_run_that_checked_nothing_fails(failed, project, files):
    settings = 'contracts = "*.yaml"' if files else ""
    root = project({"lineagekit.toml": settings, "a.sql": "CREATE TABLE t AS SELECT 1 AS id", **files})
    failed("Nothing was checked", root)


@pytest.mark.parametrize(("name", "text"), [("wrong.sql", "SELECT FROM FROM ("), ("wrong.yaml", "nme: x")])
def test_an_error_of_the_build_fails_the_run(cli, failed, project, name, text):
    root = project(GOOD | {name: text})
    assert failed(f"{name}:1", root)["summary"] == {"PASS": 1, "FAIL": 0, "ERROR": 0, "NOT_RUN": 0}
    assert f"{name}:1" in cli("check", root).out.splitlines()[-1]


def test_a_saved_run_that_has_no_errors_key_keeps_its_verdict():
    assert CheckRun.model_validate_json('{"project": "p", "started_at": "2025-01-01T00:00:00Z"}').ok


def dbt_project(project, sql, **files):
    """A seed `codes`, and a model `t` with a contract."""
    seed = {"resource_type": "seed", "original_file_path": "codes.csv"}
    model = {"resource_type": "model", "original_file_path": "t.sql", "raw_code": sql, "compiled_code": sql}
    nodes = {
        f"{node['resource_type']}.p.{name}": {
            "name": name,
            "relation_name": name,
            "package_name": "p",
            **node,
        }
        for name, node in (("codes", seed), ("t", model))
    }
    manifest = {
        "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"},
        "nodes": {key: {"unique_id": key, **node} for key, node in nodes.items()},
    }
    settings = f'dbt = "manifest.json"\n{SETTINGS}'
    own = {
        "lineagekit.toml": settings,
        "manifest.json": json.dumps(manifest),
        "t.yaml": "name: t\nschema: {id: any}",
    }
    return project(GOOD | own | files)


def test_a_seed_that_is_missing_fails(failed, project):
    need_module("duckdb")
    failed("There is no codes.csv", dbt_project(project, "SELECT id FROM codes"), "--run")


def test_one_that_is_there_feeds_its_models(cli, project):
    need_module("duckdb")
    root = dbt_project(project, "SELECT id FROM codes", **{"codes.csv": "id\n1\n"})
    assert cli("check", root, "--run", "--strict").code == 0


def test_the_increment_of_a_model_is_not_taken_for_its_table(cli, project):
    sql = "SELECT id FROM codes WHERE id > (SELECT MAX(id) FROM t)"
    outcome = cli("check", dbt_project(project, sql, **{"codes.csv": "id\n1\n"}), "--run")
    assert "t: schema(id): The step at t.sql was not run: it needs the rows" in outcome.out


def test_a_listed_contract_that_is_missing_fails(failed, project):
    settings = SETTINGS.replace('"*.yaml"', '["good.yaml", "gone.yaml"]')
    failed("gone.yaml", project(GOOD | {"lineagekit.toml": settings}))
