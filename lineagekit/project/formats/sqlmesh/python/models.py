"""What `@model(...)` and `external_models.yaml` say, as the properties of a `MODEL (...)` header."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from lineagekit.project.formats.sqlmesh.python.source import Code, last_name
from lineagekit.project.formats.sqlmesh.python.values import (
    Evaluator,
    Made,
    NotPlain,
    Sql,
    Unset,
    as_literal,
    as_text,
)
from lineagekit.project.formats.sqlmesh.tokens import Token, Tokens, on_line, quoted, string, tokenize
from lineagekit.sql.dialects import Dialect

_WORD_START = re.compile(r"(?<=.)(?=[A-Z][a-z]|\d)")


def keywords_of(code: Code, decorator: ast.Call) -> dict[str, Any]:
    evaluator = Evaluator(code.module)
    name = {"name": evaluator.or_unset(decorator.args[0], {})} if decorator.args else {}
    return name | evaluator.keywords(decorator, {})


def tables_resolved(code: Code) -> Iterator[str]:
    """Those that it asks its context for, from which SQLMesh learns what it depends on."""
    for module, node in code.reached():
        if isinstance(node, ast.Call) and last_name(node.func) in ("resolve_table", "table") and node.args:
            name = Evaluator(module).or_unset(node.args[0], {})
            if isinstance(name, str) and ("." in name or last_name(node.func) == "resolve_table"):
                yield name


def as_properties(values: Mapping[str, Any], dialect: Dialect, line: int) -> dict[str, Tokens]:
    """A value that only running the code would give is left out."""
    properties: dict[str, Tokens] = {}
    for key, value in values.items():
        with suppress(NotPlain):
            if key in ("description", "owner") and value:
                properties[key] = [Token("string", as_literal(as_text(value)), line)]
            elif value is not None:
                properties[key] = on_line(tokenize(_property(key, value, dialect), dialect), line)
    return properties


def statements_in(value: Any, dialect: Dialect, line: int) -> list[Tokens]:
    """Those of `pre_statements` or `post_statements`."""
    if not isinstance(value, list):
        return []
    texts = (statement.text if isinstance(statement, Sql) else str(statement) for statement in value)
    return [tokens for text in texts if (tokens := on_line(tokenize(text, dialect), line))]


def _property(key: str, value: Any, dialect: Dialect) -> str:
    match key, value:
        case "columns", dict():
            types = {
                name: "" if isinstance(type_, Unset | None) else _sql(type_) for name, type_ in value.items()
            }
            return _sql([f"{quoted(as_text(name), dialect)} {type_}" for name, type_ in types.items()])
        case "column_descriptions", dict():
            texts = {quoted(as_text(name), dialect): as_text(text) for name, text in value.items()}
            return _sql([f"{name} = {string(text, dialect)}" for name, text in texts.items()])
        case "tags", list():
            return as_literal(value)
        case "kind", dict():
            return _kind(value)
        case "audits", list():
            return _sql([_audit(audit) for audit in value])
        case "blueprints", list():
            return _sql([_arguments(blueprint) for blueprint in value])
    return _sql(value)


def _sql(value: Any) -> str:
    if isinstance(value, Made) and "column" in value:
        return _sql(value["column"])
    return f"({', '.join(map(_sql, value))})" if isinstance(value, list) else as_text(value)


def _kind(options: dict[str, Any]) -> str:
    """From `dict(name=..., time_column=...)` or `IncrementalByTimeRangeKind(time_column=...)`."""
    class_name = options.class_name if isinstance(options, Made) else ""
    name = options.get("name") or _WORD_START.sub("_", class_name.removesuffix("Kind"))
    known = {key: value for key, value in options.items() if not isinstance(value, Unset | None)}
    return as_text(name) + _sql([f"{key} {_sql(value)}" for key, value in known.items() if key != "name"])


def _audit(audit: Any) -> str:
    match audit:
        case [name, values]:
            return as_text(name) + _arguments(values)
        case {"name": name}:
            # In YAML the arguments are SQL.
            arguments = {key: value for key, value in audit.items() if key != "name"}
            return as_text(name) + _sql([f"{key} := {_sql(value)}" for key, value in arguments.items()])
    return as_text(audit)


def _arguments(values: Any) -> str:
    if not isinstance(values, dict):
        raise NotPlain
    spelt = {
        key: "@unset" if isinstance(value, Unset) else as_literal(value) for key, value in values.items()
    }
    return _sql([f"{key} := {value}" for key, value in spelt.items()])
