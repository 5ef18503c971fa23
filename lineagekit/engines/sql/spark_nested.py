"""Casts of lists, maps, structs and JSON text as Spark SQL, on top of the scalar casts."""

from collections.abc import Iterator

from lineagekit.engines.cast_formats import Formats, format_of_member, format_of_value
from lineagekit.engines.cast_rules import (
    JSON_BRACKETS,
    JSON_CONTENT,
    JSON_KEY,
    JSON_LEAF,
    JSON_STRING,
    JSON_VALUE,
    MAX_JSON_NESTING,
    WHOLE_NUMBER,
    Loss,
    blank_text,
    can_lose_digits,
    excess_digits,
    json_shape,
    match_name,
    reads_json,
    rounding_witness,
)
from lineagekit.engines.sql.casts import cast_text
from lineagekit.engines.sql.dialects.spark import SPARK
from lineagekit.model.types import DataType
from lineagekit.types.properties import NESTED_FAMILIES, TEXT_FAMILIES, element_of

_SPACES = " \t\r\n"
_STANDARD_JSON = "MAP('allowSingleQuotes', 'false', 'allowNonNumericNumbers', 'false')"


def spark_cast(sql: str, source: DataType, target: DataType, formats: Formats = None) -> str:
    if target.family not in NESTED_FAMILIES or source.family == "null" or source == target:
        return cast_text(sql, source, target, SPARK, format_of_value(formats))
    sql, source = _opened(sql, source, target)
    if target.family == "struct":
        members = {
            name: spark_cast(part, found, wanted, format_of_member(formats, name))
            for name, part, found, wanted in _members(source, target)
        }
        return _with_part(sql, struct_unless_null("__part", members))
    item = spark_cast("__part", element_of(source), element_of(target), formats)
    items = f"TRANSFORM({sql}, __part -> {item})"
    if target.family == "map":
        keys = "ARRAY_DISTINCT(ARRAY_COMPACT(__part.key))"
        return _with_part(items, f"MAP_FROM_ENTRIES(CASE WHEN SIZE({keys}) = SIZE(__part) THEN __part END)")
    return items if target.length is None else f"CASE WHEN SIZE({sql}) = {target.length} THEN {items} END"


def spark_is_bad(sql: str, source: DataType, target: DataType, formats: Formats, counted: Loss) -> str:
    """Whether the cast loses the value or any part of it, in a way that is `counted`."""
    if source == target or source.family == "null":
        return "FALSE"
    result = spark_cast(sql, source, target, formats)
    tests = [f"({result}) IS NULL" if Loss.VALUE in counted else "FALSE"]
    if target.family in NESTED_FAMILIES:
        tests.append(_has_bad_part(sql, source, target, formats, counted))
    elif Loss.DIGITS in counted and can_lose_digits(source, target):
        tests.append(_loses_digits(f"CAST({sql} AS STRING)", result))
    if Loss.ROUNDING in counted and (witness := rounding_witness(source, target)):
        before, after = (
            spark_cast(sql, source, witness, formats),
            spark_cast(f"({result})", target, witness),
        )
        tests.append(f"NOT (({before}) <=> ({after}))")
    if Loss.ROUNDING in counted and (pattern := excess_digits(source, target)):
        tests.append(f"{sql} RLIKE {SPARK.whole(pattern)}")
    has_value = f"{sql} IS NOT NULL"
    if Loss.BLANK not in counted and source.family in TEXT_FAMILIES:
        has_value += f" AND NOT {sql} RLIKE {SPARK.whole(blank_text(target))}"
    elif Loss.BLANK not in counted and source.family == "float":
        has_value += f" AND NOT ISNAN({sql})"
    return f"({has_value} AND COALESCE({' OR '.join(tests)}, FALSE))"


def _loses_digits(text: str, number: str) -> str:
    """A float reaches a decimal through its shortest digits, so its value is put together from integers."""
    digits = SPARK.extract(text, f"^{WHOLE_NUMBER}$")
    written = f"TRY_CAST({digits} AS DECIMAL(38, 0))"
    pieces = (
        (f"__bound / {2**64}D", 2**64),
        (f"__bound % {2**64}D / {2**32}D", 2**32),
        (f"__bound % {2**32}D", 1),
    )
    value = " + ".join(f"CAST({piece} AS BIGINT) * {weight}BD" for piece, weight in pieces)
    held = f"TRANSFORM(ARRAY(CAST({number} AS DOUBLE)), __bound -> {value})[0]"
    return f"IF({written} IS NULL, {digits} IS NOT NULL, {written} <> {held})"


def spark_has_deep_json(sql: str, source: DataType, target: DataType) -> str:
    """For a cast that `reads_json`: whether some of that JSON is nested too deeply to be read."""
    if source.family in TEXT_FAMILIES:
        brackets = SPARK.replaced(sql, _possessive(JSON_CONTENT))
        for _ in range(MAX_JSON_NESTING):
            brackets = SPARK.replaced(brackets, JSON_LEAF)
        return SPARK.matches.format(brackets, SPARK.literal(JSON_LEAF))
    sql, source = _opened(sql, source, target)
    if target.family != "struct":
        element = spark_has_deep_json("__part", element_of(source), element_of(target))
        return f"EXISTS({sql}, __part -> {element})"
    members = [
        spark_has_deep_json(part, found, wanted)
        for _, part, found, wanted in _members(source, target)
        if reads_json(found, wanted)
    ]
    return _with_part(sql, " OR ".join(members))


def struct_unless_null(parent: str, members: dict[str, str]) -> str:
    arguments = ", ".join(f"{SPARK.literal(name)}, {sql}" for name, sql in members.items())
    return f"CASE WHEN {parent} IS NOT NULL THEN NAMED_STRUCT({arguments}) END"


def _has_bad_part(sql: str, source: DataType, target: DataType, formats: Formats, counted: Loss) -> str:
    sql, source = _opened(sql, source, target)
    if target.family != "struct":
        element = spark_is_bad("__part", element_of(source), element_of(target), formats, counted)
        return f"EXISTS({sql}, __part -> {element})"
    members = [
        spark_is_bad(part, found, wanted, format_of_member(formats, name), counted)
        for name, part, found, wanted in _members(source, target)
    ]
    return _with_part(sql, " OR ".join(members))


def _with_part(sql: str, body: str) -> str:
    return f"TRANSFORM(ARRAY({sql}), __part -> {body})[0]"


def _members(source: DataType, target: DataType) -> Iterator[tuple[str, str, DataType, DataType]]:
    for name, wanted in target.members.items():
        found = match_name(name, list(source.names), list(target.names))
        if found is None:
            yield name, "NULL", DataType("null"), wanted
        else:
            yield name, f"__part.{SPARK.identifier(found)}", source.members[found], wanted


def _opened(sql: str, source: DataType, target: DataType) -> tuple[str, DataType]:
    """`sql` as an array or a struct whose parts can be reached."""
    if source.family not in TEXT_FAMILIES:
        return f"MAP_ENTRIES({sql})" if source.family == "map" else sql, source
    shape = json_shape(target)
    if target.family == "list":
        return (
            f"TRANSFORM({_tokens(sql, 'ARRAY<STRING>', JSON_VALUE)}, __part -> {_as_text('__part')})",
            shape,
        )
    key = _as_text(SPARK.extract("__part", _possessive(f"^({JSON_STRING})")))
    value = _as_text(SPARK.replaced("__part", _possessive(f"^{JSON_KEY}")))
    pairs = _tokens(sql, "MAP<STRING, STRING>", JSON_KEY + JSON_VALUE)
    entries = f"TRANSFORM({pairs}, __part -> NAMED_STRUCT('key', {key}, 'value', {value}))"
    if target.family == "map":
        return entries, shape
    return _with_part(entries, _json_struct(target.names)), shape


def _tokens(sql: str, schema: str, token: str) -> str:
    """The parts of JSON text as written. `FROM_JSON` only validates: it reads each number as a float."""
    opening = "[" if schema.startswith("ARRAY") else "{"
    whole = SPARK.matching("__part", _possessive(JSON_BRACKETS))
    is_valid = (
        f"LEFT(__part, 1) = '{opening}' AND FROM_JSON({whole}, '{schema}', {_STANDARD_JSON}) IS NOT NULL"
    )
    parts = f"REGEXP_EXTRACT_ALL(SUBSTRING(__part, 2), {SPARK.literal(_possessive(token))}, 0)"
    return _with_part(f"BTRIM({sql}, {SPARK.literal(_SPACES)})", f"CASE WHEN {is_valid} THEN {parts} END")


def _as_text(token: str) -> str:
    unquoted = f"FROM_JSON('[' || {token} || ']', 'ARRAY<STRING>')[0]"
    return f"CASE WHEN LEFT({token}, 1) = '\"' THEN {unquoted} WHEN {token} <> 'null' THEN {token} END"


def _possessive(pattern: str) -> str:
    """Java spends stack on each turn of a group that may backtrack, and long text would overflow it."""
    return pattern.replace(")*", ")*+")


def _json_struct(names: tuple[str, ...]) -> str:
    """Null where a member could be any of several keys, as `id` could be `ID` or `Id`."""
    found = {name: _candidates(name) for name in names}
    are_clear = " AND ".join(f"SIZE({entries}) < 2" for entries in found.values())
    members = {name: f"GET({entries}, 0).value" for name, entries in found.items()}
    return f"CASE WHEN {are_clear} THEN {struct_unless_null('__part', members)} END"


def _candidates(name: str) -> str:
    """The entries of the key `name`, else of those that differ in letter case."""
    similar = f"FILTER(__part, __entry -> LOWER(__entry.key) = {SPARK.literal(name.lower())})"
    exact = f"FILTER(__part, __entry -> __entry.key = {SPARK.literal(name)})"
    return f"IF(SIZE({exact}) > 0, {exact}, {similar})"
