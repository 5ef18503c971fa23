"""`lineagekit pull database`."""

import sqlite3
from contextlib import closing

import pytest

from lineagekit.model.io.yaml_files import read_yaml
from tests.support.documents import dataset_of, extracted
from tests.support.servers.postgres import free_port
from tests.support.tiers import need_module

FILE = "lineagekit.schemas.yaml"
TABLES = "CREATE TABLE orders (id BIGINT, note TEXT); CREATE TABLE unread (a DATE);"
ORDERS = {"id": "int64", "note": "string"}


def reading(*tables, settings=""):
    selects = (f"CREATE TABLE t{n} AS SELECT * FROM {table};" for n, table in enumerate(tables))
    return {"lineagekit.toml": settings, "q.sql": "\n".join(selects)}


def make_sqlite(path, script=TABLES):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def make_duckdb(path, script=TABLES):
    need_module("duckdb")
    import duckdb

    with duckdb.connect(path) as connection:
        connection.execute(script)


def types_of(cli, root, name):
    columns = dataset_of(extracted(cli, root, "--strict"), name)["columns"]
    return {column["name"]: column["type"] for column in columns}


@pytest.mark.parametrize(("make", "unread"), [(make_sqlite, "unread"), (make_duckdb, "main.unread")])
@pytest.mark.parametrize("settings", ["", 'database = "prod"\nschema = "public"'])
def test_a_file_gives_the_tables_that_are_read_or_all(cli, project, make, unread, settings):
    root = project(reading("ORDERS", settings=settings))
    make(root / "my #1.db")
    before = (root / "my #1.db").read_bytes()
    assert cli("pull", "database", "--file", "my #1.db", cwd=root).code == 0
    assert list(read_yaml(root / FILE).values()) == [ORDERS]
    assert types_of(cli, root, "t0") == ORDERS
    assert cli("pull", "database", root, "--file", root / "my #1.db", "--all").code == 0
    assert {key.lower() for key in read_yaml(root / FILE)} == {"orders", unread}
    assert (root / "my #1.db").read_bytes() == before


def test_the_types_of_duckdb(cli, project):
    root = project(reading("raw.json", "shop.seen", settings='dialect = "snowflake"'))
    script = """
        CREATE SCHEMA raw;
        CREATE TABLE raw.json (
            t TINYINT, d DECIMAL(9, 2), z TIMESTAMPTZ, e ENUM('zq'), s STRUCT("a b" ENUM('zq')[]),
            m MAP(TEXT, INT), u UNION(e ENUM('zq'), i INT)
        );
        CREATE VIEW seen AS SELECT d FROM raw.json
    """
    make_duckdb(root / "shop.duckdb", script)
    assert cli("pull", "database", "--file", "shop.duckdb", cwd=root).code == 0
    assert "zq" not in (root / FILE).read_text()
    assert types_of(cli, root, "t0") == {
        "t": "int8",
        "d": "decimal(9, 2)",
        "z": "timestamp(UTC)",
        "e": "enum",
        "s": 'struct<"a b": list<enum>>',
        "m": "map<string, int32>",
        "u": "other(UNION)",
    }
    assert types_of(cli, root, "t1") == {"d": "decimal(9, 2)"}


def test_tables_that_cannot_be_read_do_not_hide_the_others(cli, project):
    root = project(reading("orders", "ordres", "broken", "crm.orders", "other.main.orders", "loose"))
    more = "CREATE VIEW broken AS SELECT * FROM gone; CREATE TABLE loose (a, b INT AS (a + 1));"
    make_sqlite(root / "a.db", f"PRAGMA journal_mode = WAL; {TABLES} {more}")
    outcome = cli("pull", "database", "--file", "a.db", cwd=root)
    assert read_yaml(root / FILE) == {"loose": {"a": None, "b": "int64"}, "orders": ORDERS}
    assert (outcome.code, outcome.err.count("not pulled")) == (1, 4)
    assert "Did you mean `orders`?" in outcome.err and "broken: SQLite says" in outcome.err
    assert [path.name for path in root.glob("a.db*")] == ["a.db"]


def test_each_connection_serves_its_service(cli, project, monkeypatch):
    connections = "".join(f'[connections.{name}]\nurl_env = "{name}_URL"\n' for name in ("wh", "crm", "off"))
    settings = f'service = "wh"\n{connections}[datasets.people]\nservice = "crm"'
    root = project(reading("orders", "people", settings=settings))
    make_sqlite(root / "wh.db")
    make_sqlite(root / "crm.db", "CREATE TABLE people (name TEXT); CREATE TABLE orders (other TEXT)")
    monkeypatch.setenv("wh_URL", "sqlite:///wh.db")
    monkeypatch.setenv("crm_URL", f"sqlite:///{root}/crm.db")
    outcome = cli("pull", "database", "--all", cwd=root)
    assert (outcome.code, outcome.err.count("not pulled")) == (1, 1) and "off_URL" in outcome.err
    schemas = read_yaml(root / FILE)
    assert list(schemas) == ["crm.crm.main.orders", "orders", "people", "unread"]
    assert (schemas["orders"], schemas["people"]) == (ORDERS, {"name": "string"})


@pytest.mark.parametrize(
    ("arguments", "url", "said"),
    [
        ([], "", "no [connections]"),
        (["--file", "new.duckdb"], "", "cannot be read"),
        (["--file", "q.sql"], "", "neither a DuckDB nor a SQLite"),
        (["--url-env", "DB"], "sqlite:///new.db", "cannot be read"),
        (["--url-env", "DB"], "duckdb:///new.duckdb?token=s3cret", "cannot be read"),
        (["--url-env", "DB"], "", "not set"),
        (["--url-env", "DB"], "mysql://me:s3cret@localhost/shop", "must start with"),
        (["--url-env", "DB"], "user=me password=s3cret", "cannot be read"),
        (["--url-env", "postgresql://me:s3cret@localhost/shop"], "", "must name an environment variable"),
        (["--file", "postgresql://me:s3cret@localhost/shop"], "", "--file takes a path"),
        (["postgresql://me:s3cret@localhost/shop"], "", "--url-env"),
    ],
)
def test_a_mistake_creates_nothing_and_shows_no_password(cli, project, monkeypatch, arguments, url, said):
    root = project(reading("orders"))
    monkeypatch.setenv("DB", url)
    outcome = cli("pull", "database", *arguments, cwd=root)
    assert outcome.code == 2 and said in outcome.err and "s3cret" not in outcome.out + outcome.err
    assert sorted(path.name for path in root.iterdir()) == ["lineagekit.toml", "q.sql"]


@pytest.mark.postgres
def test_postgres(cli, project, monkeypatch, postgres_url):
    import psycopg

    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE pulled")
    url = postgres_url.removesuffix("postgres") + "pulled"
    with psycopg.connect(url) as connection:
        connection.execute("""
            CREATE SCHEMA raw; CREATE TYPE mood AS ENUM ('zq'); CREATE DOMAIN cents AS numeric(9, 2);
            CREATE TABLE raw.orders (id int8, gone int, m mood, c cents, tags varchar(5)[], "At" timestamptz);
            ALTER TABLE raw.orders DROP COLUMN gone;
            CREATE MATERIALIZED VIEW orders AS SELECT id FROM raw.orders;
            CREATE TABLE raw."v1.2" (j jsonb)
        """)
    settings = 'dialect = "postgres"\n[connections.warehouse]\nurl_env = "DB"'
    root = project(reading("raw.orders", "orders", settings=settings))
    monkeypatch.setenv("DB", url.replace("postgres@", "postgres:s3cret@"))
    outcome = cli("pull", "database", root, "--all")
    assert outcome.code == 0 and "s3cret" not in outcome.out + outcome.err + (root / FILE).read_text()
    orders = {
        "id": "int64",
        "m": "enum",
        "c": "decimal(9, 2)",
        "tags": "list<string(5)>",
        "At": "timestamp(UTC)",
    }
    assert read_yaml(root / FILE) == {
        "orders": {"id": "int64"},
        "raw.orders": orders,
        'raw."v1.2"': {"j": "json"},
    }
    assert types_of(cli, root, "t0") == orders


@pytest.mark.postgres
def test_a_server_that_is_not_there_shows_no_password(cli, project, monkeypatch):
    monkeypatch.setenv("DB", f"postgresql://me:s3cret@127.0.0.1:{free_port()}/shop")
    outcome = cli("pull", "database", project(reading("orders")), "--url-env", "DB")
    assert outcome.code == 2 and "cannot be reached" in outcome.err and "s3cret" not in outcome.err
