"""Structs, and their members by dot, bracket or path."""

from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import NO_ROWS, Value, struct_of
from lineagekit.model.types import DataType
from lineagekit.model.wording import words
from lineagekit.sql.builtins import EXPANDERS
from lineagekit.sql.expressions.evaluation import value_of
from lineagekit.sql.expressions.type_inference import element_type, guess_type
from lineagekit.sql.expressions.visitor import ExpressionVisitor, Node
from lineagekit.sql.query.scope import Scope, nth_member, qualifier_of, row_of
from lineagekit.sql.query.sources import member_of, members_of
from lineagekit.sql.state.result import Columns, Result, stored_columns


def struct(node: Node, scope: Scope) -> Value | None:
    members: Columns = []
    for item in node.expressions:
        if type(item) is exp.PropertyEQ:
            if _is_column_as_key(item.this, scope):
                item.set("this", exp.Column(this=item.this))
            if not isinstance(item.this, exp.Identifier | exp.Literal):
                return None
            members.append((item.name, value_of(item.expression, scope)))
        elif item.is_star and not isinstance(item, exp.Query):
            members += scope.session.expand_star(item, scope).columns
        else:
            members.append(
                (item.output_name if type(item) is not exp.Literal else "", value_of(item.unalias(), scope))
            )
    return typed_struct(members)


def _is_column_as_key(key: Node, scope: Scope) -> bool:
    """A key of Snowflake's objects is a string or a column. sqlglot may make an identifier of either."""
    if type(key) is not exp.Identifier or scope.session.dialect.family != "snowflake":
        return False
    start = key.meta.get("start")
    return start is not None and scope.session.statement.span.source[start] != "'"


def typed_struct(members: Columns) -> Value:
    named = dict(stored_columns(members))
    types = [value.type for value in named.values() if value.type]
    if len(types) < len(named):
        return struct_of(named)
    type_ = DataType("struct", items=tuple(types), names=tuple(map(str, named)))
    return struct_of(named)._replace(type=type_, type_guessed=True)


def dotted_names(node: Any, scope: Scope) -> list[str] | None:
    """The names of `a.b.c.d.e`, which sqlglot parses in part as a Column and in part as Dots."""
    names: list[str] = []
    name_of = scope.session.dialect.name_of
    while type(node) is exp.Dot and type(node.expression) is exp.Identifier:
        names.append(name_of(node.expression))
        node = node.this
    if type(node) is exp.Column and type(node.this) is exp.Identifier:
        return [*qualifier_of(node, scope.session), name_of(node.this), *names[::-1]]
    return [name_of(node), *names[::-1]] if type(node) is exp.Identifier else None


def _is_lambda_parameter(node: Node, name: str) -> bool:
    while found := node.find_ancestor(exp.Lambda):
        if any(parameter.name.lower() == name.lower() for parameter in found.expressions):
            return True
        node = found
    return False


def dot(node: Node, scope: Scope) -> Value | None:
    member = node.expression
    if names := dotted_names(node, scope):
        return None if _is_lambda_parameter(node, names[0]) else scope.path(names, node)
    if type(member) is exp.Star:
        return row_of(star_columns(node, scope).columns)
    if isinstance(member, exp.Func):
        return _method_call(node, scope)
    whole = value_of(node.this, scope)
    if member.name.isdecimal():
        return nth_member(whole, int(member.name), scope.session)
    return member_of(whole, member.name, scope.session) if type(member) is exp.Identifier else None


_TSQL_METHODS = words("value query exist nodes modify tostring getancestor getlevel isdescendantof")


def _method_call(node: Node, scope: Scope) -> Value | None:
    """`x.upper()` reads the column `x`; `util.clean(a)` has only a schema's name before the dot."""
    names = dotted_names(node.this, scope)
    if not names:
        _restore_columns(node.this)
    if not names or _is_lambda_parameter(node, names[0]):
        return None
    family, method = scope.session.dialect.family, node.expression.name.lower()
    if family == "tsql":
        is_column = method in _TSQL_METHODS or (
            method.startswith("st") and scope.source(names[:1]) is not None
        )
    else:
        is_column = family == "duckdb" and names[0].lower() not in ("main", "pg_catalog", "system")
        is_column = is_column and (len(names) > 1 or scope.lookup(names[0], node) is not None)
    visitor = ExpressionVisitor(scope)
    if is_column or scope.session.variables.get(names[0].lower()):
        visitor.take(scope.path(names, node), node.this, "transformation")
    else:
        visitor.logic.append(".".join(names).lower())
    visitor.read(node.expression, "transformation")
    return visitor.value()


_NAMING = (
    exp.Column,
    exp.Dot,
    exp.Table,
    exp.TableAlias,
    exp.ColumnDef,
    exp.DataType,
    exp.Schema,
    exp.Parameter,
)


def _restore_columns(receiver: Node) -> None:
    """Before `.method()`, sqlglot takes every column for part of a name, even in a subquery."""
    for node in list(receiver.find_all(exp.Identifier)):
        parent, key = node.parent, node.arg_key
        is_name = isinstance(parent, _NAMING) or key in ("alias", "using")
        is_name = is_name or (
            key == "this" and isinstance(parent, exp.PropertyEQ | exp.Anonymous | exp.Window | exp.XMLElement)
        )
        if not is_name and not _is_lambda_parameter(node, node.name):
            node.replace(exp.Column(this=node.copy()))


def bracket(node: Node, scope: Scope) -> Value | None:
    """`s['a']`, and Trino's `row[1]`. An array's element is computed like anything else."""
    keys = node.expressions
    if len(keys) != 1 or type(keys[0]) is not exp.Literal:
        return None
    if not keys[0].is_string and not (type(node.this) is exp.Struct and keys[0].is_int):
        return None
    whole = value_of(node.this, scope)
    if not keys[0].is_string:
        first = scope.session.dialect.grammars[0].INDEX_OFFSET
        return nth_member(whole, int(keys[0].name) + max(first, 1), scope.session)
    return keyed(whole, keys[0].name, scope)


def keyed(whole: Value, key: str, scope: Scope) -> Value:
    if whole.fields or (whole.type and whole.type.members):
        return member_of(whole, key, scope.session)
    type_ = element_type(whole.type)
    return whole.member(key)._replace(type=type_, type_guessed=type_ is not None)


def struct_extract(node: Node, scope: Scope) -> Value | None:
    key = node.expression
    return keyed(value_of(node.this, scope), key.name, scope) if key.is_string else None


def json_path(node: Node, scope: Scope) -> Value | None:
    """A path into an object that the query built is followed like a struct's member."""
    path = node.expression
    if type(path) is not exp.JSONPath or len(path.expressions) < 2 or node.expressions:
        return None
    whole = value = value_of(node.this, scope)
    for step in path.expressions[1:]:
        if value.fields and type(step) is exp.JSONPathKey and step.this in value.fields:
            value = member_of(value, step.this, scope.session)
        elif type(step) is not exp.JSONPathSubscript:
            break
    visitor = ExpressionVisitor(scope)
    visitor.open(node)
    visitor.take(value, node.this, "transformation")
    visitor.read(path, "transformation")
    type_ = guess_type(node, {id(node.this): whole}, scope.session.dialect)
    return visitor.value(type_)._replace(fields=value.fields if value is not whole else None)


def star_columns(node: Node, scope: Scope) -> Result:
    """The columns of `*`, `t.*` or `(struct).*`, before any modifier."""
    if type(node) is exp.Dot:
        if names := dotted_names(node.this, scope):
            columns, starred = scope.star(names, node)
            return Result(columns, NO_ROWS, starred)
        whole, call = value_of(node.this, scope), node.this.unnest()
        if type(call) is exp.Anonymous and (labels := EXPANDERS.get(call.name.lower())):
            return Result([(label, member_of(whole, label, scope.session)) for label in labels])
        return Result(members_of(whole, scope.session, scope.session.place(node)))
    columns, starred = scope.star(qualifier_of(node, scope.session) if type(node) is exp.Column else (), node)
    return Result(columns, NO_ROWS, starred)
