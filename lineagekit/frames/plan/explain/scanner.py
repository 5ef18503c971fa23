"""The tokenizer for the text of a plan.

Polars escapes neither quotes nor newlines, so where a quoted token ends depends on what may follow it.
The parser therefore asks for one token at a time.
"""

import re
from collections.abc import Collection
from functools import lru_cache

_SPACE = re.compile(r"\s*")

OPERATOR = r"(?:[=!]=v?|[<>]=?|//?|[-+*%^]|&&?|\|\|?|[a-z]+_div)"
_CONTINUES = rf"\.[A-Za-z_/]| {OPERATOR} |, |'"
_LONGEST_NAME = 10_000


class PlanTextError(Exception):
    """The text is not what Polars prints, at `position`."""

    def __init__(self, expected: str, position: int) -> None:
        super().__init__(expected)
        self.expected, self.position = expected, position


class Scanner:
    def __init__(self, text: str, names: Collection[str] = ()) -> None:
        """`names` are columns that are known to exist: they may then hold any character."""
        self.text, self.position = text, 0
        self._odd_names = sorted((name for name in names if '"' in name), key=len, reverse=True)

    def fail(self, expected: str) -> PlanTextError:
        return PlanTextError(expected, self.position)

    def sees(self, token: str | tuple[str, ...]) -> bool:
        return self.text.startswith(token, self.position)

    def takes(self, token: str) -> bool:
        found = self.text.startswith(token, self.position)
        self.position += len(token) if found else 0
        return found

    def take(self, token: str) -> None:
        if not self.takes(token):
            raise self.fail(f"`{token}`")

    def matches(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.position)
        if found:
            self.position = found.end()
        return found

    def match(self, pattern: re.Pattern[str], expected: str) -> re.Match[str]:
        if found := self.matches(pattern):
            return found
        raise self.fail(expected)

    def skip_space(self) -> None:
        self.matches(_SPACE)

    def rest_of_line(self) -> str:
        end = self.text.find("\n", self.position)
        start, self.position = self.position, len(self.text) if end < 0 else end
        return self.text[start : self.position].rstrip()

    @property
    def column(self) -> int:
        return self.position - self.text.rfind("\n", 0, self.position) - 1

    @property
    def is_at_end(self) -> bool:
        return self.position >= len(self.text)

    def name(self, closer: str, *, is_alias: bool = False) -> str:
        """The name in `col("name")` or `alias("name")`, whose opening quote was taken."""
        for name in self._odd_names:
            if self.takes(name + '")'):
                return name
        return self.up_to('")', closer, is_alias=is_alias, limit=_LONGEST_NAME)

    def up_to(self, end: str, closer: str, *, is_alias: bool = False, limit: int | None = None) -> str:
        """The text up to the first `end` after which an expression can go on, or `closer` ends it."""
        stop = len(self.text) if limit is None else self.position + limit
        found = _ending(end, closer, is_alias).search(self.text, self.position, stop)
        if not found:
            raise self.fail(f"a closing `{end}`")
        start, self.position = self.position, found.end()
        return self.text[start : found.start()]


@lru_cache(maxsize=64)
def _ending(end: str, closer: str, is_alias: bool) -> re.Pattern[str]:
    # An alias ends its expression, unless that is the first argument of a function.
    follows = r", |\.(?!alias\()[A-Za-z_/]" if is_alias else _CONTINUES
    return re.compile(rf"{re.escape(end)}(?={follows}|{re.escape(closer)}| *$)", re.MULTILINE)
