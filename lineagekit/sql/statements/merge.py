"""MERGE."""

from copy import copy

from sqlglot import exp

from lineagekit.sql.expressions import decide_rows, described
from lineagekit.sql.query.from_clause import bind_from
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.state.explaining import step
from lineagekit.sql.state.result import Columns, Result
from lineagekit.sql.statements.assignments import set_columns
from lineagekit.sql.statements.returning import returned
from lineagekit.sql.statements.targets import ChangedTables, Target


def read_merge(node: exp.Merge, outer: Scope) -> Result:
    scope, args = Scope(outer.session, outer), node.args
    join = exp.Join(this=args["using"], on=args.get("on"), using=args.get("using_cond"), kind="INNER")
    bind_from(scope, node.this, [join])
    changed = ChangedTables(scope)
    target = changed.table(scope.sources[0])
    for when in args["whens"].expressions:
        _read_when(when, target, changed, scope)
    changed.store("merge")
    return returned(node, target, scope)


def _read_when(when: exp.When, target: Target, changed: ChangedTables, scope: Scope) -> None:
    is_matched, is_by_source = when.args.get("matched"), when.args.get("source")
    action = when.args["then"]
    # sqlglot keeps DELETE and DO NOTHING as mere words.
    is_word = type(action) is exp.Var
    branch = copy(scope)
    if not is_matched:
        # Only one side has a row, so a bare name means a column of that side.
        branch.parts = scope.sources[:1] if is_by_source else scope.sources[1:]
    if is_word and scope.session.dialect.merge_deletes_after_updating:
        _see_new_values(branch, target)
    scope.rows.logic.append(f"when {is_matched} {is_by_source} {action.key}")
    conditions = [each for each in (when.args.get("condition"), action.args.get("where")) if each]
    matching = "MATCHED" if is_matched else "NOT MATCHED BY SOURCE" if is_by_source else "NOT MATCHED"
    heading = f"{(action.name if is_word else action.key).upper()} WHEN {matching}"
    for condition in conditions:
        decide_rows(branch, "filter", f"{heading} AND", condition)
    if not conditions:
        scope.rows.work.append(
            step(scope.session, "filter", heading, scope.session.statement.line_of(action))
        )
    if is_word:
        scope.rows.logic.append(action.name.upper())
        return
    with scope.session.statement.inside(heading):
        _read_action(action, target, changed, branch)


def _see_new_values(scope: Scope, target: Target) -> None:
    updated = copy(scope.sources[0])
    for name, value in target.values.items():
        updated.overrule(name, value)
    scope.sources, scope.parts = [updated, *scope.sources[1:]], [updated, *scope.parts[1:]]


def _read_action(action: exp.Expression, target: Target, changed: ChangedTables, scope: Scope) -> None:
    """The UPDATE or the INSERT after THEN."""
    items = _items_of(action)
    first = items[0] if items else None
    if first is None:
        _insert(action, [], target, scope)
    elif first.is_star and not action.expression:
        _copy_by_name(first, action, target, scope)
    elif type(action) is exp.Update:
        set_columns(items, scope.sources[0], changed, scope)
    else:
        _insert(action, first.expressions if type(first) is exp.Tuple else [], target, scope)


def _insert(action: exp.Expression, listed: list[exp.Expression], target: Target, scope: Scope) -> None:
    if [name.sql().upper() for name in listed] == ["DEFAULT"]:
        return
    values = action.expression
    if not values:
        target.put_by_position(_source_row(action, scope), listed)
    elif type(values) is exp.Tuple and values.expressions:
        target.put_by_position([("", described(cell, scope)) for cell in values.expressions], listed)


def _copy_by_name(star: exp.Expression, action: exp.Expression, target: Target, scope: Scope) -> None:
    """`UPDATE SET *` and `INSERT *`."""
    left_out = {column.name.lower() for column in star.args.get("except_") or ()}
    kept = [(name, value) for name, value in _source_row(action, scope) if name.lower() not in left_out]
    target.put_by_name(Result(kept), skip_others=True)


def _items_of(action: exp.Expression) -> list[exp.Expression]:
    """The items of SET, or the column list or the `*` of INSERT."""
    items = action.args.get("expressions") if type(action) is exp.Update else action.this
    if isinstance(items, list):
        return items
    return [items] if items else []


def _source_row(action: exp.Expression, scope: Scope) -> Columns:
    at = scope.session.place(action)
    return [column for source in scope.sources[1:] for column in source.columns(at)]
