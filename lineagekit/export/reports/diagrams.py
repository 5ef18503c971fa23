"""The diagrams of the lineage docs. Each falls back to a coarser one that fits, and says so."""

from collections.abc import Sequence
from typing import NamedTuple

from lineagekit.export.reports.mermaid import CommittedFlowchart, Flowchart, Link, column_links, dataset_links
from lineagekit.model.datasets import Dataset
from lineagekit.model.edges import Node

# Well inside GitHub's limit: past this, nobody can follow a line.
_MOST_COLUMN_EDGES = 120
_HIGHLIGHT = "stroke-width:3px"


class Diagram(NamedTuple):
    mermaid: str | None
    left_out: str | None = None


def project_diagram(datasets: Sequence[Dataset]) -> Diagram:
    links = dataset_links(datasets)
    if text := CommittedFlowchart(links, [Node(dataset.name) for dataset in datasets]).draw():
        return Diagram(text)
    # Counts would change with every new model, and so conflict between any two branches.
    size = "The datasets and their edges are more than GitHub can draw"
    groups = {dataset.name: _group_of(dataset) for dataset in datasets}
    boxes = {group: Node(group) for group in sorted(set(groups.values()))}
    joined = {(groups[link.source.dataset], groups[link.target.dataset]) for link in links}
    between = [Link(boxes[a], boxes[b]) for a, b in sorted(joined) if a != b]
    if len(boxes) > 1 and (text := CommittedFlowchart(between, list(boxes.values())).draw()):
        return Diagram(text, f"{size}, so they are grouped by schema and folder.")
    return Diagram(None, f"{size}, so the diagram is left out.")


def _group_of(dataset: Dataset) -> str:
    return dataset.name.rpartition("/" if dataset.kind == "file" else ".")[0] or "others"


def whole_diagram(datasets: Sequence[Dataset]) -> Diagram:
    """Every column edge, if that fits."""
    links = column_links(datasets)
    if links and (text := Flowchart(links).draw()):
        return Diagram(text)
    coarser = project_diagram(datasets)
    note = f"{len(links):,} column edges are more than GitHub can draw, so only datasets are shown."
    return coarser._replace(left_out=coarser.left_out or (note if links else None))


def dataset_diagram(dataset: Dataset, readers: Sequence[Dataset]) -> Diagram:
    """Its columns' inputs, else the datasets around it."""
    links = column_links([dataset])
    if links and (text := Flowchart(links).draw(_MOST_COLUMN_EDGES)):
        return Diagram(text)
    own = Node(dataset.name)
    around = dataset_links([dataset]) + [
        Link(own, Node(reader.name)) for reader in readers if reader is not dataset
    ]
    if not around:
        return Diagram(None)
    if text := Flowchart(around, styles={own: _HIGHLIGHT}).draw(_MOST_COLUMN_EDGES):
        note = f"Its {len(links):,} column edges are too many to draw, so only datasets are shown."
        return Diagram(text, note if links else None)
    return Diagram(None, f"Its {len(around):,} neighbours are too many to draw, so the diagram is left out.")
