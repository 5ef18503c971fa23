"""Rules as test cases. A rule keeps its case, with its results and settings, whatever its definition becomes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from lineagekit.export.catalogs.openmetadata.addresses import OUR_NAME, Address
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.quality.blind_spots import BlindSpots
from lineagekit.export.catalogs.openmetadata.quality.definitions import (
    OUR_DEFINITION,
    OUR_PARAMETERS,
    Definition,
    built_in,
    is_on_a_column,
    our_definition,
)
from lineagekit.export.catalogs.openmetadata.quality.projects import OtherProjects, may_be_unrecorded
from lineagekit.export.catalogs.openmetadata.quality.stored_cases import (
    CASE,
    CASES,
    CaseClaim,
    Place,
    create_case,
    fetch_case,
    place_of,
    recorded_cases,
    replace_case,
    set_parameters,
    settings_of,
)
from lineagekit.export.catalogs.openmetadata.quality.suites import (
    SUITES_MADE_FOR_US_SINCE,
    plan_suites,
    suite_fqn,
)
from lineagekit.export.catalogs.openmetadata.server import Ref, Server
from lineagekit.model.build.values import fingerprint
from lineagekit.model.datasets import Dataset
from lineagekit.model.quality.rules import Rule

_LINKABLE = re.compile(r"(?:[^:<>|]|:[^:<>|])+")
_LONGEST_SLUG = 200
_DESCRIPTION = "Run by `lineagekit check`."


class Case(NamedTuple):
    """The test case for one rule, and what the catalog has of it."""

    dataset: str
    rule: Rule
    table: Entity
    definition: Definition
    place: Place
    found: Json | None = None
    former: Json | None = None
    """The rule's case on a column that it no longer reads."""

    @property
    def ref(self) -> Ref:
        if self.found:
            return Ref(CASE, self.found["fullyQualifiedName"], self.found["id"])
        return Ref(CASE, self.place.fqns[0], None)


class PlannedCases(NamedTuple):
    in_use: list[Case]
    stale: dict[Place, CaseClaim]
    """Ours, for which the project has no rule."""


def plan_cases(draft: Draft, placed: Placed, blind_spots: BlindSpots, others: OtherProjects) -> PlannedCases:
    claims = recorded_cases(draft.record)
    wanted = {case.place: case for dataset, entity in placed for case in _cases(draft, dataset, entity)}
    if may_be_unrecorded(draft, CASE) and not others.pipelines:
        claims = _unrecorded_cases(draft.server) | claims
    cases = _located(draft, list(wanted.values()), claims)
    if any(case.definition.name == OUR_DEFINITION for case in cases):
        draft.ensure([Address("testDefinition", (OUR_DEFINITION,))])
    if draft.server.release < SUITES_MADE_FOR_US_SINCE:
        plan_suites(draft, list(dict.fromkeys(case.table for case in cases)))
    in_use = []
    for case in cases:
        claim = CaseClaim("used", blind_spots.writing_files(case.place.table))
        if _plan_case(draft, case, claims.pop(case.place, claim), claim):
            in_use.append(case)
    for place, claim in claims.items():
        draft.record.note(claim.entry(place))
    left_out = _rule_names(placed) - {(case.place.table, case.place.name) for case in cases}
    stale = {place: claim for place, claim in claims.items() if (place.table, place.name) not in left_out}
    return PlannedCases(in_use, stale)


def _rule_names(placed: Placed) -> set[tuple[str, str]]:
    return {(entity.address.fqn, name) for dataset, entity in placed for name in _names(dataset.rules)}


def _cases(draft: Draft, dataset: Dataset, table: Entity) -> Iterator[Case]:
    if not dataset.rules:
        return
    if obstacle := _obstacle(table):
        draft.notes.append(f"The rules of {dataset.name} are skipped: {obstacle}.")
        return
    for rule, name in zip(dataset.rules, _names(dataset.rules), strict=True):
        place = Place(table.address.fqn, None, name)
        if not is_on_a_column(rule):
            definition = built_in(rule, dataset, table)
        elif (column := table.column(rule.columns[0])) is None:
            draft.lacks_column(table, rule.columns[0], f"the rule `{rule.name}`")
            continue
        elif _LINKABLE.fullmatch(column["name"]):
            definition, place = built_in(rule, dataset, table), place._replace(column=column["name"])
        else:
            definition = None
        yield Case(dataset.name, rule, table, definition or our_definition(rule), place)


def _obstacle(table: Entity) -> str | None:
    if table.address.type != "table":
        return "OpenMetadata tests tables, not files"
    if not _LINKABLE.fullmatch(table.address.fqn):
        return "a test cannot link to a name with < or |"
    return None


def _names(rules: tuple[Rule, ...]) -> list[str]:
    slugs = [_slug(rule.name) for rule in rules]
    uses = Counter(slugs)
    return [
        f"{OUR_NAME}_{slug}" + (f"_{fingerprint(rule.name)}" if uses[slug] > 1 and slug != rule.name else "")
        for rule, slug in zip(rules, slugs, strict=True)
    ]


def _slug(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_")[:_LONGEST_SLUG]


def _unrecorded_cases(server: Server) -> dict[Place, CaseClaim]:
    """All that lineagekit made. Nothing in one names its project, so this is for a catalog with only one."""
    places = map(place_of, filter(_is_by_lineagekit, server.listing(CASES, {})))
    return {place: CaseClaim("used", None) for place in places if place}


def _is_by_lineagekit(found: Json) -> bool:
    is_named_for_its_rule = found["name"] == f"{OUR_NAME}_{_slug(found.get('displayName') or '')}"
    has_our_description = found["name"].startswith(OUR_NAME) and found.get("description") == _DESCRIPTION
    return is_named_for_its_rule or has_our_description


def _located(draft: Draft, cases: list[Case], claims: dict[Place, CaseClaim]) -> list[Case]:
    """Each with the case that its rule already has. One that doubles it is added to `claims`."""
    namesakes: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for place in claims:
        namesakes[place.table, place.name].append(place)
    looks_on_table = may_be_unrecorded(draft, CASE)
    wanted = {case.place for case in cases}

    def look_up(case: Case) -> dict[Place, Json]:
        # Release 0.1 put every case of our own definition on the table.
        on_table = [case.place._replace(column=None)] if looks_on_table else []
        elsewhere = [*namesakes.get((case.place.table, case.place.name), ()), *on_table]
        places = dict.fromkeys([case.place, *(place for place in elsewhere if place not in wanted)])
        return {place: found for place in places if (found := fetch_case(draft.server, place))}

    located = []
    answers = draft.server.each(lambda case: look_up(case) if case.table.found else {}, cases)
    for case, existing in zip(cases, answers, strict=True):
        claims.update({place: CaseClaim("used", None) for place in existing if place not in claims})
        located.append(_settled(case, existing, claims))
    return located


def _settled(case: Case, existing: dict[Place, Json], claims: dict[Place, CaseClaim]) -> Case:
    read = {column["name"] for column in map(case.table.column, case.rule.columns) if column}
    fitting = [place for place in existing if place.column is None or place.column in read]
    if not fitting:
        return case._replace(former=next(iter(existing.values()), None))

    def rank(place: Place) -> tuple[bool, bool, bool]:
        """Of two, the one that has been getting the rule's results."""
        found = existing[place]
        is_alike = _definition_of(found) == case.definition
        return not found.get("deleted"), claims[place].files is not None, is_alike

    place = max(fitting, key=rank)
    definition = case.definition if place == case.place else our_definition(case.rule)
    return case._replace(place=place, definition=definition, found=existing[place])


def _definition_of(found: Json) -> Definition:
    ours = {name: value for name, value in _parameters_of(found).items() if name in OUR_PARAMETERS}
    return Definition(found["testDefinition"].get("name"), ours)


def _parameters_of(found: Json) -> Json:
    return {given["name"]: given.get("value") for given in found.get("parameterValues") or ()}


def _plan_case(draft: Draft, case: Case, before: CaseClaim, claim: CaseClaim) -> bool:
    """Whether the case will be in use."""
    found, place, fqn = case.found, case.place, case.ref.fqn
    entry, body = claim.entry(place), _body(draft.server, case)
    if found is None:
        create = partial(create_case, case.ref, place, body | settings_of(case.former or {}))
        draft.changes.append(Change("create", CASE, fqn, "", create, _before=(entry,)))
        return True
    if found.get("deleted") and before.state != "used":
        restore = partial(replace_case, place, body)
        draft.changes.append(Change("update", CASE, fqn, "restores it", restore, _after=(entry,)))
        return True
    draft.record.note(entry)
    if found.get("deleted"):
        draft.notes.append(f"The test case {fqn} is soft-deleted, and stays so. Restore it to use it.")
        return False
    draft.changes.append(_update(case, found, body))
    return True


def _update(case: Case, found: Json, body: Json) -> Change:
    was, now = _definition_of(found), case.definition
    if was == now:
        return Change("keep", CASE, case.ref.fqn)
    if was.name != now.name:
        return Change(
            "update", CASE, case.ref.fqn, f"becomes a {now.name}", partial(replace_case, case.place, body)
        )
    theirs = [given for given in found.get("parameterValues") or () if given["name"] not in OUR_PARAMETERS]
    body = body | {"parameterValues": body["parameterValues"] + theirs}
    detail = ", ".join(f"{key} = {value}" for key, value in now.parameters.items())
    return Change(
        "update", CASE, case.ref.fqn, detail, partial(set_parameters, found["id"], case.place, body)
    )


def _body(server: Server, case: Case) -> Json:
    parameters = case.definition.parameters
    body = {
        "name": case.place.name,
        "displayName": case.rule.name,
        "description": case.rule.details.get("description") or _DESCRIPTION,
        "testDefinition": case.definition.name,
        "entityLink": case.place.link,
        "parameterValues": [{"name": key, "value": value} for key, value in parameters.items()],
    }
    return body | {"testSuite": suite_fqn(case.table)} if server.release < SUITES_MADE_FOR_US_SINCE else body
