import io
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.servers.postgres import postgres_server
from tests.support.tiers import need_module


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(monkeypatch):
    """Runs the `lineagekit` command in this process: `cli("extract", folder, "--format", "json")`."""
    from lineagekit.cli.app import main

    def run(*arguments, cwd=".", stdin=""):
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="") for _ in range(2))
        monkeypatch.setattr(sys, "argv", ["lineagekit", *map(str, arguments)])
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8"))
        with chdir(cwd), redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
            main()
        out.seek(0), err.seek(0)
        return Outcome(stop.value.code or 0, out.read(), err.read())

    return run


@pytest.fixture
def project(tmp_path):
    """Writes files into a scratch folder and returns it: `project({"a.sql": "SELECT 1"})`."""

    def write(files, folder="project"):
        root = Path(tmp_path, folder)
        root.mkdir(exist_ok=True)
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return root

    return write


@pytest.fixture(scope="session")
def postgres_url():
    need_module("psycopg")
    with postgres_server() as url:
        yield url


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    need_module("pyspark")
    from tests.support.servers.spark import local_spark

    with local_spark(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture(scope="session")
def browser():
    need_module("playwright")
    from tests.support.servers.browser import chromium

    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def firefox():
    need_module("selenium")
    from tests.support.servers.firefox import headless_firefox

    with headless_firefox() as running:
        yield running
