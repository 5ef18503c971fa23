"""A verification as lines for a terminal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from lineagekit.model.diagnostics import place
from lineagekit.runtime.verify.report import Breach, Count, Edge, Opaque, Verification

_STEP_HEADINGS = {"not_run": "Not run", "not_deterministic": "Not deterministic", "no_rows": "No rows"}


def verification_lines(found: Verification, *, every_edge: bool = False) -> Iterator[str]:
    """The breaches come last, where a terminal leaves them in sight."""
    by_dataset: dict[str, list[Edge]] = defaultdict(list)
    for edge in found.edges:
        by_dataset[edge.dataset].append(edge)
    yield from _table(by_dataset)
    if every_edge:
        yield from _section("Observed", _edges(e for e in found.edges if e.status == "observed"))
        yield from _section("Not tested", _edges(e for e in found.edges if e.status == "not_tested"))
    unseen = (edge for edge in found.edges if edge.status == "not_observed")
    yield from _section(
        "Not observed (which does not make them wrong)",
        _edges(edge for edge in unseen if every_edge or edge.confidence in ("exact", "declared")),
    )
    yield from _section("Seen to be read, where the graph is not sure", list(map(_opaque, found.opaque)))
    for status, heading in _STEP_HEADINGS.items():
        steps = (step for step in found.steps if step.status == status)
        yield from _section(
            heading, [f"{place(s.file, s.line)}: {', '.join(s.writes)}: {s.reason}" for s in steps]
        )
    yield from _section("Missing from the graph", [_breach(breach) for breach in found.breaches])
    yield from ["", _verdict(found)]


def _table(by_dataset: dict[str, list[Edge]]) -> Iterator[str]:
    width = max(map(len, ["dataset", *by_dataset]))
    yield f"{'dataset':<{width}}  column edges seen  row edges seen"
    for name, edges in by_dataset.items():
        columns, rows = ([e for e in edges if (e.column is None) == is_row] for is_row in (False, True))
        yield f"{name:<{width}}  {_share(columns):>17}  {_share(rows):>14}"


def _share(edges: list[Edge]) -> str:
    return f"{sum(edge.status == 'observed' for edge in edges)} of {len(edges)}" if edges else "-"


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
