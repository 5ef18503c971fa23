"""Data contracts, in our short form and in the Open Data Contract Standard."""

from lineagekit.quality.contracts.comparing import ContractDiff, diff_contracts
from lineagekit.quality.contracts.contract import Contract, load_contract
from lineagekit.quality.contracts.enforcing import ContractViolationError, contract_task, enforce_contract

__all__ = [
    "Contract",
    "ContractDiff",
    "ContractViolationError",
    "contract_task",
    "diff_contracts",
    "enforce_contract",
    "load_contract",
]
