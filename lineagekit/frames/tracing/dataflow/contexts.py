"""A function as one call runs it: which argument each of its parameters stands for."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from lineagekit.frames.tracing.dataflow.findings import Role
from lineagekit.frames.tracing.dataflow.parts import ANY, WHOLE, Key, Part
from lineagekit.frames.tracing.dataflow.scopes import Scope, SourceFile
from lineagekit.frames.tracing.dataflow.syntax import Function, arguments_of, expressions_in, last_name


class Ref(NamedTuple):
    """An expression, and the call that evaluates it."""

    node: ast.AST
    context: "Context"


class Invocation(NamedTuple):
    """A call as it is written."""

    node: ast.AST
    context: "Context"
    args: tuple[ast.expr, ...] = ()
    keywords: tuple[ast.keyword, ...] = ()
    is_loose: bool = False
    """It leads to the function by way of a library, so any of `args` may be any parameter."""
    is_bound: bool = False
    """The first parameter is not among `args`."""
    receiver: Ref | None = None

    @property
    def arguments(self) -> list[ast.expr]:
        return [*self.args, *(keyword.value for keyword in self.keywords)]


class Called(NamedTuple):
    """A step of a `Part`: the result of a call."""

    invocation: Invocation
    is_explained: bool = False
    """It constructs a base class, and a subclass has already shown what is asked for."""


class Anchor(NamedTuple):
    """A statement that sets or changes a variable, and where in the same scope the variable is then read."""

    node: ast.AST
    context: "Context"
    use: ast.AST | None


class Changed(NamedTuple):
    """The last step of a `Part` of a function: what a call of it does to `part` of one of its operands."""

    invocation: Invocation
    operand: ast.expr
    part: Part
    role: Role
    anchors: tuple[Anchor, ...]


@dataclass(eq=False, slots=True)
class Context:
    scope: Scope
    calls: Sequence[Invocation] | None = None
    """None where it is not known, so that it may be any call in the code."""
    outer: "Context | None" = None
    """That in which the function was defined."""
    depth: int = 0
    _around: "dict[Scope, Context | None]" = field(default_factory=dict)

    def around(self, scope: Scope) -> "Context | None":
        """The context of `scope`, if that has defined or called this function."""
        if scope not in self._around:
            self._around[scope] = self._nearest(scope)
        return self._around[scope]

    def _nearest(self, scope: Scope) -> "Context | None":
        waiting = [self]
        for context in waiting:
            if context.scope is scope:
                return context
            further = [context.outer, *(call.context for call in context.calls or ())]
            waiting += [other for other in further if other and other not in waiting]
        return None


def invocation_of(call: ast.Call, context: Context) -> tuple[ast.expr, Invocation]:
    """The function that is called, and how. `frame.pipe(step, 1)` is `step(frame, 1)`."""
    if isinstance(call.func, ast.Attribute) and call.func.attr == "pipe" and call.args:
        return call.args[0], Invocation(
            call, context, (call.func.value, *call.args[1:]), tuple(call.keywords)
        )
    return call.func, Invocation(call, context, tuple(call.args), tuple(call.keywords))


def invocation_seen(node: ast.AST, context: Context, callee: Scope, *, is_direct: bool) -> Invocation:
    """How `node` calls `callee`, which it is known to do. With `is_direct`, no library is between."""
    if isinstance(node, ast.Attribute) and node.attr == callee.name:
        return Invocation(node, context, is_bound=True, receiver=Ref(node.value, context))
    if not isinstance(node, ast.Call):
        return Invocation(node, context, tuple(expressions_in(node) or _itself(node)), is_loose=True)
    function, invocation = invocation_of(node, context)
    is_named = function is callee.node or (bool(callee.name) and last_name(function) == callee.name)
    is_piped = function is not node.func
    if not (is_named or is_piped) and (
        not is_direct or any(_is(given, callee) for given in invocation.arguments)
    ):
        return Invocation(node, context, (*arguments_of(node), node.func), is_loose=True)
    if not is_method(callee):
        return invocation
    if isinstance(function, ast.Attribute) and function.attr == callee.name:
        return invocation._replace(is_bound=True, receiver=Ref(function.value, context))
    receiver = Ref(function, context) if callee.name == "__call__" else None
    return invocation._replace(is_bound=callee.name in ("__call__", "__init__"), receiver=receiver)


def _itself(node: ast.AST) -> list[ast.expr]:
    return [node] if isinstance(node, ast.expr) else []


def _is(node: ast.expr, function: Scope) -> bool:
    is_name = isinstance(node, ast.Name | ast.Attribute) and last_name(node) == function.name
    return is_name or node is function.node


def decorators_of(scope: Scope) -> list[str]:
    return [last_name(decorator) for decorator in getattr(scope.node, "decorator_list", ())]


def is_method(scope: Scope) -> bool:
    return bool(scope.parent and scope.parent.is_class) and "staticmethod" not in decorators_of(scope)


@lru_cache(maxsize=1 << 10)
def calls_in_text(function: Scope, files: tuple[SourceFile, ...]) -> list[tuple[ast.Call, Scope]]:
    """The calls that name `function`, or are handed it."""
    if function.parent is None:
        return []
    name = function.parent.name if function.name in ("__init__", "__post_init__") else function.name
    scopes = [scope for file in files for scope in file.scope.mentioning(name)] if name else [function.parent]
    return [
        (call, scope)
        for scope in scopes
        for call in scope.index.calls
        if (name and last_name(call) == name) or any(_is(given, function) for given in arguments_of(call))
    ]


def _positional(function: Function, call: Invocation) -> list[ast.arg]:
    parameters = [*function.args.posonlyargs, *function.args.args]
    return parameters[1:] if call.is_bound else parameters


def arguments_for(
    parameter: ast.arg, function: Function, call: Invocation, part: Part
) -> list[tuple[ast.expr, Part]]:
    """The arguments that `parameter` may stand for, each with what `part` of the parameter asks of it."""
    everything = [(argument, WHOLE) for argument in call.arguments]
    positional = _positional(function, call)
    asked = part[0].name if part and isinstance(part[0], Key) and not part[0].is_attribute else None
    if call.is_loose:
        return everything
    if parameter is function.args.vararg:
        if isinstance(asked, int) and asked >= 0:
            return argument_at(call, len(positional) + asked, None, part[1:])
        return [(argument, WHOLE) for argument in call.args[len(positional) :] or _starred(call.args)]
    if parameter is function.args.kwarg:
        if isinstance(asked, str):
            return argument_at(call, None, asked, part[1:])
        return [(keyword.value, WHOLE) for keyword in call.keywords]
    index = positional.index(parameter) if parameter in positional else None
    found = argument_at(call, index, parameter.arg, part)
    return found if found or default_of(parameter, function) else everything


def _starred(args: Sequence[ast.expr]) -> list[ast.expr]:
    return [argument for argument in args if isinstance(argument, ast.Starred)]


def argument_at(call: Invocation, index: int | None, name: object, part: Part) -> list[tuple[ast.expr, Part]]:
    """The argument that is given at `index`, or as `name`."""
    for keyword in call.keywords:
        if keyword.arg and keyword.arg == name:
            return [(keyword.value, part)]
    found: list[tuple[ast.expr, Part]] = []
    if index is not None:
        plain = list(takewhile(lambda argument: not isinstance(argument, ast.Starred), call.args))
        if index < len(plain):
            return [(plain[index], part)]
        found = _among_unpacked(call.args[len(plain) :], index - len(plain), part)
    if name:
        found += [(keyword.value, (Key(name), *part)) for keyword in call.keywords if not keyword.arg]
    return found


def _among_unpacked(args: Sequence[ast.expr], index: int, part: Part) -> list[tuple[ast.expr, Part]]:
    """`args` start with a `*sequence`. Its length is not known, so any later one may stand at `index`."""
    found: list[tuple[ast.expr, Part]] = []
    for argument in args:
        if isinstance(argument, ast.Starred):
            key = Key(index) if argument is args[0] else ANY
            found.append((argument.value, (key, *part)))
        else:
            found.append((argument, part))
    return found


def parameters_for(argument: ast.expr, function: Function, call: Invocation) -> list[ast.arg]:
    positional = _positional(function, call)
    if call.receiver and call.receiver.node is argument:
        return [*function.args.posonlyargs, *function.args.args][:1]
    if argument in call.args:
        return positional[call.args.index(argument) :][:1]
    names = [keyword.arg for keyword in call.keywords if keyword.value is argument]
    return [parameter for parameter in (*positional, *function.args.kwonlyargs) if parameter.arg in names]


def default_of(parameter: ast.arg, function: Function) -> ast.expr | None:
    given = function.args
    last = zip(reversed([*given.posonlyargs, *given.args]), reversed(given.defaults), strict=False)
    return dict([*last, *zip(given.kwonlyargs, given.kw_defaults, strict=True)]).get(parameter)
