"""The report on one column."""

from collections.abc import Iterator
from dataclasses import replace

from lineagekit.analysis.bearing import bearing_on
from lineagekit.analysis.questions.column import Journey, RowUse, Stop, journey
from lineagekit.export.answers.report import Report, Subject, listed
from lineagekit.export.reports.mermaid import Flowchart, Link
from lineagekit.export.spreadsheets import Cell
from lineagekit.model.edges import Node

_HEADER = "part hops dataset column inputs formula role confidence owner file line"
_MOST_EDGES = 60


def column_report(subject: Subject, name: str) -> Report:
    whole = journey(subject.graph, name)
    shown = _within(whole, subject)
    above = [stop.node for stop in (*whole.upstream, whole.subject)]
    above += [
        Node(stop.dataset.name) for stop in (*whole.upstream, whole.subject) if _has_doubtful_rows(stop)
    ]
    below = [stop.node for stop in (whole.subject, *shown.downstream)]
    bearing = {
        *bearing_on(subject.document, above, ["upstream"]),
        *bearing_on(subject.document, below, ["downstream"]),
    }
    context = {"journey": shown, "whole": whole, "diagram": _diagram(shown)}
    diagnostics = [found for found in subject.document.diagnostics if found in bearing]
    return Report("column", context, _HEADER, list(_rows(shown)), diagnostics)


def _has_doubtful_rows(stop: Stop) -> bool:
    return stop.dataset.row_confidence != "exact"


def _within(whole: Journey, subject: Subject) -> Journey:
    names = {*subject.selected, whole.subject.dataset.name}
    return replace(
        whole,
        upstream=[stop for stop in whole.upstream if stop.dataset.name in names],
        downstream=[stop for stop in whole.downstream if stop.dataset.name in names],
        hops=[hop for hop in whole.hops if hop.source.dataset in names and hop.target.dataset in names],
        rows_decided_by=[use for use in whole.rows_decided_by if use.dataset.name in names],
        decides_rows=[use for use in whole.decides_rows if use.dataset.name in names],
    )


def _diagram(shown: Journey) -> str | None:
    links = dict.fromkeys(Link(hop.source, hop.target, "", hop.confidence != "exact") for hop in shown.hops)
    chart = Flowchart(list(links), styles={shown.subject.node: "stroke-width:3px"})
    return chart.draw(_MOST_EDGES) if links else None


def _rows(shown: Journey) -> Iterator[list[Cell]]:
    yield from (_stop_row("source" if stop.is_source else "upstream", stop) for stop in shown.upstream)
    yield _stop_row("column", shown.subject)
    yield from (_stop_row("downstream", stop) for stop in shown.downstream)
    yield from (_use_row("upstream rows", use) for use in shown.rows_decided_by)
    yield from (_use_row("downstream rows", use) for use in shown.decides_rows)
    for exposure, how in shown.readers:
        reads = listed(exposure.reads)
        yield [
            "exposure",
            None,
            exposure.name,
            None,
            reads,
            None,
            how,
            None,
            exposure.owner,
            exposure.file,
            None,
        ]


def _stop_row(part: str, stop: Stop) -> list[Cell]:
    dataset, column = stop.dataset, stop.column
    kinds = listed(dict.fromkeys(edge.kind for edge in column.inputs))
    formula = "\n".join(formula.text for formula in stop.formulas)
    file, line = (column.file, column.line) if column.file else (dataset.file, dataset.line)
    about = column.certainty, dataset.owner, file, line
    return [part, stop.hops, dataset.name, column.name, listed(stop.inputs), formula, kinds, *about]


def _use_row(part: str, use: RowUse) -> list[Cell]:
    dataset = use.dataset
    about = dataset.row_confidence, dataset.owner, dataset.file, dataset.line
    return [part, None, dataset.name, None, str(use.column), None, listed(use.kinds), *about]
