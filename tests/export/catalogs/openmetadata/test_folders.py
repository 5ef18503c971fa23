"""A glob or a hive folder is the container that a storage connector made for its folder."""

import pytest

from tests.support.openmetadata.shop import document_of

MADE = "wh.db.mart.made"


def reading(key):
    sql = f"CREATE TABLE mart.made AS SELECT id FROM read_parquet('s3://lake/{key}')"
    return document_of(sql, None, dialect="duckdb")


def ingest(server, *names, is_structured=True):
    """The bucket, and a container for each name within the last."""
    server.curate("PUT", "services/storageServices", body={"name": "s3", "serviceType": "S3"})
    made = server.curate("PUT", "containers", body={"name": "lake", "service": "s3"})
    for name in names:
        body = {"name": name, "service": "s3", "parent": {"id": made["id"], "type": "container"}}
        if is_structured and name == names[-1]:
            body["dataModel"] = {"columns": [{"name": "id", "dataType": "INT"}]}
        made = server.curate("PUT", "containers", body=body)
    return made["fullyQualifiedName"]


@pytest.mark.parametrize(
    ("key", "names"),
    [
        ("orders/*.parquet", ["orders"]),
        ("orders/", ["orders"]),
        ("orders/**/*.parquet", ["orders"]),
        ("orders/part-?.parquet", ["orders"]),
        ("orders/year=*/month=*/*.parquet", ["orders"]),
        ("orders/year=2024/part-0.parquet", ["orders"]),
        ("raw/v1.2/orders/*", ["raw/v1.2/orders"]),
        ("raw/orders/*.parquet", ["raw", "orders"]),
        ("raw/orders.parquet", ["raw", "orders.parquet"]),
    ],
)
def test_the_connectors_container_is_found(server, catalog, key, names):
    container = ingest(server, *names)
    before = set(server.all("container"))
    assert catalog.push(reading(key), create_missing=True).ok
    assert server.mappings() == {(f"{container}.id", f"{MADE}.id")}
    assert set(server.all("container")) == before
    assert list(catalog.pull(reading(key)).schemas.values()) == [{"id": "int32"}]


@pytest.mark.parametrize("key", ["data/orders_*.parquet", "data/*/orders/*.parquet", "*.parquet"])
def test_a_folder_of_other_things_does_not_stand_for_some_of_them(server, catalog, key):
    ingest(server, "data", is_structured=False)
    assert catalog.push(reading(key), create_missing=True).ok
    assert set(server.edges()) == {(f's3.lake."{key}"', MADE)}


def test_our_container_gives_way_to_one_that_a_connector_makes_later(server, catalog):
    catalog.push(reading("orders/*.parquet"), create_missing=True)
    container = ingest(server, "orders")
    assert catalog.push(reading("orders/*.parquet"), prune=True).ok
    assert set(server.edges()) == {(container, MADE)}
