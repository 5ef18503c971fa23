"""From a plan to the relation that it gives: its columns in order, with their types."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from lineagekit.frames import diagnostics
from lineagekit.frames.plan.nodes import PlanNode, Schema
from lineagekit.frames.rules.frame import Frame, HiddenLogic, Unsure
from lineagekit.frames.rules.plans import PlanVisitor
from lineagekit.frames.rules.sources import Sources
from lineagekit.frames.rules.structs import either
from lineagekit.model.build.catalog import Field
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR
from lineagekit.model.types import DataType
from lineagekit.types.polars import from_polars_type

_MOST_PASSES = 8


class FrameLineage(NamedTuple):
    relation: Relation
    sinks: tuple[tuple[str, Relation], ...]
    """Each path that the frame's lazy sinks write, with what goes there."""
    destination: str | None
    """The `destination_table` that a source gave."""


def lineage_of(
    plan: PlanNode, schema: Schema | None, sources: Sources, hidden_logic: HiddenLogic, line: int | None
) -> FrameLineage:
    """`schema` is that of the result. A saved plan has none."""
    for _ in range(_MOST_PASSES):
        sources.reads.clear()
        visitor = PlanVisitor(sources, hidden_logic, line)
        frame = visitor.frame(plan)
        result = _as_listed(frame) if schema is None else _as_named(frame, list(schema))
        if not visitor.has_learnt:
            break
    relation = _typed(result, schema or {}, sources.uncertain)
    sinks = [(path, relation if sunk is frame else _typed(sunk, {}, {})) for path, sunk in visitor.sinks]
    return FrameLineage(relation, tuple(sinks), sources.destination)


def _as_named(frame: Frame, names: Sequence[str]) -> Frame:
    if list(frame.columns) == names:
        return frame
    columns = {name: frame.column(name) for name in names}
    questions = [key.question for key in frame.columns if isinstance(key, Unsure)]
    still_open = {key.question.absent for name in names for key in frame.keys_that_fit(name)}
    for question in questions:
        if question.absent and question.absent not in still_open:
            question.absent()
    return Frame(columns, frame.rows)


def _as_listed(frame: Frame) -> Frame:
    """With no schema to go by, a column has the name that Polars gives it by default.

    One that exists only under an option that is not the default is among `*`.
    """
    columns = {}
    for name, value in frame.columns.items():
        if not isinstance(name, Unsure):
            columns[name] = value.doubted(diagnostics.unknown_schema()) if name == STAR else value
        elif name.question.is_likely and name.question.likely_name not in frame.columns:
            columns[name.question.likely_name] = value.doubted(name.question.doubt)
    unlisted = []
    for key in [key for key in frame.columns if isinstance(key, Unsure) and not key.question.is_likely]:
        doubt, beside = key.question.doubt, key.question.beside
        if beside is not None and beside in columns:
            columns[beside] = columns[beside].doubted(doubt)
        else:
            unlisted.append(frame.columns[key].doubted(doubt))
    if unlisted:
        columns[STAR] = either("one of", [*unlisted, *([columns[STAR]] if STAR in columns else [])])
    return Frame(columns, frame.rows)


def _typed(frame: Frame, schema: Schema, uncertain: Mapping[tuple[str, str], Field]) -> Relation:
    columns = []
    for name, value in frame.columns.items():
        dtype = schema.get(name)
        type_ = value.type if dtype is None else from_polars_type(dtype)
        is_guess = bool(uncertain) and _is_guess(value, type_, uncertain)
        if is_guess and value.type is None and value.expression is None:
            type_, is_guess = None, False
        if type_ is not value.type or is_guess != value.type_guessed:
            value = value.typed(type_, is_guess)
        columns.append((name, value))
    return Relation(columns, frame.rows)


def _is_guess(value: Value, type_: DataType | None, uncertain: Mapping[tuple[str, str], Field]) -> bool:
    """Whether the type follows from one that is not certain. That of a cast or a comparison does not."""
    if type_ is None or (
        value.expression and (type_.family == "boolean" or (value.type and not value.type_guessed))
    ):
        return False
    return any(edge[:2] in uncertain and edge.kind not in ("conditional", "window") for edge in value.inputs)
