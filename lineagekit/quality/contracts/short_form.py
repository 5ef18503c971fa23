"""Our short form of a contract, said in ODCS. One reader then serves both, and saving loses nothing."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from lineagekit.model.io.yaml_files import YamlMap
from lineagekit.model.quality.rules import Rule
from lineagekit.model.quality.schema_breaches import TEMPORAL
from lineagekit.model.types import ANY, FLOAT64, DataType
from lineagekit.quality.contracts.odcs.fields import ENGINE, LOGICAL_TYPES, NUMBER_FORMATS, zone_name
from lineagekit.quality.contracts.odcs.java_formats import is_readable
from lineagekit.quality.contracts.odcs.rules import rule_from
from lineagekit.quality.contracts.sections import Section, hint
from lineagekit.types.sql import parse_sql_type
from lineagekit.types.text import parse_our_type

API_VERSION = "v3.1.0"

_KEYS = (
    "name", "namespace", "version", "description", "owner", "tags", "strict", "schema", "primary_key",
    "freshness", "volume_bounds", "checks",
)  # fmt: skip
_OTHER_TOOLS_SCHEMA_KEYS = ("columns", "fields", "properties")
_FIELD_KEYS = (
    "name", "type", "required", "nullable", "description", "tags", "masks", "id", "unique", "allowed", "min",
    "max", "pattern", "min_length", "max_length", "references", "format", "timezone", "default",
    "fields", "items",
)  # fmt: skip
_TYPES = {
    **{name: type_ for name, type_ in LOGICAL_TYPES.items() if name not in ("map", "vector")},
    "float": FLOAT64,
    "any": ANY,
}
_LOGICAL_NAMES: dict[str, str] = {
    **{str(type_.family): name for name, type_ in _TYPES.items() if name != "any"},
    **dict.fromkeys(["float", "decimal"], "number"),
    **dict.fromkeys(["enum", "categorical"], "string"),
}
_OPTIONS: list[tuple[str, dict[str, str], dict[str, list[str]]]] = [
    # A kind of check, its argument for each of our keys, and the ODCS options for them by logical type.
    (
        "range",
        {"min": "min", "max": "max"},
        {n: ["minimum", "maximum"] for n in ("integer", "number", *TEMPORAL)},
    ),
    ("regex", {"pattern": "pattern"}, {"string": ["pattern"]}),
    (
        "length",
        {"min_length": "min", "max_length": "max"},
        {"string": ["minLength", "maxLength"], "array": ["minItems", "maxItems"]},
    ),
]
_PLAIN_REFERENCE = re.compile(r"[A-Za-z_]\w*\.[A-Za-z_]\w*", re.ASCII)


def as_odcs(short: Section) -> YamlMap:
    for key in _OTHER_TOOLS_SCHEMA_KEYS:
        if key in short:
            raise short.refusal(f"`{key}` is not a key here. Did you mean `schema`?", key)
    short.allow_only(_KEYS)
    name, namespace, owner = short.needed_text("name"), short.text("namespace"), short.text("owner")
    table = _mapping(short, name=name, logicalType="object", properties=_properties(short, "schema", None))
    columns = {element["name"]: element for element in table.get("properties", ())}
    for position, column in enumerate(short.texts("primary_key"), 1):
        if column not in columns:
            raise short.refusal(f"`{column}` is not in `schema`.{hint(column, columns)}", "primary_key")
        columns[column].update(primaryKey=True, primaryKeyPosition=position)
    if short.flag("strict"):
        _add_quality(table, _own_entry(short, {"strict": True}))
    _add_volume(short.section("volume_bounds"), table)
    names: set[str | None] = set()
    for check in short.sections("checks"):
        if "name" in check and check.text("name") in names:
            raise check.refusal(
                f"two rules of this table are called `{check.text('name')}`. Rename one.", "name"
            )
        names.add(check.text("name"))
        _add_check(check, table, columns)
    return _mapping(
        short,
        apiVersion=API_VERSION,
        kind="DataContract",
        id=f"{namespace}.{name}" if namespace else name,
        name=name,
        domain=namespace,
        version=short.text("version") or "1.0.0",
        status="active",
        description=(purpose := short.text("description")) and {"purpose": purpose},
        tags=list(short.texts("tags")),
        team=owner and {"members": [{"username": owner, "role": "Owner"}]},
        schema=[table],
        slaProperties=_latency(short, table, columns),
    )


def _mapping(source: Section, /, **values: Any) -> YamlMap:
    """The values that say something, on the line of `source` so that rules know where they were written."""
    mapping = YamlMap()
    mapping.update({key: value for key, value in values.items() if value not in (None, [], {})})
    if line := source.line():
        mapping.lines = dict.fromkeys(mapping, line)
    return mapping


def _own_entry(source: Section, implementation: Mapping[str, Any]) -> YamlMap:
    return _mapping(source, type="custom", engine=ENGINE, implementation=to_jsonable_python(implementation))


def _add_quality(element: YamlMap, entry: YamlMap) -> None:
    element.setdefault("quality", []).append(entry)


def _properties(parent: Section, key: str, column: str | None) -> list[YamlMap]:
    if isinstance(parent.get(key), Mapping):
        by_name = parent.section(key)
        fields = [(str(name), _field_under(by_name, name)) for name in by_name.values]
    else:
        fields = [(field.needed_text("name"), field) for field in parent.sections(key)]
    seen: set[str] = set()
    for name, field in fields:
        if name in seen:
            raise field.refusal(f"`{name}` is listed twice. Keep one.", "name")
        seen.add(name)
    keys = parent.texts("primary_key")
    return [_property(field, name, column or name, is_key=name in keys) for name, field in fields]


def _field_under(parent: Section, key: str) -> Section:
    """The mapping under `key`, where a lone word stands for its `type`."""
    if isinstance(parent.get(key), Mapping):
        return parent.section(key)
    field = YamlMap()
    field["type"] = parent.get(key)
    field.lines = {"type": line} if (line := parent.line(key)) else {}
    return Section(field, parent.file, f"{parent.path}.{key}")


def _property(field: Section, name: str | None, column: str, *, is_key: bool = False) -> YamlMap:
    field.allow_only(_FIELD_KEYS)
    type_, is_required = _type_of(field), is_key or field.flag("required")
    logical = _LOGICAL_NAMES.get(type_.family)
    size = next((word for word, sized in NUMBER_FORMATS.items() if sized == type_), None)
    is_exact = not size and type_ not in _TYPES.values()
    element = _mapping(
        field,
        id=field.text("id"),
        name=name,
        logicalType=logical,
        physicalType=str(type_) if is_exact else None,
        description=field.text("description"),
        required=not field.flag("nullable", default=not is_required) or None,
        unique=field.flag("unique") or None,
        tags=list(field.texts("tags")),
        logicalTypeOptions=_mapping(field, **{"format": size} | _time_options(field, logical)),
        **_nested(field, logical, column),
    )
    own = _mapping(
        field,
        required=None if is_required or name is None else False,
        type=str(type_) if is_exact else None,
        masks=list(field.texts("masks")),
        default=field.get("default"),
    )
    if own:
        _add_quality(element, _own_entry(field, own))
    _add_constraints(field, element, logical, column)
    return element


def _type_of(field: Section) -> DataType:
    text = field.text("type") or _implied_type(field)
    try:
        return _TYPES.get(text.lower()) or parse_our_type(text)
    except ValueError as error:
        raise field.refusal(f"`{text}` is not a type.{_type_hint(text)}", "type") from error


def _implied_type(field: Section) -> str:
    if "fields" in field:
        return "object"
    return "array" if "items" in field else "any"


def _type_hint(text: str) -> str:
    """People type the names that their warehouse uses, which do not look like ours."""
    meant = parse_sql_type(text)
    if meant is None or meant.family == "other":
        return hint(text, _TYPES)
    general = _LOGICAL_NAMES.get(meant.family, str(meant))
    return (
        f" Did you mean `{general}`?" if general == str(meant) else f" Did you mean `{general}` or `{meant}`?"
    )


def _time_options(field: Section, logical: str | None) -> dict[str, Any]:
    for key, types in (("format", TEMPORAL), ("timezone", ("timestamp",))):
        if key in field and logical not in types:
            raise field.refusal(f"`{key}` is for a {' or '.join(types)}. Set `type`, or remove it.", key)
    zone = zone_name(field, "timezone")
    if not is_readable(text := field.text("format"), logical or ""):
        cure = (
            "It needs an hour and a minute: hh:mm a."
            if logical == "time"
            else "It needs a year, a month and a day, and may have a time: dd/MM/yyyy HH:mm:ss."
        )
        raise field.refusal(f"`{text}` is not a format that can be read. {cure}", "format")
    spelt = {"format": text} if "format" in field else {}
    return spelt | ({"timezone": True, "defaultTimezone": zone} if zone else {})


def _nested(field: Section, logical: str | None, column: str) -> dict[str, Any]:
    for key, needed in (("fields", "object"), ("items", "array")):
        if key in field and logical != needed:
            raise field.refusal(f"`{key}` is for `type: {needed}`. Set the type, or remove it.", key)
    if "items" in field:
        return {"items": _property(_field_under(field, "items"), None, column)}
    return {"properties": _properties(field, "fields", column)}


def _add_constraints(field: Section, element: YamlMap, logical: str | None, column: str) -> None:
    """Each is tried as a rule first, so that a refusal names the key that the user wrote."""
    for kind, arguments, options_by_type in _OPTIONS:
        if given := [key for key in arguments if key in field]:
            check = {"kind": kind, **{arguments[key]: _argument(field, key, logical) for key in given}}
            rule_from({**check, "column": column}, field, given[0])
            if options := options_by_type.get(logical or ""):
                said = dict(zip(options, map(check.get, arguments.values()), strict=True))
                earlier = element.get("logicalTypeOptions", {})
                element["logicalTypeOptions"] = _mapping(field, **earlier, **said)
            else:
                _add_quality(element, _own_entry(field, check))
    if "allowed" in field:
        rule_from({"kind": "values_in", "column": column, "allowed": field.get("allowed")}, field, "allowed")
        valid = {"validValues": field.items("allowed")}
        _add_quality(element, _mapping(field, metric="invalidValues", arguments=valid, mustBe=0))
    if target := field.text("references"):
        dataset, _, key = target.rpartition(".")
        if not dataset:
            raise field.refusal(f"`{target}` names no table. Write it as table.column.", "references")
        if _PLAIN_REFERENCE.fullmatch(target):
            element["relationships"] = [_mapping(field, to=target)]
        else:
            link = {"kind": "foreign_key", "dataset": dataset, "references": [key]}
            _add_quality(element, _own_entry(field, link))


def _argument(field: Section, key: str, logical: str | None) -> Any:
    if key.endswith("_length") or (key != "pattern" and logical in ("integer", "number")):
        return field.number(key)
    if logical in TEMPORAL and not isinstance(field.get(key), str):
        raise field.refusal(f"this must be a {logical} in ISO 8601, such as 2024-01-31 or 08:00.", key)
    return field.get(key)


def _add_volume(bounds: Section, table: YamlMap) -> None:
    bounds.allow_only(("min_rows", "max_rows"))
    least, most = bounds.number("min_rows"), bounds.number("max_rows")
    if least is not None or most is not None:
        rule_from({"kind": "row_count", "min": least, "max": most}, bounds)
    # Readers of ODCS disagree on whether `mustBeBetween` includes its ends, so each end is a rule.
    for key, operator in (("min_rows", "mustBeGreaterOrEqualTo"), ("max_rows", "mustBeLessOrEqualTo")):
        if key in bounds:
            _add_quality(
                table, _mapping(bounds, name=key, metric="rowCount", **{operator: bounds.number(key)})
            )


def _add_check(check: Section, table: YamlMap, columns: Mapping[str, YamlMap]) -> None:
    rule = rule_from(check.values, check)
    metric = _metric(rule) if set(rule.columns) <= columns.keys() else None
    if metric is None:
        _add_quality(table, _own_entry(check, check.values))
        return
    limit = rule.tolerance
    allowance = (
        {"mustBeLessOrEqualTo": round(limit.rel * 100, 13), "unit": "percent"}
        if limit and limit.rel
        else {"mustBeLessOrEqualTo": limit.abs}
        if limit and limit.abs
        else {"mustBe": 0}
    )
    severity = "warning" if rule.severity == "warn" else "error"
    entry = _mapping(check, name=check.text("name"), **metric, **allowance, severity=severity)
    _add_quality(columns[rule.columns[0]] if len(rule.columns) == 1 else table, entry)


def _metric(rule: Rule) -> dict[str, Any] | None:
    """The ODCS metric that counts the same rows as `rule`, if there is one."""
    if rule.severity not in ("fail", "warn") or rule.nulls == "fail" or rule.details:
        return None
    match rule.kind, len(rule.columns), list(rule.params):
        case "not_null", 1, []:
            return {"metric": "nullValues"}
        case "unique", count, []:
            return {
                "metric": "duplicateValues",
                "arguments": {"properties": list(rule.columns)} if count > 1 else {},
            }
        case "values_in", _, ["allowed"]:
            return {"metric": "invalidValues", "arguments": {"validValues": rule.params["allowed"]}}
        case "regex", _, ["pattern"]:
            return {"metric": "invalidValues", "arguments": dict(rule.params)}
    return None


def _latency(short: Section, table: YamlMap, columns: Mapping[str, YamlMap]) -> list[YamlMap]:
    if "freshness" not in short:
        return []
    is_mapping = isinstance(short.get("freshness"), Mapping)
    source = short.section("freshness") if is_mapping else short
    check = {"kind": "freshness", **(source.values if is_mapping else {"max_age": short.get("freshness")})}
    rule = rule_from(check, source, None if is_mapping else "freshness")
    age = re.fullmatch(r"(\d+) ?([smhdw])", str(rule.params["max_age"]))
    is_plain = check.keys() <= {"kind", "column", "max_age"} and all(
        column in columns and column.isidentifier() for column in rule.columns
    )
    if not age or not is_plain:
        _add_quality(table, _own_entry(source, check))
        return []
    element = ".".join([table["name"], *rule.columns]) if rule.columns else None
    return [_mapping(source, property="latency", value=int(age[1]), unit=age[2], element=element)]
