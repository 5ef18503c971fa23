"""Marquez can store, link and list what the events say."""

import json
import threading
from pathlib import Path

import polars as pl
import pytest

import lineagekit
from lineagekit import openlineage_events, push_openlineage
from tests.support.failures import FAILURES, PROJECT, edit
from tests.support.marquez import Marquez, stated_links
from tests.support.openmetadata.guarded import RUN, guarded_document
from tests.support.openmetadata.shop import document_of
from tests.support.servers.web import LocalServer

SAMPLES = Path(__file__).parents[4] / "samples"
COPY = "CREATE TABLE s.made AS SELECT a AS b FROM s.t"


def events_of(root, **options):
    return openlineage_events(lineagekit.from_project(root).to_document(), **options)


def links(events):
    return {f"{a[1]}.{a[2]} > {b[1]}.{b[2]}".replace("db.s.", "") for a, b in Marquez(events).links}


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (COPY, {"t.a > made.b"}),
        ("INSERT INTO s.made (b) SELECT a FROM s.t", {"t.a > made.b"}),
        ("UPDATE s.t SET b = a", {"t.a > t.b"}),
        (
            "CREATE TEMP TABLE q AS SELECT a FROM s.t; CREATE TABLE s.made AS SELECT a FROM q",
            {"t.a > made.a"},
        ),
        (f"{COPY}; CREATE TABLE s.last AS SELECT A AS c FROM s.t", {"t.a > made.b", "t.a > last.c"}),
        ("CREATE TABLE s.v AS SELECT * FROM s.t; CREATE TABLE s.w AS SELECT a FROM s.v", {"v.a > w.a"}),
        (
            "INSERT INTO s.t (a) SELECT b FROM s.u; INSERT INTO s.u (b) SELECT a FROM s.t",
            {"t.a > u.b", "u.b > t.a"},
        ),
    ],
)
def test_columns_are_linked_with_no_schemas(sql, expected):
    assert links(openlineage_events(document_of(sql, schema=None))) == expected


@pytest.mark.parametrize("sample", ["shop", "sqlmesh"])
def test_all_of_a_sample_is_linked(sample):
    events = events_of(SAMPLES / sample)
    assert Marquez(events).links == stated_links(events) != set()


@pytest.mark.parametrize("failure", FAILURES)
def test_an_error_leaves_the_rest_linked(project, failure):
    root = project(PROJECT)
    edit(root, FAILURES[failure])
    events = events_of(root)
    assert Marquez(events).links == stated_links(events)
    assert failure == "a mistyped dialect" or "db.raw.other.x > db.main.good.g" in links(events)


def test_a_field_with_no_known_type_is_stored_once():
    fields = Marquez(openlineage_events(document_of(COPY, schema=None)) * 2).fields
    assert list(fields.values()) == [[("a", "unknown")], [("b", "unknown")]]


@pytest.mark.parametrize(
    ("path", "gets_it"),
    [
        ("", True),
        ("/openlineage/api/v1/lineage", True),
        ("/openapi/openlineage/api/v1/lineage", False),
        ("/api/v1/openlineage/lineage", False),
    ],
)
def test_a_partial_schema_replaces_none_in_datahub_or_openmetadata(path, gets_it):
    with LocalServer(lambda request: (201, None)) as server:
        assert push_openlineage(openlineage_events(document_of(COPY, schema=None)), server.url + path) == []
    event = json.loads(server.received[0].body)
    assert ("schema" in event["inputs"][0]["facets"]) == gets_it
    assert list(event["outputs"][0]["facets"]) == ["schema", "columnLineage"]


def test_a_project_with_a_space_keeps_its_jobs_and_gets_a_namespace_that_can_be_listed(project):
    (event,) = events_of(
        project({"lineagekit.toml": 'name = "Sales Mart"\ndialect = "postgres"', "a.sql": COPY})
    )
    assert event["job"]["namespace"] == "Sales Mart"
    namespace = "postgres://Sales_Mart-9d99c4c1"
    assert Marquez([event]).links == {((namespace, "s.t", "a"), (namespace, "s.made", "b"))}


def test_namespaces_stay_apart_and_good_ones_stay_as_they_are():
    good = [
        "pg://a_b",
        "s3://lake/env=prod",
        "arn:aws:glue:eu-west-1:1",
        "abfss://c@a.net",
        "x" * 1024,
    ]
    bad = ["pg://a b", "pg://a,b", "pg://売上", "pg://在庫", "pg://[::1]:5432", "x" * 1025, "x" * 1026]
    sent = []
    for namespace in good + bad:
        ((source, _),) = Marquez(
            openlineage_events(document_of(COPY, schema=None), namespace=namespace)
        ).links
        sent.append(source[0])
    assert sent[: len(good)] == good and len(set(sent)) == len(good + bad)


def test_a_bucket_and_a_symlink_can_be_listed():
    document = document_of(COPY, schema=None)
    for dataset in document.datasets:
        dataset.uri = f"s3://{{bucket}}/{dataset.name}.parquet"
    assert links(openlineage_events(document, namespace="my db")) == {"s.t.parquet.a > s.made.parquet.b"}


def test_blank_and_long_column_names_and_a_nul_are_stored_and_stay_apart():
    names = ["", " ", "a\0b", "x" * 255, "x" * 256, "x" * 257]
    frame = pl.LazyFrame(schema=dict.fromkeys(names, pl.Int64)).select(pl.all() + 1)
    found = Marquez(openlineage_events(lineagekit.from_polars(frame).to_document())).links
    fields = {target[2] for source, target in found if source[2] == target[2]}
    assert len(fields) == len(names) and fields > {'""', '" "', "a\ufffdb", "x" * 255}


def test_names_of_several_lines_are_linked():
    sql = 'CREATE TABLE s."x\ny" AS SELECT "Net\nsales" AS "a\u2028b" FROM s.t'
    assert links(openlineage_events(document_of(sql, schema=None))) == {r't."Net\nsales" > "x\ny"."a\u2028b"'}


def test_a_writer_comes_before_its_readers():
    sql = "CREATE TABLE s.z AS SELECT a FROM s.t; CREATE TABLE s.a AS SELECT a FROM s.z"
    assert [event["job"]["name"] for event in openlineage_events(document_of(sql))] == ["s.z", "s.a"]


def test_results_are_sent_once_the_write_is_stored():
    marquez, checks_arrived = Marquez(), threading.Event()

    def answer(request):
        event = json.loads(request.body)
        if event["outputs"]:
            checks_arrived.wait(0.2)  # Lets them overtake it, if they were sent at once.
        marquez.take(event)
        checks_arrived.set()
        return 201, None

    with LocalServer(answer) as server:
        assert push_openlineage(openlineage_events(guarded_document(), results=RUN), server.url) == []
    assert "dataQualityAssertions" in marquez.facets["postgres://wh", "db.mart.revenue"]


def test_static_events_come_with_a_note(cli, project):
    command = ["push", "openlineage", project({"a.sql": COPY}), "--url", "http://localhost:5000", "--dry-run"]
    assert "Marquez links columns only" in cli(*command, "--static").err
    assert "Marquez" not in cli(*command).err
