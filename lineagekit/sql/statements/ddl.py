"""CREATE, ALTER and DROP: what gives a table its columns and its name."""

from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR
from lineagekit.model.names import TableName
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions import decide_rows, described
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.select import read_query, with_ctes
from lineagekit.sql.query.sources import TableSource, renamed
from lineagekit.sql.state.result import Columns, Result, stored_columns
from lineagekit.sql.state.session import Session, UnreadableError, fields_of
from lineagekit.sql.statements.changes import target_of
from lineagekit.sql.statements.copy import locations_in, read_files_as
from lineagekit.sql.statements.targets import Target
from lineagekit.types.sql import from_sql_type

_FORMULAS = {
    exp.ComputedColumnConstraint: "this",
    exp.GeneratedAsIdentityColumnConstraint: "expression",
    exp.DefaultColumnConstraint: "this",
}


def note_generated(entry: CatalogEntry, definitions: Sequence[Any], session: Session) -> None:
    """Give each column with a formula that reads other columns those as its inputs."""
    for definition in definitions:
        formula = _formula(definition) if type(definition) is exp.ColumnDef else None
        if formula is None or not formula.find(exp.Column):
            continue
        scope = Scope(session)
        source = TableSource(session, entry)
        source.alias = entry.name.lower().rpartition(".")[2]
        if all(_is_readable(column, source, session) for column in formula.find_all(exp.Column)):
            scope.add(source)
            value = described(formula, scope)
            if any(edge.dataset != entry.name for edge in value.inputs) or value.rows.inputs:
                what = "A generated column whose function reads other tables"
                own = frozenset(edge for edge in value.inputs if edge.dataset == entry.name)
                value = value._replace(inputs=own).doubted(
                    diagnostics.unsupported(what, session.place(formula))
                )
            if value.inputs:
                session.builder.generate(entry, definition.name, value, session.step())


def _is_readable(column: Any, source: TableSource, session: Session) -> bool:
    """A default's bare word may be a string or a function, and an external table's `VALUE` is its file."""
    return any(source.listed_as(session.dialect.key(part)) for part in column.parts)


def _formula(definition: exp.ColumnDef) -> Any:
    for constraint in definition.args.get("constraints") or ():
        kind = constraint.args.get("kind") or constraint
        formula = kind.args.get(_FORMULAS.get(type(kind), ""))
        if isinstance(formula, exp.Expression):
            return formula
    return None


_TEMPORARY = ("TemporaryProperty", "VolatileProperty")
_PLAIN_FILES = ("parquet", "orc", "csv", "json", "avro", "text")
_AUTOMATIC = (
    exp.GeneratedAsIdentityColumnConstraint,
    exp.AutoIncrementColumnConstraint,
    exp.ComputedColumnConstraint,
)


def create(node: Any, scope: Scope) -> None:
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
        _declare(entry, fields_of(stored_columns(_listed(result.columns, items, session))), [], node, session)
    else:
        session.builder.forget_generated(entry)
        places = {key: place for place, key in enumerate(_keys_moved_last(properties, session), 1)}
        columns = sorted(_listed(result.columns, items, session), key=lambda c: places.get(c[0].lower(), 0))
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


def _listed(columns: Columns, items: list[Any], session: Session) -> Columns:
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


# --- ALTER ---


def alter(node: Any, scope: Scope) -> None:
    session = scope.session
    name = session.table_name(node.this.this if type(node.this) is exp.Schema else node.this)
    for action in node.args.get("actions") or []:
        entry = session.table(name, node.this)[0]
        if isinstance(action, exp.Query):
            result = read_query(action, scope)
            session.catalog.set_kind(entry, "view")
            session.create(
                entry, result._replace(columns=_listed(result.columns, node.this.expressions, session))
            )
        elif type(action) is exp.AlterRename:
            name = rename(name, session.table_name(action.this), session)
        elif type(action) is exp.SwapTable:
            session.builder.swap(entry, session.table(session.table_name(action.this))[0])
        elif type(action) is exp.Delete:
            _delete_where(entry, action, scope)
        elif type(action) is exp.Command:
            raise UnreadableError(diagnostics.unsupported("This ALTER", session.place()))
        else:
            _alter_columns(entry, action, scope)


def rename(old: TableName, new: TableName, session: Session) -> TableName:
    """A new name with no schema stays in the old one's, except where it means the present database."""
    entry = session.table(old)[0]
    if (
        session.dialect.family not in ("mysql", "snowflake", "hive", "clickhouse")
        or not session.search_path.schemas
    ):
        new = (*old[: max(len(old) - len(new), 0)], *new)
    is_private = entry in session.temporaries.values()
    session.forget(old)
    session.builder.rename(entry, session.define(new, temporary=is_private))
    return new


def _delete_where(entry: CatalogEntry, action: Any, outer: Scope) -> None:
    scope = Scope(outer.session, outer)
    scope.add(TableSource(scope.session, entry))
    decide_rows(scope, "filter", action.args.get("where"))
    Target(scope.session, entry).store(scope.rows.finish().after("delete"))


def _alter_columns(entry: CatalogEntry, action: Any, scope: Scope) -> None:
    session, args = scope.session, action.args
    if type(action) is exp.Schema:
        for definition in action.expressions:
            _alter_columns(entry, definition, scope)
    elif type(action) is exp.ColumnDef:
        _place(entry, action, session)
        note_generated(entry, [action], session)
    elif type(action) is exp.RenameColumn:
        rename_column(entry, session.dialect.name_of(action.this), args["to"].name, session)
    elif type(action) is exp.Drop and action.text("kind").upper() in ("COLUMN", "COLUMNS"):
        dropped = [*(args.get("tables") or []), *action.expressions, *filter(None, [action.this])]
        for column in (
            c for item in dropped for c in (item.expressions if type(item) is exp.Schema else [item])
        ):
            if known := _known_name(entry, session.dialect.name_of(column), session):
                session.builder.drop_column(entry, known)
    elif type(action).__name__ == "ModifyColumn":
        if old := args.get("rename_from"):
            rename_column(entry, old.name, action.this.name, session)
        _place(entry, action.this, session)
    elif type(action) is exp.AlterColumn:
        _alter_column(entry, action, scope)


def _alter_column(entry: CatalogEntry, action: Any, outer: Scope) -> None:
    session, args = outer.session, action.args
    if using := args.get("using"):
        scope, target = Scope(session, outer), Target(session, entry)
        scope.add(target.source)
        target.put(session.dialect.name_of(action.this), described(using, scope), action.this)
        target.store(scope.rows.finish())
    if new := args.get("rename_to"):
        rename_column(entry, action.name, new.name, session)
    if kind := args.get("dtype"):
        _place(entry, exp.ColumnDef(this=new or action.this, kind=kind), session)


def rename_column(entry: CatalogEntry, old: str, new: str, session: Session) -> None:
    if known := _known_name(entry, old, session):
        session.builder.rename_column(entry, known, str(new))


def _known_name(entry: CatalogEntry, name: str, session: Session) -> str | None:
    """None is no mistake: a schema from outside may show the table as it is after this very statement."""
    source = TableSource(session, entry)
    if key := source.listed_as(key_of(name)):
        return str(source.index[key].name)
    return session.spelling(entry.name, name) if source.is_open else None


def _place(entry: CatalogEntry, definition: Any, session: Session) -> None:
    """Add a column, or give one a new type or position."""
    if entry.fields is None:
        return
    field, fields = field_of(definition, session), list(entry.fields)
    names = [known.name.lower() for known in fields]
    place = len(fields)
    if field.name.lower() in names:
        place = names.index(field.name.lower())
        field = fields.pop(place)._replace(type=field.type, type_guessed=False)
        del names[place]
    if position := definition.args.get("position"):
        after = position.this.name.lower() if position.this else ""
        place = names.index(after) + 1 if after in names else 0
    session.catalog.set_fields(entry, [*fields[:place], field, *fields[place:]])
