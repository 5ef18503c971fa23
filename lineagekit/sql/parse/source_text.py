"""The text of a select item as the user wrote it, which sqlglot's tree does not keep."""

import re
from bisect import bisect_left
from operator import attrgetter

from sqlglot import Token, TokenType, exp

from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.workarounds.pipes import is_pipeline

_START = attrgetter("start")
_DEPTHS = {
    **dict.fromkeys([TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE], 1),
    **dict.fromkeys([TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE], -1),
    **dict.fromkeys([TokenType.COMMA, TokenType.SELECT], 0),
    **dict.fromkeys([TokenType.PIPE_GT, TokenType.GROUP_BY, TokenType.ORDER_BY], 0),
}
"""How a token changes the depth, going backwards. Those of 0 may stand before an item."""
_COMMA, _SELECT, _AS = TokenType.COMMA, TokenType.SELECT, TokenType.ALIAS
_COMMENT_MARK = re.compile(r"--|#|/[*/]")
_ALIAS_FIRST = (TokenType.EQ, TokenType.COLON)
_SELECT_OPTIONS = frozenset(
    {TokenType.DISTINCT, TokenType.ALL, TokenType.TOP, TokenType.ALIAS, TokenType.HINT}
)


def written_before(alias: exp.Expression, span: TokenSpan) -> tuple[str, int] | None:
    """The expression that `alias` names, on one line, and its line. None where its start is in any doubt."""
    end = _end_of_item(alias, span)
    if end is None:
        return None
    start = _start_of_item(span.tokens, end)
    if start is None:
        return None
    first = span.tokens[start]
    text = span.source[first.start : span.tokens[end - 1].end + 1]
    if not text:
        return None
    if "\n" in text or "/*" in text:
        return on_one_line(text, span.part(start, end)), span.line_at(start)
    return text, span.offset + first.line


def with_pipes_as_written(node: exp.Expression, span: TokenSpan) -> exp.Expression:
    """A copy of `node` with the user's text for each query in pipe syntax, whose tree is of our making."""
    holder = exp.Paren(this=node.copy())
    for select in list(holder.find_all(exp.Select)):
        if is_pipeline(select):
            place = select.expressions[0].args["alias"].meta
            start = bisect_left(span.tokens, place["start"], key=_START)
            written = span.part(start, bisect_left(span.tokens, place["end"] + 1, key=_START))
            select.replace(exp.Var(this=on_one_line(written.text, written)))
    shown: exp.Expression = holder.this
    return shown


def _end_of_item(alias: exp.Expression, span: TokenSpan) -> int | None:
    """The index of the alias, or of its AS, unless it comes before its expression as in `a = 1`."""
    tokens, position = span.tokens, alias.meta.get("start")
    if position is None:
        return None
    index = bisect_left(tokens, position, key=_START)
    if index + 1 >= len(tokens) or tokens[index].start != position:
        return None
    if tokens[index + 1].token_type in _ALIAS_FIRST:
        return None
    return index - 1 if tokens[index - 1].token_type is _AS else index


def _start_of_item(tokens: list[Token], end: int) -> int | None:
    depth = 0
    for index in range(end - 1, -1, -1):
        type_ = tokens[index].token_type
        if type_ not in _DEPTHS:
            continue
        if depth or _DEPTHS[type_] > 0:
            depth += _DEPTHS[type_]
        elif type_ is _COMMA or (type_ is _SELECT and tokens[index + 1].token_type not in _SELECT_OPTIONS):
            return index + 1
        else:
            return None
    return None


def on_one_line(text: str, item: TokenSpan) -> str:
    if not _COMMENT_MARK.search(text):
        return " ".join(map(str.strip, text.splitlines()))
    pieces = []
    position = item.tokens[0].start
    for token in item.tokens:
        if token.start > position:
            pieces.append(" ")
        position = token.end + 1
        pieces.append(item.source[token.start : position])
    return "".join(pieces)
