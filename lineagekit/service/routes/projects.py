"""Projects, their versions, and what a change to one of them does."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Path, Query, Response
from pydantic import BaseModel

from lineagekit.analysis.carry_over import KEPT, what_was_kept
from lineagekit.analysis.diff import LineageDiff
from lineagekit.analysis.diff.elsewhere import diff_across_projects
from lineagekit.export.diff.markdown import diff_markdown
from lineagekit.export.formats import JSON, MARKDOWN
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument, parse_document
from lineagekit.model.merge.join import Joined
from lineagekit.service import limits
from lineagekit.service.access import LineageReader, LineageWriter
from lineagekit.service.bodies import described_as, parsed, up_to
from lineagekit.service.documents import Version
from lineagekit.service.routes.exports import JSON_OR_MARKDOWN, ExportFormat, exported
from lineagekit.service.routes.parameters import DEFAULT_LIMIT, Limit, Offset, Page, ProjectInPath, page_of
from lineagekit.service.store import Store, TheStore
from lineagekit.service.tokens import Caller

router = APIRouter(prefix="/projects", tags=["projects"])

VersionInPath = Annotated[str, Path(pattern=r"^(current|[0-9]{1,9})$", description="A number, or `current`.")]
VersionNumber = Annotated[int, Query(ge=1, le=limits.LARGEST_NUMBER)]
DiffFormat = Annotated[Literal["json", "markdown"], Query(alias="format")]


class Pushed(Version):
    created: bool
    """False if the project already had this document."""
    warnings: list[Diagnostic]
    """What was kept from the version before, and what the joined graph shows about the project's datasets."""


class Candidate(BaseModel):
    new: LineageDocument
    old: LineageDocument | None = None
    """By default, the project's current version."""


@router.get("", response_model=Page[Version])
def list_projects(
    caller: LineageReader, store: TheStore, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> Any:
    """The current version of each project."""
    return page_of(store.documents.current_versions(caller.project), limit, offset)


@router.delete("/{project}", status_code=HTTPStatus.NO_CONTENT)
def delete_project(caller: LineageWriter, store: TheStore, project: ProjectInPath) -> None:
    """Forget a project's documents. Its runs stay, and its checks are no longer listed."""
    if not store.documents.delete(project):
        raise no_such_project(project)
    store.ledger.retire(project, store.ledger.entries(project))


@router.post(
    "/{project}/versions",
    status_code=HTTPStatus.CREATED,
    responses={200: {"model": Pushed, "description": "The project already had this document."}},
    openapi_extra=described_as(LineageDocument),
)
def push(
    caller: LineageWriter,
    store: TheStore,
    project: ProjectInPath,
    body: Annotated[bytes, up_to(limits.DOCUMENT_BYTES)],
    response: Response,
) -> Pushed:
    """Store a `lineage.json` as the project's current version. What it could not read is kept."""
    version, created, revision, kept = store.push(caller, project, parse_document(body, "The body"))
    if not created:
        response.status_code = HTTPStatus.OK
    sees_all = caller.project is None and "lineage.read" in caller.scopes
    warnings = [Diagnostic("warning", KEPT, sentence) for sentence in what_was_kept(kept)]
    warnings += _warnings(store.snapshots.at(revision).joined, project, sees_all=sees_all)
    return Pushed(**dict(version), created=created, warnings=warnings)


@router.get("/{project}/versions", response_model=Page[Version])
def list_versions(
    caller: LineageReader,
    store: TheStore,
    project: ProjectInPath,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
) -> Any:
    """Newest first."""
    if versions := store.documents.versions_of(project):
        return page_of(versions, limit, offset)
    raise no_such_project(project)


@router.get("/{project}/versions/{version}", responses=JSON_OR_MARKDOWN)
def fetch_version(
    caller: LineageReader,
    store: TheStore,
    project: ProjectInPath,
    version: VersionInPath,
    format_: Annotated[ExportFormat, Query(alias="format")] = "json",
) -> Response:
    """A version's `lineage.json`, or an export of it."""
    text = _text(store, project, None if version == "current" else int(version))
    if format_ == "json":
        return Response(text, media_type=JSON)
    return exported(parse_document(text, project), format_)


@router.get("/{project}/diff", response_model=LineageDiff, responses=JSON_OR_MARKDOWN)
def diff_versions(
    caller: LineageReader,
    store: TheStore,
    project: ProjectInPath,
    old: VersionNumber,
    new: Annotated[int | None, Query(ge=1, le=limits.LARGEST_NUMBER)] = None,
    format_: DiffFormat = "json",
) -> Any:
    """What changed between two versions, and what that reaches in the other projects that the token sees.

    `new` is by default the current one.
    """
    return _shown(compare_versions(store, caller, project, old, new), format_)


@router.post(
    "/{project}/impact",
    response_model=LineageDiff,
    responses=JSON_OR_MARKDOWN,
    openapi_extra=described_as(Candidate),
)
def impact(
    caller: LineageReader,
    store: TheStore,
    project: ProjectInPath,
    body: Annotated[bytes, up_to(2 * limits.DOCUMENT_BYTES)],
    format_: DiffFormat = "json",
) -> Any:
    """The diff to a candidate, with what each change reaches in other projects. Nothing is stored."""
    if caller.project:
        # To answer from the one project that it may see would say that nobody else is affected.
        message = "Impact shows other projects, so it needs a token that is not limited to one."
        raise HTTPException(HTTPStatus.FORBIDDEN, message)
    candidate, documents = parsed(Candidate, body), store.seen_by(caller).documents
    if not (old := candidate.old or documents.get(project)):
        raise no_such_project(project)
    return _shown(diff_across_projects(project, old, candidate.new, documents), format_)


def compare_versions(store: Store, caller: Caller, project: str, old: int, new: int | None) -> LineageDiff:
    before, after = (parse_document(_text(store, project, version), project) for version in (old, new))
    return diff_across_projects(project, before, after, store.seen_by(caller).documents)


def no_such_project(project: str) -> HTTPException:
    return HTTPException(HTTPStatus.NOT_FOUND, f"No project is called `{project}`. GET /projects lists them.")


def _text(store: Store, project: str, version: int | None) -> bytes:
    if text := store.documents.text(project, version):
        return text
    if not store.documents.current_versions(project):
        raise no_such_project(project)
    message = f"{project} has no version {version}. GET /projects/{project}/versions lists them."
    raise HTTPException(HTTPStatus.NOT_FOUND, message)


def _shown(diff: LineageDiff, format_: str) -> LineageDiff | Response:
    return Response(diff_markdown(diff), media_type=MARKDOWN) if format_ == "markdown" else diff


def _warnings(joined: Joined, project: str, *, sees_all: bool) -> Iterator[Diagnostic]:
    """A token that may not read the other projects is told nothing of them."""
    own_names = {name: own for own, name in joined.names.get(project, {}).items()}
    for conflict in joined.conflicts:
        if project in conflict.projects:
            own = own_names[conflict.dataset]
            vague = (
                f"`{own}` conflicts with another project ({conflict.code}). GET /lineage/conflicts says how."
            )
            yield Diagnostic("warning", conflict.code, conflict.message if sees_all else vague, dataset=own)
