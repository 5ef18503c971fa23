import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

WRITER = """
import sys
from pathlib import Path
from lineagekit.model.io.files import write_text

def pieces():
    print("writing", flush=True)
    yield sys.stdin.read()

write_text(Path(sys.argv[1]), pieces())
"""


@contextmanager
def writing(path):
    """A process that has its scratch file open until its input ends."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER, path], **pipes) as process:
        assert process.stdout.readline() == b"writing\n"
        yield process


def scratch_files(folder):
    return set(folder.rglob(".lineagekit-*"))


def test_sigterm_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a.md").write_text("old")
    with writing(tmp_path / "a.md") as process:
        assert len(scratch_files(tmp_path)) == 1
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.md": "old"}


@pytest.mark.parametrize("folder", ["lineage", "lineage/datasets"])
def test_a_build_clears_a_killed_writers_file_but_not_a_running_ones(cli, project, folder):
    root = project({"a.sql": "SELECT a FROM t"})
    cli("build", cwd=root)
    with writing(root / folder / "running.txt"):
        running = scratch_files(root)
        with writing(root / folder / "killed.txt") as process:
            process.kill()
            process.wait()
        cli("build", "--check", cwd=root)
        assert len(scratch_files(root)) == 2
        cli("build", cwd=root)
        assert scratch_files(root) == running
    assert (root / folder / "running.txt").exists()


def test_any_write_clears_another_machines_file_once_it_is_old(tmp_path):
    names = [
        ".lineagekit-00000000-1-0123456789ab.tmp",
        ".lineagekit-0123456789ab.tmp",
        ".lineagekit-mine.tmp",
    ]
    for name in names:
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, 0))
    (fresh := tmp_path / ".lineagekit-00000000-1-ba9876543210.tmp").touch()
    with writing(tmp_path / "a.md"):
        pass
    assert scratch_files(tmp_path) == {fresh, tmp_path / ".lineagekit-mine.tmp"}
