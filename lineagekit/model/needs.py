"""What a statement needs in order to run as it does, beyond the columns that flow through it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal
from zlib import crc32

NeedKind = Literal[
    "table", "column", "member", "routine", "validity", "value", "kept", "fallback", "layout", "exclusion",
    "unread", "key", "object",
]  # fmt: skip
_WORD = re.compile(r"\w+|\*(?=\s*(?:,|(?i:FROM|EXCEPT|EXCLUDE)))")
Fallback = Literal["alias", "outer", "row", "variable", "unlisted"]


@dataclass(frozen=True, slots=True)
class Need:
    """One thing that a statement relies on and that no edge shows. Only `diff` reads these.

    - `table`, `routine`: it names one. That is met if the project defines it.
    - `object`, `key`: the same, for a sequence, a type or a constraint, and for a unique key on `column`.
    - `column`, `member`: it names a column of `name`, or a struct's member.
    - `validity`: it breaks a rule of SQL that has no bearing on lineage.
    - `value`: it inserts rows with no value for a column that demands one.
    - `kept`: it uses a table that the file `detail` drops.
    - `fallback`: the table `name`, or a subquery, lacks the bare name `column`, which so means `detail`.
    - `layout`: it takes the columns of `name` by position, or joins on all that share a name.
    - `exclusion`: it leaves `column` out of a `*` whose columns are not known.
    - `unread`: it could not be read. If it left no step, `detail` has the marks of its words.
    """

    kind: NeedKind
    name: str | None = None
    column: str | None = None
    is_met: bool | None = None
    """Null where that is not known, or does not apply."""
    detail: str | None = None
    reader: str | None = None
    """The dataset that the statement writes."""
    file: str | None = None
    line: int | None = None

    def sort_key(self) -> tuple[str, int, str]:
        return self.file or "", self.line or 0, repr(self)


def key_of_columns(columns: Iterable[str]) -> str:
    return ", ".join(sorted(column.lower() for column in columns))


def word_marks(text: str) -> str:
    """A mark for each word, and for a `*` that selects. They are too short to give a secret away."""
    words = set(_WORD.findall(text.lower()))
    return " ".join(sorted({f"{crc32(word.encode(errors='replace')) & 0xFFFF:04x}" for word in words}))


def may_say(marks: str, text: str) -> bool:
    """Whether the text that `marks` are of seems to have each word of `text`."""
    return all(mark in marks for mark in word_marks(text).split())
