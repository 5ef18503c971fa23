"""ALTER SCHEMA and ALTER DATABASE, where they give tables other names."""

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.names import Part, TableName
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.alter import move, swap
from lineagekit.sql.statements.endings import tables_in

_OF_NO_TABLE = ("TYPE", "XML")


def read_alter_schema(span: TokenSpan, session: Session) -> None:
    schema, end = name_at(span, span.skip(2, "IF", "EXISTS"), session.dialect)
    if span.word(end) == "TRANSFER":
        _transfer(schema, span.part(end + 1), session)
    elif span.says(end, "RENAME", "TO") or span.says(end, "SWAP", "WITH"):
        other, _ = name_at(span, end + 2, session.dialect)
        _rename(schema, other, session, is_swap=span.word(end) == "SWAP")


def _transfer(schema: TableName, securable: TokenSpan, session: Session) -> None:
    """`OBJECT::shadow.sales`, or the name alone."""
    has_class = securable.has(["::"])
    name, _ = name_at(securable, securable.find(["::"]) + 1 if has_class else 0, session.dialect)
    if name and not (has_class and securable.word(0) in _OF_NO_TABLE):
        move(session.table(name)[0], session.define((*schema, name[-1])), session)


def _rename(old: TableName, new: TableName, session: Session, *, is_swap: bool) -> None:
    """Only the tables that the script has made are known to be in it."""
    pairs = {entry: _name_in(entry, old, new) for entry in tables_in(old, session)}
    if is_swap:
        pairs |= {entry: _name_in(entry, new, old) for entry in tables_in(new, session)}
    if not pairs or not new:
        raise UnreadableError(diagnostics.unsupported("Which tables this renames", session.place()))
    done: set[CatalogEntry] = set()
    for entry, name in pairs.items():
        if entry not in done:
            other = session.catalog.declare(name)
            done.add(other)
            (swap if other in pairs else move)(entry, other, session)


def _name_in(entry: CatalogEntry, old: TableName, new: TableName) -> TableName:
    def renamed(part: Part) -> Part:
        return new[-1] if new and part.text.lower() == old[-1].text.lower() else part

    return (*map(renamed, entry.table[:-1]), entry.table[-1])
