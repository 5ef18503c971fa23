"""A plan in the making: what each part of a push reads from, and adds its changes to."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from lineagekit.export.catalogs.openmetadata.addresses import Address, pipeline_address
from lineagekit.export.catalogs.openmetadata.bodies import creation_body, creation_refs
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Directory, Entity, columns_in
from lineagekit.export.catalogs.openmetadata.plan import Change, PushPlan
from lineagekit.export.catalogs.openmetadata.record import read_record
from lineagekit.export.catalogs.openmetadata.server import Ref, Server
from lineagekit.model.datasets import Dataset

Placed = Sequence[tuple[Dataset, Entity]]
"""Datasets, each with the entity that stands for it."""


class Draft:
    def __init__(self, server: Server, pipeline: str) -> None:
        """`pipeline` names the one that marks this project's edges, and holds its record."""
        self.server = server
        self.directory = Directory(server)
        self.changes: list[Change] = []
        self.gaps: list[str] = []
        self.notes: list[str] = []
        marker = pipeline_address(pipeline)
        self.ensure([marker])
        self.pipeline = self.directory[marker]
        self.record = read_record(server, self.pipeline.ref)

    def ensure(self, addresses: Iterable[Address]) -> None:
        """Create whichever of these entities the catalog lacks."""
        wanted = list(addresses)
        self.directory.look_up(wanted)
        entities = dict.fromkeys((self.directory[address] for address in wanted), ())
        self.gaps += [entity.obstacle for entity in entities if entity.obstacle]
        self.create(entities)

    def create(self, held: Mapping[Entity, Sequence[Dataset]]) -> None:
        """Create the absent ones among `held`, and their absent ancestors, parents first."""
        absent = [entity for entity in held if not entity.usable and not entity.obstacle]
        for entity in absent:
            entity.planned = True
        for entity in absent:
            if entity.address.parent and not (parent := self.directory[entity.address.parent]).usable:
                parent.planned = True
                absent.append(parent)
        for entity in sorted(absent, key=lambda entity: entity.address.creation_order()):
            address = entity.address
            body = entity.body = creation_body(address, held.get(entity, ()))
            entity.set_columns(columns_in(body))
            refs = {key: self.directory[other].ref for key, other in creation_refs(address).items()}
            write = partial(_create, address, body, refs)
            self.changes.append(Change("create", address.type, address.fqn, "", write, len(address.parts)))

    def lacks_column(self, entity: Entity, name: str, left_out: str) -> None:
        self.gaps.append(
            f"{entity.address.type} {entity.address.fqn} has no column `{name}` in the catalog, "
            f"so {left_out} is left out. Ingest its metadata again, or correct the name."
        )

    def finish(self, url: str) -> PushPlan:
        return PushPlan(
            url,
            tuple(self.changes),
            tuple(dict.fromkeys(self.gaps)),
            tuple(dict.fromkeys(self.notes)),
            self.record,
        )


def _create(address: Address, body: Json, refs: Mapping[str, Ref], server: Server) -> None:
    filled = body | {key: server.reference(ref) for key, ref in refs.items()}
    ref = Ref(address.type, address.fqn, None)
    server.create(ref, address.collection, filled, lambda: server.get(address.path))
