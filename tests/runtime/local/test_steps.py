from contextlib import closing

import polars as pl
import pytest

from lineagekit.project.loading import load
from lineagekit.runtime.local.steps import local_steps

SETTINGS = """
[datasets."raw.t"]
uri = "t.csv"
columns = {a = "INT", b = "TEXT"}
"""


@pytest.fixture
def run(project):
    """The rows of `result`, or its problem."""

    def run(sql, dialect="duckdb", python=None):
        settings = f'dialect = "{dialect}"\n' + 'polars = "s.py"\n' * bool(python) + SETTINGS
        steps = f"import polars as pl, lineagekit\n{python}"
        root = project({"lineagekit.toml": settings, "result.sql": sql, "s.py": steps})
        frames, problems = {"raw.t": pl.LazyFrame({"a": [1, 3], "b": ["x", "y"]})}, {}
        build = load([str(root)])
        with closing(build.runner(has_real_data=False)) as runner:
            for step in local_steps(build, runner):
                outcome = step.run(frames.get)
                frames |= {name: frame.lazy() for name, frame in outcome.frames.items()}
                problems |= outcome.problems
        assert sorted(path.name for path in root.iterdir()) == ["lineagekit.toml", "result.sql", "s.py"]
        return problems.get("result") or sorted(frames["result"].collect().to_series().to_list())

    return run


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("duckdb", "SELECT raw.t.a FROM raw.t", [1, 3]),
        (
            "duckdb",
            "CREATE VIEW result (n) AS WITH t AS (SELECT t.a + 1 AS a FROM t) SELECT a FROM t",
            [2, 4],
        ),
        ("duckdb", "SELECT x.a FROM read_csv('t.csv') AS x JOIN 't.csv' AS y USING (b)", [1, 3]),
        ("duckdb", "COPY (SELECT a FROM raw.t) TO 'out.parquet'; SELECT a FROM 'out.parquet'", [1, 3]),
        ("duckdb", "CREATE TEMP TABLE t AS SELECT -a AS a FROM raw.t; SELECT a FROM t", [-3, -1]),
        (
            "duckdb",
            "CREATE TABLE result (n INT PRIMARY KEY); INSERT INTO result SELECT a FROM raw.t;"
            "INSERT INTO result (n) SELECT a * 3 FROM raw.t; UPDATE result SET n = 0 WHERE result.n = 9;"
            "DELETE FROM result WHERE n = 1",
            [0, 3, 3],
        ),
        (
            "postgres",
            "CREATE TABLE result AS SELECT 1 AS n; MERGE INTO result USING raw.t ON result.n = t.a "
            "WHEN MATCHED THEN UPDATE SET n = 7 WHEN NOT MATCHED THEN INSERT (n) VALUES (t.a)",
            [3, 7],
        ),
        ("postgres", "SET search_path TO raw; SELECT a / 2 AS half FROM t", [0, 1]),
        ("postgres", "INSERT INTO result (n) SELECT a FROM raw.t", [1, 3]),
        (
            "tsql",
            "SELECT TOP 1 [a] INTO #top FROM raw.t ORDER BY a DESC\nGO\nSELECT a INTO result FROM #top",
            [3],
        ),
        (
            "snowflake",
            "CREATE OR REPLACE TABLE result AS SELECT IFF(A > 1, 'big', b) AS c FROM RAW.T",
            ["big", "x"],
        ),
        ("bigquery", "CREATE TABLE result AS SELECT SAFE_DIVIDE(a, 2) AS c FROM `raw.t`", [0.5, 1.5]),
        ("spark", "INSERT OVERWRITE TABLE result SELECT a FROM raw.t", [1, 3]),
    ],
)
def test_sql(run, dialect, sql, expected):
    assert run(sql, dialect) == expected


@pytest.mark.parametrize(
    ("dialect", "sql", "reason", "is_error"),
    [
        ("duckdb", "SELECT b::INT AS n FROM raw.t", "result.sql:1 failed: Conversion Error", True),
        ("duckdb", "SELECT a FROM elsewhere", "made from elsewhere, which has no data", False),
        ("snowflake", "SELECT house_udf(a) AS n FROM raw.t", "DuckDB does not understand it", False),
        ("duckdb", "SELECT * FROM glob('*')", "was not run", False),
    ],
)
def test_sql_that_gives_no_rows(run, dialect, sql, reason, is_error):
    problem = run(sql, dialect)
    assert (reason in problem.reason, problem.is_error) == (True, is_error), problem


def test_a_polars_step_scans_the_given_rows_and_writes_nothing(run):
    step = '@lineagekit.dataset("u")\ndef u():\n'
    step += '    pl.scan_csv("t.csv").select(pl.col("a") * 2).sink_parquet("u.parquet")'
    assert run("SELECT a FROM u", python=step) == [2, 6]


def test_a_polars_step_that_raises_is_placed(run):
    step = '@lineagekit.dataset("result", inputs={"t": "raw.t"})\n'
    step += 'def f(t): return t.select(pl.col("b").cast(int))'
    problem = run("", python=step)
    assert (
        problem.reason.startswith("The step at s.py:2 failed: InvalidOperationError"),
        problem.is_error,
    ) == (True, True)
