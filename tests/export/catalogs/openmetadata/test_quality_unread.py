"""A test case or a suggestion that a build could not read is not pruned."""

import pytest

import lineagekit
from tests.support.dbt_manifests import dbt_files, generic_test, model, source
from tests.support.failures import FAILURES, PROJECT, SETTINGS, STEP, edit

RULE = "\nchecks: [{kind: not_null, columns: [mail]}]"
CHECKED_STEP = (
    STEP.replace("def py", '@lineagekit.quality.check_output([{"kind": "unique", "columns": ["p"]}])\ndef py')
    .replace('"raw.t"', '"raw.people"')
    .replace('"x"', '"mail"')
    .replace("import lineagekit", "import lineagekit.quality")
)
GUARDED = PROJECT | {"people.yaml": PROJECT["people.yaml"] + RULE}
STEPS = GUARDED | {"lineagekit.toml": SETTINGS, "step.py": CHECKED_STEP}
MAILS = "sql/mails.sql"
MORE_FAILURES = {
    "a contract that is not found": {"people.yaml": None},
    "a mistyped check": {"people.yaml": GUARDED["people.yaml"].replace("not_null", "not_nul")},
    "a broken reader": {MAILS: PROJECT[MAILS] + " WHERE (("},
    "a reader that became dynamic": {MAILS: "EXECUTE IMMEDIATE statement"},
    "a reader with a mistyped column": {MAILS: PROJECT[MAILS].replace("*", "mial AS mail")},
    "a mistyped service": {"lineagekit.toml": GUARDED["lineagekit.toml"].replace('"wh"', '"hw"')},
}
STEP_FAILURES = {
    "a step that raises": {"step.py": CHECKED_STEP.replace('p="mail"', "p=1 / 0")},
    "a step that cannot be imported": {"step.py": "import absent_module\n" + CHECKED_STEP},
    "a step with no schema": {"step.py": CHECKED_STEP.replace("raw.people", "raw.unknown")},
}


def staff_project(sql, **more):
    staff = source("staff", {"name": "mail", "tags": ["gold"]})
    people = model("people", sql, staff, **more)
    reader = model("reader", "select mail from db.main.people", people)
    return dbt_files(staff, people, reader, generic_test("not_null", people, "mail"))


UNRENDERED = "select {{ absent() }} from {{ source('hr', 'staff') }}"
BUILDS = {
    **{name: (GUARDED, change) for name, change in (FAILURES | MORE_FAILURES).items()},
    **{name: (STEPS, change) for name, change in STEP_FAILURES.items()},
    "a dbt model that cannot be rendered": (
        staff_project("select mail from db.raw.staff"),
        staff_project(UNRENDERED, compiled_code=None),
    ),
}


def held(server):
    cases = {fqn for fqn, case in server.all("testCase").items() if not case["deleted"]}
    columns = (column for table in server.all("table").values() for column in table["columns"])
    return cases, {
        (column["fullyQualifiedName"], tag["tagFQN"]) for column in columns for tag in column["tags"]
    }


@pytest.mark.parametrize("failure", BUILDS)
def test_pruning_spares_it(server, catalog, project, failure):
    good, change = BUILDS[failure]
    root = project(good)
    assert catalog.push(lineagekit.from_project(root).to_document(), create_missing=True).ok
    cases, tags = held(server)
    assert cases and len(tags) > 2
    edit(root, change)
    catalog.push(lineagekit.from_project(root).to_document(), prune=True)
    assert held(server) == (cases, tags)
