"""dbt's notation for a set of datasets."""

import re
from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from lineagekit.model.errors import LineageError

_QUOTED = r""""[^"]*"|'[^']*'"""
_UNITED = re.compile(rf"(?:{_QUOTED}|\S)+")
_INTERSECTED = re.compile(rf"(?:{_QUOTED}|[^,])+")
_CRITERION = re.compile(r"(?P<at>@)?(?P<up>\d{0,9}\+)?(?P<what>[^+@].*?)(?P<down>\+\d{0,9})?", re.DOTALL)
_EXAMPLES = "Write a name with `+` before or after it, as in `+mart.orders`, `2+mart.orders+1` or `tag:pii+`."


class Criterion(NamedTuple):
    """`2+tag:pii+` is `tag:pii`, two hops up from it, and every hop down."""

    what: str
    up: float = 0
    down: float = 0
    with_all_it_needs: bool = False
    """`@`: also all that is upstream of what is downstream."""


def parse(selectors: Iterable[str]) -> list[list[Criterion]]:
    """A union, written with spaces, of intersections, written with commas."""
    union = []
    for selector in selectors:
        terms = [_INTERSECTED.findall(term) for term in _UNITED.findall(selector)]
        if not terms or not all(terms):
            # An unset variable in a script must not come to mean the whole project.
            raise LineageError(f"The selector `{selector}` is empty, or has an empty part. {_EXAMPLES}")
        union += [list(map(_criterion, term)) for term in terms]
    return union


def _criterion(text: str) -> Criterion:
    match = _CRITERION.fullmatch(text)
    if match is None:
        raise LineageError(f"`{text}` is not a selector. {_EXAMPLES}")
    what = re.sub(_QUOTED, lambda quoted: quoted[0][1:-1], match["what"])
    if match["at"] and (match["up"] or match["down"]):
        raise LineageError(f"`{text}` has both `@` and `+`. `@{what}` already goes both ways, so write that.")
    if match["at"]:
        return Criterion(what, down=inf, with_all_it_needs=True)
    return Criterion(what, _hops(match["up"]), _hops(match["down"]))


def _hops(operator: str | None) -> float:
    if operator is None:
        return 0
    return inf if operator == "+" else int(operator.strip("+"))
