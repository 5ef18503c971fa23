"""Files that git does not have for both sides: ignored, untracked, outside the repository, or in Git LFS."""

import hashlib

import pytest

from tests.support.diffs import SHOP, commit, edited, git
from tests.support.repositories import BREAK, BROKEN, MAKER, READER, SQL, diffed, inside

pytestmark = pytest.mark.slow

IGNORING = {".gitignore": "build/\n"}


def test_an_ignored_file_is_no_change_but_is_named(cli, project):
    root = commit(project(MAKER | IGNORING | inside("build/deep", READER | {"c.sql": "SELECT 1 AS one"})))
    result = diffed(cli, root, "main")
    assert (result.outcome, result.changes) == ((0, "cannot-tell"), [])
    assert result.left_out == ["warning ignored-file build"]
    project(BREAK)
    assert diffed(cli, root, "main").changes == BROKEN


def test_an_ignored_file_that_is_not_read_is_no_gap(cli, project):
    settings = {"lineagekit.toml": 'exclude = "build"'}
    root = commit(project(MAKER | IGNORING | settings | inside("build", READER)))
    assert diffed(cli, root, "main").outcome == (0, "unchanged")


def test_an_ignored_copy_hides_no_break(cli, project):
    root = commit(project(SQL | IGNORING | inside("build", MAKER)))
    (root / "a.sql").unlink()
    assert diffed(cli, root, "main").changes == ["breaking removed a"]


def test_a_file_that_git_has_begun_to_ignore_is_removed(cli, project):
    root = commit(project(SQL))
    git(project({".gitignore": "a.sql"}), "rm", "--cached", "a.sql")
    result = diffed(cli, root, "main")
    assert (result.changes, result.left_out) == (["breaking removed a"], ["warning ignored-file a.sql"])


def test_an_ignored_module_serves_both_sides(cli, project):
    step = (
        ("pipelines/scores.py", "> 10", "> local.LEAST"),
        ("pipelines/scores.py", "\n\n\n", "\nimport local\n"),
    )
    files = edited(SHOP, *step) | {
        ".gitignore": "local.py\nunused.py",
        "local.py": "LEAST = 1",
        "unused.py": "",
    }
    result = diffed(cli, commit(project(files)), "main")
    assert (result.changes, result.diff["not_compared"]) == ([], [])
    assert result.left_out == ["warning ignored-file local.py"]


def test_a_worktree_inside_the_project_is_no_change(cli, project):
    root = commit(project(SQL | {"lineagekit.toml": ""}))
    git(root, "worktree", "add", "--detach", "trees/other")
    result = diffed(cli, root, "main")
    assert (result.changes, result.left_out) == ([], ["warning ignored-file trees"])


def test_an_untracked_file_is_part_of_the_change(cli, project):
    root = commit(project(MAKER))
    result = diffed(cli, project(READER), "main")
    assert (result.changes, result.left_out) == (["additive added b"], [])
    assert result.err == "note: The new side has b.sql, which git does not track.\n"
    assert diffed(cli, root, "main..HEAD").outcome == (0, "unchanged")


@pytest.mark.parametrize("target", ["../shared/a.sql", "{root}/shared/a.sql"])
def test_a_link_that_leaves_the_project_is_read_at_its_sides_revision(cli, project, target):
    root = project(inside("shared", MAKER) | inside("shop", READER))
    (root / "shop/a.sql").symlink_to(target.format(root=root))
    commit(root)
    project(inside("shared", BREAK))
    result = diffed(cli, root, "main", "shop")
    assert (result.changes, result.left_out) == (BROKEN, [])


def test_a_link_that_leaves_the_repository_is_named(cli, project):
    project(MAKER, "outside")
    root = project(READER)
    (root / "a.sql").symlink_to("../outside/a.sql")
    result = diffed(cli, commit(root), "main")
    assert (result.outcome, result.changes) == ((0, "cannot-tell"), [])
    assert result.left_out == ["warning outside-repository a.sql"]


def test_a_pattern_that_leaves_the_repository_is_named(cli, project):
    project(MAKER, "outside")
    root = commit(project(READER | {"lineagekit.toml": 'sql = ["*.sql", "../outside/*.sql"]'}))
    result = diffed(cli, root, "main")
    assert (result.changes, result.left_out) == ([], ["warning outside-repository ../outside/a.sql"])


def test_a_linked_folder_is_named_until_it_is_listed(cli, project):
    root = project(inside("shared", MAKER) | inside("shop", READER))
    (root / "shop/common").symlink_to("../shared")
    commit(root)
    assert diffed(cli, root, "main", "shop").left_out == ["warning linked-folder common"]
    commit(project({"shop/lineagekit.toml": 'sql = ["*.sql", "common"]'}))
    project(inside("shared", BREAK))
    result = diffed(cli, root, "main", "shop")
    assert (result.changes, result.left_out) == (BROKEN, [])


def digest(files):
    return hashlib.sha256(files["a.sql"].encode()).hexdigest()


def pointer(files):
    return {"a.sql": f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest(files)}\nsize 40\n"}


def test_a_pointer_to_git_lfs_is_filled_from_the_working_tree_or_the_store(cli, project):
    root = commit(project(READER | pointer(MAKER)))
    assert diffed(cli, root, "main").left_out[0] == "warning lfs-pointer a.sql"
    assert diffed(cli, project(MAKER), "main").outcome == (0, "unchanged")
    result = diffed(cli, project(BREAK), "main")
    assert (result.outcome, result.left_out) == ((1, "cannot-tell"), ["error lfs-pointer a.sql"])
    name = digest(MAKER)
    project({f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}": MAKER["a.sql"]})
    assert diffed(cli, root, "main").changes == BROKEN
