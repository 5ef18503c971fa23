"""The text of a select item as the user wrote it, which sqlglot's tree does not keep."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from sqlglot import Token, TokenType, exp

STRINGS = frozenset(
    getattr(TokenType, name)
    for name in ("STRING", "RAW_STRING", "HEREDOC_STRING", "NATIONAL_STRING", "BYTE_STRING", "UNICODE_STRING")
)
_QUOTED = STRINGS | {TokenType.IDENTIFIER}
_OPENING = frozenset({TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE})
_CLOSING = frozenset({TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE})


class TokenSpan(NamedTuple):
    """A statement, or a part of one."""

    tokens: list[Token]
    source: str
    """The text that the tokens' positions point into."""
    offset: int
    """What to add to a token's line to get the line in the file."""

    @property
    def size(self) -> int:
        return len(self.tokens)

    @property
    def line(self) -> int:
        return self.line_at(0)

    @property
    def text(self) -> str:
        return self.source[self.tokens[0].start : self.tokens[-1].end + 1] if self.tokens else ""

    def line_at(self, place: int) -> int:
        if not self.tokens:
            return self.offset + 1
        token = self.tokens[place if place < len(self.tokens) else -1]
        # A token carries the line on which it ends.
        return self.offset + token.line - self.source.count("\n", token.start, token.end)

    def word(self, place: int) -> str:
        """The token at `place` in upper case; empty if it is quoted, or if there is none."""
        if not 0 <= place < len(self.tokens):
            return ""
        token = self.tokens[place]
        return "" if token.token_type in _QUOTED else token.text.upper()

    def keyword(self, place: int) -> str:
        """As `word`, but empty for what is plainly a name, as in `t.end` or `@if`."""
        return "" if self.word(place - 1) in (".", "@", "#") else self.word(place)

    def says(self, place: int, *words: str) -> bool:
        return all(self.word(place + step) == word for step, word in enumerate(words))

    def string(self, place: int) -> str | None:
        is_string = 0 <= place < len(self.tokens) and self.tokens[place].token_type in STRINGS
        return self.tokens[place].text if is_string else None

    def part(self, start: int, end: int | None = None) -> "TokenSpan":
        return TokenSpan(self.tokens[start:end], self.source, self.offset)

    def replacing(self, start: int, end: int, *made: tuple[TokenType, str]) -> "TokenSpan":
        """This span with other tokens, or none, in the place of those from `start` to `end`."""
        near = self.tokens[min(start, self.size - 1)]
        new = [Token(type_, text, near.line, near.col, near.start, near.end) for type_, text in made]
        return TokenSpan([*self.tokens[:start], *new, *self.tokens[end:]], self.source, self.offset)

    def with_names_at(self, places: Collection[int], type_: TokenType = TokenType.VAR) -> "TokenSpan":
        """This span with the keywords at `places` made names."""
        tokens = list(self.tokens)
        for place in places:
            old = tokens[place]
            tokens[place] = Token(type_, old.text, old.line, old.col, old.start, old.end)
        return self._replace(tokens=tokens)

    def as_query(self) -> "TokenSpan":
        """An expression, or a list of them, as the select list of a query."""
        return self.replacing(0, 0, (TokenType.SELECT, "SELECT"))

    def outside_brackets(self, start: int = 0) -> Iterator[int]:
        """The places from `start` on that are in no bracket and no CASE. An opening bracket counts."""
        depth = cases = 0
        for place in range(start, len(self.tokens)):
            type_ = self.tokens[place].token_type
            if type_ is TokenType.SEMICOLON:
                depth = cases = 0
            if depth == 0 and cases == 0:
                yield place
            if type_ in _OPENING:
                depth += 1
            elif type_ in _CLOSING:
                depth = max(depth - 1, 0)
            elif depth == 0 and type_ is TokenType.CASE and self.keyword(place):
                cases += 1
            elif depth == 0 and cases and type_ is TokenType.END and self.keyword(place):
                cases -= 1

    def find(self, words: Collection[str], start: int = 0) -> int:
        """The first place outside brackets that holds one of `words`, else the size."""
        return next(
            (place for place in self.outside_brackets(start) if self.keyword(place) in words), self.size
        )

    def after_brackets(self, opening: int) -> int:
        places = self.outside_brackets(opening)
        next(places, None)
        return next(places, self.size)

    def inside_brackets(self, opening: int) -> "TokenSpan":
        return self.part(opening + 1, self.after_brackets(opening) - 1)

    def split(self) -> list["TokenSpan"]:
        """The items of a list with commas."""
        commas = [place for place in self.outside_brackets() if self.word(place) == ","]
        bounds = zip([-1, *commas], [*commas, self.size], strict=True)
        return [self.part(start + 1, end) for start, end in bounds if end > start + 1]

    def touches_next(self, place: int) -> bool:
        return place + 1 < self.size and self.tokens[place].end + 1 == self.tokens[place + 1].start

    def variable(self, place: int) -> tuple[str, int]:
        """The name of the variable at `place`, in lower case and with its `@`, and the place after it."""
        mark = ""
        while self.word(place) in ("@", "@@", ":", "$"):
            mark += self.word(place).strip(":").replace("$", "@")
            place += 1
        return (mark + self.tokens[place].text.lower() if place < self.size else ""), place + 1


INSERT = (TokenType.INSERT, "INSERT")
INTO = (TokenType.INTO, "INTO")
COPY = (TokenType.COPY, "COPY")
FROM = (TokenType.FROM, "FROM")
OPEN = (TokenType.L_PAREN, "(")
CLOSE = (TokenType.R_PAREN, ")")
COMMA = (TokenType.COMMA, ",")
TO = (TokenType.VAR, "TO")
EVERYTHING_FROM = (TokenType.SELECT, "SELECT"), (TokenType.STAR, "*"), FROM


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
