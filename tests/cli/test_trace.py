import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.documents import column_of, extracted, findings_of, inputs_of, names_of

SAMPLE = Path(__file__).parents[2] / "samples/script"
JOB = """import sys
import polars as pl
orders = pl.read_csv("data/orders.csv")
orders.select(total=pl.col("amount").sum()).write_csv("totals.csv")
"""


@pytest.fixture
def job(project):
    return lambda more="", **files: project(
        {"job.py": JOB + more, "data/orders.csv": "id,amount\n1,2.5\n", **files}
    )


def saved(root):
    return json.loads((root / "job.json").read_text(encoding="utf-8"))


def test_the_sample(cli, tmp_path):
    root = shutil.copytree(SAMPLE, tmp_path / "script")
    outcome = cli("trace", "--out", "job.json", "revenue.py", "--out", "made", cwd=root)
    assert outcome == (0, "2 countries\n", "4 datasets; columns: 6 exact, 0 inferred, 0 unknown\n")
    assert inputs_of(saved(root), "made/revenue.csv") == {
        "country": ["data/customers.csv.country"],
        "revenue": ["made/net_orders.parquet.net"],
        "orders": [],
    }


@pytest.mark.parametrize(
    "format_", ["table", "json", "csv", "markdown", "mermaid", "openmetadata", "openlineage"]
)
def test_each_format_is_that_of_extract(cli, job, format_):
    root = job("print('done')")
    cli("trace", "--out", "job.json", "job.py", cwd=root)
    cli("trace", "--out", "job.txt", "--format", format_, "job.py", cwd=root)
    printed = cli("trace", "--format", format_, "job.py", cwd=root).out
    assert printed == "done\n" + (root / "job.txt").read_text(encoding="utf-8")
    if format_ != "openlineage":  # Its events hold the time.
        assert printed == "done\n" + cli("extract", "job.json", "--format", format_, cwd=root).out


@pytest.mark.parametrize(
    "ending",
    [
        "import helper; print(__name__, sys.argv, helper.NAME, sys.modules['__main__'].orders.height)",
        "sys.exit(3)",
        "sys.exit('no orders')",
        "orders.select('missing')",
    ],
)
def test_output_and_exit_code_are_pythons(cli, job, ending):
    root = job(ending, **{"helper.py": "NAME = 'helper'"})
    arguments = ["job.py", "--help", "-f", "x"]
    plain = subprocess.run([sys.executable, *arguments], cwd=root, capture_output=True, text=True)
    traced = cli("trace", "--out", "job.json", *arguments, cwd=root)
    sys.modules.pop("helper", None)
    assert (traced.code, traced.out) == (plain.returncode, plain.stdout)
    assert traced.err.startswith(plain.stderr)
    assert inputs_of(saved(root), "totals.csv") == {"total": ["data/orders.csv.amount"]}
    assert findings_of(saved(root)) == ([("script-failed", "job.py", 5)] if traced.code else [])


def test_a_script_that_does_not_parse(cli, job):
    root = job("def (")
    outcome = cli("trace", "--out", "job.json", "job.py", cwd=root)
    assert (outcome.code, findings_of(saved(root))) == (1, [("script-failed", "job.py", 5)])
    assert "SyntaxError" in outcome.err


def test_a_thread_that_outlives_the_script_and_a_change_of_folder(cli, job):
    root = job(
        "import os, threading\nos.chdir('data')\n"
        "threading.Timer(0.05, lambda: orders.select('id').write_csv('ids.csv')).start()"
    )
    assert cli("trace", "--out", "job.json", "job.py", cwd=root).code == 0
    assert inputs_of(saved(root), "data/ids.csv") == {"id": ["data/orders.csv.id"]}


def test_a_script_that_writes_nothing_is_told_so(cli, project):
    outcome = cli("trace", "job.py", cwd=project({"job.py": "print(1)"}))
    assert (outcome.code, "job.py: nothing-written: " in outcome.err) == (0, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["other.py"], "other.py cannot be read: No such file or directory."),
        (["--out", "data", "job.py"], "data is a folder."),
        (["--out", "job.py", "job.py"], "job.py is the script."),
    ],
)
def test_a_mistake_stops_it_before_the_script_runs(cli, job, arguments, message):
    root = job()
    outcome = cli("trace", *arguments, cwd=root)
    assert (outcome.code, message in outcome.err, (root / "totals.csv").exists()) == (2, True, False)


def test_a_saved_trace_joins_the_project(cli, job):
    settings = """
        dialect = "duckdb"
        sql = ["*.sql"]
        traces = ["job.json"]
        datasets."raw.orders".uri = "data/orders.csv"
        datasets."mart.totals".uri = "totals.csv"
    """
    root = job(**{"lineagekit.toml": settings, "report.sql": "SELECT * FROM mart.totals"})
    cli("trace", "--out", "job.json", "job.py", cwd=root)
    document = extracted(cli, root, "--strict")
    assert names_of(document) == ["mart.totals", "raw.orders", "report"]
    assert inputs_of(document, "mart.totals") == {"total": ["raw.orders.amount"]}
    assert inputs_of(document, "report") == {"total": ["mart.totals.total"]}


def test_a_saved_trace_keeps_its_steps_and_doubts(cli, job):
    more = "pl.DataFrame(orders.to_dicts()).select(total='id').write_csv('totals.csv')"
    root = job(more, **{"lineagekit.toml": 'traces = ["job.json"]'})
    cli("trace", "--out", "job.json", "job.py", cwd=root)
    document = extracted(cli, root)
    assert findings_of(document) == findings_of(saved(root)) == [("left-polars", "job.py", 5)]
    assert document["steps"] == saved(root)["steps"]
    assert column_of(document, "totals.csv", "total")["confidence"] == "unknown"
