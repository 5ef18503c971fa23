"""What a field's time zone means for the rules on it."""

from dataclasses import replace
from datetime import datetime, tzinfo
from typing import Any

from lineagekit.model.quality.contracts import ContractField
from lineagekit.model.quality.rules import Rule
from lineagekit.model.types import DataType
from lineagekit.model.zones import zone_named

_BOUNDS = ("min", "max", "exclusive_min", "exclusive_max")


def zone_of(field: ContractField) -> str | None:
    return field.timezone or field.type.timezone


def in_zone(rule: Rule, field: ContractField, stored: DataType) -> Rule:
    """`rule` with naive values and bounds taken as wall time in the field's zone, not in UTC."""
    if not (zone := zone_of(field)):
        return rule
    if rule.kind == "freshness":
        return replace(rule, params={**rule.params, "timezone": rule.params.get("timezone") or zone})
    if rule.kind != "range" or field.type.family != "timestamp":
        return rule
    is_naive = stored.family == "timestamp" and not stored.timezone
    bounds = {
        key: _bound(rule.params[key], zone_named(zone), is_naive) for key in _BOUNDS if key in rule.params
    }
    return replace(rule, params={**rule.params, **bounds})


def _bound(value: Any, zone: tzinfo, is_naive: bool) -> Any:
    try:
        moment = datetime.fromisoformat(value)
        moment = moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)
    except (TypeError, ValueError, OverflowError):
        # The rule's own result says what is wrong with it.
        return value
    return (moment.replace(tzinfo=None) if is_naive else moment).isoformat()
