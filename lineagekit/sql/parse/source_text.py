"""The text of a select item as the user wrote it, which sqlglot's tree does not keep."""

from bisect import bisect_left
from itertools import pairwise
from operator import attrgetter

from sqlglot import TokenType, exp

from lineagekit.sql.parse.tokens import TokenSpan

_START = attrgetter("start")
_DEPTHS = {
    **dict.fromkeys([TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE], 1),
    **dict.fromkeys([TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE], -1),
    **dict.fromkeys([TokenType.COMMA, TokenType.SELECT], 0),
}
_COMMA, _SELECT, _AS = TokenType.COMMA, TokenType.SELECT, TokenType.ALIAS
_ALIAS_FIRST = (TokenType.EQ, TokenType.COLON)
_SELECT_OPTIONS = frozenset(
    {TokenType.DISTINCT, TokenType.ALL, TokenType.TOP, TokenType.ALIAS, TokenType.HINT}
)


def written_before(alias: exp.Expression, span: TokenSpan) -> tuple[str, int] | None:
    """The expression that `alias` names, on one line, and its line. None where its start is in any doubt."""
    tokens, position = span.tokens, alias.meta.get("start")
    end = len(tokens) if position is None else bisect_left(tokens, position, key=_START)
    if end + 1 >= len(tokens) or tokens[end].start != position or tokens[end + 1].token_type in _ALIAS_FIRST:
        return None
    end -= tokens[end - 1].token_type is _AS
    depth = 0
    for before in range(end - 1, -1, -1):
        if (type_ := tokens[before].token_type) in _DEPTHS:
            if depth == 0 and _DEPTHS[type_] <= 0:
                break
            depth += _DEPTHS[type_]
    first = tokens[before + 1]
    if type_ is not _COMMA and (type_ is not _SELECT or first.token_type in _SELECT_OPTIONS):
        return None
    text = span.source[first.start : tokens[end - 1].end + 1]
    if not text:
        return None
    if "\n" in text or "/*" in text:
        return _on_one_line(text, span, before + 1, end), span.line_at(before + 1)
    return text, span.offset + first.line


def _on_one_line(text: str, span: TokenSpan, start: int, end: int) -> str:
    if "--" not in text and "#" not in text and ("/" not in text or ("/*" not in text and "//" not in text)):
        return " ".join(map(str.strip, text.splitlines()))
    pieces = [span.source[span.tokens[start].start : span.tokens[start].end + 1]]
    for before, token in pairwise(span.tokens[start:end]):
        pieces += [" " * (token.start > before.end + 1), span.source[token.start : token.end + 1]]
    return "".join(pieces)
