"""A document in another format."""

import json
from typing import Any, Literal

from fastapi import Response

from lineagekit.export.catalogs.openlineage.events import openlineage_events
from lineagekit.export.catalogs.openmetadata.offline import offline_requests
from lineagekit.export.reports.markdown import markdown_report
from lineagekit.model.document import LineageDocument, json_pieces

ExportFormat = Literal["json", "markdown", "openmetadata", "openlineage"]

JSON, MARKDOWN = "application/json", "text/markdown"
JSON_OR_MARKDOWN: dict[int | str, dict[str, Any]] = {200: {"content": {JSON: {}, MARKDOWN: {}}}}


def exported(document: LineageDocument, format_: ExportFormat) -> Response:
    match format_:
        case "json":
            return Response("".join(json_pieces(document)), media_type=JSON)
        case "markdown":
            return Response(markdown_report(document), media_type=MARKDOWN)
        case "openmetadata":
            return Response(json.dumps(offline_requests(document)), media_type=JSON)
        case "openlineage":
            return Response(json.dumps(openlineage_events(document)), media_type=JSON)
