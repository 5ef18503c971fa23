"""dbt's tests and contracts as rules, and the outcomes in its `run_results.json`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.quality.results import CheckResult, CheckRun, DatasetResults, Status
from lineagekit.model.quality.rules import Action, Rule
from lineagekit.model.secrets.sql import sql_without_secrets
from lineagekit.model.secrets.text import prose_without_secrets
from lineagekit.model.types import ANY
from lineagekit.project.formats.dbt.manifest import Constraint, Node, Record, read_artifact
from lineagekit.quality.rules.definitions import to_rule
from lineagekit.types.text import parse_type

_DBT_ID = "dbt_id"
_STATUSES: dict[str, Status] = {"pass": "PASS", "fail": "FAIL", "warn": "FAIL", "error": "ERROR"}


def rule_of_test(test: Node, referenced: str | None, file: str) -> Rule:
    """`referenced` is the other dataset that it depends on. A test unlike our rules is `custom`."""
    severity: Action = "warn" if test.config.severity.lower() == "warn" else "fail"
    column = (test.column_name or "").strip('"`')
    check = None if test.config.where else _check_of_test(test, column, referenced)
    rule = _rule(check, test.name, [column] if column else [], file)
    if rule.kind == "custom":
        generic = test.test_metadata
        arguments = {key: value for key, value in generic.kwargs.items() if key != "model"} if generic else {}
        what: dict[str, Any] = (
            {"test": generic.name, "arguments": arguments} if generic else {"query": test.raw_code}
        )
        rule = replace(rule, params={"engine": "dbt", **what, "where": test.config.where})
    return replace(rule, severity=severity, details={_DBT_ID: test.unique_id})


def _check_of_test(test: Node, column: str, referenced: str | None) -> dict[str, Any] | None:
    if test.test_metadata is None:
        return None
    given = test.test_metadata.kwargs
    match test.test_metadata.name:
        case "not_null" | "unique" as kind:
            return {"kind": kind, "columns": [column]}
        case "unique_combination_of_columns":
            return {"kind": "unique", "columns": given.get("combination_of_columns")}
        case "accepted_values":
            return {"kind": "values_in", "column": column, "allowed": given.get("values")}
        case "relationships":
            references = [str(given.get("field")).strip('"`')]
            return {
                "kind": "foreign_key",
                "columns": [column],
                "dataset": referenced,
                "references": references,
            }
        case "accepted_range":
            prefix = "" if given.get("inclusive", True) else "exclusive_"
            bounds = {prefix + end: given.get(f"{end}_value") for end in ("min", "max")}
            return {"kind": "range", "column": column, **{k: v for k, v in bounds.items() if v is not None}}
        case "expression_is_true":
            return {"kind": "expr", "expr": f"{column} {given.get('expression')}".strip()}
    return None


def _rule(check: Mapping[str, Any] | None, name: str, columns: list[str], file: str) -> Rule:
    try:
        if check and all(column.replace(" ", "_").isidentifier() for column in columns):
            return to_rule({**check, "name": name}, file=file)
    except LineageError:
        pass  # It uses SQL that only the warehouse can run.
    named = tuple(column for column in columns if column.isidentifier())
    return Rule(name, "custom", named, {"engine": "dbt", **(check or {})}, file=file)


def contract_of_model(model: Node, dialect: str | None, file: str) -> ContractTerms:
    constraints = [*model.constraints]
    for column in model.columns.values():
        constraints += [found.model_copy(update={"columns": [column.name]}) for found in column.constraints]
    rules = {rule.name: rule for constraint in constraints for rule in _constraint_rules(constraint, file)}
    never_null = {name for rule in rules.values() if rule.kind == "not_null" for name in rule.columns}
    fields = tuple(
        ContractField(
            column.name,
            parse_type(column.data_type or "", dialect) or ANY,
            required=True,
            nullable=column.name not in never_null,
        )
        for column in model.columns.values()
    )
    return ContractTerms(
        model.name,
        version=model.version_text,
        strict=True,
        fields=fields,
        rules=(*rules.values(),),
        file=file,
    )


def _constraint_rules(constraint: Constraint, file: str) -> Iterator[Rule]:
    kinds = ("not_null", "unique") if constraint.type == "primary_key" else (constraint.type,)
    for kind in kinds:
        check = {"kind": kind, "columns": constraint.columns}
        if kind == "check":
            check = {"kind": "expr", "expr": constraint.expression or ""}
        name = "_".join(["constraint", kind, *(constraint.columns or [constraint.expression or ""])])
        yield _rule(check, name, constraint.columns, file)


class _Outcome(Record):
    unique_id: str
    status: str
    failures: int | None = None
    message: str = ""


class _RunMetadata(Record):
    generated_at: datetime


class _RunResults(Record):
    metadata: _RunMetadata
    results: list[_Outcome]


def _message(outcome: _Outcome) -> str:
    if outcome.status != "error":
        return outcome.message
    # The warehouse's error may quote the query, or how dbt logged in.
    return f"dbt says: {prose_without_secrets(sql_without_secrets(outcome.message))}"


def dbt_check_run(path: Path, graph: LineageGraph) -> CheckRun:
    """The outcomes in a `run_results.json` of the dbt tests on `graph`."""
    run = read_artifact(_RunResults, path, str(path), "dbt test")
    outcomes = {outcome.unique_id: outcome for outcome in run.results}
    found = []
    for dataset in graph.datasets.values():
        results = DatasetResults(dataset=dataset.name)
        for rule in (rule for rule in dataset.rules if _DBT_ID in rule.details):
            outcome = outcomes.get(rule.details[_DBT_ID])
            if outcome is None or outcome.status not in _STATUSES:
                results.not_run[rule.name] = "dbt did not run it"
                continue
            status, count = _STATUSES[outcome.status], outcome.failures
            severity = "warn" if outcome.status == "warn" else rule.severity
            results.results.append(
                CheckResult(
                    rule.name,
                    rule.kind,
                    rule.columns,
                    severity,
                    status,
                    _message(outcome),
                    count,
                    0,
                    None,
                    count,
                )
            )
        if results.results or results.not_run:
            found.append(results)
    return CheckRun(project=graph.project.name, started_at=run.metadata.generated_at, datasets=found)
