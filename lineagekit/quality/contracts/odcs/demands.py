"""What an ODCS property demands beyond its type and its rules. Each is checked, or listed as not run."""

from collections.abc import Collection, Iterator

from lineagekit.model.quality.contracts import ContractField
from lineagekit.model.quality.schema_breaches import TEMPORAL
from lineagekit.quality.contracts.odcs.fields import additions
from lineagekit.quality.contracts.odcs.quality import Check, kept
from lineagekit.quality.contracts.odcs.servers import (
    UUIDS,
    Dialects,
    has_unknown_limits,
    type_name,
    value_range,
)
from lineagekit.quality.contracts.sections import Section
from lineagekit.quality.rules.text_formats import PATTERNS

_FORMATS = {
    **{name: name for name in PATTERNS},
    "byte": "base64",
    "date": "full-date",
    "time": "full-time",
    "url": "uri",
}
_GUARANTEES = (
    "required",
    "unique",
    "enum",
    "quality",
    "logicalTypeOptions",
    "physicalType",
    "properties",
    "items",
)


def further_demands(
    element: Section, field: ContractField, target: Check, read_options: Collection[str]
) -> Iterator[tuple[str, Check]]:
    """Each with the key that makes it. `read_options` are those that are rules, or part of the type."""
    options = element.section("logicalTypeOptions")
    if "format" in options and not field.type.is_numeric and field.type.family not in TEMPORAL:
        yield "format", _format_check(options.text("format") or "", field, target)
    unread = [str(key) for key in options.values if key in options and key not in read_options]
    # Any other number of them is a rule.
    unread += ["maxProperties"] * (options.number("maxProperties") == 0)
    for key in unread:
        yield key, kept(f"lineagekit does not run `{key}`.", {key: options.get(key)}, target)
    if "path" in target:
        for key in ["primaryKey"] * element.flag("primaryKey") + ["relationships"] * bool(
            element.get("relationships")
        ):
            yield key, kept(f"lineagekit does not run `{key}` inside a column.", None, target)
    for part in ("key", "value"):
        if any(element.section("map").section(part).get(key) for key in _GUARANTEES):
            reason = f"Of the {part}s of a map, only the logical type is checked."
            yield f"map.{part}", kept(reason, None, target)


def physical_check(element: Section, field: ContractField, target: Check, dialects: Dialects) -> Check | None:
    """What a `physicalType` demands that the field's exact type does not say."""
    physical = element.text("physicalType")
    if not physical or "type" in additions(element):
        return None
    if type_name(physical) in UUIDS:
        return (
            None
            if element.section("logicalTypeOptions").text("format") == "uuid"
            else _format_check("uuid", field, target)
        )
    bounds = value_range(physical, dialects)
    if bounds and field.type.is_numeric:
        return {"kind": "range", **target, "min": bounds[0], "max": bounds[1]}
    if (bounds and field.type.family != "boolean") or has_unknown_limits(physical, dialects):
        return kept(
            f"lineagekit cannot test all the limits of `{physical}`.", {"physicalType": physical}, target
        )
    return None


def _format_check(name: str, field: ContractField, target: Check) -> Check:
    if name.lower() in _FORMATS and field.type.family in ("string", "any"):
        return {"kind": "parses_as", **target, "type": _FORMATS[name.lower()]}
    return kept(f"lineagekit has no test for the format `{name}`.", {"format": name}, target)
