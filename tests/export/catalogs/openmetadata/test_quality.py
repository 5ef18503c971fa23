from dataclasses import replace
from datetime import timedelta

import pytest

from lineagekit import LineageError
from lineagekit.model.datasets import Tag
from lineagekit.model.quality.rules import Rule
from tests.support.openmetadata.guarded import NOT_NULL, RUN, guarded_document
from tests.support.openmetadata.shop import MAPPINGS, MART, dataset_in

CONTRACT = f"{MART}.dataContract_lineagekit"
CASE = f"{MART}.email.lineagekit_email_not_null"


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


def test_rules_whose_names_look_alike_get_a_case_each(shop, catalog):
    names = ["a.b", "a::b", "a_b", 'a>"b', "a" * 300]
    assert catalog.push(guarded_document([replace(NOT_NULL, name=name) for name in names])).ok
    assert sorted(case["displayName"] for case in shop.all("testCase").values()) == sorted(names)


def test_a_rule_on_a_column_that_the_catalog_lacks_is_reported(shop, catalog):
    (failure,) = catalog.push(guarded_document([Rule("r", "unique", ("gone",)), NOT_NULL])).failures
    assert "no column `gone`" in failure and set(shop.all("testCase")) == {CASE}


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


def test_the_results_of_another_project_are_refused(shop, catalog):
    with pytest.raises(LineageError, match="project `other`, not `shop`"):
        catalog.push(guarded_document(), results=RUN.model_copy(update={"project": "other"}))
    assert shop.writes() == []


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
    assert catalog.apply(plan).ok
    total, email = shop.table(MART)["columns"]
    assert (labels(total), len(labels(email))) == ([], 2)


def test_a_tag_is_taken_back_if_the_columns_move_as_it_is_sent(shop, catalog):
    def reorder(request, serve):
        if b"/columns/0/tags/-" in request.body:
            shop.add_table("wh", "db", "mart", "revenue", total="DOUBLE", email="TEXT")
        return serve()

    shop.interfere = reorder
    (failure,) = catalog.push(guarded_document()).failures
    assert "columns changed during the push" in failure
    assert [column["tags"] for column in shop.table(MART)["columns"]] == [[], []]
    assert catalog.push(guarded_document()).ok
    assert [len(column["tags"]) for column in shop.table(MART)["columns"]] == [0, 2]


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


@pytest.mark.parametrize("version", ["1.6.13", "0.13.2"])
def test_an_older_server_is_named(server, catalog, version):
    with pytest.raises(LineageError, match=f"runs OpenMetadata {version}, and lineagekit needs 1.7 or later"):
        catalog.push(guarded_document(), create_missing=True)
    assert server.writes() == []
