"""Choosing the view of a LazyFrame's plan that can be read: the typed one, else the text."""

import sys
from collections.abc import Callable
from threading import RLock
from typing import TypeVar

import polars as pl

from lineagekit.frames.plan.explain.file_schemas import add_schema
from lineagekit.frames.plan.explain.plans import RESOLVER, parse_plan
from lineagekit.frames.plan.explain.scanner import PlanTextError
from lineagekit.frames.plan.native import plans
from lineagekit.frames.plan.native.lakehouse import DATASET_SCAN, with_tables_marked
from lineagekit.frames.plan.nodes import PlanNode, Schema, sources_of
from lineagekit.model.errors import LineageError
from lineagekit.model.secrets.text import text_without_secrets

T = TypeVar("T")

_CALLS_PER_LEVEL = 6
_LEVELS_THAT_FIT = 80
_MOST_LEVELS = 10_000
_RAISED_LIMIT = RLock()


def however_deep(text: str, read: Callable[[], T]) -> T:
    """Call `read`, which recurses over the plan that is printed as `text`.

    The room is made beforehand, because Polars panics if the limit is reached while it builds a schema.
    """
    # Each step takes a line, and each function a bracket.
    levels = text.count("\n") + text.count("(")
    if levels <= _LEVELS_THAT_FIT:
        return read()
    with _RAISED_LIMIT:
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + _CALLS_PER_LEVEL * min(levels, _MOST_LEVELS))
        try:
            return read()
        except RecursionError:
            raise LineageError(
                f"The query is nested more than {_MOST_LEVELS:,} deep. Split it into several steps."
            ) from None
        finally:
            sys.setrecursionlimit(limit)


_ERRORS_OF_PLANNING = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)


def with_text(frame: pl.LazyFrame) -> tuple[pl.LazyFrame, str]:
    """The frame to read, in which placeholders replace Delta and Iceberg scans if they can, and its text."""
    try:
        text = plans.text_of(frame)
        if DATASET_SCAN in text and (marked := with_tables_marked(frame)) is not None:
            return marked, plans.text_of(marked)
    except _ERRORS_OF_PLANNING as error:
        raise _cannot_plan(error) from None
    return frame, text


def plan_of(frame: pl.LazyFrame, text: str) -> tuple[PlanNode, Schema | None]:
    """The plan of what `with_text` gives, and the schema of its result where Polars gives it."""
    try:
        if DATASET_SCAN not in text and RESOLVER not in text and plans.knows_this_polars():
            return plans.typed_plan(frame, text)
        schema = None if text.startswith("SINK") else frame.collect_schema()
    except _ERRORS_OF_PLANNING as error:
        raise _cannot_plan(error) from None
    plan = plan_of_text(text, list(schema or ()))
    for source in sources_of(plan):
        add_schema(source)
    return plan, schema


def _cannot_plan(error: BaseException) -> LineageError:
    cause = text_without_secrets(str(error).partition("\n\n")[0].strip())
    return LineageError(f"Polars cannot plan this query: {cause}")


def plan_of_text(text: str, names: list[str]) -> PlanNode:
    try:
        return parse_plan(text, names)
    except PlanTextError as error:
        line = text.count("\n", 0, error.position) + 1
        raise LineageError(
            f"The plan cannot be read: expected {error.expected} on line {line}. "
            "Save the whole text of `explain(optimized=False)`."
        ) from None
