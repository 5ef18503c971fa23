"""Reading how a column is worked out from the formulas that a dataset holds."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

from lineagekit.model.datasets import Column, ColumnName, Dataset, Formula, Operand

NOT_SHOWN = "…"
"""The text of a step that the code does not spell out, or of constants that are too many to list."""
_LONGEST_FOR_A_CATALOG = 8_000


def bare_name(name: str) -> str:
    """`total` for `t.total`."""
    return name.rpartition(".")[2]


def formulas_of(column: Column) -> tuple[Formula, ...]:
    """Those that give the column, one for each branch or writer; none for a plain copy."""
    if column.formulas or not column.expression:
        return column.formulas
    sources = dict.fromkeys(ColumnName(edge.dataset, edge.column) for edge in column.inputs)
    operands = tuple(Operand(source.column, (), (source,)) for source in sources)
    texts = column.expression.splitlines()
    return tuple(Formula(column.name, text, operands, None, column.file, column.line) for text in texts)


def steps_behind(dataset: Dataset, formulas: Iterable[Formula]) -> list[int]:
    """The numbers, in order, of the dataset's inner steps that `formulas` use, directly or not."""
    waiting = list(formulas)
    numbers: set[int] = set()
    for formula in waiting:
        fresh = {number for operand in formula.operands for number in operand.steps} - numbers
        numbers |= fresh
        waiting += [dataset.formulas[number - 1] for number in fresh]
    return sorted(numbers)


def steps_are_in_order(dataset: Dataset) -> bool:
    last = [*dataset.conditions, *(formula for column in dataset.columns for formula in column.formulas)]
    return all(
        0 < number <= min(position, len(dataset.formulas))
        for position, formula in enumerate([*dataset.formulas, *last])
        for operand in formula.operands
        for number in operand.steps
    )


def with_sources(dataset: Dataset, renamed: Callable[[ColumnName], ColumnName]) -> Dataset:
    """`dataset`, with other names for the stored columns that its formulas use."""

    def changed(formulas: Sequence[Formula]) -> tuple[Formula, ...]:
        return tuple(replace(formula, operands=tuple(map(operand, formula.operands))) for formula in formulas)

    def operand(old: Operand) -> Operand:
        return replace(old, columns=tuple(map(renamed, old.columns)))

    columns = [replace(c, formulas=changed(c.formulas)) if c.formulas else c for c in dataset.columns]
    inner, conditions = changed(dataset.formulas), changed(dataset.conditions)
    return replace(dataset, columns=columns, formulas=inner, conditions=conditions)


def sources_behind(dataset: Dataset, formula: Formula) -> set[ColumnName]:
    formulas = [formula, *(dataset.formulas[number - 1] for number in steps_behind(dataset, [formula]))]
    return {source for each in formulas for operand in each.operands for source in operand.columns}


class Derivation:
    """Some formulas with the inner steps behind them, numbered from 1, and with only the unclear operands."""

    def __init__(
        self, dataset: Dataset, last: Sequence[Formula], sources: Collection[tuple[str, str]]
    ) -> None:
        self._numbers = {old: new for new, old in enumerate(steps_behind(dataset, last), 1)}
        steps = [dataset.formulas[number - 1] for number in self._numbers]
        names = [*(step.name for step in steps), *(column for _, column in sources)]
        self._meanings = Counter(map(str.lower, names))
        self._dataset = dataset
        self.steps = [self._clarified(step) for step in steps]
        self.last = [self._clarified(formula) for formula in last]

    def _clarified(self, formula: Formula) -> Formula:
        if formula.is_copy:
            return formula
        unclear = [operand for operand in formula.operands if not self._is_clear(operand)]
        operands = [replace(each, steps=tuple(self._numbers[n] for n in each.steps)) for each in unclear]
        return replace(formula, operands=tuple(operands))

    def _is_clear(self, operand: Operand) -> bool:
        name = bare_name(operand.name).lower()
        if not operand.steps and not name:
            return True
        meant = [self._dataset.formulas[number - 1].name for number in operand.steps]
        meant += [source.column for source in operand.columns]
        return [each.lower() for each in meant] == [name] and self._meanings[name] == 1

    def lines(self) -> list[str]:
        """One for each step and last formula, as in `1. gross = net * 1.19`."""
        steps = [f"{number}. {equation(step)}" for number, step in enumerate(self.steps, 1)]
        return [*steps, *map(equation, self.last)]

    def spelt_out(self) -> list[Formula]:
        """The same, each line as the text of its formula."""
        formulas = zip(self.lines(), [*self.steps, *self.last], strict=True)
        return [replace(formula, text=line, operands=()) for line, formula in formulas]


def derivation_of(dataset: Dataset, column: Column) -> Derivation:
    return Derivation(dataset, formulas_of(column), {edge[:2] for edge in column.inputs})


def worked_out(dataset: Dataset, column: Column) -> list[str]:
    """Its derivation for a catalog, which takes only so much; nothing where its expression says it all."""
    lines = derivation_of(dataset, column).lines() if column.formulas else []
    lengths = accumulate(len(line) for line in reversed(lines))
    fitting = max(sum(length <= _LONGEST_FOR_A_CATALOG for length in lengths), 1)
    return lines if fitting >= len(lines) else [NOT_SHOWN, *lines[-fitting:]]


def derivation_of_rows(dataset: Dataset) -> Derivation:
    """The conditions have no names here, as their texts start with their kinds."""
    conditions = [replace(condition, name="") for condition in dataset.conditions]
    return Derivation(dataset, conditions, {edge[:2] for edge in dataset.row_inputs})


def equation(formula: Formula) -> str:
    return f"{formula.name} = {spelt_out(formula)}" if formula.name else spelt_out(formula)


def spelt_out(formula: Formula) -> str:
    """Its text, and what its operands stand for."""
    if formula.is_copy:
        return str(formula.operands[0].columns[0])
    return " — ".join(filter(None, [formula.text, meanings(formula.operands)]))


def meanings(operands: Iterable[Operand]) -> str:
    return "; ".join(map(meaning, operands))


def meaning(operand: Operand, code: Callable[[str], str] = str) -> str:
    """As in `t.v is from step 2 or raw.sales.net`. `code` marks what is not prose."""
    meant = [*(f"step {number}" for number in operand.steps), *(code(str(each)) for each in operand.columns)]
    if operand.name:
        return f"{code(operand.name)} is from {' or '.join(meant)}"
    return f"it uses {' and '.join(meant)}"
