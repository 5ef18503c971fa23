import pickle
import subprocess
import sys
from dataclasses import FrozenInstanceError
from datetime import timedelta

import polars as pl
import pytest

from lineagekit.casting import CastError, CastOptions, Mode, field, timedelta_to_iso_duration


def test_check_takes_nothing_options_a_mapping_or_a_target():
    options = CastOptions(safe=True)
    assert CastOptions.check() == CastOptions()
    assert CastOptions.check(options) is options
    assert CastOptions.check({"safe": True, "row_limit": 1}, row_limit=2, safe=...) == options.copy(
        row_limit=2
    )
    assert CastOptions.check(pl.Schema({"a": pl.Int8})).target == CastOptions(target={"a": "int8"}).target
    with pytest.raises(TypeError, match="not int"):
        CastOptions.check(3)


def test_options_are_a_frozen_value():
    options = CastOptions(target=field("a", int, metadata={"k": "v"}), row_limit=3, schema_mode="Append")
    assert (options.copy(row_limit=...).row_limit, options.copy(row_limit=None).row_limit) == (3, None)
    assert options.with_source({"a": str}) != options == pickle.loads(pickle.dumps(options))
    assert {options: 1}[options.copy()] and options.schema_mode is Mode.APPEND
    with pytest.raises(FrozenInstanceError):
        options.safe = True
    with pytest.raises(TypeError):
        options.target.metadata["k"] = "w"


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({"saef": True}, TypeError, "Did you mean `safe`"),
        ({"safe": "no"}, TypeError, "True or False"),
        ({"schema_mode": "apend"}, CastError, "choose one of"),
        ({"fill_strategy": "linear"}, CastError, "ffill, bfill, none"),
        ({"row_size": 0}, CastError, "at least 1"),
        ({"target": {"a": "int7"}}, CastError, "not a type"),
        ({"target": {"a": "timestamp[ms]"}}, CastError, "not a type"),
        ({"target": {"a": "decimal(2, 5)"}}, CastError, "no type for decimal"),
        ({"target": field("a", "binary", default=b"\xff")}, CastError, "not UTF-8"),
        ({"target": {"a": int}, "columns": ["b"]}, CastError, "the target has a"),
        ({"unique_by": "b"}, CastError, "unique_by names 'b'"),
        ({"time_sample_by": "a"}, CastError, "time_sampling"),
        ({"target": field("a", "int8", default=300)}, CastError, "default 300 is not a valid int8"),
        ({"target": {"a": "timestamp(us, Mars/Base)"}}, CastError, "'Mars/Base' is not a time zone"),
        ({"target": field("a", "date", metadata={"format": "%j"})}, CastError, "format '%j'"),
    ],
)
def test_mistakes_are_named(given, error, message):
    with pytest.raises(error, match=message):
        CastOptions.check(**given).cast(pl.DataFrame({"a": ["1"]}))


def test_columns_narrow_the_target_or_only_select():
    frame = pl.DataFrame({"a": ["1"], "b": ["2"]})
    assert CastOptions.check(columns=["b"]).cast(frame).rows(named=True) == [{"b": "2"}]
    options = CastOptions.check(target={"a": int, "b": int}, columns=["b"], predicate="a <> 'x'")
    assert options.cast(frame).rows(named=True) == [{"b": 2}]
    assert (options.source, options.column_names, options.read_columns()) == (None, ["b"], ["b", "a"])


def test_ends_are_bound_once_and_merged():
    options = CastOptions(target={"a": "any", "b": "integer"}, schema_mode="append")
    bound = options.check_source(pl.DataFrame(schema={"c": pl.Date, "A": pl.String, "b": pl.Int8}))
    assert str(bound.merged.dtype) == "struct<a: string, b: int8, c: date>"
    assert bound.check_source({"z": int}) is bound.check_target({"z": int}) is bound
    assert options.with_source({"z": int}, copy=False).source and options.source is None
    assert options.with_checked_cast().check_source({"z": int}).source is None


def test_need_cast_compares_the_chosen_respects():
    options, a = CastOptions(), field("a", int)
    assert not options.need_cast(source=a)
    assert options.need_cast(a, field("a", str)) and options.need_cast({"a": int}, {"b": int})
    others = {
        "check_names": field("b", int),
        "check_nullable": field("a", int, nullable=False),
        "check_metadata": field("a", int, metadata={"k": "v"}),
    }
    for respect, other in others.items():
        assert options.need_cast(a, other, **{respect: True}) and not options.need_cast(a, other)


def test_a_field_shows_as_it_is_written():
    assert (
        repr(field("a", pl.Int8, nullable=False, default=0))
        == "field('a', 'int8', nullable=False, default=0)"
    )


def test_a_bare_decimal_keeps_fractions():
    assert CastOptions(target=pl.Decimal).cast(pl.Series(["1.5"])).item() == 1.5


def test_nothing_to_do_returns_the_input():
    frame = pl.DataFrame({"a": ["x"]})
    assert CastOptions().cast(frame) is CastOptions(target={"a": int}, checked_cast=True).cast(frame) is frame


@pytest.mark.parametrize("source", [None, pl.String, {"a": str}])
def test_series_and_expressions(source):
    frame, options = (
        pl.DataFrame({"a": [" 1", "300"]}),
        CastOptions(source=source, target=field("b", pl.Int8)),
    )
    for found in (options.cast(frame["a"]), frame.select(options.cast(pl.col("a"))).to_series()):
        assert (found.name, found.dtype, found.to_list()) == ("b", pl.Int8, [1, None])


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0, "PT0S"), (3600, "PT1H"), (86400 * 14, "P14D"), (86470.25, "P1DT1M10.25S"), (-60, "-PT1M")],
)
def test_iso_durations(seconds, text):
    assert timedelta_to_iso_duration(timedelta(seconds=seconds)) == text


def test_polars_alone_is_enough():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['pyarrow', 'pandas', 'pyspark', 'numpy']))\n"
        "import polars as pl; from lineagekit.casting import CastOptions\n"
        "print(CastOptions(target={'a': int}, unique_by='a').cast(pl.DataFrame({'a': ['1', ' 1']})).rows())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[(1,)]\n"


def test_a_size_in_the_name_of_a_type_is_in_bits_in_any_letter_case():
    options = CastOptions(target={"a": "Int8", "b": "UInt16", "c": "Float32"})
    assert options.cast(pl.DataFrame({"a": [1]})).dtypes == [pl.Int8, pl.UInt16, pl.Float32]


@pytest.mark.parametrize("name", ["a", "A"])
def test_a_lone_column_takes_its_own_type_from_the_schema_of_a_table(name):
    frame, options = pl.DataFrame({name: ["1", "300"]}), CastOptions(target={"a": "int8", "b": "date"})
    assert options.cast(frame[name]).to_list() == [1, None]
    assert frame.select(options.cast(pl.col(name))).to_series().to_list() == [1, None]


def test_options_with_an_expression_compare_and_hash_as_values():
    first, same, other = (CastOptions(target={"a": int}, predicate=pl.col("a") > n) for n in (1, 1, 2))
    assert len({first, same, other, first.copy(predicate="a > 1"), first.copy(safe=True)}) == 4
