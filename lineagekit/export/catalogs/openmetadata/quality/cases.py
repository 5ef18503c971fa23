"""Rules as test cases. A rule keeps its case, results and settings, whatever its definition becomes."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from lineagekit.export.catalogs.openmetadata.addresses import Address
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.plan import Action, Change
from lineagekit.export.catalogs.openmetadata.quality.blind_spots import BlindSpots
from lineagekit.export.catalogs.openmetadata.quality.definitions import (
    OUR_DEFINITION,
    OUR_PARAMETERS,
    definition_of,
)
from lineagekit.export.catalogs.openmetadata.quality.labels import holders_in, labels_of
from lineagekit.export.catalogs.openmetadata.quality.locating import Claims, locate
from lineagekit.export.catalogs.openmetadata.quality.projects import OtherProjects
from lineagekit.export.catalogs.openmetadata.quality.stored_cases import (
    CASE,
    CaseClaim,
    Place,
    create_case,
    read_settings,
    recorded_cases,
    replace_case,
    set_fields,
    set_parameters,
)
from lineagekit.export.catalogs.openmetadata.quality.suites import (
    SUITES_MADE_FOR_US_SINCE,
    plan_suites,
    suite_fqn,
)
from lineagekit.export.catalogs.openmetadata.quality.texts import text_mark
from lineagekit.export.catalogs.openmetadata.quality.wanted_cases import (
    DESCRIPTION,
    Case,
    case_names,
    cases_of,
)
from lineagekit.export.catalogs.openmetadata.server import Server


class PlannedCases(NamedTuple):
    in_use: list[Case]
    stale: Claims
    """Ours, for which the project has no rule."""
    has_rule: Callable[[Place], bool]


def plan_cases(draft: Draft, placed: Placed, blind_spots: BlindSpots, others: OtherProjects) -> PlannedCases:
    claims = recorded_cases(draft.record)
    wanted = {case.place: case for dataset, entity in placed for case in cases_of(draft, dataset, entity)}
    cases, doubles = locate(draft.server, list(wanted.values()), claims)
    if any(case.definition.name == OUR_DEFINITION for case in cases):
        draft.ensure([Address("testDefinition", (OUR_DEFINITION,))])
    if draft.server.release < SUITES_MADE_FOR_US_SINCE:
        plan_suites(draft, list(dict.fromkeys(case.table for case in cases)))
    in_use = []
    for case in cases:
        marks = {key: text_mark(text) for key, text in case.texts.items()}
        claim = CaseClaim("used", blind_spots.writing_files(case.place.table), case.shape, marks)
        before, found = claims.get(case.place), case.found
        if found and found.get("deleted") and not _was_pruned(case.place, before, others):
            draft.record.note((before or claim).entry(case.place))
            draft.notes.append(
                f"The test case {case.ref.fqn} is soft-deleted, and stays so. Restore it to use it."
            )
            continue
        change = (
            _update(draft, case, found, claim, before) if found else _creation(draft, case, claim, claims)
        )
        draft.changes.append(change)
        in_use.append(case)
    has_rule = _having_rules(placed, cases)
    ours = dict.fromkeys(doubles, CaseClaim("used")) | claims
    return PlannedCases(in_use, {place: ours[place] for place in ours if not has_rule(place)}, has_rule)


def _having_rules(placed: Placed, cases: list[Case]) -> Callable[[Place], bool]:
    """A rule that is left out, as when the catalog lacks its column, keeps whatever case has its name."""
    places = {case.place for case in cases}
    named = {(entity.address.fqn, name) for dataset, entity in placed for name in case_names(dataset.rules)}
    left_out = named - {(place.table, place.name) for place in places}
    return lambda place: place in places or (place.table, place.name) in left_out


def _was_pruned(place: Place, before: CaseClaim | None, others: OtherProjects) -> bool:
    """A rule may come to us from another project."""
    claims = [before] if before else [CaseClaim(*value) for value in others.values(CASE, place.key)]
    return any(claim.state != "used" for claim in claims)


def _creation(draft: Draft, case: Case, claim: CaseClaim, claims: Claims) -> Change:
    former, body = case.former, _body(draft.server, case)
    before = claims.get(former) if former else None

    def write(server: Server) -> None:
        settings = _settings_to_carry(server, case, former, before) if former else {}
        create_case(server, case.ref, case.place, body | settings)

    succeeded = (before._replace(shape=None).entry(former),) if former and before else ()
    detail = f"takes the settings of {former.fqns[0]}" if former else ""
    return Change(
        "create", CASE, case.ref.fqn, detail, write, _before=(claim.entry(case.place),), _after=succeeded
    )


def _settings_to_carry(server: Server, case: Case, former: Place, before: CaseClaim | None) -> Json:
    settings = read_settings(server, former)
    for key in _our_texts(settings, case, before):
        settings.pop(key, None)
    # A case shows the tags of its table and its column as if they were its own.
    holders = holders_in(case.table.found or {})
    shown = {tag for name in (None, former.column) for tag in labels_of(holders.get(name, {}))}
    tags = [label for label in settings.pop("tags", ()) if label["tagFQN"] not in shown]
    return settings | {"tags": tags} if tags else settings


def _our_texts(found: Json, case: Case, before: CaseClaim | None) -> list[str]:
    """The fields whose text is still as a push wrote it."""
    marks = (before and before.texts) or {"description": text_mark(DESCRIPTION)}
    return [key for key in case.texts if text_mark(found.get(key)) == marks.get(key)]


def _update(draft: Draft, case: Case, found: Json, claim: CaseClaim, before: CaseClaim | None) -> Change:
    was, now = definition_of(found), case.definition
    body = _body(draft.server, case)
    if was.name == now.name:
        theirs = [
            given for given in found.get("parameterValues") or () if given["name"] not in OUR_PARAMETERS
        ]
        body["parameterValues"] += theirs
    writes: dict[str, Callable[[Server], None]] = {}
    if found.get("deleted") or was.name != now.name:
        detail = "restores it" if found.get("deleted") else f"becomes a {now.name}"
        writes[detail] = partial(replace_case, case.place, body)
    elif was != now:
        detail = ", ".join(f"{key} = {value}" for key, value in now.parameters.items())
        writes[detail] = partial(set_parameters, found["id"], case.place, body)
    ours = _our_texts(found, case, before)
    if texts := {key: body[key] for key in ours if text_mark(body[key]) != text_mark(found.get(key))}:
        writes[f"changes {', '.join(texts)}"] = partial(set_fields, found["id"], texts)

    def write(server: Server) -> None:
        for step in writes.values():
            step(server)

    action: Action = "update" if writes else "keep"
    after = (claim.entry(case.place),)
    return Change(action, CASE, case.ref.fqn, "; ".join(writes), write if writes else None, _after=after)


def _body(server: Server, case: Case) -> Json:
    parameters = case.definition.parameters
    body = {
        "name": case.place.name,
        **case.texts,
        "testDefinition": case.definition.name,
        "entityLink": case.place.link,
        "parameterValues": [{"name": key, "value": value} for key, value in parameters.items()],
    }
    return body | {"testSuite": suite_fqn(case.table)} if server.release < SUITES_MADE_FOR_US_SINCE else body
