"""The items of a SELECT, each worked out once, when the first clause needs it."""

import re

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import Clause, Implied, key_of
from lineagekit.sql.dialects.dialect import LATE_CLAUSES
from lineagekit.sql.expressions import described, is_aggregate, unaliased, value_of
from lineagekit.sql.expressions.references import keyword_as_column
from lineagekit.sql.query.scope import AliasMatch, Scope
from lineagekit.sql.query.sources import nth_column
from lineagekit.sql.query.stars import expand_star, is_star
from lineagekit.sql.query.table_functions.calls import function_name, generated_columns, is_generator
from lineagekit.sql.state.explaining import written_as
from lineagekit.sql.state.result import Columns, any_of, is_open, values_of

_BEFORE_AGGREGATION = ("from", "where", "group", "aggregate")
"""The clauses that cannot use an aggregate."""


class SelectList:
    def __init__(self, items: list[exp.Expression], scope: Scope) -> None:
        self._scope, self._dialect = scope, scope.session.dialect
        if self._dialect.equals_sign_gives_alias:
            items = [_with_plain_alias(item) for item in items]
        self._items = items
        self._columns: list[Columns | None] = [None] * len(items)
        """The columns of each item that has been worked out."""
        self._indexes: dict[str, int] | None = None
        self._working: list[int | str] = []
        """The items (by index) and macros (by key) that are being worked out. None may use itself."""
        self._may_repeat = self._dialect.has_columns_expression and scope.session.statement.mentions_columns
        self.group_keys: set[str] = set()
        self.starred: tuple[str, ...] = ()
        scope.aliases, scope.clause = self, "from"

    def enter(self, clause: Clause) -> None:
        if self._indexes and self._scope.clause == "from":
            # An alias in a join's condition was worked out before all sources were there.
            self._columns = [None] * len(self._items)
        self._scope.clause = clause
        self._scope.aliases_lead = clause in self._dialect.aliases_hide_columns_in

    def columns(self) -> Columns:
        self.enter("select")
        columns: Columns = []
        for index, known in enumerate(self._columns):
            columns += self._work_out(index) if known is None else known
        return columns

    def named(self, key: str) -> Value | None:
        """The item that has this output name."""
        index = self._usable_index(key)
        if index is not None:
            return self._value_at(index)
        return self._in_a_star(key) if self._scope.clause == "order" else None

    def _in_a_star(self, key: str) -> Value | None:
        """The columns of `a.*` are output names too, so `ORDER BY id` needs no table before it."""
        stars = [
            index for index, item in enumerate(self._items) if is_star(item) and index not in self._working
        ]
        found = [value for index in stars for name, value in self._columns_at(index) if key_of(name) == key]
        if self._dialect.repeated_columns_are_numbered:
            found = found[:1]
        return found[0] if len({value.logic for value in found}) == 1 else None

    def among_outputs(self, key: str) -> Value | None:
        clause = self._scope.clause
        if clause not in LATE_CLAUSES or not self._dialect.outputs_settle_shared_names:
            return None
        index = self._usable_index(key)
        return self._in_a_star(key) if index is None else self._value_at(index)

    def in_an_open_star(self, key: str, node: exp.Expression) -> Value | None:
        """`ORDER BY k` after `SELECT a.*`, where only a table that is not selected is known to have `k`."""
        scope = self._scope
        qualifiers = [item.table for item in self._items if type(item) is exp.Column and is_star(item)]
        starred = [source for name in qualifiers if (source := scope.source([name])) and source.is_open]
        if not starred or not any(part.listed_as(key) for part in scope.parts):
            return None
        if any(type(item) is exp.Star for item in self._items):
            return None
        if shown := [source.found[key] for source in starred if key in source.found]:
            return shown[0]
        at = scope.session.place(node)
        values = [scope.column(node), *(source.through_star(node.name, at) for source in starred)]
        return any_of(values, diagnostics.unknown_owner(node.name, [part.label for part in scope.parts], at))

    def numbered(self, node: exp.Expression) -> Value:
        """The item that `GROUP BY 2` means."""
        position = int(node.name)
        if 0 < position <= len(self._items) and not any(map(self._is_many, self._items[:position])):
            return self._value_at(position - 1)
        columns: Columns = []
        for index, item in enumerate(self._items):
            may_be_meant = len(columns) + 1 == position or is_open(columns)
            if may_be_meant or self._is_many(item):
                columns += self._columns_at(index)
            else:
                # It may be an aggregate, which cannot be worked out before the grouping is.
                columns.append(("", Value()))
        return nth_column(columns, position, self._scope.session, node)

    def not_aggregated(self) -> list[Value]:
        """What `GROUP BY ALL` groups by."""
        indexes = [index for index in range(len(self._items)) if not self._is_aggregated(index)]
        values = []
        for index in indexes:
            values += values_of(self._columns_at(index))
        return values

    def ahead_of_columns(self, key: str) -> Value | None:
        if self._dialect.aliases_are_macros:
            return self._macro(key)
        clause = self._scope.clause
        if clause not in self._dialect.aliases_hide_columns_in:
            return None
        if clause == "having" and key in self.group_keys:
            return None
        return self.named(key)

    def _macro(self, key: str) -> Value | None:
        scope = self._scope
        index = self._usable_index(key)
        if index is not None and type(self._items[index]) is exp.Alias:
            return self._value_at(index)
        if key not in scope.macros or key in self._working:
            return None
        self._working.append(key)
        scope.session.statement.rereading += 1
        value = described(scope.macros[key], scope)
        scope.session.statement.rereading -= 1
        self._working.pop()
        return value

    def behind_columns(self, key: str) -> AliasMatch | None:
        clause = self._scope.clause
        if clause not in self._dialect.aliases_visible_in:
            return None
        index = self._usable_index(key)
        if index is None:
            return None
        if type(self._items[index]) is not exp.Alias:
            if clause not in ("group", "having", "order") or self._is_aggregated(index):
                return None
            return AliasMatch(self._value_at(index), is_certain=True)
        if clause == "select":
            if not self._is_before_present_item(index):
                return None
            return AliasMatch(self._value_at(index), is_certain=False)
        is_aggregated = self._is_aggregated(index)
        if is_aggregated and clause in _BEFORE_AGGREGATION:
            return None
        if clause == "from" and any(part.is_open for part in self._scope.parts):
            return None
        return AliasMatch(self._value_at(index), is_certain=is_aggregated or clause == "group")

    def _is_before_present_item(self, index: int) -> bool:
        if not self._working:
            return True
        present = self._working[-1]
        return isinstance(present, int) and index < present

    def _usable_index(self, key: str) -> int | None:
        index = self._index_of(key)
        return None if index in self._working else index

    def _index_of(self, key: str) -> int | None:
        if self._indexes is None:
            self._indexes = {}
            for index, item in enumerate(self._items):
                name = self._name(item)
                if type(item) is exp.Alias or (name and not self._is_many(item)):
                    self._indexes.setdefault(key_of(name), index)
        return self._indexes.get(key)

    def _value_at(self, index: int) -> Value:
        _, value = self._columns_at(index)[0]
        return value

    def _columns_at(self, index: int) -> Columns:
        """The columns of one item, read as the select list would read them, whichever clause asks."""
        known = self._columns[index]
        if known is not None:
            return known
        scope, session = self._scope, self._scope.session
        clause, aliases_lead, rereading = scope.clause, scope.aliases_lead, session.statement.rereading
        scope.clause = "select"
        scope.aliases_lead = "select" in self._dialect.aliases_hide_columns_in
        if clause == "from":
            session.statement.rereading += 1
        columns = self._work_out(index)
        scope.clause, scope.aliases_lead, session.statement.rereading = clause, aliases_lead, rereading
        return columns

    def _work_out(self, index: int) -> Columns:
        item, scope = self._items[index], self._scope
        self._working.append(index)
        if self._is_many(item):
            columns = self._many(item)
        elif type(item) is exp.Alias:
            columns = [(self._name(item), described(item.this, scope, item.args["alias"]))]
        else:
            columns = [(self._name(item), described(item, scope))]
        self._working.pop()
        self._columns[index] = columns
        return columns

    def _is_many(self, item: exp.Expression) -> bool:
        if type(item) is not exp.Alias and (is_star(item) or is_generator(item)):
            return True
        return self._may_repeat and bool(_repeated_over(item))

    def _many(self, item: exp.Expression) -> Columns:
        if is_star(item):
            result = expand_star(item, self._scope)
            self.starred += result.starred
            return result.columns
        if is_generator(item):
            return generated_columns(item, self._scope)
        return self._repeated(item)

    def _name(self, item: exp.Expression) -> str:
        """The name of an item's column; empty if it has none."""
        dialect = self._dialect
        if type(item) is exp.Alias:
            return dialect.name_of(item.args["alias"])
        while type(item) is exp.Paren or (type(item) is exp.Cast and dialect.casts_keep_names):
            item = item.this
        if type(item) is exp.Column:
            return self._name_if_identifier(item.this)
        if name := keyword_as_column(item, self._scope):
            return name
        if dialect.functions_name_columns and (name := self._implied_name(item)):
            return Implied(name)
        return self._name_if_identifier(item.expression) if type(item) is exp.Dot else ""

    def _implied_name(self, item: exp.Expression) -> str:
        """A call goes by its function, and a subquery by what it selects."""
        while type(item) in (exp.Window, exp.Filter, exp.WithinGroup):
            item = item.this
        if type(item) is exp.Subquery and type(item.this) is exp.Select and item.this.expressions:
            return self._name(item.this.expressions[0])
        is_call = isinstance(item, exp.Func) and not isinstance(item, exp.Binary)
        return function_name(item) if is_call else ""

    def _name_if_identifier(self, node: exp.Expression) -> str:
        return self._dialect.name_of(node) if type(node) is exp.Identifier else ""

    def _repeated(self, item: exp.Expression) -> Columns:
        """`MAX(COLUMNS(*))`: the item once for each column."""
        scope, choices = self._scope, _repeated_over(item)
        pattern = choices[0].this.name if choices[0].this.is_string else ".*"
        pinned, columns = scope.pinned, []
        for name, value in expand_star(choices[0], scope).columns:
            scope.pinned = dict.fromkeys(map(id, choices), value)
            result = value_of(unaliased(item), scope)
            label = _substituted(item.alias, pattern, name) if item.alias and name != STAR else name
            columns.append((label, result))
        scope.pinned = pinned
        statement = scope.session.statement
        expression = item.this if isinstance(item, exp.Alias) else item
        line, text = statement.line_of(item), statement.text_of(expression.copy())
        return [(name, written_as(value, text, line, scope.session)) for name, value in columns]

    def _is_aggregated(self, index: int) -> bool:
        for node in self._items[index].walk(prune=_is_query):
            if is_aggregate(node):
                return True
            if type(node) is exp.Column and self._is_alias_of_aggregate(node, before=index):
                return True
        return False

    def _is_alias_of_aggregate(self, column: exp.Column, before: int) -> bool:
        if column.table:
            return False
        key = self._dialect.key(column.this)
        index = self._index_of(key)
        if index is None or index >= before or self._scope.is_listed(key):
            return False
        return self._is_aggregated(index)


def is_position(key: exp.Expression) -> bool:
    """Whether a key of GROUP BY or ORDER BY is a number, which may mean an item."""
    return type(key) is exp.Literal and not key.is_string and str(key.this).isdecimal()


def is_word(key: exp.Expression, word: str) -> bool:
    """Whether a key of GROUP BY or ORDER BY is a keyword such as ALL, which sqlglot takes for a name."""
    named = key.this if type(key) is exp.Column else key
    if type(named) not in (exp.Identifier, exp.Var) or named.args.get("quoted"):
        return False
    return bool(named.name.upper() == word)


def _is_query(node: object) -> bool:
    return isinstance(node, exp.Query)


def _with_plain_alias(item: exp.Expression) -> exp.Expression:
    """T-SQL's `'a' = b` and `a = (SELECT ...)`, which sqlglot does not parse as aliases."""
    if type(item) is exp.EQ and item.this.is_string:
        return exp.Alias(this=item.expression, alias=exp.Identifier(this=item.this.name, quoted=True))
    if type(item) is exp.Subquery and (alias := item.args.get("alias")):
        return exp.Alias(this=item, alias=alias if type(alias) is exp.Identifier else alias.this)
    return item


def _repeated_over(item: exp.Expression) -> list[exp.Expression]:
    nodes = item.walk(prune=_is_query)
    return [node for node in nodes if type(node) is exp.Columns and not node.args.get("unpack")]


def _substituted(alias: str, pattern: str, name: str) -> str:
    r"""The name that the alias `'max_\0'` or `'\1'` gives a column."""
    try:
        found = re.search(pattern, name)
    except re.error:
        found = None
    groups = [name, *(found.groups("") if found else ())]
    return re.sub(r"\\(\d)", lambda number: groups[min(int(number[1]), len(groups) - 1)], alias)
