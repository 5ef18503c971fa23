"""Mermaid flowcharts that GitHub can draw."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from zlib import crc32

from lineagekit.export.escaping import mermaid_text
from lineagekit.model.datasets import Dataset
from lineagekit.model.edges import Node

# GitHub draws nothing at all past 50,000 characters or 500 edges.
MOST_CHARACTERS = 49_000
MOST_EDGES = 490
_LONGEST_LABEL = 80
_GROUP = "\0"
"""In place of a column's name, for the frame around a dataset's columns."""


class Link(NamedTuple):
    source: Node
    target: Node
    label: str = ""
    dotted: bool = False


@dataclass
class Flowchart:
    """Datasets as boxes, and columns as boxes grouped under their dataset."""

    links: Sequence[Link]
    nodes: Sequence[Node] = ()
    """Boxes to draw first, also if no link touches them."""
    styles: Mapping[Node, str] = field(default_factory=dict)
    """Mermaid style text for some boxes, such as `stroke-width:3px`."""

    def draw(self, most_edges: int = MOST_EDGES, most_characters: int = MOST_CHARACTERS) -> str | None:
        """The Mermaid text, or None where it would pass a limit."""
        if len(self.links) > most_edges:
            return None
        ends = [end for link in self.links for end in (link.source, link.target)]
        nodes = dict.fromkeys([*self.nodes, *ends])
        ids = _ids([*nodes, *(Node(node.dataset, _GROUP) for node in nodes if node.column is not None)])
        arrows: dict[Node, list[str]] = defaultdict(list)
        for link in self.links:
            label = f'|"{_label(link.label)}"|' if link.label else ""
            arrow = "-.->" if link.dotted else "-->"
            arrows[link.target].append(f"  {ids[link.source]} {arrow}{label} {ids[link.target]}")
        lines = ["flowchart LR", *_boxes(nodes, ids, arrows)]
        lines += [f"  style {ids[node]} {style}" for node, style in self.styles.items() if node in ids]
        text = "\n".join(lines)
        return text if len(text.encode("utf-16-le")) <= 2 * most_characters else None


def _ids(nodes: Iterable[Node]) -> dict[Node, str]:
    """An id comes from the name alone, so that a new box changes no other line."""
    taken: dict[str, Node] = {}
    for node in dict.fromkeys(nodes):
        id_ = f"n{crc32(ascii(tuple(node)).encode()):08x}"
        while id_ in taken:
            id_ += "_"
        taken[id_] = node
    return {node: id_ for id_, node in taken.items()}


def _boxes(nodes: Iterable[Node], ids: Mapping[Node, str], arrows: Mapping[Node, list[str]]) -> Iterator[str]:
    """Each dataset and the arrows into it. An empty line keeps git from joining its changes to the next's."""
    groups: dict[str, list[Node]] = defaultdict(list)
    for node in nodes:
        groups[node.dataset].append(node)
    for dataset, members in groups.items():
        if members == [Node(dataset)]:
            yield f'  {ids[members[0]]}["{_label(dataset)}"]'
        else:
            yield f'  subgraph {ids[Node(dataset, _GROUP)]}["{_label(dataset)}"]'
            for node in members:
                shape = '(["rows"])' if node.column is None else f'["{_label(node.column)}"]'
                yield f"    {ids[node]}{shape}"
            yield "  end"
        yield from (arrow for node in members for arrow in arrows.get(node, ()))
        yield ""


def _label(text: str) -> str:
    return mermaid_text(text if len(text) <= _LONGEST_LABEL else f"{text[:30]}…{text[-49:]}")


def dataset_links(datasets: Iterable[Dataset]) -> list[Link]:
    """Each dataset's upstream datasets; dotted where any of its lineage is not exact."""
    return [
        Link(Node(upstream), Node(dataset.name), dotted=not dataset.is_exact)
        for dataset in datasets
        for upstream in dataset.upstream
    ]


def column_links(datasets: Iterable[Dataset]) -> list[Link]:
    """Each column's inputs; dotted where the column is not exact."""
    links = (
        Link(
            Node(edge.dataset, edge.column), Node(dataset.name, column.name), "", column.confidence != "exact"
        )
        for dataset in datasets
        for column in dataset.columns
        for edge in column.inputs
    )
    return list(dict.fromkeys(links))
