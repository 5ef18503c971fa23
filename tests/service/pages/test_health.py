"""Nothing looks healthier than it is."""

import pytest

from lineagekit.model.quality.results import CheckResult, DatasetResults
from lineagekit.model.quality.rules import Rule
from tests.support.servers.service import SHOP, document_of, run_of

pytestmark = pytest.mark.browser

SMALL = {
    "lineagekit.toml": 'name = "p"\ndialect = "duckdb"\nsql = "*.sql"\ncontracts = "*.yaml"\n'
    '[datasets.t]\nuri = "t.csv"',
    "t.csv": "a,b\n1,x\n",
    "t.yaml": "name: t\nschema: {a: integer, b: string}",
    "middle.sql": "CREATE TABLE middle AS SELECT a FROM t",
    "last.sql": "CREATE TABLE last AS SELECT a FROM middle",
    "last.yaml": "name: last\nschema: {a: integer}",
}


def test_a_project_is_red_until_its_failing_checks_pass(user, service, shop):
    service.push("shop", shop.document)
    assert user.standing()[:2] == ("plain", "78 checks not run")
    service.record(shop.run("faulty", 5))
    red = ("bad", "9 checks failing", "70 passed, 9 failed.")
    assert user.standing() == red

    one, none, skipping = shop.run("good", 4), shop.run("good", 3), shop.run("good", 2)
    one.datasets, one.extent = [each for each in one.datasets if each.dataset == "staging.suppliers"], None
    none.datasets, none.extent = [], None
    for run in (one, none):
        service.record(run).raise_for_status()
        assert user.standing() == red
    skipping.datasets = [
        DatasetResults(dataset=each.dataset, not_run={result.name: "No data." for result in each.results})
        for each in skipping.datasets
    ]
    service.record(skipping)
    assert user.standing() == ("bad", "9 checks failing", "9 failed, 70 not run.")
    assert "Not run since: No data." in user.texts("tbody tr")[0]

    service.record(shop.run("good", 1))
    service.record(shop.run("faulty", 1.5))
    assert user.standing() == ("good", "all checks passed", "79 passed.")


def test_checks_that_did_not_run_say_why(user, service, shop):
    service.push("shop", shop.document)
    service.record(shop.run("good", 2))
    service.record(shop.run("partial", 1))
    assert user.standing() == ("bad", "1 check failing", "46 passed, 1 error, 33 not run.")
    user.follow("All 80 checks")
    skipped = [row for row in user.texts("tbody tr") if row.startswith("not run")]
    assert len(skipped) == 33 and all("orders" in row and "1 hour ago" in row for row in skipped)
    assert sum("There is no data/orders.csv" in row for row in skipped) == 15

    overview = user.explore()
    assert "Passed checks 46" in overview and "Checks not run 33" in overview
    panel = user.explore(dataset="staging.orders", column="amount")
    assert "not run range(amount)" in panel and "raw.orders, which could not be read" in panel


@pytest.mark.parametrize(
    ("file", "text", "error"),
    [
        ("other.sql", "SELECT FROM WHERE (", "other.sql:1: syntax-error"),
        ("last.yaml", "nme: last", "last.yaml:1: bad-contract"),
    ],
)
def test_an_error_of_the_build_fails_the_run_and_is_named(user, service, cli, project, file, text, error):
    def record(files):
        cli("check", project(files), "--run", "--record", service.url)

    record(SMALL)
    record({file: text})
    assert user.standing()[:2] == ("bad", "run failed") and error in user.text(".alert")
    # The check that the broken contract lost no longer counts as passed.
    assert user.text(".counts") == ("2 passed, 1 not run." if file in SMALL else "3 passed.")
    user.follow(user.page.locator(".alert a"))
    assert user.verdict == ("bad", "failed") and error in user.text(".alert")
    record({file: SMALL.get(file, "")})
    assert user.standing() == ("good", "all checks passed", "3 passed.")


def test_two_projects_keep_their_own_rule_of_one_name(user, service, shop):
    other = document_of("CREATE TABLE fin.x AS SELECT amount FROM staging.orders", "finance")
    (read,) = (dataset for dataset in other.datasets if dataset.is_source)
    read.rules = (Rule("range(amount)", "range", ("amount",), {"max": 5000}),)
    passing = run_of("finance", [])
    result = CheckResult("range(amount)", "range", ("amount",), "fail", "PASS")
    passing.datasets = [DatasetResults(dataset="staging.orders", results=[result])]
    service.push("shop", shop.document), service.push("finance", other)
    service.record(shop.run("faulty", 1)), service.record(passing)

    user.explore(dataset="staging.orders", column="amount")
    ours, theirs = (check for check in user.texts(".check") if "range(amount)" in check)
    assert ours.startswith("failed") and "is at least 0" in ours and "shop · 20" in ours
    assert theirs.startswith("passed") and "is at most 5000" in theirs and "finance · 20" in theirs
    user.follow(user.page.locator(".check", has_text="range(amount)").get_by_text("shop · "))
    assert (user.text("h1"), user.verdict) == ("range(amount)", ("bad", "failed"))
    user.open("/checks")
    assert user.texts(".verdict") == ["9 checks failing", "all checks passed"]


def test_a_fixed_step_and_a_deleted_rule_clear(user, service, cli, project):
    def push_and_record(files):
        cli("push", "service", project(files), "--url", service.url)
        cli("check", project(files), "--run", "--record", service.url)

    push_and_record(
        SMALL
        | {
            "middle.sql": "CREATE TABLE middle AS SELECT CAST(a || 'x' AS INT) AS a FROM t",
            "t.yaml": "name: t\nschema: {a: integer, b: integer}",
        }
    )
    assert user.standing() == ("bad", "2 checks failing", "1 passed, 1 failed, 1 error, 1 not run.")
    push_and_record(SMALL | {"t.yaml": "name: t\nschema: {a: integer}"})
    assert user.standing() == ("good", "all checks passed", "2 passed.")
    assert "Failed checks" not in user.explore()
    user.open("/projects/p/runs")
    user.follow(user.page.locator("tbody a").last)
    user.follow("schema(b)")
    assert (user.verdict[1], user.texts("tbody .badge")) == ("no longer listed", ["failed"])


def test_a_week_of_hourly_runs_is_rated_and_drawn_whole(user, service, shop):
    runs = service.app.state.store.runs
    for hours in range(168):
        runs.store(shop.run("faulty" if hours >= 72 else "good", hours + 0.5))
    user.open("/checks")
    assert user.text(".rates") == "93.4% of 13,272 results passed in 168 runs over the last 7d"
    bars = user.page.locator(".chart a")
    assert (
        bars.evaluate_all("(all) => all.map((a) => !!a.querySelector('.blocked'))")
        == [True] * 32 + [False] * 24
    )
    user.follow("All 79 checks")
    assert sorted(user.texts("tbody td:last-child")) == ["100%"] * 70 + ["42.8%"] * 9
    user.follow("24h")
    assert user.text(".rates") == "100% of 1,896 results passed in 24 runs over the last 24h"


def test_an_old_failure_shows_its_age_and_the_future_hides_nothing(user, service):
    service.record(run_of("shop", ["FAIL"], hours_ago=8 * 24 + 1))
    refused = service.record(run_of("shop", ["PASS"], hours_ago=-1))
    assert (refused.status_code, "in the future" in refused.text) == (422, True)
    assert user.standing() == ("bad", "1 check failing", "1 failed.")
    assert user.text("tbody tr") == "failed check_0 It gave FAIL. mart.orders 8 days ago"
    assert user.text(".rates") == "No runs in the last 7d"

    assert service.record(run_of("shop", ["PASS"], hours_ago=-0.05)).status_code == 201
    service.record(run_of("shop", ["ERROR"]))
    assert user.standing()[2] == "1 error."


def test_a_token_without_runs_read_is_told_so(visitor, service):
    document = document_of(SHOP, "shop")
    document.datasets[0].rules = (Rule("check_0", "not_null", ("id",)),)
    service.push("shop", document)
    service.record(run_of("shop", ["FAIL"]))
    visitor.become(service.tokens.create("lineage", ["lineage.read"]))
    for selection in ({}, {"dataset": "mart.orders"}, {"list": "not-run"}):
        panel = visitor.explore(**selection)
        assert "This token cannot see results." in panel and "not run" not in panel.lower()
    for address in ("/all-projects", "/projects/shop"):
        visitor.open(address)
        assert "This token cannot see results." in visitor.text("main") and "failing" not in visitor.text(
            "main"
        )
    assert visitor.open("/checks") == 403
    assert visitor.text("[role=alert]") == "The token lacks the scope runs.read."
