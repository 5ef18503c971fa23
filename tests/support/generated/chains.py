"""Documents of any size and with any names, made without reading code."""

from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.document import LineageDocument
from lineagekit.model.inputs import Input


def chain(datasets, columns, version=""):
    """Each dataset computes every column from the one before it. `version` is part of all their logic."""
    made = [Dataset(datasets[0], columns=[Column(name) for name in columns])]
    for name in datasets[1:]:
        source = made[-1].name
        computed = [
            Column(
                column,
                inputs=(Input(source, column, "transformation"),),
                expression=f"{column} + 1{version}",
                fingerprint=f"logic{version}",
                file=f"{name}.sql",
                line=1,
            )
            for column in columns
        ]
        made.append(Dataset(name, upstream=(source,), columns=computed, row_fingerprint="rows", owner=name))
    return LineageDocument(format_version=1, datasets=made)
