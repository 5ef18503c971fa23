"""Column types, to and from OpenMetadata's."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from lineagekit.export.catalogs.openmetadata.addresses import original_name, stored_name
from lineagekit.model.types import ANY, DataType

Json = dict[str, Any]

_INTEGERS = {8: "TINYINT", 16: "SMALLINT", 32: "INT", 64: "BIGINT", 128: "LARGEINT", 256: "LARGEINT"}
_BY_FAMILY = {
    "null": "NULL",
    "boolean": "BOOLEAN",
    "decimal": "DECIMAL",
    "number": "NUMBER",
    "string": "STRING",
    "binary": "BYTES",
    "categorical": "STRING",
    "enum": "ENUM",
    "json": "JSON",
    "date": "DATE",
    "time": "TIME",
    "duration": "INTERVAL",
    "list": "ARRAY",
    "struct": "STRUCT",
    "map": "MAP",
}
_CATALOG_TYPES = {
    "boolean": "BOOLEAN",
    "int8": "TINYINT BYTEINT",
    "int16": "SMALLINT YEAR",
    "int32": "INT",
    "int64": "BIGINT LONG",
    "int128": "LARGEINT",
    "uint64": "UINT",
    "float32": "FLOAT",
    "float64": "DOUBLE",
    "decimal": "DECIMAL NUMERIC MONEY",
    "number": "NUMBER",
    "string": "STRING TEXT MEDIUMTEXT NTEXT CLOB VARCHAR ENUM UUID XML INET CIDR MACADDR IPV4 IPV6",
    "char": "CHAR",
    "binary": "BYTES VARBINARY BYTEA BLOB MEDIUMBLOB LONGBLOB IMAGE",
    "fixed_binary": "BINARY",
    "json": "JSON VARIANT SUPER",
    "date": "DATE",
    "time": "TIME",
    "timestamp": "TIMESTAMP DATETIME",
    "timestamp(UTC)": "TIMESTAMPZ",
    "duration": "INTERVAL",
    "list": "ARRAY",
    "struct": "STRUCT RECORD",
    "map": "MAP",
}
_OUR_TYPES = {word: DataType.parse(ours) for ours, words in _CATALOG_TYPES.items() for word in words.split()}


def column_body(name: str, type_: DataType | None, description: str | None = None) -> Json:
    """A column as the server accepts it, with all that it demands beside each `dataType`."""
    type_ = type_ or ANY
    body: Json = {"name": stored_name(name), "dataType": _data_type(type_)}
    if type_.family != "any":
        body["dataTypeDisplay"] = _display(type_)
    body |= _sizes(type_)
    body |= _members(type_)
    if description:
        body["description"] = description
    return body


def _sizes(type_: DataType) -> Json:
    sizes: Json = {}
    if type_.length and type_.family in ("string", "binary"):
        sizes["dataLength"] = type_.length
    if type_.precision:
        sizes["precision"] = type_.precision
        if type_.scale is not None and 0 <= type_.scale <= type_.precision:
            sizes["scale"] = type_.scale
    return sizes


def _members(type_: DataType) -> Json:
    """The members of a list's structs are the children of the list itself."""
    nested: Json = {}
    if type_.family == "list":
        type_ = _element(type_)
        nested["arrayDataType"] = _data_type(type_)
    if type_.family == "struct":
        members = type_.members.items() if type_.items else ()
        nested["children"] = [column_body(member, inner) for member, inner in members if member]
    return nested


def type_of(column: Mapping[str, Any]) -> DataType:
    """The type of a column that the catalog holds; `any` where it has no counterpart."""
    type_ = _OUR_TYPES.get(column["dataType"], ANY)
    if type_.family == "list":
        element = type_of({**column, "dataType": column.get("arrayDataType"), "arrayDataType": None})
        return type_ if element == ANY else replace(type_, items=(element,))
    if type_.family == "struct":
        children = column.get("children") or []
        names = tuple(original_name(child["name"]) for child in children)
        return replace(type_, names=names, items=tuple(map(type_of, children)))
    if type_.family in ("decimal", "number") and column.get("precision"):
        return DataType("decimal", precision=column["precision"], scale=column.get("scale") or 0)
    # Connectors send a length of 1 where the database has none, because the server demands one.
    if column["dataType"] in ("CHAR", "VARCHAR", "BINARY", "VARBINARY") and column.get("dataLength", 0) > 1:
        return replace(type_, length=column["dataLength"])
    return type_


def _data_type(type_: DataType) -> str:
    match type_.family:
        case "integer":
            return "UINT" if type_.unsigned else _INTEGERS[type_.bits or 64]
        case "float":
            return "FLOAT" if type_.bits in (16, 32) else "DOUBLE"
        case "timestamp":
            return "TIMESTAMPZ" if type_.timezone else "TIMESTAMP"
        case "string" if type_.length:
            return "CHAR" if type_.padded else "VARCHAR"
        case "binary" if type_.length:
            return "BINARY" if type_.padded else "VARBINARY"
    return _BY_FAMILY.get(type_.family, "UNKNOWN")


def _element(type_: DataType) -> DataType:
    return type_.items[0] if type_.items else ANY


def _display(type_: DataType) -> str:
    """Our spelling, but beginning as old servers demand for arrays and structs."""
    if type_.family == "list":
        return f"array<{_element(type_)}>"
    if type_.family == "struct" and not type_.items:
        return "struct<>"
    return type_.names[0] if type_.family == "other" and type_.names else str(type_)
