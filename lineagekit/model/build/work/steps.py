"""The steps behind a value, linked to one another, so that a step that is used twice is kept once."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from lineagekit.model.inputs import Input, RowKind

Role = Literal["value", "choice"] | RowKind

Use = tuple[str, frozenset[Input], "Work"]
"""A value that a step uses: its name in the step's text, if it has one, its inputs, and its own steps."""

NO_INPUTS: frozenset[Input] = frozenset()


@dataclass(slots=True, unsafe_hash=True)
class Work:
    """A formula, a condition, or a `choice` of any one of its uses, as in a union.

    One with no text only gathers its uses. All are equal, because they only explain a value: whether a
    value has changed is for its inputs and logic to say.
    """

    role: Role = field(default="value", compare=False)
    text: str | None = field(default=None, compare=False)
    uses: tuple[Use, ...] = field(default=(), compare=False, repr=False)
    file: str | None = field(default=None, compare=False)
    """None for the file of the step that stores the result."""
    line: int | None = field(default=None, compare=False)
    within: str | None = field(default=None, compare=False)

    @property
    def is_gathering(self) -> bool:
        return self.text is None and self.role == "value"

    def __bool__(self) -> bool:
        return bool(self.uses or self.text)

    def __getstate__(self) -> list[Any]:
        """Flat, as pickle would recurse once for each link."""
        steps = list(earliest_first([self]))
        index = {id(step): position for position, step in enumerate(steps)}
        return [
            (
                (step.role, step.text, (), step.file, step.line, step.within),
                [(name, inputs, index.get(id(used))) for name, inputs, used in step.uses],
            )
            for step in steps
        ] or [((), [])]

    def __setstate__(self, state: list[Any]) -> None:
        steps = [*(Work() for _ in state[1:]), self]
        for step, (parts, uses) in zip(steps, state, strict=True):
            Work.__init__(step, *parts)
            step.uses = tuple(
                (name, inputs, NO_WORK if at is None else steps[at]) for name, inputs, at in uses
            )


NO_WORK = Work()


def gathered(parts: Iterable[Work]) -> Work:
    """All of `parts`, in order."""
    present = list({id(part): part for part in parts if part}.values())
    if len(present) > 1:
        return Work("value", None, tuple([("", NO_INPUTS, part) for part in present]))
    return present[0] if present else NO_WORK


def earliest_first(roots: Iterable[Work], known: Container[int] = ()) -> Iterator[Work]:
    """Each step once, after those that it uses. The walk stops at those whose `id` is `known`."""
    seen: set[int] = set()
    stack = [(root, False) for root in roots][::-1]
    while stack:
        step, is_ready = stack.pop()
        if is_ready:
            yield step
        elif step and id(step) not in seen and id(step) not in known:
            seen.add(id(step))
            stack.append((step, True))
            stack += [(used, False) for _, _, used in reversed(step.uses) if used is not NO_WORK]
