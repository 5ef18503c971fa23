"""The cells of a Databricks notebook that was exported as SQL."""

import re

from lineagekit.sql.dialects import Dialect

_BETWEEN_CELLS = re.compile(r"^-- COMMAND -{3,}[ \t]*$", re.MULTILINE)
_MAGIC_PREFIX = re.compile(r"^-- MAGIC ?", re.MULTILINE)
_MAGIC_COMMAND = re.compile(
    r"(?P<above>(?:[ \t]*+(?:--(?! MAGIC).*+|-- MAGIC[ \t]*+)?\n)*+)"
    r"(?P<prefix>-- MAGIC)?[ \t]*+%(?P<language>[a-z][\w-]*+)"
)
_PROGRAMS = ("python", "py", "scala", "r")


def as_notebook_sends(text: str, dialect: Dialect) -> str:
    if "-- COMMAND" not in text and "%" not in text:
        return text
    return ";".join(map(_as_sql, _BETWEEN_CELLS.split(text)))


def _as_sql(cell: str) -> str:
    magic = _MAGIC_COMMAND.match(cell)
    if not magic:
        return cell
    language, body = magic["language"], cell[magic.end() :]
    if language == "sql":
        return magic["above"] + _MAGIC_PREFIX.sub("", body)
    # What is left of a program's cell is reported, as the program may move data.
    marker = f"%{language};" if language in _PROGRAMS else ""
    return magic["above"] + marker + (body[body.find("\n") :] if _goes_on(magic, body) else _blank(body))


def _goes_on(magic: re.Match[str], body: str) -> bool:
    """The lines that start with MAGIC are comments, so any others after them are still SQL."""
    return bool(magic["prefix"]) and "\n" in body


def _blank(text: str) -> str:
    return "\n" * text.count("\n")
