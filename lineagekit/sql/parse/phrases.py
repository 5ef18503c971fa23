"""Regular expressions over a statement's words.

They see its tokens in upper case, each followed by a space, with `'` for a string and `_` for a quoted name.
"""

import re
from bisect import bisect_left
from collections.abc import Callable
from itertools import accumulate

from sqlglot import Token, TokenType

from lineagekit.sql.dialects import Dialect, tools_for
from lineagekit.sql.parse.tokens import TokenSpan

NAME = r"[\w#@$]+(?: \. [\w$]+)*"
LITERAL = r"(?:'|(?:- )?\d[\d.]*|NULL|TRUE|FALSE)"
_FLAT = r"\((?:[^()]++)\)"
BRACKETS = rf"\((?:[^()]++|\((?:[^()]++|\((?:[^()]++|{_FLAT})*+\))*+\))*+\)"
"""A pair of brackets and what they hold, up to four deep."""

_GROUP = re.compile(r"(?P<as_name>name:)?\\(?P<number>\d)")


def wording(span: TokenSpan) -> str:
    return "".join(_words(span))


def _words(span: TokenSpan) -> list[str]:
    return [
        (span.word(index) or ("_" if token.token_type is TokenType.IDENTIFIER else "'")) + " "
        for index, token in enumerate(span.tokens)
    ]


def replaced(
    span: TokenSpan, dialect: Dialect, pattern: str, new: str, applies: Callable[[int], bool]
) -> TokenSpan:
    r"""`span` with `new` for each run of whole tokens that matches, if it `applies` to the run's first index.

    In `new`, `\1` stands for the tokens of a group, and `name:\1` for one name that is made of them.
    """
    words = _words(span)
    starts = [0, *accumulate(map(len, words))]
    tokens: list[Token] = []
    done = 0
    for found in re.finditer(rf"(?<![^ ])(?<!\. )(?:{pattern})(?= )", "".join(words)):
        start = bisect_left(starts, found.start())
        if starts[start] != found.start() or not applies(start):
            continue
        tokens += span.tokens[done:start]
        for piece in new.split():
            tokens += _tokens_for(piece, found, span, starts, dialect)
        done = bisect_left(starts, found.end())
    return span._replace(tokens=tokens + span.tokens[done:]) if done else span


def _tokens_for(
    piece: str, found: re.Match[str], span: TokenSpan, starts: list[int], dialect: Dialect
) -> list[Token]:
    group = _GROUP.fullmatch(piece)
    start, end = (bisect_left(starts, edge) for edge in found.span(int(group["number"]) if group else 0))
    part = span.part(start, end)
    if group and not group["as_name"]:
        return part.tokens
    if group:
        return part.replacing(0, part.size, (TokenType.IDENTIFIER, part.text)).tokens
    made = tools_for(dialect).tokenizer.tokenize(found.expand(piece))
    return part.replacing(0, part.size, *[(token.token_type, token.text) for token in made]).tokens
