"""Indexes, comments, grants and the other statements that name a table or its columns but move no data."""

from collections.abc import Iterator

from lineagekit.model.build.needs.facts import FactKind
from lineagekit.model.names import TableName
from lineagekit.model.needs import Need
from lineagekit.model.wording import words
from lineagekit.sql.parse.commands import actions_of
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.leniency import slips_in
from lineagekit.sql.parse.phrases import wording
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.mentions.constraints import TableClauses
from lineagekit.sql.statements.mentions.objects import read_objects

MENTIONING = words("ALTER ANALYZE COMMENT CREATE DROP GRANT INSERT REFRESH TRUNCATE")
"""The first words of the statements that are worth a look."""
_ALTERATIONS: dict[str, FactKind] = {
    "SET NOT NULL": "required",
    "DROP NOT NULL": "optional",
    "DROP DEFAULT": "unfilled",
}
_LATEST_KIND = 4
"""The index of TABLE in `CREATE OR REPLACE TEMP TABLE`."""


def read_mentions(span: TokenSpan, session: Session) -> None:
    first, header = span.word(0), created_at(span)
    _note_slips(span, session)
    read_objects(span, session)
    if first == "CREATE" and header.kind < span.size:
        if span.word(header.kind) == "TABLE":
            _read_definition(span, header.name, session)
    elif first == "CREATE":
        _read_index_or_policy(span, session)
    elif first == "ALTER":
        _read_alter(span, session)
    elif first == "COMMENT" and span.says(1, "ON", "COLUMN"):
        name, _ = name_at(span, 3, session.dialect)
        if len(name) > 1:
            TableClauses(name[:-1], session).column(name[-1].text, span.line)
    elif span.says(0, "DROP", "INDEX"):
        name, _ = name_at(span, span.skip(span.skip(2, "CONCURRENTLY"), "IF", "EXISTS"), session.dialect)
        for part in name[-1:]:
            session.note_fact("gone", part.text.lower())
    elif first not in ("DROP", "INSERT"):
        for name in _tables_named(span, session):
            TableClauses(name, session).table()


def _note_slips(span: TokenSpan, session: Session) -> None:
    """`diff` finds those of a statement that writes, since the document has its text."""
    is_index = span.word(0) == "CREATE" and "INDEX" in (span.word(1), span.word(2))
    is_of_a_table = span.word(0) in ("ALTER", "CREATE") and created_at(span).kind <= _LATEST_KIND
    if (is_index or is_of_a_table) and not session.statement.last_written:
        for cause in slips_in(span, session.dialect):
            session.need(Need("validity", is_met=False, detail=cause))


def _tables_named(span: TokenSpan, session: Session) -> Iterator[TableName]:
    """By COMMENT ON TABLE, GRANT, TRUNCATE and the like."""
    start = span.find(["ON"]) + 1 if span.word(0) in ("COMMENT", "GRANT") else 1
    start = span.skip(start, "MATERIALIZED")
    for word in ("TABLE", "VIEW", "CONCURRENTLY", "ONLY"):
        start = span.skip(start, word)
    for item in span.part(start, span.find(["TO", "IS"], start)).split():
        name, end = name_at(item, 0, session.dialect)
        # More words after it would make it a kind of object, as in `SCHEMA s`.
        if name and item.word(end) in ("", "CASCADE", "RESTART"):
            yield name


def _read_definition(span: TokenSpan, start: int, session: Session) -> None:
    name, end = name_at(span, start, session.dialect)
    if not name or span.word(end) == "AS":
        return
    clauses = TableClauses(name, session)
    if span.word(end) == "(":
        for item in span.inside_brackets(end).split():
            clauses.item(item)
    clauses.options(span.part(end, span.find(["AS"], end)))


def _read_index_or_policy(span: TokenSpan, session: Session) -> None:
    on = span.find(["ON"])
    if not span.part(0, on).has(["INDEX", "POLICY"]):
        return
    name, end = name_at(span, span.skip_one_of(on + 1, ("ONLY", "TABLE")), session.dialect)
    if not name:
        return
    clauses, rest = TableClauses(name, session), span.part(end)
    clauses.table()
    where, is_policy = rest.find(["WHERE"]), span.word(1) == "POLICY"
    if not is_policy and not session.dialect.views_take_indexes:
        clauses.refuse_a_view("It puts an index on a view.")
    brackets = [index for index in rest.part(0, where).outside_brackets() if rest.word(index) == "("]
    if brackets and span.part(0, on).has(["UNIQUE"]):
        clauses.unique(rest.inside_brackets(brackets[0]), span.tokens[on - 1].text)
    for index in brackets:
        if is_policy:
            clauses.expression(rest.inside_brackets(index))
        elif index == brackets[0] or rest.word(index - 1) == "INCLUDE":
            clauses.keys(rest.inside_brackets(index))
    clauses.expression(rest.part(where + 1))


def _read_alter(span: TokenSpan, session: Session) -> None:
    header = created_at(span)
    name, _ = name_at(span, header.name, session.dialect)
    if not name or span.word(header.name - 1) == "EXISTS" or span.has(["RENAME", "SWAP", "SCHEMA"]):
        return
    clauses = TableClauses(name, session)
    clauses.table()
    for action in actions_of(span, session.dialect)[1]:
        start = action.find(["ADD", "ALTER", "MODIFY", "CHANGE"])
        subject = action.part(action.skip(action.skip(start + 1, "COLUMN"), "IF", "NOT", "EXISTS"))
        if action.says(0, "DROP", "CONSTRAINT"):
            session.note_fact("gone", action.tokens[action.skip(2, "IF", "EXISTS")].text.lower())
        elif action.word(start) == "ADD" and subject.word(0) not in ("(", "DEFAULT"):
            clauses.item(subject)
        elif subject.size:
            column = subject.tokens[-1 if subject.word(0) == "DEFAULT" else 0].text
            # Whatever else is done to a column may give it a default.
            clauses.fact(_ALTERATIONS.get(wording(subject.part(1, 4)).strip(), "filled"), column)
