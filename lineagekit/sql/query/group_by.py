"""GROUP BY."""

from sqlglot import exp

from lineagekit.model.wording import words
from lineagekit.sql.expressions import ExpressionVisitor, value_of
from lineagekit.sql.query.projections import SelectList, is_position, is_word
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.table_functions.calls import function_name
from lineagekit.sql.state.explaining import step_of

_GROUPS_OF_KEYS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Tuple)
_MODIFIERS = ("rollup", "cube", "grouping_sets", "totals", "all")
_TIME_WINDOWS = words("window session_window")
"""Grouping by one of these gives Spark's select list a struct of that name."""


def group_by(group: exp.Expression, scope: Scope, items: SelectList) -> None:
    items.enter("group")
    dialect = scope.session.dialect
    visitor = ExpressionVisitor(scope)
    stack = visitor.open(group)[::-1]
    says_all = len(stack) == 1 and is_word(stack[0], dialect.group_by_all_word)
    if says_all or group.args.get("all"):
        scope.rows.decide("group_by", items.not_aggregated())
        stack = []
    while stack:
        key = stack.pop()
        if type(key) is exp.Column:
            items.group_keys.add(dialect.key(key.this))
            visitor.take(scope.column(key), key, "identity")
        elif type(key) is exp.Paren:
            stack.append(key.this)
        elif type(key) in _GROUPS_OF_KEYS:
            stack += reversed(visitor.open(key))
        elif is_position(key) and not dialect.group_by_numbers_are_constants:
            visitor.take(items.numbered(key), key, "identity")
        elif dialect.has_time_windows and function_name(key) in _TIME_WINDOWS:
            window = value_of(key, scope)
            scope.bound[function_name(key)] = window
            visitor.take(window, key, "identity")
        else:
            visitor.read(key, "identity")
    visitor.decide_rows("group_by")
    if group.expressions and not any(map(group.args.get, _MODIFIERS)):
        visitor.explain_rows("group_by", "GROUP BY", group.expressions)
    else:
        scope.rows.work.append(step_of(group, "group_by", visitor.uses(), scope.session))
