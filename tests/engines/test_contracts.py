"""A contract gives the same report on every engine."""

from datetime import UTC, date, datetime

import polars as pl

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
