import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

from tests.support.servers.service import SHOP, Client, serving

SAVED = Path(__file__).parents[1] / "fixtures" / "v1" / "service.sql"
# These open only the fixture.
TOKEN = "lk_942c0006cb30_hzSXfhB-MpRhb0OS5tGXqBc6gOn7QOxmPKSPa7V6ep4"
REVOKED = "lk_400176fee529_7FDm5aYzpfCSSM02PL72MXFhjEAtzvZLc6yS35AzClM"


def test_a_database_of_the_first_release_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "v1.db")) as connection:
        connection.executescript(SAVED.read_text())
    with serving(tmp_path / "v1.db") as service, Client(service.url, TOKEN) as old:
        current = {each["project"]: each["version"] for each in old.json("/projects")["items"]}
        assert current == {"board": 1, "finance": 1, "shop": 2}
        for each in old.json("/projects/shop/versions")["items"]:
            fetched = old.get(f"/projects/shop/versions/{each['version']}").content
            assert sha256(fetched).hexdigest() == each["digest"]
        assert old.json("/projects/shop/diff", old=1)["verdict"] == "changes-values"
        assert old.json("/lineage/downstream", name="raw.orders.amount")["total"] == 3
        (run,) = old.json("/quality/summary", window="9999w")["runs"]
        assert old.json(f"/quality/runs/{run['run_id']}")["summary"] == {"PASS": 2, "FAIL": 1, "ERROR": 0}
        assert old.push("shop", SHOP).status_code == 403
        assert old.get("/projects", headers={"Authorization": f"Bearer {REVOKED}"}).status_code == 401
        assert service.push("shop", SHOP.replace("* 2", "* 4")).json()["version"] == 3


def test_the_migrations_make_the_tables_that_the_code_uses(address):
    from alembic.autogenerate import compare_metadata
    from alembic.migration import MigrationContext

    from lineagekit.service.database import Database
    from lineagekit.service.tables import metadata

    with Database(address) as database, database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "lineagekit_migrations"})
        assert compare_metadata(context, metadata) == []
