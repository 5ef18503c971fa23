"""dbt's tests and contracts as rules, and the outcomes in its `run_results.json`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.quality.results import CheckResult, CheckRun, DatasetResults, Status
from lineagekit.model.quality.rules import DBT_ID, Action, Rule
from lineagekit.model.secrets.sql import sql_without_secrets
from lineagekit.model.secrets.text import prose_without_secrets
from lineagekit.model.types import ANY, DataType
from lineagekit.project.formats.dbt.manifest import Constraint, Node, Record, read_artifact
from lineagekit.project.formats.dbt.parse.folder import settings_in
from lineagekit.quality.rules.definitions import to_rule
from lineagekit.sql.reader import columns_read
from lineagekit.types.text import parse_type

_JINJA_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_BARE_CALL = re.compile(r"\s*(env_var|var|ref|source|doc)\s*\(.+\)\s*")
"""dbt renders such an argument even without braces."""
_QUOTE_CALL = re.compile(r"""\{\{-?\s*adapter\.quote\(\s*(['"])([^'"]+)\1\s*\)\s*-?\}\}""")
_STATUSES: dict[str, Status] = {"pass": "PASS", "fail": "FAIL", "warn": "FAIL", "error": "ERROR"}


class Subject(NamedTuple):
    """The dataset that a test or a constraint is on."""

    columns: Sequence[str]
    """Those that are known."""
    dialect: str | None

    def is_read(self, column: str, sql: str) -> bool:
        """Whether the warehouse, too, takes `column` in `sql` for the name of a column."""
        if column.lower() in map(str.lower, self.columns):
            return True
        return column.lower() in map(str.lower, columns_read(sql, self.columns, self.dialect) or ())

    def column_named(self, written: object) -> str | None:
        """None for an expression, a member of a struct, Jinja, or a word such as `rowid`."""
        name = _unquoted(str(written))
        is_plain = name.replace(" ", "_").isidentifier()
        return name if is_plain and (name != written or self.is_read(name, name)) else None


def rule_of_test(test: Node, subject: Subject, referenced: str | None, where: str | None, file: str) -> Rule:
    """`referenced` is the other dataset that it depends on. A test unlike our rules is `custom`."""
    severity: Action = "warn" if test.config.severity.lower() == "warn" else "fail"
    column = _with_quotes_rendered(test.column_name or "")
    is_plain = not where and _one_row_fails(test, severity)
    check = _check_of_test(test, column, referenced) if is_plain else None
    rule = _rule(check, test.name, [column] if column else [], subject, file)
    if rule.kind == "custom":
        generic = test.test_metadata
        arguments = {key: value for key, value in generic.kwargs.items() if key != "model"} if generic else {}
        what: dict[str, Any] = (
            {"test": generic.name, "arguments": arguments} if generic else {"query": test.raw_code}
        )
        rule = replace(rule, params={"engine": "dbt", **what, "where": where})
    return replace(rule, severity=severity, details={DBT_ID: test.unique_id})


def _one_row_fails(test: Node, severity: Action) -> bool:
    """Its settings may let some bad rows pass, or judge something other than their number."""
    config = test.config
    settings = config.warn_if if severity == "warn" else config.error_if, config.fail_calc, config.limit
    condition, measure, limit = (str(value).replace(" ", "").lower() for value in settings)
    return condition in ("!=0", "<>0", ">0", ">=1") and measure == "count(*)" and limit != "0"


def written_filters(path: Path) -> list[str]:
    """Each `where` in one of dbt's YAML files."""
    is_yaml = path.suffix in (".yml", ".yaml") and path.is_file()
    return [text for key, text in settings_in(path) if key == "where"] if is_yaml else []


def where_as_written(where: str, written: Sequence[str]) -> str:
    """The template of a test's `where`, which the manifest has only with the environment's values in it."""
    if where in written:
        return where
    fitting = []
    for template in (text for text in written if "env_var" in text):
        texts = _JINJA_TAG.split(template.strip())
        if where.strip().startswith(texts[0]) and where.strip().endswith(texts[-1]):
            fitting.append((sum(len(text) for text in texts if text in where), template))
    return max(fitting)[1] if fitting else where


def _with_quotes_rendered(argument: Any) -> Any:
    if isinstance(argument, list):
        return list(map(_with_quotes_rendered, argument))
    return _QUOTE_CALL.sub(r'"\2"', argument) if isinstance(argument, str) else argument


def _unquoted(name: str) -> str:
    return name[1:-1] if name[:1] + name[-1:] in ('""', "``", "[]") else name


def _holds_jinja(argument: Any) -> bool:
    if isinstance(argument, list):
        return any(map(_holds_jinja, argument))
    return isinstance(argument, str) and bool(_JINJA_TAG.search(argument) or _BARE_CALL.fullmatch(argument))


def _check_of_test(test: Node, column: str, referenced: str | None) -> dict[str, Any] | None:
    if test.test_metadata is None:
        return None
    kwargs = test.test_metadata.kwargs
    nested = kwargs["arguments"] if isinstance(kwargs.get("arguments"), dict) else {}
    given = {key: _with_quotes_rendered(value) for key, value in (kwargs | nested).items()}
    if any(_holds_jinja(value) for key, value in given.items() if key not in ("model", "to")):
        return None  # dbt renders it only as the test runs.
    match test.test_metadata.name:
        case "not_null" | "unique" as kind:
            return {"kind": kind, "columns": [column]}
        case "unique_combination_of_columns":
            return {"kind": "unique", "columns": given.get("combination_of_columns")}
        case "accepted_values":
            return {"kind": "values_in", "column": column, "allowed": given.get("values")}
        case "relationships":
            references = [_unquoted(str(given.get("field")))]
            if not references[0].replace(" ", "_").isidentifier():
                return None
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
            column = _unquoted(column) if _unquoted(column).isidentifier() else column
            return {"kind": "expr", "expr": f"{column} {given.get('expression')}".strip()}
    return None


def _rule(
    check: Mapping[str, Any] | None, name: str, written: list[str], subject: Subject, file: str
) -> Rule:
    """`written` are the columns that it is on."""
    columns = [subject.column_named(column) for column in written]
    try:
        if check and all(columns) and (plain := _with_plain_columns(check, subject)):
            rule = to_rule({**plain, "name": name}, file=file)
            if "expr" not in check or all(subject.is_read(read, check["expr"]) for read in rule.columns):
                return rule
    except LineageError:
        pass  # It uses SQL that only the warehouse can run.
    named = tuple(column for column in columns if column and column.isidentifier())
    return Rule(name, "custom", named, {"engine": "dbt", **(check or {})}, file=file)


def _with_plain_columns(check: Mapping[str, Any], subject: Subject) -> Mapping[str, Any] | None:
    """None where something other than a column stands for one."""
    if "column" in check:
        column = subject.column_named(check["column"])
        return {**check, "column": column} if column else None
    if isinstance(check.get("columns"), list):
        columns = [subject.column_named(column) for column in check["columns"]]
        return {**check, "columns": columns} if all(columns) else None
    return check


def contract_of_model(model: Node, dialect: str | None, file: str) -> ContractTerms:
    constraints = [*model.constraints]
    types: dict[str, DataType] = {}
    for column in model.columns.values():
        constraints += [found.model_copy(update={"columns": [column.name]}) for found in column.constraints]
        name, *members = column.path
        # BigQuery's contracts list a struct by its members, and give it only a type such as `record`.
        is_struct = bool(members) or name in types
        types[name] = ANY if is_struct else parse_type(column.data_type or "", dialect) or ANY
    subject = Subject(list(types), dialect)
    rules = {
        rule.name: rule for constraint in constraints for rule in _constraint_rules(constraint, subject, file)
    }
    never_null = {name for rule in rules.values() if rule.kind == "not_null" for name in rule.columns}
    fields = tuple(
        ContractField(name, type_, required=True, nullable=name not in never_null)
        for name, type_ in types.items()
    )
    return ContractTerms(
        model.name,
        version=model.version_text,
        strict=True,
        fields=fields,
        rules=(*rules.values(),),
        file=file,
    )


def _constraint_rules(constraint: Constraint, subject: Subject, file: str) -> Iterator[Rule]:
    kinds = ("not_null", "unique") if constraint.type == "primary_key" else (constraint.type,)
    for kind in kinds:
        check = {"kind": kind, "columns": constraint.columns}
        if kind == "check":
            check = {"kind": "expr", "expr": constraint.expression or ""}
        name = "_".join(["constraint", kind, *(constraint.columns or [constraint.expression or ""])])
        yield _rule(check, name, constraint.columns, subject, file)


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
        for rule in (rule for rule in dataset.rules if DBT_ID in rule.details):
            outcome = outcomes.get(rule.details[DBT_ID])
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
