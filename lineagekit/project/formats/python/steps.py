"""`@lineagekit.dataset`, which marks a function as a Polars step."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

from lineagekit.model.errors import LineageError

F = TypeVar("F", bound=Callable[..., Any])

STEP_ATTRIBUTE = "lineagekit_step"
CONTRACT_ATTRIBUTE = "lineagekit_contract"


@dataclass(frozen=True, eq=False)
class Marked:
    function: Callable[..., Any]
    outputs: tuple[str, ...]
    inputs: Mapping[str, str]
    """The dataset that each parameter is given."""
    file: str = ""
    line: int | None = None


declared_steps: ContextVar[list[Marked] | None] = ContextVar("declared_steps", default=None)
"""Where a build collects the steps of the files that it imports."""


def dataset(name: str | Sequence[str], *, inputs: Mapping[str, str] | None = None) -> Callable[[F], F]:
    """Mark a function as the step that makes the dataset `name`. It stays an ordinary function.

    `inputs` gives the dataset for each parameter that takes a frame. With several names, the
    function returns a tuple of frames in that order, or a dict of them by name.
    """
    outputs = (name,) if isinstance(name, str) else () if callable(name) else tuple(name)
    if not outputs or not all(isinstance(output, str) and output for output in outputs):
        raise LineageError(
            '`dataset` needs the name of what the step makes: @lineagekit.dataset("mart.sales").'
        )
    if not isinstance(inputs, Mapping | None) or not all(isinstance(v, str) for v in (inputs or {}).values()):
        raise LineageError('`inputs` maps parameters to datasets: inputs={"orders": "staging.orders"}.')

    def mark(function: F) -> F:
        code = getattr(inspect.unwrap(function), "__code__", None)
        file, line = (code.co_filename, code.co_firstlineno) if code else ("", None)
        step = Marked(function, outputs, dict(inputs or {}), file, line)
        setattr(function, STEP_ATTRIBUTE, step)
        if (collected := declared_steps.get()) is not None:
            collected.append(step)
        return function

    return mark
