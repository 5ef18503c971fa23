"""A statement that cannot be read. Its tokens still tell which datasets it may have read and written."""

from functools import partial

from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.fingerprints import fingerprint
from lineagekit.model.build.relation import unreadable
from lineagekit.model.diagnostics import Doubt
from lineagekit.model.inputs import STAR
from lineagekit.model.needs import Need, word_marks
from lineagekit.sql.parse.commands import QUERY_WORDS
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.table_references import Name, references_in
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.select import result_entry

_CHANGING_COLUMNS = ("ADD", "DROP", "CHANGE", "RENAME", "REPLACE")


def give_up(span: TokenSpan, doubt: Doubt, session: Session, *, has_result: bool = False) -> None:
    """Report the statement, and mark as unknown all that it may have written."""
    session.writer.change_catalog(partial(_mark_unknown, span, doubt, session, has_result))


def _mark_unknown(span: TokenSpan, doubt: Doubt, session: Session, has_result: bool) -> None:
    found = references_in(span, session.dialect)
    if doubt.diagnostic.code == "unsupported-sql":
        session.need(Need("unread", is_met=False))
    reads = [_entry(name, session).name for name in found.reads]
    made = [_new_entry(name, session) for name in found.creates]
    made += [session.define(name, temporary=True) for name in found.temporaries if isinstance(name, tuple)]
    changed = [_entry(name, session) for name in found.writes]
    if has_result and not made and not changed and span.word(0) in QUERY_WORDS:
        if session.results is not None:
            session.results.append(unreadable(None, reads, doubt, _logic(span)))
            return
        made = [result_entry(frozenset(reads), session)]
    if changed and _alters_without_moving_data(span):
        _doubt_columns(changed, span, doubt, session)
    elif made or changed:
        for entry in dict.fromkeys(made + changed):
            _write_unknown(entry, reads, span, doubt, session)
            if entry in made:
                _leave_open(entry, session)
    else:
        session.report(doubt)
        if reads:
            session.need(Need("unread", detail=word_marks(span.text)))


def _entry(name: Name, session: Session) -> CatalogEntry:
    return session.file(name) if isinstance(name, str) else session.table(name)[0]


def _new_entry(name: Name, session: Session) -> CatalogEntry:
    return session.file(name) if isinstance(name, str) else session.define(name)


def _logic(span: TokenSpan) -> str:
    words = [span.word(index) or token.text for index, token in enumerate(span.tokens)]
    return fingerprint(" ".join(words))


def _alters_without_moving_data(span: TokenSpan) -> bool:
    is_table = span.word(0) == "ALTER" and span.word(1) != "VIEW" and created_at(span).kind < span.size
    return is_table and not span.has(["USING", "SELECT", "WHERE"])


def _doubt_columns(altered: list[CatalogEntry], span: TokenSpan, doubt: Doubt, session: Session) -> None:
    if span.find(_CHANGING_COLUMNS) == span.size:
        return
    for entry in altered:
        _leave_open(entry, session)
        session.report(doubt, entry.name)


def _write_unknown(
    entry: CatalogEntry, reads: list[str], span: TokenSpan, doubt: Doubt, session: Session
) -> None:
    others = [name for name in reads if name != entry.name]
    if span.word(0) == "DELETE":
        session.write(entry, [], unreadable(None, others, doubt, _logic(span)).rows)
    else:
        names = [field.name for field in entry.fields or ()]
        columns, rows = unreadable(names, others, doubt, _logic(span))
        session.write(entry, list(columns), rows)


def _leave_open(entry: CatalogEntry, session: Session) -> None:
    """The table may now have other columns than those that are known."""
    if entry.fields and all(field.name != STAR for field in entry.fields):
        session.catalog.set_fields(entry, [*entry.fields, Field(STAR)])
