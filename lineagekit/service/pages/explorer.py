"""The explorer over all projects."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from fastapi import APIRouter, Request, Response

from lineagekit.export.explorer import explorer_page, explorer_policy
from lineagekit.export.explorer.served import Gone, ListedCheck, ListedProject, Served
from lineagekit.model.merge.join import Joined
from lineagekit.model.quality.states import TONES
from lineagekit.service.access import LineageReader
from lineagekit.service.pages.frame import LINKS, html, page, project_page
from lineagekit.service.snapshots import Snapshot
from lineagekit.service.store import Store, TheStore

router = APIRouter(include_in_schema=False)

_MOST_ERRORS = 3


@router.get("/")
def explorer(request: Request, caller: LineageReader, store: TheStore) -> Response:
    snapshot = store.seen_by(caller)
    if not snapshot.documents:
        return page(request, "empty", only=caller.project)
    sees_results = "runs.read" in caller.scopes
    marks = store.ledger.marks() if sees_results else None
    return html(snapshot.page(marks, lambda: _drawn(store, snapshot, sees_results)), explorer_policy())


def _drawn(store: Store, snapshot: Snapshot, sees_results: bool) -> bytes:
    joined = snapshot.joined
    checks, projects = defaultdict(list), []
    for project in joined.documents:
        address = project_page(project)
        if sees_results:
            health = store.health(project, snapshot)
            errors = [error.message for error in health.errors[:_MOST_ERRORS]]
            projects.append(ListedProject(project, address, health.verdict, health.tone, errors))
            standings = health.checks
        else:
            projects.append(ListedProject(project, address))
            standings = list(snapshot.checks(project).values())
        for id_, own, check, run in standings:
            if name := joined.names[project].get(own):
                checks[name].append(ListedCheck(check, run and f"{address}/checks/{id_}"))
    projects.sort(key=lambda listed: TONES.index(listed.tone))
    gone: dict[str, dict[str, Gone]] = defaultdict(dict)
    for dataset, column, found in _gone(joined, store.dropped.among(joined)):
        gone[dataset].setdefault(column, found)
    homes = {name: joined.home(name) for name in joined.datasets}
    served = Served(projects, checks, gone, sees_results)
    return explorer_page(snapshot.document, links=LINKS, projects=homes, served=served).encode()


def _gone(joined: Joined, dropped: Mapping[str, str]) -> Iterator[tuple[str, str, Gone]]:
    """Each column that a project reads and its writer no longer has, and each made from one."""
    writers = {
        found.dataset: found.projects[0] for found in joined.conflicts if found.code == "missing-column"
    }
    writers |= dropped
    for reader in joined.datasets.values():
        if writers.keys().isdisjoint(reader.upstream):
            continue
        lost = {
            (name, column): f"`{name}.{column}` is gone: the project {writers[name]} does not write it."
            for name, column in sorted(reader.columns_read())
            if name in dropped or (name in writers and not joined.datasets[name].column(column))
        }
        yield from ((*source, Gone("gone", message)) for source, message in lost.items())
        for column in reader.columns:
            # A lost filter or join takes every column with it.
            sources = [edge[:2] for edge in column.inputs] + [row[:2] for row in reader.row_inputs]
            if message := next(filter(None, map(lost.get, sources)), None):
                yield reader.name, column.name, Gone("source gone", f"Its source {message}")
