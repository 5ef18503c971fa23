import json
from importlib import import_module
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.support.tiers import need_module

SHOP = Path(__file__).parents[2] / "samples" / "shop"
FAULTY = ("--run", "--data", SHOP / "data-faulty")
SETTINGS = 'dialect = "duckdb"\ncontracts = "*.yaml"\n'
ORDERS = {
    "lineagekit.toml": SETTINGS + '[datasets."raw.orders"]\nuri = "data/orders.csv"\n',
    "orders.yaml": "name: raw.orders\nschema: {id: {type: integer, unique: true}, note: string}",
    "data/orders.csv": "id,note\n1,a\n2,b\n",
}


@pytest.fixture
def check(cli):
    def run(*arguments):
        outcome = cli("check", *arguments, "--format", "json")
        assert outcome.out, outcome.err
        return outcome.code, json.loads(outcome.out)

    return run


@pytest.fixture
def duckdb():
    need_module("duckdb")
    return import_module("duckdb")


def failures(report):
    return {(failure["dataset"], failure["result"]["name"]): failure for failure in report["failures"]}


def not_run(report):
    return {
        found["dataset"]: set(found["not_run"].values()) for found in report["datasets"] if found["not_run"]
    }


@pytest.mark.slow
def test_the_sample_passes(check, duckdb):
    code, report = check(SHOP, "--run")
    assert (code, report["ok"], report["failures"], not_run(report)) == (0, True, [], {})
    assert report["summary"]["PASS"] > 50


@pytest.mark.slow
def test_a_dataset_with_no_data_is_listed_as_not_run(check):
    code, report = check(SHOP)
    assert (code, not_run(report)["staging.orders"]) == (0, {"It has no stored data. `--run` computes it."})
    code, report = check(SHOP, "--strict")
    assert (code, report["ok"], "--strict needs every check" in report["errors"][0]) == (1, False, True)


def test_a_failure_is_traced_up_and_down(check, duckdb):
    code, report = check(SHOP, *FAULTY)
    found = failures(report)
    amount = found["staging.orders", "range(amount)"]
    causes = {cause["name"]: cause["failing"] for cause in amount["upstream"] if not cause["decides_rows"]}
    assert (code, amount["file"], len(amount["samples"])) == (1, "contracts/staging_orders.yaml", 1)
    assert causes == {
        "raw.orders.discount": ["range(discount)"],
        "raw.order_items.quantity": ["schema(quantity)"],
        "raw.order_items.price_cents": [],
    }
    assert {"mart.customer_value.lifetime_value", "report.monthly_growth.growth"} <= set(amount["downstream"])
    assert "mart.customer_value.name" not in amount["downstream"]
    assert amount["owners"] == ["analytics", "finance", "marketing"]
    assert found["raw.orders", "foreign_key(customer_id)"]["samples"] == [{"customer_id": 99}]
    assert found["raw.order_items", "schema(quantity)"]["samples"] == [{"quantity": "two"}]
    assert "staging.orders" in found["raw.orders", "values_in(status)"]["downstream_rows"]
    assert found["raw.customers", "regex(email)"]["samples_withheld"]


@pytest.mark.slow
def test_every_format_at_once_and_back_onto_the_graph(cli, tmp_path, duckdb):
    paths = [tmp_path / name for name in ("r.json", "r.md", "r.xml")]
    outcome = cli("check", SHOP, *FAULTY, *(part for path in paths for part in ("--out", path)))
    saved, markdown, junit = (path.read_text() for path in paths)
    for text in (outcome.out, saved, markdown, junit):
        assert "raw.orders.discount" in text
        assert "Customer07" not in text
    assert "raw.orders.discount [also fails range(discount)]" in outcome.out
    assert "### FAIL: `range(amount)` on `staging.orders`" in markdown
    summary, suites = json.loads(saved)["summary"], ElementTree.fromstring(junit)
    # The one warning passes in JUnit, so that it does not block.
    assert (int(suites.get("tests")), int(suites.get("failures"))) == (
        sum(summary.values()),
        summary["FAIL"] - 1,
    )
    document = json.loads(cli("extract", SHOP, "--format", "json", "--results", paths[0]).out)
    results = {
        d["name"]: [r["name"] for r in d["results"] if r["status"] == "FAIL"] for d in document["datasets"]
    }
    assert results["staging.orders"] == ["not_null(amount)", "range(amount)"]


@pytest.mark.parametrize("place", ["other/data/orders.csv", "other/orders.csv"])
def test_data_moves_the_root(check, project, place):
    root = project(ORDERS | {place: "id,note\n1,a\n1,b\n", "empty/x": ""})
    assert [check(root, *more)[0] for more in ((), ("--data", root / "other"))] == [0, 1]
    report = check(root, "--data", root / "empty")[1]
    assert not_run(report) == {"raw.orders": {"There is no data/orders.csv in the --data folder."}}


def test_a_warning_does_not_block(check, project):
    terms = "name: raw.orders\nchecks: [{kind: range, column: id, max: 0, severity: warn}]"
    code, report = check(project(ORDERS | {"orders.yaml": terms}), "--samples", "1")
    assert (code, report["failures"][0]["samples"]) == (0, [{"id": 1}])


def test_a_bad_file_or_contract_does_not_hide_the_rest(cli, project):
    files = {
        "lineagekit.toml": ORDERS["lineagekit.toml"] + '[datasets.torn]\nuri = "torn.parquet"',
        "torn.yaml": "name: torn\nschema: {a: integer}",
        "torn.parquet": "not Parquet",
        "wrong.yaml": "nme: x",
    }
    root = project(ORDERS | files)
    outcome = cli("check", root)
    assert (outcome.code, "wrong.yaml:1: bad-contract" in outcome.err) == (1, True)
    assert [line.split()[:2] for line in outcome.out.splitlines()[1:3]] == [
        ["raw.orders", "pass"],
        ["torn", "ERROR"],
    ]
    assert str(root) not in outcome.out


def test_values_stay_text(cli, project, tmp_path):
    terms = "name: raw.orders\nschema: [{name: note, allowed: [a]}]"
    root = project(
        ORDERS | {"orders.yaml": terms, "data/orders.csv": 'id,note\n1,"<b>|\x1b[2J\n::error::`\x9b"\n'}
    )
    outcome = cli("check", root, "--out", tmp_path / "r.xml", "--out", tmp_path / "r.md")
    assert not {"\x1b", "\x9b"} & set(outcome.out)
    assert "\n::" not in outcome.out
    assert "<b>" not in (tmp_path / "r.md").read_text()
    assert "<b>|" in ElementTree.parse(tmp_path / "r.xml").find(".//failure").text


def test_no_value_of_a_pii_column_is_shown_anywhere(cli, project, duckdb):
    files = {
        "orders.yaml": (
            "name: raw.orders\nschema: [{name: id}, {name: note, type: string, tags: [pii]}]\n"
            "checks: [{kind: sql, query: 'SELECT MAX(note) FROM {object}', must: {'==': x}}]"
        ),
        "data/orders.csv": "id,note\n1,secret\n",
        "a.sql": "CREATE TABLE up AS SELECT UPPER(note) AS a FROM orders",
        "n.sql": "SELECT a::INT AS a FROM up",
        "up.yaml": "name: up\nschema: [{name: a, allowed: [x]}]",
        "n.yaml": "name: n\nschema: [{name: a}]",
    }
    outcome = cli("check", project(ORDERS | files), "--run", "--format", "json")
    assert set(failures(json.loads(outcome.out))) == {
        ("raw.orders", "sql"),
        ("up", "values_in(a)"),
        ("n", "data"),
    }
    assert "secret" not in (outcome.out + outcome.err).lower()


def test_nor_of_a_column_that_is_called_pii_only_further_down(check, project):
    files = {
        "orders.yaml": "name: raw.orders\nschema: {id: {max: 1}, note: {allowed: [a]}}",
        "a.sql": "CREATE TABLE people AS SELECT note AS name, id + 1 AS age FROM raw.orders",
        "people.yaml": "name: people\nschema: {name: {tags: [pii]}, age: any}",
    }
    report = check(project(ORDERS | files))[1]
    assert [(f["samples"], f["samples_withheld"]) for f in report["failures"]] == [
        ([{"id": 2}], False),
        ([], True),
    ]


@pytest.mark.parametrize(
    "rows",
    ["id,note\n1,secret\n", 'id,note\n1,"secret"x"\n2,b\n', "1,secret\n2,b\n", "id,note\n1,a,secret\n"],
)
def test_nor_from_a_broken_file_or_through_another_dataset(cli, project, rows):
    query = "checks: [{kind: sql, query: 'SELECT MAX(note) FROM raw.orders', must: {'==': x}}]"
    files = {
        "lineagekit.toml": ORDERS["lineagekit.toml"] + '[datasets."raw.other"]\nuri = "data/other.csv"\n',
        "orders.yaml": "name: raw.orders\nstrict: true\nschema: {id: {min: 0}, note: {tags: [pii]}}",
        "other.yaml": f"name: raw.other\nschema: {{id: integer}}\n{query}",
        "data/orders.csv": rows,
        "data/other.csv": "id\n1\n",
    }
    outcome = cli("check", project(files), "--format", "json")
    assert outcome.code == 1
    assert "secret" not in outcome.out + outcome.err


def test_a_step_that_fails_is_an_error_and_its_readers_do_not_run(check, project, duckdb):
    sql = "CREATE TABLE a AS SELECT note::INT AS n FROM raw.orders;\nCREATE TABLE b AS SELECT n FROM a"
    code, report = check(project(ORDERS | {"a.sql": sql, "b.yaml": "name: b\nschema: {n: integer}"}), "--run")
    assert (code, list(failures(report))) == (1, [("a", "data")])
    assert "a.sql:1 failed: Conversion Error" in report["failures"][0]["result"]["message"]
    assert not_run(report) == {"b": {"It is made from a, which could not be read or computed."}}


def test_a_step_scans_its_own_file_in_its_own_way_from_the_data_folder(check, project):
    step = """import polars as pl, lineagekit
@lineagekit.dataset("codes")
def codes(): return pl.scan_csv("in/codes.txt", separator="~", has_header=False, schema={"code": pl.String})
"""
    files = {"lineagekit.toml": SETTINGS + 'polars = "s.py"', "s.py": step, "in/codes.txt": "007\n"}
    root = project(
        files | {"other/codes.txt": "010\n", "c.yaml": "name: codes\nschema: {code: {allowed: [007]}}"}
    )
    assert check(root, "--run")[1]["summary"] == {"PASS": 2, "FAIL": 0, "ERROR": 0, "NOT_RUN": 0}
    assert check(root, "--run", "--data", root / "other")[1]["failures"][0]["samples"] == [{"code": "010"}]


def connected(project, **files):
    return project(
        {
            "lineagekit.toml": SETTINGS
            + 'service = "wh"\ndatabase = "db"\n[connections.wh]\nurl_env = "WH_URL"',
            "orders.yaml": "name: checked.orders\nschema: {id: {type: integer, references: ids.id}}",
            "ids.yaml": "name: checked.ids\nschema: {id: integer}",
            "doubled.yaml": "name: checked.doubled\nschema: [{name: id, max: 3}]",
            "a.sql": "CREATE TABLE checked.doubled AS SELECT id * 2 AS id FROM checked.orders",
            **files,
        }
    )


TABLES = """CREATE SCHEMA checked; CREATE TABLE checked.ids AS SELECT 1 AS id;
CREATE TABLE checked.orders AS SELECT 1 AS id UNION ALL SELECT 2"""


def assert_checked_through(check, root):
    code, report = check(root)
    assert (code, list(not_run(report))) == (1, ["checked.doubled"])
    assert {name: failure["samples"] for name, failure in failures(report).items()} == {
        ("checked.doubled", "data"): [],
        ("checked.orders", "foreign_key(id)"): [{"id": 2}],
    }
    assert failures(check(root, "--run")[1])["checked.doubled", "range(id)"]["samples"] == [{"id": 4}]
    assert list(not_run(check(root)[1])) == ["checked.doubled"]


def test_tables_in_duckdb(check, project, monkeypatch, tmp_path, duckdb):
    with duckdb.connect(tmp_path / "wh.duckdb") as connection:
        connection.execute(TABLES)
    monkeypatch.setenv("WH_URL", f"duckdb:///{tmp_path}/wh.duckdb")
    assert_checked_through(check, connected(project))


@pytest.mark.postgres
def test_tables_in_postgres(check, project, monkeypatch, postgres_url, duckdb):
    import psycopg

    with psycopg.connect(postgres_url) as connection:
        connection.execute(TABLES)
    monkeypatch.setenv("WH_URL", postgres_url)
    assert_checked_through(check, connected(project))


def test_a_connection_that_is_unset_or_wrong(check, project, monkeypatch):
    monkeypatch.delenv("WH_URL", raising=False)
    code, report = check(connected(project))
    assert (code, not_run(report)["checked.ids"]) == (
        1,
        {"The connection `wh` needs its URL in the variable WH_URL."},
    )
    monkeypatch.setenv("WH_URL", "other://me:hunter2@nowhere/db")
    code, report = check(connected(project))
    assert (code, report["summary"]["ERROR"], "hunter2" in json.dumps(report)) == (1, 3, False)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--data", "dta"), "dta is not a folder. Did you mean `data`?"),
        (("--out", "r.txt"), "tells no format"),
    ],
)
def test_mistakes_on_the_command_line(cli, project, arguments, message):
    outcome = cli("check", *arguments, cwd=project(ORDERS))
    assert (outcome.code, message in outcome.err) == (2, True)


def test_keys_that_are_missing_from_a_pii_column_are_withheld(cli, project):
    root = project(
        {
            "lineagekit.toml": 'contracts = ["*.yaml"]\n'
            '[datasets."raw.people"]\nuri = "people.csv"\n[datasets."raw.visits"]\nuri = "visits.csv"\n',
            "people.yaml": "{name: people, namespace: raw, schema: [{name: email, tags: [pii]}]}",
            "visits.yaml": "{name: visits, namespace: raw, schema: {who: {references: raw.people.email}}}",
            "people.csv": "email\nada@example.com\n",
            "visits.csv": "who\nbo@example.com\n",
        }
    )
    [failure] = json.loads(cli("check", root, "--format", "json").out)["failures"]
    assert (failure["samples"], failure["samples_withheld"]) == ([], True)


def test_a_rule_that_was_damaged_in_a_saved_document_is_an_error(check, cli, project):
    files = {
        "lineagekit.toml": 'contracts = ["t.yaml"]\n[datasets.t]\nuri = "t.csv"',
        "t.yaml": "name: t\nschema: {a: {type: integer, min: 0}}",
        "t.csv": "a\n1\n",
    }
    root = project(files)
    document = json.loads(cli("extract", root, "--format", "json").out)
    document["datasets"][0]["rules"][0]["params"] = {}
    (root / "saved.json").write_text(json.dumps(document))
    code, report = check(root / "saved.json", "--data", root)
    assert (code, report["summary"]["ERROR"], report["summary"]["PASS"]) == (1, 1, 1)
