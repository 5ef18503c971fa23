"""A submodule is compared if this clone has its commits, and is named if not."""

import pytest

from tests.support.diffs import commit, git
from tests.support.repositories import (
    BREAK,
    BROKEN,
    MAKER,
    READER,
    SQL,
    clone,
    cure,
    diffed,
    inside,
    local_git,
)

pytestmark = pytest.mark.slow


def holding(project, files, library, name="project", at="shared"):
    root = commit(project(files, name))
    local_git(root, "submodule", "add", library.as_uri(), at)
    return commit(root)


def bump(project, root, files, at="shared"):
    commit(project(files, "library"))
    local_git(root / at, "pull")
    return commit(root)


@pytest.fixture
def steady(project):
    return holding(project, READER, commit(project(MAKER, "library")))


@pytest.fixture
def bumped(project, steady):
    return bump(project, steady, BREAK)


def test_a_bump_of_an_absent_submodule_fails_in_every_format_until_it_is_cured(cli, bumped):
    root = clone(bumped)
    result = diffed(cli, root, "HEAD~1")
    assert (result.outcome, result.left_out) == ((1, "cannot-tell"), ["error absent-submodule shared"])
    for format_ in ("terminal", "markdown"):
        out = cli("diff", "HEAD~1", "--format", format_, cwd=root).out
        assert "Some files that changed were left out" in out
        assert "`git submodule update --init --recursive`" in out
    cure(root, result.diff["left_out"][0]["message"])
    result = diffed(cli, root, "HEAD~1")
    assert (result.changes, result.left_out) == (BROKEN, [])


def test_an_absent_submodule_that_stays_is_named_and_passes(cli, steady):
    result = diffed(cli, clone(steady), "HEAD")
    assert (result.outcome, result.left_out) == ((0, "cannot-tell"), ["warning absent-submodule shared"])


@pytest.mark.parametrize("settings", ['exclude = ["shared"]', 'sql = ["b.sql"]'])
def test_a_submodule_that_the_project_does_not_read_is_no_gap(cli, project, steady, settings):
    commit(project({"lineagekit.toml": settings}))
    assert diffed(cli, clone(bump(project, steady, BREAK)), "HEAD~1").outcome == (0, "unchanged")


def test_a_submodule_outside_the_project_counts_if_a_pattern_reaches_it(cli, project, steady):
    commit(project({"shop/lineagekit.toml": 'sql = ["*.sql", "../shared/*.sql"]'} | inside("shop", READER)))
    result = diffed(cli, clone(bump(project, steady, BREAK)), "HEAD~1", "shop")
    assert (result.code, result.left_out) == (1, ["error absent-submodule ../shared"])


def test_a_bump_that_cannot_be_fetched_can_be_accepted(cli, bumped):
    root = clone(bumped)
    (root / "lineagekit.toml").write_text('[[accept]]\nchange = "shared"\nreason = "It is private."')
    assert diffed(cli, root, "HEAD~1").outcome == (0, "accepted")


def test_a_submodule_that_was_once_checked_out_is_read_from_git(cli, bumped, tmp_path):
    git(bumped, "worktree", "add", "--detach", str(tmp_path / "linked"))
    assert diffed(cli, tmp_path / "linked", "HEAD~1").changes == BROKEN
    git(bumped, "submodule", "deinit", "shared")
    assert diffed(cli, bumped, "HEAD~1").changes == BROKEN


def test_a_submodule_that_lags_behind_its_record_fails(cli, bumped):
    git(bumped / "shared", "checkout", "HEAD~1")
    result = diffed(cli, bumped, "HEAD~1")
    assert (result.outcome, result.left_out) == ((1, "cannot-tell"), ["error stale-submodule shared"])
    cure(bumped, result.diff["left_out"][0]["message"])
    assert diffed(cli, bumped, "HEAD~1").changes == BROKEN


def test_work_in_a_submodule_that_is_not_recorded_yet_is_compared(cli, project, steady):
    commit(project(BREAK, "project/shared"))
    result = diffed(cli, steady, "HEAD")
    assert (result.changes, result.left_out, "is ahead of" in result.err) == (BROKEN, [], True)


def test_a_shallow_submodule_is_given_the_command_that_fetches_the_old_commit(cli, bumped):
    root = clone(bumped, "--recurse-submodules", "--shallow-submodules")
    result = diffed(cli, root, "HEAD~1")
    assert (result.code, result.changes, result.left_out) == (1, [], ["error absent-submodule shared"])
    cure(root, result.diff["left_out"][0]["message"])
    assert diffed(cli, root, "HEAD~1").changes == BROKEN


def test_a_submodule_that_is_added_or_removed(cli, steady):
    assert diffed(cli, clone(steady, name="early"), "HEAD~1").left_out == ["error absent-submodule shared"]
    git(steady, "rm", "shared")
    assert diffed(cli, commit(steady), "HEAD~1").changes == ["breaking removed a"]
    result = diffed(cli, clone(steady), "HEAD~1")
    assert (result.code, result.left_out) == (1, ["error absent-submodule shared"])


def test_a_submodule_of_a_submodule(cli, project):
    middle = holding(project, {"README.md": ""}, commit(project(MAKER, "library")), "middle", "inner")
    top = holding(project, READER, middle)
    bump(project, middle, BREAK, "inner")
    local_git(top / "shared", "pull")
    root = clone(commit(top))
    local_git(root, "submodule", "update", "--init")
    result = diffed(cli, root, "HEAD~1")
    assert (result.code, result.left_out) == (1, ["error absent-submodule shared/inner"])
    cure(root, result.diff["left_out"][0]["message"])
    assert diffed(cli, root, "HEAD~1").changes == BROKEN


def test_a_project_inside_a_submodule_goes_by_the_revisions_of_the_current_repository(cli, project):
    library = commit(project(inside("shop", SQL | {"lineagekit.toml": ""}), "library"))
    root = holding(project, {"README.md": ""}, library)
    git(root, "tag", "released")
    bump(project, root, inside("shop", BREAK))
    assert diffed(cli, root, "released", "shared/shop").changes == BROKEN
    assert diffed(cli, root, "released").changes == BROKEN
    assert diffed(cli, root / "shared/shop", "HEAD~1").changes == BROKEN
    assert diffed(cli, clone(root), "released").left_out == ["error absent-submodule shared"]
