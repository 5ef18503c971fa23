"""Column lineage from a Polars LazyFrame, or from the text of its plan."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

import polars as pl

from lineagekit.frames import diagnostics
from lineagekit.frames.placeholders import read_despite_guesses
from lineagekit.frames.plan.explain.plans import is_optimized, is_plan
from lineagekit.frames.plan.explain.schemas import apply_schemas, fields_by_name
from lineagekit.frames.plan.load import however_deep, plan_of, plan_of_text, with_text
from lineagekit.frames.plan.nodes import PlanNode, Sink
from lineagekit.frames.rules.frame import HiddenLogic, doubted_relation
from lineagekit.frames.rules.result import FrameLineage, lineage_of
from lineagekit.frames.rules.sources import Sources
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Catalog, CatalogEntry, Field
from lineagekit.model.build.relation import Relation
from lineagekit.model.datasets import Project, Step
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.names import is_location

__all__ = ["FrameLineage", "from_explain", "from_polars", "is_plan", "read_explain", "read_frame"]

_as_path = lru_cache(maxsize=1)(Path)

_NO_PROJECT = Project()
_LIVE_STEP = Step("polars")
_LONGEST_TEXT = 50_000_000
_LONGEST_DERIVED_NAME = 80


def from_polars(frame: pl.LazyFrame | pl.DataFrame, target: str | None = None) -> LineageGraph:
    """The lineage of a query. No data is collected.

    The result is called `target`; else by the path of its lazy sink, the `destination_table` of a
    source, or a name derived from its sources' names.
    """
    if not isinstance(frame, pl.LazyFrame):
        raise LineageError(_not_lazy(frame))
    builder = _new_builder()
    sources = Sources(builder, None, None, {})
    readable, text = with_text(frame)
    found = however_deep(text, lambda: lineage_of(*plan_of(readable, text), sources, str, None))
    catalog = builder.catalog
    if target is None and found.sinks:
        outputs = [(catalog.at(path), relation) for path, relation in found.sinks]
    else:
        name = target or found.destination or _derived_name(sources.labels)
        outputs = [(_output(catalog, name), found.relation)]
    for entry, relation in outputs:
        _store(builder, entry, relation, _LIVE_STEP)
    return builder.finish()


def from_explain(text: str, schemas: Mapping[str, Any] | None = None, target: str = "result") -> LineageGraph:
    """The lineage of the text of `explain(optimized=False)`.

    `schemas` gives the columns of sources by name or path: each a list of names, or a mapping from
    names to Polars types.
    """
    builder = _new_builder()
    _read_text(text, builder, None, target, fields_by_name(schemas or {}))
    return builder.finish()


def read_frame(
    frame: pl.LazyFrame,
    builder: GraphBuilder,
    *,
    file: str | None = None,
    line: int | None = None,
    known: Mapping[str, Relation] | None = None,
    hidden_logic: HiddenLogic = str,
    revise: Callable[[PlanNode], None] | None = None,
) -> FrameLineage:
    """What `frame` computes, from the datasets of the builder's catalog. Nothing is stored.

    `known` holds the results that `mark_known` refers to. `hidden_logic` enters the fingerprint of
    whatever the plan does not show, such as a Python function. `revise` may change the plan first.
    """

    def read_plan(readable: pl.LazyFrame, text: str) -> FrameLineage:
        plan, schema = plan_of(readable, text)
        if revise:
            revise(plan)
        return lineage_of(plan, schema, Sources(builder, file, line, known or {}), hidden_logic, line)

    def read() -> FrameLineage:
        readable, text = with_text(frame)
        return however_deep(text, lambda: read_plan(readable, text))

    return read_despite_guesses(read)


def read_explain(text: str, builder: GraphBuilder, file: str | None, target: str) -> None:
    """Store the result of a saved plan as `target`."""
    _read_text(text, builder, file, target, {})


def _read_text(
    text: str, builder: GraphBuilder, file: str | None, target: str, schemas: Mapping[str, list[Field]]
) -> None:
    if not isinstance(text, str) or len(text) > _LONGEST_TEXT or not is_plan(text := _as_printed(text)):
        raise LineageError(
            f"This is not the text of a Polars plan of at most {_LONGEST_TEXT // 10**6} MB. "
            "Save what `LazyFrame.explain(optimized=False)` returns."
        )
    names = [field.name for fields in schemas.values() for field in fields]
    line = None if file is None else 1

    def read() -> list[Relation]:
        plan, sources = plan_of_text(text, names), Sources(builder, file, line, {})
        apply_schemas(plan, schemas, builder.catalog)
        queries = plan.inputs if type(plan) is Sink and len(plan.inputs) > 1 else [plan]
        return [lineage_of(query, None, sources, str, line).relation for query in queries]

    relations = however_deep(text, read)
    if is_optimized(text):
        relations = list(map(_as_optimized, relations))
    for number, relation in enumerate(relations, 1):
        name = target if number == 1 else f"{target}_{number}"
        _store(builder, _output(builder.catalog, name), relation, Step("polars", file, line))


def _as_optimized(relation: Relation) -> Relation:
    doubt = diagnostics.optimized_plan()
    return doubted_relation(relation, doubt)


def _as_printed(text: str) -> str:
    """The text without what saving or pasting adds: a BOM, CRLF, the heading of `print(lazy_frame)`."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return re.sub(r"\A\s*naive plan: .*\n", "\n", text, flags=re.IGNORECASE)


def _new_builder() -> GraphBuilder:
    """Files in the working directory are named relative to it."""
    return GraphBuilder(Catalog(_NO_PROJECT, _as_path(os.getcwd())))  # noqa: PTH109


def _output(catalog: Catalog, name: str) -> CatalogEntry:
    entry = catalog.named(name, declare=True)
    if not is_location(name) and len(entry.table) == 1 and entry.fields is None:
        catalog.set_kind(entry, "frame")
    return entry


def _store(builder: GraphBuilder, entry: CatalogEntry, relation: Relation, step: Step) -> None:
    """A query may read the dataset that it writes, whose other columns then have to stay."""
    before = entry.fields or ()
    builder.create(entry, relation, step)
    if entry.name in relation.rows.datasets:
        written = dict(relation.columns)
        builder.catalog.set_fields(
            entry, [*(entry.fields or ()), *(field for field in before if field.name not in written)]
        )


def _derived_name(labels: Iterable[str]) -> str:
    stem = "__".join(sorted({re.sub(r"\W+", "_", label) for label in labels})) or "literals"
    if len(stem) > _LONGEST_DERIVED_NAME:
        stem = f"{stem[:_LONGEST_DERIVED_NAME]}_{blake2b(stem.encode(), digest_size=4).hexdigest()}"
    return f"derived.lineage.public.{stem}__result"


def _not_lazy(frame: object) -> str:
    if isinstance(frame, pl.DataFrame):
        return (
            "A DataFrame does not remember how it was made. Pass the LazyFrame before `collect()`, "
            "or run the code inside `with lineagekit.trace():`."
        )
    return f"`from_polars` takes a Polars LazyFrame, not {type(frame).__name__}."
