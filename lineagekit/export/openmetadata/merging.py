"""What to write for an edge, given what is there: the server keeps one edge a pair, and a PUT replaces it."""

from lineagekit.export.openmetadata.columns import Json

Pairs = set[tuple[str, str]]

_OUR_FIELDS = ("source", "sqlQuery", "description", "tempLineageTables")
_SET_BY_SERVER = ("updatedAt", "updatedBy")


def is_ours(details: Json, pipeline_id: str | None) -> bool:
    return pipeline_id is not None and (details.get("pipeline") or {}).get("id") == pipeline_id


def merged(existing: Json | None, wanted: Json, *, replace: bool) -> Json | None:
    """The details to PUT, or None if there is nothing to change.

    Without `replace`, an edge that exists only gains the mappings that it lacks.
    """
    if existing is None:
        return wanted
    if replace:
        return wanted if changed_fields(existing, wanted) else None
    known = pairs_in(existing)
    added = [
        mapping | {"fromColumns": new}
        for mapping in wanted["columnsLineage"]
        if (
            new := [source for source in mapping["fromColumns"] if (source, mapping["toColumn"]) not in known]
        )
    ]
    if not added:
        return None
    theirs = {key: value for key, value in existing.items() if key not in _SET_BY_SERVER}
    return theirs | {"columnsLineage": [*_mappings(existing), *added]}


def changed_fields(old: Json, new: Json) -> list[str]:
    changed = [key for key in _OUR_FIELDS if (old.get(key) or None) != (new.get(key) or None)]
    return changed if _with_functions(old) == _with_functions(new) else ["columnsLineage", *changed]


def pairs_in(details: Json) -> Pairs:
    """Each source column's FQN with that of the column that it feeds."""
    return {(source, target) for source, target, _ in _with_functions(details)}


def spell_pairs(pairs: Pairs) -> str:
    return ", ".join(f"{source} -> {target}" for source, target in sorted(pairs))


def _with_functions(details: Json) -> set[tuple[str, str, str | None]]:
    return {
        (source, mapping.get("toColumn", ""), mapping.get("function"))
        for mapping in _mappings(details)
        for source in mapping.get("fromColumns") or ()
    }


def _mappings(details: Json) -> list[Json]:
    return details.get("columnsLineage") or []
