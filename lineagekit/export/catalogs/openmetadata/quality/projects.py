"""The other projects that push to the same catalog, and how much of what a project pushed is in its record.

Release 0.1 kept no record. A project's first push since then records what it still has. What it no longer
has is looked for when it prunes.
"""

from functools import cached_property, partial
from typing import Any

from lineagekit.export.catalogs.openmetadata.addresses import OUR_NAME
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.record import Entry, Record, read_record
from lineagekit.export.catalogs.openmetadata.server import Ref

_CURRENT, _LEFTOVERS = "currentRecorded", "leftoversRecorded"


class OtherProjects:
    """Read only once they are asked about."""

    def __init__(self, draft: Draft) -> None:
        self._server, self._ours = draft.server, draft.pipeline.ref

    @property
    def exist(self) -> bool:
        return bool(self._records)

    def values(self, kind: str, name: str) -> list[Any]:
        """What they have recorded of one thing."""
        return [record.of(kind)[name] for record in self._records if name in record.of(kind)]

    def have_recorded(self, kind: str) -> bool:
        """Whether a thing of this kind that none of them has recorded is of no use to any."""
        return len(self.values(_CURRENT, kind)) == len(self._records)

    @cached_property
    def _records(self) -> list[Record]:
        server = self._server
        listed = server.listing("/v1/pipelines", {"service": OUR_NAME})
        refs = [Ref("pipeline", found["fullyQualifiedName"], found["id"]) for found in listed]
        return list(server.each(partial(read_record, server), [r for r in refs if r.id != self._ours.id]))


def may_be_unrecorded(draft: Draft, kind: str) -> bool:
    """Whether the project may have something of this kind that it pushed and that the record lacks."""
    return _lacks(draft, _CURRENT, kind)


def may_have_leftovers(draft: Draft, kind: str) -> bool:
    """The same, for what the project no longer has."""
    return _lacks(draft, _LEFTOVERS, kind)


def note_current_recorded(draft: Draft, kind: str) -> None:
    draft.record.note(Entry(_CURRENT, kind, True))


def note_leftovers_recorded(draft: Draft, kind: str) -> None:
    draft.record.note(Entry(_LEFTOVERS, kind, True))


def _lacks(draft: Draft, stage: str, kind: str) -> bool:
    return draft.pipeline.found is not None and kind not in draft.record.of(stage)
