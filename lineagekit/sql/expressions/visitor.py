"""The walk over an expression, which gathers what it reads and its logic.

One loop walks without recursion, so that `a + b + ...` may be any length. A node at which the part that a
column plays changes, such as a CASE or an aggregate, has a rule.
"""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import INPUTS_AS, NO_DOUBTS, NO_ROWS, Value, shortened
from lineagekit.model.inputs import Input, Kind, RowKind
from lineagekit.model.types import DataType
from lineagekit.model.wording import words
from lineagekit.sql.query.scope import Scope

Node = exp.Expression
Rule = Callable[["ExpressionVisitor", Any, Kind], None]

WHOLE_VALUES: dict[str, Callable[[Any, Scope], Value | None]] = {}
"""Nodes whose value is not simply computed from all that is under them. None means that it is, this time."""

_new = tuple.__new__
_VALUE = itemgetter(0)
_COLUMN, _LITERAL, _PAREN = exp.Column, exp.Literal, exp.Paren
_OPERATORS = {
    getattr(exp, name): name
    for name in ("And", "Or", "EQ", "NEQ", "GT", "GTE", "LT", "LTE", "Add", "Sub", "Mul")
}
_VERBATIM = words("JSONPathKey RawString National ByteString UnicodeString Heredoc JSONPathFilter")
"""Nodes whose text is data, so that its case counts."""


class _RulesByClass(dict[type, Rule | None]):
    """Rules call the walk and the walk calls them, so the package sets `choose` once both are loaded."""

    choose: Callable[[type], Rule | None]

    def __missing__(self, cls: type) -> Rule | None:
        self[cls] = rule = self.choose(cls)
        return rule


RULES_BY_CLASS = _RulesByClass()


class ExpressionVisitor:
    """What has been read of one or more expressions, and their logic in prefix order."""

    __slots__ = ("logic", "reads", "scope")

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.reads: list[tuple[Value, Kind, Node]] = []
        self.logic: list[str] = []

    def read(self, node: Any, kind: Kind) -> None:
        """Read a node, or a list of them, whose columns play the part `kind` unless a rule says otherwise."""
        stack = node[::-1] if type(node) is list else [node]
        scope, reads, logic = self.scope, self.reads, self.logic
        pinned = scope.pinned
        while stack:
            node = stack.pop()
            while (cls := type(node)) in _OPERATORS:
                logic.append(_OPERATORS[cls])
                args = node.args
                stack.append(args["expression"])
                node = args["this"]
            if pinned and id(node) in pinned:
                self.take(pinned[id(node)], node, kind)
            elif cls is _COLUMN:
                value = scope.column(node)
                reads.append((value, kind, node))
                logic.append(value.logic)
            elif cls is _LITERAL:
                args = node.args
                logic.append(repr(args["this"]) if args["is_string"] else f"{args['this']}".lower())
            elif cls is _PAREN:
                stack.append(node.args["this"])
            elif rule := RULES_BY_CLASS[cls]:
                rule(self, node, kind)
            elif isinstance(node, Node):
                stack += self.open(node)[::-1]
            elif node is not None:
                logic.append(str(node).lower())

    def open(self, node: Node, leaving: Sequence[str] = ()) -> list[Any]:
        """Note a node's name and options, and return its operands."""
        name = type(node).__name__
        operands: list[Any] = []
        for key, argument in node.args.items():
            if not argument or key in leaving:
                continue
            if isinstance(argument, Node):
                name = f"{name} {key}"
                operands.append(argument)
            elif type(argument) is list:
                name = f"{name} {key}{len(argument)}"
                operands += argument
            elif type(node).__name__ in _VERBATIM:
                name += f" {key}={argument!r}"
            else:
                name += f" {key}={argument}".lower()
        self.logic.append(name)
        return operands

    def take(self, value: Value, node: Node, kind: Kind) -> None:
        self.reads.append((value, kind, node))
        self.logic.append(value.logic)

    def value(self, type_: DataType | None = None, guessed: bool = True) -> Value:
        """All that was read, as one computed value."""
        parts: list[frozenset[Input]] = []
        doubts, rows = NO_DOUBTS, NO_ROWS
        for value, kind, _ in self.reads:
            parts.append(INPUTS_AS[kind][value.inputs])
            if value.doubts:
                doubts |= value.doubts
            if value.rows is not NO_ROWS:
                rows = rows.including(value.rows)
        inputs = parts[0] if len(parts) == 1 else frozenset().union(*parts)
        logic = shortened(";".join(self.logic))
        guessed = guessed and type_ is not None
        return _new(Value, (inputs, logic, type_, guessed, None, None, doubts, rows, None))

    def decide_rows(self, kind: RowKind) -> None:
        """Make all that was read a row input of the scope's query."""
        rows = self.scope.rows
        rows.read(kind, map(_VALUE, self.reads))
        rows.logic.append(f"{kind} {';'.join(self.logic)}")


def decide_rows(scope: Scope, kind: RowKind, node: Any) -> None:
    """Make all that a node, or a list of them, reads a row input of the scope's query."""
    visitor = ExpressionVisitor(scope)
    visitor.read(node, "transformation")
    visitor.decide_rows(kind)
