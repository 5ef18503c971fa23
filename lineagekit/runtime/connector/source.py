"""`LineagekitSource`: `push openmetadata` as the source of an ingestion workflow. It needs the SDK."""

from collections.abc import Iterable
from typing import Any, Self

from metadata.ingestion.api.steps import Source

from lineagekit.export.catalogs.openmetadata.client import PushOptions
from lineagekit.model.datasets import Project
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.results import CheckRun
from lineagekit.project.annotate.results import results_for
from lineagekit.project.loading import folded_if_set, load, refuse_a_part
from lineagekit.runtime.connector.connection import workflow_catalog
from lineagekit.runtime.connector.options import ConnectorOptions, for_the_log
from lineagekit.runtime.connector.status import PushStatus


class LineagekitSource(Source):  # type: ignore[misc]
    """Writes to the catalog itself, as the sink would replace what others wrote."""

    def __init__(self, options: ConnectorOptions, metadata: Any) -> None:
        super().__init__()
        self.status = PushStatus()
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
            raise LineageError(for_the_log(str(error))) from None

    def close(self) -> None:
        """The catalog holds no connection between calls."""

    def _iter(self) -> Iterable[Any]:
        """Nothing is left for the sink."""
        try:
            document, run = self._read()
            self.status.add_build(document)
            plan = self._catalog.plan(document, **self._push_options(run))
            if self._options.dry_run:
                self.status.add_dry_run(plan)
            else:
                self.status.add_push(self._catalog.apply(plan))
        except LineageError as error:
            self.status.add_failure("Stopped", str(error))
        return ()

    def _read(self) -> tuple[LineageDocument, CheckRun | None]:
        options, paths = self._options, [str(self._options.path)]
        built = load(paths, options.dialect)
        if options.prune and not options.pipeline:
            refuse_a_part(built, paths, "`prune` would delete the edges of the rest")
        graph = folded_if_set(built)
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
