"""What `with lineagekit.trace()` gives, and that it leaves the program as it was."""

import gc
import inspect
import pickle
import warnings
import weakref

import polars as pl
import pytest
from polars import col, read_parquet
from polars.testing import assert_frame_equal

import lineagekit
from tests.support.frames import codes_of, inputs_of, spelt

pytestmark = pytest.mark.usefixtures("tables")


def this_line():
    return inspect.currentframe().f_back.f_lineno


def polars_as_it_is():
    owners = (pl, pl.DataFrame, pl.LazyFrame, pl.Series, pl.Expr, pl.SQLContext)
    return [dict(vars(owner)) for owner in owners], read_parquet


def test_steps_and_columns_have_their_lines():
    with lineagekit.trace() as trace:
        query, computed = pl.scan_parquet("t").select("k", x=col("a") * 2), this_line()
        frame = query.filter(col("k") > 1).collect()
        _, written = frame.write_csv("r.csv"), this_line()
    (step,) = trace.to_json().steps
    assert (step.file, step.line, step.reads, step.writes) == (
        "test_with_block.py",
        written,
        ("t",),
        ("r.csv",),
    )
    x = trace.graph().datasets["r.csv"].columns[1]
    assert (x.line, x.expression, x.inputs[0].kind) == (computed, 'col("a") * 2', "transformation")
    assert "r.csv" in trace.to_markdown()


def test_the_hooks_are_gone_after_an_exception_and_the_lineage_stays():
    before = polars_as_it_is()
    with pytest.raises(pl.exceptions.ColumnNotFoundError), lineagekit.trace() as trace:
        read_parquet("t").select("a").write_csv("r.csv")
        read_parquet("u").select("missing")
    assert polars_as_it_is() == before
    read_parquet("t").write_csv("later.csv")
    assert list(trace.graph().datasets) == ["r.csv", "t", "u"]


def test_results_and_plans_are_those_of_an_untraced_run():
    def query():
        names = pl.read_parquet("u").select("k", "n").lazy()
        return pl.scan_parquet("t").join(names, on="k").filter(col("a") > 10).sort("a")

    with lineagekit.trace():
        plan, result = query().explain(optimized=False), query().collect()
        assert pickle.loads(pickle.dumps(pl.read_parquet)) is pl.read_parquet
    assert plan == query().explain(optimized=False)
    assert_frame_equal(result, query().collect())


def test_a_function_is_called_no_more_often_and_a_warning_is_given_once():
    def run():
        calls = []
        frame = pl.read_parquet("t").rename(lambda name: calls.append(name) or name.upper())
        frame = frame.select(col("A").name.map(lambda name: calls.append(name) or "x"))
        frame.select(col("x").map_batches(lambda batch: calls.append(len(batch)) or batch))
        with warnings.catch_warnings(record=True) as given:
            warnings.simplefilter("always")
            frame.filter(col("x") == None)  # noqa: E711
            frame["x"].map_elements(lambda x: x + 1)
        return calls, [(warning.category, warning.filename, warning.lineno) for warning in given]

    with lineagekit.trace():
        traced = run()
    assert traced == run()


def test_no_frame_is_kept_alive():
    gc.disable()
    try:
        with lineagekit.trace():
            frame = pl.read_parquet("t")
            column, lazy = frame["a"], frame.lazy()
            result = lazy.with_columns(x=column / column.max()).collect()
            result.write_csv("r.csv")
            alive = [weakref.ref(thing) for thing in (frame, column, lazy, result)]
            del frame, column, lazy, result
            assert [reference() for reference in alive] == [None] * 4
    finally:
        gc.enable()


def test_a_frame_is_not_confused_with_an_earlier_one_at_its_address():
    with lineagekit.trace() as trace:
        for number in range(20):
            pl.read_parquet("t").select("k")
            pl.DataFrame({"k": [1]}).write_csv(f"{number}.csv")
    assert not any("t" in dataset.upstream for dataset in trace.graph().datasets.values())
    assert codes_of(trace.graph()) == ["unnamed-frame"]


def test_frames_from_before_the_trace():
    eager, lazy = pl.read_parquet("t"), pl.scan_parquet("u")
    with lineagekit.trace() as trace:
        named = eager.lazy().lineage.add_source(name="orders", uri="orders.csv")
        named.join(lazy, on="k").select("a", "c").sink_csv("r.csv")
        eager.select("a").write_csv("unnamed.csv")
    graph = trace.graph()
    assert inputs_of(graph.datasets["r.csv"]) == {"a": ["orders.csv.a"], "c": ["u.c"]}
    assert [(found.code, found.dataset) for found in graph.diagnostics] == [
        ("unnamed-frame", *graph.datasets["unnamed.csv"].upstream)
    ]


def test_a_series_in_an_expression_from_before_the_trace_is_no_literal():
    total = col("a") + pl.read_parquet("u")["c"]
    with lineagekit.trace() as trace:
        pl.read_parquet("t").select(total).write_csv("r.csv")
    assert trace.graph().datasets["r.csv"].columns[0].confidence == "unknown"


def test_an_outer_trace_sees_what_an_inner_one_does():
    before = polars_as_it_is()
    with lineagekit.trace() as outer:
        with lineagekit.trace() as inner:
            frame = pl.read_parquet("t").filter(col("b") > 2).select("a")
            frame.write_csv("first.csv")
        frame.write_csv("second.csv")
    assert list(inner.graph().datasets) == ["first.csv", "t"]
    assert spelt(outer.graph().datasets["second.csv"].row_inputs) == ["t.b"]
    assert polars_as_it_is() == before


def test_a_lazy_sink_counts_once_it_has_run():
    with lineagekit.trace() as trace:
        sinks = [pl.scan_parquet("t").select(name).sink_csv(f"{name}.csv", lazy=True) for name in "abk"]
        pl.collect_all(sinks[:2])
    assert [step.writes for step in trace.graph().steps] == [("a.csv",), ("b.csv",)]


@pytest.mark.skipif(pl.__version__.startswith("1."), reason="COPY needs Polars 2")
def test_copy_in_sql_is_a_write():
    with lineagekit.trace() as trace:
        pl.SQLContext(orders=pl.read_parquet("t")).execute("COPY (SELECT a FROM orders) TO 'r.csv'").collect()
    assert inputs_of(trace.graph().datasets["r.csv"]) == {"a": ["t.a"]}


def test_no_output_holds_data():
    pl.DataFrame({"email": ["ada@example.com"]}).write_parquet("people")
    with lineagekit.trace() as trace:
        emails = pl.read_parquet("people")["email"]
        known, first = col("s").is_in(emails.to_list()), col("s") == emails[0].upper()
        pl.read_parquet("t").select(known=known, first=first).write_csv("r.csv")
    assert "example" not in trace.to_json().model_dump_json().lower()
    assert trace.graph().datasets["r.csv"].columns[0].expression == 'col("s").is_in(<data>)'


def test_no_output_holds_the_password_of_a_database(monkeypatch):
    def answer(*arguments, **options):
        return pl.DataFrame({"Total": [1]})

    monkeypatch.setattr("polars.io.database._utils._read_sql_connectorx", answer)
    with lineagekit.trace() as trace:
        query = 'SELECT amount::int AS "Total" FROM raw.orders'
        pl.read_database_uri(query, "postgresql://ada:hunter2@db/shop").write_csv("r.csv")
    assert inputs_of(trace.graph().datasets["r.csv"]) == {"Total": ["raw.orders.amount"]}
    assert "hunter2" not in trace.to_json().model_dump_json()


def test_a_deprecation_is_blamed_on_the_line_that_it_is_without_a_trace():
    def warned():
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            pl.col("a").cut([1])
        return [(found.filename, found.lineno, found.category, str(found.message)) for found in caught]

    if not (plain := warned()):
        pytest.skip("This Polars has not deprecated `cut`.")
    with lineagekit.trace():
        assert warned() == plain
