"""Which of Polars' functions and methods are hooked: all that take or give data, listed or not."""

from collections.abc import Iterator
from types import FunctionType
from typing import Any, NamedTuple

import polars as pl
import polars.functions
from polars.dataframe.group_by import DynamicGroupBy, GroupBy, RollingGroupBy
from polars.lazyframe.group_by import LazyGroupBy

from lineagekit.frames.functions import words

_OPERATORS = words("add sub mul truediv floordiv mod pow matmul and or xor")
_PROTOCOLS = words("""
    eq ne lt le gt ge neg pos abs invert len contains getitem setitem iter reversed
    copy deepcopy getstate setstate array array_ufunc arrow_c_stream dataframe
""")
_SPECIAL = frozenset(f"__{name}__" for name in (*_OPERATORS, *(f"r{n}" for n in _OPERATORS), *_PROTOCOLS))
_NO_DATA = words("collect_schema estimated_size explain get_column_index n_chunks show_graph")
_MADE_OF_OTHERS = frozenset(["pipe", "iter_slices"])
_SERIES_NAMESPACES = ("arr", "bin", "cat", "dt", "ext", "list", "map", "str", "struct")
_FUNCTIONS = (
    "align_frames",
    "collect_all",
    "collect_all_async",
    "concat",
    "defer",
    "json_normalize",
    "merge_sorted",
    "union",
)
_TAKE_FUNCTIONS = ("cum_fold", "cum_reduce", "fold", "map_batches", "map_groups", "reduce")
_EXPRESSION_METHODS = words("""
    is_in map_batches map_elements rolling_map cut qcut quantile round round_sig_figs ewm_mean ewm_std ewm_var
    rolling_max rolling_mean rolling_median rolling_min rolling_quantile rolling_std rolling_sum rolling_var
""")
"""Those with an argument that may be data, and that does not reach the plan as the literal it was."""
GROUPINGS = (GroupBy, DynamicGroupBy, RollingGroupBy, LazyGroupBy)


class Target(NamedTuple):
    holder: Any
    owner: str
    """The class as the rules know it, such as `DataFrame` or `Series.str`; empty for a function."""
    name: str


def is_reader(name: str) -> bool:
    return name.startswith(("read_", "scan_")) and not name.endswith(("_schema", "_metadata"))


def is_writer(name: str) -> bool:
    return name.startswith(("write_", "sink_"))


def is_storage(name: str) -> bool:
    return is_reader(name) or is_writer(name)


def targets() -> Iterator[Target]:
    for name in vars(pl):
        if is_reader(name) or name in _FUNCTIONS or (name.startswith("from_") and name != "from_epoch"):
            yield Target(pl, "", name)
    yield from (Target(module, "", "lit") for module in (pl, polars.functions))
    yield from (Target(pl, "Expr", name) for name in (*_TAKE_FUNCTIONS, "arange", "int_range"))
    yield from (Target(pl.Expr, "Expr", name) for name in _EXPRESSION_METHODS)
    yield from (Target(type(pl.all().name), "Expr.name", name) for name in ("map", "map_fields"))
    yield Target(pl.LazyFrame, "LazyFrame", "_scan_python_function")
    yield from (Target(pl.SQLContext, "SQLContext", name) for name in ("register", "unregister", "execute"))
    for grouping in GROUPINGS:
        yield from _methods(grouping, "GroupBy")
    for kind, wrap in ((pl.DataFrame, "pydf"), (pl.LazyFrame, "pyldf"), (pl.Series, "pyseries")):
        yield from _methods(kind, kind.__name__)
        yield from (Target(kind, kind.__name__, name) for name in ("__init__", f"_from_{wrap}"))
    yield from (Target(pl.DataFrame, "DataFrame", name) for name in ("columns", "height", "shape"))
    yield Target(pl.Series, "Series", "shape")
    for name in _SERIES_NAMESPACES:
        if isinstance(vars(pl.Series).get(name), property):
            yield Target(pl.Series, "Series.", name)
            yield from _methods(type(getattr(pl.Series(), name)), f"Series.{name}")


def _methods(kind: type, owner: str) -> Iterator[Target]:
    for name, member in vars(kind).items():
        is_public = name in _SPECIAL or not name.startswith("_")
        asks_for_a_name = name == "__contains__" and kind is not pl.Series
        is_left_alone = asks_for_a_name or name in _NO_DATA or name in _MADE_OF_OTHERS
        if isinstance(member, FunctionType) and is_public and not is_left_alone:
            yield Target(kind, owner, name)
