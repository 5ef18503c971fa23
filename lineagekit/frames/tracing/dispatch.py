"""Choosing the rule for each call. A call that has none gives `unknown`."""

from contextlib import suppress
from typing import Any

import polars as pl

from lineagekit.frames.tracing import diagnostics
from lineagekit.frames.tracing.calls import callbacks, constructors, frames, functions, groups, series
from lineagekit.frames.tracing.calls.escapes import as_one, count, escaped
from lineagekit.frames.tracing.calls.frames import Rule
from lineagekit.frames.tracing.hooks import (
    GROUPINGS,
    Call,
    is_constructor,
    is_reader,
    is_storage,
    is_writer,
)
from lineagekit.frames.tracing.io import paths, reads, sql, writes
from lineagekit.frames.tracing.tracer import FRAMES, RULE_FAILURES, Tracer, frames_in, names_of
from lineagekit.model.inputs import STAR
from lineagekit.model.wording import words

IN_PLACE = words("""
    __setitem__ append columns drop_in_place extend hstack insert_column replace_column scatter sort vstack
""")
_SIZES = words("__len__ height is_empty len shape")
_FILL_A_NEW_OBJECT = ("__init__", "__setstate__")


def rule_for(call: Call, result: Any) -> Rule:
    owner, name = call.owner, call.name
    if is_storage(name):
        return reads.read if is_reader(name) else writes.write
    if owner == "Enum":
        return constructors.enum
    if is_size(call):
        return count
    if is_constructor(call):
        return constructors.constructed
    if name == "__setstate__":
        return not_followed
    if owner.startswith("Series") and isinstance(result, pl.Expr):
        return constructors.operands_as_literals
    if rule := _RULES.get(owner, {}).get(name) or _RULES_OF_OWNERS.get(owner):
        return rule
    if owner.startswith("Series"):
        return series.as_expression
    if not owner:
        return not_followed
    return frames.mirrored if isinstance(result, (*FRAMES, *GROUPINGS)) else escaped


def is_size(call: Call) -> bool:
    return call.name in _SIZES and call.owner in ("DataFrame", "Series")


def not_followed(tracer: Tracer, call: Call, result: Any) -> None:
    """Any column of the call's frames may feed whatever it makes, writes or gives to Python."""
    shown = "pickle.loads" if call.name == "__setstate__" else call.name.strip("_")
    doubt = diagnostics.not_followed(shown, tracer.script.location())
    sources = []
    if call.name not in _FILL_A_NEW_OBJECT:
        for operand in frames_in(call.operands):
            with suppress(*RULE_FAILURES):
                sources.append(tracer.relation(operand))
    made = frames_in([result])
    if _has_changed_its_object(call, result):
        made += frames_in(call.args[:1])
    for frame in made:
        tracer.put(frame)
        with suppress(*RULE_FAILURES):
            tracer.assign(frame, tracer.opaque(names_of(frame), sources, doubt))
    if is_writer(call.name) and (name := paths.name_written(call)):
        writes.store(tracer, writes.write_of(tracer, call, name, tracer.opaque([STAR], sources, doubt)))
    elif not made:
        tracer.python_values.note_escape(as_one(tracer.opaque([STAR], sources, doubt), "identity", call.name))


def _has_changed_its_object(call: Call, result: Any) -> bool:
    if call.name == "drop_in_place":
        return True
    may_change = call.name in _FILL_A_NEW_OBJECT or (call.name in IN_PLACE and call.name != "sort")
    return may_change and result is None


def _mapped_groups(tracer: Tracer, call: Call, result: Any) -> None:
    schema = result.schema if isinstance(result, pl.DataFrame) else call.given["schema"]
    tracer.follow(result, tracer.placeholder(call.args[0]).map_groups(call.given["function"], schema))
    _doubt_what_it_brings(tracer, call, result)


def _mapped_batches(tracer: Tracer, call: Call, result: Any) -> None:
    frames.mirrored(tracer, call, result)
    _doubt_what_it_brings(tracer, call, result)


def _doubt_what_it_brings(tracer: Tracer, call: Call, result: Any) -> None:
    if callbacks.brought(tracer, call):
        not_followed(tracer, call, result)


def _nothing(tracer: Tracer, call: Call, result: Any) -> None:
    """The call is hooked only so that its inner calls go unheard."""


LITERAL_RULES: dict[str, Rule] = {"lit": constructors.literal, "is_in": constructors.members}
_RULES: dict[str, dict[str, Rule]] = {
    "": {
        **dict.fromkeys(["collect_all", "collect_all_async"], writes.collected),
        **dict.fromkeys(["align_frames", "concat", "merge_sorted", "union"], functions.combined),
    },
    "DataFrame": frames.FRAME_RULES
    | {"iter_slices": groups.slices, "sql": sql.on_frame, "glimpse": _nothing, "show": _nothing}
    | dict.fromkeys(["group_by", "group_by_dynamic", "rolling"], groups.grouped),
    "Series": series.SERIES_RULES,
    "GroupBy": {"having": groups.narrowed, "__iter__": groups.iterated, "map_groups": _mapped_groups},
    "LazyFrame": {
        "describe": frames.summary,
        "map_batches": _mapped_batches,
        "gather": frames.gathered,
        "show": _nothing,
        "sql": sql.on_frame,
        **dict.fromkeys(["collect", "collect_async", "execute", "fetch"], writes.collected),
        **dict.fromkeys(["filter", "remove"], frames.filtered),
        **dict.fromkeys(["inspect", "lazy", "clone", "__copy__", "__deepcopy__"], frames.copied),
        **dict.fromkeys(["clear", "head", "limit", "slice", "tail"], frames.lazy_slice),
    },
}
_RULES_OF_OWNERS: dict[str, Rule] = {
    "SQLContext": sql.in_context,
    "Series.": series.namespace,
}
