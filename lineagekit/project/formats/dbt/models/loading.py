"""How dbt puts the rows of an incremental model or a snapshot among those that are stored."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from lineagekit.model.build.catalog import Catalog, CatalogEntry
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import NO_ROWS, Rows, Value, source_value
from lineagekit.model.diagnostics import Location
from lineagekit.model.inputs import STAR, RowKind
from lineagekit.model.wording import words
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.dbt.render.lines import PlacedSql
from lineagekit.project.formats.dbt.render.notes import Notes
from lineagekit.project.formats.dbt.render.stand_ins import with_labels

_SETTINGS = words(
    "materialized unique_key incremental_strategy incremental_predicates predicates merge_update_columns "
    "merge_exclude_columns event_time batch_size lookback begin partitions strategy check_cols updated_at "
    "hard_deletes invalidate_hard_deletes dbt_valid_to_current"
)
_REPLACING_PARTITIONS = ("insert_overwrite", "microbatch")
_IGNORING_THE_KEY = ("append", "insert_overwrite")
_NAME = re.compile(r'"[^"]+"|`[^`]+`|\'[^\']*\'|\w+')


def keeps_rows(node: Node) -> bool:
    return node.resource_type == "snapshot" or node.config.materialized == "incremental"


def loading_logic(node: Node, notes: Notes) -> str:
    """The settings that decide which rows are kept. The manifest has run values filled into them."""
    config = node.stated.get("config") or {}
    written = {
        key: value for key, value in (node.stated.get("unrendered_config") or {}).items() if "{" in str(value)
    }
    stated = config | written | notes.config
    keys = [
        *_SETTINGS,
        *(["partition_by"] if config.get("incremental_strategy") in _REPLACING_PARTITIONS else []),
    ]
    settings = {key: _listed(stated[key]) for key in keys if stated.get(key) is not None}
    return with_labels(json.dumps(settings, sort_keys=True, default=str), notes)


def _listed(setting: Any) -> list[Any]:
    """`id` and `[id]` are one key."""
    return list(setting) if isinstance(setting, list | tuple) else [setting]


def loading_rows(
    node: Node, result: Relation, entry: CatalogEntry, dbt: DbtProject, catalog: Catalog
) -> Rows:
    """The columns by which new rows are matched with stored ones, and compared with them."""
    rows = NO_ROWS
    for kind, setting in _deciding(node.stated.get("config") or {}):
        for name, value in _columns_in(setting, result):
            rows = rows.decided_by(kind, [value, source_value(entry.name, name)])
    if (node.stated.get("config") or {}).get("incremental_strategy") == "microbatch":
        for parent in dbt.stored_parents(node.depends_on.nodes):
            if time := _event_time(parent, catalog):
                rows = rows.decided_by("filter", [time])
    return rows._replace(doubts=NO_ROWS.doubts)


def _deciding(config: Mapping[str, Any]) -> Iterator[tuple[RowKind, Any]]:
    strategy = config.get("incremental_strategy")
    if strategy not in _IGNORING_THE_KEY:
        yield "join", config.get("unique_key")
        yield "join", config.get("incremental_predicates") or config.get("predicates")
    if strategy in _REPLACING_PARTITIONS:
        partition = config.get("partition_by")
        yield "join", partition.get("field") if isinstance(partition, dict) else partition
    if strategy == "microbatch":
        yield "filter", config.get("event_time")
    if config.get("strategy") == "check":
        yield "filter", config.get("check_cols")
    elif config.get("strategy"):
        yield "filter", config.get("updated_at")


def _columns_in(setting: Any, result: Relation) -> Iterator[tuple[str, Value]]:
    """A setting is a name, an expression, or a list of those."""
    columns = {name.lower(): (name, value) for name, value in result.columns}
    if setting == "all":
        yield from (column for name, column in columns.items() if not name.startswith("dbt_"))
        return
    for text in map(str, _listed(setting or [])):
        for name in (found.strip('"`') for found in _NAME.findall(text)):
            if name.lower() in columns:
                yield columns[name.lower()]
            elif STAR in columns and name == text.strip('"` '):
                yield name, named_in(columns[STAR][1], name)


def named_in(star: Value, name: str) -> Value:
    """One of the columns that a `*` stands for."""
    return star._replace(
        inputs=frozenset(edge._replace(column=name) if edge.column == STAR else edge for edge in star.inputs)
    )


def _event_time(parent: Node, catalog: Catalog) -> Value | None:
    """dbt reads a parent that has one a batch at a time."""
    name = (parent.stated.get("config") or {}).get("event_time")
    entry = catalog.named(parent.dataset)
    known = [field.name for field in entry.fields or () if field.name.lower() == str(name).lower()]
    if not name or not name.isidentifier() or (entry.lists_its_columns and not known):
        return None
    return source_value(entry.name, known[0] if known else name)


def with_snapshot_columns(node: Node, query: PlacedSql) -> PlacedSql:
    """A snapshot's query, with the columns that dbt adds to its table."""
    config = node.config
    changed = config.updated_at or "CURRENT_TIMESTAMP"
    added = {
        "dbt_scd_id": f"MD5(CONCAT({', '.join([*_listed(config.unique_key), changed])}))",
        **dict.fromkeys(["dbt_updated_at", "dbt_valid_from"], changed),
        "dbt_valid_to": f"NULLIF({changed}, {changed})",
        **({"dbt_is_deleted": "'False'"} if config.hard_deletes == "new_record" else {}),
    }
    columns = [
        f"{sql} AS {config.snapshot_meta_column_names.get(name) or name}" for name, sql in added.items()
    ]
    before, body = f"SELECT *, {', '.join(columns)} FROM (\n", query.text.rstrip().rstrip(";")
    nowhere = (Location(query.places[-1].file, None),)
    places = nowhere * before.count("\n") + query.places[: body.count("\n") + 1] + nowhere
    return PlacedSql(f"{before}{body}\n) snapshotted", places)
