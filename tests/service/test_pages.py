import pytest

from lineagekit.model.quality.rules import Rule
from tests.support.servers.service import SHOP, document_of, run_of

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def page(browser, on_sqlite):
    """Fails the test on any error in the console but a 401 or 403, and on the token in any address."""
    context = browser.new_context(base_url=on_sqlite.url)
    page, problems = context.new_page(), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda said: "status of 40" in said.text or problems.append(said.text))
    page.on("request", lambda request: "lk_" in request.url and problems.append(request.url))
    yield page
    context.close()
    assert problems == []


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").click()


def test_a_link_survives_signing_in_and_the_explorer_crosses_projects(page, on_sqlite):
    on_sqlite.push_three()
    page.goto("/#dataset=raw.orders&column=amount")
    sign_in(page, "lk_wrong")
    assert "unknown or revoked" in page.get_by_role("alert").inner_text()
    sign_in(page, on_sqlite.token)
    assert page.url == f"{on_sqlite.url}/#dataset=raw.orders&column=amount"
    page.get_by_text("thousands").first.wait_for()
    assert "finance" in page.inner_text("body") and page.evaluate("document.cookie") == ""

    page.get_by_role("link", name="Sign out").click()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Token").wait_for()
    page.goto("/checks")
    assert page.url.endswith("/sign-in?next=checks")


def test_the_page_of_checks_shows_pass_rates_over_time(page, on_sqlite):
    document = document_of(SHOP, "shop")
    document.datasets[0].rules = (Rule(MARKUP, "not_null", ("id",)),)
    on_sqlite.push("shop", document)
    for hours, statuses in {100: ["PASS", "PASS"], 50: ["FAIL", "ERROR"], 1: ["PASS", "FAIL"]}.items():
        on_sqlite.record(run_of("shop", statuses, hours_ago=hours))
    on_sqlite.record(run_of("finance", ["PASS"], hours_ago=30))
    page.goto("/checks")
    sign_in(page, on_sqlite.token)

    shop = page.get_by_role("region", name="shop")
    assert page.locator(".rate").all_inner_texts() == ["100%", "50%"]
    bars = [bar.bounding_box() for bar in shop.locator("rect.passed").all()]
    assert [round(bar["height"] / 96, 1) for bar in bars] == [1, 0, 0.5]
    assert bars[0]["x"] < bars[1]["x"] < bars[2]["x"]
    rows = [" ".join(row.split()) for row in shop.locator("tbody tr").all_inner_texts()]
    assert rows == [
        "FAIL check_1 It gave FAIL. mart.orders not_null 33.3%",
        "PASS check_0 mart.orders not_null 66.6%",
        f"not run {MARKUP} mart.orders not_null",
    ]
    page.get_by_role("link", name="24h").click()
    page.wait_for_url("**/checks?window=24h")
    assert page.locator(".rate").all_inner_texts() == ["50%"]
    shop.get_by_role("link", name="mart.orders").first.click()
    page.wait_for_function("() => document.title.startsWith('mart.orders')")


def test_empty_and_forbidden_pages_say_what_to_do(page, on_sqlite):
    page.goto("/")
    sign_in(page, on_sqlite.tokens.create("lineage only", ["lineage.read"]))
    assert "lineagekit push service" in page.inner_text("main")
    page.goto("/checks")
    assert page.get_by_role("alert").inner_text() == "The token lacks the scope runs.read."
