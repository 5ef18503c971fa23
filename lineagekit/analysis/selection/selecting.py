"""The datasets that `--select` and `--exclude` leave."""

from collections.abc import Callable, Iterable, Sequence
from math import inf
from typing import NamedTuple

from lineagekit.analysis.selection.methods import datasets_meant
from lineagekit.analysis.selection.notation import Criterion, parse
from lineagekit.model.edges import Direction, Network
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.traversal import distances


class Selection(NamedTuple):
    names: frozenset[str]
    directions: frozenset[Direction]
    """Those in which code that was not read could add to it."""


def select(graph: LineageGraph, selectors: Sequence[str], excluded: Sequence[str] = ()) -> Selection:
    """With no `selectors`, all but the `excluded`."""
    wanted, network = parse(selectors), Network(graph.datasets)
    names = _union(graph, network, wanted) if selectors else set(graph.datasets)
    if not names:
        raise LineageError(
            f"`{' '.join(selectors)}` selects nothing: no dataset meets all the parts between its commas. "
            "For those that meet any, put spaces between them."
        )
    names -= _union(graph, network, parse(excluded))
    if not names:
        raise LineageError(f"Nothing is left without `{' '.join(excluded)}`. Exclude less, or select more.")
    criteria = [criterion for term in wanted for criterion in term]
    directions: set[Direction] = {"upstream"}
    # A tag flows downstream, so an unseen reader may have it.
    if any(criterion.down or criterion.what.startswith("tag:") for criterion in criteria):
        directions.add("downstream")
    return Selection(frozenset(names), frozenset(directions))


def _union(graph: LineageGraph, network: Network, terms: list[list[Criterion]]) -> set[str]:
    names: set[str] = set()
    for term in terms:
        names |= set.intersection(*(_meeting(graph, network, criterion) for criterion in term))
    return names & graph.datasets.keys()


def _meeting(graph: LineageGraph, network: Network, criterion: Criterion) -> set[str]:
    named = datasets_meant(graph, criterion.what)
    if criterion.what.startswith("exposure:"):
        # What an exposure reads is one hop up from it already, and nothing is downstream of it.
        up = inf if criterion.with_all_it_needs else max(criterion.up - 1, 0)
        return _within(up, named, network.datasets_read_by)
    below = _within(criterion.down, named, network.datasets_reading)
    if criterion.with_all_it_needs:
        return _within(inf, below, network.datasets_read_by)
    return below | _within(criterion.up, named, network.datasets_read_by)


def _within(hops: float, starts: set[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    return {name for name, distance in distances(starts, neighbours).items() if distance <= hops}
