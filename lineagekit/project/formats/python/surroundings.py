"""Runs with other files around, so that a result does not depend on what a folder happens to hold."""

import re
from dataclasses import replace

from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.project.formats.python.attempts import Attempt, Run, best_attempt
from lineagekit.project.formats.python.known_files import fits
from lineagekit.project.formats.python.messages import STAMPS, Outcome, last_writes

_MOST_OUTPUTS_TRIED = 12
_BY_THE_LISTING = (
    "What this makes depends on the names or the number of the files that it lists, so it is inferred. "
    "Read the glob with one `scan_*`, or list a saved `lineagekit trace`."
)


def with_any_file_names(run: Run, best: Attempt) -> Attempt:
    """A declared glob is listed as one file that is named like it. The code may expect dates, or several."""
    if not best.outcome.has_listed_a_glob:
        return best
    for naming in range(1, len(STAMPS) + 1):
        other = best_attempt(run, replace(best.conditions, naming=naming))
        if other.outcome.failure:
            continue
        if not best.outcome.failure:
            if _edges(other.outcome) <= _edges(best.outcome):
                return best
            other.outcome.doubts.append(
                Doubt("inferred", Diagnostic("warning", "needs-data", _BY_THE_LISTING))
            )
        # The names are made up, as rows are.
        other.outcome.has_seen_values = True
        return other
    return best


def _edges(outcome: Outcome) -> set[tuple[str, ...]]:
    edges: set[tuple[str, ...]] = set()
    for name, relation in (last_writes(outcome.changes) | dict(outcome.results)).items():
        edges.update((name, source) for source in relation.rows.datasets)
        edges.update((name, "", edge.dataset, edge.column) for edge in relation.rows.inputs)
        for column, value in relation.columns:
            edges.update((name, column, edge.dataset, edge.column) for edge in value.inputs)
    return edges


def with_and_without_outputs(run: Run, best: Attempt) -> Attempt:
    """A job may act otherwise once its output is there, as it is on a laptop and is not in CI.

    So each file that it found is taken away in turn. Those that it then writes are its own, and the job is
    run first without them and then with them.
    """
    for location in sorted(best.outcome.found)[:_MOST_OUTPUTS_TRIED]:
        best = _without_if_own(location, run, best)
    listed = [path for path in best.outcome.written if any(fits(path, seen) for seen in best.outcome.sought)]
    if earlier := {series for path in listed if (series := _series_of(path)) != path}:
        other = best_attempt(run, replace(best.conditions, hidden=best.conditions.hidden | earlier))
        if not other.outcome.failure:
            best = other
    if not listed or best.outcome.failure:
        return best
    twice = replace(best.conditions, runs_twice=True)
    outcome = run(twice)
    outcome.doubts += [doubt for doubt in best.outcome.doubts if doubt not in outcome.doubts]
    outcome.has_seen_values |= best.outcome.has_seen_values
    return Attempt(twice, outcome)


def _without_if_own(location: str, run: Run, best: Attempt) -> Attempt:
    """The attempt with the file taken away if the job then writes it, and else `best`."""
    without = replace(best.conditions, hidden=best.conditions.hidden | {location})
    outcome = run(without)
    reads_more = bool(outcome.reads - best.outcome.reads)
    may_yet_write = reads_more and (outcome.failure or outcome.gaps)
    if location not in outcome.written and not may_yet_write:
        return best
    other = best_attempt(run, without)
    return other if location in other.outcome.written else best


def _series_of(path: str) -> str:
    """`snapshots/2024-01-17.parquet` is one of `snapshots/*-*-*.parquet`."""
    folder, _, name = path.rpartition("/")
    return f"{folder}/{re.sub(r'[0-9]+', '*', name)}"
