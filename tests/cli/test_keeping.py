"""What a command could not read does not replace what its output held."""

import json
import shutil

import pytest

from tests.support.documents import extracted
from tests.support.failures import CHANGE, FAILURES, PROJECT, SETTINGS, STEP, dbt_project, edit, lineage_in


def contents(folder):
    return {p.relative_to(folder).as_posix(): p.read_text() for p in folder.rglob("*") if p.is_file()}


def saved(root):
    return json.loads((root / "lineage/lineage.json").read_text())


@pytest.fixture
def built(cli, project):
    root = project(PROJECT)
    assert cli("build", cwd=root).code == 0
    return root


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failed_build_leaves_the_folder_as_it_was(cli, built, failure):
    before = contents(built / "lineage")
    edit(built, FAILURES[failure])
    assert "lineage is left as it was.\nKept " in cli("build", cwd=built).out
    assert contents(built / "lineage") == before
    checked = cli("build", "--check", cwd=built)
    assert (checked.code, "up to date" in checked.out) == (1, False)


@pytest.mark.parametrize("failure", [name for name in FAILURES if "dialect" not in name])
def test_a_good_models_change_is_seen_beside_a_failure(cli, project, built, failure):
    expected = lineage_in(extracted(cli, project(PROJECT | CHANGE, "clean")))
    edit(built, FAILURES[failure] | CHANGE)
    cli("build", cwd=built)
    assert lineage_in(saved(built)) == expected
    assert "kept-lineage" in (built / "lineage/README.md").read_text()
    first = contents(built / "lineage")
    cli("build", cwd=built)
    assert contents(built / "lineage") == first
    (built / "sql/b.sql").unlink(missing_ok=True)
    edit(built, PROJECT | CHANGE)
    assert cli("build", cwd=built).code == 0
    assert saved(built) == extracted(cli, built)


@pytest.mark.parametrize("step", [STEP.replace('t.select(p="x")', "1 / 0"), "import absent\n" + STEP])
def test_a_python_step_that_fails(cli, project, step):
    root = project(PROJECT | {"lineagekit.toml": SETTINGS, "step.py": STEP})
    assert cli("build", cwd=root).code == 0
    before = contents(root / "lineage")
    edit(root, {"step.py": step})
    assert "Kept main.py as an earlier build had it" in cli("build", cwd=root).out
    assert contents(root / "lineage") == before


@pytest.mark.parametrize("lasting", [{}, {"sql/z.sql": "{% if %}"}, {"sql/z.sql": "SELECT nope FROM raw.t"}])
def test_a_deleted_model_is_removed_beside_a_lasting_error(cli, project, lasting):
    root = project(PROJECT | lasting)
    cli("build", cwd=root)
    edit(root, {"sql/a.sql": None, "sql/good.sql": None})
    assert "Kept" not in cli("build", cwd=root).out
    assert not (root / "lineage/datasets/main.good.md").exists()
    assert saved(root) == json.loads(cli("extract", root, "--format", "json").out)


def test_a_manifest_that_is_uncompiled_or_missing(cli, project):
    root = project(dbt_project())
    cli("build", cwd=root)
    before = contents(root / "lineage")
    for files in (dbt_project(compiled=["one"]), dbt_project(compiled=[]), {"manifest.json": None}):
        edit(root, files)
        assert "Kept main." in cli("build", cwd=root).out
        assert contents(root / "lineage") == before
    edit(root, dbt_project(compiled=[], models=["one"]))
    cli("build", cwd=root)
    assert set(lineage_in(saved(root))) == {("main.one", "b"), ("raw.t", "a")}


@pytest.mark.parametrize("failure", ["a syntax error", "an unset variable"])
def test_pages_that_are_committed_without_the_document(cli, built, failure):
    (built / "lineage/lineage.json").unlink()
    before = contents(built / "lineage")
    edit(built, FAILURES[failure] | CHANGE)
    for _ in range(2):
        assert "Kept the overview" in cli("build", cwd=built).out
    after = contents(built / "lineage")
    assert {name for name in before | after if before.get(name) != after.get(name)} <= {
        "datasets/main.good.md"
    }
    assert "raw.other.y" in after["datasets/main.good.md"]


def test_a_lasting_error_does_not_freeze_pages_without_the_document(cli, project):
    root = project(PROJECT | FAILURES["an unset variable"])
    cli("build", cwd=root)
    edit(root, CHANGE | {"lineage/lineage.json": None})
    assert "Kept" not in cli("build", cwd=root).out
    assert "raw.other.y" in (root / "lineage/datasets/main.good.md").read_text()


@pytest.mark.parametrize(
    "files",
    [
        {},
        {"a.sql": ""},
        {"x.sql": "SELECT x FROM raw.t", "y.sql": "{% if %}"},
        {"x.sql": "SELECT x FROM raw.t"},
        {"lineagekit.toml": "name = '", "x.sql": "SELECT 1"},
    ],
)
@pytest.mark.parametrize("is_clone", [False, True])
def test_an_empty_or_wrong_folder(cli, project, built, files, is_clone):
    before = clone_of_pages(built) if is_clone else contents(built / "lineage")
    other = project(files, "other")
    cli("build", other, "--out", built / "lineage")
    assert contents(built / "lineage") == before
    assert cli("build", other, "--out", built / "lineage", "--check").code != 0


def test_a_part_of_the_project_updates_only_that_part(cli, built):
    edit(built, CHANGE)
    assert "Give the project's folder" in cli("build", "sql/good.sql", cwd=built).out
    assert lineage_in(saved(built)) == lineage_in(extracted(cli, built))


def test_a_type_that_only_a_contract_gives_does_not_replace_the_known_one(cli, project):
    files = {"t.sql": "CREATE TABLE t (x BIGINT)", "u.sql": "CREATE TABLE u AS SELECT x FROM t"}
    contract = {"t.yaml": "name: t\nschema: [{name: x, type: integer}]"}
    root = project(files | contract | {"lineagekit.toml": 'contracts = ["t.yaml"]'})
    cli("build", cwd=root)
    edit(root, {"t.sql": "{% if %}"})
    assert "Kept t, u as" in cli("build", cwd=root).out
    assert [dataset["columns"][0]["type"] for dataset in saved(root)["datasets"]] == ["int64", "int64"]


def test_a_first_build_with_an_error_writes_the_docs(cli, built):
    shutil.rmtree(built / "lineage")
    edit(built, FAILURES["a syntax error"])
    assert cli("build", cwd=built).code == 1
    assert "syntax-error" in (built / "lineage/datasets/main.a.md").read_text()


@pytest.mark.parametrize("format_", ["json", "markdown"])
@pytest.mark.parametrize("broken", ["1 / 0", "pass"])
def test_a_failed_trace_keeps_the_good_one(cli, project, format_, broken):
    root = project(
        {"in.csv": "a\n1\n", "job.py": "import polars as pl\npl.read_csv('in.csv').write_csv('o.csv')"}
    )
    arguments = ("trace", "--out", "trace.txt", "--format", format_, "job.py")
    cli(*arguments, cwd=root)
    good = (root / "trace.txt").read_text()
    edit(root, {"job.py": broken})
    assert "Kept trace.txt as it was" in cli(*arguments, cwd=root).err
    assert "o.csv" in good and (root / "trace.txt").read_text() == good


def test_a_pull_keeps_a_type_that_it_could_not_find(cli, project):
    root = project({"lineagekit.toml": "", "t.ndjson": '{"a": 1, "b": 1, "c": 1}'})
    cli("pull", "files", "t.ndjson", cwd=root)
    edit(root, {"t.ndjson": '{"a": null, "b": "x"}'})
    cli("pull", "files", "t.ndjson", cwd=root)
    assert (root / "lineagekit.schemas.yaml").read_text().split("t.ndjson:")[1].split() == (
        ["a:", "int64", "b:", "string"]
    )


def test_a_statement_that_no_longer_says_what_it_writes(cli, built):
    before = contents(built / "lineage")
    edit(built, {"sql/good.sql": PROJECT["sql/good.sql"].replace("TABLE", "TABEL")})
    assert "Kept main.good as an earlier build had it" in cli("build", cwd=built).out
    assert contents(built / "lineage") == before


def clone_of_pages(root):
    for name in ("explorer.html", "lineage.json", "openmetadata.json"):
        (root / "lineage" / name).unlink()
    return contents(root / "lineage")


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failed_build_in_a_fresh_clone_loses_nothing(cli, built, failure):
    before = clone_of_pages(built)
    edit(built, FAILURES[failure])
    assert "Kept the overview" in cli("build", cwd=built).out
    assert contents(built / "lineage") == before
    assert cli("build", "--check", cwd=built).code == 1


def test_a_part_of_the_project_in_a_fresh_clone(cli, built):
    before = clone_of_pages(built)
    assert "Give the project's folder" in cli("build", "sql/good.sql", cwd=built).out
    assert contents(built / "lineage") == before


def test_a_statement_that_no_longer_says_what_it_writes_in_a_fresh_clone(cli, built):
    before = clone_of_pages(built)
    edit(built, {"sql/good.sql": PROJECT["sql/good.sql"].replace("TABLE", "TABEL")})
    assert "Kept the overview" in cli("build", cwd=built).out
    assert contents(built / "lineage") == before


def test_pages_that_were_committed_as_kept_stay_in_a_fresh_clone(cli, built):
    edit(built, FAILURES["an unset variable"] | CHANGE)
    cli("build", cwd=built)
    before = clone_of_pages(built)
    cli("build", cwd=built)
    assert contents(built / "lineage") == before


def test_a_deleted_model_and_a_new_unknown_table_in_a_fresh_clone(cli, built):
    clone_of_pages(built)
    edit(built, {"sql/good.sql": None, "sql/new.sql": "CREATE TABLE main.new AS SELECT * FROM raw.other"})
    assert "Kept" not in cli("build", cwd=built).out
    assert not (built / "lineage/datasets/main.good.md").exists()


def test_an_ignored_document_from_before_a_pull_is_not_carried_over(cli, built):
    outdated = (built / "lineage/lineage.json").read_text()
    edit(built, CHANGE)
    cli("build", cwd=built)
    edit(built, {"lineage/lineage.json": outdated, "sql/good.sql": "{% if %}", "sql/n.sql": "SELECT 1 AS n"})
    cli("build", cwd=built)
    assert "raw.other.y" in (built / "lineage/datasets/main.good.md").read_text()
