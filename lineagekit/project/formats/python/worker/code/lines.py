"""The lines of a Polars step on which columns are named. A plan holds no lines."""

import ast
import linecache
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Value

_MAKES_COLUMNS = frozenset({"select", "with_columns", "agg", "group_by", "select_seq", "with_columns_seq"})


def line_that_names(function: Callable[..., Any], column: str) -> int | None:
    """The first line of the step's body on which `column` stands as a string."""
    strings = (node for node in _body(function) if isinstance(node, ast.Constant) and node.value == column)
    return min((node.lineno for node in strings), default=None)


def with_lines(function: Callable[..., Any], relation: Relation) -> Relation:
    """Move each computed column from the line of its call to the last `name=` or `.alias("name")`."""
    lines: dict[object, int] = {}
    for node in _body(function):
        match node:
            case ast.Call(ast.Attribute(attr="alias"), [ast.Constant(name) as given]):
                lines[name] = max(lines.get(name, 0), given.lineno)
            case ast.Call(ast.Attribute(attr=method), keywords=keywords) if method in _MAKES_COLUMNS:
                lines |= {keyword.arg: max(lines.get(keyword.arg, 0), keyword.lineno) for keyword in keywords}
    return Relation(
        [(name, _moved(value, lines.get(name))) for name, value in relation.columns], relation.rows
    )


def _moved(value: Value, line: int | None) -> Value:
    """A later step may keep the name without writing it, as `pl.col("a").sum()` does."""
    if not (value.expression and line):
        return value
    is_of_an_earlier_step = line < (value.line or 0) and any(used for _, _, used in value.work.uses)
    return value if is_of_an_earlier_step else value.placed(value.expression, line)


def _body(function: Callable[..., Any]) -> Iterator[ast.AST]:
    code = getattr(function, "__code__", None)
    definition = _definitions(code.co_filename).get(code.co_firstlineno) if code else None
    for statement in definition.body if definition else ():
        yield from ast.walk(statement)


@cache
def _definitions(file: str) -> dict[int, ast.FunctionDef | ast.AsyncFunctionDef]:
    """By their first lines, which are those of their first decorators."""
    nodes = ast.walk(ast.parse("".join(linecache.getlines(file))))
    return {
        min(part.lineno for part in (node, *node.decorator_list)): node
        for node in nodes
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
