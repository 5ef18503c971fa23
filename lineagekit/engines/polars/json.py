"""Splitting JSON text one level at a time, as Polars expressions.

`str.json_decode` raises on one bad row and reads every number as a float, so the text is cut into
tokens instead, and each leaf is cast as the text that it is.
"""

from collections.abc import Callable

import polars as pl

from lineagekit.engines.cast_rules import (
    JSON_BRACKETS,
    JSON_CONTENT,
    JSON_KEY,
    JSON_LEAF,
    JSON_QUOTE,
    JSON_STRING,
    JSON_VALUE,
    MAX_JSON_NESTING,
)
from lineagekit.model.types import DataType


def naming(expr: pl.Expr, body: Callable[[pl.Expr], pl.Expr]) -> pl.Expr:
    """`body(expr)` with `expr`, which is no list, written once: repeats would multiply at each level."""
    return pl.concat_list(expr).list.eval(body(pl.element())).list.first()


def read_json(text: pl.Expr, shape: DataType) -> pl.Expr:
    """JSON text as `shape`, a list, map or struct of text. Null where it is anything else."""
    inside = naming(text, lambda named: _inside(named, "[" if shape.family == "list" else "{"))
    if shape.family == "list":
        return inside.str.extract_all(JSON_VALUE).list.eval(_as_text(pl.element()))
    key = _as_text(pl.element().str.extract(f"^({JSON_STRING})"))
    value = _as_text(pl.element().str.replace(f"^{JSON_KEY}", ""))
    entries = inside.str.extract_all(JSON_KEY + JSON_VALUE).list.eval(pl.struct(key=key, value=value))
    if shape.family == "map":
        return entries
    return naming(pl.struct(entries=entries), lambda named: _struct(named.struct.field("entries"), shape))


def is_too_deep(text: pl.Expr) -> pl.Expr:
    """Whether its brackets close, but only after more levels than `read_json` follows."""
    unread = pl.when(~text.str.contains(rf"^\s*{JSON_BRACKETS}\s*$")).then(text)
    brackets = unread.str.replace_all(JSON_CONTENT, "")
    for _ in range(MAX_JSON_NESTING):
        brackets = brackets.str.replace_all(JSON_LEAF, "")
    return brackets.str.contains(JSON_LEAF)


def _struct(entries: pl.Expr, shape: DataType) -> pl.Expr:
    """Null where a member could be any of several keys, as `id` could be `ID` or `Id`."""
    found = {name: _candidates(entries, name, shape.names) for name in shape.names}
    is_clear = pl.all_horizontal(entries.is_not_null(), *(each.list.len() < 2 for each in found.values()))
    return pl.when(is_clear).then(pl.struct(each.list.first().alias(name) for name, each in found.items()))


def _candidates(entries: pl.Expr, name: str, names: tuple[str, ...]) -> pl.Expr:
    """The values of the key `name`, else of those that differ in letter case and are no other member's."""
    key, value = pl.element().struct.field("key"), pl.element().struct.field("value")
    is_similar = key.str.to_lowercase() == name.lower()
    for other in names:
        if other != name and other.lower() == name.lower():
            is_similar &= key != other
    exact, similar = entries.list.eval(value.filter(key == name)), entries.list.eval(value.filter(is_similar))
    return pl.when(exact.list.len() > 0).then(exact).otherwise(similar)


def _inside(text: pl.Expr, opening: str) -> pl.Expr:
    text = text.str.strip_chars(" \t\r\n")
    valid = text.str.starts_with(opening) & text.str.json_path_match("$").is_not_null()
    return pl.when(valid & text.str.contains(f"^{JSON_BRACKETS}$")).then(text.str.slice(1))


def _as_text(token: pl.Expr) -> pl.Expr:
    unquoted = pl.when(token.str.contains(f"^{JSON_QUOTE}")).then(token.str.json_path_match("$"))
    return unquoted.when(token != "null").then(token)
