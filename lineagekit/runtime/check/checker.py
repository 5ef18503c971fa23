"""`lineagekit check`: a project's contracts and rules on its data, each failure explained by lineage."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from typing import Any

from sqlglot import exp

from lineagekit.analysis.failures import explain_failures
from lineagekit.analysis.redaction import results_without_pii
from lineagekit.analysis.unread import NO_FILES
from lineagekit.engines.base import Engine
from lineagekit.engines.expr.queries import SUBJECT, parse_query
from lineagekit.engines.polars.engine import PolarsEngine
from lineagekit.model.datasets import Dataset
from lineagekit.model.errors import LineageError
from lineagekit.model.lookup import find_referred
from lineagekit.model.quality.failures import ExplainedRun, Failure
from lineagekit.model.quality.results import DATA, CheckResult, DatasetResults
from lineagekit.model.quality.rules import Rule
from lineagekit.project.build import Build
from lineagekit.project.tasks import Tracker, untracked
from lineagekit.quality.contracts.judging import Judgement, schema_check_names
from lineagekit.quality.report import Report
from lineagekit.runtime.check.data import RunData
from lineagekit.runtime.check.sources import Sources
from lineagekit.runtime.local.steps import NoData

_NO_DEFAULT = "A step leaves `{}` to the database, and its default is not known locally."


def check_project(
    build: Build,
    *,
    data: Path | None = None,
    run: bool = False,
    samples: int = 5,
    strict: bool = False,
    track: Tracker = untracked,
) -> ExplainedRun:
    """`build` must have its temporary tables, which `run` computes like any other."""
    graph, now = build.graph, datetime.now(UTC)
    guarded = [dataset for _, dataset in sorted(graph.datasets.items()) if dataset.rules or dataset.contract]
    with ExitStack() as stack:
        rows = RunData(build, Sources(build, data), stack)
        checker = _Checker(build, rows, now)
        referred = [name for dataset in guarded for name in checker.referred_to(dataset).values()]
        if run:
            rows.compute([*(dataset.name for dataset in guarded), *referred], track)
        broken = set(filter(rows.is_broken, [*rows.problems, *referred]))
        names = sorted(broken.union(dataset.name for dataset in guarded))
        outcomes = [checker.check(graph.datasets[name]) for name in track(names, "Checking")]
        failures = [checker.with_samples(failure, samples) for failure in explain_failures(graph, outcomes)]
    errors = [*_build_errors(build), *_left_unchecked(outcomes, strict)]
    return ExplainedRun(
        project=graph.project.name, started_at=now, datasets=outcomes, errors=errors, failures=tuple(failures)
    )


def _build_errors(build: Build) -> Iterator[str]:
    for found in build.graph.diagnostics:
        # A listed file that is missing may have held checks.
        is_missing_file = found.code == NO_FILES and NO_FILES not in build.settings.allow
        if found.severity == "error" or is_missing_file:
            yield str(found)


def _left_unchecked(outcomes: Sequence[DatasetResults], strict: bool) -> Iterator[str]:
    not_run = sum(len(found.not_run) for found in outcomes)
    if not any(found.results for found in outcomes):
        cause = "no check could run" if not_run else "no dataset has a contract or a rule that applies"
        yield f"Nothing was checked: {cause}."
    elif strict and not_run:
        yield f"--strict needs every check to run, and {not_run:,} did not."


class _Checker:
    def __init__(self, build: Build, rows: RunData, now: datetime) -> None:
        self._datasets, self._rows, self._now = build.graph.datasets, rows, now
        self._judgements: dict[str, Judgement] = {}

    def check(self, dataset: Dataset) -> DatasetResults:
        names = [*schema_check_names(dataset.contract), *(rule.name for rule in dataset.rules)]
        try:
            engine = self._rows.open(dataset.name)
        except NoData as reason:
            return DatasetResults(dataset=dataset.name, not_run=dict.fromkeys(names, str(reason)))
        except LineageError as error:
            result = CheckResult(DATA, DATA, (), "fail", "ERROR", str(error))
            not_run = dict.fromkeys(names, str(error))
            return DatasetResults(dataset=dataset.name, results=[result], not_run=not_run)
        others, lacking = self._others(dataset, engine)
        not_run = dict(self._unanswerable(dataset, lacking))
        rules = [rule for rule in dataset.rules if rule.name not in not_run]
        judgement = self._judgements[dataset.name] = Judgement(
            engine, dataset.contract, rules, now=self._now, others=others
        )
        report = self._without_unknown_columns(judgement.report(), dataset)
        referred = [self._datasets[name] for name in self.referred_to(dataset).values()]
        results = results_without_pii(report.results, self._rows.personal, dataset, referred)
        return DatasetResults(dataset=dataset.name, results=results, not_run=not_run | report.not_run)

    def _without_unknown_columns(self, report: Report, dataset: Dataset) -> Report:
        """The nulls that stand in for a database's own values say nothing of their type."""
        unknown = self._rows.unknown_columns[dataset.name]
        not_run = {
            result.name: _NO_DEFAULT.format(column)
            for result in report.results
            for column in result.columns
            if column.lower() in unknown
        }
        results = tuple(result for result in report.results if result.name not in not_run)
        return Report(results, report.not_run | not_run)

    def with_samples(self, failure: Failure, limit: int) -> Failure:
        result = failure.result
        if not (limit and result.fails_count and result.columns) or result.kind == "not_null":
            return failure
        dataset = self._datasets[failure.dataset]
        if self._rows.personal.is_in(dataset, result.columns):
            return replace(failure, samples_withheld=True)
        return replace(failure, samples=tuple(self._judgements[failure.dataset].samples(result.name, limit)))

    def referred_to(self, dataset: Dataset) -> dict[str, str]:
        """The datasets that its foreign keys and queries read, by the names that they use."""
        names = {name for rule in dataset.rules for name in _tables_of(rule)}
        found = {name: find_referred(self._datasets, dataset, name) for name in names}
        return {name: other.name for name, other in found.items() if other}

    def _others(self, dataset: Dataset, engine: Engine) -> tuple[dict[str, Engine], dict[str, str]]:
        """The tables referred to that can be used beside `engine`, and why the rest cannot."""
        others, lacking = {}, {}
        for written, name in self.referred_to(dataset).items():
            try:
                other = self._rows.open(name)
            except LineageError:
                lacking[written] = f"It reads {name}, which has no data."
                continue
            if other.name == engine.name:
                others[written] = other
            elif isinstance(engine, PolarsEngine):
                others[written] = PolarsEngine(other.to_frame().lazy())
            else:
                lacking[written] = f"It reads {name}, which is not in the same database."
        return others, lacking

    def _unanswerable(self, dataset: Dataset, lacking: dict[str, str]) -> Iterator[tuple[str, str]]:
        for rule in dataset.rules:
            if table := next((name for name in _tables_of(rule) if name in lacking), None):
                yield rule.name, lacking[table]
            elif column := self._unknown_column(rule, dataset):
                yield rule.name, _NO_DEFAULT.format(column)

    def _unknown_column(self, rule: Rule, dataset: Dataset) -> str | None:
        """One that the rule reads, and that `--run` could not fill as the database would."""
        for name, column in self._columns_read(rule, dataset):
            if column.lower() in self._rows.unknown_columns[name]:
                return column
        return None

    def _columns_read(self, rule: Rule, dataset: Dataset) -> Iterator[tuple[str, str]]:
        """Each with its dataset. A query is only searched for the names of the unknown columns."""
        for column in rule.columns:
            yield dataset.name, column
        tables = _tables_of(rule)
        referred = self.referred_to(dataset) if tables else {}
        others = [referred[table] for table in tables if table in referred]
        if rule.kind == "sql":
            query = str(rule.params.get("query")).lower()
            for name in (dataset.name, *others):
                unknown = sorted(self._rows.unknown_columns[name])
                yield from ((name, column) for column in unknown if column in query)
        else:
            keys: Any = rule.params.get("columns") or ()
            yield from product(others, keys)


def _tables_of(rule: Rule) -> Sequence[str]:
    if rule.kind == "foreign_key":
        return [str(rule.params.get("dataset"))]
    with suppress(LineageError):
        if rule.kind == "sql":
            tables = parse_query(str(rule.params.get("query")), next(iter(rule.columns), None)).find_all(
                exp.Table
            )
            names = (".".join(part.name for part in table.parts) for table in tables)
            return [name for name in names if name not in (SUBJECT, rule.params.get("object"))]
    return []
