"""What SQLMesh makes of the items of a SELECT: the names of casts, and descriptions from comments."""

from collections.abc import Iterator

from sqlglot import exp

from lineagekit.project.formats.sqlmesh.tokens import (
    Token,
    Tokens,
    closing,
    outermost,
    parsed,
    quoted,
    symbol_at,
)
from lineagekit.sql.dialects import Dialect

_AFTER_THE_ITEMS = frozenset({"from", "where", "union", "intersect", "limit", ")", ";"})
_CAST_SIGNS = frozenset({"::", "cast", "try_cast", "safe_cast"})


def with_named_casts(query: Tokens, dialect: Dialect) -> Tokens:
    """SQLMesh runs `SELECT id::INT` as `SELECT id::INT AS id`, whatever the engine would call it."""
    aliases: dict[int, str] = {}
    for select in (index for index, token in enumerate(query) if token.symbol == "select"):
        for start, end in _items_after(query, select):
            if alias := _name_of_cast(query[start:end], dialect):
                aliases[end - 1] = alias
    named: list[Token] = []
    for index, token in enumerate(query):
        named.append(token)
        if index in aliases:
            named += [
                Token("word", "AS", token.line),
                Token("word", aliases[index], token.line, " ", token.comments),
            ]
    return named


def _name_of_cast(item: Tokens, dialect: Dialect) -> str | None:
    may_be_cast = symbol_at(item, 0) == "(" or any(token.symbol in _CAST_SIGNS for token in item)
    if not may_be_cast or symbol_at(item, len(item) - 2) == "as":
        return None
    node = parsed(item, dialect)
    while isinstance(node, exp.Cast | exp.Paren):
        node = node.this
    if type(node) is not exp.Column or type(node.this) is not exp.Identifier:
        return None
    return quoted(node.name, dialect) if node.this.quoted else node.name


def commented_columns(query: Tokens, dialect: Dialect) -> Iterator[tuple[str, str]]:
    """The name and the last comment of each item of the outermost SELECT that has one."""
    select = next((index for index, token in outermost(query) if token.symbol == "select"), None)
    for start, end in _items_after(query, select) if select is not None else ():
        comma = [query[end]] if symbol_at(query, end) == "," else []
        comments = [comment for token in (query[start], query[end - 1], *comma) for comment in token.comments]
        if comments and (tree := parsed(query[start:end], dialect)):
            yield tree.output_name, comments[-1]


def _items_after(query: Tokens, select: int) -> Iterator[tuple[int, int]]:
    """Where each starts and ends."""
    start = _first_item(query, select + 1)
    for index, token in outermost(query, start):
        is_name = symbol_at(query, index - 1) in (".", "distinct")
        is_last = token.symbol in _AFTER_THE_ITEMS and not is_name
        if (is_last or token.symbol == ",") and index > start:
            yield start, index
        if is_last:
            return
        start = index + 1 if token.symbol == "," else start
    if start < len(query):
        yield start, len(query)


def _first_item(query: Tokens, index: int) -> int:
    """It may follow `DISTINCT ON (a)` or `TOP 5`."""
    if symbol_at(query, index) in ("distinct", "all"):
        index += 1
    if symbol_at(query, index) in ("on", "top") and symbol_at(query, index + 1) == "(":
        return (closing(query, index + 1) or index) + 1
    is_top = symbol_at(query, index) == "top" and index + 1 < len(query) and query[index + 1].kind == "number"
    return index + 2 if is_top else index
