"""Who may call what. A route states its scope by the type of its `caller`."""

from http import HTTPStatus
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request, Security
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from lineagekit.service.store import Store, TheStore
from lineagekit.service.tokens import Caller, Scope

SESSION_COOKIE = "lineagekit_session"

_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def signed_in(request: Request, store: Store) -> Caller | None:
    session = request.cookies.get(SESSION_COOKIE)
    return store.tokens.holder_of(session) if session else None


def _needs(scope: Scope) -> Any:
    def admit(request: Request, store: TheStore, bearer: _Bearer) -> Caller:
        if bearer:
            caller = store.tokens.bearer_of(bearer.credentials)
        else:
            # A browser adds its cookie to whatever another site makes it send, so a cookie only ever reads.
            caller = signed_in(request, store) if request.method == "GET" else None
        if caller is None:
            cause = "The token is unknown or revoked" if bearer else "No token was sent"
            message = f"{cause}. Send one from `lineagekit token create` as `Authorization: Bearer TOKEN`."
            raise HTTPException(HTTPStatus.UNAUTHORIZED, message, {"WWW-Authenticate": "Bearer"})
        if scope not in caller.scopes:
            raise HTTPException(HTTPStatus.FORBIDDEN, f"The token lacks the scope {scope}.")
        check_project(caller, request.path_params.get("project"))
        return caller

    return Security(admit, scopes=[scope])


def check_project(caller: Caller, project: str | None) -> None:
    if project is not None and not caller.may_see(project):
        raise HTTPException(HTTPStatus.FORBIDDEN, f"The token is limited to the project {caller.project}.")


LineageReader = Annotated[Caller, _needs("lineage.read")]
LineageWriter = Annotated[Caller, _needs("lineage.write")]
RunReader = Annotated[Caller, _needs("runs.read")]
RunWriter = Annotated[Caller, _needs("runs.write")]
