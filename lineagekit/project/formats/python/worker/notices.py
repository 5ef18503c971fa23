"""What a run does beside calling Polars, and what that means for its lineage."""

from lineagekit.frames.tracing.io import writes
from lineagekit.frames.tracing.tracer import Tracer, Write
from lineagekit.model.build.relation import Relation
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.project.formats.python.worker.errors import refusal_text
from lineagekit.project.formats.python.worker.storage.calls import Context
from lineagekit.project.formats.python.worker.storage.native_files import NativeFiles
from lineagekit.sandbox.guard import Refused

_PROGRAM = (
    "This starts another program. It can change nothing outside the scratch folder and connect to nothing, "
    "and what it reads and writes is not followed. If it makes datasets, list it in lineagekit.toml."
)
_STATEMENT = (
    "This statement reaches no real database, and is not followed. "
    "If it makes a dataset, keep it in a SQL file."
)


class Notices:
    def __init__(self, context: Context, native: NativeFiles, tracer: Tracer) -> None:
        self._workplace, self._files, self._outcome = context.workplace, context.files, context.outcome
        self._native, self._tracer = native, tracer
        self._refusals: dict[Diagnostic, bool] = {}
        """And whether each may have changed the way that the code went."""

    def on_refusal(self, refused: Refused) -> None:
        if (location := self._workplace.callsite()).file:
            message = (
                f"This tries to {refusal_text(refused, self._workplace)}. That is refused, and the "
                "code went on without it, perhaps by another way than it really takes."
            )
            matters = refused.kind == "connection" or self._workplace.is_called_directly()
            self._refusals[Diagnostic("warning", "refused-action", message, *location)] = matters

    def on_program(self) -> None:
        if (location := self._workplace.callsite()).file and self._workplace.is_called_directly():
            self._tracer.builder.report(Diagnostic("warning", "not-followed", _PROGRAM, *location))
            with self._workplace.calls.paused():
                self._workplace.scratch.provide_ahead(self._workplace.root)

    def on_glob(self, pattern: str) -> None:
        self._files.note_glob(pattern)

    def on_statement(self, *, gives_rows: bool) -> None:
        if self._workplace.calls.is_paused:
            return
        if gives_rows:
            self._files.on_data("a database")
        else:
            self._tracer.builder.report(
                Diagnostic("warning", "not-followed", _STATEMENT, *self._workplace.callsite())
            )

    def on_table_written(self, name: str, columns: list[str]) -> None:
        value = self._tracer.python_values.unknown()
        relation = Relation([(column, value) for column in columns], value.rows._replace(doubts=value.doubts))
        writes.store(self._tracer, Write(self._tracer.builder.catalog.named(name), relation, "to_sql"))

    def for_sqlite(self, path: str) -> str:
        return self._native.for_sqlite(path)

    def finish(self) -> None:
        """A refusal that ended the run is reported as its failure."""
        failure = self._outcome.failure
        for found, matters in self._refusals.items():
            if not (
                failure
                and failure.kind == "refused"
                and (failure.file, failure.line) == (found.file, found.line)
            ):
                if matters and not failure:
                    self._outcome.doubts.append(Doubt("inferred", found))
                else:
                    self._tracer.builder.report(found)
