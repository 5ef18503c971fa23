"""Printing a document in the format that was asked for."""

from pathlib import Path

from lineagekit.cli.listing import table_lines
from lineagekit.cli.options import FormatName
from lineagekit.cli.printing import print_lines, print_result
from lineagekit.model.document import LineageDocument, json_pieces


def print_document(document: LineageDocument, format_: FormatName, templates: Path | None = None) -> None:
    if format_ == FormatName.table:
        print_lines(table_lines(document))
    elif format_ == FormatName.json:
        print_result(json_pieces(document))
    else:
        _print_export(document, format_, templates)


def _print_export(document: LineageDocument, format_: FormatName, templates: Path | None) -> None:
    # The two usual formats need none of these.
    from lineagekit.export.catalogs.openlineage.events import openlineage_events
    from lineagekit.export.catalogs.openmetadata.offline import offline_requests
    from lineagekit.export.reports.diagrams import whole_diagram
    from lineagekit.export.reports.docs_folder import json_text
    from lineagekit.export.reports.edges_csv import csv_pieces
    from lineagekit.export.reports.markdown import markdown_report

    match format_:
        case FormatName.csv:
            print_result(csv_pieces(document))
        case FormatName.markdown:
            print_result(markdown_report(document, templates))
        case FormatName.mermaid:
            mermaid, left_out = whole_diagram(document.datasets)
            print_result([mermaid or "flowchart LR", f"\n  %% {left_out}\n" if left_out else "\n"])
        case FormatName.openmetadata:
            print_result(json_text(offline_requests(document)))
        case FormatName.openlineage:
            print_result(json_text(openlineage_events(document)))
