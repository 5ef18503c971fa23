"""Breadth-first walks, so that what is nearest comes first."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple, TypeVar, get_args

from lineagekit.model.edges import Direction, Hop, Network, Node, Role
from lineagekit.model.inputs import Kind

T = TypeVar("T", bound=Hashable)


def breadth_first_edges(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> Iterator[tuple[T, T]]:
    """Every edge that can be reached, also one that leads back. `neighbours` is asked once for each node.

    The walks of networkx take one start and skip the edges that lead back. They also stop once they have
    seen as many nodes as the graph has, which is too soon in a `Network` that is still loading.
    """
    queue = deque(dict.fromkeys(starts))
    seen = set(queue)
    while queue:
        node = queue.popleft()
        for other in neighbours(node):
            yield node, other
            if other not in seen:
                seen.add(other)
                queue.append(other)


def reachable(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> list[T]:
    """`starts` and all that they lead to, each once."""
    reached = dict.fromkeys(starts)
    reached.update((other, None) for _, other in breadth_first_edges(list(reached), neighbours))
    return list(reached)


def distances(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> dict[T, int]:
    """`starts` and all that they lead to, nearest first, each with the fewest hops that reach it."""
    found = dict.fromkeys(starts, 0)
    for node, other in breadth_first_edges(list(found), neighbours):
        found.setdefault(other, found[node] + 1)
    return found


class Walk(NamedTuple):
    hops: list[Hop]
    nodes: list[Node]


def walk(network: Network, start: Node, direction: Direction, rows: bool, depth: int | None) -> Walk:
    """With `rows`, a dataset's node stands for its rows, on which its columns depend at no distance."""
    followed = ("reads",) if start.column is None else get_args(Kind)
    queue = deque([(start, 1)])
    visited: set[Node] = set()
    reached: dict[Node, None] = {}
    hops: list[Hop] = []
    while queue:
        node, distance = queue.popleft()
        is_in_range = depth is None or distance <= depth
        if node in visited or not (is_in_range or rows):
            continue
        visited.add(node)
        for other, role in _neighbours(network, node, direction):
            if not rows and role.kind not in followed:
                continue
            if role.kind == "contains":
                queue.appendleft((other, distance))
                if other.column is not None and node != start:
                    reached[other] = None
            elif is_in_range:
                source, target = (other, node) if direction == "upstream" else (node, other)
                hops.append(Hop(source, target, role.kind, role.side, role.confidence, distance))
                queue.append((other, distance + 1))
                reached[other] = None
    if start.column is None:
        return Walk(hops, list(reached))
    return Walk(hops, [node for node in reached if node.column is not None])


def _neighbours(network: Network, node: Node, direction: Direction) -> Iterator[tuple[Node, Role]]:
    if direction == "upstream":
        for source in network.sources(node):
            yield from ((source, role) for role in network.roles(source, node))
    else:
        for source, target in network.edges_carrying(node):
            yield from ((target, role) for role in network.roles(source, target))
