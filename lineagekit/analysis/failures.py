"""Where a failed check's values come from, and whom they reach."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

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
    made, decided = _effects(graph, dataset, starts)
    names = {dataset.name, *(node.dataset for node in (*made, *decided))}
    exposures = [exposure for exposure in graph.exposures if exposure.may_read([*starts, *made, *decided])]
    owners = {graph.datasets[name].owner for name in names} | {exposure.owner for exposure in exposures}
    return Failure(
        dataset.name,
        result,
        *_written_at(dataset, result),
        upstream=tuple(_causes(graph, starts, failing)),
        downstream=tuple(map(str, made)),
        downstream_rows=tuple(dict.fromkeys(node.dataset for node in decided)),
        exposures=tuple(sorted({exposure.name for exposure in exposures})),
        owners=tuple(sorted(filter(None, owners))),
    )


def _effects(graph: LineageGraph, dataset: Dataset, starts: list[Node]) -> tuple[list[Node], list[Node]]:
    """What is made from the values that failed, and what else has rows that they decide."""
    if starts == [Node(dataset.name)]:
        columns = [Node(dataset.name, column.name) for column in dataset.columns]
        return list(_beyond(columns, graph.downstream)), list(_beyond(starts, graph.downstream))
    made = _beyond(starts, graph.downstream)
    reached = _beyond(starts, partial(graph.downstream, rows=True))
    return list(made), [node for node in reached if node not in made]


def _written_at(dataset: Dataset, result: CheckResult) -> tuple[str | None, int | None]:
    for rule in dataset.rules:
        if rule.name == result.name:
            return rule.file, rule.line
    contract = dataset.contract
    if result.kind != "schema" or contract is None:
        return dataset.file, dataset.line
    for field in contract.fields:
        if field.name in result.columns:
            return contract.file, field.line
    return contract.file, contract.line


def _causes(graph: LineageGraph, starts: list[Node], failing: dict[Node, list[str]]) -> Iterator[Cause]:
    sources = _beyond(starts, graph.upstream)
    for node in sources:
        yield Cause(str(node), tuple(failing.get(node, ())))
    # A repeated key or a missing row is as often the fault of a join or a filter as of a value.
    columns = [start for start in starts if start.column]
    for node in _beyond(columns, partial(graph.upstream, rows=True)):
        if node not in sources and node in failing:
            yield Cause(str(node), tuple(failing[node]), decides_rows=True)


def _beyond(starts: list[Node], walk: Callable[[Node], list[Node]]) -> dict[Node, None]:
    """What the walks from `starts` find outside their own dataset, each once and in order."""
    return dict.fromkeys(node for start in starts for node in walk(start) if node.dataset != start.dataset)
