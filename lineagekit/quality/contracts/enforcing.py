"""`enforce_contract` and `@contract_task`."""

import functools
import inspect
import logging
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from os import PathLike
from typing import Any, Literal, TypeVar, cast

from lineagekit.analysis.redaction import pii_columns, without_engine_text, without_pii
from lineagekit.engines.base import Engine
from lineagekit.engines.open import open_data
from lineagekit.model.errors import LineageError
from lineagekit.model.quality.contracts import ContractTerms
from lineagekit.quality.attaching import checks_are_on
from lineagekit.quality.contracts.contract import Contract, ContractSource, load_contract, tables_by_name
from lineagekit.quality.contracts.judging import Judgement, schema_check_names
from lineagekit.quality.contracts.sections import hint
from lineagekit.quality.contracts.typed_text import reading_types
from lineagekit.quality.errors import CheckDefinitionError
from lineagekit.quality.report import DataQualityError, Report, failing_if_empty

F = TypeVar("F", bound=Callable[..., Any])
Severity = Literal["error", "warn"]

_LOG = logging.getLogger("lineagekit")


class ContractViolationError(DataQualityError):
    """Data broke its contract. `report` holds every result."""


@dataclass(frozen=True, slots=True)
class ContractTask:
    """What `@contract_task` leaves on a function, as `lineagekit_contract`, for the build to find."""

    terms: ContractTerms
    inputs: Mapping[str, str]


def enforce_contract(
    contract: ContractSource,
    data: Any,
    severity: Severity = "error",
    *,
    produced_at: datetime | str | None = None,
    table: str | None = None,
    now: datetime | None = None,
) -> Report:
    """Check every row of `data`. A violation raises `ContractViolationError`, or with `warn` is logged.

    For several tables, `data` is a dict by table name; foreign keys between those given are checked.
    With a connection as `data`, `table` names the table.
    """
    if isinstance(data, Contract) or not isinstance(contract, Contract | Mapping | str | PathLike):
        contract, data = data, contract
    _check_severity(severity)
    loaded, moment, now = load_contract(contract), _moment(produced_at), now or datetime.now(UTC)
    given, others = _by_table(loaded, data)
    with ExitStack() as stack:
        # Each is opened once, with its own contract's types, whether it is judged or referred to.
        for terms, rows in given:
            others[terms.dataset] = _opened(stack, terms, rows, table)
        reports = {
            t.name: _without_pii(
                Judgement(others[t.dataset], t, t.rules, now=now, others=others, produced_at=moment).report(),
                t,
                loaded,
            )
            for t, _ in given
        }
    report = _merged(reports)
    report = replace(report, not_run=report.not_run | _of_absent_tables(loaded, reports))
    # Data that lacks an optional column has been judged, and meets what is asked of that column.
    if not any(terms.fields for terms, _ in given):
        report = failing_if_empty(report)
    _raise_or_log(loaded, report, severity)
    return report


def contract_task(
    contract: ContractSource, severity: Severity = "error", *, inputs: Mapping[str, str] | None = None
) -> Callable[[F], F]:
    """Make a function the step that writes the contract's dataset, and check what it returns.

    `inputs` is as in `@lineagekit.dataset`.
    """
    if callable(contract):
        raise CheckDefinitionError(
            '`contract_task` needs a contract: @contract_task("contracts/orders.yaml").'
        )
    _check_severity(severity)
    loaded = load_contract(contract)
    task = ContractTask(loaded.terms, dict(inputs or {}))

    def checked(result: Any) -> Any:
        if checks_are_on():
            enforce_contract(loaded, result, severity)
        return result

    def decorate(function: F) -> F:
        def call(*arguments: Any, **options: Any) -> Any:
            return checked(function(*arguments, **options))

        async def call_async(*arguments: Any, **options: Any) -> Any:
            return checked(await function(*arguments, **options))

        wrapper = functools.wraps(function)(call_async if inspect.iscoroutinefunction(function) else call)
        vars(wrapper)["lineagekit_contract"] = task
        return cast(F, wrapper)

    return decorate


def _check_severity(severity: str) -> None:
    if severity not in ("error", "warn"):
        raise CheckDefinitionError(f"`{severity}` is not a severity.{hint(str(severity), ('error', 'warn'))}")


def _moment(produced_at: datetime | str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(produced_at) if isinstance(produced_at, str) else produced_at
    except ValueError as error:
        raise LineageError(
            f"`produced_at` is `{produced_at}`. Write it like 2025-01-31T08:00:00Z."
        ) from error


def _by_table(contract: Contract, data: Any) -> tuple[list[tuple[ContractTerms, Any]], dict[str, Any]]:
    """Each table's data, and all that was given by the names that foreign keys use."""
    named = tables_by_name(contract)
    columns = {field.name for terms in contract.tables for field in terms.fields}
    if not isinstance(data, Mapping) or not data.keys() & (named.keys() - columns):
        return [(contract.terms, data)], {}
    others = {named[name].dataset if name in named else name: rows for name, rows in data.items()}
    referenced = {str(rule.params.get("dataset")) for terms in contract.tables for rule in terms.rules}
    for name in data.keys() - referenced:
        contract.table(name)
    return [(terms, others[terms.dataset]) for terms in contract.tables if terms.dataset in others], others


def _opened(stack: ExitStack, terms: ContractTerms, rows: Any, table: str | None) -> Engine:
    try:
        return stack.enter_context(open_data(rows, table, reading_types(terms)))
    except LineageError as error:
        if table is None and pii_columns(terms):
            raise type(error)(without_engine_text(str(error))) from None
        raise


def _without_pii(report: Report, terms: ContractTerms, contract: Contract) -> Report:
    if not any(map(pii_columns, contract.tables)):
        return report
    tagged = pii_columns(terms)
    results = (
        without_pii(r, reads_pii=r.kind == "sql" or any(name.lower() in tagged for name in r.columns))
        for r in report.results
    )
    return replace(report, results=tuple(results))


def _merged(reports: Mapping[str, Report]) -> Report:
    if len(reports) == 1:
        return next(iter(reports.values()))
    return Report(
        tuple(replace(r, name=f"{table}.{r.name}") for table in reports for r in reports[table].results),
        {f"{table}.{name}": reason for table in reports for name, reason in reports[table].not_run.items()},
    )


def _of_absent_tables(contract: Contract, given: Collection[str]) -> dict[str, str]:
    return {
        f"{terms.name}.{name}": f"The table {terms.name} was not given."
        for terms in contract.tables
        if terms.name not in given
        for name in (*schema_check_names(terms), *(rule.name for rule in terms.rules))
    }


def _raise_or_log(contract: Contract, report: Report, severity: Severity) -> None:
    if failures := [f"- {r.name}: {r.message}" for r in report.results if r.status != "PASS"]:
        message = "\n".join(
            [f"The data breaks the contract `{contract.name}` {contract.version}:", *failures]
        )
        if severity == "error" and not report.ok:
            raise ContractViolationError(message, report)
        _LOG.warning("%s", message)
