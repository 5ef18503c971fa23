"""The Python objects that are known, by their identity, to hold what left Polars."""

import sys
import weakref
from collections.abc import Iterable
from itertools import islice
from operator import is_
from typing import Any, NamedTuple

from lineagekit.frames.tracing.dataflow.findings import Escape
from lineagekit.model.build.relation import Relation

_MOST_SCALARS = 10_000
_LONGEST_LIST = 1_000_000
_MOST_LISTS = 32


class _List(NamedTuple):
    itself: list[Any]
    items: tuple[Any, ...]
    relation: Relation


class Copies:
    def __init__(self) -> None:
        self._scalars: dict[int, tuple[Any, Escape]] = {}
        self._lists: list[_List] = []
        self._frozen: dict[int, Relation] = {}

    def note_scalars(self, scalars: Iterable[Any], escape: Escape) -> None:
        self._scalars.update((id(one), (one, escape)) for one in scalars if not _is_shared(one))
        for oldest in list(islice(self._scalars, max(0, len(self._scalars) - _MOST_SCALARS))):
            del self._scalars[oldest]
        # A list takes no weak reference. The two that are counted are ours and the argument.
        self._lists = [kept for kept in self._lists if sys.getrefcount(kept.itself) > 2]

    def escape_of(self, scalar: Any) -> Escape | None:
        return self._scalars.get(id(scalar), (None, None))[1]

    def note(self, copy: Any, relation: Relation) -> None:
        if not isinstance(copy, list):
            self._frozen[id(copy)] = relation
            weakref.finalize(copy, self._frozen.pop, id(copy), None)
        elif len(copy) <= _LONGEST_LIST:
            self._lists = [*self._lists[-_MOST_LISTS:], _List(copy, tuple(copy), relation)]

    def relation_of(self, data: Any) -> Relation | None:
        if not isinstance(data, list):
            return self._frozen.get(id(data))
        for kept in self._lists:
            if kept.itself is data and len(data) == len(kept.items) and all(map(is_, data, kept.items)):
                return kept.relation
        return None


def _is_shared(scalar: Any) -> bool:
    """Python has one object for each of these, so its identity says nothing."""
    if isinstance(scalar, str | bytes):
        return len(scalar) <= 1
    return scalar is None or (isinstance(scalar, int) and -5 <= scalar <= 256)
