"""The `lineageDetails` of an edge: its column mappings, its SQL, and in prose what has no field."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from lineagekit.export.catalogs.links import Link
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.escaping import markdown_code, markdown_text
from lineagekit.model.inputs import STAR

ColumnFqn = Callable[[str], str | None]
"""The FQN of an entity's column, or None if the entity lacks it."""

_ROW_PHRASES = {"filter": "filtered by", "join": "joined on", "group_by": "grouped by", "sort": "sorted by"}
_BETWEEN_STATEMENTS = ";\n\n"
_WRITTEN_BY = re.compile(r"^- Written by (.*)\.$", re.MULTILINE)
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


def count_statements(details: Json) -> int:
    sql = details.get("sqlQuery")
    return len(sql.split(_BETWEEN_STATEMENTS)) if sql else 0


def writing_files(details: Json) -> set[str]:
    """The files that the description of an edge of ours names, each as Markdown."""
    lines = _WRITTEN_BY.findall(details.get("description") or "")
    return {file for line in lines for file in _CODE.findall(line)}


def written_by_any(details: Json, files: frozenset[str]) -> bool:
    return not writing_files(details).isdisjoint(_as_markdown(files))


@lru_cache(maxsize=4)
def _as_markdown(files: frozenset[str]) -> frozenset[str]:
    return frozenset(map(markdown_code, files))


def _mappings(links: Sequence[Link], source_column: ColumnFqn, target_column: ColumnFqn) -> list[Json]:
    mappings: dict[str, Json] = {}
    for column, inputs in (feed for link in links for feed in link.feeds):
        sources = {fqn for edge in inputs if edge.column != STAR and (fqn := source_column(edge.column))}
        if sources and column.name != STAR and (target := target_column(column.name)):
            mapping = mappings.setdefault(target, {"fromColumns": [], "toColumn": target})
            mapping["fromColumns"] = sorted(sources.union(mapping["fromColumns"]))
            if column.expression:
                mapping["function"] = column.expression
    return list(mappings.values())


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
