"""The request that creates each type of entity."""

import html
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lineagekit.analysis.unread import Unread
from lineagekit.export.catalogs.openmetadata.addresses import OUR_NAME, Address
from lineagekit.export.catalogs.openmetadata.columns import Json, column_body
from lineagekit.model.datasets import Dataset
from lineagekit.model.inputs import STAR

# The `sourceHash` of what we create, with all of its columns or only those that steps name.
# Once its columns have changed, a whole one has their mark after a colon.
# A connector that takes the entity over puts its own hash there, and then it is no longer ours.
MADE_WHOLE = OUR_NAME
MADE_IN_PART = f"{OUR_NAME}-partial"

_FIXED: dict[str, Json] = {
    "databaseService": {"serviceType": "CustomDatabase"},
    "storageService": {"serviceType": "CustomStorage"},
    "pipelineService": {"serviceType": "CustomPipeline"},
    "dashboardService": {"serviceType": "CustomDashboard"},
    "pipeline": {"description": "Marks the lineage that lineagekit pushes for this project."},
    "classification": {"description": "Tags that lineagekit found in contracts."},
    "tag": {"description": "A tag that lineagekit found in a contract."},
    "testDefinition": {
        "description": "A rule that `lineagekit check` runs.",
        "entityType": "TABLE",
        "testPlatforms": ["Other"],
        "parameterDefinition": [{"name": "expression"}],
    },
}
_PARENT_KEYS = {
    "database": "service",
    "databaseSchema": "database",
    "table": "databaseSchema",
    "pipeline": "service",
    "dashboard": "service",
}
_FILE_FORMAT = re.compile(r"\.(parquet|csv|tsv|json|avro)(\.gz|\.zst)?$", re.IGNORECASE)
_START_OF_HTML = re.compile(r"<(?=[A-Za-z/!?#])")
_LIKE_AN_ENTITY = re.compile(r"&#?\w+;?")


def creation_body(address: Address, datasets: Sequence[Dataset] = ()) -> Json:
    """What to POST for `address`, which stands for `datasets`. References by id are in `creation_refs`."""
    body: Json = {"name": address.parts[-1], **_FIXED.get(address.type, {})}
    if parent := address.parent:
        if address.type in _PARENT_KEYS:
            body[_PARENT_KEYS[address.type]] = parent.fqn
        else:
            root = Address(parent.type, address.parts[:1])
            body["service" if address.type == "container" else "classification"] = root.fqn
        if parent.type == "tag":
            body["parent"] = parent.fqn
    if datasets:
        body |= _table(datasets) if address.type == "table" else _container(datasets)
        body["sourceHash"] = MADE_WHOLE if are_whole(datasets) else MADE_IN_PART
        if description := description_text(datasets[0].description):
            body["description"] = description
    return body


def are_whole(datasets: Iterable[Dataset]) -> bool:
    return all(dataset.columns_complete for dataset in datasets)


def is_made_by_us(found: Json | None) -> bool:
    return ((found or {}).get("sourceHash") or "").partition(":")[0] in (MADE_WHOLE, MADE_IN_PART)


def description_text(description: str | None) -> str | None:
    """Markdown stays. What the catalog would take for HTML or a mention, and drop or obey, becomes text."""

    def as_text(found: re.Match[str]) -> str:
        return found[0] if html.unescape(found[0]) == found[0] else html.escape(found[0])

    return _START_OF_HTML.sub("&lt;", _LIKE_AN_ENTITY.sub(as_text, (description or "").strip())) or None


def without_descriptions(dataset: Dataset) -> Dataset:
    columns = [
        replace(column, description=None) if column.description else column for column in dataset.columns
    ]
    return replace(dataset, description=None, columns=columns)


def as_far_as_read(dataset: Dataset, unread: Unread) -> Dataset:
    """Where a step that writes it could not be read, a table that is made of it must not pass for whole."""
    if dataset.name not in unread.datasets or dataset.row_confidence != "unknown":
        return dataset
    return replace(dataset, columns_complete=False)


def creation_refs(address: Address) -> dict[str, Address]:
    """The keys of `creation_body` that must hold another entity's id."""
    parent = address.parent
    return {"parent": parent} if parent and parent.type == "container" else {}


def column_bodies(datasets: Iterable[Dataset]) -> list[Json]:
    bodies: dict[str, Json] = {}
    for dataset in datasets:
        for column in dataset.columns:
            if column.name not in (STAR, "") and column.name not in bodies:
                bodies[column.name] = column_body(
                    column.name, column.type, description_text(column.description)
                )
    return list(bodies.values())


def _table(datasets: Sequence[Dataset]) -> Json:
    view = {"tableType": "View"} if datasets[0].kind == "view" else {}
    return {**view, "columns": column_bodies(datasets)}


def _container(datasets: Sequence[Dataset]) -> Json:
    location = datasets[0].name
    suffix = _FILE_FORMAT.search(location)
    formats = {"fileFormats": [suffix[1].lower()]} if suffix else {}
    return {"fullPath": location, **formats, "dataModel": {"columns": column_bodies(datasets)}}
