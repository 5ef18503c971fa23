"""A contract gives the same report on every engine."""

from datetime import UTC, date, datetime

import polars as pl
import pytest

from lineagekit.quality import enforce_contract
from tests.support.contracts import odcs, problems, short
from tests.support.engines import Polars

ORDERS = pl.DataFrame(
    {
        "id": [1, 2, 2, None],
        "total": [1.5, -1.0, float("nan"), None],
        "code": ["A1", "a1", "B22", None],
        "day": [date(2025, 1, 1), date(2025, 1, 2), None, None],
        "typed": ["2025-01-01", "2023-02-30", "2020-01-01", None],
        "items": [[1, 2], [-1], [], None],
        "flag": [True, False, None, None],
    }
)


def judged(engine, contract, frame=ORDERS):
    data, table = engine.load(frame)
    return enforce_contract(contract, data, "warn", table=table, now=datetime(2025, 1, 10, tzinfo=UTC))


def test_the_short_form(engine):
    contract = short(
        "name: id, type: integer, required: true, unique: true",
        "name: total, type: number, min: 0",
        "name: code, type: string, pattern: '^[A-Z]', max_length: 2",
        "name: day, type: date",
        "name: typed, type: date, min: 2024-01-01",
        "name: flag, type: integer",
        "name: lost, required: true, nullable: true",
        "name: optional, min: 0",
        rest="strict: true, volume_bounds: {min_rows: 5}, freshness: {column: day, max_age: 7d}",
    )
    report = judged(engine, contract)
    assert problems(report) == {
        **dict.fromkeys(["schema(flag)", "schema(lost)", "no_extra_columns", "min_rows"], "FAIL"),
        **dict.fromkeys(["schema(typed)", "not_null(id)", "regex(code)", "length(code)", "range(typed)"], 1),
        "unique(id)": 2,
        "range(total)": 2,
        "freshness(day)": "FAIL",
    }
    assert report == judged(Polars(), contract)


def test_odcs(engine):
    contract = odcs(
        "name: id, logicalType: integer, primaryKey: true",
        "name: code, quality: [{metric: nullValues, mustBeLessThan: 25, unit: percent}]",
        "name: items, logicalType: array, items: {logicalType: integer, logicalTypeOptions: {minimum: 0}}",
        table="quality: [{type: sql, query: 'SELECT COUNT(DISTINCT id) FROM {object}', mustBe: 3}]",
    )
    report = judged(engine, contract)
    assert problems(report) == {
        **dict.fromkeys(["not_null(id)", "not_null(code)", "range(items[])"], 1),
        "unique(id)": 2,
        "sql": "FAIL",
    }
    assert report == judged(Polars(), contract)


def test_rules_see_text_as_the_type_that_the_contract_gives_it(engine):
    contract = short(
        "name: n, type: integer, min: 9",
        "name: x, type: number, max: 2",
        "name: b, type: boolean, allowed: [true]",
        "name: day, type: date, format: dd/MM/yyyy, min: 02/01/2025",
        "name: at, type: timestamp, timezone: Asia/Tokyo",
        rest="freshness: {column: at, max_age: 1h, timezone: Asia/Tokyo}",
    )
    texts = {
        "n": ["10", "8", "n/a"],
        "x": ["1.5", "10", None],
        "b": ["yes", "no", None],
        "day": ["01/02/2025", "01/01/2025", None],
        "at": ["2025-01-10 08:30", None, None],
    }
    report = judged(engine, contract, pl.DataFrame(texts))
    assert problems(report) == {
        **dict.fromkeys(["schema(n)", "range(n)", "range(x)", "values_in(b)", "range(day)"], 1),
        **dict.fromkeys(["schema(x)", "schema(b)"], "FAIL"),
    }
    assert report.results[-1].observed == "2025-01-09T23:30:00Z"


def test_a_time_is_read_in_its_format(engine):
    if engine.name == "spark":
        pytest.skip("Spark has no type for a time of day")
    contract = odcs(
        "name: at, logicalType: time, logicalTypeOptions: {format: 'hh:mm a', minimum: '09:00 AM'}"
    )
    report = judged(engine, contract, pl.DataFrame({"at": ["01:30 PM", "12:15 am", "13:30", None]}))
    assert problems(report) == {"schema(at)": 1, "range(at)": 1}


def test_text_in_a_format_that_cannot_be_read_is_listed_as_not_run(engine):
    contract = odcs(
        "name: month, logicalType: date, required: true, "
        "logicalTypeOptions: {format: 'EEE MM/yyyy', minimum: 2025-01-01}"
    )
    report = judged(engine, contract, pl.DataFrame({"month": ["Mon 12/2024", None]}))
    assert (problems(report), list(report.not_run)) == (
        {"not_null(month)": 1},
        ["schema(month)", "range(month)"],
    )
    report = judged(engine, contract, pl.DataFrame({"month": [date(2024, 12, 1)]}))
    assert (problems(report), report.not_run) == ({"range(month)": 1}, {})


def test_a_key_repeats_however_its_text_is_spelt(engine):
    contract = short(
        "name: day, type: date, format: d/M/yyyy, unique: true", "name: long, type: number, unique: true"
    )
    texts = {"day": ["1/2/2025", "01/02/2025"], "long": ["9007199254740992", "9007199254740993"]}
    assert problems(judged(engine, contract, pl.DataFrame(texts))) == {
        "unique(day)": 2,
        "schema(long)": "FAIL",
    }


def test_dates_inside_a_list_must_parse_and_are_compared_as_dates(engine):
    contract = short("name: days, type: array, items: {type: date, format: dd/MM/yyyy, min: 2025-01-15}")
    days = [["01/02/2025"], ["31/12/2024"], ["30/12/2024", "20/01/2025"], ["soon"], None]
    report = judged(engine, contract, pl.DataFrame({"days": days}))
    assert problems(report) == {"schema(days[])": 1, "range(days[])": 2}


def test_dates_inside_a_struct_must_parse_and_are_compared_as_dates(engine):
    if engine.name == "postgres":
        pytest.skip("a path does not go into Postgres' composite types")
    contract = short(
        "name: s, type: object, fields: [{name: day, type: date, format: d/M/yyyy, unique: true}]",
        rest="checks: [{kind: expr, name: recent, expr: YEAR(s.day) = 2025}]",
    )
    days = [{"day": day} for day in ("1/2/2025", "01/02/2025", "31/12/2024", "soon")]
    report = judged(engine, contract, pl.DataFrame({"s": days}))
    assert problems(report) == {"schema(s.day)": 1, "unique(s.day)": 2, "recent": 1}


def test_a_naive_timestamp_or_bound_is_wall_time_in_the_zone_of_its_field(engine):
    contract = short(
        "name: at, type: timestamp, timezone: Asia/Tokyo, min: 2025-01-10T00:00:00",
        rest="checks: [{kind: range, name: early, column: at, max: '2025-01-10T05:00:00'}, "
        "{kind: freshness, column: at, max_age: 1h}]",
    )
    naive = pl.DataFrame({"at": [datetime(2025, 1, 9, 20), datetime(2025, 1, 10, 6)]})
    zoned = naive.select(pl.col("at").dt.replace_time_zone("Asia/Tokyo"))
    for frame in (naive, zoned, naive.cast(pl.String)):
        assert problems(judged(engine, contract, frame)) == {
            "range(at)": 1,
            "early": 1,
            "freshness(at)": "FAIL",
        }
