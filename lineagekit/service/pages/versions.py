"""The list of projects, a project's versions, and the comparison of any two."""

from http import HTTPStatus

from fastapi import APIRouter, HTTPException, Request, Response

from lineagekit.export.diff import wording
from lineagekit.service.access import LineageReader
from lineagekit.service.documents import Version
from lineagekit.service.pages.frame import PAGE_LENGTH, page
from lineagekit.service.routes.parameters import Offset, ProjectInPath
from lineagekit.service.routes.projects import VersionNumber, compare_versions
from lineagekit.service.store import Store, TheStore

router = APIRouter(include_in_schema=False)


@router.get("/all-projects")
def all_projects(request: Request, caller: LineageReader, store: TheStore, offset: Offset = 0) -> Response:
    versions, snapshot = store.documents.current_versions(caller.project), store.seen_by(caller)
    if not versions:
        return page(request, "empty", only=caller.project)
    shown = versions[offset : offset + PAGE_LENGTH]
    sees_results = "runs.read" in caller.scopes
    rows = [(each, store.health(each.project, snapshot) if sees_results else None) for each in shown]
    return page(request, "projects", rows=rows, offset=offset, has_more=offset + len(shown) < len(versions))


@router.get("/projects/{project}")
def one_project(
    request: Request, caller: LineageReader, store: TheStore, project: ProjectInPath, offset: Offset = 0
) -> Response:
    versions, snapshot = _versions(store, project), store.seen_by(caller)
    document = snapshot.documents.get(project)
    return page(
        request,
        "project",
        project=project,
        versions=versions,
        offset=offset,
        health=store.health(project, snapshot) if "runs.read" in caller.scopes else None,
        conflicts=[found.message for found in snapshot.joined.conflicts if project in found.projects],
        errors=[
            str(found) for found in (document.diagnostics if document else ()) if found.severity == "error"
        ],
    )


@router.get("/projects/{project}/compare")
def comparison(
    request: Request,
    caller: LineageReader,
    store: TheStore,
    project: ProjectInPath,
    old: VersionNumber,
    new: VersionNumber,
    offset: Offset = 0,
) -> Response:
    versions = _versions(store, project)
    if missing := {old, new}.difference(each.version for each in versions):
        raise HTTPException(HTTPStatus.NOT_FOUND, f"{project} has no version {min(missing)}.")
    return page(
        request,
        "comparison",
        only=caller.project,
        project=project,
        versions=versions,
        old=old,
        new=new,
        offset=offset,
        diff=compare_versions(store, caller, project, old, new),
        wording=wording,
    )


def _versions(store: Store, project: str) -> list[Version]:
    if versions := store.documents.versions_of(project):
        return versions
    raise HTTPException(HTTPStatus.NOT_FOUND, f"No project called `{project}` has been pushed.")
