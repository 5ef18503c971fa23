"""The paths and tables that a call names, with a label for each part that the code does not write out."""

import ast
from collections.abc import Callable
from os import PathLike, fspath
from pathlib import PurePath
from typing import Any

import polars as pl

from lineagekit.frames.tracing.dataflow.contexts import Ref
from lineagekit.frames.tracing.dataflow.sites import Slices
from lineagekit.frames.tracing.dataflow.syntax import last_name
from lineagekit.frames.tracing.dataflow.texts import with_labels
from lineagekit.frames.tracing.escapes.current_call import CurrentCall
from lineagekit.frames.tracing.escapes.escaped_data import EscapedData
from lineagekit.frames.tracing.operands import (
    SCALARS,
    leaves,
)
from lineagekit.frames.tracing.redaction.machine import Machine
from lineagekit.model.wording import words

_OPENERS = words("bz2 fs fsspec gzip io lzma os")


class DatasetNames:
    def __init__(
        self, current: CurrentCall, slices: Slices, escaped: EscapedData, machine: Callable[[], Machine]
    ) -> None:
        self._current, self._slices, self._escaped, self._machine = current, slices, escaped, machine

    def hidden(self, text: str) -> str:
        """A path or a table's name that the call is handed, with a label for each part that varies."""
        return self._without_project_name(self._with_labels(text), self._current.naming_operands)

    def hidden_target(self, path: str) -> str:
        """The same for a file that Python is opening, or is renaming or copying another to."""
        is_plain = not self._escaped and self._current.is_in_plain_files(self._current.sites())
        for target in [] if is_plain else self._files_made():
            if not self._slices.leads_nowhere([target.node], target.context, "value"):
                path = with_labels(path, [target], self._slices.walk)
        return self._without_project_name(path, self._files_made)

    def _without_project_name(self, text: str, operands: Callable[[], list[Ref]]) -> str:
        for node, context in operands() if self._machine().may_name_the_project(text) else ():
            text = self._machine().without_project_name(text, self._slices.of((node,), context, "value"))
        return text

    def _with_labels(self, text: str) -> str:
        if not self._escaped and self._current.is_in_plain_files(self._current.sites()):
            return text
        if self._current.call and not any(
            _names(operand, text) for operand in leaves(self._current.call.operands)
        ):
            return text
        operands = self._current.naming_operands()
        if all(self._slices.leads_nowhere([node], context, "value") for node, context in operands):
            return text
        return with_labels(text, operands, self._slices.walk)

    def _files_made(self) -> list[Ref]:
        written = self._current.written()
        target = _file_made_by(written.node) if written else None
        return [Ref(target, written.context)] if written and target else []


def _names(operand: Any, text: str) -> bool:
    """Whether `operand` may be the path `text`: as a string, an open file, or a library's own object."""
    if isinstance(operand, str | PathLike):
        return PurePath(text).name in str(fspath(operand))
    return not isinstance(operand, (*SCALARS, pl.DataFrame, pl.LazyFrame))


def _file_made_by(call: ast.AST) -> ast.expr | None:
    match call:
        case ast.Call(ast.Attribute(path, "open" | "write_bytes" | "write_text")) if (
            last_name(path) not in _OPENERS
        ):
            return path
        case ast.Call(_, [first, *_]) if last_name(call) == "open" or last_name(call).startswith("to_"):
            return first
        case ast.Call(_, [*_, last]):
            return last
    return None
