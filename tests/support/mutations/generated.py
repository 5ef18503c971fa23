"""Seeded projects whose readers need more than what reaches their outputs."""

from random import Random

from tests.support.mutations.projects import Project
from tests.support.mutations.values import insert, made_up

_COUNT = 8
_MEASURES = ["amount", "tax", "discount", "shipping", "refund", "tip", "duty"]
_SOURCES = """\
CREATE TABLE raw.customers (
    customer_id INT PRIMARY KEY,
    name VARCHAR(20),
    country VARCHAR(20),
    credit INT,
    joined DATE
);
CREATE TABLE raw.orders (
    order_id INT,
    customer_id INT{reference},
    status VARCHAR(20),
    {a} DECIMAL(9,2),
    {b} DECIMAL(9,2),
    {c} INT,
    created DATE,
    note VARCHAR(20){check}
);
CREATE TABLE raw.items (
    order_id INT,
    sku VARCHAR(20),
    quantity SMALLINT,
    {b} DECIMAL(9,2)
);
"""
_STAGING = {
    "orders": "SELECT order_id, customer_id, status, {a}, {b}, {c}, created, note\nFROM raw.orders",
    "customers": "SELECT customer_id, UPPER(name) AS name, country, credit\nFROM raw.customers",
}
_FUNCTION = {
    "duckdb": "CREATE MACRO util.net(gross, cut) AS gross * 3 - cut",
    "postgres": "CREATE FUNCTION util.net(gross NUMERIC, cut NUMERIC) RETURNS NUMERIC\n"
    "AS $$ SELECT gross * 3 - cut $$ LANGUAGE sql",
}
_JOINED = "FROM stg.orders AS o JOIN stg.customers AS c ON o.customer_id = c.customer_id"
_TARGET = "CREATE TABLE {it} (order_id INT, {a} DECIMAL(9,2), {b} DECIMAL(9,2))"
_FILL = "INSERT INTO {it} (order_id, {a}, {b})\nSELECT order_id, {a}, {b} FROM stg.orders"

# Each reader is one file or several. `{it}` is its dataset, and `{make}` creates that as a table or view.
_READERS = {
    "plain": ["{make} SELECT order_id, {a} + {b} AS total FROM stg.orders WHERE status <> 'void'"],
    "grouped": [
        "{make} SELECT status, SUM({a}) AS total, MAX({c}) AS peak FROM stg.orders\n"
        "GROUP BY status HAVING MIN({b}) > 20"
    ],
    "ranked": [
        "{make} SELECT order_id, RANK() OVER (PARTITION BY status ORDER BY {a}) AS place FROM stg.orders"
    ],
    "latest": ["{make} SELECT order_id, {b} FROM stg.orders ORDER BY created DESC LIMIT 3"],
    "unused": ["{make} WITH base AS (SELECT order_id, {a}, {c} FROM stg.orders)\nSELECT order_id FROM base"],
    "active": [
        "{make} SELECT name FROM stg.customers AS c\n"
        "WHERE EXISTS (SELECT o.{b} FROM stg.orders AS o WHERE o.customer_id = c.customer_id)"
    ],
    "unqualified": [f"{{make}} SELECT order_id, name, {{a}} {_JOINED}"],
    "wide": [f"{{make}} SELECT o.*, c.country {_JOINED}"],
    "keyed": ["{make} SELECT country, {a} FROM stg.customers LEFT JOIN stg.orders USING (customer_id)"],
    "matched": ["{make} SELECT name, {a} FROM stg.customers NATURAL JOIN stg.orders"],
    "correlated": [
        "{make} SELECT o.order_id,\n"
        "    (SELECT MAX(quantity + {b}) FROM raw.items AS i WHERE i.order_id = o.order_id) AS peak\n"
        "FROM stg.orders AS o"
    ],
    "affordable": [
        "{make} SELECT name FROM stg.customers AS c\n"
        "WHERE customer_id IN (SELECT customer_id FROM stg.orders WHERE {a} < credit)"
    ],
    "beside": [
        "{make} SELECT c.name, l.top FROM stg.customers AS c,\n"
        "LATERAL (SELECT MAX({a}) AS top FROM stg.orders AS o WHERE o.customer_id = c.customer_id) AS l"
    ],
    "shadowed": ["{make} SELECT order_id, {a} * 2 AS {c} FROM stg.orders WHERE {c} > 300"],
    "stacked": [
        "{make} SELECT * FROM stg.orders\n"
        "UNION ALL SELECT order_id + 100, customer_id, note, {b}, {a}, {c}, created, status FROM raw.orders"
    ],
    "relabelled": ["{make} SELECT who, home FROM (SELECT * FROM stg.customers) AS t (ident, who, home)"],
    "copied": [
        "{make} SELECT * FROM stg.orders",
        "CREATE VIEW {it}_sums AS SELECT SUM({b}) AS total FROM {it}",
    ],
    "archived": [
        "CREATE TABLE {it} (order_id INT, customer_id INT, status VARCHAR(20),\n"
        "    {a} DECIMAL(9,2), {b} DECIMAL(9,2), {c} INT, created DATE, note VARCHAR(20))",
        "INSERT INTO {it} SELECT * FROM stg.orders",
    ],
    "filled": [_TARGET, _FILL],
    "updated": [
        _TARGET,
        _FILL,
        "UPDATE {it} AS t SET {b} = o.{c} FROM stg.orders AS o WHERE o.order_id = t.order_id",
    ],
    "pruned": [_TARGET, _FILL, "DELETE FROM {it} WHERE {a} < 400"],
    "indexed": [
        "CREATE TABLE {it} AS SELECT order_id, status, created FROM stg.orders",
        "CREATE INDEX by_day ON {it} (created)",
    ],
    "netted": ["{function}", "{make} SELECT order_id, util.net({a}, {b}) AS kept FROM stg.orders"],
    "tracked": [
        "{make} SELECT {a}, e.kind FROM stg.orders AS o JOIN ext.events AS e ON e.order_id = o.order_id"
    ],
    "heavy": ["{make} SELECT kind, weight - (SELECT MIN({c}) FROM stg.orders) AS excess FROM ext.events"],
    "passed": [
        "{make} SELECT *, weight * 2 AS doubled FROM ext.events",
        "CREATE VIEW {it}_kinds AS SELECT kind, doubled FROM {it}",
    ],
}
_DUCKDB_READERS = {
    "chained": ["{make} SELECT order_id, {a} + 1 AS gross, gross * 2 AS twice FROM stg.orders"],
    "trimmed": ["{make} SELECT * EXCLUDE ({b}) FROM stg.orders"],
    "packed": [
        "{make} SELECT order_id, {{'ident': order_id, 'paid': {a}, 'owed': {b}}} AS money FROM stg.orders",
        "CREATE VIEW {it}_paid AS SELECT order_id, money.paid AS paid FROM {it}",
    ],
}
# These bind by position or by the nearest name, so a change of shape can rebind them without an error.
_LOOSE = ["matched", "correlated", "affordable", "shadowed", "stacked", "relabelled", "archived", "heavy"]
_POLARS_STEPS = [
    'orders.drop("{c}").with_columns(total=pl.col("{a}") * 2)',
    'orders.rename({{"{b}": "extra"}}).select("order_id", total=pl.col("{a}") - pl.col("{c}"))',
    'orders.filter(pl.col("{c}") > 200).group_by("status").agg(total=pl.col("{a}").sum())',
    'orders.join(customers, on="customer_id", how="left").select("name", total=pl.col("credit") * 2)',
    'orders.with_columns(unused=pl.col("{b}") * 2).select("order_id", total=pl.col("{c}").max())',
]
_POLARS_FILE = """\
import polars as pl

import lineagekit


@lineagekit.dataset("mart.frame", inputs={{"orders": "stg.orders", "customers": "stg.customers"}})
def frame(orders: pl.LazyFrame, customers: pl.LazyFrame) -> pl.LazyFrame:
    return {}
"""


def generated_project(name):
    """The name is the seed: the dialect, then `polars` or `shapes` if wanted, then a number."""
    dialect, *traits = name.split("-")
    polars, shapes = "polars" in traits, "shapes" in traits
    random = Random(name)
    names = dict(zip("abc", random.sample(_MEASURES, 3), strict=True))
    reference = random.choice(["", " REFERENCES raw.customers (customer_id)"])
    check = random.choice(["", f",\n    CHECK ({names['b']} >= 0)"])
    steps = {"sql/raw.sql": _SOURCES.format(reference=reference, check=check, **names)}
    for table, named in _STAGING.items():
        query = f"SELECT * FROM raw.{table}" if random.random() < (0.8 if shapes else 0.2) else named
        steps[f"sql/stg/{table}.sql"] = f"{_make(random, f'stg.{table}')}\n{query.format(**names)};\n"
    readers = _READERS | (_DUCKDB_READERS if dialect == "duckdb" else {})
    pool = _LOOSE if shapes else list(readers)
    for reader in random.sample(pool, 2 if polars else 3 if shapes else 5):
        fields = {"it": f"mart.{reader}", "make": _make(random, f"mart.{reader}"), **names}
        for part, statement in zip(("", "_next", "_then"), readers[reader], strict=False):
            text = statement.format(function=_FUNCTION[dialect], **fields)
            steps[f"sql/mart/{reader}{part}.sql"] = f"{text};\n"
    settings = f'dialect = "{dialect}"\nsql = ["sql/**/*.sql"]\n'
    if polars:
        settings += 'polars = ["pipelines/*.py"]\n'
        steps["pipelines/frame.py"] = _POLARS_FILE.format(random.choice(_POLARS_STEPS).format(**names))
        steps["sql/mart/summary.sql"] = (
            "CREATE VIEW mart.summary AS SELECT MAX(total) AS top FROM mart.frame;\n"
        )
    return Project(name, dialect, steps, {"lineagekit.toml": settings}, _rows(names), _outside(names))


def _make(random, dataset):
    return f"CREATE {random.choice(['TABLE', 'VIEW'])} {dataset} AS"


def _rows(names):
    """The keys, which leave a row unmatched on each side of a join. Other values are made up on loading."""
    return {
        "raw.customers": {"customer_id": list("12345678")},
        "raw.orders": {
            "order_id": list("23456789"),
            "customer_id": list("31152746"),
            "status": ["paid", "void", "open", "paid", "paid", "open", "void", "paid"],
        },
        "raw.items": {"order_id": list("42235771"), names["b"]: made_up("item", "INT", _COUNT)},
    }


def _outside(names):
    schemas = "".join(f"CREATE SCHEMA {name};" for name in ("raw", "stg", "mart", "util", "ext"))
    events = f"CREATE TABLE ext.events (order_id INT, kind TEXT, weight INT, {names['c']} INT);"
    made = [made_up(*column, _COUNT) for column in [("kind", "TEXT"), ("weight", "INT"), ("event", "INT")]]
    return schemas + events + insert("ext.events", [list("12335689"), *made])
