from dataclasses import replace
from datetime import timedelta

import pytest

from lineagekit import LineageError
from lineagekit.model.datasets import Tag
from lineagekit.model.quality.results import CheckResult, DatasetResults
from lineagekit.model.quality.rules import Rule, Tolerance
from tests.support.openmetadata.guarded import NOT_NULL, RUN, guarded_document
from tests.support.openmetadata.shop import MAPPINGS, MART, dataset_in

CONTRACT = f"{MART}.dataContract_lineagekit"
CASE = f"{MART}.email.lineagekit_email_not_null"
OURS = "lineagekitRule"


def labels(holder):
    return [(label["tagFQN"], label["state"]) for label in holder["tags"]]


def results_of(server, kind, fqn):
    return server.store.results.get(server.all(kind)[fqn]["id"], [])


def contact_document():
    document = guarded_document()
    dataset_in(document, "mart.revenue").column("email").tags = (Tag("Contact.Email"),)
    return document


def confirm_tag(server, tag, **classification):
    server.curate(
        "PUT", "classifications", body={"name": "Contact", "description": "Theirs", **classification}
    )
    server.curate("PUT", "tags", body={"name": tag, "classification": "Contact", "description": "Theirs"})
    label = {
        "tagFQN": f"Contact.{tag}",
        "source": "Classification",
        "labelType": "Manual",
        "state": "Confirmed",
    }
    patch = [{"op": "add", "path": "/columns/0/tags/-", "value": label}]
    server.curate("PATCH", "tables", server.table(MART)["id"], body=patch)


DEFINITIONS = [
    (Rule("n", "unique", ("email",), nulls="fail"), OURS, {"expression": 'unique(email, nulls="fail")'}),
    (Rule("a", "row_count", (), {"min": 1, "max": None}), "tableRowCountToBeBetween", {"minValue": "1"}),
    (Rule("b", "not_null", ("EMAIL",)), "columnValuesToBeNotNull", {}),
    (
        Rule("h", "values_in", ("email",), {"allowed": ["***"]}, fingerprint="1f"),
        OURS,
        {"expression": 'values_in(email, allowed=["***"])'},
    ),
    (Rule("c", "unique", ("email",)), "columnValuesToBeUnique", {}),
    (
        Rule("d", "values_in", ("email",), {"allowed": ["ä", 2]}),
        "columnValuesToBeInSet",
        {"allowedValues": '["ä", 2]', "matchEnum": "true"},
    ),
    (
        Rule("e", "range", ("total",), {"min": 0, "max": 9.5}),
        "columnValuesToBeBetween",
        {"minValue": "0", "maxValue": "9.5"},
    ),
    (Rule("f", "regex", ("email",), {"pattern": "@"}), "columnValuesToMatchRegex", {"regex": "@"}),
    (Rule("g", "unique", ("email", "total")), OURS, {"expression": "unique(email, total)"}),
    (
        Rule("h", "freshness", ("total",), {"max_age": "24h"}),
        OURS,
        {"expression": 'freshness(total, max_age="24h")'},
    ),
    (Rule("i", "expr", ("total",), {"expr": "total > 0"}), OURS, {"expression": "total > 0"}),
    (
        Rule("j", "range", ("total",), {"exclusive_min": 0}),
        OURS,
        {"expression": "range(total, exclusive_min=0)"},
    ),
    (
        Rule("k", "range", ("total",), {"min": "2026-01-01"}),
        OURS,
        {"expression": 'range(total, min="2026-01-01")'},
    ),
    (
        Rule("l", "not_null", ("email",), tolerance=Tolerance(abs=2)),
        OURS,
        {"expression": 'not_null(email, tolerance={"abs": 2, "rel": null})'},
    ),
]


def test_a_built_in_definition_stands_in_only_where_it_would_judge_alike(shop, catalog):
    assert catalog.push(guarded_document([rule for rule, *_ in DEFINITIONS])).ok
    assert {
        case["displayName"]: [
            case["testDefinition"]["name"],
            {p["name"]: p["value"] for p in case["parameterValues"]},
        ]
        for case in shop.all("testCase").values()
    } == {rule.name: expected for rule, *expected in DEFINITIONS}
    assert shop.all("testDefinition")[OURS]["testPlatforms"] == ["Other"]


def test_rules_whose_names_look_alike_get_a_case_each(shop, catalog):
    names = ["a.b", "a::b", "a_b", 'a>"b', "a" * 300]
    assert catalog.push(guarded_document([replace(NOT_NULL, name=name) for name in names])).ok
    assert sorted(case["displayName"] for case in shop.all("testCase").values()) == sorted(names)


def test_a_rule_on_a_column_that_the_catalog_lacks_is_reported(shop, catalog):
    (failure,) = catalog.push(guarded_document([Rule("r", "unique", ("gone",)), NOT_NULL])).failures
    assert "no column `gone`" in failure and set(shop.all("testCase")) == {CASE}


def test_a_changed_rule_updates_its_case_and_keeps_a_curators_name(shop, catalog):
    catalog.push(guarded_document([Rule("r", "range", ("total",), {"min": 0})]))
    (case,) = shop.all("testCase").values()
    shop.curate(
        "PATCH",
        "dataQuality/testCases",
        case["id"],
        body=[{"op": "add", "path": "/displayName", "value": "Mine"}],
    )
    catalog.push(guarded_document([Rule("r", "range", ("total",), {"min": 5})]))
    (case,) = shop.all("testCase").values()
    assert (case["parameterValues"], case["displayName"]) == ([{"name": "minValue", "value": "5"}], "Mine")


def test_a_case_that_a_curator_deleted_stays_deleted(shop, catalog):
    catalog.push(guarded_document())
    shop.curate("DELETE", "dataQuality/testCases/name", CASE)
    report = catalog.push(guarded_document(), results=RUN)
    assert report.ok and shop.all("testCase")[CASE]["deleted"] and "soft-deleted" in report.notes[0]


def test_results_arrive_once_for_each_run(shop, catalog):
    later = RUN.model_copy(update={"started_at": RUN.started_at + timedelta(days=1)})
    for run in (RUN, RUN, later):
        assert catalog.push(guarded_document(), results=run).ok
    _, first = results_of(shop, "testCase", CASE)
    assert first == {
        "timestamp": 1767312000000,
        "testCaseStatus": "Failed",
        "result": "3 nulls",
        "testResultValue": [{"name": "nullCount", "value": "3"}],
        "failedRows": 3,
        "passedRows": 7,
        "testCaseFQN": CASE,
    }
    outcomes = [
        (row["contractExecutionStatus"], row["result"]) for row in results_of(shop, "dataContract", CONTRACT)
    ]
    assert outcomes == [("Failed", "0 of 1 checks passed. Not passed: email_not_null.")] * 2


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        ({"status": "PASS"}, "Success"),
        ({"status": "FAIL", "severity": "warn"}, "PartialSuccess"),
        ({"status": "ERROR"}, "Aborted"),
        ({"status": "PASS", "name": "the rule did not run, only this"}, "PartialSuccess"),
    ],
)
def test_a_contracts_result(shop, catalog, outcome, expected):
    run = RUN.model_copy(deep=True)
    run.datasets[0].results[0] = replace(run.datasets[0].results[0], **outcome)
    catalog.push(guarded_document(), results=run)
    assert [row["contractExecutionStatus"] for row in results_of(shop, "dataContract", CONTRACT)] == [
        expected
    ]


def test_a_result_has_the_numbers_that_its_definition_charts(shop, catalog):
    rules = [rule for rule, *_ in DEFINITIONS if rule.name in "acdef"]
    checks = {"a": {"observed": 10, "fails_count": None}}
    base = CheckResult("", "", (), "fail", "FAIL", observed=2, rows_count=10, fails_count=2, null_count=1)
    results = [replace(base, name=rule.name, **checks.get(rule.name, {})) for rule in rules]
    run = RUN.model_copy(update={"datasets": [DatasetResults(dataset="mart.revenue", results=results)]})
    catalog.push(guarded_document(rules), results=run)
    assert {
        fqn[-1]: {
            found["name"]: found["value"] for found in results_of(shop, "testCase", fqn)[0]["testResultValue"]
        }
        for fqn in shop.all("testCase")
    } == {
        "a": {"rowCount": "10"},
        "c": {"valueCount": "9", "uniqueCount": "7"},
        "d": {"allowedValueCount": "7"},
        "e": {"failedRows": "2"},
        "f": {"likeCount": "7"},
    }


def test_the_results_of_another_project_are_refused(shop, catalog):
    with pytest.raises(LineageError, match="project `other`, not `shop`"):
        catalog.push(guarded_document(), results=RUN.model_copy(update={"project": "other"}))
    assert shop.writes() == []


def test_a_contract_follows_its_file_and_keeps_its_status(shop, catalog):
    catalog.push(guarded_document())
    contract = shop.all("dataContract")[CONTRACT]
    assert [(c["name"], c["dataType"], c.get("constraint")) for c in contract["schema"]] == [
        ("email", "STRING", "NOT_NULL"),
        ("total", "DOUBLE", None),
    ]
    assert "qualityExpectations" not in contract
    shop.curate(
        "PATCH",
        "dataContracts",
        contract["id"],
        body=[{"op": "add", "path": "/entityStatus", "value": "Approved"}],
    )
    catalog.push(guarded_document(version="2.0.0"))
    contract = shop.all("dataContract")[CONTRACT]
    assert "Version: 2.0.0" in contract["description"] and contract["entityStatus"] == "Approved"


def test_anothers_contract_is_left_alone(shop, catalog):
    shop.curate(
        "PUT",
        "dataContracts",
        body={"name": "theirs", "entity": {"id": shop.table(MART)["id"], "type": "table"}},
    )
    report = catalog.push(guarded_document(), results=RUN)
    assert report.ok and "has the contract `theirs`" in report.notes[0]
    assert not [path for _, path in shop.writes() if "dataContracts" in path]


def test_tags_are_suggested_beside_a_curators(shop, catalog):
    confirm_tag(shop, "Phone")
    assert catalog.push(contact_document()).ok
    assert labels(shop.table(MART)["columns"][0]) == [
        ("Contact.Phone", "Confirmed"),
        ("Contact.Email", "Suggested"),
    ]
    assert labels(shop.table(MART)) == [("lineagekit.gold", "Suggested")]
    assert shop.all("classification")["Contact"]["description"] == "Theirs"


def test_a_confirmed_tag_stays_confirmed_in_any_case(shop, catalog):
    confirm_tag(shop, "EMAIL")
    assert catalog.push(contact_document()).ok
    assert labels(shop.table(MART)["columns"][0]) == [("Contact.EMAIL", "Confirmed")]


def test_a_tag_that_a_curators_excludes_is_not_suggested(shop, catalog):
    confirm_tag(shop, "Phone", mutuallyExclusive=True)
    report = catalog.push(contact_document())
    assert report.ok and "Contact.Phone excludes it" in report.notes[0]
    assert labels(shop.table(MART)["columns"][0]) == [("Contact.Phone", "Confirmed")]


def test_nested_tags(shop, catalog):
    document = guarded_document()
    dataset_in(document, "mart.revenue").column("total").tags = (
        Tag("Finance.Money.Gross"),
        Tag("Finance.Money"),
    )
    assert catalog.push(document).ok
    assert [name for name, _ in labels(shop.table(MART)["columns"][1])] == [
        "Finance.Money.Gross",
        "Finance.Money",
    ]
    assert {change.action for change in catalog.plan(document).changes} == {"keep"}


def test_a_tag_never_lands_on_a_column_that_took_anothers_place(shop, catalog):
    plan = catalog.plan(guarded_document())
    shop.add_table("wh", "db", "mart", "revenue", total="DOUBLE", email="TEXT")
    assert not catalog.apply(plan).ok
    assert [column["tags"] for column in shop.table(MART)["columns"]] == [[], []]


def test_parts_can_be_skipped(shop, catalog):
    report = catalog.push(guarded_document(), results=RUN, skip=["tags", "tests", "contracts"])
    assert {change.kind for change in report.changes} == {"table", "pipelineService", "pipeline", "edge"}
    with pytest.raises(LineageError, match="`edges` cannot be skipped"):
        catalog.plan(guarded_document(), skip=["edges"])


@pytest.mark.parametrize(
    ("version", "skipped"),
    [
        ("1.7.7", ["has no contracts"]),
        ("1.8.9", ["has no contract results"]),
        ("1.12.0-SNAPSHOT", []),
        ("2.0.7", []),
    ],
)
def test_what_a_server_lacks_is_skipped_and_said(server, catalog, skipped):
    report = catalog.push(guarded_document(), results=RUN, create_missing=True)
    assert report.ok and server.mappings() == MAPPINGS
    assert all(words in note for words, note in zip(skipped, report.notes, strict=True))
    assert len(results_of(server, "testCase", CASE)) == 1
    server.received.clear()
    assert catalog.push(guarded_document(), results=RUN, create_missing=True, prune=True).ok
    assert server.writes() == []
