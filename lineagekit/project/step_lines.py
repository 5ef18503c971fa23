"""The lines of a Polars step on which columns are named. A plan holds no lines."""

import ast
import inspect
import textwrap
from collections.abc import Iterator

from lineagekit.model.datasets import Dataset
from lineagekit.project.steps import PythonStep

_MAKES_COLUMNS = frozenset({"select", "with_columns", "agg", "group_by", "select_seq", "with_columns_seq"})


def line_that_names(step: PythonStep, column: str) -> int | None:
    """The first line of the step's body on which `column` stands as a string."""
    strings = (node for node in _body(step) if isinstance(node, ast.Constant) and node.value == column)
    return min((node.lineno for node in strings), default=None)


def place_columns(step: PythonStep, dataset: Dataset) -> None:
    """Move each computed column from the step's first line to the last `name=` or `.alias("name")` in it."""
    lines: dict[object, int] = {}
    for node in _body(step):
        match node:
            case ast.Call(ast.Attribute(attr="alias"), [ast.Constant(name) as given]):
                lines[name] = max(lines.get(name, 0), given.lineno)
            case ast.Call(ast.Attribute(attr=method), keywords=keywords) if method in _MAKES_COLUMNS:
                lines |= {keyword.arg: max(lines.get(keyword.arg, 0), keyword.lineno) for keyword in keywords}
    for column in dataset.columns:
        if column.expression and (column.file, column.line) == (step.file, step.line):
            column.line = lines.get(column.name, column.line)


def _body(step: PythonStep) -> Iterator[ast.AST]:
    try:
        lines, first = inspect.getsourcelines(step.function)
        (function,) = ast.increment_lineno(ast.parse(textwrap.dedent("".join(lines))), first - 1).body
    except (OSError, TypeError, SyntaxError, ValueError):
        return
    for statement in getattr(function, "body", ()):
        yield from ast.walk(statement)
