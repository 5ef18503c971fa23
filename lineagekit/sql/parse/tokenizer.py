"""Text to tokens: what only a client program understands is taken out, and the limits are held."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import TokenType
from sqlglot.errors import TokenError

from lineagekit.sql.dialects import Dialect, tools_for
from lineagekit.sql.parse.tokens import TokenSpan

MAX_CHARACTERS = 20_000_000
MAX_NESTING = 100
_MOST_RETRIES = 20
_MOST_SUBSCRIPTS = 12
"""The time that sqlglot takes for `a[1][2]...` doubles with each subscript."""
_SURELY_SHALLOW = 1_000
"""So few tokens cannot fill the stack, whatever they are."""

_DELIMITER = re.compile(r"^[ \t]*DELIMITER[ \t]+(\S+)[ \t]*$", re.IGNORECASE | re.MULTILINE)
_VERSIONED = re.compile(r"/\*!\d{5,6}((?:[^*/]|\*(?!/)|/(?!\*!))*+)\*/")
"""mysqldump puts views and triggers in comments that only MySQL runs."""
_COPIED_ROWS = re.compile(r"(?<=stdin;)\n(?:.*\n)*?\\\.$", re.IGNORECASE | re.MULTILINE)
_PSQL_COPY = re.compile(r"^[ \t]*\\(copy\b.*?);?$", re.IGNORECASE | re.MULTILINE)
_LONE_SLASH = re.compile(r"^[ \t]*/[ \t]*$", re.MULTILINE)
_PSQL = r"\\[a-z!?].*"
_CLIENT_LINES = {
    family: re.compile(rf"^[ \t]*(?:{pattern})$", re.IGNORECASE | re.MULTILINE)
    for family, pattern in {
        "postgres": _PSQL,
        "redshift": _PSQL,
        "duckdb": r"\.(?:mode|headers?|timer|echo|print|output|once|bail|open|exit|quit)(?: [^(\n]*)?",
        "snowflake": r"!(?:set|define|print|spool)\b.*",
        "tsql": r":(?:setvar|on error|connect)\b.*",
        "oracle": r"(?:prompt|rem|remark|spool|whenever (?:sql|os)error|show errors?|undefine)(?:[ \t].*)?"
        r"|set[ \t]+(?:serveroutput|define|echo|feedback|verify|timing"
        r"|linesize|pagesize|heading|termout)[ \t]+\w.*",
    }.items()
}
_END_OF_STATEMENT = re.compile(r";[ \t]*$|^[ \t]*GO[ \t]*$", re.IGNORECASE | re.MULTILINE)
_STEPS = {
    **dict.fromkeys([TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE], 1),
    **dict.fromkeys([TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END], -1),
    **dict.fromkeys([TokenType.NOT, TokenType.DASH, TokenType.PLUS, TokenType.TILDE], 0),
}
"""How a token changes the depth. Those of 0 nest only when several are in a row."""


class Unclosed(NamedTuple):
    """A statement with a quote or comment that never ends; `span` holds the tokens before it."""

    span: TokenSpan
    line: int


def tokenized(text: str, dialect: Dialect, first_line: int) -> Iterator[TokenSpan | Unclosed]:
    """The whole of `text` as one span, unless a part of it cannot be made into tokens."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = _without_client_commands(text.removeprefix("\ufeff"), dialect)
    offset = first_line - 1
    for _ in range(_MOST_RETRIES):
        tokenizer = tools_for(dialect).tokenizer
        try:
            tokens = tokenizer.tokenize(text)
        except TokenError:
            read = TokenSpan(list(tokenizer.tokens), text, offset)
        else:
            # The tokenizer outlives the script, and would keep its tokens.
            tokenizer.tokenize("")
            yield TokenSpan(tokens, text, offset)
            return
        ends = [place for place, token in enumerate(read.tokens) if token.token_type is TokenType.SEMICOLON]
        whole = ends[-1] + 1 if ends else 0
        stop = read.tokens[-1].end + 1 if read.tokens else 0
        stop += len(text[stop:]) - len(text[stop:].lstrip())
        yield read.part(0, whole)
        yield Unclosed(read.part(whole), offset + text.count("\n", 0, stop) + 1)
        resumed = _END_OF_STATEMENT.search(text, stop)
        if not resumed:
            return
        text, offset = text[resumed.end() :], offset + text.count("\n", 0, resumed.end())
    yield Unclosed(TokenSpan([], text, offset), offset + 1)


def _without_client_commands(text: str, dialect: Dialect) -> str:
    """`text` with the same lines, but none that psql, SQL*Plus or the like would keep from the database."""
    if dialect.family == "mysql":
        return _with_semicolons(_VERSIONED.sub(r" \1 ", text))
    if dialect.family in ("postgres", "redshift"):
        if "\\" not in text:
            return text
        if "\n\\." in text:
            text = _COPIED_ROWS.sub(lambda found: "\n" * found[0].count("\n"), text)
        text = _PSQL_COPY.sub(r"\1;", text)
    elif dialect.family == "duckdb" and "\n." not in text and not text.startswith("."):
        return text
    elif dialect.family == "oracle":
        text = _LONE_SLASH.sub(";", text)
    pattern = _CLIENT_LINES.get(dialect.family)
    return pattern.sub("", text) if pattern else text


def _with_semicolons(text: str) -> str:
    first, *rest = _DELIMITER.split(text)
    pieces = [first]
    for delimiter, piece in zip(rest[::2], rest[1::2], strict=True):
        ending = re.compile(rf"{re.escape(delimiter)}(?=[ \t]*(?:$|--))", re.MULTILINE)
        pieces.append(ending.sub(";", piece))
    return "".join(pieces)


def is_too_deep(span: TokenSpan) -> bool:
    """Whether parsing might take for ever, or overflow the stack and so end the process."""
    text = span.text
    if (
        span.size < _SURELY_SHALLOW
        and text.count("(") + ("{" in text and text.count("{")) <= MAX_NESTING
        and ("[" not in text or text.count("[") <= _MOST_SUBSCRIPTS)
    ):
        return False
    depth = run = subscripts = 0
    before = None
    for token in span.tokens:
        step = _STEPS.get(token.token_type)
        if step is None:
            run, before = 0, None
            continue
        if token.token_type is TokenType.L_BRACKET:
            subscripts = subscripts + 1 if before is TokenType.R_BRACKET else 0
        depth, run, before = depth + step, 0 if step else run + 1, token.token_type
        if depth + run > MAX_NESTING or subscripts > _MOST_SUBSCRIPTS:
            return True
    return False
