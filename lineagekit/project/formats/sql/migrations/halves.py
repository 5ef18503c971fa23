"""The part of a migration that runs on the way up, as its tool's comments mark it."""

import re

from lineagekit.model.wording import words

_FLAGS = re.IGNORECASE | re.MULTILINE
_COMMENT = r"^[ \t]*(?:--|#)[- \t]*"
_MARK = re.compile(
    rf"{_COMMENT}(?:"
    r"(?:\+goose |\+migrate |migrate:)[ \t]*(?P<half>up|down)\b.*"  # goose, sql-migrate, dbmate
    r"|!(?P<play>ups|downs)\b.*"
    r"|//[ \t]*@(?P<mybatis>undo)\b.*"
    r"|create above / drop (?P<tern>below).*"
    r")$",
    _FLAGS,
)
_END_OF_STATEMENT = re.compile(rf"{_COMMENT}\+(?:goose|migrate)[ \t]+StatementEnd\b", _FLAGS)
_DOWN = words("down downs undo below")
_NODE_DOWN = re.compile(rf"{_COMMENT}up migration\s*$.*?({_COMMENT}down migration\s*$)", _FLAGS | re.DOTALL)
_LIQUIBASE = re.compile(r"\s*--[ \t]*liquibase formatted sql", _FLAGS)
_CHANGESET = re.compile(r"^[ \t]*--[ \t]*changeset\b(.*)$", _FLAGS)
_DELIMITER = re.compile(r"""\bendDelimiter:["']?(?:\\r|\\n|\\s[*+]?)*([^\s"'\\]+)""", _FLAGS)
_IGNORED = re.compile(r"\bignore:true\b", _FLAGS)
_IGNORED_LINES = re.compile(r"^--[ \t]*ignoreLines:start\b.*?^--[ \t]*ignoreLines:end\b", _FLAGS | re.DOTALL)


def is_liquibase(text: str) -> bool:
    return bool(_LIQUIBASE.match(text))


def is_marked(text: str) -> bool:
    return is_liquibase(text) or bool(_MARK.search(text))


def up_half(text: str, *, is_migration: bool) -> str:
    """The rest becomes empty lines, so that each statement keeps its line."""
    if is_liquibase(text):
        return _changesets(_IGNORED_LINES.sub(lambda found: _blank(found[0]), text))
    # node-pg-migrate marks the halves with plain words, which mean this only in a migration.
    if is_migration and (found := _NODE_DOWN.search(text)):
        return text[: found.start(1)]
    text = _END_OF_STATEMENT.sub(";", text)
    pieces, start, is_up = [], 0, True
    for mark in _MARK.finditer(text):
        piece = text[start : mark.start()]
        pieces.append(piece if is_up else _blank(piece))
        start, is_up = mark.end(), mark[mark.lastindex or 0].lower() not in _DOWN
    return "".join([*pieces, text[start:] if is_up else _blank(text[start:])])


def _changesets(text: str) -> str:
    """A changeset's last statement needs no semicolon, and it may name a delimiter of its own."""
    pieces = _CHANGESET.split(text)
    kept = pieces[:1]
    for options, body in zip(pieces[1::2], pieces[2::2], strict=True):
        if _IGNORED.search(options):
            kept.append(_blank(body))
        elif (delimiter := _DELIMITER.search(options)) and delimiter[1].upper() not in (";", "/", "GO"):
            kept.append(";" + re.sub(rf"(?m)(?<!\w){re.escape(delimiter[1])}[ \t]*$", ";", body))
        else:
            kept.append(f";{body}")
    return "".join(kept)


def _blank(text: str) -> str:
    return "\n" * text.count("\n")
