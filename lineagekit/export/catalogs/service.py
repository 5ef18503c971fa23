"""Talking to `lineagekit serve`: pushing a document, asking what a change reaches, recording a run."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.parse import quote

from pydantic import ValidationError

from lineagekit.analysis.diff import LineageDiff
from lineagekit.export.catalogs.http import DEFAULT_TIMEOUT, HttpClient, RefusedError
from lineagekit.model.datasets import Project
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.results import CheckResult, CheckRun, DatasetResults

__all__ = ["record_run"]


class TableReport(Protocol):
    """The outcome of checking one table, such as `expect(data).evaluate()` returns."""

    @property
    def results(self) -> Sequence[CheckResult]: ...

    @property
    def not_run(self) -> Mapping[str, str]: ...


class Pushed(NamedTuple):
    version: int
    created: bool
    warnings: list[str]


def record_run(
    run: CheckRun | TableReport,
    url: str,
    *,
    project: str | None = None,
    dataset: str | None = None,
    token: str | None = None,
    ca_file: str | Path | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> str:
    """Store a run in the service at `url`, and return its id.

    The report on one table needs its `project` and `dataset`. The token defaults to `LINEAGEKIT_TOKEN`.
    """
    if isinstance(run, CheckRun):
        # Built anew, so that the sample values of `check` stay where the data is.
        run = CheckRun(
            project=project or run.project,
            started_at=run.started_at,
            datasets=run.datasets,
            errors=run.errors,
            extent=run.extent,
        )
    elif project and dataset:
        results = DatasetResults(dataset=dataset, results=list(run.results), not_run=dict(run.not_run))
        run = CheckRun(project=project, started_at=datetime.now(UTC), datasets=[results], extent="table")
    else:
        raise LineageError("A report does not say what it is about. Pass `project=` and `dataset=`.")
    with _connect(url, ca_file, timeout, token) as client:
        return str(_post(client, "/quality/runs", run.model_dump_json(), "run_id")["run_id"])


def project_name(document: LineageDocument, given: str | None) -> str:
    """The name under which the service knows a document."""
    name = given or document.project.name
    if not given and name == Project().name:
        raise LineageError(
            "The project has no name, so the service cannot tell it from others. "
            "Set `name` in lineagekit.toml, or give --project."
        )
    if "/" in name or not name.strip("."):
        raise LineageError(f"The service takes no project called `{name}`. Choose a name without `/`.")
    return name


def push_document(
    document: LineageDocument, project: str, url: str, *, ca_file: Path | None, timeout: float
) -> Pushed:
    with _connect(url, ca_file, timeout) as client:
        answer = _post(client, f"/projects/{quote(project)}/versions", document.model_dump_json(), "version")
    return Pushed(answer["version"], answer["created"], [found["message"] for found in answer["warnings"]])


def ask_impact(
    old: LineageDocument,
    new: LineageDocument,
    project: str,
    url: str,
    *,
    ca_file: Path | None,
    timeout: float,
) -> LineageDiff:
    """The diff of two documents, with what each change reaches in the service's other projects."""
    body = f'{{"old":{old.model_dump_json()},"new":{new.model_dump_json()}}}'
    with _connect(url, ca_file, timeout) as client:
        try:
            return LineageDiff.model_validate(
                _post(client, f"/projects/{quote(project)}/impact", body, "verdict")
            )
        except ValidationError as error:
            raise LineageError(
                f"{client.url} answered with a diff that this release cannot read. Upgrade lineagekit."
            ) from error


def _connect(url: str, ca_file: str | Path | None, timeout: float, token: str | None = None) -> HttpClient:
    return HttpClient(
        url,
        product="the lineagekit service",
        example="http://localhost:8000",
        token=token,
        ca_file=ca_file,
        timeout=timeout,
    )


def _post(client: HttpClient, path: str, body: str, expected_key: str) -> dict[str, Any]:
    """Safe to retry: the service stores the same document, or the same run, once."""
    try:
        answer = client.send("POST", path, body.encode())
    except RefusedError as error:
        if error.status not in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            raise
        raise client.wrong_url(f"has no route {path}") from error
    if not isinstance(answer, dict) or expected_key not in answer:
        raise client.wrong_url("does not answer as the lineagekit service does")
    return answer
