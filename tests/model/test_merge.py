import polars as pl
import pytest

import lineagekit
from lineagekit import LineageDocument, LineageGraph
from lineagekit.model.datasets import Exposure


@pytest.fixture(params=["writer first", "reader first"])
def merge(request):
    def merged(writer, reader):
        before = writer.to_document().model_dump_json(), reader.to_document().model_dump_json()
        graph = writer.merge(reader) if request.param == "writer first" else reader.merge(writer)
        assert (writer.to_document().model_dump_json(), reader.to_document().model_dump_json()) == before
        LineageDocument.model_validate_json(graph.to_document().model_dump_json())
        return graph

    return merged


def sql(text, target="report", dialect="duckdb"):
    return lineagekit.from_sql(text, dialect, target=target)


def writes(table, dialect="duckdb"):
    return sql(f"CREATE TABLE {table} AS SELECT amount AS Revenue FROM raw.orders", dialect=dialect)


def copies_to(path):
    return sql(f"COPY (SELECT amount AS Revenue FROM raw.orders) TO '{path}'")


def reads(table, dialect="duckdb"):
    return sql(f"SELECT revenue FROM {table}", dialect=dialect)


def names(nodes):
    return [str(node) for node in nodes]


def codes(graph):
    return [(found.code, found.dataset) for found in graph.diagnostics]


MEETINGS = {
    "another case": (writes("Mart.Sales"), reads("mart.sales"), "Mart.Sales"),
    "a quoted name": (writes('"mart"."sales"', "postgres"), reads("MART.SALES", "postgres"), "mart.sales"),
    "a shorter name": (writes("mart.sales"), reads("sales"), "mart.sales"),
    "a longer name": (writes("sales"), reads("db.mart.sales"), "sales"),
    "a URI": (copies_to("s3://b/t.parquet"), reads("'s3a://b/t.parquet'"), "s3://b/t.parquet"),
    "a relative path": (copies_to("data/t.parquet"), reads("'data/t.parquet'"), "data/t.parquet"),
    "result": (sql("SELECT amount AS Revenue FROM raw.orders", "result"), reads("result"), "result"),
    "a temporary table": (
        sql("CREATE TEMP TABLE t AS SELECT amount AS Revenue FROM raw.orders"),
        reads("t"),
        "t",
    ),
}


@pytest.mark.parametrize(("writer", "reader", "name"), MEETINGS.values(), ids=MEETINGS)
def test_a_reader_meets_its_writer(merge, writer, reader, name):
    graph = merge(writer, reader)
    assert names(graph.upstream("report.revenue")) == [f"{name}.Revenue", "raw.orders.amount"]
    assert set(graph.datasets) == {"raw.orders", name, "report"}
    assert [column.name for column in graph.datasets[name].columns] == ["Revenue"]
    assert {step.writes: step.reads for step in graph.steps}["report",] == (name,)
    assert codes(graph) == []


def test_an_alias_names_the_same_table(merge):
    writer = writes("mart.sales")
    writer.datasets["mart.sales"].aliases = ("old.takings",)
    graph = merge(writer, reads("old.takings"))
    assert names(graph.upstream("report.revenue")) == ["mart.sales.Revenue", "raw.orders.amount"]


def test_polars_reads_what_sql_writes_in_another_case(merge):
    sales = pl.LazyFrame(schema={"revenue": pl.Int64})
    sales = sales.lineage.add_source(name="sales", uri="postgres://db/shop.main.mart.sales")
    graph = merge(writes("MART.SALES"), lineagekit.from_polars(sales.select("revenue"), target="report"))
    assert names(graph.upstream("report.revenue")) == ["MART.SALES.Revenue", "raw.orders.amount"]


def test_tables_of_different_schemas_and_files_of_different_case_stay_apart(merge):
    assert names(merge(writes("mart.t"), reads("old.t")).upstream("report.revenue")) == ["old.t.revenue"]
    graph = merge(copies_to("data/T.csv"), reads("'data/t.csv'"))
    assert set(graph.datasets) == {"raw.orders", "data/T.csv", "data/t.csv", "report"}


def test_two_writers_of_one_name_add_up_without_a_warning(merge):
    graph = merge(sql("SELECT x FROM a", "result"), sql("SELECT x FROM b", "result"))
    assert (names(graph.upstream("result.x")), codes(graph)) == (["a.x", "b.x"], [])


def test_two_writers_under_different_names_are_reported():
    assert codes(writes("mart.t").merge(writes("t"))) == [("claimed-twice", "mart.t")]


def test_a_name_that_could_mean_two_tables_is_reported():
    graph = writes("mart.t").merge(writes("old.t"), reads("t"))
    assert (names(graph.upstream("report.revenue")), codes(graph)) == (
        ["t.revenue"],
        [("ambiguous-table", "t")],
    )


def test_a_column_that_its_writer_lacks_is_reported(merge):
    graph = merge(writes("mart.t"), sql("SELECT gone FROM mart.t"))
    assert codes(graph) == [("missing-column", "mart.t")]


def test_an_exposure_may_read_a_dataset_of_the_other_graph(merge):
    dashboard = Exposure("dashboard", reads=("mart.t",))
    assert merge(writes("mart.t"), LineageGraph(exposures=[dashboard])).exposures == [dashboard]


def test_a_graph_merged_with_itself_is_the_same():
    graph = writes("mart.t")
    assert graph.merge(graph).to_document() == graph.to_document()
