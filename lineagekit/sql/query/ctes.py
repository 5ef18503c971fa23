"""WITH: common table expressions, recursive ones too."""

from graphlib import CycleError, TopologicalSorter

from sqlglot import exp

from lineagekit.model.build.values import Value, one_of
from lineagekit.model.build.work.steps import NO_WORK
from lineagekit.model.inputs import Kind
from lineagekit.sql import diagnostics
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.parse.workarounds.pipes import is_pipeline
from lineagekit.sql.query.order_by import with_modifiers
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.set_operations import branches, read_set_operation
from lineagekit.sql.query.sources import DerivedTable, inputs_without_sides, note_layout, renamed
from lineagekit.sql.state.result import Columns, Result

_GIVE_ROWS = (exp.Query, exp.DML, exp.Values, exp.Pivot)


def with_ctes(node: exp.Expression, outer: Scope) -> Scope:
    """The scope in which the CTEs of `node` are known. Each is worked out once."""
    with_ = node.args.get("with_")
    if not with_:
        return outer
    session = outer.session
    scope = Scope(session, outer)
    scope.ctes = dict(outer.ctes)
    ctes = {session.dialect.key(cte.args["alias"]): cte for cte in with_.expressions}
    says_recursive = with_.args.get("recursive")
    may_recurse = says_recursive or session.dialect.ctes_recurse_unasked
    keys = _in_order_of_use(ctes, scope) if says_recursive else list(ctes)
    for key in keys:
        cte = ctes[key]
        if cte.args.get("scalar") or not isinstance(cte.this, _GIVE_ROWS):
            scope.macros = scope.macros | {key: cte.this}
        elif may_recurse and _reads_itself(cte, key, scope):
            with session.statement.inside(f"recursive {cte.alias}"):
                scope.ctes[key] = _with_search_columns(_recursive(cte, key, scope), with_, scope)
        else:
            scope.ctes[key] = _with_names(
                cte, session.read_part(cte.alias, cte.args["this"], scope, "table"), scope
            )
    return scope


def _with_names(cte: exp.Expression, result: Result, scope: Scope) -> Result:
    listed = cte.args["alias"].args.get("columns")
    if not listed:
        return result
    note_layout(result.starred, scope.session)
    return Result(renamed(result.columns, listed, scope.session), result.rows)


def _tables_named(node: exp.Expression, scope: Scope) -> set[str]:
    dialect = scope.session.dialect
    return {dialect.key(table) for table in node.find_all(exp.Table) if not table.args.get("db")}


def _in_order_of_use(ctes: dict[str, exp.Expression], scope: Scope) -> list[str]:
    """Under WITH RECURSIVE, a CTE may read one that is written after it."""
    needs = {}
    for key, cte in ctes.items():
        others = _tables_named(cte.this, scope) - {key}
        needs[key] = sorted(others & ctes.keys())
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError:
        doubt = diagnostics.unsupported("CTEs that read each other", scope.session.place())
        raise UnreadableError(doubt) from None


def _reads_itself(cte: exp.Expression, key: str, scope: Scope) -> bool:
    body = cte.this.unnest()
    if is_pipeline(body):
        return 0 < _first_step_reading(body, key, scope) < len(body.expressions)
    if not isinstance(body, exp.SetOperation):
        return False
    _, operators = branches(body)
    return any(key in _tables_named(operator.expression, scope) for operator in operators)


def _first_step_reading(pipeline: exp.Expression, key: str, scope: Scope) -> int:
    steps = pipeline.expressions
    return next((index for index, step in enumerate(steps) if key in _tables_named(step, scope)), len(steps))


def _anchor(body: exp.Expression, key: str, scope: Scope) -> exp.Expression:
    """The part of a recursive CTE that comes before it reads itself."""
    if not is_pipeline(body):
        return branches(body)[0]
    steps = body.expressions[: _first_step_reading(body, key, scope)]
    return exp.Select(expressions=[step.copy() for step in steps])


def _recursive(cte: exp.Expression, key: str, scope: Scope) -> Result:
    """Feed the CTE to itself until its inputs stop growing."""
    session, body = scope.session, cte.this.unnest()
    inner = with_ctes(body, scope)
    first = session.read_query(_anchor(body, key, scope), inner, "table")
    result = _with_names(cte, first, scope)
    session.statement.rereading += 1
    while True:
        # Each round meets the same conditions, which are to be listed once.
        inner.ctes[key] = before = result._replace(rows=result.rows._replace(work=NO_WORK))
        if is_pipeline(body):
            combined = session.read_query(body, inner, "table")
        else:
            combined = with_modifiers(body, read_set_operation(body, inner, "table", first), inner)
        result = _with_names(cte, combined, scope)
        if _reach(result) == _reach(before):
            break
    session.statement.rereading -= 1
    return result


def _reach(result: Result) -> object:
    """All that can grow as a recursive CTE goes round. Sides are left out: they may alternate."""
    columns = [(inputs_without_sides(value), value.doubts, value.rows.inputs) for _, value in result.columns]
    return columns, result.rows.inputs, result.rows.doubts


def _with_search_columns(result: Result, with_: exp.Expression, scope: Scope) -> Result:
    """The columns that `SEARCH ... SET seq` and `CYCLE ... SET flag USING path` add."""
    source = DerivedTable(scope.session, result)
    columns = list(result.columns)
    for clause in _as_list(with_.args.get("search")) + _as_list(with_.args.get("cycle")):
        columns += _columns_set_by(clause, source)
    return result._replace(columns=columns)


def _columns_set_by(clause: exp.Expression, source: DerivedTable) -> Columns:
    read: list[tuple[Kind, Value]] = []
    for key in clause.expressions or _as_list(clause.this):
        if column := source.column(key.name):
            read.append(("transformation", column))
    value = one_of("search", [], read)
    columns = []
    for option in ("expression", "set", "using"):
        if name := clause.args.get(option):
            columns.append((name.name, value))
    return columns


def _as_list(argument: exp.Expression | list[exp.Expression] | None) -> list[exp.Expression]:
    """Versions of sqlglot differ in whether these clauses, and their keys, are one node or several."""
    if isinstance(argument, list):
        return argument
    return [argument] if argument else []
