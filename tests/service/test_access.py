import re
from datetime import timedelta
from pathlib import Path

from tests.support.servers.service import SHOP, Client, run_of

SCOPES = {"lineage.read", "lineage.write", "runs.read", "runs.write"}
OPEN = {("GET", "/health"), ("GET", "/openapi.json"), ("GET", "/sign-in"), ("POST", "/sign-in")}


def routes_of(routes):
    """Every route, listed in the description or not."""
    for route in routes:
        if inner := getattr(route, "original_router", None):
            yield from routes_of(inner.routes)
        else:
            yield from ((method, route.path) for method in route.methods - {"HEAD"})


def scope_of(method, path):
    if re.search("^/quality|/checks|/runs", path):
        return "runs.read" if method == "GET" else "runs.write"
    return "lineage.read" if method == "GET" or path.endswith(("/impact", "/sql")) else "lineage.write"


def filled(path, project="shop"):
    return re.sub(r"\{\w+\}", "1", path.replace("{project}", project))


def guarded(service):
    routes = set(routes_of(service.app.routes))
    assert routes > OPEN | {("GET", "/"), ("GET", "/checks"), ("GET", "/quality/summary")}
    return sorted(routes - OPEN)


def test_no_route_lets_in_a_missing_revoked_or_wrong_token(service):
    service.push("shop", SHOP)
    revoked = service.tokens.create("revoked", SCOPES)
    only = {scope: service.tokens.create("only", [scope]) for scope in SCOPES}
    without = {scope: service.tokens.create("without", SCOPES - {scope}) for scope in SCOPES}
    with Client(service.url) as client:

        def status(method, path, token):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            return client.request(method, filled(path), headers=headers, content=b"{").status_code

        assert status("GET", "/projects", revoked) == 200
        service.tokens.revoke("revoked")
        for route in guarded(service):
            tokens = (None, revoked, service.token[:-1], without[scope_of(*route)])
            assert (route, [status(*route, token) for token in tokens]) == (route, [401, 401, 401, 403])
        assert service.json("/projects")["total"] == 1
        for route in guarded(service):
            assert status(*route, only[scope_of(*route)]) in (200, 204, 404, 422), route
        assert {status("GET", path, None) for _, path in OPEN} == {200}
        assert client.get("/projects", params={"token": service.token}).status_code == 401


def test_a_token_limited_to_a_project_learns_nothing_of_the_others(on_sqlite):
    service = on_sqlite
    service.push_three()
    theirs = service.record(run_of("finance", ["FAIL"])).json()["run_id"]
    with Client(service.url, service.tokens.create("shop", SCOPES, "shop")) as shop:
        assert shop.record(run_of("shop", ["PASS"])).status_code == 201
        assert shop.record(run_of("finance", ["PASS"])).status_code == 403
        assert shop.get(f"/quality/runs/{theirs}").status_code == 404
        assert shop.get(f"/runs/{theirs}").status_code == 404
        assert shop.get("/quality/summary?flow_name=finance").status_code == 403
        for method in ("GET", "DELETE"):
            assert shop.request(method, "/quality/state?flow_name=finance&dataset=x").status_code == 403
        assert shop.post("/projects/shop/impact", content=b"{}").status_code == 403
        for method, path in guarded(service):
            if "{project}" in path:
                assert shop.request(method, filled(path, "finance")).status_code == 403
            elif method == "GET" and "{" not in path:
                answer = shop.get(path, params={"name": "raw.orders", "q": "e", "flow_name": "shop"})
                assert answer.status_code == 200
                assert not re.search(r"finance|revenue|board\.kpi", answer.text), path
        pushed = shop.push("shop", "CREATE TABLE fin.revenue AS SELECT 1 AS revenue")
        assert "claimed-twice" in pushed.text and "finance" not in pushed.text


def test_the_explorer_shows_the_newest_results_to_those_who_may_read_runs(on_sqlite):
    on_sqlite.push("shop", SHOP)
    on_sqlite.record(run_of("shop", ["ERROR"], hours_ago=1))
    assert "It gave ERROR." in on_sqlite.get("/").text
    on_sqlite.record(run_of("shop", ["FAIL"]))
    assert re.findall(r"It gave \w+", on_sqlite.get("/").text) == ["It gave FAIL"]
    with Client(on_sqlite.url, on_sqlite.tokens.create("lineage", ["lineage.read"])) as reader:
        assert "It gave" not in reader.get("/").raise_for_status().text


def test_a_session_only_reads_and_ends_with_its_token(service, monkeypatch):
    token = service.tokens.create("person", SCOPES)
    with Client(service.url) as browser:
        assert browser.post("/sign-in", data={"token": "lk_wrong"}).status_code == 401
        for headers in ({"Origin": "https://other.example.com"}, {"Sec-Fetch-Site": "same-site"}):
            assert browser.post("/sign-in", data={"token": token}, headers=headers).status_code == 403
        answer = browser.post("/sign-in?next=//other.example.com", data={"token": f" {token}\n"})
        assert (answer.status_code, answer.headers["Location"]) == (303, "./")
        cookie = answer.headers["Set-Cookie"]
        assert "HttpOnly" in cookie and "SameSite=lax" in cookie and token not in cookie
        assert browser.get("/projects").status_code == 200
        writes = [(method, filled(path)) for method, path in guarded(service) if method != "GET"]
        assert {browser.request(*route).status_code for route in writes} == {401}

        browser.post("/sign-in", data={"sign_out": "yes"})
        assert browser.get("/projects", headers={"Cookie": cookie.partition(";")[0]}).status_code == 401
        with monkeypatch.context() as patch:
            patch.setattr("lineagekit.service.tokens.SESSION_LIFE", timedelta(0))
            browser.post("/sign-in", data={"token": token})
        assert browser.get("/projects").status_code == 401
        browser.post("/sign-in", data={"token": token})
        assert browser.get("/projects").status_code == 200
        service.tokens.revoke("person")
        assert browser.get("/projects").status_code == 401


def test_no_secret_is_stored(on_sqlite):
    with Client(on_sqlite.url) as browser:
        (session,) = browser.post("/sign-in", data={"token": on_sqlite.token}).cookies.values()
    stored = b"".join(file.read_bytes() for file in Path(on_sqlite.address).parent.iterdir())
    _, id_, secret = on_sqlite.token.split("_", 2)
    assert id_.encode() in stored and secret.encode() not in stored and session.encode() not in stored
