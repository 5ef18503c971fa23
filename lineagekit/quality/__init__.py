"""Expectations, checks and contracts: three ways to write a rule, and one engine behind them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lineagekit.model.quality.results import CheckResult
    from lineagekit.quality.contracts import (
        Contract,
        ContractDiff,
        ContractViolationError,
        contract_task,
        diff_contracts,
        enforce_contract,
        load_contract,
    )
    from lineagekit.quality.decorators import check_output
    from lineagekit.quality.errors import CheckDefinitionError, DataQualityWarning
    from lineagekit.quality.expectations import DataQualityCheck, DataQualityExpectation, ExpectationTolerance
    from lineagekit.quality.fluent import expect
    from lineagekit.quality.report import DataQualityCheckFailedError, DataQualityError, Report
    from lineagekit.quality.splitting import Split
    from lineagekit.quality.step import QualityStep

__all__ = [
    "CheckDefinitionError",
    "CheckResult",
    "Contract",
    "ContractDiff",
    "ContractViolationError",
    "DataQualityCheck",
    "DataQualityCheckFailedError",
    "DataQualityError",
    "DataQualityExpectation",
    "DataQualityWarning",
    "ExpectationTolerance",
    "QualityStep",
    "Report",
    "Split",
    "check_output",
    "contract_task",
    "diff_contracts",
    "enforce_contract",
    "expect",
    "load_contract",
]

# Each name loads on first use, so a build that only attaches rules does not pay for the engines.
_HOMES = {
    "Contract": "quality.contracts",
    "ContractDiff": "quality.contracts",
    "ContractViolationError": "quality.contracts",
    "contract_task": "quality.contracts",
    "diff_contracts": "quality.contracts",
    "enforce_contract": "quality.contracts",
    "load_contract": "quality.contracts",
    "CheckDefinitionError": "quality.errors",
    "CheckResult": "model.quality.results",
    "DataQualityCheck": "quality.expectations",
    "DataQualityCheckFailedError": "quality.report",
    "DataQualityError": "quality.report",
    "DataQualityExpectation": "quality.expectations",
    "DataQualityWarning": "quality.errors",
    "ExpectationTolerance": "quality.expectations",
    "QualityStep": "quality.step",
    "Report": "quality.report",
    "Split": "quality.splitting",
    "check_output": "quality.decorators",
    "expect": "quality.fluent",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'lineagekit.quality' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"lineagekit.{_HOMES[name]}"), name)
        return globals()[name]
