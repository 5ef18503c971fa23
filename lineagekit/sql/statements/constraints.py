"""Indexes, constraints and the other statements that name a table or its columns but move no data."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from sqlglot import exp

from lineagekit.model.build.needs import FactKind, Noted
from lineagekit.model.names import TableName
from lineagekit.model.needs import Need
from lineagekit.model.wording import words
from lineagekit.sql.builtins import is_pseudo_column
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.parse.commands import actions_of
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.leniency import misspelt_in_definition, slips_in
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.query.sources import TableSource
from lineagekit.sql.state.session import Session

FIRST_WORDS = words("ALTER ANALYZE COMMENT CREATE GRANT REFRESH TRUNCATE")
_CONSTRAINTS = words("CHECK CONSTRAINT EXCLUDE FOREIGN FULLTEXT INDEX KEY LIKE PERIOD PRIMARY SPATIAL UNIQUE")
_LATEST_KIND = 4
"""The index of TABLE in `CREATE OR REPLACE TEMP TABLE`."""
_LISTS_KEYS = words("FOREIGN PRIMARY UNIQUE")
_OPTIONS_WITH_KEYS = words("CLUSTER DISTKEY SORTKEY RANGE LIST HASH")
_FILLS_ITSELF = re.compile(r"DEFAULT|GENERATED|IDENTITY|AUTO_?INCREMENT|\w*SERIAL\d?|AS|ROWVERSION|TIMESTAMP")
"""A bare TIMESTAMP is filled by SQL Server, and by older MySQL."""


def read_mentions(span: TokenSpan, session: Session) -> None:
    first, header = span.word(0), created_at(span)
    # `diff` finds the slips of a statement that writes, since the document has its text.
    is_of_a_table = header.kind <= _LATEST_KIND or (
        first == "CREATE" and "INDEX" in (span.word(1), span.word(2))
    )
    if first in ("ALTER", "CREATE") and is_of_a_table and not session.statement.last_written:
        for cause in slips_in(span, session.dialect):
            session.need(Need("validity", is_met=False, detail=cause))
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
            _Mentions(name[:-1], session).column(name[-1].text, span.line)
    else:
        for name in _tables_named(span, session):
            _Mentions(name, session).table()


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
    if name and span.word(end) == "(":
        mentions = _Mentions(name, session)
        for item in span.inside_brackets(end).split():
            mentions.item(item)
        mentions.options(span.part(span.after_brackets(end), span.find(["AS"], end)))


def _read_index_or_policy(span: TokenSpan, session: Session) -> None:
    on = span.find(["ON"])
    if not span.part(0, on).has(["INDEX", "POLICY"]):
        return
    name, end = name_at(span, span.skip_one_of(on + 1, ("ONLY", "TABLE")), session.dialect)
    if not name:
        return
    mentions, rest = _Mentions(name, session), span.part(end)
    mentions.table()
    where, is_policy = rest.find(["WHERE"]), span.word(1) == "POLICY"
    brackets = [index for index in rest.part(0, where).outside_brackets() if rest.word(index) == "("]
    for index in brackets:
        if is_policy:
            mentions.expression(rest.inside_brackets(index))
        elif index == brackets[0] or rest.word(index - 1) == "INCLUDE":
            mentions.keys(rest.inside_brackets(index))
    mentions.expression(rest.part(where + 1))


def _read_alter(span: TokenSpan, session: Session) -> None:
    header = created_at(span)
    name, _ = name_at(span, header.name, session.dialect)
    if not name or span.word(header.name - 1) == "EXISTS" or span.has(["RENAME", "SWAP", "SCHEMA"]):
        return
    mentions = _Mentions(name, session)
    mentions.table()
    for action in actions_of(span, session.dialect)[1]:
        start = action.find(["ADD", "ALTER", "MODIFY", "CHANGE"])
        subject = action.part(action.skip(action.skip(start + 1, "COLUMN"), "IF", "NOT", "EXISTS"))
        if action.word(start) == "ADD" and subject.word(0) not in ("(", "DEFAULT"):
            mentions.item(subject)
        elif subject.size:
            # Whatever else is done to a column may give it a default, or allow nulls.
            mentions.fact("optional", subject.tokens[-1 if subject.word(0) == "DEFAULT" else 0].text)


class _Mentions:
    """What one statement says of one table."""

    def __init__(self, name: TableName, session: Session) -> None:
        self._session = session
        self._name = session.search_path.candidates(name)[0]
        self._entry = session.made_here(name)
        """A table that the script has made is judged as it is now, and any other as it is in the end."""
        self._table = self._entry.name if self._entry else self._name

    def table(self) -> None:
        if self._entry:
            self._session.need_table(self._entry)
        elif not self._session.lives.is_migration:
            self._session.statement.needs.noted.append(Noted(Need("table"), self._name))

    def column(self, name: str, line: int) -> None:
        session = self._session
        if self._entry is None:
            # A schema from outside shows a table as it is after later migrations.
            if not session.lives.is_migration:
                session.statement.needs.noted.append(Noted(Need("column", None, name, line=line), self._name))
            return
        source = TableSource(session, self._entry)
        if name.lower() not in map(str.lower, source.names()):
            session.need(Need("column", self._entry.name, name, None if source.is_open else False, line=line))

    def fact(self, kind: FactKind, column: str = "") -> None:
        self._session.note_fact(kind, self._table, column)

    def item(self, item: TokenSpan) -> None:
        """A column's definition, or a constraint."""
        if item.word(0) == "CONSTRAINT":
            item = item.part(2)
        starts = [item.word(index).partition(" ")[0] for index in range(item.size)]
        outside = list(item.outside_brackets())
        if not starts:
            return
        if word := misspelt_in_definition(item):
            detail = f"`{word}` looks like a misspelt type or keyword."
            self._session.need(Need("validity", None, word, False, detail, line=item.line))
        if starts[0] in _LISTS_KEYS:
            self.keys(item.inside_brackets(item.find(["("])))
        elif starts[0] not in _CONSTRAINTS:
            self._note_demand(item, [starts[index] for index in outside[1:]])
        for index in outside:
            if starts[index] == "PRIMARY":
                self.fact("keyed")
            elif starts[index] == "REFERENCES":
                self._references(
                    item,
                    index + 1,
                    item.inside_brackets(item.find(["("])) if starts[0] == "FOREIGN" else item,
                )
            elif item.word(index + 1) == "(" and (starts[index] == "CHECK" or item.says(index - 1, "ALWAYS")):
                self.expression(item.inside_brackets(index + 1))

    def _note_demand(self, definition: TokenSpan, clauses: list[str]) -> None:
        demands = ("NOT", "NULL") in pairwise(clauses) and "PRIMARY" not in clauses
        # ClickHouse fills every column with its type's default.
        is_filled = self._session.dialect.has_table_engines or any(map(_FILLS_ITSELF.fullmatch, clauses))
        if demands and not is_filled:
            self.fact("required", definition.tokens[0].text)
        elif self._session.statement.span.word(0) == "ALTER":
            self.fact("optional", definition.tokens[0].text)

    def _references(self, item: TokenSpan, start: int, own: TokenSpan) -> None:
        """`own` starts with the first column that refers."""
        session = self._session
        name, end = name_at(item, start, session.dialect)
        if not name:
            return
        other = _Mentions(name, session)
        other.table()
        other.fact("referred to")
        if item.word(end) == "(" and (keys := item.inside_brackets(end)).size:
            other.keys(keys)
            if session.dialect.foreign_keys_need_one_type:
                ends = (self._table, own.tokens[0].text), (other._table, keys.tokens[0].text)
                detail = f"The foreign key `{ends[0][1]}` has another type than the column that it refers to."
                need = Need("validity", None, ends[0][1], False, detail, line=item.line)
                session.statement.needs.noted.append(Noted(need, if_unlike=ends))

    def options(self, options: TokenSpan) -> None:
        """PARTITION BY RANGE (a), CLUSTER BY (a) and the like."""
        for index in options.outside_brackets():
            opening = options.skip(index + 1, "BY")
            if options.word(index).partition(" ")[0] in _OPTIONS_WITH_KEYS and options.word(opening) == "(":
                self.keys(options.inside_brackets(opening))

    def keys(self, listed: TokenSpan) -> None:
        """Each is a column or an expression, before any order, collation or length."""
        for key in listed.split():
            has_length = key.word(1) == "(" and key.word(2).isdecimal()
            if key.word(0) == "(":
                self.expression(key.inside_brackets(0))
            elif key.word(1) == "(" and not has_length:
                self.expression(key.part(0, key.after_brackets(1)))
            elif key.size and key.string(0) is None and key.word(1) not in (".", "WITHOUT"):
                self.column(key.tokens[0].text, key.line)

    def expression(self, span: TokenSpan) -> None:
        session = self._session
        # What the parser cannot read here bears on no lineage, and so is not reported.
        with suppress(UnreadableError):
            query = session.parse(span.as_query()) if span.size else exp.Null()
            for column in query.find_all(exp.Column):
                is_own = not column.table and column.find_ancestor(exp.Select, exp.Lambda) is query
                is_word = type(column.parent) is exp.Is and column.arg_key == "expression"
                if is_own and not is_word and not is_pseudo_column(column.name.lower(), session.dialect):
                    self.column(column.name, span.line)
