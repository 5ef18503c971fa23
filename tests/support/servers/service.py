"""The real service on a loopback port, in a thread or in a process of its own, and things to send it."""

import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import httpx

from lineagekit.model.datasets import Project
from lineagekit.model.quality.results import CheckResult, CheckRun, DatasetResults
from lineagekit.sql.reader import from_sql

SHOP = """
CREATE TABLE raw.orders (id INT, amount INT, status TEXT, note TEXT);
CREATE TABLE mart.orders AS SELECT id, amount * 2 AS total, status, note FROM raw.orders;
"""
FINANCE = "CREATE TABLE fin.revenue AS SELECT SUM(TOTAL) AS revenue FROM mart.orders WHERE status = 'paid'"
BOARD = "CREATE TABLE board.kpi AS SELECT revenue / 1000 AS thousands FROM fin.revenue r"


def document_of(sql, name="default"):
    graph = from_sql(sql, "duckdb")
    graph.project = Project(name)
    return graph.to_document()


def run_of(project, statuses, *, hours_ago=0.0, severity="fail"):
    results = [
        CheckResult(f"check_{number}", "not_null", ("id",), severity, status, f"It gave {status}.")
        for number, status in enumerate(statuses)
    ]
    started = datetime.now(UTC) - timedelta(hours=hours_ago)
    datasets = [DatasetResults(dataset="mart.orders", results=results)]
    return CheckRun(project=project, started_at=started, datasets=datasets)


class Client(httpx.Client):
    def __init__(self, url, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        # Plain HTTP needs no certificates, and loading them is slow.
        super().__init__(base_url=url, headers=headers, timeout=120, verify=False, trust_env=False)
        self.url, self.token = url, token

    def json(self, path, **params):
        return self.get(path, params=params).raise_for_status().json()

    def push(self, project, document):
        document = document_of(document, project) if isinstance(document, str) else document
        return self.post(f"/projects/{project}/versions", content=document.model_dump_json())

    def push_three(self):
        for project, sql in {"shop": SHOP, "finance": FINANCE, "board": BOARD}.items():
            self.push(project, sql).raise_for_status()

    def record(self, run):
        return self.post("/quality/runs", content=run.model_dump_json())


@contextmanager
def serving(address):
    """Yields a client with every scope. It also has the service's `app`, `tokens` and database `address`."""
    from lineagekit.service.database import Database
    from lineagekit.service.server import listen, server_for, url_of
    from lineagekit.service.tokens import SCOPES, Tokens

    with Database(str(address)) as database, listen("127.0.0.1", 0) as listener:
        server, tokens = server_for(database), Tokens(database)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with Client(url_of(listener), tokens.create("tests", SCOPES)) as client:
                client.app, client.tokens, client.address = server.config.app, tokens, str(address)
                yield client
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


class Instance:
    """`lineagekit serve` as a user starts it."""

    def __init__(self, *arguments, cwd=None):
        command = [sys.executable, "-m", "lineagekit", "serve", "--port", "0", *map(str, arguments)]
        self.process = subprocess.Popen(
            command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        self.output, self.url, self.token = "", None, None

    def ready(self):
        for line in self.process.stdout:
            self.output += line
            self.token = line.strip() if line.strip().startswith("lk_") else self.token
            if found := re.match(r"Serving .* at (http://\S+)", line):
                self.url = found[1]
                self._reader = threading.Thread(target=self._keep_output)
                self._reader.start()
                return self
        raise AssertionError(f"The service did not start:\n{self.output}")

    def _keep_output(self):
        self.output += self.process.stdout.read()

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.process.kill()
        self.process.wait()
        if self.url:
            self._reader.join()
        self.process.stdout.close()
