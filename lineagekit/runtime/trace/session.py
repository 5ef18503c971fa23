"""`lineagekit.trace()`: the lineage of the Polars code that runs inside a `with` block."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from lineagekit.embedded_sql import following_duckdb
from lineagekit.embedded_sql.databases import read_query
from lineagekit.frames.tracing.callsite import Script
from lineagekit.frames.tracing.files.events import noting_file_events
from lineagekit.frames.tracing.hooks import hooked
from lineagekit.frames.tracing.io import writes
from lineagekit.frames.tracing.observer import TraceObserver
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Catalog
from lineagekit.model.document import LineageDocument
from lineagekit.model.graph import LineageGraph
from lineagekit.project.formats.traced_code import file_fingerprint


class Trace:
    """What the traced code has read and written so far."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._hashes: dict[Path, str | None] = {}
        # Now, since a script may be edited while it runs.
        self._note_code([tracer.script.path])

    def graph(self) -> LineageGraph:
        with self._tracer.lock:
            writes.catch_up(self._tracer)
            graph = self._tracer.builder.finish()
            graph.code_fingerprints = self._code_fingerprints(graph) or None
        return graph

    def to_json(self) -> LineageDocument:
        """The document, as a pydantic model: `model_dump_json()` gives its text."""
        return self.graph().to_document()

    def to_markdown(self) -> str:
        """A report, with a diagram and a table of the columns."""
        from lineagekit.export.reports.markdown import markdown_report

        return markdown_report(self.to_json())

    def _code_fingerprints(self, graph: LineageGraph) -> dict[str, str]:
        script = self._tracer.script
        modules = [namespace["__file__"] for namespace in script.namespaces()]
        # A file that was run by its path is among no modules.
        with_steps = [str(script.root / step.file) for step in graph.steps if step.file]
        self._note_code(file for file in (*modules, *with_steps) if file.endswith(".py"))
        named = {path.relative_to(script.root).as_posix(): found for path, found in self._hashes.items()}
        return {name: found for name, found in sorted(named.items()) if found}

    def _note_code(self, files: Iterable[str]) -> None:
        for path in {Path(file).resolve() for file in files}.difference(self._hashes):
            if path.is_relative_to(self._tracer.script.root):
                self._hashes[path] = file_fingerprint(path)


def trace() -> AbstractContextManager[Trace]:
    """Follow eager and lazy Polars calls, from what they read to what they write, inside a `with` block."""
    caller = sys._getframe(1)
    return tracing(new_tracer(caller.f_code.co_filename), caller.f_globals)


def new_tracer(path: str) -> Tracer:
    """For the code in `path`. Files are named from the project around the working directory, else from it."""
    here = Path.cwd()
    root = next((folder for folder in (here, *here.parents) if (folder / "lineagekit.toml").is_file()), here)
    return Tracer(GraphBuilder(Catalog(root=root)), Script(path, root), read_query)


@contextmanager
def tracing(tracer: Tracer, namespace: dict[str, Any]) -> Iterator[Trace]:
    def namespaces() -> list[dict[str, Any]]:
        return [namespace, *tracer.script.namespaces()]

    with (
        hooked(TraceObserver(tracer), namespaces),
        following_duckdb(tracer, namespaces),
        noting_file_events(partial(writes.note_file_event, tracer)),
    ):
        try:
            yield Trace(tracer)
        finally:
            with tracer.lock:
                writes.finish(tracer)
                for found in tracer.python_values.writes_not_reached():
                    tracer.builder.report(found)
