"""Questions about the joined graph, and the lineage of posted SQL."""

from http import HTTPStatus
from threading import Lock
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import BaseModel, Field, JsonValue

from lineagekit.model.diagnostics import Confidence
from lineagekit.model.document import LineageDocument
from lineagekit.model.edges import Direction, Hop, Node
from lineagekit.model.errors import LineageError
from lineagekit.model.inputs import Side
from lineagekit.model.merge.join import Conflict, Joined
from lineagekit.service import limits
from lineagekit.service.access import LineageReader, check_project
from lineagekit.service.bodies import described_as, parsed, up_to
from lineagekit.service.routes.exports import JSON_OR_MARKDOWN, ExportFormat, exported
from lineagekit.service.routes.parameters import DEFAULT_LIMIT, Limit, Offset, Page, ProjectFilter, page_of
from lineagekit.service.routes.projects import no_such_project
from lineagekit.service.store import TheStore
from lineagekit.sql.reader import from_sql

router = APIRouter(prefix="/lineage", tags=["lineage"])

Text = Annotated[str, Query(min_length=1, max_length=limits.NAME_CHARACTERS)]

# Reading SQL is all CPU, so threads would gain nothing, and each would hold a parse tree.
_READING_SQL = Lock()


class Place(BaseModel):
    project: str
    """The project that writes the dataset, else the first that declares or reads it."""
    dataset: str
    column: str | None


class Match(Place):
    type: str | None
    description: str | None
    owner: str | None
    tag: str | None
    """A tag of it that holds what was searched for."""


class Link(BaseModel):
    source: Place
    target: Place
    kind: str
    side: Side | None
    confidence: Confidence
    depth: int


class Walked(Page[Link]):
    start: Place


class PostedSql(BaseModel, extra="forbid"):
    sql: str = Field(max_length=limits.SQL_CHARACTERS)
    dialect: str | None = Field(None, max_length=limits.NAME_CHARACTERS)
    tables: dict[str, JsonValue] | None = Field(None, alias="schema")
    target: str = Field("result", min_length=1, max_length=limits.NAME_CHARACTERS)


@router.get("/search", response_model=Page[Match])
def search(
    caller: LineageReader,
    store: TheStore,
    q: Text,
    project: ProjectFilter = None,
    limit: Limit = DEFAULT_LIMIT,
    offset: Offset = 0,
) -> Any:
    """The datasets and columns whose names hold `q`, in any case, best first; then those whose tags do."""
    check_project(caller, project)
    snapshot = store.seen_by(caller)
    tagged = snapshot.tagged.search(q)
    found = list(dict.fromkeys([*snapshot.finder.search(q), *tagged]))
    if project:
        own = set(snapshot.joined.names.get(project, {}).values())
        found = [node for node in found if node.dataset in own]
    return page_of(
        found, limit, offset, lambda node: _match(snapshot.joined, node) | {"tag": tagged.get(node)}
    )


@router.get("/conflicts", response_model=Page[Conflict])
def conflicts(
    caller: LineageReader, store: TheStore, limit: Limit = DEFAULT_LIMIT, offset: Offset = 0
) -> Any:
    """Datasets that two projects write, names that could mean several, and columns that nobody writes."""
    return page_of(store.seen_by(caller).joined.conflicts, limit, offset)


@router.get("/export", responses=JSON_OR_MARKDOWN)
def export(
    caller: LineageReader, store: TheStore, format_: Annotated[ExportFormat, Query(alias="format")] = "json"
) -> Response:
    """The joined graph as one document."""
    return exported(store.seen_by(caller).document, format_)


@router.post("/sql", response_model=LineageDocument, openapi_extra=described_as(PostedSql))
def read_sql(caller: LineageReader, body: Annotated[bytes, up_to(limits.SQL_BYTES)]) -> Response:
    """The lineage of SQL text, which is neither run nor stored. Its mistakes are in `diagnostics`."""
    posted = parsed(PostedSql, body)
    with _READING_SQL:
        graph = from_sql(posted.sql, posted.dialect, posted.tables, posted.target)
    return exported(graph.to_document(), "json")


def _walk_route(direction: Direction) -> None:
    @router.get(f"/{direction}", name=direction, response_model=Walked)
    def walk(
        caller: LineageReader,
        store: TheStore,
        name: Text,
        project: ProjectFilter = None,
        depth: Annotated[int | None, Query(ge=1, le=limits.LARGEST_NUMBER)] = None,
        rows: bool = False,
        limit: Limit = DEFAULT_LIMIT,
        offset: Offset = 0,
    ) -> Any:
        """The edges from `name`, which is `DATASET[.COLUMN]`, across all projects, nearest first.

        With `project`, `name` is read as that project spells it. `rows` adds filters, joins and the like.
        """
        check_project(caller, project)
        snapshot = store.seen_by(caller)
        if project and project not in snapshot.documents:
            raise no_such_project(project)
        try:
            start = snapshot.find(name, project)
        except LineageError as error:
            raise HTTPException(HTTPStatus.NOT_FOUND, str(error)) from error
        hops = snapshot.hops(start, direction, rows, depth)
        page = page_of(hops, limit, offset, lambda hop: _link(snapshot.joined, hop))
        return {"start": _place(snapshot.joined, start), **page}


_walk_route("upstream")
_walk_route("downstream")


def _place(joined: Joined, node: Node) -> dict[str, str | None]:
    return {"project": joined.home(node.dataset), "dataset": node.dataset, "column": node.column}


def _link(joined: Joined, hop: Hop) -> dict[str, object]:
    ends = {"source": _place(joined, hop.source), "target": _place(joined, hop.target)}
    return {**ends, "kind": hop.kind, "side": hop.side, "confidence": hop.confidence, "depth": hop.depth}


def _match(joined: Joined, node: Node) -> dict[str, str | None]:
    dataset = joined.datasets[node.dataset]
    column = dataset.column(node.column) if node.column else None
    return _place(joined, node) | {
        "type": str(column.type) if column and column.type else None,
        "description": (column or dataset).description,
        "owner": dataset.owner,
    }
