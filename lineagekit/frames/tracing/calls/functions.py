"""The lineage of Polars' functions of several frames."""

from typing import Any

import polars as pl

from lineagekit.frames.tracing.call_lines import note_call
from lineagekit.frames.tracing.calls import series
from lineagekit.frames.tracing.hooks import (
    Call,
)
from lineagekit.frames.tracing.tracer import Tracer, frames_in


def combined(tracer: Tracer, call: Call, result: Any) -> None:
    """`concat`, `align_frames` and their like."""
    if isinstance(result, pl.Series):
        series.joined(tracer, frames_in(call.operands), result)
    elif not isinstance(result, pl.Expr):
        kwargs = {name: tracer.placeholders(_with_columns(value)) for name, value in call.kwargs.items()}
        args = [tracer.placeholders(_with_columns(arg)) for arg in call.args]
        placeholders = call.real(*args, **kwargs)
        for made, placeholder in zip(frames_in([result]), frames_in([placeholders]), strict=True):
            note_call(placeholder, call.name, tracer.script.line(), frames_in([*args, *kwargs.values()]))
            tracer.follow(made, placeholder)


def _with_columns(frames: Any) -> Any:
    """A loop may start from `pl.DataFrame()`, which only the eager `concat` passes over."""
    if not isinstance(frames, list | tuple):
        return frames
    return [frame for frame in frames if not isinstance(frame, pl.DataFrame) or frame.width] or frames
