"""Functions that read a table which is not in the FROM clause."""

from sqlglot import exp

from lineagekit.model.names import split_name
from lineagekit.model.values import Value, one_of
from lineagekit.sql import findings
from lineagekit.sql.expressions.reading import Node
from lineagekit.sql.scope import Scope, row_of
from lineagekit.sql.sources import Stored
from lineagekit.sql.vocabulary import DICTIONARY_READERS, RUN_SQL


def looked_up(name: str, call: Node, scope: Scope) -> Value | None:
    """What a call of the function `name` reads beside its arguments."""
    session = scope.session
    if session.functions.knows(name.rpartition(".")[2]):
        parent = call.parent
        qualifier = parent.this.name if type(parent) is exp.Dot and call.arg_key != "this" else ""
        result = session.functions.result(f"{qualifier}.{name}", len(call.expressions), session.place(call))
        return result and (result.columns[0][1] if len(result.columns) == 1 else row_of(result.columns))
    if name in RUN_SQL:
        return Value(logic=name).doubted(findings.dynamic_sql(session.place(call)))
    if session.dialect.family == "clickhouse" and name.startswith(DICTIONARY_READERS) and call.expressions:
        return _in_dictionary(name, call.expressions, scope)
    return None


def _in_dictionary(function: str, arguments: list[Node], scope: Scope) -> Value:
    """ClickHouse's `dictGet('d', 'attribute', key)`. Any other column of `d` may be its key."""
    session, at = scope.session, scope.session.place(arguments[0])
    has_attributes = "get" in function and len(arguments) > 2
    wanted = (arguments[1].expressions or [arguments[1]]) if has_attributes else []
    if not all(argument.is_string for argument in (arguments[0], *wanted)):
        return Value(logic=function).doubted(findings.dynamic_sql(at))
    source = Stored(session, *session.table(split_name(arguments[0].name), arguments[0]))
    inner = Scope(session)
    inner.add(source)
    attributes = [inner.bare(attribute.name, attribute) for attribute in wanted]
    keys = [value for _, value in source.columns(at) if all(value.inputs != a.inputs for a in attributes)]
    value = one_of("dictionary", attributes, [("conditional", key) for key in keys])
    return value._replace(rows=source.rows).doubted(findings.unknown_key(source.label, at))
