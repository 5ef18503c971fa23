"""The edits in gate.txt: what each breaks, or that it passes."""

import re
from importlib import import_module
from pathlib import Path

import pytest

import lineagekit
from tests.support.tiers import need_module

BASE = """
CREATE TABLE raw.orders (id INT, customer_id INT, status TEXT, amount NUMERIC(9,2), tax NUMERIC(9,2));
CREATE TABLE raw.customers (customer_id INT, name TEXT, country TEXT);
"""
EDIT = re.compile(r"\[\[(.*?)\|(.*?)\]\]")
_, *CASES = Path(__file__).with_name("gate.txt").read_text().split("\n== ")


def built(folder, text, dialect):
    pieces = re.split(r"^-- (\S+)\n", text, flags=re.MULTILINE)
    files = {"raw.sql": BASE, "main.sql": pieces[0], **dict(zip(pieces[1::2], pieces[2::2], strict=True))}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    lineagekit.from_project(folder, dialect=dialect).to_document().save(folder / "lineage.json")
    return lineagekit.LineageDocument.load(folder / "lineage.json")


def sides(case, folder):
    heading, _, text = case.partition("\n")
    _, dialect, expected = heading.split(": ")
    old, new = (built(folder / side, EDIT.sub(rf"\{side}", text), dialect) for side in "12")
    return old, new, set() if expected == "passes" else set(expected.split(", "))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.partition(":")[0])
def test_what_an_edit_breaks(case, tmp_path):
    old, new, expected = sides(case, tmp_path)
    diff = lineagekit.diff_documents(old, new)

    assert not any(found.severity == "error" for found in old.diagnostics) or "cannot be" in case
    assert {
        f"{change.kind} {change.place}" for change in diff.changes if change.grade == "breaking"
    } == expected
    assert diff.fails() == bool(expected)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.partition(":")[0])
def test_a_document_with_no_needs_shows_no_false_change(case, tmp_path):
    _, new, _ = sides(case, tmp_path)

    assert lineagekit.diff_documents(new.model_copy(update={"needs": None}), new).changes == ()
    assert lineagekit.diff_documents(new, new).changes == ()


@pytest.mark.parametrize(
    "sql",
    [
        "CREATE VIEW v AS SELECT a FROM [[|FROM ]]t",
        "SELECT a,[[|,]] b FROM t",
        "SELECT COALESCE([[b|]], a) AS c FROM t",
        "SELECT a AS [[c|]], b FROM t",
        "CREATE TABLE v [[AS|]] SELECT a FROM t",
        "WITH c [[AS|]] (SELECT a FROM t) SELECT a FROM c",
        "SELECT a FROM t WHERE a IN (SELECT [[a|]] FROM u)",
        "SELECT 1 AS c FROM [[t|]] LEFT JOIN u ON TRUE",
        "SELECT b FROM t JOIN u USING ([[a|]])",
        "SELECT CASE WHEN a > 1 [[THEN|]] 'x' ELSE 'y' END AS c FROM t",
        "SELECT CASE WHEN a > 1 THEN 'x' [[ELSE|]] 'y' END AS c FROM t",
        "SELECT a FROM t WHERE a BETWEEN 1 [[AND|]] 2",
        "INSERT INTO t VALUES (1, 2)[[,|]] (3, 4)",
        "CREATE INDEX i ON t (a[[)|]]",
        "CREATE TABLE v (a DECIMAL(9[[,|]] 2))",
        "CREATE TABLE keys (a INT PRIMARY KEY); CREATE TABLE v (a INT REFERENCES [[keys|kyes]] (a))",
        "CREATE VIEW v AS SELECT t.a[[,|]] t.b FROM t",
    ],
)
def test_a_slip_that_duckdb_refuses_fails(sql):
    need_module("duckdb")
    duckdb = import_module("duckdb")
    old, new = (
        "CREATE TABLE t (a INT, b INT); CREATE TABLE u (a INT);" + EDIT.sub(side, sql)
        for side in (r"\1", r"\2")
    )
    duckdb.connect().execute(old)
    with pytest.raises(duckdb.Error):
        duckdb.connect().execute(new)

    assert lineagekit.diff_documents(
        *(lineagekit.from_sql(side, "duckdb").to_document() for side in (old, new))
    ).fails()


STEP = """
import polars as pl, lineagekit

@lineagekit.dataset("named", inputs={"orders": "s", "customers": "raw.customers"})
def named(orders, customers):
    return orders.join(customers, on="customer_id").select("name")
"""


def test_a_new_column_takes_the_place_of_one_that_polars_now_gives_a_suffix(tmp_path):
    case = (
        ": duckdb: rebound named.name\n"
        "CREATE TABLE s AS SELECT customer_id[[|, status AS name]] FROM raw.orders\n"
        f'-- lineagekit.toml\npolars = ["step.py"]\n-- step.py\n{STEP}'
    )
    old, new, _ = sides(case, tmp_path)
    change = lineagekit.diff_documents(old, new).changes[0]

    assert (change.grade, change.kind, str(change.place)) == ("breaking", "rebound", "named.name")
    assert (change.before, change.after) == ("raw.customers.name", "s.name")
