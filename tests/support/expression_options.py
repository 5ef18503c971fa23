"""Expressions with each of their options varied, and rows on which the options matter."""

import ast
import datetime as dt
import inspect
import warnings

import polars as pl

DAYS = [dt.datetime(2024, 3, day, day, 30, 5, 1500) for day in (1, 2, 4, 5, 8, 9, 10, 12)]
LISTS = [[3, 1, None], [1, 1, 2], [2, 5, 9], [0, 4, 4], [7, 1, 3], [None, 2, 2], [6, 5, 1], [1, 2, 3]]
ROWS = pl.DataFrame(
    {
        "a": [None, 2, 5, 2, 9, None, None, 1],
        "b": [1, 2, 2, 3, 5, 6, 7, 9],
        "x": [0.5, 2.5, 1.25, 7.75, None, 3.5, 0.125, 4.0],
        "p": [True, True, None, True, False, False, True, False],
        "s": ["ab.a.", "Ab", None, "a.b.c", "é", "abab", " a ", "ﬁ"],
        "digits": ["10", "11", None, "1", "101", "0", "7", "12"],
        "stamp": [f"{day:%Y-%m-%d %H:%M}" for day in DAYS],
        "t": DAYS,
        "d": [day.date() for day in DAYS],
        "span": [day - dt.datetime(2024, 1, 1) for day in DAYS],
        "xs": LISTS,
        "ys": pl.Series(LISTS, dtype=pl.Array(pl.Int64, 3)),
        "ps": [[True, None], [False, None]] * 4,
        "raw": [b"ab", b"cd"] * 4,
    }
)
NAMES = vars(pl) | {"dt": dt} | {name: pl.col(name) for name in ROWS.columns}

OTHER_VALUES = {
    "alpha": ["0.6"],
    "ambiguous": ['"earliest"'],
    "base": ["16"],
    "bin_count": ["3"],
    "closed": ['"both"', '"left"', '"right"', '"none"'],
    "ddof": ["0", "2"],
    "decimals": ["1"],
    "delimiter": ['"-"'],
    "dtype": ["Int32", "UInt16"],
    "endianness": ['"big"'],
    "error": ["0.2"],
    "fill_char": ['"0"'],
    "form": ['"NFKD"'],
    "group_index": ["2"],
    "half_life": ['"5d"'],
    "holidays": ["[dt.date(2024, 3, 5)]"],
    "interpolation": ['"linear"', '"higher"'],
    "interval": ['"2d"', '"2h"'],
    "labels": ['["u", "v", "w"]', '["u", "v"]'],
    "limit": ["1"],
    "mapping_strategy": ['"join"', '"explode"'],
    "method": ['"dense"', '"nearest"', '"spearman"'],
    "min_samples": ["1", "2"],
    "mode": ['"half_away_from_zero"'],
    "n": ["2"],
    "name": ['"n"'],
    "non_existent": ['"null"'],
    "null_behavior": ['"drop"'],
    "offset": ["1", '"1d"'],
    "abs_tol": ["2.0"],
    "rel_tol": ["0.5"],
    "quantile": ["0.8"],
    "return_dtype": ["Float32"],
    "roll": ['"backward"'],
    "scale": ["1"],
    "seed": ["7"],
    "seed_1": ["8"],
    "separator": ['"+"'],
    "side": ['"right"'],
    "step": ["2"],
    "time_unit": ['"ms"', '"ns"'],
    "time_zone": ['"Asia/Tokyo"'],
    "unit": ['"kb"'],
    "week_mask": ["(True, False, True, True, True, True, True)"],
    "weights": ["[0.5, 1.0, 2.0]"],
}
"""By the name of the parameter. Each flag is turned over as well."""


def evaluated(code):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return eval(code, dict(NAMES))


def variants(code):
    """`code`, and `code` with one option of its outermost call changed."""
    yield code
    call = ast.parse(code, mode="eval").body
    if not isinstance(call, ast.Call):
        return
    parameters = list(inspect.signature(evaluated(ast.unparse(call.func))).parameters.values())
    for position, parameter in enumerate(parameters):
        if position < len(call.args) and parameter.kind != parameter.KEYWORD_ONLY:
            continue
        is_flag = str(parameter.annotation).startswith("bool") and parameter.name != "eager"
        for value in ["True", "False"] if is_flag else OTHER_VALUES.get(parameter.name, ()):
            others = [keyword for keyword in call.keywords if keyword.arg != parameter.name]
            changed = ast.keyword(parameter.name, ast.parse(value, mode="eval").body)
            if value != repr(parameter.default):
                yield ast.unparse(ast.Call(call.func, call.args, [*others, changed]))
