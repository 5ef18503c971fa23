"""A query inside an expression."""

from sqlglot import exp

from lineagekit.model.build.values import Value, logic_of
from lineagekit.model.types import BOOLEAN
from lineagekit.sql.expressions.structs import typed_struct
from lineagekit.sql.query.scope import Scope


def subquery(node: exp.Expression, scope: Scope) -> Value:
    result = scope.session.read_query(node, scope, "scalar")
    clauses = node.unnest().args
    if len(result.columns) == 1 and clauses.get("kind") != "STRUCT":
        _, value = result.columns[0]
    else:
        value = typed_struct(result.columns)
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


def exists(node: exp.Expression, scope: Scope) -> Value | None:
    if not isinstance(node.this, exp.Query):
        return None
    rows = scope.session.read_query(node.args["this"], scope, "exists").rows
    return Value(logic=logic_of("exists", [rows.logic]), type=BOOLEAN, type_guessed=True, rows=rows)
