"""Source tables and the `case` decorator of the Polars corpus.

An input is written `table.column`; split it at the first dot, since a column name may hold one.
"""

from __future__ import annotations

import json
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import polars as pl

from lineagekit.frames.markers import mark

TOPICS = ["projections", "expressions", "joins", "aggregations", "reshaping", "pipelines", "corners"]
HEIGHT = 60

_ORDERS = {
    "order_id": pl.Int64,
    "customer_id": pl.Int64,
    "product_id": pl.Int64,
    "quantity": pl.Int64,
    "amount": pl.Float64,
    "discount": pl.Float64,
    "status": pl.String,
    "ordered_on": pl.Date,
}
SCHEMAS: dict[str, dict[str, Any]] = {
    "orders": _ORDERS,
    "orders_archive": _ORDERS,
    "customers": {
        "customer_id": pl.Int64,
        "name": pl.String,
        "country": pl.String,
        "status": pl.String,
        "is_vip": pl.Boolean,
        "signed_up": pl.Date,
        "referrer_id": pl.Int64,
        "address": pl.Struct({"city": pl.String, "zip": pl.String}),
    },
    "products": {
        "product_id": pl.Int64,
        "name": pl.String,
        "category": pl.String,
        "price": pl.Float64,
        "tags": pl.List(pl.String),
        "ratings": pl.List(pl.Int64),
    },
    "events": {
        "event_id": pl.Int64,
        "customer_id": pl.Int64,
        "product_id": pl.Int64,
        "kind": pl.String,
        "ts": pl.Datetime("us"),
        "seconds": pl.Int64,
        "payload": pl.String,
    },
    "awkward": {
        "id": pl.Int64,
        "ID": pl.Int64,
        "unit price": pl.Float64,
        'say "hi"': pl.String,
        "total (net, EUR)": pl.Float64,
        "a.b": pl.Int64,
        "größe 📦": pl.Int64,
        'col("x")': pl.Int64,
        "x": pl.Int64,
    },
}


@dataclass(frozen=True)
class Case:
    """A query and its true lineage.

    columns: the column inputs of each output column, in output order.
    rows: the row inputs of the output.
    opaque: the plan hides a Python function over whole frames. `columns` and `rows` hold what
        that function really does; a right answer is a superset that is not marked `exact`.
    min_polars: skip the case on Polars releases before this one. The default runs on 1.44.
    """

    id: str
    build: Callable[[Any], pl.LazyFrame]
    columns: dict[str, list[str]]
    rows: list[str]
    opaque: bool = False
    min_polars: str = "1.0"

    @property
    def supported(self) -> bool:
        def release(version: str) -> list[int]:
            return [int(part) for part in version.split(".")[:2]]

        return release(pl.__version__) >= release(self.min_polars)


def case(*, columns: dict[str, list[str]], rows: list[str], **options: Any):
    """Turn a function of the source frames into a `Case`."""
    return lambda build: Case(build.__name__, build, columns, rows, **options)


def copied(table: str, *names: str) -> dict[str, list[str]]:
    """Output columns whose one input is their namesake in `table`; all of them by default."""
    return {name: [f"{table}.{name}"] for name in names or SCHEMAS[table]}


def load() -> list[Case]:
    """The cases of every topic that this Polars can run."""
    modules = [import_module(f"{__package__}.{topic}") for topic in TOPICS]
    return [v for module in modules for v in vars(module).values() if isinstance(v, Case) and v.supported]


def named_sources() -> SimpleNamespace:
    """The tables as LazyFrames, each named as it is called here."""
    return SimpleNamespace(**{name: mark(frame.lazy(), name) for name, frame in frames().items()})


@cache
def frames(seed: int = 0) -> dict[str, pl.DataFrame]:
    """The source tables. Ids are unique and ascending, and so is `events.ts`."""
    rng = random.Random(seed)
    number, pick = rng.randint, rng.choice

    def ids(largest: int) -> list[int]:
        return sorted(rng.sample(range(1, largest + 1), HEIGHT))

    def maybe(value: Any) -> Any:
        return None if rng.random() < 0.2 else value

    def money() -> float:
        return number(4, 800) / 4  # quarters add up exactly in any order

    def day(year: int, span: int) -> date:
        return date(year, 1, 1) + timedelta(days=number(0, span))

    def order(key: int) -> tuple:
        discount = maybe(pick([0.0, 0.125, 0.25, 0.5]))
        status = pick(["paid", "paid", "open", "refunded", "cancelled"])
        return key, number(1, 20), number(1, 15), number(1, 6), money(), discount, status, day(2024, 110)

    def customer(key: int) -> tuple:
        name = f"{pick(['Ada', 'Bo', 'Cy', 'Dita', 'Emeka'])} {pick(['Ito', 'Novak', 'Roy', 'Sato'])}"
        country = maybe(pick(["DE", "FR", "JP", "US"]))
        status = pick(["active", "active", "dormant", "closed"])
        address = {"city": pick(["Bonn", "Kobe", "Lyon", "Reno"]), "zip": str(number(10000, 99999))}
        return key, name, country, status, rng.random() < 0.4, day(2023, 400), maybe(number(1, 20)), address

    def product(key: int) -> tuple:
        name = f"{pick(['red', 'eco', 'mini'])}-{pick(['lamp', 'mug', 'kite', 'pen'])}-{number(1, 99)}"
        tags = rng.sample(["new", "sale", "eco", "gift", "toys"], number(0, 3))
        ratings = [number(1, 5) for _ in range(number(1, 5))]
        return key, name, pick(["home", "toys", "office"]), money(), tags, ratings

    def events() -> Iterable[tuple]:
        ts, visitor = datetime(2024, 1, 1), 1
        for key in ids(200):
            minutes = pick([2, 5, 11, 23, 200, 9000])
            ts += timedelta(minutes=minutes, seconds=number(0, 59))
            visitor = number(1, 8) if minutes > 60 else visitor
            kind = pick(["view", "view", "cart", "buy"])
            payload = json.dumps({"device": pick(["ios", "web"]), "depth": number(1, 9)})
            yield key, visitor, number(1, 15), kind, ts, maybe(number(1, 300)), payload

    def awkward(key: int) -> tuple:
        greeting = pick(["hi", "hej", "olá"])
        return key, number(1, 20), money(), greeting, money(), *(number(1, 9) for _ in range(4))

    rows = {
        "orders": map(order, ids(100)),
        "orders_archive": map(order, ids(100)),
        "customers": map(customer, ids(72)),
        "products": map(product, ids(72)),
        "events": events(),
        "awkward": map(awkward, ids(100)),
    }
    return {name: pl.DataFrame(list(rows[name]), SCHEMAS[name], orient="row") for name in SCHEMAS}
