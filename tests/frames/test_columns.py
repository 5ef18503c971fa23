"""What the cases do not judge: kinds, sides, types and expression text."""

from datetime import date, timedelta

import polars as pl
import pytest
from polars import col

import lineagekit
from lineagekit.frames.plan.native import expressions, plans
from tests.support.frames import codes_of, inputs_of, result_of, source

T = source("t", a=pl.Int64, b=pl.Int64, g=pl.String, d=pl.Date, items=pl.List(pl.Int64))
U = source("u", a=pl.Int64, c=pl.Float64)

KINDS = [
    (col("a"), {"a identity"}),
    (col("a") + col("b"), {"a transformation", "b transformation"}),
    (col("a").cast(pl.String), {"a transformation"}),
    ((col("a") * 2).sum(), {"a aggregation"}),
    (col("a").shift(), {"a aggregation"}),
    (col("a").filter(col("b") > 1).sum(), {"a aggregation", "b conditional"}),
    (pl.when(col("a") > 0).then("a"), {"a conditional", "a transformation"}),
    (col("a").cum_sum().over("g", order_by="d"), {"a aggregation", "g window", "d window"}),
    (col("a").sort_by("b").first(), {"a aggregation", "b window"}),
    (col("a").max_by("b"), {"a aggregation", "b window"}),
    (col("a").rolling_sum_by("d", "2d"), {"a aggregation", "d window"}),
    (col("a").rolling("d", period="2d"), {"a aggregation", "d window"}),
    (col("items").list.eval(pl.element().max()), {"items transformation"}),
    (pl.struct("a", "b").struct.field("a"), {"a identity"}),
    (col("a").map_elements(abs, return_dtype=pl.Int64), {"a transformation"}),
]


@pytest.mark.parametrize(("expr", "expected"), KINDS, ids=range(len(KINDS)))
def test_kinds(expr, expected, either_view):
    (column,) = result_of(T.select(x=expr)).columns
    assert {f"{edge.column} {edge.kind}" for edge in column.inputs} == expected


def test_a_window_that_lists_its_values_aggregates_them():
    (column,) = result_of(T.select(col("a").over("g", mapping_strategy="join"))).columns
    assert {f"{edge.column} {edge.kind}" for edge in column.inputs} == {"a aggregation", "g window"}


@pytest.mark.parametrize("frame", [U.reverse(), U.with_columns(pl.all().reverse())], ids=["frame", "columns"])
def test_reversing_whole_rows_copies_each_column(frame, either_view):
    dataset = result_of(frame)
    assert [(c.inputs, c.expression) for c in dataset.columns] == [
        ((("u", name, "identity", None),), None) for name in "ac"
    ]
    assert dataset.row_fingerprint != result_of(U).row_fingerprint


@pytest.mark.parametrize("frame", [U.with_columns(col("a").reverse()), U.select(col("a").reverse(), "c")])
def test_reversing_one_column_moves_values_between_rows(frame, either_view):
    assert [edge.kind for edge in result_of(frame).column("a").inputs] == ["aggregation"]


ROW_KINDS = [
    (T.filter(col("a") > 1).sort("b"), {"t.a filter", "t.b sort"}),
    (T.group_by("g").len(), {"t.g group_by"}),
    (T.unique("g").explode("items", empty_as_null=True), {"t.g group_by", "t.items filter"}),
    (T.join(U, on="a", how="anti"), {"t.a join", "u.a join"}),
    (T.join_where(U, col("b") > col("a_right"), col("g") == "x"), {"t.b join", "u.a join", "t.g filter"}),
    (T.top_k(3, by="a"), {"t.a sort"}),
    (T.select(col("g").unique()), {"t.g group_by"}),
]


@pytest.mark.parametrize(("frame", "expected"), ROW_KINDS, ids=range(len(ROW_KINDS)))
def test_row_kinds(frame, expected, either_view):
    assert {f"{e.dataset}.{e.column} {e.kind}" for e in result_of(frame).row_inputs} == expected


def test_an_input_has_the_side_of_its_last_join(either_view):
    inner = T.join(U, on="a", how="full", coalesce=True)
    assert [(e.dataset, e.side) for e in result_of(inner).column("a").inputs] == [
        ("t", "left"),
        ("u", "right"),
    ]
    outer = source("v", g=pl.String).join(inner, on="g")
    assert {e.side for e in result_of(outer).column("b").inputs} == {"right"}
    assert [e.side for e in result_of(T).column("a").inputs] == [None]


TEXTS = [
    (col("a") * (1 - col("b")), 'col("a") * (1 - col("b"))'),
    (col("a").sum().over("g", order_by="d"), 'col("a").sum().over("g", order_by="d")'),
    (
        pl.when(col("a") > 1).then(pl.lit("x")).when(col("b") > 1).then("g"),
        'when(col("a") > 1).then(lit("x")).when(col("b") > 1).then(col("g"))',
    ),
    (col("g").str.to_uppercase().str.slice(0, 2), 'col("g").str.to_uppercase().str.slice(0, 2)'),
    (col("a").cum_sum(reverse=True), 'col("a").cum_sum(reverse=True)'),
    (col("g").is_in({"b", "a"}), 'col("g").is_in(["a", "b"])'),
    (col("d") > date(2024, 1, 2), 'col("d") > date(2024, 1, 2)'),
    (col("d") + timedelta(days=2), 'col("d") + timedelta(days=2)'),
    (pl.duration(days="a"), 'duration(days=col("a"))'),
    (pl.format("#{}-{}", "a", "g"), 'format("#{}-{}", col("a"), col("g"))'),
    (col("a").sum().rolling("d", period="1d12h"), 'col("a").sum().rolling(col("d"), period="1d12h")'),
    (pl.struct("a", z="b"), 'struct(col("a"), col("b").alias("z"))'),
    (col("items").list.eval(pl.element() + 1), 'col("items").list.eval(element() + 1)'),
    (col("a").map_elements(abs, return_dtype=pl.Int64), 'col("a").map_batches(<Python function>)'),
    (pl.lit("https://me:secret@host/x?key=secret"), 'lit("https://host/x")'),
]


@pytest.mark.parametrize(("expr", "expected"), TEXTS, ids=[text for _, text in TEXTS])
def test_expression_is_that_of_the_last_step_that_computed_it(expr, expected):
    (column,) = result_of(T.with_columns(x=expr).rename({"x": "y"}).select("y")).columns
    assert column.expression == expected


def test_columns_have_polars_types(either_view):
    graph = lineagekit.from_polars(T.select("items", n=pl.len(), half=col("a") / 2), "result")
    assert [str(c.type) for c in graph.datasets["result"].columns] == ["list<int64>", "uint32", "float64"]


def test_sources_have_polars_types():
    graph = lineagekit.from_polars(U.select("a"), "result")
    assert [(c.name, str(c.type)) for c in graph.datasets["u"].columns] == [("a", "int64"), ("c", "float64")]


def test_a_count_has_its_source_upstream():
    dataset = result_of(T.select(pl.len()))
    assert (dataset.upstream, dataset.columns[0].inputs) == (("t",), ())


def test_nothing_is_collected():
    def fail(frame):
        raise AssertionError

    graph = lineagekit.from_polars(U.map_batches(fail).select("c"), "result")
    assert inputs_of(graph.datasets["result"]) == {"c": ["u.a", "u.c"]}
    assert codes_of(graph) == ["opaque-function"]


def test_a_very_long_chain_of_steps(either_view):
    frame = U
    for _ in range(1200):
        frame = frame.with_columns(col("c") + 1)
    assert inputs_of(result_of(frame)) == {"a": ["u.a"], "c": ["u.c"]}


def test_no_length_of_chain_falls_foul_of_the_recursion_limit():
    frame = pl.LazyFrame(schema={"a": pl.Int64, "nested": pl.List(pl.Struct({"at": pl.Datetime}))})
    (name,) = result_of(frame).upstream
    for length in range(510):
        frame = frame.head(9)
        if length % 3 == 0:
            assert result_of(frame).upstream == (name,)


def test_a_very_long_expression(either_view):
    (column,) = result_of(U.select(sum([col("c")] * 600, start=col("a").cast(pl.Float64)))).columns
    assert len(column.inputs) == 2
    assert len(column.expression) == 2000


def test_a_typed_step_that_is_not_known_is_inferred(monkeypatch):
    monkeypatch.delitem(plans._CONVERTERS, "Sort")
    graph = lineagekit.from_polars(U.sort("c").select("a"), "result")
    assert inputs_of(graph.datasets["result"]) == {"a": ["u.a", "u.c"]}
    assert codes_of(graph) == ["unknown-plan-step"]


def test_a_typed_expression_that_is_not_known_is_taken_from_the_text(monkeypatch):
    monkeypatch.delitem(expressions._CONVERTERS, "Filter")
    dataset = result_of(U.select(col("a").filter(col("c") > 0)))
    assert (inputs_of(dataset), dataset.row_inputs) == ({"a": ["u.a", "u.c"]}, (("u", "c", "filter"),))


@pytest.mark.parametrize(
    ("given", "cure"),
    [
        (U.select("absent"), 'unable to find column "absent"'),
        (pl.scan_csv("absent.csv"), "absent.csv"),
        (pl.DataFrame({"a": [1]}), "before `collect"),
        ("SELECT 1", "not str"),
    ],
    ids=["column", "file", "eager", "text"],
)
def test_bad_input_gets_a_message(given, cure):
    with pytest.raises(lineagekit.LineageError, match=cure):
        lineagekit.from_polars(given)
