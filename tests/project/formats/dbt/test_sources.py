from datetime import date, datetime
from hashlib import sha256

import pytest

import lineagekit
from lineagekit.model.types import INT64
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.sources import seed_rows
from tests.support.dbt_manifests import codes_of, dbt_files, diff_of, lineage_of, model, seed, source
from tests.support.diffs import reached, told
from tests.support.task_results import assert_pickled_results_give_the_same

RATES = "code,rate\nEUR,1.0\nUSD,1.1\n"


def with_rates(content, **more):
    rates = seed("rates", content, **more)
    return dbt_files(rates, model("prices", "select rate * 2 as price from db.main.rates", rates))


def test_an_edited_seed_reaches_its_readers(project):
    diff = diff_of(project(with_rates(RATES), "old"), project(with_rates(RATES.replace("1.1", "1.2"))))
    assert told(diff) == ["changes-values rows db.main.rates"]
    assert reached(diff.reach) == {"db.main.rates (rows)", "db.main.prices (rows)"}


@pytest.mark.parametrize("saved", [RATES.replace("\n", "\r\n"), "\ufeff" + RATES, RATES[:-1], RATES + "\n"])
def test_line_endings_and_a_bom_are_no_change(project, saved):
    assert told(diff_of(project(with_rates(RATES), "old"), project(with_rates(saved)))) == []


def test_a_document_with_no_hash_of_a_seed_shows_no_change(project):
    folder = project(with_rates(RATES))
    old, new = (lineagekit.from_project(folder).to_document() for _ in range(2))
    rates = old.datasets[1]
    rates.source_fingerprints, rates.columns[0].type = None, INT64
    assert told(lineagekit.diff_documents(old, new)) == []


def test_a_manifest_without_its_seed_has_the_same_hash(project):
    checksum = {"name": "sha256", "checksum": sha256(RATES.strip().encode()).hexdigest()}
    folders = project(with_rates(RATES), "whole"), project(with_rates(None, checksum=checksum))
    whole, bare = (lineagekit.from_project(folder).datasets["db.main.rates"] for folder in folders)
    assert whole.source_fingerprints == bare.source_fingerprints != None  # noqa: E711


@pytest.mark.parametrize(
    ("content", "config", "columns"),
    [
        ("a,b\n", {}, {"a": "string", "b": "string"}),
        ("2023,2024\n1,2.5\n", {}, {"2023": "int64", "2024": "float64"}),
        ("id,,id\nnull,true,x\n7,FALSE,1\n", {}, {"id": "int64", "b": "boolean", "id_2": "string"}),
        ("a;b,c\n1;2024-01-31\n", {"delimiter": ";"}, {"a": "int64", "b,c": "date"}),
        ("a;b\n1;2\n", {}, {"a;b": "string"}),
        ('zip,size\n01234,5" nail\n', {"column_types": {"zip": "text"}}, {"zip": "string", "size": "string"}),
    ],
)
def test_a_seed_has_the_columns_that_dbt_loads(project, content, config, columns):
    graph = lineagekit.from_project(project(dbt_files(seed("s", content, config=config))))
    assert {column.name: str(column.type) for column in graph.datasets["db.main.s"].columns} == columns
    assert codes_of(graph) == []


@pytest.mark.parametrize(("content", "cause"), [("", "It is empty"), ("a\n1\n2,3\n", "line 3 has 2 cells")])
def test_a_seed_that_cannot_be_loaded(project, content, cause):
    (found,) = lineagekit.from_project(project(dbt_files(seed("s", content)))).diagnostics
    assert (found.severity, found.file) == ("error", "seeds/s.csv")
    assert cause in found.message


def test_the_rows_of_a_seed(project):
    content = "n,zip,day,at,ok,word\n1,007,2024-01-31,2024-01-31 10:00:00,True,NA\n\nNULL,,,,,x\n"
    described = seed("s", content, config={"column_types": {"zip": "varchar"}})
    rows = seed_rows(Node.model_validate(described), project(dbt_files(described)) / "seeds/s.csv", "duckdb")
    assert rows.collect().rows() == [
        (1, "007", date(2024, 1, 31), datetime(2024, 1, 31, 10), True, "NA"),
        (None, None, None, None, None, "x"),
    ]


STAFF, TEAMS = source("staff", {"name": "id", "data_type": "bigint"}, "name"), source("teams", "title")
JOINED = "db.raw.staff s join db.raw.teams t on s.team = t.key"
IMPORTS = "with s as (select * from db.raw.staff), t as (select * from db.raw.teams)"
NAME, EITHER = ("exact", "staff.name"), ("inferred", "staff.name", "teams.name")


def over_sources(sql, staff=STAFF):
    return dbt_files(staff, TEAMS, model("m", sql, staff, TEAMS))


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select * from db.raw.staff", {"*": ("inferred", "staff.*")}),
        ("select salary from db.raw.staff", {"salary": ("exact", "staff.salary")}),
        (f"select name, title from {JOINED}", {"name": NAME, "title": ("exact", "teams.title")}),
        (f"select size from {JOINED}", {"size": ("inferred", "staff.size", "teams.size")}),
        (f"{IMPORTS} select name from s, t", {"name": NAME}),
        (f"{IMPORTS} select name from s join t using (team)", {"name": NAME}),
        (f"select name from (select * from {JOINED})", {"name": NAME}),
        ("select name from (select * exclude (name) from db.raw.staff), db.raw.teams", {"name": EITHER}),
        (
            "select (select name || title from db.raw.teams) as x from db.raw.staff",
            {"x": (*EITHER, "teams.title")},
        ),
    ],
)
def test_documented_columns_are_only_some_of_the_columns(project, sql, expected):
    graph = lineagekit.from_project(project(over_sources(sql)))
    assert lineage_of(graph, "m") == expected
    assert "unknown-column" not in codes_of(graph)


@pytest.mark.parametrize("sql", ["select id from db.raw.staff", f"{IMPORTS} select id from s"])
def test_a_documented_type_reaches_the_readers(project, sql):
    folder = project(over_sources(sql))
    datasets = lineagekit.from_project(folder).datasets
    assert [datasets[name].column("id").type for name in ("db.raw.staff", "db.main.m")] == [INT64, INT64]
    assert_pickled_results_give_the_same(folder)


@pytest.mark.parametrize("items", ["*", "name, id + 1 as next"])
def test_documenting_a_column_is_no_change(project, items):
    sql = f"select {items} from {JOINED} where name > 'a'"
    assert told(diff_of(project(over_sources(sql, source("staff")), "old"), project(over_sources(sql)))) == []
