"""The tables that a statement names, found from its tokens alone.

This orders a project's files without parsing them twice, and tells what a statement that cannot be parsed
may have written. It may list too much.
"""

from dataclasses import dataclass, field

from sqlglot import TokenType

from lineagekit.model.names import TableName, split_name
from lineagekit.model.wording import words
from lineagekit.sql.builtins import DICTIONARY_READERS, FILE_READERS
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.headers import created_at, is_temporary
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan

Name = TableName | str
UNKNOWN_PART = "lineagekit_unknown"
"""What stands in the sketch of dynamic SQL for a part that is only known when it runs."""

_CLAUSES = "WHERE GROUP_BY ORDER_BY HAVING QUALIFY WINDOW LIMIT UNION EXCEPT INTERSECT SET RETURNING VALUES"
_LEAVING_FROM = frozenset(getattr(TokenType, name) for name in _CLAUSES.split())
_VERBS = frozenset({TokenType.INSERT, TokenType.UPDATE, TokenType.DELETE, TokenType.MERGE})
_WATCHED = _LEAVING_FROM | _VERBS | {
    TokenType.L_PAREN, TokenType.R_PAREN, TokenType.COMMA, TokenType.WITH, TokenType.SELECT, TokenType.FROM,
    TokenType.IN, TokenType.JOIN, TokenType.USING, TokenType.INTO, TokenType.PIVOT, TokenType.UNPIVOT,
    TokenType.TABLE,
}  # fmt: skip
_BEFORE_A_TARGET = words(
    "INTO OVERWRITE TABLE FROM ONLY IGNORE OR REPLACE LOCAL DIRECTORY TEMP TEMPORARY UNLOGGED"
)
_NO_TABLE = words("SELECT WITH FROM VALUES LATERAL UNNEST SET ALL FIRST STDIN STDOUT DUAL WHERE")
_NOT_A_STATEMENT = words("FOR DO THEN KEY ON")


@dataclass(frozen=True, slots=True)
class TableReferences:
    """What a statement or a script touches: tables by their names, and files by their paths."""

    reads: tuple[Name, ...] = ()
    writes: tuple[Name, ...] = ()
    """What it changes without defining it."""
    creates: tuple[Name, ...] = ()
    temporaries: tuple[TableName, ...] = ()
    functions: tuple[str, ...] = ()
    """The last part of the name of each persistent function that a script defines, in lower case."""


@dataclass(slots=True)
class _Found:
    places_read: list[int] = field(default_factory=list)
    reads: list[Name] = field(default_factory=list)
    writes: list[Name] = field(default_factory=list)
    creates: list[Name] = field(default_factory=list)
    temporaries: list[Name] = field(default_factory=list)


def references_in(span: TokenSpan, dialect: Dialect) -> TableReferences:
    found = _scanned(span, dialect)
    temporaries = tuple(name for name in found.temporaries if isinstance(name, tuple))
    return TableReferences(tuple(found.reads), tuple(found.writes), tuple(found.creates), temporaries)


def source_indexes(span: TokenSpan, dialect: Dialect) -> list[int]:
    """The tokens at which a table, a path or a table function that is read may start."""
    return _scanned(span, dialect).places_read


def _scanned(span: TokenSpan, dialect: Dialect) -> _Found:
    scan = _Scan(span, dialect)
    head = span.word(0)
    if head in ("CREATE", "CACHE", "ALTER"):
        scan.definition()
    elif head in ("COPY", "LOAD", "EXPORT"):
        scan.transfer()
    if head != "COPY" or span.find(["("]) < span.size:
        scan.clauses()
    if dialect.family == "clickhouse":
        scan.dictionaries()
    found = scan.found
    if UNKNOWN_PART in span.source:
        for names in (found.reads, found.writes, found.creates, found.temporaries):
            names[:] = [name for name in names if UNKNOWN_PART not in str(name)]
    return found


class _Scan:
    def __init__(self, span: TokenSpan, dialect: Dialect) -> None:
        self._span, self._dialect = span, dialect
        self._ctes: set[str] = set()
        self._aliases: dict[str, TableName] = {}
        self.found = _Found()

    def definition(self) -> None:
        span, found = self._span, self.found
        kind, start = created_at(span)
        name, end = name_at(span, start, self._dialect)
        if not name:
            return
        if span.word(0) == "ALTER":
            found.writes.append(name)
            place = span.find(["RENAME", "SWAP"], end)
            if span.word(place + 1) in ("TO", "WITH") and (other := self._name(place + 2)):
                is_swap = span.word(place) == "SWAP"
                (found.writes if is_swap else found.creates).append(
                    (*name[: max(len(name) - len(other), 0)], *other)
                )
            return
        is_private = is_temporary(span, kind) and not any(span.word(p) == "GLOBAL" for p in range(kind))
        (found.temporaries if is_private or span.word(0) == "CACHE" else found.creates).append(name)
        for place in range(end, span.size):
            word = span.word(place)
            if word in ("SELECT", "WITH"):
                break
            if word in ("LIKE", "CLONE", "COPY", "OF", "INHERITS", "TO") and span.word(place + 1) != "GRANTS":
                other = self._name(place + 1 + (span.word(place + 1) == "("))
                (found.writes if word == "TO" else found.reads).extend([other] if other else [])
            elif word == "AS" and self._dialect.family == "clickhouse":
                self._source(place + 1)
            elif word in ("LOCATION", "PATH", "URIS", "EXTERNAL_LOCATION"):
                found.reads += self._strings(place + 1, place + 4)

    def transfer(self) -> None:
        span, found = self._span, self.found
        place = span.find(["FROM", "TO"])
        if span.word(0) == "EXPORT":
            uri = next((p for p in range(span.size) if span.word(p) == "URI"), span.size)
            found.creates += self._strings(uri, uri + 3)
        elif span.word(0) == "LOAD":
            found.reads += [path for path in self._strings(0, span.size) if "/" in path or "." in path]
            self._target(2 + (span.word(2) not in _BEFORE_A_TARGET) * (span.find(["INTO"]) - 2), found.writes)
        elif span.word(place) == "TO":
            self._source(1, is_listed=True)
            found.creates += self._strings(place + 1, place + 2)
        else:
            is_unload = span.string(2) is not None or span.word(2) == "@"
            self._target(1, found.creates if is_unload else found.writes)
            self._source(place + 1)

    def dictionaries(self) -> None:
        for place, token in enumerate(self._span.tokens):
            if token.text.lower().startswith(DICTIONARY_READERS):
                self.found.reads += map(split_name, self._strings(place + 2, place + 3))

    def clauses(self) -> None:
        """Follow each level of brackets through WITH, SELECT and FROM."""
        span = self._span
        states, state, pending = [], "", ""
        for place, token in [pair for pair in enumerate(span.tokens) if pair[1].token_type in _WATCHED]:
            type_ = token.token_type
            if type_ is TokenType.L_PAREN:
                states.append((state, pending))
                is_join = state == "from" and span.word(place - 1) in ("FROM", "JOIN", "(", ",", "USING")
                state, pending = "from" if is_join else "", ""
                if is_join and span.word(place - 1) != "USING":
                    self._source(place + 1)
            elif type_ is TokenType.R_PAREN:
                state, pending = states.pop() if states else ("", "")
                if pending and span.word(place + 1) != "AS":
                    self._ctes.add(pending)
            elif type_ is TokenType.COMMA and state != "with":
                if state == "from":
                    self._source(place + 1)
            elif span.keyword(place):
                state = self._keyword(place, type_, state)
                if state == "with" and type_ in (TokenType.WITH, TokenType.COMMA) and place + 2 < span.size:
                    is_recursive = span.word(place + 1) == "RECURSIVE"
                    pending = span.tokens[place + 1 + is_recursive].text.lower()
                    self._ctes.update([pending] if is_recursive else [])
        self.found.writes = [self._aliases.get(_bare(name), name) for name in self.found.writes]
        if any(_bare(name) in self._ctes for name in self.found.writes):
            self.found.writes = [name for name in self.found.writes if _bare(name) not in self._ctes]
            self.found.writes += self.found.reads

    def _keyword(self, place: int, type_: TokenType, state: str) -> str:
        span = self._span
        before = span.word(place - 1)
        if type_ is TokenType.WITH:
            return "with" if state in ("", "insert") and span.word(place + 1) != "(" else state
        if type_ is TokenType.IN and self._dialect.family in ("clickhouse", "sqlite"):
            self._source(place + 1)
        if type_ is TokenType.SELECT:
            return "select"
        if type_ in _LEAVING_FROM:
            return "select" if state else ""
        if type_ in _VERBS and before not in _NOT_A_STATEMENT and span.word(place + 1) != "(":
            self._target(place + 1, self.found.writes)
            return "insert" if type_ is TokenType.INSERT else "from"
        if (
            type_ is TokenType.INTO
            and span.word(place + 1) != "NAME"
            and before not in ("INSERT", "MERGE", "COPY", "DATA")
        ):
            is_private = span.word(place + 1) in ("TEMP", "TEMPORARY")
            made = self.found.temporaries if is_private else self.found.creates
            self._target(
                place + 1, made if state == "select" and span.word(0) != "INSERT" else self.found.writes
            )
        is_first = place == 0 or before in ("(", "AS", ")") or state == "with"
        if (
            type_ is TokenType.FROM and before != "DISTINCT" and (state or is_first)
        ) or type_ is TokenType.JOIN:
            self._source(place + 1)
            return "from"
        if type_ is TokenType.USING and state in ("from", "select") and span.string(place + 1) is None:
            self._source(place + 1)
            return "from"
        if type_ in (TokenType.PIVOT, TokenType.UNPIVOT, TokenType.TABLE) and (
            is_first or place + 2 == span.size
        ):
            self._source(place + 1)
        return state

    def _name(self, place: int) -> TableName:
        return () if self._span.word(place) in _NO_TABLE else name_at(self._span, place, self._dialect)[0]

    def _strings(self, start: int, end: int) -> list[str]:
        return [text for place in range(start, end) if (text := self._span.string(place))]

    def _location(self, place: int) -> str | None:
        """A quoted path, or a Snowflake stage."""
        span, end = self._span, place
        if span.word(place) != "@" or self._dialect.family != "snowflake":
            return span.string(place)
        while span.touches_next(end) and span.word(end + 1) not in (")", ",", "("):
            end += 1
        return span.part(place, end + 1).text

    def _source(self, place: int, is_listed: bool = False) -> None:
        span = self._span
        place += span.word(place) == "ONLY"
        self.found.places_read.append(place)
        if location := self._location(place):
            self.found.reads.append(location)
            return
        if span.word(place) in _NO_TABLE:
            return
        name, end = name_at(span, place, self._dialect)
        if name and span.word(end) == "(" and not is_listed:
            if name[-1].text.upper() in ("IDENTIFIER", "TABLE"):
                self.found.reads += map(split_name, self._strings(end + 1, end + 2))
            elif name[-1].text.lower() in FILE_READERS:
                arguments = span.inside_brackets(end).split()
                self.found.reads += self._strings(end + 1, end + 1 + arguments[0].size) if arguments else []
        elif name and _bare(name) not in self._ctes:
            self.found.reads.append(name)
            end += span.word(end) == "AS"
            if end < span.size:
                self._aliases[span.tokens[end].text.lower()] = name

    def _target(self, place: int, into: list[Name]) -> None:
        while self._span.word(place) in _BEFORE_A_TARGET:
            place += 1
        if self._span.word(place) == "FUNCTION":
            into += self._strings(place + 3, place + 4)
        elif self._span.says(place, "IDENTIFIER", "("):
            into += map(split_name, self._strings(place + 2, place + 3))
        elif name := self._location(place) or self._name(place):
            into.append(name)


def _bare(name: Name) -> str:
    return name[0].text.lower() if isinstance(name, tuple) and len(name) == 1 else ""
