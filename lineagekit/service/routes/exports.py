"""A document in another format."""

from typing import TYPE_CHECKING, Any, Literal

from fastapi import Response

from lineagekit.export.formats import EXPORTERS, JSON, MARKDOWN
from lineagekit.model.document import LineageDocument

if TYPE_CHECKING:
    ExportFormat = str
else:
    ExportFormat = Literal[tuple(name for name, exporter in EXPORTERS.items() if exporter.media_type)]

JSON_OR_MARKDOWN: dict[int | str, dict[str, Any]] = {200: {"content": {JSON: {}, MARKDOWN: {}}}}


def exported(document: LineageDocument, format_: ExportFormat) -> Response:
    exporter = EXPORTERS[format_]
    return Response("".join(exporter.write(document, None)), media_type=exporter.media_type)
