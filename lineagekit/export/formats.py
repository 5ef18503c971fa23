"""The formats in which a document can be given. The commands and the service both take them from here.

Each imports its exporter only when it is used, so that a command pays for no other.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from lineagekit.model.document import LineageDocument

JSON, MARKDOWN = "application/json", "text/markdown"


class Exporter(NamedTuple):
    write: Callable[["LineageDocument", Path | None], Iterable[str]]
    """Gives the text in pieces. The path is the folder of the user's own templates."""
    media_type: str | None = None
    """None for a format that the service does not offer."""


def _json_text(value: object) -> Iterator[str]:
    yield from json.JSONEncoder(indent=2, ensure_ascii=False).iterencode(value)
    yield "\n"


def _json(document: "LineageDocument", templates: Path | None) -> Iterable[str]:
    from lineagekit.model.document import json_pieces

    return json_pieces(document)


def _csv(document: "LineageDocument", templates: Path | None) -> Iterable[str]:
    from lineagekit.export.reports.edges_csv import csv_pieces

    return csv_pieces(document)


def _markdown(document: "LineageDocument", templates: Path | None) -> Iterable[str]:
    from lineagekit.export.reports.markdown import markdown_report

    return [markdown_report(document, templates)]


def _mermaid(document: "LineageDocument", templates: Path | None) -> Iterable[str]:
    from lineagekit.export.reports.diagrams import whole_diagram

    diagram, left_out = whole_diagram(document.datasets)
    return [diagram or "flowchart LR", f"\n  %% {left_out}\n" if left_out else "\n"]


def _openmetadata(document: "LineageDocument", templates: Path | None) -> Iterable[str]:
    from lineagekit.export.catalogs.openmetadata.offline import offline_requests
    from lineagekit.model.io.json_layout import line_pieces, object_pieces, one_line

    return object_pieces(
        (key, line_pieces(value) if key == "requests" else [one_line(value)])
        for key, value in offline_requests(document).items()
    )


def _openlineage(document: "LineageDocument", templates: Path | None) -> Iterable[str]:
    from lineagekit.export.catalogs.openlineage.events import openlineage_events

    return _json_text(openlineage_events(document))


EXPORTERS = {
    "json": Exporter(_json, JSON),
    "csv": Exporter(_csv),
    "markdown": Exporter(_markdown, MARKDOWN),
    "mermaid": Exporter(_mermaid),
    "openmetadata": Exporter(_openmetadata, JSON),
    "openlineage": Exporter(_openlineage, JSON),
}
