"""DROP, and making a table anew: what ends the life of a table."""

import re
from collections.abc import Iterator

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.redirects import (
    to_column,
    to_datasets,
)
from lineagekit.model.build.scopes import Scope, is_in_routine
from lineagekit.model.names import TableName
from lineagekit.model.wording import words
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.state.session import Session

_OTHER_DATASETS = words("STREAM SYNONYM DICTIONARY")
_SYSTEM_TABLE = re.compile(r"(^|\.)(information_schema\.|sys\.|sysobjects|pg_|(user|all|dba)_[a-z_]+$)", re.I)


def renew(entry: CatalogEntry, session: Session, *, has_query: bool = False) -> None:
    """End the life that the table has had, before it is made again."""
    scope = session.scope
    if entry.kind == "temporary" and scope:
        # A routine's temporary tables are gone once it returns.
        roots = (earlier[:1] for earlier in session.lives.scopes_of(entry) if is_in_routine(earlier))
        for root in sorted(set(roots) - {scope[:1]}):
            _end(entry, root, session)
    _end(entry, scope, session, has_query=has_query)
    session.lives.note_defined(entry, scope)


def read_drop(span: TokenSpan, session: Session) -> None:
    scope = _scope_of_a_drop(session)
    cascades = span.has(["CASCADE"])
    for name in _dropped_names(span, session):
        if entry := session.made_here(name):
            _end(entry, scope, session, cascades=cascades)
        if not is_in_routine(scope) and not (
            entry and (entry.kind == "temporary" or session.lives.is_migration)
        ):
            session.note_fact("dropped", entry.name if entry else session.search_path.candidates(name)[0])
        if not session.context.is_conditional:
            session.forget(name)
    if span.word(1) in ("SCHEMA", "DATABASE"):
        for item in span.part(span.skip(2, "IF", "EXISTS")).split():
            for entry in tables_in(name_at(item, 0, session.dialect)[0], session):
                _end(entry, scope, session, cascades=cascades)


def drop_column(entry: CatalogEntry, column: str, session: Session) -> None:
    cascades = session.statement.span.has(["CASCADE"])
    ending = session.ending(entry, session.scope)._replace(cascades=cascades)
    session.builder.drop_column(entry, column, ending)
    session.redirect(to_column((entry.name, column), (ending.name_for(entry.name), column)))


def tables_in(schema: TableName, session: Session) -> Iterator[CatalogEntry]:
    """Those of a schema or a database that the script has made."""
    for entry in session.lives.tables if schema else ():
        holders = [part.text.lower() for part in entry.table[:-1]]
        if entry.fields is not None and schema[-1].text.lower() in holders:
            yield entry


def _dropped_names(span: TokenSpan, session: Session) -> Iterator[TableName]:
    _, start = created_at(span)
    if (kind := span.find(_OTHER_DATASETS)) <= 2:
        start = span.skip(kind + 1, "IF", "EXISTS")
    names = (name_at(item, 0, session.dialect)[0] for item in span.part(start).split())
    return filter(None, names)


def _scope_of_a_drop(session: Session) -> Scope:
    """A migration that first asks whether the table is there drops it as surely as one that does not."""
    scope, guard = session.scope, session.context.guard
    asks_only_the_catalog = all(map(_SYSTEM_TABLE.search, guard.datasets))
    if session.lives.is_migration and asks_only_the_catalog and not is_in_routine(scope):
        return scope[:1]
    return scope


def _end(
    entry: CatalogEntry, scope: Scope, session: Session, *, cascades: bool = False, has_query: bool = False
) -> None:
    if session.lives.end(entry, scope):
        ending = session.ending(entry, scope)._replace(cascades=cascades, has_query=has_query)
        session.builder.end_life(entry, ending)
        session.redirect(to_datasets({entry.name: ending.name_for(entry.name)}))
        session.follow_ending(entry.name, ending.name_for(entry.name), scope)
