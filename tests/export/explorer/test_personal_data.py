"""Which columns the page calls personal, and finding things by their tags."""

import pytest

import lineagekit

pytestmark = pytest.mark.browser

SQL = """
CREATE TABLE raw.users (email TEXT, phone TEXT, plan TEXT, born DATE, api_token TEXT);
CREATE TABLE raw.patients (name TEXT, illness TEXT);
CREATE TABLE users AS SELECT email, TRIM(phone) AS phone, plan, YEAR(born) AS hidden FROM raw.users;
CREATE TABLE patients AS SELECT name, MD5(illness) AS code FROM raw.patients;
CREATE TABLE letters AS SELECT name, code FROM patients;
CREATE TABLE plans AS SELECT plan FROM users JOIN raw.patients ON name = email;
"""
FILES = {
    "a.sql": SQL,
    "lineagekit.toml": 'sql = ["*.sql"]\ncontracts = ["contracts/*.yaml"]',
    "contracts/raw_users.yaml": """
name: raw.users
schema:
  - {name: email, type: string, tags: [pii_email]}
  - {name: born, tags: [pii]}
  - {name: plan, type: string, tags: [PII.None]}
""",
    "contracts/users.yaml": """
name: users
schema: [{name: phone, tags: [PII]}, {name: hidden, masks: [pii]}]
""",
    "contracts/raw_patients.yaml": "{name: raw.patients, tags: [pii, gold], schema: [{name: name}]}",
    "contracts/patients.yaml": "{name: patients, schema: [{name: code, type: string, masks: [pii]}]}",
}


@pytest.fixture
def clinic(project):
    return lineagekit.from_project(project(FILES)).to_document()


def listed(tab, **selection):
    tab.go(**selection)
    return sorted(tab.panel.locator(".item .name").all_text_contents())


def test_personal_columns_are_those_that_a_tag_of_a_column_or_dataset_reaches(explore, clinic):
    tab = explore(clinic)
    assert listed(tab, list="pii") == [
        "letters.name",
        "patients.name",
        "raw.patients.illness",
        "raw.patients.name",
        "raw.users.born",
        "raw.users.email",
        "users.email",
        "users.phone",
    ]
    assert listed(tab, list="possible-pii") == ["raw.users.phone"]
    tab.go(dataset="letters", column="name")
    assert tab.facts["Personal"] == "pii from raw.patients.name"
    tab.go(dataset="users", column="hidden")
    assert (tab.facts["Masks"], "Personal" in tab.facts) == ("pii from raw.users.born", False)
    tab.go(dataset="raw.users", column="plan")
    assert (tab.facts["Tags"], tab.page.locator(".badge.pii").count()) == ("PII.None", 0)


def test_search_finds_tags_and_what_has_them(explore, clinic):
    tab = explore(clinic)
    assert tab.search("pii_e") == ["pii_email", "raw.users.email", "users.email"]
    assert tab.search("letters pii") == ["letters.name"]
    assert tab.search("gold") == ["gold", "raw.patients"]
    tab.page.keyboard.press("Enter")
    assert tab.selection == {"tag": "gold"}
    assert listed(tab, tag="PII.None") == ["plans.plan", "raw.users.plan", "users.plan"]


def test_a_tag_counts_where_the_column_that_it_came_from_is_left_out(explore, shop):
    source = next(dataset for dataset in shop.datasets if dataset.name == "raw.users")
    source.column("email").tags = ()
    assert listed(explore(shop), list="pii") == ["mart.revenue.email"]
