"""Verifying each step of a project against a graph."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack, closing
from random import Random

import polars as pl

from lineagekit.generation.hints import Hints, ParsedText
from lineagekit.generation.tables import Source, Tables
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.graph import LineageGraph
from lineagekit.model.quality.contracts import ContractField
from lineagekit.project.build import Build
from lineagekit.project.formats.python.runner import Runner
from lineagekit.project.tasks import Tracker, untracked
from lineagekit.quality.contracts.odcs.java_formats import to_strftime
from lineagekit.runtime.local.sql import NotRunnable
from lineagekit.runtime.local.steps import LocalStep, local_steps
from lineagekit.runtime.verify.claims import Claims
from lineagekit.runtime.verify.experiment import Experiment
from lineagekit.runtime.verify.report import StepOutcome, Verification
from lineagekit.runtime.verify.subjects.base import Rejected, Subject
from lineagekit.runtime.verify.subjects.polars import PolarsSubject
from lineagekit.runtime.verify.subjects.sql import SqlSubject
from lineagekit.runtime.verify.tally import Tally
from lineagekit.sql.parse.parser import SqlglotSilence
from lineagekit.types.polars import to_polars_type


def verify(
    build: Build,
    graph: LineageGraph | None = None,
    *,
    only: Collection[str] = (),
    seed: int = 0,
    track: Tracker = untracked,
) -> Verification:
    """Test `graph`, or the build's own, by running the steps that write the datasets in `only`, or all."""
    graph = graph or build.graph
    verifier = _Verifier(build, graph, seed)
    runner = build.runner(has_real_data=False)
    steps = [step for step in _all_steps(build, runner) if not only or set(only) & set(step.writes)]
    with SqlglotSilence(), closing(runner):
        for step in track(steps, "Verifying"):
            verifier.verify(step)
    names = sorted(name for name in graph.datasets if not only or name in only)
    return verifier.tally.finish([graph.datasets[name] for name in names], seed)


def _all_steps(build: Build, runner: Runner) -> list[LocalStep]:
    """Also those that came from a saved document, a trace or a plan, of which only SQL can be run."""
    steps = local_steps(build, runner)
    known = {record for step in steps for record in step.records}
    return steps + [LocalStep(build, runner, [r]) for r in build.graph.steps if r not in known and r.writes]


class _Verifier:
    def __init__(self, build: Build, graph: LineageGraph, seed: int) -> None:
        self._build, self._graph, self._seed = build, graph, seed
        self._types: dict[Source, pl.DataType] = {}
        """As earlier steps gave them."""
        self.tally = Tally()

    def verify(self, step: LocalStep) -> None:
        outcome = StepOutcome(file=step.file, line=step.line, writes=list(step.writes), status="run")
        self.tally.steps.append(outcome)
        try:
            with ExitStack() as stack:
                experiment = self._experiment(step, self._subject(step, stack))
                experiment.run()
        except (NotRunnable, Rejected) as error:
            reason = str(error).rstrip(".")
            outcome.status, outcome.reason = "not_run", f"{reason[:1].upper()}{reason[1:]}."
            return
        for name, evidence in experiment.evidence.items():
            self.tally.add(step.records[0], evidence)
            self._types |= {Source(name, c): t for c, t in experiment.schemas[name].items() if t != pl.Null}
        if unsteady := _unsteady(experiment):
            outcome.status = "not_deterministic"
            outcome.reason = f"Two runs on the same tables differ in {', '.join(unsteady)}."
        elif not experiment.gave_rows:
            outcome.status, outcome.reason = "no_rows", "It gave no rows on any of the generated tables."

    def _subject(self, step: LocalStep, stack: ExitStack) -> Subject:
        record, datasets = step.records[0], self._build.graph.datasets
        for name in (*step.reads, *step.writes):
            if name not in self._graph.datasets and self._dataset(name).kind == "temporary":
                raise NotRunnable(f"the saved graph leaves out the temporary table {name}")
        if step.python:
            return PolarsSubject(step, step.python)
        if record.language != "sql" or not record.sql:
            raise NotRunnable("its code is not at hand: only SQL and the project's own Python are run")
        return SqlSubject(record, self._build.catalog, datasets[record.writes[0]], stack)

    def _experiment(self, step: LocalStep, subject: Subject) -> Experiment:
        hints = subject.hints()
        for name in step.writes:
            _add_hints(self._dataset(name), hints)
        tables = Tables([self._dataset(name) for name in subject.reads], hints, self._types)
        claims = [Claims(self._graph.datasets.get(name) or Dataset(name)) for name in step.writes]
        return Experiment(subject, tables, claims, Random(f"{self._seed} {step.writes}"))

    def _dataset(self, name: str) -> Dataset:
        """A table that a step names but does not use is in no graph."""
        if found := self._build.graph.datasets.get(name):
            return found
        return Dataset(name, columns=[Column(f.name, f.type) for f in self._build.catalog[name].fields or ()])


def _add_hints(written: Dataset, hints: Hints) -> None:
    hints.keys.update(edge.column.lower() for edge in written.row_inputs if edge.kind == "join")
    fields = {field.name: field for field in written.contract.fields} if written.contract else {}
    for column in written.columns:
        names = {edge.column.lower() for edge in column.inputs if edge.kind == "transformation"}
        if len(names) == 1 and (spelling := _spelling_for(column, fields.get(column.name))):
            [name] = names
            if spelling.format or name not in hints.spellings:
                hints.spellings[name] = spelling


def _spelling_for(column: Column, field: ContractField | None) -> ParsedText | None:
    """Text that alone makes a date, or a typed field of a contract, has to spell one."""
    dtype = to_polars_type(column.type) if column.type else None
    if not dtype or dtype == pl.String:
        return None
    if field:
        return ParsedText(dtype, to_strftime(field.format) if field.format else None)
    return ParsedText(dtype) if dtype.is_temporal() else None


def _unsteady(experiment: Experiment) -> Sequence[str]:
    unsteady = []
    for name, evidence in experiment.evidence.items():
        if evidence.has_unsteady_rows:
            unsteady.append(f"the rows of {name}")
        else:
            unsteady += [f"{name}.{column}" for column in sorted(evidence.unsteady)]
    return unsteady
