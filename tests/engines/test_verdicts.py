"""Whole verdicts and splits, each on all four engines."""

import time
from datetime import date, datetime

import polars as pl
import pytest

from lineagekit.engines.base import MissingTableError
from lineagekit.engines.open import open_data
from lineagekit.quality import DataQualityExpectation, QualityStep
from lineagekit.quality.rules.definitions import to_rule
from lineagekit.quality.running import failing_values

ORDERS = pl.DataFrame(
    {
        "id": [9, 1, 1, 2, None, None, 3, 9, 1],
        "code": ["a", "b", "b", "A", "c", "c", None, "z", "x"],
        "amount": [5, -1, 5, None, 500, 5, -1, 5, 5],
        "place": range(9),
    }
)


def statuses(report):
    return [result.status for result in report.results]


def counts(result):
    return result.status, result.rows_count, result.fails_count, result.null_count


def test_a_null_condition_passes_and_is_counted_unless_nulls_fail(engine):
    checks = engine.expect(ORDERS).expr("amount < 1000").expr("amount < 1000", nulls="fail")
    lenient, strict, aggregate = checks.expr("MAX(amount) > NULL", type="AGGREGATE").evaluate().results
    assert counts(lenient) == ("PASS", 9, 0, 1)
    assert counts(strict) == ("FAIL", 9, 1, 1)
    assert counts(aggregate) == ("FAIL", 9, None, None)


def test_every_row_of_a_repeated_key_fails_and_keys_with_a_null_are_skipped(engine):
    checks = engine.expect(ORDERS).unique(["id"]).unique(["id", "code"]).unique("code", nulls="fail")
    one, both, text = checks.evaluate().results
    assert counts(one) == ("FAIL", 9, 5, 2)
    assert one.message == "5 of 9 rows (55.56%) fail: the key must be unique (2 repeated keys)."
    assert counts(both) == ("FAIL", 9, 2, 3)
    assert counts(text) == ("FAIL", 9, 5, 1)


def test_a_split_adds_up_and_gives_every_reason_once(engine):
    split = (
        engine.expect(ORDERS)
        .unique(["id", "code"], severity="quarantine", name="it's a key")
        .range("amount", min=0, severity="drop", name="positive")
        .range("amount", max=100, severity="quarantine", name="small", tolerance={"abs": 1})
        .not_null("id", severity="warn", name="has id")
        .split()
    )
    kept, dropped, quarantined = map(engine.rows, (split.kept, split.dropped, split.quarantined))
    if engine.name in ("postgres", "spark"):
        for part in (kept, dropped, quarantined):
            part.sort(key=lambda row: row["place"])
    rows = ORDERS.to_dicts()
    assert kept == [rows[place] for place in (0, 3, 5, 7, 8)]
    assert dropped == [rows[6]]
    assert quarantined == [
        rows[1] | {"failed_checks": ["it's a key", "positive"]},
        rows[2] | {"failed_checks": ["it's a key"]},
        rows[4] | {"failed_checks": ["small", "has id"]},
    ]
    assert statuses(split.report) == ["FAIL", "FAIL", "PASS", "FAIL"]


def test_a_step_routes_every_row_when_the_table_fails(engine):
    output = QualityStep([{"kind": "row_count", "max": 1}]).run(*engine.load(ORDERS))
    assert engine.rows(output.data_out) == []
    assert [row["failed_checks"] for row in engine.rows(output.fail_out)] == [["row_count"]] * 9


def test_with_no_rows_row_checks_pass_and_aggregates_are_evaluated(engine):
    empty = engine.expect(ORDERS.with_columns(at=datetime(2024, 1, 1)).clear())
    on_rows = empty.not_null("id").unique("id").unique("code").range("amount", 0).expr("1 = 2").evaluate()
    assert [counts(result) for result in on_rows.results] == [("PASS", 0, 0, 0)] * 5
    whole = empty.row_count(min=1).freshness("at", "1h").row_count(max=0)
    for text in ("COUNT(*) > 50", "SUM(amount) >= 0", "COUNT(1) = 0"):
        whole = whole.expr(text, type="AGGREGATE")
    assert statuses(whole.evaluate()) == ["FAIL", "FAIL", "PASS", "FAIL", "FAIL", "PASS"]


def test_the_boundary_of_a_tolerance_passes(engine):
    checks = engine.expect(pl.DataFrame({"n": range(100)}))
    for bad, tolerance in [
        (5, {"rel": 0.05}),
        (6, {"rel": 0.05}),
        (29, {"rel": 0.29}),
        (5, {"abs": 5}),
        (6, {"abs": 5}),
    ]:
        checks = checks.range("n", min=bad, tolerance=tolerance)
    assert statuses(checks.evaluate()) == ["PASS", "FAIL", "PASS", "PASS", "FAIL"]


@pytest.fixture
def far_from_utc():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "America/Los_Angeles")
        time.tzset()
        yield
    time.tzset()


def test_freshness_compares_instants_in_utc(engine, far_from_utc):
    naive = pl.Series([datetime(2020, 1, 1), datetime(2024, 6, 1, 11), None])
    stamps = pl.DataFrame(
        {
            "naive": naive,
            "zoned": naive.dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo"),
            "day": [date(2024, 6, 1), None, None],
            "none": naive.clear(3),
            "text": ["2024-06-01T13:00:00+02:00", "2024-06-01 10:00:00", None],
            "junk": ["2024-06-01", "yesterday", None],
        }
    )
    cases = [
        ("PASS", "naive", "1h", None), ("FAIL", "naive", "59m", None),
        ("FAIL", "naive", "2h", "Europe/Paris"),
        ("PASS", "naive", "3h", "Europe/Paris"), ("PASS", "zoned", "1h", "Europe/Paris"),
        ("FAIL", "zoned", 3599, None), ("PASS", "day", "PT12H", None), ("FAIL", "day", "11h", None),
        ("FAIL", "none", "2w", None), ("PASS", "text", "1h", None), ("FAIL", "text", "59m", None),
        ("ERROR", "junk", "2w", None), ("PASS", "naive", "1m", "America/New_York"),
    ]  # fmt: skip
    checks = engine.expect(stamps)
    for _, column, max_age, zone in cases:
        checks = checks.freshness(column, max_age, timezone=zone)
    report = checks.evaluate(now=datetime(2024, 6, 1, 12))
    assert statuses(report) == [case[0] for case in cases]
    assert report.results[0].observed == report.results[4].observed == "2024-06-01T11:00:00Z"
    assert (
        report.results[-1].message
        == "Warning: the newest timestamp, 2024-06-01T15:00:00Z, is 3h in the future."
    )


def test_a_foreign_key_needs_the_other_table(engine):
    parent = pl.DataFrame({"key": pl.Series([1, 1, 2, None], dtype=pl.Int32), "code": ["b", "b", "a", "c"]})
    checks = (
        engine.expect(ORDERS, parents=parent)
        .foreign_key("id", "parents", references=["key"], severity="drop")
        .foreign_key(["id", "code"], "parents", references=["key", "code"], severity="warn")
        .foreign_key("id", "absent", name="unknowable")
    )
    split = checks.split()
    assert [counts(result) for result in split.report.results] == [("FAIL", 9, 3, 2), ("FAIL", 9, 4, 3)]
    assert list(split.report.not_run) == ["unknowable"]
    assert sorted(row["place"] for row in engine.rows(split.dropped)) == [0, 6, 7]


def test_a_query_gives_one_value_and_reads_only_what_it_was_given(engine):
    report = (
        engine.expect(ORDERS, **{"shop.codes": pl.DataFrame({"code": ["a", "b"]})})
        .sql("SELECT COUNT(*) FROM {object} WHERE {property} % 2 = -1", {"==": 2}, column="amount")
        .sql(
            "SELECT COUNT(*) FROM (SELECT id FROM orders GROUP BY id HAVING COUNT(*) > 2) AS t",
            {"<": 1},
            object="orders",
        )
        .sql(
            "WITH c AS (SELECT code FROM codes) SELECT COUNT(*) FROM {object} o JOIN c ON o.code = c.code",
            {">": 2},
        )
        .sql("SELECT MAX(amount) FROM {object}", {"between": [0, 500]})
        .sql("SELECT id FROM {object}", {"==": 0})
        .sql("SELECT COUNT(*) FROM pg_catalog.pg_class", {">": 0})
        .sql("SELECT SUM(nothing) FROM {object} GROUP BY id", {">": 0})
        .evaluate()
    )
    found = [(result.status, result.observed) for result in report.results]
    assert found == [("PASS", 2), ("FAIL", 1), ("PASS", 3), ("FAIL", 500), *[("ERROR", None)] * 3]
    assert "Warning: that is an end of the range" in report.results[3].message
    assert "which was not given" in report.results[5].message


def test_a_polars_expression_is_an_error_on_a_sql_engine(engine):
    report = engine.expect(ORDERS).expr(pl.col("place") >= 0).row_count(min=1).evaluate()
    assert statuses(report) == ["PASS" if engine.name == "polars" else "ERROR", "PASS"]


def test_sampling_is_asked_for_and_shown(engine):
    report = engine.expect(ORDERS).not_null("place").evaluate(sample=4)
    assert (report.results[0].rows_count, report.to_dict()["sample"]) == (4, 4)
    assert "on a sample of at most 4 rows" in str(report)


def test_failing_values_are_distinct_and_sorted(engine):
    with open_data(*engine.load(ORDERS)) as opened:
        listed = to_rule({"kind": "values_in", "column": "code", "allowed": ["c"]})
        assert failing_values(opened, listed, limit=3) == [{"code": "A"}, {"code": "a"}, {"code": "b"}]
        assert failing_values(opened, to_rule({"kind": "unique", "columns": ["id"]})) == [
            {"id": 1},
            {"id": 9},
        ]


def test_filters_suit_the_engine_of_the_last_check(engine):
    data, table = engine.load(ORDERS)
    positive = DataQualityExpectation("positive", "amount > 0", action="QUARANTINE")
    positive.run_check(data, table=table)
    kept, held = (
        engine.filtered(data, table, each) for each in (positive.keep_filter, positive.quarantine_filter)
    )
    assert (len(kept), sorted(row["place"] for row in held)) == (7, [1, 6])


def test_members_of_structs(engine):
    if engine.name == "postgres":
        pytest.skip("Postgres' composite types are not read")
    people = pl.DataFrame(
        {
            "home": [{"city": "Oslo", "zip": 1}, {"city": None, "zip": 1}, None],
            "pets": [[{"age": 1}, {"age": -1}], [{"age": 2}], None],
        }
    )
    checks = engine.expect(people).not_null("home", path=["city"]).expr("home.ZIP > 1")
    report = (
        checks.range("pets", min=0, path=["[]", "age"])
        .unique("home", path=["zip"])
        .expr("home.zap > 1")
        .evaluate()
    )
    assert [result.fails_count for result in report.results] == [1, 2, 1, 2, None]
    assert "has no member `zap`. Did you mean `zip`?" in report.results[4].message


def test_a_table_can_be_read_whole_and_a_missing_one_is_told_apart(engine):
    frame = ORDERS.with_columns(
        took=pl.duration(hours=1), day=date(2024, 1, 31), price=pl.lit(1).cast(pl.Decimal(9, 2))
    )
    with open_data(*engine.load(frame)) as opened:
        assert opened.to_frame().sort("place").to_dicts() == frame.to_dicts()
    if database := getattr(engine, "connection", None) or getattr(engine, "session", None):
        with pytest.raises(MissingTableError), open_data(database, "absent"):
            pass
