"""What every page shares: its frame, its headers, and the words that its template may use."""

from datetime import UTC, datetime, timedelta
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse

from lineagekit.export.explorer.page import policy_digest
from lineagekit.export.explorer.served import UNSEEN
from lineagekit.export.templating import render
from lineagekit.model.diagnostics import place
from lineagekit.model.quality.demands import demand
from lineagekit.model.times import to_the_minute
from lineagekit.model.wording import counted

LINKS = (("Lineage", "./"), ("Projects", "all-projects"), ("Checks", "checks"), ("Sign out", "sign-in"))
PAGE_LENGTH = 200
"""The most rows of a list on one page."""

_UNITS = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}


def page(request: Request, name: str, status: int = HTTPStatus.OK, /, **context: Any) -> Response:
    style, script = render("service/style.css.j2"), render("service/script.js.j2")
    policy = (
        f"default-src 'none'; style-src {policy_digest(style)}; script-src {policy_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'self'"
    )
    text = render(
        f"service/{name}.html.j2",
        style=style,
        script=script,
        links=LINKS,
        root=root_from(request),
        page_length=PAGE_LENGTH,
        unseen=UNSEEN,
        age=_age,
        counted=counted,
        demand=demand,
        minute=to_the_minute,
        place=place,
        project_page=project_page,
        **context,
    )
    return html(text, policy, status)


def html(content: str | bytes, policy: str, status: int = HTTPStatus.OK) -> Response:
    headers = {"Content-Security-Policy": f"{policy}; frame-ancestors 'none'", "Cache-Control": "no-store"}
    return HTMLResponse(content, status, headers)


def root_from(request: Request) -> str:
    """Every link is relative, so that the service works under any prefix of a proxy."""
    return "../" * (path_of(request).count("/") - 1) or "./"


def path_of(request: Request) -> str:
    """As it was sent, so that an escaped `/` or `?` stays so."""
    sent: bytes = request.scope["raw_path"]
    return quote(sent, safe="/%")


def project_page(project: str) -> str:
    """From the root, as is the next."""
    return f"projects/{quote(project, safe='')}"


def in_the_explorer(dataset: str, column: str | None = None) -> str:
    return "#" + urlencode({"dataset": dataset} | ({"column": column} if column else {}))


def _age(moment: datetime) -> str:
    passed = datetime.now(UTC) - moment
    units = (counted(passed // length, unit) for unit, length in _UNITS.items() if passed >= length)
    return next((f"{amount} ago" for amount in units), "just now")
