"""A column's steps and a dataset's conditions, each with its place."""

import pytest

import lineagekit
from tests.support.accessibility import serious_faults

pytestmark = pytest.mark.browser

FILES = {
    "a.sql": """CREATE TABLE orders (id INT, price INT, status TEXT);
CREATE TABLE refunds (id INT, price INT);
CREATE TABLE ledger AS
WITH taxed AS (
  SELECT id, price * 1.19 AS gross FROM orders
  WHERE status = 'paid'
)
SELECT id,
  SUM(gross) AS total
FROM taxed
GROUP BY id;
""",
    "b.sql": """INSERT INTO ledger
SELECT id, -price FROM refunds;
INSERT INTO ledger SELECT id, price FROM refunds;
""",
}


@pytest.fixture
def tab(explore, project):
    return explore(lineagekit.from_project(project(FILES)).to_document())


def formulas(section):
    return [
        " | ".join(filter(None, text.splitlines())) for text in section.locator(".formula").all_inner_texts()
    ]


def test_each_step_and_each_writer_has_its_own_file_and_line(tab):
    tab.go(dataset="ledger", column="total")
    assert formulas(tab.section("Upstream")) == [
        "Step 1: gross | price * 1.19 | price is from orders.price | a.sql:5 in taxed",
        "Result 1 of 3 | SUM(gross) | a.sql:9",
        "Result 2 of 3 | -price | price is from refunds.price | b.sql:2",
        "Result 3 of 3 | refunds.price | b.sql:3",
    ]
    assert serious_faults(tab.page) == []


def test_which_rows_is_a_list_of_conditions(tab):
    conditions = ["WHERE status = 'paid' | a.sql:6 in taxed", "GROUP BY id | a.sql:11"]
    tab.go(dataset="ledger")
    assert formulas(tab.section("Which rows")) == conditions
    tab.go(dataset="ledger", column="id", rows=1)
    assert formulas(tab.panel.locator(".hop", has_text="rows of ledger")) == conditions
    tab.go(dataset="orders", column="status")
    assert formulas(tab.section("Conditions that read it")) == [f"ledger | {conditions[0]}"]
