import polars as pl
import pytest

from lineagekit.export.catalogs.service import record_run
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.rules import Rule
from lineagekit.quality import expect
from lineagekit.quality.rules.kinds import KINDS
from tests.support.servers.service import SHOP, document_of, run_of


def counts(tally):
    return [tally[key] for key in ("total", "passed", "failed", "errors", "pass_rate")]


def test_a_run_is_stored_once(service):
    run = run_of("shop", ["PASS", "FAIL"], severity="warn")
    run.datasets[0].not_run["custom"] = "A NUL, \x00, is text too."
    first, second = service.record(run), service.record(run)
    assert (first.status_code, second.status_code) == (201, 200)
    stored = service.json(f"/quality/runs/{second.json()['run_id']}")
    assert (stored["ok"], stored["summary"]) == (True, {"PASS": 1, "FAIL": 1, "ERROR": 0})
    assert stored["results"] == [{"dataset": "mart.orders", **r.to_dict()} for r in run.datasets[0].results]
    assert stored["not_run"][0]["reason"] == "A NUL, \x00, is text too."
    assert len(service.json("/quality/summary")["runs"]) == 1
    assert {service.get(f"/quality/runs/{id_}").status_code for id_ in ("abc", "%00")} == {404}
    assert service.record(run_of("shop", ["PASS"], hours_ago=-48)).status_code == 422


def test_the_summary_covers_a_window_newest_first(service):
    for hours, statuses in {
        30: ["FAIL", "ERROR"],
        0.1: ["PASS", "PASS"],
        2: ["PASS", "FAIL"],
        200: ["PASS"],
    }.items():
        service.record(run_of("shop", statuses, hours_ago=hours))
    service.record(run_of("other", ["FAIL"]))

    def summary(window):
        return service.json("/quality/summary", flow_name="shop", window=window)

    assert [summary(window)["total"] for window in ("30m", "24h", "7d", "2w", "9" * 30 + "w")] == [
        2,
        4,
        6,
        7,
        7,
    ]
    week = summary("7d")
    assert (counts(week), week["truncated"]) == ([6, 3, 2, 1, 0.5], False)
    assert [(run["passed"], run["ok"]) for run in week["runs"]] == [(2, True), (1, False), (0, False)]
    assert (week["checks"][0]["name"], week["checks"][0]["statuses"]) == (
        "check_1",
        ["PASS", "FAIL", "ERROR"],
    )
    assert service.json("/quality/summary")["total"] == 7
    assert counts(service.json("/quality/summary", flow_name="nobody")) == [0, 0, 0, 0, None]
    for window in ("", "7", "d", "0h", "-1d", "1.5h", "7y", "1d\n", "٧d"):
        assert service.get("/quality/summary", params={"window": window}).status_code == 400


def test_the_summary_reads_the_newest_5000_checks(service):
    service.record(run_of("shop", ["FAIL"] * 2000, hours_ago=2))
    service.record(run_of("shop", ["PASS"] * 3000, hours_ago=1))
    assert service.json("/quality/summary")["truncated"] is False
    service.record(run_of("shop", ["PASS"] * 1000))
    summary = service.json("/quality/summary")
    assert (counts(summary), summary["truncated"]) == ([5000, 4000, 1000, 0, 0.8], True)


@pytest.mark.slow
def test_checks_come_from_the_200_newest_flows(on_sqlite):
    assert [kind["kind"] for kind in on_sqlite.json("/quality/catalog")["kinds"]] == list(KINDS)
    document = document_of(SHOP)
    document.datasets[0].rules = (Rule("has_id", "not_null", ("id",)),)
    for number in range(200):
        on_sqlite.app.state.store.documents.store(f"flow{number}", document)
    assert on_sqlite.json("/quality/checks")["truncated"] is False
    on_sqlite.push("last", document)
    answer = on_sqlite.json("/quality/checks")
    flows = [check["flow_name"] for check in answer["checks"]]
    assert (len(flows), flows[0], flows[-1], answer["truncated"]) == (200, "last", "flow1", True)
    (check,) = on_sqlite.json("/quality/checks", flow_name="flow0")["checks"]
    assert (check["dataset"], check["name"], check["columns"]) == ("mart.orders", "has_id", ["id"])


def test_python_records_a_report(on_sqlite):
    report = expect(pl.DataFrame({"id": [1, None]})).not_null(["id"]).row_count(min=1).evaluate()
    run = on_sqlite.json(f"/quality/runs/{record_run(report, on_sqlite.url, project='shop', dataset='t')}")
    assert (run["flow_name"], run["ok"], run["summary"]) == ("shop", False, report.summary)
    with pytest.raises(LineageError, match="`project=` and `dataset=`"):
        record_run(report, on_sqlite.url)
    with pytest.raises(LineageError, match="Give the address of the lineagekit service"):
        record_run(run_of("shop", []), on_sqlite.url + "/api")
