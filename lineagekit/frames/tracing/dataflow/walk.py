"""The walk back from a value, through expressions, variables, functions and classes."""

import ast
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import polars as pl

from lineagekit.frames.tracing.dataflow import classes, libraries, variables
from lineagekit.frames.tracing.dataflow.ambient import BY_CHANCE, SCHEMA
from lineagekit.frames.tracing.dataflow.codebase import Codebase
from lineagekit.frames.tracing.dataflow.contexts import (
    Called,
    Changed,
    Context,
    Invocation,
    Ref,
    arguments_for,
    calls_in_text,
    default_of,
    invocation_of,
    invocation_seen,
    is_method,
    parameters_for,
)
from lineagekit.frames.tracing.dataflow.control import (
    Guard,
    always_returns_the_same,
    guards_of,
    may_catch_a_bad_value,
)
from lineagekit.frames.tracing.dataflow.findings import MAKES_THE_VALUE, Escape, Facts, Findings, Role
from lineagekit.frames.tracing.dataflow.memory import Callee, Memory
from lineagekit.frames.tracing.dataflow.parts import COUNT, EACH, WHOLE, Key, Part, as_lookup, key_of
from lineagekit.frames.tracing.dataflow.scopes import Imported, Scope, parameters_of
from lineagekit.frames.tracing.dataflow.syntax import Comprehension, Function, expressions_in, is_none

_LONGEST_PART = 16
_DEEPEST_CALL = 24
_MOST_CONTEXTS, _MOST_VISITS = 16, 128
"""A node that is asked about more often is taken for any call of its function, and then as a whole."""
_OF_FRAMES = frozenset(vars(pl.LazyFrame)) - SCHEMA
_COLUMNS: Part = (Key("columns", is_attribute=True),)


class Question(NamedTuple):
    node: ast.AST
    context: Context
    part: Part
    role: Role


class Walk:
    def __init__(self, codebase: Codebase, facts: Facts, memory: Memory) -> None:
        self.codebase, self.facts = codebase, facts
        self.ends_at: Callable[[Question], bool] | None = None
        self.found = Findings()
        self.is_nested = False
        self._waiting: list[Question] = []
        self.asked: set[Question] = set()
        self._visits: Counter[ast.AST] = Counter()
        self._asked_in: defaultdict[ast.AST, set[Context]] = defaultdict(set)
        self._memory, self._contexts = memory, memory.contexts
        self.callees: dict[Callee, None] = {}
        """Where the questions in the role `callee` have led."""

    def ask(self, node: ast.AST, context: Context, part: Part, role: Role) -> None:
        if (question := Question(node, context, part, role)) in self.asked:
            return
        self.asked.add(question)
        self._visits[node] += not isinstance(node, Imported)
        (contexts := self._asked_in[node]).add(context)
        is_common = len(contexts) > _MOST_CONTEXTS or self._visits[node] > _MOST_VISITS
        any_call = self.any_call_of(context.scope) if is_common else context
        if any_call is not context:
            self.ask(node, any_call, part, role)
        elif part and (len(part) > _LONGEST_PART or self._visits[node] > _MOST_VISITS):
            libraries.opaque(self, part, role)
            self.ask(node, context, WHOLE, role)
        else:
            self._waiting.append(question)

    def ask_all(self, nodes: Iterable[ast.AST], context: Context, role: Role) -> None:
        for node in nodes:
            self.ask(node, context, WHOLE, role)

    def finish(self) -> Findings:
        for steps, question in enumerate(self._waiting):
            if not self._memory.allows(steps):
                self.give_up()
                break
            if not (self._is_polars(question) or (self.ends_at and self.ends_at(question))):
                self._answer(*question)
        return self.found

    def give_up(self) -> None:
        self.found.is_cut_short, self.found.is_computed, self.found.is_written_out = True, True, False

    def callees_of(self, call: ast.Call, context: Context) -> list[Callee]:
        called, invocation = invocation_of(call, context)
        if isinstance(called, ast.Attribute) and not self.codebase.may_define(called.attr):
            return [Callee(invocation)]
        known = self._memory.callees
        if (key := (call, context, len(self.facts.files))) not in known:
            other = Walk(self.codebase, self.facts, self._memory)
            other.ask(called, context, (Changed(invocation, called, WHOLE, "callee", ()),), "callee")
            known[key] = None if other.finish().is_cut_short else list(other.callees)
        if known[key] is None:
            self.give_up()
        return known[key] or []

    def changed_by(self, call: ast.Call, change: Changed) -> None:
        """What `call` does to an operand. Where it leads is the same whatever is asked of the operand."""
        for invocation, function, outer in self.callees_of(call, change.invocation.context):
            if function is None:
                libraries.changed(self, change._replace(invocation=invocation))
                continue
            assert isinstance(function.node, Function)
            inside = self.entered(function, invocation, outer)
            for parameter in parameters_for(change.operand, function.node, invocation):
                variables.changes(self, parameter.arg, inside, change.part, change.role, change.anchors)

    def strings_in(self, refs: Iterable[Ref]) -> set[str]:
        """The strings that the code spells out for some other expressions."""
        if self.is_nested:
            return set()
        other = Walk(self.codebase, self.facts, self._memory)
        other.is_nested = True
        for node, context in refs:
            other.ask(node, context, WHOLE, "value")
        if other.finish().is_cut_short:
            self.give_up()
        return other.found.strings

    def note(self, token: str, role: Role) -> None:
        if role in MAKES_THE_VALUE:
            self.found.tokens.append(token)

    def any_call_of(self, scope: Scope) -> Context:
        return self._contexts.get((scope,)) or self._contexts.setdefault((scope,), Context(scope))

    def _is_polars(self, question: Question) -> bool:
        """Whether Polars made the value, so that the walk ends."""
        node, context, part, role = question
        escapes = self.facts.escapes.get(node, ()) if role != "callee" else ()
        if not escapes and node not in self.facts.calls:
            return False
        asks_for_columns = _asks_for_columns(node, part)
        for escape in escapes:
            if _is_asked_for(escape, part, role, asks_for_columns=asks_for_columns):
                self.found.escapes[escape, role] = None
        is_expression = self.facts.calls.get(node)
        if is_expression is None or (is_expression and role == "untraced"):
            return False
        operands = expressions_in(node)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            operands[0] = node.func.value
        if asks_for_columns:
            for operand in operands if self.facts.has_named_by_data else ():
                self.ask(operand, context, _COLUMNS, role if role not in MAKES_THE_VALUE else "condition")
        elif any(escape.kind in ("values", "count") for escape in escapes):
            # What Polars was asked is part of the value: which frame, and which quantile.
            is_function = isinstance(node, ast.Call) and isinstance(node.func, ast.Name)
            self.ask_all(operands[is_function:][:1], context, "object")
            self.ask_all(operands[is_function:][1:], context, role)
        if role != "object":
            libraries.opaque(self, part, role)
        return True

    def _answer(self, node: ast.AST, context: Context, part: Part, role: Role) -> None:
        for callee, is_direct in self.facts.callees.get(node, {}).items() if role != "callee" else ():
            call = invocation_seen(node, context, callee, is_direct=is_direct)
            self.results(self.entered(callee, call, None), WHOLE if call.is_loose else part, role)
        match node:
            case ast.Constant(value):
                self.note(repr(value), role)
                if isinstance(value, str) and role in ("value", "untraced"):
                    self.found.strings.add(value)
                libraries.opaque(self, part, role)
            case ast.Name(name):
                variables.look_up(self, name, node, context, part, role)
            case ast.Attribute(value, name):
                asked = (Key(name, True, Ref(value, context)), *part)
                self.ask(value, context, self._shortened(asked) if role == "object" else asked, role)
            case ast.Subscript(value, index):
                key = (
                    ()
                    if isinstance(index, ast.Slice)
                    else (Key(key_of(index).name, False, Ref(index, context)),)
                )
                self.ask(value, context, (*key, *part) if key else libraries.reordered(part), role)
                self.index(index, context, role)
                if role == "object" and not (self.is_nested or isinstance(index, ast.Constant)):
                    self._picked_by(index, context)
            case ast.Call(ast.Name("super")):
                classes.inherited(self, Invocation(node, context), part, role)
            case ast.Call():
                function, call = invocation_of(node, context)
                self.ask(function, context, (Called(call), *part), role)
                libraries.read_back(self, call, role)
            case ast.arg():
                self._parameter(node, context, part, role)
            case ast.ClassDef():
                classes.member(self, context.scope.index.children[node], context, part, role)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                self.function(context.scope.index.children[node], context, part, role)
            case Imported():
                self._module(self.codebase.name_of(node, context.scope.file), context, part, role)
            case _:
                self._expression(node, context, part, role)

    def _shortened(self, part: Part) -> Part:
        """What follows a frame's method does not choose the frame, and each optional step doubles it."""
        match part:
            case (Key(str(first), True), Called(), Key(str(second), True), Called()) if {
                first,
                second,
            } <= _OF_FRAMES and not self.codebase.may_define(second):
                return part[:2]
        return part

    def index(self, node: ast.AST, context: Context, role: Role) -> None:
        if role != "callee" and not isinstance(node, ast.Constant):
            self.ask(node, context, WHOLE, _deciding(role, "choice"))
        elif isinstance(node, ast.Constant):
            self.note(repr(node.value), role)

    def note_label(self, label: str | None, role: Role) -> None:
        if label and role in MAKES_THE_VALUE:
            self.found.labels.add(label)
        elif label in BY_CHANCE and role in ("branch", "gate"):
            self.found.chances[role] = None

    def _picked_by(self, index: ast.AST, context: Context) -> None:
        """An index that picks a frame is a branch too, unlike a loop over the last days."""
        other = Walk(self.codebase, self.facts, self._memory)
        other.is_nested = True
        other.ask(index, context, WHOLE, "branch")
        self.found.chances |= other.finish().chances

    def _expression(self, node: ast.AST, context: Context, part: Part, role: Role) -> None:
        match node:
            case ast.IfExp(test, first, second):
                self.ask_all([test] if role != "callee" else [], context, _deciding(role, "branch"))
                self.ask(first, context, part, role)
                self.ask(second, context, part, role)
            case ast.Compare(value, [ast.Is() | ast.IsNot()], [other]) if role == "gate" and is_none(other):
                self.ask(value, context, WHOLE, "object")
            case ast.BoolOp() | ast.Await() | ast.NamedExpr():
                for value in [node.value] if isinstance(node, ast.NamedExpr) else expressions_in(node):
                    self.ask(value, context, part, role)
            case ast.BinOp(left, ast.Add() | ast.BitOr(), right) if part and libraries.is_item(part[0]):
                self.ask(left, context, libraries.reordered(part), role)
                self.ask(right, context, libraries.reordered(part), role)
            case ast.List() | ast.Tuple() | ast.Set() | ast.Dict() | ast.ListComp() | ast.SetComp():
                self._container(node, context, part, role)
            case ast.DictComp() | ast.GeneratorExp():
                self._container(node, context, part, role)
            case _:
                self.found.is_computed |= role == "value"
                operators = [getattr(node, "op", None), *getattr(node, "ops", ())]
                self.note(" ".join(type(operator).__name__ for operator in operators if operator), role)
                for operand in expressions_in(node) if role != "callee" else ():
                    self.ask(operand, context, (EACH,) if _is_searched(operand, node) else WHOLE, role)
                libraries.opaque(self, part, role)

    def _container(self, node: ast.AST, context: Context, part: Part, role: Role) -> None:
        if isinstance(node, Comprehension) and role != "callee":
            for loop in node.generators:
                self.ask(loop.iter, context, (COUNT,), _deciding(role, "choice"))
                self.ask_all(loop.ifs, context, _deciding(role, "choice"))
        asked = as_lookup(part)
        key = asked[0] if asked and libraries.is_item(asked[0]) else None
        copied = _copied_by(node) if key and not key.is_open else None
        for item, is_unpacked in [(copied, True)] if copied else _items(node, key):
            rest = WHOLE if key is None else libraries.reordered(asked) if is_unpacked else asked[1:]
            self.ask(item, context, rest, role)
        if key is None:
            libraries.opaque(self, part, role)
        elif asked != part:
            libraries.looked_up(self, part, role)

    def _module(self, name: str, context: Context, part: Part, role: Role) -> None:
        if not self.codebase.is_own_module(name):
            libraries.member(self, name, part, role)
        elif part and isinstance(key := part[0], Key):
            inner = getattr(sys.modules[name], "__dict__", {}).get(key.name)
            if inner is not None and inner is sys.modules.get(f"{name}.{key.name}"):
                self._module(f"{name}.{key.name}", context, part[1:], role)
            elif file := self.codebase.module(name):
                variables.look_up(self, str(key.name), None, self.any_call_of(file.scope), part[1:], role)

    def entered(self, function: Scope, call: Invocation | None, outer: Context | None) -> Context:
        depth = call.context.depth + 1 if call else 0
        if depth > _DEEPEST_CALL or (call and call.context.around(function)):
            return self.any_call_of(function)
        if (key := (function, call, outer)) not in self._contexts:
            self._contexts[key] = Context(function, [call] if call else [], outer, depth)
        return self._contexts[key]

    def function(self, function: Scope, outer: Context, part: Part, role: Role) -> None:
        """A function that is called or, as a whole, one that a library may call."""
        assert isinstance(function.node, Function)
        match part:
            case (Called(call), *rest):
                self.results(self.entered(function, call, outer), tuple(rest), role)
            case (Changed() as change,):
                self.callees[Callee(change.invocation, function, outer)] = None
            case _ if role != "callee":
                self.results(self.entered(function, None, outer), WHOLE, role)
                libraries.opaque(self, part, role)

    def results(self, context: Context, part: Part, role: Role) -> None:
        """What a function returns or yields."""
        scope = context.scope
        if isinstance(scope.node, ast.Lambda):
            self.ask(scope.node.body, context, part, role)
        is_always_the_same = always_returns_the_same(scope)
        for result in scope.index.results:
            if result.value and not is_none(result.value):
                is_item = isinstance(result, ast.Yield) and bool(part) and libraries.is_item(part[0])
                self.ask(result.value, context, part[is_item:], role)
            if not is_always_the_same and (role != "object" or not is_none(result.value)):
                self.decided(result, context, None, role)

    def decided(
        self, node: ast.AST, context: Context, use: ast.AST | None, role: Role, *, with_tries: bool = True
    ) -> None:
        """Follow the conditions under which `node` has run."""
        for guard in guards_of(node, context.scope, use) if role != "callee" else ():
            if not with_tries and may_catch_a_bad_value(guard.arm.branch):
                continue
            is_gate = isinstance(node, ast.Return) and guard.only_returns
            how: Role = "choice" if guard.arm.is_loop else "branch"
            self.guard(guard, context, _deciding(role, "gate" if is_gate else how))

    def guard(self, guard: Guard, context: Context, role: Role) -> None:
        branch = guard.arm.branch
        if may_catch_a_bad_value(branch):
            role = "gate" if role == "gate" else "branch"
            if role == "branch" and branch in self.facts.computing:
                self.found.branches.append((branch, context.scope))
        for condition in guard.conditions:
            is_counted = isinstance(branch, ast.For) or condition in _iterables(branch)
            self.ask(condition, context, (COUNT,) if is_counted else WHOLE, role)

    def callers(self, context: Context) -> Sequence[Invocation]:
        if context.calls is not None:
            return context.calls
        files = tuple({context.scope.file: None, **self.facts.files})
        return [
            invocation_seen(call, self.any_call_of(scope), context.scope, is_direct=False)
            for call, scope in calls_in_text(context.scope, files)
        ]

    def _parameter(self, parameter: ast.arg, context: Context, part: Part, role: Role) -> None:
        function, calls = context.scope.node, self.callers(context)
        assert isinstance(function, Function)
        assert context.scope.parent
        outer = (
            context.outer or context.around(context.scope.parent) or self.any_call_of(context.scope.parent)
        )
        is_self = is_method(context.scope) and parameter is parameters_of(function)[0]
        is_given = bool(calls)
        for call in calls:
            if is_self and call.is_bound:
                given = [(*call.receiver, part)] if call.receiver else []
                if not call.receiver:
                    classes.instance(self, outer, call, part, role)
            else:
                given = [
                    (node, call.context, asked)
                    for node, asked in arguments_for(parameter, function, call, part)
                ]
            for node, caller, asked in given:
                self.ask(node, caller, asked, role)
            is_given &= any(node in call.arguments for node, _, _ in given) and not call.is_loose
        if is_self and (not calls or any(call.is_loose for call in calls)):
            classes.instance(self, outer, None, part, role)
        if not is_given and (default := default_of(parameter, function)):
            self.ask(default, outer, part, role)
        if not is_self and (not calls or any(call.is_loose for call in calls)):
            libraries.options(self, getattr(function, "decorator_list", ()), outer, parameter.arg, role)
            libraries.opaque(self, part, role)


def _is_searched(operand: ast.expr, node: ast.AST) -> bool:
    """`name in table` reads only the keys of a dict."""
    match node:
        case ast.Compare(_, [ast.In() | ast.NotIn()], [ast.Name() as table]):
            return table is operand
    return False


def _iterables(node: ast.AST) -> list[ast.expr]:
    return [loop.iter for loop in node.generators] if isinstance(node, Comprehension) else []


def _deciding(role: Role, how: Role) -> Role:
    """The role of a condition that picks, by `how`, between expressions that have `role`."""
    if role in ("value", "condition"):
        return "condition"
    return how if role in ("object", "untraced") or (role, how) == ("choice", "branch") else role


def _asks_for_columns(node: ast.AST, part: Part) -> bool:
    keys = [step for step in part if isinstance(step, Key)]
    if isinstance(node, ast.Attribute) and node.attr == "shape":
        return bool(keys) and keys[0].name in (1, -1)
    attributes = [key.name for key in keys if key.is_attribute and key.name not in ("get", "items", "values")]
    return bool(attributes) and attributes[0] in SCHEMA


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


def _copied_by(node: ast.AST) -> ast.expr | None:
    """The mapping of which a comprehension takes some items, each under its own key."""
    match node:
        case ast.DictComp(key, ast.Subscript(mapping, index)) if ast.dump(key) == ast.dump(index):
            return mapping
        case ast.DictComp(
            ast.Name(key),
            ast.Name(value),
            [
                ast.comprehension(
                    ast.Tuple([ast.Name(first), ast.Name(second)]), ast.Call(ast.Attribute(mapping, "items"))
                )
            ],
        ) if (key, value) == (first, second):
            return mapping
    return None


def _items(node: ast.AST, key: Key | None) -> list[tuple[ast.expr, bool]]:
    """The items of a container that `key` may give, and whether each is a container that is unpacked."""
    match node:
        case ast.Dict(keys, values):
            unpacked = [(value, True) for name, value in zip(keys, values, strict=True) if name is None]
            pairs = [(name, value) for name, value in zip(keys, values, strict=True) if name]
        case ast.DictComp(name, value):
            unpacked, pairs = [], [(name, value)]
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            has_indexes = not any(isinstance(item, ast.Starred) for item in items)
            if key == COUNT and not isinstance(node, ast.Set):
                return [(item.value, True) for item in items if isinstance(item, ast.Starred)]
            if key and isinstance(key.name, int) and has_indexes:
                return [(item, False) for item in items[key.name :][:1]]
            return [(item.value, True) if isinstance(item, ast.Starred) else (item, False) for item in items]
        case ast.ListComp() | ast.GeneratorExp() if key == COUNT:
            return []
        case _:
            return [(item, False) for item in expressions_in(node)]
    if key is None:
        return [*unpacked, *((item, False) for pair in pairs for item in pair)]
    if key in (EACH, COUNT):
        return [*unpacked, *((name, False) for name, _ in pairs)]
    found = [
        value for name, value in pairs if key.is_open or key_of(name).is_open or key_of(name).name == key.name
    ]
    return [*unpacked, *((value, False) for value in found)]
