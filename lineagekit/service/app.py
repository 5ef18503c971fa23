"""The FastAPI application: its routes, its answers to mistakes, and its description."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from starlette.exceptions import HTTPException

from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.service.database import Database
from lineagekit.service.pages import checks, explorer, sign_in, versions
from lineagekit.service.pages.refusals import refusal_page
from lineagekit.service.routes import lineage, projects, quality
from lineagekit.service.store import Store, TheStore

_BODIES = (LineageDocument, projects.Candidate, lineage.PostedSql, quality.PostedRun)
_MOST_MISTAKES_TOLD = 5


class Refusal(BaseModel):
    detail: str


class _Service(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With the schemas of the bodies, which routes parse themselves."""
        if not self.openapi_schema:
            _, bodies = models_json_schema(
                [(model, "validation") for model in _BODIES], ref_template="#/components/schemas/{model}"
            )
            super().openapi()["components"]["schemas"].update(bodies["$defs"])
        return super().openapi()


def create_app(database: Database) -> FastAPI:
    # The interactive descriptions are off: they load scripts from other sites.
    app = _Service(title="lineagekit", version=version("lineagekit"), docs_url=None, redoc_url=None)
    app.state.store = Store(database)
    app.get("/health", tags=["health"])(health)
    for router in (lineage.router, projects.router, quality.router):
        app.include_router(router, responses={"4XX": {"model": Refusal, "description": "Refused"}})
    for router in (explorer.router, checks.router, versions.router, sign_in.router):
        app.include_router(router)
    app.exception_handler(HTTPException)(_refused)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(LineageError)(_mistaken)
    for failure in (OperationalError, PoolTimeoutError):
        app.exception_handler(failure)(_unavailable)
    return app


def health(store: TheStore) -> dict[str, str]:
    """200 while the database answers, else 503."""
    store.documents.revision()
    return {"status": "ok"}


async def _refused(request: Request, error: HTTPException) -> Response:
    return _refusal(request, error.status_code, error.detail, error.headers)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer would repeat the input, however large."""
    mistakes = error.errors()[:_MOST_MISTAKES_TOLD]
    detail = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in mistakes)
    return _refusal(request, HTTPStatus.UNPROCESSABLE_ENTITY, detail)


async def _mistaken(request: Request, error: LineageError) -> Response:
    return _refusal(request, HTTPStatus.UNPROCESSABLE_ENTITY, str(error))


async def _unavailable(request: Request, error: Exception) -> Response:
    logging.getLogger("uvicorn.error").error("The database failed: %s", getattr(error, "orig", error))
    detail = "The database does not answer. Try again soon."
    return _refusal(request, HTTPStatus.SERVICE_UNAVAILABLE, detail, {"Retry-After": "1"})


def _refusal(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    response = refusal_page(request, status, detail) or JSONResponse({"detail": detail}, status)
    response.headers.update(headers or {})
    return response
