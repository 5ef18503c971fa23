"""Contracts, in OpenMetadata's own form. A table has at most one, and another's is left alone."""

import html
import re
from http import HTTPStatus

from lineagekit.export.catalogs.http import RefusedError
from lineagekit.export.catalogs.openmetadata.addresses import OUR_NAME, in_path
from lineagekit.export.catalogs.openmetadata.columns import Json, column_body
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.quality.texts import text_mark
from lineagekit.export.catalogs.openmetadata.record import Entry
from lineagekit.export.catalogs.openmetadata.server import NotAppliedError, Ref, Server
from lineagekit.export.escaping import markdown_text
from lineagekit.model.datasets import Dataset
from lineagekit.model.quality.contracts import ContractTerms
from lineagekit.model.wording import words

CONTRACTS = "/v1/dataContracts"

_CONTRACT = "dataContract"
_CONTRACTS_SINCE = (1, 8)
_COLUMNS_SINCE = (1, 9)
_REVISION = re.compile(r"\n- Revision of the schema: (\d+)\Z")
_FACTS = re.compile(r"^- Contract: .*(?:\n- (?:Version|Owner|File): .*)*\Z", re.MULTILINE)
_FIELD_TYPES = {
    **{name: name for name in words("NULL BOOLEAN INT BYTES FLOAT DOUBLE STRING ENUM ARRAY MAP")},
    **{name: name for name in words("DATE TIME TIMESTAMP TIMESTAMPZ")},
    **dict.fromkeys(("TINYINT", "SMALLINT"), "INT"),
    **dict.fromkeys(("CHAR", "VARCHAR"), "STRING"),
    **dict.fromkeys(("BINARY", "VARBINARY"), "BYTES"),
    "BIGINT": "LONG",
    "STRUCT": "RECORD",
}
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
        ref = Ref(_CONTRACT, _fqn(table), (existing or {}).get("id"))
        if existing and existing.get("deleted"):
            draft.notes.append(f"The contract {ref.fqn} is soft-deleted, and stays so. Restore it to use it.")
            continue
        content = {"description": _description(terms), "schema": _schema(draft, terms, table)}
        draft.changes.append(
            _change(draft, ref, content, existing) if existing else _creation(ref, table.ref, content)
        )
        ours.append((dataset, ref))
    return ours


def note_contracts_gone(draft: Draft, placed: Placed) -> None:
    """A contract is never pruned: people approve it, add terms to it, and rely on it."""
    server = draft.server
    kept = {_fqn(entity) for dataset, entity in placed if dataset.contract}
    gone = sorted(draft.record.of(_CONTRACT).keys() - kept)
    found = server.each(lambda fqn: server.get(f"{CONTRACTS}/name/{in_path(fqn)}"), gone)
    for fqn, existing in zip(gone, found, strict=True):
        if existing:
            draft.notes.append(f"The project no longer has the contract {fqn}. Delete it in the catalog.")
        else:
            draft.record.note(Entry(_CONTRACT, fqn, None))


def _fqn(table: Entity) -> str:
    return f"{table.address.fqn}.dataContract_{OUR_NAME}"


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
    """A table that has none shows its data product's, which one of its own overrides."""
    found: Json | None = server.get(f"{CONTRACTS}/entity", {"entityId": table_id, "entityType": "table"})
    return found if found and not found.get("inherited") else None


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
    return columns if draft.server.release >= _COLUMNS_SINCE else list(map(_as_field, columns))


def _as_field(column: Json) -> Json:
    """In 1.8 a contract's schema holds a topic's fields, which have fewer types and no constraint."""
    kept = {key: column[key] for key in ("name", "dataTypeDisplay", "description") if key in column}
    return kept | {"dataType": _FIELD_TYPES.get(column["dataType"], "UNKNOWN")}


def _creation(ref: Ref, table: Ref, content: Json) -> Change:
    def write(server: Server) -> list[Entry]:
        def look_up() -> Json | None:
            found = _contract_of(server, server.id_of(table))
            return found if found and found["name"] == OUR_NAME else None

        body = {"name": OUR_NAME, "entity": server.reference(table), **content}
        return [_entry(ref, content, server.create(ref, CONTRACTS, body, look_up))]

    return Change("create", ref.type, ref.fqn, "", write)


def _change(draft: Draft, ref: Ref, content: Json, existing: Json) -> Change:
    text, revision = _without_revision(existing)
    sent, stored = draft.record.of(_CONTRACT).get(ref.fqn) or (None, None)
    wanted, there = text_mark(content["description"]), text_mark(text)
    is_current = there == wanted or (sent, stored) == (wanted, there)
    is_ours = is_current or not text or (there == stored if stored else bool(_FACTS.search(text)))
    if not is_ours and sent != wanted:
        draft.notes.append(f"Someone has edited the description of {ref.fqn}, so it stays as it is.")
    changed = {"description": content["description"]} if is_ours and not is_current else {}
    if _essence(content["schema"]) != _essence(existing.get("schema") or []):
        # The server stores a schema with the same names and types only if another field changes too.
        changed["schema"], revision = content["schema"], revision + 1
    theirs = Entry(_CONTRACT, ref.fqn, [sent, stored or wanted])
    if not changed:
        return Change(
            "keep", ref.type, ref.fqn, _after=(_entry(ref, content, existing) if is_ours else theirs,)
        )
    ending = f"\n- Revision of the schema: {revision}" if revision > 1 else ""
    fields = changed | {"description": changed.get("description", text) + ending}

    def write(server: Server) -> list[Entry]:
        answer = _update(server, ref, fields)
        return [_entry(ref, content, answer) if is_ours else theirs]

    return Change("update", ref.type, ref.fqn, f"changes {', '.join(changed)}", write)


def _entry(ref: Ref, content: Json, stored: Json) -> Entry:
    """The description as we sent it, and as the server stored it: that takes out some HTML."""
    marks = text_mark(content["description"]), text_mark(_without_revision(stored)[0])
    return Entry(_CONTRACT, ref.fqn, list(marks))


def _without_revision(contract: Json) -> tuple[str, int]:
    """Its description, and the revision of its schema."""
    text = contract.get("description") or ""
    found = _REVISION.search(text)
    return (text[: found.start()], int(found[1])) if found else (text, 1)


def _essence(schema: list[Json]) -> list[list[str]]:
    """Less what the server adds or escapes."""
    return [[html.unescape(column.get(key) or "") for key in _COMPARED] for column in schema]


def _update(server: Server, ref: Ref, fields: Json) -> Json:
    # A PUT would reset the status, the owners and the terms that people added in the catalog.
    try:
        answer: Json = server.set_fields(f"{CONTRACTS}/{ref.id}", fields)
    except RefusedError as error:
        if error.status != HTTPStatus.FORBIDDEN:
            raise
        raise NotAppliedError(f"{error} Allow the bot `EditAll` on data contracts.") from error
    return answer
