"""Casts as Polars expressions. A bad value becomes null, and `is_bad` says where."""

from collections.abc import Callable, Iterator

import polars as pl

from lineagekit.engines.cast_formats import Formats, format_of_member, format_of_value
from lineagekit.engines.cast_rules import (
    FALSE_WORDS,
    SIGNIFICAND_BITS,
    TRUE_WORDS,
    WHOLE_NUMBER,
    Loss,
    blank_text,
    can_lose_digits,
    excess_digits,
    json_shape,
    match_name,
    reads_json,
    require_cast,
    rounding_witness,
)
from lineagekit.engines.polars import temporal
from lineagekit.engines.polars.json import is_too_deep, naming, read_json
from lineagekit.model.types import STRING, DataType
from lineagekit.types.errors import CastError
from lineagekit.types.polars import to_polars_type
from lineagekit.types.properties import NESTED_FAMILIES, TEXT_FAMILIES, decimal_size, element_of

# Polars 1 divides a decimal's digits by a power of ten, which can miss the nearest float.
_DECIMALS_REACH_NEAREST_FLOAT = not pl.__version__.startswith("1.")
_EXACT_FLOAT_DIGITS = 15
_WITH_EXPONENT = r"^([+-]?\d*5\d*)\.?(\d*)([eE].*)|^([+-]?\d*)\.(\d*5\d*)([eE].*)"
_NUDGED = "${1}${4}.${2}${5}" + "0" * 40 + "1${3}${6}"
_UTF8 = (
    "^(?:[0-7].|(?:c[2-9a-f]|d.)[89ab].|(?:e0[ab]|ed[89]|e[1-9abcef][89ab]).[89ab].|"
    "(?:f0[9ab]|f[1-3][89ab]|f48).[89ab].[89ab].)*$"
)


def cast_expression(expr: pl.Expr, source: DataType, target: DataType, formats: Formats = None) -> pl.Expr:
    """`expr`, of type `source`, as `target`. A bad value becomes null."""
    if source == target or target.family in ("any", "null"):
        return expr
    require_cast(source, target)
    if source.family == "null":
        return expr.cast(polars_type(target))
    if source.family in TEXT_FAMILIES:
        expr, source = expr.cast(pl.String) if source.family != "string" else expr, STRING
    match target.family:
        case "date":
            return temporal.to_date(expr, source, format_of_value(formats))
        case "timestamp":
            return temporal.to_timestamp(expr, source, target, format_of_value(formats))
        case "time":
            return temporal.to_time(expr, format_of_value(formats)) if source == STRING else expr
        case "list" | "map" | "struct":
            return _to_nested(expr, source, target, formats)
    return _CASTS[target.family](expr, source, target)


def shortcut(expr: pl.Expr, source: DataType, target: DataType) -> pl.Expr | None:
    """A cheaper cast that loses nothing wherever it gives a value, and gives one for most tidy text."""
    if source.family != "string":
        return None
    if target.family == "integer":
        return expr.cast(polars_type(target), strict=False)
    if target.family == "float":
        number = expr.cast(polars_type(target), strict=False)
        return pl.when(number.abs() < _first_gap(target)).then(number)
    return temporal.plain_date(expr) if target.family == "date" else None


def is_bad(
    expr: pl.Expr, source: DataType, target: DataType, formats: Formats = None, counted: Loss = Loss.BAD
) -> pl.Expr:
    """Whether the cast loses the value or any part of it, in a way that is `counted`."""
    result = cast_expression(expr, source, target, formats)
    lost = expr.is_not_null() & (result.is_null() if Loss.VALUE in counted else False)
    if source == target or source.family == "null":
        return lost
    if target.family in NESTED_FAMILIES:
        lost |= _has_bad_part(expr, source, target, formats, counted).fill_null(False)
    elif Loss.DIGITS in counted and can_lose_digits(source, target):
        lost |= _loses_digits(expr.cast(pl.String), result, target)
    if Loss.ROUNDING in counted and (witness := rounding_witness(source, target)):
        before = cast_expression(expr, source, witness, formats)
        lost |= before.ne_missing(cast_expression(result, target, witness))
    if Loss.ROUNDING in counted and (pattern := excess_digits(source, target)):
        lost |= temporal.matching(expr.cast(pl.String), pattern).is_not_null()
    return lost if Loss.BLANK in counted else lost & ~_is_blank(expr, source, target)


def _is_blank(expr: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    if source.family in TEXT_FAMILIES:
        return temporal.matching(expr.cast(pl.String), blank_text(target)).is_not_null()
    return expr.is_nan().fill_null(False) if source.family == "float" else pl.lit(False)


def _first_gap(target: DataType) -> float:
    """The size from which a float type skips whole numbers."""
    return 2.0 ** SIGNIFICAND_BITS[target.bits or 64]


def _loses_digits(text: pl.Expr, number: pl.Expr, target: DataType) -> pl.Expr:
    """A whole number of over 38 digits cannot be compared, and counts as lost."""
    large = pl.when(number.abs() >= _first_gap(target)).then(text)
    digits = large.str.extract(f"^{WHOLE_NUMBER}$")
    written = digits.cast(pl.Decimal(38, 0), strict=False).cast(pl.Int128)
    held = number.cast(pl.Float64).cast(pl.Int128, strict=False)
    return digits.is_not_null() & (written != held).fill_null(True)


def has_deep_json(expr: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    """For a cast that `reads_json`: whether some of that JSON is nested too deeply to be read."""
    if source.family in TEXT_FAMILIES:
        return is_too_deep(expr.cast(pl.String)).fill_null(False)
    expr, source = _opened(expr, source, target)
    if target.family != "struct":
        element = has_deep_json(pl.element(), element_of(source), element_of(target))
        return expr.list.eval(element).list.any().fill_null(False)
    return pl.any_horizontal(
        has_deep_json(member, found, wanted)
        for _, member, found, wanted in _members(expr, source, target)
        if reads_json(found, wanted)
    )


def polars_type(type_: DataType) -> pl.DataType:
    dtype = pl.Null() if type_.family == "any" else to_polars_type(type_)
    # `to_polars_type` gives the nearest type, and a cast must give the very one.
    precision, scale = decimal_size(type_)
    sizes = (16, 32, 64) if type_.family == "float" else (8, 16, 32, 64, 128)
    if dtype is None or not 0 <= scale <= precision <= 38 or type_.bits not in (None, *sizes):
        raise CastError(f"Polars has no type for {type_}")
    return dtype


def _to_integer(expr: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    if source == STRING:
        expr = expr.str.strip_chars(" ")
    elif source.family == "decimal":
        expr = expr.truncate(0)
    return expr.cast(polars_type(target), strict=False)


def _to_float(expr: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    bits = target.bits or 64
    if source.family == "decimal" and not _reaches_nearest_float(source, bits):
        expr, source = expr.cast(pl.String), STRING
    number = (expr.str.strip_chars(" ") if source == STRING else expr).cast(polars_type(target), strict=False)
    if source == STRING:
        return pl.when(number.is_finite() | expr.str.contains("[nN]")).then(number)
    if source.family == "float" and (source.bits or 64) > bits:
        return pl.when(number.is_finite() | ~expr.is_finite()).then(number)
    if source.family == "integer" and bits == 16:
        return pl.when(number.is_finite()).then(number)
    return number


def _reaches_nearest_float(decimal: DataType, bits: int) -> bool:
    precision, _ = decimal_size(decimal)
    return bits == 64 and (_DECIMALS_REACH_NEAREST_FLOAT or precision <= _EXACT_FLOAT_DIGITS)


def _to_decimal(expr: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    scale = decimal_size(target)[1]
    if source.family == "boolean":
        expr = expr.cast(pl.Int8)
    elif source.family == "decimal":
        digits, held = decimal_size(source)
        if held > scale and digits < 38:
            expr = expr.cast(pl.Decimal(38, held)).round(scale, mode="half_away_from_zero")
        elif held > scale:
            expr = _ties_away(expr.cast(pl.String), scale)
    elif source.family != "integer":
        expr = _ties_away(expr.cast(pl.String).str.strip_chars(" "), scale)
    return expr.cast(polars_type(target), strict=False)


def _ties_away(text: pl.Expr, scale: int) -> pl.Expr:
    """Polars rounds a tie to even and SQL away from zero, so each tie is moved a little outward."""
    return text.str.replace(rf"(\.[0-9]{{{scale}}})5[0-9]*$", "${1}6").str.replace(_WITH_EXPONENT, _NUDGED)


def _to_boolean(expr: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    if source == STRING:
        word = expr.str.strip_chars(" ").str.to_lowercase()
        return pl.when(word.is_in(TRUE_WORDS + FALSE_WORDS)).then(word.is_in(TRUE_WORDS))
    return pl.when((expr == 0) | (expr == 1)).then(expr == 1)


def _to_text(expr: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    if source.family == "timestamp" and source.timezone:
        expr = expr.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%d %H:%M:%S%.f+00:00")
    elif source.family in ("timestamp", "time"):
        expr = expr.dt.to_string("%H:%M:%S%.f" if source.family == "time" else "%Y-%m-%d %H:%M:%S%.f")
    elif source.family == "binary":
        # Polars checks the bytes behind a null too, so bad ones are replaced before they are masked.
        valid = expr.bin.encode("hex").str.contains(_UTF8)
        expr = pl.when(valid).then(pl.when(valid).then(expr).otherwise(b"").cast(pl.String))
    text = expr.cast(pl.String)
    if target.length is not None:
        text = pl.when(text.str.len_chars() <= target.length).then(text)
    return text.cast(polars_type(target), strict=False) if target.family in ("enum", "categorical") else text


def _to_binary(expr: pl.Expr, source: DataType, target: DataType) -> pl.Expr:
    data = expr.cast(pl.Binary)
    if target.length is None:
        return data
    size = data.bin.size()
    return pl.when(size == target.length if target.padded else size <= target.length).then(data)


def _to_nested(expr: pl.Expr, source: DataType, target: DataType, formats: Formats) -> pl.Expr:
    expr, source = _opened(expr, source, target)
    if target.family == "struct":
        return naming(expr, lambda struct: _to_struct(struct, source, target, formats))
    if element_of(source) != element_of(target):
        expr = expr.list.eval(cast_expression(pl.element(), element_of(source), element_of(target), formats))
    if target.family == "map":
        keys = expr.list.eval(pl.element().struct.field("key").drop_nulls().unique())
        return pl.when(keys.list.len() == expr.list.len()).then(expr)
    if target.length is None:
        return expr
    return pl.when(expr.list.len() == target.length).then(expr).list.to_array(target.length)


def _to_struct(expr: pl.Expr, source: DataType, target: DataType, formats: Formats) -> pl.Expr:
    members = [
        cast_expression(member, found, wanted, format_of_member(formats, name)).alias(name)
        for name, member, found, wanted in _members(expr, source, target)
    ]
    return pl.when(expr.is_not_null()).then(pl.struct(members))


def _has_bad_part(
    expr: pl.Expr, source: DataType, target: DataType, formats: Formats, counted: Loss
) -> pl.Expr:
    expr, source = _opened(expr, source, target)

    def any_member(struct: pl.Expr) -> pl.Expr:
        members = _members(struct, source, target)
        return struct.is_not_null() & pl.any_horizontal(
            is_bad(member, found, wanted, format_of_member(formats, name), counted)
            for name, member, found, wanted in members
        )

    if target.family == "struct":
        return naming(expr, any_member)
    element = is_bad(pl.element(), element_of(source), element_of(target), formats, counted)
    return expr.list.eval(element).list.any()


def _opened(expr: pl.Expr, source: DataType, target: DataType) -> tuple[pl.Expr, DataType]:
    """`expr` as a list or a struct whose parts can be reached."""
    if source.family in TEXT_FAMILIES:
        return read_json(expr.cast(pl.String), json_shape(target)), json_shape(target)
    return expr if source.length is None else expr.arr.to_list(), source


def _members(
    expr: pl.Expr, source: DataType, target: DataType
) -> Iterator[tuple[str, pl.Expr, DataType, DataType]]:
    for name, wanted in target.members.items():
        found = match_name(name, list(source.names), list(target.names))
        if found is None:
            yield name, pl.lit(None), DataType("null"), wanted
        else:
            yield name, expr.struct.field(found), source.members[found], wanted


_CASTS: dict[str, Callable[[pl.Expr, DataType, DataType], pl.Expr]] = {
    **dict.fromkeys(TEXT_FAMILIES, _to_text),
    "integer": _to_integer,
    "float": _to_float,
    "number": _to_float,
    "decimal": _to_decimal,
    "boolean": _to_boolean,
    "binary": _to_binary,
    "duration": temporal.to_duration,
}
