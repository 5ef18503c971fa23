"""What release 0.1 pushed, which kept no record, becomes ours with nothing lost or doubled.

The fixture holds the writes of its pushes of `RELEASED`, one after the other, to an empty stand-in.
"""

import json
from pathlib import Path

import pytest

from tests.support.failures import edit
from tests.support.openmetadata.quality import (
    COPY,
    OURS,
    TABLE,
    files,
    label,
    live_cases,
    push_twice,
    set_column_tags,
    set_fields,
    tags_on,
)

WRITES = Path(__file__).parents[3] / "fixtures" / "v1" / "openmetadata_quality.json"
FILLED = {"name": "filled", "kind": "not_null", "columns": ["n"]}
DROPPED = {"name": "dropped", "kind": "unique", "columns": ["m"]}
CHECKS = [
    FILLED | {"tolerance": {"abs": 5}},
    {"name": "rows", "kind": "row_count", "min": 1},
    {"name": "known", "kind": "values_in", "column": "m", "allowed": [1, 2]},
    {"name": "positive", "kind": "expr", "expr": "n > 0", "description": "It counts things."},
]
TERMS = {"n": {"tags": ["gold", "Finance.Audited"]}, "version": "1.0.0"}
RELEASED = [files(FILLED, DROPPED, tags=["silver"], **TERMS), files(*CHECKS, **TERMS)]
IN_USE = {"lineagekit_filled", "lineagekit_rows", "m.lineagekit_known", "lineagekit_positive"}
LEFT_BEHIND = {"n.lineagekit_filled", "m.lineagekit_dropped"}
TAGS = {"lineagekit.gold", "Finance.Audited"}


@pytest.fixture(autouse=True)
def released(server):
    for method, path, body in json.loads(WRITES.read_text()):
        server.curate(method, path, body=body)
    assert set(live_cases(server)) == IN_USE | LEFT_BEHIND


def test_a_push_keeps_every_case_and_stops_the_runner_where_it_would_differ(server, push_contract):
    set_fields(server, "dataQuality/testCases", live_cases(server)["m.lineagekit_known"], description="Mine")
    ids = {name: case["id"] for name, case in live_cases(server).items()}
    report = push_contract(*CHECKS, **TERMS)
    changed = [change.name for change in report.changes if change.action != "keep" and change.kind != "edge"]
    assert [name for name in changed if "lineagekit" in name] == [f"{TABLE}.m.lineagekit_known"]
    assert {name: case["id"] for name, case in live_cases(server).items()} == ids
    known = live_cases(server)["m.lineagekit_known"]
    assert (known["testDefinition"]["name"], known["description"]) == (OURS, "Mine")
    assert tags_on(server) == ({"lineagekit.silver"}, TAGS)


@pytest.mark.parametrize("at_once", [True, False])
def test_pruning_removes_what_it_left_behind(server, push_contract, at_once):
    push_contract(*CHECKS, **TERMS, prune=at_once)
    push_contract(*CHECKS, **TERMS, prune=True)
    assert (set(live_cases(server)), tags_on(server)) == (IN_USE, (set(), TAGS))
    push_contract(prune=True)
    assert (live_cases(server), tags_on(server), tags_on(server, COPY)[1]) == ({}, (set(), set()), set())


def test_a_suggestion_that_may_be_a_connectors_stays(server, push_contract):
    set_column_tags(server, *server.table(TABLE)["columns"][0]["tags"], label(server, "Ops.Hot", "Suggested"))
    push_contract(prune=True)
    assert tags_on(server)[1] == {"Finance.Audited", "Ops.Hot"}


def test_its_contract_follows_the_file(server, push_contract):
    push_contract(version="2.0.0")
    (contract,) = server.all("dataContract").values()
    assert "Version: 2.0.0" in contract["description"]


def test_nothing_goes_that_a_project_with_no_record_may_have(server, push_contract):
    server.curate("PUT", "pipelines", body={"name": "other", "service": "lineagekit"})
    push_contract(*CHECKS, **TERMS, prune=True)
    assert "m.lineagekit_dropped" in live_cases(server) and tags_on(server)[0] == {"lineagekit.silver"}
    push_contract(DROPPED, name="other")
    push_contract(*CHECKS, **TERMS, prune=True)
    assert (set(live_cases(server)), tags_on(server)[0]) == (IN_USE | {"m.lineagekit_dropped"}, set())


def test_nothing_goes_while_its_contract_cannot_be_read(server, catalog, project):
    root = project(RELEASED[-1])
    edit(root, {"t.yaml": "name: ["})
    push_twice(server, catalog, root, prune=True)
    assert (set(live_cases(server)), tags_on(server)[1]) == (IN_USE | LEFT_BEHIND, TAGS)
    push_twice(server, catalog, project(RELEASED[-1]), prune=True)
    assert set(live_cases(server)) == IN_USE
