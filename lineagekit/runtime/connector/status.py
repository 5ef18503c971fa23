"""A push in the framework's log and counts. It needs the SDK."""

from collections.abc import Iterable

from metadata.ingestion.api.models import StackTraceError
from metadata.ingestion.api.status import Status
from metadata.utils.logger import ingestion_logger

from lineagekit.export.catalogs.openmetadata.plan import PushPlan, PushReport
from lineagekit.export.escaping import printable
from lineagekit.model.document import LineageDocument
from lineagekit.runtime.connector.options import for_the_log

_log = ingestion_logger()
_BEST_WITH_A_FAILURE = 99.99


class PushStatus(Status):  # type: ignore[misc]
    def calculate_success(self) -> float:
        """The framework would round one failure among 20,000 records up to 100%, and exit 0."""
        share: float = super().calculate_success()
        return min(share, _BEST_WITH_A_FAILURE) if self.failures else share

    def add_build(self, document: LineageDocument) -> None:
        for found in document.diagnostics:
            if found.severity == "error":
                self.add_failure("Build error", str(found))
            elif found.severity == "warning":
                self._warn("Build warning", [str(found)])
            else:
                _inform([str(found)])

    def add_dry_run(self, plan: PushPlan) -> None:
        _inform(plan.lines())
        self._warn("Note", plan.notes)
        self._warn("Will not arrive", plan.gaps)
        for change in plan.changes:
            self.filter(printable(f"{change.kind} {change.name}"), f"A dry run does not {change.action} it.")

    def add_push(self, report: PushReport) -> None:
        _inform(report.lines())
        self._warn("Note", report.notes)
        for change in report.changes:
            count = self.updated if change.action in ("update", "delete") else self.scanned
            count(printable(f"{change.kind} {change.name}"))
        for failure in report.failures:
            self.add_failure("Did not arrive", failure)

    def add_failure(self, label: str, message: str) -> None:
        self.failed(StackTraceError(name=label, error=for_the_log(message)))

    def _warn(self, label: str, messages: Iterable[str]) -> None:
        for message in map(for_the_log, messages):
            _log.warning("%s: %s", label, message)
            self.warning(label, message)


def _inform(lines: Iterable[str]) -> None:
    for line in lines:
        _log.info(printable(line))
