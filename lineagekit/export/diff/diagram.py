"""A Mermaid diagram of the part of a project that a diff affects."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from lineagekit.analysis.diff.changes import LineageDiff
from lineagekit.export.reports.mermaid import Flowchart, Link
from lineagekit.model.edges import Node
from lineagekit.model.traversal import breadth_first_edges
from lineagekit.model.wording import counted

# Far below what GitHub can draw: a larger diagram cannot be read, and takes the room of the changes.
_MOST_COLUMN_PARTS = 60
_MOST_DATASET_PARTS = 120
_MOST_CHARACTERS = 12_000
_STYLES = {
    "breaking": "fill:#cf222e,stroke:#cf222e,color:#fff",
    "cannot-tell": "fill:#8250df,stroke:#8250df,color:#fff",
    "changes-values": "fill:#f2cc60,stroke:#bf8700,color:#000",
    "additive": "fill:#1a7f37,stroke:#1a7f37,color:#fff",
}


class Diagram(NamedTuple):
    text: str
    left_out: str
    """A sentence; empty where the diagram shows everything."""


def diff_diagram(diff: LineageDiff) -> Diagram | None:
    """Columns if they are few, else datasets, else the datasets nearest to the gravest changes."""
    if not diff.edges and not any(change.elsewhere for change in diff.changes):
        return None
    if len(diff.edges) <= _MOST_COLUMN_PARTS:
        columns = _chart(diff, lambda node: node)
        if len(columns.nodes) <= _MOST_COLUMN_PARTS and (text := _drawn(columns, _MOST_COLUMN_PARTS)):
            return Diagram(text, "")
    datasets = _chart(diff, lambda found: Node(found.dataset))
    most = _MOST_DATASET_PARTS
    while not (text := _drawn(part := _nearest(datasets, most), most)):
        most //= 2
    hidden = len(_boxes(datasets)) - len(_boxes(part))
    links = len(datasets.links) - len(part.links)
    left_out = "The diagram shows datasets, as there are too many columns to draw."
    if hidden or links:
        left_out += f" It leaves out {counted(hidden, 'dataset')} and {counted(links, 'edge')}."
    return Diagram(text, left_out)


def _chart(diff: LineageDiff, node_of: Callable[[Node], Node]) -> Flowchart:
    styles: dict[Node, str] = {}
    for change in diff.changes:
        styles.setdefault(node_of(change.place), _STYLES[change.grade])
    links = [
        Link(*ends) for ends in dict.fromkeys((node_of(e.source), node_of(e.target)) for e in diff.edges)
    ]
    links += [
        Link(
            node_of(change.place), node_of(Node(f"{other.project}: {other.dataset}", other.column)), "", True
        )
        for change in diff.changes
        for other in change.elsewhere
    ]
    return Flowchart(
        [link for link in dict.fromkeys(links) if link.source != link.target], list(styles), styles
    )


def _nearest(chart: Flowchart, most: int) -> Flowchart:
    if len(chart.links) <= most and len(chart.nodes) <= most:
        return chart
    import networkx as nx  # Slow to import, and most diagrams are drawn whole.

    by_ends = {(link.source, link.target): link for link in chart.links}
    gravest = chart.nodes[: max(1, most // 4)]
    graph: nx.DiGraph[Node] = nx.DiGraph()
    graph.add_nodes_from(gravest)
    graph.add_edges_from(by_ends.keys())
    links = [by_ends[ends] for ends in islice(breadth_first_edges(gravest, graph.successors), most)]
    return Flowchart(links, [*gravest, *(link.target for link in links)], chart.styles)


def _drawn(chart: Flowchart, most_edges: int) -> str | None:
    return chart.draw(most_edges, _MOST_CHARACTERS)


def _boxes(chart: Flowchart) -> set[Node]:
    ends: Iterable[Node] = (end for link in chart.links for end in (link.source, link.target))
    return {*chart.nodes, *ends}
