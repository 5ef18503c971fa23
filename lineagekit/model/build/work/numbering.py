"""From linked steps to the numbered formulas of one dataset."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from lineagekit.model.build.work.steps import NO_WORK, Use, Work, earliest_first
from lineagekit.model.datasets import Column, ColumnName, Dataset, Formula, Operand
from lineagekit.model.derivation import NOT_SHOWN, bare_name
from lineagekit.model.inputs import STAR, Input
from lineagekit.model.secrets.formulas import steps_without_secrets
from lineagekit.model.secrets.sql import constant_without_secrets
from lineagekit.model.secrets.text import is_secret_name

_MOST_CONSTANTS = 100
"""More alternatives than this that read nothing are data, and no longer logic."""
_MOST_INSERTED_CONSTANTS = 12
"""The same, for a column that more statements than this fill."""
_MOST_ALTERNATIVES = 8
_BRANCH = "branch"
_LEFT_OUT = Work("value", NOT_SHOWN)


class Writing(NamedTuple):
    """What one statement or function puts into a column."""

    inputs: frozenset[Input]
    work: Work
    file: str | None
    line: int | None


def number_steps(
    dataset: Dataset, writings: Mapping[str, Sequence[Writing]], rows: Iterable[tuple[Work, str | None]]
) -> None:
    """Give a dataset whose inputs are known its conditions, and formulas for the columns in `writings`.

    Each of `rows` comes with the file of the step that stored them.
    """
    numbering = _Numbering(dataset)
    for column in dataset.columns:
        if column.name in writings:
            column.formulas = numbering.formulas_for(column, writings[column.name])
    for work, file in rows:
        numbering.add_conditions(work, file)
    numbering.finish()


class _Numbering:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset, self._read = dataset, dataset.columns_read()
        self._formulas: list[Formula] = []
        self._by_content: dict[object, int] = {}
        self._stored_operands: dict[tuple[str, frozenset[Input]], Operand | None] = {}
        self._numbers: dict[int, int] = {}
        self._conditions: dict[object, Formula] = {}
        self._visited: dict[int, Work] = {}

    def formulas_for(self, column: Column, writings: Sequence[Writing]) -> tuple[Formula, ...]:
        """Those that give `column`; none where its expression and its inputs say it all."""
        if _says_it_all(column, writings):
            return ()
        if len(writings) == 1 and column.expression and (only := writings[0]).work.text:
            return (_at(column, self._formula(only.work, column.name, only.file)),)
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
            formulas = [_at(column, formulas[0])]
        return tuple(dict.fromkeys(formulas) if len(formulas) > 1 else formulas)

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
                self._add_condition(self._formula(step, step.role, file))

    def _add_condition(self, new: Formula) -> None:
        """Hashing operands is slow, and only conditions of one text and place need it."""
        site = new.text, new.within, new.file, new.line
        if (first := self._conditions.setdefault(site, new)) is not new and first != new:
            self._conditions[new] = new

    def finish(self) -> None:
        dataset = self._dataset
        dataset.formulas, dataset.conditions = tuple(self._formulas), tuple(self._conditions.values())
        if dataset.formulas:
            dataset.formulas = steps_without_secrets(dataset)

    def _copies(self, inputs: frozenset[Input], name: str, writing: Writing) -> Iterator[Formula]:
        is_copy = all(edge.kind == "identity" for edge in inputs)
        for source in self._sources(inputs):
            text = source.column if is_copy else NOT_SHOWN
            operand = Operand(source.column, (), (source,))
            yield Formula(name, text, (operand,), None, writing.file, writing.line)

    def _formula(self, step: Work, name: str, file: str | None) -> Formula:
        uses = _operands(step)
        self._number_all(uses, file)
        return self._made(step, uses, name, file)

    def _number_all(self, uses: Sequence[Use], file: str | None) -> None:
        """Number each step behind `uses`, after those that it uses in turn."""
        started: dict[int, Sequence[Use]] = {}
        stack = [(name, step, False) for name, _, step in reversed(uses) if step is not NO_WORK]
        while stack:
            name, step, is_ready = stack.pop()
            if is_ready:
                self._number(step, self._made(step, started[id(step)], bare_name(name), file))
            elif id(step) not in started and id(step) not in self._numbers:
                started[id(step)] = behind = _operands(step)
                stack.append((name, step, True))
                stack += [(as_, used, False) for as_, _, used in reversed(behind) if used is not NO_WORK]

    def _number(self, step: Work, formula: Formula) -> None:
        """A frame that is read twice gives the same steps twice."""
        content = formula.text, formula.operands, formula.within, formula.file, formula.line
        number = self._numbers[id(step)] = self._by_content.setdefault(content, len(self._formulas) + 1)
        if number > len(self._formulas):
            self._formulas.append(formula)

    def _made(self, step: Work, uses: Sequence[Use], name: str, file: str | None) -> Formula:
        operands: dict[str, Operand] = {}
        alternatives: dict[str, list[Operand]] = {}
        for called, inputs, used in uses:
            operand = self._stored(called, inputs) if used is NO_WORK else self._computed(called, used)
            if operand and (first := operands.setdefault(called, operand)) is not operand:
                alternatives.setdefault(called, [first]).append(operand)
        for called, parts in alternatives.items():
            numbers = dict.fromkeys(number for part in parts for number in part.steps)
            sources = dict.fromkeys(source for part in parts for source in part.columns)
            operands[called] = Operand(called, tuple(numbers), tuple(sources))
        text = step.text or (f"any {_BRANCH}" if step.role == "choice" else NOT_SHOWN)
        if not operands and is_secret_name(name):
            text = constant_without_secrets(text)
        return Formula(name, text, tuple(operands.values()), step.within, step.file or file, step.line)

    def _computed(self, name: str, step: Work) -> Operand | None:
        """None for a step that is behind itself, as when temporary tables read one another."""
        number = self._numbers.get(id(step))
        return Operand(name, (number,)) if number else None

    def _stored(self, name: str, inputs: frozenset[Input]) -> Operand | None:
        key = name, inputs
        if key not in self._stored_operands:
            sources = self._sources(inputs) or self._named_in_star(bare_name(name), inputs)
            self._stored_operands[key] = Operand(name, (), sources) if sources else None
        return self._stored_operands[key]

    def _sources(self, inputs: Iterable[Input]) -> tuple[ColumnName, ...]:
        """An input may have been renamed since it was read, or be a routine's parameter."""
        keys = [edge[:2] for edge in inputs]
        return tuple(
            [ColumnName(*key) for key in (keys if len(keys) == 1 else sorted(set(keys))) if key in self._read]
        )

    def _named_in_star(self, name: str, inputs: Iterable[Input]) -> tuple[ColumnName, ...]:
        return self._sources(edge._replace(column=name) for edge in inputs if edge.column == STAR)


def _at(column: Column, formula: Formula) -> Formula:
    """A column may know its line better than its last step does."""
    if (formula.file, formula.line) == (column.file, column.line):
        return formula
    return replace(formula, file=column.file, line=column.line)


def _says_it_all(column: Column, writings: Sequence[Writing]) -> bool:
    if len(writings) > 1:
        return not any(writing.work for writing in writings)
    work = writings[0].work
    if work.is_gathering:
        return not any(step.text for step in earliest_first([work]))
    if work.role == "choice" or work.text != column.expression:
        return False
    for name, inputs, used in work.uses:
        if used is not NO_WORK or (name and not all(_is_plain(name, edge, column.inputs) for edge in inputs)):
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


def _operands(step: Work) -> Sequence[Use]:
    """Its uses, with each choice taken apart. So is a nameless gathering, which is part of its text."""
    if step.role == "choice":
        return _taken_apart(Work("value", None, tuple([(_BRANCH, *use[1:]) for use in step.uses])))
    for _, _, used in step.uses:
        if used is not NO_WORK and not used.text:
            return _taken_apart(step)
    return step.uses


def _taken_apart(step: Work) -> list[Use]:
    found: list[Use] = []
    seen, stack = set(), list(reversed(step.uses))
    while stack:
        name, inputs, used = stack.pop()
        if not used:
            found.append((name, inputs, NO_WORK))
        elif used.is_gathering and not name:
            stack += () if id(used) in seen else reversed(used.uses)
            seen.add(id(used))
        elif _is_a_wide_choice(used):
            found.append((name, inputs, used))
        else:
            found += [(name, *branch) for branch in _branches(inputs, used)]
    shown = zip(found, _with_few_constants([used for _, _, used in found]), strict=True)
    return [(name, inputs, kept) for (name, inputs, _), kept in shown if kept is not None]


def _is_a_wide_choice(work: Work) -> bool:
    """Such a one is a step of its own. Listing its branches at each use would grow faster than the code."""
    choices, branches = [work] if work.role == "choice" else [], 0
    for choice in choices:
        branches += len(choice.uses)
        if branches > _MOST_ALTERNATIVES:
            return True
        choices += [used for _, _, used in choice.uses if used.role == "choice"]
    return False
