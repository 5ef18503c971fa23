"""A rule has one test case, which keeps what people set on it and goes when the rule is pruned."""

from uuid import uuid4

import pytest

import lineagekit
from lineagekit.model.quality.rules import Rule
from tests.support.dbt_manifests import dbt_files, generic_test, model
from tests.support.failures import edit
from tests.support.openmetadata.guarded import RUN, guarded_document
from tests.support.openmetadata.quality import (
    OURS,
    TABLE,
    files,
    label,
    live_cases,
    parameters,
    push_twice,
    set_column_tags,
    set_fields,
)
from tests.support.openmetadata.server import LIMITED_TOKEN
from tests.support.openmetadata.shop import MART, dataset_in

CASES = "dataQuality/testCases"
NOT_NULL = {"name": "r", "kind": "not_null", "columns": ["n"]}
LENIENT = NOT_NULL | {"tolerance": {"abs": 5}}


def at_least(bound, **more):
    return {"name": "r", "kind": "range", "column": "n", "min": bound} | more


def only_case(server):
    (case,) = live_cases(server).values()
    return case


def curate(server):
    """Sets all that a person can on the only case."""
    settings = {
        "displayName": "Mine",
        "description": "Ask Ana.",
        "owners": [{"id": str(uuid4()), "type": "team"}],
        "tags": [label(server, "Ops.Paged")],
        "computePassedFailedRowCount": True,
        "dimensionColumns": ["m"],
    }
    set_fields(server, CASES, only_case(server), **settings)
    return settings


@pytest.mark.parametrize("version", ["1.7.7", "2.0.7"])
@pytest.mark.parametrize("limited", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "name", "expected"),
    [
        (at_least(0), at_least(1), "n.lineagekit_r", {"expression": "range(n, min=1)"}),
        (LENIENT, NOT_NULL, "n.lineagekit_r", {}),
        (LENIENT, NOT_NULL | {"columns": ["m"]}, "m.lineagekit_r", {}),
        ("n > 0", "n > 10", "lineagekit_n_10", {"expression": "n > 10"}),
    ],
    ids=["bound", "definition", "column", "name"],
)
def test_what_people_set_survives_a_change(server, push_contract, project, limited, old, new, name, expected):
    old, new = ({"kind": "expr", "expr": check} if isinstance(check, str) else check for check in (old, new))
    push_contract(old)
    settings = curate(server)
    catalog = lineagekit.OpenMetadataCatalog(server.url, token=LIMITED_TOKEN if limited else None)
    push_twice(server, catalog, project(files(new)), prune=True)
    case = only_case(server)
    assert (list(live_cases(server)), parameters(case)) == ([name], expected)
    assert {key: case.get(key) for key in settings} == settings


def test_a_dbt_test_hands_its_settings_on_as_its_bound_changes(server, catalog, project):
    people = model("people", "select 1 as id")
    for least in (0, 5, 9):
        test = generic_test("accepted_range", people, "id", min_value=least) | {"name": f"range_id__{least}"}
        root = project(dbt_files(people, test))
        push_twice(server, catalog, root, prune=least == 9)
        if least == 0:
            set_fields(server, CASES, only_case(server), description="Ask Ana.")
    case = only_case(server)
    assert (case["displayName"], case["description"]) == ("range_id__9", "Ask Ana.")


def test_settings_go_to_no_other_rule(server, push_contract):
    push_contract({"kind": "expr", "expr": "n > 0"})
    curate(server)
    push_contract({"kind": "expr", "expr": "n % 2 = 0"}, prune=True)
    assert "owners" not in only_case(server)


def test_what_a_case_inherits_does_not_become_its_own(server, push_contract):
    push_contract(NOT_NULL)
    inherited, own = label(server, "Ops.Column"), label(server, "Ops.Case")
    set_column_tags(server, inherited)
    owner = {"id": str(uuid4()), "type": "team", "inherited": True}
    set_fields(server, CASES, only_case(server), tags=[own, inherited], owners=[owner])
    push_contract(NOT_NULL | {"columns": ["m"]}, prune=True)
    assert (only_case(server)["tags"], only_case(server)["owners"]) == ([own], [])


def test_our_own_texts_stay_current(server, push_contract):
    push_contract({"kind": "expr", "expr": "n > 0", "description": "Old"})
    push_contract({"kind": "expr", "expr": "n >= 0", "description": "New"})
    case = only_case(server)
    assert (case["displayName"], case["description"]) == ("n >= 0", "New")


def test_a_rule_that_gains_a_tolerance_keeps_its_case(server, push_contract):
    push_contract(NOT_NULL)
    before = only_case(server)
    push_contract(LENIENT)
    after = only_case(server)
    assert [case["testDefinition"]["name"] for case in (before, after)] == ["columnValuesToBeNotNull", OURS]
    assert after["id"] == before["id"]


@pytest.mark.parametrize("version", ["1.7.7", "1.8.9", "2.0.7"])
def test_pruning_removes_only_ours_and_a_rule_that_returns_gets_its_case_back(server, push_contract):
    push_contract(NOT_NULL)
    case, settings = only_case(server), curate(server)
    theirs = {"name": "lineagekit_x", "testDefinition": "tableRowCountToBeBetween"}
    suite = {"testSuite": f"{TABLE}.testSuite"} if server.store.release < (1, 8) else {}
    server.curate("POST", CASES, body=theirs | suite | {"entityLink": f"<#E::table::{TABLE}>"})
    for options in ({}, {"prune": True, "skip": ["tests"]}):
        push_contract(**options)
        assert set(live_cases(server)) == {"n.lineagekit_r", "lineagekit_x"}
    push_contract(prune=True)
    assert set(live_cases(server)) == {"lineagekit_x"}
    push_contract(NOT_NULL)
    restored = live_cases(server)["n.lineagekit_r"]
    assert (restored["id"], restored["owners"]) == (case["id"], settings["owners"])


def test_the_cases_of_a_table_that_left_the_project_are_pruned(server, catalog, project):
    root = project(files(NOT_NULL))
    push_twice(server, catalog, root)
    edit(root, {"t.yaml": "name: u\nnamespace: raw\nschema: {n: integer}", "copy.sql": None})
    push_twice(server, catalog, root, prune=True)
    assert live_cases(server) == {}


def test_the_last_project_to_have_a_rule_prunes_its_case(server, push_contract):
    push_contract(NOT_NULL)
    push_contract(NOT_NULL, name="other")
    push_contract(prune=True)
    assert set(live_cases(server)) == {"n.lineagekit_r"}
    push_contract(name="other", prune=True)
    assert live_cases(server) == {}


def test_a_rule_moves_to_another_project(server, push_contract):
    push_contract(NOT_NULL)
    push_contract(prune=True)
    push_contract(NOT_NULL, name="other")
    assert set(live_cases(server)) == {"n.lineagekit_r"}


def test_a_case_stays_while_the_catalog_lacks_its_column(server, catalog, project):
    root = project(files(NOT_NULL))
    server.add_table("wh", "db", "raw", "t", n="INT", m="INT")
    push_twice(server, catalog, root)
    server.add_table("wh", "db", "raw", "t", m="INT")
    assert not catalog.push(lineagekit.from_project(root).to_document(), prune=True).ok
    assert set(live_cases(server)) == {"n.lineagekit_r"}


@pytest.mark.parametrize("version", ["1.7.7", "2.0.7"])
def test_a_column_with_a_dot(server, catalog):
    server.add_table("wh", "db", "mart", "revenue", **{"a.b": "TEXT"})
    document = guarded_document([Rule("email_not_null", "not_null", ("a.b",))])
    for _ in range(2):
        catalog.push(document, results=RUN, skip=["tags", "contracts"])
    (case,) = server.all("testCase").values()
    assert case["entityLink"] == f"<#E::table::{MART}::columns::a.b>"
    assert len(server.store.results[case["id"]]) == 1
    dataset_in(document, "mart.revenue").rules = ()
    catalog.push(document, prune=True, skip=["tags", "contracts"])
    assert live_cases(server) == {}
