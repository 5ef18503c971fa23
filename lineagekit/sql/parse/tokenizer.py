"""Text to tokens, and the limits on how much of them is read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import TokenType
from sqlglot.errors import TokenError

from lineagekit.sql.dialects import Dialect, tools_for
from lineagekit.sql.parse.clients.scanner import Scanner
from lineagekit.sql.parse.clients.table import without_client_commands
from lineagekit.sql.parse.tokens import TokenSpan

MAX_CHARACTERS = 20_000_000
MAX_NESTING = 100
_MOST_RETRIES = 20
_MOST_SUBSCRIPTS = 12
"""The time that sqlglot takes for `a[1][2]...` doubles with each subscript."""
_SURELY_SHALLOW = 1_000
"""So few tokens cannot fill the stack, whatever they are."""

_END_OF_STATEMENT = re.compile(r";[ \t]*$|^[ \t]*GO[ \t]*$", re.IGNORECASE | re.MULTILINE)
_CROWDED_PARAMETER = r"(?<![\w$])\$\d++(?=[^\s$]++\$),?"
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
    text = without_client_commands(text.removeprefix("\ufeff"), dialect)
    if "$" in text:
        text = _with_parameters_apart(text, dialect)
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
        finished, unclosed, position = _until_unclosed(read)
        yield finished
        yield unclosed
        resumed = _END_OF_STATEMENT.search(text, position)
        if not resumed:
            return
        offset += text.count("\n", 0, resumed.end())
        text = text[resumed.end() :]
    yield Unclosed(TokenSpan([], text, offset), offset + 1)


def _with_parameters_apart(text: str, dialect: Dialect) -> str:
    """sqlglot takes the `$1,$` of `($1,$2)` for the start of a quoted string, unless it holds a space."""
    if not dialect.tokenizer.HEREDOC_STRINGS or not re.search(_CROWDED_PARAMETER, text):
        return text
    scanner = Scanner(text, dialect)
    for found in scanner.marks(_CROWDED_PARAMETER):
        scanner.replace(found.end(), found[0] + " ")
    return scanner.result()


def _until_unclosed(read: TokenSpan) -> tuple[TokenSpan, Unclosed, int]:
    """Of the tokens before an error: the whole statements, the unfinished one, and the error's position."""
    whole = read.size
    while whole and read.type_at(whole - 1) is not TokenType.SEMICOLON:
        whole -= 1
    after_last_token = read.tokens[-1].end + 1 if read.tokens else 0
    position = len(read.source) - len(read.source[after_last_token:].lstrip())
    line = read.offset + read.source.count("\n", 0, position) + 1
    return read.part(0, whole), Unclosed(read.part(whole), line), position


def is_too_deep(span: TokenSpan) -> bool:
    """Whether parsing might take for ever, or overflow the stack and so end the process."""
    if _is_surely_shallow(span):
        return False
    depth = signs = subscripts = 0
    before = None
    for token in span.tokens:
        step = _STEPS.get(token.token_type)
        if step is None:
            signs, before = 0, None
            continue
        if token.token_type is TokenType.L_BRACKET:
            subscripts = subscripts + 1 if before is TokenType.R_BRACKET else 0
        depth += step
        signs = 0 if step else signs + 1
        before = token.token_type
        if depth + signs > MAX_NESTING or subscripts > _MOST_SUBSCRIPTS:
            return True
    return False


def _is_surely_shallow(span: TokenSpan) -> bool:
    """Counting characters is many times faster than looking at each token."""
    if span.size >= _SURELY_SHALLOW:
        return False
    text = span.text
    return text.count("(") + text.count("{") <= MAX_NESTING and text.count("[") <= _MOST_SUBSCRIPTS
