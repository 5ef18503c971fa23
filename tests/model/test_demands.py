import pytest

from lineagekit.model.quality.demands import demand
from lineagekit.model.quality.rules import Rule
from lineagekit.quality.rules.definitions import to_rule
from lineagekit.quality.rules.kinds import KINDS

X = {"column": "x"}
CASES = [
    ("row_count", {"min": 1, "max": 9}, "The number of rows is at least 1 and at most 9."),
    ("row_count", {"must": {"between": [1, 9]}}, "The number of rows is above 1 and below 9."),
    ("not_null", {"columns": ["x", "y"]}, "`x`, `y` are never null."),
    ("not_null", {**X, "path": ["[]", "price"]}, "`x[].price` is never null."),
    ("unique", {"columns": ["x", "y"]}, "No two rows have the same `x`, `y`."),
    ("values_in", {**X, "allowed": ["a", "b"], "nulls": "fail"}, '`x` is one of `"a"`, `"b"`. A null fails.'),
    ("values_not_in", {**X, "forbidden": [0, None]}, "`x` is none of `0`, `null`."),
    ("freshness", {**X, "max_age": "24h"}, "The newest `x` is at most `24h` old."),
    ("range", {**X, "exclusive_min": 0, "max": 8765}, "`x` is above 0 and at most 8765."),
    ("range", {**X, "min": 0, "tolerance": {"abs": 1}}, "`x` is at least 0. Up to 1 row may break this."),
    (
        "regex",
        {**X, "pattern": "^a", "tolerance": {"rel": 0.07}},
        "`x` has a match of `^a`. Up to 7% of the rows may break this.",
    ),
    ("expr", {"expr": "x > y"}, "`x > y` holds for each row."),
    ("expr", {"expr": "SUM(x) > 0", "type": "AGGREGATE"}, "`SUM(x) > 0` holds for the table as a whole."),
    ("length", {**X, "max": 3}, "The length of `x` is at most 3."),
    (
        "unique_items",
        {**X, "must": {"<": 5}, "unit": "percent"},
        "No list in `x` holds an item twice. The percentage of rows that break this must be below 5.",
    ),
    ("multiple_of", {**X, "factor": 5}, "`x` is a multiple of 5."),
    (
        "parses_as",
        {**X, "type": "date", "format": "%Y%m%d"},
        "`x` can be read as `date` in the format `%Y%m%d`.",
    ),
    ("parses_as", {**X, "fits": ["int8"]}, "`x` fits `int8`."),
    ("foreign_key", {**X, "dataset": "t", "references": ["id"]}, "Each `x` is found in `id` of `t`."),
    (
        "sql",
        {"query": "SELECT MAX(x) FROM {object}", "must": {"not_between": [1, 2]}},
        "The result of `SELECT MAX(x) FROM {object}` is either at most 1 or at least 2.",
    ),
]


@pytest.mark.parametrize(("kind", "arguments", "words"), CASES)
def test_a_rule_says_what_it_demands(kind, arguments, words):
    assert demand(to_rule({"kind": kind, **arguments})) == words


def test_every_kind_has_a_case():
    assert {kind for kind, _, _ in CASES} == set(KINDS)


@pytest.mark.parametrize(
    ("params", "words"),
    [
        (
            {"engine": "dbt", "test": "at_least", "arguments": {"n": 3}, "where": "day > 5"},
            "The test `at_least` on `x` passes, with `n` = `3`. Only rows where `day > 5` are checked.",
        ),
        ({"engine": "dbt", "query": "SELECT 1", "where": None}, "`SELECT 1` finds no rows."),
        ({"reason": "It is Soda's.", "implementation": "avg(x) < 9"}, "This holds on `x`: `avg(x) < 9`."),
    ],
)
def test_another_tools_rule_says_what_is_known_of_it(params, words):
    assert demand(Rule("r", "custom", ("x",), params)) == words


def test_a_secret_stays_hidden():
    rule = to_rule({"kind": "values_not_in", "column": "password", "forbidden": ["hunter2222"]})
    assert demand(rule) == '`password` is none of `"***"`.'


def test_a_saved_rule_that_lacks_its_arguments_is_still_worded():
    assert demand(Rule("r", "regex", ("x",))) == "A `regex` check with `{}` passes."
