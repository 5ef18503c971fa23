"""A document as a table for the terminal."""

from collections.abc import Iterator

from typer import style

from lineagekit.analysis.selection.narrowed import not_selected
from lineagekit.export.escaping import printable
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.diagnostics import place
from lineagekit.model.document import LineageDocument

_WIDEST_CELL = 40


def doubt_label(certainty: str) -> str:
    return "" if certainty == "exact" else "  " + style(f"[{certainty}]", fg="yellow")


def table_lines(document: LineageDocument) -> Iterator[str]:
    left_out = not_selected(document)
    for dataset in document.datasets:
        if not dataset.is_source and dataset.name not in left_out:
            yield from _dataset_lines(dataset)
    if sources := [printable(dataset.name) for dataset in document.datasets if dataset.is_source]:
        yield f"{style('sources', bold=True)}  {', '.join(sources)}"
    if left_out:
        yield f"{style('not selected', bold=True)}  {printable(', '.join(sorted(left_out)))}"


def _dataset_lines(dataset: Dataset) -> Iterator[str]:
    about = printable(f"{dataset.kind}  {place(dataset.file, dataset.line)}")
    yield f"{style(printable(dataset.name), bold=True)}  {style(about, dim=True)}"
    cells = [(printable(column.name), printable(_type_of(column))) for column in dataset.columns]
    name_width = min(_WIDEST_CELL, max([len("(group_by)"), *(len(name) for name, _ in cells)]))
    type_width = min(_WIDEST_CELL, max([0, *(len(type_) for _, type_ in cells)]))
    for column, (name, type_) in zip(dataset.columns, cells, strict=True):
        parts = dict.fromkeys((edge.dataset, edge.column, edge.kind) for edge in column.inputs)
        inputs = ", ".join(f"{d}.{c}" + ("" if kind == "identity" else f" ({kind})") for d, c, kind in parts)
        line = f"  {name:{name_width}}  {style(f'{type_:{type_width}}', dim=True)}"
        yield line + (printable(f"  <- {inputs}") if inputs else "") + doubt_label(column.certainty)
    for kind in sorted({row.kind for row in dataset.row_inputs}):
        inputs = ", ".join(f"{row.dataset}.{row.column}" for row in dataset.row_inputs if row.kind == kind)
        label = style(f"{f'({kind})':{name_width + type_width + 2}}", fg="cyan")
        yield f"  {label}  <- {printable(inputs)}{doubt_label(dataset.row_confidence)}"
    yield ""


def _type_of(column: Column) -> str:
    return f"{column.type}{'?' if column.type_guessed else ''}" if column.type else ""
