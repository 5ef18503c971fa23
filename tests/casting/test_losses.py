"""A contract's `conform` loses no value unnoticed, and no message quotes pii."""

import warnings
from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest

import lineagekit
from lineagekit.casting import CastError, CastOptions, CastWarning, field
from lineagekit.quality import load_contract
from tests.support.tiers import need_module

pytestmark = pytest.mark.filterwarnings("error::lineagekit.casting.CastWarning")

INTEGERS = {"type": "array", "items": "integer"}
# What version 0.1 stored: that of the rows, then those of the columns.
FINGERPRINTS = [
    "7f5f36e52199437c~263f01cf~845cba78",
    "c77b1fc21c89910e~845cba78",
    "89dcc14351776867~73f543f2~263f01cf",
    "73f7c57929a8e84e~ca83af80",
]


def contract_of(**schema):
    return load_contract({"name": "lines", "schema": schema})


def conformed(engine, contract, columns, **options):
    return engine.columns(contract.conform(engine.load(pl.DataFrame(columns)), **options))


def lines_of(**member):
    return {"type": "array", "items": {"type": "object", "fields": {"n": {"type": "integer", **member}}}}


@pytest.fixture
def pa():
    need_module("pyarrow")
    import pyarrow

    return pyarrow


LOSSES = [
    ("integer", ["3.0", "4", "x", None], [None, 4, None, None], 2),
    ("integer", [3.7, 4.0], [3, 4], 1),
    ({"type": "integer", "default": 0}, [3.7, None], [3, 0], 1),
    ("date", [datetime(2024, 1, 2, 3), datetime(2024, 1, 2)], [date(2024, 1, 2)] * 2, 1),
    ("date", ["2024-01-02 03:00", " 2024-01-02", "2024-01-02"], [date(2024, 1, 2)] * 3, 1),
    ("number", [str(2**53 + 1), str(2**53), "0.1", "1e30"], [2.0**53, 2.0**53, 0.1, 1e30], 1),
    (
        "number",
        [f" {-(2**70) - 1}.0", str(-(2**70)), f"+{2**53 + 2}", "1" * 40],
        [-(2.0**70)] * 2 + [2.0**53 + 2, float("1" * 40)],
        2,
    ),
    ("float64", [Decimal(2**53 + 1), Decimal(1)], [2.0**53, 1.0], 1),
    ("float32", ["16777217", "16777218"], [16777216.0, 16777218.0], 1),
    ({"type": "array", "items": "number"}, [f"[{2**53 + 1}]", "[1]"], [[2.0**53], [1.0]], 1),
    (INTEGERS, [[1.5], [2.0]], [[1], [2]], 1),
    (lines_of(), ['[{"n": "x"}]', '[{"n": 1}]'], [[{"n": None}], [{"n": 1}]], 1),
]


@pytest.mark.parametrize(("promise", "values", "expected", "count"), LOSSES)
def test_a_loss_is_announced_unless_it_is_counted_or_accepted(engine, promise, values, expected, count):
    contract, columns = contract_of(a=promise), {"a": values}
    if engine.name == "spark":
        with pytest.raises(engine.failure, match=f"(?s)column 'a' .* Bad values: {count}.*safe=False"):
            conformed(engine, contract, columns)
    else:
        with pytest.warns(CastWarning, match=f"column 'a' .* rounded: {count}[.]") as shown:
            assert conformed(engine, contract, columns) == {"a": expected}
        assert [warning.filename for warning in shown] == [__file__]
    assert conformed(engine, contract, columns, safe=False) == {"a": expected}
    result = contract.conform(engine.load(pl.DataFrame(columns)), report=True)
    assert (engine.columns(result.data), result.lost) == ({"a": expected}, {"a": count})


def test_a_row_that_would_be_rounded_is_quarantined(engine):
    result = contract_of(a="integer").conform(engine.load(pl.DataFrame({"a": [3.7, 4.0]})), quarantine=True)
    assert (engine.columns(result.data), engine.columns(result.quarantined)) == ({"a": [4]}, {"a": [3.7]})


@pytest.mark.parametrize(
    ("promise", "values"),
    [({"type": "integer", "default": 0}, ["3.0", None]), (lines_of(default=0), [[{"n": "3.0"}], []])],
)
def test_a_default_never_hides_a_bad_value(engine, promise, values):
    failure = engine.failure if engine.name == "spark" else CastError
    with pytest.raises(failure, match=r"column 'a' cannot be cast to .*Bad values: 1"):
        conformed(engine, contract_of(a=promise), {"a": values})


def test_what_fits_is_conformed_in_silence(engine):
    contract = contract_of(a={"type": "integer", "default": 0}, b="integer", c=INTEGERS)
    found = conformed(engine, contract, {"a": [" 1", None], "b": [2.0, None], "c": ["[1, null]", None]})
    assert found == {"a": [1, 0], "b": [2, None], "c": [[1, None], None]}


@pytest.mark.parametrize(
    ("promise", "values", "expected"),
    [
        ({"type": "integer", "default": 0}, ["1", "", " \t", "NaN"], [1, 0, 0, 0]),
        ({"type": "integer", "default": 0}, [1.0, float("nan")], [1, 0]),
        ("date", ["", None], [None, None]),
        (lines_of(default=0), ['[{"n": ""}]', ""], [[{"n": 0}], None]),
    ],
)
def test_a_blank_is_no_loss(engine, promise, values, expected):
    assert conformed(engine, contract_of(a=promise), {"a": values}) == {"a": expected}


def test_digits_lost_to_a_float_are_refused_or_quarantined(engine):
    contract, columns = contract_of(a="number"), {"a": [str(2**53 + 1), "1"]}
    with pytest.raises(engine.failure, match="Bad values: 1"):
        conformed(engine, contract, columns, safe=True)
    assert conformed(engine, contract, {"a": ["1", None]}, safe=True) == {"a": [1.0, None]}
    result = contract.conform(engine.load(pl.DataFrame(columns)), quarantine=True)
    assert engine.columns(result.quarantined) == {"a": [str(2**53 + 1)]}


def test_the_warning_is_shown_every_time():
    with warnings.catch_warnings(record=True, action="default") as shown:
        for _ in range(2):
            contract_of(a="integer").conform(pl.DataFrame({"a": ["x"]}))
    assert [warning.category for warning in shown] == [CastWarning] * 2


@pytest.mark.parametrize("engine_name", ["in-memory", "streaming"])
def test_a_lazy_frame_warns_when_it_runs_whatever_follows(engine_name):
    frame = contract_of(a="integer", b="string").conform(
        pl.concat([pl.LazyFrame({"a": ["1", "x"], "b": "k"})] * 50)
    )
    for query in (frame, frame.drop_nulls("a"), frame.head(1), frame.select("b"), frame.select(pl.len())):
        with pytest.warns(CastWarning, match="rounded: 50[.]"):
            query.collect(engine=engine_name)


def test_a_series_and_an_expression_warn():
    contract, frame = contract_of(a="integer"), pl.DataFrame({"a": ["1", "x"]})
    with pytest.warns(CastWarning, match="rounded: 1"):
        assert contract.conform(frame["a"]).to_list() == [1, None]
    with pytest.warns(CastWarning, match="rounded: 1"):
        assert frame.select(contract.conform(pl.col("a"), source=str))["a"].to_list() == [1, None]
    with pytest.warns(CastWarning, match="rounded: 1"):
        assert frame.select(contract_of(a="date").conform(pl.col("a").head(1)))["a"].to_list() == [None]


@pytest.mark.parametrize("options", [{}, {"unique_by": "a"}, {"order_by": "a"}])
def test_a_stream_warns_and_has_no_report(pa, options):
    contract, table = contract_of(a="integer"), pa.table({"a": ["1", "x"]})
    with pytest.warns(CastWarning, match="rounded: 1"):
        assert contract.conform(table.to_reader(1), **options).read_all()["a"].to_pylist() == [1, None]
    with pytest.raises(CastError, match="not expressions or streams"):
        contract.conform(table.to_reader(1), report=True)


def test_a_lazy_conform_keeps_the_lineage_of_the_first_release(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"id": ["1"], "n": ["2"], "tags": ["[]"]}).write_parquet("raw.parquet")
    contract = contract_of(id="integer", n={"type": "integer", "default": 0}, tags=INTEGERS)
    for options in ({}, {"safe": False}):
        frame = contract.conform(pl.scan_parquet("raw.parquet"), unique_by="id", **options)
        document = lineagekit.from_polars(frame, "lines").to_document()
        lines = next(dataset for dataset in document.datasets if dataset.name == "lines")
        assert {column.confidence for column in lines.columns} == {"exact"}
        assert [(found.column, found.kind) for found in lines.row_inputs] == [("id", "group_by")]
        assert [lines.row_fingerprint, *(column.fingerprint for column in lines.columns)] == FINGERPRINTS


@pytest.mark.parametrize("values", [[[{"n": 1}, {"n": None}, None], None], ['[{"n": 1}, {}, null]', None]])
def test_members_inside_a_list_get_defaults_and_may_forbid_nulls(engine, values):
    found = conformed(engine, contract_of(a=lines_of(default=7)), {"a": values})
    assert found == {"a": [[{"n": 1}, {"n": 7}, None], None]}
    required = contract_of(a=lines_of(required=True))
    with pytest.raises(engine.failure, match=r"column 'a' may hold no nulls.*: 1"):
        conformed(engine, required, {"a": values})
    result = required.conform(engine.load(pl.DataFrame({"a": values})), quarantine=True)
    assert engine.columns(result.data) == {"a": [None]}


def test_members_read_from_json_get_defaults_and_may_forbid_nulls(engine):
    members = {"n": {"type": "integer", "default": 7}, "id": {"type": "integer", "required": True}}
    contract = contract_of(a={"type": "object", "fields": members})
    assert conformed(engine, contract, {"a": ['{"id": 1}']}) == {"a": [{"n": 7, "id": 1}]}
    with pytest.raises(engine.failure, match="column 'a' may hold no nulls"):
        conformed(engine, contract, {"a": ['{"n": 1}']})


def test_arrow_lists_and_maps_may_forbid_nulls(engine, pa):
    item = pa.field("item", pa.int8(), nullable=False)
    for dtype, text in (
        (pa.list_(item), "[{}]"),
        (pa.list_(item, 1), "[{}]"),
        (pa.map_(pa.string(), item), '{{"k": {}}}'),
    ):
        options = CastOptions(target={"a": dtype})
        assert None not in engine.cast(options, {"a": [text.format(1)]})["a"]
        with pytest.raises(engine.failure, match=r"column 'a' may hold no nulls.*: 1"):
            engine.cast(options, {"a": [text.format(1), text.format(300), None]})


def nested(levels):
    return '{"n": 1, "rest": ' + "[" * (levels - 1) + '"]"' + "]" * (levels - 1) + "}"


def test_json_that_is_too_deep_to_read_is_refused_or_quarantined(engine):
    options = CastOptions(target={"a": "struct<n: int8>"})
    assert engine.cast(options, {"a": [nested(16), "[" * 99, None]}) == {"a": [{"n": 1}, None, None]}
    with pytest.raises(engine.failure, match="column 'a' holds JSON that is nested over 16 levels"):
        engine.cast(options, {"a": [nested(17)]})
    with pytest.raises(engine.failure, match="nested over 16 levels"):
        engine.cast(
            CastOptions(target={"a": "list<struct<b: struct<n: int8>>>"}), {"a": [[{"b": nested(17)}]]}
        )
    result = options.cast_with_report(engine.load(pl.DataFrame({"a": [nested(17), "{}"]})), quarantine=True)
    assert engine.columns(result.quarantined) == {"a": [nested(17)]}


PII = {"tags": ["pii"]}


@pytest.mark.parametrize(
    ("target", "values"),
    [
        (load_contract({"name": "t", **PII, "schema": {"a": "integer"}}), ["Lovelace"]),
        (contract_of(a=lines_of(**PII)), [[{"n": "Lovelace"}]]),
        ([field("a", [field("n", "integer", metadata={"pii": True})])], ['{"n": "Lovelace"}']),
        (field("", {"a": int}, metadata={"pii": True}), ["Lovelace"]),
        (field("a", int, metadata={"pii": "name"}), ["Lovelace"]),
    ],
)
def test_no_error_quotes_pii(engine, target, values):
    with pytest.raises(engine.failure, match="Bad values: 1") as raised:
        engine.cast(CastOptions(target=target, safe=True), {"a": values})
    assert "Lovelace" not in str(raised.value)


def test_a_mark_on_the_source_or_on_a_lone_columns_table_counts(pa):
    marked = pa.field("a", pa.string(), metadata={"pii": "true"})
    series, target = pl.Series("a", ["Lovelace"]), {"a": int}
    casts = [
        (CastOptions(target=target), pa.table([["Lovelace"]], schema=pa.schema([marked]))),
        (
            CastOptions(target={"a": "list<int8>"}),
            pa.table({"a": pa.array([["Lovelace"]], pa.list_(marked))}),
        ),
        (CastOptions(target=int, source=marked), series),
        (CastOptions(target=field("", target, metadata={"pii": True})), series),
    ]
    for options, data in casts:
        with pytest.raises(CastError, match=r"Bad values: 1$"):
            options.copy(safe=True).cast(data)


def test_a_warning_quotes_no_value():
    with pytest.warns(CastWarning) as shown:
        contract_of(a="integer").conform(pl.DataFrame({"a": ["Lovelace"]}))
    assert "Lovelace" not in str(shown[0].message)
