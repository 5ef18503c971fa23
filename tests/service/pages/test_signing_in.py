import shlex

import pytest

from tests.support.accessibility import serious_faults

pytestmark = pytest.mark.browser


def test_signing_in_returns_to_the_address_asked_for(visitor, service):
    service.push_three()
    for address in ("/projects/shop/compare?old=1&new=1", "/#dataset=raw.orders&column=amount"):
        visitor.open(address)
        visitor.sign_in("lk_wrong")
        assert "does not know that token" in visitor.text("[role=alert]")
        visitor.sign_in(service.token)
        assert visitor.address == address
        shown = visitor.text("body")
        visitor.follow("Sign out")
        visitor.follow(visitor.page.get_by_role("button", name="Sign out"))
    assert "thousands" in shown and "finance" in shown


def test_a_revoked_token_is_said_to_be(visitor, service):
    token = service.tokens.create("analyst", ["runs.read"])
    visitor.open("/")
    visitor.sign_in(token)
    assert (visitor.address, visitor.page.evaluate("document.cookie")) == ("/checks", "")
    service.tokens.revoke("analyst")
    visitor.page.reload()
    assert "signed out, as the token analyst was revoked" in visitor.text("[role=alert]")
    visitor.sign_in(token)
    assert visitor.text("[role=alert]") == "The token analyst was revoked. Ask for a new one."
    assert serious_faults(visitor.page) == []


def test_a_token_that_can_see_nothing_is_told_what_it_lacks(visitor, service):
    visitor.open("/")
    visitor.sign_in(service.tokens.create("ci", ["lineage.write", "runs.write"]))
    assert "only lineage.write and runs.write. Pages need lineage.read or" in visitor.text("[role=alert]")
    visitor.sign_in(service.token)
    assert "No projects yet" in visitor.text("main") and "lineagekit push service" in visitor.text("main")
    service.push_three()
    visitor.become(service.tokens.create("typo", ["lineage.read", "runs.read"], "shpo"))
    for address in ("/checks", "/"):
        visitor.open(address)
        assert "limited to the project shpo" in visitor.text("main")
        assert serious_faults(visitor.page) == []


def test_the_command_on_the_page_makes_no_other_database(visitor, service, cli, tmp_path_factory):
    visitor.open("/sign-in")
    words, elsewhere = shlex.split(visitor.text("pre").replace("\\", ""))[1:], tmp_path_factory.mktemp("away")
    refused = cli(*words, cwd=elsewhere)
    assert (refused.code, "--database" in refused.err, list(elsewhere.iterdir())) == (2, True, [])
    made = cli(*words, "--database", service.address, cwd=elsewhere)
    visitor.sign_in(made.out)
    assert (visitor.address, "warning" in made.err) == ("/", False)


def test_a_mistyped_address_gets_a_page(user, service):
    mistakes = {
        "/check": (404, "No page has this address."),
        "/projects/shop/nothing/here": (404, "No page has this address."),
        "/projects/shpo": (404, "No project called shpo has been pushed."),
        "/runs/abc": (404, "No run has that id."),
        "/checks?window=7y": (400, "The window must be"),
        "/checks?offset=x": (422, "valid integer"),
    }
    for address, (status, message) in mistakes.items():
        assert user.open(address) == status and message in user.text("[role=alert]")
        link = user.page.get_by_role("link", name="checks", exact=True)
        assert link.evaluate("(a) => a.href") == f"{service.url}/checks"
    assert service.get("/check").json() == {"detail": "Not Found"}
