"""The CI recipes are linted, and their scripts are run in a real repository."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml

from tests.support.diffs import commit, git
from tests.support.repositories import clone
from tests.support.tiers import lacking

pytestmark = pytest.mark.slow

RECIPES = Path(__file__).parents[2] / "samples/ci"
SQL = {"a.sql": "CREATE TABLE a AS SELECT x, y FROM s", "b.sql": "CREATE TABLE b AS SELECT y FROM a"}
BREAK = {"a.sql": "CREATE TABLE a AS SELECT x FROM s"}


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """A folder at the head of PATH, with this environment's `lineagekit` and `python` in it."""
    folder = tmp_path / "bin"
    folder.mkdir()
    install(folder / "lineagekit", f'exec {shlex.quote(sys.executable)} -m lineagekit "$@"')
    install(folder / "python", f'exec {shlex.quote(sys.executable)} "$@"')
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


@pytest.fixture
def broken(project):
    """A repository whose last commit is breaking."""
    commit(project(SQL))
    return commit(project(BREAK))


def install(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def recipe(name):
    return yaml.safe_load((RECIPES / name).read_text())


def shell(script, folder, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )


def github_step(name, job="review"):
    return next(
        s["run"] for s in recipe("github-workflow.yml")["jobs"][job]["steps"] if s.get("name") == name
    )


def test_actionlint_accepts_the_workflow():
    if not shutil.which("actionlint"):
        lacking("actionlint")
    linted = subprocess.run(["actionlint", RECIPES / "github-workflow.yml"], capture_output=True, text=True)
    assert (linted.returncode, linted.stdout) == (0, "")


def test_the_workflow_writes_its_summary_and_then_fails(project, broken, tmp_path):
    git(broken, "switch", "--create", "target", "HEAD~1")
    commit(project({"c.sql": "CREATE TABLE gained_since AS SELECT x FROM a"}))
    depth = recipe("github-workflow.yml")["jobs"]["review"]["steps"][0]["with"]["fetch-depth"]
    checkout = clone(broken, "--branch=main", *([f"--depth={depth}"] if depth else []))
    files = {"GITHUB_STEP_SUMMARY": tmp_path / "summary", "GITHUB_OUTPUT": tmp_path / "output"}
    done = shell(
        github_step("Compare with the base"),
        checkout,
        PROJECT=".",
        GITHUB_BASE_REF="target",
        RUNNER_TEMP=tmp_path,
        **files,
    )
    assert done.returncode == 1
    assert "gained_since" not in (tmp_path / "summary").read_text()
    assert (tmp_path / "summary").read_text().startswith("## 🔴 Lineage: breaking")
    assert (tmp_path / "output").read_text() == "report=true\n"


@pytest.mark.parametrize(
    ("found", "call"),
    [("", "POST repos/o/r/issues/7/comments"), ("42", "PATCH repos/o/r/issues/comments/42")],
)
def test_the_workflow_keeps_one_comment(programs, tmp_path, found, call):
    install(programs / "gh", f'case "$2" in --paginate) printf "{found}" ;; *) echo "$@" ;; esac')
    done = shell(github_step("Comment"), tmp_path, GITHUB_REPOSITORY="o/r", NUMBER=7, RUNNER_TEMP="tmp")
    assert done.stdout == f"api --silent --method {call} --field body=@tmp/lineage.md\n"


def test_the_docs_check_passes_only_on_current_docs(cli, project):
    root, script = project(SQL), github_step("Check that the docs are current")
    assert recipe("gitlab-ci.yml")["lineage-docs"]["script"] == [script]
    cli("build", "--out", "docs", cwd=root)
    assert shell(script, root, PROJECT=".", DOCS="docs").returncode == 0
    project({"c.sql": "SELECT 1 AS one"})
    assert shell(script, root, PROJECT=".", DOCS="docs").returncode == 1


def test_no_site_is_published_unless_it_is_turned_on():
    assert recipe("github-workflow.yml")["jobs"]["site"]["if"].endswith("&& vars.LINEAGE_SITE == 'true'")
    [rule] = recipe("gitlab-ci.yml")["lineage-site"]["rules"]
    assert rule["if"].endswith('&& $LINEAGE_SITE == "true"')


def test_the_site_has_the_pages_and_the_explorer(project, tmp_path):
    if not shutil.which("mkdocs"):
        lacking("mkdocs")
    script, site = github_step("Make the site", "site"), tmp_path / "site"
    assert recipe("gitlab-ci.yml")["lineage-site"]["script"][-1] == script
    done = shell(script, commit(project(SQL)), PROJECT=".", SITE=site, TMPDIR=tmp_path)
    assert done.returncode == 0, done.stderr
    overview = (site / "index.html").read_text()
    assert 'href="explorer.html"' in overview and 'class="mermaid"' in overview
    assert (site / "explorer.html").exists() and not (site / "lineage.json").exists()
    page = (site / "datasets/b/index.html").read_text()
    assert "CREATE" in page and 'b.sql#L1"' not in page


class GitLab(BaseHTTPRequestHandler):
    """Stands in for the notes of one merge request."""

    def do_GET(self):
        self._answer({"id": 5} if self.path == "/api/v4/user" else self.server.notes)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        self.server.writes.append((self.command, self.path, self.headers["PRIVATE-TOKEN"]))
        self.server.notes = [{"id": 9, "author": {"id": 5}, "body": body}]
        self._answer({})

    do_PUT = do_POST

    def _answer(self, value):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())


@pytest.fixture
def gitlab():
    with HTTPServer(("127.0.0.1", 0), GitLab) as server:
        server.notes, server.writes = [{"id": 1, "author": {"id": 2}, "body": "<!-- lineagekit diff -->"}], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_the_gitlab_job_fails_and_keeps_one_note(broken, gitlab):
    job = recipe("gitlab-ci.yml")["lineage-diff"]
    assert (
        shell(job["script"][0], broken, PROJECT=".", CI_MERGE_REQUEST_DIFF_BASE_SHA="HEAD~1").returncode == 1
    )
    variables = {
        "CI_MERGE_REQUEST_PROJECT_ID": 3,
        "CI_MERGE_REQUEST_IID": 7,
        "COMMENT_TOKEN": "t",
        "no_proxy": "*",
    }
    for _ in range(2):
        url = f"http://127.0.0.1:{gitlab.server_port}/api/v4"
        assert shell("\n".join(job["after_script"]), broken, CI_API_V4_URL=url, **variables).stderr == ""
    notes = "/api/v4/projects/3/merge_requests/7/notes"
    assert gitlab.writes == [("POST", notes, "t"), ("PUT", f"{notes}/9", "t")]
    assert gitlab.notes[0]["body"].startswith("## 🔴 Lineage: breaking")


def test_the_hook_judges_what_is_staged(project):
    root = commit(project(SQL))
    shutil.copy(RECIPES / "pre-commit", root / ".git/hooks")
    project(BREAK | {"c.sql": "SELECT 1 AS one"})
    git(root, "add", "c.sql")
    assert git(root, "commit", "--message=Add", check=False).returncode == 0
    refused = git(root, "commit", "--all", "--message=Break", check=False)
    assert refused.returncode == 1
    assert "breaking: column removed: a.y" in refused.stderr


def test_the_framework_hook_refuses_a_breaking_change(project):
    root = commit(project(SQL))
    project(BREAK)
    done = shell(recipe("pre-commit-config.yaml")["repos"][0]["hooks"][0]["entry"], root)
    assert (done.returncode, done.stdout[:9]) == (1, "Breaking.")
