"""A source under the alias and the column names that a query gives it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.fingerprints import with_marks
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import (
    NO_DOUBTS,
    NO_ROWS,
    Rows,
    Value,
    logic_of,
    source_mark,
    source_rows,
    source_value,
)
from lineagekit.model.diagnostics import Doubt, Location
from lineagekit.model.inputs import STAR, Input, Side
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import Cased, key_of
from lineagekit.sql.state.result import Columns, Result, aligned, any_of, is_open, unlisted
from lineagekit.sql.state.session import Session, fields_of

_new = tuple.__new__
_MOST_LAYOUTS = 2_048


class Source:
    """Columns by key (see `key_of`). A value is made only when it is asked for."""

    __slots__ = (
        "alias", "copy", "element", "entry", "found", "index", "is_open", "label", "path", "repeats", "rows",
        "session", "side", "starred",
    )  # fmt: skip

    session: Session
    alias: str
    """The key that qualifies its columns; empty if it has none."""
    label: str
    """What to call it in a message."""
    path: tuple[str, ...]
    """The keys of its table's name, unless an alias hides that."""
    entry: CatalogEntry | None
    rows: Rows
    starred: tuple[str, ...]
    index: dict[str, Any]
    repeats: bool
    """Some key belongs to several columns."""
    is_open: bool
    """It has columns that cannot be listed."""
    found: dict[str, Value]
    """The columns asked for so far. For an open source, this is the proof that it has them."""
    element: Value | None
    """For an unnested array, what its alias alone means."""
    side: Side | None
    copy: int
    """How many sources before it read the same dataset. It tells the copies in a self-join apart."""

    def columns(self, at: Location) -> Columns:
        raise NotImplementedError

    def through_star(self, name: str, at: Location) -> Value:
        """The column `name` of an open source, supposing that it has one."""
        raise NotImplementedError

    def register(self, copies: dict[str, int]) -> None:
        """Take its place in a FROM clause, once its side is known. `copies` counts reads per dataset."""
        copy, datasets = self.copy, self.rows.datasets
        for dataset in datasets:
            if dataset in copies and copies[dataset] > copy:
                copy = copies[dataset]
        for dataset in datasets:
            copies[dataset] = copy + 1
        self.copy = copy

    def overrule(self, name: str, value: Value) -> None:
        """Make `name` mean `value` from now on."""
        self.found = {**self.found, key_of(name): value}

    def _value(self, listed: Any, /) -> Value:
        raise NotImplementedError

    def _matches_any_case(self, key: str) -> bool:
        return True

    def listed_as(self, key: str) -> str | None:
        """The key of the listed column that `key` means."""
        if key in self.index:
            return key
        lower = key[1:].lower()
        return lower if key[:1] == '"' and lower in self.index and self._matches_any_case(lower) else None

    def listed(self, key: str, name: str, node: Any = None) -> Value:
        if self.repeats:
            return self._one_of_several(key, name, self.session.place(node))
        value = self.found.get(key)
        if value is None:
            value = self.found[key] = self._value(self.index[key])
        return value

    def column(self, name: str, node: Any = None) -> Value | None:
        """The column that the query says is this source's; None if it surely has none of that name."""
        key = key_of(name)
        if listed := self.listed_as(key):
            return self.listed(listed, name, node)
        if key not in self.found:
            if self.is_open:
                self.found[key] = self.through_star(name, self.session.place(node))
            elif self.element and not self.element.fields:
                return member_of(self.element, name, self.session)
        return self.found.get(key)

    def names(self) -> list[str]:
        return [name for name, _ in self.columns(self.session.place()) if name and name != STAR]

    def _one_of_several(self, key: str, name: str, at: Location) -> Value:
        alike = [column for column in self.columns(at) if key_of(column[0]) == key]
        values = [value for spelt, value in alike if spelt == name] or [value for _, value in alike]
        if len({value.logic for value in values}) == 1:
            return values[0]
        return any_of(values, self.session.mistake(diagnostics.ambiguous_column(name, [self.label], at)))


class _Layout:
    """A table's fields, and the values made of them so far, shared by all who read it."""

    __slots__ = ("fields", "index", "is_open", "repeats", "rows", "values")

    def __init__(self, dataset: str, fields: Sequence[Field] | None, keeps_case: bool) -> None:
        self.fields = fields
        self.index = {(keeps_case and field.key) or field.name.lower(): field for field in fields or ()}
        self.repeats = len(self.index) < len(fields or ())
        self.is_open = fields is None or STAR in self.index
        self.rows = source_rows(dataset)
        self.values: dict[tuple[Side | None, int], dict[str, Value]] = defaultdict(dict)


_LAYOUTS: dict[tuple[str, int, bool], _Layout] = {}
"""By the identity of a table's fields, which the layout keeps alive. Whoever alters a table replaces them."""


class TableSource(Source):
    __slots__ = ("_doubts", "_layout")

    entry: CatalogEntry

    def __init__(self, session: Session, entry: CatalogEntry, doubt: Doubt | None = None) -> None:
        name, keeps_case = entry.name, session.dialect.keeps_case
        key = name, id(entry.fields), keeps_case
        if (layout := _LAYOUTS.get(key)) is None:
            if len(_LAYOUTS) >= _MOST_LAYOUTS:
                _LAYOUTS.clear()
            layout = _LAYOUTS[key] = _Layout(name, entry.fields, keeps_case)
        self.session = session
        self.entry = entry
        self.label = name
        self.starred = (name,)
        self.alias = ""
        self.path = ()
        self.element = self.side = None
        self.copy = 0
        self.found = {}
        self.index = layout.index
        self.repeats = layout.repeats
        self.is_open = layout.is_open
        self.rows = layout.rows
        self._layout = layout
        self._doubts = NO_DOUBTS
        if doubt:
            self._doubts = frozenset([doubt])
            self.rows = self.rows._replace(doubts=self._doubts)

    def register(self, copies: dict[str, int]) -> None:
        name = self.label
        if name in copies and copies[name] > self.copy:
            self.copy = copies[name]
        copies[name] = self.copy + 1
        if not (self.is_open or self._doubts or self.found):
            self.found = self._layout.values[self.side, self.copy]

    def columns(self, at: Location) -> Columns:
        keeps_case = self.session.dialect.keeps_case
        columns = []
        for field in self.entry.fields or [Field(STAR)]:
            value = self._value(field, at.line)
            if field.name == STAR:
                value = value.doubted(diagnostics.unknown_schema(self.label, at))
            is_cased = keeps_case and field.key and field.key[0] == '"'
            columns.append((Cased(field.name) if is_cased else field.name, value))
        return columns

    def through_star(self, name: str, at: Location) -> Value:
        return self._value(Field(self.session.spelling(self.entry.name, name)))

    def _matches_any_case(self, key: str) -> bool:
        return self.index[key].key is None

    def _value(self, field: Field, line: int | None = None) -> Value:
        name, type_, guessed, _ = field
        inputs, logic = _read_of(self.label, name, self.side)
        if self.copy:
            logic = f"copy {self.copy}({logic})"
        return _new(Value, (inputs, logic, type_, guessed, None, line, self._doubts, NO_ROWS, None))


class _Held(TableSource):
    """A table that is no dataset, such as a program's frame: its columns pass their own lineage on."""

    __slots__ = ("_values",)

    def __init__(self, session: Session, entry: CatalogEntry, contents: Relation) -> None:
        super().__init__(session, replace(entry, fields=fields_of(list(contents.columns))))
        self._values, self.rows = dict(contents.columns), contents.rows

    def register(self, copies: dict[str, int]) -> None:
        Source.register(self, copies)

    def _value(self, field: Field, line: int | None = None) -> Value:
        value = self._values.get(field.name) or named_in_star(self._values[STAR], field.name, self.session)
        return _seated(value, self)


def stored(session: Session, entry: CatalogEntry, doubt: Doubt | None = None) -> TableSource:
    contents = session.contents(entry)
    return TableSource(session, entry, doubt) if contents is None else _Held(session, entry, contents)


@lru_cache(maxsize=1 << 14)
def _read_of(dataset: str, column: str, side: Side | None) -> tuple[frozenset[Input], str]:
    """Shared by all who read the column, which saves a large project memory as well as time."""
    return frozenset([Input(dataset, column, "identity", side)]), source_mark(dataset, column)


class DerivedTable(Source):
    __slots__ = ("_columns",)

    def __init__(self, session: Session, result: Result, label: str = "a subquery") -> None:
        self.session, self.label = session, label
        self.entry = self.element = self.side = None
        self.alias, self.path, self.copy = "", (), 0
        self.found = {}
        self._columns, self.rows, self.starred = result
        if session.dialect.keeps_case:
            self.index = {key_of(name): value for name, value in self._columns}
        else:
            self.index = {name.lower(): value for name, value in self._columns}
        self.repeats = len(self.index) < len(self._columns)
        self.is_open = STAR in self.index

    def columns(self, at: Location) -> Columns:
        if not self.side and not self.copy:
            return self._columns
        return [(name, self._value(value)) for name, value in self._columns]

    def through_star(self, name: str, at: Location) -> Value:
        stars = [value for spelt, value in self._columns if spelt == STAR]
        values = [named_in_star(star, name, self.session) for star in stars]
        if len({value.logic for value in values}) == 1:
            return self._value(values[0])
        owners = sorted(edge.dataset for value in values for edge in value.inputs)
        return self._value(any_of(values, diagnostics.unknown_owner(name, owners, at)))

    def _value(self, value: Value) -> Value:
        return _seated(value, self) if self.copy or self.side else value


def _seated(value: Value, source: Source) -> Value:
    if source.copy:
        value = value.with_logic(logic_of(f"copy {source.copy}", [value.logic]))
    return value.from_side(source.side) if source.side else value


def named_in_star(star: Value, name: str, session: Session) -> Value:
    """The column called `name` among those that `star` stands for."""
    names = {
        edge.dataset: session.spelling(edge.dataset, name) for edge in star.inputs if edge.column == STAR
    }
    inputs = frozenset(e._replace(column=names[e.dataset]) if e.column == STAR else e for e in star.inputs)
    marks = {source_mark(dataset, STAR): source_mark(dataset, column) for dataset, column in names.items()}
    logic = with_marks(star.logic, marks) if marks else logic_of(f"column {name.lower()!r}", [star.logic])
    return star._replace(inputs=inputs, logic=logic, doubts=star.doubts - unlisted(star), type=None)


def member_of(value: Value, name: str, session: Session) -> Value:
    """A struct's member, whose name SQL matches in any case."""
    members = value.fields or (value.type.members if value.type else {})
    if name not in members:
        lower = name.lower()
        if value.fields and STAR in value.fields and all(spelt.lower() != lower for spelt in members):
            return named_in_star(value.fields[STAR], name, session)
        if session.dialect.family == "postgres" and f"_col_{lower.removeprefix('f')}" in members:
            # Postgres calls the members of `ROW(a, b)` `f1` and `f2`.
            lower = f"_col_{lower.removeprefix('f')}"
        name = next((spelt for spelt in members if spelt.lower() == lower), lower)
    member = value.member(str(name))
    return member if value.rows is NO_ROWS else member._replace(rows=member.rows.including(value.rows))


def members_of(value: Value, session: Session, at: Location) -> Columns:
    """The columns of `struct.*`."""
    names = value.fields or (value.type.members if value.type else None)
    if names:
        return [(name, member_of(value, name, session)) for name in names]
    whole = value.used_as("transformation")._replace(type=None)
    return [(STAR, whole.doubted(diagnostics.unknown_schema("a struct", at)))]


def missing_from(datasets: list[str], name: str, doubt: Doubt) -> Value:
    """A column that `datasets` lack.

    The edges stay, so that a diff can name the reader of a removed column.
    """
    return any_of([source_value(dataset, str(name)) for dataset in datasets] or [Value()], doubt)


def aliased(source: Source, node: Any, default: str = "") -> Source:
    """`source` under the alias, and the column names, that `node` gives it."""
    if not (alias := node.args.get("alias")):
        source.alias = default
        return source
    if listed := alias.args.get("columns"):
        columns = renamed(source.columns(source.session.place(alias)), listed, source.session)
        source = DerivedTable(source.session, Result(columns, source.rows), source.label)
    name = alias.args.get("this")
    source.alias = source.session.dialect.key(name) if name else default
    if name and not source.entry:
        source.label = name.name
    return source


def renamed(columns: Columns, listed: Sequence[exp.Expression], session: Session) -> Columns:
    """`columns` under a list of names, which may be shorter."""
    names, at = [session.dialect.name_of(name) for name in listed], session.place(listed[0])
    if is_open(columns):
        values = aligned(columns, [*names, STAR], diagnostics.unknown_positions("A list of column names", at))
        is_partial = session.dialect.family in ("postgres", "duckdb", "redshift")
        if not is_partial:
            values = aligned(columns, names, diagnostics.unknown_positions("A list of column names", at))
        return list(zip([*names, STAR], values, strict=False))
    if len(names) > len(columns):
        doubt = session.mistake(diagnostics.column_count("This list of names", len(names), len(columns), at))
        return list(zip(names, aligned(columns, names, doubt), strict=True))
    return [(name, value) for name, (_, value) in zip(names, columns, strict=False)] + columns[len(names) :]
