"""Finding the test case that a rule already has, so that it never gets a second one."""

from collections import Counter, defaultdict

from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.quality.definitions import definition_of, our_definition
from lineagekit.export.catalogs.openmetadata.quality.stored_cases import CaseClaim, Place, fetch_case
from lineagekit.export.catalogs.openmetadata.quality.wanted_cases import Case
from lineagekit.export.catalogs.openmetadata.server import Server

Claims = dict[Place, CaseClaim]


def locate(server: Server, cases: list[Case], claims: Claims) -> tuple[list[Case], list[Place]]:
    """Each with what the catalog has of it, and the places of further cases that those rules have."""
    namesakes: dict[tuple[str, str], list[Place]] = defaultdict(list)
    for place in claims:
        namesakes[place.table, place.name].append(place)
    wanted = {case.place for case in cases}

    def look_up(case: Case) -> dict[Place, Json]:
        elsewhere = namesakes.get((case.place.table, case.place.name), [])
        # Release 0.1 put every case of our own definition on the table.
        elsewhere = elsewhere or [case.place._replace(column=None)]
        places = [case.place, *(place for place in elsewhere if place not in wanted)]
        return {place: found for place in places if (found := fetch_case(server, place))}

    answers = list(server.each(lambda case: look_up(case) if case.table.found else {}, cases))
    located = [_settled(case, existing, claims) for case, existing in zip(cases, answers, strict=True)]
    doubles = [
        place
        for case, existing in zip(located, answers, strict=True)
        for place, found in existing.items()
        if place != case.place and not found.get("deleted")
    ]
    return _with_renames(located, claims), doubles


def _settled(case: Case, existing: dict[Place, Json], claims: Claims) -> Case:
    read = {column["name"] for column in map(case.table.column, case.rule.columns) if column}
    fitting = [place for place in existing if place.column is None or place.column in read]
    if not fitting:
        return case._replace(former=next(iter(existing), None))

    def rank(place: Place) -> tuple[bool, bool, bool]:
        """Of two, the one that has been getting the rule's results."""
        is_current = place in claims and claims[place].shape is not None
        return (
            is_current,
            not existing[place].get("deleted"),
            definition_of(existing[place]) == case.definition,
        )

    place = max(fitting, key=rank)
    definition = case.definition if place == case.place else our_definition(case.rule)
    return case._replace(place=place, definition=definition, found=existing[place])


def _with_renames(cases: list[Case], claims: Claims) -> list[Case]:
    """A new rule succeeds one that is gone if they are the only two of their shape on a table."""
    in_use = {case.place for case in cases}
    gone: dict[tuple[str, str | None], list[Place]] = defaultdict(list)
    for place, claim in claims.items():
        if claim.state == "used" and place not in in_use:
            gone[place.table, claim.shape].append(place)
    new = {case.place: (case.place.table, case.shape) for case in cases if not (case.found or case.former)}
    rivals = Counter(new.values())
    formers = {place: gone[key][0] for place, key in new.items() if rivals[key] == len(gone[key]) == 1}
    return [case._replace(former=formers.get(case.place, case.former)) for case in cases]
