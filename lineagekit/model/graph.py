"""The lineage graph: datasets, columns, and the steps that connect them."""

from collections.abc import Iterable
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from lineagekit.model.datasets import Dataset, Exposure, Project, Step
from lineagekit.model.diagnostics import Diagnostic, by_place
from lineagekit.model.document import LineageDocument
from lineagekit.model.edges import Direction, Hop, Network, Node, multigraph
from lineagekit.model.lookup import find_node
from lineagekit.model.merge.join import merge_documents
from lineagekit.model.needs import Need
from lineagekit.model.secrets.records import dataset_without_secrets, exposure_without_secrets
from lineagekit.model.traversal import Walk, walk

if TYPE_CHECKING:
    import networkx as nx


class LineageGraph:
    """Column-level lineage. Cycles are legal: an incremental model reads itself."""

    def __init__(
        self,
        datasets: Iterable[Dataset] = (),
        *,
        steps: Iterable[Step] = (),
        diagnostics: Iterable[Diagnostic] = (),
        exposures: Iterable[Exposure] = (),
        project: Project | None = None,
        needs: Iterable[Need] | None = None,
    ) -> None:
        self.datasets = {dataset.name: dataset for dataset in datasets}
        self.steps = list(steps)
        self.diagnostics = by_place(diagnostics)
        self.exposures = list(exposures)
        self.project = project or Project()
        self.needs = None if needs is None else list(needs)
        self.code_fingerprints: dict[str, str] | None = None
        """As in a document: only the graph of one trace has them."""

    @classmethod
    def from_document(cls, document: LineageDocument) -> "LineageGraph":
        graph = cls(
            document.datasets,
            steps=document.steps,
            diagnostics=document.diagnostics,
            exposures=document.exposures,
            project=document.project,
            needs=document.needs,
        )
        graph.code_fingerprints = document.code_fingerprints
        return graph

    def to_document(self) -> LineageDocument:
        return LineageDocument.model_construct(
            format_version=1,
            project=self.project,
            datasets=[dataset_without_secrets(self.datasets[name]) for name in sorted(self.datasets)],
            steps=sorted(dict.fromkeys(self.steps), key=Step.sort_key),
            exposures=sorted(
                set(map(exposure_without_secrets, self.exposures)),
                key=lambda exposure: (exposure.name, exposure.reads),
            ),
            diagnostics=by_place(self.diagnostics),
            needs=self.needs and sorted(set(self.needs), key=Need.sort_key),
            code_fingerprints=self.code_fingerprints,
        )

    def to_networkx(self) -> "nx.MultiDiGraph[Node]":
        """A new networkx graph of `Node`s, each with its `record`.

        Edges have `kind`, `side` and `confidence`, as in `Hop`; a dataset `contains` its columns.
        """
        return multigraph(self.datasets.values())

    def merge(self, *others: "LineageGraph") -> "LineageGraph":
        """A new graph with all of this one and of `others`.

        Datasets of one name become one. Other names, and columns, are matched as between projects.
        """
        return LineageGraph.from_document(merge_documents([graph._as_it_is() for graph in (self, *others)]))

    def find(self, name: str) -> Node:
        """The dataset or column that `NAME[.COLUMN]` means. Raises `LineageError` with the nearest name."""
        return find_node(self.datasets, name)

    def upstream(self, name: str | Node, *, rows: bool = False, depth: int | None = None) -> list[Node]:
        """The columns that a column is made from, or the datasets that a dataset reads; nearest first.

        With `rows`, also the columns that decide its rows.
        """
        return self._walk(name, "upstream", rows, depth).nodes

    def downstream(self, name: str | Node, *, rows: bool = False, depth: int | None = None) -> list[Node]:
        """The columns that are made from a column, or the datasets that read a dataset; nearest first.

        With `rows`, also every column of the datasets whose rows it decides.
        """
        return self._walk(name, "downstream", rows, depth).nodes

    def downstream_exposures(
        self, name: str | Node, *, rows: bool = False, depth: int | None = None
    ) -> list[Exposure]:
        """The metrics, dashboards and the like that read a column or dataset, or what `downstream` gives."""
        start = self.find(name) if isinstance(name, str) else name
        nodes = [start, *self.downstream(start, rows=rows, depth=depth)]
        return [exposure for exposure in self.exposures if exposure.may_read(nodes)]

    def hops(
        self, name: str | Node, direction: Direction, *, rows: bool = False, depth: int | None = None
    ) -> list[Hop]:
        """Every edge that `upstream` or `downstream` follows, once, nearest first."""
        return self._walk(name, direction, rows, depth).hops

    def _repr_html_(self) -> str:
        # The exporters sit above the model, so this one is found by name.
        return str(import_module("lineagekit.export.explorer").notebook_html(self.to_document()))

    def __repr__(self) -> str:
        return f"<LineageGraph of {len(self.datasets)} datasets, {len(self.diagnostics)} diagnostics>"

    def _as_it_is(self) -> LineageDocument:
        """Unlike `to_document`, this sorts nothing, since the order of the datasets is that of the walks."""
        return LineageDocument.model_construct(
            format_version=1,
            project=self.project,
            datasets=list(self.datasets.values()),
            steps=self.steps,
            exposures=self.exposures,
            diagnostics=self.diagnostics,
            needs=self.needs,
        )

    def _walk(self, name: str | Node, direction: Direction, rows: bool, depth: int | None) -> Walk:
        start = self.find(name) if isinstance(name, str) else name
        return walk(self._network, start, direction, rows, depth)

    @cached_property
    def _network(self) -> Network:
        return Network(self.datasets)
