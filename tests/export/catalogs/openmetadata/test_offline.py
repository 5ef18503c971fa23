import json

import httpx
import polars as pl
import pytest

import lineagekit
from lineagekit.export.catalogs.openmetadata.offline import lineage_requests, offline_requests
from lineagekit.model.datasets import Exposure
from tests.support.openmetadata.server import TOKEN
from tests.support.openmetadata.shop import CUSTOMERS, MAPPINGS, MART, ORDERS, REVENUE, TOTAL, document_of


def replay(server, document):
    """Send the file as any HTTP client would."""
    with httpx.Client(base_url=server.url, headers={"Authorization": f"Bearer {TOKEN}"}) as client:
        for request in json.loads(json.dumps(offline_requests(document)))["requests"]:
            if "unless" in request and client.get(request["unless"]).is_success:
                continue
            for key, ref in request.get("refs", {}).items():
                found = server.store.named(ref["type"], ref["fullyQualifiedName"])
                request["body"][key] = {"id": found["id"], "type": ref["type"]}
            client.request(request["method"], request["path"], json=request["body"]).raise_for_status()


def test_the_file_makes_the_catalog_that_a_push_makes(server, catalog):
    sql = f"""{REVENUE};
        CREATE TEMP TABLE t AS SELECT total FROM mart.revenue;
        CREATE VIEW "a b"."v1.2" AS SELECT total AS "x.y>z" FROM t"""
    document = document_of(sql)
    document.exposures = [Exposure("weekly", reads=("mart.revenue",))]
    replay(server, document)
    replay(server, document)
    assert server.mappings() == MAPPINGS | {(f"{MART}.total", 'wh.db.a b."v1.2"."x.y__reserved__arrow__z"')}
    assert (MART, "shop_exposures.weekly") in server.edges()
    assert {change.action for change in catalog.plan(document, prune=True).changes} == {"keep"}


def test_an_object_is_created_inside_its_bucket(server):
    sql = "CREATE TABLE t AS SELECT f.x FROM read_parquet('s3://lake/in/a.parquet') AS f"
    replay(server, document_of(sql, dialect="duckdb"))
    assert server.mappings() == {('s3.lake."in/a.parquet".x', "wh.db.main.t.x")}


def test_the_order_of_statements_does_not_show():
    one, other = (
        "CREATE TABLE a.x AS SELECT id FROM raw.orders",
        "CREATE TABLE a.y AS SELECT id FROM raw.customers",
    )
    first, second = (offline_requests(document_of(";".join(pair))) for pair in [(one, other), (other, one)])
    assert json.dumps(first) == json.dumps(second)


def test_a_request_for_each_source():
    edges = [request["edge"] for request in lineage_requests(document_of())]
    assert [edge["fromEntity"] for edge in edges] == [
        {"type": "table", "fullyQualifiedName": fqn} for fqn in (CUSTOMERS, ORDERS)
    ]
    assert [edge["lineageDetails"]["columnsLineage"] for edge in edges] == [
        [{"fromColumns": [f"{CUSTOMERS}.email"], "toColumn": f"{MART}.email"}],
        [{"fromColumns": [f"{ORDERS}.amount"], "toColumn": f"{MART}.total", "function": TOTAL}],
    ]


def test_an_unnamed_frame_has_a_request_but_no_entity():
    document = lineagekit.from_polars(
        pl.LazyFrame({"a": [1]}).select(b="a"), target="wh.db.s.t"
    ).to_document()
    assert len(lineage_requests(document)) == 1
    assert [
        r["body"]["name"] for r in offline_requests(document)["requests"] if r["path"] == "/v1/tables"
    ] == ["t"]


@pytest.mark.parametrize(
    ("dialect", "schema"), [("postgres", "public"), ("tsql", "dbo"), ("mysql", "default")]
)
def test_the_parts_of_a_name_that_nothing_gives(project, dialect, schema):
    folder = project({"a.sql": "SELECT a FROM t"})
    (request,) = lineage_requests(lineagekit.from_project(folder, dialect=dialect).to_document())
    assert request["edge"]["fromEntity"]["fullyQualifiedName"] == f"default.default.{schema}.t"


def test_a_columns_name_stays_text_in_the_description():
    (request,) = lineage_requests(
        document_of('CREATE TABLE s.b AS SELECT 1 AS x FROM s.a WHERE "<img>`" > 0')
    )
    assert "<img" not in request["edge"]["lineageDetails"]["description"]
