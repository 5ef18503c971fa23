"""The columns that an entity should have, given its model's and those in the catalog."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lineagekit.export.catalogs.openmetadata.addresses import quoted
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.record import mark_of

_TYPE_KEYS = ("dataType", "arrayDataType", "dataTypeDisplay", "dataLength", "precision", "scale")


class Model(NamedTuple):
    """What a project says of an entity's columns, and how far the catalog is to follow it."""

    columns: list[Json]
    is_whole: bool = True
    """There is no other column, and this is their order."""
    may_add: bool = True
    typed: frozenset[str] | None = None
    """The columns whose types can be trusted; None for all."""


def fitted(stored: Sequence[Json], model: Model) -> list[Json]:
    """A column that stays keeps all but its type and the case of its name."""
    counterparts = _counterparts(stored, model.columns)
    staying, listed = {}, []
    for wanted in model.columns:
        if old := counterparts.get(wanted["name"]):
            staying[old["name"]] = _renewed(old, wanted, model)
            listed.append(staying[old["name"]])
        elif model.may_add:
            listed.append(wanted)
    if model.is_whole:
        return listed
    new = [column for column in listed if column["name"] not in staying]
    return [*(staying.get(column["name"], column) for column in stored), *new]


def _counterparts(stored: Sequence[Json], wanted: Sequence[Json]) -> dict[str, Json]:
    """For each wanted name, the column that has it, else the only free one that has it in another case."""
    by_name, names = {column["name"]: column for column in stored}, [column["name"] for column in wanted]
    found = {name: by_name.pop(name) for name in names if name in by_name}
    free: dict[str, list[Json]] = {}
    for name, column in by_name.items():
        free.setdefault(name.lower(), []).append(column)
    for name in names:
        if name not in found and len(alike := free.pop(name.lower(), [])) == 1:
            found[name] = alike[0]
    return found


def _renewed(old: Json, wanted: Json, model: Model) -> Json:
    column = old
    if model.is_whole and old["name"] != wanted["name"]:
        column = _without(old, "fullyQualifiedName") | {"name": wanted["name"]}
    is_trusted = model.typed is None or wanted["name"] in model.typed
    # The server stores no change of a type's details alone unless the hash changes, as a whole model's does.
    is_stored = model.is_whole or _kind(old) != _kind(wanted)
    if not is_trusted or not is_stored or _knows_less(wanted, old):
        return column
    column = _without(column, *_TYPE_KEYS, "children") | {k: wanted[k] for k in _TYPE_KEYS if k in wanted}
    if "children" in wanted:
        column["children"] = fitted(old.get("children") or (), Model(wanted["children"]))
    return column


def _knows_less(wanted: Json, old: Json) -> bool:
    if wanted["dataType"] == old["dataType"] == "ARRAY" and wanted["arrayDataType"] == "UNKNOWN":
        return "UNKNOWN" not in _kind(old)
    lacks_members = wanted.get("children") == [] and _kind(wanted) == _kind(old)
    return lacks_members or "dataTypeDisplay" not in wanted


def _without(column: Json, *keys: str) -> Json:
    return {key: value for key, value in column.items() if key not in keys}


def _kind(column: Json) -> tuple[str, str | None]:
    """To the server, a column of another kind is another column."""
    return column["dataType"], column.get("arrayDataType")


def kinds_by_fqn(columns: Sequence[Json], above: str) -> dict[str, tuple[str, str | None]]:
    """Of these columns and all their members."""
    kinds: dict[str, tuple[str, str | None]] = {}
    for column in columns:
        fqn = f"{above}.{quoted(column['name'])}"
        kinds |= {fqn: _kind(column), **kinds_by_fqn(column.get("children") or (), fqn)}
    return kinds


def structure_mark(columns: Sequence[Json]) -> str:
    """The same for the same names and types in the same order."""
    return mark_of(json.dumps([[column["name"], _type_of(column)] for column in columns]))


def _type_of(column: Json) -> list[object]:
    members = column.get("children")
    return [*map(column.get, _TYPE_KEYS), structure_mark(members) if members else None]


def differences(before: Sequence[Json], after: Sequence[Json]) -> Iterator[str]:
    old, new = ({column["name"]: _type_of(column) for column in side} for side in (before, after))
    staying = [name for name in new if name in old]
    changed = {
        "adds": [name for name in new if name not in old],
        "drops": [name for name in old if name not in new],
        "retypes": [name for name in staying if old[name] != new[name]],
    }
    yield from (f"{verb} {', '.join(names)}" for verb, names in changed.items() if names)
    if staying != [name for name in old if name in new]:
        yield "reorders its columns"
