"""What becomes of each value: the same on every engine."""

from datetime import date, datetime, time
from decimal import Decimal

import polars as pl
import pytest

from lineagekit.casting import CastError, CastOptions, field
from lineagekit.engines.polars.casts import polars_type
from tests.support.cast_cases import BEYOND_RULE_TEXT, SCALARS, TIMES


def test_permissive_casts(engine):
    cases = SCALARS + BEYOND_RULE_TEXT + (TIMES if engine.name != "spark" else [])
    height = max(len(case.pairs) for case in cases)
    columns, target, expected = [], [], {}
    for number, case in enumerate(cases):
        name, padding = f"{number} {case.id}", [None] * (height - len(case.pairs))
        columns.append(pl.Series(name, case.values + padding, polars_type(case.source)))
        target.append(field(name, case.target, metadata={"format": case.format} if case.format else None))
        expected[name] = case.expected + padding
        if engine.name == "pandas" and case.target.family == "float":
            expected[name] = [None if value == "not a number" else value for value in expected[name]]
    found = engine.cast(CastOptions(target=target), columns)
    wrong = {name: found[name] for name, values in expected.items() if found[name] != values}
    assert not wrong, "\n".join(f"{name}: {values}" for name, values in wrong.items())


STRICT = [
    ([1, 300, None, 400], "int8", "Bad values: 2, such as 300"),
    ([1.0, 1.5], "int8", "Bad values: 1, such as 1.5"),
    ([2**53, 2**53 + 1], "float64", f"Bad values: 1, such as {2**53 + 1}"),
    ([" 1", "1e3", "x"], "int64", "Bad values: 2, such as '?1e3"),
    (["1.50", "1.500", "1.505"], "decimal(5, 2)", "Bad values: 1, such as '?1.505"),
    (["2024-01-02", "2024-01-02T00:00", "2024-01-02T10:00", "2023-02-30"], "date", "Bad values: 2, such as"),
    (
        [datetime(2024, 1, 1), datetime(2024, 1, 1, 0, 0, 0, 5)],
        "timestamp(ms)",
        "Bad values: 1, such as 2024",
    ),
    ([[1], [2, 300]], "list<int8>", "Bad values: 1, such as .*300"),
    (['{"a": 1}', '{"a": "x"}', "{}"], "struct<a: int8>", "Bad values: 1, such as .*x"),
]


@pytest.mark.parametrize(("values", "dtype", "message"), STRICT, ids=[row[1] for row in STRICT])
def test_a_strict_failure_names_the_column_a_value_and_the_count(engine, values, dtype, message):
    with pytest.raises(engine.failure, match=f"column 'age' cannot be cast to .*{message}"):
        engine.cast(CastOptions(target={"age": dtype}, safe=True), {"age": values})


def test_a_strict_cast_passes_what_fits(engine):
    options = CastOptions(target={"a": "int8", "b": "decimal(5, 2)", "c": "date"}, safe=True)
    found = engine.cast(options, {"a": [1.0, None], "b": [0.1, 2.0], "c": [" 2024-01-02", None]})
    assert found == {"a": [1, None], "b": [Decimal("0.1"), Decimal(2)], "c": [date(2024, 1, 2), None]}


def test_a_lazy_failure_counts_every_batch():
    frame = pl.concat([pl.LazyFrame({"a": [1, 300]})] * 50)
    with pytest.raises(pl.exceptions.InvalidOperationError, match="Bad values: 50, such as 300"):
        CastOptions(target={"a": "int8"}, safe=True).cast(frame).collect(engine="streaming")


def test_losses_are_counted_and_quarantined_unchanged(engine):
    columns = {"id": ["1", "2", None, "4"], "n": ["5", "300", "7", None], "tags": [["1"], None, [], ["x"]]}
    options = CastOptions(
        target=[field("id", int, nullable=False), field("n", "int8"), field("tags", "list<int8>")]
    )
    result = options.cast_with_report(engine.load(pl.DataFrame(columns)), quarantine=True)
    assert engine.columns(result.data) == {"id": [1], "n": [5], "tags": [[1]]}
    assert engine.columns(result.quarantined) == {name: values[1:] for name, values in columns.items()}
    assert result.lost == {"n": 1, "tags": 1}


def test_defaults_fill_nulls_bad_values_and_missing_columns(engine):
    target = [
        field("a", "int8", nullable=False, default=-1),
        field("b", date, nullable=False, default=date(2020, 1, 1)),
        field("c", [field("x", int, nullable=False, default=7)]),
    ]
    found = engine.cast(
        CastOptions(target=target), {"a": ["1", None, "x"], "c": [{"x": 1}, {"x": None}, None]}
    )
    assert found == {"a": [1, -1, -1], "b": [date(2020, 1, 1)] * 3, "c": [{"x": 1}, {"x": 7}, None]}


@pytest.mark.parametrize("safe", [False, True])
def test_a_null_with_no_default_is_an_error(engine, safe):
    options = CastOptions(target=[field("a", int, nullable=False)], safe=safe)
    with pytest.raises(engine.failure, match=r"column 'a' may hold no nulls.*: 2"):
        engine.cast(options, {"a": [1, None, None]})
    with pytest.raises(CastError, match="column 'a' is missing"):
        engine.cast(options, {"b": [1]})


@pytest.mark.spark
def test_spark_columns_are_as_nullable_as_the_target(spark):
    texts = {
        "int8": "1", "uint64": "1", "float32": "1", "float64": "1", "decimal(2, 2)": ".5",
        "decimal(9, 0)": "1", "boolean": "1", "binary": "1", "string(3)": "1", "date": "2024-01-02",
        "timestamp(ms)": "2024-01-02", "timestamp(us, UTC)": "2024-01-02", "list<int8>": "[null]",
        "struct<a: date>": "{}", "map<string, int8>": "{}",
    }  # fmt: skip
    frame = spark.sql("SELECT " + ", ".join(f"'{text}' AS `{dtype}`" for dtype, text in texts.items()))
    loose, strict = (
        CastOptions(target=[field(dtype, dtype, nullable) for dtype in texts]).cast(frame)
        for nullable in (True, False)
    )
    assert [column.name for column in strict.schema if column.nullable] == []
    assert (strict.dtypes, strict.collect()) == (loose.dtypes, loose.collect())


def test_a_null_member_with_no_default_is_an_error(engine):
    options = CastOptions(target=[field("a", [field("x", int, nullable=False)])])
    with pytest.raises(engine.failure, match=r"column 'a' may hold no nulls.*: 1"):
        engine.cast(options, {"a": [{"x": 1}, None, {"x": None}]})


def test_columns_match_exactly_then_ignoring_case(engine):
    options = CastOptions(target={"b.c": int, "a": int, "new": str})
    found = engine.cast(options, {"A": ["1"], "a": ["2"], "B.C ": ["3"], "extra": [4]})
    assert list(found.items()) == [("b.c", [3]), ("a", [2]), ("new", [None])]
    with pytest.raises(CastError, match="'id' could be any of 'Id', 'ID'"):
        engine.cast(CastOptions(target={"id": int}), {"Id": [1], "ID": [2]})


@pytest.mark.parametrize(
    ("modes", "expected"),
    [
        ("AUTO IGNORE TRUNCATE", {"a": [1], "b": [None]}),
        ("APPEND MERGE UPSERT", {"a": [1], "b": [None], "extra": [2]}),
        ("OVERWRITE", {"extra": [2], "a": ["1"]}),
    ],
)
def test_schema_modes(engine, modes, expected):
    for mode in modes.split():
        found = engine.cast(
            CastOptions(target={"a": int, "b": int}, schema_mode=mode), {"extra": [2], "a": ["1"]}
        )
        assert list(found.items()) == list(expected.items())


@pytest.mark.parametrize("mode", ["read_only", "error_if_exists"])
def test_modes_that_forbid_drift(engine, mode):
    options = CastOptions(target={"a": int, "b": int}, schema_mode=mode)
    assert engine.cast(options, {"a": [1], "b": [2]}) == {"a": [1], "b": [2]}
    with pytest.raises(CastError, match="'a' is string, not int64; 'b' is missing; 'extra' is new"):
        engine.cast(options, {"extra": [2], "a": ["1"]})


def test_one_column_may_feed_two(engine):
    found = engine.cast(CastOptions(target={"Id": int, "ID": bool}), {"id": ["1"]})
    assert found == {"Id": [1], "ID": [True]}


def test_names_are_never_patterns(engine):
    target = [field("^a$", int, default=1), field("*", int, nullable=False)]
    options = CastOptions(target=target, unique_by="^a$", order_by="*")
    found = engine.cast(options, {"^a$": [None, "1", "2"], "*": ["5", "4", "3"], "a": ["7", "8", "9"]})
    assert found == {"^a$": [2, 1], "*": [3, 4]}


def test_an_empty_frame_gets_the_columns(engine):
    options = CastOptions(target=[field("a", int, nullable=False), field("b", int, default=1)], safe=True)
    assert engine.cast(options, [pl.Series("a", [], pl.String)]) == {"a": [], "b": []}


def test_deeply_nested_json_is_cast_in_little_memory():
    dtype, text, value = "int8", "1", 1
    for _ in range(5):
        dtype, text, value = f"struct<a: {dtype}, b: date>", f'{{"a": {text}}}', {"a": value, "b": None}
    assert CastOptions(target=dtype).cast(pl.Series("v", [text])).to_list() == [value]


def test_a_time_and_each_member_of_a_struct_have_their_own_format(engine):
    members = [
        field("eu", "date", metadata={"format": "%d/%m/%Y"}),
        field("us", "date", metadata={"format": "%m/%d/%Y"}),
        field("iso", "date"),
    ]
    options = CastOptions(target=[field("s", members)], safe=True)
    found = engine.cast(options, {"s": [{"eu": "01/02/2024", "us": "01/02/2024", "iso": "2024-03-04"}]})
    assert found == {"s": [{"eu": date(2024, 2, 1), "us": date(2024, 1, 2), "iso": date(2024, 3, 4)}]}
    if engine.name != "spark":
        options = CastOptions(target=[field("t", "time", metadata={"format": "%I:%M %p"})])
        assert engine.cast(options, {"t": ["01:30 PM", "01:30"]}) == {"t": [time(13, 30), None]}


def test_a_map_with_a_bad_or_repeated_key_is_a_bad_value(engine):
    data = engine.load(pl.DataFrame({"m": ['{"1": 2}', '{"x": 2}', '{"1": 2, "01": 3}', "{}", None]}))
    result = CastOptions(target={"m": "map<int8, int8>"}).cast_with_report(data)
    assert [value is None for value in engine.columns(result.data)["m"]] == [False, True, True, False, True]
    assert result.lost == {"m": 2}


def test_an_untyped_column_with_no_values_takes_its_default(engine):
    options = CastOptions(target=[field("a"), field("b", nullable=False, default=5)])
    assert engine.cast(options, {"a": [1]}) == {"a": [1], "b": [5]}


@pytest.mark.parametrize("safe", [False, True])
def test_an_error_quotes_no_value_of_a_pii_column(engine, safe):
    options = CastOptions(target=[field("a", "int8", nullable=False, metadata={"pii": True})], safe=safe)
    with pytest.raises(engine.failure, match="values: 1") as raised:
        engine.cast(options, {"a": ["1", "Lovelace"]})
    assert "Lovelace" not in str(raised.value)


def test_a_key_of_json_fills_only_the_member_that_it_spells():
    options = CastOptions(target=[field("a", "struct<ID: int8, Id: int8>")])
    found = options.cast(pl.DataFrame({"a": ['{"ID": 1, "Id": 2}', '{"ID": 1}']}))
    assert found["a"].to_list() == [{"ID": 1, "Id": 2}, {"ID": 1, "Id": None}]
