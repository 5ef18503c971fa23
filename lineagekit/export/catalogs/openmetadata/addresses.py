"""What OpenMetadata calls a dataset, and where its API keeps each type of entity."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote

from lineagekit.model.build.values import fingerprint
from lineagekit.model.datasets import Dataset, Project
from lineagekit.model.names import CatalogName

OUR_NAME = "lineagekit"
LONGEST_NAME = 256

# Parents come before their children, so this is also the order of creation.
COLLECTIONS = {
    "databaseService": "services/databaseServices",
    "database": "databases",
    "databaseSchema": "databaseSchemas",
    "table": "tables",
    "storageService": "services/storageServices",
    "container": "containers",
    "pipelineService": "services/pipelineServices",
    "pipeline": "pipelines",
    "dashboardService": "services/dashboardServices",
    "dashboard": "dashboards",
    "classification": "classifications",
    "tag": "tags",
    "testDefinition": "dataQuality/testDefinitions",
}
_RANKS = {type_: rank for rank, type_ in enumerate(COLLECTIONS)}
_PARENTS = {
    "database": "databaseService",
    "databaseSchema": "database",
    "table": "databaseSchema",
    "container": "storageService",
    "pipeline": "pipelineService",
    "dashboard": "dashboardService",
    "tag": "classification",
}
_DEFAULT_SCHEMAS = {
    "duckdb": "main",
    "sqlite": "main",
    "postgres": "public",
    "redshift": "public",
    "snowflake": "PUBLIC",
    "tsql": "dbo",
}
# The words that OpenMetadata's own connectors store in place of what a name may not hold.
_RESERVED = {"::": "colon", ">": "arrow", '"': "quote", "\n": "newline", "\r": "carriage_return", "\t": "tab"}
_FORBIDDEN = re.compile(r'::|[>"\x00-\x1f]')
_RESERVED_WORD = re.compile(f"__reserved__({'|'.join(_RESERVED.values())})__")


class Address(NamedTuple):
    """An entity's type and the parts of its fully qualified name, spelt as the catalog stores them."""

    type: str
    parts: tuple[str, ...]

    @property
    def fqn(self) -> str:
        return ".".join(map(quoted, self.parts))

    @property
    def key(self) -> str:
        """What the record calls it."""
        return f"{self.type} {self.fqn}"

    @property
    def parent(self) -> "Address | None":
        if len(self.parts) == 1:
            return None
        nested = self.type in ("container", "tag") and len(self.parts) > 2
        return Address(self.type if nested else _PARENTS[self.type], self.parts[:-1])

    @property
    def collection(self) -> str:
        return f"/v1/{COLLECTIONS[self.type]}"

    @property
    def path(self) -> str:
        return f"{self.collection}/name/{in_path(self.fqn)}"

    @property
    def by_name(self) -> dict[str, str]:
        """A reference to the entity, less the id that only a server can give."""
        return {"type": self.type, "fullyQualifiedName": self.fqn}

    def creation_order(self) -> tuple[int, int, tuple[str, ...]]:
        return _RANKS[self.type], len(self.parts), self.parts


@lru_cache(maxsize=1 << 16)
def stored_name(name: str) -> str:
    """`a>b` as the catalog holds it: `a__reserved__arrow__b`."""
    return _FORBIDDEN.sub(lambda found: f"__reserved__{_RESERVED.get(found[0], ord(found[0][0]))}__", name)


def original_name(stored: str) -> str:
    texts = {word: text for text, word in _RESERVED.items()}
    return _RESERVED_WORD.sub(lambda found: texts[found[1]], stored)


def entity_name(name: str) -> str:
    """`stored_name`, cut to the length of an entity's name without becoming another's."""
    stored = stored_name(name)
    return stored if len(stored) <= LONGEST_NAME else f"{stored[: LONGEST_NAME - 17]}-{fingerprint(name)}"


def quoted(part: str) -> str:
    return f'"{part}"' if "." in part else part


def in_path(fqn: str) -> str:
    return quote(fqn, safe="")


def address(type_: str, *names: str) -> Address:
    return Address(type_, tuple(map(entity_name, names)))


def pipeline_address(name: str) -> Address:
    return address("pipeline", OUR_NAME, name)


def dataset_address(dataset: Dataset, project: Project, storage_service: str | None = None) -> Address:
    """The table, or for a file the container, that stands for `dataset`."""
    if dataset.kind == "file" and dataset.catalog_name is None:
        return _container_address(dataset.name, project, storage_service)
    name = dataset.catalog_name or CatalogName(None, None, None, dataset.name)
    return address(
        "table",
        name.service or project.service or project.name,
        name.database or project.database or "default",
        name.schema or project.schema or _DEFAULT_SCHEMAS.get(project.dialect or "", "default"),
        name.table,
    )


def _container_address(location: str, project: Project, service: str | None) -> Address:
    scheme, is_object, rest = location.partition("://")
    if not is_object:
        return address("container", service or f"{project.name}_files", location)
    bucket, _, key = rest.partition("/")
    return address("container", service or scheme, *filter(None, (bucket, key)))


def with_ancestors(addresses: list[Address]) -> list[Address]:
    """`addresses` and all that holds them, once each, in the order of creation."""
    found: set[Address] = set()
    for start in addresses:
        current: Address | None = start
        while current and current not in found:
            found.add(current)
            current = current.parent
    return sorted(found, key=Address.creation_order)
