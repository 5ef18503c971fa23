"""Finding entities in the catalog, each once, whatever the case in which the project spells them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from lineagekit.export.catalogs.openmetadata.addresses import Address, quoted, stored_name
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.server import Ref, Server

_FIELDS = {
    "table": "columns,tags,owners,sourceHash",
    "container": "dataModel,tags,owners,sourceHash",
    "dashboard": "owners",
}
# The types whose names match in any case, each with the parameter that lists a parent's children.
_LISTED_BY = {
    "databaseService": "",
    "database": "service",
    "databaseSchema": "database",
    "table": "databaseSchema",
    "storageService": "",
    "classification": "",
    "tag": "parent",
}


@dataclass(slots=True, eq=False)
class Entity:
    """What the catalog holds at an address, or will hold once the plan is applied."""

    address: Address
    found: Json | None = None
    obstacle: str | None = None
    """Why it can be neither used nor created, with the cure."""
    planned: bool = False
    body: Json = field(default_factory=dict)
    """What it is to be created with."""
    follows_us: bool = False
    """lineagekit created it, and this project is the one that says what its columns are."""
    columns: list[Json] = field(default_factory=list)
    claimed: set[str] = field(default_factory=set)
    """The stored names of our own columns: none of them stands for another in a different case."""
    _positions: dict[str, list[int]] = field(default_factory=dict)

    @property
    def usable(self) -> bool:
        return self.found is not None or self.planned

    @property
    def ref(self) -> Ref:
        return Ref(self.address.type, self.address.fqn, self.found["id"] if self.found else None)

    @property
    def columns_path(self) -> str:
        """Where a JSON Patch finds its columns."""
        return "/dataModel/columns" if self.address.type == "container" else "/columns"

    def set_columns(self, columns: Iterable[Json]) -> None:
        self.columns, self._positions = list(columns), {}
        for position, column in enumerate(self.columns):
            self._positions.setdefault(column["name"].lower(), []).append(position)

    def position(self, name: str) -> int | None:
        """The place of the column with this name, else of the only one that has it in another case."""
        stored = stored_name(name)
        alike = {self.columns[place]["name"]: place for place in self._positions.get(stored.lower(), ())}
        if stored in alike:
            return alike[stored]
        free = [place for spelt, place in alike.items() if not {stored, spelt} <= self.claimed]
        return free[0] if len(free) == 1 else None

    def column(self, name: str) -> Json | None:
        place = self.position(name)
        return None if place is None else self.columns[place]

    def column_fqn(self, name: str) -> str | None:
        if column := self.column(name):
            return column.get("fullyQualifiedName") or f"{self.address.fqn}.{quoted(column['name'])}"
        return None


def fetch(server: Server, address: Address) -> Json | None:
    """The entity at exactly this address, even if it is soft-deleted."""
    fields = {"fields": _FIELDS[address.type]} if address.type in _FIELDS else {}
    found: Json | None = server.get(address.path, {**fields, "include": "all"})
    return found


def columns_in(found: Json) -> list[Json]:
    return found.get("columns") or (found.get("dataModel") or {}).get("columns") or []


class Directory:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._answers: dict[Address, Json | None] = {}
        self._entities: dict[Address, Entity] = {}
        self._children: dict[tuple[str, Address | None], dict[str, list[str]]] = {}
        self._absent_parents: dict[Address, Address] = {}

    def __getitem__(self, address: Address) -> Entity:
        return self._entities[address]

    def look_up(self, addresses: Iterable[Address]) -> None:
        """Make each of `addresses` known, and the ancestors of those that are absent."""
        new = [address for address in dict.fromkeys(addresses) if address not in self._entities]
        self._fetch(new)
        missed = []
        for address in new:
            if self._answers[address]:
                self._entities[address] = self._entity(address)
            else:
                missed.append(address)
        if missed:
            self.look_up(address.parent for address in missed if address.parent)
            self._look_in_other_cases(
                [address for address in missed if address not in self._entities], set(new)
            )

    def _look_in_other_cases(self, missed: list[Address], asked: set[Address]) -> None:
        candidates = {address: self._spellings(address, asked) for address in missed}
        self._fetch([found[0] for found in candidates.values() if len(found) == 1])
        for address, found in candidates.items():
            self._settle(address, found)

    def _settle(self, address: Address, candidates: list[Address]) -> None:
        """`address` stands for its one candidate from now on, or else for an absent entity."""
        spelt = candidates[0] if len(candidates) == 1 else self._absent(address)
        entity = self._entities.get(spelt) or self._entity(spelt)
        if len(candidates) > 1:
            names = " or ".join(candidate.fqn for candidate in candidates)
            entity.obstacle = f"{address.fqn} could be {names}. Set `catalog_name` in lineagekit.toml."
        elif address.parent and not entity.found and not entity.obstacle:
            entity.obstacle = self[address.parent].obstacle
        self._entities[address] = self._entities[spelt] = entity

    def _spellings(self, address: Address, asked: set[Address]) -> list[Address]:
        """The addresses in the catalog that `address` may mean, having itself been missed."""
        above = None
        if address.parent:
            parent = self[address.parent]
            if not parent.found:
                return []
            above = parent.address
        parts = above.parts if above else ()
        found = [Address(address.type, (*parts, name)) for name in self._last_parts(address, above)]
        if address.type != "table":
            return found
        # Where the project has both `"orders"` and `ORDERS`, one table cannot stand for the two.
        return [other for other in found if other not in asked]

    def _last_parts(self, address: Address, above: Address | None) -> list[str]:
        """Its own name if the catalog has that, else the names that differ from it only in case."""
        name = address.parts[-1]
        if address.type not in _LISTED_BY:
            return [name]
        names = self._named_like(address, above)
        return [name] if name in names else names

    def _named_like(self, address: Address, parent: Address | None) -> list[str]:
        key = address.type, parent
        if key not in self._children:
            names = self._children[key] = defaultdict(list)
            query = {_LISTED_BY[address.type]: parent.fqn} if parent else {}
            prefix = f"{parent.fqn}." if parent else ""
            for child in self._server.listing(address.collection, query):
                if child["fullyQualifiedName"] == prefix + quoted(child["name"]):
                    names[child["name"].lower()].append(child["name"])
        return sorted(self._children[key].get(address.parts[-1].lower(), ()))

    def _absent(self, address: Address) -> Address:
        """Where to create `address`: under its parent as spelt, and `RAW` beside no new `raw`."""
        if address.parent:
            address = Address(address.type, (*self[address.parent].address.parts, address.parts[-1]))
        if address.type == "table" or address.type not in _LISTED_BY:
            return address
        folded = Address(address.type, tuple(part.lower() for part in address.parts))
        return self._absent_parents.setdefault(folded, address)

    def _fetch(self, addresses: Sequence[Address]) -> None:
        new = [address for address in dict.fromkeys(addresses) if address not in self._answers]
        self._answers.update(zip(new, self._server.each(lambda a: fetch(self._server, a), new), strict=True))

    def _entity(self, address: Address) -> Entity:
        found = self._answers.get(address)
        if found and found.get("deleted"):
            return Entity(
                address, obstacle=f"{address.fqn} is soft-deleted. Restore it, or delete it for good."
            )
        entity = Entity(address, found)
        entity.set_columns(columns_in(found or {}))
        return entity
