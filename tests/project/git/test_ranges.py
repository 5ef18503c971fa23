"""Merge bases and ranges, and clones that lack history or files."""

import pytest

from tests.support.diffs import commit, git
from tests.support.repositories import BREAK, BROKEN, SQL, clone, cure, diffed, inside

pytestmark = pytest.mark.slow


@pytest.fixture
def branched(project):
    """`work` breaks the project in `shop`, and `main` has gained a table since they parted."""
    root = commit(project(inside("shop", SQL) | {"other/o.sql": "SELECT 1 AS one"}))
    git(root, "branch", "work")
    commit(project({"shop/c.sql": "CREATE TABLE c AS SELECT x FROM a"}))
    git(root, "switch", "work")
    return commit(project(inside("shop", BREAK)))


@pytest.mark.parametrize(
    "sides", ["main...", "main... .", "main...work", "main... work", "main...:shop", "main...work shop"]
)
def test_three_dots_mean_the_merge_base(cli, branched, sides):
    result = diffed(cli, branched, *sides.split())
    assert (result.code, result.changes, result.err) == (1, BROKEN, "")


def test_both_ends_of_a_range_are_revisions(cli, branched):
    assert diffed(cli, branched, "...main").changes == ["additive added c"]
    assert diffed(cli, branched, "main..work:shop").changes == [*BROKEN, "cannot-tell removed c"]


def test_a_revision_that_has_moved_on_points_to_the_merge_base(cli, branched):
    assert "`main...` compares with the merge base" in diffed(cli, branched, "main", ".").err


@pytest.mark.parametrize(
    ("sides", "message"),
    [
        ("mian...", "`mian` is neither a path nor a git revision"),
        ("main...wrok", "`wrok` is neither a path nor a git revision"),
        ("../typo .", "`../typo` is neither a path nor a git revision"),
        ("main...work HEAD", "names both sides already"),
        ("shop", "shop is a folder, so give NEW too"),
    ],
)
def test_a_wrong_range_is_explained(cli, branched, sides, message):
    outcome = cli("diff", *sides.split(), cwd=branched)
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err


def test_unrelated_histories_have_no_merge_base(cli, branched):
    git(branched, "checkout", "--orphan", "alone")
    outcome = cli("diff", "main...", cwd=commit(branched))
    assert (outcome.code, "write `main` without the dots" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("options", "old"),
    [
        ("--depth=1", "HEAD~1"),
        ("--depth=1", "origin/main..."),
        ("--depth=1 --no-single-branch", "origin/main..."),
        ("--single-branch", "origin/main..."),
    ],
)
def test_a_clone_that_lacks_history_is_given_the_command_that_fetches_it(cli, branched, options, old):
    root = clone(branched, *options.split())
    outcome = cli("diff", old, cwd=root)
    assert (outcome.code, outcome.out) == (2, "")
    cure(root, outcome.err)
    assert diffed(cli, root, old).changes == BROKEN


def test_a_branch_that_only_the_remote_has_is_offered(cli, branched):
    assert "Did you mean `origin/main`?" in cli("diff", "main...", cwd=clone(branched)).err


def test_a_partial_clone_fetches_what_it_lacks_or_says_how_to(cli, branched):
    git(branched, "config", "uploadpack.allowFilter", "true")
    online, offline = (clone(branched, "--filter=blob:none", name=name) for name in ("online", "offline"))
    assert diffed(cli, online, "origin/main...").changes == BROKEN
    away = branched.rename(branched.with_name("away"))
    outcome = cli("diff", "origin/main...", cwd=offline)
    assert (outcome.code, "is partial" in outcome.err) == (2, True)
    away.rename(branched)
    cure(offline, outcome.err)
    branched.rename(away)
    assert diffed(cli, offline, "origin/main...").changes == BROKEN


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_what_a_sparse_checkout_lacks_is_read_from_git(cli, project, index):
    root = commit(project({"staging/a.sql": SQL["a.sql"], "marts/b.sql": SQL["b.sql"]}))
    git(root, "sparse-checkout", "set", "--cone", index, "staging")
    assert not (root / "marts").exists()
    assert diffed(cli, root, "main").outcome == (0, "unchanged")
    project(inside("staging", BREAK))
    assert diffed(cli, root, "main").changes == BROKEN
    assert "git sparse-checkout add" in cli("diff", "main", "marts", cwd=root).err


def test_a_linked_worktree(cli, branched, tmp_path):
    git(branched, "worktree", "add", "--detach", str(tmp_path / "linked"), "work")
    assert diffed(cli, tmp_path / "linked/shop", "main...").changes == BROKEN
