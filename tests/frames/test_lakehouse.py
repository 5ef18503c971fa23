"""Real Delta and Iceberg tables, and resolvers. A fault here hangs the process, so a watchdog ends it."""

import faulthandler

import polars as pl
import pytest
from polars import col

import lineagekit
from tests.support.frames import codes_of, inputs_of, result_of, source, spelt
from tests.support.tiers import need_module

DATA = pl.DataFrame({"k": [1, 2], "x": [0.5, 1.5], "g": ["a", "b"]})


@pytest.fixture(autouse=True)
def watchdog(here):
    faulthandler.dump_traceback_later(120, exit=True, file=2)
    yield
    faulthandler.cancel_dump_traceback_later()


def delta(folder):
    need_module("deltalake")
    DATA.write_delta("lake/t", delta_write_options={"partition_by": ["g"]})
    return pl.scan_delta("lake/t")


def iceberg(folder):
    need_module("pyiceberg")
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("local", uri=f"sqlite:///{folder}/catalog.db", warehouse=folder.as_uri())
    catalog.create_namespace("lake")
    table = catalog.create_table("lake.t", DATA.to_arrow().schema, location=(folder / "lake/t").as_uri())
    table.append(DATA.to_arrow())
    return pl.scan_iceberg(table)


@pytest.fixture(params=[delta, pytest.param(iceberg, marks=pytest.mark.slow)])
def table(request, here):
    return request.param(here)


def test_a_table_names_itself(table, either_view):
    other = source("u", k=pl.Int64, x=pl.Float64)
    dataset = result_of(table.filter(col("g") == "a").join(other, on="k", suffix="_u"))
    assert inputs_of(dataset) == {"k": ["lake/t.k"], "x": ["lake/t.x"], "g": ["lake/t.g"], "x_u": ["u.x"]}
    assert spelt(dataset.row_inputs) == ["lake/t.g", "lake/t.k", "u.k"]
    assert dataset.is_exact


def test_beside_a_large_frame_the_text_is_read(table):
    large = pl.select(k=pl.int_range(2_000_000)).lazy().lineage.add_source(name="u", uri="u.csv")
    graph = lineagekit.from_polars(table.join(large, on="k", how="semi").select(y=col("x") * 2), "result")
    ((dataset, column, *_),) = graph.datasets["result"].columns[0].inputs
    assert (dataset[:6], column, codes_of(graph)) == ("frame_", "x", ["unnamed-frame"])

    named = table.lineage.add_source(name="t", uri="lake/t")
    assert inputs_of(result_of(named.join(large, on="k").select("x"))) == {"x": ["lake/t.x"]}


def test_with_a_python_function(table):
    dataset = result_of(table.select(col("x").map_elements(lambda x: x, return_dtype=pl.Float64)))
    assert [edge.column for edge in dataset.columns[0].inputs] == ["x"]
    assert dataset.is_exact


def test_saved_text_takes_the_schema_that_fits(table):
    graph = lineagekit.from_explain(table.drop("g").explain(optimized=False), {"lake.t": DATA.schema})
    assert inputs_of(graph.datasets["result"]) == {"k": ["lake.t.k"], "x": ["lake.t.x"]}


@pytest.fixture
def resolved():
    """What `scan_database` and `scan_lance` are made of."""
    if not hasattr(pl.LazyFrame, "from_lazyframe_resolver"):
        pytest.skip("This Polars has no resolvers.")
    from polars.lazyframe.resolver import LazyFrameResolver

    class Resolver(LazyFrameResolver):
        def schema(self):
            return DATA.schema

        def resolve_lazyframe(self, **_):
            return DATA.lazy()

    return Resolver().lazy()


def test_a_resolver_is_a_source(resolved):
    query = resolved.filter(col("g") == "a").select(y=col("x") * 2)
    for graph in (
        lineagekit.from_polars(query, "result"),
        lineagekit.from_explain(query.explain(optimized=False)),
    ):
        dataset = graph.datasets["result"]
        (name,) = dataset.upstream
        assert (inputs_of(dataset), spelt(dataset.row_inputs)) == ({"y": [f"{name}.x"]}, [f"{name}.g"])
        assert codes_of(graph) == ["unnamed-frame"]
    assert "optimized-plan" in codes_of(lineagekit.from_explain(query.explain()))


def test_a_named_resolver_is_exact(resolved):
    dataset = result_of(resolved.lineage.add_source(name="t", uri="lake/t").drop("g"))
    assert inputs_of(dataset) == {"k": ["lake/t.k"], "x": ["lake/t.x"]}
    assert dataset.is_exact
