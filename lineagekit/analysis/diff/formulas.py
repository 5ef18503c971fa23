"""The steps and conditions that differ between two versions of a dataset, to show as before and after."""

from collections.abc import Sequence

from lineagekit.model.datasets import Column, Dataset, Formula
from lineagekit.model.derivation import derivation_of, derivation_of_rows, equation

Texts = tuple[str | None, str | None]


def differing_steps(old_dataset: Dataset, old: Column, new_dataset: Dataset, new: Column) -> Texts | None:
    """None where only the column's own expression differs, or nothing that a text shows."""
    has_steps = old.formulas or (new.formulas and _has_derivation(old_dataset))
    if not has_steps:
        return None
    before, after = derivation_of(old_dataset, old), derivation_of(new_dataset, new)
    if _texts(before.steps) == _texts(after.steps) and old.expression != new.expression:
        return None
    return _differing(_texts([*before.steps, *before.last]), _texts([*after.steps, *after.last]))


def differing_conditions(old: Dataset, new: Dataset) -> Texts | None:
    if old.row_inputs and not _has_derivation(old):
        return None
    before, after = derivation_of_rows(old), derivation_of_rows(new)
    return _differing(
        [*_texts(before.steps), *(condition.text for condition in before.last)],
        [*_texts(after.steps), *(condition.text for condition in after.last)],
    )


def _has_derivation(dataset: Dataset) -> bool:
    """A document from release 0.1 has none, which does not mean that there were no steps."""
    return bool(dataset.formulas or dataset.conditions)


def _texts(formulas: Sequence[Formula]) -> list[str]:
    return [equation(each if each.is_copy else Formula(each.name, each.text)) for each in formulas]


def _differing(before: list[str], after: list[str]) -> Texts | None:
    shared = set(before) & set(after)
    gone, added = ("\n".join(text for text in texts if text not in shared) for texts in (before, after))
    return (gone or None, added or None) if gone or added else None
