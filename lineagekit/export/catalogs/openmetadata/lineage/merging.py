"""What to write for an edge, given what is there: the server keeps one edge a pair, and a PUT replaces it."""

from typing import NamedTuple

from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.lineage.claims import TEXTS, Claim, has_our_pipeline, marks_of
from lineagekit.export.catalogs.openmetadata.lineage.details import code_of
from lineagekit.export.catalogs.openmetadata.lineage.gaps import Gaps
from lineagekit.export.catalogs.openmetadata.lineage.mappings import (
    by_column,
    divided,
    mappings_of,
    pairs_in,
    sources_of,
    without,
)
from lineagekit.export.catalogs.openmetadata.server import Ref

_TEMPORARIES = "tempLineageTables"
_SET_BY_SERVER = ("updatedAt", "updatedBy")


class Merged(NamedTuple):
    details: Json | None
    """None if the edge should not be there."""
    claim: Claim | None
    changed: list[str]
    """The fields in which it differs from the edge that is there."""


def merged(existing: Json | None, claim: Claim, wanted: Json, gaps: Gaps, pipeline: Ref) -> Merged:
    """Ours follows `wanted`, as far as the build knows. All that others wrote stays."""
    code = code_of(wanted)
    if existing is None:
        made = Claim(by_column(pairs_in(mappings_of(wanted))), marks_of(wanted), code, is_made=True)
        return Merged(wanted, made, list(wanted))
    claim = _still_valid(claim, existing, pipeline)
    before, theirs = divided(mappings_of(existing), claim.sources)
    lacks_a_writer = claim != Claim() and gaps.lacks_a_writer(claim.code, code)
    renewed = _renewed(
        before, mappings_of(wanted), gaps, claim.code.sql == code.sql, keeps_all=lacks_a_writer
    )
    ours = without(renewed, pairs_in(theirs))
    details = _as_sent(existing) | {"columnsLineage": [*theirs, *ours]}
    texts = frozenset(mark for mark in marks_of(existing) if mark in claim.texts)
    if not lacks_a_writer:
        # The description of the same code was written when more was known of it.
        knew_more = claim.code == code and pairs_in(renewed) == pairs_in(before) != pairs_in(
            mappings_of(wanted)
        )
        is_ours = has_our_pipeline(existing, pipeline)
        own = [key for key in TEXTS if claim.owns(existing.get(key)) or (is_ours and not existing.get(key))]
        fresh = [key for key in own if not (key == "description" and knew_more and key in existing)]
        details = _with_fields(details, wanted, [*fresh, *([_TEMPORARIES] if is_ours else [])])
        texts = marks_of({key: details.get(key) for key in own})
    now = Claim(by_column(pairs_in(ours)), texts, claim.code if lacks_a_writer else code, claim.is_made)
    changed = [
        key for key in (*TEXTS, _TEMPORARIES) if (existing.get(key) or None) != (details.get(key) or None)
    ]
    is_same = pairs_in(mappings_of(existing)) == pairs_in(mappings_of(details))
    if not is_same or _functions(without(before, pairs_in(theirs))) != _functions(ours):
        changed.insert(0, "columnsLineage")
    return Merged(details, now, changed)


def withdrawn(existing: Json | None, claim: Claim, pipeline: Ref) -> Merged:
    """An edge that the project no longer has. It stays if somebody else made it, or has added to it."""
    if existing is None:
        return Merged(None, None, [])
    claim = _still_valid(claim, existing, pipeline)
    ours, theirs = divided(mappings_of(existing), claim.sources)
    is_ours = has_our_pipeline(existing, pipeline)
    own = [key for key in TEXTS if claim.owns(existing.get(key))]
    own += [key for key in ("pipeline", _TEMPORARIES) if is_ours and key in existing]
    details = _with_fields(_as_sent(existing), {}, own) | {"columnsLineage": theirs}
    if is_ours and not theirs and not any(map(details.get, TEXTS)):
        return Merged(None, None, list(existing))
    return Merged(details, None, ["columnsLineage"] * bool(ours) + own)


def _still_valid(claim: Claim, existing: Json, pipeline: Ref) -> Claim:
    """An edge that we made, and that bears no sign of us now, has been replaced with all its pairs."""
    has_a_sign = has_our_pipeline(existing, pipeline) or not claim.texts.isdisjoint(marks_of(existing))
    return claim if has_a_sign or not claim.is_made else Claim()


def _renewed(
    before: list[Json], wanted: list[Json], gaps: Gaps, is_same_code: bool, *, keeps_all: bool
) -> list[Json]:
    """`wanted`, with those of our earlier mappings that it is in no position to deny."""
    mappings = {mapping["toColumn"]: mapping for mapping in wanted}
    for old in before:
        column = old["toColumn"]
        if keeps_all or gaps.may_lack_sources(column, is_same_code=is_same_code):
            new = mappings.get(column, {})
            both = new | old if keeps_all else old | new
            mappings[column] = both | {"fromColumns": sorted({*sources_of(old), *sources_of(new)})}
    return list(mappings.values())


def _as_sent(existing: Json) -> Json:
    return {key: value for key, value in existing.items() if key not in _SET_BY_SERVER}


def _with_fields(details: Json, given: Json, keys: list[str]) -> Json:
    """Each of `keys` is as in `given`, which may lack it."""
    return {key: value for key, value in details.items() if key not in keys} | {
        key: given[key] for key in keys if key in given
    }


def _functions(mappings: list[Json]) -> dict[str, str | None]:
    return {mapping["toColumn"]: mapping.get("function") for mapping in mappings}
