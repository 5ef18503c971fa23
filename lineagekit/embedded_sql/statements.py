"""The statements in a text that is handed to DuckDB, and the paths and the data that they hold."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from sqlglot import TokenType
from sqlglot.errors import TokenError

from lineagekit.embedded_sql.paths import Access, Mover, is_in_memory, paths_in
from lineagekit.frames.tracing.dataflow.ambient import DATA
from lineagekit.model.names import TableName, is_location
from lineagekit.model.wording import words
from lineagekit.sql.builtins import FILE_READERS
from lineagekit.sql.dialects import find_dialect, tools_for
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.table_references import TableReferences, references_in, source_indexes
from lineagekit.sql.parse.tokens import TokenSpan

DUCKDB = find_dialect("duckdb")

_PATH_FUNCTIONS = FILE_READERS | words("glob parquet_metadata parquet_schema sniff_csv")
_RESHAPING_OPTIONS = words("COLUMN_NAMES COLUMNS FILENAME NAMES")
"""The reader applies these itself, to the columns that the file has without them."""
_HIDDEN = f"'{DATA}'"
_HIDDEN_LIST = re.compile(rf"(\bIN\s*[(\[]\s*{_HIDDEN})(?:\s*,\s*{_HIDDEN})+", re.IGNORECASE)

Edit = tuple[int, int, str]
"""The text to put between two offsets."""


class PathArgument(NamedTuple):
    """A literal or a parameter that names files."""

    start: int
    end: int
    paths: Sequence[str]
    access: Access
    options: str | None = None
    """For a table function, a call of it with `{}` for the path."""
    parameter: int | str | None = None


@dataclass
class Statement:
    span: TokenSpan
    parameters: Any = None
    moved: dict[tuple[str, Access], str] = field(default_factory=dict)
    """Where DuckDB was sent for each path."""
    hidden: Sequence[Edit] = ()
    """The literals that may be data."""

    @property
    def head(self) -> str:
        return self.span.word(0)

    @cached_property
    def references(self) -> TableReferences:
        return references_in(self.span, DUCKDB)

    @cached_property
    def words(self) -> list[str]:
        """All that may be a name. Those in strings count too, since `query('...')` runs one."""
        texts = [token.text for token in self.span.tokens]
        return list(dict.fromkeys([*texts, *re.findall(r"\w+", self.span.text or self.span.source)]))

    @cached_property
    def locations(self) -> list[PathArgument]:
        span = self.span
        found = [location for index in self._indexes_read() for location in self._read_at(index)]
        if self.head == "COPY":
            found += self._at(span.find(["TO"]) + 1, "write")
        elif self.head in ("EXPORT", "IMPORT"):
            found += self._at(2, "write" if self.head == "EXPORT" else "read")
        elif (index := self.attached_at) and not is_in_memory(span.string(index)):
            found += self._at(index, "read" if self._is_read_only() else "both")
        return found

    def paths(self, access: Access) -> list[str]:
        """The files that it opens in just that way."""
        return [path for location in self.locations if location.access == access for path in location.paths]

    @property
    def creates_if_absent(self) -> bool:
        return self.head == "CREATE" and self.span.word(created_at(self.span)[0] + 1) == "IF"

    @property
    def matches_unnamed_keys(self) -> bool:
        """As `INSERT OR REPLACE` does, and `ON CONFLICT` with no columns."""
        span = self.span
        verb, conflict = span.find(["INSERT"]), span.find(["CONFLICT"])
        return span.word(verb + 1) == "OR" or span.says(conflict, "CONFLICT", "DO")

    @property
    def attached_at(self) -> int | None:
        """The index of the path in ATTACH."""
        if self.head != "ATTACH":
            return None
        indexes = range(self.span.size)
        return next((index for index in indexes if self.span.string(index) is not None), None)

    def text(self, spell_path: Callable[[str], str] = str) -> str:
        """With each path written out, even a parameter's, and with no data."""
        edits = [(one.start, one.end, _literal(list(map(spell_path, one.paths)))) for one in self.locations]
        edits += [edit for edit in self.hidden if all(edit[0] != one.start for one in self.locations)]
        if not self.span.tokens:
            return self.span.source
        start, end = self.span.tokens[0].start, self.span.tokens[-1].end + 1
        return _HIDDEN_LIST.sub(r"\1", _edited(self.span.source, edits, start, end))

    def hide_data(self, written: Sequence[str]) -> None:
        """Hide each literal that is in none of the strings that the script has `written` out."""
        source = self.span.source
        stretches: set[tuple[int, int]] = set()
        for piece in written:
            if piece in source:
                stretches.update(found.span() for found in re.finditer(re.escape(piece), source))
        hidden = []
        for start, end in self._literals():
            # A string that is only the literal may be equal to it by chance.
            others = stretches - {(start, end)}
            if not any(first <= start and end <= last for first, last in others):
                hidden.append((start, end, _HIDDEN))
        self.hidden = hidden

    def _literals(self) -> Iterator[tuple[int, int]]:
        """The offsets of each string and number, but not of a position, as in `GROUP BY 1` and `$1`."""
        span = self.span
        may_be_position = False
        for index, token in enumerate(span.tokens):
            is_number = token.token_type is TokenType.NUMBER
            if is_number and (may_be_position or span.word(index - 1) in ("$", "#")):
                continue
            word = span.word(index)
            may_be_position = word.endswith(" BY") or (may_be_position and word in (",", "ASC", "DESC"))
            if is_number or span.string(index) is not None:
                yield token.start, token.end + 1

    def _is_read_only(self) -> bool:
        said = [self.span.word(index) for index in range(self.span.size)]
        return "READ_ONLY" in said and self.span.word(said.index("READ_ONLY") + 1) not in ("FALSE", "0")

    def _indexes_read(self) -> list[int]:
        if self.head not in ("DESCRIBE", "DESC", "SUMMARIZE", "EXPLAIN"):
            return list(dict.fromkeys(source_indexes(self.span, DUCKDB)))
        return [1, *(index + 1 for index in source_indexes(self.span.part(1), DUCKDB))]

    def _read_at(self, index: int) -> list[PathArgument]:
        span = self.span
        if (path := span.string(index)) is not None:
            is_loaded = self.head == "COPY" and index == span.find(["FROM"]) + 1
            return self._at(index, "read") if is_loaded or is_location(path) else []
        name, end = name_at(span, index, DUCKDB)
        dotted = ".".join(part.text for part in name)
        if span.word(end) == "(":
            return self._read_by_call(dotted, end) if dotted.lower() in _PATH_FUNCTIONS else []
        if is_location(dotted):
            return [PathArgument(span.tokens[index].start, span.tokens[end - 1].end + 1, [dotted], "read")]
        return self._at(index, "read")

    def _read_by_call(self, function: str, opening: int) -> list[PathArgument]:
        first, *rest = self.span.inside_brackets(opening).split() or [self.span.part(0, 0)]
        options = [option.text for option in rest if option.word(0) not in _RESHAPING_OPTIONS]
        call = f"{function}({', '.join(['{}', *options])})"
        if first.word(0) == "[":
            items, index = first.inside_brackets(0).split(), opening + 2
        else:
            items, index = [first], opening + 1
        found = []
        for item in items:
            plain_size = 2 if item.word(0) == "$" else 1
            if item.size == plain_size:
                found += [one._replace(options=call) for one in self._at(index, "read")]
            index += item.size + 1
        return found

    def _at(self, index: int, access: Access) -> list[PathArgument]:
        """The string or the parameter at `index`, if there is one."""
        span, key = self.span, self._parameter_at(index)
        paths = []
        if text := span.string(index):
            paths = [text]
        elif key is not None:
            paths = paths_in(self.parameters[key])
        if not paths:
            return []
        last = index + 1 if span.word(index) == "$" else index
        start, end = span.tokens[index].start, span.tokens[last].end + 1
        return [PathArgument(start, end, paths, access, parameter=key)]

    def _parameter_at(self, index: int) -> int | str | None:
        span, given = self.span, self.parameters
        if span.word(index) == "?":
            marks = [earlier for earlier in range(index + 1) if span.word(earlier).startswith("?")]
            name = str(len(marks))
        elif span.word(index) == "$":
            name = span.word(index + 1)
        else:
            return None
        if isinstance(given, Mapping):
            return next((key for key in given if str(key).upper() == name), None)
        is_given = isinstance(given, list | tuple) and name.isdigit() and 0 < int(name) <= len(given)
        return int(name) - 1 if is_given else None

    def listing(self, path: str) -> str | None:
        """A query that has the columns of the file at `path`, as this statement reads it."""
        location = next((one for one in self.locations if one.access == "read" and path in one.paths), None)
        if location is None:
            return None
        return listing(self.moved.get((path, "read"), path), location.options)


def table_names(names: Iterable[TableName | str]) -> list[TableName]:
    """Leave out the paths."""
    return [name for name in names if not isinstance(name, str)]


def listing(path: str, call: str | None = None) -> str | None:
    """None for a pipe or a device, which gives its rows only once."""
    with suppress(OSError):
        if Path(path).is_fifo() or Path(path).is_char_device():
            return None
    return f"FROM {(call or '{}').replace('{}', _literal([path]), 1)}"


def statements_in(text: str, parameters: Any = None) -> list[Statement]:
    """Only the last statement takes parameters. A text that cannot be made into tokens is one, with none."""
    try:
        whole = TokenSpan(tools_for(DUCKDB).tokenizer.tokenize(text), text, 0)
    except TokenError:
        return [Statement(TokenSpan([], text, 0))]
    statements = [Statement(span) for span in _between_semicolons(whole)]
    if statements:
        statements[-1].parameters = parameters
    return statements


def _between_semicolons(whole: TokenSpan) -> Iterator[TokenSpan]:
    ends = [index for index, token in enumerate(whole.tokens) if token.token_type is TokenType.SEMICOLON]
    bounds = zip([-1, *ends], [*ends, whole.size], strict=True)
    return (whole.part(start + 1, end) for start, end in bounds if end > start + 1)


def move_paths(text: str, parameters: Any, statements: Sequence[Statement], mover: Mover) -> tuple[str, Any]:
    """The text and the parameters that DuckDB is to be given."""
    edits = []
    for statement in statements:
        for start, end, paths, access, _, key in statement.locations:
            moved = [mover.moved(path, access) for path in paths]
            statement.moved |= {(path, access): to for path, to in zip(paths, moved, strict=True)}
            if moved != paths and key is None:
                edits.append((start, end, _literal(moved)))
            elif moved != paths:
                parameters = dict(parameters) if isinstance(parameters, Mapping) else list(parameters)
                parameters[key] = moved if isinstance(parameters[key], list | tuple) else moved[0]
    return _edited(text, edits, 0, len(text)), parameters


def _edited(source: str, edits: Sequence[Edit], start: int, end: int) -> str:
    pieces = []
    for first, last, text in sorted(edits):
        pieces += [source[start:first], text]
        start = last
    return "".join([*pieces, source[start:end]])


def _literal(paths: Sequence[str]) -> str:
    strings = ["'" + path.replace("'", "''") + "'" for path in paths]
    return strings[0] if len(strings) == 1 else f"[{', '.join(strings)}]"
