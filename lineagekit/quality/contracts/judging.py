"""Holding data to a contract's terms: its columns, their types, and then its rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import polars as pl

from lineagekit.engines.binding import find_column
from lineagekit.engines.engine import Engine
from lineagekit.engines.polars_casts import cast_expression
from lineagekit.engines.polars_engine import PolarsEngine
from lineagekit.model.contracts import ELEMENT, ContractField, ContractTerms
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.results import CheckResult, Status
from lineagekit.model.rules import Rule
from lineagekit.model.schema_breaches import TEMPORAL, type_breaches, type_name
from lineagekit.model.type_fit import TEXT_FAMILIES
from lineagekit.model.types import FLOAT64, INT64, STRING, DataType
from lineagekit.quality.contracts.java_formats import to_strftime
from lineagekit.quality.report import Report
from lineagekit.quality.running import failing_values, run_rules

SCHEMA = "schema"
"""The kind of a result on a column's presence and type."""
STRICT = "no_extra_columns"

_PARSED = ("integer", "float", "decimal", "number", "boolean", *TEMPORAL)
_ABOUT_TEXT = ("not_null", "unique", "values_not_in", "parses_as", "regex", "length")


def reading_types(terms: ContractTerms | None) -> dict[str, DataType]:
    """The types that steer the reading of a CSV file. A date in a format of its own arrives as text."""
    return {f.name: STRING if to_strftime(f.format) else f.type for f in (terms.fields if terms else ())}


def schema_check_names(terms: ContractTerms | None) -> list[str]:
    return [*map(_result_name, terms.fields), *[STRICT] * terms.strict] if terms else []


def typed_frame(engine: PolarsEngine, terms: ContractTerms | None) -> pl.LazyFrame:
    """The data with its text read as the contract's types. A value that does not parse is null."""
    return engine.frame.with_columns(
        cast_expression(pl.col(name).cast(pl.String), STRING, _target(f), to_strftime(f.format)).alias(name)
        for name, f in _text_columns(engine, terms).items()
        if name not in engine.ambiguous
    )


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
        self._fields = terms.fields if terms else ()
        self._engine = engine = engine.expecting([field.name for field in self._fields])
        self._terms, self._rules = terms, rules
        self._now, self._others, self._produced_at = now, others, produced_at
        self._columns = {f.name: name for f in self._fields if (name := find_column(f.name, engine.schema))}
        self._texts = _text_columns(engine, terms)
        self._parsing = [_parsing_rule(field) for field in self._texts.values()]

    def report(self) -> Report:
        not_run = {rule.name: reason for rule in self._rules if (reason := self._reason_not_to_run(rule))}
        runnable = [*self._parsing, *(rule for rule in self._rules if rule.name not in not_run)]
        results = {r.name: self._undated(r) for r in runnable if r.kind == "freshness" and not r.columns}
        for is_typed in (False, True):
            if batch := [r for r in runnable if r.name not in results and self._is_typed(r) == is_typed]:
                found = run_rules(rules=batch, **self._reading(is_typed))
                results |= {result.name: result for result in found.results}
                not_run |= found.not_run
        ruled = (results[rule.name] for rule in self._rules if rule.name in results)
        return Report((*self._schema_results(results), *ruled), not_run)

    def samples(self, name: str, limit: int) -> list[dict[str, Any]]:
        """Some of the values that fail the rule, or the type, whose result is called `name`."""
        for rule in (*self._parsing, *self._rules):
            if rule.name == name:
                return failing_values(rule=rule, limit=limit, **self._reading(self._is_typed(rule)))
        return []

    def _is_typed(self, rule: Rule) -> bool:
        """One `n/a` is a failure of the type. It must not keep a `range` from judging the other rows."""
        names = {find_column(name, self._engine.schema) for name in rule.columns}
        return bool(
            rule.kind not in _ABOUT_TEXT and names & self._texts.keys() and not names & self._engine.ambiguous
        )

    def _reading(self, is_typed: bool) -> dict[str, Any]:
        """The data as stored, or with its text read as the contract's types."""
        options = {"data": self._engine, "now": self._now, "others": self._others}
        if not is_typed:
            return options
        if isinstance(self._engine, PolarsEngine):
            return options | {"data": PolarsEngine(typed_frame(self._engine, self._terms))}
        return options | {
            "casts": {name: (_target(f), to_strftime(f.format)) for name, f in self._texts.items()}
        }

    def _reason_not_to_run(self, rule: Rule) -> str | None:
        if reason := rule.params.get("reason"):
            return str(reason)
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
        listed = set(self._columns.values())
        extras = [name for name in self._engine.schema if name not in listed]
        if extras and len(self._fields) > 1 and not listed:
            # In a file with no header, these names are the values of the first row.
            extras = [f"column {position + 1}" for position in range(len(extras))]
        for field in self._fields:
            if field.name in self._columns:
                yield self._type_result(field, results.get(_result_name(field)))
            elif field.required:
                near = did_you_mean(field.name, extras)
                yield _schema_result(
                    field, "FAIL", f"The required column `{field.name}` is missing.{near}", None
                )
        if self._terms and self._terms.strict:
            unlisted = ", ".join(f"`{name}`" for name in extras)
            message = f"The contract does not list {unlisted}." if extras else "Every column is listed."
            yield CheckResult(
                STRICT, SCHEMA, (), "fail", "FAIL" if extras else "PASS", message, [*extras], []
            )

    def _type_result(self, field: ContractField, parsing: CheckResult | None) -> CheckResult:
        name = self._columns[field.name]
        actual, note = self._engine.schema[name], self._engine.notes.get(name)
        if parsing and parsing.status != "PASS":
            message = (
                f"{parsing.message} In `{name}`, {note}." if note and parsing.fails_count else parsing.message
            )
            return replace(parsing, kind=SCHEMA, message=message, expected=type_name(field.type))
        breaches = [*type_breaches(field, actual, name)]
        if note and (breaches or field.type.family == "string"):
            breaches = [f"`{name}` is not all {type_name(field.type)}: {note}"]
        message = "; ".join(breaches) or f"`{name}` is {actual}"
        return _schema_result(field, "FAIL" if breaches else "PASS", f"{message}.", str(actual))


def _text_columns(engine: Engine, terms: ContractTerms | None) -> dict[str, ContractField]:
    """The columns that arrived as text although the contract gives them another type."""
    typed = [field for field in (terms.fields if terms else ()) if field.type.family in _PARSED]
    named = {name: field for field in typed if (name := find_column(field.name, engine.schema))}
    return {name: field for name, field in named.items() if engine.schema[name].family in TEXT_FAMILIES}


def _absent_option(
    fields: Sequence[ContractField], found: Mapping[str, DataType], path: list[str]
) -> str | None:
    """The first step of `path` that the contract makes optional and the data lacks."""
    field = next((field for field in fields if field.name == path[0]), None)
    if field is None:
        return None
    if not (name := find_column(field.name, found)):
        return None if field.required else field.name
    type_ = found[name]
    inner = {ELEMENT: type_.items[0]} if type_.family == "list" and type_.items else type_.members
    return _absent_option(field.members, inner, path[1:]) if path[1:] and inner else None


def _result_name(field: ContractField) -> str:
    return f"{SCHEMA}({field.name})"


def _schema_result(field: ContractField, status: Status, message: str, observed: str | None) -> CheckResult:
    expected = type_name(field.type)
    return CheckResult(
        _result_name(field), SCHEMA, (field.name,), "fail", status, message, observed, expected
    )


def _parsing_rule(field: ContractField) -> Rule:
    family = "number" if field.type.family in ("float", "decimal") else field.type.family
    params: dict[str, Any] = {"type": family, "format": to_strftime(field.format)}
    return Rule(_result_name(field), "parses_as", (field.name,), params)


def _target(field: ContractField) -> DataType:
    if field.type.family == "timestamp":
        return DataType("timestamp", timezone=field.timezone or field.type.timezone)
    if field.type.family == "integer":
        return INT64
    return FLOAT64 if field.type.family in ("float", "decimal", "number") else DataType(field.type.family)
