"""A suggestion of ours goes when it is pruned, and stays away once a person has removed it."""

import pytest

import lineagekit
from tests.support.openmetadata.quality import COPY, TABLE, files, label, push_twice, set_column_tags, tags_on
from tests.support.openmetadata.server import LIMITED_TOKEN

GOLD, AUDITED = "lineagekit.gold", "Finance.Audited"
BOTH = {"tags": ["gold", AUDITED]}


@pytest.mark.parametrize("version", ["1.7.7", "2.0.7"])
def test_pruning_takes_ours_with_no_more_than_the_right_to_edit_tags(server, project):
    catalog = lineagekit.OpenMetadataCatalog(server.url, token=LIMITED_TOKEN)
    push_twice(server, catalog, project(files(n=BOTH, tags=["gold"])))
    for options in ({}, {"prune": True, "skip": ["tags"]}):
        push_twice(server, catalog, project(files()), **options)
        assert tags_on(server) == ({GOLD}, {GOLD, AUDITED})
    push_twice(server, catalog, project(files()), prune=True)
    assert tags_on(server) == tags_on(server, COPY) == (set(), set())
    push_twice(server, catalog, project(files(n=BOTH)))
    assert tags_on(server, COPY)[1] == {GOLD, AUDITED}


def test_pruning_leaves_what_a_connector_suggested_first(server, push_contract):
    push_contract()
    set_column_tags(server, label(server, AUDITED, "Suggested"), label(server, "Ops.Hot", "Suggested"))
    push_contract(n=BOTH)
    push_contract(prune=True)
    assert tags_on(server)[1] == {AUDITED, "Ops.Hot"}


def test_pruning_leaves_what_a_person_confirmed(server, push_contract):
    push_contract(n=BOTH)
    set_column_tags(server, label(server, AUDITED), label(server, GOLD, "Suggested"))
    push_contract(prune=True)
    assert tags_on(server)[1] == {AUDITED}


def test_one_that_is_confirmed_after_the_plan_stays(server, catalog, push_contract, project):
    push_contract(n=BOTH)
    plan = catalog.plan(lineagekit.from_project(project(files())).to_document(), prune=True)
    set_column_tags(server, label(server, GOLD, "Suggested"), label(server, AUDITED))
    assert catalog.apply(plan).ok and tags_on(server)[1] == {AUDITED}


@pytest.mark.parametrize("first", ["shop", "other"])
def test_the_last_project_to_have_a_tag_prunes_it(server, push_contract, first):
    for name in ("shop", "other"):
        push_contract(n=BOTH, name=name)
    push_contract(name=first, prune=True)
    assert tags_on(server)[1] == {GOLD, AUDITED}
    for name in ("other", "shop"):
        push_contract(name=name, prune=True)
    assert tags_on(server)[1] == set()


def test_one_that_a_person_removed_stays_removed(server, push_contract):
    push_contract(n=BOTH)
    set_column_tags(server, label(server, GOLD, "Suggested"))
    (note,) = push_contract(n=BOTH).notes
    assert note == f"{AUDITED} is not suggested for `n` of {TABLE}, because someone removed it."
    push_contract(prune=True)
    push_contract(n=BOTH)
    assert (tags_on(server)[1], tags_on(server, COPY)[1]) == ({GOLD}, {GOLD, AUDITED})


def test_a_column_that_a_connector_retyped_gets_its_tags_again(server, push_contract):
    server.add_table("wh", "db", "raw", "t", n="INT", m="INT")
    push_contract(n=BOTH)
    server.add_table("wh", "db", "raw", "t", n="BIGINT", m="INT")
    assert tags_on(server)[1] == set()
    push_contract(n=BOTH)
    assert tags_on(server)[1] == {GOLD, AUDITED}


def test_a_column_that_comes_back_gets_its_tags_again(server, catalog, push_contract, project):
    server.add_table("wh", "db", "raw", "t", n="INT", m="INT")
    push_contract(n=BOTH)
    server.add_table("wh", "db", "raw", "t", m="INT")
    catalog.push(lineagekit.from_project(project(files(n=BOTH))).to_document())
    server.add_table("wh", "db", "raw", "t", n="INT", m="INT")
    push_contract(n=BOTH)
    assert tags_on(server)[1] == {GOLD, AUDITED}


def test_a_table_that_is_made_anew_gets_its_tags_again(server, push_contract):
    push_contract(n=BOTH)
    del server.store.entities[server.table(TABLE)["id"]]
    server.store.edges = {ends: edge for ends, edge in server.store.edges.items() if ends[0] == ends[1]}
    server.add_table("wh", "db", "raw", "t", n="BIGINT", m="BIGINT")
    push_contract(n=BOTH, skip=["contracts"])
    assert tags_on(server)[1] == {GOLD, AUDITED}


def test_a_refused_tag_is_not_taken_for_a_removed_one(server, catalog, push_contract, project):
    server.interfere = lambda request, serve: (403, {}) if b"/tags/-" in request.body else serve()
    document = lineagekit.from_project(project(files(n=BOTH))).to_document()
    assert not catalog.push(document, create_missing=True).ok
    server.interfere = lambda request, serve: serve()
    push_contract(n=BOTH)
    assert tags_on(server)[1] == {GOLD, AUDITED}


def test_tags_follow_our_own_table_as_its_columns_change(server, catalog, project):
    for columns in ("n, m", "m, n", "m, CAST(n AS TEXT) AS n", "m", "m, n"):
        sql = f"CREATE TABLE main.copy AS SELECT {columns} FROM raw.t"
        push_twice(server, catalog, project(files(n={"tags": ["gold"]}) | {"copy.sql": sql}), prune=True)
        tagged = [column["name"] for column in server.table(COPY)["columns"] if column["tags"]]
        assert tagged == ["n"] * (columns != "m")
