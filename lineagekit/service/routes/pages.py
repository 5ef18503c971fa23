"""The explorer, the page of checks, and signing in to them."""

from base64 import b64encode
from hashlib import sha256
from http import HTTPStatus
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from lineagekit.export.explorer import explorer_policy
from lineagekit.export.templating import render
from lineagekit.service import limits
from lineagekit.service.access import SESSION_COOKIE, LineageReader, RunReader, signed_in
from lineagekit.service.bodies import up_to
from lineagekit.service.checks_page import BARS, flow_of
from lineagekit.service.history import DEFAULT_WINDOW, EARLIEST, summarise
from lineagekit.service.routes.quality import window_start
from lineagekit.service.snapshots import LINKS
from lineagekit.service.store import TheStore
from lineagekit.service.tokens import SESSION_LIFE, Caller

router = APIRouter(include_in_schema=False)

GUARDED = ("explorer", "checks")
"""The pages that send a visitor to sign in."""

_FLOWS_ON_A_PAGE = 20
_WINDOWS = ("24h", "7d", "30d", "90d")


@router.get("/")
def explorer(caller: LineageReader, store: TheStore) -> Response:
    snapshot = store.seen_by(caller)
    if not snapshot.documents:
        return page("empty")
    flows = snapshot.documents if "runs.read" in caller.scopes else ()
    runs = [run for flow in flows for run in store.runs.newest(flow, EARLIEST)[0]]
    return _html(snapshot.explorer(runs), explorer_policy())


@router.get("/checks")
def checks(
    caller: RunReader,
    store: TheStore,
    window: str = DEFAULT_WINDOW,
    offset: Annotated[int, Query(ge=0)] = 0,
) -> Response:
    since, snapshot = window_start(window), store.seen_by(caller)
    defining = (
        name for name, document in snapshot.documents.items() if any(d.rules for d in document.datasets)
    )
    names = sorted(
        name for name in {*defining, *store.runs.projects(since)} if caller.project in (None, name)
    )
    end = offset + _FLOWS_ON_A_PAGE
    flows = [
        flow_of(name, summarise(store.runs, name, window, since), since, snapshot)
        for name in names[offset:end]
    ]
    more = end if end < len(names) else None
    return page("checks", flows=flows, window=window, windows=_WINDOWS, since=since, bars=BARS, more=more)


@router.get("/sign-in")
def sign_in_form(request: Request, store: TheStore) -> Response:
    return page("sign_in", caller=signed_in(request, store), refused=False)


@router.post("/sign-in")
def sign_in(request: Request, store: TheStore, body: Annotated[bytes, up_to(limits.FORM_BYTES)]) -> Response:
    """Trade a token for a session's cookie, or sign out."""
    if _is_from_another_site(request):
        raise HTTPException(HTTPStatus.FORBIDDEN, "Sign in on the service's own page.")
    form = dict(parse_qsl(body.decode(errors="replace")))
    if "sign_out" in form:
        if signed_in(request, store):
            store.tokens.close_session(request.cookies[SESSION_COOKIE])
        response = RedirectResponse("sign-in", HTTPStatus.SEE_OTHER)
        response.delete_cookie(SESSION_COOKIE)
        return response
    caller = store.tokens.bearer_of(form.get("token", "").strip())
    if caller is None:
        return page("sign_in", HTTPStatus.UNAUTHORIZED, caller=None, refused=True)
    response = RedirectResponse(_landing(caller, request.query_params.get("next")), HTTPStatus.SEE_OTHER)
    response.set_cookie(
        SESSION_COOKIE,
        store.tokens.open_session(caller),
        max_age=int(SESSION_LIFE.total_seconds()),
        httponly=True,
        samesite="lax",
        secure=request.url.scheme == "https" or request.headers.get("Origin", "").startswith("https:"),
    )
    return response


def page(name: str, status: int = HTTPStatus.OK, **context: Any) -> Response:
    style = render("service/style.css.j2")
    policy = (
        f"default-src 'none'; style-src 'sha256-{b64encode(sha256(style.encode()).digest()).decode()}'; "
        "img-src data:; base-uri 'none'; form-action 'self'"
    )
    return _html(render(f"service/{name}.html.j2", style=style, links=LINKS, **context), policy, status)


def _html(content: str | bytes, policy: str, status: int = HTTPStatus.OK) -> Response:
    headers = {"Content-Security-Policy": f"{policy}; frame-ancestors 'none'", "Cache-Control": "no-store"}
    return HTMLResponse(content, status, headers)


def _landing(caller: Caller, wanted: str | None) -> str:
    return "checks" if wanted == "checks" or "lineage.read" not in caller.scopes else "./"


def _is_from_another_site(request: Request) -> bool:
    """Browsers send `Sec-Fetch-Site` only over HTTPS and to localhost, and `Origin` everywhere."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("Host")
