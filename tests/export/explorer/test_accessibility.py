"""axe-core finds no serious fault in any state of the page, light or dark."""

import pytest

from lineagekit.model.document import LineageDocument
from tests.support.accessibility import serious_faults
from tests.support.explorer import NARROW
from tests.support.generated.large_projects import chain, warehouse

pytestmark = pytest.mark.browser


def test_each_kind_of_selection(explore, shop):
    tab = explore(shop)
    for selection in [
        {},
        {"list": "failed"},
        {"tag": "pii"},
        {"dataset": "mart.revenue"},
        {"dataset": "mart.scores", "column": "score", "rows": 1},
        {"dataset": "raw.orders", "column": "status"},
        {"exposure": "Sales"},
    ]:
        tab.go(**selection)
        assert serious_faults(tab.page) == [], selection


def test_search_with_many_matches_and_with_none(explore):
    tab = explore(chain(2, width=25))
    for query in ("s", "nothing"):
        tab.search(query)
        assert serious_faults(tab.page) == [], query


def test_groups_lit_and_unlit(explore):
    tab = explore(warehouse(170, width=1))
    assert serious_faults(tab.page) == []
    tab.page.locator(".chip").first.hover()
    tab.page.wait_for_selector(".dimmed", state="attached")
    assert serious_faults(tab.page) == []


def test_every_kind_of_edge_and_a_long_expression_on_a_phone(explore, tangle):
    tangle.datasets[0].columns[0].expression = "x +\n" * 40
    tab = explore(tangle, {"dataset": "a", "column": "x", "rows": 1}, viewport=NARROW)
    assert serious_faults(tab.page) == []


def test_an_empty_project_and_that_a_fault_would_be_found(explore):
    tab = explore(LineageDocument(format_version=1, datasets=[]))
    assert serious_faults(tab.page) == []
    tab.panel.locator("h1").evaluate("(heading) => { heading.style.color = '#222' }")
    assert [fault.split(" at ")[0] for fault in serious_faults(tab.page)] == ["dark: color-contrast"]
