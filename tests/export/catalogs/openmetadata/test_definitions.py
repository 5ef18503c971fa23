"""OpenMetadata runs the cases of its own definitions, so a rule gets one only where the verdicts agree."""

import importlib
import itertools
from dataclasses import replace
from uuid import uuid4

import polars as pl
import pytest

from lineagekit.model.quality.results import CheckResult, DatasetResults
from lineagekit.model.quality.rules import Rule, Tolerance
from lineagekit.quality.running import run_rules
from tests.support.openmetadata.guarded import RUN, guarded_document
from tests.support.openmetadata.quality import OURS, parameters

COLUMNS = {"email": "TEXT", "total": "DOUBLE", "n": "INT", "price": "DECIMAL", "a+b": "INT"}
ROWS = Rule("rows", "row_count", (), {"min": 1, "max": None})
FILLED = [Rule(f"filled_{name}", "not_null", (name,)) for name in COLUMNS]
UNIQUE = Rule("r", "unique", ("email",))
IN_SET = Rule("r", "values_in", ("email",), {"allowed": ["ä", "b"]})
RANGE = Rule("r", "range", ("n",), {"min": 0, "max": 9.5})


@pytest.fixture
def cases_of(server, catalog):
    server.add_table("wh", "db", "mart", "revenue", **COLUMNS)

    def push(*rules, **options):
        catalog.push(guarded_document(rules), skip=["tags", "contracts"], **options)
        return {case["displayName"]: case for case in server.all("testCase").values()}

    return push


def test_the_rules_that_get_a_built_in_definition(cases_of):
    cases = cases_of(ROWS, *FILLED, replace(UNIQUE, name="u"), replace(IN_SET, name="s"), RANGE)
    names = ("rows", "filled_n", "u", "s", "r")
    assert [(cases[name]["testDefinition"]["name"], parameters(cases[name])) for name in names] == [
        ("tableRowCountToBeBetween", {"minValue": "1"}),
        ("columnValuesToBeNotNull", {}),
        ("columnValuesToBeUnique", {}),
        ("columnValuesToBeInSet", {"allowedValues": '["ä", "b"]', "matchEnum": "true"}),
        ("columnValuesToBeBetween", {"minValue": "0", "maxValue": "9.5"}),
    ]


def test_the_rules_that_openmetadata_only_shows(server, cases_of):
    shown = {
        'unique(email, nulls="fail")': replace(UNIQUE, nulls="fail"),
        "unique(email, total)": replace(UNIQUE, columns=("email", "total")),
        "unique(total)": replace(UNIQUE, columns=("total",)),
        "unique(email)": replace(UNIQUE, severity="warn"),
        'values_in(email, allowed=["***"])': replace(IN_SET, params={"allowed": ["***"]}, fingerprint="1f"),
        'values_in(email, allowed=["a", 2])': replace(IN_SET, params={"allowed": ["a", 2]}),
        "range(n, exclusive_min=0)": replace(RANGE, params={"exclusive_min": 0}),
        "range(total, min=0)": Rule("r", "range", ("total",), {"min": 0}),
        "range(price, min=0.1)": Rule("r", "range", ("price",), {"min": 0.1}),
        'range(email, min="a")': Rule("r", "range", ("email",), {"min": "a"}),
        'regex(email, pattern="@")': Rule("r", "regex", ("email",), {"pattern": "@"}),
        'freshness(total, max_age="24h")': Rule("r", "freshness", ("total",), {"max_age": "24h"}),
        "total > 0": Rule("r", "expr", ("total",), {"expr": "total > 0"}),
        "not_null(a+b)": FILLED[-1],
        'not_null(email, tolerance={"abs": 2, "rel": null})': replace(FILLED[0], tolerance=Tolerance(abs=2)),
    }
    cases = cases_of(ROWS, *FILLED, *(replace(rule, name=text) for text, rule in shown.items()))
    assert {text: parameters(cases[text]) for text in shown} == {text: {"expression": text} for text in shown}
    assert server.all("testDefinition")[OURS]["testPlatforms"] == ["Other"]


@pytest.mark.parametrize(
    ("rule", "others"),
    [(UNIQUE, FILLED), (IN_SET, FILLED), (IN_SET, [ROWS]), (RANGE, FILLED), (RANGE, [ROWS])],
)
def test_a_rule_that_passes_nulls_or_an_empty_table_is_only_shown(cases_of, rule, others):
    assert cases_of(rule, *others)["r"]["testDefinition"]["name"] == OURS


def test_text_is_not_compared_by_a_warehouse_that_ignores_case(server, cases_of):
    server.table("wh.db.mart.revenue")["serviceType"] = "Mysql"
    assert cases_of(ROWS, UNIQUE)["r"]["testDefinition"]["name"] == OURS


def test_a_result_has_the_numbers_that_its_definition_charts(server, cases_of):
    rules = [ROWS, replace(UNIQUE, name="u"), replace(IN_SET, name="s"), RANGE]
    base = CheckResult("", "", (), "fail", "FAIL", observed=10, rows_count=10, fails_count=2, null_count=1)
    results = [replace(base, name=rule.name) for rule in rules]
    run = RUN.model_copy(update={"datasets": [DatasetResults(dataset="mart.revenue", results=results)]})
    cases = cases_of(*rules, *FILLED, results=run)
    sent = [server.store.results[cases[rule.name]["id"]][0]["testResultValue"] for rule in rules]
    assert [{found["name"]: found["value"] for found in values} for values in sent] == [
        {"rowCount": "10"},
        {"valueCount": "9", "uniqueCount": "7"},
        {"allowedValueCount": "7"},
        {"failedRows": "2"},
    ]


def passes_the_runner(case, frame):
    """Runs the SDK's own validator on SQLite."""
    import sqlalchemy as sql
    from metadata.generated.schema.tests.testCase import TestCase
    from metadata.profiler.processor.runner import QueryRunner
    from sqlalchemy.orm import Session

    types = {name: sql.String if name == "email" else sql.Integer for name in frame.columns}
    table = sql.Table("revenue", sql.MetaData(), *itertools.starmap(sql.Column, types.items()))
    name, reference = case["testDefinition"]["name"], {"id": uuid4(), "type": "testSuite"}
    level = "table" if name.startswith("table") else "column"
    module = importlib.import_module(f"metadata.data_quality.validations.{level}.sqlalchemy.{name}")
    kept = {key: case[key] for key in ("name", "entityLink", "parameterValues", "testDefinition")}
    engine = sql.create_engine("sqlite://")
    with Session(engine) as session:
        table.create(session.connection())
        for row in frame.to_dicts():
            session.execute(table.insert().values(row))
        validator = getattr(module, f"{name[0].upper()}{name[1:]}Validator")
        result = validator(
            QueryRunner(session, table, table), TestCase(**kept, testSuite=reference), 0
        ).run_validation()
    engine.dispose()
    return result.testCaseStatus.value == "Success"


@pytest.mark.sdk
@pytest.mark.parametrize("server", ["judged-by-sdk"], indirect=True)
@pytest.mark.parametrize("guards", [[ROWS], FILLED, [ROWS, *FILLED]], ids=["rows", "nulls", "both"])
def test_the_sdks_runner_passes_just_the_tables_that_we_pass(cases_of, guards):
    guards = [rule for rule in guards if {"total", "price"}.isdisjoint(rule.columns)]
    rules = [*guards, replace(UNIQUE, name="u"), replace(IN_SET, name="s"), RANGE]
    run = {name: case for name, case in cases_of(*rules).items() if case["testDefinition"]["name"] != OURS}
    rows = [("ä", 0, 1), ("b", 9, 1), ("B", 10, 1), ("b", -1, 1), (None, None, 1)]
    schema = {"email": pl.String, "n": pl.Int64, "a+b": pl.Int64}
    for chosen in (chosen for size in range(3) for chosen in itertools.combinations(rows, size)):
        frame = pl.DataFrame(list(chosen), schema, orient="row")
        ours = {result.name: result.status == "PASS" for result in run_rules(frame, rules).results}
        theirs = {name: passes_the_runner(case, frame) for name, case in run.items()}
        # Where a guard fails, that case is red in the catalog anyway.
        judged = run if all(ours[rule.name] for rule in guards) else run.keys() & {r.name for r in guards}
        assert {name: theirs[name] for name in judged} == {name: ours[name] for name in judged}, chosen
