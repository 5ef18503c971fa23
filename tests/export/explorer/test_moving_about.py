"""The focus and the reader's place, through keys, history, reloads and resizes."""

import pytest

from tests.support.explorer import NARROW
from tests.support.generated.large_projects import chain, warehouse

pytestmark = pytest.mark.browser

TOTAL = {"dataset": "mart.revenue", "column": "total"}
REGION = "document.activeElement.closest('#panel, #viewport, #footer, #toolbar')?.id"
TOP_ITEM = """(panel) => [...panel.querySelectorAll(".item")]
  .find((item) => item.getBoundingClientRect().top >= panel.getBoundingClientRect().top).textContent"""


def test_one_key_goes_from_the_graph_to_the_panel_and_back(explore, shop):
    tab = explore(shop, TOTAL)
    tab.card("raw.orders").locator(".head").focus()
    tab.press("p")
    assert tab.page.evaluate(REGION) == "panel"
    tab.press("p")
    assert tab.page.locator(":focus").get_attribute("aria-current") == "true"
    tab.press("ArrowLeft", "Tab")
    assert tab.page.evaluate(REGION) == "footer"


def test_the_focus_is_never_lost(explore, shop):
    tab = explore(shop)
    status = {"dataset": "raw.orders", "column": "status"}
    for selection, control, key, region in [
        (TOTAL, "#crumbs a", "Enter", "viewport"),
        (TOTAL, "#rows", "Space", "toolbar"),
        (TOTAL, "#rows", "Escape", "viewport"),
        (TOTAL, ".card .row", "r", "viewport"),
        (TOTAL, "#panel .edge", "Enter", "panel"),
        (TOTAL, ".copy", "Enter", "panel"),
        (status, "#notice button", "Enter", "viewport"),
        ({"view": "graph"}, "#views a", "Enter", "viewport"),
    ]:
        tab.go(**selection)
        tab.page.locator(control).first.focus()
        tab.press(key)
        assert tab.page.evaluate(REGION) == region, (control, key)
    tab.go(**TOTAL)
    tab.card("stage.orders").locator(".row").focus()
    tab.resize({"width": 1200, "height": 700})
    assert tab.page.locator(":focus .name").text_content() == "net"


def test_the_focus_moves_on_to_the_rest_of_a_list(explore, shop):
    shop.diagnostics *= 101
    tab = explore(shop, {"dataset": "mart.scores"})
    tab.panel.get_by_role("button", name="Show all 101").press("Enter")
    assert tab.page.locator(".entry:nth-of-type(6):focus").count() == 1


def test_back_a_reload_and_a_resize_keep_the_place_in_a_list(explore):
    tab = explore(warehouse(300, width=1), {"list": "datasets"})
    tab.panel.get_by_role("button", name="Show all 300").click()
    items = tab.panel.locator(".item")
    items.nth(200).focus()
    chosen = items.nth(200).text_content()

    def place():
        tab.settle()
        return items.count(), tab.panel.evaluate(TOP_ITEM), tab.page.locator(":focus").text_content()

    before = place()
    assert before[1] != items.first.text_content() and before[2] == chosen
    tab.press("Enter")
    tab.page.go_back()
    assert place() == before
    tab.page.reload()
    assert place() == before
    tab.resize(NARROW)
    assert place() == before
    tab.press("Escape")
    tab.panel.get_by_role("link", name="Datasets").click()
    assert (items.count(), tab.panel.evaluate("(panel) => panel.scrollTop")) == (100, 0)


def test_back_a_reload_and_a_resize_keep_what_the_graph_shows(explore):
    tab = explore(chain(70, width=1), {"dataset": "step69"})
    tab.page.locator("#notice button").click()
    tab.press("+", "ArrowUp")
    tab.page.locator("#viewport").press("ArrowLeft")

    def place():
        count = len(tab.cards)
        card, frame = tab.card("step68").bounding_box(), tab.page.locator("#viewport").bounding_box()
        return count, card["width"], card["x"] - frame["width"] / 2, card["y"] - frame["height"] / 2

    before = place()
    assert before[0] == 70
    tab.press("Escape")
    tab.page.go_back()
    assert place() == pytest.approx(before, abs=1)
    tab.page.reload()
    assert place() == pytest.approx(before, abs=1)
    tab.resize({"width": 1100, "height": 700})
    assert place() == pytest.approx(before, abs=1)
