"""The order in which data flows through a project, and the groups that sum up a large one.

The page places the cards itself, because every trace shows another part of the graph.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import ceil
from posixpath import dirname

from lineagekit.model.datasets import Dataset
from lineagekit.model.edges import upstream_first

_MOST_GROUPS = 12
_MOST_BANDS = 6
_PREFIX = re.compile(r"[^\W_]+_")


def in_flow_order(datasets: Sequence[Dataset]) -> list[Dataset]:
    """Each dataset after those that it reads, but for the one edge that closes each cycle."""
    read = {name for dataset in datasets for name in dataset.upstream if name != dataset.name}
    # Walking up from the final outputs cuts a cycle where it turns back, not on its way forward.
    return upstream_first(sorted(datasets, key=lambda dataset: (dataset.name in read, dataset.name)))


def group_labels(ordered: Sequence[Dataset], projects: Mapping[str, str]) -> list[str]:
    """The group of each dataset: by the first of the team's own conventions that divides them well."""
    for labels in _conventions(ordered, projects):
        largest = dict(Counter(filter(None, labels)).most_common(_MOST_GROUPS - 1))
        sizes = largest.values()
        if len(sizes) > 1 and sum(sizes) >= 0.8 * len(labels) and max(sizes) <= 0.9 * len(labels):
            return [label if label in largest else "Others" for label in labels]
    return _bands(ordered)


def _conventions(datasets: Sequence[Dataset], projects: Mapping[str, str]) -> Iterator[list[str]]:
    yield [projects.get(dataset.name, "") for dataset in datasets]
    yield ["Files" if d.kind == "file" else d.name.rpartition(".")[0] for d in datasets]
    yield ["Sources" if d.is_source else dirname(d.file or "") for d in datasets]
    yield ["Sources" if d.is_source else _prefix(d.name) for d in datasets]


def _prefix(name: str) -> str:
    found = _PREFIX.match(name.rpartition(".")[2])
    return f"{found[0]}*" if found else ""


def _bands(ordered: Sequence[Dataset]) -> list[str]:
    """Groups by the number of steps from the sources."""
    depths: dict[str, int] = {}
    for dataset in ordered:
        above = max((depths.get(name, 0) for name in dataset.upstream), default=0)
        depths[dataset.name] = 0 if dataset.is_source else above + 1
    deepest = max(depths.values(), default=0)
    width = ceil(deepest / _MOST_BANDS)
    return [_band(depth, width, deepest) if depth else "Sources" for depth in depths.values()]


def _band(depth: int, width: int, deepest: int) -> str:
    first = depth - (depth - 1) % width
    last = min(first + width - 1, deepest)
    if deepest == 1:
        return "Outputs"
    return f"Step {first}" if first == last else f"Steps {first}–{last}"
