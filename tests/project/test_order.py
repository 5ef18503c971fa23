"""A guess may set the order in which a project is read, but never the answer."""

import json
from collections import Counter
from operator import attrgetter

import pytest

import lineagekit
from lineagekit.project import build
from lineagekit.project.formats.python.runner import Runner
from lineagekit.project.order import Dependencies
from lineagekit.project.passes import Pass
from lineagekit.project.tasks import ReaderTask
from tests.support.split_cases import SAMPLES, case_project, split_cases, stands_apart
from tests.support.sql_cases import lineage_of
from tests.support.task_results import assert_pickled_results_give_the_same

BASE = "CREATE TABLE src (p INT, z INT); CREATE TABLE base (k INT);"


@pytest.fixture
def stop_guessing(monkeypatch):
    """After a call of it, no task has a guess."""
    read_in_order = build.read_in_order

    def without_guesses(sources, tasks, track):
        for task in tasks:
            task.guess = Dependencies()
        return read_in_order(sources, tasks, track)

    return lambda: monkeypatch.setattr(build, "read_in_order", without_guesses)


@pytest.fixture
def calls(monkeypatch):
    """Counts the passes, the readings of each file, and the runs of Python."""
    counts = Counter()

    def count(owner, method, key):
        real = getattr(owner, method)

        def counted(self, *arguments):
            counts[key(self)] += 1
            return real(self, *arguments)

        monkeypatch.setattr(owner, method, counted)

    count(Pass, "run", lambda _: "passes")
    count(Runner, "run", lambda _: "runs")
    count(ReaderTask, "read", attrgetter("file"))
    return counts


def document_of(root):
    return lineagekit.from_project(root).to_document().model_dump_json()


def codes_of(graph):
    return [found.code for found in graph.diagnostics]


@pytest.mark.parametrize("case", split_cases(), ids=attrgetter("id"))
def test_a_case_has_its_lineage_in_any_file_order(case, project, stop_guessing):
    roots = [project(case_project(case, backwards=way), f"project_{way}") for way in (False, True)]
    guessed = [lineagekit.from_project(root) for root in roots]
    for graph in guessed if stands_apart(case) else ():
        assert (lineage_of(graph), set(codes_of(graph))) == (case.datasets, case.codes)
    stop_guessing()
    assert [document_of(root) for root in roots] == [g.to_document().model_dump_json() for g in guessed]


def test_a_sample_is_the_same_without_guesses(stop_guessing):
    guessed = document_of(SAMPLES / "shop")
    stop_guessing()
    assert document_of(SAMPLES / "shop") == guessed


def test_a_table_that_the_guess_misses_is_read_first(project):
    files = {
        "lineagekit.toml": 'dialect = "mysql"',
        "0.sql": BASE,
        "a.sql": "CREATE TABLE report AS SELECT mid.total, mid.gone FROM base STRAIGHT_JOIN mid",
        "m.sql": "CREATE TABLE mid AS SELECT p AS Total FROM src",
    }
    graph = lineagekit.from_project(project(files))
    assert graph.upstream("report.total") == [("mid", "Total"), ("src", "p")]
    assert codes_of(graph) == ["unknown-column"]


def test_a_table_that_dynamic_sql_makes_is_read_first(project):
    files = {
        "lineagekit.toml": 'dialect = "snowflake"',
        "a.sql": "CREATE TABLE report AS SELECT * FROM mid",
        "m.sql": "SET name = 'mart.mid'; CREATE TABLE IDENTIFIER($name) AS SELECT p FROM src",
        "z.sql": BASE,
    }
    graph = lineagekit.from_project(project(files))
    assert graph.upstream("report.p") == [("mart.mid", "p"), ("src", "p")]
    assert codes_of(graph) == []


def test_functions_and_alterations_are_found_without_guesses(project, stop_guessing):
    files = {
        "lineagekit.toml": 'dialect = "duckdb"',
        "a.sql": "CREATE TABLE report AS SELECT * FROM picked()",
        "b.sql": "CREATE MACRO picked() AS TABLE SELECT * FROM src",
        "c.sql": "ALTER TABLE src ADD COLUMN late INT",
        "d.sql": BASE,
    }
    stop_guessing()
    graph = lineagekit.from_project(project(files))
    assert lineage_of(graph) == {"report": "p = src.p; z = src.z; late = src.late |"}


def test_a_result_is_not_taken_for_the_source_that_it_is_named_after(project):
    files = {"orders.sql": "SELECT * FROM orders", "raw.sql": "CREATE TABLE raw.orders (id INT)"}
    assert lineage_of(lineagekit.from_project(project(files))) == {"orders": "id = raw.orders.id |"}


def test_a_dbt_model_comes_after_a_table_that_it_names_without_ref(project):
    def model(name, sql):
        paths = {"original_file_path": f"models/{name}.sql", "relation_name": name}
        return {"unique_id": name, "name": name, "resource_type": "model", "compiled_code": sql, **paths}

    nodes = {"a": model("a", "SELECT * FROM b"), "b": model("b", "SELECT x FROM src")}
    manifest = {"metadata": {"adapter_type": "duckdb"}, "nodes": nodes}
    path = project({"manifest.json": json.dumps(manifest)}) / "manifest.json"
    assert lineage_of(lineagekit.from_project(path)) == {"a": "x = b.x |", "b": "x = src.x |"}
    assert_pickled_results_give_the_same(path)


def chain(length):
    """Each file reads the table of the next."""
    files = {f"{n:03}.sql": f"CREATE TABLE t{n} AS SELECT * FROM t{n + 1}" for n in range(length)}
    return files | {"last.sql": f"CREATE TABLE t{length} (x INT)"}


def test_right_guesses_cost_one_reading(project, calls):
    files = chain(5) | {
        "path.sql": "SET search_path TO a, b; CREATE TEMP TABLE w AS SELECT x FROM s; SELECT * FROM w",
        "s.sql": "CREATE TABLE b.s AS SELECT twice(x) AS x FROM T0",
        "twice.sql": "CREATE FUNCTION twice(n INT) RETURNS INT AS 'SELECT n * 2' LANGUAGE SQL",
    }
    lineagekit.from_project(project(files), dialect="postgres")
    assert calls == {"passes": 2, **dict.fromkeys(files, 1)}


def test_a_long_chain_with_no_guesses_is_read_twice(project, calls, stop_guessing):
    stop_guessing()
    graph = lineagekit.from_project(project(chain(40)))
    assert graph.upstream("t0.x")[-1] == ("t40", "x")
    assert calls.pop("passes") == 3
    assert max(calls.values()) == 2


def test_a_chain_of_scripts_does_not_take_a_pass_for_each_link(project, calls):
    script = (
        "import polars as pl\nn = {}\npl.scan_parquet(f'{{n + 1}}.parquet').sink_parquet(f'{{n}}.parquet')\n"
    )
    settings = 'scripts = ["*.py"]\n[datasets."4.parquet"]\ncolumns = { x = "INT" }'
    graph = lineagekit.from_project(
        project({"lineagekit.toml": settings, **{f"job{n}.py": script.format(n) for n in range(4)}})
    )
    assert graph.upstream("0.parquet.x") == [(f"{n}.parquet", "x") for n in range(1, 5)]
    assert codes_of(graph) == []
    assert calls["passes"] <= 3


def test_a_step_whose_guess_is_right_is_run_once(project, calls):
    step = "import lineagekit\n@lineagekit.dataset('out', inputs={'t': 't0'})\ndef out(t):\n    return t\n"
    graph = lineagekit.from_project(project(chain(1) | {"lineagekit.toml": 'polars = "a.py"', "a.py": step}))
    assert graph.upstream("out.x") == [("t0", "x"), ("t1", "x")]
    # One run imports the file.
    assert (calls["passes"], calls["runs"]) == (2, 2)
