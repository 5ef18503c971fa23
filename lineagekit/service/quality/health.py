"""The one current state of each of a project's checks, and the badge that follows from them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple, get_args

from lineagekit.model.document import LineageDocument
from lineagekit.model.quality.results import DATA, Extent
from lineagekit.model.quality.states import TONES, CheckState, State, Tone
from lineagekit.model.secrets.records import dataset_without_secrets
from lineagekit.model.wording import counted
from lineagekit.quality.contracts.judging import schema_check_names
from lineagekit.service.quality.ledger import Entry, Ledger, Mention, id_of
from lineagekit.service.quality.rates import Rates, RunCounts
from lineagekit.service.quality.runs import Runs

_NEVER_RUN = "No run of it has been recorded."
_LEFT_OUT = "The newest run of the project left it out."


class Standing(NamedTuple):
    id: str
    dataset: str
    check: CheckState
    run: str | None = None
    """The run that gave its state."""


class RunError(NamedTuple):
    run: RunCounts
    message: str


@dataclass(frozen=True)
class Health:
    project: str
    checks: list[Standing]
    """Gravest first."""
    errors: list[RunError]
    """What failed its newest runs apart from any result, such as an error of the build."""
    last_run: RunCounts | None

    @property
    def counts(self) -> dict[State, int]:
        counts = Counter(standing.check.state for standing in self.checks)
        return {state: counts[state] for state in get_args(State)}

    @property
    def tone(self) -> Tone:
        tones = {standing.check.tone for standing in self.checks}
        if self.errors or "bad" in tones:
            return "bad"
        if tones <= {"plain"} and self.last_run is None:
            return "plain"
        return "good" if tones == {"good"} else "warn"

    @property
    def verdict(self) -> str:
        counts = self.counts
        if failing := counts["failed"] + counts["error"]:
            return f"{counted(failing, 'check')} failing"
        if self.errors:
            return "run failed"
        if not self.checks:
            return "no checks"
        return f"{counted(counts['not run'], 'check')} not run" if counts["not run"] else "all checks passed"


def health_of(
    project: str, defined: Mapping[str, Standing], runs: Runs, rates: Rates, ledger: Ledger
) -> Health:
    """`defined` are the checks of the project's current version."""
    # The runs are read before the entries, so that one recorded in between seems to leave nothing out.
    newest = {extent: run for extent in get_args(Extent) if (run := rates.newest(project, extent))}
    whole = newest.get("project")
    clean = rates.newest(project, "project", without_errors=True) if whole and whole.has_errors else whole
    entries = ledger.entries(project)
    checks = dict(defined)
    ends = _Ends(entries.values(), whole, clean)
    for id_, entry in entries.items():
        if id_ in checks or not ends.has_ended(entry):
            rule = checks[id_].check.rule if id_ in checks else None
            left_out_by = whole if id_ in checks or entry.is_the_projects else None
            check, run_id = _state(CheckState(entry.name, rule, project=project), entry, left_out_by)
            checks[id_] = Standing(id_, entry.dataset, check, run_id)
    current = [run for run in newest.values() if whole is None or run.started_at >= whole.started_at]
    return Health(
        project,
        gravest_first(checks.values()),
        list(_errors(current, runs)),
        max(current, key=lambda run: run.started_at, default=None),
    )


def gravest_first(checks: Iterable[Standing]) -> list[Standing]:
    return sorted(checks, key=lambda each: (TONES.index(each.check.tone), each.dataset, each.check.name))


def defined_checks(project: str, document: LineageDocument) -> dict[str, Standing]:
    """By id, each as the document has it: not run, unless it was built with results."""
    found = {}
    for dataset in document.datasets:
        if not (dataset.rules or dataset.contract or dataset.results):
            continue
        shown = dataset_without_secrets(dataset)
        checks = {check.name: check for check in shown.checks}
        if terms := shown.contract:
            # No run tells of an optional column that the data lacks.
            required = replace(terms, fields=tuple(field for field in terms.fields if field.required))
            checks = {name: CheckState(name) for name in schema_check_names(required)} | checks
        for name, check in checks.items():
            reason = None if check.result else check.reason or _NEVER_RUN
            id_ = id_of(project, dataset.name, name)
            found[id_] = Standing(id_, dataset.name, replace(check, reason=reason, project=project))
    return found


class _Ends:
    """What takes a check off the list, if the project's current version does not define it."""

    def __init__(self, entries: Iterable[Entry], whole: RunCounts | None, clean: RunCounts | None) -> None:
        self._whole = whole.started_at if whole else None
        self._clean = clean.started_at if clean else None
        self._last_read: dict[str, datetime] = {}
        for entry in entries:
            if entry.result_in and not _is_about_data(entry):
                at = entry.result_in.at
                self._last_read[entry.dataset] = max(at, self._last_read.get(entry.dataset, at))

    def has_ended(self, entry: Entry) -> bool:
        if entry.is_older_than(entry.retired_at):
            return True
        if _is_about_data(entry):
            # It never passes: a run that can read or compute the dataset does not tell of it.
            return entry.is_older_than(self._whole) or entry.is_older_than(self._last_read.get(entry.dataset))
        # A run with errors may have lost the check with the file that it could not read.
        return entry.is_the_projects and entry.is_older_than(self._clean)


def _is_about_data(entry: Entry) -> bool:
    return entry.result is not None and entry.result.kind == DATA


def _state(check: CheckState, entry: Entry, whole: RunCounts | None) -> tuple[CheckState, str | None]:
    """With the run that gave it. A failure stands until the check passes; a pass, until a run skips it."""
    reason, skipped = entry.reason, entry.reason_in
    if whole and entry.is_older_than(whole.started_at):
        reason, skipped = _LEFT_OUT, Mention(whole.started_at, whole.run)
    if entry.result and (ran := entry.result_in):
        is_skipped = skipped is not None and skipped.at > ran.at
        if not is_skipped or entry.result.status != "PASS":
            return replace(
                check, result=entry.result, reason=reason if is_skipped else None, at=ran.at
            ), ran.run
    at, run = skipped or (None, None)
    return replace(check, reason=reason, at=at), run


def _errors(current: Iterable[RunCounts], runs: Runs) -> Iterator[RunError]:
    for run in current:
        if run.has_errors and (found := runs.find(run.run)):
            yield from (RunError(run, message) for message in found.run.errors)
