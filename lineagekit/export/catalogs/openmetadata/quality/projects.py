"""The other projects that push to the same catalog, and what release 0.1 pushed, which kept no record."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from lineagekit.export.catalogs.openmetadata.addresses import OUR_NAME
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.record import Entry, Record, read_record
from lineagekit.export.catalogs.openmetadata.server import Ref

_RECORDED_IN_FULL = "recordedInFull"


class OtherProjects:
    """Read only once they are asked about."""

    def __init__(self, draft: Draft) -> None:
        self._server, self._ours = draft.server, draft.pipeline.ref

    @cached_property
    def pipelines(self) -> list[Ref]:
        listed = self._server.listing("/v1/pipelines", {"service": OUR_NAME, "include": "all"})
        refs = (Ref("pipeline", found["fullyQualifiedName"], found["id"]) for found in listed)
        return [ref for ref in refs if ref.id != self._ours.id]

    def entries(self, kind: str) -> list[Mapping[str, Any]]:
        return [record.of(kind) for record in self._records]

    @cached_property
    def _records(self) -> list[Record]:
        return list(self._server.each(lambda ref: read_record(self._server, ref), self.pipelines))


def may_be_unrecorded(draft: Draft, kind: str) -> bool:
    """Whether the catalog may hold something of this kind that the project pushed and the record lacks."""
    return draft.pipeline.found is not None and kind not in draft.record.of(_RECORDED_IN_FULL)


def note_recorded_in_full(draft: Draft, kind: str) -> None:
    draft.record.note(Entry(_RECORDED_IN_FULL, kind, True))
