"""From linked steps to the numbered formulas of one dataset."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, cast

from lineagekit.model.build.work.steps import NO_WORK, Use, Work, earliest_first
from lineagekit.model.datasets import Column, ColumnName, Dataset, Formula, Operand
from lineagekit.model.derivation import NOT_SHOWN, bare_name
from lineagekit.model.inputs import Input, RowKind
from lineagekit.model.secrets.sql import constant_without_secrets
from lineagekit.model.secrets.text import is_secret_name

_MOST_CONSTANTS = 100
"""More alternatives than this that read nothing are data, and no longer logic."""
_MOST_INSERTED_CONSTANTS = 12
"""The same, for a column that more statements than this fill."""
_LEFT_OUT = Work("value", NOT_SHOWN)


class Writing(NamedTuple):
    """What one statement or function puts into a column."""

    inputs: frozenset[Input]
    work: Work
    file: str | None
    line: int | None


class Numbering:
    """Fills in the formulas and conditions of a dataset whose columns and inputs are known."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._formulas: list[Formula] = []
        self._by_content: dict[Formula, int] = {}
        self._numbers: dict[int, int] = {}
        self._conditions: dict[Formula, None] = {}
        self._visited: dict[int, Work] = {}

    def formulas_for(self, column: Column, writings: Sequence[Writing]) -> tuple[Formula, ...]:
        """Those that give `column`; none where its expression and its inputs say it all."""
        if _says_it_all(column, writings):
            return ()
        branches = [
            (writing, inputs, step)
            for writing in writings
            for inputs, step in _branches(writing.inputs, writing.work)
        ]
        most = _MOST_INSERTED_CONSTANTS if len(writings) > _MOST_INSERTED_CONSTANTS else _MOST_CONSTANTS
        shown = _with_few_constants([step for _, _, step in branches], most)
        formulas: list[Formula] = []
        for (writing, inputs, _), step in zip(branches, shown, strict=True):
            if step:
                formulas.append(self._formula(step, column.name, writing.file))
            elif step is not None:
                formulas += self._copies(inputs, column.name, writing)
        if all(formula.is_copy for formula in formulas):
            return ()
        if len(formulas) == 1 and column.expression:
            formulas = [replace(formulas[0], file=column.file, line=column.line)]
        return tuple(dict.fromkeys(formulas))

    def add_conditions(self, rows: Work, file: str | None) -> None:
        stack = [rows]
        while stack:
            step = stack.pop()
            if id(step) in self._visited:
                continue
            self._visited[id(step)] = step
            if step.is_gathering:
                stack += [used for _, _, used in reversed(step.uses)]
            else:
                self._conditions[self._formula(step, cast("RowKind", step.role), file)] = None

    def finish(self) -> None:
        self._dataset.formulas, self._dataset.conditions = tuple(self._formulas), tuple(self._conditions)

    def _copies(self, inputs: frozenset[Input], name: str, writing: Writing) -> Iterator[Formula]:
        is_copy = all(edge.kind == "identity" for edge in inputs)
        for source in self._sources(inputs):
            text = source.column if is_copy else NOT_SHOWN
            operand = Operand(source.column, (), (source,))
            yield Formula(name, text, (operand,), None, writing.file, writing.line)

    def _formula(self, step: Work, name: str, file: str | None) -> Formula:
        """That of `step`, once all that is behind it has its number."""
        stack = [(step, name, False)]
        started: set[int] = set()
        while True:
            current, called, is_ready = stack.pop()
            if is_ready:
                formula = self._made(current, called, file)
                if not stack:
                    return formula
                self._number(current, formula)
            elif id(current) not in started and (current is step or id(current) not in self._numbers):
                started.add(id(current))
                stack.append((current, called, True))
                behind = [(used, bare_name(as_), False) for as_, _, used in _operands(current) if used]
                stack += reversed(behind)

    def _number(self, step: Work, formula: Formula) -> None:
        """A frame that is read twice gives the same steps twice."""
        number = self._by_content.setdefault(replace(formula, name=""), len(self._formulas) + 1)
        if number > len(self._formulas):
            self._formulas.append(formula)
        self._numbers[id(step)] = number

    def _made(self, step: Work, name: str, file: str | None) -> Formula:
        steps: dict[str, dict[int, None]] = {}
        sources: dict[str, dict[ColumnName, None]] = {}
        for called, inputs, used in _operands(step):
            steps.setdefault(called, {})
            if number := self._numbers.get(id(used)):
                steps[called][number] = None
            elif not used:
                sources.setdefault(called, {}).update(dict.fromkeys(self._sources(inputs)))
        operands = tuple(
            Operand(called, tuple(numbers), tuple(sources.get(called, ())))
            for called, numbers in steps.items()
            if numbers or sources.get(called)
        )
        text = step.text or NOT_SHOWN
        if not any(inputs for _, inputs, _ in step.uses) and is_secret_name(name):
            text = constant_without_secrets(text)
        return Formula(name, text, operands, step.within, step.file or file, step.line)

    def _sources(self, inputs: Iterable[Input]) -> list[ColumnName]:
        """An input may have been renamed since it was read, or be a routine's parameter."""
        return [ColumnName(*key) for key in sorted({edge[:2] for edge in inputs} & self._read)]

    @cached_property
    def _read(self) -> set[tuple[str, str]]:
        return self._dataset.columns_read()


def _says_it_all(column: Column, writings: Sequence[Writing]) -> bool:
    if len(writings) > 1:
        return not any(writing.work for writing in writings)
    work = writings[0].work
    if work.is_gathering:
        return not any(step.text for step in earliest_first([work]))
    if work.role == "choice" or work.text != column.expression:
        return False
    for name, inputs, used in work.uses:
        if used or (name and not all(_is_plain(name, edge, column.inputs) for edge in inputs)):
            return False
    return True


def _is_plain(name: str, edge: Input, inputs: Sequence[Input]) -> bool:
    """Whether `name` can only mean `edge`."""
    if not name.lower().endswith(edge.column.lower()) or len(bare_name(name)) > len(edge.column):
        return False
    return all(other.dataset == edge.dataset for other in inputs if other.column == edge.column)


def _branches(inputs: frozenset[Input], work: Work) -> list[tuple[frozenset[Input], Work]]:
    """The alternatives of a value. One that is a stored column has `NO_WORK`."""
    found, seen, stack = [], set(), [(inputs, work)]
    while stack:
        inputs, work = stack.pop()
        if not work:
            found.append((inputs, NO_WORK))
        elif id(work) not in seen:
            seen.add(id(work))
            if work.role == "choice":
                stack += [use[1:] for use in reversed(work.uses)]
            elif work.text or any(used for _, _, used in work.uses):
                found.append((inputs, work))
            else:
                found.append((inputs, NO_WORK))
    return found


def _with_few_constants(steps: Sequence[Work], most: int = _MOST_CONSTANTS) -> list[Work | None]:
    """None in the place of each constant past the limit, and a mark for the first of those."""
    shown: list[Work | None] = []
    constants = 0
    for step in steps:
        is_constant = bool(step) and not step.uses
        constants += is_constant
        if not is_constant or constants <= most:
            shown.append(step)
        else:
            shown.append(_LEFT_OUT if constants == most + 1 else None)
    return shown


def _operands(step: Work) -> list[Use]:
    """Its uses, with each choice taken apart. So is a nameless gathering, which is part of its text."""
    found: list[Use] = []
    seen, stack = set(), list(reversed(step.uses))
    while stack:
        name, inputs, used = stack.pop()
        if not used:
            found.append((name, inputs, NO_WORK))
        elif used.is_gathering and not name:
            stack += () if id(used) in seen else reversed(used.uses)
            seen.add(id(used))
        else:
            branches = _branches(inputs, used)
            shown = zip(branches, _with_few_constants([each for _, each in branches]), strict=True)
            found += [(name, own, each) for (own, _), each in shown if each is not None]
    return found
