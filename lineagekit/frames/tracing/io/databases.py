"""`read_database` and its kin, whose SQL goes to the SQL reader."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

from lineagekit.frames.rules.frame import Frame, doubted_relation
from lineagekit.frames.tracing import diagnostics
from lineagekit.frames.tracing.calls.escapes import Watched, with_values_put_in
from lineagekit.frames.tracing.hooks import Call
from lineagekit.frames.tracing.tracer import Tracer, names_of
from lineagekit.model.build.relation import Relation
from lineagekit.model.inputs import STAR
from lineagekit.model.names import without_secrets


def query_of(call: Call) -> tuple[str, str | None]:
    """Its text, and the kind of database if that can be told."""
    query = call.given.get("query", call.given.get("source"))
    text = " UNION ALL ".join(query) if isinstance(query, list) else str(query)
    if call.given.get("source_type") == "table" or len(text.split()) == 1:
        text = f"SELECT * FROM {text}"
    connection = call.given.get("connection", call.given.get("uri"))
    return text, call.given.get("dialect") or _kind_of_database(connection)


def query_result(tracer: Tracer, call: Call) -> Relation:
    relation = tracer.read_query(*query_of(call), tracer.builder, tracer.script.file, tracer.script.line())
    return in_its_database(tracer, call, relation.rows.datasets, relation)


def in_its_database(tracer: Tracer, call: Call, tables: Iterable[str], relation: Relation) -> Relation:
    """`relation`, in doubt if one of the call's tables has the name of one in another database."""
    address = _address(call.given.get("connection", call.given.get("uri")))
    for table in sorted(tables) if address else ():
        if tracer.databases.setdefault(table, address) != address:
            return doubted_relation(relation, diagnostics.two_databases(table, tracer.script.location()))
    return relation


def _address(connection: Any) -> str:
    """Which database a connection leads to, however it logs in. Empty if it does not say."""
    if isinstance(connection, sqlite3.Connection):
        cursor = sqlite3.Cursor(connection)
        cursor.row_factory = None
        file = cursor.execute("PRAGMA database_list").fetchall()[0][2]
        return os.path.realpath(file) if file else ""
    if type(connection).__module__.startswith("psycopg"):
        return f"{connection.info.host}/{connection.info.dbname}"
    engine = getattr(getattr(connection, "bind", connection), "engine", None)
    uri = connection if isinstance(connection, str) else str(getattr(engine, "url", ""))
    scheme, _, rest = without_secrets(uri).partition("://")
    if scheme.startswith(("sqlite", "duckdb")):
        return os.path.realpath(rest.removeprefix("/")) if rest else ""
    return re.sub(r":\d+(?=/|$)", "", rest)


def _kind_of_database(connection: Any) -> str | None:
    if isinstance(connection, str):
        return connection.partition("://")[0].partition("+")[0] if "://" in connection else None
    if name := getattr(getattr(getattr(connection, "bind", connection), "dialect", None), "name", None):
        return str(name)
    driver = type(connection).__module__.strip("_").partition(".")[0]
    return "postgres" if driver.startswith(("psycopg", "asyncpg")) else driver.removesuffix("3")


def read_database(tracer: Tracer, call: Call, result: Any) -> Any:
    relation = with_values_put_in(tracer, query_result(tracer, call))
    if isinstance(result, Iterator):
        return Watched(result, lambda batch: tracer.assign(batch, _as_returned(relation, names_of(batch))))
    return tracer.assign(result, _as_returned(relation, names_of(result)))


def _as_returned(relation: Relation, names: list[str]) -> Relation:
    """The result of a query under the names that the database gave it, which also say what a `*` holds."""
    values = dict(relation.columns)
    if sorted(values) == sorted(names):
        return relation
    if STAR not in values:
        return Relation(list(zip(names, [v for _, v in relation.columns], strict=True)), relation.rows)
    star = values[STAR]
    if len(relation.columns) == len(star.inputs) == 1:
        values[STAR] = star._replace(
            doubts=frozenset(d for d in star.doubts if d.diagnostic.code != "unknown-schema")
        )
    spelt = {name.lower(): name for name in values}
    frame = Frame(values, relation.rows)
    return Relation([(name, frame.column(spelt.get(name.lower(), name))) for name in names], relation.rows)
