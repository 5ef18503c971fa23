"""Mermaid flowcharts that GitHub can draw."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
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
        ids = self._ids(dict.fromkeys([*self.nodes, *ends]))
        styles = [f"  style {ids[node]} {style}" for node, style in self.styles.items() if node in ids]
        text = "\n".join(["flowchart LR", *self._lines(ids), *styles])
        return text if len(text.encode("utf-16-le")) <= 2 * most_characters else None

    def _ids(self, nodes: Iterable[Node]) -> dict[Node, str]:
        return {node: f"n{number}" for number, node in enumerate(nodes)}

    def _lines(self, ids: Mapping[Node, str]) -> Iterable[str]:
        return [*self._boxes(ids), *(_arrow(link, ids) for link in self.links)]

    @staticmethod
    def _boxes(ids: Mapping[Node, str]) -> Iterable[str]:
        groups: dict[str, list[Node]] = {}
        for node in ids:
            groups.setdefault(node.dataset, []).append(node)
        for number, (dataset, nodes) in enumerate(groups.items()):
            if nodes == [Node(dataset)]:
                yield f'  {ids[nodes[0]]}["{_label(dataset)}"]'
                continue
            yield f'  subgraph g{number}["{_label(dataset)}"]'
            for node in nodes:
                yield f"    {ids[node]}" + (
                    '(["rows"])' if node.column is None else f'["{_label(node.column)}"]'
                )
            yield "  end"


class CommittedFlowchart(Flowchart):
    """Of datasets only. A change to one touches no line of another, so that branches merge."""

    def _ids(self, nodes: Iterable[Node]) -> dict[Node, str]:
        taken: dict[str, Node] = {}
        for node in nodes:
            id_ = f"n{crc32(ascii(node.dataset).encode()):08x}"
            while id_ in taken:
                id_ += "_"
            taken[id_] = node
        return {node: id_ for id_, node in taken.items()}

    def _lines(self, ids: Mapping[Node, str]) -> Iterable[str]:
        arrows = defaultdict(list)
        for link in self.links:
            arrows[link.target].append(_arrow(link, ids))
        for node, id_ in ids.items():
            yield from [*self._boxes({node: id_}), *arrows[node], ""]


def _arrow(link: Link, ids: Mapping[Node, str]) -> str:
    label = f'|"{_label(link.label)}"|' if link.label else ""
    return f"  {ids[link.source]} {'-.->' if link.dotted else '-->'}{label} {ids[link.target]}"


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
