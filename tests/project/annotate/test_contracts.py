import json

import pytest

import lineagekit
from lineagekit.analysis.coverage import coverage, unguarded_columns
from lineagekit.model.datasets import Tag
from lineagekit.quality.contracts import diff_contracts, load_contract
from tests.support.contracts import odcs

SETTINGS = 'dialect = "duckdb"\ncontracts = "contracts/*.yaml"\n'
PEOPLE = """\
name: people
namespace: raw
description: Everybody.
owner: crm
tags: [core]
schema:
  - {name: id, type: integer, required: true, description: The key.}
  - {name: email, type: string, tags: [pii], description: Where we write.}
  - {name: score, type: number}
  - {name: note}
"""


@pytest.fixture
def built(project):
    def build(sql="", python=None, **contracts):
        files = {f"contracts/{name}.yaml": text for name, text in {"people": PEOPLE, **contracts}.items()}
        files |= {"lineagekit.toml": SETTINGS + 'polars = "steps.py"' * bool(python), "a.sql": sql}
        steps = f"import polars as pl\nimport lineagekit\nfrom lineagekit.quality import *\n{python}"
        return lineagekit.from_project(project(files | {"steps.py": steps}))

    return build


def codes(graph):
    return [found.code for found in graph.diagnostics]


def test_a_contract_gives_a_source_its_schema_and_its_documentation(built):
    graph = built("CREATE TABLE copy AS SELECT * FROM people")
    people, copy = graph.datasets["raw.people"], graph.datasets["copy"]
    assert (people.description, people.owner, people.tags) == ("Everybody.", "crm", ("core",))
    assert (people.contract.file, people.column("id").rules) == ("contracts/people.yaml", ("not_null(id)",))
    assert [(column.name, column.confidence) for column in copy.columns] == [
        (name, "exact") for name in ("id", "email", "score", "note")
    ]
    assert (unguarded_columns(people), coverage(graph.datasets.values())) == (["note"], (3, 8))
    assert codes(graph) == []
    saved = graph.to_document().model_dump_json()
    assert lineagekit.LineageDocument.model_validate_json(saved).datasets[1].contract == people.contract


@pytest.mark.parametrize(
    ("select", "terms", "message"),
    [
        ("id AS totl", "schema: [{name: total, required: true}]", "`total` is missing. Did you mean `totl`?"),
        ("email AS a", "schema: {a: integer}", "`a` is string, not integer"),
        ("CAST(id AS BIGINT) AS a", "schema: {a: int32}", "`a` is int64, which does not fit int32"),
        ("id, email", "schema: {id: any}\nstrict: true", "it is strict, and does not list `email`"),
        ("id AS a", "schema: {a: number}", None),
        ("id AS A, email", "schema: [{name: a, type: integer, required: true}]", None),
        ("email AS a", "schema: {a: date}", None),
        ("score AS a", "schema: {a: integer}", None),
        ("id / 2 AS a", "schema: {a: integer}", None),
    ],
)
def test_what_the_code_breaks_is_found_with_no_data(built, select, terms, message):
    graph = built(f"\nCREATE TABLE t AS SELECT {select} FROM raw.people", t=f"name: t\n{terms}")
    found = [(d.severity, d.code, d.file, d.line, message in d.message) for d in graph.diagnostics]
    assert found == ([("error", "broken-contract", "a.sql", 2, True)] if message else [])


def test_columns_that_cannot_be_listed_break_no_contract(built):
    terms = "name: t\nstrict: true\nschema: [{name: a, required: true}]"
    graph = built("CREATE TABLE t AS SELECT * FROM unknown", t=terms)
    assert codes(graph) == ["unknown-schema"]
    assert (graph.datasets["t"].column("a").confidence, graph.datasets["t"].column("a").rules) == (
        "inferred",
        ("not_null(a)",),
    )


def test_a_contract_fills_in_the_type_that_a_polars_step_needs(built):
    step = (
        '@lineagekit.dataset("years", inputs={"t": "t"})\n'
        'def years(t): return t.select(pl.col("day").dt.year())'
    )
    graph = built(
        "CREATE TABLE t AS SELECT my_udf(id) AS day FROM people", step, t="name: t\nschema: {day: date}"
    )
    assert (codes(graph), str(graph.datasets["years"].columns[0].type)) == ([], "int32")


def test_contract_task_is_a_step_and_does_not_check_during_a_build(built):
    step = (
        'import os\nIDS = os.path.abspath("contracts/ids.yaml")\n'
        '@contract_task(IDS, inputs={"people": "raw.people"})\n'
        'def ids(people): return people.select("id")'
    )
    graph = built(python=step, ids="name: ids\nnamespace: mart\nvolume_bounds: {min_rows: 1}")
    ids = graph.datasets["mart.ids"]
    assert (codes(graph), ids.upstream) == ([], ("raw.people",))
    assert [(rule.name, rule.file) for rule in ids.rules] == [("min_rows", "contracts/ids.yaml")]


def test_a_rule_attaches_to_each_column_that_it_reads(built):
    step = (
        '@lineagekit.dataset("t", inputs={"people": "raw.people"})\n'
        '@check_output([{"kind": "expr", "name": "r", "expr": "id < score"},'
        '{"kind": "unique", "column": "emial"}])\n'
        "def t(people): return people"
    )
    graph = built(python=step)
    assert [column.name for column in graph.datasets["t"].columns if "r" in column.rules] == ["id", "score"]
    assert [(d.code, d.message.endswith("Did you mean `email`?")) for d in graph.diagnostics] == [
        ("rule-unknown-column", True)
    ]


def test_a_wrong_contract_does_not_hide_the_others(built):
    graph = built(
        "CREATE TABLE mart.sales AS SELECT id FROM people",
        bad="name: x\nschema:\n  - {name: a, type: strng}",
        second="name: people\nnamespace: raw",
        stray="name: sales\nnamespace: finance",
    )
    assert [(d.file, d.line, d.code) for d in graph.diagnostics] == [
        ("contracts/bad.yaml", 3, "bad-contract"),
        ("contracts/second.yaml", 1, "duplicate-contract"),
        ("contracts/stray.yaml", 1, "unused-contract"),
    ]
    assert graph.datasets["raw.people"].owner == "crm"


FLOW = """\
CREATE TABLE a AS SELECT id AS key, LOWER(email) AS lowered, email, MD5(email) AS hash FROM people;
CREATE TABLE b AS SELECT key, lowered, hash, CASE WHEN email IS NULL THEN 1 END AS flag FROM a;
INSERT INTO a SELECT key, lowered, lowered, hash FROM b;
"""


def test_tags_flow_until_a_contract_masks_them(built):
    graph = built(FLOW, a="name: a\nschema: [{name: hash, masks: [PII]}]")
    inherited = (Tag("pii", ("raw.people.email",)),)
    assert graph.datasets["raw.people"].column("email").tags == (Tag("pii"),)
    assert {column.name: column.tags for column in graph.datasets["b"].columns} == {
        "key": (),
        "lowered": inherited,
        "hash": (),
        "flag": inherited,
    }


def test_classifications_and_nested_tags_are_shown_on_the_column(built):
    nested = "name: home, classification: public, properties: [{name: street, classification: restricted}]"
    graph = built("CREATE TABLE u AS SELECT home FROM t", t=json.dumps(odcs(nested)))
    assert [[tag.name for tag in graph.datasets[name].columns[0].tags] for name in "tu"] == [
        ["public", "restricted"],
        ["restricted"],
    ]


def test_descriptions_are_inherited_by_copies_alone(built):
    graph = built(
        "CREATE TABLE a AS SELECT id AS key, id + 1 AS next, email FROM people;"
        "CREATE TABLE b AS SELECT key, next, email AS mixed FROM a UNION ALL SELECT id, id, id FROM people;"
        "INSERT INTO b (key) SELECT key FROM b"
    )
    assert [(c.description, c.description_from) for c in graph.datasets["b"].columns] == [
        ("The key.", "raw.people.id"),
        (None, None),
        (None, None),
    ]


def test_odcs_is_exported_with_its_lineage(built):
    graph = built("CREATE TABLE t AS SELECT id, LOWER(email) AS low, 1 AS one FROM raw.people")
    contract = load_contract(
        odcs("name: id", "name: low, transformLogic: stale", "name: gone, transformLogic: kept")
    )
    assert contract.to_odcs(graph)["schema"][0]["properties"] == [
        {"name": "id", "transformSourceObjects": ["raw.people"], "transformLogic": "raw.people.id"},
        {"name": "low", "transformSourceObjects": ["raw.people"], "transformLogic": "LOWER(email)"},
        {"name": "gone", "transformLogic": "kept"},
    ]
    assert contract.to_odcs()["schema"][0]["properties"][0] == {"name": "id"}


def test_a_contract_diff_lists_what_lineage_says_is_hit(built):
    sql = "CREATE TABLE t AS SELECT id, LOWER(email) AS low FROM people"
    graph = built(sql, t="name: t\nschema: [{name: id, unique: true}, {name: low, unique: true}]")
    changed = PEOPLE.replace("email, type: string", "email, type: object")
    [change] = diff_contracts(PEOPLE, changed, graph.to_document()).changes
    assert (change.downstream_columns, change.downstream_checks) == (("t.low",), ("t: unique(low)",))
