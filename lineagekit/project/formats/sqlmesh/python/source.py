"""Python files as trees, and the names that they define."""

import ast
import warnings
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lineagekit.model.build.fingerprints import fingerprint
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.project.inventory import Inventory

_LIMIT_MB = 4
_MOST_IMPORTS = 20


class Modules:
    """The files that a project's Python can import from its folder."""

    def __init__(self, folder: Path, inventory: Inventory) -> None:
        self.folder, self._inventory = folder, inventory
        self._read: dict[Path, Module] = {}

    def at(self, path: Path) -> "Module":
        """One that cannot be read is reported, and is empty."""
        if path not in self._read:
            tree, file = ast.Module([], []), self._inventory.shown(path)
            with self._inventory.reporting(path):
                tree = _tree(read_text(path, limit_mb=_LIMIT_MB, shown_as=file), file)
            self._read[path] = Module(path, tree, self)
        return self._read[path]


def _tree(text: str, file: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = getattr(error, "lineno", None) or 1
        raise LineageError(f"{file}:{line}: this is not valid Python. Correct it.") from error


class Module:
    def __init__(self, path: Path, tree: ast.Module, modules: Modules) -> None:
        self.path, self.tree, self._modules = path, tree, modules

    def definitions(self, name: str) -> "list[Code]":
        """The statements that set or change a name, in whichever of the project's files it comes from."""
        module: Module | None = self
        for _ in range(_MOST_IMPORTS):
            if module is None:
                break
            if own := module._statements.get(name):
                return [Code(module, statement) for statement in own]
            module, name = module._origin(name)
        return []

    def decorated(self, decorator: str) -> Iterator[tuple["Code", ast.Call]]:
        """Each function that has this decorator, with its call."""
        for node in ast.walk(self.tree):
            for call in node.decorator_list if isinstance(node, ast.FunctionDef) else ():
                if isinstance(call, ast.Call) and last_name(call.func) == decorator:
                    yield Code(self, node), call

    @cached_property
    def _statements(self) -> dict[str, list[ast.stmt]]:
        found: dict[str, list[ast.stmt]] = {}
        for statement in self.tree.body:
            for name in set(_names_changed(statement)):
                found.setdefault(name, []).append(statement)
        return found

    def _origin(self, name: str) -> "tuple[Module | None, str]":
        for node in self.tree.body:
            for alias in node.names if isinstance(node, ast.ImportFrom) else ():
                if isinstance(node, ast.ImportFrom) and (alias.asname or alias.name) == name:
                    return self._imported(node), alias.name
        return None, name

    def _imported(self, node: ast.ImportFrom) -> "Module | None":
        starts = [self._modules.folder, *self.path.parents]
        path = starts[min(node.level, len(starts) - 1)].joinpath(*(node.module or "").split("."))
        files = [Path(f"{path}.py"), path / "__init__.py"]
        own = (file for file in files if file.is_relative_to(self._modules.folder) and file.is_file())
        return next(map(self._modules.at, own), None)


def _names_changed(statement: ast.stmt) -> Iterator[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        yield statement.name
        return
    for node in ast.walk(statement):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            # As in `COLUMNS.append("a")`.
            yield from _owner(node.value.func) if isinstance(node.value.func, ast.Attribute) else ()
        elif isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and type(node.ctx) is not ast.Load:
            yield from _owner(node)


def _owner(node: ast.expr) -> list[str]:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return [node.id] if isinstance(node, ast.Name) else []


def last_name(node: ast.expr) -> str:
    """`model` for both `model` and `sqlmesh.model`."""
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


class Code(NamedTuple):
    """A function or another statement, with the file in which its names are looked up."""

    module: Module
    node: ast.AST

    def reached(self) -> list[tuple[Module, ast.AST]]:
        """The nodes of its body and of all the project's code that it names, less docstrings."""
        queue, nodes = [self], []
        for module, statement in queue:
            for node in _walk(statement):
                nodes.append((module, node))
                named = module.definitions(node.id) if isinstance(node, ast.Name) else ()
                queue += [code for code in named if code not in queue]
        return nodes

    def strings(self) -> list[str]:
        constants = (node.value for _, node in self.reached() if isinstance(node, ast.Constant))
        return [value for value in constants if isinstance(value, str)]

    def names(self) -> list[str]:
        """Those of the functions, classes and methods that it uses."""
        return [last_name(node.func) for _, node in self.reached() if isinstance(node, ast.Call)]

    def logic(self) -> str:
        """Changes with what it does, and not with its comments, layout or decorators."""
        return fingerprint(repr([_own_fields(node) for _, node in self.reached()]))


def _walk(node: ast.AST) -> Iterator[ast.AST]:
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            yield node
            waiting += (
                [node.args, *node.body] if isinstance(node, ast.FunctionDef) else ast.iter_child_nodes(node)
            )


def _own_fields(node: ast.AST) -> tuple[object, ...]:
    plain = [value for _, value in ast.iter_fields(node) if not isinstance(value, ast.AST | list | None)]
    return (
        type(node).__name__,
        sum(1 for _ in ast.iter_child_nodes(node) if type(node) is not ast.FunctionDef),
        *plain,
    )
