import json
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import get_args, get_origin, get_type_hints

import attrs
import pytest
from openlineage.client import event_v2, facet_v2
from openlineage.client.naming import dataset as naming
from openlineage.client.serde import Serde

import lineagekit
from lineagekit.export.catalogs.openlineage.events import openlineage_events, without_partial_schemas
from lineagekit.export.catalogs.openlineage.push import push_openlineage
from lineagekit.model.datasets import Dataset, Project
from lineagekit.model.names import CatalogName, table_of_uri
from tests.support.failures import FAILURES, PROJECT, dbt_project, edit
from tests.support.openmetadata.guarded import RUN, guarded_document
from tests.support.openmetadata.shop import dataset_in, document_of
from tests.support.servers.web import LocalServer

SAMPLE = Path(__file__).parents[4] / "samples" / "shop"
FACETS = {
    "columnLineage": facet_v2.column_lineage_dataset.ColumnLineageDatasetFacet,
    "dataQualityAssertions": facet_v2.data_quality_assertions_dataset.DataQualityAssertionsDatasetFacet,
    "documentation": facet_v2.documentation_dataset.DocumentationDatasetFacet,
    "ownership": facet_v2.ownership_dataset.OwnershipDatasetFacet,
    "schema": facet_v2.schema_dataset.SchemaDatasetFacet,
    "sql": facet_v2.sql_job.SQLJobFacet,
    "symlinks": facet_v2.symlinks_dataset.SymlinksDatasetFacet,
    "tags": facet_v2.tags_dataset.TagsDatasetFacet,
}


def official(type_, value):
    """`value` as the official client's classes, which refuse unknown, missing and malformed fields."""
    if type(None) in get_args(type_):
        return official(get_args(type_)[0], value)
    if get_origin(type_) is list:
        return [official(get_args(type_)[0], item) for item in value]
    if get_origin(type_) is dict:
        inner = get_args(type_)[1]
        is_facet = inner.__name__.endswith("Facet")
        return {key: official(FACETS[key] if is_facet else inner, item) for key, item in value.items()}
    if not attrs.has(type_):
        return type_(value) if type_ is event_v2.RunState else checked(type_, value)
    hints, fields = get_type_hints(type_), dict(value)
    if schema := fields.pop("_schemaURL", None) or fields.pop("schemaURL", None):
        assert schema.rpartition("/")[2] == type_.__name__
    return type_(**{key.lstrip("_"): official(hints[key], item) for key, item in fields.items()})


def checked(type_, value):
    assert isinstance(value, type_)
    return value


def content(value):
    """Less what the official client adds or leaves out: its schemas' versions, and empty values."""
    if isinstance(value, dict):
        return {k: content(v) for k, v in value.items() if "schemaURL" not in k and v not in ({}, [])}
    return [content(item) for item in value] if isinstance(value, list) else value


def rich_document():
    document = guarded_document()
    orders = dataset_in(document, "raw.orders")
    orders.uri, orders.description, orders.owner = "s3://lake/orders.parquet", "Orders", "sales"
    return document


@pytest.mark.parametrize("static", [False, True])
@pytest.mark.parametrize("source", ["by hand", "no schemas", "sample"])
def test_the_official_client_takes_every_event_and_writes_it_back_the_same(source, static):
    document = {
        "by hand": rich_document,
        "no schemas": lambda: document_of(
            "CREATE TABLE b AS SELECT x FROM a; INSERT INTO c (y) SELECT x FROM b"
        ),
        "sample": lambda: lineagekit.from_project(SAMPLE).to_document(),
    }[source]()
    events = openlineage_events(document, results=RUN if source == "by hand" else None, static=static)
    assert len(events) >= 2
    for event in events:
        made = official(event_v2.JobEvent if static else event_v2.RunEvent, event)
        assert content(Serde.to_dict(made)) == content(event)


def test_column_and_row_inputs_keep_their_kinds():
    (event,) = openlineage_events(document_of(), namespace="postgres://u:password@db:5432")
    facet = event["outputs"][0]["facets"]["columnLineage"]
    assert facet["fields"]["total"]["inputFields"] == [
        {
            "namespace": "postgres://db:5432",
            "name": "db.raw.orders",
            "field": "amount",
            "transformations": [{"type": "DIRECT", "subtype": "AGGREGATION", "description": "SUM(o.amount)"}],
        }
    ]
    assert {found["field"]: found["transformations"] for found in facet["dataset"]} == {
        field: [{"type": "INDIRECT", "subtype": kind}]
        for field, kind in {"email": "GROUP_BY", "id": "JOIN", "customer": "JOIN", "status": "FILTER"}.items()
    }
    assert event["outputs"][0]["facets"]["schema"]["fields"][0] == {"name": "email", "type": "string"}


def test_a_column_with_two_parts_is_one_field_and_temporaries_are_folded():
    sql = """CREATE TEMP TABLE t AS SELECT CASE WHEN id > 0 THEN id END AS x FROM raw.orders;
        CREATE TABLE s.b AS SELECT x FROM t"""
    (event,) = openlineage_events(document_of(sql))
    (field,) = event["outputs"][0]["facets"]["columnLineage"]["fields"]["x"]["inputFields"]
    assert (field["name"], field["field"], len(field["transformations"])) == ("db.raw.orders", "id", 2)


def test_a_guess_says_so():
    (event,) = openlineage_events(document_of("CREATE TABLE s.c AS SELECT x FROM s.a, s.b", schema=None))
    fields = event["outputs"][0]["facets"]["columnLineage"]["fields"]
    assert [field["transformations"][0]["description"] for field in fields["x"]["inputFields"]] == [
        "(inferred)"
    ] * 2


@pytest.mark.parametrize("failure", [name for name in FAILURES if "matches nothing" not in name])
def test_a_facet_is_whole_or_left_out(project, failure):
    def facets(root):
        events = map(without_partial_schemas, openlineage_events(lineagekit.from_project(root).to_document()))
        holders = [
            holder for event in events for holder in (event["job"], *event["inputs"], *event["outputs"])
        ]
        return {(h["name"], key): value for h in holders for key, value in h.get("facets", {}).items()}

    root = project(PROJECT)
    before = facets(root)
    edit(root, FAILURES[failure])
    after = facets(root)
    assert len(after) < len(before)
    if failure == "a schema that is gone":  # Nothing failed, so this is any project without schemas.
        after = {key: facet for key, facet in after.items() if key[1] != "schema"}
    assert after == {key: before[key] for key in after}


def test_an_uncompiled_model_has_its_inputs_and_no_column_lineage(project):
    one, two = openlineage_events(lineagekit.from_project(project(dbt_project(["one"]))).to_document())
    assert list(one["outputs"][0]["facets"]["columnLineage"]["fields"]) == ["b"]
    assert two["inputs"] == [{"namespace": "duckdb://shop", "name": "raw.t", "facets": {}}]
    assert two["outputs"][0]["facets"] == {}


def test_results_are_assertions_on_an_input():
    _, event = openlineage_events(guarded_document(), results=RUN)
    assert (event["job"]["name"], event["eventTime"]) == ("mart.revenue.checks", "2026-01-02T00:00:00+00:00")
    assertions = event["inputs"][0]["inputFacets"]["dataQualityAssertions"]["assertions"]
    assert [(a["assertion"], a["column"], a["success"], a["severity"]) for a in assertions] == [
        ("not_null", "email", False, "error"),
        ("expr", "total", True, "warn"),
    ]


def test_a_run_id_changes_only_with_the_content_or_the_time():
    def run_id(document, **options):
        return openlineage_events(document, **options)[0]["run"]["runId"]

    assert run_id(document_of()) == run_id(document_of())
    later = run_id(document_of(), event_time=datetime(2026, 1, 1))
    assert len({run_id(document_of()), run_id(rich_document()), later}) == 3


def at(uri):
    return Dataset("t", uri=uri, catalog_name=CatalogName(*(part.text for part in table_of_uri(uri))))


TABLE = Dataset("t", catalog_name=CatalogName("wh", "db", "s", "t"))
NAMES = [
    (at("postgresql+psycopg://h/wh.db.s.t"), {}, naming.Postgres("h", "5432", "db", "s", "t")),
    (at("mysql://h:3307/db/t"), {}, naming.MySQL("h", "3307", "db", "t")),
    (TABLE, {"dialect": "bigquery"}, naming.BigQuery("db", "s", "t")),
    (TABLE, {"namespace": {"wh": "snowflake://org-acc"}}, naming.Snowflake("org", "acc", "db", "s", "t")),
    (TABLE, {"namespace": "mysql://h:3306"}, naming.MySQL("h", "3306", "s", "t")),
    (Dataset("s3a://lake/in/a.csv", "file"), {}, naming.S3("lake", "in/a.csv")),
    (replace(TABLE, uri="gs://lake/t"), {}, naming.GCS("lake", "t")),
    (Dataset("/data/a.csv", "file"), {}, naming.LocalFileSystem("/data/a.csv")),
]


@pytest.mark.parametrize(("dataset", "options", "convention"), NAMES)
def test_names_follow_the_official_conventions(dataset, options, convention):
    project = Project(dialect=options.get("dialect"))
    written = replace(dataset, row_fingerprint="rows")
    document = lineagekit.LineageDocument(format_version=1, project=project, datasets=[written])
    (output,) = openlineage_events(document, namespace=options.get("namespace"))[0]["outputs"]
    assert (output["namespace"], output["name"]) == (convention.get_namespace(), convention.get_name())


@pytest.mark.parametrize(("given", "path"), [("/", "/api/v1/lineage"), ("/openapi/x", "/openapi/x")])
def test_each_event_is_posted(given, path):
    events = openlineage_events(guarded_document(), results=RUN)
    with LocalServer(lambda request: (201, None)) as server:
        assert push_openlineage(events, server.url + given, jobs=1) == []
    assert [(request.path, json.loads(request.body)) for request in server.received] == [
        (path, e) for e in events
    ]


@pytest.mark.parametrize(
    ("answer", "words"),
    [((422, {"message": "Bad"}), "422 (Bad)"), ((200, {"lineageEdgesCreated": 0}), "no edge")],
)
def test_an_event_that_did_not_arrive_is_reported(answer, words):
    with LocalServer(lambda request: answer) as server:
        (failure,) = push_openlineage(openlineage_events(document_of()), server.url)
    assert failure.startswith("job mart.revenue:") and words in failure


def test_a_wrong_endpoint():
    with (
        LocalServer(lambda request: (404, {})) as server,
        pytest.raises(lineagekit.LineageError, match="such as"),
    ):
        push_openlineage(openlineage_events(document_of()), server.url)
