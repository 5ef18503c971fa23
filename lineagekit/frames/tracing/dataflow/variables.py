"""The walk through a variable: what was assigned to it, and what has changed it in place."""

import ast
from collections.abc import Iterable, Iterator
from functools import lru_cache

from lineagekit.frames.tracing.dataflow import libraries, mutations
from lineagekit.frames.tracing.dataflow.contexts import (
    Anchor,
    Changed,
    Context,
    invocation_of,
    parameters_for,
)
from lineagekit.frames.tracing.dataflow.control import guards_of, reaching
from lineagekit.frames.tracing.dataflow.findings import Role
from lineagekit.frames.tracing.dataflow.parts import WHOLE, Key, Part, asks_only_for_keys, below
from lineagekit.frames.tracing.dataflow.scopes import (
    Alias,
    Assignment,
    Event,
    Imported,
    Scope,
    SourceFile,
    Use,
    comprehension_source,
)
from lineagekit.frames.tracing.dataflow.syntax import Function, last_name
from lineagekit.frames.tracing.dataflow.walk import Walk


def look_up(walk: Walk, name: str, use: ast.AST | None, context: Context, part: Part, role: Role) -> None:
    """`use` is where the variable is read in `context`, unless that is from another module."""
    home, loop = _home_of(name, use, context.scope)
    there = context.around(home) or walk.any_call_of(home)
    if loop:
        walk.ask(loop.value, there, (*(loop.taken or WHOLE), *part), role)
        return
    is_local = home is context.scope
    use_at_home = use if is_local else None
    events, is_set = _events_at(name, use_at_home, home)
    if is_fixed := _is_fixed(walk, events, home):
        events = [event for event in _assigned(events) if event.replaces]
    else:
        _changes_from_inside(walk, name, home, use, context, part, role)
    follow(walk, events, there, use_at_home, part, role)
    is_of_a_library = is_fixed and all(isinstance(event.value, Imported) for event in _assigned(events))
    if home.parent is None and not is_of_a_library:
        _elsewhere(walk, name, home, part, role, is_set=is_set and is_local)


def _home_of(name: str, use: ast.AST | None, scope: Scope) -> tuple[Scope, Assignment | None]:
    """The scope that has the variable and, if it is that of a comprehension, what it runs over."""
    home, position = scope, use
    while True:
        if position and (loop := comprehension_source(name, position, home)):
            return home, loop
        is_visible = home is scope or not home.is_class
        if home.parent is None or (is_visible and home.binds(name)):
            return home, None
        home, position = home.parent, home.node


@lru_cache(maxsize=1 << 14)
def _events_at(name: str, use: ast.AST | None, home: Scope) -> tuple[list[Event], bool]:
    return reaching(home.events(name), use, home) if use else (list(home.events(name)), home.binds(name))


def _is_fixed(walk: Walk, events: list[Event], home: Scope) -> bool:
    """Whether the variable holds what nothing changes in place or from another scope."""
    assignments = list(_assigned(events))

    def stays(value: ast.AST) -> bool:
        if isinstance(value, ast.Constant):
            return not home.is_shared and all(event.replaces for event in assignments)
        if isinstance(value, Imported):
            return not walk.codebase.is_own_module(walk.codebase.name_of(value, home.file))
        return isinstance(value, ast.FunctionDef)

    return bool(assignments) and all(stays(event.value) for event in assignments)


def _assigned(events: Iterable[Event]) -> Iterator[Assignment]:
    return (event for event in events if isinstance(event, Assignment))


def _changes_from_inside(
    walk: Walk, name: str, home: Scope, use: ast.AST | None, context: Context, part: Part, role: Role
) -> None:
    for scope in _sharing(name, home):
        there = context.around(scope) or walk.any_call_of(scope)
        follow(walk, scope.events(name), there, use if scope is context.scope else None, part, role)


@lru_cache(maxsize=1 << 12)
def _sharing(name: str, home: Scope) -> list[Scope]:
    """The functions inside `home` in which `name` is the same variable."""
    found = []
    for child in home.index.children.values():
        if name in child.text and (child.is_class or not child.binds(name)):
            found += _sharing(name, child) if child.is_class else [child, *_sharing(name, child)]
    return found


def _elsewhere(walk: Walk, name: str, module: Scope, part: Part, role: Role, *, is_set: bool) -> None:
    """A global may be set by another cell, a `*` import or a module that imports it, or else be built in."""
    cells = [cell.scope for cell in walk.codebase.other_cells(module.file) if name in cell.text]
    for cell in [] if is_set else cells:
        context = walk.any_call_of(cell)
        follow(walk, cell.events(name), context, None, part, role)
        _changes_from_inside(walk, name, cell, None, context, part, role)
    if not any(scope.binds(name) for scope in (module, *cells)):
        for imported in module.index.star_imports:
            if walk.codebase.is_own_module(walk.codebase.name_of(imported, module.file)):
                walk.ask(imported, walk.any_call_of(module), (Key(name, is_attribute=True), *part), role)
        libraries.member(walk, "builtins", (Key(name, is_attribute=True), *part), role)
    for file in walk.facts.files if role != "callee" else ():
        if file is not module.file and name in file.text:
            _changes_by_importer(walk, name, module, file, part, role)


def _changes_by_importer(
    walk: Walk, name: str, module: Scope, importer: SourceFile, part: Part, role: Role
) -> None:
    codebase = walk.codebase
    for alias, imported, taken in importer.scope.imports:
        if not codebase.is_own_module(package := codebase.name_of(imported, importer)):
            continue
        names = [str(key.name) for key in taken]
        if names == [name] and codebase.module(package) is module.file:
            asked = part
        elif codebase.module(".".join([package, *names])) is module.file:
            asked = (Key(name, is_attribute=True), *part)
        else:
            continue
        for scope in (importer.scope, *_sharing(alias, importer.scope)):
            changes(walk, alias, walk.any_call_of(scope), asked, role, ())


def changes(
    walk: Walk, name: str, context: Context, part: Part, role: Role, anchors: tuple[Anchor, ...]
) -> None:
    """What a function does in place to the object that it knows as `name`."""
    events = [e for e in context.scope.events(name) if not isinstance(e, Assignment) or not e.replaces]
    follow(walk, events, context, None, part, role, anchors)


def follow(
    walk: Walk,
    events: Iterable[Event],
    context: Context,
    use: ast.AST | None,
    part: Part,
    role: Role,
    anchors: tuple[Anchor, ...] = (),
) -> None:
    """`anchors` are the calls that lead to `events`. Their conditions count only if something changes."""
    for event in events:
        if not isinstance(event, Assignment) and (role == "callee" or _is_idle(walk, event, context.scope)):
            continue
        asked = below(event.stored, part)
        if asked is None or any(anchor.node is event.node for anchor in anchors):
            continue
        further = (*anchors, Anchor(event.node, context, use))
        match event:
            case Assignment():
                _assignment(walk, event, context, part, asked, role)
                walk.decided_along(further, role)
            case Alias(_, name):
                changes(walk, name, context, asked, role, further)
            case Use(call, operand):
                _use(
                    walk,
                    call,
                    operand,
                    Changed(invocation_of(call, context)[1], operand, asked, role, further),
                )


def _is_idle(walk: Walk, event: Use | Alias, scope: Scope) -> bool:
    """Whether its name alone shows that a call changes nothing, which is so for most."""
    if not isinstance(event, Use) or mutations.may_change(event.node, event.operand, scope):
        return False
    if not isinstance(called := event.node.func, ast.Attribute) or called.attr == "pipe":
        return False
    if event.node in walk.facts.calls:
        return event.node not in walk.facts.escapes and called.attr not in mutations.CHANGES_IN_POLARS
    return called.attr not in mutations.CHANGES_A_CONTAINER and not walk.codebase.may_define(called.attr)


def _assignment(walk: Walk, event: Assignment, context: Context, part: Part, asked: Part, role: Role) -> None:
    for index in event.indexes:
        walk.index(index, context, role)
    if event.indexes and len(event.stored) == 1 and asks_only_for_keys(part):
        return
    if event.taken is None:
        walk.note(type(getattr(event.node, "op", event.node)).__name__, role)
        if event.node not in walk.facts.calls:
            walk.ask(event.value, context, WHOLE, role)
        if role == "value" and isinstance(event.node, ast.AugAssign):
            # A counter goes as far as its loop does, also where it is read inside that loop.
            for guard in [guard for guard in guards_of(event.node, context.scope) if guard.arm.is_loop]:
                walk.guard(guard, context, "condition")
                walk.found.is_computed = True
    else:
        walk.ask(event.value, context, (*event.taken, *asked), role)


def _use(walk: Walk, call: ast.Call, operand: ast.expr, change: Changed) -> None:
    if call in walk.facts.calls:
        mutations.changed_by_polars(walk, last_name(call), change)
    else:
        if mutations.is_container_method(call, operand):
            mutations.changed(walk, change)
        _changed_by(walk, call, change)


def _changed_by(walk: Walk, call: ast.Call, change: Changed) -> None:
    """What `call` does to an operand. Where it leads is the same whatever is asked of the operand."""
    for invocation, function, outer in walk.callees_of(call, change.invocation.context):
        if function is None:
            mutations.changed(walk, change._replace(invocation=invocation))
            continue
        assert isinstance(function.node, Function)
        inside = walk.entered(function, invocation, outer)
        for parameter in parameters_for(change.operand, function.node, invocation):
            changes(walk, parameter.arg, inside, change.part, change.role, change.anchors)
