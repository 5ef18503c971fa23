"""What the script's own text says of a Python value: that it is written out, or where it may come from.

Variables are matched by name, whatever their scope, so too much may be found but little is missed.
"""

import ast
import datetime
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

_MUTATORS = frozenset(["add", "append", "extend", "insert", "setdefault", "update"])
_CONSTRUCTORS = {
    "Decimal": Decimal,
    **{name: getattr(datetime, name) for name in ("date", "datetime", "time", "timedelta")},
}
_NOT_WRITTEN_OUT = (ArithmeticError, RecursionError, TypeError, ValueError)

Point = tuple[int, int]


class Span(NamedTuple):
    """A stretch of source, from one line and column to another."""

    start: Point
    end: Point

    def touches(self, other: "Span") -> bool:
        return self.start <= other.start < self.end or self.start < other.end <= self.end


class Origin(NamedTuple):
    """Where the operands of one call may come from."""

    spans: Sequence[Span]
    """The operands, and all that was assigned to the variables in them, however indirectly."""
    operands: Sequence[Any]
    """The values that the call itself spells out."""
    assigned: Sequence[Any]
    """The values that are spelt out for its variables."""
    uses_parameters: bool


class _Binding(NamedTuple):
    span: Span
    value: ast.AST


class Flows:
    """The assignments of one file."""

    def __init__(self, source: str) -> None:
        try:
            self.tree = ast.parse(source)
        except (SyntaxError, ValueError):
            self.tree = ast.Module([], [])  # A notebook's cell need not be plain Python.
        self._ending_at: dict[Point, list[ast.expr]] = {}
        self._bindings: dict[str, list[_Binding]] = {}
        self._parameters: set[str] = set()
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Call | ast.BinOp | ast.Compare | ast.Subscript):
                self._ending_at.setdefault(_span(node).end, []).append(node)
            elif isinstance(node, ast.arg):
                self._parameters.add(node.arg)
            for target, binding in _bindings(node):
                for name in _names_set(target):
                    self._bindings.setdefault(name, []).append(binding)

    def origin(self, call: Span) -> Origin:
        direct = self._operands(call)
        found, names = list(direct), set()
        for binding in found:
            for node in ast.walk(binding.value):
                if isinstance(node, ast.Name) and node.id not in names:
                    names.add(node.id)
                    found += self._bindings.get(node.id, ())
        spans = [binding.span for binding in found]
        uses_parameters = not names.isdisjoint(self._parameters)
        return Origin(spans, _spelt_in(direct), _spelt_in(found[len(direct) :]), uses_parameters)

    def _operands(self, call: Span) -> list[_Binding]:
        """Python starts the span of a chained call at its method's name, so only the end has to agree."""
        around = [node for node in self._ending_at.get(call.end, ()) if _span(node).start <= call.start]
        parts: Sequence[ast.expr | ast.keyword]
        if not around:
            parts = [node for node in ast.walk(self.tree) if isinstance(node, ast.expr)]
            parts = [node for node in parts if call.touches(_span(node))]
        elif isinstance(node := around[-1], ast.Call):
            parts = [*node.args, *node.keywords]
        else:
            parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
        return [_Binding(_span(part), part) for part in parts]


flows_in = lru_cache(maxsize=32)(Flows)


def _span(node: Any, last: Any = None) -> Span:
    last = last or node
    return Span((node.lineno, node.col_offset), (last.end_lineno, last.end_col_offset))


def _bindings(node: ast.AST) -> Iterator[tuple[ast.expr, _Binding]]:
    match node:
        case ast.Assign(targets, value):
            yield from ((target, _Binding(_span(node), value)) for target in targets)
        case ast.AnnAssign(target, _, ast.expr() as value) | ast.AugAssign(target, _, value):
            yield target, _Binding(_span(node), value)
        case ast.NamedExpr(target, value):
            yield target, _Binding(_span(node), value)
        case ast.For(target, value):
            yield target, _Binding(_span(node, value), value)
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
            yield from (
                (loop.target, _Binding(_span(node, loop.iter), loop.iter)) for loop in node.generators
            )
        case ast.Call(ast.Attribute(target, method)) if method in _MUTATORS:
            yield target, _Binding(_span(node), node)
        case ast.FunctionDef(name):
            results = (inner for inner in ast.walk(node) if isinstance(inner, ast.Return | ast.Yield))
            yield from ((ast.Name(name), _Binding(_span(result), result)) for result in results)


def _names_set(target: ast.expr) -> list[str]:
    """Setting `totals["a"]` or `self.limit` sets `totals` or `self`."""
    while isinstance(target, ast.Attribute | ast.Subscript | ast.Starred):
        target = target.value
    if isinstance(target, ast.Tuple | ast.List):
        return [name for part in target.elts for name in _names_set(part)]
    return [target.id] if isinstance(target, ast.Name) else []


def _spelt_in(bindings: Sequence[_Binding]) -> list[Any]:
    """Whole values, with their members. The `2` of `limit * 2` is not one."""
    values, waiting = [], [binding.value for binding in bindings]
    for node in waiting:
        try:
            values.append(_evaluated(node))
        except _NOT_WRITTEN_OUT:
            if isinstance(node, ast.keyword | ast.Return | ast.Dict | ast.List | ast.Tuple | ast.IfExp):
                waiting += ast.iter_child_nodes(node)
    for value in values:
        if isinstance(value, dict):
            values += [list(value), list(value.values())]
        elif isinstance(value, list | tuple | set):
            values += value
    return values


def _evaluated(node: ast.AST | None) -> Any:
    match node:
        case ast.List(items) | ast.Tuple(items):
            return [_evaluated(item) for item in items]
        case ast.Set(items):
            return {_evaluated(item) for item in items}
        case ast.Dict(keys, values):
            return {_evaluated(key): _evaluated(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(ast.Name(name) | ast.Attribute(_, name), args, keywords) if name in _CONSTRUCTORS:
            options = {str(keyword.arg): _evaluated(keyword.value) for keyword in keywords}
            return _CONSTRUCTORS[name](*map(_evaluated, args), **options)
        case ast.expr():
            return ast.literal_eval(node)
    raise ValueError("It is not an expression.")


def is_among(value: Any, written: Sequence[Any]) -> bool:
    return any(_is_same(value, other) for other in written)


def _is_same(value: Any, written: Any) -> bool:
    if isinstance(written, set) and isinstance(value, list | set):
        return len(value) == len(written) and sorted(map(repr, value)) == sorted(map(repr, written))
    if isinstance(written, list) and isinstance(value, list | tuple):
        return len(value) == len(written) and all(map(_is_same, value, written))
    if isinstance(written, dict) and isinstance(value, dict):
        return list(value) == list(written) and all(map(_is_same, value.values(), written.values()))
    return type(value) is type(written) and value == written
