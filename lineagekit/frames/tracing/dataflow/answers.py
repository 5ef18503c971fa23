"""The rule for each kind of expression that a walk meets, and where the walk ends."""

import ast
import sys

import polars as pl

from lineagekit.frames.tracing.dataflow import classes, containers, libraries, read_back, variables
from lineagekit.frames.tracing.dataflow.ambient import SCHEMA
from lineagekit.frames.tracing.dataflow.contexts import (
    Called,
    Context,
    Invocation,
    Ref,
    arguments_for,
    default_of,
    invocation_of,
    invocation_seen,
    is_method,
)
from lineagekit.frames.tracing.dataflow.findings import MAKES_THE_VALUE, Escape, Role
from lineagekit.frames.tracing.dataflow.parts import (
    EACH,
    WHOLE,
    Key,
    Part,
    is_item,
    key_of,
    reordered,
)
from lineagekit.frames.tracing.dataflow.scopes import Imported, parameters_of
from lineagekit.frames.tracing.dataflow.syntax import Function, expressions_in, is_none
from lineagekit.frames.tracing.dataflow.walk import Question, Walk, deciding

_OF_FRAMES = frozenset(vars(pl.LazyFrame)) - SCHEMA
_COLUMNS: Part = (Key("columns", is_attribute=True),)


def answer(walk: Walk, question: Question) -> None:
    """Note what the expression shows by itself, and ask about those that it is made from."""
    if _is_polars(walk, question) or (walk.ends_at and walk.ends_at(question)):
        return
    node, context, part, role = question
    if role != "callee":
        for callee, is_direct in walk.facts.callees.get(node, {}).items():
            call = invocation_seen(node, context, callee, is_direct=is_direct)
            walk.results(walk.entered(callee, call, None), WHOLE if call.is_loose else part, role)
    _by_kind(walk, node, context, part, role)


def _is_polars(walk: Walk, question: Question) -> bool:
    """Whether Polars made the value, so that the walk ends."""
    node, context, part, role = question
    escapes = walk.facts.escapes.get(node, ()) if role != "callee" else ()
    if not escapes and node not in walk.facts.calls:
        return False
    asks_for_columns = _asks_for_columns(node, part)
    for escape in escapes:
        if _is_asked_for(escape, part, role, asks_for_columns=asks_for_columns):
            walk.found.escapes[escape, role] = None
    is_expression = walk.facts.calls.get(node)
    if is_expression is None or (is_expression and role == "untraced"):
        return False
    if asks_for_columns:
        _columns_of_operands(walk, node, context, role)
    elif any(escape.kind in ("values", "count") for escape in escapes):
        # What Polars was asked is part of the value: which frame, and which quantile.
        operands = _operands(node)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            operands = operands[1:]
        walk.ask_all(operands[:1], context, "object")
        walk.ask_all(operands[1:], context, role)
    if role != "object":
        walk.opaque(part, role)
    return True


def _operands(node: ast.AST) -> list[ast.expr]:
    """A method's object is the first."""
    operands = expressions_in(node)
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        operands[0] = node.func.value
    return operands


def _columns_of_operands(walk: Walk, node: ast.AST, context: Context, role: Role) -> None:
    if walk.facts.has_named_by_data:
        for operand in _operands(node):
            walk.ask(operand, context, _COLUMNS, "condition" if role in MAKES_THE_VALUE else role)


def _by_kind(walk: Walk, node: ast.AST, context: Context, part: Part, role: Role) -> None:
    match node:
        case ast.Constant(value):
            _constant(walk, value, part, role)
        case ast.Name(name):
            variables.look_up(walk, name, node, context, part, role)
        case ast.Attribute(value, name):
            asked = (Key(name, True, Ref(value, context)), *part)
            walk.ask(value, context, _shortened(walk, asked) if role == "object" else asked, role)
        case ast.Subscript():
            _subscript(walk, node, context, part, role)
        case ast.Call(ast.Name("super")):
            classes.inherited(walk, Invocation(node, context), part, role)
        case ast.Call():
            function, call = invocation_of(node, context)
            walk.ask(function, context, (Called(call), *part), role)
            read_back.follow(walk, call, role)
        case ast.arg():
            _parameter(walk, node, context, part, role)
        case ast.ClassDef():
            classes.member(walk, context.scope.index.children[node], context, part, role)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            walk.function(context.scope.index.children[node], context, part, role)
        case Imported():
            _module(walk, walk.codebase.name_of(node, context.scope.file), context, part, role)
        case _:
            _expression(walk, node, context, part, role)


def _constant(walk: Walk, value: object, part: Part, role: Role) -> None:
    walk.note(repr(value), role)
    if isinstance(value, str) and role in ("value", "untraced"):
        walk.found.strings.add(value)
    walk.opaque(part, role)


def _shortened(walk: Walk, part: Part) -> Part:
    """What follows a frame's method does not choose the frame, and each optional step doubles it."""
    match part:
        case (Key(str(first), True), Called(), Key(str(second), True), Called()):
            are_of_frames = first in _OF_FRAMES and second in _OF_FRAMES
            if are_of_frames and not walk.codebase.may_define(second):
                return part[:2]
    return part


def _subscript(walk: Walk, node: ast.Subscript, context: Context, part: Part, role: Role) -> None:
    index = node.slice
    if isinstance(index, ast.Slice):
        asked = reordered(part)
    else:
        asked = (Key(key_of(index).name, False, Ref(index, context)), *part)
    walk.ask(node.value, context, asked, role)
    walk.index(index, context, role)
    if role == "object" and not walk.is_nested and not isinstance(index, ast.Constant):
        # An index that picks a frame is a branch too, unlike a loop over the last days.
        other = walk.nested()
        other.ask(index, context, WHOLE, "branch")
        walk.found.chances |= other.finish().chances


def _expression(walk: Walk, node: ast.AST, context: Context, part: Part, role: Role) -> None:
    match node:
        case ast.IfExp(test, first, second):
            walk.ask_all([test] if role != "callee" else [], context, deciding(role, "branch"))
            walk.ask(first, context, part, role)
            walk.ask(second, context, part, role)
        case ast.Compare(value, [ast.Is() | ast.IsNot()], [other]) if role == "gate" and is_none(other):
            walk.ask(value, context, WHOLE, "object")
        case ast.BoolOp() | ast.Await() | ast.NamedExpr():
            for value in [node.value] if isinstance(node, ast.NamedExpr) else expressions_in(node):
                walk.ask(value, context, part, role)
        case ast.BinOp(left, ast.Add() | ast.BitOr(), right) if part and is_item(part[0]):
            walk.ask(left, context, reordered(part), role)
            walk.ask(right, context, reordered(part), role)
        case ast.List() | ast.Tuple() | ast.Set() | ast.Dict() | ast.ListComp() | ast.SetComp():
            containers.container(walk, node, context, part, role)
        case ast.DictComp() | ast.GeneratorExp():
            containers.container(walk, node, context, part, role)
        case _:
            walk.found.is_computed |= role == "value"
            operators = [getattr(node, "op", None), *getattr(node, "ops", ())]
            walk.note(" ".join(type(operator).__name__ for operator in operators if operator), role)
            for operand in expressions_in(node) if role != "callee" else ():
                walk.ask(operand, context, (EACH,) if _is_searched(operand, node) else WHOLE, role)
            walk.opaque(part, role)


def _module(walk: Walk, name: str, context: Context, part: Part, role: Role) -> None:
    if not walk.codebase.is_own_module(name):
        libraries.member(walk, name, part, role)
    elif part and isinstance(key := part[0], Key):
        inner = getattr(sys.modules[name], "__dict__", {}).get(key.name)
        if inner is not None and inner is sys.modules.get(f"{name}.{key.name}"):
            _module(walk, f"{name}.{key.name}", context, part[1:], role)
        elif file := walk.codebase.module(name):
            variables.look_up(walk, str(key.name), None, walk.any_call_of(file.scope), part[1:], role)


def _parameter(walk: Walk, parameter: ast.arg, context: Context, part: Part, role: Role) -> None:
    function, parent, calls = context.scope.node, context.scope.parent, walk.callers(context)
    assert isinstance(function, Function)
    assert parent
    outer = context.outer or context.around(parent) or walk.any_call_of(parent)
    is_self = is_method(context.scope) and parameter is parameters_of(function)[0]
    may_be_left_out = has_unknown_caller = not calls or any(call.is_loose for call in calls)
    for call in calls:
        if is_self and call.is_bound:
            given = _receiver(walk, call, outer, part, role)
        else:
            given = _arguments(walk, arguments_for(parameter, function, call, part), call, role)
        if not any(node in call.arguments for node in given):
            may_be_left_out = True
    if is_self and has_unknown_caller:
        classes.instance(walk, outer, None, part, role)
    if may_be_left_out and (default := default_of(parameter, function)):
        walk.ask(default, outer, part, role)
    if has_unknown_caller and not is_self:
        libraries.options(walk, getattr(function, "decorator_list", ()), outer, parameter.arg, role)
        walk.opaque(part, role)


def _receiver(walk: Walk, call: Invocation, class_: Context, part: Part, role: Role) -> list[ast.AST]:
    """Follow `self`, and give its expression. The call of a constructor has none."""
    if not call.receiver:
        classes.instance(walk, class_, call, part, role)
        return []
    walk.ask(call.receiver.node, call.receiver.context, part, role)
    return [call.receiver.node]


def _arguments(walk: Walk, asked: list[tuple[ast.expr, Part]], call: Invocation, role: Role) -> list[ast.AST]:
    """Follow some arguments of `call`, and give their expressions."""
    for argument, part in asked:
        walk.ask(argument, call.context, part, role)
    return [argument for argument, _ in asked]


def _asks_for_columns(node: ast.AST, part: Part) -> bool:
    keys = [step for step in part if isinstance(step, Key)]
    if isinstance(node, ast.Attribute) and node.attr == "shape":
        return bool(keys) and keys[0].name in (1, -1)
    for key in keys:
        if key.is_attribute and key.name not in ("get", "items", "values"):
            return key.name in SCHEMA
    return False


def _is_searched(operand: ast.expr, node: ast.AST) -> bool:
    """`name in table` reads only the keys of a dict."""
    match node:
        case ast.Compare(_, [ast.In() | ast.NotIn()], [ast.Name() as table]):
            return table is operand
    return False


def _is_asked_for(escape: Escape, part: Part, role: Role, *, asks_for_columns: bool) -> bool:
    if escape.kind == "names":
        return asks_for_columns
    if escape.kind in ("keys", "verdict"):
        # Each group has its key among its row inputs, so a loop over the groups adds nothing.
        # Nor does taking a frame from a check, which has made it with Polars.
        return not asks_for_columns and role not in ("object", "choice")
    if escape.kind == "count":
        return not asks_for_columns
    # A frame that a library has made from the values knows that by itself.
    return role != "object" or not any(isinstance(step, Called) for step in part)
