import os
import subprocess
import sys
from functools import partial

import polars as pl
import pytest
from polars import col

from lineagekit.frames.reader import read_frame
from lineagekit.model.build.builder import GraphBuilder
from tests.support.frames import result_of, source

T = source("t", a=pl.Int64, b=pl.Int64, f=pl.Float64, g=pl.String, items=pl.List(pl.Float64))


def fingerprints(frame):
    dataset = result_of(frame)
    return [column.fingerprint for column in dataset.columns], dataset.row_fingerprint


def python(expr):
    return expr.map_batches(abs, return_dtype=pl.Float64)


SAME = {
    "alias": (T.select(x=col("a") + 1), T.select(y=col("a") + 1)),
    "split": (T.select((col("a") + 1) * 2), T.with_columns(tmp=col("a") + 1).select(col("tmp") * 2)),
    "rename": (T.filter(col("a") > 1).select("b"), T.rename({"a": "z"}).filter(col("z") > 1).select("b")),
    "filters": (T.filter(col("a") > 1, col("b") > 1), T.filter(col("a") > 1).filter(col("b") > 1)),
    "cache": (T.select("a"), T.cache().select("a")),
    "order of a set": (T.filter(col("a").is_in([1, 2])), T.filter(col("a").is_in([2, 1]))),
    "suffix": (
        T.join(T, on="a").select(col("b_right") + 1),
        T.join(T.with_columns(col("b") + 1), on="a", suffix="_2").select("b_2"),
    ),
}

EXPRESSIONS = [
    col("a") + 1, col("a") + 2, col("a") - 1, col("b") + 1, 1 - col("a"), col("f").round(1),
    col("f").round(2), col("a").cum_sum(), col("a").cum_sum(reverse=True), col("a").std(),
    col("a").std(ddof=0), col("a").count(), col("a").len(), col("f").max(), col("f").nan_max(),
    col("a").cast(pl.Int8), col("a").cast(pl.Int16), col("a").cast(pl.Int8, strict=False),
    col("a").sum().over("g"), col("a").sum().over("b"), col("a").sort(),
    col("a").cum_sum().over("g", order_by="b"), col("a").cum_sum().over("g", order_by="b", descending=True),
    col("a").cum_sum().over("g", "b"), col("a").sort(descending=True), col("g") + "x", col("g") + "y",
    col("a").is_in(range(50)), col("a").is_in([*range(25), 99, *range(26, 50)]), pl.lit(pl.Series([1, 2])),
    pl.lit(pl.Series([1, 3])), python(col("f").round(1)), python(col("f").round(2)), pl.struct(x="a"),
    pl.struct(y="a"), col("items").list.eval(pl.element() + 1), col("items").list.eval(pl.element() + 2),
    pl.lit("https://a:one@host"), pl.lit("https://a:two@host"), pl.lit(1), pl.lit(None), col("a").arg_max(),
    col("a").arg_sort(), col("a").rolling_sum(2), col("a").rolling_sum(3), col("g").str.to_date("%Y"),
    col("g").str.to_datetime("%Y"),
]  # fmt: skip

ROWS = [
    T, T.head(1), T.head(2), T.tail(1), T.sort("a"), T.sort("a", descending=True),
    T.sort("a", nulls_last=True), T.sort("b"), T.filter(col("a") > 1), T.filter(col("a") > 2), T.unique("a"),
    T.unique("a", keep="last"), T.join(T, on="a"), T.join(T, on="b"), T.join(T, on="a", how="left"),
    T.join(T, on="a", nulls_equal=True), T.join_asof(T, on="a"), T.join_asof(T, on="a", strategy="forward"),
    T.join_asof(T, on="a", tolerance=1), T.join_asof(T, on="a", by="g"), T.group_by("a").len(),
    T.group_by_dynamic("a", every="2i").agg(pl.len()), T.group_by_dynamic("a", every="3i").agg(pl.len()),
    T.group_by("a").head(1), T.group_by("a").head(2), pl.concat([T, T]), T.select(col("a").head(3)),
    T.select(col("a").head(4)), T.select(col("a").sum()), T.join(T, on="a").filter(col("b") > 1),
    T.join(T, on="a").filter(col("b_right") > 1),
]  # fmt: skip


@pytest.mark.parametrize("pair", SAME.values(), ids=SAME)
def test_the_same_logic_written_otherwise(pair):
    assert fingerprints(pair[0]) == fingerprints(pair[1])


def test_each_expression_has_its_own():
    found = {}
    for expr in EXPRESSIONS:
        assert found.setdefault(fingerprints(T.select(expr))[0][0], expr) is expr


def test_each_choice_of_rows_has_its_own():
    found = {}
    for place, frame in enumerate(ROWS):
        assert found.setdefault(fingerprints(frame)[1], place) == place


def test_the_copies_of_a_self_join_differ():
    (first, second, third), _ = fingerprints(
        T.join(T, on="a").join(T, on="a", suffix="_3").select("b", "b_right", "b_3")
    )
    assert len({first, second, third}) == 3


def test_only_aggregates_follow_the_rows_that_they_run_over():
    outputs = {"plain": col("a") + 1, "total": col("a").sum(), "n": pl.len()}
    before, after = (fingerprints(T.filter(col("b") > n).with_columns(**outputs))[0][-3:] for n in (1, 2))
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False, False]


def test_a_change_to_one_column_leaves_the_rest_alone():
    before, after = (
        fingerprints(T.with_columns(x=col("f").round(n) + n, y=python(col("f"))).select("x", "y", "a"))
        for n in (1, 2)
    )
    assert before[0][0] != after[0][0]
    assert (before[0][1:], before[1]) == (after[0][1:], after[1])


def test_a_row_number_beside_a_column_leaves_the_rows_alone():
    assert fingerprints(T.select("a", pl.int_range(pl.len())))[1] == fingerprints(T.select("a"))[1]


def test_hidden_logic_enters_only_what_the_plan_hides():
    frame = T.select(x=python(col("f")), y=col("f") + 1)
    first, second = (
        read_frame(frame, GraphBuilder(), hidden_logic=partial(str, code)).relation for code in "12"
    )
    assert [a.logic == b.logic for (_, a), (_, b) in zip(first.columns, second.columns, strict=True)] == [
        False,
        True,
    ]
    assert first.rows.logic == second.rows.logic


_PRINT_DOCUMENTS = """
import hashlib, lineagekit
from tests.support.polars_cases import tables
named = tables.named_sources()
for case in tables.load():
    text = lineagekit.from_polars(case.build(named)).to_document().model_dump_json()
    print(case.id, hashlib.sha256(text.encode()).hexdigest())
"""


@pytest.mark.slow
def test_documents_are_the_same_for_every_hash_seed(pytestconfig):
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", _PRINT_DOCUMENTS],
            cwd=pytestconfig.rootpath,
            env=os.environ | {"PYTHONHASHSEED": seed},
            text=True,
        ).splitlines()
        for seed in "12"
    )
    assert first == second
