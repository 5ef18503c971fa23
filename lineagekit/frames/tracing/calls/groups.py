"""The lineage of groupings, and of the parts into which a frame is split for a loop."""

from typing import Any

from lineagekit.frames.tracing.calls import frames
from lineagekit.frames.tracing.calls.escapes import Watched, as_one
from lineagekit.frames.tracing.hooks import (
    Call,
)
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.build.relation import Relation


def grouped(tracer: Tracer, call: Call, result: Any) -> None:
    """It remembers the frame's columns, for when it is iterated."""
    frames.mirrored(tracer, call, result)
    tracer.put(result, placeholder=tracer.placeholder(result), relation=tracer.relation(call.args[0]))


def narrowed(tracer: Tracer, call: Call, result: Any) -> None:
    (grouped if hasattr(result, "df") else frames.mirrored)(tracer, call, result)


def iterated(tracer: Tracer, call: Call, result: Any) -> Any:
    grouping = call.args[0]
    keys = tracer.read(tracer.placeholder(grouping).agg())
    relation = Relation(tracer.relation(grouping).columns, keys.rows)
    tracer.python_values.note_escape(as_one(keys, "identity", "key"), kind="keys")
    return Watched(result, lambda group: tracer.assign(group[1], relation))


def slices(tracer: Tracer, call: Call, result: Any) -> Any:
    """How many there are is data, so each has the logic of the first."""
    frame, length = call.args[0], call.given.get("n_rows", 10_000)
    redaction = tracer.python_values.redaction(length)
    first = tracer.read(tracer.placeholder(frame).slice(0, 1 if redaction else length))
    relation = (
        Relation(first.columns, first.rows.decided_by("filter", [redaction.value])) if redaction else first
    )
    tracer.python_values.note_escape(as_one(Relation([], relation.rows), "identity", "slices"), kind="keys")
    return Watched(result, lambda part: tracer.assign(part, relation))


def is_outdated(tracer: Tracer, call: Call) -> bool:
    """Whether the call is on a grouping whose frame has since been changed in place."""
    frame = getattr(call.args[0], "df", None) if call.owner == "GroupBy" else None
    if frame is None:
        return False
    now, then = tracer.note(frame), tracer.note(call.args[0])
    return bool(now and now.relation and then and now.relation is not then.relation)
