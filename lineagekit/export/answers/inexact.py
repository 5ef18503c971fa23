"""The report on what is not exact."""

from lineagekit.analysis.bearing import hiding_readers
from lineagekit.analysis.causes import by_cause
from lineagekit.analysis.questions.inexact import Cure, doubts
from lineagekit.export.answers.report import Report, Subject, listed
from lineagekit.export.spreadsheets import Cell

_HEADER = "fixes reaches own_columns datasets_with_rows_in_doubt code message datasets places"


def inexact_report(subject: Subject) -> Report:
    found = doubts(subject.graph, subject.selected)
    ranked = {each for cure in found.cures for each in cure.cause.diagnostics}
    uncounted = [each for each in hiding_readers(subject.document) if each not in ranked]
    rows = list(map(_row, found.cures))
    for cause in by_cause(uncounted):
        rows.append([None, None, None, None, cause.code, cause.message, None, listed(cause.places)])
    errors = [each for each in subject.document.diagnostics if each in ranked and each.severity == "error"]
    context = {"doubts": found, "uncounted": by_cause(uncounted)}
    return Report("inexact", context, _HEADER, rows, [*uncounted, *errors], ranked.difference(errors))


def _row(cure: Cure) -> list[Cell]:
    cause = cure.cause
    about = cause.code, cause.message, listed(cause.datasets), listed(cause.places)
    return [cure.fixed, cure.reached, cure.own, cure.rows, *about]
