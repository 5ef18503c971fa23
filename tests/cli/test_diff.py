"""`lineagekit diff`, on real git repositories. Each side that is built costs a process."""

import json

import pytest

from tests.support.diffs import SHOP, commit, document_of, edited, git
from tests.support.generated.chains import chain

SQL = {
    "a.sql": "CREATE TABLE a AS SELECT x, y FROM source",
    "b.sql": "CREATE TABLE b AS\nSELECT\n  y\nFROM a",
}
BREAK = {"a.sql": "CREATE TABLE a AS SELECT x FROM source"}


def inside(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def changes(outcome):
    assert outcome.out, outcome.err
    found = json.loads(outcome.out)["changes"]
    return [(change["grade"], change["kind"], change["dataset"], change["column"]) for change in found]


def snapshot(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.fixture
def saved(tmp_path):
    """Two saved documents, between which values change."""
    chain("ab", "x").save(tmp_path / "old.json")
    chain("ab", "x", "0").save(tmp_path / "new.json")
    return tmp_path / "old.json", tmp_path / "new.json"


@pytest.mark.parametrize(
    ("bar", "code"),
    [("breaking", 0), ("cannot-tell", 0), ("changes-values", 1), ("additive", 1), ("never", 0)],
)
def test_fail_on_moves_the_bar(cli, saved, bar, code):
    assert cli("diff", *saved, "--fail-on", bar).code == code


def test_each_format_puts_the_verdict_first(cli, saved):
    assert cli("diff", *saved).out.startswith("Changes values. 1 change")
    assert cli("diff", *saved, "--format", "markdown").out.startswith("## 🟡 Lineage: changes values")
    assert json.loads(cli("diff", *saved, "--format", "json").out)["verdict"] == "changes-values"


@pytest.mark.slow
def test_a_breaking_change_in_a_subfolder_is_annotated_and_nothing_is_touched(cli, project, monkeypatch):
    root = commit(project(inside("data/shop", SQL) | {".gitattributes": "*.sql export-ignore"}))
    project(inside("data/shop", BREAK))
    before = snapshot(root)
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    outcome = cli("diff", "main", "data/shop", "--format", "json", cwd=root)
    assert (outcome.code, changes(outcome)) == (1, [("breaking", "removed", "a", "y")])
    assert "::error file=data/shop/b.sql,line=3,title=breaking-change::Column removed: a.y." in outcome.err
    assert snapshot(root) == before


@pytest.mark.slow
def test_each_side_imports_its_own_modules(cli, project, monkeypatch):
    step = ("pipelines/scores.py", "> 10", '> __import__("limits").LEAST')
    noisy = ("pipelines/scores.py", "@lineagekit", 'print("noise")\n\n\n@lineagekit')
    root = commit(project(edited(SHOP, step, noisy, ("src/limits.py", "LEAST = 10"))))
    project({"src/limits.py": "LEAST = 11"})
    monkeypatch.syspath_prepend(root / "src")
    monkeypatch.setenv("PYTHONPATH", str(root / "src"))
    before = snapshot(root)
    outcome = cli("diff", "HEAD", ".", "--format", "json", cwd=root)
    assert (outcome.code, changes(outcome)) == (0, [("changes-values", "rows", "mart.scores", None)])
    assert snapshot(root) == before


@pytest.mark.slow
def test_two_revisions_are_of_the_current_folder(cli, project):
    commit(project(inside("shop", SQL) | {"other/c.sql": "SELECT 1 AS one"}))
    root = commit(project(inside("shop", BREAK) | {"other/c.sql": "SELECT 2 AS one"}))
    project(inside("shop", SQL))
    outcome = cli("diff", "HEAD~1", "HEAD", "--format", "json", cwd=root / "shop")
    assert changes(outcome) == [("breaking", "removed", "a", "y")]


@pytest.mark.slow
def test_a_project_that_one_side_lacks_is_empty(cli, project):
    commit(project({"README.md": ""}))
    root = commit(project(inside("shop", SQL)))
    added = cli("diff", "HEAD~1", "shop", "--format", "json", cwd=root)
    assert changes(added) == [("additive", "added", name, None) for name in "ab"]
    assert added.err == "note: HEAD~1 has no project there, so it counts as empty.\n"
    removed = cli("diff", "HEAD:shop", "HEAD~1", "--format", "json", cwd=root)
    assert changes(removed) == [("cannot-tell", "removed", name, None) for name in "ab"]


@pytest.mark.slow
def test_a_committed_document_can_be_a_side(cli, project):
    root = project(SQL)
    document_of(root).save(root / "docs/lineage.json")
    commit(root)
    project(BREAK)
    outcome = cli("diff", "main:docs/lineage.json", ".", "--format", "json", cwd=root)
    assert changes(outcome) == [("breaking", "removed", "a", "y")]
    assert cli("diff", "main", "docs/lineage.json", cwd=root).out.startswith("No change.")


@pytest.mark.slow
def test_a_submodule_is_read_at_the_commit_of_its_side(cli, project):
    library = commit(project({"a.sql": SQL["a.sql"]}, "library"))
    root = commit(project({"b.sql": SQL["b.sql"]}))
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", str(library), "shared")
    commit(root)
    project(inside("shared", BREAK))
    assert changes(cli("diff", "HEAD", ".", "-f", "json", cwd=root)) == [("breaking", "removed", "a", "y")]


@pytest.mark.slow
def test_two_contract_files(cli, project):
    old = SHOP["contracts/customers.yaml"]
    root = project({"old.yaml": old, "new.yaml": old.replace("type: integer", "type: string")})
    outcome = cli("diff", "old.yaml", "new.yaml", cwd=root)
    assert outcome.code == 1
    assert "This breaks readers and writers. Give the contract a new major version." in outcome.out


@pytest.mark.slow
def test_a_side_that_cannot_be_built_is_named(cli, project):
    root = commit(project(SQL))
    outcome = cli("diff", "main", ".", "--dialect", "postgre", cwd=root)
    assert (outcome.code, outcome.out) == (2, "")
    assert outcome.err.startswith("error: main could not be built: ")
    assert "postgres" in outcome.err


def test_an_ignored_manifest_with_no_project_asks_for_a_saved_document(cli, project):
    files = {
        "lineagekit.toml": 'dbt = "prod/manifest.json"',
        ".gitignore": "prod/",
        "prod/manifest.json": "{}",
    }
    outcome = cli("diff", "main", ".", cwd=commit(project(files)))
    assert outcome.code == 2
    assert "main has no prod/manifest.json" in outcome.err
    assert "Pass a saved lineage.json" in outcome.err


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        (["mian", "."], "`mian` is neither a path nor a git revision"),
        (["--", "--output=x", "."], "`--output=x` is neither a path nor a git revision"),
        (["main:../x", "."], "lies outside the repository"),
        (["main:typo", "main"], "Neither main:typo nor main holds SQL files"),
        (["bad.json", "bad.json"], "bad.json is not a lineage document"),
    ],
)
def test_a_wrong_side_is_explained(cli, project, sides, message):
    outcome = cli("diff", *sides, cwd=commit(project(SQL | {"bad.json": '{"format_version": 1'})))
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err


def test_a_revision_outside_any_repository_is_explained(cli, project):
    outcome = cli("diff", "main", ".", cwd=project(SQL))
    assert outcome.code == 2
    assert "`main` is not a path, and cannot be a git revision" in outcome.err


def test_a_path_that_is_in_neither_the_revision_nor_the_working_tree_is_a_typo(cli, project):
    outcome = cli("diff", "main:analytcs", "analytics", cwd=commit(project(inside("analytics", SQL))))
    assert outcome.code == 2
    assert "`analytcs` is neither in main nor in the working tree" in outcome.err
