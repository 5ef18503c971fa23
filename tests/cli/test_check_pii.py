"""No report shows a value of personal data, wherever in the lineage it is checked."""

import json

import pytest

from tests.support.tiers import need_module

FILES = {
    "lineagekit.toml": 'dialect = "duckdb"\ncontracts = "*.yaml"\n'
    '[datasets."raw.users"]\nuri = "users.csv"\n',
    "users.csv": "email,country\nann.example.com,Narnia\n",
    "raw.sql": "CREATE TABLE raw.users (email TEXT, country TEXT)",
}
RULE = "pattern: '@'"


def contract(name, fields, more=""):
    return {f"{name}.yaml": f"name: {name}\nschema: {{{fields}}}\n{more}"}


def sampled(cli, project, sql, *contracts):
    """The failing checks that show their values."""
    need_module("duckdb")
    files = FILES | {"steps.sql": sql} | {name: text for each in contracts for name, text in each.items()}
    failures = json.loads(cli("check", project(files), "--run", "--format", "json").out)["failures"]
    assert failures and all(bool(found["samples"]) != found["samples_withheld"] for found in failures)
    return {f"{found['dataset']}.{found['result']['columns'][0]}" for found in failures if found["samples"]}


CHECKED_SOURCE = contract("raw.users", f"email: {{{RULE}}}, country: {{{RULE}}}")


@pytest.mark.parametrize("query", ["SELECT * FROM raw.users", "SELECT upper(email) AS email FROM raw.users"])
def test_a_copy_of_a_dataset_that_is_tagged(cli, project, query):
    sql = f"CREATE TEMP TABLE first AS {query}; CREATE TABLE second AS SELECT * FROM first"
    tagged = contract("raw.users", "email: string", "tags: [PII]")
    assert sampled(cli, project, sql, tagged, contract("second", f"email: {{{RULE}}}")) == set()


@pytest.mark.parametrize(
    "expression",
    [
        "lower(email)",
        "max(email)",
        "CASE WHEN email LIKE 'a%' THEN 'a' END",
        "max(email) OVER (ORDER BY country)",
    ],
)
def test_the_raw_form_of_a_tagged_column(cli, project, expression):
    sql = f"CREATE TABLE a AS SELECT {expression} AS b FROM raw.users; CREATE TABLE c AS SELECT b FROM a"
    tagged = contract("c", "b: {tags: [pii]}")
    assert sampled(cli, project, sql, CHECKED_SOURCE, tagged) == {"raw.users.country"}


def test_the_sources_of_a_dataset_that_is_tagged(cli, project):
    sql = "CREATE TABLE people AS SELECT trim(email) AS mail FROM raw.users"
    tagged = contract("people", "mail: string", "tags: [pii]")
    assert sampled(cli, project, sql, CHECKED_SOURCE, tagged) == {"raw.users.country"}


def test_another_copy_of_the_raw_form(cli, project):
    sql = "CREATE TABLE a AS SELECT lower(email) AS b FROM raw.users; CREATE TABLE c AS FROM raw.users"
    copy = contract("c", f"email: {{{RULE}}}, country: {{{RULE}}}")
    assert sampled(cli, project, sql, contract("a", "b: {tags: [pii]}"), copy) == {"c.country"}


def test_what_only_stands_beside_pii_or_masks_it_is_shown(cli, project):
    sql = "CREATE TABLE a AS SELECT email || country AS label, md5(email) AS digest FROM raw.users"
    source = contract("raw.users", f"email: {{tags: [pii]}}, country: {{{RULE}}}")
    made = contract("a", f"label: {{{RULE}}}, digest: {{{RULE}, masks: [pii]}}")
    assert sampled(cli, project, sql, source, made) == {"raw.users.country", "a.digest"}


def test_a_step_that_cannot_be_read_may_copy_any_column(cli, project):
    files = FILES | contract("raw.users", "email: {tags: [pii]}") | contract("copy", f"mail: {{{RULE}}}")
    files["lineagekit.toml"] += '[datasets.copy]\nuri = "copy.csv"\n'
    files |= {
        "copy.csv": "mail\nann.example.com\n",
        "a.sql": "INSERT INTO copy SELECT email,, FROM raw.users",
    }
    outcome = cli("check", project(files))
    assert "regex(mail)" in outcome.out and "ann.example.com" not in outcome.out


def test_results_that_were_saved_before_a_column_was_tagged(cli, project, tmp_path):
    query = "checks: [{kind: sql, query: 'SELECT MAX(email) FROM {object}', must: {'==': x}}]"
    root = project(FILES | contract("raw.users", "email: string", query))
    assert "ann.example.com" in cli("check", root, "--out", tmp_path / "results.json").out
    project(contract("raw.users", "email: {tags: [pii]}", query))
    cli("build", root, "--results", tmp_path / "results.json", "--out", tmp_path / "docs")
    saved = (tmp_path / "docs/lineage.json").read_text()
    assert "Values are withheld" in saved and "ann.example.com" not in saved


TAGGED_COPY = contract("s", "e: {tags: [pii]}") | {
    "a.sql": "CREATE TABLE s AS SELECT email AS e FROM raw.users"
}


@pytest.mark.parametrize(
    ("files", "path"),
    [
        (contract("s", "e: {tags: [pii], requird: true}"), "."),
        ({"a.sql": TAGGED_COPY["a.sql"] + " LIMIT {{ n }}"}, "."),
        ({"s.yaml": "name: raw.users\nschema: {email: {tags: [pii]}}"}, "."),
        ({}, "raw.users.yaml"),
    ],
    ids=["a wrong contract", "an unread query", "an ignored contract", "a part of the project"],
)
def test_what_was_not_read_may_hold_the_tag_or_the_edge(cli, project, files, path):
    def shown(tag):
        whole = FILES | CHECKED_SOURCE | TAGGED_COPY | files
        return cli(
            "check", project({name: text.replace("pii", tag) for name, text in whole.items()}) / path
        ).out

    assert "ann.example.com" in shown("other") and "ann.example.com" not in shown("pii")


def test_the_first_row_of_a_file_with_no_header_is_no_name(cli, project):
    files = FILES | contract("raw.users", "email: {tags: [pii]}", "strict: true")
    outcome = cli("check", project(files | {"users.csv": "1,ann.example.com\n2,bob\n"}))
    assert outcome.code == 1 and "ann.example.com" not in outcome.out
