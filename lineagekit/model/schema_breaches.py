"""Where a column's type falls short of a contract's field, whether the type came from code or from data."""

from collections.abc import Iterator

from lineagekit.model.contracts import ELEMENT, ContractField
from lineagekit.model.type_fit import TEXT_FAMILIES, meets
from lineagekit.model.types import DataType

TEMPORAL = ("date", "timestamp", "time")


def type_breaches(field: ContractField, actual: DataType, name: str) -> Iterator[str]:
    """A clause for each shortfall. Text may be a date or a time: only its values can tell."""
    promised, stored = field.type, field.physical_type
    if actual.family in TEXT_FAMILIES and (
        promised.family in TEMPORAL or (stored and stored.family == "json")
    ):
        return
    if not meets(DataType(promised.family) if field.members else promised, actual):
        yield f"`{name}` is {actual}, not {type_name(promised)}"
    elif actual.family in ("struct", "list") and actual.items:
        inner = actual.members if actual.family == "struct" else {ELEMENT: actual.items[0]}
        for member in field.members:
            path = name + (ELEMENT if member.name == ELEMENT else f".{member.name}")
            if member.name in inner:
                yield from type_breaches(member, inner[member.name], path)
            elif member.required:
                yield f"`{path}` is missing"


def type_name(type_: DataType) -> str:
    """As a contract spells it, without the sizes that data is not held to."""
    return (
        {"struct": "object", "list": "array"}.get(type_.family, type_.family)
        if not type_.items
        else str(type_)
    )
