"""One regular expression, in the RE2 subset, spelt so that every engine matches the same text.

Engines dispute `$`, `.`, `\\d`, `\\w`, `\\b` and letter case, so none of those is handed to them: each
becomes an explicit set of characters, or the engine's own anchor.
"""

import re
import sys
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby

from lineagekit.engines.expr.nodes import RuleError, UnsupportedError

Ranges = list[tuple[int, int]]

MOST_REPEATS = 1000
_SURROGATES = (0xD800, 0xDFFF)
_LAST_CASED_LETTER = 0x1E943

_NAMED = {
    "alnum": "09AZaz", "alpha": "AZaz", "ascii": "\0\x7f", "blank": "\t\t  ", "cntrl": "\0\x1f\x7f\x7f",
    "digit": "09", "graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "\t\r  ",
    "upper": "AZ", "word": "09AZ__az", "xdigit": "09AFaf",
}  # fmt: skip
_SHORTHAND = {"d": _NAMED["digit"], "w": _NAMED["word"], "s": "\t\n\f\r  "}
_CONTROLS = {"a": "\a", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_WORD = "[0-9A-Z_a-z]"
_LOOKAROUND_BOUNDARY = {
    "b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    "B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
}

_REPEAT = re.compile(r"([*+?])\??|\{([0-9]{1,9})(,([0-9]{0,9}))?\}\??")
_GROUP = re.compile(r"\((?:\?P?<\w+>|\?([is]*)(?:-([is]+))?([:)])|(?!\?))")
_HEX = re.compile(r"x(?:([0-9A-Fa-f]{2})|\{([0-9A-Fa-f]{1,6})\})|u([0-9A-Fa-f]{4})")
_CATEGORY = re.compile(r"([pP])(?:([A-Z])|\{([A-Z][a-z]?)\})")
_POSIX = re.compile(r"\[:(\^?)([a-z]+):\]")
_RANGE_DASH = re.compile(r"-(?=[^\]])")


@dataclass(frozen=True)
class RegexSyntax:
    """How an engine spells the few things that cannot be written as sets of characters."""

    end_of_text: str = r"\z"
    code_point: str = r"\x{{{:X}}}"
    word_boundary: str | None = None
    """A template for the boundary of ASCII words, or its opposite. None where lookarounds must do."""
    most_repeats: int = MOST_REPEATS


POLARS_REGEX = RegexSyntax(word_boundary=r"(?-u:\{letter})")


@lru_cache(maxsize=1024)
def portable_pattern(pattern: str, syntax: RegexSyntax = POLARS_REGEX) -> str:
    """`pattern` as an engine must be given it. Raises `RuleError` for anything outside the subset."""
    try:
        return _Translation(pattern, syntax).whole()
    except RecursionError:
        raise RuleError("the pattern nests its groups too deeply") from None


def escaped(text: str) -> str:
    """A pattern that matches exactly `text`."""
    return "".join(each if each.isalnum() else f"\\x{{{ord(each):X}}}" for each in text)


def like_pattern(like: str, escape: str | None) -> str:
    """The regular expression for a SQL `LIKE` pattern."""
    wildcards = {"%": ".*", "_": "."}
    pieces = re.findall(f"{re.escape(escape)}.|." if escape else ".", like, re.DOTALL)
    return "(?s)^" + "".join(wildcards.get(piece) or escaped(piece[-1]) for piece in pieces) + "$"


class _Translation:
    def __init__(self, pattern: str, syntax: RegexSyntax) -> None:
        self.pattern, self.syntax, self.at = pattern, syntax, 0

    def whole(self) -> str:
        spelt = self._alternatives(frozenset())
        if self.at < len(self.pattern):
            raise self._refusal("a `)` closes nothing")
        return spelt

    def _refusal(self, cause: str, error: type[RuleError] = RuleError) -> RuleError:
        return error(f"the pattern is not in the RE2 subset: {cause} (near character {self.at + 1})")

    def _take(self, syntax: re.Pattern[str]) -> re.Match[str] | None:
        found = syntax.match(self.pattern, self.at)
        self.at = found.end() if found else self.at
        return found

    def _skip(self, text: str) -> bool:
        found = self.pattern.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def _next(self, lacking: str) -> str:
        if self.at == len(self.pattern):
            raise self._refusal(lacking)
        self.at += 1
        return self.pattern[self.at - 1]

    def _alternatives(self, flags: frozenset[str]) -> str:
        pieces: list[str] = []
        while self.at < len(self.pattern) and self.pattern[self.at] != ")":
            if self._skip("|"):
                pieces.append("|")
            elif group := self._take(_GROUP):
                inner = flags.union(group[1] or "").difference(group[2] or "")
                if group[3] == ")":
                    flags = inner
                else:
                    pieces.append(self._repeated(self._group(inner)))
            else:
                pieces.append(self._anchor() or self._repeated(self._characters(flags)))
        return "".join(pieces)

    def _group(self, flags: frozenset[str]) -> str:
        inside = self._alternatives(flags)
        self._next("a `(` is never closed")
        return f"(?:{inside})"

    def _anchor(self) -> str | None:
        if self._skip("^") or self._skip(r"\A"):
            return r"\A"
        if self._skip("$") or self._skip(r"\z"):
            return self.syntax.end_of_text
        for letter, lookaround in _LOOKAROUND_BOUNDARY.items():
            if self._skip("\\" + letter):
                boundary = self.syntax.word_boundary
                return boundary.format(letter=letter) if boundary else lookaround
        return None

    def _repeated(self, atom: str) -> str:
        repeat = self._take(_REPEAT)
        if repeat is None or repeat[1]:
            return atom + (repeat[1] if repeat else "")
        least = int(repeat[2])
        most = int(repeat[4] or least)
        if not least <= most <= MOST_REPEATS:
            error = UnsupportedError if least <= most else RuleError
            raise self._refusal(f"a repeat must be an ascending range within {MOST_REPEATS}", error)
        if most <= self.syntax.most_repeats:
            return atom + repeat[0].removesuffix("?")
        needed = [f"{atom}{{{size}}}" for size in _batches(least, self.syntax.most_repeats)]
        optional = [f"{atom}{{0,{size}}}" for size in _batches(most - least, self.syntax.most_repeats)]
        return "".join(needed + optional) + (f"{atom}*" if repeat[3] == "," else "")

    def _characters(self, flags: frozenset[str]) -> str:
        if self.pattern[self.at] == "(":
            raise self._refusal(
                "lookaround, and flags other than `i` and `s`, are not supported", UnsupportedError
            )
        if self.pattern[self.at] == "+" and self.pattern[self.at - 1 : self.at] in tuple("*+?}"):
            raise self._refusal("a possessive repeat is not supported", UnsupportedError)
        if _REPEAT.match(self.pattern, self.at):
            raise self._refusal("there is nothing to repeat")
        if self._skip("."):
            return self._spell(_complement([] if "s" in flags else [(10, 10)]))
        bracket = self._skip("[")
        negated = bracket and self._skip("^")
        ranges = self._bracketed(flags) if bracket else self._single(flags)
        ranges = _both_cases(ranges) if "i" in flags else ranges
        return self._spell(_complement(ranges) if negated else _complement(_complement(ranges)))

    def _bracketed(self, flags: frozenset[str]) -> Ranges:
        ranges: Ranges = []
        if self.pattern.startswith("]", self.at) and "]" not in self.pattern[self.at + 1 :]:
            raise self._refusal("an empty `[]` or `[^]` is not supported", UnsupportedError)
        while not ranges or not self._skip("]"):
            if named := self._take(_POSIX):
                if named[2] not in _NAMED:
                    raise self._refusal(f"there is no class `{named[0]}`")
                ranges += _named(_pairs(_NAMED[named[2]]), bool(named[1]), flags)
                continue
            first = self._single(flags)
            if _is_one(first) and self._take(_RANGE_DASH):
                last = self._single(flags)
                if not _is_one(last):
                    raise self._refusal("a range cannot end in a class", UnsupportedError)
                if last < first:
                    raise self._refusal("a range must run from a lower character to a higher one")
                first = [(first[0][0], last[0][0])]
            ranges += first
        return ranges

    def _single(self, flags: frozenset[str]) -> Ranges:
        """One character, or one class such as `\\d`."""
        if not self._skip("\\"):
            return _pairs(self._next("a `[` is never closed") * 2)
        if (code := self._take(_HEX)) and (point := int(code[1] or code[2] or code[3], 16)) <= sys.maxunicode:
            return [(point, point)]
        if (category := self._take(_CATEGORY)) and (members := _category(category[2] or category[3])):
            return _named(members, category[1] == "P", flags)
        if code or category:
            raise self._refusal(f"this `\\{'x' if code else 'p'}` is not supported", UnsupportedError)
        letter = self._next("it ends in a backslash")
        if letter in "dwsDWS":
            return _named(_pairs(_SHORTHAND[letter.lower()]), letter.isupper(), flags)
        if letter.isalnum() and letter not in _CONTROLS:
            raise self._refusal(f"this `\\{letter}` is not supported", UnsupportedError)
        return _pairs(_CONTROLS.get(letter, letter) * 2)

    def _spell(self, ranges: Ranges) -> str:
        if _is_one(ranges):
            return self._point(ranges[0][0])
        negated = not ranges or (ranges[-1][1] == sys.maxunicode and bool(_complement(ranges)))
        spans = [
            self._point(low) if low == high else f"{self._point(low)}-{self._point(high)}"
            for low, high in (_complement(ranges) if negated else ranges)
        ]
        opening = "[^" if negated else "["
        return f"{opening}{''.join(spans)}]"

    def _point(self, point: int) -> str:
        if chr(point).isascii() and chr(point).isalnum():
            return chr(point)
        return self.syntax.code_point.format(point)


def _batches(total: int, largest: int) -> list[int]:
    return [min(largest, total - done) for done in range(0, total, largest)]


def _is_one(ranges: Ranges) -> bool:
    return len(ranges) == 1 and ranges[0][0] == ranges[0][1]


def _pairs(ends: str) -> Ranges:
    return [(ord(low), ord(high)) for low, high in zip(ends[::2], ends[1::2], strict=True)]


def _named(ranges: Ranges, negated: bool, flags: frozenset[str]) -> Ranges:
    return _complement(_both_cases(ranges) if "i" in flags else ranges) if negated else list(ranges)


def _complement(ranges: Iterable[tuple[int, int]]) -> Ranges:
    gaps, start = [], 0
    for low, high in sorted([*ranges, _SURROGATES, (sys.maxunicode + 1, sys.maxunicode + 1)]):
        if low > start:
            gaps.append((start, low - 1))
        start = max(start, high + 1)
    return gaps


def _both_cases(ranges: Ranges) -> Ranges:
    letters = (chr(point) for low, high in ranges for point in range(low, min(high, _LAST_CASED_LETTER) + 1))
    twins = {
        twin for each in letters if len(twin := each.swapcase()) == 1 and twin.swapcase() == each != twin
    }
    return ranges + [(ord(twin), ord(twin)) for twin in twins]


@cache
def _category(name: str) -> Ranges:
    """The characters of a Unicode general category such as `L` or `Lu`."""
    runs = groupby(range(sys.maxunicode + 1), lambda point: unicodedata.category(chr(point)).startswith(name))
    return [(points[0], points[-1]) for inside, run in runs if inside and (points := list(run))]
