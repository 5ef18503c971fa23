"""Calling a Polars step: with empty frames for its lineage, or with data."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import polars as pl

from lineagekit.frames.markers import mark
from lineagekit.frames.reader import read_frame
from lineagekit.frames.stand_ins import empty_frame
from lineagekit.frames.tracing.hooks import hooked
from lineagekit.frames.tracing.places import Script
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.frames.tracing.without_data import DatalessObserver
from lineagekit.model.builder import GraphBuilder
from lineagekit.model.catalog import Catalog, Entry
from lineagekit.model.datasets import Step
from lineagekit.model.diagnostics import Doubt, did_you_mean
from lineagekit.model.errors import LineageError
from lineagekit.model.relation import Relation, unreadable
from lineagekit.project.code_fingerprint import StepCode
from lineagekit.project.file_access import Collects, FileAccess, Source
from lineagekit.project.importing import USER_CODE_FAILURES
from lineagekit.project.step_failures import step_failure, unknown_input
from lineagekit.project.steps import PythonStep
from lineagekit.project.tasks import Reference, Task, reference
from lineagekit.quality.attaching import checks_off
from lineagekit.sql.reader import read_query


def call_step(
    step: PythonStep, frames: Mapping[str, pl.LazyFrame], catalog: Catalog, source: Source
) -> dict[str, pl.LazyFrame]:
    """What `step` makes of `frames`, by dataset. Its checks do not run, and it writes no file."""
    return call_with(step, frames, FileAccess(catalog, source, lambda frame, _: frame))


def with_document_names(step: PythonStep, catalog: Catalog) -> PythonStep:
    outputs = tuple(catalog.named(name).name for name in step.outputs)
    return replace(
        step, outputs=outputs, inputs={key: catalog.named(v).name for key, v in step.inputs.items()}
    )


def call_with(
    step: PythonStep, frames: Mapping[str, pl.LazyFrame], access: FileAccess
) -> dict[str, pl.LazyFrame]:
    _check_parameters(step)
    with checks_off(), access.installed():
        result = step.function(**{parameter: frames[name] for parameter, name in step.inputs.items()})
    written = {access.catalog.named(path).name: frame for path, frame in access.written}
    if result is None and written:
        result = next(iter(written.values())) if len(written) == len(step.outputs) == 1 else written
    if isinstance(result, Mapping):
        by_name = {access.catalog.named(str(name)).name: frame for name, frame in result.items()}
        result = [by_name.get(name) for name in step.outputs]
    results = list(result) if isinstance(result, tuple | list) else [result]
    if len(results) != len(step.outputs) or not all(
        isinstance(r, pl.LazyFrame | pl.DataFrame) for r in results
    ):
        returned = ", ".join(type(item).__name__ for item in results)
        raise LineageError(
            f"It returns {returned}. Return a LazyFrame for each of: {', '.join(step.outputs)}."
        )
    return written | {name: frame.lazy() for name, frame in zip(step.outputs, results, strict=True)}


def _check_parameters(step: PythonStep) -> None:
    signature = inspect.signature(step.function)
    try:
        signature.bind(**step.inputs)
    except TypeError as error:
        stray = [name for name in step.inputs if name not in signature.parameters]
        hint = did_you_mean(stray[0], signature.parameters) if stray else ""
        cure = "Give each parameter a dataset in `inputs`, or a default."
        raise LineageError(f"`inputs` does not fit its parameters ({error}). {cure}{hint}") from error


def python_task(step: PythonStep, root: Path) -> Task:
    reads = [reference(name) for name in step.inputs.values()]
    creates = [reference(name) for name in step.outputs]
    return Task(_StepReader(step, root, reads, creates).read, step, step.file, reads, creates)


@dataclass
class _StepReader:
    step: PythonStep
    root: Path
    reads: list[Reference]
    creates: list[Reference]
    """The task's own lists. The files that a step scans and sinks show only when it runs."""

    @cached_property
    def _code(self) -> StepCode:
        return StepCode(self.step.function, self.root)

    def read(self, builder: GraphBuilder) -> None:
        catalog = builder.catalog
        step = with_document_names(self.step, catalog)
        inputs = [catalog[name] for name in step.inputs.values()]
        access = FileAccess(catalog, _stand_in, mark, stays_lazy=True)
        record = Step("polars", step.file, step.line, step.name)
        problem = next((unknown_input(step, entry) for entry in inputs if not entry.lists_its_columns), None)
        try:
            if problem is None:
                for name, relation in self._relations(step, access, builder).items():
                    builder.create(catalog[name], relation, record)
        except USER_CODE_FAILURES as error:
            problem = step_failure(step, error, [*inputs, *map(catalog.at, access.scanned)], self.root)
        self.reads += [path for path in dict.fromkeys(access.scanned) if path not in self.reads]
        self.creates += [made for path, _ in access.written if (made := reference(path)) not in self.creates]
        if problem:
            upstream = [entry.name for entry in (*inputs, *map(catalog.at, access.scanned))]
            for name in step.outputs:
                builder.create(
                    catalog[name],
                    unreadable(None, upstream, Doubt("unknown", problem), self._code.whole),
                    record,
                )

    def _relations(self, step: PythonStep, access: FileAccess, builder: GraphBuilder) -> dict[str, Relation]:
        """From the step's plans if it stays lazy, since only a plan can be read again with other types."""
        inputs = {name: empty_frame(builder.catalog[name]) for name in step.inputs.values()}
        try:
            frames = call_with(step, inputs, access)
        except Collects:
            return self._traced(step, inputs, access, builder)
        except (AttributeError, TypeError):
            if not access.scanned:
                raise
            # It may have used the LazyFrame that `read_*` gave as a DataFrame.
            return self._traced(step, inputs, access, builder)
        read = partial(read_frame, file=step.file, line=step.line, hidden_logic=self._code.hidden)
        return {name: read(frame, builder).relation for name, frame in frames.items()}

    def _traced(
        self, step: PythonStep, inputs: Mapping[str, pl.LazyFrame], access: FileAccess, builder: GraphBuilder
    ) -> dict[str, Relation]:
        script = Script(inspect.unwrap(step.function).__code__.co_filename, self.root)
        script.logic = self._code.hidden
        observer = DatalessObserver(Tracer(builder, script, read_query))
        access.stays_lazy, access.label, access.written = False, _without_rows, []
        with hooked(observer, script.namespaces):
            frames = call_with(step, inputs, access)
        read = [*map(builder.catalog.__getitem__, inputs), *map(builder.catalog.at, access.scanned)]
        return {name: observer.relation(frame, read) for name, frame in frames.items()}


def _stand_in(entry: Entry) -> pl.LazyFrame | None:
    return empty_frame(entry) if entry.lists_its_columns else None


def _without_rows(scan: pl.LazyFrame, name: str) -> pl.LazyFrame:
    return mark(pl.LazyFrame(schema=scan.collect_schema()), name)
