"""The columns and types that a contract promises, as the target of a cast."""

from dataclasses import replace
from typing import Any

from lineagekit.analysis.redaction import pii_columns
from lineagekit.casting.fields import Field, schema_with, with_item
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.types import ANY
from lineagekit.quality.contracts.odcs.java_formats import to_strftime
from lineagekit.types.errors import CastError


def target_of(terms: ContractTerms) -> Field:
    if not terms.fields:
        raise CastError(f"the contract of `{terms.dataset}` lists no columns to cast to; add a `schema`")
    private = pii_columns(terms)
    return schema_with(
        _column(promise, primary_key=promise.name in terms.primary_key, pii=promise.name.lower() in private)
        for promise in terms.fields
    )


def _column(promise: ContractField, **marks: bool) -> Field:
    dtype = promise.stored_type or ANY
    members = [_column(member) for member in promise.members]
    metadata: dict[str, Any] = {**marks, "format": to_strftime(promise.format)}
    if dtype.family == "timestamp" and promise.timezone:
        dtype = replace(dtype, timezone=promise.timezone)
    metadata = {key: value for key, value in metadata.items() if value}
    column = Field(promise.name, dtype, promise.nullable, metadata, promise.default)
    if dtype.family == "list" and members:
        return with_item(replace(column, dtype=replace(dtype, items=(members[0].dtype,))), members[0])
    return schema_with(members, column) if dtype.family == "struct" and members else column
