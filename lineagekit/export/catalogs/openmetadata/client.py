"""`OpenMetadataCatalog`: push and pull from Python."""

import ssl
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import TypedDict, Unpack

from lineagekit.export.catalogs.http import DEFAULT_TIMEOUT, HttpClient, RefusedError
from lineagekit.export.catalogs.links import StoredLineage
from lineagekit.export.catalogs.openmetadata.about.descriptions import plan_descriptions
from lineagekit.export.catalogs.openmetadata.about.owners import plan_owners
from lineagekit.export.catalogs.openmetadata.about.subjects import subjects_by_entity
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.entities import find_entities, plan_entities
from lineagekit.export.catalogs.openmetadata.lineage.dashboards import (
    dashboard_edges,
    plan_dashboards,
    shown_exposures,
)
from lineagekit.export.catalogs.openmetadata.lineage.edges import (
    plan_edges,
    wanted_edges,
)
from lineagekit.export.catalogs.openmetadata.lineage.gaps import Gaps
from lineagekit.export.catalogs.openmetadata.lineage.pruning import plan_pruning
from lineagekit.export.catalogs.openmetadata.lineage.requests import read_incoming
from lineagekit.export.catalogs.openmetadata.plan import PushPlan, PushReport, apply_plan
from lineagekit.export.catalogs.openmetadata.quality.planning import plan_quality
from lineagekit.export.catalogs.openmetadata.schemas import PulledSchemas, pull_schemas
from lineagekit.export.catalogs.openmetadata.server import Server
from lineagekit.export.catalogs.openmetadata.sight import sight_of
from lineagekit.export.catalogs.openmetadata.structure.following import plan_structures
from lineagekit.export.catalogs.parallel import DEFAULT_JOBS, Progress, Workers
from lineagekit.model.datasets import Project
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.results import CheckRun

_SKIPPABLE = ("tags", "tests", "contracts", "exposures", "descriptions", "owners")


class PushOptions(TypedDict, total=False):
    create_missing: bool
    prune: bool
    pipeline: str | None
    results: CheckRun | None
    skip: Collection[str]


class OpenMetadataCatalog:
    """An OpenMetadata server, at a `url` that ends in `/api`. The token defaults to `LINEAGEKIT_TOKEN`."""

    def __init__(
        self,
        url: str,
        *,
        token: str | None = None,
        ca_file: str | Path | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        jobs: int = DEFAULT_JOBS,
        storage_service: str | None = None,
        progress: Progress | None = None,
        headers: Mapping[str, str] | None = None,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        # A closure, so that no `repr` or `vars` of this object shows the token.
        self._connect: Callable[[], HttpClient] = lambda: HttpClient(
            url,
            product="OpenMetadata's API, which ends in /api",
            example="https://catalog.example.com/api",
            token=token,
            ca_file=ca_file,
            timeout=timeout,
            headers=headers,
            tls=tls,
        )
        self._workers = partial(Workers, jobs, progress)
        self._storage_service = storage_service

    def plan(self, document: LineageDocument, **options: Unpack[PushOptions]) -> PushPlan:
        """What `push` would do. Nothing is written."""
        with self._server() as (url, server):
            return _draft(server, document, self._storage_service, **options).finish(url)

    def apply(self, plan: PushPlan) -> PushReport:
        """Make a plan's changes, and read each edge back."""
        with self._server() as (url, server):
            if url != plan.url:
                raise LineageError(f"The plan is for {plan.url}, not {url}. Make a plan for this server.")
            return apply_plan(plan, server)

    def push(self, document: LineageDocument, **options: Unpack[PushOptions]) -> PushReport:
        """Make the catalog show what `document` knows."""
        with self._server() as (url, server):
            return apply_plan(_draft(server, document, self._storage_service, **options).finish(url), server)

    def pull(self, document: LineageDocument) -> PulledSchemas:
        """The catalog's schemas for the sources of `document`."""
        with self._server() as (_, server):
            return pull_schemas(server, document, self._storage_service)

    @contextmanager
    def _server(self) -> Iterator[tuple[str, Server]]:
        with self._connect() as client:
            yield client.url, Server(client, _version(client), self._workers())


def _version(client: HttpClient) -> str:
    try:
        answer = client.send("GET", "/v1/system/version")
    except RefusedError as error:
        if error.status in (HTTPStatus.FORBIDDEN, HTTPStatus.INTERNAL_SERVER_ERROR):
            raise
        answer = None
    version = answer.get("version") if isinstance(answer, dict) else None
    if not isinstance(version, str) or not version[:1].isdigit():
        raise client.wrong_url("does not give a version at /v1/system/version")
    return version


def _draft(
    server: Server,
    document: LineageDocument,
    storage_service: str | None,
    *,
    create_missing: bool = False,
    prune: bool = False,
    pipeline: str | None = None,
    results: CheckRun | None = None,
    skip: Collection[str] = (),
) -> Draft:
    _check_options(document.project, prune=prune, pipeline=pipeline, skip=skip)
    draft, lineage = Draft(server, pipeline or document.project.name), StoredLineage(document)
    placed = find_entities(draft.directory, lineage.datasets.values(), document.project, storage_service)
    held = plan_entities(
        draft, placed, lineage.unread, create_missing=create_missing, describe="descriptions" not in skip
    )
    sight = sight_of(draft, placed, lineage.unread, prune=prune)
    plan_structures(draft, held, sight, document.steps, may_add=create_missing)
    edges = wanted_edges(draft, lineage, placed)
    dashboards = [] if "exposures" in skip else plan_dashboards(draft, document)
    edges += dashboard_edges(dashboards, placed, Gaps(lineage.unread))
    subjects = subjects_by_entity([*placed, *dashboards])
    if "descriptions" not in skip:
        plan_descriptions(draft, subjects, sight)
    if "owners" not in skip:
        plan_owners(draft, subjects, sight)
    incoming = read_incoming(server, (edge.ends.target for edge in edges if edge.ends.target.id))
    dialect = document.project.dialect
    plan_edges(draft, edges, incoming, dialect)
    if prune and any(found.severity == "error" for found in document.diagnostics):
        draft.notes.append("The build has errors, so no edge is pruned.")
    elif prune:
        are_left_out = "exposures" in skip or (shown_exposures(document) and not dashboards)
        plan_pruning(draft, edges, incoming, placed, lineage.unread, dialect, of_exposures=not are_left_out)
    if lineage.unread.failures:
        draft.notes.append("The lineage of what could not be read stays as the catalog has it.")
    plan_quality(draft, document, lineage, placed, prune=prune, run=results, skip=skip)
    return draft


def _check_options(project: Project, *, prune: bool, pipeline: str | None, skip: Collection[str]) -> None:
    if unknown := sorted(set(skip) - set(_SKIPPABLE)):
        raise LineageError(f"`{unknown[0]}` cannot be skipped. Choose from {', '.join(_SKIPPABLE)}.")
    if prune and not pipeline and project.name == Project().name:
        raise LineageError(
            "The project has no name, so pruning could delete the edges of another that has none. "
            "Set `name` in lineagekit.toml, or pass --pipeline NAME."
        )
