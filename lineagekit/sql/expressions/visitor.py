"""The walk over an expression, which gathers what it reads and its logic.

One loop walks without recursion, so that `a + b + ...` may be any length. A node at which the part that a
column plays changes, such as a CASE or an aggregate, has a rule.
"""

from collections.abc import Callable, Sequence
from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import NO_DOUBTS, NO_ROWS, Value, inputs_as, shortened
from lineagekit.model.build.work.steps import NO_WORK, Use, Work
from lineagekit.model.inputs import Input, Kind, RowKind
from lineagekit.model.types import DataType
from lineagekit.model.wording import words
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.state.clashes import note_operands
from lineagekit.sql.state.explaining import clause, name_as_written

Rule = Callable[["ExpressionVisitor", exp.Expression, Kind], None]
Argument = exp.Expression | list[Any] | None
"""What a node holds under one key. sqlglot's lists mix nodes with plain words."""

WHOLE_VALUES: dict[str, Callable[[exp.Expression, Scope], Value | None]] = {}
"""Nodes whose value is not simply computed from all that is under them. None means that it is, this time."""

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
        self.reads: list[tuple[Value, Kind, exp.Expression]] = []
        """Each value that was read, the part that it plays, and the node that gave it."""
        self.logic: list[str] = []

    def read(self, argument: Argument, kind: Kind) -> None:
        """Read a node, or a list of them, whose columns play the part `kind` unless a rule says otherwise."""
        stack: list[Any] = argument[::-1] if isinstance(argument, list) else [argument]
        pinned = self.scope.pinned
        while stack:
            node = stack.pop()
            cls = type(node)
            if cls in _OPERATORS:
                self.logic.append(_OPERATORS[cls])
                stack += node.args["expression"], node.args["this"]
            elif pinned and id(node) in pinned:
                self.take(pinned[id(node)], node, kind)
            elif cls is exp.Column:
                self.take(self.scope.column(node), node, kind)
            elif cls is exp.Literal:
                text = node.args["this"]
                self.logic.append(repr(text) if node.args["is_string"] else str(text).lower())
            elif cls is exp.Paren:
                stack.append(node.this)
            elif rule := RULES_BY_CLASS[cls]:
                rule(self, node, kind)
            elif isinstance(node, exp.Expression):
                stack += reversed(self.open(node))
            elif node is not None:
                self.logic.append(str(node).lower())

    def read_labelled(self, key: str, argument: Argument, kind: Kind) -> None:
        """Read an argument that may be absent, and note in the logic which one it is."""
        if not argument:
            return
        self.logic.append(f"{key}{len(argument)}" if isinstance(argument, list) else key)
        self.read(argument, kind)

    def open(self, node: exp.Expression, leaving: Sequence[str] = ()) -> list[Any]:
        """Note a node's name and options, and return its operands."""
        name = type(node).__name__
        operands: list[Any] = []
        for key, argument in node.args.items():
            if not argument or key in leaving:
                continue
            if isinstance(argument, exp.Expression):
                name += f" {key}"
                operands.append(argument)
            elif type(argument) is list:
                name += f" {key}{len(argument)}"
                operands += argument
            elif type(node).__name__ in _VERBATIM:
                name += f" {key}={argument!r}"
            else:
                name += f" {key}={argument}".lower()
        self.logic.append(name)
        return operands

    def take(self, value: Value, node: exp.Expression, kind: Kind) -> None:
        self.reads.append((value, kind, node))
        self.logic.append(value.logic)

    def value(self, type_: DataType | None = None, guessed: bool = True) -> Value:
        """All that was read, as one computed value."""
        note_operands(self.reads, self.scope.session)
        parts: list[frozenset[Input]] = []
        doubts, rows = NO_DOUBTS, NO_ROWS
        for value, kind, _ in self.reads:
            parts.append(inputs_as(kind, value.inputs))
            if value.doubts:
                doubts |= value.doubts
            rows = rows.including(value.rows)
        return Value(
            inputs=parts[0] if len(parts) == 1 else frozenset().union(*parts),
            logic=shortened(";".join(self.logic)),
            type=type_,
            type_guessed=guessed and type_ is not None,
            doubts=doubts,
            rows=rows,
            work=Work("value", None, self.uses()) if self.reads else NO_WORK,
        )

    def uses(self) -> tuple[Use, ...]:
        return tuple([(name_as_written(node), value.inputs, value.work) for value, _, node in self.reads])

    def explain_rows(self, kind: RowKind, keyword: str, nodes: Sequence[exp.Expression]) -> None:
        """Note the clause that was read, which is `nodes` after `keyword`, as a condition."""
        if nodes:
            self.scope.rows.work.append(clause(keyword, nodes, kind, self.uses(), self.scope.session))

    def decide_rows(self, kind: RowKind) -> None:
        """Make all that was read a row input of the scope's query."""
        note_operands(self.reads, self.scope.session)
        rows = self.scope.rows
        rows.read(kind, [value for value, _, _ in self.reads])
        rows.logic.append(f"{kind} {';'.join(self.logic)}")


def decide_rows(scope: Scope, kind: RowKind, keyword: str, argument: Argument) -> None:
    """Make all that a node, or a list of them, reads a row input of the scope's query."""
    visitor = ExpressionVisitor(scope)
    visitor.read(argument, "transformation")
    visitor.decide_rows(kind)
    nodes = argument if isinstance(argument, list) else [argument]
    visitor.explain_rows(
        kind, keyword, [node.this if type(node) is exp.Where else node for node in nodes if node]
    )
