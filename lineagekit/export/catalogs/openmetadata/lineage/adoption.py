"""What is ours of an edge that the record lacks, as after a push of `openmetadata.json` or of release 0.1."""

from collections.abc import Iterator

from lineagekit.export.catalogs.openmetadata.addresses import original_name
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.lineage.claims import (
    Claim,
    Ends,
    has_our_pipeline,
    marks_of,
    recorded_claim,
)
from lineagekit.export.catalogs.openmetadata.lineage.details import code_of, formula_in, is_our_description
from lineagekit.export.catalogs.openmetadata.lineage.mappings import Pair, by_column, mappings_of, pairs_in
from lineagekit.model.document import LineageDocument
from lineagekit.model.errors import LineageError
from lineagekit.model.inputs import STAR
from lineagekit.model.names import split_name


def claim_on(draft: Draft, ends: Ends, existing: Json | None, wanted: Json, dialect: str | None) -> Claim:
    """`wanted` are the details that the graph gives it, if any."""
    if existing is None:
        return Claim()
    if claim := recorded_claim(draft.record, ends):
        return claim
    if not has_our_pipeline(existing, draft.pipeline.ref):
        return Claim(by_column(_with_our_functions(existing, wanted)))
    pairs = pairs_in(mappings_of(existing))
    if not _is_untouched(existing, draft):
        pairs &= pairs_in(mappings_of(wanted)) | set(_explained_by_its_sql(ends, existing, dialect))
    texts = existing if is_our_description(existing.get("description")) else existing | {"description": None}
    return Claim(by_column(pairs), marks_of(texts), code_of(existing), is_made=True)


def _with_our_functions(existing: Json, wanted: Json) -> set[Pair]:
    """On another's edge, only its formula tells a mapping that we added."""
    formulas = {
        mapping["toColumn"]: formula_in(mapping["function"])
        for mapping in mappings_of(wanted)
        if "function" in mapping
    }
    ours = [
        mapping
        for mapping in mappings_of(existing)
        if mapping.get("function") and formula_in(mapping["function"]) == formulas.get(mapping["toColumn"])
    ]
    return pairs_in(ours) & pairs_in(mappings_of(wanted))


def _is_untouched(existing: Json, draft: Draft) -> bool:
    """A connector may use the same bot as we do, but its merge drops every `function`."""
    is_by_our_bot = existing.get("updatedBy") == (draft.pipeline.found or {}).get("updatedBy")
    return is_by_our_bot and any("function" in mapping for mapping in mappings_of(existing))


def _explained_by_its_sql(ends: Ends, existing: Json, dialect: str | None) -> Iterator[Pair]:
    """An edge that we made holds the SQL from which its pairs came."""
    try:
        document = _read(existing.get("sqlQuery") or "", dialect)
    except LineageError:
        return
    table = _last_name(ends.source.fqn)
    found = {
        (edge.column.lower(), column.name.lower())
        for dataset in document.datasets
        for column in dataset.columns
        for edge in column.inputs
        if _last_name(edge.dataset) == table
    }
    for source, target in pairs_in(mappings_of(existing)):
        names = _last_name(source), _last_name(target)
        if names in found or (names[0] == names[1] and (STAR, STAR) in found):
            yield source, target


def _read(sql: str, dialect: str | None) -> LineageDocument:
    # These are slow to import, and only a first push needs them.
    from lineagekit.analysis.temporaries import fold_temporaries
    from lineagekit.sql.reader import from_sql

    return fold_temporaries(from_sql(sql, dialect).to_document())


def _last_name(fqn: str) -> str:
    return original_name(split_name(fqn)[-1].text).lower()
