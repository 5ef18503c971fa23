import copy
from dataclasses import replace

import polars as pl
import pytest

import lineagekit
from lineagekit.export.catalogs.openmetadata.client import OpenMetadataCatalog
from lineagekit.model.datasets import Column, Dataset, Project
from lineagekit.model.inputs import Input
from lineagekit.model.names import CatalogName
from lineagekit.model.types import DataType
from tests.support.openmetadata.shop import (
    CUSTOMERS,
    MAPPINGS,
    MART,
    ORDERS,
    REVENUE,
    dataset_in,
    document_of,
)


def copying(source, target, column="x", type_=None):
    """A document in which `target` copies one column of `source`."""
    source = replace(source, columns=[Column(column, type_)])
    copied = Column(column, type_, inputs=(Input(source.name, column, "identity"),))
    target = replace(target, columns=[copied], row_fingerprint="rows")
    return lineagekit.LineageDocument(format_version=1, project=Project("shop"), datasets=[source, target])


def table(*parts):
    name = CatalogName(*parts)
    return Dataset(str(name), catalog_name=name)


def test_absent_tables_are_listed_and_the_rest_is_pushed(server, catalog):
    server.add_table("wh", "db", "raw", "orders", id="INT", amount="DOUBLE")
    server.add_table("wh", "db", "mart", "revenue", email="TEXT", total="DOUBLE")
    (failure,) = catalog.push(document_of()).failures
    assert failure.startswith(f"table {CUSTOMERS} is not in the catalog. Pass --create-missing")
    assert set(server.edges()) == {(ORDERS, MART)}
    assert CUSTOMERS not in server.all("table")


def test_create_missing_fills_an_empty_catalog(server, catalog):
    assert catalog.push(document_of(REVENUE.replace("TABLE", "VIEW")), create_missing=True).ok
    assert set(server.all("databaseSchema")) == {"wh.db.raw", "wh.db.mart"}
    assert server.table(MART)["tableType"] == "View"
    assert server.mappings() == MAPPINGS


def test_what_exists_is_never_written(shop, catalog):
    orders = shop.table(ORDERS)["id"]
    edits = [
        {"op": "add", "path": path, "value": "Curated"} for path in ("/description", "/columns/2/description")
    ]
    shop.curate("PATCH", "tables", orders, body=edits)
    before = copy.deepcopy(shop.store.entities)
    document = document_of(
        schema={"raw.orders": dict.fromkeys(["customer", "amount", "status", "new"], "INT")}
    )
    dataset_in(document, "raw.orders").description = "Ours"
    assert catalog.push(document, create_missing=True).ok
    assert {key: shop.store.entities[key] for key in before} == before


def test_a_table_that_we_created_gains_new_columns_and_keeps_edits(server, catalog):
    catalog.push(document_of(), create_missing=True)
    edit = {"op": "add", "path": "/columns/0/description", "value": "Curated"}
    server.curate("PATCH", "tables", server.table(MART)["id"], body=[edit])
    wider = document_of(REVENUE.replace("c.email,", "MAX(o.id) AS last, c.email,"))
    assert not catalog.push(wider).ok
    assert catalog.push(wider, create_missing=True).ok
    assert server.mappings() == MAPPINGS | {(f"{ORDERS}.id", f"{MART}.last")}
    described = [(column["name"], column.get("description")) for column in server.table(MART)["columns"]]
    assert described == [("last", None), ("email", "Curated"), ("total", None)]


def test_a_table_created_by_another_since_the_plan_is_not_replaced(server, catalog):
    plan = catalog.plan(document_of(), create_missing=True)
    theirs = copy.deepcopy(
        server.add_table("wh", "db", "mart", "revenue", email="TEXT", total="FLOAT", more="INT")
    )
    assert catalog.apply(plan).ok
    assert server.table(MART)["columns"] == theirs["columns"]
    assert server.mappings() == MAPPINGS


@pytest.mark.parametrize(("path", "fqn"), [("tables", CUSTOMERS), ("databaseSchemas", "wh.db.old")])
def test_what_is_soft_deleted_is_not_restored(shop, catalog, path, fqn):
    shop.curate("PUT", "databaseSchemas", body={"name": "old", "database": "wh.db"})
    shop.curate("DELETE", path, "name", fqn)
    document = document_of(f"{REVENUE}; CREATE TABLE old.t AS SELECT id FROM raw.orders")
    (failure,) = catalog.push(document, create_missing=True).failures
    assert failure.startswith(f"{fqn} is soft-deleted")
    assert (ORDERS, MART) in shop.edges()


def test_names_match_in_another_case_through_every_page(server, catalog):
    server.store.largest_page = 2
    for filler in "ABCDE":
        server.add_table("WH", "DB", "RAW", filler, ID="INT")
    server.add_table("WH", "DB", "RAW", "ORDERS", AMOUNT="DOUBLE")
    server.add_table("WH", "DB", "RAW", "Customers", Email="TEXT")
    assert catalog.push(document_of(), create_missing=True).ok
    assert server.mappings() == {
        ("WH.DB.RAW.ORDERS.AMOUNT", "WH.DB.mart.revenue.total"),
        ("WH.DB.RAW.Customers.Email", "WH.DB.mart.revenue.email"),
    }
    assert set(server.all("databaseService")) == {"WH"}
    assert {change.action for change in catalog.plan(document_of(), create_missing=True).changes} == {"keep"}


def test_an_exact_name_wins_and_two_in_other_cases_are_not_guessed_between(server, catalog):
    server.add_table("wh", "db", "raw", "orders", amount="DOUBLE", AMOUNT="DOUBLE")
    server.add_table("wh", "db", "raw", "ORDERS", amount="DOUBLE")
    for name in ("CUSTOMERS", "Customers"):
        server.add_table("wh", "db", "raw", name, email="TEXT")
    (failure,) = catalog.push(document_of(), create_missing=True).failures
    assert failure.startswith(f"{CUSTOMERS} could be wh.db.raw.CUSTOMERS or wh.db.raw.Customers.")
    assert server.mappings() == {(f"{ORDERS}.amount", f"{MART}.total")}


def test_one_column_does_not_stand_for_two_that_differ_in_case(server, catalog):
    server.add_table("wh", "db", "s", "a", x="INT")
    frame = pl.LazyFrame({"x": [1], "X": [2]}).lineage.add_source(name="a", uri="postgres://db/wh.db.s.a")
    document = lineagekit.from_polars(frame.select(y="X"), target="wh.db.s.b").to_document()
    (failure,) = catalog.push(document, create_missing=True).failures
    assert "has no column `X`" in failure and server.mappings() == set()


def test_one_schema_is_created_for_two_spellings(server, catalog):
    assert catalog.push(
        copying(table("wh", "db", "RAW", "a"), table("wh", "DB", "raw", "b")), create_missing=True
    ).ok
    assert set(server.all("table")) == {"wh.db.RAW.a", "wh.db.RAW.b"}


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("v1.2", '"v1.2"'),
        ("a b/c?d#e%20f&g+h", "a b/c?d#e%20f&g+h"),
        ("größe 大小", "größe 大小"),
        ("a::b", "a__reserved__colon__b"),
        ('a>"b"', "a__reserved__arrow____reserved__quote__b__reserved__quote__"),
        ("a\n\tb", "a__reserved__newline____reserved__tab__b"),
        ("..", '".."'),
    ],
)
def test_odd_names(server, catalog, name, stored):
    document = copying(table("wh", "db", name, name), table("other", "db", "s", "b"), column=name)
    assert catalog.push(document, create_missing=True).ok
    assert server.mappings() == {(f"wh.db.{stored}.{stored}.{stored}", f"other.db.s.b.{stored}")}
    assert {change.action for change in catalog.plan(document).changes} == {"keep"}


def test_long_names_stay_apart(server, catalog):
    first, second = (Dataset(f"{'folder/' * 50}{name}.csv", "file") for name in "ab")
    assert catalog.push(copying(first, second), create_missing=True).ok
    assert len(server.all("container")) == 2 and len(server.mappings()) == 1


def test_files_are_containers(server, catalog):
    document = copying(Dataset("s3://lake/in/a.parquet", "file"), Dataset("out/b.csv", "file"))
    assert catalog.push(document, create_missing=True).ok
    assert server.mappings() == {('s3.lake."in/a.parquet".x', 'shop_files."out/b.csv".x')}
    assert server.all("container")['s3.lake."in/a.parquet"']["fileFormats"] == ["parquet"]
    assert {change.action for change in catalog.plan(document).changes} == {"keep"}
    OpenMetadataCatalog(server.url, storage_service="S3_prod").push(document, create_missing=True)
    assert ('S3_prod.lake."in/a.parquet"', 'S3_prod."out/b.csv"') in server.edges()


def test_a_file_with_a_catalog_name_is_that_table(shop, catalog):
    file = Dataset("orders.csv", "file", catalog_name=CatalogName("wh", "db", "raw", "orders"))
    assert catalog.push(copying(file, table("wh", "db", "raw", "customers"), "id")).ok
    assert shop.mappings() == {(f"{ORDERS}.id", f"{CUSTOMERS}.id")}


def test_two_datasets_of_one_table_share_an_edge(shop, catalog):
    document = document_of()
    dataset_in(document, "raw.customers").catalog_name = CatalogName("wh", "db", "raw", "orders")
    shop.add_table("wh", "db", "raw", "orders", amount="DOUBLE", email="TEXT")
    assert catalog.push(document).ok
    assert shop.mappings() == {(f"{ORDERS}.amount", f"{MART}.total"), (f"{ORDERS}.email", f"{MART}.email")}


def test_an_unnamed_frame_is_skipped_and_said(server, catalog):
    report = catalog.push(
        copying(Dataset("frame_1", "frame"), table("wh", "db", "s", "b")), create_missing=True
    )
    assert report.ok and set(server.all("table")) == {"wh.db.s.b"}
    assert "add_source" in report.notes[0]


TYPES = {
    "int8": ("TINYINT", "i8"),
    "int128": ("LARGEINT", "int128"),
    "uint16": ("UINT", "uint64"),
    "integer": ("BIGINT", "int64"),
    "float32": ("FLOAT", "float32"),
    "decimal(15, 2)": ("DECIMAL", "decimal(15, 2)"),
    "decimal(2, 5)": ("DECIMAL", "decimal(2, 0)"),
    "decimal": ("DECIMAL", "decimal"),
    "string": ("STRING", "string"),
    "string(20)": ("VARCHAR", "string(20)"),
    "char(3)": ("CHAR", "char(3)"),
    "char": ("STRING", "string"),
    "binary": ("BYTES", "binary"),
    "fixed_binary(16)": ("BINARY", "fixed_binary(16)"),
    "timestamp(us)": ("TIMESTAMP", "timestamp"),
    "timestamp(ns, Europe/Oslo)": ("TIMESTAMPZ", "timestamp(UTC)"),
    "duration(us)": ("INTERVAL", "duration"),
    "enum(a, b)": ("ENUM", "string"),
    "list": ("ARRAY", "list"),
    "list<list<date>>": ("ARRAY", "list<list>"),
    'list<struct<"a.b": string(2)>>': ("ARRAY", 'list<struct<"a.b": string(2)>>'),
    "struct": ("STRUCT", "struct"),
    "struct<a: list<int32>, b: struct<c: time>>": ("STRUCT", "struct<a: list<int32>, b: struct<c: time>>"),
    "map<string, int64>": ("MAP", "map"),
    "other(GEOMETRY)": ("UNKNOWN", "any"),
    "any": ("UNKNOWN", "any"),
}


def test_every_type_is_accepted_and_can_be_pulled_back(server, catalog):
    dataset = table("wh", "db", "s", "t")
    dataset.columns = [Column(f"c{at}", DataType.parse(text)) for at, text in enumerate(TYPES)]
    document = lineagekit.LineageDocument(format_version=1, datasets=[dataset])
    assert catalog.push(document, create_missing=True).ok
    stored = [column["dataType"] for column in server.table("wh.db.s.t")["columns"]]
    pulled = catalog.pull(document).schemas["wh.db.s.t"].values()
    assert dict(zip(TYPES, zip(stored, pulled, strict=True), strict=True)) == TYPES


def test_columns_that_a_push_made_up_are_not_pulled_as_a_whole_schema(server, catalog):
    document = document_of(schema=None)
    catalog.push(document, create_missing=True)
    pulled = catalog.pull(document)
    assert pulled.schemas == {} and len(pulled.gaps) == 2
