"""Small questions about the nodes of a syntax tree."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from lineagekit.model.wording import words

Point = tuple[int, int]
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Loop = ast.For | ast.AsyncFor | ast.While

_LOGGING = words("critical debug echo error exception info pprint print secho warn warning")


def start(node: Any) -> Point:
    return node.lineno, node.col_offset


def end(node: Any) -> Point:
    return node.end_lineno, node.end_col_offset


@lru_cache(maxsize=1 << 14)
def last_name(node: ast.AST) -> str:
    """`c` of `a.b.c`, and of a call of it."""
    match node:
        case ast.Call(function):
            return "" if isinstance(function, ast.Call) else last_name(function)
        case ast.Name(name) | ast.Attribute(_, name):
            return name
    return ""


def expressions_in(node: ast.AST) -> list[ast.expr]:
    """Those directly below `node`."""
    children = [c.value if isinstance(c, ast.keyword) else c for c in ast.iter_child_nodes(node)]
    return [child for child in children if isinstance(child, ast.expr)]


def arguments_of(call: ast.Call) -> list[ast.expr]:
    return [*call.args, *(keyword.value for keyword in call.keywords)]


def is_logging(node: ast.AST) -> bool:
    is_call = isinstance(node, ast.Call) and all(keyword.arg != "file" for keyword in node.keywords)
    return is_call and last_name(node) in _LOGGING


def beside_logging(statements: list[ast.stmt]) -> Iterator[ast.AST]:
    """Every node of `statements` that is not part of a message."""
    waiting: list[ast.AST] = list(statements)
    for node in waiting:
        if not (is_logging(node) or isinstance(node, ast.Raise)):
            yield node
            waiting += ast.iter_child_nodes(node)


def is_none(value: ast.AST | None) -> bool:
    return value is None or (isinstance(value, ast.Constant) and value.value is None)
