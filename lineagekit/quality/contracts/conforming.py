"""The columns and types that a contract promises, as the target of a cast."""

from dataclasses import replace
from typing import Any

from lineagekit.casting.fields import Field, schema_with
from lineagekit.engines.cast_rules import CastError
from lineagekit.model.contracts import ContractField, ContractTerms
from lineagekit.model.types import ANY
from lineagekit.quality.contracts.java_formats import to_strftime


def target_of(terms: ContractTerms) -> Field:
    if not terms.fields:
        raise CastError(f"the contract of `{terms.dataset}` lists no columns to cast to; add a `schema`")
    return schema_with(_column(promise, promise.name in terms.primary_key) for promise in terms.fields)


def _column(promise: ContractField, is_key: bool = False) -> Field:
    dtype = promise.stored_type or ANY
    metadata: dict[str, Any] = {"primary_key": True} if is_key else {}
    if dtype.family == "timestamp" and promise.timezone:
        dtype = replace(dtype, timezone=promise.timezone)
    if dtype.family in ("date", "timestamp") and (layout := _time_format(promise)):
        metadata["format"] = layout
    column = Field(promise.name, dtype, promise.nullable, metadata, promise.default)
    has_members = dtype.family == "struct" and promise.members
    return schema_with(map(_column, promise.members), column) if has_members else column


def _time_format(promise: ContractField) -> str | None:
    try:
        return to_strftime(promise.format)
    except ValueError as error:
        raise CastError(f"column {promise.name!r}: `{error}` in its format cannot be read") from None
