"""What the graph under test says of one dataset."""

from lineagekit.generation.tables import Source
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.inputs import STAR


class Claims:
    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self._columns = {column.name: column for column in dataset.columns}
        self._inputs = {
            column.name: {Source(edge.dataset, edge.column) for edge in column.inputs}
            for column in dataset.columns
        }
        self._rows = {Source(edge.dataset, edge.column) for edge in dataset.row_inputs}

    def column(self, name: str) -> Column:
        """The column that stands for a column of a result. If the graph lacks it, it has no inputs."""
        return self._columns.get(name) or self._columns.get(STAR) or Column(name)

    def certainty(self, column: str | None) -> str:
        return self.dataset.row_confidence if column is None else self.column(column).certainty

    def edge(self, source: Source, column: str | None) -> Source | None:
        """How the graph lists `source` for a column or, with None, for the rows: by name, as `*`, or not."""
        listed = self._rows if column is None else self._inputs.get(self.column(column).name, set())
        return next((edge for edge in (source, Source(source.dataset, STAR)) if edge in listed), None)

    def may_feed(self, source: Source, column: str) -> bool:
        return bool(self.edge(source, column)) or self.column(column).confidence == "unknown"

    def may_decide_rows(self, source: Source) -> bool:
        return bool(self.edge(source, None)) or self.dataset.row_confidence == "unknown"

    def sorts_by(self, source: Source) -> bool:
        return (*source, "sort") in self.dataset.row_inputs

    def is_copy(self, column: str) -> bool:
        inputs = self.column(column).inputs
        return bool(inputs) and all(edge.kind == "identity" for edge in inputs)

    @property
    def is_doubtful(self) -> bool:
        return not self.dataset.is_exact
