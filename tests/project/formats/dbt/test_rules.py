from dataclasses import replace

import pytest

import lineagekit
from tests.support.dbt_manifests import codes_of, dbt_files, documented, generic_test, model, reading, source

SQL = "select id, name, struct(name as city) as address from db.raw.staff"
PEOPLE, STAFF = model("people", SQL), source("staff")
PAIR, TRUE = "unique_combination_of_columns", "expression_is_true"


def built(project, *nodes, files=None):
    return lineagekit.from_project(project(dbt_files(*nodes, adapter="bigquery") | (files or {})))


@pytest.mark.parametrize("subject", [PEOPLE, STAFF], ids=["model", "source"])
@pytest.mark.parametrize(
    ("name", "column", "arguments", "kind", "columns"),
    [
        (PAIR, None, {"combination_of_columns": ["id", "{{ adapter.quote('name') }}"]}, "unique", "id name"),
        (PAIR, None, {"combination_of_columns": ["id", "`name`"]}, "unique", "id name"),
        (PAIR, None, {"arguments": {"combination_of_columns": ["id", "name"]}}, "unique", "id name"),
        (PAIR, None, {"combination_of_columns": ["id", "{{ var('key') }}"]}, "custom", ""),
        (PAIR, None, {"combination_of_columns": "{{ var('keys') }}"}, "custom", ""),
        (PAIR, None, {"combination_of_columns": ["id", "coalesce(name, '')"]}, "custom", ""),
        (PAIR, None, {"combination_of_columns": ["id", "address.city"]}, "custom", ""),
        ("not_null", "{{ adapter.quote('name') }}", {}, "not_null", "name"),
        ("not_null", "address.city", {}, "custom", ""),
        ("not_null", "_PARTITIONTIME", {}, "custom", ""),
        ("unique", "case when id is null then name end", {}, "custom", ""),
        ("unique", None, {"column_name": "id || name"}, "custom", ""),
        ("accepted_values", "name", {"values": ["a", "{{ env_var('NAME') }}"]}, "custom", "name"),
        ("accepted_values", "name", {"values": ["var('name')"]}, "custom", "name"),
        ("accepted_range", "id", {"min_value": "{{ var('least') }}"}, "custom", "id"),
        ("relationships", "id", {"to": "ref('people')", "field": "abs(id)"}, "custom", "id"),
        (TRUE, None, {"expression": "id > {{ var('least') }}"}, "custom", ""),
        (TRUE, None, {"expression": 'name != "nobody"'}, "custom", ""),
        (TRUE, "id", {"expression": "> 0"}, "expr", "id"),
        ("expect_column_values_to_be_between", "id", {"min_value": 0}, "custom", "id"),
    ],
)
def test_everyday_forms_name_only_real_columns(project, subject, name, column, arguments, kind, columns):
    graph = built(project, PEOPLE, STAFF, generic_test(name, subject, column, **arguments))
    dataset = graph.datasets[f"db.{subject['schema']}.{subject['name']}"]
    assert [(rule.kind, " ".join(rule.columns)) for rule in dataset.rules] == [(kind, columns)]
    assert {column.name for column in dataset.columns} <= {"id", "name", "address"}
    assert codes_of(graph) == []


@pytest.mark.parametrize(
    "test",
    [
        generic_test("not_null", PEOPLE, "nmae"),
        generic_test("not_null", PEOPLE, "`full name`"),
        generic_test(TRUE, PEOPLE, expression="nmae != ''"),
    ],
)
def test_a_column_that_is_missing_is_still_an_error(project, test):
    assert codes_of(built(project, PEOPLE, test)) == ["rule-unknown-column"]


@pytest.mark.parametrize(
    ("name", "stated", "severity"),
    [("exists", "warn", "warning"), ("exists", "error", "error"), ("not_null", "warn", "error")],
)
def test_a_custom_test_that_only_warns_does_so_for_a_missing_column(project, name, stated, severity):
    graph = built(project, PEOPLE, generic_test(name, PEOPLE, "nmae", {"severity": stated}))
    assert [(found.severity, found.code) for found in graph.diagnostics] == [
        (severity, "rule-unknown-column")
    ]


def test_a_source_that_refers_to_a_model(project):
    arguments = {"to": "ref('people')", "field": "id", "model": "{{ source('hr', 'staff') }}"}
    test = generic_test("relationships", STAFF, "boss", **arguments) | reading(STAFF, PEOPLE)
    graph = built(project, PEOPLE, STAFF, test)
    (rule,) = graph.datasets["db.raw.staff"].rules
    assert (rule.columns, rule.params["dataset"], codes_of(graph)) == (("boss",), "db.main.people", [])


def test_a_filter_shows_no_value_of_the_environment(project):
    template = "name = '{{ env_var('TENANT') }}'"
    schema = f'models:\n  - data_tests:\n      - not_null: {{config: {{where: "{template}"}}}}\n'
    test = generic_test("not_null", PEOPLE, "id", {"where": "name = 'zebra'"})
    graph = built(project, PEOPLE, test, files={"models/schema.yml": schema})
    assert graph.datasets["db.main.people"].rules[0].params["where"] == template
    assert "zebra" not in graph.to_document().model_dump_json()


def test_documented_members_and_expressions_are_no_columns(project):
    columns = documented({"name": "address.city", "tags": ["pii"]}, "id || name")
    graph = built(project, PEOPLE | columns, STAFF | columns)
    for name in ("db.main.people", "db.raw.staff"):
        assert {column.name for column in graph.datasets[name].columns} == {"id", "name", "address"}
        assert [tag.name for tag in graph.datasets[name].column("address").tags] == ["pii"]
    assert codes_of(graph) == []


def test_a_contract_that_lists_the_members_of_a_struct(project):
    city = {"name": "address.city", "data_type": "string", "constraints": [{"type": "not_null"}]}
    columns = documented("id", "`name`", {"name": "address", "data_type": "record"}, city)
    graph = built(project, PEOPLE | columns | {"config": {"contract": {"enforced": True}}})
    fields = graph.datasets["db.main.people"].contract.fields
    assert ([field.name for field in fields], codes_of(graph)) == (["id", "name", "address"], [])


def test_a_test_that_was_stored_as_another_kind_is_no_change(project):
    test = generic_test("accepted_values", PEOPLE, "name", values=["{{ var('name') }}"])
    old, new = (built(project, PEOPLE, test).to_document() for _ in range(2))
    people = old.datasets[0]
    people.rules = (replace(people.rules[0], kind="values_in", params={"allowed": ["{{ var('name') }}"]}),)
    assert lineagekit.diff_documents(old, new).verdict == "unchanged"


@pytest.mark.parametrize(
    ("config", "kind"),
    [
        ({"error_if": ">10", "warn_if": ">10"}, "custom"),
        ({"error_if": ">10"}, "custom"),
        ({"severity": "WARN", "warn_if": ">10"}, "custom"),
        ({"fail_calc": "sum(id)"}, "custom"),
        ({"limit": 0}, "custom"),
        ({"warn_if": ">10"}, "not_null"),
        ({"severity": "warn", "error_if": ">10"}, "not_null"),
        ({"error_if": "> 0", "fail_calc": "COUNT(*)", "limit": 100}, "not_null"),
    ],
)
def test_a_test_that_lets_a_bad_row_pass_is_left_to_dbt(project, config, kind):
    graph = built(project, PEOPLE, generic_test("not_null", PEOPLE, "id", config))
    assert [rule.kind for rule in graph.datasets["db.main.people"].rules] == [kind]
