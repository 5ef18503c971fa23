"""Taking out of a script what only psql, SQL*Plus or the like understands."""

import re

from lineagekit.sql.dialects.clients import Client

_BY_LINE = re.IGNORECASE | re.MULTILINE
_DELIMITER = re.compile(r"^[ \t]*DELIMITER[ \t]+(\S+)[ \t]*$", _BY_LINE)
_VERSIONED = re.compile(r"/\*!\d{5,6}((?:[^*/]|\*(?!/)|/(?!\*!))*+)\*/")
_COPIED_ROWS = re.compile(r"(?<=stdin;)\n(?:.*\n)*?\\\.$", _BY_LINE)
_CLIENT_COPY = re.compile(r"^[ \t]*\\(copy\b.*?);?$", _BY_LINE)
_LONE_SLASH = re.compile(r"^[ \t]*/[ \t]*$", _BY_LINE)


def without_client_commands(text: str, client: Client) -> str:
    """`text` as the database would get it, with each statement still on its line."""
    if client.telltale not in f"\n{text}":
        return text
    if client.runs_versioned_comments:
        text = _VERSIONED.sub(r" \1 ", text)
    if client.has_delimiter_command:
        text = _with_semicolons(text)
    if client.copies_rows:
        text = _with_plain_copies(text)
    if client.slash_ends_statement:
        text = _LONE_SLASH.sub(";", text)
    if client.commands:
        text = re.sub(rf"^[ \t]*(?:{client.commands})$", "", text, flags=_BY_LINE)
    return text


def _with_semicolons(text: str) -> str:
    first, *rest = _DELIMITER.split(text)
    pieces = [first]
    for delimiter, piece in zip(rest[::2], rest[1::2], strict=True):
        ending = re.compile(rf"{re.escape(delimiter)}(?=[ \t]*(?:$|--))", re.MULTILINE)
        pieces.append(ending.sub(";", piece))
    return "".join(pieces)


def _with_plain_copies(text: str) -> str:
    if "\n\\." in text:
        text = _COPIED_ROWS.sub(lambda rows: "\n" * rows[0].count("\n"), text)
    return _CLIENT_COPY.sub(r"\1;", text)
