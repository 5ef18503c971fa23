"""Polars' own SQL, which it plans like any other query, and whose `COPY` writes."""

import re
from typing import Any

import polars as pl

from lineagekit.frames.tracing.calls.escapes import with_values_put_in
from lineagekit.frames.tracing.hooks import (
    Call,
)
from lineagekit.frames.tracing.io import writes
from lineagekit.frames.tracing.tracer import FRAMES, Tracer


def in_context(tracer: Tracer, call: Call, result: Any) -> None:
    context, *args = call.args
    if not tracer.note(context):
        tracer.put(context, placeholder=pl.SQLContext())
    args = [tracer.placeholder(arg) if isinstance(arg, FRAMES) else arg for arg in args]
    kwargs = {name: tracer.placeholders(value) for name, value in call.kwargs.items() if name != "eager"}
    placeholder = call.real(tracer.placeholder(context), *args, **kwargs)
    if call.name == "execute":
        _executed(tracer, call, result, placeholder)


def on_frame(tracer: Tracer, call: Call, result: Any) -> None:
    own, *args = call.args
    _executed(tracer, call, result, tracer.placeholder(own).sql(*args, **call.kwargs))


def _executed(tracer: Tracer, call: Call, result: Any, placeholder: pl.LazyFrame) -> None:
    if re.search(r"\bcopy\b", call.given["query"], re.IGNORECASE) and (
        pending := writes.sinks_of(tracer, placeholder)
    ):
        writes.write_when_run(tracer, result, pending)
    elif tracer.python_values.text_redaction():
        tracer.assign(result, with_values_put_in(tracer, tracer.read(placeholder)))
    else:
        tracer.follow(result, placeholder)
