"""The SQL that a Python macro or model returns, where it does no more than fill in text."""

import ast
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from lineagekit.project.formats.sqlmesh.python.source import Code, last_name
from lineagekit.project.formats.sqlmesh.python.values import Evaluator, NotPlain, Sql, as_text
from lineagekit.project.formats.sqlmesh.tokens import Tokens, items_of, text_of

Variables = Callable[[str], Tokens | None]


def returned_sql(
    code: Code, arguments: Sequence[Tokens], keywords: Mapping[str, Tokens], variables: Variables
) -> str:
    """Raises `NotPlain` unless the function has only assignments and a `return`, all of plain values."""

    def variable(name: str, default: Any = None) -> Any:
        tokens = variables(name.lower())
        return default if tokens is None else _python_value(tokens)

    function = code.node
    if not isinstance(function, ast.FunctionDef) or len(function.decorator_list) > 1:
        raise NotPlain
    answers: dict[str, Callable[..., Any]] = {
        "var": variable,
        "blueprint_var": variable,
        "resolve_table": as_text,
    }
    evaluator = Evaluator(code.module, answers)
    names = _bound(function.args, arguments, keywords, evaluator)
    for statement in function.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                names[name] = evaluator.value(value, names)
            case ast.Return(ast.expr() as value):
                result = evaluator.value(value, names)
                parts = result if isinstance(result, list) else [result]
                return ", ".join(as_text(part) for part in parts if part is not None)
            case ast.Assert() | ast.Expr(ast.Constant()):
                pass
            case _:
                raise NotPlain
    return ""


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
    if isinstance(annotation, ast.Subscript) and last_name(annotation.value).lower() == "list":
        return [_coerced(item, annotation.slice) for item in items_of(tokens)]
    type_name = last_name(annotation) if annotation else ""
    if annotation and not type_name:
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
