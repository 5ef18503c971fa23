"""CREATE TABLE and CREATE VIEW: what gives a table its columns."""

from functools import partial

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR
from lineagekit.model.names import TableName
from lineagekit.model.needs import Need
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.dialects import key_of
from lineagekit.sql.parse.workarounds.pipelines import is_pipeline_table
from lineagekit.sql.query.ctes import with_ctes
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.select import read_query
from lineagekit.sql.query.sources import (
    note_layout,
    renamed,
)
from lineagekit.sql.state.result import UNNAMED, Columns, is_open, stored_columns
from lineagekit.sql.state.session import Session, fields_of
from lineagekit.sql.statements.copy import locations_in, read_files_as
from lineagekit.sql.statements.endings import renew
from lineagekit.sql.statements.generated import note_generated
from lineagekit.sql.statements.pipelines import as_expected, in_declared_order, note_expectations
from lineagekit.sql.statements.targets import table_and_list, target_of
from lineagekit.types.sql import from_sql_type

Properties = dict[str, exp.Expression]
"""A statement's options, by the names of their classes in sqlglot."""

_TEMPORARY = ("TemporaryProperty", "VolatileProperty")


_PLAIN_FILES = ("parquet", "orc", "csv", "json", "avro", "text")


_AUTOMATIC = (
    exp.GeneratedAsIdentityColumnConstraint,
    exp.AutoIncrementColumnConstraint,
    exp.ComputedColumnConstraint,
)


def read_create(node: exp.Create, scope: Scope) -> None:
    require_table_or_view(node, scope.session)
    _create(node, scope)


def read_cache(node: exp.Cache, scope: Scope) -> None:
    """`CACHE TABLE t AS ...` makes a temporary view. With no query it changes nothing."""
    if node.expression:
        _create(node, scope)


def require_table_or_view(node: exp.Create | exp.Alter, session: Session) -> None:
    kind = node.text("kind")
    if kind.upper() not in ("TABLE", "VIEW"):
        raise UnreadableError(diagnostics.unsupported(f"What this does to a {kind.lower()}", session.place()))


def _create(node: exp.Create | exp.Cache, scope: Scope) -> None:
    session = scope.session
    options = node.args.get("properties") or exp.Properties()
    properties = {type(item).__name__: item for item in options.expressions}
    if "ExecuteAsProperty" in properties:
        raise UnreadableError(diagnostics.dynamic_sql(session.place()))
    items, query = _items_and_query(node, session)
    if not query:
        fields = _defined_fields(items, properties, session)
        if entry := _entry(node, properties, session):
            # Snowflake's CREATE OR ALTER TABLE keeps the rows.
            if not session.statement.span.says(1, "OR", "ALTER"):
                renew(entry, session)
            _set_kind(entry, node, properties, session)
            _declare(entry, fields, items, node, session)
            _renew_mirrors(entry, session)
            note_expectations(entry, session)
        return
    result = read_query(query, with_ctes(node, scope))
    if to := properties.get("ToTableProperty"):
        # ClickHouse's materialized view only fills another table.
        target, _ = target_of(to.this, session)
        target.put_by_name(result, skip_others=True)
        target.store(result.rows)
        return
    if not (entry := _entry(node, properties, session)):
        return
    if not items and not session.dialect.repeated_columns_are_numbered:
        session.need_distinct([name for name, _ in result.columns])
    if node.args.get("replace") and _is_view(node):
        _note_replacing(entry, [item.name for item in items] or [name for name, _ in result.columns], session)
    has_rows = _is_view(node) or not _says_no_data(properties)
    renew(entry, session, has_query=has_rows)
    _set_kind(entry, node, properties, session)
    columns = as_listed(result.columns, items, session)
    if items:
        note_layout(result.starred, session)
    if not has_rows:
        _declare(entry, fields_of(stored_columns(columns)), [], node, session)
        return
    session.builder.forget_generated(entry)
    ranks = {key: rank for rank, key in enumerate(_keys_moved_last(properties, session), 1)}
    columns = sorted(columns, key=lambda column: ranks.get(column[0].lower(), 0))
    session.create(entry, as_expected(result._replace(columns=columns), session))
    _renew_mirrors(entry, session)


def _note_replacing(view: CatalogEntry, names: list[str], session: Session) -> None:
    if session.dialect.replaced_views_only_grow and session.lives.surely_has(view, session.scope):
        before = [field.name.lower() for field in view.fields or () if not field.name.startswith(UNNAMED)]
        is_listed = STAR not in before and STAR not in names and len(before) == len(view.fields or ())
        if is_listed and [name.lower() for name in names[: len(before)]] != before:
            detail = "A view that is replaced can only gain columns at its end. Drop it first."
            session.need(Need("validity", is_met=False, detail=detail))


def _renew_mirrors(entry: CatalogEntry, session: Session) -> None:
    if entry in session.lives.mirrored:
        session.builder.renew_mirrors(entry)


def _items_and_query(
    node: exp.Create | exp.Cache, session: Session
) -> tuple[list[exp.Expression], exp.Expression | None]:
    """What is in the brackets after the table's name, and what gives the table its rows."""
    table, items = table_and_list(node.this)
    query = node.args.get("expression")
    if clone := node.args.get("clone"):
        query = clone.this
    elif type(query) is exp.Table:
        # ClickHouse's `CREATE TABLE a AS b` copies no data.
        return [exp.LikeProperty(this=query)], None
    span = session.statement.span
    if query and span.find(["RECURSIVE", "AS"]) < span.find(["AS"]):
        query = _as_recursive_cte(table, items, query)
    return items, query


def _says_no_data(properties: Properties) -> bool:
    with_data = properties.get("WithDataProperty")
    return bool(with_data and with_data.args.get("no"))


def _as_recursive_cte(view: exp.Expression, names: list[exp.Expression], query: exp.Expression) -> exp.Select:
    cte = exp.CTE(
        this=query, alias=exp.TableAlias(this=view.this.copy(), columns=[name.copy() for name in names])
    )
    itself = exp.From(this=exp.Table(this=view.this.copy()))
    return exp.Select(
        expressions=[exp.Star()], from_=itself, with_=exp.With(expressions=[cte], recursive=True)
    )


def _is_temporary(node: exp.Create | exp.Cache, properties: Properties) -> bool:
    is_cache_with_no_list = type(node) is exp.Cache and type(node.this) is not exp.Schema
    return is_cache_with_no_list or any(name in properties for name in _TEMPORARY)


def _entry(node: exp.Create | exp.Cache, properties: Properties, session: Session) -> CatalogEntry | None:
    """None if the statement does nothing, as it makes only a table that is missing."""
    dialect = session.dialect
    table, _ = table_and_list(node.this)
    # The definition of a global temporary table is persistent, so other scripts use it too.
    is_shared = "GlobalProperty" in properties and not dialect.global_temporaries_are_private
    name = session.table_name(table)
    if is_shared and dialect.global_temporary_schema and not is_pipeline_table(session.statement.span):
        name = (dialect.part(dialect.global_temporary_schema, False), *name)
    entry = session.define(name, temporary=_is_temporary(node, properties) and not is_shared)
    # A migration's `IF` asks what IF NOT EXISTS does.
    is_guarded = (
        session.lives.is_migration and session.context.is_conditional and not node.args.get("replace")
    )
    if (node.args.get("exists") or is_guarded) and session.lives.surely_has(entry, session.scope):
        return None
    may_exist = node.args.get("exists") or node.args.get("replace") or session.statement.span.says(1, "OR")
    is_persistent = session.lives.is_migration and not session.context.root and entry.kind != "temporary"
    if (
        is_persistent
        and not may_exist
        and session.lives.has_defined(entry)
        and session.lives.surely_has(entry, session.scope)
    ):
        session.need(Need("validity", entry.name, None, False, "An earlier migration has made it already."))
    return entry


def _set_kind(
    entry: CatalogEntry, node: exp.Create | exp.Cache, properties: Properties, session: Session
) -> None:
    is_view = _is_view(node)
    if _is_temporary(node, properties):
        session.catalog.set_kind(entry, "temporary")
    elif entry.kind in ("table", "view"):
        session.catalog.set_kind(entry, "view" if is_view else "table")
    if is_view:
        session.statement.note_view()


def _is_view(node: exp.Create | exp.Cache) -> bool:
    return type(node) is exp.Cache or node.text("kind").upper() == "VIEW"


def as_listed(columns: Columns, items: list[exp.Expression], session: Session) -> Columns:
    """A query's columns under the names and types that CREATE lists."""
    listed = [item for item in items if type(item) in (exp.Identifier, exp.ColumnDef, exp.Column)]
    if not listed:
        return columns
    if declared := in_declared_order(columns, listed, session):
        columns = declared
    elif session.dialect.create_matches_by_name and any(item.args.get("kind") for item in listed):
        selected = {name.lower() for name, _ in columns}
        unfilled = [item.name for item in listed if item.name.lower() not in selected]
        columns = [(name, Value(logic="default")) for name in unfilled] + columns
    else:
        columns = _named_by_position(columns, listed, session)
    return _with_listed_types(columns, listed, session)


def _named_by_position(columns: Columns, listed: list[exp.Expression], session: Session) -> Columns:
    is_short = len(listed) < len(columns) and not is_open(columns)
    if is_short and not session.dialect.column_lists_may_be_short:
        at = session.place(listed[0])
        doubt = session.mistake(diagnostics.column_count("This list of names", len(listed), len(columns), at))
        columns = [(name, value.doubted(doubt)) for name, value in columns]
    return renamed(columns, listed, session)


def _with_listed_types(columns: Columns, listed: list[exp.Expression], session: Session) -> Columns:
    types = {item.name.lower(): type_ for item in listed if (type_ := field_of(item, session).type)}
    typed = []
    for name, value in columns:
        if type_ := types.get(name.lower()):
            typed.append((name, value._replace(type=type_, type_guessed=False)))
        else:
            typed.append((name, value))
    return typed


def field_of(definition: exp.Expression, session: Session) -> Field:
    name, kind = session.dialect.name_of(definition), definition.args.get("kind")
    type_ = from_sql_type(kind, session.dialect.family) if isinstance(kind, exp.DataType) else None
    return Field(str(name), type_, False, key_of(name) if session.dialect.keeps_case else None)


def _defined_fields(items: list[exp.Expression], properties: Properties, session: Session) -> list[Field]:
    """The columns of a table that has no query: first those of other tables, then its own."""
    parts: list[exp.Expression] = []
    if inherits := properties.get("InheritsProperty"):
        parts += inherits.expressions
    parts += [properties[name] for name in ("LikeProperty", "PartitionedOfProperty") if name in properties]
    parts += items
    parts += [key for key in _partition_keys(properties) if type(key) is exp.ColumnDef]
    session.need_distinct([session.dialect.name_of(item) for item in items if type(item) is exp.ColumnDef])
    fields: dict[str, Field] = {}
    for part in parts:
        for field in _fields_from(part, session):
            fields[field.key or field.name.lower()] = field
    for key in _keys_moved_last(properties, session):
        if key in fields:
            fields[key] = fields.pop(key)
    return list(fields.values())


def _fields_from(part: exp.Expression, session: Session) -> list[Field]:
    if type(part) in (exp.ColumnDef, exp.Identifier):
        return [field_of(part, session)]
    if type(part) not in (exp.Table, exp.LikeProperty, exp.PartitionedOfProperty):
        return []
    table = part.find(exp.Table)
    if table is None:
        raise UnreadableError(diagnostics.unsupported("This statement", session.place()))
    entry, _ = session.table(session.table_name(table), table)
    session.need_table(entry)
    return list(entry.fields or [Field(STAR)])


def _partition_keys(properties: Properties) -> list[exp.Expression]:
    partitioned_by = properties.get("PartitionedByProperty")
    return list(partitioned_by.this.expressions) if partitioned_by and partitioned_by.this else []


def _keys_moved_last(properties: Properties, session: Session) -> list[str]:
    if not session.dialect.partition_keys_go_last:
        return []
    stated = properties["FileFormatProperty"].name.lower() if "FileFormatProperty" in properties else ""
    if (stated or session.dialect.default_table_format) not in _PLAIN_FILES:
        return []
    return [key.name.lower() for key in _partition_keys(properties)]


def _declare(
    entry: CatalogEntry,
    fields: list[Field],
    items: list[exp.Expression],
    node: exp.Expression,
    session: Session,
) -> None:
    is_listed = any(field.name != STAR for field in fields)
    is_kept = node.args.get("exists") and entry.fields and session.builder.is_written(entry)
    if is_listed and not is_kept:
        session.catalog.set_fields(entry, fields)
        session.builder.forget_generated(entry)
        note_generated(entry, items, session)
    automatic = {item.name for item in items if type(item) is exp.ColumnDef and item.find(*_AUTOMATIC)}
    if automatic:
        session.builder.note_automatic(entry, frozenset(automatic))
    session.builder.show(entry, session.step(), session.scope)
    if locations := locations_in(node.args.get("properties")):
        read_files_as(entry, locations, session)


def declare_table(name: TableName, definitions: list[exp.Expression], session: Session) -> None:
    """T-SQL's `DECLARE @t TABLE (...)`."""
    entry = session.define(name, temporary=True)
    fields = _defined_fields(definitions, {}, session)
    session.writer.change_catalog(partial(renew, entry, session))
    session.writer.change_catalog(partial(_declare, entry, fields, definitions, exp.Create(), session))
