"""Data while it is outside Polars: where it left, and which Python values may hold it."""

import sys
import weakref
from collections.abc import Iterable, Iterator
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from numbers import Number
from operator import is_
from typing import Any, NamedTuple

from lineagekit.frames.tracing import doubts
from lineagekit.frames.tracing.flows import is_among
from lineagekit.frames.tracing.places import Place, Script, Site
from lineagekit.model.relation import Relation
from lineagekit.model.values import NO_ROWS, Rows, Value, computed

SCALARS = (str, bytes, int, float, Number, Decimal, date, time, timedelta, type(None))

_MOST_SCALARS = 10_000
_LONGEST_LIST = 1_000_000
_MOST_LISTS = 32


class _Exit(NamedTuple):
    value: Value
    place: Place


class _List(NamedTuple):
    itself: list[Any]
    items: tuple[Any, ...]
    relation: Relation


class Outside:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._last_exit: Place | None = None
        self._datasets: set[str] = set()
        self._exits: dict[Site, _Exit] = {}
        self._scalars: dict[int, tuple[Any, _Exit]] = {}
        self._lists: list[_List] = []
        self._frozen: dict[int, Relation] = {}

    @property
    def has_data(self) -> bool:
        return self._last_exit is not None

    def note_exit(self, value: Value, scalars: Iterable[Any] = ()) -> None:
        """The call that is under way gives Python something made from `value`, with `scalars` in it."""
        left = _Exit(value, self._script.place())
        self._last_exit = left.place
        self._datasets.update(value.rows.datasets)
        for site in self._script.sites():
            earlier = self._exits.get(site, left).value
            self._exits[site] = left._replace(value=value if earlier == value else _both(earlier, value))
        self._scalars.update((id(one), (one, left)) for one in scalars if not _is_shared(one))
        for oldest in list(islice(self._scalars, max(0, len(self._scalars) - _MOST_SCALARS))):
            del self._scalars[oldest]
        self._drop_unused_lists()

    def note_copy(self, copy: Any, relation: Relation) -> None:
        """`copy` holds `relation`: a list until it is changed, anything else for as long as it lives."""
        if not isinstance(copy, list):
            self._frozen[id(copy)] = relation
            weakref.finalize(copy, self._frozen.pop, id(copy), None)
        elif len(copy) <= _LONGEST_LIST:
            self._lists = [*self._lists[-_MOST_LISTS:], _List(copy, tuple(copy), relation)]

    def _drop_unused_lists(self) -> None:
        # A list takes no weak reference. The two that are counted are ours and the argument.
        self._lists = [kept for kept in self._lists if sys.getrefcount(kept.itself) > 2]

    def copy_of(self, data: Any) -> Relation | None:
        """What `data` is an unchanged copy of."""
        if not isinstance(data, list):
            return self._frozen.get(id(data))
        for kept in self._lists:
            if kept.itself is data and len(data) == len(kept.items) and all(map(is_, data, kept.items)):
                return kept.relation
        return None

    def scalar(self, scalar: Any) -> Value | None:
        """The lineage of a single value, if the script may have made it from data."""
        if self._last_exit is None or scalar is None:
            return None
        site = next(self._script.sites(), None)
        if site and is_among(scalar, site.origin.operands):
            return None
        _, left = self._scalars.get(id(scalar), (None, None))
        return self._inferred([left]) if left else self.operands()

    def operands(self) -> Value | None:
        """What the operands of the call under way may have been made from."""
        return self._inferred(list(self._exits_behind()))

    def may_be_data(self, values: Any) -> bool:
        """Once data has left, it may be in anything that the script does not write out."""
        if isinstance(values, Iterator):
            return True
        if self._last_exit is None or isinstance(values, range):
            return False
        if not (site := next(self._script.sites(), None)):
            return True
        if is_among(values, site.origin.operands):
            return False
        return any(self._exits_behind()) or not any(
            is_among(values, (*origin.operands, *origin.assigned))
            for origin in (site.origin for site in self._sites_feeding())
        )

    def unknown(self) -> Value:
        """Values from Python. Any dataset whose data has left Polars may be upstream of them."""
        behind = list(self._exits_behind())
        left = behind[-1].place if behind else self._last_exit
        likely = computed("from Python", [("transformation", found.value) for found in behind])
        rows = likely.rows.including(self.exposed())
        return likely._replace(rows=rows).doubted(doubts.from_python(left, self._script.place()))

    def hidden(self, text: str) -> str:
        return text

    def controlled(self, relation: Relation) -> Relation:
        return relation

    def exposed(self) -> Rows:
        return Rows(datasets=frozenset(self._datasets)) if self._datasets else NO_ROWS

    def _inferred(self, exits: list[_Exit]) -> Value | None:
        if not exits:
            return None
        value = computed("scalar", [("transformation", left.value) for left in exits])
        # The plan does not show what Python did to the value.
        value = value.with_logic(f"{value.logic} {self._script.logic}")
        return value.doubted(doubts.scalar(exits[-1].place, self._script.place()))

    def _sites_feeding(self) -> Iterator[Site]:
        """The call under way, and those further out for as long as they may have passed its operands."""
        for site in self._script.sites():
            yield site
            if not site.origin.uses_parameters:
                return

    def _exits_behind(self) -> Iterator[_Exit]:
        feeding = list(self._sites_feeding()) if self._exits else []
        for where, left in list(self._exits.items()):
            spans = (span for site in feeding if site.path == where.path for span in site.origin.spans)
            if any(span.touches(where.span) for span in spans):
                yield left


def _both(earlier: Value, later: Value) -> Value:
    both = computed("", [("identity", earlier), ("identity", later)])
    return both.with_logic(earlier.logic)


def _is_shared(scalar: Any) -> bool:
    """Python has one object for each of these, so its identity says nothing."""
    if isinstance(scalar, str | bytes):
        return len(scalar) <= 1
    return scalar is None or (isinstance(scalar, int) and -5 <= scalar <= 256)
