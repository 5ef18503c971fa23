"""Every edge as a row of CSV."""

from collections.abc import Iterable, Iterator, Sequence

from lineagekit.export.spreadsheets import Cell, csv_text
from lineagekit.model.datasets import Dataset, Formula
from lineagekit.model.derivation import sources_behind
from lineagekit.model.document import LineageDocument

_HEADER = "dataset,column,source_dataset,source_column,kind,side,confidence,expression,file,line\n"
_MOST_FORMULAS = 8

Row = tuple[Cell, ...]


def csv_pieces(document: LineageDocument) -> Iterator[str]:
    """A row input has no `column`, and a column with no inputs has no source."""
    yield _HEADER
    for dataset in document.datasets:
        yield csv_text(_rows(dataset))


def _rows(dataset: Dataset) -> Iterator[Row]:
    yield from _column_edges(dataset)
    yield from _dataset_edges(dataset)


def _column_edges(dataset: Dataset) -> Iterator[Row]:
    for column in dataset.columns:
        if not column.fingerprint:
            continue
        branches = _by_source(dataset, column.formulas) if len(column.formulas) > 1 else {}
        about = column.expression, column.file, column.line
        for edge in column.inputs:
            own = branches.get(edge[:2], [])
            # One column may be both copied by one branch and computed with by another.
            own = [each for each in own if each.is_copy == (edge.kind == "identity")] or own
            yield dataset.name, column.name, *edge, column.certainty, *(_about(own) if own else about)
        if not column.inputs:
            yield dataset.name, column.name, *(None,) * 4, column.certainty, *about


def _by_source(dataset: Dataset, formulas: Iterable[Formula]) -> dict[tuple[str, ...], list[Formula]]:
    """The formulas that each stored column goes into."""
    found: dict[tuple[str, ...], list[Formula]] = {}
    for formula in formulas:
        for source in sources_behind(dataset, formula):
            found.setdefault((source.dataset, source.column), []).append(formula)
    return found


def _about(formulas: Sequence[Formula]) -> Row:
    texts = dict.fromkeys(formula.text for formula in formulas if not formula.is_copy)
    return "\n".join(list(texts)[:_MOST_FORMULAS]), formulas[0].file, formulas[0].line


def _dataset_edges(dataset: Dataset) -> Iterator[Row]:
    """What decides the rows, and then each dataset that is read without any of its columns."""
    certainty, about = (None, dataset.row_confidence), (None, dataset.file, dataset.line)
    conditions = _by_source(dataset, dataset.conditions)
    for row in dataset.row_inputs:
        own = [condition for condition in conditions.get(row[:2], ()) if condition.name == row.kind]
        yield dataset.name, None, *row, *certainty, *(_about(own) if own else about)
    named = {name for name, _ in dataset.columns_read()}
    for upstream in dataset.upstream:
        if upstream not in named:
            yield dataset.name, None, upstream, None, "reads", *certainty, *about
