"""The walk back from a value: the questions that wait, and the ways into functions and conditions."""

import ast
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from lineagekit.frames.tracing.dataflow import ambient
from lineagekit.frames.tracing.dataflow.ambient import BY_CHANCE
from lineagekit.frames.tracing.dataflow.codebase import Codebase
from lineagekit.frames.tracing.dataflow.contexts import (
    Anchor,
    Called,
    Changed,
    Context,
    Invocation,
    Ref,
    calls_in_text,
    invocation_of,
    invocation_seen,
)
from lineagekit.frames.tracing.dataflow.control import (
    Guard,
    always_returns_the_same,
    guards_of,
    may_catch_a_bad_value,
)
from lineagekit.frames.tracing.dataflow.findings import MAKES_THE_VALUE, Facts, Findings, Role
from lineagekit.frames.tracing.dataflow.memory import Callee, Memory
from lineagekit.frames.tracing.dataflow.parts import (
    COUNT,
    WHOLE,
    Key,
    Part,
    is_item,
)
from lineagekit.frames.tracing.dataflow.scopes import Imported, Scope
from lineagekit.frames.tracing.dataflow.syntax import (
    Comprehension,
    Function,
    is_none,
    last_name,
)
from lineagekit.model.wording import words

_LONGEST_PART = 16
_DEEPEST_CALL = 24
_MOST_CONTEXTS, _MOST_VISITS = 16, 128
"""A node that is asked about more often is taken for any call of its function, and then as a whole."""


_FETCHES = words("fetchall fetchmany fetchone")


class Question(NamedTuple):
    node: ast.AST
    context: Context
    part: Part
    role: Role


class Walk:
    """`answer` takes one question, and asks those that follow from it."""

    def __init__(
        self, codebase: Codebase, facts: Facts, memory: Memory, answer: Callable[["Walk", Question], None]
    ) -> None:
        self._answer = answer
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
        if not isinstance(node, Imported):
            self._visits[node] += 1
        (contexts := self._asked_in[node]).add(context)
        is_common = len(contexts) > _MOST_CONTEXTS or self._visits[node] > _MOST_VISITS
        any_call = self.any_call_of(context.scope) if is_common else context
        if any_call is not context:
            self.ask(node, any_call, part, role)
        elif part and (len(part) > _LONGEST_PART or self._visits[node] > _MOST_VISITS):
            self.opaque(part, role)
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
            self._answer(self, question)
        return self.found

    def _another(self) -> "Walk":
        return Walk(self.codebase, self.facts, self._memory, self._answer)

    def nested(self) -> "Walk":
        """A walk for a side question, which starts no such walks of its own."""
        other = self._another()
        other.is_nested = True
        return other

    def give_up(self) -> None:
        self.found.is_cut_short, self.found.is_computed, self.found.is_written_out = True, True, False

    def callees_of(self, call: ast.Call, context: Context) -> list[Callee]:
        called, invocation = invocation_of(call, context)
        if isinstance(called, ast.Attribute) and not self.codebase.may_define(called.attr):
            return [Callee(invocation)]
        known = self._memory.callees
        if (key := (call, context, len(self.facts.files))) not in known:
            other = self._another()
            other.ask(called, context, (Changed(invocation, called, WHOLE, "callee", ()),), "callee")
            known[key] = None if other.finish().is_cut_short else list(other.callees)
        if known[key] is None:
            self.give_up()
        return known[key] or []

    def strings_in(self, refs: Iterable[Ref]) -> set[str]:
        """The strings that the code spells out for some other expressions."""
        if self.is_nested:
            return set()
        other = self.nested()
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

    def index(self, node: ast.AST, context: Context, role: Role) -> None:
        if role != "callee" and not isinstance(node, ast.Constant):
            self.ask(node, context, WHOLE, deciding(role, "choice"))
        elif isinstance(node, ast.Constant):
            self.note(repr(node.value), role)

    def note_label(self, label: str | None, role: Role) -> None:
        if label and role in MAKES_THE_VALUE:
            self.found.labels.add(label)
        elif label in BY_CHANCE and role in ("branch", "gate"):
            self.found.chances[role] = None

    def opaque(self, part: Part, role: Role) -> None:
        """`part` is asked of an object of which no more is known."""
        if part and isinstance(part[-1], Changed) and not _is_overridden(part):
            self.callees[Callee(part[-1].invocation)] = None
        if role == "callee" or any(isinstance(step, Called) and step.is_explained for step in part):
            return
        for step in part:
            if isinstance(step, Key) and step.is_attribute:
                self._opaque_attribute(step, role)
            elif isinstance(step, Called) and role != "object":
                self._opaque_call(step.invocation, role)

    def _opaque_attribute(self, key: Key, role: Role) -> None:
        self.note(str(key.name), role)
        self.note_label(ambient.label_of(f".{key.name}", 1, is_seeded=False), role)
        if key.name in ambient.FILE_SIZES and key.written and role != "object":
            self.found.reads.append((key.written.node, key.written.context.scope))

    def _opaque_call(self, call: Invocation, role: Role) -> None:
        self.note(" ".join(keyword.arg or "" for keyword in call.keywords), role)
        self.ask_all(call.arguments, call.context, role)
        self.found.is_computed |= role == "value"
        if last_name(call.node) in _FETCHES and call.node not in self.facts.escapes:
            self.found.reads.append((call.node, call.context.scope))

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
                self.opaque(part, role)

    def results(self, context: Context, part: Part, role: Role) -> None:
        """What a function returns or yields."""
        scope = context.scope
        if isinstance(scope.node, ast.Lambda):
            self.ask(scope.node.body, context, part, role)
        is_always_the_same = always_returns_the_same(scope)
        for result in scope.index.results:
            if result.value and not is_none(result.value):
                yields_item = isinstance(result, ast.Yield) and bool(part) and is_item(part[0])
                self.ask(result.value, context, part[1:] if yields_item else part, role)
            if not is_always_the_same and (role != "object" or not is_none(result.value)):
                self.decided(result, context, None, role)

    def decided(
        self, node: ast.AST, context: Context, use: ast.AST | None, role: Role, *, with_tries: bool = True
    ) -> None:
        """Follow the conditions under which `node` has run."""
        if role == "callee":
            return
        for guard in guards_of(node, context.scope, use):
            if not with_tries and may_catch_a_bad_value(guard.arm.branch):
                continue
            is_gate = isinstance(node, ast.Return) and guard.only_returns
            how: Role = "choice" if guard.arm.is_loop else "branch"
            self.guard(guard, context, deciding(role, "gate" if is_gate else how))

    def decided_along(self, anchors: Sequence[Anchor], role: Role) -> None:
        """Follow the conditions of a change, and of the calls that lead to it."""
        for node, context, use in anchors:
            self.decided(node, context, use, role)
        _, context, use = anchors[0]
        if use is None and role != "callee" and context.calls is None:
            # A `try` around a caller is most often around the whole program, and so around the use too.
            for call in self.callers(context):
                self.decided(call.node, call.context, None, role, with_tries=False)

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


def _iterables(node: ast.AST) -> list[ast.expr]:
    return [loop.iter for loop in node.generators] if isinstance(node, Comprehension) else []


def deciding(role: Role, how: Role) -> Role:
    """The role of a condition that picks, by `how`, between expressions that have `role`."""
    if role in ("value", "condition"):
        return "condition"
    return how if role in ("object", "untraced") or (role, how) == ("choice", "branch") else role


def _is_overridden(part: Part) -> bool:
    """Whether it calls a method of a base class that the user's subclass has of its own."""
    match part:
        case (Called(made, True), Key(), Changed()):
            return last_name(made.node) != "super"
    return False
