"""Lineage for people who already run OpenMetadata's SDK, as its own objects."""

import json
import warnings
from collections.abc import Callable, Iterator, Mapping
from http import HTTPStatus
from typing import Any

from lineagekit.export.catalogs.http import RefusedError
from lineagekit.export.catalogs.links import StoredLineage
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.entities import find_entities, plan_entities
from lineagekit.export.catalogs.openmetadata.lineage.adoption import claim_on
from lineagekit.export.catalogs.openmetadata.lineage.claims import entry_of
from lineagekit.export.catalogs.openmetadata.lineage.edges import merged_now, wanted_edges
from lineagekit.export.catalogs.openmetadata.lineage.merging import merged
from lineagekit.export.catalogs.openmetadata.lineage.requests import (
    read_incoming,
    request_body,
    with_live_mappings,
)
from lineagekit.export.catalogs.openmetadata.plan import apply_plan
from lineagekit.export.catalogs.openmetadata.server import Server
from lineagekit.export.catalogs.parallel import Workers
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError


def openmetadata_sdk_requests(
    document: LineageDocument, client: Any, *, pipeline: str | None = None, storage_service: str | None = None
) -> Iterator[Any]:
    """An `AddLineageRequest` for each edge, with the ids and column FQNs that the SDK's `client` finds.

    Each holds what another tool's edge already has, because `add_lineage` replaces the edge. This
    writes only our pipeline, and the record of what is ours. What the catalog lacks is a warning.
    """
    try:
        from metadata.generated.schema.api.lineage.addLineage import AddLineageRequest
        from metadata.ingestion.ometa.client import APIError
    except ImportError as error:
        raise LineageError('The OpenMetadata SDK is not installed: pip install ".[openmetadata]"') from error
    transport = _SdkTransport(client.client, APIError)
    server = Server(transport, transport.get("/v1/system/version")["version"], Workers(jobs=1))
    draft, lineage = Draft(server, pipeline or document.project.name), StoredLineage(document)
    placed = find_entities(draft.directory, lineage.datasets.values(), document.project, storage_service)
    plan_entities(draft, placed, lineage.unread, create_missing=False)
    edges = wanted_edges(draft, lineage, placed)
    incoming = read_incoming(server, (edge.ends.target for edge in edges))
    claims = []
    for edge in edges:
        _, existing = incoming.get(edge.ends.key, (None, None))
        claims.append(claim := claim_on(draft, edge.ends, existing, edge.details, document.project.dialect))
        # Whether the request is ever sent is not known, so both the old and the new pairs are ours.
        result = merged(existing, claim, edge.details, edge.gaps, draft.pipeline.ref)
        draft.record.note(
            entry_of(edge.ends, claim.joined(result.claim or claim) if result.changed else result.claim)
        )
    for failure in apply_plan(draft.finish(url=""), server).failures:
        warnings.warn(failure, stacklevel=2)
    for edge, claim in zip(edges, claims, strict=True):
        details = merged_now(server, edge, claim, draft.pipeline.ref).details or {}
        yield AddLineageRequest.model_validate(
            request_body(server, edge.ends, with_live_mappings(server, edge.ends, details))
        )


class _SdkTransport:
    """The SDK's REST client, whose paths begin after `/v1`."""

    def __init__(self, rest: Any, api_error: type[Exception]) -> None:
        self._rest, self._api_error = rest, api_error

    def get(self, path: str, params: Mapping[str, str | int] | None = None) -> Any:
        try:
            found = self._rest.get(path.removeprefix("/v1"), params)
        except self._api_error as error:
            if getattr(error, "status_code", None) == HTTPStatus.NOT_FOUND:
                return None
            raise
        # The SDK swallows some failures. Taken for "no such edge", one would replace another tool's.
        if found is None:
            raise LineageError(f"The SDK's client gave no answer to GET {path}. See its log, and try again.")
        return found

    def send(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        content_type: str = "application/json",
        took_effect: Callable[[], object] | None = None,
    ) -> Any:
        call = getattr(self._rest, method.lower())
        try:
            # Its `patch` takes only text, and sets the content type of a JSON Patch itself.
            return call(path.removeprefix("/v1"), data=None if body is None else json.dumps(body))
        except self._api_error as error:
            status = getattr(error, "status_code", None)
            if status in (None, HTTPStatus.UNAUTHORIZED):
                raise
            raise RefusedError(
                f"The server answered {status} ({error}) to {method} {path}.", status
            ) from error
