"""The schemas of a project's sources, as the catalog has them."""

from dataclasses import dataclass

from lineagekit.export.catalogs.openmetadata.addresses import original_name
from lineagekit.export.catalogs.openmetadata.bodies import MADE_IN_PART, is_made_by_us
from lineagekit.export.catalogs.openmetadata.columns import type_of
from lineagekit.export.catalogs.openmetadata.directory import Directory
from lineagekit.export.catalogs.openmetadata.entities import absence, find_entities
from lineagekit.export.catalogs.openmetadata.server import Server
from lineagekit.export.catalogs.openmetadata.structure.outdated import OutdatedColumns
from lineagekit.model.document import LineageDocument
from lineagekit.types.text import type_text


@dataclass(frozen=True, slots=True)
class PulledSchemas:
    """`schemas` is `{dataset: {column: type}}`, as `from_sql` takes it. `gaps` says why any is left out."""

    schemas: dict[str, dict[str, str]]
    gaps: tuple[str, ...]


def pull_schemas(server: Server, document: LineageDocument, storage_service: str | None) -> PulledSchemas:
    sources = [found for found in document.datasets if found.is_source and found.kind != "temporary"]
    schemas, gaps = {}, []
    outdated = OutdatedColumns(server)
    for dataset, entity in find_entities(Directory(server), sources, document.project, storage_service):
        if not entity.found:
            # A file that the project reads by itself needs no catalog.
            if not (entity.address.type == "container" and dataset.columns_complete):
                gaps.append(entity.obstacle or f"{absence(entity)} Correct its name in lineagekit.toml.")
        elif not entity.columns or entity.found.get("sourceHash") == MADE_IN_PART:
            # Taken for a whole schema, these few columns would make `SELECT *` wrong and yet exact.
            gaps.append(
                f"The catalog does not know all the columns of {entity.address.fqn}: it has none, "
                "or only those that a push gave it. Ingest its metadata from the database."
            )
        elif is_made_by_us(entity.found) and (pipeline := outdated.according_to(entity)):
            gaps.append(
                f"The columns of {entity.address.fqn} in the catalog are out of date. "
                f"The notes of the last push of {pipeline} say why."
            )
        else:
            schemas[dataset.name] = {original_name(c["name"]): type_text(type_of(c)) for c in entity.columns}
    return PulledSchemas(schemas, tuple(gaps))
