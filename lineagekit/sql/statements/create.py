"""CREATE TABLE and CREATE VIEW: what gives a table its columns."""

from typing import Any

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR
from lineagekit.model.names import TableName
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.dialects import key_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.select import read_query, with_ctes
from lineagekit.sql.query.sources import (
    renamed,
)
from lineagekit.sql.state.result import Columns, Result, stored_columns
from lineagekit.sql.state.session import Session, fields_of
from lineagekit.sql.statements.copy import locations_in, read_files_as
from lineagekit.sql.statements.generated import note_generated
from lineagekit.sql.statements.targets import target_of
from lineagekit.types.sql import from_sql_type

_TEMPORARY = ("TemporaryProperty", "VolatileProperty")


_PLAIN_FILES = ("parquet", "orc", "csv", "json", "avro", "text")


_AUTOMATIC = (
    exp.GeneratedAsIdentityColumnConstraint,
    exp.AutoIncrementColumnConstraint,
    exp.ComputedColumnConstraint,
)


def read_create(node: Any, scope: Scope) -> None:
    session, args = scope.session, node.args
    table, items = (
        (node.this.this, node.this.expressions) if type(node.this) is exp.Schema else (node.this, [])
    )
    properties = {
        type(item).__name__: item for item in (args.get("properties") or exp.Properties()).expressions
    }
    if "ExecuteAsProperty" in properties:
        raise UnreadableError(diagnostics.dynamic_sql(session.place()))
    query = args.get("expression")
    if clone := args.get("clone"):
        query = clone.this
    elif type(query) is exp.Table:
        # ClickHouse's `CREATE TABLE a AS b` copies no data.
        items, query = [exp.LikeProperty(this=query)], None
    if query and session.span.find(["RECURSIVE", "AS"]) < session.span.find(["AS"]):
        query = _as_recursive_cte(table, items, query)
    result = read_query(query, with_ctes(node, scope)) if query else None
    if result and (to := properties.get("ToTableProperty")):
        target, _ = target_of(to.this, session)
        target.put_by_name(result, skip_others=True)
        target.store(result.rows)
        return
    fields = [] if result else _defined_fields(items, properties, session)
    entry = _entry(table, node.text("kind").upper() == "VIEW" or node.key == "cache", properties, session)
    if result is None:
        _declare(entry, fields, items, node, session)
    elif (
        "WithDataProperty" in properties
        and properties["WithDataProperty"].args.get("no")
        and entry.kind != "view"
    ):
        _declare(
            entry, fields_of(stored_columns(as_listed(result.columns, items, session))), [], node, session
        )
    else:
        session.builder.forget_generated(entry)
        places = {key: place for place, key in enumerate(_keys_moved_last(properties, session), 1)}
        columns = sorted(as_listed(result.columns, items, session), key=lambda c: places.get(c[0].lower(), 0))
        session.create(entry, result._replace(columns=columns))


def _as_recursive_cte(view: Any, names: list[Any], query: Any) -> exp.Select:
    cte = exp.CTE(
        this=query, alias=exp.TableAlias(this=view.this.copy(), columns=[name.copy() for name in names])
    )
    itself = exp.From(this=exp.Table(this=view.this.copy()))
    return exp.Select(
        expressions=[exp.Star()], from_=itself, with_=exp.With(expressions=[cte], recursive=True)
    )


def _entry(table: Any, is_view: bool, properties: dict[str, Any], session: Session) -> CatalogEntry:
    is_temporary = any(name in properties for name in _TEMPORARY) or table.parent.key == "cache"
    # The definition of a global temporary table lasts, so other scripts use it too.
    is_shared = "GlobalProperty" in properties and session.dialect.family not in ("postgres", "redshift")
    name = session.table_name(table)
    if is_shared and session.dialect.family == "spark":
        name = (session.dialect.part("global_temp", False), *name)
    entry = session.define(name, temporary=is_temporary and not is_shared)
    if is_temporary:
        session.catalog.set_kind(entry, "temporary")
    elif entry.kind in ("table", "view"):
        session.catalog.set_kind(entry, "view" if is_view else "table")
    return entry


def as_listed(columns: Columns, items: list[Any], session: Session) -> Columns:
    """A query's columns under the names and types that CREATE lists."""
    listed = [item for item in items if type(item) in (exp.Identifier, exp.ColumnDef, exp.Column)]
    if not listed:
        return columns
    if session.dialect.family == "mysql" and any(item.args.get("kind") for item in listed):
        # MySQL matches them by name, and puts the query's columns last.
        selected = {name.lower() for name, _ in columns}
        columns = [
            (item.name, Value(logic="default")) for item in listed if item.name.lower() not in selected
        ] + columns
    else:
        is_partial = session.dialect.family in ("postgres", "duckdb", "redshift")
        if len(listed) < len(columns) and not is_partial and all(name != STAR for name, _ in columns):
            doubt = diagnostics.column_count(
                "This list of names", len(listed), len(columns), session.place(listed[0])
            )
            columns = [(name, value.doubted(session.mistake(doubt))) for name, value in columns]
        columns = renamed(columns, listed, session)
    types = {item.name.lower(): type_ for item in listed if (type_ := field_of(item, session).type)}
    return [
        (
            name,
            value._replace(type=types[name.lower()], type_guessed=False) if name.lower() in types else value,
        )
        for name, value in columns
    ]


def field_of(definition: Any, session: Session) -> Field:
    name, kind = session.dialect.name_of(definition), definition.args.get("kind")
    type_ = from_sql_type(kind, session.dialect.family) if isinstance(kind, exp.DataType) else None
    return Field(str(name), type_, False, key_of(name) if session.dialect.keeps_case else None)


def _defined_fields(items: list[Any], properties: dict[str, Any], session: Session) -> list[Field]:
    inherited = properties["InheritsProperty"].expressions if "InheritsProperty" in properties else []
    models = [properties[name] for name in ("LikeProperty", "PartitionedOfProperty") if name in properties]
    partitions = properties["PartitionedByProperty"].this if "PartitionedByProperty" in properties else None
    keys = [key for key in (partitions.expressions if partitions else []) if type(key) is exp.ColumnDef]
    fields: dict[str, Field] = {}
    for item in [*inherited, *models, *items, *keys]:
        if type(item) in (exp.ColumnDef, exp.Identifier):
            found = [field_of(item, session)]
        elif type(item) in (exp.Table, exp.LikeProperty, exp.PartitionedOfProperty):
            table = item.find(exp.Table)
            found = list(session.table(session.table_name(table), table)[0].fields or [Field(STAR)])
        else:
            found = []
        fields.update((field.key or field.name.lower(), field) for field in found)
    for key in _keys_moved_last(properties, session):
        fields |= {key: fields.pop(key)} if key in fields else {}
    return list(fields.values())


def _keys_moved_last(properties: dict[str, Any], session: Session) -> list[str]:
    """Spark moves partition keys to the end of a table of plain files. Databricks' default is Delta."""
    if session.dialect.family != "spark" or "PartitionedByProperty" not in properties:
        return []
    stated = properties["FileFormatProperty"].name.lower() if "FileFormatProperty" in properties else None
    is_plain = stated in _PLAIN_FILES if stated else session.dialect.name != "databricks"
    return [key.name.lower() for key in properties["PartitionedByProperty"].this.expressions if is_plain]


def _declare(entry: CatalogEntry, fields: list[Field], items: list[Any], node: Any, session: Session) -> None:
    if session.is_rehearsal:
        return
    is_listed = any(field.name != STAR for field in fields)
    if is_listed and not (node.args.get("exists") and entry.fields and session.builder.is_written(entry)):
        session.catalog.set_fields(entry, fields)
        session.builder.forget_generated(entry)
        note_generated(entry, items, session)
    automatic = {item.name for item in items if type(item) is exp.ColumnDef and item.find(*_AUTOMATIC)}
    if automatic:
        session.builder.note_automatic(entry, frozenset(automatic))
    session.builder.show(entry, session.step())
    if locations := locations_in(node.args.get("properties")):
        read_files_as(entry, locations, session)


def declare_table(name: TableName, definitions: list[Any], session: Session) -> None:
    """T-SQL's `DECLARE @t TABLE (...)`."""
    entry = session.define(name, temporary=True)
    _declare(entry, _defined_fields(definitions, {}, session), definitions, exp.Create(), session)


def select_into(node: Any, result: Result, session: Session) -> None:
    into = node.args["into"]
    name = session.table_name(into.this)
    session.create(session.define(name, temporary=bool(into.args.get("temporary"))), result)
