"""Matching the results of a `check` run to a document's datasets."""

from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.results import CheckResult, CheckRun


def results_by_dataset(document: LineageDocument, run: CheckRun) -> dict[str, list[CheckResult]]:
    """The results of `run` for each dataset that has any. Refuses a run of another project."""
    if run.project != document.project.name:
        raise LineageError(
            f"The results are of the project `{run.project}`, not `{document.project.name}`. "
            "Give the file that `lineagekit check` wrote for this one."
        )
    return {checked.dataset: checked.results for checked in run.datasets if checked.results}
