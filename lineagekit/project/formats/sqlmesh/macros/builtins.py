"""SQLMesh's macros that write SQL from their arguments. Each function has its macro's own parameters."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from lineagekit.model.build.catalog import Field
from lineagekit.model.names import TableName
from lineagekit.project.formats.sqlmesh.macros.conditions import CannotExpand, value_of
from lineagekit.project.formats.sqlmesh.names import table_name
from lineagekit.project.formats.sqlmesh.tokens import (
    Tokens,
    content_of,
    identifier,
    is_false,
    is_true,
    items_of,
    quoted,
    string,
    text_of,
)
from lineagekit.sql.dialects import Dialect

_MILES_ACROSS_THE_EARTH = 7922
_KILOMETRES_IN_A_MILE = 1.60934


class Surroundings(NamedTuple):
    dialect: Dialect
    model: TableName
    fields_of: Callable[[TableName], Sequence[Field] | None]
    """None unless all of a table's columns are known."""


def _star(
    around: Surroundings,
    relation: Tokens,
    alias: Tokens = (),
    exclude: Tokens = (),
    prefix: Tokens = (),
    suffix: Tokens = (),
    quote_identifiers: Tokens = (),
    except_: Tokens = (),
) -> str:
    table = text_of(alias) or identifier(table_name(relation)[-1].text, around.dialect)
    left_out = [item[-1].content for item in items_of(exclude or except_)]
    before, after = content_of(prefix), content_of(suffix)
    fields = around.fields_of(table_name(relation))
    if fields is None:
        if before or after:
            raise CannotExpand(f"renames the columns of {text_of(relation)}, which are not known")
        listed = ", ".join(identifier(name, around.dialect) for name in left_out)
        return f"{table}.* EXCEPT ({listed})" if left_out else f"{table}.*"
    kept = [field for field in fields if field.name.lower() not in map(str.lower, left_out)]
    return ", ".join(
        f"{table}.{_column(field, around.dialect)} AS {_column(field, around.dialect, before, after)}"
        for field in kept
    )


def _column(field: Field, dialect: Dialect, prefix: str = "", suffix: str = "") -> str:
    name = prefix + field.name + suffix
    has_case = (field.key or "").startswith('"')
    return quoted(name, dialect) if has_case else identifier(name, dialect)


def _union(around: Surroundings, *arguments: Tokens) -> str:
    tables, is_wanted, kind = list(arguments), True, "ALL"
    if not _is_table_or_text(tables[0]):
        is_wanted = bool(value_of(tables.pop(0), around.dialect))
    if tables[0][0].kind == "string":
        kind = content_of(tables.pop(0)).upper()
    known = [around.fields_of(table_name(table)) for table in tables]
    if None in known:
        raise CannotExpand("takes the columns that its tables share, and not all of those are known")
    first, *others = ({field.name.lower(): field for field in fields or ()} for fields in known)
    shared = [key for key in first if all(_is_alike(first[key], other.get(key)) for other in others)]
    selects = [
        f"SELECT {', '.join(_column(fields[key], around.dialect) for key in shared)} FROM {text_of(table)}"
        for table, fields in zip(tables, [first, *others], strict=True)
    ]
    return f" UNION {kind} ".join(selects if is_wanted else selects[:1])


def _is_table_or_text(tokens: Tokens) -> bool:
    is_name = all(token.kind != "mark" or token.text in ".-" for token in tokens) and not is_true(tokens)
    return is_name and not is_false(tokens) and not any(token.gap for token in tokens[1:])


def _is_alike(field: Field, other: Field | None) -> bool:
    """SQLMesh leaves out a column whose type differs between the tables."""
    if other is None:
        return False
    families = {each.type.family for each in (field, other) if each.type and not each.type_guessed}
    return len(families - {"null"}) < 2


def _surrogate_key(around: Surroundings, *fields: Tokens, hash_function: Tokens = ()) -> str:
    texts = [f"COALESCE(CAST({text_of(field)} AS TEXT), '_sqlmesh_surrogate_key_null_')" for field in fields]
    parts = ", '|', ".join(texts)
    return f"{content_of(hash_function) or 'MD5'}(CONCAT({parts}))"


def _safe_sum(sign: str, around: Surroundings, *fields: Tokens) -> str:
    all_null = " AND ".join(f"{_operand(field)} IS NULL" for field in fields)
    total = f" {sign} ".join(f"COALESCE({text_of(field)}, 0)" for field in fields)
    return f"CASE WHEN {all_null} THEN NULL ELSE {total} END"


def _safe_div(around: Surroundings, numerator: Tokens, denominator: Tokens) -> str:
    return f"{_operand(numerator)} / NULLIF({text_of(denominator)}, 0)"


def _operand(tokens: Tokens) -> str:
    is_name = all(token.symbol == "." for token in tokens[1::2])
    return text_of(tokens) if is_name else f"({text_of(tokens)})"


def _connected(word: str, around: Surroundings, *conditions: Tokens) -> str:
    given = [_operand(condition) for condition in conditions if text_of(condition).upper() != "NULL"]
    return f" {word} ".join(given) or "TRUE"


def _haversine_distance(
    around: Surroundings, lat1: Tokens, lon1: Tokens, lat2: Tokens, lon2: Tokens, unit: Tokens = ()
) -> str:
    def haversine(start: Tokens, end: Tokens) -> str:
        return f"POWER(SIN(RADIANS(({_operand(end)} - {_operand(start)}) / 2)), 2)"

    cosines = f"COS(RADIANS({text_of(lat1)})) * COS(RADIANS({text_of(lat2)}))"
    angle = f"ASIN(SQRT({haversine(lat1, lat2)} + {cosines} * {haversine(lon1, lon2)}))"
    return (
        f"{_MILES_ACROSS_THE_EARTH} * {angle} * {_KILOMETRES_IN_A_MILE if content_of(unit) == 'km' else 1.0}"
    )


def _pivot(
    around: Surroundings,
    column: Tokens,
    values: Tokens,
    alias: Tokens = (),
    agg: Tokens = (),
    cmp: Tokens = (),
    prefix: Tokens = (),
    suffix: Tokens = (),
    then_value: Tokens = (),
    else_value: Tokens = (),
    quote: Tokens = (),
    distinct: Tokens = (),
) -> str:
    opening = f"{content_of(agg) or 'SUM'}({'DISTINCT ' if is_true(distinct) else ''}"
    outcomes = f"THEN {text_of(then_value) or 1} ELSE {text_of(else_value) or 0} END"
    spelt = identifier if is_false(quote) else quoted
    items = []
    for value in items_of(values):
        test = f"{text_of(column)} {content_of(cmp) or '='} {text_of(value)}"
        name = spelt(content_of(prefix) + content_of(value) + content_of(suffix), around.dialect)
        items.append(f"{opening}CASE WHEN {test} {outcomes})" + ("" if is_false(alias) else f" AS {name}"))
    return ", ".join(items)


def _deduplicate(around: Surroundings, relation: Tokens, partition_by: Tokens, order_by: Tokens) -> str:
    keys = ", ".join(map(text_of, items_of(partition_by)))
    order = ", ".join(map(content_of, items_of(order_by)))
    is_first = f"ROW_NUMBER() OVER (PARTITION BY {keys} ORDER BY {order}) = 1"
    return f"SELECT * FROM {text_of(relation)} QUALIFY {is_first}"


def _date_spine(around: Surroundings, datepart: Tokens, start_date: Tokens, end_date: Tokens) -> str:
    part = content_of(datepart).lower()
    ends = ", ".join(f"CAST({text_of(end)} AS DATE)" for end in (start_date, end_date))
    dates = f"GENERATE_SERIES({ends}, INTERVAL '1' {part})"
    return f"SELECT date_{part} FROM UNNEST({dates}) AS _exploded(date_{part})"


def _resolve_template(around: Surroundings, template: Tokens, mode: Tokens = ()) -> str:
    text, parts = content_of(template), ["", "", *(part.text for part in around.model)][-3:]
    for name, part in zip(("catalog", "schema", "table"), parts, strict=True):
        text = text.replace(f"@{{{name}_name}}", part)
    return text.lstrip(".") if content_of(mode).lower() == "table" else string(text, around.dialect)


BUILTINS: dict[str, Callable[..., str]] = {
    "star": _star,
    "union": _union,
    "generate_surrogate_key": _surrogate_key,
    "safe_add": partial(_safe_sum, "+"),
    "safe_sub": partial(_safe_sum, "-"),
    "safe_div": _safe_div,
    "and": partial(_connected, "AND"),
    "or": partial(_connected, "OR"),
    "haversine_distance": _haversine_distance,
    "pivot": _pivot,
    "deduplicate": _deduplicate,
    "date_spine": _date_spine,
    "resolve_template": _resolve_template,
    "insert_seed": lambda around: "",
}
READ_THEIR_ARGUMENTS = ("star", "union", "pivot")
"""These make names of their arguments, whereas the others only pass them on."""
