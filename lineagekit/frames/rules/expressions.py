"""The lineage rules for expressions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from lineagekit.frames import diagnostics
from lineagekit.frames.plan.functions import REDACTED, behaviour
from lineagekit.frames.plan.nodes import Call, Constant, Expr
from lineagekit.frames.rules import structs
from lineagekit.frames.rules.frame import Frame, HiddenLogic
from lineagekit.frames.rules.lengths import Resize, length_of
from lineagekit.model.build.values import Value, computed
from lineagekit.model.inputs import Kind
from lineagekit.types.polars import from_polars_type

_ELEMENT = Value(logic="element")


@dataclass(slots=True)
class Scope:
    """Where an expression is evaluated."""

    frame: Frame
    hidden_logic: HiddenLogic
    rows_logic: str
    """The rows and groups that an aggregate runs over."""
    struct: Value = _ELEMENT
    """What `pl.field` reads."""
    element: Value = _ELEMENT
    """What `pl.element` reads."""
    resized: dict[int, Value] = field(default_factory=dict)
    """The resized structs so far, by the id of their call. Without it, nesting them would double the work."""


def evaluate(expr: Expr, scope: Scope) -> Value:
    if isinstance(expr, str):
        return scope.frame.column(expr)
    if isinstance(expr, Constant):
        return expr.value or Value(logic=expr.logic)
    value = _RULES.get(expr.name, _function)(expr, scope)
    if expr.hidden is not None:
        value = structs.carried(f"hiding {expr.hidden} {scope.hidden_logic()}", "identity", value, ())
    return value.doubted(expr.doubt) if expr.doubt else value


def deciders(resize: Resize, scope: Scope) -> list[Value]:
    """The values that decide how many rows `resize` leaves."""
    values = [evaluate(expr, scope) for expr in resize.by]
    if not resize.needs_list:
        return values
    return [
        value if value.type else value.doubted(diagnostics.unclear_reshape())
        for value in values
        if value.inputs and (not value.type or (value.type.family == "list" and value.type.length is None))
    ]


def _operation(call: Call) -> str:
    return f"{call.name}{call.options}" if call.options else call.name


def _function(call: Call, scope: Scope) -> Value:
    first, others, _, sees_rows, keeps_members = behaviour(call.name)
    operation = f"{_operation(call)} over {scope.rows_logic}" if sees_rows else _operation(call)
    operands: list[tuple[Kind, Value]] = []
    for arg in call.args:
        operands.append((others if operands else first, evaluate(arg, scope)))
    if keeps_members and operands and operands[0][1].fields:
        return structs.carried(operation, first, operands[0][1], operands[1:])
    return computed(operation, operands)


def _cast(call: Call, scope: Scope) -> Value:
    value, dtype = evaluate(call.args[0], scope), call.options[0]
    if value.fields:
        inner = dtype
        while isinstance(inner, pl.List | pl.Array):
            inner = inner.inner
        if isinstance(inner, pl.Struct):
            return structs.cast_members(value, _operation(call), [member.name for member in inner.fields])
        if "Struct(" in str(dtype):
            return structs.carried(_operation(call), "transformation", value, ())
    cast = computed(_operation(call), [("transformation", value)])
    return cast if isinstance(dtype, str) else cast.typed(from_polars_type(dtype))


def _when(call: Call, scope: Scope) -> Value:
    condition, *branches = [evaluate(arg, scope) for arg in call.args]
    return _any_branch("when", branches, [("conditional", condition)])


def _any_branch(
    operation: str,
    branches: Sequence[Value],
    beside: Sequence[tuple[Kind, Value]],
    kind: Kind = "transformation",
) -> Value:
    if any(branch.fields for branch in branches):
        merged = structs.either(operation, [branch.used_as(kind) for branch in branches], beside)
        return merged._replace(type=None)
    return computed(operation, [*[(kind, branch) for branch in branches], *beside])


def _first_not_null(call: Call, scope: Scope) -> Value:
    branches = [evaluate(arg, scope) for arg in call.args]
    nulls = [branch.fields[structs.NULLS] for branch in branches[:-1] if branch.fields]
    return _any_branch(_operation(call), branches, [("conditional", value) for value in nulls])


def _collected(call: Call, scope: Scope) -> Value:
    return _any_branch(_operation(call), [evaluate(arg, scope) for arg in call.args], ())


def _filled(call: Call, scope: Scope) -> Value:
    """`shift_and_fill` and `extend_constant` take a count, and a value for the new places."""
    values = [evaluate(arg, scope) for arg in call.args]
    if len(values) != 3:
        return _function(call, scope)
    count = values.pop(1 if call.name == "shift_and_fill" else 2)
    operation = f"{call.name} over {scope.rows_logic}"
    return _any_branch(operation, values, [("aggregation", count)], "aggregation")


def _each_element(call: Call, scope: Scope) -> Value:
    """`list.eval` and its like. An aggregate in them stays within one row."""
    lists = evaluate(call.args[0], scope)
    inner = evaluate(call.args[1], replace(scope, element=lists if lists.fields else _ELEMENT, rows_logic=""))
    shape = lists.fields[structs.NULLS] if lists.fields else lists
    return structs.carried(_operation(call), "transformation", inner, [("transformation", shape)])


def _over(call: Call, scope: Scope) -> Value:
    value = evaluate(call.args[0], scope)
    keys: list[tuple[Kind, Value]] = [("window", evaluate(arg, scope)) for arg in call.args[1:]]
    kind: Kind = "aggregation" if call.options[0] == "join" else "identity"
    return structs.carried(_operation(call), kind, value, keys)


def _redacted(call: Call, scope: Scope) -> Value:
    value, hidden = [evaluate(arg, scope) for arg in call.args]
    return structs.carried(call.name, "identity", value, [("identity", hidden)])


def _struct(call: Call, scope: Scope) -> Value:
    if len(call.options) != len(call.args):
        return _function(call, scope)
    if id(call) in scope.resized:
        return scope.resized[id(call)]
    members = {name: evaluate(arg, scope) for name, arg in zip(call.options, call.args, strict=True)}
    lengths = list(map(length_of, call.args))
    if [] in lengths or not any(lengths):
        return structs.built(members)
    causes: list[tuple[Kind, Value]] = [
        ("conditional", value.doubted(resize.doubt) if resize.doubt else value)
        for length in lengths
        for resize in length or ()
        for value in deciders(resize, scope)
    ]
    # A scalar is repeated to the length of the other members, and so is one that is added later.
    for name, length in zip(call.options, lengths, strict=True):
        if length is None:
            members[name] = structs.carried("repeated", "identity", members[name], causes)
    certain = [cause for cause in causes if not cause[1].doubts]
    scope.resized[id(call)] = structs.with_length(structs.built(members), certain)
    return scope.resized[id(call)]


def _running_fold(call: Call, scope: Scope) -> Value:
    """`cum_fold` and `cum_reduce` give a struct. Each member has been handed the arguments up to its own."""
    if len(call.options) != len(call.args):
        return _function(call, scope)
    members: dict[str, Value] = {}
    so_far: list[Value] = []
    for name, arg in zip(call.options, call.args, strict=True):
        operands = [*so_far, evaluate(arg, scope)]
        members[name] = computed(call.name, [("transformation", value) for value in operands])
        so_far = [members[name]]
        if call.name == "cum_fold" and len(operands) == 1:
            # No plan shows `include_init`, so the start may or may not be a member.
            members[structs.REST] = members.pop(name)
    return structs.built(members)


def _with_fields(call: Call, scope: Scope) -> Value:
    value = evaluate(call.args[0], scope)
    inside = replace(scope, struct=value)
    added = {name: evaluate(arg, inside) for name, arg in zip(call.options, call.args[1:], strict=True)}
    return structs.with_members(value, added, keep_others=call.name == "struct.with_fields")


def _rename_members(call: Call, scope: Scope) -> Value:
    value = evaluate(call.args[0], scope)
    if not call.options:
        return structs.renamed_by(value, None)
    how = call.options[0]
    if call.name == "struct.rename_fields":
        return structs.renamed_in_order(value, how)
    if call.name == "struct.drop":
        return structs.without_members(value, how)
    if call.name == "name.map_fields":
        return structs.renamed_by(value, how)
    return structs.renamed_by(value, lambda name: how + name if "prefix" in call.name else name + how)


_RULES: dict[str, Callable[[Call, Scope], Value]] = {
    "cast": _cast,
    "when": _when,
    "over": _over,
    REDACTED: _redacted,
    "struct": _struct,
    "element": lambda _, scope: scope.element,
    "field": lambda call, scope: structs.member(scope.struct, call.options[0]),
    "struct.field": lambda call, scope: structs.member(evaluate(call.args[0], scope), call.options[0]),
    **dict.fromkeys(["struct.with_fields", "struct.eval"], _with_fields),
    **dict.fromkeys(["cum_fold", "cum_reduce"], _running_fold),
    **dict.fromkeys(["coalesce", "fill_null"], _first_not_null),
    **dict.fromkeys(["append", "concat_arr", "concat_list", "list"], _collected),
    **dict.fromkeys(["extend_constant", "shift_and_fill"], _filled),
    **dict.fromkeys(["arr.agg", "arr.eval", "list.agg", "list.eval"], _each_element),
    **dict.fromkeys(
        [
            "name.map_fields",
            "name.prefix_fields",
            "name.suffix_fields",
            "struct.drop",
            "struct.rename_fields",
        ],
        _rename_members,
    ),
}
