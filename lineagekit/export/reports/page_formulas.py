"""A dataset's formulas as its page shows them: every step is named, and only the unclear columns."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from lineagekit.model.datasets import Column, Dataset, Formula, Operand
from lineagekit.model.derivation import bare_name


class PageFormulas:
    def __init__(self, dataset: Dataset) -> None:
        sources = dataset.columns_read() if dataset.formulas or dataset.conditions else set()
        self.steps = _clarified(dataset.formulas, sources)
        self.conditions = _clarified(dataset.conditions, sources)

    @staticmethod
    def of(column: Column) -> list[Formula]:
        """None where its expression says it all."""
        return _clarified(column.formulas, {edge[:2] for edge in column.inputs}) if column.formulas else []


def _clarified(formulas: Iterable[Formula], sources: set[tuple[str, str]]) -> list[Formula]:
    namesakes = Counter(column.lower() for _, column in sources)

    def needs_a_note(operand: Operand) -> bool:
        if operand.steps or not operand.name:
            return bool(operand.steps)
        name = bare_name(operand.name).lower()
        return namesakes[name] != 1 or [source.column.lower() for source in operand.columns] != [name]

    return [
        formula
        if formula.is_copy
        else replace(formula, operands=tuple(filter(needs_a_note, formula.operands)))
        for formula in formulas
    ]
