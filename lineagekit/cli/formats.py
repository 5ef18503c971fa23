"""Printing a document in the format that was asked for."""

from pathlib import Path

from lineagekit.cli.listing import table_lines
from lineagekit.cli.options import TABLE, FormatName
from lineagekit.cli.printing import print_lines, print_result
from lineagekit.export.formats import EXPORTERS
from lineagekit.model.document import LineageDocument


def print_document(document: LineageDocument, format_: FormatName, templates: Path | None = None) -> None:
    if format_ == TABLE:
        print_lines(table_lines(document))
    else:
        print_result(EXPORTERS[format_].write(document, templates))
