"""Where a failed check's values come from, and whom they reach."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from lineagekit.model.datasets import Dataset
from lineagekit.model.edges import Node
from lineagekit.model.graph import LineageGraph
from lineagekit.model.quality.failures import Cause, Failure
from lineagekit.model.quality.results import CheckResult, DatasetResults


def explain_failures(graph: LineageGraph, outcomes: Sequence[DatasetResults]) -> list[Failure]:
    """A `Failure`, as yet without samples, for each result that did not pass."""
    failed = [
        (graph.datasets[found.dataset], result)
        for found in outcomes
        for result in found.results
        if result.status != "PASS"
    ]
    failing: dict[Node, list[str]] = defaultdict(list)
    for dataset, result in failed:
        for node in dict.fromkeys([Node(dataset.name), *_nodes(dataset, result.columns)]):
            failing[node].append(result.name)
    return [_explained(graph, dataset, result, failing) for dataset, result in failed]


def _nodes(dataset: Dataset, names: Sequence[str]) -> list[Node]:
    """The named columns; the whole dataset if none of them is known."""
    columns = filter(None, map(dataset.column, names))
    return [Node(dataset.name, column.name) for column in columns] or [Node(dataset.name)]


def _explained(
    graph: LineageGraph, dataset: Dataset, result: CheckResult, failing: dict[Node, list[str]]
) -> Failure:
    starts = _nodes(dataset, result.columns)
    columns = [Node(dataset.name, column.name) for column in dataset.columns]
    is_whole = starts[0].column is None
    made = _once(
        (node for start in (columns if is_whole else starts) for node in graph.downstream(start)), dataset
    )
    reached = _once(
        (node for start in starts for node in graph.downstream(start, rows=not is_whole)), dataset
    )
    decided = reached if is_whole else [node for node in reached if node not in made]
    names = {dataset.name, *(node.dataset for node in (*made, *reached))}
    exposures = [exposure for exposure in graph.exposures if names.intersection(exposure.reads)]
    owners = {graph.datasets[name].owner for name in names} | {exposure.owner for exposure in exposures}
    return Failure(
        dataset.name,
        result,
        *_written_at(dataset, result),
        upstream=tuple(_causes(graph, dataset, starts, failing)),
        downstream=tuple(map(str, made)),
        downstream_rows=tuple(dict.fromkeys(node.dataset for node in decided)),
        exposures=tuple(sorted({exposure.name for exposure in exposures})),
        owners=tuple(sorted(filter(None, owners))),
    )


def _written_at(dataset: Dataset, result: CheckResult) -> tuple[str | None, int | None]:
    if rule := next((rule for rule in dataset.rules if rule.name == result.name), None):
        return rule.file, rule.line
    if result.kind == "schema" and (terms := dataset.contract):
        return terms.file, next((f.line for f in terms.fields if f.name in result.columns), terms.line)
    return dataset.file, dataset.line


def _causes(
    graph: LineageGraph, dataset: Dataset, starts: list[Node], failing: dict[Node, list[str]]
) -> Iterator[Cause]:
    sources = _once((node for start in starts for node in graph.upstream(start)), dataset)
    yield from (Cause(str(node), tuple(failing.get(node, ()))) for node in sources)
    # A repeated key or a missing row is as often the fault of a join or a filter as of a value.
    by_column = [start for start in starts if start.column]
    for node in _once((node for start in by_column for node in graph.upstream(start, rows=True)), dataset):
        if node not in sources and node in failing:
            yield Cause(str(node), tuple(failing[node]), decides_rows=True)


def _once(nodes: Iterable[Node], outside: Dataset) -> dict[Node, None]:
    return dict.fromkeys(node for node in nodes if node.dataset != outside.name)
