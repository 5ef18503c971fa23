"""Against the artifacts that real dbt-duckdb makes of samples/dbt."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.documents import column_of, dataset_of, extracted, findings_of, inputs_of, spelt
from tests.support.task_results import assert_pickled_results_give_the_same
from tests.support.tiers import need_module

pytestmark = pytest.mark.dbt
SAMPLE = Path(__file__).parents[3] / "samples/dbt"
AT = "library.main."


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    """The project after `dbt parse`, and after `dbt build` and `dbt docs generate`."""
    need_module("dbt")
    folder = tmp_path_factory.mktemp("dbt")
    built = shutil.copytree(SAMPLE, folder / "built", ignore=shutil.ignore_patterns("target", "*.duckdb"))

    def dbt(*arguments):
        command = [Path(sys.executable).with_name("dbt"), "--quiet", "--no-version-check", *arguments]
        subprocess.run(command, cwd=built, env=os.environ | {"DO_NOT_TRACK": "1"}, check=True)

    dbt("parse")
    shutil.copytree(built, folder / "parsed")
    dbt("build")
    shutil.copy(built / "target/run_results.json", folder)
    dbt("docs", "generate")
    return folder


@pytest.fixture
def built(stages, tmp_path):
    return shutil.copytree(stages / "built", tmp_path / "built")


@pytest.mark.parametrize("with_catalog", [True, False])
def test_models_seeds_and_snapshots(cli, built, with_catalog):
    if not with_catalog:
        (built / "target/catalog.json").unlink()
    document = extracted(cli, built)
    assert findings_of(document) == [("dbt-python-model", "models/marts/reminders.py", None)]
    assert inputs_of(document, AT + "stg_loans")["title"] == [AT + "loans.title"]
    assert inputs_of(document, AT + "fines")["fine_cents"] == [
        AT + "stg_loans.lent_on",
        AT + "stg_loans.returned_on",
    ]
    assert AT + "fines.lent_on" in spelt(dataset_of(document, AT + "fines")["row_inputs"])
    assert inputs_of(document, AT + "member_history")["dbt_valid_from"] == [AT + "stg_members.updated_at"]
    reminders = dataset_of(document, AT + "reminders")
    assert (reminders["upstream"], reminders["row_confidence"]) == ([AT + "member_balances"], "unknown")
    assert dataset_of(document, AT + "stg_loans")["kind"] == "view"


def test_lines_are_those_of_the_model_file(cli, built):
    column = column_of(extracted(cli, built / "target/manifest.json"), AT + "fines", "fine_cents")
    assert (column["file"], column["line"]) == ("models/marts/fines.sql", 7)


def test_descriptions_owners_tags_and_exposures(cli, built):
    document = extracted(cli, built)
    balances = dataset_of(document, AT + "member_balances")
    assert [balances[key] for key in ("owner", "tags", "description")] == [
        "finance",
        ["billing"],
        "What each member owes.",
    ]
    email = column_of(document, AT + "member_balances", "email")
    assert email["tags"] == [{"name": "pii", "origins": [AT + "members.email"]}]
    assert email["description"] == "Where reminders go."
    assert [(e["name"], e["reads"]) for e in document["exposures"]] == [
        ("fines_dashboard", [balances["name"]])
    ]


def test_tests_and_contracts_are_rules_with_outcomes(cli, stages, built):
    document = extracted(cli, built, "--results", stages / "run_results.json")
    balances = dataset_of(document, AT + "member_balances")
    assert sorted(rule["kind"] for rule in balances["rules"]) == ["custom", "not_null", "unique", "values_in"]
    assert balances["contract"]["strict"]
    failed = [
        (r["name"], r["severity"], r["fails_count"]) for r in balances["results"] if r["status"] == "FAIL"
    ]
    assert failed == [("few_members_owe", "warn", 1)]
    (key,) = dataset_of(document, AT + "fines")["rules"]
    assert (key["kind"], key["params"]["dataset"]) == ("foreign_key", AT + "stg_members")
    assert [rule["kind"] for rule in dataset_of(document, AT + "members")["rules"]] == ["unique"]


def test_an_uncompiled_manifest_keeps_table_edges_and_names_the_cure(cli, stages):
    document = extracted(cli, stages / "parsed", "--strict", code=1)
    fines = dataset_of(document, AT + "fines")
    assert fines["upstream"] == [AT + "stg_loans"]
    assert {column["confidence"] for column in fines["columns"]} == {"unknown"}
    assert "dbt compile" in next(
        d["message"] for d in document["diagnostics"] if d["dataset"] == fines["name"]
    )


def test_a_documented_column_that_does_not_exist(cli, built):
    path = built / "target/manifest.json"
    manifest = json.loads(path.read_text())
    manifest["nodes"]["model.library.fines"]["columns"]["fine_cent"] = {"name": "fine_cent"}
    path.write_text(json.dumps(manifest))
    assert ("documented-column-missing", "models/marts/marts.yml", None) in findings_of(extracted(cli, built))


def test_without_a_manifest_the_cure_is_to_compile(cli, built):
    shutil.rmtree(built / "target")
    outcome = cli("extract", built)
    assert outcome.code == 1
    assert "dbt compile" in outcome.err


def test_the_results_of_models_can_be_kept(built):
    assert_pickled_results_give_the_same(built)
