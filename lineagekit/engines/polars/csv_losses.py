"""What a CSV cell can lose when it is given a type, beyond its spelling."""

import polars as pl

from lineagekit.model.types import DataType

_LEADING_ZERO_OR_PLUS = r"^\s*(?:[+]|-?0[0-9])"
_BELOW_A_MICROSECOND = r":[0-9]{2}[.][0-9]{6}0*[1-9]"


def loses_part_of_a_value(text: pl.Expr, values: pl.Expr, type_: DataType) -> pl.Expr:
    """True for `+4930555` and for digits that `values` cannot hold, but not for `9.50` or `31.01.2024`."""
    text = text.str.normalize("NFKC")
    if type_.is_numeric:
        is_rounded = _significant_digits(text) != _significant_digits(values.cast(pl.String))
        return text.str.contains(_LEADING_ZERO_OR_PLUS) | is_rounded
    return text.str.contains(_BELOW_A_MICROSECOND)


def _significant_digits(number: pl.Expr) -> pl.Expr:
    return number.str.replace_all("[eE].*|[^0-9]", "").str.strip_chars("0")
