"""`PII` and `Tier` allow one tag on a column, and only `PII.Sensitive` masks samples."""

import json

import pytest

import lineagekit

SENSITIVE, HARMLESS = "PII.Sensitive", "PII.NonSensitive"
LABEL, COPY = "wh.db.main.labels", "wh.db.main.copy"
SQL = """CREATE TABLE main.labels AS SELECT a || b AS label FROM raw.people;
CREATE TABLE main.copy AS SELECT label FROM main.labels"""


@pytest.fixture
def push(catalog, project):
    def run(a, b=(), table=(), prune=False):
        fields = [
            {"name": name, "type": "string", "tags": list(tags)} for name, tags in {"a": a, "b": b}.items()
        ]
        contract = {"name": "people", "namespace": "raw", "schema": fields, "tags": list(table)}
        settings = 'name = "shop"\nservice = "wh"\ndatabase = "db"\ncontracts = ["*.yaml"]'
        root = project({"lineagekit.toml": settings, "a.sql": SQL, "people.yaml": json.dumps(contract)})
        document = lineagekit.from_project(root).to_document()
        report = catalog.push(document, create_missing=True, prune=prune)
        assert report.ok
        assert {change.action for change in catalog.plan(document, prune=prune).changes} == {"keep"}
        return report

    return run


def tags(server, fqn):
    return {label["tagFQN"] for label in server.table(fqn)["columns"][0]["tags"]}


def set_label(server, tag, state, label_type="Automated"):
    classification, name = tag.split(".")
    server.curate("PUT", "tags", body={"name": name, "classification": classification, "description": "-"})
    label = {"tagFQN": tag, "source": "Classification", "labelType": label_type, "state": state}
    patch = [{"op": "add", "path": "/columns/0/tags", "value": [label]}]
    server.curate("PATCH", "tables", server.table(LABEL)["id"], body=patch)


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ([HARMLESS], [SENSITIVE], {SENSITIVE}),
        (["pii.none"], ["pii.SENSITIVE"], {SENSITIVE}),
        ([HARMLESS], ["pii"], {SENSITIVE, "lineagekit.pii"}),
        (["PII.Email"], ["pii_email"], {SENSITIVE, "lineagekit.pii_email"}),
        ([HARMLESS], [], set()),
        (["PII.None"], ["pii.nonsensitive"], {HARMLESS}),
        (["Tier.Tier3"], ["tier.tier1"], {"Tier.Tier1"}),
    ],
)
def test_the_most_sensitive_wins(server, push, a, b, expected):
    push(a, b)
    assert tags(server, LABEL) == tags(server, COPY) == expected
    built_in = {name for name in server.all("tag") if name.startswith("PII.")}
    assert built_in == {SENSITIVE, HARMLESS, "PII.None"}


def test_a_personal_table_is_masked(server, push):
    push([], table=["pii", HARMLESS])
    labels = server.table("wh.db.raw.people")["tags"]
    assert {label["tagFQN"] for label in labels} == {SENSITIVE, "lineagekit.pii"}


@pytest.mark.parametrize("earlier", ["PII.Email", HARMLESS])
def test_an_earlier_suggestion_gives_way(server, push, earlier):
    push([])
    set_label(server, earlier, "Suggested")
    push([SENSITIVE])
    assert tags(server, LABEL) == {SENSITIVE}


def test_sensitive_gives_way_only_to_pruning(server, push):
    push([SENSITIVE])
    push([HARMLESS], [HARMLESS])
    assert tags(server, LABEL) == {SENSITIVE}
    push([HARMLESS], [HARMLESS], prune=True)
    assert tags(server, LABEL) == {HARMLESS}


def test_pruning_leaves_the_classifiers_sensitive(server, push):
    push([])
    set_label(server, SENSITIVE, "Suggested")
    push([SENSITIVE])
    push([], prune=True)
    assert (tags(server, LABEL), tags(server, COPY)) == ({SENSITIVE}, set())


def test_a_connectors_tier_does_not_give_way(server, push):
    push([])
    set_label(server, "Tier.Tier3", "Suggested")
    push(["Tier.Tier1"], prune=True)
    assert (tags(server, LABEL), tags(server, COPY)) == ({"Tier.Tier3"}, {"Tier.Tier1"})


def test_a_tier_follows_the_project(server, push):
    push(["Tier.Tier3"])
    push(["Tier.Tier1"])
    assert tags(server, LABEL) == {"Tier.Tier1"}


def test_a_suggestion_that_shuts_out_the_classifier_is_withdrawn(server, push):
    push([HARMLESS], [HARMLESS])
    push([HARMLESS])
    assert (tags(server, LABEL), tags(server, "wh.db.raw.people")) == (set(), {HARMLESS})


@pytest.mark.parametrize("label_type", ["Manual", "Automated"])
def test_a_confirmed_tag_stays_with_a_note(server, push, label_type):
    push([])
    set_label(server, HARMLESS, "Confirmed", label_type)
    (note,) = push([SENSITIVE]).notes
    assert tags(server, LABEL) == {HARMLESS}
    assert f"{HARMLESS} excludes it. Its samples are not masked" in note
