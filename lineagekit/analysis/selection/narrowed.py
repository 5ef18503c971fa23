"""A document of some datasets alone, which says that it is one."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from lineagekit.analysis.unread import NOT_ASKED_FOR
from lineagekit.model.datasets import Column, Dataset, Exposure, Step, columns_read_by
from lineagekit.model.diagnostics import Diagnostic, by_place
from lineagekit.model.document import LineageDocument

NOT_SELECTED = "not-selected"
# Its code tells whatever takes the document in that a dataset which it lacks is not gone.
NARROWED = Diagnostic("info", NOT_ASKED_FOR, "This is a selection, and not the whole project.")


def narrowed(
    document: LineageDocument,
    names: Collection[str],
    diagnostics: Iterable[Diagnostic],
    *,
    for_a_catalog: bool = False,
) -> LineageDocument:
    """The datasets called `names`, and what they read, cut off from its own inputs.

    What is cut off is `unknown`, so that nobody takes it for a source. For a catalog it is a plain input,
    since a catalog would take an `unknown` dataset for a job that has lost its lineage.
    """
    read = columns_read_by(dataset for dataset in document.datasets if dataset.name in names)
    datasets, notes = [], [NARROWED]
    for dataset in document.datasets:
        is_whole = dataset.is_source and set(dataset.upstream) <= {dataset.name}
        if dataset.name in names or (dataset.name in read and is_whole):
            datasets.append(dataset)
        elif dataset.name in read:
            datasets.append(_as_input(dataset) if for_a_catalog else _cut_off(dataset, read[dataset.name]))
            notes.append(_note(dataset))
    listed = {dataset.name for dataset in datasets}
    notes += [found if found.dataset in listed else replace(found, dataset=None) for found in diagnostics]
    return LineageDocument.model_construct(
        format_version=1,
        project=document.project,
        datasets=datasets,
        steps=[step for each in document.steps if (step := _step_within(each, names, listed)).writes],
        exposures=[
            _exposure_within(exposure, listed)
            for exposure in document.exposures
            if any(name in names for name in exposure.reads)
        ],
        diagnostics=by_place(notes),
    )


def is_narrowed(document: LineageDocument) -> bool:
    return NARROWED in document.diagnostics


def not_selected(document: LineageDocument) -> set[str]:
    """The datasets that are listed only because a selected one reads them, and that are no sources."""
    return {found.dataset for found in document.diagnostics if found.code == NOT_SELECTED and found.dataset}


def _as_input(dataset: Dataset) -> Dataset:
    columns = [
        Column(c.name, c.type, c.type_guessed, description=c.description, tags=c.tags)
        for c in dataset.columns
    ]
    return Dataset(
        dataset.name,
        dataset.kind,
        dataset.uri,
        dataset.catalog_name,
        dataset.aliases,
        dataset.file,
        dataset.line,
        columns=columns,
        columns_complete=dataset.columns_complete,
        description=dataset.description,
        owner=dataset.owner,
        tags=dataset.tags,
        dbt_names=dataset.dbt_names,
    )


def _cut_off(dataset: Dataset, read: set[str]) -> Dataset:
    plain = _as_input(dataset)
    columns = [replace(column, confidence="unknown") for column in plain.columns if column.name in read]
    why = "Not selected: only the columns that the selection reads are shown, without their inputs."
    return replace(
        plain,
        columns=columns,
        columns_complete=dataset.columns_complete and len(columns) == len(dataset.columns),
        row_confidence="unknown",
        row_fingerprint=dataset.row_fingerprint,
        description=" ".join(filter(None, [why, dataset.description])),
    )


def _note(dataset: Dataset) -> Diagnostic:
    message = (
        "The selection reads a dataset that is not selected, so its own inputs are shown as unknown. "
        "Put `+` before the selector to follow them."
    )
    return Diagnostic("info", NOT_SELECTED, message, dataset.file, dataset.line, dataset.name)


def _step_within(step: Step, names: Collection[str], listed: Collection[str]) -> Step:
    reads = tuple(name for name in step.reads if name in listed)
    return step.touching(reads, tuple(name for name in step.writes if name in names))


def _exposure_within(exposure: Exposure, listed: Collection[str]) -> Exposure:
    columns = exposure.columns and tuple(column for column in exposure.columns if column.dataset in listed)
    return replace(exposure, reads=tuple(name for name in exposure.reads if name in listed), columns=columns)
