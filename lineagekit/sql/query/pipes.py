"""Pipe syntax: each operator reads the table that the one before it has left.

The steps arrive in the form that `parse/workarounds/pipes.py` describes.
"""

from collections.abc import Callable

from sqlglot import exp

from lineagekit.sql.expressions import ExpressionVisitor, unaliased
from lineagekit.sql.expressions.structs import typed_struct
from lineagekit.sql.parse.workarounds.pipes import PIPE
from lineagekit.sql.query.block import read_clauses, read_sources, reshape
from lineagekit.sql.query.clauses import CUTS, SORTS
from lineagekit.sql.query.ctes import with_ctes
from lineagekit.sql.query.from_clause import bind_joins
from lineagekit.sql.query.order_by import sort_and_limit, with_modifiers
from lineagekit.sql.query.projections import SelectList, is_position
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.set_operations import branches, read_set_operation
from lineagekit.sql.query.sources import DerivedTable, aliased
from lineagekit.sql.query.stars import expand_star
from lineagekit.sql.state.explaining import step
from lineagekit.sql.state.result import Result, RowDraft, is_open, values_of
from lineagekit.sql.state.session import Use


def read_pipeline(node: exp.Expression, outer: Scope, use: Use) -> Result:
    steps = [(step.alias.removeprefix(PIPE), unaliased(step).args["this"]) for step in node.expressions]
    pipeline = _Pipeline(outer)
    for index, (operator, query) in enumerate(steps, 1):
        pipeline.use = "scalar" if use == "scalar" and index == len(steps) else "table"
        pipeline.apply(operator, query)
    result = pipeline.result()
    if use == "scalar" and pipeline.is_struct:
        return Result([("", typed_struct(result.columns))], result.rows)
    return result


class _Pipeline:
    """The table so far, as a scope: its `parts` are the columns, and its `sources` the aliases still valid.

    The logic of filters and sorts is held back, and noted in the order of a standard query's clauses.
    So a diff finds no change between a query and the same query in pipe syntax.
    """

    def __init__(self, outer: Scope) -> None:
        self._outer, self._session = outer, outer.session
        self._scope = Scope(outer.session, outer)
        self._conditions: list[str] = []
        self._closing_logic: list[str] = []
        self._is_cut = False
        """A LIMIT or a sample is held back, which a later filter or join may not pass."""
        self.use: Use = "table"
        self.is_struct = False
        """Each row is one struct, as after SELECT AS STRUCT."""

    def apply(self, operator: str, query: exp.Expression) -> None:
        if operator != "QUERY" and isinstance(query, exp.SetOperation):
            first, _ = branches(query)
            _OPERATORS[operator](self, first)
            combined = read_set_operation(query, self._outer, "table", self.result())
            self._start_over(with_modifiers(query, combined, self._outer))
        else:
            _OPERATORS[operator](self, query)

    def result(self) -> Result:
        self._note_logic()
        columns, starred = self._scope.star((), None)
        return Result(columns, self._scope.rows.finish(), starred)

    def _start_over(self, result: Result, named: exp.Expression | None = None) -> None:
        self._scope = Scope(self._session, self._outer)
        source = DerivedTable(self._session, result, "the input of this pipe operator")
        self._scope.add(aliased(source, named) if named else source)

    def _note_logic(self) -> None:
        rows = self._scope.rows
        if self._conditions:
            rows.logic.append("filter " + "And;" * (len(self._conditions) - 1) + ";".join(self._conditions))
        if self._closing_logic:
            rows.logic = [rows.logic_so_far(), *self._closing_logic]
            rows.logic_so_far()
        self._conditions, self._closing_logic, self._is_cut = [], [], False

    def _hold_back(self, start: int) -> None:
        """Move the logic from `start` on to the closing clauses."""
        logic = self._scope.rows.logic
        self._closing_logic += logic[start:]
        del logic[start:]

    # --- Operators that make a new table ---

    def _from(self, select: exp.Expression) -> None:
        read_sources(select, self._scope)

    def _query(self, query: exp.Expression) -> None:
        self._start_over(self._session.read_query(query, self._outer, "table"))
        self.is_struct = query.args.get("kind") == "STRUCT"

    def _select(self, select: exp.Expression) -> None:
        self._note_logic()
        items = SelectList(select.expressions, self._scope)
        self._start_over(read_clauses(select, self._scope, items, self.use))
        self.is_struct = select.args.get("kind") == "STRUCT"

    def _aggregate(self, select: exp.Expression) -> None:
        select.set("expressions", [self._with_position_read(item) for item in select.expressions])
        self._select(select)

    def _with_position_read(self, item: exp.Expression) -> exp.Expression:
        """A number among the keys means a column of the input."""
        number = unaliased(item)
        if not is_position(number):
            return item
        columns, _ = self._scope.star((), number)
        up_to_it = columns[: int(number.name)]
        name = item.alias or (up_to_it[-1][0] if up_to_it and not is_open(up_to_it) else "")
        column = exp.PositionalColumn(this=number.copy())
        return exp.Alias(this=column, alias=exp.Identifier(this=name)) if name else column

    def _as(self, select: exp.Expression) -> None:
        self._start_over(self.result(), select.args["from_"].this)

    def _call(self, select: exp.Expression) -> None:
        outer = Scope(self._session, self._outer)
        outer.ctes = outer.ctes | {PIPE: self.result()}
        self._scope, self.is_struct = Scope(self._session, outer), False
        read_sources(select, self._scope)

    def _reshape(self, select: exp.Expression) -> None:
        self._note_logic()
        select.set("pivots", select.args["from_"].this.args.get("pivots") or select.args.get("pivots"))
        reshape(select, self._scope)
        self._scope.rows = RowDraft(self._scope.parts[0].rows)
        self.is_struct = False

    # --- Operators that keep the tables' aliases ---

    def _with(self, select: exp.Expression) -> None:
        self._outer = self._scope.outer = with_ctes(select, self._outer)
        self._scope.ctes = self._outer.ctes

    def _join(self, select: exp.Expression) -> None:
        table = select.args["from_"].this
        joins = [*(table.args.get("joins") or ()), *(select.args.get("joins") or ())]
        # A filter has another effect after a join that adds rows of nulls to its side.
        if self._is_cut or any(join.side in ("RIGHT", "FULL") for join in joins):
            self._note_logic()
        bind_joins(self._scope, joins)
        self.is_struct = False
        self._clauses(select)

    def _clauses(self, select: exp.Expression) -> None:
        """WHERE, ORDER BY, LIMIT and TABLESAMPLE. Spark lets the middle two follow any operator."""
        scope, args = self._scope, select.args
        if where := args.get("where"):
            self._filter(where.this)
        if (from_ := args.get("from_")) and (sample := from_.this.args.get("sample")):
            select.set("sample", sample)
        if not any(map(args.get, SORTS + CUTS)):
            return
        if any(clause.find(exp.Window) for clause in map(args.get, SORTS) if clause):
            self._note_logic()
        start = len(scope.rows.logic)
        sort_and_limit(select, scope, SelectList([exp.Star()], scope))
        scope.aliases, scope.aliases_lead = None, False
        self._hold_back(start)
        self._is_cut = self._is_cut or any(map(args.get, CUTS))

    def _filter(self, condition: exp.Expression) -> None:
        if self._is_cut or condition.find(exp.Window):
            self._note_logic()
        self._scope.clause, self._scope.window_logic = "where", ""
        visitor = ExpressionVisitor(self._scope)
        visitor.read(condition, "transformation")
        self._scope.rows.read("filter", [value for value, _, _ in visitor.reads])
        visitor.explain_rows("filter", "WHERE", [condition])
        self._conditions.append(";".join(visitor.logic))

    def _distinct(self, select: exp.Expression) -> None:
        columns, _ = self._scope.star((), select)
        start = len(self._scope.rows.logic)
        self._scope.rows.decide("group_by", values_of(columns), "distinct")
        self._scope.rows.work.append(
            step(self._session, "group_by", "DISTINCT", self._session.statement.line_of(select))
        )
        self._hold_back(start)

    def _assert(self, select: exp.Expression) -> None:
        """It only decides whether the query fails, but its names must exist."""
        ExpressionVisitor(self._scope).read(select.expressions, "transformation")

    def _extend(self, select: exp.Expression) -> None:
        self._note_logic()
        scope = self._scope
        added = read_clauses(_without_order(select), scope, SelectList(select.expressions, scope), "table")
        scope.expanded, scope.aliases_lead, self.is_struct = [], False, False
        scope.parts.append(DerivedTable(self._session, Result(added.columns), "EXTEND"))
        self._clauses(select)

    def _modify(self, select: exp.Expression) -> None:
        """SET, DROP and RENAME. An alias still gives the columns as they were."""
        self._note_logic()
        scope = self._scope
        scope.clause, scope.window_logic = "select", scope.rows.logic_so_far()
        result = expand_star(select.expressions[0], scope)
        scope.parts = [DerivedTable(self._session, result, "the input of this pipe operator")]

    def _set(self, select: exp.Expression) -> None:
        if not self._session.dialect.pipes_assign_left_to_right:
            self._modify(select)
            return
        for assignment in list(select.expressions[0].args["replace"]):
            self._modify(exp.Select(expressions=[exp.Star(replace=[assignment])]))


def _without_order(select: exp.Expression) -> exp.Expression:
    bare = exp.Select()
    bare.args = {key: clause for key, clause in select.args.items() if key not in SORTS + CUTS}
    return bare


_OPERATORS: dict[str, Callable[[_Pipeline, exp.Expression], None]] = {
    "FROM": _Pipeline._from,
    "QUERY": _Pipeline._query,
    "AGGREGATE": _Pipeline._aggregate,
    "AS": _Pipeline._as,
    "ASSERT": _Pipeline._assert,
    "CALL": _Pipeline._call,
    "CLAUSES": _Pipeline._clauses,
    "DISTINCT": _Pipeline._distinct,
    "DROP": _Pipeline._modify,
    "EXTEND": _Pipeline._extend,
    "JOIN": _Pipeline._join,
    "RENAME": _Pipeline._modify,
    "RESHAPE": _Pipeline._reshape,
    "SELECT": _Pipeline._select,
    "SET": _Pipeline._set,
    "WITH": _Pipeline._with,
}
