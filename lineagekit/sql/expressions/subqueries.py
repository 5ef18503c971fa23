"""Functions that read a table which is not in the FROM clause."""

from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import Value, computed, logic_of, one_of
from lineagekit.model.names import split_name
from lineagekit.model.types import BOOLEAN
from lineagekit.model.wording import words
from lineagekit.sql import diagnostics
from lineagekit.sql.builtins import DICTIONARY_READERS, RUN_SQL
from lineagekit.sql.expressions.evaluation import value_of
from lineagekit.sql.expressions.structs import keyed, typed_struct
from lineagekit.sql.expressions.visitor import Node
from lineagekit.sql.query.scope import Scope, nth_member, row_of
from lineagekit.sql.query.sources import TableSource, member_of

BARE_WORDS = {
    name.title().replace("_", ""): name
    for name in words(
        "boolean current_catalog current_date current_time current_timestamp current_user "
        "localtime localtimestamp session_user"
    )
}
"""The nodes that are one keyword. Each but `Boolean` is written as it is named."""
_NEVER_COLUMNS = {
    "duckdb": words("true false"),
    "sqlite": words("current_date current_time current_timestamp"),
}
"""The families in which a column wins over a keyword of its name, each with its exceptions."""


def subquery(node: Node, scope: Scope) -> Value:
    result = scope.session.read_query(node, scope, "scalar")
    inner = node.unnest()
    is_struct = len(result.columns) != 1 or inner.args.get("kind") == "STRUCT"
    value = typed_struct(result.columns) if is_struct else result.columns[0][1]
    logic = logic_of("subquery", [value.logic, result.rows.logic])
    rows = result.rows.including(value.rows)
    fields = value.fields and {
        name: member._replace(logic=logic_of("subquery", [member.logic, rows.logic]))
        for name, member in value.fields.items()
    }
    if inner.args.get("for_") or inner.args.get("options"):
        return value.used_as("aggregation")._replace(logic=logic, rows=rows, type=None, fields=None)
    return value._replace(logic=logic, rows=rows, fields=fields)


def exists(node: Any, scope: Scope) -> Value | None:
    if not isinstance(node.this, exp.Query):
        return None
    rows = scope.session.read_query(node.args["this"], scope, "exists").rows
    return Value(logic=logic_of("exists", [rows.logic]), type=BOOLEAN, type_guessed=True, rows=rows)


def variable(node: Node, scope: Scope) -> Value | None:
    name, session = node.name.lower(), scope.session
    if name.isdecimal() and session.dialect.family == "snowflake":
        return scope.at_position(int(name), (), node)
    return session.variable(name, is_marked=type(node) is exp.Parameter)


def word_as_column(node: Node, scope: Scope) -> str:
    """The column that a keyword such as `localtime` names because a table has one, or else empty."""
    reserved = _NEVER_COLUMNS.get(scope.session.dialect.family)
    if reserved is None:
        return ""
    name = str(node.this).lower() if type(node) is exp.Boolean else BARE_WORDS[type(node).__name__]
    return name if name not in reserved and scope.is_listed(name) else ""


def column_before_word(node: Node, scope: Scope) -> Value | None:
    name = word_as_column(node, scope)
    return scope.bare(name, node) if name else None


def named_by_text(node: Node, scope: Scope) -> Value:
    """Snowflake's `IDENTIFIER('a')`."""
    text = scope.session.constant_text(node.this if isinstance(node.this, Node) else node.expressions[0])
    if text is None:
        return Value(logic="identifier").doubted(diagnostics.dynamic_sql(scope.session.place(node)))
    return scope.path([name.strip('"') for name in text.split(".")], node)


def _inserted_value(name: str, node: Node, scope: Scope) -> Value | None:
    return scope.path(["excluded", name], node) if scope.source(["excluded"]) else None


def _with_members_set(struct: Node, settings: list[Node], scope: Scope) -> Value | None:
    if any(type(setting) is not exp.PropertyEQ for setting in settings):
        return None
    whole = value_of(struct, scope)
    new = {setting.name.lower(): (setting.name, value_of(setting.expression, scope)) for setting in settings}
    names = whole.fields or (whole.type.members if whole.type else None)
    if not names:
        # Giving None here would have the arguments read again, at every level of a nest.
        operands = [whole, *(value for _, value in new.values())]
        return computed(f"with members {list(new)!r}", [("transformation", value) for value in operands])
    old = {name.lower(): (name, member_of(whole, name, scope.session)) for name in names}
    return typed_struct(list((old | new).values()))


def function_value(node: Node, scope: Scope) -> Value | None:
    name, arguments = node.name.lower(), node.expressions
    if len(arguments) == 1:
        if name == "identifier":
            return named_by_text(node, scope)
        if name == "values":
            return _inserted_value(arguments[0].name, node, scope)
        if name == "getvariable":
            return scope.session.variable(arguments[0].name.lower(), is_marked=True)
        if name in scope.session.variables and scope.session.dialect.family == "oracle":
            return scope.session.variables[name]
    if name == "tupleelement" and len(arguments) == 2 and type(arguments[1]) is exp.Literal:
        whole, key = value_of(arguments[0], scope), arguments[1].name
        return nth_member(whole, int(key), scope.session) if key.isdecimal() else keyed(whole, key, scope)
    if name == "named_struct" and len(arguments) % 2 == 0 and all(key.is_string for key in arguments[::2]):
        pairs = zip(arguments[::2], arguments[1::2], strict=True)
        return typed_struct([(key.name, value_of(member, scope)) for key, member in pairs])
    if name in ("struct_insert", "struct_update") and arguments:
        return _with_members_set(arguments[0], arguments[1:], scope)
    if name in ("row", "tuple") and arguments:
        return typed_struct([("", value_of(argument, scope)) for argument in arguments])
    return None


def looked_up(name: str, call: Node, scope: Scope) -> Value | None:
    """What a call of the function `name` reads beside its arguments."""
    session = scope.session
    if session.functions.knows(name.rpartition(".")[2]):
        parent = call.parent
        qualifier = parent.this.name if type(parent) is exp.Dot and call.arg_key != "this" else ""
        result = session.functions.result(f"{qualifier}.{name}", len(call.expressions), session.place(call))
        return result and (result.columns[0][1] if len(result.columns) == 1 else row_of(result.columns))
    if name in RUN_SQL:
        return Value(logic=name).doubted(diagnostics.dynamic_sql(session.place(call)))
    if session.dialect.family == "clickhouse" and name.startswith(DICTIONARY_READERS) and call.expressions:
        return _in_dictionary(name, call.expressions, scope)
    return None


def _in_dictionary(function: str, arguments: list[Node], scope: Scope) -> Value:
    """ClickHouse's `dictGet('d', 'attribute', key)`. Any other column of `d` may be its key."""
    session, at = scope.session, scope.session.place(arguments[0])
    has_attributes = "get" in function and len(arguments) > 2
    wanted = (arguments[1].expressions or [arguments[1]]) if has_attributes else []
    if not all(argument.is_string for argument in (arguments[0], *wanted)):
        return Value(logic=function).doubted(diagnostics.dynamic_sql(at))
    source = TableSource(session, *session.table(split_name(arguments[0].name), arguments[0]))
    inner = Scope(session)
    inner.add(source)
    attributes = [inner.bare(attribute.name, attribute) for attribute in wanted]
    keys = [value for _, value in source.columns(at) if all(value.inputs != a.inputs for a in attributes)]
    value = one_of("dictionary", attributes, [("conditional", key) for key in keys])
    return value._replace(rows=source.rows).doubted(diagnostics.unknown_key(source.label, at))
