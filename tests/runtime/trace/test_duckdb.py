"""DuckDB under a trace. DuckDB itself is the oracle: a column that changes the result has to be an input."""

import linecache
import subprocess
import sys
import traceback
import warnings
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import polars as pl
import pytest
from polars import col

import lineagekit
from lineagekit.embedded_sql import following_duckdb
from lineagekit.frames.tracing.hooks import hooked
from lineagekit.frames.tracing.late_imports import when_imported
from lineagekit.frames.tracing.observer import TraceObserver
from lineagekit.runtime.trace.session import new_tracer, tracing
from tests.support.frames import codes_of, inputs_of, spelt

duckdb = pytest.importorskip("duckdb")
pytest.importorskip("pyarrow")

T = pl.DataFrame({"k": [1, 2, 3, 3], "a": [10, 20, 30, 45], "b": [7, 1, 9, 4]})
U = pl.DataFrame({"k": [1, 2, 3, 4], "c": [5, 6, 7, 8]})
OPENING = """\
import duckdb
import polars as pl
from polars import col
t, u = pl.read_parquet("t.parquet"), pl.read_parquet("u.parquet")
con = duckdb.connect()
"""
ENDING = '\nif "r" in globals(): r.lazy().collect().write_parquet("r.parquet")\n'
IS_DUCKDB_1 = duckdb.__version__.startswith("1.")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_sources(T, U)
    with duckdb.connect() as connection:
        earlier = duckdb.default_connection()
        duckdb.set_default_connection(connection)
        yield tmp_path
        duckdb.set_default_connection(earlier)


def write_sources(t, u):
    t.write_parquet("t.parquet")
    u.write_parquet("u.parquet")
    u.write_csv("u.csv")


def script(code):
    path = Path("job.py").absolute()
    path.write_text(OPENING + dedent(code).strip() + ENDING)
    linecache.clearcache()
    return compile(path.read_text(), path, "exec")


def traced(code):
    compiled, names = script(code), {"__name__": "job"}
    with tracing(new_tracer(compiled.co_filename), names) as trace:
        exec(compiled, names)
    names.clear()
    return trace.graph()


def short(edges):
    return " ".join(spelt(edges)).replace(".parquet", "")


def lineage(dataset):
    """As the cases spell it: `x: t.a t.b; y: u.c | t.k`, with the row inputs after the bar."""
    columns = "; ".join(f"{column.name}: {short(column.inputs)}".strip() for column in dataset.columns)
    return f"{columns} | {short(dataset.row_inputs)}".removesuffix(" | ")


def confidences(dataset):
    return {dataset.row_confidence, *(column.confidence for column in dataset.columns)}


class Case(NamedTuple):
    code: str
    lineage: str


EXACT = {
    "frame": Case('r = duckdb.sql("SELECT a * b AS x FROM t WHERE k > 1").pl()', "x: t.a t.b | t.k"),
    "star": Case('r = duckdb.query("FROM t").pl()', "k: t.k; a: t.a; b: t.b"),
    "after Polars": Case(
        """
        d = t.filter(col("k") > 1).select("k", y=col("a") + col("b"))
        r = con.sql("SELECT y, c FROM d JOIN u USING (k)").pl().with_columns(z=col("y") * col("c"))
        """,
        "y: t.a t.b; c: u.c; z: t.a t.b u.c | t.k u.k",
    ),
    "lazy in and out": Case(
        """
        d = pl.scan_parquet("t.parquet").with_columns(y=col("a") * 2)
        r = con.sql("SELECT k, max(y) AS x FROM d GROUP BY k").pl(lazy=True).filter(col("x") > 20)
        """,
        "k: t.k; x: t.a | t.a t.k",
    ),
    "local hides global": Case(
        """
        def step(t):
            return duckdb.sql("SELECT c FROM t").pl()
        r = step(u)
        """,
        "c: u.c",
    ),
    "imported function": Case('from duckdb import sql\nr = sql("SELECT a FROM t").pl()', "a: t.a"),
    "connection as an argument": Case(
        'con.register("d", u)\nr = duckdb.sql("SELECT c FROM d", connection=con).pl()', "c: u.c"
    ),
    "registered hides variable": Case('con.register("t", u)\nr = con.sql("FROM t").pl()', "k: u.k; c: u.c"),
    "unregistered": Case(
        'con.register("t", u).unregister("t")\nr = con.sql("SELECT k FROM t").pl()', "k: t.k"
    ),
    "cursor sees tables, not what is registered": Case(
        """
        con.register("t", u)
        con.execute("CREATE TABLE m AS FROM u")
        cursor = con.cursor()
        r = cursor.sql("SELECT t.k, c FROM t JOIN m ON a > c * 3").pl()
        """,
        "k: t.k; c: u.c | t.a u.c",
    ),
    "connections are apart": Case(
        """
        con.execute("CREATE TABLE t AS FROM u")
        other = duckdb.connect()
        r = other.sql("SELECT k FROM t").pl()
        """,
        "k: t.k",
    ),
    "named memory is shared": Case(
        """
        one, other = duckdb.connect(":memory:shared"), duckdb.connect(":memory:shared")
        one.execute("CREATE TABLE t AS FROM u")
        r = other.sql("SELECT k FROM t").pl()
        one.close(), other.close()
        """,
        "k: u.k",
    ),
    "variable given another frame later": Case('q = con.sql("SELECT k FROM t")\nt = u\nr = q.pl()', "k: t.k"),
    "arrow in": Case('d = t.to_arrow()\nr = con.sql("SELECT a + 1 AS x FROM d").pl()', "x: t.a"),
    "from_arrow": Case('r = con.from_arrow(t.to_arrow()).project("a").pl()', "a: t.a"),
    "arrow out": Case('r = pl.from_arrow(con.sql("SELECT a FROM t").arrow())', "a: t.a"),
    "arrow table out": Case('r = pl.from_arrow(con.sql("SELECT a FROM t").to_arrow_table())', "a: t.a"),
    "fetch_arrow_table": Case('r = pl.from_arrow(con.sql("SELECT a FROM t").fetch_arrow_table())', "a: t.a"),
    "executed": Case(
        """
        con.execute("SELECT a FROM t WHERE b > ?", [4])
        r = con.pl() if hasattr(con, "pl") else pl.from_arrow(con.to_arrow_table())
        """,
        "a: t.a | t.b",
    ),
    "constructor": Case('r = pl.DataFrame(con.sql("SELECT a FROM t"))', "a: t.a"),
    "read_database": Case(
        'con.execute("CREATE TABLE m AS SELECT a + b AS x FROM t")\nr = pl.read_database("FROM m", con)',
        "x: t.a t.b",
    ),
    "earlier relation": Case(
        'q = con.sql("SELECT k, a + b AS y FROM t")\nr = con.sql("SELECT y FROM q WHERE k = 3").pl()',
        "y: t.a t.b | t.k",
    ),
    "unnamed and repeated columns": Case(
        'r = con.sql("SELECT t.k, u.k, a + 1 FROM t JOIN u ON c = b").pl()',
        "k: t.k; k_1: u.k; (a + 1): t.a | t.b u.c",
    ),
    "names that differ by case": Case(
        'd = t.select("a", A="b")\nr = con.sql("SELECT A AS x, A_1 AS y FROM d").pl()', "x: t.a; y: t.b"
    ),
    "member of a struct": Case(
        'd = t.select(s=pl.struct("a", "b"))\nr = con.sql("SELECT s.b AS x FROM d").pl()', "x: t.b"
    ),
    "CTE hides frame": Case('r = con.sql("WITH t AS (FROM u) SELECT k FROM t").pl()', "k: u.k"),
    "table from a frame of its name": Case(
        'r = con.sql("CREATE TABLE t AS SELECT a AS k FROM t; SELECT k FROM main.T").pl()', "k: t.a"
    ),
    "inserts": Case(
        """
        con.execute("CREATE TABLE m (x INT, y INT)")
        con.execute("INSERT INTO m SELECT a, b FROM t")
        con.execute("INSERT INTO m (y) SELECT c FROM u WHERE k > 2")
        r = con.table("m").pl()
        """,
        "x: t.a; y: t.b u.c | u.k",
    ),
    "relation sees a later insert": Case(
        """
        con.execute("CREATE TABLE m AS SELECT a FROM t")
        q = con.sql("FROM m").filter("a > 0")
        con.execute("INSERT INTO m SELECT c FROM u")
        r = q.pl()
        """,
        "a: t.a u.c | t.a u.c",
    ),
    "update and delete": Case(
        """
        con.execute("CREATE TEMP TABLE m AS FROM t")
        con.execute("UPDATE m SET a = c FROM u WHERE m.k = u.k AND u.k = 3; DELETE FROM m WHERE b = 1")
        r = con.sql("SELECT a FROM m").pl()
        """,
        "a: t.a u.c | t.b t.k u.k",
    ),
    "upsert": Case(
        """
        con.execute("CREATE TABLE m (k INT PRIMARY KEY, x INT); INSERT INTO m FROM u")
        con.execute("INSERT INTO m SELECT k, a FROM t ON CONFLICT (k) DO UPDATE SET x = excluded.x")
        r = con.sql("SELECT x FROM m").pl()
        """,
        "x: t.a u.c | t.k u.k",
    ),
    "threads": Case(
        """
        from concurrent.futures import ThreadPoolExecutor
        def step(name):
            own, d = con.cursor(), pl.scan_parquet(f"{name}.parquet")
            return own.sql("SELECT k FROM d").pl()
        with ThreadPoolExecutor(2) as pool:
            r = pl.concat(pool.map(step, "tu"))
        """,
        "k: t.k u.k",
    ),
    "alter": Case(
        """
        con.execute("CREATE TABLE m AS FROM t; ALTER TABLE m ADD COLUMN z INT; UPDATE m SET z = a * 2")
        con.execute("ALTER TABLE m DROP COLUMN a; ALTER TABLE m RENAME b TO a; ALTER TABLE m RENAME TO n")
        r = con.sql("FROM n").pl()
        """,
        "k: t.k; a: t.b; z: t.a",
    ),
    "replace, drop and truncate": Case(
        """
        con.execute("CREATE TABLE u AS FROM t; DROP TABLE u")
        con.execute("CREATE TABLE m AS FROM t; CREATE OR REPLACE TABLE m AS SELECT b FROM m; TRUNCATE m")
        con.execute("CREATE TABLE IF NOT EXISTS m AS FROM t; INSERT INTO m SELECT k FROM u")
        r = con.sql("FROM m").pl()
        """,
        "b: u.k",
    ),
    "rollback": Case(
        """
        con.execute("CREATE TABLE m AS SELECT k FROM t")
        con.begin().execute("CREATE OR REPLACE TABLE m AS SELECT k FROM u").rollback()
        r = con.sql("FROM m").pl()
        """,
        "k: t.k",
    ),
    "view of a table": Case(
        """
        con.execute("CREATE TABLE m AS SELECT a FROM t; CREATE VIEW v (x) AS SELECT a + 1 FROM m")
        con.execute("CREATE OR REPLACE TABLE m AS SELECT c AS a FROM u")
        r = con.sql("FROM v").pl()
        """,
        "x: u.c",
    ),
    "view of a variable": Case(
        'con.execute("CREATE VIEW v AS SELECT k FROM t")\nt = u\nr = con.sql("FROM v").pl()', "k: u.k"
    ),
    "schemas": Case(
        """
        con.execute("CREATE SCHEMA s; CREATE TABLE m AS FROM t; CREATE TABLE s.m AS FROM u; USE s")
        r = con.sql("SELECT x.k AS x, y.k AS y FROM m x, memory.main.m y").pl()
        """,
        "x: u.k; y: t.k",
    ),
    "macro and variable": Case(
        """
        con.execute("CREATE TABLE m AS SELECT k AS c FROM u; CREATE MACRO f(x) AS x + (SELECT max(c) FROM m)")
        con.execute("CREATE OR REPLACE TABLE m AS FROM u; SET VARIABLE v = (SELECT max(b) FROM t)")
        r = con.sql("SELECT f(a) AS x, getvariable('v') AS y FROM t").pl()
        """,
        "x: t.a u.c; y: t.b",
    ),
    "prepared": Case(
        """
        con.execute("CREATE TABLE m (x INT); PREPARE p AS INSERT INTO m SELECT a FROM t WHERE b > $1")
        con.execute("EXECUTE p(4)")
        r = con.sql("FROM m").pl()
        """,
        "x: t.a | t.b",
    ),
    "files": Case(
        """r = con.sql("SELECT * FROM read_parquet('t.parquet') JOIN 'u.csv' USING (k)").pl()""",
        "k: t.k; a: t.a; b: t.b; c: u.csv.c | t.k u.csv.k",
    ),
    "file as a parameter": Case(
        'r = con.sql("FROM read_csv(?) WHERE c > ?", params=["u.csv", 6]).pl()',
        "k: u.csv.k; c: u.csv.c | u.csv.c",
    ),
    "file under other names": Case(
        """r = con.sql("SELECT y FROM read_csv('u.csv', header = true, names = ['x', 'y'])").pl()""",
        "y: u.csv.c",
    ),
    "read_csv": Case(
        'r = duckdb.read_csv("u.csv", header=True, names=["x", "y"]).pl()',
        "x: u.csv.k; y: u.csv.c",
    ),
    "read_parquet": Case(
        'r = con.read_parquet("u.parquet", filename=True).pl()', "k: u.k; c: u.c; filename:"
    ),
    "read_parquet of several": Case(
        'r = con.read_parquet(["t.parquet", "u.parquet"], union_by_name=True).pl()',
        "k: t.k u.k; a: t.a; b: t.b; c: u.c",
    ),
    "copy in and out": Case(
        """
        con.execute("CREATE TABLE m (x INT, y INT); COPY m FROM 'u.csv'")
        con.execute("COPY (SELECT max(y) FROM m WHERE x < 4) TO 'r.parquet'")
        """,
        "max(y): u.csv.c | u.csv.k",
    ),
    "write_parquet": Case('con.sql("SELECT a - b AS x FROM t").write_parquet("r.parquet")', "x: t.a t.b"),
    "relational methods": Case(
        """
        left, right = con.sql("FROM t").set_alias("l"), con.sql("FROM u").set_alias("r")
        joined = left.join(right, "k").filter("b > 1")
        r = joined.aggregate("k, max(a + c) AS x").order("x").limit(9)["x"].pl()
        """,
        "x: t.a u.c | t.a t.b t.k u.c u.k",
    ),
    "relations into tables": Case(
        """
        con.sql("SELECT a FROM t").create("m")
        con.sql("FROM u").select("c").distinct().insert_into("m")
        con.table("m").query("q", "SELECT a * 2 AS x FROM q").create_view("v")
        r = con.view("v").union(con.sql("SELECT b FROM t")).pl()
        """,
        "x: t.a t.b u.c | u.c",
    ),
}


def outcome(compiled):
    exec(compiled, {"__name__": "job"})
    result = pl.read_parquet("r.parquet")
    return {name: result[name].sort().to_list() for name in result.columns}


@pytest.mark.filterwarnings("ignore:.*(fetch_arrow_table|extra copy)")
@pytest.mark.parametrize("case", EXACT.values(), ids=EXACT)
def test_exact_lineage(case):
    if "lazy=True" in case.code and duckdb.__version__.startswith("1.3"):
        pytest.skip("DuckDB 1.4 brought lazy results")
    graph = traced(case.code)
    result = graph.datasets["r.parquet"]
    assert (lineage(result), confidences(result), codes_of(graph)) == (case.lineage, {"exact"}, [])
    assert set(graph.datasets) <= {"r.parquet", "t.parquet", "u.parquet", "u.csv"}

    compiled = script(case.code)
    usual = outcome(compiled)
    for table, name in [("t", name) for name in T.columns] + [("u", name) for name in U.columns]:
        frames = {"t": T, "u": U}
        write_sources(**frames | {table: frames[table].with_columns(col(name).reverse() + 1)})
        changed = outcome(compiled)
        for column in result.columns:
            inputs = {(edge.dataset[0], edge.column) for edge in (*column.inputs, *result.row_inputs)}
            assert changed[column.name] == usual[column.name] or (table, name) in inputs


def test_kinds_sides_and_lines_are_composed():
    graph = traced("""
        d = t.select("k", y=col("a") + 1)
        q = con.sql("SELECT sum(y) AS x, CASE WHEN max(c) > 1 THEN 1 END AS z FROM d JOIN u USING (k)")
        r = q.pl()
    """)
    x, z = graph.datasets["r.parquet"].columns
    assert [tuple(edge) for edge in x.inputs] == [("t.parquet", "a", "aggregation", "left")]
    assert [tuple(edge) for edge in z.inputs] == [("u.parquet", "c", "conditional", "right")]
    assert (x.expression, x.file, x.line) == ("sum(y)", "job.py", 7)


def test_fingerprints_follow_the_frames_the_sql_and_the_parameters():
    def fingerprint(step="+ 1", item="y * ?", parameter=2):
        graph = traced(f"""
            d = t.select(y=col("a") {step})
            r = con.sql("SELECT {item} AS x FROM d", params=[{parameter}]).pl()
        """)
        return graph.datasets["r.parquet"].columns[0].fingerprint

    assert fingerprint() == fingerprint(item="d.Y  *  ?")
    assert (
        len({fingerprint(), fingerprint(step="+ 2"), fingerprint(item="y + ?"), fingerprint(parameter=3)})
        == 4
    )


def test_a_doubt_passes_through_and_stays_with_its_column():
    graph = traced("""
        d = t.with_columns(y=pl.Series(t["a"].to_numpy() * 2))
        r = con.sql("SELECT y, b FROM d").pl()
    """)
    assert [column.confidence for column in graph.datasets["r.parquet"].columns] == ["unknown", "exact"]


@pytest.mark.parametrize(
    "code",
    [
        'r = con.sql(f"SELECT a + {most} AS x FROM t ORDER BY 1").pl()',
        'r = con.sql("SELECT a + $most AS x FROM t", params={"most": most}).pl()',
        'r = t.select(x=col("a") + most)',
    ],
)
@pytest.mark.parametrize(
    "leaving",
    [
        'con.cursor().execute("SELECT max(c) * 1111 FROM u").fetchone()[0]',
        'con.sql("SELECT c * 1111 FROM u").fetchall()[3][0]',
    ],
)
def test_a_value_that_left_duckdb_is_an_input_and_is_not_shown(leaving, code):
    graph = traced(f"most = {leaving}\n{code}")
    (x,) = graph.datasets["r.parquet"].columns
    assert (short(x.inputs), x.confidence) == ("t.a u.c", "inferred")
    assert "8888" not in graph.to_document().model_dump_json()


def test_data_in_the_text_does_not_change_a_fingerprint():
    code = """r = con.sql(f"SELECT a FROM t WHERE b IN ({', '.join(map(str, u['c'].to_list()))})").pl()"""
    first = traced(code).datasets["r.parquet"]
    write_sources(T, U.head(2))
    assert traced(code).datasets["r.parquet"].row_fingerprint == first.row_fingerprint
    assert short(first.row_inputs) == "t.b u.c"


def test_duckdb_reading_a_frame_is_not_data_leaving_polars():
    graph = traced("""
        lazy = pl.scan_parquet("t.parquet").filter(col("a") > 10)
        con.sql("FROM lazy JOIN u USING (k)").pl()
        print(con.sql("FROM lazy"))
        r = pl.DataFrame({"x": list(range(3))})
    """)
    assert codes_of(graph) == ["unnamed-frame"]


UNKNOWN = {
    "method": ('r = con.sql("FROM t").describe().pl()', "t"),
    "expression": ('r = con.sql("FROM t").select(duckdb.ColumnExpression("a")).pl()', "t"),
    "subquery in a method": ('r = con.sql("FROM t").max("a + (SELECT max(c) FROM u)").pl()', "t u"),
    "dynamic SQL": ("""r = con.sql("FROM query('FROM t'), 'u.parquet'").pl()""", "t u"),
    "summary": ("""r = con.sql("SUMMARIZE FROM t, 'u.parquet'").pl()""", "t u"),
    "into a table": (
        """con.execute("CREATE TABLE m AS FROM query_table('t')")\nr = con.table("m").pl()""",
        "t",
    ),
    "into a file": ("""con.execute("COPY (FROM query_table('t')) TO 'r.parquet'")""", "t"),
    "pandas in": ('d = t.to_pandas()\nd["a"] = d["b"]\nr = con.sql("SELECT a FROM d").pl()', "t"),
    "pandas out": ('r = pl.from_pandas(con.sql("FROM t").df())', "t"),
    "rows in": (
        """
        con.execute("CREATE TABLE m (k INT, c INT)").executemany("INSERT INTO m VALUES (?, ?)", u.rows())
        r = con.table("m").pl()
        """,
        "u",
    ),
    "generated column": (
        """
        con.execute("CREATE TABLE m (x INT, y AS (x * 2)); INSERT INTO m (x) SELECT a FROM t")
        r = con.sql("SELECT y FROM m").pl()
        """,
        "t",
    ),
    "script that fails": (
        """
        con.execute("CREATE TABLE m AS SELECT a FROM t")
        try:
            con.execute("INSERT INTO m SELECT c FROM u; SELECT missing")
        except duckdb.Error:
            r = con.table("m").pl()
        """,
        "t u",
    ),
}


@pytest.mark.parametrize(("code", "upstream"), UNKNOWN.values(), ids=UNKNOWN)
def test_what_is_not_followed_is_unknown_with_all_that_it_may_have_read(code, upstream):
    if "pandas" in code or ".df()" in code:
        pytest.importorskip("pandas")
    graph = traced(code)
    result = graph.datasets["r.parquet"]
    assert {column.confidence for column in result.columns} == {"unknown"}
    assert result.upstream == tuple(f"{name}.parquet" for name in upstream.split())
    assert {found.severity for found in graph.diagnostics} == {"warning"}


@pytest.mark.skipif(IS_DUCKDB_1, reason="DuckDB 2 brought groupings")
def test_a_grouping_keeps_its_upstream():
    result = traced('r = con.sql("FROM t").group_by("k").agg("sum(a)").pl()').datasets["r.parquet"]
    assert (confidences(result), result.upstream) == ({"unknown"}, ("t.parquet",))


def test_the_trace_keeps_no_connection_alive_and_so_no_file_locked():
    graph = traced("""
        import gc, weakref
        gc.disable()
        try:
            shop = duckdb.connect("shop.duckdb")
            shop.execute("CREATE TABLE sales AS FROM t").cursor().sql("FROM u")
            alive = weakref.ref(shop)
            del shop
            assert alive() is None
        finally:
            gc.enable()
    """)
    assert graph.datasets["sales"].upstream == ("t.parquet",)


@pytest.mark.parametrize("insert", ["OR REPLACE INTO m FROM d", "INTO m FROM d ON CONFLICT DO NOTHING"])
def test_an_upsert_that_names_no_key_may_match_on_any_column(insert):
    result = traced(f"""
        d = t.select("k", "a").head(2)
        con.execute("CREATE TABLE m (k INT PRIMARY KEY, x INT); INSERT INTO m FROM u; INSERT {insert}")
        r = con.sql("SELECT x FROM m").pl()
    """).datasets["r.parquet"]
    assert (lineage(result), result.row_confidence) == ("x: t.a u.c | t.a t.k u.c u.k", "inferred")


def test_a_table_in_memory_from_before_the_trace_is_no_source():
    duckdb.execute("CREATE TABLE early AS SELECT 1 AS x")
    graph = traced('r = duckdb.sql("SELECT x, a FROM early, t").pl()')
    assert [column.confidence for column in graph.datasets["r.parquet"].columns] == ["unknown", "exact"]
    assert (graph.datasets["r.parquet"].upstream, codes_of(graph)) == (("t.parquet",), ["untraced-frame"])


def test_tables_in_a_database_file_are_datasets():
    with duckdb.connect("shop.duckdb") as connection:
        connection.execute("CREATE TABLE prices AS SELECT 1 AS k, 2 AS price")
    graph = traced("""
        with duckdb.connect("shop.duckdb") as shop:
            shop.execute("CREATE TEMP TABLE work AS SELECT k, a + b AS y FROM t")
            shop.execute("CREATE TABLE sales AS SELECT k, y * price AS total FROM work JOIN prices USING (k)")
            shop.execute("INSERT INTO sales FROM u; CREATE VIEW big AS FROM sales WHERE total > 5")
        con.execute("ATTACH 'shop.duckdb' AS shop (READ_ONLY)")
        con.execute("ATTACH ':memory:' AS scratch; CREATE TABLE scratch.m AS FROM shop.prices")
        r = con.sql("SELECT price FROM scratch.m").pl()
    """)
    assert lineage(graph.datasets["sales"]) == "k: t.k u.k; total: prices.price t.a t.b u.c | prices.k t.k"
    assert lineage(graph.datasets["big"]) == "k: sales.k; total: sales.total | sales.total"
    assert lineage(graph.datasets["r.parquet"]) == "price: shop.prices.price"
    assert (graph.datasets["big"].kind, graph.datasets["sales"].line, codes_of(graph)) == ("view", 8, [])
    assert "work" not in graph.datasets


def test_a_partitioned_folder_is_read_back_as_one_dataset():
    graph = traced("""
        con.execute("COPY t TO 'parts' (FORMAT parquet, PARTITION_BY k)")
        r = con.sql("SELECT k, a FROM 'parts/*/*.parquet'").pl()
    """)
    assert lineage(graph.datasets["parts"]) == "k: t.k; a: t.a; b: t.b"
    assert lineage(graph.datasets["r.parquet"]) == "k: parts.k; a: parts.a"


def test_paths_are_moved_and_lineage_keeps_them_as_written(folder):
    (folder / "moved").mkdir()
    heard = []

    def mover(access):
        def move(path):
            heard.append((access, path))
            return {"s3://lake/t.parquet": "t.parquet", "/data/u.csv": "u.csv"}.get(path, f"moved/{path}")

        return move

    tracer = new_tracer(__file__)
    with hooked(TraceObserver(tracer), list), following_duckdb(tracer, list, mover("read"), mover("write")):
        connection = duckdb.connect("shop.duckdb")
        query = "SELECT a, 's3://lake/t.parquet' AS origin FROM 's3://lake/t.parquet'"
        connection.execute(f"CREATE TABLE m AS {query};\r\nCOPY m TO 'it''s.parquet'")
        connection.sql("FROM read_csv([$1])", params=["/data/u.csv"]).write_csv("one.csv")
        connection.read_csv(Path("/data/u.csv")).write_parquet("two.parquet")
        connection.close()
    assert heard == [
        ("read", "shop.duckdb"),
        ("write", "shop.duckdb"),
        ("read", "s3://lake/t.parquet"),
        ("write", "it's.parquet"),
        ("read", "/data/u.csv"),
        ("write", "one.csv"),
        ("read", "/data/u.csv"),
        ("write", "two.parquet"),
    ]
    assert pl.read_parquet("moved/it's.parquet")["origin"][0] == "s3://lake/t.parquet"
    assert len(list((folder / "moved").iterdir())) == 4
    graph = tracer.builder.finish()
    assert inputs_of(graph.datasets["m"]) == {"a": ["s3://lake/t.parquet.a"], "origin": []}
    for name in ("one.csv", "two.parquet"):
        assert inputs_of(graph.datasets[name]) == {"k": ["/data/u.csv.k"], "c": ["/data/u.csv.c"]}
    assert "moved" not in graph.to_document().model_dump_json()


def duckdb_as_it_is():
    owners = (duckdb, duckdb.DuckDBPyConnection, duckdb.DuckDBPyRelation)
    return [{name: id(value) for name, value in vars(owner).items()} for owner in owners], list(sys.meta_path)


def test_objects_are_duckdbs_own_and_everything_is_put_back():
    duckdb.sql("FROM T").pl()
    before = duckdb_as_it_is()
    with pytest.raises(duckdb.CatalogException) as caught, lineagekit.trace(), lineagekit.trace():
        connection = duckdb.connect()
        assert type(connection) is duckdb.DuckDBPyConnection
        assert connection.execute("SELECT 1") is connection
        assert connection.fetchall() == [(1,)]
        relation = connection.sql("FROM T")
        assert type(relation) is duckdb.DuckDBPyRelation
        assert (relation.shape, len(relation), hasattr(relation, "missing")) == ((4, 3), 4, False)
        connection.execute("FROM missing")
    assert duckdb_as_it_is() == before
    assert [frame.filename for frame in traceback.extract_tb(caught.tb)].count(__file__) == 1


@pytest.mark.skipif(IS_DUCKDB_1, reason="DuckDB 2 has the warning")
def test_a_warning_names_the_line_of_the_script():
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        traced('con.sql("FROM t").fetch_arrow_table()')
    assert [(Path(found.filename).name, found.lineno) for found in heard] == [("job.py", 6)]


def test_duckdb_and_sqlglot_are_imported_only_when_the_script_needs_them():
    Path("late.py").write_text(
        dedent("""
            import sys
            import lineagekit
            import polars as pl

            with lineagekit.trace() as trace:
                t = pl.read_parquet("t.parquet")
                assert "duckdb" not in sys.modules
                from duckdb import connect, sql
                connect().cursor().close()
                assert "sqlglot" not in sys.modules
                sql("SELECT a FROM t").pl().write_csv("r.csv")
            assert sql is sys.modules["duckdb"].sql
            print(trace.graph().datasets["r.csv"].columns[0].inputs[0].column)
        """)
    )
    run = subprocess.run([sys.executable, "late.py"], capture_output=True, text=True, check=False)
    assert (run.stdout, run.stderr) == ("a\n", "")


def test_each_watcher_hears_of_an_import_once_and_only_while_it_waits(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    for name in ("early_driver", "late_driver"):
        (folder / f"{name}.py").write_text("LOADER = type(__loader__).__name__")
    heard = []
    with (
        when_imported("early_driver", heard.append),
        when_imported("early_driver", heard.append),
        when_imported("late_driver", heard.append),
    ):
        early = __import__("early_driver")
    __import__("late_driver")
    del sys.modules["early_driver"], sys.modules["late_driver"]
    assert (heard, early.LOADER) == ([early, early], "SourceFileLoader")


@pytest.mark.skipif(duckdb.__version__.startswith("1.3"), reason="It has no lazy frames")
def test_a_lazy_frame_over_a_table_that_may_change_is_not_exact():
    graph = traced("""
        con.execute("CREATE TABLE m AS SELECT a FROM t")
        r = con.sql("FROM m").pl(lazy=True)
        con.execute("INSERT INTO m SELECT c FROM u")
    """)
    assert graph.datasets["r.parquet"].column("a").confidence == "inferred"
