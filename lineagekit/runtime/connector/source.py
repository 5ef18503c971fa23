"""`LineagekitSource`: `push openmetadata` as the source of an ingestion workflow. It needs the SDK."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

from metadata.ingestion.api.models import Either, StackTraceError
from metadata.ingestion.api.steps import Source
from metadata.utils.logger import ingestion_logger

from lineagekit.export.catalogs.openmetadata.client import PushOptions
from lineagekit.export.catalogs.openmetadata.plan import PushPlan, PushReport
from lineagekit.export.escaping import printable
from lineagekit.model.datasets import Project
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.results import CheckRun
from lineagekit.project.annotate.results import results_for
from lineagekit.project.loading import folded, load, refuse_a_part
from lineagekit.runtime.connector.connection import workflow_catalog
from lineagekit.runtime.connector.options import ConnectorOptions, in_workflow_words

# The framework counts each warning of this logger in the source's status.
_log = ingestion_logger()


class LineagekitSource(Source):  # type: ignore[misc]
    """Writes to the catalog itself, as the sink would replace what others wrote."""

    def __init__(self, options: ConnectorOptions, metadata: Any) -> None:
        super().__init__()
        self.metadata, self._options = metadata, options
        self._catalog = workflow_catalog(metadata, options)

    @classmethod
    def create(cls, config_dict: dict[str, Any], metadata: Any, pipeline_name: str | None = None) -> Self:
        given = config_dict["serviceConnection"]["config"].get("connectionOptions")
        return cls(ConnectorOptions.read(given or {}), metadata)

    @property
    def name(self) -> str:
        return "lineagekit"

    def prepare(self) -> None:
        self.test_connection()

    def test_connection(self) -> None:
        """Raises unless the files are there, and the server is one that we support and takes the token."""
        for name, path in (("path", self._options.path), ("results", self._options.results)):
            if path and not path.exists():
                raise LineageError(
                    f"{path.absolute()} does not exist. Correct `{name}` in connectionOptions."
                )
        # The server's version needs no token, but even an empty plan looks for our pipeline.
        nothing = LineageDocument(format_version=1, project=Project(), datasets=[])
        try:
            self._catalog.plan(nothing, pipeline=self._options.pipeline, skip=self._options.skip)
        except LineageError as error:
            raise LineageError(_for_the_log(str(error))) from None

    def close(self) -> None:
        """The catalog holds no connection between calls."""

    def _iter(self) -> Iterator[Any]:
        try:
            document, run = self._read()
            yield from _build_errors(document)
            plan = self._catalog.plan(document, **self._push_options(run))
            if self._options.dry_run:
                self._count_plan(plan)
            else:
                report = self._catalog.apply(plan)
                self._count_report(report)
                yield from (_failure("Did not arrive", failure) for failure in report.failures)
        except LineageError as error:
            yield _failure("Stopped", str(error))

    def _read(self) -> tuple[LineageDocument, CheckRun | None]:
        options, paths = self._options, [str(self._options.path)]
        built = load(paths, options.dialect)
        if options.prune and not options.pipeline:
            refuse_a_part(built, paths, "`prune` would delete the edges of the rest")
        graph = folded(built.graph) if built.settings.fold_temporary else built.graph
        return graph.to_document(), results_for(graph, options.results) if options.results else None

    def _push_options(self, run: CheckRun | None) -> PushOptions:
        given = self._options
        return PushOptions(
            create_missing=given.create_missing,
            prune=given.prune,
            pipeline=given.pipeline,
            skip=given.skip,
            results=run,
        )

    def _count_plan(self, plan: PushPlan) -> None:
        _inform(plan.lines())
        _warn([*plan.notes, *(f"Will not arrive: {gap}" for gap in plan.gaps)])
        for change in plan.changes:
            self.status.filter(f"{change.kind} {change.name}", f"A dry run does not {change.action} it.")

    def _count_report(self, report: PushReport) -> None:
        _inform(report.lines())
        _warn(report.notes)
        for change in report.changes:
            count = self.status.updated if change.action in ("update", "delete") else self.status.scanned
            count(f"{change.kind} {change.name}")


def _build_errors(document: LineageDocument) -> list[Any]:
    """The errors as failures. The other diagnostics are logged."""
    severities = {str(found): found.severity for found in document.diagnostics}
    _inform(line for line, severity in severities.items() if severity == "info")
    _warn(line for line, severity in severities.items() if severity == "warning")
    return [_failure("Build error", line) for line, severity in severities.items() if severity == "error"]


def _failure(name: str, message: str) -> Any:
    return Either(left=StackTraceError(name=name, error=_for_the_log(message)))


def _inform(lines: Iterable[str]) -> None:
    for line in lines:
        _log.info(printable(line))


def _warn(messages: Iterable[str]) -> None:
    for message in messages:
        _log.warning(_for_the_log(message))


def _for_the_log(message: str) -> str:
    return printable(in_workflow_words(message))
