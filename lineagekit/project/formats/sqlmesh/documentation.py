"""Descriptions, owners and tags, put on the finished graph."""

from inspect import cleandoc

from lineagekit.model.datasets import Dataset
from lineagekit.project.formats.sqlmesh.models import Model
from lineagekit.project.formats.sqlmesh.select_items import commented_columns
from lineagekit.project.formats.sqlmesh.tokens import (
    Tokens,
    content_of,
    items_of,
    named_items,
)


def document(dataset: Dataset, model: Model, query: Tokens) -> None:
    comment = model.header.comment and cleandoc(model.header.comment)
    dataset.description = model.text("description") or comment or dataset.description
    dataset.owner = model.text("owner") or dataset.owner
    dataset.tags = tuple(dict.fromkeys([*dataset.tags, *map(content_of, items_of(model.stated("tags")))]))
    stated = named_items(items_of(model.stated("column_descriptions")), ("=",))
    # Where the header describes any column, SQLMesh takes no comment for a description.
    described = {name: content_of(text) for name, text in stated.items()} or dict(
        commented_columns(query, model.dialect)
    )
    for name, text in described.items():
        if column := dataset.column(name):
            column.description = text
