"""Making one dataset of what several graphs know of it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from lineagekit.model.build.intake import merged_intake
from lineagekit.model.build.values import fingerprint
from lineagekit.model.build.work.numbering import Writing, number_steps
from lineagekit.model.build.work.restoring import Restored
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.diagnostics import weakest
from lineagekit.model.inputs import in_order

T = TypeVar("T")


def merge_datasets(datasets: Iterable[Dataset]) -> list[Dataset]:
    """Copies of `datasets`, one for each name. Inputs add up; otherwise the one that is written wins."""
    merged: dict[str, Dataset] = {}
    for dataset in datasets:
        known = merged.get(dataset.name, dataset)
        first, second = (dataset, known) if known.is_source and not dataset.is_source else (known, dataset)
        merged[dataset.name] = _merged_dataset(first, second)
    return list(merged.values())


def _merged_dataset(first: Dataset, second: Dataset) -> Dataset:
    columns = {column.name: replace(column) for column in first.columns}
    for column in second.columns if second is not first else ():
        columns[column.name] = _merged_column(columns.get(column.name, column), column)
    rules = {rule.name: rule for rule in (*first.rules, *second.rules)}
    results = {result.name: result for result in (*first.results, *second.results)}
    merged = replace(
        first,
        uri=first.uri or second.uri,
        catalog_name=first.catalog_name or second.catalog_name,
        aliases=tuple(sorted({*first.aliases, *second.aliases})),
        dbt_names=_both(first.dbt_names, second.dbt_names),
        upstream=tuple(sorted({*first.upstream, *second.upstream})),
        columns=list(columns.values()),
        columns_complete=first.columns_complete or second.columns_complete,
        row_inputs=tuple(sorted({*first.row_inputs, *second.row_inputs})),
        row_confidence=weakest([first.row_confidence, second.row_confidence]),
        row_fingerprint=_merged_fingerprint(first.row_fingerprint, second.row_fingerprint),
        description=first.description or second.description,
        owner=first.owner or second.owner,
        tags=_both(first.tags, second.tags),
        contract=first.contract or second.contract,
        rules=tuple(rules.values()),
        results=tuple(results.values()),
        not_run=first.not_run | second.not_run,
        checked_at=first.checked_at or second.checked_at,
        source_fingerprints=merged_intake([first.source_fingerprints, second.source_fingerprints]),
    )
    if second is not first and not second.is_source:
        _merge_derivations(merged, [first, second])
    return merged


def _merge_derivations(merged: Dataset, parts: list[Dataset]) -> None:
    writings: dict[str, list[Writing]] = {}
    restored = [Restored(part) for part in parts]
    for part, steps in zip(parts, restored, strict=True):
        for column in part.columns:
            writings.setdefault(column.name, []).append(steps.writing(column))
    number_steps(merged, writings, [(steps.rows(), merged.file) for steps in restored])


def _merged_column(first: Column, second: Column) -> Column:
    typed = first if first.type else second
    described = first if first.description else second
    expressions = _both(*((column.expression or "").splitlines() for column in (first, second)))
    return replace(
        first if first.fingerprint else second,
        type=typed.type,
        type_guessed=typed.type_guessed,
        confidence=weakest([first.confidence, second.confidence]),
        inputs=in_order({*first.inputs, *second.inputs}),
        expression="\n".join(expressions) or None,
        fingerprint=_merged_fingerprint(first.fingerprint, second.fingerprint),
        description=described.description,
        description_from=described.description_from,
        tags=_both(first.tags, second.tags),
        rules=_both(first.rules, second.rules),
        masked=_both(first.masked, second.masked),
    )


def _merged_fingerprint(first: str | None, second: str | None) -> str | None:
    if first and second and first != second:
        return fingerprint("".join(sorted([first, second])))
    return first or second


def _both(*parts: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(item for part in parts for item in part))
