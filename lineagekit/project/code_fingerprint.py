"""A hash of a step's code, for the logic that a Polars plan does not show."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from lineagekit.model.values import fingerprint
from lineagekit.project.importing import is_project_file


def code_fingerprint(function: Callable[..., Any], root: Path) -> str:
    """Covers the function, and the project's functions, classes and constants that it names.

    Formatting, comments, docstrings, annotations and decorators do not count.
    """
    pending: list[Any] = [inspect.unwrap(function)]
    seen: set[int] = set()
    pieces = []
    while pending:
        value = pending.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        tree = _syntax_tree(value)
        pieces.append(ast.unparse(tree) if tree else "")
        for named in _values_named(tree, value) if tree else ():
            if _is_own_code(named, root):
                pending.append(inspect.unwrap(named))
            else:
                pieces.append(_constant(named, pending, root))
    return fingerprint("\n".join(pieces))


def _syntax_tree(value: Any) -> ast.AST | None:
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(value)))
    except (OSError, TypeError, SyntaxError):
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.name, node.decorator_list = "_", []
            node.body = node.body[1:] if ast.get_docstring(node) is not None else node.body
            if isinstance(node, ast.FunctionDef):
                node.returns = None
    return tree


def _values_named(tree: ast.AST, owner: Any) -> Iterator[Any]:
    scope = dict(getattr(owner, "__globals__", None) or getattr(inspect.getmodule(owner), "__dict__", {}))
    if isinstance(owner, FunctionType):
        scope |= inspect.getclosurevars(owner).nonlocals
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in scope:
            yield scope[node.id]
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            module = scope.get(node.value.id)
            if isinstance(module, ModuleType) and node.attr in vars(module):
                yield vars(module)[node.attr]


def _is_own_code(value: Any, root: Path) -> bool:
    value = inspect.unwrap(value) if callable(value) and not isinstance(value, type) else value
    if isinstance(value, FunctionType):
        return is_project_file(value.__code__.co_filename, root)
    return isinstance(value, type) and is_project_file(
        getattr(inspect.getmodule(value), "__file__", None), root
    )


def _constant(value: Any, pending: list[Any], root: Path, depth: int = 0) -> str:
    """The text of plain data. Any other object's may hold an address or a path, so it counts by type."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple | set | frozenset) and depth < 16:
        items = [_constant(item, pending, root, depth + 1) for item in value]
        return repr(sorted(items) if isinstance(value, set | frozenset) else items)
    if _is_own_code(value, root):
        pending.append(inspect.unwrap(value))
    is_plain = isinstance(value, str | bytes | int | float | None) or type(value).__module__ in (
        "decimal",
        "re",
    )
    return repr(value).replace(str(root), "") if is_plain else type(value).__name__
