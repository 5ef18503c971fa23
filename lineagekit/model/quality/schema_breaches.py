"""Where a column's type falls short of a contract's field, whether the type came from code or from data."""

from collections.abc import Iterator

from lineagekit.model.quality.contracts import ELEMENT, ContractField, spell_path
from lineagekit.model.quality.type_fit import TEXT_FAMILIES, meets
from lineagekit.model.types import DataType

TEMPORAL = ("date", "timestamp", "time")


def type_breaches(field: ContractField, actual: DataType, name: str) -> Iterator[str]:
    """A clause for each shortfall. Text may be a date or a time: only its values can tell."""
    promised, stored = field.type, field.physical_type
    may_be_text = promised.family in TEMPORAL or (stored is not None and stored.family == "json")
    if may_be_text and actual.family in TEXT_FAMILIES:
        return
    if not meets(DataType(promised.family) if field.members else promised, actual):
        yield f"`{name}` is {actual}, not {type_name(promised)}"
    elif inner := parts_of(actual):
        for member in field.members:
            path = spell_path((name, member.name))
            if member.name in inner:
                yield from type_breaches(member, inner[member.name], path)
            elif member.required:
                yield f"`{path}` is missing"


def parts_of(type_: DataType) -> dict[str, DataType]:
    """A struct's members or a list's element, by the names that a contract gives them."""
    return {ELEMENT: type_.items[0]} if type_.family == "list" and type_.items else type_.members


def type_name(type_: DataType) -> str:
    """As a contract spells it, without its sizes."""
    return (
        {"struct": "object", "list": "array"}.get(type_.family, type_.family)
        if not type_.items
        else str(type_)
    )
