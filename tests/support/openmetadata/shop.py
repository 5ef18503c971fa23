"""Small projects to push, and a catalog that already has their tables."""

from dataclasses import replace

import lineagekit
from lineagekit.model.names import CatalogName

SCHEMA = {
    "raw.orders": {"id": "INT", "customer": "INT", "amount": "DOUBLE", "status": "TEXT"},
    "raw.customers": {"id": "INT", "email": "TEXT"},
}
REVENUE = """CREATE TABLE mart.revenue AS
SELECT c.email, SUM(o.amount) AS total
FROM raw.orders AS o JOIN raw.customers AS c ON o.customer = c.id
WHERE o.status = 'paid'
GROUP BY c.email"""
ORDERS, CUSTOMERS, MART = "wh.db.raw.orders", "wh.db.raw.customers", "wh.db.mart.revenue"
TOTAL = "SUM(o.amount)\n-- from raw.orders.amount"
MAPPINGS = {(f"{ORDERS}.amount", f"{MART}.total"), (f"{CUSTOMERS}.email", f"{MART}.email")}


def document_of(sql=REVENUE, schema=SCHEMA, name="shop", dialect="postgres"):
    """The lineage of `sql`, in a project whose tables are in `wh.db`."""
    document = lineagekit.from_sql(sql, dialect=dialect, schema=schema).to_document()
    for dataset in document.datasets:
        if dataset.catalog_name:
            dataset.catalog_name = CatalogName(
                "wh", "db", dataset.catalog_name.schema, dataset.catalog_name.table
            )
    document.project = replace(document.project, name=name, service="wh", database="db", dialect=dialect)
    return document


def dataset_in(document, name):
    return next(dataset for dataset in document.datasets if dataset.name == name)


def add_shop_tables(server):
    server.add_table("wh", "db", "raw", "orders", id="INT", customer="INT", amount="DOUBLE", status="TEXT")
    server.add_table("wh", "db", "raw", "customers", id="INT", email="TEXT")
    server.add_table("wh", "db", "mart", "revenue", email="TEXT", total="DOUBLE")
