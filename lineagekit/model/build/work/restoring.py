"""From a dataset's numbered formulas back to linked steps, to be joined with others and numbered anew."""

from collections.abc import Callable
from typing import cast

from lineagekit.model.build.work.numbering import Writing
from lineagekit.model.build.work.steps import NO_INPUTS, NO_WORK, Role, Use, Work, gathered
from lineagekit.model.datasets import Column, ColumnName, Dataset, Formula
from lineagekit.model.derivation import formulas_of
from lineagekit.model.inputs import Input

Meaning = Callable[[ColumnName], tuple[frozenset[Input], Work]]
"""The inputs and the steps that now stand for a stored column."""


def as_stored(source: ColumnName) -> tuple[frozenset[Input], Work]:
    return frozenset([Input(source.dataset, source.column, "identity")]), NO_WORK


class Restored:
    def __init__(self, dataset: Dataset, meaning: Meaning = as_stored) -> None:
        self._dataset, self._meaning = dataset, meaning
        self._steps: list[Work] = []
        for formula in dataset.formulas:
            self._steps.append(self._step("value", formula))

    def column(self, column: Column) -> Work:
        """Its steps; none if it only passes stored columns on."""
        branches: list[Use] = []
        for formula in formulas_of(column):
            if formula.is_copy:
                branches.append(("", *self._meaning(formula.operands[0].columns[0])))
            else:
                branches.append(("", NO_INPUTS, self._step("value", formula)))
        if not branches:
            branches = [("", *self._meaning(ColumnName(*edge[:2]))) for edge in column.inputs]
        if not any(work for _, _, work in branches):
            return NO_WORK
        return branches[0][2] if len(branches) == 1 else Work("choice", None, tuple(branches))

    def writing(self, column: Column) -> Writing:
        return Writing(frozenset(column.inputs), self.column(column), column.file, column.line)

    def rows(self) -> Work:
        return gathered(self._step(cast("Role", each.name), each) for each in self._dataset.conditions)

    def _step(self, role: Role, formula: Formula) -> Work:
        uses: list[Use] = []
        for operand in formula.operands:
            uses += [(operand.name, NO_INPUTS, self._steps[number - 1]) for number in operand.steps]
            uses += [(operand.name, *self._meaning(source)) for source in operand.columns]
        return Work(role, formula.text, tuple(uses), formula.file, formula.line, formula.within)
