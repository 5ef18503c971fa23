"""The results of a `check` run, on test cases and on contracts. The run's time tells a result sent before."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from lineagekit.export.catalogs.openmetadata.addresses import in_path
from lineagekit.export.catalogs.openmetadata.columns import Json
from lineagekit.export.catalogs.openmetadata.draft import Draft
from lineagekit.export.catalogs.openmetadata.plan import Change
from lineagekit.export.catalogs.openmetadata.quality.contracts import CONTRACTS
from lineagekit.export.catalogs.openmetadata.quality.definitions import result_body
from lineagekit.export.catalogs.openmetadata.quality.stored_cases import CASES
from lineagekit.export.catalogs.openmetadata.quality.wanted_cases import Case
from lineagekit.export.catalogs.openmetadata.server import Ref, Server
from lineagekit.model.datasets import Dataset
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.times import assume_utc

Checked = Mapping[str, Sequence[CheckResult]]

_POSTED_SINCE = (1, 8)
_CONTRACT_RESULTS_SINCE = (1, 9)


class _Result(NamedTuple):
    of: Ref
    status: str
    body: Json
    is_name_unsure: bool = False
    """It is of a case that is yet to be made, and whose name servers spell in two ways."""


def plan_case_results(draft: Draft, cases: list[Case], checked: Checked, time: datetime) -> None:
    named = {(dataset, result.name): result for dataset, results in checked.items() for result in results}
    results = []
    for case in cases:
        if result := named.get((case.dataset, case.rule.name)):
            body = result_body(result, case.definition.name, _milliseconds(time))
            is_name_unsure = case.found is None and len(case.place.fqns) > 1
            results.append(_Result(case.ref, body["testCaseStatus"], body, is_name_unsure))
    _plan(draft, results)


def plan_contract_results(
    draft: Draft, contracts: list[tuple[Dataset, Ref]], checked: Checked, time: datetime
) -> None:
    results = [
        _contract_result(ref, own, _promised(dataset), time)
        for dataset, ref in contracts
        if (own := _of_contract(dataset, checked.get(dataset.name, ())))
    ]
    if results and draft.server.release < _CONTRACT_RESULTS_SINCE:
        version = draft.server.version
        draft.notes.append(f"OpenMetadata {version} has no contract results (1.9 has), so they are skipped.")
    else:
        _plan(draft, results)


def _promised(dataset: Dataset) -> set[str]:
    terms = dataset.contract
    return {rule.name for rule in (*terms.rules, *(terms.schema_rules or ()))} if terms else set()


def _of_contract(dataset: Dataset, results: Sequence[CheckResult]) -> list[CheckResult]:
    """All results but those of expectations outside the contract: those on its schema have no rule."""
    outside = {rule.name for rule in dataset.rules} - _promised(dataset)
    return [result for result in results if result.name not in outside]


def _contract_result(ref: Ref, results: list[CheckResult], promised: set[str], time: datetime) -> _Result:
    not_run = sorted(promised - {result.name for result in results})
    bad = [result for result in results if result.status != "PASS"]
    status = _contract_status(bad, not_run)
    summary = f"{len(results) - len(bad)} of {len(results)} checks passed."
    if not_run:
        summary += f" Not run: {', '.join(not_run)}."
    if bad:
        summary += f" Not passed: {', '.join(result.name for result in bad)}."
    body = {
        "dataContractFQN": ref.fqn,
        "timestamp": _milliseconds(time),
        "contractExecutionStatus": status,
        "result": summary,
    }
    return _Result(ref, status, body)


def _contract_status(bad: list[CheckResult], not_run: list[str]) -> str:
    if any(result.status == "FAIL" and result.blocks for result in bad):
        return "Failed"
    if any(result.status == "ERROR" for result in bad):
        return "Aborted"
    return "PartialSuccess" if bad or not_run else "Success"


def _milliseconds(time: datetime) -> int:
    return round(assume_utc(time).timestamp() * 1000)


def _plan(draft: Draft, results: list[_Result]) -> None:
    server = draft.server
    there = server.each(lambda result: result.of.id is not None and _is_there(server, result), results)
    for result, is_there in zip(results, there, strict=True):
        kind, write = f"{result.of.type}Result", None if is_there else partial(_send, result)
        draft.changes.append(
            Change("keep" if is_there else "create", kind, result.of.fqn, result.status, write)
        )


def _path(server: Server, of: Ref) -> str:
    if of.type == "testCase":
        return f"{CASES}/testCaseResults/{in_path(of.fqn)}"
    return f"{CONTRACTS}/{server.id_of(of)}/results"


def _is_there(server: Server, result: _Result) -> bool:
    time = result.body["timestamp"]
    page = server.get(_path(server, result.of), {"startTs": time - 1, "endTs": time + 1}) or {}
    return any(row.get("timestamp") == time for row in page.get("data", ()))


def _send(result: _Result, server: Server) -> None:
    if result.is_name_unsure:
        made = server.send("GET", f"{CASES}/{server.id_of(result.of)}")
        result = result._replace(of=result.of._replace(fqn=made["fullyQualifiedName"]))
    method, path = "POST" if result.of.type == "testCase" else "PUT", _path(server, result.of)
    if result.of.type == "testCase" and server.release < _POSTED_SINCE:
        method, path = "PUT", f"{CASES}/{in_path(result.of.fqn)}/testCaseResult"
    # Each one inserts a row, and a failed one opens an incident.
    server.send(method, path, result.body, took_effect=lambda: _is_there(server, result))
