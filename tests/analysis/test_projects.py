import pytest

import lineagekit
from lineagekit.analysis.projects import joined_graph
from lineagekit.model.datasets import Project, Tag
from lineagekit.model.document import json_pieces, parse_document
from lineagekit.model.merge.join import join_documents


@pytest.fixture
def documents(project):
    """Each project is its SQL, or its SQL and its settings."""

    def build(**projects):
        built = {}
        for name, given in projects.items():
            sql, settings = (given, "") if isinstance(given, str) else given
            files = {"lineagekit.toml": f'dialect = "duckdb"\nsql = ["*.sql"]\n{settings}', "result.sql": sql}
            built[name] = lineagekit.from_project(project(files, name)).to_document()
        return built

    return build


def graph_of(documents):
    graph = joined_graph(join_documents(documents), Project())
    parse_document("".join(json_pieces(graph.to_document())), "The joined document")
    return graph


def writes(table):
    return f"CREATE TABLE {table} AS SELECT 1 AS x"


def reads(table):
    return f"CREATE TABLE reader AS SELECT X AS y FROM {table}"


def copies_to(path):
    return f"COPY (SELECT 1 AS x) TO '{path}'"


WAREHOUSE = 'service = "wh"\ndatabase = "db"'
MEETINGS = {
    "one name": (writes("mart.t"), reads("mart.t"), True),
    "another case": (writes("mart.t"), reads("MART.T"), True),
    "a shorter name": ((writes("mart.t"), WAREHOUSE), reads("t"), True),
    "a longer name": (writes("mart.t"), (reads("mart.t"), WAREHOUSE), True),
    "a default schema": ((writes("t"), 'schema = "mart"'), reads("mart.t"), True),
    "a service with no database": ((writes("mart.t"), WAREHOUSE), (reads("mart.t"), 'service = "wh"'), True),
    "an alias": ((writes("mart.t"), '[datasets."mart.t"]\naliases = ["old.t2"]'), reads("old.t2"), True),
    "another schema": (writes("mart.t"), reads("raw.t"), False),
    "another service": ((writes("mart.t"), WAREHOUSE), (reads("mart.t"), 'service = "crm"'), False),
    "a remote file": (copies_to("s3://b/t.parquet"), reads("'s3a://b/t.parquet'"), True),
    "an absolute path": (copies_to("/mnt/t.parquet"), reads("'/mnt/t.parquet'"), True),
    "a table's file": ((writes("t"), '[datasets.t]\nuri = "s3://b/t.csv"'), reads("'s3://b/t.csv'"), True),
    "a relative path": (copies_to("data/t.parquet"), reads("'data/t.parquet'"), False),
    "a temporary table": ("CREATE TEMP TABLE t AS SELECT 1 AS x", reads("t"), False),
    "result": ("SELECT 1 AS x", "CREATE TABLE reader AS SELECT x AS y FROM db.result", False),
}


@pytest.mark.parametrize(("writer", "reader", "meet"), MEETINGS.values(), ids=MEETINGS)
def test_what_is_one_dataset(documents, writer, reader, meet):
    projects = documents(z_writer=writer, a_reader=reader)
    graph = graph_of(projects)
    (source,) = graph.upstream("reader.y")
    assert (source.column, graph.datasets[source.dataset].is_source) == (
        ("x", False) if meet else ("X" if "X" in str(reader) else "x", True)
    )
    assert len(graph.datasets) == (2 if meet else 3)
    assert join_documents(projects).conflicts == []


def test_different_datasets_with_one_name_are_told_apart(documents):
    sql = "CREATE TABLE mart.t AS SELECT x FROM 'data/a.csv'"
    graph = graph_of(documents(a=(sql, 'database = "one"'), b=(sql, 'database = "two"')))
    assert {name: dataset.upstream for name, dataset in graph.datasets.items()} == {
        "data/a.csv@a": (),
        "data/a.csv@b": (),
        "one.mart.t": ("data/a.csv@a",),
        "two.mart.t": ("data/a.csv@b",),
    }
    assert [step.writes for step in graph.steps] == [("one.mart.t",), ("two.mart.t",)]


def test_a_name_that_two_tables_end_with_is_kept_apart(documents):
    joined = join_documents(documents(a=writes("raw.t"), b=writes("mart.t"), c=reads("t")))
    assert list(joined.datasets) == ["mart.t", "raw.t", "reader", "t"]
    assert [(found.code, found.dataset) for found in joined.conflicts] == [("ambiguous-table", "t")]


def test_what_one_project_keeps_apart_stays_apart(documents):
    joined = join_documents(documents(a=f"{writes('t')}; {writes('raw.t')}", b=reads("db.raw.t")))
    assert (list(joined.datasets), joined.conflicts) == (["raw.t", "reader", "t"], [])


def test_two_writers_are_reported_and_both_are_kept(documents):
    joined = join_documents(documents(**{n: f"CREATE TABLE m.t AS SELECT x FROM {n}" for n in "ab"}))
    assert [(found.code, found.dataset) for found in joined.conflicts] == [("claimed-twice", "m.t")]
    assert (joined.writers("m.t"), joined.datasets["m.t"].upstream) == (["a", "b"], ("a", "b"))


def test_a_column_that_its_writer_lacks_is_reported(documents):
    joined = join_documents(documents(a=writes("m.t"), b="CREATE TABLE reader AS SELECT gone FROM m.t"))
    assert [(found.code, found.dataset) for found in joined.conflicts] == [("missing-column", "m.t")]
    assert [column.name for column in joined.datasets["m.t"].columns] == ["x"]


def test_a_star_over_a_table_of_another_project_reads_its_columns(documents):
    reader = "CREATE TABLE copy AS SELECT * FROM m.t; CREATE TABLE reader AS SELECT x FROM copy"
    graph = graph_of(documents(a="CREATE TABLE m.t AS SELECT x, y FROM raw", b=reader))
    assert [column.name for column in graph.datasets["m.t"].columns] == ["x", "y"]
    assert {"m.t.y", "raw.y"} <= set(map(str, graph.upstream("copy.*")))
    assert {"m.t.x", "raw.x"} <= set(map(str, graph.upstream("reader.x")))
    assert "reader.x" not in map(str, graph.downstream("raw.y"))


def test_tags_cross_projects_and_the_documents_are_left_alone(documents):
    projects = documents(a=writes("m.t"), b=reads("m.t"))
    projects["a"].datasets[0].columns[0].tags = (Tag("pii"),)
    before = [document.model_dump_json() for document in projects.values()]
    graph = graph_of(projects)
    assert graph.datasets["reader"].columns[0].tags == (Tag("pii", ("m.t.x",)),)
    assert [document.model_dump_json() for document in projects.values()] == before
    assert graph_of(dict(reversed(projects.items()))).to_document() == graph.to_document()
