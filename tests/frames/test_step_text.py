from datetime import datetime

import polars as pl
import pytest

from lineagekit.frames.plan import load, nodes
from lineagekit.frames.plan.step_text import step_text
from lineagekit.model.build.values import Value
from lineagekit.model.hidden_columns import ALARM, BAD_KEY

col = pl.col
FRAME = pl.LazyFrame(
    {"a": [1], "b": [2], "t": [datetime(2024, 1, 1)], "xs": [[1]], "api_key": ["k"]}
).with_columns(small=col("a").cast(pl.Int8))

IN_BOTH_VIEWS = [
    'filter(col("a") > 4321)',
    'sort("a")',
    'sort("a", descending=True)',
    'sort("a", col("b").abs(), descending=[True, False], nulls_last=True, maintain_order=True)',
    "head(10)",
    "tail(3)",
    "slice(5, 10)",
    "slice(5)",
    "unique()",
    'unique(["a"], keep="last")',
    'unique(["a", "b"], keep="none", maintain_order=True)',
    'group_by("a", (col("b") > 1).alias("c"))',
    'group_by(col("b") % 2, maintain_order=True)',
    'join(on="a")',
    'join(how="left", left_on="a", right_on="small")',
    'join(how="anti", on=["a", "b"])',
    'join(how="full", on="a")',
    'join(left_on=col("a") + 1, right_on="b")',
    'join(left_on=col("api_key").cast(Int64, strict=False), right_on="b")',
    'join(how="cross")',
    'join_where(col("a") > col("b_right"), how="left")',
    'explode("xs")',
    'explode("xs", keep_nulls=False)',
    'merge_sorted(key="a", maintain_order=True)',
]
ONLY_IN_THE_TYPED_VIEW = [
    'group_by_dynamic("t", every="1d")',
    'group_by_dynamic("t", every="1d", period="2d", offset="-1h", closed="both", group_by="a")',
    'group_by_dynamic("t", every="1w", include_boundaries=True, label="datapoint", start_by="datapoint")',
    'rolling("t", period="2d")',
    'rolling("a", period="2i", offset="1i", closed="left", group_by=["b", "t"])',
    'join(how="full", on="a", nulls_equal=True, suffix="_r", coalesce=True, maintain_order="left")',
    'join(on="a", coalesce=False)',
    'join_asof(on="t")',
    'join_asof(on="t", by="a", strategy="forward", tolerance="1d")',
    'join_asof(left_on="a", right_on="b", by="t", tolerance=0)',
    'join_asof(on="t", by_left="a", by_right="b", allow_exact_matches=False)',
]


def plan_of(frame):
    return load.plan_of(frame, frame.explain(optimized=False))[0]


def texts_of(frame, columns=None):
    return [text for step in nodes.steps_of(plan_of(frame)) if (text := step_text(step, columns or {}))]


def applied(text):
    code = text.replace("(", "(frame, ", 1) if text.startswith(("join", "merge")) else text
    result = eval(f"frame.{code}", {"frame": FRAME, "col": col, "Int64": pl.Int64})
    return result if isinstance(result, pl.LazyFrame) else result.agg(pl.len())


@pytest.mark.filterwarnings("ignore:.*empty_as_null")
@pytest.mark.parametrize("text", IN_BOTH_VIEWS)
def test_a_step_reads_as_it_was_written(text, either_view):
    assert texts_of(applied(text)) == [text]


@pytest.mark.parametrize("text", ONLY_IN_THE_TYPED_VIEW)
def test_the_typed_view_has_more_options(text):
    assert texts_of(applied(text)) == [text]


def test_what_the_text_leaves_out_is_marked(text_only):
    assert texts_of(FRAME.join_asof(FRAME, on="t", by="a")) == ['join_asof(on="t", …)']


def test_gather(either_view):
    (text,) = texts_of(FRAME.gather(FRAME.select(col("a") - 1), null_on_oob=True))
    assert text == 'gather(col("a") - 1, null_on_oob=True)'


def test_a_secret_is_hidden(either_view):
    (text,) = texts_of(FRAME.filter(col("api_key") == "hunter2hunter2"))
    assert text.startswith('filter(col("api_key") == ')
    assert "hunter2" not in text


def test_a_temporary_column_shows_as_what_it_holds(either_view):
    frame = FRAME.unique(col("a") + 1)
    (name,) = next(step.subset for step in nodes.steps_of(plan_of(frame)) if type(step) is nodes.Distinct)
    assert texts_of(frame, {name: Value(expression='col("a") + 1')}) == ['unique([col("a") + 1])']
    assert texts_of(frame) == ["unique([…])"]


def test_the_columns_of_a_cast_are_left_out(either_view):
    frame = FRAME.with_columns(pl.lit(True).alias(ALARM), pl.lit("x").alias(BAD_KEY + "a"))
    assert texts_of(frame.filter(ALARM).unique(["a", BAD_KEY + "a"])) == ['unique(["a"])']


def test_a_long_step_is_cut():
    (text,) = texts_of(FRAME.sort([col("a") + number for number in range(300)]))
    assert (len(text), text[-1]) == (2000, "…")
