"""The values of `@name`, as tokens."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Any

from lineagekit.model.secrets.text import is_secret_name
from lineagekit.project.formats.sqlmesh.python.values import Sql, Unset
from lineagekit.project.formats.sqlmesh.tokens import Token, Tokens, joined, string, tokenize
from lineagekit.sql.dialects import Dialect

_TIMES = {
    "start": datetime(1970, 1, 1, tzinfo=UTC),
    "end": datetime(2199, 12, 29, 23, tzinfo=UTC),
    "latest": datetime(2199, 12, 30, 22, tzinfo=UTC),
    "execution": datetime(2199, 12, 30, 22, tzinfo=UTC),
}
"""The same on every run, unlike each other so that a swap is a change, and far enough apart for all rows."""


def time_values() -> Iterator[tuple[str, Any, str | None]]:
    """The name and value of each time variable, and the type to which SQL casts it."""
    for prefix, time in _TIMES.items():
        local = time.replace(tzinfo=None)
        yield f"{prefix}_dt", time, "TIMESTAMP"
        yield f"{prefix}_dtntz", local, "TIMESTAMP"
        yield f"{prefix}_date", time.date(), "DATE"
        yield f"{prefix}_ds", str(time.date()), None
        yield f"{prefix}_ts", str(local), None
        yield f"{prefix}_tstz", str(time), None
        yield f"{prefix}_epoch", time.timestamp(), None
        yield f"{prefix}_millis", int(time.timestamp()) * 1000, None
        yield f"{prefix}_hour", time.hour, None


@cache
def time_variables(dialect: Dialect) -> dict[str, Tokens]:
    variables: dict[str, Tokens] = {}
    for name, value, type_ in time_values():
        sql = f"CAST('{value}' AS {type_})" if type_ else repr(value)
        variables[name] = [token._replace(varies=True) for token in tokenize(sql, dialect)]
    return variables


def as_tokens(value: Any, dialect: Dialect, name: str = "") -> list[Token]:
    """A value of the config, as the literal that SQLMesh makes of it. `name` is its variable's."""
    if isinstance(value, list):
        items = joined(as_tokens(item, dialect, name) for item in value)
        return [Token("mark", "(", 1), *items, Token("mark", ")", 1, "")]
    if isinstance(value, dict):
        return [Token("word", "MAP", 1), *as_tokens([list(value), list(value.values())], dialect)]
    if isinstance(value, Unset):
        return [Token("string", string(value.name or name, dialect), 1, varies=True)]
    if isinstance(value, Sql):
        return tokenize(value.text, dialect)
    if isinstance(value, bool | int | float | None):
        return tokenize("NULL" if value is None else str(value).upper(), dialect)
    return [Token("string", string(str(value), dialect), 1)]


def secrets_among(variables: Mapping[str, Any], *, is_secret: bool = False) -> Iterator[str]:
    for name, value in variables.items():
        is_hidden = is_secret or is_secret_name(str(name))
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict):
                yield from secrets_among(item, is_secret=is_hidden)
            elif is_hidden and isinstance(item, str | int):
                yield str(item)
