"""The main path through the pages, in a second browser."""

import pytest

from tests.support.servers.service import run_of

pytestmark = pytest.mark.browser


def test_sign_in_then_the_explorer_and_the_checks(firefox, on_sqlite):
    on_sqlite.push_three()
    on_sqlite.record(run_of("shop", ["PASS", "FAIL"])).raise_for_status()
    firefox.driver.get(f"{on_sqlite.url}/#dataset=raw.orders&column=amount")
    firefox.find("#token").send_keys(on_sqlite.token)
    firefox.find("button", "Sign in").click()
    firefox.find(".card .row", "thousands").click()
    assert firefox.driver.current_url == f"{on_sqlite.url}/#dataset=board.kpi&column=thousands"
    firefox.find("nav a", "Checks").click()
    assert "It gave FAIL." in firefox.find("main", "check_1").text
