"""The projects below the folder that is named are compared, each with its own settings."""

import pytest

from tests.support.diffs import SHOP, commit, document_of, edited, git
from tests.support.repositories import BREAK, BROKEN, MAKER, READER, SQL, diffed, inside
from tests.support.tiers import need_module

pytestmark = pytest.mark.slow

# Only its settings make it readable.
TEMPLATED = {
    "lineagekit.toml": '[vars]\nmade = "a"',
    "a.sql": MAKER["a.sql"],
    "b.sql": "CREATE TABLE b AS SELECT y FROM {{ made }}",
}
SETTINGS = {"lineagekit.toml": ""}


def test_python_in_a_subfolder_is_compared_and_annotated_there(cli, project, monkeypatch):
    root = commit(project(inside("analytics", SHOP)))
    project(inside("analytics", edited(SHOP, ("pipelines/scores.py", 'score=pl.col("twice") + 1,', ""))))
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = diffed(cli, root, "main", ".")
    assert (result.code, result.changes) == (1, ["breaking removed mart.scores.score"])
    assert "::error file=analytics/sql/best.sql,line=3,title=breaking-change" in result.err


@pytest.mark.parametrize("top", [{}, SETTINGS | {"t.sql": "SELECT 1 AS one"}], ids=["plain", "project"])
def test_projects_with_the_same_names_are_kept_apart(cli, project, top):
    root = commit(project(top | inside("one", TEMPLATED) | inside("two", TEMPLATED)))
    assert diffed(cli, root, "main").outcome == (0, "unchanged")
    project(inside("two", BREAK))
    result = diffed(cli, root, "main")
    assert (result.changes, [error["file"] for error in result.diff["new_errors"]]) == (BROKEN, ["two/b.sql"])
    assert result.diff["changes"][0]["elsewhere"] == []


@pytest.mark.parametrize("reader", [READER, inside("two", READER | SETTINGS)], ids=["top", "sibling"])
def test_a_reader_in_another_project_breaks_unless_it_follows(cli, project, reader):
    root = commit(project(inside("one", MAKER | SETTINGS) | reader))
    project(inside("one", BREAK))
    assert diffed(cli, root, "main").changes == BROKEN
    project({name: text.replace("y", "x AS y") for name, text in reader.items()})
    assert diffed(cli, root, "main").code == 0


def test_a_table_that_moves_to_another_project_breaks_nothing(cli, project):
    root = commit(project(SQL | inside("one", SETTINGS | {"c.sql": "SELECT 1 AS one"})))
    git(root, "mv", "a.sql", "one")
    assert diffed(cli, root, "main").outcome == (0, "cannot-tell")


@pytest.mark.parametrize(
    ("was", "now", "named"),
    [("one", "x/two", "."), ("one", "two", "two"), (".", "two", "."), ("one", ".", ".")],
)
def test_a_project_that_moved_is_compared_with_itself(cli, project, was, now, named):
    root = commit(project(inside(was, TEMPLATED)))
    git(root, "rm", "-r", was)
    project(inside(now, TEMPLATED))
    assert diffed(cli, root, "main", named).outcome == (0, "unchanged")
    project(inside(now, BREAK))
    assert diffed(cli, root, "main", named).changes == BROKEN


def test_a_project_that_comes_or_goes(cli, project):
    root = commit(project({"t.sql": "SELECT 1 AS one"}))
    commit(project(inside("one", TEMPLATED)))
    assert diffed(cli, root, "HEAD~1..HEAD").changes == ["additive added a", "additive added b"]
    assert diffed(cli, root, "HEAD..HEAD~1").changes == ["cannot-tell removed a", "cannot-tell removed b"]


def test_a_subfolder_that_gains_settings_has_not_changed(cli, project):
    root = commit(project(inside("one", SQL) | {"t.sql": "SELECT y FROM b"}))
    project(inside("one", SETTINGS))
    assert diffed(cli, root, "main").outcome == (0, "unchanged")


def test_an_excluded_project_is_not_compared(cli, project):
    root = commit(
        project(SQL | {"lineagekit.toml": 'exclude = "samples"'} | inside("samples/one", TEMPLATED))
    )
    project(inside("samples/one", BREAK))
    assert diffed(cli, root, "main").outcome == (0, "unchanged")


def test_sqlmesh_in_a_subfolder(cli, project):
    files = {
        "config.yaml": "model_defaults:\n  dialect: duckdb\n",
        "models/a.sql": "MODEL (name s.a);\nSELECT x, y FROM raw.source",
        "models/b.sql": "MODEL (name s.b);\nSELECT y FROM s.a",
    }
    root = commit(project(inside("mesh", files)))
    project(inside("mesh", edited(files, ("models/a.sql", "x, y", "x"))))
    assert diffed(cli, root, "main").changes == ["breaking removed s.a.y"]


@pytest.mark.dbt
def test_dbt_in_a_subfolder(cli, project):
    need_module("dbt")
    files = {
        "dbt_project.yml": "name: shop\nprofile: shop\n",
        "models/a.sql": "select x, y from raw.source",
        "models/b.sql": "select y from {{ ref('a') }}",
    }
    root = commit(project(inside("dbt", files)))
    project(inside("dbt", edited(files, ("models/a.sql", "x, y", "x"))))
    result = diffed(cli, root, "main", "--dialect", "duckdb")
    assert (result.code, result.left_out) == (1, [])
    assert [reader["file"] for reader in result.diff["changes"][0]["readers"]] == ["dbt/models/b.sql"]
    name = result.changes[0].rpartition(" ")[2]
    project({"dbt/lineagekit.toml": f'[[accept]]\nchange = "{name}"\nreason = "It is unused."'})
    assert diffed(cli, root, "main", "--dialect", "duckdb").outcome == (0, "accepted")


def test_a_project_that_cannot_be_built_is_named_and_fails_if_it_changed(cli, project):
    root = commit(project({"t.sql": "SELECT 1 AS one"} | inside("one", SQL | {"lineagekit.toml": "["})))
    assert diffed(cli, root, "main").outcome == (0, "cannot-tell")
    project(inside("one", BREAK))
    result = diffed(cli, root, "main")
    assert (result.code, result.left_out) == (1, ["error unbuilt-project one"])
    assert "`lineagekit diff main:./one one`" in result.diff["left_out"][0]["message"]
    assert cli("diff", "main:./one", "one", cwd=root).err.startswith("error: main:one/lineagekit.toml")


def test_beside_a_saved_document_a_nested_project_is_named(cli, project, tmp_path):
    root = project(inside("one", SQL | SETTINGS))
    document_of(root).save(tmp_path / "old.json")
    result = diffed(cli, root, tmp_path / "old.json", ".")
    assert (result.outcome, result.left_out) == ((0, "cannot-tell"), ["warning nested-project one"])
