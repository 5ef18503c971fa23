"""The graph of several projects."""

from lineagekit.analysis.propagation import propagate
from lineagekit.model.datasets import Project
from lineagekit.model.graph import LineageGraph
from lineagekit.model.merge.join import Joined


def joined_graph(joined: Joined, project: Project) -> LineageGraph:
    """A graph of its own, in which tags and descriptions have crossed from project to project."""
    graph = LineageGraph.from_document(joined.to_document(project))
    propagate(graph.datasets)
    return graph
