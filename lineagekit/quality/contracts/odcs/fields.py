"""An ODCS property as a field: its type, its members, and what only lineagekit can say of it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from zoneinfo import ZoneInfoNotFoundError

from lineagekit.model.io.yaml_files import parse_yaml
from lineagekit.model.quality.contracts import ELEMENT, ContractField
from lineagekit.model.quality.schema_breaches import TEMPORAL
from lineagekit.model.types import ANY, BOOLEAN, DATE, STRING, DataType
from lineagekit.model.zones import zone_named
from lineagekit.quality.contracts.odcs.servers import Dialects, server_type
from lineagekit.quality.contracts.sections import Section
from lineagekit.types.text import parse_our_type, parse_type

ENGINE = "lineagekit"
LOGICAL_TYPES = {
    "string": STRING,
    "integer": DataType("integer"),
    "number": DataType("number"),
    "boolean": BOOLEAN,
    "date": DATE,
    "timestamp": DataType("timestamp"),
    "time": DataType("time"),
    "object": DataType("struct"),
    "array": DataType("list"),
    "map": DataType("map"),
    "vector": DataType("list", items=(DataType("number"),)),
}
NUMBER_FORMATS = {
    **{f"i{bits}": DataType("integer", bits) for bits in (8, 16, 32, 64, 128)},
    **{f"u{bits}": DataType("integer", bits, unsigned=True) for bits in (8, 16, 32, 64, 128)},
    **{f"f{bits}": DataType("float", bits) for bits in (32, 64)},
}
_GUARDING = (
    "logicalType", "logicalTypeOptions", "required", "unique", "primaryKey", "quality", "properties", "items",
    "relationships", "classification",
)  # fmt: skip


def stored_name(element: Section) -> str:
    """What the data calls a table or a column."""
    name = element.needed_text("name")
    return element.text("physicalName") or name


def additions(element: Section) -> Section:
    """What `engine: lineagekit` entries say of the element itself, as opposed to the checks they carry."""
    for entry in element.sections("quality"):
        if entry.text("engine") == ENGINE and "kind" not in (found := implementation_of(entry)):
            return found
    return Section({})


def implementation_of(entry: Section) -> Section:
    """ODCS lets an `implementation` be a mapping, or text that holds one."""
    said = entry.values.get("implementation")
    if isinstance(said, str):
        said = parse_yaml(said, entry.where("implementation"))
    if not isinstance(said, Mapping):
        raise entry.refusal("give a check here, such as {kind: expr, expr: a <= b}.", "implementation")
    return Section(said, entry.file, entry.path_to("implementation"))


def read_fields(parent: Section, dialects: Dialects) -> tuple[ContractField, ...]:
    fields: dict[str, ContractField] = {}
    for element in parent.sections("properties"):
        if (name := stored_name(element)) in fields:
            raise element.refusal(f"`{name}` is listed twice. Keep one.", "name")
        fields[name] = _read_field(element, name, dialects)
    return tuple(fields.values())


def member_elements(element: Section) -> Iterator[tuple[str, Section]]:
    yield from ((stored_name(member), member) for member in element.sections("properties"))
    if "items" in element:
        yield ELEMENT, element.section("items")


def _read_field(element: Section, name: str, dialects: Dialects) -> ContractField:
    element.refuse_slips(_GUARDING)
    added, options = additions(element), element.section("logicalTypeOptions")
    added.allow_only(("kind", "required", "masks", "default", "type"))
    members = _members(element, dialects)
    physical = _physical_type(element)
    type_ = exact_type(added, "type") if "type" in added else _logical_type(element, physical, members)
    return ContractField(
        name,
        type_,
        required=added.flag("required", default=True),
        nullable=not (element.flag("required") or element.flag("primaryKey")),
        description=element.text("description"),
        tags=tuple(dict.fromkeys([*element.texts("tags"), *element.texts("classification")])),
        masks=added.texts("masks"),
        id=element.text("id"),
        physical_type=physical,
        format=options.text("format") if type_.family in TEMPORAL else None,
        timezone=zone_name(options, "defaultTimezone"),
        default=added.get("default"),
        members=members,
        line=element.line(),
        server_type=None if "type" in added else server_type(element.text("physicalType"), dialects),
    )


def _members(element: Section, dialects: Dialects) -> tuple[ContractField, ...]:
    if "items" in element:
        return (_read_field(element.section("items"), ELEMENT, dialects),)
    listed = {member.name: member for member in read_fields(element, dialects)}
    for name in required_members(element):
        listed[name] = replace(listed.get(name) or ContractField(name), required=True, nullable=False)
    return tuple(listed.values())


def required_members(element: Section) -> list[str]:
    stored = {member.text("name"): stored_name(member) for member in element.sections("properties")}
    return [stored.get(name, name) for name in element.section("logicalTypeOptions").texts("required")]


def _physical_type(element: Section) -> DataType | None:
    text = element.text("physicalType")
    return parse_type(text) if text else None


def _logical_type(
    element: Section, physical: DataType | None, members: tuple[ContractField, ...]
) -> DataType:
    options = element.section("logicalTypeOptions")
    logical = element.choice("logicalType", LOGICAL_TYPES) or _implied_type(element, members)
    type_ = LOGICAL_TYPES[logical] if logical else ANY
    if logical == "date" and physical and physical.family in TEMPORAL:
        # Version 3.0 has one logical type for dates, times and timestamps.
        type_ = DataType(physical.family)
    if type_.is_numeric and (size := options.choice("format", NUMBER_FORMATS)):
        return NUMBER_FORMATS[size]
    if type_.family == "timestamp" and options.flag("timezone"):
        return replace(type_, timezone=zone_name(options, "defaultTimezone") or "UTC")
    return _with_parts(type_, logical, element, members)


def _implied_type(element: Section, members: tuple[ContractField, ...]) -> str | None:
    if "items" in element:
        return "array"
    return "object" if members else None


def _with_parts(
    type_: DataType, logical: str | None, element: Section, members: tuple[ContractField, ...]
) -> DataType:
    if logical == "map" and "map" in element:
        parts = (_read_field(element.section("map").section(part), part, ()) for part in ("key", "value"))
        return replace(type_, items=tuple(part.type for part in parts))
    if type_.family == "list" and "items" in element:
        return replace(type_, items=(members[0].type,))
    if type_.family == "struct" and "properties" in element:
        return replace(type_, items=tuple(m.type for m in members), names=tuple(m.name for m in members))
    return type_


def exact_type(section: Section, key: str) -> DataType:
    try:
        return parse_our_type(section.needed_text(key))
    except ValueError as error:
        raise section.refusal(f"{error}.", key) from error


def zone_name(section: Section, key: str) -> str | None:
    name = section.text(key)
    try:
        return str(zone_named(name)).replace("Etc/UTC", "UTC") if name else None
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise section.refusal(
            f"`{name}` is not a time zone. Use a name such as Europe/Paris.", key
        ) from error
