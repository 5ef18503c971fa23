"""The walk through a library's call that changes an object in place."""

import ast
from functools import lru_cache

from lineagekit.frames.tracing.dataflow import libraries
from lineagekit.frames.tracing.dataflow.contexts import (
    Changed,
    Invocation,
)
from lineagekit.frames.tracing.dataflow.findings import Role
from lineagekit.frames.tracing.dataflow.parts import (
    COUNT,
    WHOLE,
    Key,
    Part,
    as_lookup,
    is_item,
    reordered,
)
from lineagekit.frames.tracing.dataflow.read_back import WRITES_A_FILE
from lineagekit.frames.tracing.dataflow.scopes import Scope
from lineagekit.frames.tracing.dataflow.syntax import expressions_in, last_name
from lineagekit.frames.tracing.dataflow.walk import Walk
from lineagekit.model.wording import words

CHANGES_A_FRAME = words("drop_in_place extend hstack insert_column replace_column scatter vstack")
CHANGES_IN_POLARS = CHANGES_A_FRAME | {"append"}
_ADDS_AN_ITEM = words("add append appendleft insert put setdefault")
CHANGES_A_CONTAINER = _ADDS_AN_ITEM | words("clear discard extend pop popleft remove reverse sort update")
_TAKES_AND_CHANGES = words("drop_in_place pop popleft setdefault")
_FILLS_AN_ARGUMENT = words(
    "copyfileobj copyto dump heappush insort print save savetxt setattr shuffle writer"
)
_FILLS_A_LATER_ARGUMENT = words("dump print write writerow writerows")
"""Their first argument is what they write."""


def changed(walk: Walk, change: Changed) -> None:
    """A library was handed an object. A method whose result nobody takes is called for what it changes."""
    call, _, part, role, anchors = change
    method = last_name(call.node)
    if method == "add_argument":
        attributes = [str(step.name) for step in part if isinstance(step, Key) and step.is_attribute]
        # The first is `parse_args`, and the next is the option.
        libraries.options(walk, [call.node], call.context, attributes[1] if attributes[1:] else None, role)
        return
    if (put_in := _put_into_operand(change)) is None:
        return
    walk.decided_along(anchors, role)
    asked = as_lookup(part)
    if method == "setdefault" and put_in:
        walk.index(put_in.pop(0), call.context, role)
    if asked == (COUNT,) and method in ("append", "insert"):
        return
    for node in put_in:
        walk.ask(node, call.context, _asked_of_argument(method, asked), role)


def _put_into_operand(change: Changed) -> list[ast.expr] | None:
    """The expressions whose values the call puts into its operand. None if it leaves that as it is."""
    call, operand, method = change.invocation, change.operand, last_name(change.invocation.node)
    others = [argument for argument in call.arguments if argument is not operand]
    if _is_receiver(call.node, operand):
        return others if _changes_its_object(call, change.role) else None
    if change.role == "object" or method not in _FILLS_AN_ARGUMENT | WRITES_A_FILE:
        return None
    is_first = operand in call.args[:1]
    is_filled = not is_first if method in _FILLS_A_LATER_ARGUMENT else is_first
    return [*others, *expressions_in(call.node)[:1]] if is_filled else None


def _asked_of_argument(method: str, asked: Part) -> Part:
    if method in _ADDS_AN_ITEM and asked and is_item(asked[0]):
        return asked[1:]
    return reordered(asked) if method == "extend" else WHOLE


def changed_by_polars(walk: Walk, method: str, change: Changed) -> None:
    """A frame knows how it was changed in place, but not on what condition. A buffer holds what left."""
    if _is_receiver(change.invocation.node, change.operand):
        if method in CHANGES_IN_POLARS:
            walk.decided_along(change.anchors, change.role)
    elif method.startswith(("write_", "sink_", "serialize")) and change.role != "object":
        for escape in walk.facts.escapes.get(change.invocation.node, ()):
            walk.found.escapes[escape, change.role] = None


def _changes_its_object(call: Invocation, role: Role) -> bool:
    method = last_name(call.node)
    is_discarded = isinstance(call.context.scope.index.parents.get(call.node, (None,))[0], ast.Expr)
    if method in _TAKES_AND_CHANGES or (is_discarded and method in CHANGES_A_CONTAINER | CHANGES_A_FRAME):
        return True
    is_output = method.startswith(("write_", "sink_", "glimpse", "show", "mkdir"))
    return role != "object" and not is_output and (is_discarded or "fit" in method)


@lru_cache(maxsize=1 << 14)
def may_change(call: ast.Call, operand: ast.expr, scope: Scope) -> bool:
    """Whether a library's function of this name may change `operand`, in any role."""
    method = last_name(call)
    if not _is_receiver(call, operand):
        return method in _FILLS_AN_ARGUMENT or method in WRITES_A_FILE or method == "add_argument"
    is_discarded = isinstance(scope.index.parents.get(call, (None,))[0], ast.Expr)
    return is_discarded or method in _TAKES_AND_CHANGES or "fit" in method or method == "add_argument"


def is_container_method(call: ast.Call, operand: ast.expr) -> bool:
    return _is_receiver(call, operand) and last_name(call) in CHANGES_A_CONTAINER


def _is_receiver(call: ast.AST, operand: ast.expr) -> bool:
    return isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and call.func.value is operand
