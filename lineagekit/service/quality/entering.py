"""What is kept of a run beside its text: its tally, each check's outcome, and the ledger's entries."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from sqlalchemy import Connection, insert

from lineagekit.model.quality.results import CheckResult, CheckRun, Extent
from lineagekit.model.quality.states import CheckState, states_of
from lineagekit.service.quality.ledger import Entry, Mention, id_of, read_entries, write_entries
from lineagekit.service.tables import outcomes, tallies


def enter(connection: Connection, project: str, runs: Mapping[str, CheckRun]) -> None:
    """`runs` are new ones of `project`, by id."""
    told = {
        run_id: {id_of(project, dataset, check.name): (dataset, check) for dataset, check in checks_of(run)}
        for run_id, run in runs.items()
    }
    entries = read_entries(connection, {id_ for checks in told.values() for id_ in checks})
    for run_id, run in runs.items():
        # A sender's clock that is a little ahead must not put its run before the next one.
        mention, extent = Mention(min(run.started_at, datetime.now(UTC)), run_id), _extent_of(run)
        key, rows = {"run": run_id, "started_at": mention.at}, []
        for id_, (dataset, check) in told[run_id].items():
            if id_ not in entries:
                entries[id_] = Entry(dataset=dataset, name=check.name)
            entries[id_].note(check, mention, extent)
            rows.append({"check_id": id_, "state": check.state, "tone": check.tone, **key})
        counts = Counter(row["state"] for row in rows)
        tally = {
            "ok": run.ok,
            "has_errors": bool(run.errors),
            "passed": counts["passed"],
            "failed": counts["failed"] + counts["error"],
            "not_run": counts["not run"],
        }
        connection.execute(insert(tallies), {"project": project, "extent": extent, **key, **tally})
        if rows:
            connection.execute(insert(outcomes), rows)
    write_entries(connection, project, entries)


def checks_of(run: CheckRun) -> Iterator[tuple[str, CheckState]]:
    """Each with its dataset, and once, also where a dataset is listed twice."""
    results: dict[str, list[CheckResult]] = defaultdict(list)
    reasons: dict[str, dict[str, str]] = defaultdict(dict)
    for each in run.datasets:
        results[each.dataset] += each.results
        reasons[each.dataset] |= each.not_run
    for dataset, found in results.items():
        for check in states_of((), found, reasons[dataset], run.started_at):
            yield dataset, check


def _extent_of(run: CheckRun) -> Extent:
    """The first release does not say. Only its `check` sends several datasets."""
    return run.extent or ("project" if len(run.datasets) > 1 else "table")
