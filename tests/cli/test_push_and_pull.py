import json

import pytest

from tests.support.openmetadata.guarded import RUN
from tests.support.openmetadata.server import TOKEN, StandIn
from tests.support.openmetadata.shop import CUSTOMERS, MAPPINGS, MART, ORDERS, REVENUE, add_shop_tables
from tests.support.servers.web import LocalServer

SETTINGS = 'name = "shop"\nservice = "wh"\ndatabase = "db"\ndialect = "postgres"\n'
CONTRACT = """
name: revenue
namespace: mart
schema:
  - {name: email, type: string, tags: [PII.Email]}
checks:
  - {kind: not_null, column: email, name: email_not_null}
"""


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("LINEAGEKIT_TOKEN", TOKEN)
    with StandIn() as running:
        add_shop_tables(running)
        yield running


@pytest.fixture
def shop(project):
    return project({"lineagekit.toml": SETTINGS, "revenue.sql": REVENUE})


@pytest.fixture
def push(cli, server, shop):
    return lambda *arguments: cli("push", "openmetadata", "--url", server.url, *arguments, cwd=shop)


@pytest.fixture
def pull(cli, server, shop):
    return lambda *arguments: cli("pull", "openmetadata", "--url", server.url, *arguments, cwd=shop)


def test_a_dry_run_then_a_push_then_nothing(push, server):
    dry = push("--dry-run")
    assert (dry.code, server.writes()) == (0, [])
    assert f"keep   table {ORDERS}\n" in dry.out and f"create edge {ORDERS} -> {MART}\n" in dry.out
    assert push().out.endswith("Pushed: 4 created, 0 updated, 3 kept, 0 deleted.\n")
    assert server.mappings() == MAPPINGS
    assert push("--prune")[:2] == (0, "Pushed: 0 created, 0 updated, 5 kept, 0 deleted.\n")


def test_what_is_absent_is_listed_with_exit_1_until_it_is_created(push, project):
    project({"new.sql": "CREATE TABLE mart.new AS SELECT total FROM mart.revenue"})
    assert "will not arrive: table wh.db.mart.new is not in the catalog" in push("--dry-run").err
    outcome = push()
    assert outcome.code == 1 and "did not arrive: table wh.db.mart.new" in outcome.err
    assert push("--create-missing").code == 0


def test_overrides_and_several_services(push, project, server):
    overrides = (
        '[datasets."raw.cust*"]\nservice = "crm"\n[datasets."raw.orders"]\ncatalog_name = "erp.a.b.sales"\n'
    )
    project({"lineagekit.toml": SETTINGS + overrides})
    assert push("--create-missing").code == 0
    assert set(server.edges()) == {("crm.db.raw.customers", MART), ("erp.a.b.sales", MART)}


def test_a_broken_file_is_exit_1_and_prunes_nothing(push, project, server):
    push()
    project(
        {
            "revenue.sql": "SELECT FROM (",
            "other.sql": "CREATE TABLE raw.customers AS SELECT id FROM raw.orders",
        }
    )
    outcome = push("--prune")
    assert outcome.code == 1 and "revenue.sql" in outcome.err and "no edge is pruned" in outcome.err
    assert set(server.edges()) == {(ORDERS, MART), (CUSTOMERS, MART), (ORDERS, CUSTOMERS)}


def test_a_part_of_a_project_cannot_prune(push, server):
    outcome = push("revenue.sql", "--prune")
    assert (outcome.code, server.received) == (2, []) and "only a part" in outcome.err


def test_contracts_and_results(push, project, server):
    settings = SETTINGS + 'contracts = ["revenue.yaml"]'
    project({"lineagekit.toml": settings, "revenue.yaml": CONTRACT, "run.json": RUN.model_dump_json()})
    outcome = push("--results", "run.json", "--skip", "tags")
    assert outcome.code == 0 and "lineagekit" not in server.all("classification")
    assert f"create testCaseResult {MART}.email.lineagekit_email_not_null (Failed)" in outcome.out
    assert f"create dataContractResult {MART}.dataContract_lineagekit (Failed)" in outcome.out


@pytest.mark.parametrize("path", ["", "/api/v1", "/api/other"])
def test_a_wrong_url(cli, server, shop, path):
    outcome = cli("push", "openmetadata", shop, "--url", server.root + path)
    assert outcome.code == 2 and "ends in /api" in outcome.err


def test_a_wrong_token(push, monkeypatch):
    monkeypatch.setenv("LINEAGEKIT_TOKEN", "an-old-token")
    outcome = push()
    assert outcome.code == 2 and "LINEAGEKIT_TOKEN" in outcome.err and "an-old-token" not in outcome.err


def test_a_pull_makes_a_star_exact(cli, pull, project, shop):
    project({"revenue.sql": "CREATE TABLE mart.copy AS SELECT * FROM raw.customers"})
    assert cli("extract", "--strict", cwd=shop).code == 1
    assert pull("--dry-run").out.endswith("raw.customers:\n  id: int32\n  email: string\n")
    assert not (shop / "lineagekit.schemas.yaml").exists()
    assert pull().code == 0
    outcome = cli("extract", "--format", "json", "--strict", cwd=shop)
    copy = json.loads(outcome.out)["datasets"][0]
    assert outcome.code == 0
    assert [(column["name"], column["type"]) for column in copy["columns"]] == [
        ("id", "int32"),
        ("email", "string"),
    ]


def test_odd_names_and_types_survive_the_file(cli, pull, project, server, shop):
    columns = {"no": "TINYINT", "a__reserved__colon__b": "GEOMETRY", "1e3": "UUID", "x.y": "TIMESTAMPZ"}
    server.add_table("wh", "db", "raw", "v1.2", **columns)
    project({"revenue.sql": 'CREATE TABLE mart.copy AS SELECT * FROM raw."v1.2"'})
    assert pull().code == 0
    copy = json.loads(cli("extract", "--format", "json", cwd=shop).out)["datasets"][0]
    assert {column["name"]: column["type"] for column in copy["columns"]} == {
        "no": "int8",
        "a::b": None,
        "1e3": "string",
        "x.y": "timestamp(UTC)",
    }


def test_a_one_byte_integer_is_pulled_in_a_spelling_that_every_dialect_reads(pull, project, server, shop):
    server.add_table("wh", "db", "raw", "flags", flag="TINYINT")
    project({"revenue.sql": "CREATE TABLE mart.copy AS SELECT * FROM raw.flags"})
    assert pull().code == 0
    assert "flag: i8\n" in (shop / "lineagekit.schemas.yaml").read_text()


def test_a_pull_keeps_what_it_cannot_find(pull, server, shop):
    pull()
    first = (shop / "lineagekit.schemas.yaml").read_bytes()
    server.curate("DELETE", "tables/name", CUSTOMERS)
    outcome = pull()
    assert outcome.code == 1 and f"not pulled: {CUSTOMERS} is soft-deleted" in outcome.err
    assert (shop / "lineagekit.schemas.yaml").read_bytes() == first and server.writes() == []


def test_a_pull_does_not_overwrite_another_kind_of_file(pull, project, shop):
    project({"revenue.yaml": CONTRACT})
    assert pull("--out", "revenue.yaml").code == 2
    assert (shop / "revenue.yaml").read_text() == CONTRACT


def test_openlineage(cli, shop):
    with LocalServer(lambda request: (201, None)) as server:
        command = ["push", "openlineage", shop, "--url", server.url, "--namespace", "wh=postgres://db:5432"]
        assert cli(*command, "--dry-run").out == "send job mart.revenue\nPlan: 1 event to send.\n"
        assert cli(*command, "--event-time", "yesterday").code == 2
        assert server.received == []
        assert cli(*command, "--event-time", "2026-01-31T13:00+01:00")[:2] == (0, "Sent 1 event.\n")
    event = json.loads(server.received[0].body)
    assert (event["eventTime"], event["outputs"][0]["namespace"]) == (
        "2026-01-31T12:00:00+00:00",
        "postgres://db:5432",
    )
