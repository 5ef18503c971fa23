"""The tables that a statement names, found from its tokens alone.

This orders a project's files without parsing them twice, and tells what a statement that cannot be parsed
may have written. It may list too much.
"""

from dataclasses import dataclass
from typing import Literal

from sqlglot import TokenType

from lineagekit.model.names import TableName, split_name
from lineagekit.model.wording import words
from lineagekit.sql.builtins import DICTIONARY_READERS, FILE_READERS
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.headers import TEMPORARY_WORDS, created_at, modifiers
from lineagekit.sql.parse.table_names import beside, name_at
from lineagekit.sql.parse.tokens import TokenSpan

Name = TableName | str
UNKNOWN_PART = "lineagekit_unknown"
"""What stands in the sketch of dynamic SQL for a part that is only known when it runs."""

_CLAUSES = "WHERE GROUP_BY ORDER_BY HAVING QUALIFY WINDOW LIMIT UNION EXCEPT INTERSECT SET RETURNING VALUES"
_LEAVING_FROM = frozenset(getattr(TokenType, name) for name in [*_CLAUSES.split(), "PIPE_GT"])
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
_BEFORE_ANOTHER_TABLE = words("LIKE CLONE COPY OF INHERITS TO")

_Clause = Literal["", "with", "insert", "select", "from"]
"""Where the scan is, at one level of brackets. `select` is any part of a query that lists no tables."""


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


def references_in(span: TokenSpan, dialect: Dialect) -> TableReferences:
    scan = _Scan(span, dialect)
    scan.run()
    return scan.references()


def source_indexes(span: TokenSpan, dialect: Dialect) -> list[int]:
    """The tokens at which a table, a path or a table function that is read may start."""
    scan = _Scan(span, dialect)
    scan.run()
    return scan.source_indexes


class _Scan:
    def __init__(self, span: TokenSpan, dialect: Dialect) -> None:
        self._span, self._dialect = span, dialect
        self.source_indexes: list[int] = []
        self._reads: list[Name] = []
        self._writes: list[Name] = []
        self._creates: list[Name] = []
        self._temporaries: list[Name] = []
        self._ctes: set[str] = set()
        self._aliases: dict[str, TableName] = {}
        self._clause: _Clause = ""
        self._open_cte = ""
        """The CTE that is being defined. Until it ends, its name still means a table."""
        self._outer_levels: list[tuple[_Clause, str]] = []

    def run(self) -> None:
        head = self._span.word(0)
        if head == "ALTER":
            self._alter()
        elif head in ("CREATE", "CACHE"):
            self._create()
        elif head == "COPY":
            self._copy()
        elif head == "LOAD":
            self._load()
        elif head == "EXPORT":
            self._export()
        if head != "COPY" or self._span.has(["("]):
            self._clauses()
            self._resolve_writes()
        if self._dialect.has_dictionaries:
            self._dictionaries()

    def references(self) -> TableReferences:
        temporaries = tuple(name for name in self._known(self._temporaries) if isinstance(name, tuple))
        return TableReferences(
            self._known(self._reads), self._known(self._writes), self._known(self._creates), temporaries
        )

    def _known(self, names: list[Name]) -> tuple[Name, ...]:
        if names and UNKNOWN_PART in self._span.source:
            return tuple(name for name in names if UNKNOWN_PART not in str(name))
        return tuple(names)

    # --- What only some statements have ---

    def _alter(self) -> None:
        span = self._span
        name, end = name_at(span, created_at(span).name, self._dialect)
        if not name:
            return
        self._writes.append(name)
        verb = span.find(["RENAME", "SWAP"], end)
        other = self._name(verb + 2) if span.word(verb + 1) in ("TO", "WITH") else ()
        if other:
            into = self._writes if span.word(verb) == "SWAP" else self._creates
            into.append(beside(name, other))

    def _create(self) -> None:
        span = self._span
        name, end = name_at(span, created_at(span).name, self._dialect)
        if not name:
            return
        preamble = modifiers(span)
        is_private = "GLOBAL" not in preamble and not preamble.isdisjoint(TEMPORARY_WORDS)
        if is_private or span.word(0) == "CACHE":
            self._temporaries.append(name)
        else:
            self._creates.append(name)
        for index in range(end, span.size):
            if span.word(index) in ("SELECT", "WITH"):
                break
            self._create_option(index)

    def _create_option(self, index: int) -> None:
        span = self._span
        word = span.word(index)
        if word in _BEFORE_ANOTHER_TABLE and span.word(index + 1) != "GRANTS":
            if other := self._name(span.skip(index + 1, "(")):
                into = self._writes if word == "TO" else self._reads
                into.append(other)
        elif word == "AS" and self._dialect.create_as_takes_a_table:
            self._source(index + 1)
        elif word in ("LOCATION", "PATH", "URIS", "EXTERNAL_LOCATION"):
            self._reads += span.strings(index + 1, index + 4)

    def _copy(self) -> None:
        span = self._span
        direction = span.find(["FROM", "TO"])
        if span.word(direction) == "TO":
            self._source(1, may_list_columns=True)
            self._creates += span.strings(direction + 1, direction + 2)
        else:
            is_unload = span.string(2) is not None or span.word(2) == "@"
            self._target(1, self._creates if is_unload else self._writes)
            self._source(direction + 1)

    def _load(self) -> None:
        span = self._span
        self._reads += [text for text in span.strings(0, span.size) if "/" in text or "." in text]
        table_at = 2 if span.word(2) in _BEFORE_A_TARGET else span.find(["INTO"])
        self._target(table_at, self._writes)

    def _export(self) -> None:
        for index in range(self._span.size):
            if self._span.word(index) == "URI":
                self._creates += self._span.strings(index, index + 3)
                return

    def _dictionaries(self) -> None:
        for index, token in enumerate(self._span.tokens):
            if token.text.lower().startswith(DICTIONARY_READERS):
                self._reads += self._named_in_string(index + 2)

    # --- Queries and changes ---

    def _clauses(self) -> None:
        """Follow each level of brackets through WITH, SELECT and FROM."""
        for index, token in enumerate(self._span.tokens):
            type_ = token.token_type
            if type_ not in _WATCHED:
                continue
            if type_ is TokenType.L_PAREN:
                self._open_bracket(index)
            elif type_ is TokenType.R_PAREN:
                self._close_bracket(index)
            elif type_ is TokenType.COMMA:
                self._comma(index)
            elif self._span.keyword(index):
                self._keyword(index, type_)

    def _open_bracket(self, index: int) -> None:
        before = self._span.word(index - 1)
        may_hold_join = self._clause == "from" and before in ("FROM", "JOIN", "(", ",", "USING")
        self._outer_levels.append((self._clause, self._open_cte))
        self._clause = "from" if may_hold_join else ""
        self._open_cte = ""
        if may_hold_join and before != "USING":
            self._source(index + 1)

    def _close_bracket(self, index: int) -> None:
        self._clause, self._open_cte = self._outer_levels.pop() if self._outer_levels else ("", "")
        # Before AS, the brackets held only the names of the CTE's columns.
        if self._open_cte and self._span.word(index + 1) != "AS":
            self._ctes.add(self._open_cte)

    def _comma(self, index: int) -> None:
        if self._clause == "from":
            self._source(index + 1)
        elif self._clause == "with" and self._span.keyword(index):
            self._cte(index + 1)

    def _cte(self, index: int) -> None:
        span = self._span
        if index + 1 >= span.size:
            return
        self._open_cte = span.tokens[span.skip(index, "RECURSIVE")].text.lower()
        if span.word(index) == "RECURSIVE":
            self._ctes.add(self._open_cte)

    def _keyword(self, index: int, type_: TokenType) -> None:
        if type_ is TokenType.WITH:
            self._with(index)
        elif type_ is TokenType.SELECT:
            self._clause = "select"
        elif type_ in _LEAVING_FROM:
            self._clause = "select" if self._clause else ""
        elif type_ in _VERBS:
            self._verb(index, type_)
        elif type_ is TokenType.INTO:
            self._into(index)
        elif self._starts_list_of_tables(index, type_):
            self._source(index + 1)
            self._clause = "from"
        elif self._takes_one_table(index, type_):
            self._source(index + 1)

    def _with(self, index: int) -> None:
        if self._clause in ("", "insert") and self._span.word(index + 1) != "(":
            self._clause = "with"
        if self._clause == "with":
            self._cte(index + 1)

    def _verb(self, index: int, type_: TokenType) -> None:
        span = self._span
        if span.word(index - 1) in _NOT_A_STATEMENT or span.word(index + 1) == "(":
            return
        self._target(index + 1, self._writes)
        self._clause = "insert" if type_ is TokenType.INSERT else "from"

    def _into(self, index: int) -> None:
        span = self._span
        after = span.word(index + 1)
        if after == "NAME" or span.word(index - 1) in ("INSERT", "MERGE", "COPY", "DATA"):
            return
        if self._clause != "select" or span.word(0) == "INSERT":
            self._target(index + 1, self._writes)
        elif after in ("TEMP", "TEMPORARY"):
            self._target(index + 1, self._temporaries)
        else:
            self._target(index + 1, self._creates)

    def _starts_list_of_tables(self, index: int, type_: TokenType) -> bool:
        if type_ is TokenType.FROM:
            # Neither `IS DISTINCT FROM b` nor `EXTRACT(year FROM b)` names a table.
            is_in_query = self._clause != "" or self._may_start_query(index)
            return is_in_query and self._span.word(index - 1) != "DISTINCT"
        if type_ is TokenType.USING:
            return self._clause in ("from", "select") and self._span.string(index + 1) is None
        return type_ is TokenType.JOIN

    def _takes_one_table(self, index: int, type_: TokenType) -> bool:
        if type_ in (TokenType.PIVOT, TokenType.UNPIVOT, TokenType.TABLE):
            return self._may_start_query(index) or index + 2 == self._span.size
        return type_ is TokenType.IN and self._dialect.in_takes_a_table

    def _may_start_query(self, index: int) -> bool:
        return index == 0 or self._span.word(index - 1) in ("(", "AS", ")") or self._clause == "with"

    def _resolve_writes(self) -> None:
        """A change may name its table by an alias, or go through a CTE to any table that is read."""
        targets = [self._aliases.get(_bare(name), name) for name in self._writes]
        self._writes = [name for name in targets if _bare(name) not in self._ctes]
        if len(self._writes) < len(targets):
            self._writes += self._reads

    # --- Names ---

    def _name(self, index: int) -> TableName:
        if self._span.word(index) in _NO_TABLE:
            return ()
        return name_at(self._span, index, self._dialect)[0]

    def _named_in_string(self, index: int) -> list[TableName]:
        text = self._span.string(index)
        return [split_name(text)] if text else []

    def _path(self, index: int) -> str | None:
        """A quoted path, or a stage."""
        span = self._span
        if span.word(index) != "@" or not self._dialect.has_stages:
            return span.string(index)
        last = index
        while span.touches_next(last) and span.word(last + 1) not in (")", ",", "("):
            last += 1
        return span.part(index, last + 1).text

    def _source(self, index: int, *, may_list_columns: bool = False) -> None:
        span = self._span
        index = span.skip(index, "ONLY")
        self.source_indexes.append(index)
        if path := self._path(index):
            self._reads.append(path)
            return
        if span.word(index) in _NO_TABLE:
            return
        name, end = name_at(span, index, self._dialect)
        if not name:
            return
        if span.word(end) == "(" and not may_list_columns:
            self._table_function(name[-1].text.lower(), end)
        elif _bare(name) not in self._ctes:
            self._reads.append(name)
            alias = span.skip(end, "AS")
            if alias < span.size:
                self._aliases[span.tokens[alias].text.lower()] = name

    def _table_function(self, function: str, opening: int) -> None:
        if function in ("identifier", "table"):
            self._reads += self._named_in_string(opening + 1)
        elif function in FILE_READERS and (arguments := self._span.inside_brackets(opening).split()):
            paths = arguments[0]
            self._reads += paths.strings(0, paths.size)

    def _target(self, index: int, into: list[Name]) -> None:
        span = self._span
        while span.word(index) in _BEFORE_A_TARGET:
            index += 1
        if span.word(index) == "FUNCTION":
            into += span.strings(index + 3, index + 4)
        elif span.says(index, "IDENTIFIER", "("):
            into += self._named_in_string(index + 2)
        elif name := self._path(index) or self._name(index):
            into.append(name)


def _bare(name: Name) -> str:
    """A name of one part, in lower case; else empty."""
    if isinstance(name, tuple) and len(name) == 1:
        return name[0].text.lower()
    return ""
