"""The same conditions give the same answer for the same rows on Polars, DuckDB, Postgres and Spark."""

import json
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path

import polars as pl
import pytest

from lineagekit.quality import expect
from tests.support.engines import Polars

NAN, INFINITY = float("nan"), float("inf")
MOMENTS = [
    datetime(2024, 1, 31, 23, 30),
    datetime(1969, 12, 31, 23, 59, 59, 999999),
    datetime(2024, 2, 29),
    None,
    # Auckland's clocks skip this hour.
    datetime(2037, 9, 27, 2, 30),
]
TABLE = pl.DataFrame(
    {
        "id": range(5),
        "i": pl.Series([7, -7, 0, None, 2**31 - 1], dtype=pl.Int32),
        "tiny": pl.Series([127, -128, 0, None, 1], dtype=pl.Int8),
        "big": [2**63 - 1, 2**63 - 1, 1, None, 2**31 - 1],
        "f": [2.5, -2.5, NAN, None, INFINITY],
        "zeros": [0.0, -0.0, NAN, NAN, None],
        "single": pl.Series([0.07, 1.5, 0.0, None, 0.1], dtype=pl.Float32),
        "d": pl.Series(
            [each and Decimal(each) for each in ["1.25", "-1.25", "0", None, "0.1"]], dtype=pl.Decimal(9, 2)
        ),
        "b": [True, False, None, None, True],
        "s": ["Ab", "ab\n", " 5%_ ", None, "é٣'\\"],
        "raw": [" 2", "1.5", "2024-02-29", None, "2023-02-30"],
        "label": pl.Series(["x", "z", "x", None, "y"], dtype=pl.Categorical),
        "day": pl.Series([each and date(each.year, each.month, each.day) for each in MOMENTS]),
        "naive": MOMENTS,
        "zoned": pl.Series(MOMENTS).dt.replace_time_zone("UTC").dt.convert_time_zone("America/New_York"),
        "took": [each and (each - datetime(1969, 1, 1)) % timedelta(days=1) for each in MOMENTS],
        "items": [[1, 2], [-1, -1], [], None, [1, None]],
        'we"ird `${x}` %s. name': [1, 0, 0, None, 1],
        "^a.*$": [1, 0, 0, None, 1],
    }
)
LINES = Path(__file__).with_name("conditions.txt").read_text(encoding="utf-8").splitlines()
CASES = [line for line in LINES if line and not line.startswith("#")]


def check_of(case):
    truth, text = case.split(" | " if case.startswith("ERROR") else " ", 1)
    check = json.loads(text) if text.startswith("{") else {"kind": "expr", "expr": text}
    if len(truth) == 1:
        return check | {"name": case, "type": "AGGREGATE"}
    return check | {"name": case} | ({} if case.startswith("ERROR") else {"severity": "quarantine"})


def outcomes(running):
    """Each case's result, and the ids of the rows that failed it."""
    data = expect(*running.load(TABLE))
    on_rows = [check for check in map(check_of, CASES) if "severity" in check]
    rest = [check for check in map(check_of, CASES) if "severity" not in check]
    split = data.checks(on_rows).split(now="2025-01-01")
    results = [*split.report.results, *data.checks(rest).evaluate(now="2025-01-01").results]
    reasons = {row["id"]: row["failed_checks"] for row in running.rows(split.quarantined)}
    return {
        each.name: (each, sorted(id_ for id_ in reasons if each.name in reasons[id_])) for each in results
    }


@cache
def on_polars():
    return outcomes(Polars())


@pytest.fixture(scope="module")
def found(engine):
    return on_polars() if engine.name == "polars" else outcomes(engine)


@pytest.mark.parametrize("case", CASES)
def test_condition(found, case):
    result, failed_rows = found[case]
    truth = case.split(" ")[0]
    assert result == on_polars()[case][0]
    if truth == "ERROR":
        assert (result.status, result.blocks) == ("ERROR", True)
        assert case.removeprefix("ERROR ").split(" | ")[0] in result.message
    elif len(truth) == 1:
        assert result.status == ("PASS" if truth == "T" else "FAIL"), result.message
        assert (" is NULL over" in result.message) == (truth == "N")
    else:
        assert result.status == ("FAIL" if "F" in truth else "PASS"), result.message
        assert failed_rows == [row for row, letter in enumerate(truth) if letter == "F"]
        nulls = truth.count("F" if result.kind == "not_null" else "N")
        assert (result.rows_count, result.fails_count, result.null_count) == (5, truth.count("F"), nulls)
