"""Just enough of SQL's tokens to find its literals. Comments, dynamic SQL and broken SQL have them too."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple


class Quoting(NamedTuple):
    """How a dialect writes strings and comments. The defaults suit SQL whose dialect is not known."""

    backslash_escapes: bool = False
    double_quotes_make_text: bool = True
    has_triple_quotes: bool = False
    line_comments: tuple[str, ...] = ("--",)


class Token(NamedTuple):
    kind: str
    """`comment`, `string`, `number`, `word`, `quoted` for a name in quotes, or `mark`."""
    text: str
    start: int
    end: int

    @property
    def is_literal(self) -> bool:
        return self.kind in ("string", "number")

    @property
    def symbol(self) -> str:
        """A keyword or a mark, in lower case; empty for any other token."""
        return self.text.lower() if self.kind in ("word", "mark") else ""

    @property
    def parts(self) -> tuple[str, str, str]:
        """What opens it, what it holds, and what closes it."""
        opening = _OPENING.match(self.text) if self.kind in ("string", "quoted") else None
        if opening is None:
            return "", self.text, ""
        rest, quote = self.text[opening.end() :], opening["quote"]
        closing = quote if rest.endswith(quote) else ""
        return opening[0], rest.removesuffix(closing), closing

    @property
    def content(self) -> str:
        return self.parts[1]


_OPENING = re.compile(
    r"""[A-Za-z]{0,2}(?P<quote>\$\w*\$|'''(?=.*'''$)|\"\"\"(?=.*\"\"\"$)|['"`])""", re.DOTALL
)


def tokens_of(text: str, quoting: Quoting) -> Iterator[Token]:
    """A string or a comment that is never closed runs to the end."""
    for found in _pattern(quoting).finditer(text):
        yield Token(found.lastgroup or "mark", found[0], *found.span())


@cache
def _pattern(quoting: Quoting) -> re.Pattern[str]:
    def between(quote: str, backslash_escapes: bool) -> str:
        inside = rf"[^{quote}\\]|\\.?" if backslash_escapes else f"[^{quote}]"
        return rf"{quote}(?:{inside}|{quote}{quote})*+(?:{quote}|\Z)"

    quotes = "'\"" if quoting.double_quotes_make_text else "'"
    strings = [
        *(
            rf"[A-Za-z]{{0,2}}{quote * 3}.*?(?:{quote * 3}|\Z)"
            for quote in quotes
            if quoting.has_triple_quotes
        ),
        r"[nN]?[qQ]'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|(?P<delimiter>[!#|~^]).*?(?P=delimiter))'",
        r"\$(?P<tag>(?:[A-Za-z_]\w*+)?)\$.*?(?:\$(?P=tag)\$|\Z)",
        "[eE]" + between("'", backslash_escapes=True),
        *("[rR]" + between(quote, backslash_escapes=False) for quote in quotes),
        *("[nNbBxX]?" + between(quote, quoting.backslash_escapes) for quote in quotes),
    ]
    line_comments = "|".join(map(re.escape, quoting.line_comments))
    return re.compile(
        rf"(?P<comment>(?:{line_comments})[^\n]*+|/\*.*?(?:\*/|\Z))"
        rf"|(?P<string>{'|'.join(strings)})"
        rf"""|(?P<quoted>{between('"', backslash_escapes=False)}|`[^`]*+`)"""
        r"|(?P<number>\d[\w.]*+)|(?P<word>\w[\w$]*+)|(?P<mark>=>|:=|::|<>|[!=]=|\|\||\S)",
        re.DOTALL,
    )
