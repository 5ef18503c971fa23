"""Contracts, in OpenMetadata's own form. A table has at most one, and another's is left alone."""

from functools import partial

from lineagekit.export.catalogs.openmetadata.addresses import OUR_NAME
from lineagekit.export.catalogs.openmetadata.columns import Json, column_body
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.server import Ref, Server
from lineagekit.export.escaping import markdown_text
from lineagekit.model.datasets import Dataset
from lineagekit.model.quality.contracts import ContractTerms

CONTRACTS = "/v1/dataContracts"

_CONTRACTS_SINCE = (1, 8)
_COMPARED = ("name", "dataType", "dataTypeDisplay", "description", "constraint")


def plan_contracts(draft: Draft, placed: Placed) -> list[tuple[Dataset, Ref]]:
    """Returns each dataset whose contract in the catalog is ours, with that contract."""
    server = draft.server
    bound = _tables_with_contracts(draft, placed)
    found = server.each(lambda table: _contract_of(server, table.ref.id) if table.ref.id else None, bound)
    ours = []
    for (table, (dataset, terms)), existing in zip(bound.items(), found, strict=True):
        if existing and existing["name"] != OUR_NAME:
            draft.notes.append(
                f"{table.address.fqn} has the contract `{existing['name']}`, and a table can have only one, "
                "so ours is skipped."
            )
            continue
        ref = Ref("dataContract", f"{table.address.fqn}.dataContract_{OUR_NAME}", (existing or {}).get("id"))
        content = {"description": _description(terms), "schema": _schema(draft, terms, table)}
        draft.changes.append(_change(ref, table.ref, content, existing))
        ours.append((dataset, ref))
    return ours


def _tables_with_contracts(draft: Draft, placed: Placed) -> dict[Entity, tuple[Dataset, ContractTerms]]:
    """Notes each contract that the catalog cannot hold."""
    server = draft.server
    bound = {entity: (dataset, dataset.contract) for dataset, entity in placed if dataset.contract}
    if bound and server.release < _CONTRACTS_SINCE:
        draft.notes.append(f"OpenMetadata {server.version} has no contracts (1.8 has), so they are skipped.")
        return {}
    tables = {}
    for entity, (dataset, terms) in bound.items():
        if entity.address.type == "table":
            tables[entity] = dataset, terms
        else:
            draft.notes.append(f"The contract of {dataset.name} is skipped: it is a file, not a table.")
    return tables


def _contract_of(server: Server, table_id: str) -> Json | None:
    return server.get(f"{CONTRACTS}/entity", {"entityId": table_id, "entityType": "table"}) or None


def _description(terms: ContractTerms) -> str:
    facts = {"Contract": terms.dataset, "Version": terms.version, "Owner": terms.owner, "File": terms.file}
    lines = "\n".join(f"- {label}: {markdown_text(value)}" for label, value in facts.items() if value)
    return f"{terms.description.strip()}\n\n{lines}" if terms.description else lines


def _schema(draft: Draft, terms: ContractTerms, table: Entity) -> list[Json]:
    columns = []
    for field in terms.fields:
        if column := table.column(field.name):
            body = column_body(column["name"], field.stored_type, field.description)
            columns.append(body if field.nullable else body | {"constraint": "NOT_NULL"})
        elif field.required:
            draft.lacks_column(table, field.name, "that field of its contract")
    return columns


def _change(ref: Ref, table: Ref, content: Json, existing: Json | None) -> Change:
    if existing is None:
        return Change("create", ref.type, ref.fqn, "", partial(_create, ref, table, content))
    changed = {key: value for key, value in content.items() if _essence(value) != _essence(existing.get(key))}
    if not changed:
        return Change("keep", ref.type, ref.fqn)
    return Change(
        "update", ref.type, ref.fqn, f"changes {', '.join(changed)}", partial(_update, ref, changed)
    )


def _essence(value: str | list[Json] | None) -> object:
    """A description, or a schema less what the server adds to it."""
    if isinstance(value, list):
        return [[column.get(key) for key in _COMPARED] for column in value] or None
    return value


def _create(ref: Ref, table: Ref, content: Json, server: Server) -> None:
    def look_up() -> Json | None:
        found = _contract_of(server, server.id_of(table))
        return found if found and found["name"] == OUR_NAME else None

    server.create(ref, CONTRACTS, {"name": OUR_NAME, "entity": server.reference(table), **content}, look_up)


def _update(ref: Ref, changed: Json, server: Server) -> None:
    # A PUT would reset the status, the owners and the terms that people added in the catalog.
    operations = [{"op": "add", "path": f"/{key}", "value": value} for key, value in changed.items()]
    server.patch(f"{CONTRACTS}/{ref.id}", operations)
