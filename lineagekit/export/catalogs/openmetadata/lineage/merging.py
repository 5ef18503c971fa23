"""What to write for an edge, given what is there: the server keeps one edge a pair, and a PUT replaces it."""

from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.lineage.details import writing_files
from lineagekit.export.catalogs.openmetadata.lineage.gaps import Gaps

Pairs = set[tuple[str, str]]

_OUR_FIELDS = ("source", "sqlQuery", "description", "tempLineageTables")
_SET_BY_SERVER = ("updatedAt", "updatedBy")


def is_ours(details: Json, pipeline_id: str | None) -> bool:
    return pipeline_id is not None and (details.get("pipeline") or {}).get("id") == pipeline_id


def merged(existing: Json | None, wanted: Json, gaps: Gaps, *, ours: bool) -> Json | None:
    """The details to PUT, or None if there is nothing to change.

    Another's edge, or one whose writer could not be read, only gains the mappings that it lacks.
    """
    if existing is None:
        return wanted
    if ours and not gaps.lacks_a_writer(existing, wanted):
        renewed = _renewed(existing, wanted, gaps)
        return renewed if changed_fields(existing, renewed) else None
    added = _lacking_mappings(existing, wanted)
    if not added:
        return None
    theirs = {key: value for key, value in existing.items() if key not in _SET_BY_SERVER}
    return theirs | {"columnsLineage": [*_mappings(existing), *added]}


def _lacking_mappings(existing: Json, wanted: Json) -> list[Json]:
    known = pairs_in(existing)
    lacking = []
    for mapping in wanted["columnsLineage"]:
        sources = [source for source in mapping["fromColumns"] if (source, mapping["toColumn"]) not in known]
        if sources:
            lacking.append(mapping | {"fromColumns": sources})
    return lacking


def _renewed(existing: Json, wanted: Json, gaps: Gaps) -> Json:
    """`wanted`, with the mappings of `existing` that it is in no position to deny."""
    mappings = {mapping["toColumn"]: mapping for mapping in wanted["columnsLineage"]}
    for old in _mappings(existing):
        column, sources = old.get("toColumn", ""), old.get("fromColumns") or ()
        if gaps.may_lack_sources(column, existing, wanted):
            new = mappings.get(column, {})
            mappings[column] = old | new | {"fromColumns": sorted({*sources, *new.get("fromColumns", ())})}
    renewed = wanted | {"columnsLineage": list(mappings.values())}
    # The description of the same code was written when more was known of it.
    is_same_code = existing.get("sqlQuery") == wanted.get("sqlQuery")
    knew_more = pairs_in(renewed) == pairs_in(existing) != pairs_in(wanted)
    is_same_place = writing_files(existing) == writing_files(wanted)
    if is_same_code and is_same_place and knew_more and "description" in existing:
        renewed["description"] = existing["description"]
    return renewed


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
