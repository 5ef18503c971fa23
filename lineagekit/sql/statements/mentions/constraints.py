"""The keys, checks and other clauses of a table's definition: what they name, demand and provide."""

import re
from contextlib import suppress
from itertools import pairwise

from sqlglot import TokenType, exp

from lineagekit.model.build.needs.facts import FactKind
from lineagekit.model.build.needs.judge import Noted
from lineagekit.model.names import TableName
from lineagekit.model.needs import Need, key_of_columns
from lineagekit.model.wording import words
from lineagekit.sql.builtins import is_pseudo_column
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.parse.leniency import misspelt_in_definition
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.query.sources import TableSource
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.mentions.objects import need_object

_CONSTRAINTS = words("CHECK CONSTRAINT EXCLUDE FOREIGN FULLTEXT INDEX KEY LIKE PERIOD PRIMARY SPATIAL UNIQUE")
_LISTS_KEYS = words("FOREIGN PRIMARY UNIQUE")
_OPTIONS_WITH_KEYS = words("CLUSTER DISTKEY HASH LIST PARTITION PARTITIONED RANGE SORTKEY")
_NO_KEYS = words("AUTO HASH KEY LINEAR LIST NONE RANGE REFERENCE SYSTEM SYSTEM_TIME")
_AFTER_KEYS = words("CLUSTER OPTIONS ORDER PRIMARY SETTINGS TTL") | {"CLUSTER BY", "ORDER BY", "PRIMARY KEY"}
_FILLS_ITSELF = re.compile(r"DEFAULT|GENERATED|IDENTITY|AUTO_?INCREMENT|\w*SERIAL\d?|AS|ROWVERSION|TIMESTAMP")
"""A bare TIMESTAMP is filled by SQL Server, and by older MySQL."""


class TableClauses:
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
            self._session.need_in_the_end(Noted(Need("table"), self._name))

    def column(self, name: str, line: int) -> None:
        session = self._session
        if self._entry is None:
            # A schema from outside shows a table as it is after later migrations.
            if not session.lives.is_migration:
                session.need_in_the_end(Noted(Need("column", None, name, line=line), self._name))
            return
        source = TableSource(session, self._entry)
        if name.lower() not in map(str.lower, source.names()):
            session.need(Need("column", self._entry.name, name, None if source.is_open else False, line=line))

    def refuse_a_view(self, detail: str) -> None:
        if not self._session.lives.is_migration:
            need = Need("validity", is_met=False, detail=detail)
            self._session.need_in_the_end(Noted(need, if_a_view=self._table))

    def fact(self, kind: FactKind, column: str = "") -> None:
        self._session.note_fact(kind, self._table, column)

    def item(self, item: TokenSpan) -> None:
        """A column's definition, or a constraint."""
        name = ""
        if item.word(0) == "CONSTRAINT":
            name, item = item.tokens[1].text, item.part(2)
        starts = [item.word(index).partition(" ")[0] for index in range(item.size)]
        outside = list(item.outside_brackets())
        if not starts:
            return
        own = item.part(0, 1)
        if word := misspelt_in_definition(item):
            detail = f"`{word}` looks like a misspelt type or keyword."
            self._session.need(Need("validity", None, word, False, detail, line=item.line))
        if starts[0] in _LISTS_KEYS:
            own = item.inside_brackets(item.find(["("]))
            self.keys(own)
        elif starts[0] not in _CONSTRAINTS:
            if item.type_at(1) in (TokenType.VAR, TokenType.IDENTIFIER):
                need_object(name_at(item, 1, self._session.dialect)[0][-1].text, self._session)
            self._note_demand(item, [starts[index] for index in outside[1:]])
        for index in outside:
            if starts[index] == "PRIMARY":
                self.fact("keyed")
                self.unique(own, name or f"{self._name[-1].text}_pkey")
            elif starts[index] == "UNIQUE":
                self.unique(own, name)
            elif starts[index] == "REFERENCES":
                self._references(item, index + 1, own)
            elif item.word(index + 1) == "(" and (starts[index] == "CHECK" or item.says(index - 1, "ALWAYS")):
                self.expression(item.inside_brackets(index + 1))

    def _note_demand(self, definition: TokenSpan, clauses: list[str]) -> None:
        demands = ("NOT", "NULL") in pairwise(clauses) and "PRIMARY" not in clauses
        # ClickHouse fills every column with its type's default.
        is_filled = self._session.dialect.has_table_engines or any(map(_FILLS_ITSELF.fullmatch, clauses))
        column = definition.tokens[0].text
        if demands or self._session.statement.span.word(0) == "ALTER":
            self.fact("required" if demands else "optional", column)
        if is_filled:
            self.fact("filled", column)

    def unique(self, keys: TokenSpan, name: str) -> None:
        """`name` is that of the index or the constraint, if it is known."""
        self._session.note_fact("unique", self._table, key_of_columns(_first_words(keys)), name.lower())
        if name:
            self._session.note_fact("made", name.lower())

    def _references(self, item: TokenSpan, start: int, own: TokenSpan) -> None:
        """`own` starts with the first column that refers."""
        session = self._session
        name, end = name_at(item, start, session.dialect)
        if not name:
            return
        other = TableClauses(name, session)
        other.table()
        other.fact("referred to")
        if item.word(end) == "(" and (keys := item.inside_brackets(end)).size:
            other.keys(keys)
            need = Need("key", None, key_of_columns(_first_words(keys)), session.lives.is_migration or None)
            session.need_in_the_end(Noted(need, other._name))
            if session.dialect.foreign_keys_need_one_type:
                ends = (self._table, own.tokens[0].text), (other._table, keys.tokens[0].text)
                detail = f"The foreign key `{ends[0][1]}` has another type than the column that it refers to."
                need = Need("validity", None, ends[0][1], False, detail, line=item.line)
                session.need_in_the_end(Noted(need, if_unlike=ends))

    def options(self, options: TokenSpan) -> None:
        """PARTITION BY RANGE (a), CLUSTER BY (a) and the like."""
        for index in options.outside_brackets():
            opening = options.skip(index + 1, "BY")
            if options.word(index).partition(" ")[0] not in _OPTIONS_WITH_KEYS:
                continue
            if options.word(index).startswith("PARTITIONED"):
                # A longer item defines a column, or transforms one.
                for key in options.inside_brackets(opening).split():
                    self.keys(key if key.size == 1 else key.part(0, 0))
            elif options.word(opening) == "(":
                self.keys(options.inside_brackets(opening))
            elif options.word(opening - 1).endswith("BY") and options.word(opening) not in _NO_KEYS:
                self.keys(options.part(opening, options.find(_AFTER_KEYS, opening)))

    def keys(self, listed: TokenSpan) -> None:
        """Each is a column or an expression, before any order, collation or length."""
        for key in listed.split():
            has_length = key.word(1) == "(" and key.word(2).isdecimal()
            if key.word(0) == "(":
                self.expression(key.inside_brackets(0))
            elif key.word(1) == "(" and not has_length:
                self.expression(key.part(0, key.after_brackets(1)))
            elif (
                key.size
                and key.string(0) is None
                and not key.word(0).startswith("_PARTITION")
                and key.word(1) not in (".", "WITHOUT")
            ):
                self.column(key.tokens[0].text, key.line)

    def expression(self, span: TokenSpan) -> None:
        session = self._session
        # What the parser cannot read here bears on no lineage, and so is not reported.
        with suppress(UnreadableError):
            query = session.parse(span.as_query()) if span.size else exp.Null()
            for call in query.find_all(exp.Anonymous):
                need_object(call.name, session)
            for column in query.find_all(exp.Column):
                is_own = not column.table and column.find_ancestor(exp.Select, exp.Lambda) is query
                is_word = type(column.parent) is exp.Is and column.arg_key == "expression"
                if is_own and not is_word and not is_pseudo_column(column.name.lower(), session.dialect):
                    self.column(column.name, span.line)


def _first_words(listed: TokenSpan) -> list[str]:
    return [key.tokens[0].text for key in listed.split() if key.size]
