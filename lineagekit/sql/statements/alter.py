"""ALTER, RENAME and DROP: what changes the name or the columns of a table."""

from typing import Any

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.names import TableName
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions import decide_rows, described
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.select import read_query
from lineagekit.sql.query.sources import (
    TableSource,
)
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.create import as_listed, field_of
from lineagekit.sql.statements.generated import note_generated
from lineagekit.sql.statements.targets import Target


def read_alter(node: Any, scope: Scope) -> None:
    session = scope.session
    name = session.table_name(node.this.this if type(node.this) is exp.Schema else node.this)
    for action in node.args.get("actions") or []:
        entry = session.table(name, node.this)[0]
        if isinstance(action, exp.Query):
            result = read_query(action, scope)
            session.catalog.set_kind(entry, "view")
            session.create(
                entry, result._replace(columns=as_listed(result.columns, node.this.expressions, session))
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
        _put_column(entry, action, session)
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
        _put_column(entry, action.this, session)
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
        _put_column(entry, exp.ColumnDef(this=new or action.this, kind=kind), session)


def rename_column(entry: CatalogEntry, old: str, new: str, session: Session) -> None:
    if known := _known_name(entry, old, session):
        session.builder.rename_column(entry, known, str(new))


def _known_name(entry: CatalogEntry, name: str, session: Session) -> str | None:
    """None is no mistake: a schema from outside may show the table as it is after this very statement."""
    source = TableSource(session, entry)
    if key := source.listed_as(key_of(name)):
        return str(source.index[key].name)
    return session.spelling(entry.name, name) if source.is_open else None


def _put_column(entry: CatalogEntry, definition: Any, session: Session) -> None:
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
