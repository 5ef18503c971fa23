"""Running `lineagekit diff` in git repositories, and the cures that it prints."""

import json
import re
import shlex
from typing import NamedTuple

from tests.support.diffs import git

MAKER = {"a.sql": "CREATE TABLE a AS SELECT x, y FROM source"}
READER = {"b.sql": "CREATE TABLE b AS\nSELECT\n  y\nFROM a"}
SQL = MAKER | READER
BREAK = {"a.sql": "CREATE TABLE a AS SELECT x FROM source"}
BROKEN = ["breaking removed a.y"]


class Result(NamedTuple):
    code: int
    diff: dict
    err: str

    @property
    def changes(self):
        return [
            f"{c['grade']} {c['kind']} {'.'.join(filter(None, [c['dataset'], c['column']]))}"
            for c in self.diff["changes"]
        ]

    @property
    def left_out(self):
        return [f"{gap['severity']} {gap['code']} {gap['file']}" for gap in self.diff["left_out"]]

    @property
    def outcome(self):
        return self.code, self.diff["verdict"]


def diffed(cli, folder, *arguments):
    outcome = cli("diff", *arguments, "--format", "json", cwd=folder)
    assert outcome.out, outcome.err
    return Result(outcome.code, json.loads(outcome.out), outcome.err)


def inside(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def local_git(folder, *arguments):
    """Submodules may come from folders."""
    return git(folder, "-c", "protocol.file.allow=always", *map(str, arguments))


def clone(source, *options, name="clone"):
    local_git(source.parent, "clone", *options, source.as_uri(), name)
    return source.parent / name


def cure(folder, message):
    """Run the first git command that `message` gives."""
    local_git(folder, *shlex.split(re.search("`git ([^`]+)`", message)[1]))
