"""The SQL that a Python macro or model returns, where it does no more than put text together."""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from lineagekit.model.build.catalog import Field
from lineagekit.model.names import TableName, split_name
from lineagekit.project.formats.sqlmesh.python.source import Code, last_name
from lineagekit.project.formats.sqlmesh.python.values import (
    Evaluator,
    Made,
    NotPlain,
    Sql,
    Unset,
    as_text,
    unpacked,
)
from lineagekit.project.formats.sqlmesh.tokens import Tokens, items_of, text_of
from lineagekit.sql.dialects import Dialect


class Answers(NamedTuple):
    """To what a macro asks SQLMesh's evaluator."""

    variable: Callable[[str], Tokens | None]
    fields_of: Callable[[TableName], Sequence[Field] | None]
    stage: str
    dialect: Dialect

    def value(self, name: str, default: Any = None) -> Any:
        tokens = self.variable(as_text(name).lower())
        return _python_value(tokens) if tokens else default

    def columns(self, table: Any) -> dict[str, Unset]:
        fields = self.fields_of(split_name(as_text(table)))
        if fields is None:
            raise NotPlain
        return {field.name: Unset() for field in fields}


def returned_sql(
    code: Code, arguments: Sequence[Tokens], keywords: Mapping[str, Tokens], answers: Answers
) -> str:
    """Raises `NotPlain` unless the function only assigns, chooses, loops and returns, with plain values."""
    function = code.node
    if (
        not isinstance(function, ast.FunctionDef)
        or len(function.decorator_list) > 1
        or not function.args.args
    ):
        raise NotPlain
    functions: dict[str, Callable[..., Any]] = {
        **dict.fromkeys(["var", "blueprint_var"], answers.value),
        "columns_to_types": answers.columns,
        "resolve_table": as_text,
    }
    evaluator = Evaluator(code.module, functions)
    names = _bound(function.args, arguments, keywords, evaluator)
    attributes = {"runtime_stage": answers.stage, "dialect": answers.dialect.name}
    names[function.args.args[0].arg] = Made("MacroEvaluator", attributes)
    result = next(_results(function.body, names, evaluator), None)
    parts = result if isinstance(result, list) else [result]
    return ", ".join(as_text(part) for part in parts if part is not None)


def _results(body: Sequence[ast.stmt], names: dict[str, Any], evaluator: Evaluator) -> Iterator[Any]:
    """The value of each `return` that is reached. Only the first is asked for."""
    for statement in body:
        match statement:
            case ast.Return(value):
                yield value and evaluator.value(value, names)
            case ast.If(test, then, otherwise):
                yield from _results(then if evaluator.holds(test, names) else otherwise, names, evaluator)
            case ast.For(target, source, inner, []):
                for item in evaluator.items(source, names):
                    names |= unpacked(target, item)
                    yield from _results(inner, names, evaluator)
            case _:
                _assign(statement, names, evaluator)


def _assign(statement: ast.stmt, names: dict[str, Any], evaluator: Evaluator) -> None:
    match statement:
        case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
            names |= unpacked(target, evaluator.value(value, names))
        case ast.AugAssign(ast.Name(name), operator, value):
            names[name] = evaluator.value(ast.BinOp(ast.Name(name), operator, value), names)
        case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "append"), [item])) if (
            type(names.get(name)) is list
        ):
            names[name].append(evaluator.value(item, names))
        case ast.Assert() | ast.Pass() | ast.Expr(ast.Constant()):
            pass
        case _:
            raise NotPlain


def _bound(
    signature: ast.arguments,
    arguments: Sequence[Tokens],
    keywords: Mapping[str, Tokens],
    evaluator: Evaluator,
) -> dict[str, Any]:
    # The first is SQLMesh's evaluator.
    parameters = signature.args[1:]
    defaults = dict(zip(reversed(signature.args), reversed(signature.defaults), strict=False))
    defaults |= {
        key: node for key, node in zip(signature.kwonlyargs, signature.kw_defaults, strict=True) if node
    }
    given = {parameter.arg: tokens for parameter, tokens in zip(parameters, arguments, strict=False)}
    given |= keywords
    names: dict[str, Any] = {}
    for parameter in (*parameters, *signature.kwonlyargs):
        if parameter.arg in given:
            names[parameter.arg] = _coerced(given[parameter.arg], parameter.annotation)
        elif parameter in defaults:
            names[parameter.arg] = evaluator.value(defaults[parameter], {})
        else:
            raise NotPlain
    if rest := signature.vararg:
        names[rest.arg] = [_coerced(tokens, rest.annotation) for tokens in arguments[len(parameters) :]]
    return names


def _coerced(tokens: Tokens, annotation: ast.expr | None) -> Any:
    """SQLMesh gives a macro each argument as the type that its annotation names."""
    if not tokens:
        raise NotPlain
    if isinstance(annotation, ast.Subscript) and last_name(annotation.value).lower() == "list":
        return [_coerced(item, annotation.slice) for item in items_of(tokens)]
    type_name = last_name(annotation) if annotation else ""
    if annotation and not type_name:
        raise NotPlain
    if type_name not in ("", "SQL") and any(token.varies for token in tokens):
        raise NotPlain
    if type_name == "SQL":
        return text_of(tokens)
    if type_name in ("str", "int", "float", "bool") and len(tokens) == 1:
        return tokens[0].content if type_name == "str" else _python_value(tokens)
    is_plain = all(token.symbol == "." for token in tokens[1::2]) and not tokens[-1].varies
    return Sql(text_of(tokens), tokens[-1].content if is_plain else None)


def _python_value(tokens: Tokens) -> Any:
    if any(token.varies for token in tokens):
        raise NotPlain
    if tokens[0].symbol == "(":
        return [_python_value(item) for item in items_of(tokens)]
    text = text_of(tokens)
    if len(tokens) == 1 and tokens[0].kind == "string":
        return tokens[0].content
    if text.isdecimal() and len(text) < 20:
        return int(text)
    return {"true": True, "false": False}.get(text.lower(), _coerced(tokens, None))
