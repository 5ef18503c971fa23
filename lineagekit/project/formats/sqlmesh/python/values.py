"""The values of plain Python expressions, worked out from their trees. Nothing of the project's is called."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from lineagekit.project.formats.sqlmesh.python.source import Module, last_name

_MOST_STEPS = 20_000
_MOST_ITEMS = 100_000
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}


class NotPlain(Exception):
    """Only running the code would give its value."""


@dataclass(frozen=True)
class Sql:
    """One of sqlglot's expressions. `name` is the text of a literal, or the name of a column."""

    text: str
    name: str | None = None


@dataclass(frozen=True)
class Unset:
    """A value that comes from the environment, or from code. It is never looked up."""

    name: str = "value"


class Made(dict[str, Any]):
    """The keywords with which a class was called, as in `GatewayConfig(variables={})`."""

    def __init__(self, class_name: str, keywords: Mapping[str, Any]) -> None:
        super().__init__(keywords)
        self.class_name = class_name


Names = Mapping[str, Any]


class Evaluator:
    def __init__(self, module: Module, functions: Mapping[str, Callable[..., Any]] | None = None) -> None:
        """`functions` answer further calls, by their last names."""
        self._module, self._functions, self._steps = module, _FUNCTIONS | dict(functions or {}), 0

    def value(self, node: ast.AST, names: Names) -> Any:
        """Raises `NotPlain`. A dict or a class's call has `Unset` for each member that is not plain."""
        self._steps += 1
        rule = _RULES.get(type(node))
        if rule is None or self._steps > _MOST_STEPS:
            raise NotPlain
        try:
            found = rule(self, node, names)
        except (TypeError, ValueError, LookupError, ArithmeticError, RecursionError) as error:
            raise NotPlain from error
        content = found.text if isinstance(found, Sql) else found
        if isinstance(content, str | list) and len(content) > _MOST_ITEMS:
            raise NotPlain
        return found

    def or_unset(self, node: ast.AST, names: Names) -> Any:
        try:
            return self.value(node, names)
        except NotPlain:
            return Unset()

    def keywords(self, call: ast.Call, names: Names) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for keyword in call.keywords:
            value = self.or_unset(keyword.value, names)
            found |= {keyword.arg: value} if keyword.arg else value if isinstance(value, dict) else {}
        return found

    def _name(self, node: ast.Name, names: Names) -> Any:
        if node.id in names:
            return names[node.id]
        match self._module.definitions(node.id):
            case [(module, ast.Assign([ast.Name()], value) | ast.AnnAssign(value=ast.expr() as value))]:
                outer, self._module = self._module, module
                try:
                    return self.value(value, {})
                finally:
                    self._module = outer
        raise NotPlain

    def _list(self, node: ast.List | ast.Tuple | ast.Set, names: Names) -> list[Any]:
        return [self.value(item, names) for item in node.elts]

    def _dict(self, node: ast.Dict, names: Names) -> dict[Any, Any]:
        found = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                found.update(self.value(value, names))
            else:
                found[self.value(key, names)] = self.or_unset(value, names)
        return found

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp, names: Names) -> list[Any]:
        match node.generators:
            case [ast.comprehension(ast.Name(name), source, [])]:
                return [self.value(node.elt, {**names, name: item}) for item in self.value(source, names)]
        raise NotPlain

    def _text(self, node: ast.JoinedStr, names: Names) -> str:
        return "".join(as_text(self.value(part, names)) for part in node.values)

    def _formatted(self, node: ast.FormattedValue, names: Names) -> Any:
        if node.format_spec or node.conversion != -1:
            raise NotPlain
        return self.value(node.value, names)

    def _operation(self, node: ast.BinOp, names: Names) -> Any:
        left, right = self.value(node.left, names), self.value(node.right, names)
        operator = _OPERATORS[type(node.op)]
        if isinstance(left, Sql) or isinstance(right, Sql):
            return Sql(f"({as_literal(left)}) {operator} ({as_literal(right)})")
        if operator != "+":
            raise NotPlain
        return left + right

    def _attribute(self, node: ast.Attribute, names: Names) -> Any:
        if last_name(node.value) == "ModelKindName":
            return node.attr
        owner = self.value(node.value, names)
        if isinstance(owner, Sql) and owner.name is not None and node.attr in ("name", "this"):
            return owner.name
        raise NotPlain

    def _subscript(self, node: ast.Subscript, names: Names) -> Any:
        key = self.value(node.slice, names)
        return Unset(str(key)) if last_name(node.value) == "environ" else self.value(node.value, names)[key]

    def _call(self, node: ast.Call, names: Names) -> Any:
        name, owner = last_name(node.func), getattr(node.func, "value", None)
        if owner is None and self._module.definitions(name):
            raise NotPlain
        if name == "dict" or name.endswith(("Config", "Kind", "TimeColumn")):
            first = dict(self.value(node.args[0], names)) if node.args else {}
            return Made(name, first | self.keywords(node, names))
        arguments = [self.value(argument, names) for argument in node.args]
        if owner and name in _METHODS:
            return _METHODS[name](self.value(owner, names), *arguments)
        is_environment = owner is not None and (last_name(owner), name) == ("environ", "get")
        return self._functions["getenv" if is_environment else name](*arguments, **self.keywords(node, names))


def as_text(value: Any) -> str:
    """What an f-string makes of it."""
    if isinstance(value, Sql):
        return value.text
    if not isinstance(value, str | int | float):
        raise NotPlain
    return str(value)


def as_literal(value: Any) -> str:
    """What sqlglot makes of it, as SQL."""
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, list):
        return f"({', '.join(map(as_literal, value))})"
    return "NULL" if value is None else as_text(value)


def from_environment(name: str, default: Any = None) -> Any:
    return Unset(name) if default is None else default


def _column(name: Any, table: Any = None) -> Sql:
    path = as_text(name) if table is None else f"{as_text(table)}.{as_text(name)}"
    return Sql(path, path.rpartition(".")[2])


def _function(name: str, *arguments: Any) -> Sql:
    return Sql(f"{as_text(name)}({', '.join(map(as_text, arguments))})")


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "getenv": from_environment,
    "str": as_text,
    "column": _column,
    "to_column": _column,
    "func": _function,
    "cast": lambda value, to: Sql(f"CAST({as_text(value)} AS {as_text(to)})"),
    "string": lambda text: Sql(as_literal(as_text(text)), as_text(text)),
    "number": lambda number: Sql(as_text(number), as_text(number)),
    "true": lambda: Sql("TRUE"),
    "false": lambda: Sql("FALSE"),
    "null": lambda: Sql("NULL"),
    **dict.fromkeys(["parse_one", "maybe_parse", "build"], lambda sql, dialect=None: Sql(as_text(sql))),
}
_METHODS: dict[str, Callable[..., Any]] = {
    "sql": lambda expression, *dialect: as_text(expression),
    "as_": lambda expression, alias: Sql(f"{as_text(expression)} AS {as_text(alias)}"),
    "join": str.join,
    "strip": str.strip,
    "lower": str.lower,
    "upper": str.upper,
}
_RULES: dict[type, Callable[[Evaluator, Any, Names], Any]] = {
    ast.Constant: lambda _, node, names: node.value,
    ast.Name: Evaluator._name,
    **dict.fromkeys([ast.List, ast.Tuple, ast.Set], Evaluator._list),
    **dict.fromkeys([ast.ListComp, ast.GeneratorExp], Evaluator._comprehension),
    ast.Dict: Evaluator._dict,
    ast.JoinedStr: Evaluator._text,
    ast.FormattedValue: Evaluator._formatted,
    ast.BinOp: Evaluator._operation,
    ast.Attribute: Evaluator._attribute,
    ast.Subscript: Evaluator._subscript,
    ast.Call: Evaluator._call,
}
