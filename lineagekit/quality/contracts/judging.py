"""Holding data to a contract's terms: its columns, their types, and then its rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import polars as pl

from lineagekit.analysis.redaction import pii_columns
from lineagekit.engines.base import Engine
from lineagekit.engines.expr.typecheck import Place, find_column
from lineagekit.engines.polars.engine import PolarsEngine
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.quality.contracts import ContractField, ContractTerms, spell_path
from lineagekit.model.quality.results import CheckResult, Status
from lineagekit.model.quality.rules import Rule
from lineagekit.model.quality.schema_breaches import parts_of, type_breaches, type_name
from lineagekit.model.types import FLOAT64, DataType
from lineagekit.quality.contracts.exact_types import Limits, limits_of, with_members
from lineagekit.quality.contracts.odcs.java_formats import is_readable, to_strftime
from lineagekit.quality.contracts.typed_text import cast_of, is_parsed, text_fields, typed_frame
from lineagekit.quality.contracts.zones import in_zone
from lineagekit.quality.report import Report
from lineagekit.quality.running import failing_values, run_rules

SCHEMA = "schema"
"""The kind of a result on a column's presence and type."""
STRICT = "no_extra_columns"

_ABOUT_TEXT = ("not_null", "values_not_in", "parses_as", "regex", "length")


def schema_check_names(terms: ContractTerms | None) -> list[str]:
    if terms is None:
        return []
    further = (rule.name for rule in terms.schema_rules or ())
    return [*map(_result_name, terms.fields), *[STRICT] * terms.strict, *further]


class Judgement:
    """The results of `rules` on open data, after those of the contract's schema if there is one."""

    def __init__(
        self,
        engine: Engine,
        terms: ContractTerms | None,
        rules: Sequence[Rule],
        *,
        now: datetime,
        others: Mapping[str, Any],
        produced_at: datetime | None = None,
    ) -> None:
        terms = terms and replace(terms, fields=tuple(map(with_members, terms.fields)))
        self._fields = terms.fields if terms else ()
        self._schema_rules = (terms and terms.schema_rules) or ()
        self._engine = engine = engine.expecting([field.name for field in self._fields])
        self._terms = terms
        self._now, self._others, self._produced_at = now, others, produced_at
        self._columns = {f.name: name for f in self._fields if (name := find_column(f.name, engine.schema))}
        self._texts = text_fields(engine, terms)
        self._parsed = {place: field for place, field in self._texts.items() if is_parsed(place, field)}
        self._promised = {stored: name for name, stored in self._columns.items()}
        self._limits = {found.place: found for found in self._find_limits()}
        self._type_rules = [
            self._type_rule(place)
            for place in {**self._parsed, **self._limits}
            if place in self._parsed or self._limits[place].tested
        ]
        self._rules = [self._in_its_zone(rule) for rule in rules]

    def report(self) -> Report:
        rules = [*self._type_rules, *self._schema_rules, *self._rules]
        not_run = {rule.name: reason for rule in rules if (reason := self._reason_not_to_run(rule))}
        not_run |= self._untested_limits()
        results, refused = self._run([rule for rule in rules if rule.name not in not_run])
        not_run |= refused
        schema = [result for result in self._schema_results(results) if result.name not in not_run]
        schema += _as_schema_results(self._schema_rules, results)
        ruled = [results[rule.name] for rule in self._rules if rule.name in results]
        return Report((*schema, *ruled), not_run)

    def _run(self, rules: Sequence[Rule]) -> tuple[dict[str, CheckResult], dict[str, str]]:
        """The results by name, and the reason for each rule that could not run after all."""
        undated = [rule for rule in rules if rule.kind == "freshness" and not rule.columns]
        results = {rule.name: self._undated(rule) for rule in undated}
        not_run: dict[str, str] = {}
        for is_typed in (False, True):
            batch = [rule for rule in rules if rule.name not in results and self._is_typed(rule) == is_typed]
            if batch:
                found = run_rules(rules=batch, **self._reading(is_typed))
                results |= {result.name: result for result in found.results}
                not_run |= found.not_run
        return results, not_run

    def samples(self, name: str, limit: int) -> list[dict[str, Any]]:
        """Some of the values that fail the rule, or the type, whose result is called `name`."""
        for rule in (*self._type_rules, *self._schema_rules, *self._rules):
            if rule.name == name:
                return failing_values(rule=rule, limit=limit, **self._reading(self._is_typed(rule)))
        return []

    def _find_limits(self) -> Iterator[Limits]:
        for field in self._fields:
            if name := self._columns.get(field.name):
                has_text = name in self._engine.texts
                yield from limits_of(field, self._engine.schema[name], (name,), has_text=has_text)

    def _spelt(self, place: Place) -> str:
        return spell_path((self._promised[place[0]], *place[1:]))

    def _type_rule(self, place: Place) -> Rule:
        """What only the values can tell of the type at `place`."""
        params: dict[str, Any] = {"path": list(place[1:])} if place[1:] else {}
        if field := self._parsed.get(place):
            family = "number" if field.type.family in ("float", "decimal") else field.type.family
            params |= {"type": family, "format": to_strftime(field.format)}
        if (limits := self._limits.get(place)) and limits.tested:
            params["fits"] = list(map(str, limits.tested))
        return Rule(f"{SCHEMA}({self._spelt(place)})", "parses_as", (self._promised[place[0]],), params)

    def _untested_limits(self) -> dict[str, str]:
        return {
            f"exact_type({self._spelt(place)})": f"Values stored as {stored} cannot be held to {untested[0]}."
            for place, _, untested, stored in self._limits.values()
            if untested
        }

    def _is_typed(self, rule: Rule) -> bool:
        """One `n/a` is a failure of the type. It must not keep a `range` from judging the other rows."""
        read = self._parsed_by(rule)
        if rule.kind in _ABOUT_TEXT or {place[0] for place in read} & self._engine.ambiguous:
            return False
        # Long keys that differ as text can be the same float.
        return bool(read) and (rule.kind != "unique" or all(cast_of(f)[0] != FLOAT64 for f in read.values()))

    def _parsed_by(self, rule: Rule) -> dict[Place, ContractField]:
        """The text of another type that the rule may read."""
        path: Any = rule.params.get("path") or []
        places = [(find_column(name, self._engine.schema), *path) for name in rule.columns]
        return {
            place: field
            for place, field in self._parsed.items()
            if place in places or (rule.kind in ("expr", "sql") and place[:1] in places)
        }

    def _reading(self, is_typed: bool) -> dict[str, Any]:
        """The data as stored, or with its text read as the contract's types."""
        options = {"data": self._engine, "now": self._now, "others": self._others}
        if not is_typed:
            return options
        if isinstance(self._engine, PolarsEngine):
            # A query on Polars reads the frame itself, and sees no casts.
            options["data"] = PolarsEngine(typed_frame(self._engine, self._terms), twins=self._engine.twins)
        return options | {"casts": {place: cast_of(field) for place, field in self._parsed.items()}}

    def _in_its_zone(self, rule: Rule) -> Rule:
        field = next((field for field in self._fields if rule.columns == (field.name,)), None)
        if field is None or field.name not in self._columns:
            return rule
        return in_zone(rule, field, self._engine.schema[self._columns[field.name]])

    def _reason_not_to_run(self, rule: Rule) -> str | None:
        if reason := rule.params.get("reason"):
            return str(reason)
        reads_values = rule.kind == "parses_as" or self._is_typed(rule)
        for place, field in self._parsed_by(rule).items() if reads_values else ():
            if not is_readable(field.format, field.type.family):
                return f"`{spell_path(place)}` is text, and its format `{field.format}` cannot be read."
        path: Any = rule.params.get("path") or []
        absent = (_absent_option(self._fields, self._engine.schema, [name, *path]) for name in rule.columns)
        missing = next(filter(None, absent), None)
        return missing and f"The optional column `{missing}` is not in the data."

    def _undated(self, rule: Rule) -> CheckResult:
        if self._produced_at is None:
            message = "Nothing says how old the data is. Give `freshness` a column, or pass `produced_at`."
            return CheckResult(
                rule.name, rule.kind, (), rule.severity, "ERROR", message, details=rule.details
            )
        moment = pl.DataFrame({"produced_at": [self._produced_at]})
        [result] = run_rules(moment, [replace(rule, columns=("produced_at",))], now=self._now).results
        return replace(result, columns=(), rows_count=None)

    def _schema_results(self, results: Mapping[str, CheckResult]) -> Iterator[CheckResult]:
        extras = self._unlisted_columns()
        for field in self._fields:
            if field.name in self._columns:
                yield self._type_result(field, results.get(_result_name(field)))
                inner = [r for r in self._type_rules if r.columns == (field.name,) and "path" in r.params]
                yield from _as_schema_results(inner, results)
            elif field.required:
                near = did_you_mean(field.name, extras)
                message = f"The required column `{field.name}` is missing.{near}"
                yield _schema_result(field, "FAIL", message, None)
        if self._terms and self._terms.strict:
            yield _strict_result(extras)

    def _unlisted_columns(self) -> list[str]:
        listed = set(self._columns.values())
        extras = [name for name in self._engine.schema if name not in listed]
        has_pii = bool(self._terms and pii_columns(self._terms))
        if not listed and (len(self._fields) > 1 or has_pii):
            # In a file with no header, these names are the values of the first row.
            return [f"column {position + 1}" for position in range(len(extras))]
        return extras

    def _type_result(self, field: ContractField, parsing: CheckResult | None) -> CheckResult:
        name = self._columns[field.name]
        actual, note = self._engine.schema[name], self._engine.notes.get(name)
        breaches = [*type_breaches(field, actual, name)]
        if parsing and parsing.status != "PASS":
            return self._parsing_result(field, parsing, breaches)
        if note and (breaches or field.type.family == "string"):
            breaches = [f"`{name}` is not all {type_name(field.type)}: {note}"]
        breaches += self._mixed_members(name)
        if breaches:
            return _schema_result(field, "FAIL", f"{'; '.join(breaches)}.", str(actual))
        return _schema_result(field, "PASS", f"`{name}` is {actual}.", str(actual))

    def _parsing_result(self, field: ContractField, parsing: CheckResult, breaches: list[str]) -> CheckResult:
        name = self._columns[field.name]
        note = self._engine.notes.get(name)
        remarks = [f"In `{name}`, {note}"] if note and parsing.fails_count else []
        # Of text, the count of values that cannot be read says it better.
        if (name,) not in self._parsed:
            remarks += breaches
        message = " ".join([parsing.message, *(f"{remark}." for remark in remarks)])
        limits = self._limits.get((name,))
        expected = str(limits.tested[0]) if limits and limits.tested else type_name(field.type)
        return replace(parsing, kind=SCHEMA, message=message, expected=expected)

    def _mixed_members(self, name: str) -> Iterator[str]:
        """A breach for each member of the column that should be text, and holds other values too."""
        for place, member in self._texts.items():
            column, *path = place
            mixed = self._engine.notes.get(spell_path(place))
            if column == name and path and member.type.family == "string" and mixed:
                yield f"`{spell_path(place)}` is not all string: {mixed}"


def _absent_option(
    fields: Sequence[ContractField], found: Mapping[str, DataType], path: list[str]
) -> str | None:
    """The first step of `path` that the contract makes optional and the data lacks."""
    field = next((field for field in fields if field.name == path[0]), None)
    if field is None:
        return None
    if not (name := find_column(field.name, found)):
        return None if field.required else field.name
    inner = parts_of(found[name])
    return _absent_option(field.members, inner, path[1:]) if path[1:] and inner else None


def _result_name(field: ContractField) -> str:
    return f"{SCHEMA}({field.name})"


def _schema_result(field: ContractField, status: Status, message: str, observed: str | None) -> CheckResult:
    expected = type_name(field.type)
    return CheckResult(
        _result_name(field), SCHEMA, (field.name,), "fail", status, message, observed, expected
    )


def _as_schema_results(rules: Sequence[Rule], results: Mapping[str, CheckResult]) -> list[CheckResult]:
    return [replace(results[rule.name], kind=SCHEMA) for rule in rules if rule.name in results]


def _strict_result(extras: list[str]) -> CheckResult:
    if not extras:
        return CheckResult(STRICT, SCHEMA, (), "fail", "PASS", "Every column is listed.", [], [])
    unlisted = ", ".join(f"`{name}`" for name in extras)
    return CheckResult(
        STRICT, SCHEMA, (), "fail", "FAIL", f"The contract does not list {unlisted}.", [*extras], []
    )
