"""How a call of a plan is written in Polars: its name, and the names and defaults of its parameters.

A plan gives arguments and options by position. A function that has no entry here shows them by position.
"""

from collections.abc import Callable, Sequence
from functools import cache
from inspect import signature
from typing import Any, NamedTuple

import polars as pl

from lineagekit.frames.plan.nodes import Call, Expr
from lineagekit.model.wording import words

EMPTY_AS_NULL = signature(pl.LazyFrame.explode).parameters["empty_as_null"].default is not False
"""The default of `explode`, which Polars 2 changed."""

POSITIONAL, UNWRITTEN = "*", "_"
LISTED = "[]"
"""The name of a call that stands for a Python list of its arguments."""


class Parameter(NamedTuple):
    name: str
    """`POSITIONAL` for one that is written without its name, `UNWRITTEN` for one that changes no value."""
    default: str | None = None
    """As it is spelt."""


class Written(NamedTuple):
    name: str
    args: Sequence[Expr]
    options: Sequence[Any]
    """`...` stands for one that the plan does not show."""


def _each(names: str, parameters: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), parameters)


# An entry lists parameters in the plan's order: `name=default`, `name` where there is none, `*` or `_`.
_E = "2.718281828459045"
_SORTING = "descending=False, nulls_last=False"
_ROWS = "window_size, min_samples=None, weights=None, center=False"
_SPAN = 'window_size, min_samples=1, closed="right"'
_RANK = 'method="average", seed=None'
_QUANTILE = 'quantile, interpolation="nearest"'
_SAMPLE = "with_replacement=False, shuffle=None, seed=None"
_MANY = "ascii_case_insensitive=False, overlapping=False, leftmost=False"
_DAYS = 'interval="1d", closed="both"'
_BINS = "*, labels, include_intervals=False, right_closed=False"
_OPTIONS = {
    **_each("all any", "ignore_nulls=True"),
    **_each("arg_sort arr.sort is_sorted list.sort set_sorted", _SORTING),
    **_each("arr.contains list.contains", "nulls_equal=True"),
    **_each("arr.explode explode", f"empty_as_null={EMPTY_AS_NULL}, keep_nulls=True"),
    **_each("arr.get bin.get list.gather list.get", "null_on_oob=False"),
    **_each("arr.join list.join mean_horizontal sum_horizontal", "ignore_nulls=True"),
    **_each("arr.std arr.var cov list.std list.var std var", "ddof=1"),
    **_each("append cum_fold cum_reduce", "_"),
    **_each("bin_intervals bin_intervals_uniform bin_quantiles bin_quantiles_uniform", _BINS),
    **_each("bin_ranks bin_ranks_uniform", _BINS),
    **_each("bin.decode str.decode", "*, strict=True"),
    **_each("bin.find_many str.extract_many str.find_many", _MANY),
    **_each("cum_count cum_max cum_min cum_prod cum_sum", "reverse=False"),
    **_each("date_range date_ranges", f"{_DAYS}, _"),
    **_each("datetime_range datetime_ranges", f"{_DAYS}, time_unit=None, time_zone=None, _"),
    **_each("dt.combine dt.timestamp duration", 'time_unit="us"'),
    **_each("dt.total_days dt.total_hours dt.total_minutes dt.total_seconds", "fractional=False"),
    **_each("dt.total_milliseconds dt.total_microseconds dt.total_nanoseconds", "fractional=False"),
    **_each("ewm_mean ewm_std ewm_var", "alpha, adjust=True, bias=False, min_samples=1, ignore_nulls=False"),
    **_each("ewm_mean_by ewm_sum_by", "half_life"),
    **_each("first_non_null last_non_null", "ignore_nulls"),
    **_each("list.sample list.sample_fraction sample sample_fraction", _SAMPLE),
    **_each("mode unique", "maintain_order=False"),
    **_each("rolling_corr rolling_cov", "window_size, min_samples=None, ddof=1"),
    **_each("rolling_max rolling_mean rolling_median rolling_min rolling_sum", _ROWS),
    **_each("rolling_max_by rolling_mean_by rolling_median_by rolling_min_by", _SPAN),
    **_each("rolling_std rolling_var", f"{_ROWS}, ddof=1"),
    **_each("rolling_std_by rolling_var_by", f"{_SPAN}, ddof=1"),
    **_each("str.contains str.find", "literal=False, strict=True"),
    **_each("str.count_matches str.replace_all", "literal=False"),
    **_each("str.pad_end str.pad_start", 'fill_char=" "'),
    **_each("time_range time_ranges", 'interval="1h", closed="both"'),
    "arr.eval": "as_list=False",
    "arr.slice": "*, *, as_array=False",
    "arr.to_struct": "fields=None",
    "concat_str": 'separator="", ignore_nulls=False',
    "corr": 'method="pearson", propagate_nans=False',
    "cumulative_eval": "min_samples=1",
    "cut": "*, labels=None, left_closed=False, include_breaks=False",
    "datetime": 'time_unit="us", time_zone=None',
    "diff": 'null_behavior="ignore"',
    "dt.replace_time_zone": '*, non_existent="raise"',
    "dt.to_string": '*="iso"',
    "entropy": f"base={_E}, normalize=True",
    "ewm_sum": "alpha, min_samples=1, ignore_nulls=False",
    "fill_null_with_strategy": "strategy, limit=None",
    "gather_every": "offset=0, n",
    "hash": "seed=0",
    "hist": "bin_count=None, include_category=False, include_breakpoint=False",
    "implode": "maintain_order=True",
    "int_range": "step=1, dtype=Int64",
    "int_ranges": "dtype=Int64",
    "interpolate": 'method="linear"',
    "is_between": 'closed="both"',
    "is_close": "abs_tol=0.0, rel_tol=1e-09, nans_equal=False",
    "is_empty": "ignore_nulls=False",
    "is_in": "nulls_equal=False",
    "item": "allow_empty=False",
    "kurtosis": "fisher=True, bias=True",
    "linear_space": 'closed="both"',
    "linear_spaces": 'closed="both", num_samples=None, as_array=False',
    "list.diff": '*, null_behavior="ignore"',
    "list.to_struct": "fields",
    "qcut": "*, labels=None, left_closed=False, allow_duplicates=False, include_breaks=False",
    "quantile": 'interpolation="nearest"',
    "rank": 'method="average", descending=False, seed=None',
    "reinterpret": "dtype",
    "replace_strict": "return_dtype=None",
    "rolling": 'period, offset=None, closed="right"',
    "rolling_kurtosis": f"{_ROWS}, fisher=True, bias=True",
    "rolling_quantile": f"{_ROWS}, {_QUANTILE}",
    "rolling_quantile_by": f"{_SPAN}, {_QUANTILE}",
    "rolling_rank": f"{_ROWS}, {_RANK}",
    "rolling_rank_by": f"{_SPAN}, {_RANK}",
    "rolling_skew": f"{_ROWS}, bias=True",
    "rolling_sum_by": 'window_size, min_samples=0, closed="right"',
    "round": 'decimals=0, mode="half_to_even"',
    "search_sorted": 'side="any", descending=False',
    "shuffle": "seed=None",
    "skew": "bias=True",
    "sort": "_, nulls_last=False, descending=False",
    "sort_by": "maintain_order=False, nulls_last=False, descending=False",
    "str.contains_any": "ascii_case_insensitive=False",
    "str.extract": "group_index=1",
    "str.extract_groups": "_, *",
    "str.join": '*="", ignore_nulls=True',
    "str.json_decode": "_, *",
    "str.normalize": '*="NFC"',
    "str.replace": "n=1, literal=False",
    "str.replace_many": "ascii_case_insensitive=False, leftmost=False",
    "str.split": "inclusive=False, literal=True, strict=True",
    "str.split_exact": "*, inclusive=False",
    "str.strptime": "*, format=None, strict=True, exact=True, _",
    "str.to_decimal": "scale",
    "str.to_integer": "strict=True, dtype=Int64",
    "struct.drop": "*, strict=True",
    "sum": "null_on_empty=False",
    "top_k_by": "reverse=False",
    "truncate": "decimals=0",
    "value_counts": "sort=False, _, name=None, normalize=False",
    "x_log_y": f"base={_E}",
}
_ARGUMENTS = {
    **_each("add_business_days business_day_count", "*, *, holidays=[]"),
    **_each("dt.replace_time_zone str.strptime", '*, ambiguous="raise"'),
    **_each("list.sample_fraction sample_fraction", "*, fraction"),
    **_each("bin.slice list.slice slice str.slice", "*, *, *=None"),
    **_each("str.strip_chars str.strip_chars_end str.strip_chars_start", "*, *=None"),
    "clip_max": "*, upper_bound",
    "datetime": '*, *, *, hour=0, minute=0, second=0, microsecond=0, ambiguous="raise"',
    "dt.replace": (
        "*, year=None, month=None, day=None, hour=None, minute=None, second=None, microsecond=None, "
        'ambiguous="raise"'
    ),
    "duration": (
        "weeks=0, days=0, hours=0, minutes=0, seconds=0, milliseconds=0, microseconds=0, nanoseconds=0"
    ),
    "int_ranges": "*, *, step=1",
    "is_business_day": "*, holidays=[]",
    "list.gather_every": "*, *, offset=0",
    "log": f"*, *={_E}",
    "replace_strict": "*, *, *, default",
    "shift_and_fill": "*, *, fill_value",
    "str.to_integer": "*, base=10",
}
_NAMES = {
    "add_business_days": "dt.add_business_days", "bin.size_bytes": "bin.size", "clip_max": "clip",
    "dt.date_diff": "date_diff", "fill_null_with_strategy": "fill_null", "first_non_null": "first",
    "is_business_day": "dt.is_business_day", "last_non_null": "last", "list.sample_fraction": "list.sample",
    "list.sample_n": "list.sample", "sample_fraction": "sample", "shift_and_fill": "shift",
    "list.difference": "list.set_difference", "list.intersection": "list.set_intersection",
    "list.symmetric_difference": "list.set_symmetric_difference", "list.union": "list.set_union",
}  # fmt: skip
# These have options too, which no plan shows or which are written by position.
_HAVE_OTHER_OPTIONS = words("""
    add_business_days bin.reinterpret business_day_count cat.ends_with cat.slice cat.starts_with
    dt.cast_time_unit dt.convert_time_zone dt.date_diff is_business_day list.sample_n
    list.to_array name.prefix_fields name.suffix_fields reshape rolling_map round_sig_figs str.splitn
""")


def public_name(name: str) -> str:
    return _NAMES.get(name, name)


def has_options(name: str) -> bool:
    """Whether the function has any that bear on its value."""
    return name in _HAVE_OTHER_OPTIONS or _OPTIONS.get(name, UNWRITTEN) != UNWRITTEN


@cache
def parameters_of(name: str) -> tuple[list[Parameter], list[Parameter]]:
    """Those for the arguments of a `Written`, and those for its options."""
    arguments, options = (
        [Parameter(*item.split("=", 1)) for item in table[name].split(", ")] if name in table else []
        for table in (_ARGUMENTS, _OPTIONS)
    )
    return arguments, options


def as_written(call: Written) -> Written:
    """Undo what Polars does to a call as it plans it. Options of an unknown shape stay as they are."""
    rewrite = _REWRITES.get(call.name) or (_rolling_function if call.name.startswith("rolling_") else None)
    return (rewrite and rewrite(call)) or call


def once(flags: Any) -> Any:
    """One flag for all keys, where they agree."""
    return flags[0] if isinstance(flags, list) and len(set(flags)) == 1 else flags


def _clip(call: Written) -> Written | None:
    match call.options:
        case [bool(has_lower), bool()]:
            return Written("clip" if has_lower else "clip_max", call.args, ())
    return None


def _top_k(call: Written) -> Written | None:
    match call:
        case ("top_k", args, [bool(is_bottom)]):
            return Written("bottom_k" if is_bottom else "top_k", args, ())
        case ("top_k_by", [values, k, *by], [reverse]):
            keys = by[0] if len(by) == 1 else Call(LISTED, by)
            return Written("top_k_by", [values, keys, k], [once(reverse)])
    return None


def _rolling_function(call: Written) -> Written | None:
    name, args, options = call
    match options:
        case [size, least, ddof, bool(is_correlation)] if name == "rolling_corr_cov":
            rest = () if is_correlation else (ddof,)
            name = "rolling_corr" if is_correlation else "rolling_cov"
            return Written(name, args, [size, None if least == size else least, *rest])
        case [size, least, *window, tuple(own)]:
            if own == (0.5, "linear"):
                name, own = name.replace("quantile", "median"), ()
            return Written(name, args, [size, None if least == size else least, *window, *own])
    return None


def _rolling(call: Written) -> Written | None:
    match call.options:
        case [period, offset, closed]:
            return call._replace(options=[period, None if looks_back(period, offset) else offset, closed])
    return None


def looks_back(period: Any, offset: Any) -> bool:
    """Whether a window has the default offset, which is the negative of its period."""
    if isinstance(period, str):
        return bool(offset == f"-{period}")
    return bool(offset[:4] == period[:4] and offset[-1] != period[-1])


def _correlation(call: Written) -> Written | None:
    match call.options:
        case ["covariance", *rest]:
            return Written("cov", call.args, rest)
        case ["spearman_rank", *rest]:
            return call._replace(options=["spearman", *rest])
    return None


def _sample(call: Written) -> Written | None:
    match call.options:
        case [bool(is_fraction), *rest]:
            return Written(call.name + "_fraction" * is_fraction, call.args, rest)
    return None


def _hash(call: Written) -> Written:
    """A seed may be the salt that keeps a hash from being undone, so only that there is one shows."""
    return call._replace(options=[...] if any(call.options) else [])


def _strptime(call: Written) -> Written | None:
    match call.options:
        case [format_, strict, exact, cache_, *dtype]:
            return call._replace(options=[dtype[0] if dtype else ..., format_, strict, exact, cache_])
    return None


def _replace_text(call: Written) -> Written | None:
    match call.options:
        case [-1, literal]:
            return Written("str.replace_all", call.args, [literal])
    return None


def _pattern(call: Written) -> Written | None:
    """`strict` bears only on a regular expression."""
    match call.options:
        case [True, _]:
            return call._replace(options=[True])
    return None


def _split(call: Written) -> Written:
    name, args, options = call
    if name == "str.split_regex":
        inclusive, *strict = options or (..., ...)
        return Written("str.split", args, [inclusive, False, *strict])
    is_exact = name == "str.split_exact_inclusive"
    return Written(name.removesuffix("_inclusive"), args, [..., True] if is_exact else [True])


def _coding(call: Written) -> Written:
    """`str.hex_decode` is `str.decode("hex")`."""
    namespace, _, name = call.name.partition(".")
    encoding, _, verb = name.partition("_")
    return Written(f"{namespace}.{verb}", call.args, [encoding, *call.options])


def _value_counts(call: Written) -> Written | None:
    match call.options:
        case [sort, parallel, name, normalize] if name == ("proportion" if normalize else "count"):
            return call._replace(options=[sort, parallel, None, normalize])
    return None


def _bins(call: Written) -> Written | None:
    match call.options:
        case [breaks, labels, *rest]:
            breaks = breaks.to_list() if hasattr(breaks, "to_list") else breaks
            return call._replace(options=[breaks, labels or False, *rest])
    return None


def _as_array(call: Written) -> Written | None:
    """Only one that gives an array has its size among its options."""
    is_array = len(call.options) == 2 and isinstance(call.options[1], int)
    return call._replace(options=[*call.options, True]) if is_array else None


def _members(call: Written) -> Written | None:
    match call.options:
        case [list(names)] if names == [f"field_{number}" for number in range(len(names))]:
            return call._replace(options=())
    return None


def _set_operation(call: Written) -> Written | None:
    return Written(f"list.set_{call.options[0]}", call.args, ()) if call.options else None


def _estimate(call: Written) -> Written | None:
    match call.args:
        case [Call("approx_quantile_sketch", [values]), *rest]:
            return Written("approx_quantile", [values, *rest], [...])
    return None


def _normalize(call: Written) -> Written:
    return call._replace(options=[form.upper() if isinstance(form, str) else form for form in call.options])


_REWRITES: dict[str, Callable[[Written], Written | None]] = {
    **dict.fromkeys(["arr.slice", "linear_spaces"], _as_array),
    **dict.fromkeys([name for name in _OPTIONS if name.startswith("bin_")], _bins),
    **dict.fromkeys(["list.sample", "sample"], _sample),
    **dict.fromkeys(["str.contains", "str.find"], _pattern),
    **dict.fromkeys(["str.split_exact_inclusive", "str.split_inclusive", "str.split_regex"], _split),
    **dict.fromkeys(["top_k", "top_k_by"], _top_k),
    **{
        f"{namespace}.{encoding}_{verb}": _coding
        for namespace in ("bin", "str")
        for encoding in ("base64", "hex")
        for verb in ("decode", "encode")
    },
    **dict.fromkeys(["first_non_null", "last_non_null"], lambda call: call._replace(options=[True])),
    "approx_quantile_estimate": _estimate,
    "arr.to_struct": _members,
    "clip": _clip,
    "corr": _correlation,
    "dt.datetime": lambda call: call._replace(name="datetime"),
    "hash": _hash,
    "list.set_operation": _set_operation,
    "rolling": _rolling,
    "sort_by": lambda call: call._replace(options=[*map(once, call.options)]),
    "str.json_decode": lambda call: call._replace(options=[*call.options, ..., ...][:2]),
    "str.normalize": _normalize,
    "str.replace": _replace_text,
    "str.strptime": _strptime,
    "value_counts": _value_counts,
}
