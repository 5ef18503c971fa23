"""A rule on a secret runs with its true values, and shows none of them."""

import json

import polars as pl
import pytest

import lineagekit
from lineagekit.quality import DataQualityExpectation, diff_contracts, expect

ROWS = pl.DataFrame({"password": ["zq-one", "other"], "login": [{"token": "zq-one"}, {"token": "other"}]})
CONTRACT = """
name: users
schema: {{password: {{allowed: [{}]}}, state: {{allowed: [active]}}}}
checks: [{{kind: expr, expr: "password <> 'zq-three' AND length(password) > 3"}}]
"""


def users(project, allowed="zq-one, zq-two", folder="project"):
    settings = 'contracts = "*.yaml"\n[datasets.users]\nuri = "users.csv"'
    files = {"lineagekit.toml": settings, "users.csv": "password,state\nzq-one,active\n"}
    return project(files | {"users.yaml": CONTRACT.format(allowed)}, folder)


@pytest.mark.parametrize(
    "check",
    [
        {"kind": "values_not_in", "column": "password", "forbidden": ["zq-one"]},
        {"kind": "values_in", "column": "login", "path": ["token"], "allowed": ["zq-one"]},
        {"kind": "regex", "column": "password", "pattern": "^zq-one$"},
        {"kind": "expr", "expr": "login.token <> 'zq-one'"},
        {"kind": "expr", "expr": ~pl.col("password").is_in(["zq-one", 'a"zq'])},
        {"kind": "expr", "expr": pl.col("login").struct.field("token") != "zq-one"},
    ],
)
def test_a_report_counts_by_the_values_and_hides_them(check):
    report = expect(ROWS).checks([check]).evaluate()
    assert report.results[0].fails_count == 1
    assert "zq" not in report.to_json()


def test_an_expectation_and_a_query_hide_them_too():
    expectation = DataQualityExpectation("changed", "password <> 'zq-one'")
    assert expectation.run_check(ROWS).fails_count == 1
    assert "password <> '***'" in expectation.log_msg and "zq" not in repr(expectation)
    query = {"kind": "sql", "query": "SELECT max(password) FROM {object}", "must": {"==": "zq-one"}}
    report = expect(ROWS).checks([query]).evaluate()
    assert report.ok and "zq" not in report.to_json()


def test_other_columns_keep_their_values(project):
    [dataset] = lineagekit.from_project(users(project)).to_document().datasets
    assert {rule.name: rule.params.get("allowed") for rule in dataset.rules} == {
        "values_in(password)": ["***", "***"],
        "values_in(state)": ["active"],
        "password <> '***' AND length(password) > 3": None,
    }


def test_a_stored_document_that_shows_them_is_no_change(cli, project, tmp_path):
    root = users(project)
    text = cli("extract", root, "--format", "json").out.replace("'***'", "'zq-three'")
    stored = json.loads(text)
    for holder in (stored["datasets"][0], stored["datasets"][0]["contract"]):
        for rule in holder["rules"]:
            rule.pop("fingerprint", None)
            if rule["name"] == "values_in(password)":
                rule["params"]["allowed"] = ["zq-two", "zq-one"]
    (tmp_path / "stored.json").write_text(json.dumps(stored))
    assert json.loads(cli("diff", tmp_path / "stored.json", root, "--format", "json").out)["changes"] == []
    assert "zq" not in cli("extract", tmp_path / "stored.json", "--format", "json").out


def test_a_changed_value_is_a_change(cli, project):
    old, new = users(project, folder="old"), users(project, "zq-one, zq-four", "new")
    outcome = cli("diff", old, new)
    assert outcome.code == 1 and "was edited" in outcome.out and "zq" not in outcome.out
    changes = diff_contracts(old / "users.yaml", new / "users.yaml")
    assert changes.exit_code == 1 and "zq" not in str(changes)


def test_hidden_values_are_never_taken_for_true_ones(cli, project):
    root = users(project)
    cli("build", root, "--out", root / "docs")
    [checked] = json.loads(cli("check", "docs/lineage.json", "--format", "json", cwd=root).out)["datasets"]
    assert "hides the secret values" in checked["not_run"]["values_in(password)"]
    assert cli("check", root).code == 0
