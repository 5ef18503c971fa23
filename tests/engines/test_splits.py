"""The rows that a split hands on are as they came, and meet every blocking check."""

import json
from datetime import date, datetime, time
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from lineagekit.quality import (
    CheckDefinitionError,
    DataQualityError,
    DataQualityExpectation,
    DataQualityWarning,
    QualityStep,
    check_output,
    expect,
)

DROP_FIRST = {"kind": "range", "column": "id", "min": 2, "severity": "drop"}
HOLD_LAST = {"kind": "range", "column": "id", "max": 2, "severity": "quarantine"}
TEXTS = {
    "phone": ["+4930555", "+4930556", "+4930557"],
    "zip": ["00501", "10001", "10002"],
    "price": ["1,5", "2,25", "3"],
    "cents": ["9.50", "9.5", "1e3"],
    "day": ["31.01.2024", "01.02.2024", "02.02.2024"],
    "at": ["2024-01-31T10:00+05:30"] * 3,
    "n": ["1", "NA", "3"],
    "long": ["12345678901234567890123", "1", "2"],
    "padded": [" 1", "2 ", "3"],
    "flag": ["TRUE", "False", "true"],
}
TYPED = {
    "id": [1, 2, 3],
    "share": [0.5, None, 2.25],
    "iso": [date(2024, 1, 31)] * 3,
    "ok": [True, False, None],
}
WRITTEN = pl.DataFrame(TYPED | TEXTS)


def test_the_rows_of_a_csv_file_leave_as_they_came(tmp_path):
    WRITTEN.write_csv(path := tmp_path / "a.csv", separator=";")
    checks = [DROP_FIRST, HOLD_LAST, {"kind": "length", "column": "price", "max": 4}]
    split, step = expect(path).checks(checks).split(), QualityStep(checks).run(path)
    expect(path).checks(checks).write_split(tmp_path)
    files = [pl.scan_parquet(tmp_path / f"{name}.parquet") for name in ("dropped", "kept", "quarantined")]
    held = []
    with pytest.warns(DataQualityWarning):
        kept = check_output(checks, quarantine=held.append)(lambda: path)()
    for parts in (
        [split.dropped, split.kept, split.quarantined],
        [step.dropped, step.data_out, step.fail_out],
        [split.dropped, kept, *held],
        files,
    ):
        whole = pl.concat(part.drop("failed_checks", strict=False) for part in parts).collect()
        assert (whole.schema, whole.rows()) == (WRITTEN.schema, WRITTEN.rows())


def kept_column(folder, cells, check):
    (path := folder / "a.csv").write_text("id;A\n" + "".join(f"1;{cell}\n" for cell in cells))
    expect(path).checks([check]).write_split(folder)
    kept = QualityStep([check]).run(path).data_out.collect()
    assert kept.equals(pl.read_parquet(folder / "kept.parquet"))
    return kept["A"].to_list()


@pytest.mark.parametrize(
    ("cells", "least", "values"),
    [
        (["10", "9.5", "9.50", "1e3", "0.0", "NA"], 0, [10, 9.5, 9.5, 1000, 0, None]),
        (["1.234,5", "0,10"], 0, [1234.5, 0.1]),
        (["2024-01-02 10:00:00"], "2020-01-01", [datetime(2024, 1, 2, 10)]),
        (["31.01.2024", "01.02.2024"], "2020-01-01", [date(2024, 1, 31), date(2024, 2, 1)]),
        (["09:30"], "08:00:00", [time(9, 30)]),
        (["+4930555", "1"], 0, ["+4930555", "1"]),
        (["01.5", "2.5"], 0, ["01.5", "2.5"]),
        (["9007199254740993", "0.5"], 0, ["9007199254740993", "0.5"]),
        (["2024-01-02 10:00:00.123456789"], "2020-01-01", ["2024-01-02 10:00:00.123456789"]),
    ],
    ids=range(9),
)
def test_a_checked_column_leaves_typed_unless_part_of_a_value_is_lost(cells, least, values, tmp_path):
    assert kept_column(tmp_path, cells, {"kind": "range", "column": "a", "min": least}) == values


@pytest.mark.parametrize(
    ("check", "values"),
    [
        ({"kind": "expr", "expr": "a > 0"}, [10, 9.5]),
        ({"kind": "expr", "expr": pl.col("a") > 0}, [10, 9.5]),
        ({"kind": "expr", "type": "AGGREGATE", "expr": "SUM(a) > 0"}, [10, 9.5]),
        (
            {"kind": "sql", "query": 'SELECT MAX("A") FROM (SELECT * FROM {object}) t', "must": {">": 0}},
            [10, 9.5],
        ),
        ({"kind": "unique", "columns": ["a"]}, [10, 9.5]),
        ({"kind": "regex", "column": "a", "pattern": "0$"}, ["10", "9.50"]),
        ({"kind": "not_null", "columns": ["a"]}, ["10", "9.50"]),
    ],
    ids=range(7),
)
def test_only_a_check_that_reads_numbers_makes_them_leave_as_numbers(check, values, tmp_path):
    assert kept_column(tmp_path, ["10", "9.50"], check) == values


def test_a_header_leaves_as_it_was_spelt(tmp_path):
    (tmp_path / "a.csv").write_text("ID\n1\n2\n")
    split = expect(tmp_path / "a.csv").expr(pl.col("id") > 1, severity="drop").split()
    assert split.kept.collect().to_dicts() == [{"ID": 2}]


def test_records_leave_as_they_came():
    text = '[{"id": 1, "n": 0.5, "m": "x"}, {"n": 1, "id": 2}, {"m": true, "id": 2, "n": 9007199254740993}]'
    assert json.dumps(expect(text).checks([DROP_FIRST]).split().kept) == json.dumps(json.loads(text)[1:])


def test_arrow_types_and_metadata_are_kept_and_written(tmp_path):
    columns = {
        "id": pa.array([1, 2], pa.int8()),
        "name": pa.array(["a", "b"], pa.string()),
        "at": pa.array([datetime(2024, 1, 1)] * 2, pa.timestamp("ms", "+05:30")),
        "n": pa.array([Decimal(1), Decimal(2)], pa.decimal256(30, 0)),
        "pairs": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int32())),
    }
    table = pa.table(columns, metadata={"from": "shop"})
    checks = expect(table).checks([DROP_FIRST])
    assert checks.split().kept.equals(table[1:], check_metadata=True)
    checks.write_split(tmp_path)
    stored = parquet.read_table(tmp_path / "kept.parquet")
    assert stored.equals(table[1:])
    assert stored.schema.metadata == {b"from": b"shop"}


def test_pandas_dtypes_and_index_are_written(tmp_path):
    columns = {"id": pd.array([1, 2], dtype="Int8"), "size": pd.Categorical(["s", "l"], ["s", "l"], True)}
    frame = pd.DataFrame(columns, index=pd.Index(["x", "y"], name="key"))
    expect(frame).checks([DROP_FIRST]).write_split(tmp_path)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "kept.parquet"), frame[1:])


def test_a_pandas_column_of_unlike_values_is_written_as_text_and_no_index_is_made_up(tmp_path):
    frame = pd.DataFrame({"id": [1, 2], 7: ["a", 1]})
    expect(frame).checks([DROP_FIRST]).write_split(tmp_path)
    assert pl.read_parquet(tmp_path / "kept.parquet").to_dicts() == [{"id": 2, "7": "1"}]
    assert frame[7].tolist() == ["a", 1]


CREW = pl.DataFrame(
    {
        "id": [1, 2, 3, 4],
        "boss": [None, 1, 2, 2],
        "age": [30, 30, 30, None],
        "at": [datetime(2999, 1, 1), *[datetime(2000, 1, 1)] * 3],
    }
)
WHOLE_TABLE = [
    {"kind": "row_count", "min": 4},
    {"kind": "expr", "type": "AGGREGATE", "expr": "MIN(id) = 1"},
    {"kind": "freshness", "column": "at", "max_age": "1h"},
    {
        "kind": "sql",
        "query": "SELECT COUNT(*) FROM (SELECT DISTINCT id FROM {object}) AS ids",
        "must": {"==": 4},
    },
    {"kind": "not_null", "columns": ["boss"], "must": {"==": 1}},
]
FEW_NULLS = {"kind": "not_null", "columns": ["age"], "tolerance": {"rel": 0.25}}


def ids(engine, part):
    return sorted(row["id"] for row in engine.rows(part))


@pytest.mark.parametrize("check", [*WHOLE_TABLE, FEW_NULLS], ids=range(6))
def test_a_blocking_check_must_hold_for_the_kept_rows(engine, check):
    checks = engine.expect(CREW).checks([DROP_FIRST, check])
    assert checks.evaluate().ok
    with pytest.raises(DataQualityError, match="Among the rows that are kept") as raised:
        checks.split()
    assert [result.blocks for result in raised.value.report.results] == [False, True]


def test_kept_rows_that_meet_the_check_are_handed_on(engine):
    split = engine.expect(CREW).unique("boss", severity="drop").row_count(min=2).split()
    assert (split.report.ok, ids(engine, split.kept)) == (True, [1, 2])


def test_a_row_whose_parent_was_dropped_breaks_a_key_to_its_own_table(engine):
    data, table = engine.load(CREW)
    checks = expect(data, table, others={"crew": (data, table) if table else data}).checks([DROP_FIRST])
    with pytest.raises(DataQualityError, match="kept: 1 of 3 rows"):
        checks.foreign_key("boss", "crew", references=["id"]).split()


@pytest.mark.parametrize(
    ("checks", "kept", "failed"),
    [
        ([DROP_FIRST, FEW_NULLS], [2, 3], [4]),
        ([DROP_FIRST, WHOLE_TABLE[0]], [], [1, 2, 3, 4]),
        ([DROP_FIRST, FEW_NULLS, {"kind": "row_count", "min": 3}], [], [1, 2, 3, 4]),
        ([{"kind": "not_null", "columns": ["age"]}, WHOLE_TABLE[0]], [], [1, 2, 3, 4]),
        ([{"kind": "not_null", "columns": ["age"], "must": {">": 1}}], [], [1, 2, 3, 4]),
    ],
    ids=range(5),
)
def test_a_step_routes_until_the_rest_meet_every_check(engine, checks, kept, failed):
    output = QualityStep(checks).run(*engine.load(CREW))
    assert (ids(engine, output.data_out), ids(engine, output.fail_out)) == (kept, failed)
    assert not output.report.ok


def test_nothing_is_handed_on_when_the_kept_rows_block(tmp_path):
    checks, held = [HOLD_LAST, WHOLE_TABLE[0]], []
    for hand_on in (
        lambda: expect(CREW).checks(checks).write_split(tmp_path),
        lambda: QualityStep(checks, on_failure="error").run(CREW),
        check_output(checks, quarantine=held.append)(lambda: CREW),
    ):
        with pytest.raises(DataQualityError, match="Among the rows that are kept"):
            hand_on()
    assert held == list(tmp_path.iterdir()) == []


def test_there_is_no_second_pass_when_no_row_is_removed():
    sizes = []

    def seen(batch):
        sizes.append(len(batch))
        return batch

    crew = CREW.lazy().select(pl.col("id").map_batches(seen, pl.Int64, is_elementwise=True))
    expect(crew).range("id", min=1, severity="drop").expr("MIN(id) = 1", type="AGGREGATE").split()
    assert sum(sizes) == 4


@pytest.mark.parametrize("check", [HOLD_LAST, DataQualityExpectation("few", "id < 3", action="QUARANTINE")])
def test_check_output_refuses_to_quarantine_rows_that_nothing_stores(check):
    with pytest.raises(CheckDefinitionError, match=r"Pass `quarantine=`.*severity `drop`"):
        check_output([check])
