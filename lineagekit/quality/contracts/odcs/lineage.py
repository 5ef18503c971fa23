"""Writing into an ODCS document where each column comes from."""

from collections.abc import Sequence
from typing import Any

from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.graph import LineageGraph
from lineagekit.model.lookup import find_dataset
from lineagekit.model.quality.contracts import ContractTerms


def dataset_of(terms: ContractTerms, graph: LineageGraph) -> Dataset | None:
    return find_dataset(graph.datasets, terms.dataset) or find_dataset(graph.datasets, terms.name)


def fill_lineage(document: dict[str, Any], tables: Sequence[ContractTerms], graph: LineageGraph) -> None:
    """What the file says of a column stays where the graph does not know better."""
    for table, terms in zip(_listed(document, "schema"), tables, strict=True):
        if dataset := dataset_of(terms, graph):
            for element, field in zip(_listed(table, "properties"), terms.fields, strict=True):
                if (column := dataset.column(field.name)) and column.confidence != "unknown":
                    element.update(_transform(column))


def _listed(mapping: dict[str, Any], key: str) -> list[dict[str, Any]]:
    return [item for item in mapping.get(key) or () if item is not None]


def _transform(column: Column) -> dict[str, Any]:
    sources = sorted({edge.dataset for edge in column.inputs})
    copied = dict.fromkeys(f"{edge.dataset}.{edge.column}" for edge in column.inputs)
    said = {"transformSourceObjects": sources, "transformLogic": column.expression or ", ".join(copied)}
    return {key: value for key, value in said.items() if value}
