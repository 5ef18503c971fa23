"""A verification as lines for a terminal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from lineagekit.model.diagnostics import place
from lineagekit.runtime.verify.report import Breach, Count, Edge, Opaque, StepOutcome, Verification

_STEP_HEADINGS = {"not_run": "Not run", "not_deterministic": "Not deterministic", "no_rows": "No rows"}


def verification_lines(found: Verification, *, every_edge: bool = False) -> Iterator[str]:
    """The breaches come last, where a terminal leaves them in sight."""
    yield from _table(found.edges)
    if every_edge:
        yield from _section("Observed", _edges(_with_status(found.edges, "observed")))
        yield from _section("Not tested", _edges(_with_status(found.edges, "not_tested")))
    unseen = _with_status(found.edges, "not_observed")
    if not every_edge:
        unseen = [edge for edge in unseen if edge.confidence in ("exact", "declared")]
    yield from _section("Not observed (which does not make them wrong)", _edges(unseen))
    yield from _section("Seen to be read, where the graph is not sure", list(map(_opaque, found.opaque)))
    for status, heading in _STEP_HEADINGS.items():
        yield from _section(heading, [_step(step) for step in found.steps if step.status == status])
    yield from _section("Missing from the graph", list(map(_breach, found.breaches)))
    yield from ["", _verdict(found)]


def _with_status(edges: Iterable[Edge], status: str) -> list[Edge]:
    return [edge for edge in edges if edge.status == status]


def _step(step: StepOutcome) -> str:
    return f"{place(step.file, step.line)}: {', '.join(step.writes)}: {step.reason}"


def _table(edges: Iterable[Edge]) -> Iterator[str]:
    by_dataset: dict[str, list[Edge]] = defaultdict(list)
    for edge in edges:
        by_dataset[edge.dataset].append(edge)
    width = max(map(len, ["dataset", *by_dataset]))
    yield f"{'dataset':<{width}}  column edges seen  row edges seen"
    for name, own in by_dataset.items():
        columns = [edge for edge in own if edge.column is not None]
        rows = [edge for edge in own if edge.column is None]
        yield f"{name:<{width}}  {_share(columns):>17}  {_share(rows):>14}"


def _share(edges: list[Edge]) -> str:
    return f"{len(_with_status(edges, 'observed'))} of {len(edges)}" if edges else "-"


def _section(heading: str, lines: Sequence[str]) -> list[str]:
    return ["", f"{heading}:", *(f"  {line}" for line in lines)] if lines else []


def _edges(edges: Iterable[Edge]) -> list[str]:
    inputs = defaultdict(list)
    for edge in edges:
        inputs[_target(edge.dataset, edge.column)].append(str(edge.input))
    return [f"{target} <- {', '.join(names)}" for target, names in inputs.items()]


def _target(dataset: str, column: str | None) -> str:
    return f"the rows of {dataset}" if column is None else f"{dataset}.{column}"


def _opaque(found: Opaque) -> str:
    reads = ", ".join(map(str, found.reads)) or "nothing"
    return f"{_target(found.dataset, found.column)} ({found.confidence}) <- {reads}"


def _breach(breach: Breach) -> str:
    cure = " Add it to the declaration in lineagekit.toml." if breach.confidence == "declared" else ""
    target = _target(breach.dataset, breach.column)
    return f"{place(breach.file, breach.line)}: changing {breach.input} changes {target}.{cure}"


def _verdict(found: Verification) -> str:
    summary = found.summary
    lacking = f"{summary.breaches:,} influence{'' if summary.breaches == 1 else 's'} that the graph lacks"
    verdict = f"FAILED: {lacking}" if summary.breaches else "No breach found"
    return (
        f"{verdict if summary.steps_run else 'Nothing was tested'}. "
        f"Ran {summary.steps_run:,} of {summary.steps:,} steps; observed {_counted(summary.column_edges)} "
        f"column edges and {_counted(summary.row_edges)} row edges."
    )


def _counted(count: Count) -> str:
    return f"{count.observed:,} of {count.total:,}"
