"""Filling a `JINJA_QUERY_BEGIN` or `JINJA_STATEMENT_BEGIN` block, in Jinja's sandbox."""

from collections.abc import Mapping
from typing import Any

from jinja2 import StrictUndefined, TemplateSyntaxError, UndefinedError

from lineagekit.model.errors import LineageError
from lineagekit.project.formats.sql.source_lines import source_lines
from lineagekit.project.formats.sqlmesh.macros.conditions import CannotExpand
from lineagekit.project.formats.sqlmesh.macros.variables import time_values
from lineagekit.project.formats.sqlmesh.python.values import Unset
from lineagekit.project.formats.sqlmesh.templates import TEMPLATE_FAULTS, fill, sandbox
from lineagekit.project.formats.sqlmesh.tokens import Token, jinja_in, tokenize
from lineagekit.sql.dialects import Dialect


class _Unknown(StrictUndefined):
    """A value from the environment. It can be written into SQL by its name, but can decide nothing."""

    def __str__(self) -> str:  # type: ignore[override]
        return str(self._undefined_name)


def check_macros(text: str, file: str) -> None:
    """Raise `LineageError` unless a file of the `macros` folder is Jinja."""
    try:
        sandbox().parse(text)
    except (TemplateSyntaxError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise LineageError(f"{file}:{line}: this is not valid Jinja. Correct it.") from error


def filled_block(
    block: Token, macros: str, variables: Mapping[str, Any], names: Mapping[str, Any], dialect: Dialect
) -> list[Token]:
    """`macros` defines the project's own. `variables` are for `var()`, and `names` stand for themselves."""

    def variable(name: str, default: Any = None) -> Any:
        value = variables.get(name.lower(), default)
        return _Unknown(name=value.name or name) if isinstance(value, Unset) else value

    template = jinja_in(block)
    context = {name: variable(name) for name in variables} | {name: value for name, value, _ in time_values()}
    context |= {"var": variable, "blueprint_var": variable, "gateway": lambda: variable("gateway"), **names}
    # A macro's file may hold SQL comments around its definitions.
    boundary = "\0"
    try:
        filled = fill(macros + boundary + template, context).rpartition(boundary)[2]
    except UndefinedError as error:
        raise CannotExpand(f"needs what only SQLMesh can give it ({error})") from error
    except TEMPLATE_FAULTS as error:
        raise CannotExpand(f"cannot be filled in ({str(error).rstrip('.')})") from error
    lines = source_lines(template, filled)
    return [
        token._replace(line=block.line + lines[token.line - 1] - 1) for token in tokenize(filled, dialect)
    ]
