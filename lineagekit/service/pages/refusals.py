"""A refusal as a page, for those who asked for one."""

from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from lineagekit.service.pages.frame import page, path_of, root_from


def refusal_page(request: Request, status: int, message: str) -> Response | None:
    """None where a program is waiting for JSON."""
    route = request.scope.get("route")
    is_a_browser = request.method == "GET" and "text/html" in request.headers.get("Accept", "")
    if route is None or status == HTTPStatus.METHOD_NOT_ALLOWED:
        if not is_a_browser:
            return None
        return page(request, "refused", status, title="No such page", message="No page has this address.")
    if getattr(route, "include_in_schema", True):
        return None
    if status == HTTPStatus.UNAUTHORIZED and is_a_browser:
        query = request.scope["query_string"].decode("latin-1")
        wanted = path_of(request).removeprefix("/") + (f"?{query}" if query else "")
        onwards = f"?{urlencode({'next': wanted})}" if wanted else ""
        return RedirectResponse(f"{root_from(request)}sign-in{onwards}", HTTPStatus.SEE_OTHER)
    return page(request, "refused", status, title="This page cannot be shown", message=message)
