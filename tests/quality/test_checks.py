"""Checks as data, the fluent chain, the report, the decorator and the step."""

import asyncio
import json
import pickle
import re

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lineagekit.quality
from lineagekit.quality import (
    CheckDefinitionError,
    DataQualityError,
    DataQualityExpectation,
    DataQualityWarning,
    QualityStep,
    check_output,
    expect,
)
from lineagekit.quality.attaching import checks_off, rules_of
from lineagekit.quality.rules.definitions import to_rule
from lineagekit.quality.rules.kinds import catalog

ROWS = [{"id": 1, "state": "new"}, {"id": 2, "state": "NEW"}, {"id": None, "state": "old"}]
KNOWN_STATE = {"kind": "values_in", "column": "state", "allowed": ["new", "old"]}
HAS_ID = {"kind": "not_null", "columns": ["id"]}


def test_every_public_name_exists():
    assert all(getattr(lineagekit.quality, name) for name in lineagekit.quality.__all__)


def test_arguments_stand_beside_kind_or_under_params_and_the_default_severity_is_fail():
    nested = to_rule({"kind": "values_in", "params": {"column": "state", "allowed": ["new", "old"]}})
    assert nested == to_rule(KNOWN_STATE)
    assert (nested.name, nested.columns, nested.severity) == ("values_in(state)", ("state",), "fail")


def test_a_rule_lists_the_columns_that_its_expression_reads():
    for condition in ("b > a AND b < 9", (pl.col("b") > pl.col("a")) & (pl.col("b") < 9)):
        assert sorted(to_rule({"kind": "expr", "expr": condition}).columns) == ["a", "b"]


def test_the_chain_has_a_method_for_each_kind_in_the_catalog():
    kinds = [entry["kind"] for entry in json.loads(json.dumps(catalog()))]
    assert {"row_count", "not_null", "unique", "values_in", "freshness", "range", "regex", "expr"} <= set(
        kinds
    )
    assert all(callable(getattr(expect(ROWS), kind)) for kind in kinds)


@pytest.mark.parametrize(("bounds", "status"), [((3, 3), "PASS"), ((4, None), "FAIL"), ((None, 2), "FAIL")])
def test_row_count_bounds_are_inclusive(bounds, status):
    [result] = expect(ROWS).row_count(*bounds).evaluate().results
    assert (result.status, result.observed) == (status, 3)


@pytest.mark.parametrize(
    ("must", "unit", "status"),
    [
        ({"<": 1}, "rows", "FAIL"),
        ({"<=": 1}, "rows", "PASS"),
        ({">": 33, "<": 34}, "percent", "PASS"),
        ({"!=": 1}, None, "FAIL"),
    ],
)
def test_the_number_of_failing_rows_can_be_compared(must, unit, status):
    assert expect(ROWS).not_null("id", must=must, unit=unit).evaluate().results[0].status == status


def test_the_report(tmp_path):
    report = expect(ROWS).row_count(min=1).checks([KNOWN_STATE]).not_null(["id", "gone"]).evaluate()
    assert (report.ok, report.summary) == (False, {"PASS": 1, "FAIL": 1, "ERROR": 1})
    assert report.results[1].to_dict() == {
        "name": "values_in(state)",
        "kind": "values_in",
        "columns": ["state"],
        "severity": "fail",
        "observed": 1,
        "expected": "one of 'new', 'old'",
        "status": "FAIL",
        "message": "1 of 3 rows (33.33%) fail: the value must be one of 'new', 'old'.",
        "rows_count": 3,
        "fails_count": 1,
        "null_count": 0,
    }
    report.save(tmp_path / "report.json")
    assert json.loads((tmp_path / "report.json").read_text()) == report.to_dict()


@pytest.mark.parametrize("severity", ["fail", "warn", "drop", "quarantine"])
def test_only_a_failure_of_severity_fail_blocks_and_any_error_does(severity):
    assert expect(ROWS).not_null("id", severity=severity).evaluate().ok == (severity != "fail")
    assert not expect(ROWS).not_null("gone", severity=severity).evaluate().ok


def test_a_split_refuses_to_hand_out_rows_that_a_blocking_check_failed(tmp_path):
    checks = expect(ROWS).not_null("gone", severity="drop")
    for split in (checks.split, lambda: checks.write_split(tmp_path)):
        with pytest.raises(DataQualityError, match="no column `gone`"):
            split()
    assert list(tmp_path.iterdir()) == []


def test_a_written_split_has_no_cap_and_keeps_a_column_called_failed_checks(tmp_path):
    frame = pl.LazyFrame({"n": range(30_000), "failed_checks": "mine"})
    expect(frame).expr("n % 3 <> 1", severity="drop").expr("n % 3 <> 2", severity="quarantine").write_split(
        tmp_path
    )
    parts = [pl.read_parquet(tmp_path / f"{name}.parquet") for name in ("kept", "dropped", "quarantined")]
    assert [part["n"].to_list() for part in parts] == [list(range(start, 30_000, 3)) for start in range(3)]
    assert parts[2].row(0, named=True) == {"n": 2, "failed_checks": "mine", "_failed_checks": ["n % 3 <> 2"]}


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"kind": "notnull"}, "checks[0]: `kind`: 'notnull' is not one of"),
        ({"kind": "uniqe"}, "Did you mean `unique`?"),
        ({"knid": "unique"}, "Did you mean `kind`?"),
        ({"kind": "range", "column": "a", "mx": 1}, "no key `mx`. Did you mean `max`?"),
        ({"kind": "range", "column": "a"}, "needs `min` or `max`"),
        ({"kind": "range", "column": "a", "min": 2, "max": 1}, "is above `max`"),
        ({"kind": "range", "column": "a", "min": 1, "params": {"min": 2}}, "`min` is given both"),
        ({"kind": "values_in", "column": "a", "allowed": "abc"}, "`allowed`: it must be a list"),
        ({"kind": "not_null", "columns": []}, "`columns`: it must be a name, or a list"),
        (HAS_ID | {"severity": "warning"}, "Did you mean `warn`?"),
        ({"kind": "row_count", "min": "1"}, "`min`: it must be a number"),
        ({"kind": "row_count", "min": 1, "severity": "drop"}, "no rows to drop"),
        ({"kind": "row_count", "min": 1, "tolerance": {"abs": 1}}, "takes no `tolerance`"),
        ({"kind": "freshness", "column": "a", "max_age": "soon"}, "is not a duration"),
        ({"kind": "freshness", "column": "a", "max_age": 1, "timezone": "Europe/Pari"}, "`Europe/Paris`?"),
        *[
            ({"kind": "regex", "column": "a", "pattern": pattern}, "not in the RE2 subset")
            for pattern in [
                "(?=a)",
                r"(a)\1",
                "a*+",
                "(a",
                "a)",
                "[a",
                "[z-a]",
                "a{2,1}",
                "a{1001}",
                "*",
                "\\",
                r"\p{Xx}",
            ]
        ],
        *[
            ({"kind": "expr", "expr": text}, message)
            for text, message in [
                ("a >", "cannot be read"),
                ("LOWR(a) = 'x'", "Did you mean `LOWER`?"),
                ("DATE_DIFF(a, b) > 1", "Subtract instead"),
                ("RANDOM() > 0.5", "not one that every engine answers alike"),
                ("a IN (SELECT 1)", "not allowed in a rule"),
                ("SUM(a) OVER () > 1", "not allowed in a rule"),
                ("a > 1; DROP TABLE t", "exactly one"),
                ("ROUND(a, b) = 1", "ROUND's digits must be a whole number"),
                ("a" + " + 1" * 100 + " > 0", "more than 60 levels"),
                ("(" * 5000 + "a" + ")" * 5000, "nested"),
                ("NULLIF(" * 30 + "a" + ", 1)" * 30 + " > 0", "too large"),
            ]
        ],
        *[
            ({"kind": "sql", "query": query, "must": {"==": 0}}, message)
            for query, message in [
                ("DELETE FROM {object}", "only reads"),
                ("WITH d AS (DELETE FROM t RETURNING 1) SELECT COUNT(*) FROM d", "only reads"),
                ("SELECT 1 INTO t", "only reads"),
                ("SELECT pg_sleep(1)", "not a standard function"),
                ("SELECT COUNT(*) FROM read_csv('a.csv')", "tables only"),
            ]
        ],
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_check_is_refused_when_it_is_defined(check, message):
    with pytest.raises(CheckDefinitionError, match=re.escape(message)):
        check_output([check])


def test_a_refusal_names_the_file_and_line():
    with pytest.raises(
        CheckDefinitionError, match=r"^orders\.yaml:7: check: a `unique` check needs `columns`"
    ):
        to_rule({"kind": "unique"}, file="orders.yaml", line=7)


def test_made_up_names_are_numbered_and_given_ones_must_differ():
    names = [result.name for result in expect(ROWS).checks([HAS_ID, HAS_ID]).evaluate().results]
    assert names == ["not_null(id)", "not_null(id) #2"]
    with pytest.raises(CheckDefinitionError, match="another check is called `x`"):
        expect(ROWS).checks([HAS_ID | {"name": "x"}] * 2)


def test_a_long_flat_condition_is_not_too_deep():
    [result] = expect(ROWS).expr(" OR ".join(f"id = {n}" for n in range(2, 1500))).evaluate().results
    assert result.fails_count == 1


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from([*"ab1 .*+?|()[]^-{},", r"\d", r"\W", r"\b", "{2}", "(?:"]), min_size=1, max_size=7
    )
)
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_pattern_that_is_accepted_matches_as_python_does(pieces):
    pattern, texts = "".join(pieces), ["a", "ab", "b1", "aa b", "-", "]", "{", "1,1"]
    try:
        split = expect([{"s": text} for text in texts]).regex("s", pattern, severity="drop").split()
    except CheckDefinitionError:
        return
    # To Python, and not to RE2, `{,2}` is a repeat.
    if "{," not in pattern:
        assert [row["s"] for row in split.kept] == [
            text for text in texts if re.search(pattern, text, re.ASCII)
        ]


def test_check_output_raises_one_error_with_every_failure():
    @check_output([HAS_ID, KNOWN_STATE, {"kind": "row_count", "min": 1}])
    def load():
        return pl.LazyFrame(ROWS)

    with pytest.raises(
        DataQualityError, match=r"(?s)output of load failed 2 of 3 checks.*not_null.*values_in"
    ) as raised:
        load()
    assert pickle.loads(pickle.dumps(raised.value)).report.summary["FAIL"] == 2


def test_check_output_warns_and_returns_the_value_itself():
    @check_output([HAS_ID | {"severity": "warn"}])
    def load(rows):
        return rows

    with pytest.warns(DataQualityWarning, match="not_null") as caught:
        assert load(ROWS) is ROWS
    assert caught[0].filename == __file__


def test_check_output_warns_of_a_timestamp_in_the_future():
    load = check_output([{"kind": "freshness", "column": "at", "max_age": "1h"}])(
        lambda: [{"at": "2999-01-01"}]
    )
    with pytest.warns(DataQualityWarning, match="in the future"):
        load()


def test_check_output_removes_rows_and_hands_over_the_quarantined():
    held = []
    known = DataQualityExpectation("known", "state IN ('new', 'old')", action="QUARANTINE")

    @check_output([HAS_ID | {"severity": "drop"}, known], quarantine=held.extend)
    async def load():
        return ROWS

    with pytest.warns(DataQualityWarning):
        assert asyncio.run(load()) == ROWS[:1]
    assert held == [ROWS[1] | {"failed_checks": ["known"]}]


def test_the_build_finds_the_rules_and_can_switch_them_off():
    load = check_output([KNOWN_STATE])(check_output([HAS_ID])(lambda: ROWS))
    assert [rule.name for rule in rules_of(load)] == ["not_null(id)", "values_in(state)"]
    with checks_off():
        assert load() is ROWS


@pytest.mark.parametrize("data_in", [ROWS, json.dumps(ROWS)], ids=["records", "json"])
def test_a_step_routes_failed_rows(data_in):
    output = QualityStep(checks=[HAS_ID, KNOWN_STATE | {"severity": "warn"}]).run(data_in)
    assert (output.data_out, output.report.ok) == (ROWS[:2], False)
    assert output.fail_out == [ROWS[2] | {"failed_checks": ["not_null(id)"]}]


def test_a_step_routes_everything_when_a_check_cannot_be_evaluated():
    output = QualityStep([{"kind": "not_null", "columns": ["gone"]}]).run(pl.DataFrame(ROWS))
    assert (output.data_out.height, output.fail_out.height) == (0, 3)


def test_a_step_set_to_error_raises_only_for_what_blocks():
    with pytest.raises(DataQualityError):
        QualityStep([HAS_ID], on_failure="error").run(ROWS)
    assert len(QualityStep([HAS_ID | {"severity": "quarantine"}], on_failure="error").run(ROWS).fail_out) == 1
    with pytest.raises(CheckDefinitionError, match="Did you mean `error`"):
        QualityStep([HAS_ID], on_failure="eror")


def test_a_message_says_what_was_asked_and_not_only_its_terms():
    checks = expect([{"a": -1, "s": "x", "n": None, "at": "2025-01-01"}]).range("a", 0).not_null("n")
    checks = checks.regex("s", "y").length("s", 2).expr("a > 0").freshness("at", "1d", "2025-01-02")
    *failed, fresh = checks.evaluate().results
    assert fresh.status == "PASS"
    assert [result.message.removeprefix("1 of 1 rows (100.00%) fail: ") for result in failed] == [
        "the value must be >= 0.",
        "the value must not be null.",
        "the value must match y.",
        "the length must be >= 2.",
        "a > 0 must be true.",
    ]
