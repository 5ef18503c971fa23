"""Calls that read something other than just their arguments, most of which sqlglot knows only by name."""

from sqlglot import exp

from lineagekit.model.build.values import Value, one_of
from lineagekit.model.inputs import Kind, kind_after
from lineagekit.model.names import split_name
from lineagekit.sql import diagnostics
from lineagekit.sql.builtins import DICTIONARY_READERS, EXPANDERS, RUN_SQL, TAKE_A_DATE_PART
from lineagekit.sql.expressions.aggregates import aggregate, is_aggregate
from lineagekit.sql.expressions.date_parts import is_date_part
from lineagekit.sql.expressions.evaluation import value_of
from lineagekit.sql.expressions.member_access import tuple_element
from lineagekit.sql.expressions.references import named_by_text
from lineagekit.sql.expressions.structs import named_struct, row, with_members_set
from lineagekit.sql.expressions.user_functions import constructed, missing_function, read_defined_call
from lineagekit.sql.expressions.visitor import ExpressionVisitor
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import TableSource

_STRUCT_FUNCTIONS = {
    "named_struct": named_struct,
    "row": row,
    "struct_insert": with_members_set,
    "struct_update": with_members_set,
    "tuple": row,
    "tupleelement": tuple_element,
}


def anonymous(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    name, dialect = node.name.lower(), visitor.scope.session.dialect
    makes_rows = name in EXPANDERS or name.endswith("_recordset")
    if name == "identity" and dialect.has_identity_function:
        visitor.logic.append(node.sql().lower())
    elif value := function_value(node, visitor.scope):
        visitor.take(value, node, kind)
    elif is_aggregate(node):
        aggregate(visitor, node, kind)
    elif makes_rows and dialect.has_set_returning_functions:
        expanding(visitor, node, kind)
    elif not read_defined_call(visitor, node, kind):
        _scalar_call(visitor, node, kind)


def _scalar_call(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    name, arguments = node.name.lower(), node.expressions
    operands = visitor.open(node)
    if name in TAKE_A_DATE_PART and arguments and is_date_part(arguments[0]):
        visitor.logic.append(arguments[0].name.lower())
        operands = arguments[1:]
    if beside := _read_beside_arguments(name, node, visitor.scope):
        visitor.take(beside, node.this, kind)
    if "." in name:
        # BigQuery may have the whole path in one pair of quotes.
        *path, own = node.name.split(".")
        if missing := missing_function(path, exp.Anonymous(this=own), visitor.scope):
            visitor.reads.append((missing, kind, node.this))
    visitor.read(operands, kind)


def function_value(node: exp.Expression, scope: Scope) -> Value | None:
    """The value of a call that only names a value, or that builds a struct or takes one apart."""
    name, arguments, session = node.name.lower(), node.expressions, scope.session
    if len(arguments) == 1:
        if name == "identifier":
            return named_by_text(node, scope)
        if name == "values":
            return _inserted_value(arguments[0].name, node, scope)
        if name == "getvariable":
            return session.variable(arguments[0].name.lower(), is_marked=True)
        if name in session.variables and session.dialect.has_collection_variables:
            return session.variables[name]
    if name in _STRUCT_FUNCTIONS:
        return _STRUCT_FUNCTIONS[name](arguments, scope)
    return constructed(node, scope) if session.dialect.has_packages and session.functions.has_any else None


def _inserted_value(name: str, node: exp.Expression, scope: Scope) -> Value | None:
    """MySQL's `VALUES(a)` after ON DUPLICATE KEY UPDATE."""
    return scope.path(["excluded", name], node) if scope.source(["excluded"]) else None


def _read_beside_arguments(name: str, call: exp.Expression, scope: Scope) -> Value | None:
    session = scope.session
    if name in RUN_SQL:
        return Value(logic=name).doubted(diagnostics.dynamic_sql(session.place(call)))
    if session.dialect.has_dictionaries and name.startswith(DICTIONARY_READERS) and call.expressions:
        return _in_dictionary(name, call.expressions, scope)
    return None


def _in_dictionary(function: str, arguments: list[exp.Expression], scope: Scope) -> Value:
    """ClickHouse's `dictGet('d', 'attribute', key)`. Any other column of `d` may be its key."""
    session, dictionary = scope.session, arguments[0]
    at = session.place(dictionary)
    wanted: list[exp.Expression] = []
    if "get" in function and len(arguments) > 2:
        wanted = arguments[1].expressions or [arguments[1]]
    if not all(argument.is_string for argument in (dictionary, *wanted)):
        return Value(logic=function).doubted(diagnostics.dynamic_sql(at))

    source = TableSource(session, *session.table(split_name(dictionary.name), dictionary))
    inner = Scope(session)
    inner.add(source)
    attributes = [inner.bare(attribute.name, attribute) for attribute in wanted]
    taken = {attribute.inputs for attribute in attributes}
    keys = [value for _, value in source.columns(at) if value.inputs not in taken]
    value = one_of("dictionary", attributes, [("conditional", key) for key in keys])
    return value._replace(rows=source.rows).doubted(diagnostics.unknown_key(source.label, at))


def expanding(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    """A call such as `explode(a)`, whose arguments also decide how many rows the query has."""
    inner = ExpressionVisitor(visitor.scope)
    inner.read(inner.open(node), "transformation")
    visitor.scope.expanded.append(inner.value())
    for value, part, leaf in inner.reads:
        visitor.take(value, leaf, kind_after(part, kind))
    visitor.logic += inner.logic


def next_value(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    visitor.logic.append(f"next value for {node.this.sql().lower()}")
    if order := node.args.get("order"):
        visitor.read(order, kind)


def named_argument(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    is_bare_name = type(node.this) is exp.Column and not node.this.table
    if is_bare_name and type(node.parent) is not exp.Struct:
        visitor.logic.append(node.this.name.lower())
        visitor.read(node.expression, kind)
    else:
        visitor.read(visitor.open(node), kind)


def assigning(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> None:
    """MySQL's `@total := @total + a`; otherwise a named argument."""
    if type(node.this) is not exp.Parameter:
        named_argument(visitor, node, kind)
        return
    value = value_of(node.expression, visitor.scope)
    visitor.scope.session.assign(f"@{node.this.name}", value, adding=True)
    visitor.take(value, node, kind)
