"""Which column, alias or variable a name means at one point in a query."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.diagnostics import Location
from lineagekit.model.needs import Fallback
from lineagekit.sql import diagnostics
from lineagekit.sql.builtins import SEQUENCE_WORDS, is_pseudo_column
from lineagekit.sql.dialects import Clause, key_of
from lineagekit.sql.names import temporary_mark
from lineagekit.sql.query.members import member_of, members_of, nth_member, row_of
from lineagekit.sql.query.sources import (
    Source,
    documented_among,
    inputs_without_sides,
    missing_from,
    note_fallback,
    nth_column,
)
from lineagekit.sql.query.unnamed import among_unnamed
from lineagekit.sql.state.result import Columns, Result, RowDraft, any_of
from lineagekit.sql.state.session import Session

_ONLY_FOR_ROWS = ("where", "having")
_LONGEST_QUALIFIER = 4
"""As in `server.database.schema.table`."""

_At = exp.Expression | None
"""The node at which a name is written, which gives a message its line."""
_Possible = list[tuple[Source, Value]]
"""The open sources that may have a column, each with the value that the column then has."""


class AliasMatch(NamedTuple):
    value: Value
    is_certain: bool
    """A column of the same name would make the query invalid, so no open source has one."""


class Aliases(Protocol):
    """A select list, as the other clauses see it."""

    def ahead_of_columns(self, key: str) -> Value | None:
        """The item with this alias, if in the present clause it hides a column of that name."""

    def behind_columns(self, key: str) -> AliasMatch | None:
        """The item with this alias, if the present clause may use it where no column has that name."""

    def among_outputs(self, key: str) -> Value | None:
        """The one output column of this name, if the present clause takes it for a name that tables share."""


class Scope:
    """The sources of one SELECT, inside the scopes of the queries around it."""

    def __init__(self, session: Session, outer: "Scope | None" = None) -> None:
        self.session = session
        self.outer = outer
        self.ctes: dict[str, Result] = outer.ctes if outer else session.context.ctes
        self.copies: dict[str, int] = outer.copies.copy() if outer else {}
        self.sources: list[Source] = []
        """What a qualifier can name."""
        self.parts: list[Source] = []
        """What a bare name and `*` see: the sources, with each `USING` join as one."""
        self.first_joined = 0
        """While an ON is read, the first of the parts that it joins. Those before make no name ambiguous."""
        self.bound: dict[str, Value] = {}
        """Names that hide columns, such as the `x` of `[x + 1 FOR x IN items]`."""
        self.macros: dict[str, exp.Expression] = outer.macros if outer else {}
        """ClickHouse's `WITH a + 1 AS b`."""
        self.siblings: Scope | None = None
        """DuckDB lets a subquery in FROM read the sources before it, if nothing else has the name."""
        self.keeps_names = False
        """Names here cannot sensibly belong to an outer query, as in `IN (SELECT id FROM t)`."""
        self.leading: dict[Source, tuple[str, ...]] = {}
        """The keys of a USING join, which Spark puts first in each side's `*` too."""
        self.is_shown: bool = outer is None or (outer.is_shown and outer.clause not in _ONLY_FOR_ROWS)
        """Its items may reach a stored column, and so need their text."""
        self.aliases: Aliases | None = None
        self.aliases_lead = False
        """An alias or a bound name may hide a listed column."""
        self.clause: Clause = "from"
        self.windows: dict[str, exp.Expression] = {}
        self.pinned: dict[int, Value] | None = None
        """Values to use for nodes instead of reading them, by the node's id."""
        self.expanded: list[Value] = []
        """What functions such as `explode` in the select list turn into rows."""
        self.rows = RowDraft()
        self.group_logic = self.window_logic = ""
        self.has_aggregates = False

    def add(self, source: Source) -> None:
        source.register(self.copies)
        self.sources.append(source)
        self.parts.append(source)
        self.rows.add(source.rows)

    def column(self, node: exp.Expression) -> Value:
        """The value of a Column node."""
        return self._listed_column(node) or self._column_by_path(node)

    def _listed_column(self, node: exp.Expression) -> Value | None:
        """The short way for most columns: `a` or `t.a`, listed by exactly one source of this scope.

        It gives what `_column_by_path` would, and is here only because it saves much of the reader's time.
        """
        args, dialect = node.args, self.session.dialect
        identifier = args["this"]
        if type(identifier) is not exp.Identifier or self.aliases_lead or args.get("db"):
            return None
        key = dialect.key(identifier)
        owners = []
        if qualifier := args.get("table"):
            alias = dialect.key(qualifier)
            for source in self.sources:
                if source.alias == alias:
                    owners.append(source)
        elif not (dialect.unnest_gives_items and self._item(key)):
            for part in self.parts:
                if key in part.index:
                    owners.append(part)
        if len(owners) != 1 or key not in owners[0].index:
            return None
        owner = owners[0]
        return owner.found.get(key) or owner.listed(key, dialect.name_of(identifier), identifier)

    def path(self, names: Sequence[str], node: _At) -> Value:
        """The value of `a`, `t.a`, `db.t.a`, `t.a.member` or `a.member`."""
        if len(names) == 1:
            return self.bare(names[0], node)
        value, members = self._start_of_path(names, node)
        for name in members:
            value = member_of(value, name, self.session)
        return value

    def bare(self, name: str, node: _At) -> Value:
        if value := self.lookup(name, node):
            return value
        if self.session.dialect.has_packages and (value := self.session.call_without_brackets(name, self)):
            return value
        parts = self._nearest_parts()
        if not parts and self.session.context.in_block:
            # With no table in sight, it is one of the many names that a procedural language provides.
            return Value(logic=name.lower())
        return self._missing(name, parts, node)

    def star(self, qualifier: Sequence[str], node: _At) -> tuple[Columns, tuple[str, ...]]:
        """The columns of `*` or `t.*`, and the stored datasets that they are all the columns of."""
        at = self.session.place(node)
        if not qualifier:
            columns: Columns = []
            starred: list[str] = []
            for part in self._nearest_parts():
                columns += self._columns_of(part, at)
                starred += part.starred
            return columns, tuple(starred)
        source = self.source(qualifier)
        if source is None:
            return members_of(self.path(qualifier, node), self.session, at), ()
        if source.element and self.session.dialect.unnest_gives_items:
            return members_of(source.element, self.session, at), ()
        return list(self._columns_of(source, at)), source.starred

    def _columns_of(self, source: Source, at: Location) -> Columns:
        columns = source.columns(at)
        if source not in self.leading or source.is_open:
            return columns
        ranks = {key: rank for rank, key in enumerate(self.leading[source])}
        return sorted(columns, key=lambda column: ranks.get(column[0].lower(), len(ranks)))

    def source(self, qualifier: Sequence[str]) -> Source | None:
        """The nearest source that has this alias, or else this name."""
        alias = key_of(qualifier[0]) if len(qualifier) == 1 else None
        path = tuple(name.lower() for name in qualifier)
        for scope in self._chain(with_siblings=True):
            for source in scope.sources:
                if source.alias == alias:
                    return source
            for source in scope.sources:
                if _ends_alike(source.path, path):
                    return source
        return None

    def at_position(self, position: int, qualifier: Sequence[str], node: exp.Expression) -> Value:
        """Snowflake's `$2` and DuckDB's `#2`."""
        source = None
        if qualifier:
            source = self.source(qualifier)
        elif len(self.parts) == 1:
            source = self.parts[0]
        if source and source.entry and source.entry.kind == "file" and source.entry.fields is None:
            return source.through_star(f"${position}", self.session.place(node))
        columns, _ = self.star(qualifier, node)
        return nth_column(columns, position, self.session, node)

    def lookup(self, name: str, node: _At) -> Value | None:
        """What a bare name means; None if it surely means nothing."""
        variable = self.session.variables.get(name.lower())
        if variable and self.session.dialect.variables_hide_columns:
            return variable
        key = key_of(name)
        possible: _Possible = []
        passed: list[Source] = []
        for scope in self._chain():
            if possible and scope._is_ambiguous(key):
                # A valid query can only mean a column of a nearer source.
                break
            sure, fallback = scope._meaning(name, key, node, possible, is_nearest=scope is self)
            if fallback or not sure:
                passed += scope.parts
            if sure:
                note_fallback(name, passed, fallback or "outer", self.session, node)
                return self._among(name, possible, sure, node)
            possible += scope._possibly(name, node)
            if possible and scope.keeps_names:
                break
        if possible:
            note_fallback(name, passed, "unlisted", self.session, node)
            return self._among(name, possible, None, node)
        for scope in self._chain():
            if scope.siblings:
                return scope.siblings.lookup(name, node)
        return None

    def _meaning(
        self, name: str, key: str, node: _At, possible: _Possible, *, is_nearest: bool
    ) -> tuple[Value | None, Fallback | None]:
        """What a name means in this scope alone, and what that is if a listed column would go before it."""
        if value := self._surely(name, key, node):
            return value, None
        if value := self._proven(key):
            return value, "unlisted"
        if is_nearest and (value := self._not_a_column(name, node)):
            return value, "variable"
        if value := self._alias(name, key, node, possible):
            return value, "alias"
        return self._whole_row(name, key, node), "row"

    def _alias(self, name: str, key: str, node: _At, possible: _Possible) -> Value | None:
        """The select item of this name. The open sources that may hide it are added to `possible`."""
        alias = self.aliases.behind_columns(key) if self.aliases else None
        if alias is None:
            return None
        # Working out `CAST(a AS INT) AS a` may have shown which table has `a`.
        if proven := self._proven(key):
            return proven
        if not alias.is_certain:
            possible += self._possibly(name, node)
        return alias.value

    def _column_by_path(self, node: exp.Expression) -> Value:
        last, qualifier = node.this, qualifier_of(node, self.session)
        if type(last) is exp.Identifier:
            return self.path([*qualifier, self.session.dialect.name_of(last)], last)
        if type(last) is exp.Star:
            columns, _ = self.star(qualifier, node)
            return row_of(columns)
        if type(last) is exp.Parameter and last.name.isdecimal():
            return self.at_position(int(last.name), qualifier, node)
        if last.name.isdecimal() and qualifier:
            return nth_member(self.path(qualifier, node), int(last.name), self.session)
        return self.path([*qualifier, last.name or last.sql()], node)

    def _start_of_path(self, names: Sequence[str], node: _At) -> tuple[Value, Sequence[str]]:
        """The value that the first names of a path mean, and the names of members that are left."""
        for length in range(min(len(names) - 1, _LONGEST_QUALIFIER), 0, -1):
            if source := self.source(names[:length]):
                if value := source.column(names[length], node):
                    return value, names[length + 1 :]
                if value := self._further_out(source, names[length], node):
                    return value, names[length + 1 :]
                if not self.is_listed(key_of(names[0])):
                    return self._absent(source, names[length], node), ()
        return self._start_without_table(names, node)

    def _further_out(self, nearest: Source, name: str, node: _At) -> Value | None:
        """The column of an outer query's source that has the same alias."""
        if not self.session.dialect.qualifiers_reach_outward:
            return None
        alike = (
            source for scope in self._chain() for source in scope.sources if source.alias == nearest.alias
        )
        return next(filter(None, (source.column(name, node) for source in alike)), None)

    def _start_without_table(self, names: Sequence[str], node: _At) -> tuple[Value, Sequence[str]]:
        """As `_start_of_path`, where the path begins with a variable, a sequence, a routine or a struct."""
        session, dialect = self.session, self.session.dialect
        first, dotted = names[0].lower(), ".".join(names).lower()
        if self.is_listed(dotted):
            return self.bare(dotted, node), ()
        if record := session.variables.get(first):
            return record, names[1:]
        if names[-1].lower() in SEQUENCE_WORDS:
            return Value(logic=dotted), ()
        if dialect.has_packages and (value := session.call_without_brackets(dotted, self)):
            return value, ()
        if first == session.context.routine.lower().rpartition(".")[2]:
            return session.variables.get(names[1].lower(), Value(logic=dotted)), names[2:]
        may_be_struct = dialect.has_struct_paths or self.is_listed(key_of(names[0]))
        if may_be_struct and (value := self.lookup(names[0], node)):
            return value, names[1:]
        if session.context.in_block and (dialect.has_packages or not self._nearest_parts()):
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
        for scope in self._chain():
            if scope.parts:
                return scope.parts
        return []

    def is_listed(self, key: str) -> bool:
        return any(part.listed_as(key) for scope in self._chain() for part in scope.parts)

    def _surely(self, name: str, key: str, node: _At) -> Value | None:
        if key in self.bound:
            return self.bound[key]
        if self.aliases_lead and self.aliases and (value := self.aliases.ahead_of_columns(key)):
            return value
        if self.session.dialect.unnest_gives_items and (item := self._item(key)):
            return item
        owners = self._owners(key)
        values = [part.listed(listed, name, node) for part, listed in owners]
        if not values:
            return None
        if len(values) == 1 or self.session.dialect.first_table_wins:
            return values[0]
        if self.aliases and (selected := self.aliases.among_outputs(key)):
            return selected
        labels = [part.label for part, _ in owners]
        doubt = diagnostics.ambiguous_column(name, labels, self.session.place(node))
        return any_of(values, self.session.mistake(doubt))

    def _item(self, key: str) -> Value | None:
        """The `x` of `UNNEST(a) AS x`, which hides any table's column of that name."""
        for source in self.sources:
            if source.element and source.alias == key:
                return source.column(key, None) if source.names() == [key] else source.element
        return None

    def _owners(self, key: str) -> list[tuple[Source, str]]:
        """The parts that list a column, each with its own key for it. The very same case comes first."""
        for parts in (self.parts[self.first_joined :], self.parts):
            if exact := [(part, key) for part in parts if key in part.index]:
                return exact
        return [(part, listed) for part in self.parts if (listed := part.listed_as(key))]

    def _is_ambiguous(self, key: str) -> bool:
        if self.session.dialect.first_table_wins or key in self.bound or self._item(key):
            return False
        owners = self._owners(key)
        return len(owners) > 1 or any(part.repeats and part.has_several(listed) for part, listed in owners)

    def _proven(self, key: str) -> Value | None:
        """The column of the one open source that is known to have it: a second would make it ambiguous."""
        proven = [part.found[key] for part in self.parts if part.is_open and key in part.found]
        return proven[0] if len(proven) == 1 else None

    def _possibly(self, name: str, node: _At) -> _Possible:
        return [
            (part, part.through_star(name, self.session.place(node))) for part in self.parts if part.is_open
        ]

    def _not_a_column(self, name: str, node: _At) -> Value | None:
        lower = name.lower()
        needs_colon = self.session.dialect.variables_need_colon and not self.session.context.in_function
        if lower in self.session.variables and not (needs_colon and self.parts):
            return self.session.variables[lower]
        is_quoted = isinstance(node, exp.Identifier) and node.quoted
        dialect = self.session.dialect
        if (lower in dialect.quoted_pseudo_columns) if is_quoted else is_pseudo_column(lower, dialect):
            return Value(logic=lower)
        return None

    def _whole_row(self, name: str, key: str, node: _At) -> Value | None:
        source = next((source for source in self.sources if source.alias == key), None)
        if source is None:
            return None
        if source.element or not self.session.dialect.has_row_values:
            return source.element
        at = self.session.place(node)
        row = row_of(source.columns(at))
        if source.is_open and source.path:
            doubt = diagnostics.unknown_owner(name, [f"{source.label}.{name}", "its whole row"], at)
            return any_of([source.through_star(name, at), row], doubt)
        return row

    def _among(self, name: str, possible: _Possible, sure: Value | None, node: _At) -> Value:
        """The value of a name that open sources may have, and that otherwise means `sure`."""
        if not sure and len(possible) == 1:
            # Nothing else can have the column, which proves that this source does.
            source, value = possible[0]
            source.found[key_of(name)] = value
            return value
        values = [value for _, value in possible]
        owners = [source.label for source, _ in possible]
        if sure:
            values.append(sure)
            owners.append("elsewhere in the query")
        if len(values) == 1 or len(set(map(inputs_without_sides, values))) == 1:
            return values[0]
        either = any_of(values, diagnostics.unknown_owner(name, owners, self.session.place(node)))
        # A column of an outer query counts only where no nearer source has it, and nothing says that.
        nearest = self._nearest_parts()
        return documented_among([value for part, value in possible if part in nearest], either, self.session)

    def _absent(self, source: Source, name: str, node: _At) -> Value:
        if is_pseudo_column(name.lower(), self.session.dialect):
            return Value(logic=name.lower())
        return self._missing(name, [source], node)

    def _missing(self, name: str, sources: Sequence[Source], node: _At) -> Value:
        if unnamed := among_unnamed(name, sources, self.session, node):
            return unnamed
        known = [spelt for source in sources for spelt in source.names()]
        labels = [source.label for source in sources]
        doubt = diagnostics.missing_column(name, labels, known, self.session.place(node))
        datasets = [dataset for source in sources for dataset in source.starred]
        return missing_from(datasets, name, self.session.mistake(doubt))


def qualifier_of(column: exp.Expression, session: Session) -> list[str]:
    names = []
    for key in ("catalog", "db", "table"):
        if part := column.args.get(key):
            mark = temporary_mark(part)
            names.append(mark + part.name if mark else session.dialect.name_of(part))
    return names


def _ends_alike(path: tuple[str, ...], qualifier: tuple[str, ...]) -> bool:
    shared = min(len(path), len(qualifier))
    return shared > 0 and path[-shared:] == qualifier[-shared:]
