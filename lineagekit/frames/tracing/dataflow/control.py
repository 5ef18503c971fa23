"""Which statements run before which, and the conditions that decide whether they run at all."""

import ast
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from lineagekit.frames.tracing.dataflow.scopes import Assignment, Event, Scope
from lineagekit.frames.tracing.dataflow.syntax import (
    Comprehension,
    Loop,
    beside_logging,
    end,
    is_none,
    last_name,
    start,
)
from lineagekit.model.wording import words

_ENDS_THE_PROGRAM = words("_exit abort exit quit")
_NOT_CAUSED_BY_VALUES = words("""
    AttributeError ColumnNotFoundError ConnectionError DuplicateError FileExistsError FileNotFoundError
    IOError ImportError IsADirectoryError KeyboardInterrupt ModuleNotFoundError NameError NotADirectoryError
    OSError PermissionError SchemaError SchemaFieldNotFoundError StructFieldNotFoundError SystemExit
    TimeoutError
""")


class Arm(NamedTuple):
    """One side of a branch, or the body of a loop."""

    branch: ast.AST
    side: str | ast.AST

    @property
    def is_loop(self) -> bool:
        return isinstance(self.branch, ast.For | ast.AsyncFor | Comprehension)


class Guard(NamedTuple):
    """An arm that decides whether a statement runs."""

    arm: Arm
    conditions: Sequence[ast.expr]
    instead: list[ast.stmt]
    """What may run where the statement does not."""
    jump: ast.stmt | None = None
    """The `return`, `continue` or `break` in the arm, if the statement stands outside it."""

    @property
    def only_returns(self) -> bool:
        """Whether the function gives nothing where the statement does not run."""
        if self.arm.is_loop or not isinstance(self.jump, ast.Return):
            return False
        return all(
            is_none(node.value) for node in beside_logging(self.instead) if isinstance(node, ast.Return)
        )


@lru_cache(maxsize=1 << 14)
def arms_of(node: ast.AST, scope: Scope) -> tuple[Arm, ...]:
    """Those that `node` stands in, the outermost first."""
    arms, child = [], node
    for parent, held_in in scope.ancestors(node):
        match parent:
            case ast.If() | ast.IfExp() if held_in != "test":
                arms.append(Arm(parent, held_in))
            case ast.For() | ast.AsyncFor() | ast.While() if held_in != "iter":
                arms.append(Arm(parent, "body" if held_in == "target" else held_in))
            case ast.Try() | ast.TryStar() if held_in != "finalbody":
                arms.append(Arm(parent, child if held_in == "handlers" else "body"))
            case ast.With([ast.withitem(manager)]) if held_in == "body" and last_name(manager) == "suppress":
                arms.append(Arm(parent, "body"))
            case ast.Match() if held_in == "cases":
                arms.append(Arm(parent, child))
            case ast.BoolOp(_, [first, *_]) if child is not first:
                arms.append(Arm(parent, child))
            case _ if isinstance(parent, Comprehension) and held_in != "generators":
                arms.append(Arm(parent, "body"))
        child = parent
    return tuple(reversed(arms))


def reaching(events: Sequence[Event], use: ast.AST, scope: Scope) -> tuple[list[Event], bool]:
    """The events that may have given a variable its value at `use`, and whether it is sure to have one.

    A change in place counts even after `use`, as whatever took the object there sees it.
    """
    arms, at = arms_of(use, scope), start(use)
    last, around_last = None, 0
    for index, event in enumerate(events):
        if isinstance(event, Assignment) and event.replaces and end(event.node) <= at:
            around = arms_of(event.node, scope)
            if around == arms[: len(around)]:
                last, around_last = index, len(around)
    loops = {arm.branch for arm in arms[around_last:] if isinstance(arm.branch, Loop)}
    sides: dict[ast.AST, object] = {
        arm.branch: arm.side for arm in arms if isinstance(arm.branch, ast.If | ast.Match)
    }

    def reaches(event: Event) -> bool:
        around = arms_of(event.node, scope)
        if any(arm.branch in loops for arm in around):
            return True
        is_elsewhere = any(sides.get(arm.branch, arm.side) != arm.side for arm in around)
        is_in_place = not isinstance(event, Assignment) or bool(event.stored)
        return not is_elsewhere and (is_in_place or end(event.node) <= at)

    return list(filter(reaches, events[last or 0 :])), last is not None


@lru_cache(maxsize=1 << 10)
def always_returns_the_same(scope: Scope) -> bool:
    """Whether each way through a function ends by returning one variable, with nothing done to it between."""
    values = [result.value for result in scope.index.results if isinstance(result, ast.Return)]
    names = [value for value in values if isinstance(value, ast.Name)]
    if len(names) != len(scope.index.results) or not isinstance(scope.body[-1], ast.Return):
        return False
    origins = {
        (
            name.id,
            *(e.node for e in reaching(scope.events(name.id), name, scope)[0] if isinstance(e, Assignment)),
        )
        for name in names
    }
    return len(origins) == 1


@lru_cache(maxsize=1 << 14)
def guards_of(node: ast.AST, scope: Scope, use: ast.AST | None = None) -> list[Guard]:
    """What decides whether `node` runs; with `use`, whether it has run when `use` does."""
    arms = arms_of(node, scope)
    shared = arms_of(use, scope) if use else ()
    guards = []
    for arm in arms:
        if arm in shared:
            continue
        guard = _guard(arm, scope)
        if not _has_no_other_way(guard, is_used_here=use is not None):
            guards.append(guard)
    for jump in scope.index.jumps:
        skips_the_use_too = use is not None and _may_skip(jump, use, scope)
        if _may_skip(jump, node, scope) and not skips_the_use_too:
            guards += _guards_of_jump(jump, arms, scope)
    return guards


def _guards_of_jump(jump: ast.stmt, shared: Sequence[Arm], scope: Scope) -> list[Guard]:
    own = [arm for arm in arms_of(jump, scope) if arm not in shared]
    return [_guard(arm, scope)._replace(instead=_statements(own[0]), jump=jump) for arm in own]


def _may_skip(jump: ast.stmt, node: ast.AST, scope: Scope) -> bool:
    loops = [arm for arm in arms_of(jump, scope) if isinstance(arm.branch, Loop)]
    is_before = end(jump) <= start(node)
    if not loops:
        return isinstance(jump, ast.Return) and jump is not node and is_before
    if isinstance(jump, ast.Return):
        return jump is not node and (is_before or loops[0] in arms_of(node, scope))
    is_in_its_loop = loops[-1] in arms_of(node, scope)
    return is_in_its_loop and (is_before or isinstance(jump, ast.Break))


def _has_no_other_way(guard: Guard, *, is_used_here: bool) -> bool:
    """Whether the other arms all end the program, or leave before the use."""
    others = _other_arms(guard.arm)
    if others == [[]] and not any(isinstance(node, ast.Return) for node in beside_logging(guard.instead)):
        others = [guard.instead]
    return bool(others) and all(
        other and (_fails(other[-1]) or (is_used_here and isinstance(other[-1], ast.Return)))
        for other in others
    )


def _fails(statement: ast.stmt) -> bool:
    is_exit = isinstance(statement, ast.Expr) and last_name(statement.value) in _ENDS_THE_PROGRAM
    return is_exit or isinstance(statement, ast.Raise)


def _other_arms(arm: Arm) -> list[list[ast.stmt]]:
    match arm.branch:
        case ast.If(_, body, orelse):
            return [orelse if arm.side == "body" else body]
        case ast.Try(body, handlers) | ast.TryStar(body, handlers):
            return [handler.body for handler in handlers] if arm.side == "body" else [body]
        case ast.Match(_, cases):
            return [[], *(case.body for case in cases if case is not arm.side)]
        case ast.IfExp(_, first, second):
            return [[ast.Expr(second if arm.side == "body" else first)]]
    return []


def _statements(arm: Arm) -> list[ast.stmt]:
    holder, side = (arm.branch, arm.side) if isinstance(arm.side, str) else (arm.side, "body")
    return found if isinstance(found := getattr(holder, side, None), list) else []


def _guard(arm: Arm, scope: Scope) -> Guard:
    instead = [statement for other in _other_arms(arm) for statement in other]
    if (own := _statements(arm)) and (_fails(own[-1]) or own[-1] in scope.index.jumps):
        parent, held_in = scope.index.parents.get(arm.branch, (scope.node, "body"))
        instead += [later for later in getattr(parent, held_in) if start(later) >= end(arm.branch)]
    return Guard(arm, _conditions(arm), instead)


def _conditions(arm: Arm) -> list[ast.expr]:
    match branch := arm.branch:
        case ast.If(test) | ast.IfExp(test) | ast.While(test) | ast.For(_, test) | ast.AsyncFor(_, test):
            return [test]
        case ast.Match(subject, cases):
            return [subject, *(case.guard for case in cases if case.guard)]
        case ast.BoolOp(_, values):
            return [value for value in values if end(value) <= start(arm.side)]
        case ast.Try(body) | ast.TryStar(body) | ast.With(_, body) if may_catch_a_bad_value(branch):
            # Any value that the body reads may be why it fails.
            return _variables_read(body)
        case _ if isinstance(branch, Comprehension):
            return [part for loop in branch.generators for part in (loop.iter, *loop.ifs)]
    return []


def _variables_read(statements: list[ast.stmt]) -> list[ast.expr]:
    nodes = list(beside_logging(statements))
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    names = [node for node in nodes if isinstance(node, ast.Name) and node not in called]
    return [name for name in names if isinstance(name.ctx, ast.Load)]


def may_catch_a_bad_value(statement: ast.AST) -> bool:
    caught: list[ast.AST | None] = []
    if isinstance(statement, ast.With):
        caught = list(getattr(statement.items[0].context_expr, "args", ()))
    elif isinstance(statement, ast.Try | ast.TryStar):
        caught = [handler.type for handler in statement.handlers if not _fails(handler.body[-1])]
    kinds = [kind for types in caught for kind in getattr(types, "elts", [types])]
    return any(kind is None or last_name(kind) not in _NOT_CAUSED_BY_VALUES for kind in kinds)
