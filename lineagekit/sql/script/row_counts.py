"""`@@ROWCOUNT`, `FOUND` and their kin: what decides a statement's rows also decides what reads its count."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lineagekit.model.build.values import NO_ROWS, Rows
from lineagekit.sql.parse.splitter import Branch
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.script.handlers import Watch
from lineagekit.sql.state.session import Session

_COUNTED_AS = {
    "change": ("change", "statement", "any"),
    "query": ("query", "statement", "any"),
    "fetch": ("fetch", "any"),
}
_OF_A_CURSOR = ("%found", "%notfound", "%rowcount")

Last = dict[str, Rows]
"""The rows of the last statement of each kind that is `Counted`, and those behind each name of a script's."""


class _Chain(NamedTuple):
    """The branches of one IF that have been read."""

    latest: Branch
    before: Last
    after: Last

    def goes_on_with(self, branch: Branch) -> bool:
        own, other = self.latest.conditions, branch.conditions
        return branch is not self.latest and len(other) >= len(own) > 0 and other[0] is own[0]


class RowCounts:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.last: Last = {}
        self.watch: Watch | None = None
        """That of the nearest block which handles a query's finding no row."""
        self._chain: _Chain | None = None
        self._is_readable = True
        self.was_asked = False
        """Something read a count while they were `unread`."""

    @contextmanager
    def unread(self) -> Iterator[None]:
        """Meanwhile a count is like a constant."""
        self._is_readable = self.was_asked = False
        yield
        self._is_readable = True

    def readable(self, rows: Rows) -> Rows:
        self.was_asked |= rows is not NO_ROWS
        return rows if self._is_readable else NO_ROWS

    def note(self, kind: str, rows: Rows, cursor: str = "") -> None:
        """A statement has run. `kind` is change, query or fetch."""
        names = [*_COUNTED_AS[kind], *(cursor + attribute for attribute in _OF_A_CURSOR if cursor)]
        self.last = self.last | dict.fromkeys(names, rows)
        variables = self._session.variables
        if self._session.dialect.select_into_sets_found and "found" in variables:
            variables["found"] = variables["found"]._replace(rows=NO_ROWS)

    def note_search(self, rows: Rows) -> None:
        """A query has run that sets off a handler if it finds no row."""
        if watch := self.watch:
            watch.rows = watch.rows.including(rows)
            flags = {f"flag {flag}": rows.including(self._of_flag(flag)) for flag in watch.flags()}
            self.last = self.last | flags

    def reset(self, variable: str) -> None:
        if f"flag {variable}" in self.last:
            self.last = self.last | {f"flag {variable}": NO_ROWS}

    def _of_flag(self, variable: str) -> Rows:
        return self.last.get(f"flag {variable}", NO_ROWS)

    def read_by(self, span: TokenSpan) -> Rows:
        """The rows whose counts `span` reads."""
        rows, counts = NO_ROWS, self._session.dialect.row_counts
        if not self.last or not self._may_read_any(span.text.lower()):
            return rows
        for index in range(span.size):
            if span.word(index - 1) not in (".", "@", "@@", "%") and span.word(index):
                for spelling in self._spellings(span, index):
                    rows = rows.including(self.last.get(counts.get(spelling, spelling), NO_ROWS))
        return self.readable(rows)

    def _may_read_any(self, text: str) -> bool:
        names = [*self._session.dialect.row_counts, *(name for name in self.last if " " in name)]
        return "%" in text or any(name.removeprefix("flag ").rstrip("(") in text for name in names)

    def _spellings(self, span: TokenSpan, index: int) -> Iterator[str]:
        name, end = span.variable(index)
        counts = self._session.dialect.row_counts
        yield f"flag {name}"
        if span.word(end) == "%":
            yield f"{name}%{span.word(end + 1).lower()}"
        elif span.word(end) == "(":
            yield f"{name}("
        elif name in counts and (name.startswith("@") or self._session.context.in_block):
            yield name

    @contextmanager
    def around_branch(self, branch: Branch) -> Iterator[None]:
        """Each branch of an IF starts from the same counts, and any of them may have run afterwards."""
        chain = self._chain if self._chain and self._chain.goes_on_with(branch) else None
        before = self.last = chain.before if chain else self.last
        yield
        after = either(chain.after, self.last) if chain else self.last
        is_else = chain is not None and len(chain.latest.conditions) == len(branch.conditions)
        self._chain = None if is_else else _Chain(branch, before, after)
        self.last = after if is_else else either(before, after)


def either(first: Last, second: Last) -> Last:
    if first is second:
        return first
    return first | {name: rows.including(first.get(name, NO_ROWS)) for name, rows in second.items()}
