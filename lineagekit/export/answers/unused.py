"""The report on columns that nothing reads."""

from lineagekit.analysis.bearing import hiding_readers
from lineagekit.analysis.questions.unused import Unused, unused_columns
from lineagekit.export.answers.report import Report, Subject, listed
from lineagekit.export.spreadsheets import Cell
from lineagekit.model.diagnostics import Diagnostic

_HEADER = "dataset column verdict reason notes owner file line"


def unused_report(subject: Subject) -> Report:
    found = [each for each in unused_columns(subject.graph) if each.dataset.name in subject.selected]
    hiding = hiding_readers(subject.document)
    doubt = _doubt(subject, hiding)
    unlisted = [
        dataset
        for name, dataset in subject.graph.datasets.items()
        if name in subject.selected and not dataset.columns_complete
    ]
    context = {"columns": found, "doubt": doubt, "unlisted": unlisted}
    return Report("unused", context, _HEADER, [_row(each, doubt) for each in found], hiding)


def _doubt(subject: Subject, hiding: list[Diagnostic]) -> str | None:
    """Why no column at all is sure to be unread."""
    if subject.is_a_part:
        return "Only a part of the project was read, and the rest may read any column."
    if hiding:
        where = f" in `{hiding[0].file}`" if hiding[0].file else ""
        return f"Some code could not be followed (`{hiding[0].code}`{where}), and it may read any column."
    return None


def _row(each: Unused, doubt: str | None) -> list[Cell]:
    dataset, column = each.dataset, each.column
    verdict, reason = (
        ("cannot tell", doubt) if doubt and each.verdict == "unread" else (each.verdict, each.reason)
    )
    file, line = (column.file, column.line) if column.file else (dataset.file, dataset.line)
    return [dataset.name, column.name, verdict, reason, listed(each.notes), dataset.owner, file, line]
