"""The part of a push that is about tags, rules, contracts and their results."""

from collections.abc import Collection

from lineagekit.analysis.unread import NO_FILES, NOTHING_READ, Unread
from lineagekit.export.catalogs.links import StoredLineage
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.quality.blind_spots import BlindSpots
from lineagekit.export.catalogs.openmetadata.quality.cases import PlannedCases, plan_cases
from lineagekit.export.catalogs.openmetadata.quality.contracts import note_contracts_gone, plan_contracts
from lineagekit.export.catalogs.openmetadata.quality.labels import TAG
from lineagekit.export.catalogs.openmetadata.quality.projects import (
    OtherProjects,
    note_current_recorded,
    note_leftovers_recorded,
)
from lineagekit.export.catalogs.openmetadata.quality.pruning import Pruning
from lineagekit.export.catalogs.openmetadata.quality.results import plan_case_results, plan_contract_results
from lineagekit.export.catalogs.openmetadata.quality.stored_cases import CASE
from lineagekit.export.catalogs.openmetadata.quality.tags import PlannedTags, plan_tags
from lineagekit.export.catalogs.outcomes import results_by_dataset
from lineagekit.model.document import LineageDocument
from lineagekit.model.quality.results import CheckRun


def plan_quality(
    draft: Draft,
    document: LineageDocument,
    lineage: StoredLineage,
    placed: Placed,
    *,
    prune: bool,
    run: CheckRun | None,
    skip: Collection[str],
) -> None:
    usable = [(dataset, entity) for dataset, entity in placed if entity.usable]
    blind_spots, others = BlindSpots(document, placed, lineage.unread), OtherProjects(draft)
    is_whole = _is_whole(document, lineage.unread)
    pruning = Pruning(draft, placed, blind_spots, others) if prune and is_whole else None
    is_pruned = pruning.removes if pruning else lambda *_: False
    tags = None if "tags" in skip else plan_tags(draft, usable, lineage, blind_spots, is_pruned)
    cases = None if "tests" in skip else plan_cases(draft, usable, blind_spots, others)
    contracts = [] if "contracts" in skip else plan_contracts(draft, usable)
    if run:
        checked = results_by_dataset(document, run)
        plan_case_results(draft, cases.in_use if cases else [], checked, run.started_at)
        plan_contract_results(draft, contracts, checked, run.started_at)
    _note_what_is_recorded(draft, lineage.unread, skip)
    if pruning is None:
        _keep_stale(draft, cases, tags, is_asked_to_prune=prune)
        return
    if cases:
        pruning.plan_cases(cases)
    if tags:
        pruning.plan_tags(tags)
    if "contracts" not in skip:
        note_contracts_gone(draft, placed)


def _note_what_is_recorded(draft: Draft, unread: Unread, skip: Collection[str]) -> None:
    is_first_push = draft.pipeline.found is None
    for part, kind in {"tags": TAG, "tests": CASE}.items():
        if is_first_push:
            note_leftovers_recorded(draft, kind)
        if is_first_push or not (unread.failures or part in skip):
            note_current_recorded(draft, kind)


def _keep_stale(
    draft: Draft, cases: PlannedCases | None, tags: PlannedTags | None, *, is_asked_to_prune: bool
) -> None:
    stale_cases = cases.stale if cases else {}
    for place, claim in stale_cases.items():
        draft.record.note(claim.entry(place))
    if is_asked_to_prune and (stale_cases or (tags and tags.stale)):
        draft.notes.append("The build is not whole, so no test case or tag is pruned.")


def _is_whole(document: LineageDocument, unread: Unread) -> bool:
    has_errors = any(found.severity == "error" for found in document.diagnostics)
    return not has_errors and not any(
        found.code in (NO_FILES, NOTHING_READ.code) for found in unread.failures
    )
