"""Editing the parts of a script that are in no quote and no comment."""

import re
from collections.abc import Iterator
from functools import cache

from lineagekit.sql.dialects import Dialect

BY_LINE = re.IGNORECASE | re.MULTILINE

_NAMES = r'"[^"]*+"|`[^`\n]*+`'
_DOLLAR_STRING = r"(?<![\w$])(?P<tag>\$(?:[^\W\d]\w*+)?\$)(?s:.*?)(?:(?P=tag)|\Z)"
_DELIMITED_STRING = r"\bn?q'(?s:\[.*?\]|\(.*?\)|\{.*?\}|<.*?>|(?P<delimiter>\W).*?(?P=delimiter))'"
_ESCAPING_STRING = r"'(?:[^'\\]|\\[\s\S])*+'"


@cache
def _pattern(marks: str, dialect: Dialect) -> re.Pattern[str]:
    string = _ESCAPING_STRING if dialect.quoting.backslash_escapes else rf"\be{_ESCAPING_STRING}|'[^']*+'"
    line_comment = "|".join(map(re.escape, dialect.quoting.line_comments))
    return re.compile(
        rf"(?P<mark>{marks})|(?P<end>;)|(?P<comment>(?:{line_comment}).*|/\*(?s:.*?)(?:\*/|\Z))"
        rf"|{_DELIMITED_STRING}|{string}|{_NAMES}|{_DOLLAR_STRING}",
        BY_LINE,
    )


class Scanner:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self.text, self._dialect = text, dialect
        self._position = 0
        self._pieces: list[str] = []
        self._statement: list[str] = []
        """The pieces since the last semicolon, without comments and leading space."""
        self.last_statement = ""

    @property
    def is_between_statements(self) -> bool:
        return not self._statement

    def marks(self, pattern: str) -> Iterator[re.Match[str]]:
        """Each match of `pattern`. One that the caller neither replaces nor keeps is scanned as SQL."""
        with_marks, without_marks = _pattern(pattern, self._dialect), _pattern("(?!)", self._dialect)
        while found := with_marks.search(self.text, self._position):
            self.keep(found.start())
            if found["mark"] is not None:
                yield found
                if self._position > found.start():
                    continue
            if quoted := without_marks.match(self.text, self._position):
                self._pass(quoted)
            else:
                self.keep(self._position + 1)
        self.keep(len(self.text))

    def _pass(self, found: re.Match[str]) -> None:
        if found["end"]:
            self.end_statement(found.end())
        elif found["comment"]:
            self._pieces.append(found[0])
            self._statement += [" "] if self._statement else []
            self._position = found.end()
        else:
            self.keep(found.end())

    def keep(self, end: int) -> None:
        self._add(self.text[self._position : end])
        self._position = end

    def replace(self, end: int, new: str = "") -> None:
        """Put `new` in the place of the text up to `end`, whose line breaks stay."""
        self._add(new + "\n" * self.text.count("\n", self._position, end))
        self._position = end

    def end_statement(self, end: int) -> None:
        """Put a semicolon in the place of the text up to `end`."""
        if self._statement:
            self.last_statement = "".join(self._statement).strip()
            self._statement = []
        self._pieces.append(";" + "\n" * self.text.count("\n", self._position, end))
        self._position = end

    def _add(self, piece: str) -> None:
        self._pieces.append(piece)
        if self._statement or piece.strip():
            self._statement.append(piece)

    def end_of_line(self, position: int) -> int:
        end = self.text.find("\n", position)
        return len(self.text) if end < 0 else end

    def result(self) -> str:
        return "".join(self._pieces)
