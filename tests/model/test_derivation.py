"""A column's inner steps and a dataset's conditions, from both readers to every output."""

import csv
import io
import json
import pickle
import random

import polars as pl
import pytest
import sqlglot

import lineagekit
from lineagekit.export.formats import EXPORTERS
from lineagekit.model.build.work.steps import NO_INPUTS, Work, earliest_first
from lineagekit.model.derivation import derivation_of, derivation_of_rows
from lineagekit.model.document import parse_document
from tests.support.mutations.derivations import polars_findings, sql_findings
from tests.support.polars_cases import tables

SCHEMA = {
    "sales": {"id": "INT", "net": "DOUBLE", "fee": "DOUBLE", "xs": "INT[]"},
    "refunds": {"id": "INT", "net": "DOUBLE"},
}
TAXED = "WITH taxed AS (SELECT net * 1.19 AS gross FROM sales)\nSELECT ROUND(gross, 2) AS v FROM taxed"


def read(sql, dialect="duckdb"):
    return lineagekit.from_sql(sql, dialect=dialect, schema=SCHEMA, target="result")


def steps(graph, column="v", dataset="result"):
    found = graph.datasets[dataset]
    return derivation_of(found, found.column(column)).lines()


def conditions(graph, dataset="result"):
    return [condition.text for condition in graph.datasets[dataset].conditions]


def exported(graph, format_):
    return "".join(EXPORTERS[format_].write(graph.to_document(), None))


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (TAXED, ["1. gross = net * 1.19", "v = ROUND(gross, 2)"]),
        ("SELECT v FROM (SELECT * FROM (SELECT net + 1 AS v FROM sales))", ["v = net + 1"]),
        ("SELECT net AS v FROM sales", []),
        ("SELECT net * 2 AS a, a + 1 AS v FROM sales", ["1. a = net * 2", "v = a + 1"]),
        (
            "SELECT a - b AS v FROM (SELECT fee AS a, net AS b FROM sales)",
            ["v = a - b — a is from sales.fee; b is from sales.net"],
        ),
        (
            "SELECT s.net - r.net AS v FROM sales s JOIN refunds r USING (id)",
            ["v = s.net - r.net — s.net is from sales.net; r.net is from refunds.net"],
        ),
        (
            "SELECT net AS v FROM sales UNION ALL SELECT fee / 100 FROM sales",
            ["v = sales.net", "v = fee / 100"],
        ),
        (
            "SELECT -a AS v FROM (SELECT net AS a FROM sales UNION ALL SELECT fee / 100 FROM sales)",
            ["1. a = fee / 100", "v = -a — a is from step 1 or sales.net"],
        ),
        (
            "WITH c AS (SELECT net * 3 AS a FROM sales) SELECT (SELECT MAX(a) FROM c) AS v",
            ["1. a = net * 3", "v = (SELECT MAX(a) FROM c)"],
        ),
        (
            "SELECT s.a + 1 AS v FROM (SELECT {'a': net * 5} AS s FROM sales)",
            ["1. a = net * 5", "v = s.a + 1"],
        ),
        (
            "SELECT n * 2 AS v FROM generate_series(1, 9) AS g(n)",
            ["1. n = GENERATE_SERIES(1, 9)", "v = n * 2"],
        ),
        (
            "SELECT a AS v FROM (SELECT net, id FROM sales) PIVOT (SUM(net) FOR id IN (7 AS a))",
            ["v = SUM(net) FOR id = 7"],
        ),
    ],
)
def test_a_sql_column_shows_each_step_and_no_plain_copy(sql, expected):
    assert steps(read(sql)) == expected


def test_a_step_has_its_own_line_and_its_cte():
    [step] = read(TAXED).datasets["result"].formulas
    assert (step.line, step.within) == (1, "taxed")


def test_each_writer_of_a_column_has_its_own_formula_and_line():
    graph = read("INSERT INTO refunds SELECT id, fee + 1 FROM sales;\n\nUPDATE refunds SET net = net * 2")
    formulas = graph.datasets["refunds"].column("net").formulas
    assert [(each.text, each.line, each.within) for each in formulas] == [
        ("fee + 1", 1, None),
        ("net * 2", 3, "UPDATE"),
    ]


def test_a_function_of_the_project_shows_its_body():
    graph = read("CREATE MACRO vat(x) AS x * 1.19; SELECT vat(net) AS v FROM sales")
    assert steps(graph) == ["1. vat() = (x) → x * 1.19", "v = vat(net)"]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT id FROM sales WHERE net > 1 -- paid\n AND fee < 2", ["WHERE net > 1 AND fee < 2"]),
        (
            "SELECT s.id FROM sales s LEFT JOIN refunds r ON s.id = r.id, sales t WHERE left(t.id, 1) = 'a'",
            [
                "LEFT JOIN refunds AS r ON s.id = r.id",
                "FROM sales AS s, refunds AS r, sales AS t",
                "WHERE left(t.id, 1) = 'a'",
            ],
        ),
        (
            "SELECT id FROM sales GROUP BY id, fee HAVING SUM(net) FILTER (WHERE fee > 0) > 5 ORDER BY 1",
            ["GROUP BY id, fee", "HAVING SUM(net) FILTER (WHERE fee > 0) > 5", "ORDER BY 1"],
        ),
        (
            "SELECT id FROM sales WHERE CASE WHEN id = 1 THEN 0 ELSE id END > 0 LIMIT 3",
            ["WHERE CASE WHEN id = 1 THEN 0 ELSE id END > 0", "LIMIT 3"],
        ),
        (
            "SELECT DISTINCT id FROM sales WHERE id IN (SELECT id FROM refunds WHERE net > 9)",
            ["WHERE net > 9", "WHERE id IN (SELECT id FROM refunds WHERE net > 9)", "SELECT DISTINCT"],
        ),
        ("SELECT id FROM sales EXCEPT SELECT id FROM refunds", ["EXCEPT DISTINCT"]),
        (
            "WITH RECURSIVE r AS (FROM refunds UNION ALL SELECT net, id FROM r WHERE id < 9) FROM r",
            ["WHERE id < 9"],
        ),
    ],
)
def test_each_condition_is_shown_as_it_was_written(sql, expected):
    assert conditions(read(sql)) == expected


def test_a_condition_has_its_line_and_says_if_it_deletes():
    [condition] = read("DELETE FROM sales\nWHERE net < 0").datasets["sales"].conditions
    assert (condition.name, condition.line, condition.within) == ("filter", 2, "DELETE")


def test_a_diamond_of_ctes_has_a_step_for_each():
    ctes = [f"s{n + 1} AS (SELECT l.net + r.net AS net FROM s{n} l, s{n} r)" for n in range(40)]
    graph = read(f"WITH s0 AS (SELECT * FROM sales), {', '.join(ctes)} SELECT net AS v FROM s40")
    assert len(steps(graph)) == 40


def test_many_rows_of_constants_are_not_listed():
    graph = read(";".join(f"INSERT INTO refunds VALUES ({n}, 0)" for n in range(500)))
    assert steps(graph, "id", "refunds") == [*(f"id = {n}" for n in range(12)), "id = …"]


def test_a_long_chain_of_steps_can_be_pickled():
    work = Work("value", "0")
    for number in range(5_000):
        work = Work("value", f"a + {number}", (("a", NO_INPUTS, work), ("b", NO_INPUTS, work)))
    again = pickle.loads(pickle.dumps(work))
    assert [step.text for step in earliest_first([again])] == [step.text for step in earliest_first([work])]


def random_query(rng):
    """CTEs that each compute, rename, filter, unite or group, with a number of their own in each place."""
    numbers = iter(range(1001, 2000))
    ctes = ["SELECT net AS a, fee AS b FROM sales"]
    for _ in range(rng.randint(1, 6)):
        one, other = (f"s{rng.randrange(len(ctes))}" for _ in range(2))
        x, y = rng.sample("ab", 2)
        forms = [
            "SELECT {x} * {m} AS a, {y} AS b FROM {one} WHERE {y} > {n}",
            "SELECT {x} AS a, {y} AS b FROM {one} UNION ALL SELECT {x} + {m}, {n} FROM {other}",
            "SELECT l.{x} - r.{y} * {m} AS a, r.b FROM {one} l JOIN {other} r ON l.a = r.b + {n}",
            "SELECT SUM({x} + {m}) AS a, {y} % {n} AS b FROM {one} GROUP BY 2",
            "SELECT (SELECT MAX({x}) / {m} FROM {other}) AS a, LAG({y}, {n}) OVER () AS b FROM {one}",
        ]
        ctes.append(
            rng.choice(forms).format(x=x, y=y, one=one, other=other, m=next(numbers), n=next(numbers))
        )
    return f"WITH {', '.join(f's{n} AS ({cte})' for n, cte in enumerate(ctes))} FROM s{len(ctes) - 1}"


@pytest.mark.parametrize("seed", range(40))
def test_every_number_that_changes_a_columns_logic_is_in_its_derivation(seed):
    sql = random_query(random.Random(seed))
    result = read(sql).datasets["result"]
    numbers = [token.text for token in sqlglot.tokenize(sql) if token.text.isdigit() and len(token.text) == 4]
    rows = derivation_of_rows(result).lines()
    shown = set()
    for number in numbers:
        edited = read(sql.replace(number, "7")).datasets["result"]
        for column, other in zip(result.columns, edited.columns, strict=True):
            if column.fingerprint != other.fingerprint:
                shown.add(number in " ".join([*derivation_of(result, column).lines(), *rows]))
    assert shown == {True}


def test_a_polars_column_shows_each_step_and_its_conditions():
    sales = pl.LazyFrame({"id": [1], "net": [1.0]}).lineage.add_source(name="sales", uri="sales.csv")
    query = (
        sales.with_columns(gross=pl.col("net") * 1.19)
        .filter(pl.col("id") > 4321)
        .rename({"gross": "g"})
        .select(v=pl.col("g") + 0.5)
    )
    graph = lineagekit.from_polars(query, "result")
    assert steps(graph) == ['1. g = col("net") * 1.19', 'v = col("g") + 0.5']
    assert conditions(graph) == ['filter(col("id") > 4321)']


def test_each_branch_has_its_own_formula_in_csv():
    graph = read("SELECT net AS v FROM sales WHERE id > 3 UNION ALL SELECT fee / 100 FROM sales")
    rows = csv.DictReader(io.StringIO(exported(graph, "csv")))
    assert {row["source_column"]: row["expression"] for row in rows} == {
        "net": "",
        "fee": "fee / 100",
        "id": "WHERE id > 3",
    }


@pytest.mark.parametrize("format_", ["json", "markdown", "openmetadata", "openlineage"])
def test_every_output_has_the_inner_steps(format_):
    assert "net * 1.19" in exported(read(f"CREATE TABLE db.mart.own AS {TAXED}"), format_).replace(TAXED, "")


def test_a_saved_document_keeps_its_derivation():
    graph = read(TAXED + " WHERE gross > 1")
    again = lineagekit.LineageGraph.from_document(parse_document(exported(graph, "json"), "saved"))
    assert (steps(again), conditions(again)) == (steps(graph), ["WHERE gross > 1"])


def test_a_document_whose_steps_point_nowhere_is_refused():
    saved = json.loads(exported(read(TAXED), "json"))
    del saved["datasets"][0]["formulas"]
    with pytest.raises(lineagekit.LineageError, match="uses a step that does not come before it"):
        parse_document(json.dumps(saved), "saved")


def test_merged_graphs_keep_the_steps_of_both():
    graph = read(TAXED).merge(read(TAXED.replace("1.19", "1.07")))
    assert [step.text for step in graph.datasets["result"].formulas] == ["net * 1.19", "net * 1.07"]


def test_a_constant_under_a_secret_name_is_hidden_in_an_inner_step():
    graph = read("SELECT password || id AS v FROM (SELECT 'hunter2' AS password, id FROM sales)")
    assert "hunter2" not in exported(graph, "json")


@pytest.mark.parametrize("case", tables.load(), ids=lambda case: case.id)
def test_a_page_follows_every_edit_that_changes_a_polars_column(case):
    assert [
        found for found in polars_findings(case.build, tables.named_sources()) if not found.is_shown
    ] == []


def test_the_edits_of_a_query_find_its_literals_and_functions():
    assert {(found.edit, found.is_shown) for found in sql_findings(TAXED, SCHEMA)} == {
        ("1.19", True),
        ("ROUND", True),
        ("2", True),
    }


STEPS = """\
import polars as pl

import lineagekit


@lineagekit.dataset("mart.own", inputs={"sales": "raw.sales", "refunds": "raw.refunds"})
def out(sales, refunds):
    return (
        sales.with_columns(gross=pl.col("net") * 1.19)
        .filter(pl.col("gross") > 4321)
        .join(refunds.filter(pl.col("id") < 3), on="id", how="left")
        .group_by("id")
        .agg(pl.col("gross").sum())
        .select("id", pl.col("gross").floor())
    )
"""
SOURCES = "CREATE TABLE raw.sales (id INT, net DOUBLE); CREATE TABLE raw.refunds (id INT);"


def test_each_step_of_a_lazy_query_has_its_own_line(cli, project):
    folder = project({"raw.sql": SOURCES, "steps.py": STEPS, "lineagekit.toml": 'polars = ["steps.py"]'})
    assert cli("upstream", "mart.own.gross", cwd=folder).out.splitlines()[:4] == [
        'mart.own.gross  = col("gross").floor()  steps.py:14',
        '│  1. gross = col("net") * 1.19  steps.py:9',
        '│  2. gross = col("gross").sum() — gross is from step 1  steps.py:13',
        '│  gross = col("gross").floor() — gross is from step 2  steps.py:14',
    ]
    document = parse_document(cli("extract", "--format", "json", cwd=folder).out, "extract")
    assert [(each.name, each.line) for each in document.datasets[0].conditions] == [
        ("filter", 10),
        ("filter", 11),
        ("join", 11),
        ("group_by", 13),
    ]


def test_a_folded_temporary_table_becomes_inner_steps(cli, project):
    script = (
        "CREATE TEMP TABLE t AS SELECT net * 7 AS n FROM raw.sales WHERE id > 1;\n"
        "CREATE TABLE mart.own AS SELECT n + 1 AS v FROM t"
    )
    folder = project({"raw.sql": SOURCES, "out.sql": script})
    saved = cli("extract", "--format", "json", "--fold-temporary", cwd=folder).out
    graph = lineagekit.LineageGraph.from_document(parse_document(saved, "extract"))
    assert steps(graph, dataset="mart.own") == ["1. n = net * 7", "v = n + 1"]
    assert conditions(graph, "mart.own") == ["WHERE id > 1"]


def test_a_diff_shows_the_step_and_the_condition_that_changed(cli, project):
    old = f"{SOURCES} CREATE VIEW mart.own AS {TAXED.replace('sales', 'raw.sales')} WHERE gross > 5"
    new = old.replace("1.19", "1.07").replace("> 5", "> 6")
    lines = cli("diff", project({"a.sql": old}, "old"), project({"a.sql": new}, "new")).out.splitlines()
    assert {line.strip() for line in lines if line.strip()[:2] in ("- ", "+ ")} == {
        "- gross = net * 1.19",
        "+ gross = net * 1.07",
        "- WHERE gross > 5",
        "+ WHERE gross > 6",
    }


def test_a_hash_does_not_show_its_seed():
    sales = pl.LazyFrame({"id": [1]}).lineage.add_source(name="sales", uri="sales.csv")
    graph = lineagekit.from_polars(sales.select(v=pl.col("id").hash(seed=98765)), "result")
    assert steps(graph) == ['v = col("id").hash(…)']


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        (
            "tsql",
            "DECLARE @r INT = 5; SET @r *= 1 + 2; SELECT net * @r AS v FROM sales",
            ["1. @r = 5", "2. @r = @r * (1 + 2) — @r is from step 1", "v = net * @r — @r is from step 2"],
        ),
        (
            "duckdb",
            "SELECT SUM(net) OVER w AS v FROM sales WINDOW w AS (ORDER BY id ROWS 6 PRECEDING)",
            ["1. w = w OVER (ORDER BY id ROWS BETWEEN 6 PRECEDING AND CURRENT ROW)", "v = SUM(net) OVER w"],
        ),
        (
            "postgres",
            "CREATE FUNCTION f(a INT, r FLOAT DEFAULT 0.19) RETURNS FLOAT AS 'SELECT a * r' LANGUAGE sql;"
            "SELECT f(id) AS v FROM sales",
            ["1. f() = (a, r = 0.19) → a * r", "v = f(id)"],
        ),
        (
            "duckdb",
            "SELECT x + 1 AS v FROM (SELECT * FROM t UNION ALL SELECT * REPLACE (x * 2 AS x) FROM t)",
            ["1. x = x * 2 — x is from t.x", "v = x + 1 — x is from step 1 or t.x"],
        ),
    ],
)
def test_what_a_formula_only_names_is_a_step(dialect, sql, expected):
    assert steps(read(sql, dialect)) == expected


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        (
            "tsql",
            "SELECT s.id FROM sales s OUTER APPLY (SELECT 1 AS a) AS c",
            ["OUTER APPLY a subquery AS c"],
        ),
        ("clickhouse", "SELECT id FROM sales LIMIT 2 BY id, fee", ["LIMIT 2 BY id, fee"]),
    ],
)
def test_a_dialects_own_conditions(dialect, sql, expected):
    assert conditions(read(sql, dialect)) == expected


def test_a_diamond_of_unions_stays_linear():
    def size(levels):
        ctes = [f"s{n + 1} AS (SELECT net + {n} AS net FROM s{n} UNION ALL FROM s{n})" for n in range(levels)]
        return len(
            exported(read(f"WITH s0 AS (SELECT net FROM sales), {', '.join(ctes)} FROM s{levels}"), "json")
        )

    assert size(400) < 4.3 * size(100)


def test_each_member_of_a_polars_struct_has_its_own_formula():
    sales = pl.LazyFrame({"v": [1], "w": [1]}).lineage.add_source(name="sales", uri="sales.csv")
    graph = lineagekit.from_polars(sales.select(s=pl.struct(pl.all() * 2)).unnest("s"), "result")
    assert steps(graph) == ['v = col("v") * 2']


def test_a_trace_shows_the_steps_of_a_series_and_of_a_pivot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"k": ["a"], "id": [1], "x": [2.0]}).write_parquet("t.parquet")
    with lineagekit.trace() as traced:
        t = pl.read_parquet("t.parquet")
        t.select(v=t["x"] * 1.19).head(2).write_parquet("series.parquet")
        t.pivot("k", index="id", values="x", aggregate_function="sum").select(v="a").write_parquet(
            "p.parquet"
        )
    graph = traced.graph()
    assert "1.19" in steps(graph, dataset="series.parquet")[0]
    assert conditions(graph, "series.parquet") == ["head(2)"]
    assert steps(graph, dataset="p.parquet") == ["v = pivot('k', aggregate_function='sum')"]


def test_generated_values_do_not_name_the_steps_of_a_build(cli, project):
    body = (
        'sales.collect().pivot("who", index="id", values="net").select(v=pl.sum_horizontal(pl.exclude("id")))'
    )
    code = STEPS.partition("    return")[0] + f"    return {body}"
    sources = SOURCES.replace("net DOUBLE", "net DOUBLE, who TEXT")
    folder = project({"raw.sql": sources, "steps.py": code, "lineagekit.toml": 'polars = ["steps.py"]'})
    result = parse_document(cli("extract", "--format", "json", cwd=folder).out, "extract").datasets[0]
    assert {step.name for step in result.formulas} == {"<data>"}
