"""Calls of functions that are not built in: those that the project defines, and those that it lacks."""

import re
from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.routines import Argument, Call, Summary
from lineagekit.model.build.values import NO_ROWS, Rows, Value
from lineagekit.model.inputs import Kind, kind_after
from lineagekit.sql import diagnostics
from lineagekit.sql.builtins import METHODS, is_built_in_namespace
from lineagekit.sql.expressions.calls import (
    call_here,
    hand_over,
    note_need,
    outcome_of,
    set_outputs,
    with_shared_variables,
)
from lineagekit.sql.expressions.visitor import ExpressionVisitor
from lineagekit.sql.query.members import members_of, row_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import stored
from lineagekit.sql.state.parameters import holds_data, holds_more_than_marks
from lineagekit.sql.state.result import Result, RowDraft
from lineagekit.sql.state.session import Session

_NAMED = (exp.Kwarg, exp.PropertyEQ)
_COPIED = (exp.Column, exp.Parameter, exp.Placeholder, exp.Subquery, exp.Dot, exp.Tuple, exp.Struct)
"""The arguments that are handed over as they are, if they are one value."""
_OF_A_FILE = ("filename", "filepath")
"""What T-SQL can ask of the alias of OPENROWSET."""
_SPATIAL_METHOD = re.compile(r"ST[A-Z]\w+")


def written_name(call: exp.Expression) -> str:
    """The name of a function after its schema or package, if the call gives one."""
    parent = call.parent
    if type(parent) is exp.Dot and call.arg_key != "this":
        return f"{parent.this.name}.{call.name}"
    schema = parent.text("db") if type(parent) is exp.Table else ""
    return f"{schema}.{call.name}" if schema else call.name


def read_defined_call(visitor: ExpressionVisitor, node: exp.Expression, kind: Kind) -> bool:
    """Read a call of a function that the project defines, and say whether it is one.

    Like any call it reads all of its arguments, and also what the function's body reads.
    """
    scope, session = visitor.scope, visitor.scope.session
    named = [Argument(_name_of(argument), Value()) for argument in node.expressions]
    shape = call_here(written_name(node), "function", named, session)
    routines = session.functions.meant_by(shape) if session.functions.has_any else []
    note_need(shape, routines, session)
    if not routines:
        return False
    visitor.open(node)
    readers = [_read(argument, scope) for argument in node.expressions]
    beside = _read_by_body(with_shared_variables(shape, routines, session), routines, session)
    visitor.reads.append((beside, kind, node.this))
    visitor.logic += [beside.logic] if beside.logic else []
    for reader in readers:
        visitor.reads += [(value, kind_after(part, kind), leaf) for value, part, leaf in reader.reads]
        visitor.logic += reader.logic
    arguments = list(map(_argument, node.expressions, readers))
    call = call_here(shape.name, "function", arguments, session, _rows_around(node, routines, scope))
    _make(with_shared_variables(call, routines, session), routines, session)
    return True


def call_without_brackets(name: str, scope: Scope) -> Value | None:
    """In PL/SQL a function's name alone calls it. None if the project has no such function."""
    session = scope.session
    call = call_here(name, "function", (), session)
    routines = session.functions.meant_by(call)
    if not routines:
        return None
    call = with_shared_variables(call, routines, session)
    value = _read_by_body(call, routines, session)
    _make(call, routines, session)
    return value if holds_more_than_marks(value) else Value(value.inputs, name.lower(), rows=value.rows)


def constructed(call: exp.Expression, scope: Scope) -> Value | None:
    """The value of `pair(a, b)`, where the project defines that as the type of a record."""
    session = scope.session
    types = session.functions.meant_by(call_here(written_name(call), "type", (), session))
    members = [name for name, _ in types[-1].returned.columns] if types and types[-1].returned else []
    if len(members) != len(call.expressions) or not members or types[-1].is_collection:
        return None
    readers = [_read(argument, scope) for argument in call.expressions]
    arguments = map(_argument, call.expressions, readers)
    given = {
        argument.name or member: argument.value for member, argument in zip(members, arguments, strict=True)
    }
    whole = ExpressionVisitor(scope)
    whole.open(call)
    for reader in readers:
        whole.reads += reader.reads
        whole.logic += reader.logic
    return whole.value()._replace(fields={member: given.get(member, Value()) for member in members})


def table_function_result(node: exp.Expression, scope: Scope) -> Result | None:
    """The rows of a function in FROM, with its arguments where its body uses them. None if it is unknown."""
    session = scope.session
    named = [Argument(_name_of(argument), Value()) for argument in node.expressions]
    shape = call_here(written_name(node), "function", named, session)
    if not (routines := session.functions.meant_by(shape)):
        # Snowflake selects from a procedure in the same way.
        shape = shape._replace(kind="procedure")
        routines = session.functions.meant_by(shape)
    note_need(shape, routines, session)
    if not routines:
        return None
    arguments = [_table_argument(argument, scope) for argument in node.expressions]
    call = call_here(shape.name, shape.kind, arguments, session, _rows_around(node, routines, scope))
    call = with_shared_variables(call, routines, session)
    _make(call, routines, session)
    result = outcome_of(call, routines, session).returned
    if result is None or not session.dialect.has_collection_variables or len(result.columns) != 1:
        return result
    [(_, items)] = result.columns
    columns = members_of(items, session, session.place(node)) if items.fields else [("column_value", items)]
    return result._replace(columns=columns)


def _make(call: Call, routines: Sequence[Summary], session: Session) -> None:
    if any(
        routine.effects or routine.calls or session.functions.is_expected(routine) for routine in routines
    ):
        hand_over(call, session)
    if any(routine.outputs for routine in routines):
        set_outputs(outcome_of(call, routines, session), session)


def _read_by_body(call: Call, routines: Sequence[Summary], session: Session) -> Value:
    """It has no logic if that would only repeat itself, as in a recursion."""
    value = outcome_of(call, routines, session).value()
    if not any(map(session.functions.is_expected, routines)):
        return value
    is_recursion = any(frame.routine.key == routines[0].key for frame in session.context.frames)
    return value if holds_data(value) and not is_recursion else value.with_logic("")


def _read(argument: exp.Expression, scope: Scope) -> ExpressionVisitor:
    reader = ExpressionVisitor(scope)
    reader.read(argument, "transformation")
    return reader


def _name_of(argument: exp.Expression) -> str:
    return str(argument.this.name).lower() if type(argument) in _NAMED else ""


def _argument(node: exp.Expression, reader: ExpressionVisitor) -> Argument:
    given = (node.expression if type(node) in _NAMED else node).unnest()
    session = reader.scope.session
    if type(given) is exp.Parameter and (table := session.temporaries.get((f"@{given.name.lower()}",))):
        return Argument("", stored_table(table, session))
    is_copy = len(reader.reads) == 1 and (type(given) in _COPIED or isinstance(given, exp.Query))
    value = reader.reads[0][0] if is_copy else reader.value()
    variable = given.name.lower() if type(given) is exp.Column and not given.table else ""
    return Argument(_name_of(node), value, variable if variable in session.variables else "")


def _table_argument(node: exp.Expression, scope: Scope) -> Argument:
    """An argument of a table function, which may be a whole table."""
    session = scope.session
    given = node.expression if type(node) in _NAMED else node
    if type(given).__name__ == "TableArgument":
        given = given.this
    elif type(given) is exp.Column and not given.table and not scope.lookup(given.name, given):
        # It may as well be a table's name, so one that is no column is no mistake.
        return Argument(_name_of(node), Value())
    if type(given) is exp.Table or (type(given) is exp.Subquery and _selects_several(given)):
        return Argument(_name_of(node), _whole_table(session.read_query(given, scope, "table")))
    return _argument(node, _read(node, scope))


def _selects_several(query: exp.Subquery) -> bool:
    return len(query.selects) > 1 or query.is_star


def stored_table(entry: CatalogEntry, session: Session) -> Value:
    """A table variable as an argument."""
    source = stored(session, entry)
    return _whole_table(Result(source.columns(session.place()), source.rows))


def _whole_table(result: Result) -> Value:
    return row_of(result.columns)._replace(rows=result.rows)


def _rows_around(call: exp.Expression, routines: Sequence[Summary], scope: Scope) -> Rows:
    """What decides how often a function that writes is called."""
    if not any(routine.effects or routine.calls for routine in routines):
        return NO_ROWS
    rows = RowDraft()
    around: Scope | None = scope
    while around:
        drafted = around.rows
        rows.add(Rows(frozenset(drafted.inputs), frozenset(drafted.datasets), drafted.doubts))
        rows.work += drafted.work
        rows.logic += drafted.logic
        around = around.outer
    conditions = _choosing(call)
    rows.decide("filter", [_read(condition, scope).value() for condition in conditions])
    return rows.finish()


def _choosing(node: Any) -> list[exp.Expression]:
    """The conditions of each CASE that `node` is a result of."""
    conditions = []
    while (parent := node.parent) and not isinstance(parent, exp.Query):
        if type(parent) is exp.If and node.arg_key != "this":
            conditions.append(parent.this)
        elif type(parent) is exp.Case and node.arg_key != "this":
            earlier = parent.args["ifs"][: node.index] if node.arg_key == "ifs" else parent.args["ifs"]
            conditions += [branch.this for branch in earlier] + ([parent.this] if parent.this else [])
        node = parent
    # One that calls a function itself would be read once more for each branch after it.
    return [
        part
        for condition in conditions
        for part in (condition.find_all(exp.Column) if condition.find(exp.Anonymous) else [condition])
        if not condition.find(exp.Anonymous) or part.parent_select is condition.parent_select
    ]


def missing_function(names: Sequence[str], call: exp.Expression, scope: Scope) -> Value | None:
    """The doubt about `schema.f()`, if that is neither built in nor defined. `names` come before the dot."""
    session, name = scope.session, call.name
    if type(call) is not exp.Anonymous or is_built_in_namespace(names, name, session.dialect):
        return None
    if name.lower() in _OF_A_FILE and scope.source(names):
        return None
    written = ".".join([*names, name])
    if session.functions.meant_by(call_here(written, "function", [], session)):
        return None
    if session.dialect.has_packages and session.functions.meant_by(call_here(written, "type", [], session)):
        return None
    return Value().doubted(diagnostics.missing_function(written, session.place(call)))


def is_method(names: Sequence[str], call: exp.Expression, scope: Scope) -> bool:
    """Whether `a.f()` works on the value `a`, in a dialect where it may also name the schema `a`."""
    dialect = scope.session.dialect
    if not dialect.types_have_methods and not dialect.has_packages:
        return False
    if scope.session.functions.meant_by(call_here(f"{names[-1]}.{call.name}", "function", [], scope.session)):
        return False
    if len(names) > 1 and scope.source(names[:1]):
        return True
    if not dialect.types_have_methods or names[-1].lower() == dialect.default_schema:
        return False
    is_known = call.name.lower() in METHODS or _SPATIAL_METHOD.fullmatch(call.name)
    return bool(is_known) and len(names) == 1 and scope.lookup(names[0], call) is not None
