"""MERGE."""

from copy import copy
from typing import Any

from sqlglot import exp

from lineagekit.sql.expressions import decide_rows, described
from lineagekit.sql.query.from_clause import bind_from
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import (
    Source,
)
from lineagekit.sql.state.result import Columns, Result
from lineagekit.sql.statements.assignments import set_columns
from lineagekit.sql.statements.returning import returned
from lineagekit.sql.statements.targets import ChangedTables, Target


def read_merge(node: Any, outer: Scope) -> Result:
    scope, args = Scope(outer.session, outer), node.args
    join = exp.Join(this=args["using"], on=args.get("on"), using=args.get("using_cond"), kind="INNER")
    bind_from(scope, node.this, [join])
    main, *sources = scope.sources
    changed = ChangedTables(scope)
    target = changed.table(main)
    for when in args["whens"].expressions:
        seen = scope.sources if when.args.get("matched") else [main] if when.args.get("source") else sources
        branch = copy(scope)
        branch.parts = scope.parts if seen is scope.sources else seen
        action = when.args["then"]
        if scope.session.dialect.family == "oracle" and type(action) is exp.Var:
            _see_new_values(branch, target)
        scope.rows.logic.append(f"when {when.args.get('matched')} {when.args.get('source')} {action.key}")
        for condition in filter(None, [when.args.get("condition"), action.args.get("where")]):
            decide_rows(branch, "filter", condition)
        if type(action) is exp.Var:
            scope.rows.logic.append(action.name.upper())
        else:
            _merge_action(action, target, sources, changed, branch)
    changed.store("merge")
    return returned(node, target, scope)


def _see_new_values(scope: Scope, target: Target) -> None:
    """Oracle's DELETE WHERE judges the row as the UPDATE before it has left it."""
    updated = copy(scope.sources[0])
    for name, value in target.values.items():
        updated.overrule(name, value)
    scope.sources, scope.parts = [updated, *scope.sources[1:]], [updated, *scope.parts[1:]]


def _merge_action(
    action: Any, target: Target, sources: list[Source], changed: ChangedTables, scope: Scope
) -> None:
    at = scope.session.place(action)
    items = action.args.get("expressions") if type(action) is exp.Update else action.this
    items = items if type(items) is list else [items] if items else []
    if type(action) is exp.Update and items and not items[0].is_star:
        set_columns(items, scope.sources[0], changed, scope)
        return
    listed = items[0].expressions if items and type(items[0]) is exp.Tuple else []
    if [name.sql().upper() for name in listed] == ["DEFAULT"]:
        return
    if values := action.args.get("expression"):
        cells = values.expressions if type(values) is exp.Tuple else []
        target.put_by_position([("", described(cell, scope)) for cell in cells], listed) if cells else None
        return
    whole: Columns = [column for source in sources for column in source.columns(at)]
    if items and items[0].is_star:
        left_out = {column.name.lower() for column in items[0].args.get("except_") or ()}
        kept = [column for column in whole if column[0].lower() not in left_out]
        target.put_by_name(Result(kept), skip_others=True)
    else:
        target.put_by_position(whole, listed)
