"""When a check keeps its state, and when it leaves the list."""

import random
from datetime import UTC, datetime, timedelta

from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.quality.results import CheckResult, CheckRun, DatasetResults
from lineagekit.model.quality.rules import Rule
from lineagekit.model.types import INT64
from tests.support.servers.service import SHOP, document_of


def run(extent, *outcomes, project="shop", errors=(), hours_ago=0):
    """An outcome is `dataset name STATUS`, or ends in `skipped`."""
    datasets = {}
    for dataset, name, status in (outcome.split(" ") for outcome in outcomes):
        own = datasets.setdefault(dataset, DatasetResults(dataset=dataset))
        if status == "skipped":
            own.not_run[name] = "No data."
        else:
            own.results.append(CheckResult(name, "data" if name == "data" else "expr", (), "fail", status))
    started = datetime.now(UTC) - timedelta(hours=hours_ago)
    return CheckRun(
        project=project, started_at=started, datasets=list(datasets.values()), errors=errors, extent=extent
    )


def states(service, *runs, project="shop"):
    for each in runs:
        service.record(each).raise_for_status()
    found = service.json("/quality/state", flow_name=project)
    return {check["name"]: check["state"] for check in found["checks"]} | dict.fromkeys(
        found["errors"], "run"
    )


def defining(*names):
    document = document_of(SHOP, "shop")
    document.datasets[0].rules = tuple(Rule(name, "not_null", ("id",)) for name in names)
    return document


def test_only_a_clean_run_of_the_whole_project_ends_a_check_that_it_leaves_out(on_sqlite):
    first = {"a": "failed", "b": "passed"}
    assert states(on_sqlite, run("project", "t a FAIL", "t b PASS")) == first
    assert (
        states(on_sqlite, run("part", "t b PASS"), run("table", "t b PASS"), run(None, "t b PASS")) == first
    )
    assert states(on_sqlite, run("project", errors=["x"])) == {"a": "failed", "b": "not run", "x": "run"}
    assert states(on_sqlite, run("table", "t b PASS"), run("part", "t b PASS")) == first | {"x": "run"}
    assert states(on_sqlite, run("project", "t b PASS")) == {"b": "passed"}


def test_a_check_that_the_current_version_defines_stays(on_sqlite):
    on_sqlite.push("shop", defining("a", "b"))
    runs = run("project", "mart.orders a FAIL", "mart.orders b PASS"), run("project", "t c PASS")
    assert states(on_sqlite, *runs) == {"a": "failed", "b": "not run", "c": "passed"}


def test_a_push_ends_a_deleted_rule_and_going_back_restores_its_failure(service):
    service.push("shop", defining("a", "b"))
    before = states(service, run(None, "mart.orders a FAIL", "mart.orders b PASS"))
    service.push("shop", defining("b"))
    assert states(service) == {"b": "passed"}
    service.push("shop", defining("a", "b"))
    assert states(service) == before == {"a": "failed", "b": "passed"}
    service.delete("/projects/shop")
    assert states(service) == {}


def test_a_check_from_python_stays_until_it_passes_or_is_forgotten(service):
    def forget(name):
        return service.delete("/quality/state", params={"flow_name": "shop", "dataset": "t", "name": name})

    runs = run("table", "t a FAIL"), run("table", "t b PASS"), run("project", "t c PASS")
    assert states(service, *runs) == {"a": "failed", "b": "passed", "c": "passed"}
    assert (forget("a").status_code, forget("z").status_code) == (204, 404)
    assert states(service) == {"b": "passed", "c": "passed"}
    assert states(service, run("table", "t a FAIL"))["a"] == "failed"
    assert service.get("/quality/state", params={"flow_name": "nobody"}).status_code == 404


def test_missing_data_is_an_error_until_the_dataset_is_read(on_sqlite):
    assert states(on_sqlite, run(None, "t data ERROR", "t a skipped")) == {"data": "error", "a": "not run"}
    assert states(on_sqlite, run(None, "u b PASS"))["data"] == "error"
    assert states(on_sqlite, run(None, "t a PASS")) == {"a": "passed", "b": "passed"}


def test_an_optional_column_that_the_data_lacks_is_not_waited_for(on_sqlite):
    document = defining()
    fields = ContractField("id", INT64, required=True), ContractField("note", INT64, required=False)
    document.datasets[0].contract = ContractTerms("orders", fields=fields)
    on_sqlite.push("shop", document)
    assert states(on_sqlite) == {"schema(id)": "not run"}


def test_the_order_of_arrival_makes_no_difference(on_sqlite):
    rng = random.Random(1)
    for number in range(8):
        runs = [
            run(
                rng.choice(["project", "part", "table"]),
                *(f"t {name} {rng.choice(['PASS', 'FAIL', 'skipped'])}" for name in rng.sample("abcde", 3)),
                errors=["x"] * (rng.random() < 0.3),
                hours_ago=hours,
            )
            for hours in range(5, 0, -1)
        ]
        found = []
        for project, order in {f"sorted{number}": runs, f"mixed{number}": rng.sample(runs, 5)}.items():
            renamed = (each.model_copy(update={"project": project}) for each in order)
            found.append(states(on_sqlite, *renamed, project=project))
        assert found[0] == found[1] != {}


def test_any_name_is_kept_and_the_graver_of_twins_counts(service):
    odd = "\x00" + "".join(map(chr, range(0x4E00, 0x6000)))
    assert states(service, run("table", f"t {odd} FAIL", f"t {odd} PASS")) == {odd: "failed"}
    assert service.get("/checks").status_code == 200
