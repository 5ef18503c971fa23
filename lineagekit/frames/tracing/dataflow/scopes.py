"""The scopes of a file, and what happens to each variable in them. Each is read when first needed."""

import ast
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import NamedTuple

from lineagekit.frames.tracing.dataflow.parts import ANY, EACH, WHOLE, Key, Part, root_of
from lineagekit.frames.tracing.dataflow.syntax import (
    Comprehension,
    Function,
    Point,
    arguments_of,
    end,
    is_logging,
    start,
)
from lineagekit.model.build.fingerprints import fingerprint


@dataclass(frozen=True, slots=True, eq=False)
class Imported(ast.AST):
    """The value that an `import` gives a name."""

    module: str
    level: int = 0


class Assignment(NamedTuple):
    """`a, totals["x"] = pair` puts the part `[1]` of `pair` at `["x"]` of `totals`."""

    node: ast.AST
    value: ast.AST
    taken: Part | None = WHOLE
    """None where the value is computed on, as by `+=`."""
    stored: Part = WHOLE
    indexes: Sequence[ast.expr] = ()

    @property
    def replaces(self) -> bool:
        return self.taken is not None and not self.stored


class Use(NamedTuple):
    """A call that is handed a variable, or a part of it, and so may change it."""

    node: ast.Call
    operand: ast.expr
    stored: Part


class Alias(NamedTuple):
    """Another name for a part of a variable, through which it may be changed."""

    node: ast.AST
    name: str
    stored: Part


Event = Assignment | Use | Alias


@dataclass
class Index:
    """The nodes of one scope, without those of the scopes inside it."""

    parents: dict[ast.AST, tuple[ast.AST, str]] = field(default_factory=dict)
    """Each node's parent, and the field of it that holds the node."""
    ending_at: dict[Point, list[ast.AST]] = field(default_factory=dict)
    events: dict[str, list[Event]] = field(default_factory=dict)
    outer_names: set[str] = field(default_factory=set)
    star_imports: list[Imported] = field(default_factory=list)
    children: dict[ast.AST, "Scope"] = field(default_factory=dict)
    calls: list[ast.Call] = field(default_factory=list)
    results: list[ast.Return | ast.Yield | ast.YieldFrom] = field(default_factory=list)
    jumps: list[ast.Return | ast.Break | ast.Continue] = field(default_factory=list)


class SourceFile:
    """A module, or a cell of a notebook."""

    def __init__(self, path: str, lines: list[str]) -> None:
        self.path, self.lines, self.text = path, lines, "".join(lines)

    @cached_property
    def tree(self) -> ast.Module:
        with suppress(SyntaxError, ValueError):
            return ast.parse(self.text)
        return ast.Module([], [])

    @cached_property
    def logic(self) -> str:
        return fingerprint(ast.dump(self.tree))

    @cached_property
    def scope(self) -> "Scope":
        return Scope(self.tree, None, self)

    def find(self, first: Point, last: Point) -> "tuple[ast.AST, Scope] | None":
        """The node of an instruction. Python starts a chained call at its method, so only the ends agree."""
        scope = self.scope
        while inner := scope.child_at(first, last):
            scope = inner
        around = [node for node in scope.index.ending_at.get(last, ()) if start(node) <= first]
        return (max(reversed(around), key=start), scope) if around else None


class Scope:
    """A module, a class, a function or a lambda."""

    def __init__(self, node: ast.Module | ast.ClassDef | Function, parent: "Scope | None", file: SourceFile):
        self.node, self.parent, self.file = node, parent, file
        self.name: str = getattr(node, "name", "")
        self.body: list[ast.AST] = [node.body] if isinstance(node, ast.Lambda) else list(node.body)

    @cached_property
    def text(self) -> str:
        if self.parent is None:
            return self.file.text
        return "".join(self.file.lines[start(self.node)[0] - 1 : end(self.node)[0]])

    @cached_property
    def is_shared(self) -> bool:
        """Whether a scope inside it may assign to its variables."""
        return "global " in self.text or "nonlocal " in self.text

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @cached_property
    def _bodies(self) -> list[tuple[Point, Point, "Scope"]]:
        bodies = [
            (start(child.body[0]), end(child.body[-1]), child) for child in self.index.children.values()
        ]
        return sorted(bodies, key=itemgetter(0))

    def child_at(self, first: Point, last: Point) -> "Scope | None":
        after = bisect_right(self._bodies, first, key=itemgetter(0))
        return self._bodies[after - 1][2] if after and last <= self._bodies[after - 1][1] else None

    @cached_property
    def imports(self) -> list[tuple[str, Imported, Part]]:
        """Each name that it imports, with the module and the part of it that the name stands for."""
        return [
            (name, event.value, event.taken or WHOLE)
            for name, events in self.index.events.items()
            for event in events
            if isinstance(event, Assignment) and isinstance(event.value, Imported)
        ]

    def events(self, name: str) -> Sequence[Event]:
        return self.index.events.get(name, ())

    def binds(self, name: str) -> bool:
        return name in self._bound

    @cached_property
    def _bound(self) -> set[str]:
        assigned = {
            name
            for name, events in self.index.events.items()
            if any(isinstance(event, Assignment) and not event.stored for event in events)
        }
        return assigned if self.parent is None else assigned - self.index.outer_names

    def mentioning(self, word: str) -> Iterator["Scope"]:
        """This scope and those inside it whose text holds `word`."""
        if word in self.text:
            yield self
            for child in self.index.children.values():
                yield from child.mentioning(word)

    def ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, str]]:
        while found := self.index.parents.get(node):
            yield found
            node = found[0]

    @cached_property
    def index(self) -> Index:
        index = Index()
        if isinstance(self.node, Function):
            for parameter in parameters_of(self.node):
                index.events[parameter.arg] = [Assignment(parameter, parameter)]
        waiting = list(self.body)
        for node in waiting:
            if hasattr(node, "end_lineno"):
                index.ending_at.setdefault(end(node), []).append(node)
            if type(node) in (ast.Name, ast.Constant):
                continue
            _note(node, index)
            if has_scope := isinstance(node, Function | ast.ClassDef):
                index.children[node] = Scope(node, self, self.file)
            for name, value in ast.iter_fields(node):
                if name not in ("ctx", "op", "ops") and not (has_scope and name == "body"):
                    for child in value if isinstance(value, list) else [value]:
                        if isinstance(child, ast.AST):
                            index.parents[child] = node, name
                            waiting.append(child)
        for events in index.events.values():
            events.sort(key=lambda event: end(event.node))
        return index


def parameters_of(function: Function) -> list[ast.arg]:
    given = function.args
    every = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    return [parameter for parameter in every if parameter]


def _note(node: ast.AST, index: Index) -> None:
    for name, event in _events(node):
        index.events.setdefault(name, []).append(event)
    match node:
        case ast.Call():
            index.calls.append(node)
        case ast.Global(names) | ast.Nonlocal(names):
            index.outer_names.update(names)
        case ast.ImportFrom(module, [ast.alias("*")], level):
            index.star_imports.append(Imported(module or "", level))
    if isinstance(node, ast.Return | ast.Yield | ast.YieldFrom):
        index.results.append(node)
    if isinstance(node, ast.Return | ast.Break | ast.Continue):
        index.jumps.append(node)


def _events(node: ast.AST) -> Iterator[tuple[str, Event]]:
    """What `node` does to variables, each with the variable's name."""
    match node:
        case ast.Call() if not is_logging(node):
            yield from _uses(node)
        case ast.Assign(targets, value):
            for target in targets:
                yield from assignments(node, target, value, WHOLE)
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.NamedExpr(target, value):
            yield from assignments(node, target, value, WHOLE)
        case ast.AugAssign(target, _, value):
            yield from assignments(node, target, value, None)
        case ast.For(target, items) | ast.AsyncFor(target, items):
            yield from assignments(target, target, items, (EACH,))
        case ast.withitem(value, ast.expr() as target):
            yield from assignments(target, target, value, WHOLE)
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name, Assignment(node, node)
        case ast.Import() | ast.ImportFrom():
            yield from _imports(node)
        case ast.Match():
            yield from _captures(node)


def _uses(call: ast.Call) -> Iterator[tuple[str, Event]]:
    receivers = [call.func.value] if isinstance(call.func, ast.Attribute) else []
    for operand in [*receivers, *arguments_of(call)]:
        name, stored = root_of(operand)
        if name:
            yield name, Use(call, operand, stored)


def _imports(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Event]]:
    for alias in node.names:
        if isinstance(node, ast.ImportFrom):
            taken = (Key(alias.name, is_attribute=True),)
            yield alias.asname or alias.name, Assignment(node, Imported(node.module or "", node.level), taken)
        elif alias.asname:
            yield alias.asname, Assignment(node, Imported(alias.name))
        else:
            package = alias.name.partition(".")[0]
            yield package, Assignment(node, Imported(package))


def _captures(node: ast.Match) -> Iterator[tuple[str, Event]]:
    for case in node.cases:
        for pattern in ast.walk(case.pattern):
            if isinstance(pattern, ast.MatchAs | ast.MatchStar) and pattern.name:
                yield pattern.name, Assignment(pattern, node.subject, None)


def assignments(
    node: ast.AST, target: ast.expr, value: ast.expr, taken: Part | None
) -> Iterator[tuple[str, Event]]:
    if isinstance(target, ast.Tuple | ast.List):
        is_open = any(isinstance(item, ast.Starred) for item in target.elts)
        for index, item in enumerate(target.elts):
            inner = None if taken is None else (*taken, ANY if is_open else Key(index))
            yield from assignments(node, item, value, inner)
    elif isinstance(target, ast.Starred):
        yield from assignments(node, target.value, value, None)
    elif name := root_of(target)[0]:
        indexes = [inner.slice for inner in ast.walk(target) if isinstance(inner, ast.Subscript)]
        yield name, Assignment(node, value, taken, root_of(target)[1], indexes)
        original, stored = _original(value)
        if original and original != name and isinstance(target, ast.Name) and taken is not None:
            yield original, Alias(node, name, (*stored, *taken[:1]))


def _original(value: ast.expr) -> tuple[str | None, Part]:
    match value:
        case ast.Call(ast.Attribute(mapping, "items" | "values")):
            return root_of(mapping)
        case ast.Call(ast.Name("enumerate" | "list" | "reversed" | "sorted"), [items, *_]):
            return root_of(items)
    return root_of(value)


@lru_cache(maxsize=1 << 14)
def comprehension_source(name: str, use: ast.AST, scope: Scope) -> Assignment | None:
    """What a variable of a comprehension runs over."""
    passed: list[tuple[ast.AST, str]] = []
    for parent, held_in in scope.ancestors(use):
        if isinstance(parent, Comprehension):
            loops = parent.generators
            if passed and passed[-1][1] == "iter" and isinstance(own := passed[-1][0], ast.comprehension):
                loops = loops[: loops.index(own)]
            for loop in reversed(loops):
                for bound, event in assignments(loop.target, loop.target, loop.iter, (EACH,)):
                    if bound == name and isinstance(event, Assignment):
                        return event
        passed.append((parent, held_in))
    return None
