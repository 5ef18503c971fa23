"""SQLMesh's SQL as tokens that keep their lines. sqlglot cannot parse it until its macros are expanded."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.secrets.sql_tokens import Token as PlainToken
from lineagekit.model.secrets.sql_tokens import tokens_of
from lineagekit.sql.diagnostics import UnreadableError
from lineagekit.sql.dialects import Dialect, tools_for
from lineagekit.sql.parse.parser import Parser, SqlglotSilence
from lineagekit.sql.parse.tokenizer import tokenized
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.state.functions import Functions

_WITH_MACRO = re.compile(r"(?<!@)\w*+(?:@\{\w+\}\w*+|@[^\W\d]\w*+)++")
_JINJA = re.compile(r"JINJA_(?:QUERY|STATEMENT)_BEGIN\s*;(.*?)(?:JINJA_END\b|\Z)", re.IGNORECASE | re.DOTALL)
_IN_BRACKETS = re.compile(r"\[[^\[\],\n]+\]")
"""A name in T-SQL's quotes. With a comma, it is one of SQLMesh's lists."""
_STEPS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_STEPS_IN_TYPES = _STEPS | {"<": 1, ">": -1}


class Token(NamedTuple):
    kind: str
    """As in `tokens_of`, or `macro` for `@name`, `template` for `a_@{name}`, `jinja` for a whole block."""
    text: str
    line: int
    gap: str = " "
    """The space before it on its line."""
    comments: tuple[str, ...] = ()
    """Those on the lines above it, and then those after it on its own."""
    varies: bool = False
    """It stands in for a value that is known only when SQLMesh runs, such as the time."""

    @property
    def symbol(self) -> str:
        """A keyword or a mark, in lower case; empty for any other token."""
        return self.text.lower() if self.kind in ("word", "mark") else ""

    @property
    def content(self) -> str:
        """Its text, less its quotes."""
        if self.kind == "quoted" and self.text[0] == "[":
            return self.text[1:-1]
        _, inside, quote = PlainToken(self.kind, self.text, 0, 0).parts
        return inside.replace(quote * 2, quote) if quote else inside


Tokens = Sequence[Token]


def tokenize(text: str, dialect: Dialect, line: int = 1) -> list[Token]:
    tokens: list[Token] = []
    above: list[str] = []
    position = 0
    for found in _scan(text, dialect):
        space = text[position : found.start]
        line += space.count("\n")
        if found.kind != "comment":
            gap = space.rpartition("\n")[2] or (" " if space or text.endswith("*/", 0, position) else "")
            tokens.append(Token(found.kind, found.text, line, gap, tuple(above)))
            above = []
        elif tokens and tokens[-1].line == line:
            tokens[-1] = tokens[-1]._replace(comments=(*tokens[-1].comments, _comment(found.text)))
        else:
            above.append(_comment(found.text))
        line += text.count("\n", found.start, found.end)
        position = found.end
    return tokens


def _scan(text: str, dialect: Dialect) -> Iterator[PlainToken]:
    has_bracket_quotes = ("[", "]") in dialect.tokenizer.IDENTIFIERS
    offset, end = 0, 0
    plain = tokens_of(text, dialect.quoting)
    while found := next(plain, None):
        start = found.start + offset
        if start >= end:
            kind, written = _at(text, start, found, has_bracket_quotes=has_bracket_quotes)
            end = start + len(written)
            yield PlainToken(kind, written, start, end)
        elif found.end + offset > end:
            # A quote inside Jinja or brackets has been taken for the start of a string.
            offset, plain = end, tokens_of(text[end:], dialect.quoting)


def _at(text: str, start: int, found: PlainToken, *, has_bracket_quotes: bool) -> tuple[str, str]:
    """The kind and the text of the token that starts with `found`."""
    if found.kind == "word" and (block := _JINJA.match(text, start)):
        return "jinja", block[0]
    if (found.kind == "word" or found.text == "@") and (name := _WITH_MACRO.match(text, start)):
        return "macro" if name[0][0] == "@" and name[0][1:].isidentifier() else "template", name[0]
    if found.text == "[" and has_bracket_quotes and (name := _IN_BRACKETS.match(text, start)):
        return "quoted", name[0]
    return found.kind, found.text


def _comment(text: str) -> str:
    return (text[2:].removesuffix("*/") if text.startswith("/*") else text.lstrip("-#/")).strip()


def jinja_in(block: Token) -> str:
    """The template between the block's two words, which starts on the block's line."""
    found = _JINJA.match(block.text)
    return "\n" * block.text.count("\n", 0, found.start(1)) + found[1] if found else ""


def on_line(tokens: Iterable[Token], line: int) -> list[Token]:
    return [token._replace(line=line, gap=token.gap[:1], comments=()) for token in tokens]


def text_of(tokens: Tokens) -> str:
    """On one line."""
    return "".join(token.gap[:1] + token.text for token in tokens).strip()


def laid_out(tokens: Tokens) -> str:
    """From the line of the first token on, with each token on its own line unless that has been passed."""
    pieces, line = [], tokens[0].line
    for token in tokens:
        breaks = max(token.line - line, 0)
        pieces += ["\n" * breaks, token.gap if token.line >= line else token.gap[:1], token.text]
        line += breaks + token.text.count("\n")
    return "".join(pieces)


def symbol_at(tokens: Tokens, index: int) -> str:
    return tokens[index].symbol if 0 <= index < len(tokens) else ""


def closing(tokens: Tokens, start: int) -> int | None:
    """The index of the bracket that closes the one at `start`."""
    depth = 0
    for index in range(start, len(tokens)):
        depth += _STEPS.get(tokens[index].symbol, 0)
        if depth == 0:
            return index
    return None


def outermost(tokens: Tokens, start: int = 0, *, has_types: bool = False) -> Iterator[tuple[int, Token]]:
    """Those that are inside no bracket. Where it `has_types`, the angles of `MAP<a, b>` are brackets."""
    depth, steps = 0, _STEPS_IN_TYPES if has_types else _STEPS
    for index in range(start, len(tokens)):
        if depth == 0:
            yield index, tokens[index]
        depth += steps.get(tokens[index].symbol, 0)


def split(tokens: Tokens, mark: str = ",", *, has_types: bool = False) -> list[Tokens]:
    """The parts between the outermost `mark`s that are not empty."""
    cuts = [index for index, token in outermost(tokens, has_types=has_types) if token.symbol == mark]
    parts = (tokens[after + 1 : end] for after, end in zip([-1, *cuts], [*cuts, len(tokens)], strict=True))
    return [part for part in parts if part]


def unwrapped(tokens: Tokens) -> Tokens:
    """What `(...)`, `[...]` or `ARRAY[...]` holds. Any other value is itself."""
    start = 1 if symbol_at(tokens, 0) == "array" else 0
    is_wrapped = symbol_at(tokens, start) in ("(", "[") and closing(tokens, start) == len(tokens) - 1
    return tokens[start + 1 : -1] if is_wrapped else tokens


def items_of(tokens: Tokens) -> list[Tokens]:
    """Those of a tuple or an array. Any other value is a list of one."""
    return split(unwrapped(tokens))


def joined(parts: Iterable[Tokens]) -> list[Token]:
    """With commas between them."""
    tokens: list[Token] = []
    for part in filter(None, parts):
        if tokens:
            tokens.append(Token("mark", ",", tokens[-1].line, ""))
        tokens += [part[0]._replace(gap=part[0].gap or " "), *part[1:]]
    return tokens


def named_items(items: Iterable[Tokens], marks: Sequence[str] = (":=",)) -> dict[str, Tokens]:
    """The values of those that are like `name := value`."""
    return {item[0].content.lower(): item[2:] for item in items if symbol_at(item, 1) in marks}


def content_of(tokens: Tokens) -> str:
    """The text of a string or a name, with no quotes; else the SQL."""
    return tokens[0].content if len(tokens) == 1 else text_of(tokens)


def is_false(tokens: Tokens | None) -> bool:
    return content_of(tokens or ()).lower() in ("false", "0")


def is_true(tokens: Tokens | None) -> bool:
    return content_of(tokens or ()).lower() in ("true", "1")


def string(text: str, dialect: Dialect) -> str:
    """As a SQL literal."""
    return tools_for(dialect).generator.sql(exp.Literal.string(text))


def identifier(name: str, dialect: Dialect) -> str:
    """In quotes, if it needs them."""
    return name if name.isidentifier() else quoted(name, dialect)


def quoted(name: str, dialect: Dialect) -> str:
    return tools_for(dialect).generator.sql(exp.to_identifier(name, quoted=True))


def parsed(tokens: Tokens, dialect: Dialect) -> exp.Expression | None:
    """The tree of an expression with no macros; None if it is not one."""
    span = next(tokenized(f"SELECT {text_of(tokens)}", dialect, 1))
    if not isinstance(span, TokenSpan):
        return None
    try:
        with SqlglotSilence():
            tree = Parser(dialect, None, Functions(GraphBuilder())).parse(span, "")
    except UnreadableError:
        return None
    items = tree.expressions if type(tree) is exp.Select else []
    return items[0] if len(items) == 1 else None
