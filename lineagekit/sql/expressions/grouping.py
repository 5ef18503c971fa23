"""Columns that a grouped query selects although it neither groups by them nor aggregates them."""

from collections.abc import Iterator

from sqlglot import exp

from lineagekit.model.build.needs.judge import Noted
from lineagekit.model.needs import Need
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import Source

_ROW_BY_ROW = frozenset([
    exp.Alias, exp.Paren, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.DPipe, exp.Cast, exp.Case, exp.If,
    exp.Coalesce, exp.Round, exp.Upper, exp.Lower, exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE,
])  # fmt: skip
"""Any other call may be an aggregate in some dialect, so what is inside it is not judged."""
_PLAIN_AGGREGATES = (exp.Sum, exp.Count, exp.Avg, exp.Min, exp.Max)


def note_ungrouped(select: exp.Expression, scope: Scope) -> None:
    """It errs towards silence: a name that stands anywhere in a key counts as grouped."""
    session, group, items = scope.session, select.args.get("group"), select.expressions
    if session.dialect.selects_ungrouped == "any":
        return
    keys = group.args.get("expressions") or () if group else ()
    named = {key.name.lower() for key in keys if type(key) is exp.Column}
    suspects = [column for column in _bare_columns(items) if column.name.lower() not in named]
    if not suspects or (grouped := _grouped_names(group, items)) is None:
        return
    for column in suspects:
        is_grouped = any(part.name.lower() in grouped for part in column.parts)
        if not is_grouped and (source := _source_of(column, scope)):
            may_follow_key = group and source.entry and session.dialect.selects_ungrouped == "by key"
            detail = f"`{column.name}` is neither in GROUP BY nor inside an aggregate."
            need = Need("validity", None, column.name, False, detail, line=session.place(column).line)
            session.need_in_the_end(Noted(need, unless_keyed=source.label if may_follow_key else ""))


def _bare_columns(items: list[exp.Expression]) -> Iterator[exp.Column]:
    waiting = list(items)
    while waiting:
        node = waiting.pop()
        if type(node) is exp.Column:
            yield node
        elif type(node) in _ROW_BY_ROW:
            waiting += node.iter_expressions()


def _grouped_names(group: exp.Expression | None, items: list[exp.Expression]) -> set[str] | None:
    """None where the rule does not apply, or cannot be checked."""
    if group is None:
        calls = (call for item in items for call in item.find_all(*_PLAIN_AGGREGATES))
        is_aggregated = any(call.find_ancestor(exp.Window, exp.Select) is items[0].parent for call in calls)
        return set() if is_aggregated else None
    names = {node.name.lower() for node in group.find_all(exp.Column, exp.Literal, exp.Var)}
    if group.args.get("all") or names & {"all", "auto"} or any(item.is_star for item in items):
        return None
    for position, item in enumerate(items, 1):
        if str(position) in names or item.alias.lower() in names:
            names.update(column.name.lower() for column in item.find_all(exp.Column))
    return names


def _source_of(column: exp.Column, scope: Scope) -> Source | None:
    """None for an alias, a variable or an outer query's column."""
    dialect, qualifier = scope.session.dialect, column.args.get("table")
    key = dialect.key(column.this)
    meant = (source for source in scope.sources if not qualifier or source.alias == dialect.key(qualifier))
    return next((source for source in meant if key in source.found), None)
