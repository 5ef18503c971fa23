"""What a Python file defines, imports and runs, from its syntax alone."""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

Dotted = tuple[str, ...]
"""`pl.read_csv` is `("pl", "read_csv")`. In a relative import, each leading dot is an empty part."""

_CALLS_ITS_ARGUMENT = frozenset({"run", "map", "pipe", "submit", "Fire"})
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def parsed(source: str | bytes) -> ast.Module | None:
    """The syntax tree, or None where this Python cannot read the code."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def dotted(node: ast.AST) -> Dotted:
    """The name that an expression spells; empty if it is anything else."""
    parts: list[str] = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return (node.id, *reversed(parts)) if isinstance(node, ast.Name) else ()


def names_in(node: ast.AST) -> Iterator[Dotted]:
    """Each whole name that `node` uses: `a.b`, but not the `a` in it."""
    waiting = [node]
    while waiting:
        inner = waiting.pop()
        if name := dotted(inner):
            yield name
        else:
            waiting += ast.iter_child_nodes(inner)


class Outline:
    """One module or notebook."""

    def __init__(self, path: Path, statements: list[ast.stmt]) -> None:
        self.path = path
        self.imports: dict[str, Dotted] = {}
        """What each imported name stands for."""
        self.starred: list[Dotted] = []
        self.definitions: dict[str, list[ast.AST]] = defaultdict(list)
        self.commands: dict[str, list[ast.AST]] = defaultdict(list)
        """The functions that are registered with an object, as by `@app.command()`."""
        self.decorators: list[Dotted] = []
        self.runs: list[ast.AST] = []
        """The code that is carried out when the file is run, as against merely defined."""
        self.has_guard = False
        self.modules: list[Dotted] = []
        """Every module that it imports."""
        for node in _at_any_depth(statements):
            self._note_import(node)
            if isinstance(node, _DEFINITIONS):
                self.decorators += [dotted(d.func) for d in node.decorator_list if isinstance(d, ast.Call)]
        self._read_top_level(statements)

    def resolved(self, name: Dotted) -> Dotted:
        """`name` with its first part spelt as it was imported."""
        return (*self.imports.get(name[0], name[:1]), *name[1:]) if name else name

    def _note_import(self, node: ast.AST) -> None:
        if isinstance(node, ast.Import):
            for alias in node.names:
                module = tuple(alias.name.split("."))
                self.modules.append(module)
                self.imports[alias.asname or module[0]] = module if alias.asname else module[:1]
        elif isinstance(node, ast.ImportFrom):
            module = (*[""] * node.level, *(node.module.split(".") if node.module else ()))
            self.modules.append(module)
            for alias in node.names:
                if alias.name == "*":
                    self.starred.append(module)
                else:
                    self.imports[alias.asname or alias.name] = (*module, alias.name)

    def _read_top_level(self, statements: Iterable[ast.AST]) -> None:
        waiting = list(statements)
        for node in waiting:
            match node:
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    self._define(node)
                case ast.If(ast.Compare() as test) if ("__name__",) in names_in(test):
                    self.has_guard = True
                    self.runs.append(node)
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                    ast.Name(name), _, ast.expr() as value
                ):
                    self.definitions[name].append(value)
                    waiting.append(value)
                case ast.Call(ast.Attribute(ast.Name(name), "add_command" | "add_typer")):
                    self.commands[name] += node.args
                case ast.Call():
                    self.runs += _carried_out(node)
                    waiting += ast.iter_child_nodes(node)
                case _ if not isinstance(node, ast.Lambda):
                    waiting += ast.iter_child_nodes(node)

    def _define(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        self.definitions[node.name].append(node)
        for decorator in node.decorator_list:
            name = dotted(decorator.func if isinstance(decorator, ast.Call) else decorator)
            if len(name) == 2:
                self.commands[name[0]].append(ast.Name(node.name))


def _at_any_depth(statements: list[ast.stmt]) -> list[ast.AST]:
    """Several times quicker than `ast.walk`, which enters every expression too."""
    found: list[ast.AST] = list(statements)
    for node in found:
        for block in ("body", "orelse", "handlers", "finalbody", "cases"):
            found += getattr(node, block, ())
    return found


def _carried_out(call: ast.Call) -> list[ast.AST]:
    called = getattr(call.func, "attr", None) or getattr(call.func, "id", "")
    if called in _CALLS_ITS_ARGUMENT or called.startswith("add_"):
        return [call]
    # Making an object, as libraries do when they are imported, runs none of its methods.
    return [] if called[:1].isupper() else [call.func]
