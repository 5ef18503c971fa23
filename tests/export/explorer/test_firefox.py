"""The main paths in a second browser."""

import pytest

from lineagekit.export.explorer import explorer_page
from tests.support.explorer import COLLISIONS
from tests.support.generated.large_projects import warehouse

pytestmark = pytest.mark.browser

ENTER, ESCAPE = "\ue007", "\ue00c"


def open_in(firefox, document, folder, address=""):
    file = folder / "explorer.html"
    file.write_text(explorer_page(document), encoding="utf-8")
    firefox.driver.get(file.as_uri() + address)


def test_search_trace_copy_and_switch_the_theme(firefox, shop, tmp_path):
    open_in(firefox, shop, tmp_path)
    run = firefox.driver.execute_script
    firefox.find(".card .head", "raw.users").click()
    firefox.find("#panel h1", "raw.users")
    firefox.press("/", "rev tot", ENTER, "r")
    assert firefox.driver.current_url.endswith("#dataset=mart.revenue&column=total&rows=1")
    firefox.find(".card .row", "status")
    assert run(f"return ({COLLISIONS})()") == []
    firefox.press("p")
    assert firefox.driver.switch_to.active_element.get_attribute("id") == "panel"
    firefox.find("button", "Copy all").click()
    firefox.find("button", "Copied")
    firefox.press(ESCAPE)
    firefox.find("#panel h1", "mart.revenue")

    background = "return getComputedStyle(document.body).backgroundColor"
    first = run(background)
    firefox.find("#theme").click()
    firefox.driver.refresh()
    assert {first, run(background)} == {"rgb(246, 247, 249)", "rgb(14, 17, 22)"}


def test_back_and_a_reload_keep_the_place_in_a_list(firefox, tmp_path):
    open_in(firefox, warehouse(200, width=1), tmp_path, "#list=datasets")
    firefox.find("button", "Show all 200").click()
    link = firefox.find("#panel .item:nth-of-type(150)")
    name = link.text.splitlines()[0]
    link.click()
    firefox.find("#panel h1", name)
    for move in (firefox.driver.back, firefox.driver.refresh):
        move()
        assert 0 < firefox.find("#panel .item:focus", name).rect["y"] < 940
