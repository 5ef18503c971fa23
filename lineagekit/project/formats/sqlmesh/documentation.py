"""Descriptions, owners and tags, put on the finished graph."""

from collections.abc import Iterator
from inspect import cleandoc

from lineagekit.model.datasets import Dataset
from lineagekit.project.formats.sqlmesh.models import Model
from lineagekit.project.formats.sqlmesh.tokens import (
    Tokens,
    content_of,
    items_of,
    named_items,
    outermost,
    parsed,
)
from lineagekit.sql.dialects import Dialect

_AFTER_THE_ITEMS = ("from", "union", "intersect", "where")


def document(dataset: Dataset, model: Model, query: Tokens) -> None:
    comment = model.header.comment and cleandoc(model.header.comment)
    dataset.description = model.text("description") or comment or dataset.description
    dataset.owner = model.text("owner") or dataset.owner
    dataset.tags = tuple(dict.fromkeys([*dataset.tags, *map(content_of, items_of(model.stated("tags")))]))
    stated = named_items(items_of(model.stated("column_descriptions")), ("=",))
    # Where the header describes any column, SQLMesh takes no comment for a description.
    described = {name: content_of(text) for name, text in stated.items()} or dict(
        _commented(query, model.dialect)
    )
    for name, text in described.items():
        if column := dataset.column(name):
            column.description = text


def _commented(query: Tokens, dialect: Dialect) -> Iterator[tuple[str, str]]:
    """The last comment of each item of the outermost SELECT that has one."""
    start = None
    for index, token in [*outermost(query), (len(query), None)]:
        symbol = token.symbol if token else "from"
        if start is None or (symbol == "distinct" and index == start):
            start = index + 1 if symbol in ("select", "distinct") else None
        elif symbol == "," or symbol in _AFTER_THE_ITEMS:
            item = query[start:index]
            ends = [*item[:1], *item[-1:], *([token] if token and symbol == "," else [])]
            comments = [comment for each in ends for comment in each.comments]
            if comments and (tree := parsed(item, dialect)):
                yield tree.output_name, comments[-1]
            if symbol != ",":
                return
            start = index + 1
