"""The sample workflow, run by the real ingestion framework against the stand-in."""

import json
import logging
import os
import re
import shlex
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

import lineagekit
from tests.support.openmetadata.guarded import RUN, guarded_document
from tests.support.openmetadata.server import TOKEN, StandIn
from tests.support.openmetadata.shop import MAPPINGS, MART, ORDERS, REVENUE, add_shop_tables, document_of
from tests.support.servers.web import LocalServer, self_signed
from tests.support.tiers import need_module

REPOSITORY = Path(__file__).parents[2]
WORKFLOW = Path("samples/openmetadata/workflow.yaml")
SETTINGS = 'name = "shop"\ndialect = "postgres"\nservice = "wh"\ndatabase = "db"\n'

pytestmark = pytest.mark.sdk


@pytest.fixture
def server(monkeypatch):
    need_module("metadata")
    with StandIn(judged=True) as running:
        monkeypatch.setenv("OPENMETADATA_URL", running.url)
        monkeypatch.setenv("LINEAGEKIT_TOKEN", TOKEN)
        yield running


@pytest.fixture
def shop(project):
    return project({"lineagekit.toml": SETTINGS, "revenue.sql": REVENUE})


@pytest.fixture
def ingest(server, monkeypatch, caplog):
    """Runs the sample in this process with other options, and gives the source's status."""
    from metadata.config.common import load_config_file
    from metadata.workflow.metadata import MetadataWorkflow

    def run(path, connection=None, **options):
        config = load_config_file(REPOSITORY / WORKFLOW)
        config["source"]["serviceConnection"]["config"]["connectionOptions"] = {"path": str(path), **options}
        config["workflowConfig"]["loggerLevel"] = "DEBUG"
        config["workflowConfig"]["openMetadataServerConfig"] |= connection or {}
        with monkeypatch.context() as changed:
            changed.setenv("LINEAGEKIT_TOKEN", "not-the-workflows")
            workflow = MetadataWorkflow.create(config)
            workflow.execute()
        return workflow.source.get_status()

    logger = logging.getLogger("metadata")
    monkeypatch.setattr(logger, "handlers", [caplog.handler])
    monkeypatch.setattr(logger, "propagate", False)
    return run


def metadata_ingest():
    """Runs the command that the manual shows."""
    (shown,) = re.findall(r"^metadata (.*)", (REPOSITORY / "docs/connector.md").read_text(), re.MULTILINE)
    command = [Path(sys.executable).with_name("metadata"), *shlex.split(shown)]
    environment = {**os.environ, "DO_NOT_TRACK": "1"}
    done = subprocess.run(
        command, cwd=REPOSITORY, env=environment, capture_output=True, text=True, timeout=600
    )
    return done.returncode, done.stdout + done.stderr


def errors(status):
    return [failure.error for failure in status.failures]


def saved(document, folder):
    (folder / "lineage.json").write_text(document.model_dump_json())
    return folder / "lineage.json"


def test_the_sample_does_all_that_push_does(server, cli):
    code, log = metadata_ingest()
    assert code == 0, log
    assert "Workflow lineagekit Summary" in log and "Success %: 100.0" in log and TOKEN not in log
    assert len(server.mappings()) > 30
    writes = server.writes()
    pushed = cli(
        "push",
        "openmetadata",
        REPOSITORY / "samples/shop",
        "--url",
        server.url,
        "--create-missing",
        "--prune",
    )
    assert (pushed.code, server.writes()) == (0, writes)


def test_one_refused_write_fails_the_sample(server):
    refusals = iter([(400, {"code": 400, "message": f"No, Bearer {TOKEN}"})])

    def refuse_one_test_case(request, serve):
        is_case = request.method != "GET" and "testCases" in request.path
        return (is_case and next(refusals, None)) or serve()

    server.interfere = refuse_one_test_case
    code, log = metadata_ingest()
    assert code == 1 and "No, Bearer ***" in log and TOKEN not in log
    assert len(server.mappings()) > 30


def test_a_saved_document_merges_into_anothers_edge_once(server, ingest, tmp_path):
    add_shop_tables(server)
    theirs = {"fromColumns": [f"{ORDERS}.id"], "toColumn": f"{MART}.total"}
    server.add_edge(ORDERS, MART, source="QueryLineage", columnsLineage=[theirs])
    path = saved(document_of(), tmp_path)
    first = ingest(path)
    assert server.mappings() == MAPPINGS | {(f"{ORDERS}.id", f"{MART}.total")}
    assert (first.updated_records, first.failures) == ([f"edge {ORDERS} -> {MART}"], [])
    writes = server.writes()
    second = ingest(path)
    assert (server.writes(), second.updated_records) == (writes, [])
    assert f"edge {ORDERS} -> {MART}" in second.records


def test_a_deployed_workflow_takes_the_services_options_and_reports_to_it(server, shop):
    from metadata.config.common import load_config_file
    from metadata.workflow.metadata import MetadataWorkflow

    config = load_config_file(REPOSITORY / WORKFLOW) | {"ingestionPipelineFQN": "lineagekit.nightly"}
    connection = config["source"].pop("serviceConnection")
    connection["config"]["connectionOptions"] = {"path": str(shop)}
    service = {"name": "lineagekit", "serviceType": "CustomPipeline", "connection": connection}
    server.curate("PUT", "services/pipelineServices", body=service)
    deployed = {
        "id": str(uuid.uuid4()),
        "name": "nightly",
        "fullyQualifiedName": "lineagekit.nightly",
        "pipelineType": "metadata",
        "sourceConfig": config["source"]["sourceConfig"],
        "airflowConfig": {},
    }

    def know_the_deployment(request, serve):
        if "/ingestionPipelines/" not in request.path:
            return serve()
        return 200, deployed if "/name/" in request.path else None

    server.interfere = know_the_deployment
    MetadataWorkflow.create(config).execute()
    *_, last = (
        json.loads(request.body) for request in server.received if request.path.endswith("/pipelineStatus")
    )
    source = last["status"][0]
    assert (last["pipelineState"], source["name"], source["errors"]) == ("failed", "lineagekit", 3)
    assert source["records"] > 0 and "is not in the catalog" in source["failures"][0]["error"]


def test_an_older_server_works_without_version_validation(ingest, shop):
    with StandIn("1.8.12") as old:
        status = ingest(shop, {"hostPort": old.url, "enableVersionValidation": False}, create_missing="true")
    assert (errors(status), old.mappings()) == ([], MAPPINGS)


def test_a_dry_run_writes_nothing_and_warns_of_gaps(server, ingest, shop):
    status = ingest(shop, dry_run="true")
    assert (server.writes(), status.records, status.failures) == ([], [], [])
    gaps = [warning["Will not arrive"] for warning in status.warnings]
    assert status.filtered and len(gaps) == 3 and f"table {MART} is not in the catalog" in str(gaps)


def test_one_failure_among_many_records_is_no_full_success(ingest, shop):
    status = ingest(shop, create_missing="true")
    status.increment_record_count(100_000)
    assert status.calculate_success() == 100
    status.add_failure("Did not arrive", "one edge")
    assert status.calculate_success() == 99.99


def test_a_build_warning_is_counted_once_and_fails_nothing(ingest, shop, caplog):
    (shop / "vague.sql").write_text("CREATE TABLE mart.vague AS SELECT x FROM raw.a, raw.b")
    status = ingest(shop, create_missing="true")
    (warning,) = status.warnings
    assert warning["Build warning"].startswith("vague.sql:1:") and status.failures == []
    assert caplog.text.count(warning["Build warning"]) == 1


def test_an_absent_table_is_a_failure_that_names_the_option(ingest, shop):
    found = errors(ingest(shop))
    assert len(found) == 3 and all("`create_missing`" in error and "--" not in error for error in found)


def test_a_build_error_is_a_failure_and_the_rest_arrives(server, ingest, shop):
    add_shop_tables(server)
    (shop / "broken.sql").write_text("{% if %}")
    status = ingest(shop, prune="true")
    (error,) = errors(status)
    assert error.startswith("broken.sql:1:") and server.mappings() == MAPPINGS
    assert "The build has errors" in str(status.warnings)


def test_prune_deletes_what_is_gone_but_not_for_a_part(server, ingest, shop):
    add_shop_tables(server)
    ingest(shop)
    (shop / "revenue.sql").write_text("CREATE TABLE mart.revenue AS SELECT email FROM raw.customers")
    (error,) = errors(ingest(shop / "revenue.sql", prune="true"))
    assert "only a part of its project" in error and (ORDERS, MART) in server.edges()
    assert errors(ingest(shop, prune="true")) == [] and (ORDERS, MART) not in server.edges()


def test_the_other_options_reach_the_planner(server, ingest, project, tmp_path):
    (tmp_path / "results.json").write_text(RUN.model_dump_json())
    options = {"results": str(tmp_path / "results.json"), "skip": "tags, contracts", "pipeline": "nightly"}
    status = ingest(saved(guarded_document(), tmp_path), create_missing="true", **options)
    assert errors(status) == [] and list(server.all("pipeline")) == ["lineagekit.nightly"]
    assert server.all("dataContract") == {} and not server.table(MART)["columns"][0].get("tags")
    assert any("testCaseResults" in path for _, path in server.writes())
    files = project({"a.sql": "CREATE TABLE t AS SELECT id FROM read_csv('in.csv')"})
    ingest(files, create_missing="true", storage_service="disk", dialect="duckdb", prune="")
    assert list(server.all("container")) == ['disk."in.csv"']


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"path": ""}, "lack `path`"),
        ({"path": "absent"}, "absent does not exist. Correct `path`"),
        ({"results": "absent"}, "Correct `results`"),
        ({"createMissing": "true"}, "Did you mean `create_missing`"),
        ({"token": TOKEN}, "cannot have `token`"),
        ({"prune": TOKEN}, "`prune` in the workflow's connectionOptions is wrong"),
        ({"jobs": "0"}, "`jobs` in the workflow's"),
        ({"skip": "edges"}, "`edges` cannot be skipped"),
        (
            {"connection": {"securityConfig": {"jwtToken": f"{TOKEN}-old"}}},
            "one in `securityConfig.jwtToken`",
        ),
    ],
)
def test_a_mistake_stops_it_before_it_starts(server, ingest, shop, caplog, options, words):
    with pytest.raises(lineagekit.LineageError, match=words) as stop:
        ingest(**{"path": shop, **options})
    assert server.writes() == [] and TOKEN not in str(stop.value) + caplog.text


def test_a_token_from_a_file_and_extra_headers_are_sent_and_not_logged(
    server, ingest, shop, tmp_path, caplog
):
    def quote_the_headers(request, serve):
        if (request.headers["X-Key"], request.headers["X-Again"]) != ("gateway-key", f"Bearer {TOKEN}"):
            return 407, {}
        return (400, {"message": str(request.headers)}) if request.path.endswith("/tables") else serve()

    server.interfere = quote_the_headers
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    connection = {
        "securityConfig": {"jwtToken": str(tmp_path / "token")},
        "extraHeaders": {"X-Key": "gateway-key", "X-Again": "%(Authorization)s"},
    }
    assert "X-Key: ***" in errors(ingest(shop, connection, create_missing="true"))[0]
    assert "X-Key: ***" in caplog.text and TOKEN not in caplog.text and "gateway-key" not in caplog.text


@pytest.mark.filterwarnings("ignore:Unverified HTTPS request")
@pytest.mark.parametrize("trust", ["validate", "ignore", "no-ssl"])
def test_it_trusts_what_the_workflow_trusts(server, ingest, shop, tmp_path, monkeypatch, trust):
    add_shop_tables(server)
    pem = self_signed(tmp_path)
    if trust == "no-ssl":
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(pem))
    with LocalServer(server.answer, certificate=pem) as secure:
        connection = {
            "hostPort": f"{secure.url}/api",
            "verifySSL": trust,
            "sslConfig": {"caCertificate": str(pem)},
        }
        assert errors(ingest(shop, connection)) == []
    assert server.mappings() == MAPPINGS
