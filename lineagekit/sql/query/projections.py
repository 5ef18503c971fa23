"""The items of a SELECT, each worked out once, when the first clause needs it."""

import re
from functools import cache
from typing import Any, get_args

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR
from lineagekit.model.wording import words
from lineagekit.sql.dialects import Implied, key_of
from lineagekit.sql.expressions import described, is_aggregate, value_of
from lineagekit.sql.expressions.subqueries import BARE_WORDS, word_as_column
from lineagekit.sql.query.scope import Clause, Scope, nth_column
from lineagekit.sql.query.stars import expand_star, is_star
from lineagekit.sql.query.table_functions.calls import function_name, generated_columns, is_generator
from lineagekit.sql.state.result import Columns

_LATERAL = words("clickhouse duckdb exasol redshift snowflake teradata") | {""}
_SEE_ALIASES: dict[Clause, frozenset[str]] = {
    "select": _LATERAL | {"spark"},
    "from": words("snowflake sqlite"),
    "where": _LATERAL | {"sqlite"},
    "aggregate": _LATERAL | words("bigquery hive mysql spark sqlite trino oracle"),
}
"""The dialects in which a clause may use an alias that no column hides. Later clauses always may."""
_NEVER_SEE_ALIASES = {("postgres", "order"), ("tsql", "order"), ("tsql", "group")} | {
    (family, "having") for family in ("postgres", "tsql", "trino")
}
_PREFER_ALIASES: dict[Clause, frozenset[str]] = {
    "group": words("bigquery"),
    "having": _LATERAL | words("bigquery hive mysql spark sqlite"),
    "qualify": words("bigquery"),
    "order": words("bigquery hive oracle snowflake spark trino"),
}
_NAME_CASTS = words("postgres redshift spark")


@cache
def led_by_aliases(family: str) -> frozenset[Clause]:
    """The clauses in which a select item's alias hides a column of the same name."""
    if family == "clickhouse":
        return frozenset(get_args(Clause)) - {"from"}
    return frozenset(clause for clause, families in _PREFER_ALIASES.items() if family in families)


class SelectList:
    def __init__(self, items: list[exp.Expression], scope: Scope) -> None:
        self._scope, self._dialect = scope, scope.session.dialect
        self._items = list(map(_with_plain_alias, items)) if self._dialect.family == "tsql" else items
        self._columns: list[Columns | None] = [None] * len(items)
        self._places: dict[str, int] | None = None
        self._working: list[int | str] = []
        self._may_repeat = (
            self._dialect.family in ("duckdb", "clickhouse") and scope.session.statement.mentions_columns
        )
        self._led_by_aliases = led_by_aliases(self._dialect.family)
        self.group_keys: set[str] = set()
        self.starred: tuple[str, ...] = ()
        scope.aliases, scope.clause = self, "from"

    def enter(self, clause: Clause) -> None:
        if self._places and self._scope.clause == "from":
            # An alias in a join's condition was worked out before all sources were there.
            self._columns = [None] * len(self._items)
        self._scope.clause = clause
        self._scope.aliases_lead = clause in self._led_by_aliases

    def columns(self) -> Columns:
        self.enter("select")
        columns: Columns = []
        for place, known in enumerate(self._columns):
            columns += self._work_out(place) if known is None else known
        return columns

    def named(self, key: str) -> Value | None:
        """The item that has this output name."""
        place = self._place_of(key) if self._places is None else self._places.get(key)
        return None if place is None or place in self._working else self._at(place)[0][1]

    def numbered(self, node: exp.Expression) -> Value:
        """The item that `GROUP BY 2` means."""
        position = int(node.name)
        if 0 < position <= len(self._items) and not any(map(self._is_many, self._items[:position])):
            return self._at(position - 1)[0][1]
        columns: Columns = []
        for place, item in enumerate(self._items):
            is_needed = (
                self._is_many(item) or len(columns) + 1 == position or any(c[0] == STAR for c in columns)
            )
            columns += self._at(place) if is_needed else [("", Value())]
        return nth_column(columns, position, self._scope.session, node)

    def not_aggregated(self) -> list[Value]:
        """What `GROUP BY ALL` groups by."""
        places = [place for place in range(len(self._items)) if not self._is_aggregated(place)]
        return [value for place in places for _, value in self._at(place)]

    def ahead_of_columns(self, key: str) -> Value | None:
        clause, macros = self._scope.clause, self._scope.macros
        if self._dialect.family != "clickhouse":
            is_ahead = self._dialect.family in _PREFER_ALIASES.get(clause, ())
            return (
                self.named(key) if is_ahead and not (clause == "having" and key in self.group_keys) else None
            )
        place = self._place_of(key)
        if place is not None and type(self._items[place]) is exp.Alias and place not in self._working:
            return self._at(place)[0][1]
        if not macros or key not in macros or key in self._working:
            return None
        self._working.append(key)
        self._scope.session.statement.rereading += 1
        value = described(macros[key], self._scope)
        self._scope.session.statement.rereading -= 1
        self._working.pop()
        return value

    def behind_columns(self, key: str) -> tuple[Value, bool] | None:
        clause, family = self._scope.clause, self._dialect.family
        if (family, clause) in _NEVER_SEE_ALIASES or family not in _SEE_ALIASES.get(clause, (family,)):
            return None
        place = self._place_of(key)
        if place is None or place in self._working:
            return None
        if type(self._items[place]) is not exp.Alias:
            if self._is_aggregated(place):
                return None
            return (self._at(place)[0][1], True) if clause in ("group", "having", "order") else None
        if clause == "select":
            current = self._working[-1] if self._working else len(self._items)
            return (self._at(place)[0][1], False) if isinstance(current, int) and place < current else None
        is_aggregated = self._is_aggregated(place)
        if is_aggregated and clause in ("from", "where", "group", "aggregate"):
            return None
        if clause == "from" and any(part.is_open for part in self._scope.parts):
            return None
        return self._at(place)[0][1], is_aggregated or clause == "group"

    def _place_of(self, key: str) -> int | None:
        if self._places is None:
            self._places = {}
            for place, item in enumerate(self._items):
                named = item.args.get("alias") if type(item) is exp.Alias else item.args.get("this")
                if type(named) is exp.Identifier and type(item) in (exp.Alias, exp.Column):
                    self._places.setdefault(self._dialect.key(named), place)
                elif (name := self._name(item)) and not self._is_many(item):
                    self._places.setdefault(key_of(name), place)
        return self._places.get(key)

    def _at(self, place: int) -> Columns:
        if (known := self._columns[place]) is not None:
            return known
        scope = self._scope
        clause, leads = scope.clause, scope.aliases_lead
        scope.clause, scope.aliases_lead = "select", self._dialect.family == "clickhouse"
        scope.session.statement.rereading += clause == "from"
        columns = self._work_out(place)
        scope.session.statement.rereading -= clause == "from"
        scope.clause, scope.aliases_lead = clause, leads
        return columns

    def _work_out(self, place: int) -> Columns:
        item, scope = self._items[place], self._scope
        self._working.append(place)
        cls, args = type(item), item.args
        if cls is exp.Column and type(name := args["this"]) is exp.Identifier:
            columns = [(self._dialect.name_of(name), described(item, scope))]
        elif cls is exp.Alias and not (self._may_repeat and self._is_many(item)):
            columns = [(self._dialect.name_of(args["alias"]), described(args["this"], scope, args["alias"]))]
        elif not self._is_many(item):
            columns = [(self._name(item), described(item, scope))]
        elif is_star(item):
            columns, _, starred = expand_star(item, scope)
            self.starred += starred
        elif is_generator(item):
            columns = generated_columns(item, scope)
        else:
            columns = self._repeated(item)
        self._working.pop()
        self._columns[place] = columns
        return columns

    def _is_many(self, item: exp.Expression) -> bool:
        if type(item) is not exp.Alias and (is_star(item) or is_generator(item)):
            return True
        return self._may_repeat and bool(_repeated_over(item))

    def _name(self, item: Any) -> str:
        if type(item) is exp.Alias:
            return self._dialect.name_of(item.args["alias"])
        while type(item) is exp.Paren or (type(item) is exp.Cast and self._dialect.family in _NAME_CASTS):
            item = item.this
        if type(item).__name__ in BARE_WORDS and (name := word_as_column(item, self._scope)):
            return name
        if self._dialect.family in ("postgres", "redshift"):
            while type(item) in (exp.Window, exp.Filter, exp.WithinGroup):
                item = item.this
            if isinstance(item, exp.Func) and not isinstance(item, exp.Binary):
                return Implied(function_name(item))
        named = (
            item.args["this"]
            if type(item) is exp.Column
            else item.expression
            if type(item) is exp.Dot
            else None
        )
        return self._dialect.name_of(named) if type(named) is exp.Identifier else ""

    def _repeated(self, item: exp.Expression) -> Columns:
        """`MAX(COLUMNS(*))`: the item once for each column."""
        scope, choices = self._scope, _repeated_over(item)
        pattern = choices[0].this.name if choices[0].this.is_string else ".*"
        pinned, columns = scope.pinned, []
        for name, value in expand_star(choices[0], scope).columns:
            scope.pinned = dict.fromkeys(map(id, choices), value)
            result = value_of(item.unalias(), scope)
            label = _substituted(item.alias, pattern, name) if item.alias and name != STAR else name
            columns.append((label, result))
        scope.pinned = pinned
        line, text = (
            scope.session.statement.line_of(item),
            scope.session.statement.text_of(item.unalias().copy()),
        )
        return [(name, value.placed(text, line)) for name, value in columns]

    def _is_aggregated(self, place: int) -> bool:
        for node in self._items[place].walk(prune=lambda node: isinstance(node, exp.Query)):
            if is_aggregate(node):
                return True
            if type(node) is exp.Column and not node.table:
                key = self._dialect.key(node.this)
                earlier = self._place_of(key)
                is_alias = earlier is not None and earlier < place and not self._scope.is_listed(key)
                if earlier is not None and is_alias and self._is_aggregated(earlier):
                    return True
        return False


def _with_plain_alias(item: exp.Expression) -> exp.Expression:
    """T-SQL's `'a' = b` and `a = (SELECT ...)`, which sqlglot does not parse as aliases."""
    if type(item) is exp.EQ and item.this.is_string:
        return exp.Alias(this=item.expression, alias=exp.Identifier(this=item.this.name, quoted=True))
    if type(item) is exp.Subquery and (alias := item.args.get("alias")):
        return exp.Alias(this=item, alias=alias if type(alias) is exp.Identifier else alias.this)
    return item


def _repeated_over(item: exp.Expression) -> list[exp.Expression]:
    nodes = item.walk(prune=lambda node: isinstance(node, exp.Query))
    return [node for node in nodes if type(node) is exp.Columns and not node.args.get("unpack")]


def _substituted(alias: str, pattern: str, name: str) -> str:
    r"""The name that the alias `'max_\0'` or `'\1'` gives a column."""
    try:
        found = re.search(pattern, name)
    except re.error:
        found = None
    groups = [name, *(found.groups("") if found else ())]
    return re.sub(r"\\(\d)", lambda number: groups[min(int(number[1]), len(groups) - 1)], alias)
