"""What follows a value after a dot, in brackets or as a path: a member, `*` or a method."""

from sqlglot import exp

from lineagekit.model.build.values import NO_ROWS, Value
from lineagekit.model.wording import words
from lineagekit.sql.builtins import EXPANDERS
from lineagekit.sql.expressions.evaluation import value_of
from lineagekit.sql.expressions.type_inference import element_type, guess_type
from lineagekit.sql.expressions.user_functions import is_method, missing_function
from lineagekit.sql.expressions.visitor import ExpressionVisitor
from lineagekit.sql.query.members import member_names, member_of, members_of, nth_member, row_of
from lineagekit.sql.query.scope import Scope, qualifier_of
from lineagekit.sql.state.result import Result

_TYPE_METHODS = words("value query exist nodes modify tostring getancestor getlevel isdescendantof")
_FILE_METHODS = words("filename filepath")
"""Called on the alias of OPENROWSET, they tell which file a row is from."""
_BUILT_IN_SCHEMAS = words("main pg_catalog system")
_HOLD_NAMES = (
    exp.Column,
    exp.Dot,
    exp.Table,
    exp.TableAlias,
    exp.ColumnDef,
    exp.DataType,
    exp.Schema,
    exp.ScopeResolution,
    exp.Parameter,
)
_BEGIN_WITH_A_NAME = (exp.PropertyEQ, exp.Anonymous, exp.Window, exp.XMLElement)


def dot(node: exp.Expression, scope: Scope) -> Value | None:
    member = node.expression
    if names := _dotted_names(node, scope):
        return None if _is_lambda_parameter(node, names[0]) else scope.path(names, node)
    if type(member) is exp.Star:
        return row_of(star_columns(node, scope).columns)
    if isinstance(member, exp.Func):
        return _method_call(node, scope)
    whole = value_of(node.this, scope)
    if member.name.isdecimal():
        return nth_member(whole, int(member.name), scope.session)
    if type(member) is exp.Identifier:
        return member_of(whole, member.name, scope.session)
    return None


def _dotted_names(node: exp.Expression, scope: Scope) -> list[str] | None:
    """The names of `a.b.c.d.e`, which sqlglot parses in part as a Column and in part as Dots."""
    members: list[str] = []
    name_of = scope.session.dialect.name_of
    while type(node) is exp.Dot and type(node.expression) is exp.Identifier:
        members.append(name_of(node.expression))
        node = node.this
    members.reverse()
    if type(node) is exp.Column and type(node.this) is exp.Identifier:
        return [*qualifier_of(node, scope.session), name_of(node.this), *members]
    if type(node) is exp.Identifier:
        return [name_of(node), *members]
    return None


def _is_lambda_parameter(node: exp.Expression, name: str) -> bool:
    while found := node.find_ancestor(exp.Lambda):
        if any(parameter.name.lower() == name.lower() for parameter in found.expressions):
            return True
        node = found
    return False


def _method_call(node: exp.Expression, scope: Scope) -> Value | None:
    """`x.upper()` reads the column `x`; `util.clean(a)` has only a schema's name before the dot."""
    names = _dotted_names(node.this, scope)
    if not names:
        _restore_columns(node.this)
        return None
    if _is_lambda_parameter(node, names[0]):
        return None
    visitor = ExpressionVisitor(scope)
    is_on_value = _is_called_on_column(node, names, scope) or is_method(names, node.expression, scope)
    if is_on_value or names[0].lower() in scope.session.variables:
        visitor.take(scope.path(names, node), node.this, "transformation")
    else:
        visitor.logic.append(".".join(names).lower())
        names_its_file = node.expression.name.lower() in _FILE_METHODS and scope.source(names)
        if not names_its_file and (missing := missing_function(names, node.expression, scope)):
            visitor.reads.append((missing, "transformation", node.this))
    visitor.read(node.expression, "transformation")
    return visitor.value()


def _is_called_on_column(node: exp.Expression, names: list[str], scope: Scope) -> bool:
    dialect, method = scope.session.dialect, node.expression.name.lower()
    if dialect.types_have_methods:
        # The spatial methods all begin so, as in `t.shape.STArea()`.
        is_spatial = method.startswith("st") and scope.source(names[:1]) is not None
        return is_spatial or method in _TYPE_METHODS
    if not dialect.chains_functions or names[0].lower() in _BUILT_IN_SCHEMAS:
        return False
    return len(names) > 1 or scope.lookup(names[0], node) is not None


def _restore_columns(receiver: exp.Expression) -> None:
    """Before `.method()`, sqlglot takes every column for part of a name, even in a subquery."""
    for node in list(receiver.find_all(exp.Identifier)):
        if not _is_only_a_name(node) and not _is_lambda_parameter(node, node.name):
            node.replace(exp.Column(this=node.copy()))


def _is_only_a_name(node: exp.Identifier) -> bool:
    if isinstance(node.parent, _HOLD_NAMES) or node.arg_key in ("alias", "using"):
        return True
    return node.arg_key == "this" and isinstance(node.parent, _BEGIN_WITH_A_NAME)


def bracket(node: exp.Expression, scope: Scope) -> Value | None:
    """`s['a']`, and Trino's `row[1]`. An array's element is computed like anything else."""
    keys = node.expressions
    if len(keys) != 1 or type(keys[0]) is not exp.Literal:
        return None
    key = keys[0]
    if key.is_string:
        return _keyed(value_of(node.this, scope), key.name, scope)
    if type(node.this) is exp.Struct and key.is_int:
        first = scope.session.dialect.grammars[0].INDEX_OFFSET
        return nth_member(value_of(node.this, scope), int(key.name) + max(first, 1), scope.session)
    return None


def _keyed(whole: Value, key: str, scope: Scope) -> Value:
    if member_names(whole):
        return member_of(whole, key, scope.session)
    type_ = element_type(whole.type)
    return whole.member(key).typed(type_, guessed=type_ is not None)


def struct_extract(node: exp.Expression, scope: Scope) -> Value | None:
    key = node.expression
    return _keyed(value_of(node.this, scope), key.name, scope) if key.is_string else None


def tuple_element(arguments: list[exp.Expression], scope: Scope) -> Value | None:
    """ClickHouse's `tupleElement(t, 1)` and `tupleElement(t, 'a')`."""
    if len(arguments) != 2 or type(arguments[1]) is not exp.Literal:
        return None
    whole, key = value_of(arguments[0], scope), arguments[1].name
    if key.isdecimal():
        return nth_member(whole, int(key), scope.session)
    return _keyed(whole, key, scope)


def json_path(node: exp.Expression, scope: Scope) -> Value | None:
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


def star_columns(node: exp.Expression, scope: Scope) -> Result:
    """The columns of `*`, `t.*` or `(struct).*`, before any modifier."""
    qualifier: list[str] | None = []
    if type(node) is exp.Dot:
        qualifier = _dotted_names(node.this, scope)
    elif type(node) is exp.Column:
        qualifier = qualifier_of(node, scope.session)
    if qualifier is not None:
        columns, starred = scope.star(qualifier, node)
        return Result(columns, NO_ROWS, starred)
    whole, call = value_of(node.this, scope), node.this.unnest()
    if type(call) is exp.Anonymous and (labels := EXPANDERS.get(call.name.lower())):
        return Result([(label, member_of(whole, label, scope.session)) for label in labels])
    return Result(members_of(whole, scope.session, scope.session.place(node)))
