"""A version keeps what the document that was pushed could not read."""

import pytest

import lineagekit
from tests.support.failures import CHANGE, FAILURES, PROJECT, dbt_project, edit, lineage_in


def push(service, root):
    return service.push("shop", lineagekit.from_project(root).to_document()).raise_for_status().json()


def current(service):
    return lineage_in(service.json("/projects/shop/versions/current"))


@pytest.mark.parametrize("failure", FAILURES)
def test_nothing_is_lost(on_sqlite, project, failure):
    root = project(PROJECT)
    push(on_sqlite, root)
    before = current(on_sqlite)
    edit(root, FAILURES[failure])
    assert push(on_sqlite, root)["warnings"][0]["code"] == "kept-lineage"
    assert not push(on_sqlite, root)["created"]
    assert current(on_sqlite) == before


def test_changes_and_deletions_arrive_beside_an_error(service, project):
    root = project(PROJECT)
    push(service, root)
    edit(root, FAILURES["an unset variable"] | CHANGE | {"sql/star.sql": None})
    push(service, root)
    clean = {name: text for name, text in (PROJECT | CHANGE).items() if name != "sql/star.sql"}
    expected = lineagekit.from_project(project(clean, "clean")).to_document()
    assert current(service) == lineage_in(expected.model_dump(mode="json"))


def test_uncompiled_models(cli, on_sqlite, project):
    root = project(dbt_project())
    push(on_sqlite, root)
    before = current(on_sqlite)
    edit(root, dbt_project(compiled=[]))
    outcome = cli("push", "service", root, "--url", on_sqlite.url)
    assert (outcome.code, "note: Kept main.one, main.two" in outcome.err) == (0, True)
    assert current(on_sqlite) == before
