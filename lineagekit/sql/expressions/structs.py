"""The ways to build a struct. A rule gives None where the members cannot be told apart."""

from sqlglot import exp

from lineagekit.model.build.values import Value, computed, struct_of
from lineagekit.model.types import DataType
from lineagekit.sql.expressions.evaluation import unaliased, value_of
from lineagekit.sql.query.members import member_names, member_of, members_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.state.explaining import step_of
from lineagekit.sql.state.result import Columns, stored_columns


def struct(node: exp.Expression, scope: Scope) -> Value | None:
    members: Columns = []
    for item in node.expressions:
        if type(item) is exp.PropertyEQ:
            if _is_column_as_key(item.this, scope):
                item.set("this", exp.Column(this=item.this))
            if not isinstance(item.this, exp.Identifier | exp.Literal):
                return None
            members.append((item.name, _member(item.expression, scope)))
        elif item.is_star and not isinstance(item, exp.Query):
            members += scope.session.expand_star(item, scope).columns
        else:
            name = "" if type(item) is exp.Literal else item.output_name
            members.append((name, _member(unaliased(item), scope)))
    return typed_struct(members)


def _member(node: exp.Expression, scope: Scope) -> Value:
    value = value_of(node, scope)
    if type(node) is exp.Column or not scope.is_shown:
        return value
    return value._replace(work=step_of(node, "value", value.uses(), scope.session))


def _is_column_as_key(key: exp.Expression, scope: Scope) -> bool:
    """A key of Snowflake's objects is a string or a column. sqlglot may make an identifier of either."""
    if type(key) is not exp.Identifier or not scope.session.dialect.object_keys_may_be_columns:
        return False
    start = key.meta.get("start")
    return start is not None and scope.session.statement.span.source[start] != "'"


def typed_struct(members: Columns) -> Value:
    named = dict(stored_columns(members))
    types = [value.type for value in named.values() if value.type]
    if len(types) < len(named):
        return struct_of(named)
    type_ = DataType("struct", items=tuple(types), names=tuple(map(str, named)))
    return struct_of(named).typed(type_, guessed=True)


def row(arguments: list[exp.Expression], scope: Scope) -> Value | None:
    """`ROW(a, b)`."""
    if not arguments:
        return None
    return typed_struct([("", _member(argument, scope)) for argument in arguments])


def named_struct(arguments: list[exp.Expression], scope: Scope) -> Value | None:
    """`named_struct('x', a, 'y', b)`."""
    keys, members = arguments[::2], arguments[1::2]
    if len(keys) != len(members) or not all(key.is_string for key in keys):
        return None
    pairs = zip(keys, members, strict=True)
    return typed_struct([(key.name, _member(member, scope)) for key, member in pairs])


def with_members_set(arguments: list[exp.Expression], scope: Scope) -> Value | None:
    """`struct_insert(s, x := a)` and `struct_update(s, x := a)`."""
    settings = arguments[1:]
    if not arguments or any(type(setting) is not exp.PropertyEQ for setting in settings):
        return None
    whole = value_of(arguments[0], scope)
    new = {setting.name.lower(): (setting.name, value_of(setting.expression, scope)) for setting in settings}
    names = member_names(whole)
    if not names:
        operands = [whole, *(value for _, value in new.values())]
        value = computed(f"with members {list(new)!r}", [("transformation", value) for value in operands])
        others = members_of(whole, scope.session, scope.session.place())
        return value._replace(fields=dict([*others, *new.values()]))
    old = {name.lower(): (name, member_of(whole, name, scope.session)) for name in names}
    return typed_struct(list((old | new).values()))
