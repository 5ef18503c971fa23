import json
from pathlib import Path

import jsonschema
import networkx as nx
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lineagekit
from lineagekit import LineageDocument, LineageError, LineageGraph, Node
from lineagekit.model.types import DataType

REPOSITORY = Path(__file__).parents[2]
SQL = """
CREATE TABLE paid AS SELECT id, amount FROM orders WHERE status = 'paid';
CREATE TABLE totals AS SELECT SUM(amount) AS total, COUNT(*) AS n FROM paid;
"""


def names(nodes):
    return [str(node) for node in nodes]


def test_walks_with_and_without_row_inputs():
    graph = lineagekit.from_sql(SQL)
    assert names(graph.upstream("totals.total")) == ["paid.amount", "orders.amount"]
    assert names(graph.upstream("totals.total", depth=1)) == ["paid.amount"]
    assert names(graph.upstream("totals.n")) == []
    assert names(graph.upstream("totals.n", rows=True)) == ["orders.status"]
    assert names(graph.downstream("orders")) == ["paid", "totals"]
    reached = {"paid.id", "paid.amount", "totals.total", "totals.n"}
    assert set(names(graph.downstream("orders.status", rows=True))) == reached


def test_a_cycle_ends():
    graph = lineagekit.from_sql("INSERT INTO a (x) SELECT y FROM b; INSERT INTO b (y) SELECT x + z FROM a")
    assert names(graph.upstream("a.x")) == ["b.y", "a.x", "a.z"]


def test_a_star_carries_columns_that_it_cannot_name():
    graph = lineagekit.from_sql("CREATE VIEW v AS SELECT * FROM t WHERE a > 1")
    assert names(graph.downstream("t.a")) == ["v.*"]


def test_the_networkx_graph_has_the_edges():
    network = lineagekit.from_sql(SQL).to_networkx()
    assert nx.has_path(network, Node("orders", "amount"), Node("totals", "total"))
    assert network.edges[Node("paid", "amount"), Node("totals", "total"), 0]["kind"] == "aggregation"


def test_graphs_of_both_languages_merge():
    sql = lineagekit.from_sql(SQL)
    totals = pl.LazyFrame(schema={"total": pl.Int64}).lineage.add_source(name="totals", uri="totals")
    frames = lineagekit.from_polars(totals.select(half=pl.col("total") / 2), target="halves")
    for merged in (sql.merge(frames), frames.merge(sql)):
        assert names(merged.upstream("halves.half")) == ["totals.total", "paid.amount", "orders.amount"]
    assert "halves" not in sql.datasets


def test_a_document_saves_and_loads_whole_and_fits_the_published_schema(tmp_path):
    document = lineagekit.from_project(REPOSITORY / "samples/shop").to_document()
    document.save(tmp_path / "lineage.json")
    assert (
        LineageGraph.from_document(LineageDocument.load(tmp_path / "lineage.json")).to_document() == document
    )
    published = json.loads((REPOSITORY / "docs/lineage.schema.json").read_text())
    assert published == LineageDocument.model_json_schema(), "run `make schema`"
    jsonschema.validate(json.loads((tmp_path / "lineage.json").read_text()), published)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{", "not a lineage document"),
        ("[" * 100_000, "not a lineage document"),
        ('{"format_version": 1, "datasets": [{"name": "a", "upstream": ["b"]}]}', "`b`, which is not listed"),
        ('{"format_version": 1, "datasets": [{"name": "a"}, {"name": "a"}]}', "listed twice"),
    ],
    ids=["cut short", "deep", "dangling", "twice"],
)
def test_a_broken_document_is_refused_by_name(tmp_path, text, words):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(LineageError, match=f"bad.json.*{words}"):
        LineageDocument.load(tmp_path / "bad.json")


TYPES = st.recursive(
    st.one_of(
        st.builds(DataType, st.just("integer"), st.sampled_from([8, 64]), st.booleans()),
        st.builds(DataType, st.just("decimal"), precision=st.integers(1, 38), scale=st.integers(-2, 9)),
        st.builds(DataType, st.just("string"), length=st.integers(1, 9), padded=st.booleans()),
        st.builds(
            DataType, st.just("timestamp"), unit=st.just("us"), timezone=st.sampled_from([None, "+01:00"])
        ),
        st.builds(DataType, st.just("enum"), names=st.tuples(st.text(), st.text())),
    ),
    lambda inner: (
        st.builds(DataType, st.just("list"), items=st.tuples(inner), length=st.sampled_from([None, 3]))
        | st.builds(DataType, st.just("struct"), items=st.tuples(inner), names=st.tuples(st.text()))
    ),
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(TYPES)
def test_every_type_is_read_back_from_its_text(type_):
    assert DataType.parse(str(type_)) == type_


@pytest.mark.parametrize(
    ("uri", "kept"),
    [
        ("postgres://me:hun/ter#2@host:5432/db?password=hunter2", "postgres://host:5432/db"),
        ("https://hunter2@crm/accounts?key=a@b", "https://crm/accounts"),
        ("jdbc:sqlserver://host;password=hunter2", "jdbc:sqlserver://host"),
        ("s3://key:hun/ter2@bucket/a?.parquet?X-Amz-Signature=hunter2", "s3://bucket/a?.parquet"),
        ("abfs://box@account/a.csv", "abfs://box@account/a.csv"),
    ],
)
def test_a_uri_is_kept_without_its_secrets(uri, kept):
    graph = pl.LazyFrame({"a": [1]}).lineage.add_source(name="n", uri=uri).lineage.graph()
    assert [dataset.uri for dataset in graph.datasets.values() if dataset.is_source] == [kept]
    assert "ter2" not in graph.to_document().model_dump_json()
