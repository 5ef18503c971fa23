"""Sending OpenLineage events to a server."""

from collections.abc import Iterable
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any

from lineagekit.export.catalogs.http import DEFAULT_TIMEOUT, HttpClient, RefusedError
from lineagekit.export.catalogs.openlineage.events import Json, without_partial_schemas
from lineagekit.export.catalogs.openlineage.order import in_waves
from lineagekit.export.catalogs.parallel import DEFAULT_JOBS, Progress, Workers

_USUAL_PATH = "/api/v1/lineage"
_PATHS_OF_DATAHUB_AND_OPENMETADATA = ("/openapi/openlineage/", "/v1/openlineage/")


def may_be_marquez(url: str) -> bool:
    return not any(path in url for path in _PATHS_OF_DATAHUB_AND_OPENMETADATA)


def push_openlineage(
    events: Iterable[dict[str, Any]],
    url: str,
    *,
    token: str | None = None,
    ca_file: str | Path | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    jobs: int = DEFAULT_JOBS,
    progress: Progress | None = None,
) -> list[str]:
    """POST each event to `url`, or to `/api/v1/lineage` if it has no path. Returns what did not arrive."""
    if not may_be_marquez(url):
        events = map(without_partial_schemas, events)
    example = f"http://localhost:5000{_USUAL_PATH}"
    with HttpClient(
        url,
        product="the OpenLineage endpoint",
        example=example,
        token=token,
        ca_file=ca_file,
        timeout=timeout,
    ) as client:
        path = "" if client.url.count("/") > 2 else _USUAL_PATH
        workers, send = Workers(jobs, progress), partial(_failure, client, path)
        outcomes = [outcome for wave in in_waves(events) for outcome in workers.each(send, wave)]
    return [failure for failure in outcomes if failure]


def _failure(client: HttpClient, path: str, event: Json) -> str | None:
    job = event["job"]["name"]
    try:
        answer = client.send("POST", path, event)
    except RefusedError as error:
        if error.status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            raise client.wrong_url(f"takes no events: it answered {error.status}") from error
        if error.status == HTTPStatus.FORBIDDEN:
            raise
        return f"job {job}: {error}"
    # OpenMetadata answers 200 even when it found none of the datasets.
    made_nothing = isinstance(answer, dict) and answer.get("lineageEdgesCreated") == 0
    if made_nothing and event["inputs"] and event["outputs"]:
        return f"job {job}: The server made no edge of it. Check --namespace, or use `push openmetadata`."
    return None
