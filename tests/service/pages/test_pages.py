import pytest

from lineagekit.model.datasets import Tag
from lineagekit.model.quality.rules import Rule
from tests.support.accessibility import serious_faults
from tests.support.explorer import NARROW, WIDE
from tests.support.servers.service import SHOP, document_of, run_of

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=alert(1)>"
RENAMED = SHOP.replace("AS total", "AS gross")


def test_any_two_versions_are_compared_with_their_readers_elsewhere(user, service):
    service.push_three()
    service.push("shop", RENAMED)
    service.push("shop", RENAMED.replace("* 2", "* 3"))
    user.explore()
    user.follow("Projects")
    user.follow("shop")
    assert user.texts("tbody td:first-child") == ["version 3 current", "version 2", "version 1"]
    assert "reads mart.orders.TOTAL, which the project shop does not write" in user.text(".alert")

    user.follow("Changes since version 1")
    assert user.verdict == ("bad", "breaking")
    assert "Column renamed: mart.orders.total" in user.text(".change")
    assert "fin.revenue.revenue (in finance), board.kpi.thousands (in board)" in user.text(".change")
    assert service.json("/projects/shop/diff", old=1, new=2)["verdict"] == "breaking"

    user.page.get_by_label("From").select_option("3")
    user.follow(user.page.get_by_role("button", name="Compare"))
    assert (user.text("h1"), user.verdict) == ("shop: version 3 to 2", ("warn", "changes values"))
    assert user.texts(".change pre") == ["amount * 3", "amount * 2"]
    assert user.open("/projects/shop/compare?old=1&new=9") == 404

    user.become(service.tokens.create("own", ["lineage.read"], "shop"))
    user.open("/projects/shop/compare?old=1&new=2")
    assert "other projects are not counted" in user.text(".alert") and "finance" not in user.text("main")


def test_a_run_is_reached_from_the_chart_and_from_a_history(user, service):
    service.push("shop", SHOP)
    runs = {100: ["PASS", "PASS"], 50.2: ["FAIL", "ERROR"], 50.1: ["PASS", "PASS"], 1: ["PASS", "FAIL"]}
    ids = [service.record(run_of("shop", runs[hours], hours_ago=hours)).json()["run_id"] for hours in runs]
    user.open("/checks")
    heights = [bar.bounding_box()["height"] / 96 for bar in user.page.locator("rect.passed").all()]
    assert heights == pytest.approx([1, 0.5, 0.5], abs=0.03)
    user.follow(user.page.locator(".chart a").nth(1))
    assert (user.address, user.verdict) == (f"/runs/{ids[1]}", ("bad", "failed"))
    assert user.texts("tbody tr") == [
        "failed check_0 It gave FAIL. mart.orders",
        "error check_1 It gave ERROR. mart.orders",
    ]
    user.follow("Later run")
    assert (user.address, user.verdict) == (f"/runs/{ids[2]}", ("good", "passed"))
    user.follow("Runs")
    assert user.texts("tbody .badge") == ["failed", "passed", "failed", "passed"]

    user.open("/checks")
    user.follow("The history of check_1")
    assert user.texts("tbody .badge") == ["failed", "passed", "error", "passed"]
    user.follow(user.page.locator("tbody a").last)
    assert user.address == f"/runs/{ids[0]}"
    user.follow("mart.orders")
    assert user.address == "/#dataset=mart.orders&column=id"


def test_a_column_whose_source_is_gone_says_so(user, service):
    def panel():
        return user.explore(dataset="fin.revenue", column="revenue")

    service.push_three()
    assert "gone" not in panel()
    for version in (RENAMED, SHOP.replace("mart.orders", "mart.sales")):
        service.push("shop", version)
        assert "is gone: the project shop does not write it." in panel()
        assert "source gone" in user.text("#viewport")
    user.follow(user.page.locator("#panel .edge").first)
    assert "is gone" in user.text("#panel") and "Starts here" not in user.text("#panel")
    service.push("shop", SHOP)
    assert "gone" not in panel()


def test_the_joined_overview_lists_the_projects(user, service):
    service.push_three()
    service.record(run_of("shop", ["FAIL"]))
    user.explore()
    assert (user.text("#panel h1"), user.text("#panel .above")) == ("All projects", "3 projects, joined")
    user.follow(user.page.get_by_role("link", name="shop 1 check failing"))
    assert user.address == "/projects/shop"


def test_search_finds_a_tag_that_flowed_from_another_project(user, service):
    shop = document_of(SHOP, "shop")
    shop.datasets[0].column("total").tags = (Tag("ledger"),)
    service.push_three(), service.push("shop", shop)
    user.explore()
    user.page.fill("#search", "ledger")
    user.page.get_by_role("option").first.click()
    assert "board.kpi.thousands" in user.text("#panel")


def test_the_theme_holds_across_pages(user, service):
    def is_dark():
        return user.page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(14, 17, 22)"

    service.push("shop", SHOP)
    user.explore()
    assert not is_dark()
    user.page.click("#theme")
    user.follow("Checks")
    assert is_dark()
    user.page.click("#theme")
    user.follow("Lineage")
    assert not is_dark()


def test_every_page_fits_a_phone_keeps_text_as_text_and_has_no_serious_fault(user, service):
    name, quoted = "a & b?" + "x" * 60, "a%20%26%20b%3F" + "x" * 60
    document = document_of(RENAMED, name)
    document.datasets[0].rules = (Rule(MARKUP, "regex", ("id",), {"pattern": MARKUP + "y" * 99}),)
    run = run_of(name, ["PASS", "FAIL", "ERROR"], severity="warn")
    run.errors, run.datasets[0].not_run = [MARKUP], {"skipped": f"`{MARKUP}`"}
    service.push(quoted, SHOP), service.push(quoted, document)
    service.push("finance", "CREATE TABLE x AS SELECT total FROM mart.orders")
    run_id = service.record(run).json()["run_id"]
    user.open("/checks")
    history = user.page.get_by_role("link", name="check_1", exact=True).get_attribute("href")[1:]
    addresses = ["/checks", "/all-projects", f"/runs/{run_id}", history, "/sign-in", "/no/such/page"]
    addresses += [f"/projects/{quoted}{part}" for part in ("", "/checks", "/runs", "/compare?old=1&new=2")]
    addresses += ["/", "/#dataset=x&column=total"]
    # The markup is the same on both databases, and axe-core is slow.
    examines = not service.address.startswith("postgresql")
    user.page.set_viewport_size(NARROW)
    for address in addresses:
        assert user.open(address) == (404 if "such" in address else 200)
        assert user.page.locator("img").count() == 0
        assert (address, user.page.evaluate("document.documentElement.scrollWidth")) == (address, 390)
        if examines:
            user.page.set_viewport_size(WIDE)
            assert (address, serious_faults(user.page)) == (address, [])
            user.page.set_viewport_size(NARROW)
    user.open("/checks")
    assert not examines or serious_faults(user.page) == []
    cells = [cell.bounding_box() for cell in user.page.locator("tbody tr").first.locator("td").all()]
    assert len(cells) == 6 and all(0 < cell["x"] < cell["x"] + cell["width"] < 390 for cell in cells)
