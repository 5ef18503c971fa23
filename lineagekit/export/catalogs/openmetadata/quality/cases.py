"""Rules as test cases."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from lineagekit.export.catalogs.openmetadata.addresses import OUR_NAME, Address, entity_name, in_path, quoted
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft, Placed
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.quality.definitions import (
    OUR_DEFINITION,
    Definition,
    built_in,
    our_definition,
)
from lineagekit.export.catalogs.openmetadata.server import Ref, Server
from lineagekit.model.build.values import fingerprint
from lineagekit.model.datasets import Dataset
from lineagekit.model.quality.rules import Rule

CASES = "/v1/dataQuality/testCases"

_SUITES = "/v1/dataQuality/testSuites"
_SUITES_MADE_FOR_US_SINCE = (1, 8)
_LINKABLE = re.compile(r"(?:[^:<>|]|:[^:<>|])+")
_LONGEST_SLUG = 200


class Case(NamedTuple):
    """The test case for one rule. `ref` has an id if the catalog has the case."""

    dataset: str
    rule: Rule
    table: Entity
    definition: Definition
    ref: Ref
    body: Json


def plan_cases(draft: Draft, placed: Placed) -> list[Case]:
    server = draft.server
    by_fqn = {case.ref.fqn: case for dataset, entity in placed for case in _cases(draft, dataset, entity)}
    cases = list(by_fqn.values())
    if any(case.definition.name == OUR_DEFINITION for case in cases):
        draft.ensure([Address("testDefinition", (OUR_DEFINITION,))])
    if server.release < _SUITES_MADE_FOR_US_SINCE:
        _plan_suites(draft, list(dict.fromkeys(case.table for case in cases)))
        cases = [case._replace(body=case.body | {"testSuite": _suite_fqn(case.table)}) for case in cases]
    return _plan_changes(draft, cases)


def _plan_changes(draft: Draft, cases: list[Case]) -> list[Case]:
    """Gives those that will be in use, with the ids that the catalog already has."""
    server = draft.server
    found = server.each(lambda case: _fetch(server, case.ref.fqn) if case.table.found else None, cases)
    kept = []
    for case, existing in zip(cases, found, strict=True):
        if existing and existing.get("deleted"):
            draft.notes.append(
                f"The test case {case.ref.fqn} is soft-deleted, and stays so. Restore it to use it."
            )
        else:
            draft.changes.append(_change(case, existing))
            kept.append(case._replace(ref=case.ref._replace(id=existing["id"])) if existing else case)
    return kept


def _cases(draft: Draft, dataset: Dataset, table: Entity) -> Iterator[Case]:
    if not dataset.rules:
        return
    if obstacle := _obstacle(table):
        draft.notes.append(f"The rules of {dataset.name} are skipped: {obstacle}.")
        return
    for rule, name in zip(dataset.rules, _names(dataset.rules), strict=True):
        definition = built_in(rule) or our_definition(rule)
        if not definition.on_column:
            yield _case(dataset, rule, name, table, definition, None)
        elif (column := table.column(rule.columns[0])) is None:
            draft.lacks_column(table, rule.columns[0], f"the rule `{rule.name}`")
        elif _LINKABLE.fullmatch(column["name"]):
            yield _case(dataset, rule, name, table, definition, column["name"])
        else:
            yield _case(dataset, rule, name, table, our_definition(rule), None)


def _obstacle(table: Entity) -> str | None:
    if table.address.type != "table":
        return "OpenMetadata tests tables, not files"
    if not _LINKABLE.fullmatch(table.address.fqn):
        return "a test cannot link to a name with < or |"
    return None


def _names(rules: tuple[Rule, ...]) -> list[str]:
    slugs = [re.sub(r"\W+", "_", rule.name).strip("_")[:_LONGEST_SLUG] for rule in rules]
    uses = Counter(slugs)
    return [
        f"{OUR_NAME}_{slug}" + (f"_{fingerprint(rule.name)}" if uses[slug] > 1 and slug != rule.name else "")
        for rule, slug in zip(rules, slugs, strict=True)
    ]


def _case(
    dataset: Dataset, rule: Rule, name: str, table: Entity, definition: Definition, column: str | None
) -> Case:
    fqn = table.address.fqn
    body = {
        "name": name,
        "displayName": rule.name,
        "description": rule.details.get("description") or "Run by `lineagekit check`.",
        "testDefinition": definition.name,
        "entityLink": f"<#E::table::{fqn}::columns::{column}>" if column else f"<#E::table::{fqn}>",
        "parameterValues": [{"name": key, "value": value} for key, value in definition.parameters.items()],
    }
    ref = Ref("testCase", f"{fqn}.{quoted(column)}.{name}" if column else f"{fqn}.{name}", None)
    return Case(dataset.name, rule, table, definition, ref, body)


def _fetch(server: Server, fqn: str) -> Json | None:
    found: Json | None = server.get(
        f"{CASES}/name/{in_path(fqn)}", {"fields": "testDefinition", "include": "all"}
    )
    return found


def _change(case: Case, existing: Json | None) -> Change:
    if existing is None:
        return Change("create", "testCase", case.ref.fqn, "", partial(_create, case.ref, case.body))
    parameters = {given["name"]: given.get("value") for given in existing.get("parameterValues") or ()}
    if (existing["testDefinition"].get("name"), parameters) == case.definition[:2]:
        return Change("keep", "testCase", case.ref.fqn)
    # Only a PUT can change the definition, and it would overwrite what people wrote.
    theirs = {key: existing[key] for key in ("description", "displayName") if existing.get(key)}
    detail = ", ".join(f"{key} = {value}" for key, value in case.definition.parameters.items())
    return Change("update", "testCase", case.ref.fqn, detail, partial(_replace, case.body | theirs))


def _create(ref: Ref, body: Json, server: Server) -> None:
    server.create(ref, CASES, body, lambda: _fetch(server, ref.fqn))


def _replace(body: Json, server: Server) -> None:
    server.send("PUT", CASES, body)


def _suite_fqn(table: Entity) -> str:
    return f"{table.address.fqn}.testSuite"


def _plan_suites(draft: Draft, tables: list[Entity]) -> None:
    server = draft.server
    found = server.each(lambda table: table.found and _fetch_suite(server, _suite_fqn(table)), tables)
    for table in (table for table, suite in zip(tables, found, strict=True) if not suite):
        fqn = _suite_fqn(table)
        body = {"name": entity_name(fqn), "basicEntityReference": table.address.fqn}
        draft.changes.append(Change("create", "testSuite", fqn, "", partial(_create_suite, fqn, body)))


def _fetch_suite(server: Server, fqn: str) -> Json | None:
    found: Json | None = server.get(f"{_SUITES}/name/{in_path(fqn)}")
    return found


def _create_suite(fqn: str, body: Json, server: Server) -> None:
    server.create(Ref("testSuite", fqn, None), f"{_SUITES}/basic", body, lambda: _fetch_suite(server, fqn))
