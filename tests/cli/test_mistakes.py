"""What people give the commands by mistake, or mean in a way that the docs do not spell out."""

import json
import subprocess
import sys
import tomllib

import pytest

from tests.support.documents import column_of, extracted, inputs_of, names_of

STEP = "import lineagekit\n@lineagekit.dataset('b', inputs={'a': 'a'})\ndef b(a): return a"
MIXED = {
    "lineagekit.toml": 'polars = "jobs/*.py"\nschemas = "schemas.yaml"\ncontracts = "c.yaml"',
    "schemas.yaml": "a: {x: INT}",
    "c.yaml": "name: c\nschema: {y: string}",
    "jobs/b.py": STEP,
    "q.sql": "SELECT * FROM a",
    "notes/todo.md": "",
}


def test_a_folder_of_a_project_brings_its_listed_polars_steps(cli, project):
    root = project(MIXED | {"jobs/old/unlisted.py": "1/0"})
    assert inputs_of(extracted(cli, root / "jobs"), "b") == {"x": ["a.x"]}


def test_a_folder_with_nothing_to_read_is_refused_though_the_project_has_contracts(cli, project):
    outcome = cli("extract", project(MIXED) / "notes")
    assert (outcome.code, "notes holds no SQL files" in outcome.err) == (2, True)


def test_a_listed_schema_file_is_not_taken_for_a_contract(cli, project):
    document = extracted(cli, "schemas.yaml", "q.sql", cwd=project(MIXED))
    assert inputs_of(document, "q") == {"x": ["a.x"]}


def artifact(kind, **content):
    version = f"https://schemas.getdbt.com/dbt/{kind}/v12.json"
    return json.dumps({"metadata": {"dbt_schema_version": version, "adapter_type": "duckdb"}, **content})


@pytest.mark.parametrize("kind", ["catalog", "run-results", "sources"])
def test_another_dbt_artifact_points_to_the_manifest(cli, project, kind):
    outcome = cli("extract", project({"a.json": artifact(kind)}) / "a.json")
    assert (outcome.code, "Give the manifest.json" in outcome.err) == (2, True)


@pytest.mark.parametrize("path", ["target", "dbt_project.yml"])
def test_the_parts_of_a_dbt_project_stand_for_its_manifest(cli, project, path):
    files = {
        "dbt_project.yml": "name: p",
        "target/manifest.json": artifact("manifest", nodes={}),
        "target/compiled/a_test.sql": "SELECT 1 AS x",
    }
    assert names_of(extracted(cli, project(files) / path)) == []


def manifest_with(**model):
    node = {"unique_id": "model.p.m", "name": "m", "resource_type": "model", "original_file_path": "m.sql"}
    return {"manifest.json": artifact("manifest", nodes={"model.p.m": node | model})}


def test_the_manifest_of_an_old_dbt_is_read(cli, project):
    path = project(manifest_with(compiled_sql="SELECT x FROM s")) / "manifest.json"
    assert inputs_of(extracted(cli, path), "m") == {"x": ["s.x"]}


def test_what_a_child_process_of_a_step_prints_stays_out_of_the_result(project):
    root = project(MIXED | {"jobs/b.py": f"import os\nos.system('echo noise')\n{STEP}"})
    command = [sys.executable, "-m", "lineagekit", "extract", root, "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "b" in names_of(json.loads(done.stdout))
    assert ("noise" in done.stderr, "jobs/b.py:2: not-followed" in done.stderr) == (False, True)


def test_what_the_machine_refuses_is_one_line(cli):
    outcome = cli("extract", "x" * 400)
    assert (outcome.code, outcome.err.endswith("File name too long.\n")) == (2, True)


def test_init_finds_schema_exports_and_every_form_of_contract_and_step(cli, project):
    root = project(
        {
            "meta/columns.csv": "TABLE_NAME;COLUMN_NAME\r\na;x\r\n",
            "data/orders.csv": "id,name\n",
            "c.yaml": "name: c\r\nschema:\r\n  y: string\r\n",
            "t.py": "@lineagekit.quality.contract_task('c.yaml')\ndef t(): ...",
        }
    )
    assert cli("init", cwd=root).code == 0
    settings = tomllib.loads((root / "lineagekit.toml").read_text())
    assert settings == {
        "name": "project",
        "schemas": ["meta/**/*.csv"],
        "contracts": ["*.yaml"],
        "polars": ["*.py"],
    }


def test_a_password_in_the_settings_reaches_no_diagnostic(cli, project):
    settings = '[datasets."https://me:hunter2@host/a.csv"]\nowner = 1'
    outcome = cli("extract", project({"lineagekit.toml": settings, "q.sql": "SELECT 1 AS x"}), "-f", "json")
    assert "`https://host/a.csv`" in outcome.err
    assert "hunter2" not in outcome.out + outcome.err


def test_a_column_that_a_temporary_table_lacks_folds_to_unknown(cli, project):
    root = project({"a.sql": "CREATE TEMP TABLE w AS SELECT a FROM s; CREATE TABLE t AS SELECT b FROM w"})
    column = column_of(extracted(cli, root, "--fold-temporary", code=1), "t", "b")
    assert (column["inputs"], column["confidence"]) == ([], "unknown")
    assert json.loads(cli("extract", root, "--format", "openlineage").out)


def test_a_saved_rule_of_the_wrong_shape_is_refused(cli, project):
    rule = {"name": "r", "kind": "values_in", "params": {"allowed": 1}}
    saved = json.dumps({"format_version": 1, "datasets": [{"name": "a", "rules": [rule]}]})
    outcome = cli("extract", project({"lineage.json": saved}) / "lineage.json")
    assert (outcome.code, "`allowed` of the rule `r` is not a list" in outcome.err) == (2, True)
