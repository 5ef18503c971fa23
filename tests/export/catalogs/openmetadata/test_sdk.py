"""The official SDK as the judge of a push, and as the client of `openmetadata_sdk_requests`."""

from pathlib import Path

import pytest

import lineagekit
from lineagekit.export.catalogs.http import RefusedError
from lineagekit.export.catalogs.openmetadata.client import OpenMetadataCatalog
from lineagekit.export.catalogs.openmetadata.offline import offline_requests
from lineagekit.export.catalogs.openmetadata.sdk import _SdkTransport, openmetadata_sdk_requests
from tests.support.openmetadata.guarded import RUN, guarded_document
from tests.support.openmetadata.server import TOKEN, StandIn
from tests.support.openmetadata.shop import MAPPINGS, MART, ORDERS, REVENUE, add_shop_tables, document_of
from tests.support.tiers import need_module

SAMPLE = Path(__file__).parents[4] / "samples" / "shop"

pytestmark = pytest.mark.sdk


@pytest.fixture
def server():
    need_module("metadata")
    with StandIn(judged=True) as running:
        yield running


@pytest.fixture
def sdk(server):
    from metadata.generated.schema.entity.services.connections.metadata.openMetadataConnection import (
        OpenMetadataConnection,
    )
    from metadata.ingestion.ometa.ometa_api import OpenMetadata

    settings = {"hostPort": server.url, "authProvider": "openmetadata", "securityConfig": {"jwtToken": TOKEN}}
    return OpenMetadata(OpenMetadataConnection.model_validate(settings))


def pairs(details):
    return {
        (source, found["toColumn"]) for found in details["columnsLineage"] for source in found["fromColumns"]
    }


def test_the_sdk_reads_back_all_of_the_sample(server, sdk, cli, monkeypatch):
    from metadata.generated.schema.entity.data.table import Table
    from metadata.generated.schema.tests.testCase import TestCase
    from metadata.generated.schema.type.entityLineage import EntityLineage

    monkeypatch.setenv("LINEAGEKIT_TOKEN", TOKEN)
    assert cli("push", "openmetadata", SAMPLE, "--url", server.url, "--create-missing").code == 0
    document = lineagekit.from_project(SAMPLE).to_document()
    expected = [
        request["body"] for request in offline_requests(document)["requests"] if request["method"] == "PUT"
    ]
    read = set()
    for table in sdk.list_all_entities(Table, fields=["columns", "tags"]):
        lineage = sdk.get_lineage_by_name(Table, table.fullyQualifiedName.root, up_depth=1, down_depth=1)
        EntityLineage.model_validate(lineage)
        for edge in lineage["upstreamEdges"] + lineage["downstreamEdges"]:
            read |= pairs(edge["lineageDetails"])
    assert len(read) > 30 and read == set().union(*map(pairs, expected))
    rules = [rule for dataset in document.datasets if dataset.catalog_name for rule in dataset.rules]
    assert len(list(sdk.list_all_entities(TestCase))) == len(rules) > 0


def test_the_sdk_reads_back_tags_results_and_contracts(server, sdk):
    from metadata.generated.schema.entity.data.dataContract import DataContract
    from metadata.generated.schema.entity.data.table import Table

    assert (
        OpenMetadataCatalog(server.url, token=TOKEN)
        .push(guarded_document(), results=RUN, create_missing=True)
        .ok
    )
    label, _ = sdk.get_by_name(Table, MART, fields=["tags"]).columns[0].tags
    assert (label.tagFQN.root, label.state.value) == ("PII.Sensitive", "Suggested")
    (result,) = sdk.get_test_case_results(f"{MART}.email.lineagekit_email_not_null", 0, 2**42)
    assert result.testCaseStatus.value == "Failed"
    contract = sdk.get_by_name(DataContract, f"{MART}.dataContract_lineagekit")
    assert [column.name.root for column in contract.schema_] == ["email", "total"]


def test_its_own_requests_add_our_lineage_and_keep_anothers(server, sdk):
    from metadata.generated.schema.api.lineage.addLineage import AddLineageRequest

    add_shop_tables(server)
    theirs = {"fromColumns": [f"{ORDERS}.id"], "toColumn": f"{MART}.total"}
    server.add_edge(ORDERS, MART, source="QueryLineage", columnsLineage=[theirs])
    for request in openmetadata_sdk_requests(document_of(), sdk):
        assert isinstance(request, AddLineageRequest)
        assert "error" not in sdk.add_lineage(request)
    assert server.mappings() == MAPPINGS | {(f"{ORDERS}.id", f"{MART}.total")}
    assert server.edges()[ORDERS, MART]["source"] == "QueryLineage"
    plan = OpenMetadataCatalog(server.url, token=TOKEN).plan(document_of())
    assert {change.action for change in plan.changes} == {"keep"}


def test_its_client_sends_a_json_patch_and_reports_a_refusal(server, sdk):
    from metadata.ingestion.ometa.client import APIError

    add_shop_tables(server)
    transport, path = _SdkTransport(sdk.client, APIError), f"/v1/tables/{server.table(MART)['id']}"
    patch = [{"op": "add", "path": "/description", "value": "Revenue in €"}]
    transport.send("PATCH", path, patch, content_type="application/json-patch+json")
    assert server.table(MART)["description"] == "Revenue in €"
    with pytest.raises(RefusedError) as refusal:
        transport.send("PATCH", path, [{"op": "test", "path": "/name", "value": "other"}])
    assert refusal.value.status == 400


def test_an_absent_table_is_a_warning(server, sdk):
    add_shop_tables(server)
    document = document_of(f"{REVENUE}; CREATE TABLE mart.new AS SELECT id FROM raw.orders")
    with pytest.warns(UserWarning, match="wh.db.mart.new is not in the catalog"):
        assert len(list(openmetadata_sdk_requests(document, sdk))) == 2
