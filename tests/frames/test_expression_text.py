"""Polars is the oracle: the text of an expression, run again, gives what the expression gave."""

import re
import runpy
from pathlib import Path

import polars as pl
import pytest

from tests.support.expression_options import ROWS, evaluated, variants
from tests.support.frames import result_of

LINES = Path(__file__).with_name("expression_texts.txt").read_text().splitlines()[1:]
NEWER_THAN_THE_OLDEST_POLARS = ("approx_quantile", "bin_", "date_diff", "x_log_y")
IN_ANY_ORDER = ("mode(", "unique(", "value_counts(")
NOT_IN_THE_TYPED_PLAN = ("approx_quantile", "bin.get", "bin.reinterpret", "business_day", "cat.", "reshape")
NOT_PRINTED_AS_PYTHON = ("Series", "μs", "…")
REFUSALS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, AttributeError, TypeError, ValueError)

pytestmark = pytest.mark.filterwarnings("ignore")


def text_of(code):
    return result_of(ROWS.lazy().select(r=evaluated(code))).columns[0].expression


def outcome(code):
    result = ROWS.lazy().select(r=evaluated(code)).collect(engine="in-memory")["r"]
    values = repr(result.to_list())
    return result.dtype, sorted(values) if any(name in code for name in IN_ANY_ORDER) else values


def outcomes(line):
    """Of the line, and of those of its variants that Polars accepts."""
    try:
        found = {line: outcome(line)}
    except (AttributeError, NameError):
        if any(name in line for name in NEWER_THAN_THE_OLDEST_POLARS):
            pytest.xfail("This Polars does not have the function.")
        raise
    for code in variants(line):
        try:
            found[code] = outcome(code)
        except REFUSALS:
            continue
    return found


@pytest.mark.parametrize("line", LINES)
def test_the_text_gives_the_same_result(line, request):
    """So two expressions whose results differ have different texts, unless `…` says that some is left out."""
    expected = outcomes(line)
    is_open = any(name in line for name in NOT_IN_THE_TYPED_PLAN) or "- element().std()" in line
    for code, result in expected.items():
        text = text_of(code)
        is_salted = "hash(" in code and "seed" in code
        assert "…" in text if is_open or is_salted else outcome(text) == result, (code, text)
    request.getfixturevalue("text_only")
    for code, result in expected.items():
        text = text_of(code)
        if not any(part in text for part in NOT_PRINTED_AS_PYTHON):
            assert outcome(text) == result, (code, text)


IN_BOTH_VIEWS = [
    'col("a").clip(upper_bound=10)',
    'col("a").clip(10)',
    'col("a").cast(Int8)',
    'col("digits").cast(Int64, strict=False) + 1',
    'col("p").all(ignore_nulls=False)',
    'col("p").any()',
    'col("a").first(ignore_nulls=True)',
    'col("a").unique(maintain_order=True)',
    'col("a").shift(1, fill_value=0)',
    'col("a").sort_by(col("p"), col("b"), descending=[True, False])',
    'col("t").dt.replace(day=1)',
    'col("t").dt.timestamp(time_unit="ms")',
    'col("s").str.split(".", inclusive=True)',
    'col("xs").explode(keep_nulls=False)',
]
ONLY_IN_THE_TYPED_VIEW = [
    'col("a").std(ddof=0)',
    'col("a").std()',
    'col("a") + col("x")',
    'col("a").cast(Int8, wrap_numerical=True)',
    'col("a").is_between(1, 2, closed="left")',
    'col("a").is_between(1, 2)',
    'col("a").replace_strict({1: 3, 2: 4}, default=0, return_dtype=Float32)',
    'col("x").round(decimals=1, mode="half_away_from_zero")',
    'col("x").rolling_std(window_size=3, center=True, ddof=0)',
    'col("s").str.replace_all("a", "b", literal=True)',
    'col("xs").list.eval(element().std(ddof=0))',
    'cov(col("a"), col("b"))',
    'col("a").gather(Series([1, 2]))',
]


@pytest.mark.parametrize("code", IN_BOTH_VIEWS)
def test_it_reads_as_it_was_written(code, either_view):
    assert text_of(code) == code


@pytest.mark.parametrize("code", ONLY_IN_THE_TYPED_VIEW)
def test_the_typed_view_has_more_options(code):
    assert text_of(code) == code


def test_an_option_that_the_text_leaves_out_is_not_taken_for_the_default(text_only):
    assert text_of("a.std(ddof=0)") == 'col("a").std(…)'


def test_a_very_long_list_leaves_room_for_what_follows():
    assert text_of("a.is_in([*range(5000)], nulls_equal=True)").endswith("198, 199, …], nulls_equal=True)")


def test_a_column_of_data_is_not_spelt_out():
    assert text_of('lit(Series(["ann@example.com"]))') == "lit(Series(1 values))"
    assert text_of('a.gather(Series("id", [1, 2]))') == 'col("a").gather(Series(2 values))'


FROM_DATA = [
    'xs.list.eval(pl.element().std(ddof=rows["n"].max()))',
    'xs.list.eval(pl.element().hash(rows["n"].max()))',
    'n.hash(rows["n"].max())',
    'n.is_in(rows["n"].to_list())',
    'n.replace(dict(zip(rows["n"], rows["n"])))',
    'n.replace_strict(rows["n"], rows["s"], return_dtype=pl.Enum(rows["s"]))',
    'n.replace_strict({1: "x"}, default=None, return_dtype=pl.Enum(["x", *rows["s"]]))',
    'n + pl.Series(rows["n"].to_list())',
    'n + pl.lit(rows["n"].alias(""))',
    'n + pl.Series(rows["n"].to_list()).cast(pl.Float64)',
    'n.is_in(pl.Series(rows["n"].to_list()).implode())',
    'n.gather(rows["n"].to_list(), null_on_oob=True)',
    "n + made_before",
    "n + series_made_before",
]


@pytest.mark.parametrize("code", FROM_DATA)
def test_a_trace_shows_no_data(code, here, either_view):
    pl.DataFrame({"n": [173, 219], "s": ["ann", "bob"], "xs": [[1], [2]]}).write_parquet("rows.parquet")
    script = f"""
import lineagekit, polars as pl
values = pl.read_parquet("rows.parquet")["n"].to_list()
made_before, series_made_before = pl.lit(pl.Series(values)), pl.Series(values)
with lineagekit.trace() as traced:
    rows, n, xs = pl.read_parquet("rows.parquet"), pl.col("n"), pl.col("xs")
    rows.select(r={code}).write_parquet("out.parquet")
"""
    (here / "job.py").write_text(script)
    graph = runpy.run_path("job.py")["traced"].graph()
    (text,) = [
        column.expression
        for dataset in graph.datasets.values()
        for column in dataset.columns
        if column.name == "r"
    ]
    assert not re.search("173|219|ann|bob", text), text
