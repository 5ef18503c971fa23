"""Columns that a push could not bring up to date. Its record says so, and `pull` does not return them."""

from collections.abc import Sequence
from functools import cached_property, partial

from lineagekit.export.catalogs.openmetadata.addresses import COLLECTIONS, OUR_NAME
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.record import Entry, Record, read_record
from lineagekit.export.catalogs.openmetadata.server import Ref, Server
from lineagekit.export.catalogs.openmetadata.structure.fitting import structure_mark

_KIND = "outdated"


def outdated_entry(entity: Entity, columns: Sequence[Json] | None) -> Entry:
    """It holds for as long as the entity has these columns. With None, it is withdrawn."""
    return Entry(_KIND, entity.address.key, None if columns is None else structure_mark(columns))


def is_outdated(record: Record, entity: Entity) -> bool:
    mark = record.of(_KIND).get(entity.address.key)
    return mark is not None and mark == structure_mark(entity.columns)


class OutdatedColumns:
    def __init__(self, server: Server) -> None:
        self._server = server

    def according_to(self, entity: Entity) -> str | None:
        """The pipeline of a project whose model differs from the entity's columns."""
        return next((record.pipeline.fqn for record in self._records if is_outdated(record, entity)), None)

    @cached_property
    def _records(self) -> list[Record]:
        server = self._server
        if not server.get(f"/v1/{COLLECTIONS['pipelineService']}/name/{OUR_NAME}"):
            return []
        listed = server.listing(f"/v1/{COLLECTIONS['pipeline']}", {"service": OUR_NAME})
        pipelines = [Ref("pipeline", found["fullyQualifiedName"], found["id"]) for found in listed]
        return server.each(partial(read_record, server), pipelines)
