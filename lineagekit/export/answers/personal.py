"""The report on personal data."""

from collections.abc import Iterator

from lineagekit.analysis.bearing import bearing_on
from lineagekit.analysis.questions.personal import Holder, Spread, spread
from lineagekit.export.answers.report import Report, Subject, listed
from lineagekit.export.spreadsheets import Cell

_HEADER = "status dataset column comes_from tags formula confidence owner file line"


def personal_report(subject: Subject) -> Report:
    whole, names = spread(subject.graph), subject.selected
    shown = Spread(
        [holder for holder in whole.holders if holder.dataset.name in names],
        [use for use in whole.row_uses if use.dataset.name in names],
        [(reader, nodes) for reader, nodes in whole.readers if any(node.dataset in names for node in nodes)],
    )
    bearing = set(bearing_on(subject.document, [holder.node for holder in shown.holders], ["downstream"]))
    diagnostics = [found for found in subject.document.diagnostics if found in bearing]
    context = {"spread": shown, "has_tags": bool(whole.holders)}
    return Report("pii", context, _HEADER, list(_rows(shown)), diagnostics)


def _rows(shown: Spread) -> Iterator[list[Cell]]:
    yield from map(_holder_row, shown.holders)
    for dataset, column, kinds in shown.row_uses:
        about = dataset.row_confidence, dataset.owner, dataset.file, dataset.line
        yield ["decides rows", dataset.name, None, str(column), None, listed(kinds), *about]
    for (exposure, _), nodes in shown.readers:
        yield [
            "exposure",
            exposure.name,
            None,
            listed(nodes),
            None,
            None,
            None,
            exposure.owner,
            exposure.file,
            None,
        ]


def _holder_row(holder: Holder) -> list[Cell]:
    dataset, column = holder.dataset, holder.column
    status = "masked but copied" if holder.status == "masked" and holder.is_a_copy else holder.status
    formula = "\n".join(formula.text for formula in holder.formulas)
    file, line = (column.file, column.line) if column.file else (dataset.file, dataset.line)
    about = column.certainty, dataset.owner, file, line
    return [status, dataset.name, column.name, listed(holder.origins), listed(holder.tags), formula, *about]
