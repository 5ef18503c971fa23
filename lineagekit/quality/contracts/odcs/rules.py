"""Every guarantee of one ODCS table as a rule."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import chain, count
from typing import Any

from pydantic_core import to_jsonable_python

from lineagekit.model.quality.contracts import ELEMENT, ContractField, spell_path
from lineagekit.model.quality.rules import Rule
from lineagekit.model.quality.schema_breaches import TEMPORAL
from lineagekit.model.zones import zone_named
from lineagekit.quality.contracts.odcs.demands import further_demands, physical_check
from lineagekit.quality.contracts.odcs.fields import member_elements, required_members, stored_name
from lineagekit.quality.contracts.odcs.java_formats import to_strftime
from lineagekit.quality.contracts.odcs.quality import (
    DETAILS,
    Check,
    enum_values,
    kept,
    kept_if_unsupported,
    quality_checks,
    unread_arguments,
)
from lineagekit.quality.contracts.odcs.servers import Dialects
from lineagekit.quality.contracts.sections import Section, as_number
from lineagekit.quality.rules.definitions import to_rule

KEPT_KINDS = ("text", "custom")
"""Rules that are kept and not run. Each has its `reason`."""

_LENGTHS = (("minLength", "maxLength"), ("minItems", "maxItems"), ("dimensions", "dimensions"))
_GUARDING = (
    "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength", "maxLength",
    "pattern", "minItems", "maxItems", "uniqueItems", "required",
)  # fmt: skip
_READ_OPTIONS = (
    *_GUARDING,
    "dimensions",
    "minProperties",
    "maxProperties",
    "format",
    "timezone",
    "defaultTimezone",
)


class TableRules:
    """Collects a table's rules, each once and under a name of its own."""

    def __init__(self, table: Section, fields: tuple[ContractField, ...], dialects: Dialects) -> None:
        self._table = table
        self._dialects = dialects
        self._rules: dict[str, Rule] = {}
        self._said: dict[str, str] = {}
        self._further: list[Rule] = []
        elements = table.sections("properties")
        self.fields = {field.name: field for field in fields}
        self.columns = {
            **{name: stored_name(e) for e in elements for name in (e.text("id"), e.text("name")) if name},
            **{name: name for name in self.fields},
        }
        """The stored name of each column, by all that the contract calls it."""
        keyed = [element for element in elements if element.flag("primaryKey")]
        keyed.sort(key=lambda element: element.number("primaryKeyPosition") or 0)
        self.primary_key = tuple(map(stored_name, keyed))
        for element, field in zip(elements, fields, strict=True):
            self._add_element(element, field, {"columns": [field.name]})
        if keyed:
            self.add({"kind": "unique", "columns": list(self.primary_key)}, keyed[0], "primaryKey")
        self._add_quality(table, {})

    @property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(self._rules.values())

    @property
    def schema_rules(self) -> tuple[Rule, ...]:
        named = dict(self._rules)
        for rule in self._further:
            name = _unused(rule.name, named)
            named[name] = replace(rule, name=name)
        return tuple(named.values())[len(self._rules) :]

    def add(self, check: Check, source: Section, key: str | None = None, **details: str) -> None:
        rule = _rule_of(check, source, key)
        rule = replace(rule, details=details | rule.details)
        said = repr(replace(rule, name="", line=None, details={}))
        if said in self._said and "name" not in check:
            # `required`, `primaryKey` and `nullValues` often say the same of one column.
            first = self._rules[self._said[said]]
            self._rules[first.name] = replace(first, details=details | first.details)
            return
        name = _unused(rule.name, self._rules)
        self._rules[name], self._said[said] = replace(rule, name=name), name

    def add_further(self, word: str, check: Check, source: Section) -> None:
        """Add to `schema_rules`, under the ODCS key that demands it."""
        place = [*check.get("columns", ()), *check.get("path", ())]
        name = f"{word}({spell_path(place)})" if place else word
        self._further.append(_rule_of({**check, "name": name}, source, None))

    def _add_element(self, element: Section, field: ContractField, target: Check) -> None:
        if not field.nullable:
            self.add({"kind": "not_null", **target}, element, "required")
        for word, check in further_demands(element, field, target, _READ_OPTIONS):
            self.add_further(word, check, element)
        if physical := physical_check(element, field, target, self._dialects):
            self.add_further("physicalType", physical, element)
        if element.flag("unique") and field.name == ELEMENT:
            self.add(
                {"kind": "unique_items", **target, "path": target["path"][:-1] or None}, element, "unique"
            )
        elif element.flag("unique"):
            self.add(kept_if_unsupported({"kind": "unique", **target}), element, "unique")
        if allowed := enum_values(element):
            self.add(
                kept_if_unsupported({"kind": "values_in", **target, "allowed": allowed}), element, "enum"
            )
        options = element.section("logicalTypeOptions")
        options.refuse_slips(_GUARDING)
        for key, check in _option_checks(options, field):
            self.add(kept_if_unsupported({**check, **target}), options, key)
        self._add_quality(element, target)
        members, path = {member.name: member for member in field.members}, target.get("path", [])
        for name in required_members(element):
            self.add({"kind": "not_null", **target, "path": [*path, name]}, options, "required")
        for name, member in member_elements(element):
            if name in members:
                self._add_element(member, members[name], {**target, "path": [*path, name]})

    def _add_quality(self, element: Section, target: Check) -> None:
        for entry in element.sections("quality"):
            details = {key: text for key in DETAILS if (text := entry.text(key))}
            for check in quality_checks(entry, element, target, self.columns):
                if check["kind"] == "sql":
                    check.setdefault("object", self._table.text("name"))
                self.add(check, entry, **details)
            if unread := unread_arguments(entry):
                reason = f"lineagekit does not know the argument `{next(iter(unread))}`, and leaves it out."
                self.add_further("arguments", kept(reason, unread, target), entry)


def _unused(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name} #{number}" for number in count(2))
    return next(each for each in chain([name], numbered) if each not in taken)


def _rule_of(check: Check, source: Section, key: str | None) -> Rule:
    line, columns = source.line(key), tuple(check.get("columns", ()))
    if check["kind"] in KEPT_KINDS and "reason" in check:
        params = {name: check[name] for name in ("reason", "implementation") if name in check}
        name = check.get("name") or (f"{check['kind']}({columns[0]})" if columns else check["kind"])
        severity = check.get("severity", "fail")
        return Rule(
            name, check["kind"], columns, to_jsonable_python(params), severity, file=source.file, line=line
        )
    return rule_from(check, source, key)


def rule_from(check: Mapping[str, Any], source: Section, key: str | None = None) -> Rule:
    """As `to_rule`, but in a contract `freshness` may have no column: it then judges `produced_at`."""
    file, line, where = source.file, source.line(key), source.path_to(key) or "contract"
    if check.get("kind") != "freshness" or {"column", "columns"} & {*check, *(check.get("params") or ())}:
        return to_rule(check, file=file, line=line, where=where)
    rule = to_rule({"name": "freshness", **check, "column": "produced_at"}, file=file, line=line, where=where)
    return replace(rule, columns=())


def _option_checks(options: Section, field: ContractField) -> Iterator[tuple[str, Check]]:
    if bounds := {name: _bound(value, field) for name, value in _bounds(options)}:
        yield next(key for key in _GUARDING if key in options), {"kind": "range", **bounds}
    for least, most in _LENGTHS:
        if lengths := {
            end: options.number(key) for end, key in (("min", least), ("max", most)) if key in options
        }:
            yield least if least in options else most, {"kind": "length", **lengths}
    if "multipleOf" in options:
        yield "multipleOf", {"kind": "multiple_of", "factor": options.number("multipleOf")}
    if "pattern" in options and options.get("pattern") != "":
        yield "pattern", {"kind": "regex", "pattern": options.get("pattern")}
    if options.flag("uniqueItems"):
        yield "uniqueItems", {"kind": "unique_items"}
    for key in ("minProperties", "maxProperties"):
        if options.number(key):
            reason = f"lineagekit does not run `{key}`."
            yield key, kept(reason, {key: options.get(key)}, {})


def _bounds(options: Section) -> Iterator[tuple[str, Any]]:
    for name, key in (("min", "Minimum"), ("max", "Maximum")):
        inclusive, exclusive = options.get(key.lower()), options.get(f"exclusive{key}")
        if isinstance(exclusive, bool):
            # Version 3.0 flags the bound; later ones give it.
            inclusive, exclusive = (None, inclusive) if exclusive else (inclusive, None)
        ends = ((name, inclusive), (f"exclusive_{name}", exclusive))
        yield from (end for end in ends if end[1] is not None)


def _bound(value: Any, field: ContractField) -> Any:
    """A bound as a number, or as ISO text: the field's format and zone have a say in what it means."""
    if field.type.is_numeric:
        return as_number(value)
    if not isinstance(value, str) or field.type.family not in TEMPORAL:
        return value
    try:
        moment = datetime.strptime(value, spelling) if (spelling := to_strftime(field.format)) else None
    except ValueError:
        moment = None
    if field.type.family == "time":
        return moment.time().isoformat() if moment else value
    try:
        moment = moment or datetime.fromisoformat(value)
    except ValueError:
        return value
    if field.type.family == "date":
        return moment.date().isoformat()
    if field.type.timezone and not moment.tzinfo:
        moment = moment.replace(tzinfo=zone_named(field.type.timezone))
    return moment.isoformat()
