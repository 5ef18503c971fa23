"""Tracing a job on generated rows, for the lineage of what it writes and returns."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from lineagekit.frames.rules.sources import name_in_a_plan
from lineagekit.frames.tracing.hooks import Observer, calling_as
from lineagekit.frames.tracing.io import writes
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.relation import Relation
from lineagekit.model.datasets import Step
from lineagekit.model.inputs import STAR
from lineagekit.project.formats.python.messages import last_writes
from lineagekit.project.formats.python.worker.code import lines
from lineagekit.project.formats.python.worker.code.fingerprint import StepCode
from lineagekit.project.formats.python.worker.code.functions import Frame
from lineagekit.project.formats.python.worker.looks import Looks
from lineagekit.project.formats.python.worker.remote import ForwardingBuilder
from lineagekit.project.formats.python.worker.storage.calls import Context
from lineagekit.project.formats.python.worker.storage.generated_reads import GeneratedReads
from lineagekit.project.formats.python.worker.storage.native_writes import written_natively
from lineagekit.project.formats.python.worker.storage.rows import GeneratedRows


class DryRun:
    def __init__(
        self, context: Context, rows: GeneratedRows, builder: ForwardingBuilder, tracer: Tracer
    ) -> None:
        self._workplace, self._catalog, self._files, self._outcome = context
        self._builder, self._tracer = builder, tracer
        if rows.conditions.is_one_plan:
            tracer.name_for_frame = name_in_a_plan
        self._looks = Looks(context, self._tracer)
        self.storage = GeneratedReads(context, rows, self._tracer, self._looks)
        self._files.on_data = self.storage.note_data
        self.observers: Sequence[Observer] = [self._looks, self.storage]
        self._function: Callable[..., Any] | None = None
        self._code: StepCode | None = None

    def frame(self, entry: CatalogEntry, *, is_eager: bool) -> Frame:
        return self.storage.frame(entry, is_eager=is_eager)

    def enter_function(self, function: Callable[..., Any]) -> None:
        code = self._code = StepCode(function, self._workplace.root)
        self._function = function
        self._tracer.script.hash_with(lambda: code.hidden)

    def take_results(self, frames: Mapping[str, Frame]) -> None:
        for name, frame in frames.items():
            self._take(name, self._relation(frame))

    def _relation(self, frame: Frame) -> Relation:
        self._looks.note_use(frame)
        with calling_as("placeholder"):
            relation = self._tracer.relation(frame)
            if self._function:
                relation = self._tracer.python_values.controlled(relation, self._function)
        self._tracer.report_unnamed(relation)
        return relation

    def _take(self, name: str, relation: Relation) -> None:
        placed = lines.with_lines(self._function, relation) if self._function else relation
        if (name, placed) not in self._outcome.results:
            self._outcome.results.append((name, placed))
        self._builder.note_intake(self._catalog[name], writes.intakes_of(self._tracer, relation))

    def _written(self) -> dict[str, Relation]:
        with calling_as("placeholder"), self._workplace.calls.paused():
            writes.finish(self._tracer)
        return last_writes(self._builder.changes)

    def take_unreturned(self, outputs: Sequence[str]) -> bool:
        """A function that returns no frame makes its datasets by writing them, or else by collecting one."""
        written = self._written()
        if written.keys() >= set(outputs):
            return True
        if len(outputs) == len(written) == 1:
            self._take(outputs[0], *written.values())
        elif len(outputs) == 1 and not written and (collected := self._looks.last_collected):
            self.take_results({outputs[0]: collected[0]})
        return bool(self._outcome.results)

    def take_collected(self, name: str) -> None:
        """As a bare `SELECT` is, a query that a script only collects is a dataset named after its file."""
        if self._written() or not (collected := self._looks.last_collected):
            return
        frame, line = collected
        relation = self._relation(frame)
        if relation.rows.datasets & self._outcome.reads:
            entry = self._catalog.named(name, declare=True)
            self._builder.create(entry, relation, Step("polars", self._tracer.script.file, line, "collect"))
            self._builder.note_intake(entry, writes.intakes_of(self._tracer, relation))

    def _store_what_python_wrote(self) -> None:
        """Beyond what a trace sees: Arrow's files, and JSON that rows were turned into."""
        with calling_as("placeholder"), self._workplace.calls.paused():
            writes.catch_up(self._tracer)
            as_json = [path for path in self._tracer.trail.written_by_python() if path.endswith(".json")]
            for path in [*map(str, written_natively(self._workplace)), *as_json]:
                if self._looks.has_lent_rows:
                    writes.store_from_python(self._tracer, path, [STAR])

    def finish(self) -> None:
        outcome = self._outcome
        if outcome.has_seen_values:
            self._store_what_python_wrote()
        self._written()
        self._looks.finish()
        outcome.side_files = self._files.side_files(
            {Path(path) for path, entry in self._tracer.trail.stored.items() if entry.lists_its_columns}
        )
        if not outcome.failure:
            # Where both have a word on one line, the error is the cause.
            found = [*self._tracer.python_values.writes_not_reached(), *self._looks.passed_over]
            outcome.unreached = list({(one.file, one.line): one for one in found}.values())
        outcome.missing = [(name, *location) for name, location in self._files.missing.items()]
        if outcome.failure:
            outcome.missing += [
                (self._files.spelling(glob), None, None) for glob in sorted(self._files.listings.series)
            ]
        if self._code:
            outcome.logic = self._code.whole
