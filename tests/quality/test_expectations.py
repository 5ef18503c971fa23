from datetime import date
from types import SimpleNamespace

import polars as pl
import pytest

from lineagekit.quality import (
    CheckDefinitionError,
    DataQualityCheckFailedError,
    DataQualityExpectation,
    DataQualityWarning,
    ExpectationTolerance,
    expect,
)

pytestmark = pytest.mark.filterwarnings("error::lineagekit.quality.errors.DataQualityWarning")

PRICES = pl.DataFrame({"close": [130.0, 120.0, None, 128.0], "symbol": ["A", "B", "it's", "B"]})
BOTH_FORMS = pytest.mark.parametrize(
    "condition", ["close > 127", pl.col("close") > 127], ids=["sql", "polars"]
)


def test_defaults():
    high = DataQualityExpectation(name="high", expr="close > 127")
    assert (high.type, high.action, high.tolerance, high.check) == (
        "ROW",
        "WARN",
        ExpectationTolerance(abs=0),
        None,
    )
    assert (high.expr.type, DataQualityExpectation("high", pl.col("close") > 127).expr.type) == ("SQL", "DF")


@BOTH_FORMS
def test_run_check_counts_and_keeps_the_check(condition):
    high = DataQualityExpectation("high", condition)
    check = high.run_check(PRICES)
    assert check is high.check
    assert (check.status, check.rows_count, check.fails_count, check.failure_rate) == ("FAIL", 4, 1, 0.25)
    check = high.run_check(PRICES.clear(), raise_or_warn=True)
    assert (check.status, check.failure_rate) == ("PASS", 0)


@pytest.mark.parametrize("condition", ["COUNT(*) > 50", pl.len() > 50], ids=["sql", "polars"])
def test_an_aggregate_has_no_failing_rows_and_no_filters(condition):
    many = DataQualityExpectation("many", condition, type="AGGREGATE", tolerance={"abs": 0})
    check = many.run_check(PRICES)
    assert (check.status, check.rows_count, check.fails_count, check.failure_rate) == ("FAIL", 4, None, None)
    assert many.pass_filter is many.fail_filter is None


@pytest.mark.parametrize("action", ["WARN", "DROP", "QUARANTINE"])
def test_actions_that_warn(action):
    high = DataQualityExpectation("high", "close > 127", action=action)
    with pytest.warns(DataQualityWarning) as caught:
        high.run_check(PRICES, raise_or_warn=True, node="stock.prices")
    text = "Expectation 'high' on 'stock.prices' failed: close > 127. 1 of 4 rows (25.00%) do not meet it."
    assert (str(caught[0].message), high.log_msg, caught[0].filename) == (text, text, __file__)


def test_fail_raises_only_when_asked():
    high = DataQualityExpectation("high", "close > 127", action="FAIL")
    high.run_check(PRICES)
    with pytest.raises(DataQualityCheckFailedError, match="'high' on 'prices' failed") as raised:
        high.raise_or_warn(SimpleNamespace(name="prices", is_dlt_managed=False))
    assert raised.value.report.results[0].fails_count == 1


@pytest.mark.parametrize(
    ("condition", "type_", "message"),
    [
        ("MAX(close) > 1", "ROW", "cannot hold an aggregate"),
        (pl.col("close").max() > 1, "ROW", "cannot hold an aggregate"),
        (pl.col("close") > pl.col("close").mean(), "ROW", "cannot hold an aggregate"),
        (pl.col("close") > 1, "AGGREGATE", "must give one value"),
        (pl.col("close") + 1, "ROW", "gives Float64, not one true or false"),
        (pl.col("clse") > 1, "ROW", "Did you mean `close`"),
        (pl.col("symbol").cast(pl.Int64) > 1, "ROW", "Polars says"),
        (pl.col("close").map_batches(lambda _: 1 / 0, pl.Boolean), "ROW", "by zero"),
    ],
    ids=range(8),
)
def test_an_error_blocks_whatever_the_action(condition, type_, message):
    broken = DataQualityExpectation("broken", condition, type_, action="WARN")
    assert broken.run_check(PRICES).status == "ERROR"
    with pytest.raises(DataQualityCheckFailedError, match=message):
        broken.raise_or_warn()


@pytest.mark.filterwarnings("ignore::polars.exceptions.PolarsInefficientMapWarning")
def test_a_polars_window_or_function_is_a_row_condition():
    top = pl.col("close") == pl.col("close").max().over("symbol")
    mapped = pl.col("close").map_elements(lambda close: close > 127, pl.Boolean)
    results = expect(PRICES).expr(top).expr(mapped).expr(pl.lit(False)).evaluate().results
    assert [result.fails_count for result in results] == [1, 1, 4]


@BOTH_FORMS
@pytest.mark.parametrize("nulls", ["pass", "fail"])
def test_filters_part_the_rows_before_any_check(condition, nulls):
    high = DataQualityExpectation("high", condition, nulls=nulls)
    passing, failing = (
        PRICES.lazy().filter(each).collect()["close"].to_list()
        for each in (high.pass_filter, high.fail_filter)
    )
    assert (passing, failing) == (([130, None, 128], [120]) if nulls == "pass" else ([130, 128], [120, None]))


def test_a_filter_means_what_the_check_means():
    odd = DataQualityExpectation("odd", "N % 2 = -1 AND day > '2024-01-01'")
    frame = pl.DataFrame({"n": [-7, 7], "day": date(2024, 2, 1)})
    assert frame.filter(odd.pass_filter)["n"].to_list() == [-7]


@pytest.mark.parametrize(
    ("action", "kept", "held"),
    [("WARN", None, None), ("FAIL", None, None), ("DROP", 3, None), ("QUARANTINE", 3, 1)],
)
def test_keep_and_quarantine_filters(action, kept, held):
    high = DataQualityExpectation("high", "close > 127", action=action, tolerance={"rel": 0.25})
    assert high.run_check(PRICES).status == "PASS"
    filters = high.keep_filter, high.quarantine_filter
    assert [None if each is None else PRICES.filter(each).height for each in filters] == [kept, held]


def test_delta_live_tables_enforces_only_row_expectations_in_sql():
    node = SimpleNamespace(name="prices", is_dlt_managed=True)
    in_sql = DataQualityExpectation("high", "close > 127", action="FAIL")
    assert (in_sql.is_dlt_compatible, in_sql.is_ldp_compatible, in_sql.is_dlt_managed) == (True, True, False)
    with pytest.warns(DataQualityWarning):
        in_sql.run_check(PRICES, raise_or_warn=True, node=node)
    assert in_sql.is_dlt_managed and in_sql.is_ldp_managed
    for condition, type_ in [(pl.col("close") > 127, "ROW"), ("COUNT(*) > 50", "AGGREGATE")]:
        ours = DataQualityExpectation("ours", condition, type_, "FAIL", node=node)
        assert not ours.is_dlt_compatible and not ours.is_dlt_managed
        with pytest.raises(DataQualityCheckFailedError):
            ours.run_check(PRICES, raise_or_warn=True)


def test_variables_fill_fields_and_stay_values():
    variables = {
        "column": "close",
        "least": -1,
        "symbol": "it's",
        "all": ["B", "it's"],
        "action": "drop",
        "n": 2,
    }
    filled = DataQualityExpectation(
        "${vars.column} ok",
        "${vars.column} > 0-${vars.least} AND symbol <> '${vars.symbol}' AND symbol IN (${vars.all})",
        action="${vars.action}",
        tolerance={"abs": "${vars.n}"},
        variables=variables,
    )
    assert (filled.name, filled.action, filled.tolerance.abs) == ("close ok", "DROP", 2)
    assert filled.run_check(PRICES).fails_count == 2


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"name": ""}, "needs a `name`"),
        ({"type": "AGGREGATE", "action": "DROP"}, "no rows to drop"),
        ({"type": "AGGREGATE", "action": "QUARANTINE"}, "no rows to quarantine"),
        ({"type": "AGGREGATE", "tolerance": {"abs": 1}}, "takes no `tolerance`"),
        ({"type": "ROWS"}, "Did you mean `ROW`"),
        ({"action": "QUARANTEEN"}, "Did you mean `QUARANTINE`"),
        ({"expr": "__import__('os').getcwd()"}, "not allowed in a rule"),
        ({"expr": "a > ${vars.lest}", "variables": {"least": 1}}, "no variable `lest`. Did you mean `least`"),
        ({"expr": "a > ${vars.x}", "variables": {"x": "0 OR TRUE"}}, "is not a name or a number"),
    ],
)
def test_a_wrong_definition_is_refused(fields, message):
    with pytest.raises(CheckDefinitionError, match=message):
        DataQualityExpectation(**{"name": "x", "expr": "a > 0"} | fields)


@pytest.mark.parametrize(
    "given", [{}, {"abs": 1, "rel": 0.1}, {"abs": -1}, {"abs": 0.5}, {"rel": 5}, {"rel": -0.1}]
)
def test_a_wrong_tolerance_is_refused(given):
    with pytest.raises(CheckDefinitionError):
        ExpectationTolerance(**given)
    with pytest.raises(CheckDefinitionError, match="`tolerance`"):
        DataQualityExpectation("x", "a > 0", tolerance=given)
