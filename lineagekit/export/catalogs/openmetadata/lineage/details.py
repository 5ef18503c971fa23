"""The `lineageDetails` of an edge: its column mappings, its SQL, and in prose what has no field."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from lineagekit.export.catalogs.links import Link
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.record import mark_of
from lineagekit.export.escaping import markdown_code, markdown_text
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.derivation import worked_out
from lineagekit.model.inputs import STAR

ColumnFqn = Callable[[str], str | None]
"""The FQN of an entity's column, or None if the entity lacks it."""

_ROW_PHRASES = {"filter": "filtered by", "join": "joined on", "group_by": "grouped by", "sort": "sorted by"}
_BETWEEN_STATEMENTS = ";\n\n"
_BEFORE_INPUTS = "\n-- from "
_BARE_NAME = re.compile(r"(?<![\w.])\w+")
_WRITTEN_BY = re.compile(r"^- Written by (.*)\.$", re.MULTILINE)
_OUR_LINE = re.compile(
    r"- (Rows are|From the|Declared by|Inferred,|Unknown,|What decides|Through temporary|Written by"
    r"|[a-z\\-]+\\?:) "
)
_CODE = re.compile(r"<code>.*?</code>|`[^`]*`")


def lineage_details(links: Sequence[Link], source_column: ColumnFqn, target_column: ColumnFqn) -> Json:
    """The details of the one edge that stands for `links`, all between the same two entities."""
    details: Json = {
        "source": "PipelineLineage",
        "columnsLineage": _mappings(links, source_column, target_column),
    }
    if statements := _statements(links):
        details["sqlQuery"] = _BETWEEN_STATEMENTS.join(statements)
    if lines := dict.fromkeys(line for link in links for line in _description(link)):
        details["description"] = "\n".join(f"- {line}" for line in lines)
    if detour := dict.fromkeys(hop for link in links for hop in link.detour):
        details["tempLineageTables"] = [{"fromEntity": read, "toEntity": written} for read, written in detour]
    return details


def _statements(links: Sequence[Link]) -> list[str]:
    distinct = dict.fromkeys(step.sql.strip() for link in links for step in link.steps if step.sql)
    return [sql.removesuffix(";") for sql in distinct]


class Code(NamedTuple):
    """What an edge came from."""

    sql: str = ""
    """Its mark."""
    statements: int = 0
    files: frozenset[str] = frozenset()
    """Each as Markdown."""

    def is_in_any(self, files: frozenset[str]) -> bool:
        return not self.files.isdisjoint(_as_markdown(files))


def code_of(details: Json) -> Code:
    """Of details that we made."""
    sql, lines = details.get("sqlQuery"), _WRITTEN_BY.findall(details.get("description") or "")
    files = frozenset(file for line in lines for file in _CODE.findall(line))
    return Code(mark_of(sql), len(sql.split(_BETWEEN_STATEMENTS)), files) if sql else Code(files=files)


def is_our_description(text: str | None) -> bool:
    return all(map(_OUR_LINE.match, (text or "").splitlines()))


@lru_cache(maxsize=4)
def _as_markdown(files: frozenset[str]) -> frozenset[str]:
    return frozenset(map(markdown_code, files))


def _mappings(links: Sequence[Link], source_column: ColumnFqn, target_column: ColumnFqn) -> list[Json]:
    mappings: dict[str, Json] = {}
    for dataset, (column, inputs) in ((link.target, feed) for link in links for feed in link.feeds):
        sources = {fqn for edge in inputs if edge.column != STAR and (fqn := source_column(edge.column))}
        if sources and column.name != STAR and (target := target_column(column.name)):
            mapping = mappings.setdefault(target, {"fromColumns": [], "toColumn": target})
            mapping["fromColumns"] = sorted(sources.union(mapping["fromColumns"]))
            if column.expression:
                mapping["function"] = _function(dataset, column)
    return list(mappings.values())


def _function(dataset: Dataset, column: Column) -> str:
    """The catalog shows it beside one source, far from the aliases and CTEs that its names come from."""
    expression = column.expression or ""
    steps = "".join(f"\n-- {line}" for line in worked_out(dataset, column))
    datasets = {edge.dataset for edge in column.inputs}
    bare = {name.lower() for name in _BARE_NAME.findall(expression)}
    if not steps and len(datasets) == 1 and all(edge.column.lower() in bare for edge in column.inputs):
        return expression
    names = dict.fromkeys(f"{edge.dataset}.{edge.column}" for edge in column.inputs)
    return f"{expression}{_BEFORE_INPUTS}{', '.join(names)}{steps}"


def formula_in(function: str) -> str:
    return function.partition(_BEFORE_INPUTS)[0]


def _description(link: Link) -> Iterator[str]:
    yield from _row_inputs(link)
    yield from _join_sides(link)
    if declared := [feed.column.name for feed in link.feeds if feed.column.declared]:
        yield f"Declared by the project, not read from code: {_listed(declared)}."
    if doubts := list(_doubts(link)):
        yield from doubts
        for found in link.diagnostics:
            yield markdown_text(f"{found.code}: {found.message}")
    yield from _route(link)


def _row_inputs(link: Link) -> Iterator[str]:
    for kind, phrase in _ROW_PHRASES.items():
        if names := [edge.column for edge in link.row_inputs if edge.kind == kind]:
            yield f"Rows are {phrase} {_listed(names)}."


def _join_sides(link: Link) -> Iterator[str]:
    inputs = [edge for feed in link.feeds for edge in feed.inputs]
    for side in ("left", "right"):
        if names := [edge.column for edge in inputs if edge.side == side]:
            yield f"From the {side} side of a join: {_listed(names)}."


def _route(link: Link) -> Iterator[str]:
    if link.detour:
        temporaries = [written for _, written in link.detour if written != link.target.name]
        yield f"Through temporary tables: {_listed(temporaries)}."
    # No line numbers: every edit above a statement would rewrite its edges.
    if files := [step.file for step in link.steps if step.file]:
        yield f"Written by {_listed(files)}."


def _doubts(link: Link) -> Iterator[str]:
    target = link.target
    if inferred := [feed.column.name for feed in link.feeds if feed.column.confidence == "inferred"]:
        yield f"Inferred, so every candidate is listed: {_listed(inferred)}."
    if unknown := [column.name for column in target.columns if column.confidence == "unknown"]:
        yield f"Unknown, so inputs may be missing: {_listed(unknown)}."
    if target.row_confidence != "exact":
        yield f"What decides the rows is {target.row_confidence}."


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(markdown_code, dict.fromkeys(names)))
