"""Which of Polars' functions and methods are hooked: all that take or give data, listed or not."""

import re
from collections.abc import Iterator
from types import FunctionType
from typing import Any, NamedTuple

import polars as pl
import polars.functions
from polars.dataframe.group_by import DynamicGroupBy, GroupBy, RollingGroupBy
from polars.expr.whenthen import ChainedThen, ChainedWhen, Then, When
from polars.lazyframe.group_by import LazyGroupBy

from lineagekit.frames.functions import words

_OPERATORS = words("add sub mul truediv floordiv mod pow matmul and or xor")
_PROTOCOLS = words("""
    eq ne lt le gt ge neg pos abs invert len contains getitem setitem iter reversed
    copy deepcopy getstate setstate array array_ufunc arrow_c_stream dataframe
""")
_SPECIAL = frozenset(f"__{name}__" for name in (*_OPERATORS, *(f"r{n}" for n in _OPERATORS), *_PROTOCOLS))
_NO_DATA = words("collect_schema explain get_column_index show_graph")
_MADE_OF_OTHERS = frozenset(["pipe"])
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
_EXPRESSION_NAMESPACES = {
    name: type(getattr(pl.all().alias(""), name))
    for name in (*_SERIES_NAMESPACES, "name")
    if name in vars(pl.Expr)
}
_NOT_OF_EXPRESSIONS = words("__getstate__ __setstate__ from_epoch lit pipe pipe_with_dtype")
_GIVES_AN_EXPRESSION = re.compile(r"\b(Expr|When)\b")
EXPRESSIONS = (pl.Expr, When, ChainedWhen, *_EXPRESSION_NAMESPACES.values())
"""An expression, and what stands between two, such as `expr.str`."""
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
    yield from (target for target in _expression_targets() if target.name not in _NOT_OF_EXPRESSIONS)
    yield Target(pl.Enum, "Enum", "__init__")
    yield Target(pl.LazyFrame, "LazyFrame", "_scan_python_function")
    yield from (Target(pl.SQLContext, "SQLContext", name) for name in ("register", "unregister", "execute"))
    for grouping in GROUPINGS:
        yield from _methods(grouping, "GroupBy")
    for kind, wrap in ((pl.DataFrame, "pydf"), (pl.LazyFrame, "pyldf"), (pl.Series, "pyseries")):
        yield from _methods(kind, kind.__name__)
        yield from (Target(kind, kind.__name__, name) for name in ("__init__", f"_from_{wrap}"))
    yield from (Target(pl.DataFrame, "DataFrame", name) for name in ("columns", "height", "shape"))
    yield from (Target(kind, kind.__name__, "__str__") for kind in (pl.DataFrame, pl.Series))
    yield Target(pl.Series, "Series", "shape")
    for name in _SERIES_NAMESPACES:
        if isinstance(vars(pl.Series).get(name), property):
            yield Target(pl.Series, "Series.", name)
            yield from _methods(type(getattr(pl.Series(), name)), f"Series.{name}")


def _expression_targets() -> Iterator[Target]:
    """Any of them may be handed a value that no output may show."""
    for name in polars.functions.__all__:
        function = vars(pl).get(name)
        if isinstance(function, FunctionType) and _GIVES_AN_EXPRESSION.search(
            function.__annotations__.get("return", "")
        ):
            yield Target(pl, "Expr", name)
    for kind in (pl.Expr, When, Then, ChainedWhen, ChainedThen):
        yield from _methods(kind, "Expr")
    for name, namespace in _EXPRESSION_NAMESPACES.items():
        yield Target(pl.Expr, "Expr", name)
        yield from _methods(namespace, "Expr.name" if name == "name" else "Expr")


def _methods(kind: type, owner: str) -> Iterator[Target]:
    for name, member in vars(kind).items():
        is_public = name in _SPECIAL or not name.startswith("_")
        asks_for_a_name = name == "__contains__" and kind is not pl.Series
        is_left_alone = asks_for_a_name or name in _NO_DATA or name in _MADE_OF_OTHERS
        if isinstance(member, FunctionType) and is_public and not is_left_alone:
            yield Target(kind, owner, name)
