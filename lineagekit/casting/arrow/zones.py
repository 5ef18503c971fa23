"""The time zones of an Arrow or pandas column, which it may lose on its way to Polars."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from lineagekit.model.types import DataType
from lineagekit.model.zones import offset_minutes
from lineagekit.types.properties import element_of


def zones_in(dtype: DataType) -> list[str]:
    return [dtype.timezone] if dtype.timezone else [zone for item in dtype.items for zone in zones_in(item)]


def with_offsets(held: DataType, declared: DataType) -> DataType:
    """`held`, a column's type on Polars, with the offsets that its own library declares."""
    if offset_minutes(declared.timezone) is not None:
        return replace(held, timezone=declared.timezone)
    if not zones_in(declared):
        return held
    items = (element_of(declared),) if held.family == "list" else declared.items
    return replace(held, items=tuple(map(with_offsets, held.items, items)))


def with_zones_of_values(held: DataType, values: list[Any]) -> DataType:
    """`held`, with the zone that Python's datetimes share. Those of several zones stay in UTC."""
    if held.timezone:
        return replace(held, timezone=_shared_zone(values) or held.timezone)
    if not zones_in(held):
        return held
    if held.family == "list":
        parts = [[item for value in values if hasattr(value, "__iter__") for item in value]]
    else:
        parts = [[value.get(name) for value in values if isinstance(value, dict)] for name in held.names]
    return replace(held, items=tuple(map(with_zones_of_values, held.items, parts)))


def _shared_zone(values: list[Any]) -> str | None:
    import pyarrow as pa

    # Some libraries' zones cannot be hashed.
    samples = {repr(value.tzinfo): value for value in values if isinstance(value, datetime) and value.tzinfo}
    zones = {pa.scalar(sample).type.tz for sample in samples.values()}
    return zones.pop() if len(zones) == 1 else None
