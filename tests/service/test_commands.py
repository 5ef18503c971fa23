import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.servers.service import SHOP, Client

SAMPLE = Path(__file__).parents[2] / "samples" / "shop"


def shop(project, sql, folder):
    return project({"lineagekit.toml": 'name = "shop"\nsql = ["*.sql"]', "shop.sql": sql}, folder)


def test_push_and_diff(cli, project, on_sqlite):
    old, new = shop(project, SHOP, "old"), shop(project, SHOP.replace("AS total", "AS gross"), "new")

    def push(*arguments):
        return cli("push", "service", *arguments, "--url", on_sqlite.url)

    assert (push(old, "--dry-run").code, on_sqlite.json("/projects")["total"]) == (0, 0)
    assert push(old).out == "Stored version 1 of shop: 2 datasets.\n"
    assert push(old).out == "shop has this as version 1: 2 datasets.\n"
    assert "only a part of its project" in push(old / "shop.sql").err
    nameless = project({"a.sql": "CREATE TABLE fin.x AS SELECT total FROM mart.orders"}, "nameless")
    assert "Set `name` in lineagekit.toml, or give --project" in push(nameless).err
    assert push(nameless, "--project", "fin & co?").out == "Stored version 1 of fin & co?: 2 datasets.\n"

    for folder in (old, new):
        (folder / "lineage.json").write_text(cli("extract", folder, "--format", "json").out)
    sides = ("diff", old / "lineage.json", new / "lineage.json", "--format", "markdown")
    alone, joined = cli(*sides), cli(*sides, "--service", on_sqlite.url)
    assert (alone.code, "fin.x" in alone.out) == (0, False)
    assert (joined.code, "fin.x.total" in joined.out) == (1, True)
    assert "reads `mart.orders.total`, which the project shop does not write" in push(new).err


def test_check_records_its_run(cli, on_sqlite, monkeypatch):
    outcome = cli("check", SAMPLE, "--record", on_sqlite.url)
    (run,) = on_sqlite.json("/quality/summary", flow_name="shop")["runs"]
    assert f"Recorded as run {run['run_id']}." in outcome.err
    assert run["total"] > 0 and run["ok"] == (outcome.code == 0)
    monkeypatch.setenv("LINEAGEKIT_TOKEN", "lk_wrong")
    refused = cli("check", SAMPLE, "--record", on_sqlite.url)
    assert (refused.code, refused.out, "LINEAGEKIT_TOKEN" in refused.err) == (2, outcome.out, True)


def test_a_recorded_run_needs_a_project_and_says_how_much_it_covers(cli, on_sqlite, project):
    def counts():
        return on_sqlite.json("/quality/state", flow_name="mine")["counts"]

    files = {"t.yaml": "name: t\nschema: {a: integer}", "t.csv": "a\nx\n", "a.sql": "SELECT 1 AS a"}
    root = project(files | {"lineagekit.toml": 'contracts = "*.yaml"\n[datasets.t]\nuri = "t.csv"'})
    refused = cli("check", root, "--record", on_sqlite.url)
    assert (refused.code, refused.out, "or give --project" in refused.err) == (2, "", True)
    assert cli("check", root, "--record", on_sqlite.url, "--project", "mine").code == 1
    project({"t.yaml": "name: t\nschema: {A: string}"})
    cli("check", root / "t.yaml", "--record", on_sqlite.url, "--project", "mine")
    assert counts()["failed"] == 1
    cli("check", root, "--record", on_sqlite.url, "--project", "mine")
    assert counts() == {"passed": 1, "failed": 0, "error": 0, "not run": 0}


def test_a_recorded_run_names_the_error_of_its_build(cli, on_sqlite, project):
    files = {"t.yaml": "name: t\nschema: {a: integer}", "t.csv": "a\n1\n", "wrong.yaml": "nme: x"}
    settings = 'name = "p"\ncontracts = "*.yaml"\n[datasets.t]\nuri = "t.csv"'
    cli("check", project(files | {"lineagekit.toml": settings}), "--record", on_sqlite.url)
    (tally,) = on_sqlite.json("/quality/summary", flow_name="p")["runs"]
    run = on_sqlite.json(f"/quality/runs/{tally['run_id']}")
    assert (tally["ok"], run["ok"], run["summary"]["PASS"]) == (False, False, 1)
    assert run["errors"][0].startswith("wrong.yaml:1: bad-contract")


def test_tokens(cli, service):
    def token(*arguments):
        return cli("token", *arguments, "--database", service.address)

    made = token("create", "ci", "--scope", "runs.read,lineage.read", "--project", "shop").out.strip()
    with Client(service.url, made) as client:
        assert client.get("/projects").status_code == 200
        assert token("revoke", "ci").code == 0
        assert client.get("/projects").status_code == 401
    listed = token("list").out
    id_, name, scopes, project, _, state = listed.splitlines()[-1].split()
    assert (name, scopes, project, state) == ("ci", "lineage.read,runs.read", "shop", "revoked")
    assert id_ in made and made not in listed
    assert "Did you mean `runs.read`?" in token("create", "x", "--scope", "run.read").err
    assert token("revoke", "nobody").code == 2


def test_mistakes_in_starting_name_their_cure(cli, tmp_path, on_sqlite):
    (tmp_path / "text.db").write_text("This is not a database. " * 20)
    cli("token", "create", "x", "--scope", "runs.read", "--database", tmp_path / "later.db")
    with closing(sqlite3.connect(tmp_path / "later.db")) as connection, connection:
        connection.execute("UPDATE lineagekit_migrations SET version_num = '9999'")
    causes = {
        tmp_path / "text.db": "file is not a database",
        tmp_path / "no" / "such.db": "unable to open",
        tmp_path / "later.db": "Upgrade lineagekit",
        "mysql://me:hunter2@127.0.0.1/db": "only in a SQLite file or in Postgres",
        "postgresql://me:hunter2@127.0.0.1:port/db": "malformed",
        "postgresql://me:x@hunter2@127.0.0.1/db": "%40",
    }
    for address, cause in causes.items():
        outcome = cli("serve", "--database", address)
        assert (outcome.code, cause in outcome.err, "hunter2" in outcome.err) == (2, True, False), outcome.err
    taken = cli("serve", "--port", on_sqlite.url.rpartition(":")[2], cwd=tmp_path)
    assert (taken.code, taken.out, "Choose another --port" in taken.err) == (2, "", True)
    assert "does not exist" in cli("token", "list", "--database", tmp_path / "none.db").err


@pytest.mark.postgres
def test_a_refusal_by_postgres_does_not_show_the_password(cli, postgres_url):
    outcome = cli("serve", "--database", postgres_url.replace("postgres@", "nobody:hunter2@"))
    assert (outcome.code, "cannot be opened" in outcome.err, "hunter2" in outcome.err) == (2, True, False)


def test_without_the_extra(cli, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    outcome = cli("serve", cwd=tmp_path)
    assert (outcome.code, 'pip install ".[serve]"' in outcome.err) == (2, True)
