"""The walk through the user's classes, attribute by attribute."""

import ast
import re

from lineagekit.frames.tracing.dataflow import variables
from lineagekit.frames.tracing.dataflow.ambient import Variable
from lineagekit.frames.tracing.dataflow.contexts import (
    Called,
    Changed,
    Context,
    Invocation,
    argument_at,
    decorators_of,
    is_method,
)
from lineagekit.frames.tracing.dataflow.findings import MAKES_THE_VALUE, Role
from lineagekit.frames.tracing.dataflow.parts import WHOLE, Key, Part
from lineagekit.frames.tracing.dataflow.scopes import Assignment, Scope, parameters_of
from lineagekit.frames.tracing.dataflow.syntax import Function, last_name
from lineagekit.frames.tracing.dataflow.walk import Walk

_ENV_PREFIX = re.compile(r"""env_prefix["']?\s*[=:]\s*["'](\w*)""")


def member(walk: Walk, body: Scope, outer: Context, part: Part, role: Role) -> None:
    """`part` of a class: an instance of it, or one of its own attributes."""
    context = walk.entered(body, None, outer)
    match part:
        case (Called(call), *rest):
            instance(walk, context, call, tuple(rest), role)
        case (Key(str(name), True) as key, *rest):
            if not _attribute(walk, context, name, key, tuple(rest), role, is_of_instance=False):
                _bases(walk, context, part, role)


def instance(walk: Walk, context: Context, made: Invocation | None, part: Part, role: Role) -> None:
    """`part` of an object as its constructor leaves it. `made` is None where that call is not known."""
    body = context.scope
    is_explained = False
    match part:
        case (Key(str(name), True) as key, *rest):
            is_explained = _attribute(walk, context, name, key, tuple(rest), role, is_of_instance=True)
            is_explained |= _field(walk, body, made, name, tuple(rest), role)
            is_explained |= f"self.{name} =" in body.text or f"self.{name}:" in body.text
        case (Called() | Changed(), *_):
            is_explained = _attribute(
                walk, context, "__call__", Key("__call__"), part, role, is_of_instance=True
            )
        case (Key(int(index), False), *rest) if index in range(len(fields := _fields(body))):
            is_explained = _field(walk, body, made, fields[index], tuple(rest), role)
        case _ if role != "callee":
            for event in [event for events in body.index.events.values() for event in events]:
                if isinstance(event, Assignment) and not isinstance(event.value, Function):
                    walk.ask(event.value, context, WHOLE, role)
            for name in _fields(body):
                _field(walk, body, made, name, WHOLE, role)
    _constructed(walk, context, made, part, role)
    unknown = Invocation(body.node, context)
    if _base_classes(body):
        _bases(walk, context, (Called(made or unknown, is_explained), *part), role)
    elif not is_explained:
        walk.opaque((Called(made or unknown), *part), role)


def _constructed(walk: Walk, context: Context, made: Invocation | None, part: Part, role: Role) -> None:
    """With no known call of the constructor, any method may have been called since."""
    for method in context.scope.index.children.values():
        if not (isinstance(method.node, Function) and is_method(method) and parameters_of(method.node)):
            continue
        if made and method.name in ("__init__", "__post_init__"):
            inside = walk.entered(method, made._replace(is_bound=True, receiver=None), context)
        elif not made:
            inside = walk.any_call_of(method)
        else:
            continue
        variables.changes(walk, parameters_of(method.node)[0].arg, inside, part, role, ())


def _attribute(
    walk: Walk, context: Context, name: str, key: Key, rest: Part, role: Role, *, is_of_instance: bool
) -> bool:
    """Whether the class's body defines `name`."""
    body = context.scope
    assignments = [event for event in body.events(name) if isinstance(event, Assignment)]
    for event in assignments:
        method = body.index.children.get(event.value)
        if method is None or method.is_class:
            variables.follow(walk, [event], context, None, rest, role)
            continue
        decorators = decorators_of(method)
        is_bound = is_method(method) and (is_of_instance or "classmethod" in decorators)
        asked = rest
        if "property" in decorators or "cached_property" in decorators:
            asked = (Called(Invocation(method.node, key.written.context if key.written else context)), *rest)
        if asked and isinstance(step := asked[0], Called | Changed):
            call = step.invocation._replace(is_bound=is_bound, receiver=key.written if is_bound else None)
            asked = (step._replace(invocation=call), *asked[1:])
        walk.function(method, context, asked, role)
    return bool(assignments)


def _fields(body: Scope) -> list[str]:
    """Those of a dataclass, a named tuple or a model."""
    if body.events("__init__"):
        return []
    return [last_name(statement.target) for statement in body.body if isinstance(statement, ast.AnnAssign)]


def _field(walk: Walk, body: Scope, made: Invocation | None, name: str, rest: Part, role: Role) -> bool:
    fields = _fields(body)
    if name not in fields:
        return False
    if role in MAKES_THE_VALUE and "BaseSettings" in map(last_name, _base_classes(body)):
        prefix = _ENV_PREFIX.search(body.text)
        walk.found.variables.add(Variable(f"{prefix[1] if prefix else ''}{name}".upper()))
    if made:
        for argument, asked in argument_at(made, fields.index(name), name, rest):
            walk.ask(argument, made.context, asked, role)
    return True


def _base_classes(body: Scope) -> list[ast.expr]:
    return list(getattr(body.node, "bases", ()))


def _bases(walk: Walk, context: Context, part: Part, role: Role) -> None:
    assert context.scope.parent
    outer = context.outer or walk.any_call_of(context.scope.parent)
    for base in _base_classes(context.scope):
        walk.ask(base, outer, part, role)


def inherited(walk: Walk, call: Invocation, part: Part, role: Role) -> None:
    """`part` of `super()`: a method of a base class, or an attribute of `self`."""
    method = call.context.scope
    if not (isinstance(method.node, Function) and method.parent and is_method(method)):
        return
    if len(part) > 1 and isinstance(part[1], Called | Changed):
        context = call.context.outer or walk.any_call_of(method.parent)
        _bases(walk, context, (Called(call, is_explained=True), *part), role)
    else:
        variables.look_up(walk, parameters_of(method.node)[0].arg, call.node, call.context, part, role)
