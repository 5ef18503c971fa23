"""Search, keys, the address, the camera and the theme."""

import pytest

from tests.support.explorer import NARROW

pytestmark = pytest.mark.browser

TOTAL = {"dataset": "mart.revenue", "column": "total"}


def test_search_puts_the_closest_names_first(explore, shop):
    tab = explore(shop)
    tab.press("Control+k")

    def matches(query):
        tab.page.locator(":focus").fill(query)
        return tab.page.get_by_role("option").locator(".name").all_text_contents()

    assert matches("EMAIL") == ["raw.users.email", "mart.revenue.email"]
    assert matches("rev tot") == ["mart.revenue.total"]
    assert matches("mart.revenue") == ["mart.revenue", "mart.revenue.email", "mart.revenue.total"]
    assert matches("user")[:4] == ["raw.orders.user", "stage.orders.user", "raw.users", "raw.users.id"]
    assert matches("sales") == ["Sales"]
    assert matches("(.*") == []


def test_search_knows_the_names_in_dbt(explore, shop):
    shop.datasets[3].dbt_names = ("fct_income", "shop.fct_income")
    tab = explore(shop)
    tab.press("/", *"fct_inc")
    found = tab.page.get_by_role("option").locator(".name").all_text_contents()
    assert found == ["mart.revenue", "mart.revenue.email", "mart.revenue.total"]


def test_by_keyboard_alone(explore, shop):
    tab = explore(shop)
    tab.press("/", *"revenue", "ArrowDown", "ArrowDown", "Enter")
    assert tab.selection == TOTAL
    tab.press("ArrowLeft", "ArrowLeft", "Enter", "r")
    assert tab.selection == {"dataset": "raw.orders", "column": "amount", "rows": "1"}
    tab.press("r", "Escape")
    assert tab.selection == {"dataset": "raw.orders"}
    tab.press("Escape")
    assert tab.selection == {}


def test_a_match_can_be_clicked(explore, shop):
    tab = explore(shop)
    tab.page.get_by_role("combobox").fill("total")
    tab.page.get_by_role("option").click()
    assert (tab.selection, tab.page.get_by_role("listbox").count()) == (TOTAL, 0)


def test_the_selection_survives_reload_and_follows_history(explore, shop):
    tab = explore(shop, {"dataset": "mart.revenue"})
    tab.card("mart.revenue").get_by_text("total").click()
    tab.page.reload()
    assert tab.panel.locator("h1").inner_text() == "total"
    tab.page.go_back()
    tab.panel.locator("h1", has_text="mart.revenue").wait_for()


def test_a_stale_address_says_what_is_gone(explore, shop):
    tab = explore(shop, {"dataset": "mart.revenue", "column": "tax"})
    assert tab.page.locator("#notice").inner_text() == "There is no mart.revenue.tax in this project."
    assert tab.panel.locator("h1").inner_text() == "mart.revenue"


def test_pan_zoom_and_fit(explore, shop):
    tab = explore(shop)
    card, mouse = tab.card("raw.users"), tab.page.mouse
    start = card.bounding_box()
    mouse.move(start["x"] + 20, start["y"] + 10)
    mouse.down()
    mouse.move(start["x"] + 120, start["y"] + 60, steps=4)
    mouse.up()
    assert card.bounding_box() == pytest.approx(start | {"x": start["x"] + 100, "y": start["y"] + 50}, abs=1)
    assert tab.selection == {}, "a drag that starts on a card is no click"
    tab.page.get_by_label("Zoom in").click()
    assert card.bounding_box()["width"] == pytest.approx(start["width"] * 1.25, abs=1)
    tab.press("f")
    assert card.bounding_box() == pytest.approx(start, abs=1)


def test_a_pinch_zooms_and_a_tap_selects(explore, shop):
    tab = explore(shop, TOTAL, viewport=NARROW, has_touch=True)
    card = tab.card("mart.revenue")
    width = card.bounding_box()["width"]
    screen = tab.page.context.new_cdp_session(tab.page)
    for kind, places in [("touchStart", (100, 300)), ("touchMove", (150, 250)), ("touchEnd", ())]:
        points = [{"x": x, "y": 250} for x in places]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert card.bounding_box()["width"] == pytest.approx(width / 2, abs=2)
    card.locator(".head").tap()
    assert tab.selection == {"dataset": "mart.revenue"}


def test_the_theme_follows_the_system_until_it_is_switched(explore, shop):
    tab = explore(shop, color_scheme="dark")
    background = "getComputedStyle(document.body).backgroundColor"
    assert tab.page.evaluate(background) == "rgb(14, 17, 22)"
    tab.page.get_by_label("Switch between light and dark").click()
    tab.page.reload()
    assert tab.page.evaluate(background) == "rgb(246, 247, 249)"
