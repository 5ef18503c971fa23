"""The calls that are under way in the user's code, and what their operands may come from."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import CO_GENERATOR
from itertools import islice, pairwise
from types import CodeType
from typing import NamedTuple

from lineagekit.frames.tracing.dataflow.ambient import GIVE_VALUES
from lineagekit.frames.tracing.dataflow.answers import answer
from lineagekit.frames.tracing.dataflow.codebase import Codebase
from lineagekit.frames.tracing.dataflow.contexts import Anchor, Context, Ref, invocation_seen
from lineagekit.frames.tracing.dataflow.control import Guard, arms_of, guards_of, may_catch_a_bad_value
from lineagekit.frames.tracing.dataflow.findings import Escape, EscapeKind, Facts, Findings, Role
from lineagekit.frames.tracing.dataflow.memory import Memory
from lineagekit.frames.tracing.dataflow.parts import WHOLE, Part, root_of
from lineagekit.frames.tracing.dataflow.scopes import Assignment, Imported, Scope, SourceFile
from lineagekit.frames.tracing.dataflow.syntax import (
    Comprehension,
    Function,
    beside_logging,
    expressions_in,
    last_name,
    start,
)
from lineagekit.frames.tracing.dataflow.walk import Question, Walk

_WRITES = re.compile(r"(write|sink)_(?!text|bytes)")
_OPERATORS = ast.BinOp | ast.Compare | ast.Subscript | ast.UnaryOp | ast.AugAssign
_ITERATING = ("__array__", "__array_ufunc__", "__iter__", "__reversed__")


@dataclass(eq=False)
class Site:
    """One instruction of the user's code."""

    file: SourceFile
    code: CodeType
    instruction: int
    is_called_directly: bool
    """No library stands between its function and the user's code that called it."""

    @cached_property
    def written(self) -> tuple[ast.AST, Scope] | None:
        """None where there is no source."""
        first, last, begins, ends = next(islice(self.code.co_positions(), self.instruction // 2, None))
        if first is None or last is None or begins is None or ends is None:
            return None
        match self.file.find((first, begins), (last, ends)):
            case (ast.For(_, items) | ast.AsyncFor(_, items) | ast.Starred(items), scope):
                return items, scope
            case (ast.Tuple(_, ast.Store()) | ast.List(_, ast.Store()) as target, scope):
                statement = next(
                    parent for parent, _ in scope.ancestors(target) if not isinstance(parent, ast.Tuple)
                )
                return getattr(statement, "value", None) or getattr(statement, "iter", target), scope
            case (ast.Subscript(_, _, ast.Store()) | ast.Attribute(_, _, ast.Store()) as target, scope):
                return scope.index.parents[target][0], scope
            case found:
                return found


class Stack(NamedTuple):
    sites: tuple[Site, ...]
    """The innermost first."""
    is_called_by_us: bool
    """So no call in the user's code has given the outermost function its arguments."""


class Heard(NamedTuple):
    """A call to Polars."""

    stack: Stack
    name: str
    """As the code would spell it: that of the method, or of the class for a constructor."""
    builds_expression: bool
    computes: bool


class Slices:
    """Walks back from the operands of calls, with what the run has shown so far."""

    def __init__(self, codebase: Codebase) -> None:
        self.codebase, self._facts = codebase, Facts()
        self._heard: set[Heard] = set()
        self._unread: list[Heard] = []
        self._contexts: dict[Stack, Context] = {}
        self._found: dict[tuple[object, ...], Findings] = {}
        self._memory = Memory()
        self._leading_nowhere: set[Question] = set()
        self._passed: set[Site] = set()
        self._escapes: dict[tuple[Stack, EscapeKind], Escape] = {}

    def note_call(self, heard: Heard) -> None:
        """It is looked up in the source only once a walk needs it."""
        if heard not in self._heard:
            self._heard.add(heard)
            self._unread.append(heard)

    def note_escape(self, stack: Stack, kind: EscapeKind) -> Escape:
        if (stack, kind) in self._escapes:
            return self._escapes[stack, kind]
        written = [(site, site.written) for site in stack.sites if site.written]
        made = self._escapes[stack, kind] = Escape(written[0][1][0] if written else ast.Pass(), kind)
        for node in _with_iterated(made.node):
            if made not in (known := self._facts.escapes.setdefault(node, [])):
                known.append(made)
        for (site, (_, callee)), (_, (node, caller)) in pairwise(written):
            if callee is not caller and isinstance(callee.node, Function):
                for calling in _with_iterated(node):
                    self._facts.callees.setdefault(calling, {})[callee] = site.is_called_directly
        self._facts.has_named_by_data |= kind == "names"
        self._facts.files.update(dict.fromkeys(site.file for site in stack.sites))
        self._forget_answers()
        return made

    def _forget_answers(self) -> None:
        self._found.clear()
        self._leading_nowhere.clear()

    def walk(self) -> Walk:
        self._read_calls()
        return Walk(self.codebase, self._facts, self._memory, answer)

    def _read_calls(self) -> None:
        for stack, name, builds_expression, computes in self._unread:
            self._facts.files.update(dict.fromkeys(site.file for site in stack.sites))
            if written := stack.sites and stack.sites[0].written:
                self._facts.reached.add(written[0])
                if is_call_of(written[0], name):
                    self._facts.calls[written[0]] = builds_expression
            self._passed.update(stack.sites)
            for site in stack.sites if computes else ():
                arms = arms_of(*site.written) if site.written else ()
                tries = {
                    arm.branch for arm in arms if arm.side == "body" and may_catch_a_bad_value(arm.branch)
                }
                if not tries <= self._facts.computing:
                    self._facts.computing |= tries
                    self._forget_answers()
        self._unread.clear()

    def is_self_contained(self, stack: Stack, *, is_method: bool) -> bool:
        """Whether the innermost call is handed only constants, and what Polars gives on the spot."""
        self._read_calls()
        written = stack.sites[0].written if stack.sites else None
        if not written or (node := written[0]) not in self._facts.calls:
            return False
        operands = expressions_in(node)
        if isinstance(node, ast.Call):
            operands[:1] = expressions_in(node.func) if is_method else []
        return all(map(self._is_settled, operands))

    def _is_settled(self, node: ast.AST) -> bool:
        match node:
            case ast.Constant():
                return True
            case ast.List(items) | ast.Tuple(items):
                return all(map(self._is_settled, items))
            case ast.Call(ast.Attribute(ast.Name(), "col") | ast.Name("col"), names, []):
                return all(isinstance(name, ast.Constant) for name in names)
        return node in self._facts.calls and node not in self._facts.escapes

    def logic_beside(self, path: str) -> str:
        """That of the other files which have called Polars."""
        return " ".join(sorted(file.logic for file in self.walk().facts.files if file.path != path))

    def call_at(self, stack: Stack) -> Ref | None:
        """The innermost call, where it has a source."""
        written = stack.sites[0].written if stack.sites else None
        return Ref(written[0], self._context(stack, written[1])) if written else None

    def _context(self, stack: Stack, scope: Scope) -> Context:
        if stack not in self._contexts:
            self._contexts[stack] = self._new_context(stack, scope)
        return self._contexts[stack]

    def _new_context(self, stack: Stack, scope: Scope) -> Context:
        site, *further = stack.sites
        sourced = [other for other in further if other.written]
        caller = self.call_at(stack._replace(sites=tuple(sourced)))
        if site.code.co_name.endswith(("comp>", "<genexpr>")):
            return caller.context if caller and caller.context.scope is scope else Context(scope)
        if not isinstance(scope.node, Function) or site.code.co_flags & CO_GENERATOR:
            return Context(scope)  # A generator runs on behalf of whoever asks for its items.
        if not caller:
            return Context(scope, [] if stack.is_called_by_us else None)
        is_direct = site.is_called_directly and sourced[0] is further[0]
        return Context(scope, [invocation_seen(*caller, scope, is_direct=is_direct)])

    def of(self, nodes: tuple[ast.AST, ...], context: Context, role: Role, part: Part = WHOLE) -> Findings:
        self._read_calls()
        key = nodes, context, role, part
        if key not in self._found:
            walk = self.walk()
            for node in nodes:
                walk.ask(node, context, part, role)
            self._found[key] = walk.finish()
        return self._found[key]

    def leads_nowhere(self, nodes: Sequence[ast.AST], context: Context, role: Role) -> bool:
        """Whether `of` would find no data and nothing ambient. It skips what is already known not to."""
        walk = self.walk()
        if role == "object" and all(map(self._is_settled, nodes)):
            return True
        known = self._found.get((tuple(nodes), context, role, WHOLE))
        if known and not known.is_empty:
            return False
        walk.ends_at = self._leading_nowhere.__contains__
        walk.ask_all(nodes, context, role)
        if not walk.finish().is_empty:
            return False
        self._leading_nowhere |= walk.asked
        return True

    def of_results(self, code: CodeType) -> Findings | None:
        """How a function chooses what it returns; None where it has no source."""
        for scope in self.codebase.file(code.co_filename).scope.mentioning(code.co_name.strip("<>")):
            if isinstance(function := scope.node, Function):
                first = min(start(node)[0] for node in (function, *getattr(function, "decorator_list", ())))
                if first == code.co_firstlineno:
                    walk = self.walk()
                    walk.results(Context(scope, []), WHOLE, "object")
                    return walk.finish()
        return None

    def of_write(self, stack: Stack, targets: Sequence[Ref]) -> Findings:
        """What decides whether the innermost call is made, and whether another writes in its place."""
        walk = self.walk()
        for target in targets:
            walk.ask(*target, WHOLE, "choice")
        for depth in range(len(stack.sites)):
            if not (call := self.call_at(stack._replace(sites=stack.sites[depth:]))):
                continue
            node, context = call
            for guard in guards_of(node, context.scope):
                walk.guard(guard, context, _role_for_a_write(guard, context.scope))
            for other in _same_writes(node, context.scope):
                for guard in guards_of(other, context.scope, node):
                    walk.guard(guard, context, "branch")
                    if start(other) > start(node) and _looks_at_data(guard):
                        walk.found.branches.append((guard.arm.branch, context.scope))
        return walk.finish()

    def writes_not_reached(self) -> Iterator[tuple[ast.AST, Scope]]:
        """The writes that have not run, and that other data, another day or chance may lead to.

        Where a function writes for several callers, the call that was passed over stands for the write.
        """
        self._read_calls()
        scopes = [scope for file in self._facts.files for scope in file.scope.mentioning("(")]
        calls = [(call, scope) for scope in scopes for call in scope.index.calls]
        listed = set()
        for call, scope in calls:
            if _WRITES.match(last_name(call)) and call not in self._facts.reached:
                walk = self.walk()
                walk.decided_along([Anchor(call, walk.any_call_of(scope), None)], "branch")
                if _may_differ(walk.finish()):
                    listed.add(call)
                    yield call, scope
        passed = {site.written[0] for site in self._passed if site.written}
        for call, scope in calls:
            if call not in passed and call not in listed and guards_of(call, scope):
                walk = self.walk()
                if self._writes_behind(call, scope) - listed:
                    walk.decided(call, walk.any_call_of(scope), None, "branch")
                if _may_differ(walk.finish()):
                    yield call, scope

    def _writes_behind(self, call: ast.Call, scope: Scope) -> set[ast.Call]:
        """Those in the user's functions that `call` leads to, however indirectly."""
        walk, waiting, seen = self.walk(), [(call, scope)], set()
        for caller, home in waiting:
            for _, function, _ in walk.callees_of(caller, walk.any_call_of(home)):
                if function and function not in seen:
                    seen.add(function)
                    waiting += [(inner, function) for inner in function.index.calls]
        return {inner for inner, _ in waiting[1:] if _WRITES.match(last_name(inner))}


def _may_differ(found: Findings) -> bool:
    return found.has_data or bool(found.chances)


def _with_iterated(node: ast.AST) -> list[ast.AST]:
    """Python blames a whole comprehension or call for running over one of its parts."""
    if isinstance(node, Comprehension):
        return [loop.iter for loop in node.generators]
    if isinstance(node, ast.YieldFrom):
        return [node.value]
    return [node, *(inner.value for inner in expressions_in(node) if isinstance(inner, ast.Starred))]


def _looks_at_data(guard: Guard) -> bool:
    """For a condition that has not run yet, so that only its text can tell."""
    return any(
        last_name(node) in GIVE_VALUES for condition in guard.conditions for node in ast.walk(condition)
    )


def is_call_of(node: ast.AST, name: str) -> bool:
    """Whether `node` is itself the call, and not one of a library that makes it."""
    if name == "__len__":
        return last_name(node) == "len"
    if name.startswith("__"):
        return isinstance(node, _OPERATORS) and name not in _ITERATING
    return isinstance(node, ast.Call | ast.Attribute) and last_name(node) == name


def _role_for_a_write(guard: Guard, scope: Scope) -> Role:
    if guard.arm.is_loop and not guard.jump:
        return "choice"
    calls = [node for node in beside_logging(guard.instead) if isinstance(node, ast.Call)]
    return "branch" if any(_may_write(call, scope) for call in calls) else "gate"


def _may_write(call: ast.Call, scope: Scope) -> bool:
    """Whether it is a writer of Polars, or a function that the user may have written around one."""
    name, root = last_name(call), root_of(call.func)[0] or ""
    if _WRITES.match(name):
        return True
    values = [event.value for event in scope.file.scope.events(root) if isinstance(event, Assignment)]
    is_imported = any(isinstance(value, Imported) for value in values)
    is_defined = f"def {name}(" in scope.file.text and bool(_WRITES.search(scope.file.text))
    return is_defined or (
        (is_imported or root == "self") and bool(re.search("save|write|store|export|publish", name))
    )


def _same_writes(write: ast.AST, scope: Scope) -> Iterator[ast.Call]:
    """The other calls that name the same file."""
    if not (isinstance(write, ast.Call) and write.args and _WRITES.match(last_name(write))):
        return
    alike = [call for call in scope.index.calls if call.args and last_name(call) == last_name(write)]
    yield from (
        call for call in alike if call is not write and ast.dump(call.args[0]) == ast.dump(write.args[0])
    )
