"""A table as a template sees it. The names of the members are dbt's."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from lineagekit.project.formats.dbt.manifest import Node

CTE_PREFIX = "__dbt__cte__"
_PARTS = ("database", "schema", "identifier")
_Switches = tuple[bool, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Relation(Mapping[str, Any]):
    """It is a mapping because packages test for that."""

    database: str | None = None
    schema: str | None = None
    identifier: str | None = None
    type: str | None = None
    quotes: tuple[str, str] = ('"', '"')
    quoting: _Switches = (True, True, True)
    including: _Switches = (True, True, True)
    spelling: str | None = None
    """As the manifest has it."""

    Table, View, CTE, External, MaterializedView = "table", "view", "cte", "external", "materialized_view"

    def of(self, node: Node) -> Self:
        """That of `node`, quoted as this one is."""
        name = node.stated.get("identifier") or node.alias or node.name
        if node.config.materialized == "ephemeral":
            return replace(self.create(identifier=CTE_PREFIX + name, type=self.CTE), quoting=(False,) * 3)
        kind = (
            node.config.materialized
            if node.config.materialized in (self.View, self.MaterializedView)
            else self.Table
        )
        return replace(self.create(node.database, node.schema_name, name, kind), spelling=node.relation_name)

    def create(
        self,
        database: Any = None,
        schema: Any = None,
        identifier: Any = None,
        type: Any = None,
        **options: Any,
    ) -> Self:
        """`api.Relation.create`"""
        created = replace(
            self, database=database, schema=schema, identifier=identifier, type=type, spelling=None
        )
        return created.quote(**options.get("quote_policy", {}))

    def incorporate(self, path: Mapping[str, Any] | None = None, **options: Any) -> Self:
        return replace(self.replace_path(**path) if path else self, type=options.get("type", self.type))

    def replace_path(self, **parts: Any) -> Self:
        return replace(self, **parts, spelling=None)

    def include(self, database: Any = None, schema: Any = None, identifier: Any = None) -> Self:
        return replace(self, including=_switched(self.including, database, schema, identifier), spelling=None)

    def quote(self, database: Any = None, schema: Any = None, identifier: Any = None) -> Self:
        return replace(self, quoting=_switched(self.quoting, database, schema, identifier), spelling=None)

    def without_identifier(self) -> Self:
        return self.replace_path(identifier=None)

    def information_schema(self, view_name: str | None = None) -> Self:
        view = self.replace_path(schema="information_schema", identifier=view_name)
        return view.quote(schema=False, identifier=False)

    def quoted(self, identifier: Any) -> str:
        return f"{self.quotes[0]}{identifier}{self.quotes[1]}"

    def render(self) -> str:
        parts = zip(self.path.values(), self.quoting, self.including, strict=True)
        shown = (
            self.quoted(part) if is_quoted else str(part)
            for part, is_quoted, is_in in parts
            if part and is_in
        )
        return self.spelling or ".".join(shown)

    __str__ = __repr__ = render

    @staticmethod
    def add_ephemeral_prefix(name: str) -> str:
        return CTE_PREFIX + name

    @property
    def path(self) -> dict[str, str | None]:
        return {part: getattr(self, part) for part in _PARTS}

    name = table = property(lambda self: self.identifier)
    project = property(lambda self: self.database)
    dataset = property(lambda self: self.schema)
    is_table = property(lambda self: self.type == self.Table)
    is_view = property(lambda self: self.type == self.View)
    is_cte = property(lambda self: self.type == self.CTE)
    is_materialized_view = property(lambda self: self.type == self.MaterializedView)

    @property
    def key(self) -> tuple[str, ...]:
        """The same for every spelling."""
        return tuple(str(part or "").strip('"`').lower() for part in self.path.values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Relation) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __getitem__(self, name: str) -> Any:
        return {"metadata": {"type": "BaseRelation"}, "path": self.path, "type": self.type}[name]

    def __iter__(self) -> Iterator[str]:
        return iter(("path", "type"))

    def __len__(self) -> int:
        return 2


def _switched(switches: _Switches, *given: Any) -> _Switches:
    return tuple(old if new is None else bool(new) for old, new in zip(switches, given, strict=True))
