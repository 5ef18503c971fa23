"""What the cases leave unjudged: kinds, sides, types, lines, expressions and fingerprints."""

import pytest

import lineagekit

SCHEMA = {
    "t": {"a": "INT", "b": "INT", "c": "INT"},
    "u": {"a": "INT", "d": "INT"},
    "m": {
        "price": "DECIMAL(9, 2)",
        "day": "DATE",
        "Label": "VARCHAR(9)",
        "xs": "INT[]",
        "s": "STRUCT(f DATE)",
    },
}


def result(sql, dialect="duckdb"):
    graph = lineagekit.from_sql(sql, dialect, SCHEMA)
    assert graph.diagnostics == []
    return graph.datasets["result"]


@pytest.mark.parametrize(
    ("expression", "kinds"),
    [
        ("(a)", "a identity"),
        ("CAST(a AS TEXT)", "a transformation"),
        ("SUM(a + 1) * 2", "a aggregation"),
        ("CASE WHEN a > 0 THEN a END", "a conditional, a transformation"),
        ("SUM(CASE WHEN a > 0 THEN b END)", "a conditional, b aggregation"),
        ("SUM(a) FILTER (WHERE b > 0)", "a aggregation, b conditional"),
        ("LAG(a) OVER (PARTITION BY b ORDER BY c)", "a aggregation, b window, c window"),
        ("RANK() OVER (ORDER BY CASE WHEN a > 0 THEN 1 END)", "a window"),
        ("STRING_AGG(a, ',' ORDER BY b)", "a aggregation, b window"),
        ("(SELECT MAX(d) FROM u)", "d aggregation"),
    ],
)
def test_kinds(expression, kinds):
    [column] = result(f"SELECT v FROM (SELECT {expression} AS v FROM t)").columns
    assert ", ".join(f"{edge.column} {edge.kind}" for edge in column.inputs) == kinds


def test_row_kinds():
    rows = result("SELECT c FROM t JOIN u ON t.a = d WHERE b > 0 GROUP BY c ORDER BY MAX(u.a)").row_inputs
    assert [f"{table}.{column} {kind}" for table, column, kind in rows] == [
        "t.a join", "t.b filter", "t.c group_by", "u.a sort", "u.d join",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("sql", "sides"),
    [
        ("SELECT b FROM t", [None]),
        ("SELECT b, d FROM t LEFT JOIN u USING (a)", ["left", "right"]),
        ("SELECT a FROM t FULL JOIN u USING (a)", ["left", "right"]),
        ("SELECT d, price FROM t JOIN u USING (a), m", ["left", "right"]),
        ("SELECT d FROM (SELECT d FROM t, u), m", ["left"]),
        ("SELECT d FROM (SELECT d FROM t, u)", ["right"]),
    ],
)
def test_sides_are_those_of_the_last_join(sql, sides):
    assert [edge.side for column in result(sql).columns for edge in column.inputs] == sides


@pytest.mark.parametrize(
    ("expression", "type_", "is_guessed"),
    [
        ("price", "decimal(9, 2)", False),
        ("s.f", "date", False),
        ("CAST(price AS BIGINT)", "int64", False),
        ("COUNT(*)", "int64", True),
        ("SUM(price)", "decimal(38, 2)", True),
        ("price / 2", "float64", True),
        ("day - day", "int64", True),
        ("UPPER(label)", "string", True),
        ("COALESCE(NULL, day)", "date", True),
        ("price > 1", "boolean", True),
        ("UNNEST(xs)", "int32", True),
        ("mystery(price)", "None", False),
    ],
)
def test_types(expression, type_, is_guessed):
    [column] = result(f"SELECT {expression} AS v FROM m").columns
    assert (str(column.type), column.type_guessed) == (type_, is_guessed)


def test_each_column_has_the_expression_and_line_that_last_computed_it():
    sql = """WITH s AS (
        SELECT a,
          case when b > 0 -- a comment
               then c end AS k
        FROM t)
    SELECT k AS Renamed,
      a,
      a + 1
    FROM s"""
    assert [(c.name, c.expression, c.line) for c in result(sql).columns] == [
        ("Renamed", "case when b > 0 then c end", 3),
        ("a", None, 7),
        ("_col_3", "a + 1", 8),
    ]


def fingerprints(sql):
    dataset = result(sql)
    return dataset.row_fingerprint, *(column.fingerprint for column in dataset.columns)


def test_fingerprints_ignore_how_a_query_is_written():
    plain = """WITH p AS (SELECT a, b FROM t), q AS (SELECT a, d FROM u)
        SELECT SUM(p.b + 1) AS s FROM p JOIN q ON p.a = q.a GROUP BY d ORDER BY s"""
    reworded = """with two as (select a, d from U), /* note */ one as (select A, b from t z)
        select sum(((l.B) + 1)) total from one l inner join two r on (l.a = r.a)
        group by r.d order by 1 asc"""
    assert fingerprints(plain) == fingerprints(reworded)


QUERY = """SELECT l.a + 1 AS p, SUM(r.b) AS q, 'x' AS k, MIN(l.b) OVER (ORDER BY l.a ROWS 1 PRECEDING) AS w
FROM t AS l LEFT JOIN t AS r ON l.c = r.c WHERE l.b > 0 GROUP BY l.a, l.b ORDER BY l.b LIMIT 5"""


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("l.a + 1", "l.a + 2", "p"),
        ("l.a + 1", "l.a - 1", "p"),
        ("'x'", "'X'", "k"),
        ("SUM(r.b)", "SUM(l.b)", "q"),
        ("SUM(r.b)", "SUM(DISTINCT r.b)", "q"),
        ("1 PRECEDING", "2 PRECEDING", "w"),
        ("LIMIT 5", "LIMIT 6", "rows"),
        ("l.b LIMIT", "l.b DESC LIMIT", "rows"),
        ("LEFT JOIN", "JOIN", "rows q w"),
        ("l.b > 0", "l.b >= 0", "rows q w"),
    ],
)
def test_a_change_reaches_the_fingerprints_it_should_and_no_others(old, new, changed):
    pairs = zip(fingerprints(QUERY), fingerprints(QUERY.replace(old, new)), strict=True)
    names = ["rows", "p", "q", "k", "w"]
    assert [name for name, (a, b) in zip(names, pairs, strict=True) if a != b] == changed.split()
