"""Which column, alias or variable a name means at one place in a query."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol

from sqlglot import exp

from lineagekit.model.build.values import Value, struct_of
from lineagekit.model.diagnostics import Location
from lineagekit.model.inputs import STAR
from lineagekit.sql import diagnostics
from lineagekit.sql.builtins import SEQUENCE_WORDS, is_pseudo_column
from lineagekit.sql.dialects import key_of
from lineagekit.sql.names import temporary_mark
from lineagekit.sql.query.sources import Source, member_of, members_of, missing_from
from lineagekit.sql.state.result import Columns, Result, RowDraft, any_of, stored_columns
from lineagekit.sql.state.session import Session

Clause = Literal["from", "where", "group", "having", "select", "qualify", "order", "aggregate"]

_IDENTIFIER = exp.Identifier
_HAVE_STRUCT_PATHS = frozenset({"", "bigquery", "clickhouse", "duckdb", "hive", "redshift", "spark", "trino"})
_ONLY_FOR_ROWS = ("where", "having")
_HAVE_ROW_VALUES = frozenset({"", "bigquery", "duckdb", "postgres"})


class Aliases(Protocol):
    """A select list, as the other clauses see it."""

    def ahead_of_columns(self, key: str) -> Value | None:
        """The item with this alias, if in the present clause it hides a column of that name."""

    def behind_columns(self, key: str) -> tuple[Value, bool] | None:
        """The item with this alias, and whether a column of that name would make the query invalid."""


class Scope:
    """The sources of one SELECT, inside the scopes of the queries around it."""

    __slots__ = (
        "_ignores_case", "aliases", "aliases_lead", "bound", "clause", "copies", "ctes", "expanded",
        "group_logic", "is_shown", "keeps_names", "leading", "macros", "outer", "parts", "pinned", "rows",
        "session", "siblings", "sources", "window_logic", "windows",
    )  # fmt: skip

    def __init__(self, session: Session, outer: "Scope | None" = None) -> None:
        self.session = session
        self.outer = outer
        self._ignores_case = not session.dialect.keeps_case
        self.ctes: dict[str, Result] = outer.ctes if outer else session.context.ctes
        self.copies: dict[str, int] = outer.copies.copy() if outer else {}
        self.sources: list[Source] = []
        """What a qualifier can name."""
        self.parts: list[Source] = []
        """What a bare name and `*` see: the sources, with each `USING` join as one."""
        self.bound: dict[str, Value] | None = None
        """Names that hide columns, such as the `x` of `[x + 1 FOR x IN items]`."""
        self.macros: dict[str, exp.Expression] | None = outer.macros if outer else None
        """ClickHouse's `WITH a + 1 AS b`."""
        self.siblings: Scope | None = None
        """DuckDB lets a subquery in FROM read the sources before it, if nothing else has the name."""
        self.keeps_names = False
        """Names here cannot sensibly belong to an outer query, as in `IN (SELECT id FROM t)`."""
        self.leading: dict[Source, tuple[str, ...]] | None = None
        """The keys of a USING join, which Spark puts first in each side's `*` too."""
        self.is_shown: bool = outer is None or (outer.is_shown and outer.clause not in _ONLY_FOR_ROWS)
        """Its items may reach a stored column, and so need their text."""
        self.aliases: Aliases | None = None
        self.aliases_lead = False
        self.clause: Clause = "from"
        self.windows: dict[str, exp.Expression] | None = None
        self.pinned: dict[int, Value] | None = None
        """Values that stand in for nodes, by the node's id."""
        self.expanded: list[Value] = []
        """What functions such as `explode` in the select list turn into rows."""
        self.rows = RowDraft()
        self.group_logic = self.window_logic = ""

    def add(self, source: Source) -> None:
        source.register(self.copies)
        self.sources.append(source)
        self.parts.append(source)
        self.rows.add(source.rows)

    def column(self, node: exp.Expression) -> Value:
        """The value of a Column node. A listed column by a plain name takes the short way."""
        args = node.args
        identifier = args["this"]
        if type(identifier) is not _IDENTIFIER or self.aliases_lead:
            return self._column_by_path(node)
        key = identifier.args["this"].lower() if self._ignores_case else self.session.dialect.key(identifier)
        owner = None
        if "table" not in args or (qualifier := args["table"]) is None:
            for part in self.parts:
                if key in part.index:
                    if owner:
                        return self._column_by_path(node)
                    owner = part
        elif "db" not in args or not args["db"]:
            alias = self.session.dialect.key(qualifier)
            for source in self.sources:
                if source.alias == alias:
                    if owner or key not in source.index:
                        return self._column_by_path(node)
                    owner = source
        if owner is None:
            return self._column_by_path(node)
        if key in owner.found:
            return owner.found[key]
        return owner.listed(key, self.session.dialect.name_of(identifier), identifier)

    def path(self, names: Sequence[str], node: Any) -> Value:
        """The value of `a`, `t.a`, `db.t.a`, `t.a.member` or `a.member`."""
        if len(names) == 1:
            return self.bare(names[0], node)
        value, members = self._start_of_path(names, node)
        for name in members:
            value = member_of(value, name, self.session)
        return value

    def bare(self, name: str, node: Any) -> Value:
        if value := self.lookup(name, node):
            return value
        parts = self._nearest_parts()
        if not parts and self.session.context.in_block:
            # With no table in sight, it is one of the many names that a procedural language provides.
            return Value(logic=name.lower())
        return self._missing(name, parts, node)

    def star(self, qualifier: Sequence[str], node: Any) -> tuple[Columns, tuple[str, ...]]:
        """The columns of `*` or `t.*`, and the stored datasets that they are all the columns of."""
        at = self.session.place(node)
        if not qualifier:
            parts = self._nearest_parts()
            columns = [column for part in parts for column in self._columns_of(part, at)]
            return columns, tuple(name for part in parts for name in part.starred)
        if source := self.source(qualifier):
            if source.element and self.session.dialect.family == "bigquery":
                return members_of(source.element, self.session, at), ()
            return list(self._columns_of(source, at)), source.starred
        return members_of(self.path(qualifier, node), self.session, at), ()

    def _columns_of(self, source: Source, at: Location) -> Columns:
        columns = source.columns(at)
        if not self.leading or source not in self.leading or source.is_open:
            return columns
        ranks = {key: rank for rank, key in enumerate(self.leading[source])}
        return sorted(columns, key=lambda column: ranks.get(column[0].lower(), len(ranks)))

    def source(self, qualifier: Sequence[str]) -> Source | None:
        keys = tuple(map(key_of, qualifier))
        lower = tuple(name.lower() for name in qualifier)
        for scope in self._chain(with_siblings=True):
            if len(keys) == 1:
                found = [source for source in scope.sources if source.alias == keys[0]]
                found = found or [source for source in scope.sources if source.path[-1:] == lower]
            else:
                found = [source for source in scope.sources if _ends_alike(source.path, lower)]
            if found:
                return found[0]
        return None

    def at_position(self, position: int, qualifier: Sequence[str], node: Any) -> Value:
        """Snowflake's `$2` and DuckDB's `#2`."""
        source = self.source(qualifier) if qualifier else self.parts[0] if len(self.parts) == 1 else None
        if source and source.entry and source.entry.kind == "file" and source.entry.fields is None:
            return source.through_star(f"${position}", self.session.place(node))
        return nth_column(self.star(qualifier, node)[0], position, self.session, node)

    def lookup(self, name: str, node: Any) -> Value | None:
        """What a bare name means; None if it surely means nothing."""
        key = key_of(name)
        variable = self.session.variables.get(name.lower())
        if variable and self.session.dialect.family == "mysql":
            return variable
        possible: list[tuple[Source, Value]] = []
        for scope in self._chain():
            sure = scope._surely(name, key, node) or (
                self._not_a_column(name, node) if scope is self else None
            )
            alias = None if sure or not scope.aliases else scope.aliases.behind_columns(key)
            # Working out `CAST(a AS INT) AS a` may have shown which table has `a`.
            sure = sure or (scope._proven(key) if alias else None)
            if alias and not sure:
                sure = alias[0]
                if not alias[1]:
                    possible += scope._possibly(name, node)
            sure = sure or scope._whole_row(name, key, node)
            if sure:
                return self._among(name, possible, sure, node)
            possible += scope._possibly(name, node)
            if possible and scope.keeps_names:
                break
        if possible:
            return self._among(name, possible, None, node)
        siblings = next((scope.siblings for scope in self._chain() if scope.siblings), None)
        return siblings.lookup(name, node) if siblings else None

    def _column_by_path(self, node: exp.Expression) -> Value:
        last = node.args["this"]
        if type(last) is exp.Identifier:
            return self.path([*qualifier_of(node, self.session), self.session.dialect.name_of(last)], last)
        qualifier = qualifier_of(node, self.session)
        if type(last) is exp.Star:
            return row_of(self.star(qualifier, node)[0])
        if type(last) is exp.Parameter and last.name.isdecimal():
            return self.at_position(int(last.name), qualifier, node)
        if last.name.isdecimal() and qualifier:
            return nth_member(self.path(qualifier, node), int(last.name), self.session)
        return self.path([*qualifier, last.name or last.sql()], node)

    def _start_of_path(self, names: Sequence[str], node: Any) -> tuple[Value, Sequence[str]]:
        for length in range(min(len(names) - 1, 4), 0, -1):
            if source := self.source(names[:length]):
                if value := source.column(names[length], node):
                    return value, names[length + 1 :]
                if not self.is_listed(key_of(names[0])):
                    return self._absent(source, names[length], node), ()
        dotted = ".".join(names).lower()
        if self.is_listed(dotted):
            return self.bare(dotted, node), ()
        if record := self.session.variables.get(names[0].lower()):
            return record, names[1:]
        is_in_package = self.session.context.in_block and (
            self.session.dialect.family == "oracle" or not self._nearest_parts()
        )
        if names[-1].lower() in SEQUENCE_WORDS:
            return Value(logic=dotted), ()
        if names[0].lower() == self.session.context.routine.lower().rpartition(".")[2]:
            return self.session.variables.get(names[1].lower(), Value(logic=dotted)), names[2:]
        has_paths = self.session.dialect.family in _HAVE_STRUCT_PATHS or self.is_listed(key_of(names[0]))
        if has_paths and (value := self.lookup(names[0], node)):
            return value, names[1:]
        if is_in_package:
            return Value(logic=dotted), ()
        aliases = [source.alias for scope in self._chain() for source in scope.sources]
        doubt = diagnostics.missing_table(".".join(names[:-1]), aliases, self.session.place(node))
        return Value(logic=dotted).doubted(self.session.mistake(doubt)), ()

    def _chain(self, with_siblings: bool = False) -> list["Scope"]:
        chain = []
        scope: Scope | None = self
        while scope:
            chain.append(scope)
            if with_siblings and scope.siblings:
                chain.append(scope.siblings)
            scope = scope.outer
        return chain

    def _nearest_parts(self) -> list[Source]:
        return next((scope.parts for scope in self._chain() if scope.parts), [])

    def is_listed(self, key: str) -> bool:
        return any(part.listed_as(key) for scope in self._chain() for part in scope.parts)

    def _surely(self, name: str, key: str, node: Any) -> Value | None:
        if self.bound and key in self.bound:
            return self.bound[key]
        if self.aliases_lead and self.aliases and (value := self.aliases.ahead_of_columns(key)):
            return value
        owners = [(part, key) for part in self.parts if key in part.index]
        owners = owners or [(part, listed) for part in self.parts if (listed := part.listed_as(key))]
        values = [part.listed(listed, name, node) for part, listed in owners]
        if len(values) < 2:
            return values[0] if values else self._proven(key)
        if self.session.dialect.family == "clickhouse":
            return values[0]
        doubt = diagnostics.ambiguous_column(
            name, [part.label for part, _ in owners], self.session.place(node)
        )
        return any_of(values, self.session.mistake(doubt))

    def _proven(self, key: str) -> Value | None:
        """The column of the one open source that is known to have it: a second would make it ambiguous."""
        proven = [part.found[key] for part in self.parts if part.is_open and key in part.found]
        return proven[0] if len(proven) == 1 else None

    def _possibly(self, name: str, node: Any) -> list[tuple[Source, Value]]:
        return [
            (part, part.through_star(name, self.session.place(node))) for part in self.parts if part.is_open
        ]

    def _not_a_column(self, name: str, node: Any) -> Value | None:
        lower = name.lower()
        # Inside a query, Snowflake wants a colon before a variable, though not before a function's parameter.
        needs_colon = self.session.dialect.family == "snowflake" and not self.session.context.in_function
        if lower in self.session.variables and not (needs_colon and self.parts):
            return self.session.variables[lower]
        is_quoted = isinstance(node, exp.Identifier) and node.quoted
        if not is_quoted and is_pseudo_column(lower, self.session.dialect):
            return Value(logic=lower)
        return None

    def _whole_row(self, name: str, key: str, node: Any) -> Value | None:
        source = next((source for source in self.sources if source.alias == key), None)
        if source is None:
            return None
        if source.element or self.session.dialect.family not in _HAVE_ROW_VALUES:
            return source.element
        at = self.session.place(node)
        row = row_of(source.columns(at))
        if source.is_open and source.path:
            doubt = diagnostics.unknown_owner(name, [f"{source.label}.{name}", "its whole row"], at)
            return any_of([source.through_star(name, at), row], doubt)
        return row

    def _among(self, name: str, possible: list[tuple[Source, Value]], sure: Value | None, node: Any) -> Value:
        """The value of a name that open sources may have, and that otherwise means `sure`."""
        values = [value for _, value in possible] + ([sure] if sure else [])
        if len(values) == 1:
            if possible:
                possible[0][0].found[key_of(name)] = values[0]
            return values[0]
        if len({frozenset(edge[:3] for edge in value.inputs) for value in values}) == 1:
            return values[0]
        owners = [source.label for source, _ in possible] + (["elsewhere in the query"] if sure else [])
        return any_of(values, diagnostics.unknown_owner(name, owners, self.session.place(node)))

    def _absent(self, source: Source, name: str, node: Any) -> Value:
        if is_pseudo_column(name.lower(), self.session.dialect):
            return Value(logic=name.lower())
        return self._missing(name, [source], node)

    def _missing(self, name: str, sources: Sequence[Source], node: Any) -> Value:
        known = [spelt for source in sources for spelt in source.names()]
        doubt = diagnostics.missing_column(name, [s.label for s in sources], known, self.session.place(node))
        datasets = [dataset for source in sources for dataset in source.starred]
        return missing_from(datasets, name, self.session.mistake(doubt))


def qualifier_of(column: exp.Expression, session: Session) -> list[str]:
    parts = (column.args.get(key) for key in ("catalog", "db", "table"))
    return [
        temporary_mark(part) + part.name if temporary_mark(part) else session.dialect.name_of(part)
        for part in parts
        if part
    ]


def row_of(columns: Columns) -> Value:
    """A whole row as one struct."""
    return struct_of(dict(stored_columns(columns)))


def nth_column(columns: Columns, position: int, session: Session, node: Any) -> Value:
    """The column at a position counted from 1."""
    first_star = next((place for place, (name, _) in enumerate(columns) if name == STAR), len(columns))
    if 0 < position <= first_star:
        return columns[position - 1][1]
    at = session.place(node)
    if position > 0 and first_star < len(columns):
        return any_of(
            [value for _, value in columns[first_star:]], diagnostics.unknown_positions("A number", at)
        )
    return Value().doubted(session.mistake(diagnostics.bad_position(str(position), len(columns), at)))


def nth_member(value: Value, position: int, session: Session) -> Value:
    names = list(value.fields or (value.type.members if value.type else ()))
    is_known = 0 < position <= len(names) and STAR not in names
    return member_of(value, names[position - 1] if is_known else str(position), session)


def _ends_alike(path: tuple[str, ...], qualifier: tuple[str, ...]) -> bool:
    shared = min(len(path), len(qualifier))
    return shared > 0 and path[-shared:] == qualifier[-shared:]
