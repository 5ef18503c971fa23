"""Filling `${vars.name}` into an expectation's fields. In SQL, a value stays a value."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from lineagekit.engines.expr.nodes import RuleError
from lineagekit.model.diagnostics import did_you_mean

_VARIABLE = re.compile(r"\$\{\s*(?:vars\.)?(\w+)\s*\}")
_QUOTED_OR_VARIABLE = re.compile(rf"""'[^']*'|"[^"]*"|`[^`]*`|{_VARIABLE.pattern}""")
_NAME_OR_NUMBER = re.compile(r"[^\W\d]\w*|-?[0-9]+(?:\.[0-9]+)?")


def substituted(field: Any, variables: Mapping[str, Any], *, as_sql: bool = False) -> Any:
    def value_of(found: re.Match[str]) -> Any:
        if found[1] not in variables:
            raise RuleError(f"there is no variable `{found[1]}`.{did_you_mean(found[1], variables)}")
        return variables[found[1]]

    def in_sql(found: re.Match[str]) -> str:
        if found[1]:
            return _as_sql(value_of(found))
        quote = found[0][0]
        return _VARIABLE.sub(lambda inner: str(value_of(inner)).replace(quote, quote * 2), found[0])

    if isinstance(field, Mapping):
        return {key: substituted(value, variables) for key, value in field.items()}
    if not isinstance(field, str):
        return field
    if whole := _VARIABLE.fullmatch(field):
        return value_of(whole)
    if as_sql:
        return _QUOTED_OR_VARIABLE.sub(in_sql, field)
    return _VARIABLE.sub(lambda found: str(value_of(found)), field)


def _as_sql(value: Any) -> str:
    """Outside quotes: a number, a column's name, a date, or a list of constants for `IN (...)`."""
    if isinstance(value, list | tuple):
        return ", ".join(_constant(item) for item in value)
    if isinstance(value, str) and not _NAME_OR_NUMBER.fullmatch(value):
        raise RuleError(
            f"{value!r:.40} is not a name or a number. Put quotes around the variable to make it text"
        )
    return _bare(value) if isinstance(value, str) else _constant(value)


def _constant(value: Any) -> str:
    if value is None:
        return "NULL"
    return (
        _bare(value)
        if isinstance(value, int | float | Decimal)
        else "'" + str(value).replace("'", "''") + "'"
    )


def _bare(value: object) -> str:
    # After a minus, a negative number would start a comment.
    return f"({value})" if str(value).startswith("-") else str(value)
