"""The text of a clause as the user wrote it, which sqlglot's tree does not keep."""

from bisect import bisect_left
from operator import attrgetter

from sqlglot import Token, TokenType, exp

from lineagekit.model.wording import words
from lineagekit.sql.parse.source_text import on_one_line
from lineagekit.sql.parse.tokens import TokenSpan


def _types(names: str) -> frozenset[TokenType]:
    return frozenset(TokenType[name] for name in words(names) if name in TokenType.__members__)


_START = attrgetter("start")
_KEYWORDS = {
    keyword: TokenType[keyword.replace(" ", "_")]
    for keyword in ("WHERE", "PREWHERE", "HAVING", "QUALIFY", "ON", "GROUP BY", "ORDER BY", "LIMIT")
}
_LISTS = ("GROUP BY", "ORDER BY", "LIMIT")
_DEPTHS = dict.fromkeys(_types("L_PAREN L_BRACKET L_BRACE"), 1)
_DEPTHS |= dict.fromkeys(_types("R_PAREN R_BRACKET R_BRACE"), -1)
_NEXT_CLAUSES = _types("""
    ANTI ASOF CLUSTER_BY CONNECT_BY CROSS DISTRIBUTE_BY EXCEPT FETCH FOR FORMAT FULL GROUP_BY HAVING INNER
    INSERT INTERSECT INTO JOIN LATERAL LEFT LIMIT LOCK NATURAL OFFSET ON OPTION ORDER_BY OUTER PIPE_GT PIVOT
    POSITIONAL PREWHERE QUALIFY RETURNING RIGHT SELECT SEMI SEMICOLON SET SETTINGS SORT_BY START_WITH
    STRAIGHT_JOIN UNION UNPIVOT WHEN WHERE WINDOW WITH
""")
_BEFORE_AN_OPERAND = _types("""
    AND BETWEEN COMMA DASH DOT DPIPE ELSE EQ GT GTE LT LTE NEQ NOT OR PLUS SLASH STAR THEN
""") | frozenset(_KEYWORDS.values())
"""After one of these, a word such as `offset` or `left` is a column or a function."""
_NOTABLE = _NEXT_CLAUSES | _types("CASE END COMMA") | _DEPTHS.keys()
_GOES_ON_WITH = {
    TokenType.WITH: words("CUBE FILL LOCAL ROLLUP TIME UNIQUE"),
    TokenType.LEFT: words("("),
    TokenType.RIGHT: words("("),
}
"""Before one of its words, the keyword is still a part of the clause."""


def written_clause(keyword: str, node: exp.Expression, span: TokenSpan) -> tuple[str, int] | None:
    """What follows the `keyword` before `node`, on one line, and its line. None where that is in doubt."""
    tokens, position = span.tokens, _a_position_in(node)
    if position is None or keyword not in _KEYWORDS:
        return None
    inside = bisect_left(tokens, position, key=_START)
    if inside == len(tokens) or tokens[inside].start != position:
        return None
    start = _after_keyword(tokens, inside, _KEYWORDS[keyword])
    if start is None or (end := _end_of_clause(span, start, is_list=keyword in _LISTS)) <= inside:
        return None
    text = span.source[tokens[start].start : tokens[end - 1].end + 1]
    if "\n" in text or "/*" in text:
        text = on_one_line(text, span.part(start, end))
    return text, span.offset + tokens[start - 1].line


def _a_position_in(node: exp.Expression | None) -> int | None:
    """That of an early token of `node`, outside any query or window in it."""
    while node is not None and not isinstance(node, exp.Query):
        if type(node) in (exp.Identifier, exp.Literal):
            position: int | None = node.meta.get("start")
            return position
        first = node.args.get("this")
        node = first if isinstance(first, exp.Expression) else next(node.iter_expressions(), None)
    return None


def _after_keyword(tokens: list[Token], inside: int, keyword: TokenType) -> int | None:
    closed = 0
    for index in range(inside - 1, -1, -1):
        type_ = tokens[index].token_type
        if type_ in _DEPTHS:
            closed = max(closed - _DEPTHS[type_], 0)
        elif type_ is keyword and not closed:
            return index + 1
    return None


def _end_of_clause(span: TokenSpan, start: int, *, is_list: bool) -> int:
    tokens, depth, cases = span.tokens, 0, 0
    for index in range(start, len(tokens)):
        if (type_ := tokens[index].token_type) not in _NOTABLE:
            continue
        if type_ in _DEPTHS:
            depth += _DEPTHS[type_]
            if depth < 0:
                return index
        elif depth or tokens[index - 1].token_type is TokenType.DOT:
            continue
        elif type_ in (TokenType.CASE, TokenType.END):
            cases = max(cases + (1 if type_ is TokenType.CASE else -1), 0)
        elif not cases and _starts_another(span, index, is_list=is_list):
            return index - span.says(index - 1, "START", "WITH")
    return len(tokens)


def _starts_another(span: TokenSpan, index: int, *, is_list: bool) -> bool:
    type_ = span.tokens[index].token_type
    if type_ is TokenType.COMMA:
        return not is_list
    if span.tokens[index - 1].token_type in _BEFORE_AN_OPERAND:
        return False
    return type_ not in _GOES_ON_WITH or span.word(index + 1) not in _GOES_ON_WITH[type_]
