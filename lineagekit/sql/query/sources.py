"""What a FROM clause reads: a table or a derived table, under the names that the query gives it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import (
    NO_DOUBTS,
    Rows,
    Value,
    logic_of,
    source_mark,
    source_rows,
    source_value,
)
from lineagekit.model.diagnostics import Doubt, Location
from lineagekit.model.inputs import STAR, Input, Kind, Side
from lineagekit.model.needs import Fallback, Need
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import Cased, Implied, key_of
from lineagekit.sql.query.members import documented_column, member_of, named_in_star
from lineagekit.sql.state.result import UNNAMED, Columns, Result, aligned, any_of, is_open, values_of
from lineagekit.sql.state.session import Session, fields_of


class Source:
    """Columns by key (see `key_of`). A value is made only when it is asked for."""

    def __init__(self, session: Session, label: str, rows: Rows, starred: tuple[str, ...]) -> None:
        self.session = session
        self.label = label
        """What to call it in a message."""
        self.origin = label
        """The same, but never its alias."""
        self.rows = rows
        self.starred = starred
        self.alias = ""
        """The key that qualifies its columns; empty if it has none."""
        self.path: tuple[str, ...] = ()
        """The keys of its table's name, unless an alias hides that."""
        self.entry: CatalogEntry | None = None
        self.index: Mapping[str, object] = {}
        """Has the key of each listed column."""
        self.repeats = False
        """Some key belongs to several columns."""
        self.is_open = False
        """It has columns that cannot be listed."""
        self.found: dict[str, Value] = {}
        """The columns asked for so far. For an open source, this is the proof that it has them."""
        self.element: Value | None = None
        """For an unnested array, what its alias alone means."""
        self.side: Side | None = None
        self.copy = 0
        """How many sources before it read the same dataset. It tells the copies in a self-join apart."""

    def columns(self, at: Location) -> Columns:
        raise NotImplementedError

    def through_star(self, name: str, at: Location) -> Value:
        """The column `name` of an open source, supposing that it has one."""
        raise NotImplementedError

    def register(self, copies: dict[str, int]) -> None:
        """Count it as read in a FROM clause, once its side is known. `copies` counts reads per dataset."""
        for dataset in self.rows.datasets:
            self.copy = max(self.copy, copies.get(dataset, 0))
        for dataset in self.rows.datasets:
            copies[dataset] = self.copy + 1

    def move_to(self, side: Side) -> None:
        """Put it on one side of a join, although columns of it have been read already."""
        self.side = side
        self.found = {key: value.from_side(side) for key, value in self.found.items()}

    def overrule(self, name: str, value: Value) -> None:
        """Make `name` mean `value` from now on."""
        self.found = {**self.found, key_of(name): value}

    def _listed_value(self, key: str) -> Value:
        raise NotImplementedError

    def _as_read_here(self, value: Value) -> Value:
        """A value that was worked out elsewhere, marked with this source's copy and side."""
        if self.copy:
            value = value.with_logic(logic_of(f"copy {self.copy}", [value.logic]))
        return value.from_side(self.side) if self.side else value

    def _matches_any_case(self, key: str) -> bool:
        return True

    def listed_as(self, key: str) -> str | None:
        """The key of the listed column that `key` means."""
        if key in self.index:
            return key
        if not key.startswith('"'):
            return None
        lower = key[1:].lower()
        return lower if lower in self.index and self._matches_any_case(lower) else None

    def listed(self, key: str, name: str, node: exp.Expression | None = None) -> Value:
        if self.repeats:
            return self._one_of_several(key, name, self.session.place(node))
        value = self.found.get(key)
        if value is None:
            value = self.found[key] = self._listed_value(key)
        return value

    def column(self, name: str, node: exp.Expression | None = None) -> Value | None:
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

    def has_several(self, key: str) -> bool:
        return (
            len({value.logic for name, value in self.columns(self.session.place()) if key_of(name) == key})
            > 1
        )

    def _one_of_several(self, key: str, name: str, at: Location) -> Value:
        alike = [(spelt, value) for spelt, value in self.columns(at) if key_of(spelt) == key]
        exact = [value for spelt, value in alike if spelt == name]
        values = exact or values_of(alike)
        if len({value.logic for value in values}) == 1:
            return values[0]
        return any_of(values, self.session.mistake(diagnostics.ambiguous_column(name, [self.label], at)))


class TableSource(Source):
    """A dataset of the catalog."""

    entry: CatalogEntry
    index: dict[str, Field]

    def __init__(self, session: Session, entry: CatalogEntry, doubt: Doubt | None = None) -> None:
        super().__init__(session, entry.name, source_rows(entry.name), (entry.name,))
        self.entry = entry
        fields = entry.fields or ()
        if session.dialect.keeps_case:
            self.index = {field.key or field.name.lower(): field for field in fields}
        else:
            self.index = {field.name.lower(): field for field in fields}
        self.repeats = len(self.index) < len(fields)
        self.is_open = entry.fields is None or STAR in self.index or session.lives.may_be_seen_too_late(entry)
        self._doubts = NO_DOUBTS
        if doubt:
            self._doubts = frozenset([doubt])
            self.rows = self.rows._replace(doubts=self._doubts)

    def columns(self, at: Location) -> Columns:
        columns = []
        for field in self.entry.fields or [Field(STAR)]:
            value = self._value(field, at.line)
            if field.name == STAR:
                value = value.doubted(diagnostics.unknown_schema(self.label, at))
            columns.append((self._name_of(field), value))
        return columns

    def through_star(self, name: str, at: Location) -> Value:
        documented = self.entry.documented_as(name)
        spelt = self.session.spelling(self.entry.name, name)
        self.session.statement.needs.presumed.setdefault((self.entry.name, spelt), at.line)
        return self._value(Field(spelt, documented.type if documented else None))

    def _name_of(self, field: Field) -> str:
        if self.session.dialect.keeps_case and field.key and field.key.startswith('"'):
            return Cased(field.name)
        if field.key and field.name.startswith(UNNAMED) and not field.key.startswith(UNNAMED):
            return Implied(field.key)
        return field.name

    def _matches_any_case(self, key: str) -> bool:
        return self.index[key].key is None

    def _listed_value(self, key: str) -> Value:
        return self._value(self.index[key])

    def _value(self, field: Field, line: int | None = None) -> Value:
        inputs, logic = _read_of(self.label, field.name, self.side)
        if self.copy:
            logic = f"copy {self.copy}({logic})"
        return Value(inputs, logic, field.type, field.type_guessed, None, line, self._doubts)


class _Held(TableSource):
    """A table that is no dataset, such as a program's frame: its columns pass their own lineage on."""

    def __init__(self, session: Session, entry: CatalogEntry, contents: Relation) -> None:
        super().__init__(session, replace(entry, fields=fields_of(list(contents.columns))))
        self._values, self.rows = dict(contents.columns), contents.rows

    def _value(self, field: Field, line: int | None = None) -> Value:
        value = self._values.get(field.name) or named_in_star(self._values[STAR], field.name, self.session)
        return self._as_read_here(value)


def stored(session: Session, entry: CatalogEntry, doubt: Doubt | None = None) -> TableSource:
    contents = session.contents(entry)
    return TableSource(session, entry, doubt) if contents is None else _Held(session, entry, contents)


@lru_cache(maxsize=1 << 14)
def _read_of(dataset: str, column: str, side: Side | None) -> tuple[frozenset[Input], str]:
    """Shared by all who read the column, which saves a large project memory as well as time."""
    return frozenset([Input(dataset, column, "identity", side)]), source_mark(dataset, column)


class DerivedTable(Source):
    """The result of a query, a CTE or a table function."""

    index: dict[str, Value]

    def __init__(self, session: Session, result: Result, label: str = "a subquery") -> None:
        super().__init__(session, label, result.rows, result.starred)
        self._columns = result.columns
        if session.dialect.keeps_case:
            self.index = {key_of(name): value for name, value in self._columns}
        else:
            self.index = {name.lower(): value for name, value in self._columns}
        self.repeats = len(self.index) < len(self._columns)
        self.is_open = STAR in self.index

    def columns(self, at: Location) -> Columns:
        if not self.side and not self.copy:
            return self._columns
        return [(name, self._as_read_here(value)) for name, value in self._columns]

    def through_star(self, name: str, at: Location) -> Value:
        stars = [value for spelt, value in self._columns if spelt == STAR]
        values = [named_in_star(star, name, self.session) for star in stars]
        if len({value.logic for value in values}) == 1:
            return self._as_read_here(values[0])
        owners = sorted(edge.dataset for value in values for edge in value.inputs)
        either = any_of(values, diagnostics.unknown_owner(name, owners, at))
        return self._as_read_here(documented_among(values, either, self.session))

    def _listed_value(self, key: str) -> Value:
        return self._as_read_here(self.index[key])


class Subquery(DerivedTable):
    """A subquery or a CTE in FROM. Some databases tell its columns of one name apart."""

    def __init__(self, session: Session, result: Result, label: str = "a subquery") -> None:
        super().__init__(session, result, label)
        if not (self.repeats and session.dialect.repeated_columns_are_numbered):
            return
        self.index, self.repeats = {}, False
        for name, value in result.columns:
            keys = chain([name.lower()], (f"{name.lower()}_{number}" for number in count(1)))
            self.index[next(key for key in keys if key not in self.index)] = value


def documented_among(values: Sequence[Value], either: Value, session: Session) -> Value:
    """The only one of `values` that is documented, since a second would make the name ambiguous.

    Otherwise it is `either`, whose logic is kept in any case: to document a column changes no computation.
    """
    documented = [value for value in values if documented_column(value, session)]
    if len(documented) != 1 or session.statement.has_trimmed_a_star:
        return either
    return documented[0].with_logic(either.logic)


def inputs_without_sides(value: Value) -> frozenset[tuple[str, str, Kind]]:
    return frozenset((edge.dataset, edge.column, edge.kind) for edge in value.inputs)


def missing_from(datasets: list[str], name: str, doubt: Doubt) -> Value:
    """A column that `datasets` lack.

    The edges stay, so that a diff can name the reader of a removed column.
    """
    return any_of([source_value(dataset, str(name)) for dataset in datasets] or [Value()], doubt)


def note_fallback(
    name: str, passed: Sequence[Source], fallback: Fallback, session: Session, node: exp.Expression | None
) -> None:
    """Record that a bare name would have been a column of one of the `passed`, had that listed it."""
    for source in passed:
        # A subquery's own list matters only where no error would tell that it has lost a column.
        own_list = [None] if fallback == "unlisted" else []
        for dataset in () if source.is_open else source.starred or own_list:
            session.need(Need("fallback", dataset, str(name), None, fallback, line=session.place(node).line))


def note_layout(starred: Iterable[str], session: Session) -> None:
    """Record that the statement depends on which columns these datasets have, and in which order."""
    for dataset in starred:
        session.need(Need("layout", dataset))


def aliased(source: Source, node: exp.Expression, default: str = "") -> Source:
    """`source` under the alias, and the column names, that `node` gives it."""
    if not (alias := node.args.get("alias")):
        source.alias = default
        return source
    if listed := alias.args.get("columns"):
        note_layout(source.starred, source.session)
        columns = renamed(source.columns(source.session.place(alias)), listed, source.session)
        source = Subquery(source.session, Result(columns, source.rows), source.label)
    name = alias.args.get("this")
    source.alias = source.session.dialect.key(name) if name else default
    if name and not source.entry:
        source.label = name.name
    return source


def renamed(columns: Columns, listed: Sequence[exp.Expression], session: Session) -> Columns:
    """`columns` under a list of names, which may be shorter."""
    names = [session.dialect.name_of(name) for name in listed]
    at = session.place(listed[0])
    if is_open(columns):
        if session.dialect.column_lists_may_be_short:
            names.append(STAR)
        values = aligned(columns, names, diagnostics.unknown_positions("A list of column names", at))
        return list(zip(names, values, strict=True))
    if len(names) > len(columns):
        doubt = session.mistake(diagnostics.column_count("This list of names", len(names), len(columns), at))
        return list(zip(names, aligned(columns, names, doubt), strict=True))
    return list(zip(names, values_of(columns), strict=False)) + columns[len(names) :]


def nth_column(columns: Columns, position: int, session: Session, node: exp.Expression) -> Value:
    """The column at a position counted from 1."""
    names, values = [name for name, _ in columns], values_of(columns)
    listed = names.index(STAR) if STAR in names else len(names)
    if 0 < position <= listed:
        return values[position - 1]
    at = session.place(node)
    if position > 0 and STAR in names:
        return any_of(values[listed:], diagnostics.unknown_positions("A number", at))
    return Value().doubted(session.mistake(diagnostics.bad_position(str(position), len(columns), at)))
