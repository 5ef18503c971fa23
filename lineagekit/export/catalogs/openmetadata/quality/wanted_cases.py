"""The test case that each rule should have: its name, its place and its definition."""

import html
import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from lineagekit.export.catalogs.openmetadata.addresses import OUR_NAME
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.directory import Entity
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.quality.definitions import (
    Definition,
    built_in,
    is_on_a_column,
    our_definition,
)
from lineagekit.export.catalogs.openmetadata.quality.stored_cases import CASE, Place
from lineagekit.export.catalogs.openmetadata.record import mark_of
from lineagekit.export.catalogs.openmetadata.server import Ref
from lineagekit.model.build.values import fingerprint
from lineagekit.model.datasets import Dataset
from lineagekit.model.quality.rules import Rule

DESCRIPTION = "Run by `lineagekit check`."

_LINKABLE = re.compile(r"(?:[^:<>|]|:[^:<>|])+")
_NUMBER = re.compile(r"-?\b\d[\d.]*")
_LONGEST_SLUG = 200


class Case(NamedTuple):
    """The test case for one rule, and what the catalog has of it."""

    dataset: str
    rule: Rule
    table: Entity
    definition: Definition
    place: Place
    found: Json | None = None
    former: Place | None = None
    """Where the rule had its case before it got another name or column."""

    @property
    def ref(self) -> Ref:
        if self.found:
            return Ref(CASE, self.found["fullyQualifiedName"], self.found["id"])
        return Ref(CASE, self.place.fqns[0], None)

    @property
    def texts(self) -> dict[str, str]:
        description = self.rule.details.get("description") or DESCRIPTION
        return {"displayName": self.rule.name, "description": description}

    @property
    def shape(self) -> str:
        """What stays of a rule when a bound changes. Its name may not: a dbt test's holds its arguments."""
        rule = self.rule
        code = json.dumps(rule.params, sort_keys=True) if rule.kind in ("expr", "custom") else ""
        return mark_of(json.dumps([rule.kind, rule.columns, _NUMBER.sub("", code)]))


def cases_of(draft: Draft, dataset: Dataset, table: Entity) -> Iterator[Case]:
    if not dataset.rules:
        return
    if obstacle := _obstacle(table):
        draft.notes.append(f"The rules of {dataset.name} are skipped: {obstacle}.")
        return
    for rule, name in zip(dataset.rules, case_names(dataset.rules), strict=True):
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


def case_names(rules: tuple[Rule, ...]) -> list[str]:
    slugs = [_slug(rule.name) for rule in rules]
    uses = Counter(slugs)
    return [
        f"{OUR_NAME}_{slug}" + (f"_{fingerprint(rule.name)}" if uses[slug] > 1 and slug != rule.name else "")
        for rule, slug in zip(rules, slugs, strict=True)
    ]


def is_by_lineagekit(found: Json) -> bool:
    """A person may have changed either of its texts."""
    is_named_for_its_rule = found["name"] == f"{OUR_NAME}_{_slug(found.get('displayName') or '')}"
    has_our_description = html.unescape(found.get("description") or "") == DESCRIPTION
    return is_named_for_its_rule or (found["name"].startswith(f"{OUR_NAME}_") and has_our_description)


def _slug(name: str) -> str:
    return re.sub(r"\W+", "_", name).strip("_")[:_LONGEST_SLUG]
