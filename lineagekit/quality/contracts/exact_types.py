"""The sizes that a contract's types set on values, at every depth."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from lineagekit.engines.expr.typecheck import Place
from lineagekit.model.quality.contracts import ELEMENT, ContractField
from lineagekit.model.quality.schema_breaches import parts_of, type_breaches
from lineagekit.model.quality.type_fit import holds, meets
from lineagekit.model.types import ANY, DataType
from lineagekit.quality.rules.exact_types import can_test, has_limits
from lineagekit.types.properties import element_of


class Limits(NamedTuple):
    """What the values at one place are held to."""

    place: Place
    tested: list[DataType]
    untested: list[DataType]
    """Types that cannot be tested on values that are `stored` so."""
    stored: DataType


def with_members(field: ContractField) -> ContractField:
    """`field` with a member for each part of a type such as `list<int8>`, and each one's physical type."""
    physical = _physical_type(field)
    stored = parts_of(physical) if physical else {}
    members = {member.name: member for member in field.members} or {
        name: ContractField(name, type_, required=True) for name, type_ in parts_of(field.type).items()
    }
    members |= {name: ContractField(name) for name in stored if name not in members}
    inner = (replace(m, physical_type=m.physical_type or stored.get(name)) for name, m in members.items())
    return replace(field, physical_type=physical, server_type=None, members=tuple(map(with_members, inner)))


def _physical_type(field: ContractField) -> DataType | None:
    """None where the field's own type is exact, and so says the same better."""
    physical = field.server_type or field.physical_type
    is_exact = field.type.items and not field.members and field.type.items != (DataType("number"),)
    if physical and (is_exact or (physical.family == field.type.family and has_limits(field.type))):
        return None
    return physical


def limits_of(field: ContractField, stored: DataType, place: Place, *, has_text: bool) -> Iterator[Limits]:
    """`field` is as `with_members` gives it. With `has_text`, the text that it was read from is at hand."""
    if stored.family == "null":
        return
    tested, untested = _own_limits(field, stored, has_text=has_text)
    parts = parts_of(stored)
    hides_members = not parts and _demands_more_inside(field, stored)
    if hides_members and not any(type_breaches(field, stored, field.name)):
        untested.append(field.type if field.type.items else field.physical_type or field.type)
    if tested or untested:
        yield Limits(place, tested, untested, stored)
    for member in field.members or _map_entries(field, stored):
        if member.name in parts:
            yield from limits_of(member, parts[member.name], (*place, member.name), has_text=False)


def _own_limits(
    field: ContractField, stored: DataType, *, has_text: bool
) -> tuple[list[DataType], list[DataType]]:
    """The limits that the stored type does not keep by itself: those that can be tested, and the others."""
    tested, untested = [], []
    for limit in map(_as_limit, filter(None, (field.type, field.physical_type))):
        if not has_limits(limit) or holds(replace(limit, timezone=stored.timezone), stored):
            continue
        if can_test(limit, stored) or (has_text and limit.family in ("string", "enum")):
            tested.append(limit)
        elif meets(limit, stored) or field.type == ANY:
            # Else it tells how another kind of value is stored, as `char(1)` does of a boolean.
            untested.append(limit)
    return tested, untested


def _as_limit(promised: DataType) -> DataType:
    if promised.items:
        return replace(promised, items=(), names=())
    if promised.family == "decimal" and promised.precision is not None:
        return replace(promised, scale=promised.scale or 0)
    return promised


def _map_type(field: ContractField) -> DataType | None:
    return next((t for t in (field.type, field.physical_type) if t and t.family == "map" and t.items), None)


def _map_entries(field: ContractField, stored: DataType) -> tuple[ContractField, ...]:
    """Polars may hold a map as a list of keys with values."""
    promised = _map_type(field)
    if promised is None or stored.family != "list":
        return ()
    return (with_members(ContractField(ELEMENT, element_of(promised))),)


def _demands_more_inside(field: ContractField, stored: DataType) -> bool:
    """Of a value whose parts cannot be reached, such as JSON or a map."""
    if promised := _map_type(field):
        return not holds(promised, stored)
    return any(m.required or m.type != ANY or m.physical_type for m in field.members)
