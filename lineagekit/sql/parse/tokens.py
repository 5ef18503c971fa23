"""A run of sqlglot's tokens, with the means to search it and to rewrite it."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlglot import Token, TokenType

STRINGS = frozenset(
    getattr(TokenType, name)
    for name in ("STRING", "RAW_STRING", "HEREDOC_STRING", "NATIONAL_STRING", "BYTE_STRING", "UNICODE_STRING")
)
_QUOTED = STRINGS | {TokenType.IDENTIFIER}
_OPENING = frozenset({TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE})
_CLOSING = frozenset({TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE})
_CASE_STEPS = {TokenType.CASE: 1, TokenType.END: -1}
_VARIABLE_MARKS = {"@": "@", "@@": "@@", "$": "@", ":": ""}
"""The marks that may stand before a variable, and what each adds to its name."""

_NOWHERE = Token(TokenType.VAR, "")
"""What new tokens stand beside in an empty span, such as the name that a broken statement lacks."""

NewToken = tuple[TokenType, str]
"""The type and the text of a token to add. It takes the position of its neighbour in the source."""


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

    def line_at(self, index: int) -> int:
        if not self.tokens:
            return self.offset + 1
        token = self.tokens[index if index < len(self.tokens) else -1]
        # A token carries the line on which it ends.
        return self.offset + token.line - self.source.count("\n", token.start, token.end)

    def word(self, index: int) -> str:
        """The token at `index` in upper case; empty if it is quoted, or if there is none."""
        if not 0 <= index < len(self.tokens):
            return ""
        token = self.tokens[index]
        return "" if token.token_type in _QUOTED else token.text.upper()

    def keyword(self, index: int) -> str:
        """As `word`, but empty for what is plainly a name, as in `t.end` or `@if`."""
        return "" if self.word(index - 1) in (".", "@", "#") else self.word(index)

    def says(self, index: int, *words: str) -> bool:
        return all(self.word(index + step) == word for step, word in enumerate(words))

    def skip(self, index: int, *words: str) -> int:
        """The index after `words` if they all stand at `index`; else `index`."""
        return index + len(words) if self.says(index, *words) else index

    def skip_one_of(self, index: int, words: Collection[str]) -> int:
        return index + 1 if self.word(index) in words else index

    def type_at(self, index: int) -> TokenType | None:
        return self.tokens[index].token_type if 0 <= index < len(self.tokens) else None

    def string(self, index: int) -> str | None:
        return self.tokens[index].text if self.type_at(index) in STRINGS else None

    def strings(self, start: int, end: int) -> list[str]:
        """The strings from `start` to `end` that are not empty."""
        return [text for index in range(start, end) if (text := self.string(index))]

    def part(self, start: int, end: int | None = None) -> "TokenSpan":
        return TokenSpan(self.tokens[start:end], self.source, self.offset)

    def replacing(self, start: int, end: int, *new: NewToken) -> "TokenSpan":
        """This span with other tokens, or none, instead of those from `start` to `end`."""
        near = self.tokens[min(start, self.size - 1)] if self.tokens else _NOWHERE
        added = [Token(type_, text, near.line, near.col, near.start, near.end) for type_, text in new]
        return TokenSpan([*self.tokens[:start], *added, *self.tokens[end:]], self.source, self.offset)

    def inserting(self, index: int, *new: NewToken) -> "TokenSpan":
        return self.replacing(index, index, *new)

    def appending(self, *new: NewToken) -> "TokenSpan":
        return self.inserting(self.size, *new)

    def followed_by(self, *others: "TokenSpan") -> "TokenSpan":
        tokens = list(self.tokens)
        for other in others:
            tokens += other.tokens
        return TokenSpan(tokens, self.source, self.offset)

    def with_names_at(self, indexes: Collection[int], type_: TokenType = TokenType.VAR) -> "TokenSpan":
        """This span with the keywords at `indexes` made names."""
        tokens = list(self.tokens)
        for index in indexes:
            old = tokens[index]
            tokens[index] = Token(type_, old.text, old.line, old.col, old.start, old.end)
        return self._replace(tokens=tokens)

    def as_query(self) -> "TokenSpan":
        """An expression, or a list of them, as the select list of a query."""
        return self.inserting(0, SELECT)

    def outside_brackets(self, start: int = 0) -> Iterator[int]:
        """The indexes from `start` on that are in no bracket and no CASE. An opening bracket counts."""
        depth = cases = 0
        for index in range(start, len(self.tokens)):
            type_ = self.tokens[index].token_type
            if type_ is TokenType.SEMICOLON:
                depth = cases = 0
            if depth == 0 and cases == 0:
                yield index
            if type_ in _OPENING:
                depth += 1
            elif type_ in _CLOSING:
                depth = max(depth - 1, 0)
            elif depth == 0 and type_ in _CASE_STEPS and self.keyword(index):
                cases = max(cases + _CASE_STEPS[type_], 0)

    def find(self, words: Collection[str], start: int = 0) -> int:
        """The first index outside brackets that holds one of `words`, else the size."""
        for index in self.outside_brackets(start):
            if self.keyword(index) in words:
                return index
        return self.size

    def has(self, words: Collection[str], start: int = 0) -> bool:
        """Whether one of `words` stands outside brackets."""
        return self.find(words, start) < self.size

    def after_brackets(self, opening: int) -> int:
        indexes = self.outside_brackets(opening)
        next(indexes, None)
        return next(indexes, self.size)

    def enclosing_bracket(self, index: int) -> int | None:
        """The index of the innermost bracket that is open at `index`."""
        depth = 0
        for earlier in reversed(range(index)):
            type_ = self.tokens[earlier].token_type
            depth += (type_ in _CLOSING) - (type_ in _OPENING)
            if depth < 0:
                return earlier
        return None

    def inside_brackets(self, opening: int) -> "TokenSpan":
        return self.part(opening + 1, self.after_brackets(opening) - 1)

    def split(self) -> list["TokenSpan"]:
        """The items of a list with commas."""
        commas = [index for index in self.outside_brackets() if self.word(index) == ","]
        bounds = zip([-1, *commas], [*commas, self.size], strict=True)
        return [self.part(start + 1, end) for start, end in bounds if end > start + 1]

    def touches_next(self, index: int) -> bool:
        return index + 1 < self.size and self.tokens[index].end + 1 == self.tokens[index + 1].start

    def variable(self, index: int) -> tuple[str, int]:
        """The name of the variable at `index`, in lower case and with its `@`, and the index after it."""
        mark = ""
        while self.word(index) in _VARIABLE_MARKS:
            mark += _VARIABLE_MARKS[self.word(index)]
            index += 1
        name = mark + self.tokens[index].text.lower() if index < self.size else ""
        return name, index + 1


AS = (TokenType.ALIAS, "AS")
CLOSE = (TokenType.R_PAREN, ")")
COMMA = (TokenType.COMMA, ",")
COPY = (TokenType.COPY, "COPY")
CREATE = (TokenType.CREATE, "CREATE")
DOT = (TokenType.DOT, ".")
FROM = (TokenType.FROM, "FROM")
INSERT = (TokenType.INSERT, "INSERT")
INTO = (TokenType.INTO, "INTO")
OPEN = (TokenType.L_PAREN, "(")
SELECT = (TokenType.SELECT, "SELECT")
SET = (TokenType.SET, "SET")
TO = (TokenType.VAR, "TO")
UPDATE = (TokenType.UPDATE, "UPDATE")
EVERYTHING_FROM = SELECT, (TokenType.STAR, "*"), FROM
