"""Every edge as a row of CSV."""

import csv
import io
from collections.abc import Iterator

from lineagekit.model.datasets import Dataset
from lineagekit.model.document import LineageDocument

_HEADER = "dataset,column,source_dataset,source_column,kind,side,confidence,expression,file,line\n"

Row = tuple[str | int | None, ...]


def csv_pieces(document: LineageDocument) -> Iterator[str]:
    """A row input has no `column`, and a column with no inputs has no source."""
    yield _HEADER
    for dataset in document.datasets:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in _rows(dataset))
        yield text.getvalue()


def _rows(dataset: Dataset) -> Iterator[Row]:
    yield from _column_edges(dataset)
    yield from _dataset_edges(dataset)


def _column_edges(dataset: Dataset) -> Iterator[Row]:
    for column in dataset.columns:
        if not column.fingerprint:
            continue
        about = column.certainty, column.expression, column.file, column.line
        for edge in column.inputs or [(None,) * 4]:
            yield dataset.name, column.name, *edge, *about


def _dataset_edges(dataset: Dataset) -> Iterator[Row]:
    """What decides the rows, and then each dataset that is read without any of its columns."""
    about = None, dataset.row_confidence, None, dataset.file, dataset.line
    for row in dataset.row_inputs:
        yield dataset.name, None, *row, *about
    named = {name for name, _ in dataset.columns_read()}
    for upstream in dataset.upstream:
        if upstream not in named:
            yield dataset.name, None, upstream, None, "reads", *about


def _as_text(cell: str | int | None) -> str | int | None:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
