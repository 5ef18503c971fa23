"""Changes in the other ways in which a dataset's code runs, such as an incremental run or another target."""

import re
from collections.abc import Iterator

from lineagekit.analysis.diff.findings import Finding
from lineagekit.analysis.diff.matching import Matching, Pair
from lineagekit.analysis.diff.sides import Side
from lineagekit.model.datasets import Column, Dataset, Variant
from lineagekit.model.edges import Node

_OF_LOGIC = ("logic", "rows")
_STAND_IN = re.compile(
    r"'?(?:<(?:env|run|invocation_id|now|utcnow|today)[^<>]*>|unknown_value)'?|(?<=as)unknown(?=\))"
)
"""What a model's SQL has for a value or a type that dbt would fill in. The spaces have been taken out."""
_FILLED_IN = re.compile(r"'?[^']{0,500}'?")
_SERIES = re.compile(r"unionedas\(selectp0\.generated_number.{0,5000}?generated_number<=\d+")
"""dbt writes the numbers behind a spine of dates with a term for each of their bits."""


def with_variant_changes(findings: list[Finding], pair: Pair, matching: Matching) -> list[Finding]:
    """The `findings` of a pair, and one for each other node that has changed in some variant."""
    if pair.new.variants is None:
        return findings
    if pair.old.variants is None:
        is_same_code = _is_one_run_of(pair, matching)
        return [found for found in findings if not (is_same_code and found.kind in _OF_LOGIC)]
    known = {found.node: found for found in findings if found.kind in (*_OF_LOGIC, "retyped", "unknown")}
    before, after = (
        {variant.when: variant for variant in side or ()} for side in (pair.old.variants, pair.new.variants)
    )
    for when in sorted(before.keys() | after.keys()):
        for found in _changes(pair, when, before.get(when), after.get(when), matching):
            if known.setdefault(found.node, found) is found:
                findings.append(found)
    return findings


def _changes(
    pair: Pair, when: str, old: Variant | None, new: Variant | None, matching: Matching
) -> Iterator[Finding]:
    dataset, message = pair.new, f"It changed {when}."
    if not matching.same_logic(_of_rows(pair.old, old), _of_rows(dataset, new)):
        node = Node(dataset.name)
        yield Finding("rows", "changes-values", node, message, dataset.file, dataset.line, starts=[node])
        return
    for was, column in pair.columns:
        if not matching.same_logic(_of_column(was, old), _of_column(column, new)):
            node = Node(dataset.name, column.name)
            yield Finding("logic", "changes-values", node, message, column.file, column.line, starts=[node])


def _of_rows(dataset: Dataset, variant: Variant | None) -> str | None:
    return variant.row_fingerprint if variant else dataset.row_fingerprint


def _of_column(column: Column, variant: Variant | None) -> str | None:
    return variant.fingerprints.get(column.name, column.fingerprint) if variant else column.fingerprint


def _is_one_run_of(pair: Pair, matching: Matching) -> bool:
    """A document with no variants shows whichever of them was compiled, with that run's values filled in."""
    for variant in pair.new.variants or ():
        logic = [(was.fingerprint, _of_column(column, variant)) for was, column in pair.columns]
        if all(
            matching.same_logic(*both)
            for both in [*logic, (pair.old.row_fingerprint, variant.row_fingerprint)]
        ):
            return True
    return _is_filled_in(_sql_of(pair.old, matching.old), _sql_of(pair.new, matching.new))


def _sql_of(dataset: Dataset, side: Side) -> str:
    return "".join("".join(step.sql or "" for step in side.writers[dataset.name]).split())


def _is_filled_in(old: str, new: str) -> bool:
    if not (_STAND_IN.search(new) or _SERIES.search(new)):
        return False
    first, *pieces = _STAND_IN.split(_SERIES.sub("", new))
    old = _SERIES.sub("", old)
    position = len(first)
    for number, piece in enumerate(pieces, 1):
        start = old.rfind(piece, position) if number == len(pieces) else old.find(piece, position)
        if start < 0 or not _FILLED_IN.fullmatch(old, position, start):
            return False
        position = start + len(piece)
    return old.startswith(first) and position == len(old)
