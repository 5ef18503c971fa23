"""What each Polars function does with the rows and the struct members of its arguments.

A new function needs a line here only if it does not work row by row.
"""

from functools import lru_cache
from typing import Literal, NamedTuple

from lineagekit.model.inputs import Kind, RowKind
from lineagekit.model.wording import words

OPERATORS = frozenset(["+", "-", "*", "/", "//", "%", "&", "|", "^", "==", "!=", "<", "<=", ">", ">="])
PYTHON_FUNCTION = "map_batches"
PLUGIN = "plugin."
REDACTED = "veiled"
"""Its first argument as it is, which also reads the second: a value that no output may show."""

Length = Literal["one", "same", "unknown"]


_SPELLINGS = {
    "==v": "eq_missing", "!=v": "ne_missing", "trunc_div": "truncdiv", "rust_div": "/", "&&": "&", "||": "|",
    "all_ignore_nulls": "all", "any_ignore_nulls": "any", "argwhere": "arg_where", "atan2": "arctan2",
    "as_struct": "struct", "as_list": "list", "concat": "append", "concat_expr": "append", "negate": "neg",
    "clip_max": "clip", "clip_min": "clip", "unique_stable": "unique", "not": "not_",
    "groups": "agg_groups", "is_empty_ignore_nulls": "is_empty", "mode_stable": "mode",
    "date_diff": "dt.date_diff",
    "pearson_correlation": "corr", "spearman_rank_correlation": "corr", "covariance": "corr",
    "python_udf": PYTHON_FUNCTION, "rolling_rsum": "rolling_sum", "rolling_rsum_by": "rolling_sum_by",
    "str.concat_horizontal": "concat_str", "str.concat_vertical": "str.join", "str.format": "format",
    "str.lowercase": "str.to_lowercase", "str.uppercase": "str.to_uppercase",
    "str.titlecase": "str.to_titlecase", "str.z_fill": "str.zfill", "str.split_n": "str.splitn",
    "dt.week_day": "dt.weekday", "dt.time_stamp": "dt.timestamp", "dt.datetime_function": "datetime",
    "dt.duration": "duration", "list.concat": "concat_list", "arr.concat": "concat_arr",
    "list.length": "list.len", "arr.length": "arr.len", "array.eval": "arr.eval", "array.agg": "arr.agg",
    "struct.field_by_name": "struct.field", "struct.to_json": "struct.json_encode",
    "struct.drop_fields": "struct.drop", "struct.prefix_fields": "name.prefix_fields",
    "struct.suffix_fields": "name.suffix_fields", "name.suffixFields": "name.suffix_fields",
    "struct.map_field_names": "name.map_fields", "map_field_names": "name.map_fields",
}  # fmt: skip

_TO_ONE_ROW = words("""
    agg_groups all any approx_n_unique approx_quantile_estimate approx_quantile_sketch arg_max arg_min
    bitwise_and bitwise_or bitwise_xor corr count entropy first first_non_null has_nulls implode index_of
    is_empty is_sorted item kurtosis last last_non_null len max max_by mean median min min_by n_unique nan_max
    nan_min null_count product quantile skew std str.join sum var
""")
_ACROSS_ROWS = words("""
    arg_sort arg_unique arg_where bin_intervals bin_intervals_uniform bin_quantiles bin_quantiles_uniform
    bin_ranks bin_ranks_uniform bottom_k cat.get_categories cum_count cum_max cum_min cum_prod cum_sum
    cumulative_eval diff fill_null_with_strategy hist interpolate interpolate_by is_duplicated
    is_first_distinct is_last_distinct is_unique mode pct_change peak_max peak_min qcut rank reverse rle
    rle_id rolling sample search_sorted shift shift_and_fill shuffle sort sort_by top_k top_k_by unique_counts
    value_counts
""")
_ROW_BY_ROW = OPERATORS | words("""
    abs add_business_days all_horizontal any_horizontal arccos arccosh arcsin arcsinh arctan arctan2 arctanh
    business_day_count cast cbrt ceil clip coalesce concat_arr concat_list concat_str cos cosh cot cum_fold
    cum_reduce cut date_ranges datetime datetime_ranges degrees duration element eq_missing erf erfc exp field
    fill_null floor fold format hash int_ranges is_between is_business_day is_close is_finite is_in
    is_infinite is_nan is_not_nan is_not_null is_null linear_spaces list lit log log1p map_batches
    max_horizontal row_decode row_encode row_encode_ordered row_encode_unordered
    mean_horizontal min_horizontal ne_missing neg not_ over pow radians rechunk reduce reinterpret repeat_by
    replace replace_strict round round_sig_figs set_sorted sign sin sinh sqrt struct sum_horizontal
    tan tanh time_ranges to_physical truncate truncdiv veiled when x_log_y
""")
_ROW_BY_ROW_PREFIXES = (
    "str.", "dt.", "list.", "arr.", "bin.", "cat.", "struct.", "name.", "map.", "ext.", "bitwise_", PLUGIN,
)  # fmt: skip

_HANDS_ON_VALUES = words("drop_nulls drop_nans filter gather_every rechunk set_sorted slice unique")
_KEEPS_MEMBERS = words("""
    arr.explode arr.get arr.shift arr.slice arr.to_list drop_nulls explode fill_null_with_strategy filter
    first first_non_null gather gather_every get implode item last last_non_null list.drop_nulls list.gather
    list.gather_every list.get list.sample list.sample_n list.shift list.slice list.to_array max_by min_by
    over rechunk repeat repeat_by reshape reverse rolling sample set_sorted shift shuffle slice sort_by
    top_k_by
""")
_CHOOSES = words("filter gather get slice")


class Height(NamedTuple):
    """How a function sets the length of its result."""

    kind: RowKind
    decided_by: slice
    """The arguments whose values count."""
    follows: slice = slice(0, 1)
    """The arguments whose own length counts."""


_FIRST, _SECOND, _REST, _ALL, _NONE = slice(0, 1), slice(1, 2), slice(1, None), slice(None), slice(0)
_HEIGHTS = {
    **dict.fromkeys(
        words("arg_where arr.explode drop_nans drop_nulls explode reshape"), Height("filter", _FIRST)
    ),
    **dict.fromkeys(
        words("arg_unique cat.get_categories mode rle unique unique_counts value_counts"),
        Height("group_by", _FIRST),
    ),
    **dict.fromkeys(words("filter gather_every sample slice"), Height("filter", _REST)),
    **dict.fromkeys(words("bottom_k top_k top_k_by"), Height("filter", _SECOND)),
    **dict.fromkeys(words("date_range datetime_range int_range time_range"), Height("filter", _ALL, _NONE)),
    "append": Height("filter", _NONE, _ALL),
    "extend_constant": Height("filter", slice(2, 3)),
    "gather": Height("filter", _NONE, _SECOND),
    "hist": Height("filter", _NONE, _SECOND),
    "linear_space": Height("filter", slice(2, 3), _NONE),
    "repeat": Height("filter", _SECOND, _NONE),
}


class Behaviour(NamedTuple):
    first: Kind
    """The part that the first argument plays."""
    others: Kind
    length: Height | Length
    sees_rows: bool
    """Its result depends on which rows it runs over."""
    keeps_members: bool
    """Each value of its result is one of the first argument's, so a struct is followed through it."""


def canonical(name: str) -> str:
    """The name that users call a function by, from the one that a plan gives."""
    return _SPELLINGS.get(name, name)


@lru_cache(maxsize=1024)
def behaviour(name: str) -> Behaviour:
    across = name in _TO_ONE_ROW or name in _ACROSS_ROWS or name.startswith(("rolling_", "ewm_"))
    first: Kind = "identity" if name in _HANDS_ON_VALUES else "aggregation" if across else "transformation"
    others: Kind = "aggregation" if across else "transformation"
    if name in ("over", "rolling") or (across and name.endswith("_by")):
        others = "window"
    elif name in _CHOOSES:
        others = "conditional"
    if name in ("get", "gather"):
        first, across = "aggregation", True
    known = across or name in _ROW_BY_ROW or name.startswith(_ROW_BY_ROW_PREFIXES)
    length: Length = "one" if name in _TO_ONE_ROW else "same" if known else "unknown"
    return Behaviour(
        first,
        others,
        _HEIGHTS.get(name, length),
        across or name in ("slice", "gather_every"),
        name in _KEEPS_MEMBERS,
    )
