"""ALTER and RENAME: what changes the name or the columns of a table."""

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.needs.judge import Noted
from lineagekit.model.build.redirects import to_column, to_datasets
from lineagekit.model.names import TableName
from lineagekit.model.needs import Need
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions import decide_rows, described
from lineagekit.sql.parse.commands import renames_in, sp_rename_kind
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.select import read_query
from lineagekit.sql.query.sources import (
    TableSource,
)
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.create import as_listed, field_of, require_table_or_view
from lineagekit.sql.statements.endings import drop_column, renew
from lineagekit.sql.statements.generated import note_generated
from lineagekit.sql.statements.targets import Target, table_and_list


def read_alter(node: exp.Alter, scope: Scope) -> None:
    session = scope.session
    require_table_or_view(node, session)
    table, listed = table_and_list(node.this)
    name = session.table_name(table)
    for action in node.args.get("actions") or []:
        entry = session.table(name, node.this)[0]
        if type(action) is exp.AlterRename and not node.args.get("exists"):
            session.need_table(entry)
        if isinstance(action, exp.Query):
            result = read_query(action, scope)
            renew(entry, session)
            session.catalog.set_kind(entry, "view")
            session.statement.note_view()
            session.create(entry, result._replace(columns=as_listed(result.columns, listed, session)))
        elif type(action) is exp.AlterRename:
            name = _rename(name, session.table_name(action.this), session)
        elif type(action) is exp.SwapTable:
            swap(entry, session.table(session.table_name(action.this))[0], session)
        elif type(action) is exp.Delete:
            _delete_where(entry, action, scope)
        elif type(action) is exp.Command:
            raise UnreadableError(diagnostics.unsupported("This ALTER", session.place()))
        else:
            _alter_columns(entry, action, scope)


def read_rename(span: TokenSpan, session: Session) -> None:
    """`RENAME TABLE a TO b, c TO d`, and `EXEC sp_rename`."""
    kind = sp_rename_kind(span)
    for old, new in _pairs_of_names(span, session):
        if kind == "COLUMN" and len(old) > 1:
            entry, _ = session.table(old[:-1])
            _rename_column(entry, old[-1].text, new[-1].text, session)
        elif kind == "OBJECT":
            _rename(old, new, session)


def read_exchange(span: TokenSpan, session: Session) -> None:
    """`EXCHANGE TABLES a AND b`."""
    for first, second in _pairs_of_names(span, session):
        swap(session.table(first)[0], session.table(second)[0], session)


def _pairs_of_names(span: TokenSpan, session: Session) -> list[tuple[TableName, TableName]]:
    pairs = renames_in(span, session.dialect)
    if not pairs:
        raise UnreadableError(diagnostics.unsupported("This rename", session.place()))
    return pairs


def _rename(old: TableName, new: TableName, session: Session) -> TableName:
    """A new name with no schema stays in the old one's, except where it means the present schema."""
    entry, _ = session.table(old)
    moves = session.dialect.rename_moves_to_current_schema and session.search_path.schemas
    if not moves:
        new = (*old[: max(len(old) - len(new), 0)], *new)
    is_private = entry in session.temporaries.values()
    session.forget(old)
    move(entry, session.define(new, temporary=is_private), session)
    return new


def move(old: CatalogEntry, new: CatalogEntry, session: Session) -> None:
    if new is not old:
        renew(new, session)
        if session.lives.scopes_of(old):
            session.redirect(to_datasets({old.name: new.name}))
        session.lives.move(old, new, session.scope)
        session.builder.rename(old, new, session.scope)


def swap(first: CatalogEntry, second: CatalogEntry, session: Session) -> None:
    session.lives.swap(first, second)
    session.builder.swap(first, second, session.scope)


def _delete_where(entry: CatalogEntry, action: exp.Expression, outer: Scope) -> None:
    scope = Scope(outer.session, outer)
    scope.add(TableSource(scope.session, entry))
    with scope.session.statement.inside("DELETE"):
        decide_rows(scope, "filter", "WHERE", action.args.get("where"))
    Target(scope.session, entry).store(scope.rows.finish().after("delete"))


def _alter_columns(entry: CatalogEntry, action: exp.Expression, scope: Scope) -> None:
    session, args = scope.session, action.args
    if type(action) is exp.Schema:
        for definition in action.expressions:
            _alter_columns(entry, definition, scope)
    elif type(action) is exp.ColumnDef:
        _add_column(entry, action, session)
    elif type(action) is exp.RenameColumn:
        _rename_column(entry, session.dialect.name_of(action.this), args["to"].name, session)
    elif type(action) is exp.Drop and action.text("kind").upper() in ("COLUMN", "COLUMNS"):
        _drop_columns(entry, action, session)
    elif type(action).__name__ == "ModifyColumn":
        if old := args.get("rename_from"):
            _rename_column(entry, old.name, action.this.name, session)
        _put_column(entry, action.this, session)
    elif type(action) is exp.AlterColumn:
        _alter_column(entry, action, scope)


def _add_column(entry: CatalogEntry, definition: exp.ColumnDef, session: Session) -> None:
    is_there = TableSource(session, entry).listed_as(session.dialect.key(definition.this))
    if is_there and not definition.args.get("exists") and _is_sure_of(entry, session):
        session.need_distinct([definition.name] * 2)
    if not (is_there and definition.args.get("exists")):
        _put_column(entry, definition, session)
        note_generated(entry, [definition], session)


def _drop_columns(entry: CatalogEntry, action: exp.Drop, session: Session) -> None:
    # Where sqlglot puts the names depends on the dialect and on its version.
    items = [*(action.args.get("tables") or []), *action.expressions]
    if action.this:
        items.append(action.this)
    for item in items:
        columns = item.expressions if type(item) is exp.Schema else [item]
        for column in columns:
            if known := _known_name(entry, session.dialect.name_of(column), session):
                drop_column(entry, known, session)


def _alter_column(entry: CatalogEntry, action: exp.AlterColumn, outer: Scope) -> None:
    session, args = outer.session, action.args
    name, scope = session.dialect.name_of(action.this), Scope(session, outer)
    scope.add(TableSource(session, entry))
    value = described(using, scope) if (using := args.get("using")) else None
    if kind := args.get("dtype"):
        if known := _known_name(entry, name, session):
            _note_views_in_the_way(entry, known, session)
        _put_column(entry, exp.ColumnDef(this=action.this, kind=kind), session)
    if value:
        target = Target(session, entry)
        target.put(name, value, action.this)
        target.store(scope.rows.finish())
    if new := args.get("rename_to"):
        _rename_column(entry, action.name, new.name, session)


def _note_views_in_the_way(entry: CatalogEntry, column: str, session: Session) -> None:
    for view in session.builder.views_bound_to(entry, column, session.lives.root):
        detail = f"The view `{view}` uses `{column}`, so its type cannot be altered. Drop the view first."
        session.need(Need("validity", entry.name, column, False, detail))


def _rename_column(entry: CatalogEntry, old: str, new: str, session: Session) -> None:
    if known := _known_name(entry, old, session):
        session.builder.rename_column(entry, known, str(new), session.scope)
        session.redirect(to_column((entry.name, known), (entry.name, str(new))))


def _known_name(entry: CatalogEntry, name: str, session: Session) -> str | None:
    """None is no mistake: a schema from outside may show the table as it is after this very statement."""
    source = TableSource(session, entry)
    if session.dialect.foreign_keys_freeze_columns:
        detail = f"A foreign key refers to `{entry.name}`, so its columns cannot be altered."
        need = Need("validity", entry.name, str(name), False, detail)
        session.need_in_the_end(Noted(need, if_referred_to=entry.name))
    if key := source.listed_as(key_of(name)):
        return str(source.index[key].name)
    if source.is_open:
        return session.spelling(entry.name, name)
    if _is_sure_of(entry, session) and not session.statement.span.has(["EXISTS"]):
        session.need(Need("column", entry.name, str(name), False))
    return None


def _is_sure_of(entry: CatalogEntry, session: Session) -> bool:
    """Whether the statement surely runs, on the table as the script has made it."""
    return session.lives.has_defined(entry) and not session.context.is_conditional


def _put_column(entry: CatalogEntry, definition: exp.Expression, session: Session) -> None:
    """Add a column, or give one a new type or position."""
    after = None
    if position := definition.args.get("position"):
        after = position.this.name if position.this else ""
    if entry.fields is not None:
        session.builder.put_column(entry, field_of(definition, session), after)
