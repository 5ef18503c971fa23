"""Trading a token for a session's cookie."""

import re
from http import HTTPStatus
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from lineagekit.service import limits
from lineagekit.service.access import SESSION_COOKIE, signed_in
from lineagekit.service.bodies import up_to
from lineagekit.service.pages.frame import page
from lineagekit.service.store import TheStore
from lineagekit.service.tokens import SESSION_LIFE, Caller

router = APIRouter(include_in_schema=False)

# It has neither a scheme nor a host, so it cannot lead to another site.
_OWN_PAGE = re.compile(r"(all-projects|checks|projects|runs)([/?][!-~]*)?|\?[!-~]*")


@router.get("/sign-in")
def sign_in_form(request: Request, store: TheStore) -> Response:
    session = request.cookies.get(SESSION_COOKIE, "")
    revoked = store.tokens.revoked_behind(session)
    alert = revoked and f"You were signed out, as the token `{revoked}` was revoked. Ask for a new one."
    return page(request, "sign_in", caller=signed_in(request, store), alert=alert)


@router.post("/sign-in")
def sign_in(request: Request, store: TheStore, body: Annotated[bytes, up_to(limits.FORM_BYTES)]) -> Response:
    """Or sign out."""
    if _is_from_another_site(request):
        raise HTTPException(HTTPStatus.FORBIDDEN, "Sign in on the service's own page.")
    form = dict(parse_qsl(body.decode(errors="replace")))
    if "sign_out" in form:
        if signed_in(request, store):
            store.tokens.close_session(request.cookies[SESSION_COOKIE])
        response = RedirectResponse("sign-in", HTTPStatus.SEE_OTHER)
        response.delete_cookie(SESSION_COOKIE)
        return response
    token = form.get("token", "").strip()
    caller = store.tokens.bearer_of(token)
    if caller is None:
        revoked = store.tokens.revoked_behind(token)
        alert = (
            f"The token `{revoked}` was revoked. Ask for a new one."
            if revoked
            else "This service does not know that token. Paste it again, or ask for a new one."
        )
        return page(request, "sign_in", HTTPStatus.UNAUTHORIZED, caller=None, alert=alert)
    if not {"lineage.read", "runs.read"}.intersection(caller.scopes):
        alert = (
            f"The token `{caller.name}` can see no page, as it has only {' and '.join(caller.scopes)}. "
            "Pages need lineage.read or runs.read."
        )
        return page(request, "sign_in", HTTPStatus.FORBIDDEN, caller=None, alert=alert)
    response = RedirectResponse(_landing(caller, request.query_params.get("next", "")), HTTPStatus.SEE_OTHER)
    response.set_cookie(
        SESSION_COOKIE,
        store.tokens.open_session(caller),
        max_age=int(SESSION_LIFE.total_seconds()),
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https" or request.headers.get("Origin", "").startswith("https:"),
    )
    return response


def _landing(caller: Caller, wanted: str) -> str:
    if _OWN_PAGE.fullmatch(wanted):
        return f"./{wanted}"
    return "./" if "lineage.read" in caller.scopes else "checks"


def _is_from_another_site(request: Request) -> bool:
    """Browsers send `Sec-Fetch-Site` only over HTTPS and to localhost, and `Origin` everywhere."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("Host")
