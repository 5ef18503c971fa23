"""Against the artifacts that real dbt-duckdb makes of samples/dbt."""

import json
import shutil
from pathlib import Path

import pytest

import lineagekit
from tests.support.dbt_runs import run_dbt
from tests.support.documents import column_of, dataset_of, extracted, findings_of, inputs_of, spelt
from tests.support.task_results import assert_pickled_results_give_the_same

pytestmark = pytest.mark.dbt
SAMPLE = Path(__file__).parents[4] / "samples/dbt"
IGNORED = shutil.ignore_patterns("target", "logs", "*.duckdb")
AT = "library.main."


@pytest.fixture(scope="module")
def stages(tmp_path_factory):
    """The project after `dbt parse`, and after `dbt build` and `dbt docs generate`."""
    folder = tmp_path_factory.mktemp("dbt")
    built = shutil.copytree(SAMPLE, folder / "built", ignore=IGNORED)

    run_dbt(built, "parse")
    shutil.copytree(built, folder / "parsed")
    run_dbt(built, "build")
    shutil.copy(built / "target/run_results.json", folder)
    run_dbt(built, "docs", "generate")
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


def edges_of(document):
    columns = {
        (dataset.name, column.name, column.confidence, column.inputs, column.file, column.line)
        for dataset in document.datasets
        for column in dataset.columns
        if column.inputs
    }
    return columns, {(dataset.name, dataset.row_inputs, dataset.upstream) for dataset in document.datasets}


@pytest.fixture(scope="module")
def from_code(stages):
    return lineagekit.from_project(shutil.copytree(SAMPLE, stages / "clone", ignore=IGNORED)).to_document()


@pytest.mark.parametrize("stage", ["parsed", "built"])
def test_every_stage_has_the_lineage_of_the_code(stages, from_code, stage):
    assert edges_of(lineagekit.from_project(stages / stage).to_document()) == edges_of(from_code)


def test_the_code_gives_the_edges_of_what_dbt_really_ran(stages, from_code):
    """The other side knows nothing of templates: it is the warehouse's columns, and dbt's own SQL."""
    import duckdb

    with duckdb.connect(stages / "built/library.duckdb", read_only=True) as warehouse:
        listed = warehouse.sql("SELECT table_name, column_name FROM information_schema.columns").fetchall()
    schema = {AT + table: {name: None for own, name in listed if own == table} for table, _ in listed}
    nodes = json.loads((stages / "built/target/manifest.json").read_text())["nodes"].values()
    models = [node for node in nodes if node["resource_type"] == "model" and node["language"] == "sql"]
    stored = {AT + node["name"]: node["compiled_code"] for node in models if node["relation_name"]}
    assert {AT + name for name in ("all_loans", "public_members", "loans_by_branch")} < stored.keys()
    ours = {dataset.name: dataset for dataset in from_code.datasets}
    for name, sql in stored.items():
        ran = lineagekit.from_sql(sql, "duckdb", schema).datasets["result"]
        assert [column.name for column in ours[name].columns] == list(schema[name])
        assert [column.inputs for column in ours[name].columns] == [column.inputs for column in ran.columns]
        assert (ours[name].is_exact, set(ran.row_inputs) <= set(ours[name].row_inputs)) == (True, True)


def test_sql_that_was_compiled_against_an_empty_warehouse_is_not_believed(stages, from_code, tmp_path):
    root = shutil.copytree(SAMPLE, tmp_path / "empty", ignore=IGNORED)
    run_dbt(root, "compile", "--exclude", "loans_by_branch")
    assert edges_of(lineagekit.from_project(root).to_document()) == edges_of(from_code)


def test_a_saved_edit_is_parsed_and_a_mere_checkout_is_not(cli, built):
    for path in built.glob("m*/**/*.*"):
        path.touch()
    assert column_of(extracted(cli, built), AT + "loans", "id")["type"] == "int32"  # From catalog.json.
    documentation = built / "models/marts/marts.yml"
    documentation.write_text(documentation.read_text().replace("What each", "All that each"))
    assert (
        dataset_of(extracted(cli, built), AT + "member_balances")["description"]
        == "All that each member owes."
    )


def test_a_documented_column_that_does_not_exist(cli, built):
    path = built / "target/manifest.json"
    manifest = json.loads(path.read_text())
    manifest["nodes"]["model.library.fines"]["columns"]["fine_cent"] = {"name": "fine_cent"}
    path.write_text(json.dumps(manifest))
    assert ("documented-column-missing", "models/marts/marts.yml", None) in findings_of(extracted(cli, built))


def test_the_results_of_models_can_be_kept(built):
    assert_pickled_results_give_the_same(built)
