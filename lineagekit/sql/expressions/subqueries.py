"""A query inside an expression."""

from sqlglot import exp

from lineagekit.model.build.values import Value, logic_of
from lineagekit.model.build.work.steps import Work
from lineagekit.model.needs import Need
from lineagekit.model.types import BOOLEAN
from lineagekit.sql.expressions.structs import typed_struct
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.state.explaining import named_uses

_SUBQUERY = "subquery"


def subquery(node: exp.Expression, scope: Scope) -> Value:
    result = scope.session.read_part(_SUBQUERY, node, scope, "scalar")
    clauses = node.unnest().args
    if len(result.columns) == 1 and clauses.get("kind") != "STRUCT":
        value = _as_part_of_a_formula(*result.columns[0], node.unnest())
    else:
        value = typed_struct(result.columns)
        if not any(map(clauses.get, ("kind", "for_", "options"))) and _stands_for_one_value(node, scope):
            detail = "A subquery that must give one column gives more."
            scope.session.need(
                Need("validity", None, None, False, detail, line=scope.session.place(node).line)
            )
    logic = logic_of("subquery", [value.logic, result.rows.logic])
    rows = result.rows.including(value.rows)
    if clauses.get("for_") or clauses.get("options"):
        # FOR XML and FOR JSON make one text of all the rows.
        return value.used_as("aggregation")._replace(logic=logic, rows=rows, type=None, fields=None)
    fields = value.fields and {
        name: member.with_logic(logic_of("subquery", [member.logic, rows.logic]))
        for name, member in value.fields.items()
    }
    return value._replace(logic=logic, rows=rows, fields=fields)


def _as_part_of_a_formula(name: str, value: Value, query: object) -> Value:
    """The formula around a subquery spells out its select item, which so is no step of its own."""
    if type(query) is not exp.Select or not value.work.text:
        return value
    is_passed_on = query.is_star or type(query.expressions[0].unalias()) is exp.Column
    uses = named_uses([(name, value)]) if is_passed_on else value.work.uses
    return value._replace(work=Work("value", None, uses))


def _stands_for_one_value(node: exp.Expression, scope: Scope) -> bool:
    around = node.parent
    if scope.session.dialect.subqueries_give_tuples or around is None:
        return False
    if type(around) in (exp.Alias, exp.Mul, exp.Div, exp.Add, exp.Sub):
        return True
    is_compared = type(around) in (exp.In, exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE)
    return is_compared and type(around.this) not in (exp.Tuple, exp.Struct, exp.Anonymous, exp.Subquery)


def exists(node: exp.Expression, scope: Scope) -> Value | None:
    if not isinstance(node.this, exp.Query):
        return None
    rows = scope.session.read_part(_SUBQUERY, node.args["this"], scope, "exists").rows
    return Value(logic=logic_of("exists", [rows.logic]), type=BOOLEAN, type_guessed=True, rows=rows)
