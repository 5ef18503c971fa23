import sqlite3
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from hashlib import sha256
from pathlib import Path

from tests.support.servers.service import SHOP, Client, run_of, serving

SAVED = Path(__file__).parents[1] / "fixtures" / "v1" / "service.sql"
# These open only the fixture.
TOKEN = "lk_942c0006cb30_hzSXfhB-MpRhb0OS5tGXqBc6gOn7QOxmPKSPa7V6ep4"
REVOKED = "lk_400176fee529_7FDm5aYzpfCSSM02PL72MXFhjEAtzvZLc6yS35AzClM"


def restore(address, *runs):
    """The saved database, with `runs` added as the first release stored them."""
    script = SAVED.read_text()
    for run in runs:
        text, time = as_released(run), f"{run.started_at:%Y-%m-%d %H:%M:%S.%f}"
        id_, size = sha256(text).hexdigest()[:24], len(run.datasets[0].results)
        values = f"'{id_}','{run.project}','{time}',{size},X'{zlib.compress(text).hex()}'"
        script += f"INSERT INTO lineagekit_runs VALUES({values});"
    if not address.startswith("postgresql"):
        with closing(sqlite3.connect(address)) as connection:
            connection.executescript(script)
        return
    import psycopg

    spellings = {"DATETIME": "TIMESTAMP", "BLOB": "BYTEA", ",X'": ",'\\x", ",0);": ",'0');", ",1);": ",'1');"}
    for ours, theirs in spellings.items():
        script = script.replace(ours, theirs)
    # SQLite lets a table refer to one that is made later.
    key = "FOREIGN KEY(token) REFERENCES lineagekit_tokens (id)"
    script = script.replace(f",\n\t{key}", "") + f"ALTER TABLE lineagekit_sessions ADD {key};"
    with psycopg.connect(address, autocommit=True) as connection:
        connection.execute(script)


def as_released(run):
    return run.model_dump_json(exclude={"errors", "extent"}).encode()


def test_a_database_of_the_first_release_opens_whole(address):
    restore(address)
    with serving(address) as service, Client(service.url, TOKEN) as old:
        current = {each["project"]: each["version"] for each in old.json("/projects")["items"]}
        assert current == {"board": 1, "finance": 1, "shop": 2}
        for each in old.json("/projects/shop/versions")["items"]:
            fetched = old.get(f"/projects/shop/versions/{each['version']}").content
            assert sha256(fetched).hexdigest() == each["digest"]
        assert old.json("/projects/shop/diff", old=1)["verdict"] == "changes-values"
        assert old.json("/lineage/downstream", name="raw.orders.amount")["total"] == 3
        (run,) = old.json("/quality/summary", window="9999w")["runs"]
        assert old.json(f"/quality/runs/{run['run_id']}")["summary"] == {"PASS": 2, "FAIL": 1, "ERROR": 0}
        state = old.json("/quality/state", flow_name="shop")
        assert state["counts"] == {"passed": 2, "failed": 1, "error": 0, "not run": 0}
        assert {(each["at"], each["run_id"]) for each in state["checks"]} == {
            (run["started_at"], run["run_id"])
        }
        assert "2 passed, 1 failed" in old.get(f"/runs/{run['run_id']}").text
        assert old.push("shop", SHOP).status_code == 403
        assert old.get("/projects", headers={"Authorization": f"Bearer {REVOKED}"}).status_code == 401
        assert service.push("shop", SHOP.replace("* 2", "* 4")).json()["version"] == 3


def test_instances_that_start_together_enter_each_stored_run_once(address, monkeypatch):
    from lineagekit.service.database import Database
    from lineagekit.service.store import Store

    def start(_):
        with Database(address) as database:
            Store(database)

    monkeypatch.setattr("lineagekit.service.quality.runs._RESULTS_IN_A_TRANSACTION", 10)
    history = [
        run_of("finance", ["PASS", "FAIL" if hours < 5 else "PASS"], hours_ago=hours) for hours in range(20)
    ]
    restore(address, *history, run_of("finance", ["PASS", "PASS"], hours_ago=-20))
    with ThreadPoolExecutor() as pool:
        list(pool.map(start, range(3)))
    with serving(address) as service:
        assert "87.5%</span> of 40 results" in service.get("/projects/finance/checks").text
        assert service.json("/quality/state", flow_name="finance")["counts"]["failed"] == 1
        assert (
            service.post("/quality/runs", content=as_released(run_of("finance", ["PASS"] * 2))).status_code
            == 201
        )
        assert service.json("/quality/state", flow_name="finance")["ok"]


def test_the_migrations_make_the_tables_that_the_code_uses(address):
    from alembic.autogenerate import compare_metadata
    from alembic.migration import MigrationContext

    from lineagekit.service.database import Database
    from lineagekit.service.tables import metadata

    with Database(address) as database, database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "lineagekit_migrations"})
        assert compare_metadata(context, metadata) == []
