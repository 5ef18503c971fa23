"""Frames, records, JSON and files all run on Polars, and split into what they were."""

import json
from datetime import date, datetime

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from lineagekit import LineageError
from lineagekit.engines.open import open_data
from lineagekit.model.types import DataType
from lineagekit.quality import expect

ROWS = [{"id": 1, "price": 2.5}, {"id": 2, "price": -1.0}, {"id": 3, "price": None}]
FRAME = pl.DataFrame(ROWS)


def written(folder, name, write):
    (folder / name).parent.mkdir(exist_ok=True)
    write(folder / name)
    return folder / name


def lazy_rows(part):
    return part.collect().to_dicts()


KINDS = {
    "frame": (lambda _: FRAME, pl.DataFrame.to_dicts),
    "lazy": (lambda _: FRAME.lazy(), lazy_rows),
    "pandas": (lambda _: FRAME.to_pandas(), lambda part: pl.from_pandas(part).to_dicts()),
    "arrow": (lambda _: FRAME.to_arrow(), lambda part: part.to_pylist()),
    "records": (lambda _: ROWS, list),
    "json": (lambda _: json.dumps(ROWS), list),
    "json file": (lambda folder: written(folder, "a.json", FRAME.write_json), list),
    "ndjson": (lambda folder: written(folder, "a.ndjson", FRAME.write_ndjson), list),
    "csv": (lambda folder: written(folder, "a [1].CSV", FRAME.write_csv), lazy_rows),
    "parquet": (lambda folder: str(written(folder, "a.parquet", FRAME.write_parquet)), lazy_rows),
    "ipc": (lambda folder: written(folder, "a.arrow", FRAME.write_ipc).as_uri(), lazy_rows),
    "folder": (lambda folder: written(folder, "x/a.parquet", FRAME.write_parquet).parent, lazy_rows),
    "glob": (lambda folder: written(folder, "a.csv", FRAME.write_csv).with_name("*.csv"), lazy_rows),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_data(kind, tmp_path):
    make, rows = KINDS[kind]
    split = expect(make(tmp_path)).range("price", min=0, severity="quarantine").split()
    assert (split.report.results[0].fails_count, split.report.results[0].null_count) == (1, 1)
    assert rows(split.kept) == [ROWS[0], ROWS[2]]
    assert rows(split.quarantined) == [ROWS[1] | {"failed_checks": ["range(price)"]}]
    assert len(rows(split.dropped)) == 0


def test_nan_is_null_only_in_numpy_backed_pandas_columns():
    values = [1.0, float("nan")]
    frame = pd.DataFrame({"numpy": values, "arrow": pd.arrays.ArrowExtensionArray(pa.array(values))})
    report = expect(frame).not_null("numpy").not_null("arrow").range("numpy", 0).range("arrow", 0).evaluate()
    assert [result.fails_count for result in report.results] == [1, 0, 0, 1]


def test_a_pandas_split_keeps_the_index_and_the_types():
    frame = pd.DataFrame({"n": pd.array([1, -1], dtype="Int8"), 7: ["a", 1]}, index=["x", "y"])
    pd.testing.assert_frame_equal(expect(frame).range("n", 0, severity="drop").split().kept, frame.loc[["x"]])


def test_records_are_typed_from_every_row():
    rows = [{"late": None, "mixed": 1, "nested": {"a": 1}}] * 200 + [
        {"late": 0.5, "mixed": True, "nested": {"b": 2}}
    ]
    late, mixed, nested = (
        expect(rows).range("late", min=1).range("mixed", 0).expr("nested.b = 1").evaluate().results
    )
    assert (late.fails_count, nested.fails_count, mixed.status) == (1, 1, "ERROR")
    assert "it mixes values of type bool and int" in mixed.message


def test_records_may_mix_time_zones_and_a_naive_time_is_utc():
    rows = [{"at": datetime.fromisoformat(text)} for text in ("2024-01-01T00:00", "2024-01-01T01:00+01:00")]
    assert expect(rows).unique("at").evaluate().results[0].fails_count == 2


@pytest.mark.parametrize("nothing", [[], "[]"])
def test_no_records_is_a_table_with_no_rows(nothing):
    report = expect(nothing).not_null("id").unique("id").regex("code", "a").row_count(min=1).evaluate()
    assert [result.status for result in report.results] == ["PASS", "PASS", "PASS", "FAIL"]


def test_a_column_of_only_nulls_suits_every_check():
    checks = (
        expect([{"a": None}]).range("a", 0).regex("a", "x").values_in("a", [1]).unique("a").length("a", 1)
    )
    report = checks.expr("a + 1 > 0 OR LOWER(a) = 'x'").not_null("a").freshness("a", "1h").evaluate()
    assert [result.status for result in report.results] == ["PASS"] * 6 + ["FAIL"] * 2


def test_lazy_input_is_read_to_its_last_row_in_batches():
    sizes = []

    def seen(batch):
        sizes.append(len(batch))
        return batch

    numbers = pl.LazyFrame({"n": pl.int_range(500_000, eager=True)})
    numbers = numbers.select(pl.col("n").map_batches(seen, pl.Int64, is_elementwise=True))
    assert expect(numbers).range("n", max=499_998).evaluate().results[0].fails_count == 1
    assert sum(sizes) == 500_000 > max(sizes)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (7, "A int cannot be checked"),
        ([{"a": 1}, 2], "Row 2 is a int"),
        ('[{"a": 1},\n{"a": }]', r"not valid JSON: Expecting value \(line 2\)"),
        ('[{"a":' + "[" * 100_000, "nested too deeply"),
        ("absent.parquet", "absent.parquet cannot be read. There is no data file there"),
    ],
    ids=range(5),
)
def test_data_that_cannot_be_read(data, message):
    with pytest.raises(LineageError, match=message):
        expect(data).row_count(1).evaluate()


CLEAN = pl.DataFrame(
    {
        "id": [1, 2],
        "zip": ["00501", "10001"],
        "price": [1234.5, None],
        "day": [date(2024, 1, 31), date(2024, 2, 1)],
        "name": ["a, b", "é"],
    }
)
SAVED = {
    "clean": 'id,zip,price,day,name\n1,00501,1234.5,2024-01-31,"a, b"\n2,10001,,2024-02-01,é\n',
    "windows": "\ufeffid,zip,price,day,name\r\n"
    '1,00501,1234.5,1/31/2024,"a, b"\r\n2,10001,NULL,2/1/2024,é\r\n',
    "german": "sep=;\nid;zip;price;day;name\n1;00501;1.234,5;31.01.2024;a, b\n2;10001;;01.02.2024;é",
    "tabs": "id\tzip\tprice\tday\tname\r1\t00501\t1,234.50\t31 Jan 2024\ta, b\r2\t10001\t\t1 Feb 2024\té\r",
    "typed": 'id, zip, price, day, name\n1, 00501, 1234.5, 2024-01-31,"a, b"\n2, 10001, , 2024-02-01, é\n',
    "titled": "Orders, 2024\n\n id ,zip,price,day,name\n\n"
    '1,00501,1234.5,2024/01/31,"a, b"\n,,,,\n2,10001,,2024/2/1,é\n\n',
    "padded": "Orders;;;;;\n;;;;;\nid;zip;price;day;name;\n"
    '1;00501;1 234,5;Jan 31, 2024;a, b;\n2;10001;"";February 1, 2024;é;\n',
}


def read(tmp_path, content, **types):
    (tmp_path / "a.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    with open_data(
        tmp_path / "a.csv", types={name: DataType.parse(text) for name, text in types.items()}
    ) as engine:
        return engine.frame.collect()


@pytest.mark.parametrize("saved", SAVED)
def test_csv_as_people_save_it(saved, tmp_path):
    assert read(tmp_path, SAVED[saved]).to_dicts() == CLEAN.to_dicts()


def test_expected_types_steer_a_csv(tmp_path):
    content = "ID,Code,ok,day,n,at\n007,12,yes,20240131,1.0,31/01/2024 12:05 AM\n"
    found = read(
        tmp_path, content, id="integer", code="string", ok="boolean", day="date", n="integer", at="timestamp"
    )
    assert found.to_dicts() == [
        {
            "id": 7,
            "code": "12",
            "ok": True,
            "day": date(2024, 1, 31),
            "n": 1,
            "at": datetime(2024, 1, 31, 0, 5),
        }
    ]


def test_a_whole_number_may_have_an_exponent_unless_digits_were_lost(tmp_path):
    content = "whole,cut,half\n1.45E+03,1.23457E+11,2.5e0\n9007199254740993,1,1\n"
    found = read(tmp_path, content, whole="integer", cut="integer", half="integer")
    assert found.rows() == [(1450, "1.23457E+11", "2.5e0"), (2**53 + 1, "1", "1")]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/01/2024", "01/02/2024"], "ambiguous: data row 2 could be read day first or month first"),
        (["1,234", "12"], "ambiguous: data row 1 could be read with a decimal point or with a decimal comma"),
        (["1"] * 2000 + ["one"], "`x` was read as text because data row 2,001 is not a valid integer"),
    ],
)
def test_a_csv_column_that_is_unclear_names_the_cause(values, message, tmp_path):
    (tmp_path / "a.csv").write_text("id;x\n" + "".join(f"1;{value}\n" for value in values))
    unclear, other = expect(tmp_path / "a.csv").range("x", min=0).not_null("x").evaluate().results
    assert (unclear.status, other.status) == ("ERROR", "PASS")
    assert message in unclear.message


def test_rules_on_a_csv_see_its_text_and_ignore_header_case(tmp_path):
    (tmp_path / "a.csv").write_text("ZIP\n10001\n2002\n")
    checks = (
        expect(tmp_path / "a.csv").regex("zip", r"^\d{5}$").values_in("zip", ["2002"]).range("zip", max=9999)
    )
    assert [result.fails_count for result in checks.expr(pl.col("zip") > 9999).evaluate().results] == [1] * 4


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name\na\n".encode("utf-16-le"), "not text in UTF-8, UTF-16 or Windows-1252"),
        ("\n", "It is empty"),
        ("a,a\n1,2\n", "Columns 1 and 2 of its header have the same name"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4 has 3 cells"),
    ],
)
def test_a_csv_that_cannot_be_read(content, message, tmp_path):
    with pytest.raises(LineageError, match=rf"a\.csv cannot be read.*{message}"):
        read(tmp_path, content)


def test_a_large_integer_among_floats_is_not_rounded_into_a_duplicate():
    assert expect([{"a": 2**53}, {"a": 2**53 + 1}, {"a": 0.5}]).unique(["a"]).evaluate().ok


def test_arrow_and_pandas_types_that_polars_lacks_are_checked():
    moments = pd.to_datetime(["2025-01-01T00:00+05:30", "2025-01-01T06:00+05:30"])
    frame = pd.DataFrame({"at": moments, "n": pd.arrays.SparseArray([0, 5]), "z": [1j, 2j]})
    table = pa.table({"at": pa.array(moments), "n": pa.array([0, 5]).cast(pa.decimal256(30, 0))})
    for data in (frame, table):
        report = expect(data).range("at", min="2025-01-01").range("n", min=1).evaluate()
        assert [result.fails_count for result in report.results] == [1, 1]
    with pytest.raises(LineageError, match="column 'n' is decimal256"):
        expect(pa.table({"n": pa.array([1], pa.decimal256(50, 0))})).row_count(min=1).evaluate()


def test_whole_numbers_and_fractions_may_share_a_json_list():
    report = expect('[{"a": [1, 1.5]}, {"a": [1]}]').checks(
        [{"kind": "range", "column": "a", "path": ["[]"], "max": 1}]
    )
    assert report.evaluate().results[0].fails_count == 1


def test_a_quoted_empty_cell_in_a_file_of_one_column_is_a_null_and_not_an_empty_row(tmp_path):
    (tmp_path / "ids.csv").write_text('id\n1\n""\n2\n\n')
    [result] = expect(tmp_path / "ids.csv").not_null(["id"]).evaluate().results
    assert (result.rows_count, result.fails_count) == (3, 1)


def test_row_checks_pass_on_a_pandas_frame_with_neither_rows_nor_types():
    assert expect(pd.DataFrame(columns=["a"])).range("a", min=0).evaluate().ok
