"""Collecting what a job shows of the values that it expects."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from lineagekit.frames.tracing.hooks import Call, calling_as
from lineagekit.generation.polars_hints import constants_in
from lineagekit.project.formats.python.messages import Clues

_MOST_EXPRESSIONS = 2_000


class ClueCollector:
    """An observer. Turning expressions into text costs time, so it is done only when clues are wanted."""

    def __init__(self) -> None:
        self._operands: list[Any] = []
        self._texts: list[str] = []
        self._code: list[tuple[Iterable[Any], dict[str, Any]]] = []

    def before(self, call: Call) -> None:
        if call.owner.endswith(("Frame", "GroupBy")) and len(self._operands) < _MOST_EXPRESSIONS:
            for operand in call.operands:
                parts = operand[:_MOST_EXPRESSIONS] if type(operand) in (list, tuple) else [operand]
                self._operands += [part for part in parts if isinstance(part, pl.Expr)]
            if call.name == "filter":
                self._texts += [f'col("{name}")) == "{value}"' for name, value in call.kwargs.items()]

    def after(self, call: Call, result: Any) -> Any:
        return result

    def born(self, made: Any) -> None:
        """Frames hold no clues."""

    def add_code(self, things: Iterable[Any], known: dict[str, Any]) -> None:
        """Functions, code objects and values, with the globals that they may name."""
        self._code.append((things, known))

    def clues(self) -> Clues:
        with calling_as("polars"):
            texts = dict.fromkeys([*map(str, self._operands), *self._texts])
        constants = (constant for things, known in self._code for constant in constants_in(things, known))
        return Clues(tuple(texts), tuple(dict.fromkeys(constants)))
