"""Hashes of a step's code, for the logic that a Polars plan does not show.

Formatting, comments, annotations, decorators and the names of variables and helpers do not count.
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import cached_property, lru_cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from lineagekit.frames.tracing.dataflow.codebase import Codebase
from lineagekit.frames.tracing.dataflow.contexts import Context
from lineagekit.frames.tracing.dataflow.sites import Slices
from lineagekit.model.build.fingerprints import fingerprint

_HIDES_ITS_ARGUMENTS = re.compile(r"^map_|_map$|fold$|reduce$|plugin|business")
_PLAIN_MODULES = ("builtins", "datetime", "decimal", "re", "polars.datatypes.classes")
_DEEPEST_DATA = 16


class StepCode:
    """A step's function, with the project's functions, classes and constants that it names."""

    def __init__(self, function: Callable[..., Any], root: Path) -> None:
        self._function, self._root = inspect.unwrap(function), root
        self._hashes: dict[Any, str] = {}
        self._trees: dict[Any, ast.AST] = {}

    @cached_property
    def whole(self) -> str:
        return self._hash_of(self._function)

    @cached_property
    def hidden(self) -> str:
        """Covers what is handed to `map_elements` and its like; the whole step where that cannot be told."""
        whole, pieces = self.whole, []
        for owner, tree in list(self._trees.items()):
            for call in filter(_hides_its_arguments, (n for n in ast.walk(tree) if isinstance(n, ast.Call))):
                needed = _with_definitions([*call.args, *call.keywords], tree)
                pieces.append(whole if needed is None else self._text(needed, owner))
        return fingerprint("\n".join(pieces)) if pieces else whole

    def _hash_of(self, code: Any) -> str:
        if code not in self._hashes:
            self._hashes[code] = "recursion"
            self._trees[code] = tree = _syntax_tree(code)
            self._hashes[code] = fingerprint(self._text([tree], code) + self._defaults_text(code, tree))
        return self._hashes[code]

    def _defaults_text(self, code: Any, tree: ast.AST) -> str:
        arguments = next((node for node in ast.walk(tree) if isinstance(node, ast.arguments)), None)
        written = [*arguments.defaults, *arguments.kw_defaults] if arguments else []
        if any(node and _from_outside(ast.unparse(node), _file_of(code)) for node in written):
            return ""
        return self._value_text([getattr(code, "__defaults__", None), getattr(code, "__kwdefaults__", None)])

    def _global_text(self, name: str, value: Any, file: str | None) -> str:
        """What comes from the machine counts by the code that gets it."""
        is_code = callable(value) or isinstance(value, ModuleType)
        return (None if is_code else _from_outside(name, file)) or self._value_text(value)

    def _text(self, nodes: list[ast.AST], owner: Any) -> str:
        """`nodes`, with their own variables numbered, and every other name replaced by what it stands for."""
        nodes = deepcopy(nodes)
        inner = [node for outer in nodes for node in ast.walk(outer)]
        own = {name: f"v{number}" for number, name in enumerate(dict.fromkeys(_names_bound(inner)))}
        scope = _scope_of(owner)
        for node in inner:
            match node:
                case ast.Attribute(ast.Name(name), member) if isinstance(scope.get(name), ModuleType):
                    if _is_project_file(file := getattr(scope[name], "__file__", None), self._root):
                        node.attr = self._global_text(member, vars(scope[name]).get(member), file)
                case ast.Name(name) if name in own:
                    node.id = own[name]
                case ast.Name(name) if name in scope:
                    node.id = self._global_text(name, scope[name], _file_of(owner))
                case ast.arg(name):
                    node.arg = own[name]
                case ast.FunctionDef(name) | ast.ClassDef(name):
                    node.name = own[name]
        return "\n".join(map(_written_out, nodes))

    def _value_text(self, value: Any, depth: int = 0) -> str:
        """Plain data counts by value. Any other object's text may hold an address, so it counts by name."""
        if isinstance(value, dict):
            value = list(value.items())
        if isinstance(value, list | tuple | set | frozenset) and depth < _DEEPEST_DATA:
            items = [self._value_text(item, depth + 1) for item in value]
            return repr(sorted(items) if isinstance(value, set | frozenset) else items)
        if callable(value) and not isinstance(value, type):
            value = inspect.unwrap(value)
        for code in (value, type(value)):
            if isinstance(code, FunctionType | type) and _is_project_file(_file_of(code), self._root):
                state = () if code is value or depth >= _DEEPEST_DATA else getattr(value, "__dict__", ())
                return self._hash_of(code) + self._value_text(state, depth + 1)
        text = repr(value) if type(value).__module__ in _PLAIN_MODULES else " at 0x"
        if " at 0x" in text or isinstance(value, ModuleType):
            return str(getattr(value, "__name__", type(value).__name__))
        return text.replace(str(self._root), "")


def _is_project_file(file: str | None, root: Path) -> bool:
    return file is not None and Path(file).is_relative_to(root)


def _file_of(code: FunctionType | type) -> str | None:
    if isinstance(code, FunctionType):
        return code.__code__.co_filename
    return getattr(inspect.getmodule(code), "__file__", None)


def _written_out(node: Any) -> str:
    """As `ast.dump`, but the same on every Python: a field counts only if it holds something."""
    if isinstance(node, ast.Constant):
        return repr(node.value)
    if isinstance(node, ast.JoinedStr):
        # Python 3.12 pads the format of `f"{a:{width}}"` with empty strings.
        return "f" + _written_out([part for part in node.values if getattr(part, "value", None) != ""])
    if isinstance(node, ast.AST):
        fields = [f"{name}={_written_out(value)}" for name, value in ast.iter_fields(node) if value]
        return f"{type(node).__name__}({','.join(fields)})"
    return f"[{','.join(map(_written_out, node))}]" if isinstance(node, list) else repr(node)


def _parsed(code: Any) -> ast.AST:
    if getattr(code, "__name__", "") != "<lambda>":
        return ast.parse(textwrap.dedent(inspect.getsource(code)))
    # A lambda in the middle of a statement has no source that parses alone.
    by_line = _lambdas_by_line("".join(inspect.findsource(code)[0]))
    return ast.List(deepcopy(by_line.get(code.__code__.co_firstlineno, [])), ast.Load())


@lru_cache(maxsize=16)
def _lambdas_by_line(source: str) -> dict[int, list[ast.expr]]:
    found: dict[int, list[ast.expr]] = {}
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Lambda):
            found.setdefault(node.lineno, []).append(node)
    return found


def _syntax_tree(code: Any) -> ast.AST:
    try:
        tree = _parsed(code)
    except (OSError, TypeError, SyntaxError):
        # With no source there is only bytecode, which differs from one Python to the next.
        compiled = getattr(code, "__code__", None)
        constants = [c for c in compiled.co_consts if not inspect.iscode(c)] if compiled else []
        return ast.Constant(repr(compiled and (compiled.co_code, compiled.co_names, constants)))
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            node.decorator_list = []
            node.body = node.body[1:] if ast.get_docstring(node) is not None else node.body
            if isinstance(node, ast.FunctionDef):
                node.returns = None
    return tree


def _scope_of(owner: Any) -> dict[str, Any]:
    if isinstance(owner, FunctionType):
        return {**owner.__globals__, **inspect.getclosurevars(owner).nonlocals}
    return dict(getattr(inspect.getmodule(owner), "__dict__", {}))


def _hides_its_arguments(call: ast.Call) -> bool:
    called = call.func
    return bool(_HIDES_ITS_ARGUMENTS.search(getattr(called, "attr", None) or getattr(called, "id", "")))


def _names_bound(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
                yield name


def _with_definitions(nodes: list[ast.AST], tree: ast.AST) -> list[ast.AST] | None:
    """`nodes` and the inner functions that they name; None if they use another variable of the function."""
    local = list(_names_bound(list(ast.walk(tree))))
    functions = {node.name: node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}
    for node in nodes:
        inner = list(ast.walk(node))
        used = {name.id for name in inner if isinstance(name, ast.Name)}.difference(_names_bound(inner))
        for name in sorted(used.intersection(local)):
            if name not in functions or local.count(name) > 1:
                return None
            if functions[name] not in nodes:
                nodes.append(functions[name])
    return nodes


def _from_outside(expression: str, file: str | None) -> str | None:
    """How an expression at a module's end gets its value from the environment or the clock, if it does."""
    codebase = Codebase()
    if file is None or codebase.is_plain(file):
        return None
    source = codebase.file(file)
    node = ast.increment_lineno(ast.parse(expression, mode="eval"), source.text.count("\n") + 1).body
    found = Slices(codebase).of((node,), Context(source.scope), "value")
    return f"{found.ambient} {found.tokens}" if found.ambient else None
