"""What of an edge is ours, as the record has it. The edge's pipeline says only who made it."""

from types import MappingProxyType
from typing import NamedTuple

from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.lineage.details import Code
from lineagekit.export.catalogs.openmetadata.lineage.mappings import Sources
from lineagekit.export.catalogs.openmetadata.record import Entry, Record, mark_of
from lineagekit.export.catalogs.openmetadata.server import Ref

KIND = "edge"
TEXTS = ("sqlQuery", "description")


class Ends(NamedTuple):
    source: Ref
    target: Ref

    @property
    def name(self) -> str:
        return f"{self.source.fqn} -> {self.target.fqn}"

    @property
    def key(self) -> str:
        """No name in the catalog holds a line break."""
        return "\n".join(part for end in self for part in (end.type, end.fqn))


class Claim(NamedTuple):
    sources: Sources = MappingProxyType({})
    texts: frozenset[str] = frozenset()
    """The marks of the SQL and the description that we gave it."""
    code: Code = Code()
    is_made: bool = False
    """It was not there before we wrote it."""

    def joined(self, later: "Claim") -> "Claim":
        """What is ours while it is not known whether `later` has been written."""
        columns = self.sources.keys() | later.sources.keys()
        sources = {
            name: sorted({*self.sources.get(name, ()), *later.sources.get(name, ())}) for name in columns
        }
        return Claim(
            sources, self.texts | later.texts, self.code if self.code.files else later.code, later.is_made
        )

    def owns(self, text: str | None) -> bool:
        return bool(text) and mark_of(str(text)) in self.texts


def marks_of(details: Json) -> frozenset[str]:
    return frozenset(mark_of(details[key]) for key in TEXTS if details.get(key))


def has_our_pipeline(details: Json, pipeline: Ref) -> bool:
    return pipeline.id is not None and (details.get("pipeline") or {}).get("id") == pipeline.id


def entry_of(ends: Ends, claim: Claim | None) -> Entry:
    if claim is None:
        return Entry(KIND, ends.key, None)
    source, target = (f"{end.fqn}." for end in ends)
    columns = {
        column.removeprefix(target): [name.removeprefix(source) for name in sources]
        for column, sources in claim.sources.items()
    }
    code = [claim.code.sql, claim.code.statements, sorted(claim.code.files)]
    return Entry(
        KIND,
        ends.key,
        {"columns": columns, "texts": sorted(claim.texts), "code": code, "made": claim.is_made},
    )


def recorded_claim(record: Record, ends: Ends) -> Claim | None:
    stored = record.of(KIND).get(ends.key)
    if stored is None:
        return None
    sources = {
        f"{ends.target.fqn}.{column}": [f"{ends.source.fqn}.{name}" for name in names]
        for column, names in stored["columns"].items()
    }
    sql, statements, files = stored["code"]
    return Claim(sources, frozenset(stored["texts"]), Code(sql, statements, frozenset(files)), stored["made"])


def recorded_ends(record: Record) -> list[Ends]:
    """They have no ids."""
    keys = (key.split("\n") for key in record.of(KIND))
    return [Ends(Ref(key[0], key[1], None), Ref(key[2], key[3], None)) for key in keys]
