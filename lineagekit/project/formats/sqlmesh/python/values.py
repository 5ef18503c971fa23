"""The values of plain Python expressions, worked out from their trees. Nothing of the project's is called."""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from lineagekit.model.secrets.text import is_key_variable, is_secret_name
from lineagekit.project.formats.sqlmesh.python.source import Module, last_name

_MOST_STEPS = 20_000
_MOST_ITEMS = 100_000
_ITEMS_IN_A_STEP = 1_000
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}

_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    **dict.fromkeys([ast.Eq, ast.Is], lambda left, right: left == right),
    **dict.fromkeys([ast.NotEq, ast.IsNot], lambda left, right: left != right),
    ast.In: lambda left, right: left in right,
    ast.NotIn: lambda left, right: left not in right,
}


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

    name: str = ""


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
            size = _size(found)
        except (TypeError, ValueError, LookupError, ArithmeticError, RecursionError) as error:
            raise NotPlain from error
        self._steps += size // _ITEMS_IN_A_STEP
        if size > _MOST_ITEMS:
            raise NotPlain
        return found

    def or_unset(self, node: ast.AST, names: Names) -> Any:
        try:
            return self.value(node, names)
        except NotPlain:
            return Unset()

    def holds(self, test: ast.expr, names: Names) -> bool:
        return bool(_plain(self.value(test, names)))

    def items(self, node: ast.expr, names: Names) -> list[Any]:
        found = self.value(node, names)
        if not isinstance(found, list | dict):
            raise NotPlain
        self._steps += len(found)
        return list(found)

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
            case [ast.comprehension(target, source, tests)]:
                rounds = ({**names, **unpacked(target, item)} for item in self.items(source, names))
                kept = (inner for inner in rounds if all(self.holds(test, inner) for test in tests))
                return [self.value(node.elt, inner) for inner in kept]
        raise NotPlain

    def _comparison(self, node: ast.Compare, names: Names) -> bool:
        (comparison,), (other,) = node.ops, node.comparators
        left, right = self.value(node.left, names), self.value(other, names)
        if not (isinstance(left, Sql) and right is None):
            _plain([left, right])
        return bool(_COMPARISONS[type(comparison)](left, right))

    def _choice(self, node: ast.IfExp, names: Names) -> Any:
        return self.value(node.body if self.holds(node.test, names) else node.orelse, names)

    def _negation(self, node: ast.UnaryOp, names: Names) -> Any:
        if isinstance(node.op, ast.Not):
            return not self.holds(node.operand, names)
        return ast.literal_eval(node)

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
        if isinstance(owner, Made):
            return owner[node.attr]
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


def _size(value: Any) -> int:
    if isinstance(value, list | dict):
        return 1 + sum(map(_size, value.values() if isinstance(value, dict) else value))
    text = value.text if isinstance(value, Sql) else value
    return len(text) if isinstance(text, str) else 1


def _plain(value: Any) -> Any:
    """Only such a value can decide anything: sqlglot compares its expressions in a way of its own."""
    if isinstance(value, Sql | Unset):
        raise NotPlain
    return [_plain(item) for item in value] if isinstance(value, list) else value


def unpacked(target: ast.expr, value: Any) -> dict[str, Any]:
    """The names that assigning `value` to `target` sets."""
    if isinstance(target, ast.Name):
        return {target.id: value}
    if not (isinstance(target, ast.Tuple) and isinstance(value, list) and len(target.elts) == len(value)):
        raise NotPlain
    pairs = zip(target.elts, value, strict=True)
    return {name: inner for part, item in pairs for name, inner in unpacked(part, item).items()}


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
    """What stands for a variable of the environment: its default, unless that may be a secret."""
    return Unset(name) if default is None or is_secret_name(name) or is_key_variable(name) else default


def _column(name: Any, table: Any = None) -> Sql:
    path = as_text(name) if table is None else f"{as_text(table)}.{as_text(name)}"
    if not path.replace(".", "_").isidentifier():
        raise NotPlain
    return Sql(path, path.rpartition(".")[2])


def _join(separator: str, parts: list[str]) -> str:
    if len(separator) * len(parts) + sum(map(len, parts)) > _MOST_ITEMS:
        raise NotPlain
    return str.join(separator, parts)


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
    "items": lambda mapping: [list(pair) for pair in dict.items(mapping)],
    "keys": lambda mapping: list(dict.keys(mapping)),
    "join": _join,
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
    ast.Compare: Evaluator._comparison,
    ast.IfExp: Evaluator._choice,
    ast.UnaryOp: Evaluator._negation,
    ast.BinOp: Evaluator._operation,
    ast.Attribute: Evaluator._attribute,
    ast.Subscript: Evaluator._subscript,
    ast.Call: Evaluator._call,
}
