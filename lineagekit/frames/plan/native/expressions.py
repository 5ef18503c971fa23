"""Our expression nodes from those of Polars' private plan."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import timedelta
from functools import cache, lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

import polars as pl

from lineagekit.frames.plan.functions import canonical
from lineagekit.frames.plan.native.casts import cannot_fail
from lineagekit.frames.plan.nodes import Call, Constant, Expr
from lineagekit.frames.plan.render import MOST_ITEMS, spell_out

UNVIEWABLE = "unviewable"
"""Stands for an expression that Polars will not show. Its one option is the expression's id."""

_MOST_HASHED = 100_000
_STRICT, _WRAPPING = 0, 2
_PER_MICROSECOND = {"ms": 0.001, "us": 1, "ns": 1000}
_NAMESPACES = {
    "ArrayFunction": "arr.", "BitwiseFunction": "bitwise_", "EwmFunction": "ewm_", "ListFunction": "list.",
    "RollingFunction": "rolling_", "RollingFunctionBy": "rolling_", "StringFunction": "str.",
    "StructFunction": "struct.", "TemporalFunction": "dt.",
}  # fmt: skip
_OPERATORS = {
    "And": "&", "Divide": "/", "Eq": "==", "EqValidity": "eq_missing", "FloorDivide": "//", "Gt": ">",
    "GtEq": ">=", "LogicalAnd": "&", "LogicalOr": "|", "Lt": "<", "LtEq": "<=", "Minus": "-", "Modulus": "%",
    "Multiply": "*", "NotEq": "!=", "NotEqValidity": "ne_missing", "Or": "|", "Plus": "+", "TrueDivide": "/",
    "TruncDivide": "truncdiv", "Xor": "^",
}  # fmt: skip
_WITH_FLAG = {"count": "len", "max": "nan_max", "min": "nan_min"}
_PEAKS = {"peak_max": "peak_min", "peak_min": "peak_max"}


class Inside(NamedTuple):
    columns: set[str]
    logic: str
    """The options that the expression's text leaves out."""
    has_exploding_window: bool
    options: Mapping[str, tuple[Any, ...]]
    """Those of each function whose calls all have the same."""


class Expressions:
    """Converts the expressions of one plan."""

    def __init__(self, visitor: Any) -> None:
        self._visitor = visitor
        self._view = visitor.view_expression
        self.reached: set[int] = set()
        self.has_gaps = False
        self._added: set[int] = set()

    def convert(self, id_: int) -> Expr:
        self.reached.add(id_)
        try:
            node = self._view(id_)
            kind = type(node).__name__
            if kind == "Column":
                return node.name  # type: ignore[no-any-return]
            convert = _CONVERTERS.get(kind)
            if converted := convert and convert(self, node, id_):
                return converted
        except (NotImplementedError, ValueError, OverflowError):
            pass
        self.has_gaps = True
        return Call(UNVIEWABLE, [], (id_,))

    def below(self, id_: int) -> Inside:
        """What can be seen inside an unviewable expression.

        Ids are in post-order, so what is inside has the ids just below that nothing else reaches.
        """
        columns, logic, mappings = set(), [], set()
        calls: list[tuple[str, tuple[Any, ...]]] = []
        while (id_ := id_ - 1) >= 0 and id_ not in self.reached:
            try:
                node = self._view(id_)
            except (NotImplementedError, ValueError, OverflowError):
                continue
            kind = type(node).__name__
            if kind == "Column":
                columns.add(node.name)
            elif kind == "Function":
                calls.append(_name_and_options(node))
                logic.append(repr(calls[-1]).partition(" at 0x")[0])
            elif kind == "Literal" and isinstance(node.value, list | pl.Series | _PY_SERIES):
                logic.append(self._literal(node, id_).logic)
            elif kind in ("Agg", "Sort"):
                calls.append(
                    ("sort", tuple(node.options)) if kind == "Sort" else (node.name, (node.options,))
                )
                logic.append(repr(node.options))
            elif kind == "Window":
                mappings.add(node.options.kind)
                logic.append(f"{node.options.kind} {node.order_by_descending} {node.order_by_nulls_last}")
        last = dict(calls)
        varied = {name for name, options in calls if options != last[name]}
        agreed = {name: options for name, options in last.items() if name not in varied}
        return Inside(columns, " ".join(logic), "explode" in mappings, agreed)

    def _all(self, ids: list[int]) -> list[Expr]:
        return [self.convert(id_) for id_ in ids]

    def _literal(self, node: Any, id_: int) -> Constant:
        value = node.value
        if isinstance(value, _PY_SERIES):
            return _series(pl.Series._from_pyseries(value))
        if type(value) is int and abs(value) >= 1000 and isinstance(dtype := node.dtype, pl.Duration):
            value = timedelta(microseconds=value / _PER_MICROSECOND[dtype.time_unit])
        shown = _sampled(value) if type(value) is list else value
        return Constant(spell_out(shown), repr(shown), data=value)

    def _binary(self, node: Any, id_: int) -> Call:
        left, right = node.left, node.right
        if left > id_ or right > id_:
            # Ids are in post-order, so a later one is what Polars added to bring both sides to one type.
            self._added.update(side for side in (left, right) if side > id_)
        return Call(_operator_name(node.op), [self.convert(left), self.convert(right)])

    def _cast(self, node: Any, id_: int) -> Call:
        dtype, mode = node.dtype, node.options
        call = Call("cast", [self.convert(node.expr)], (dtype, mode == _STRICT))
        if id_ not in self._added:
            is_plain = mode == _STRICT or bool(
                (source := self._type(node.expr)) and cannot_fail(source, dtype)
            )
            call.shown = (True, False) if is_plain else (False, mode == _WRAPPING)
        return call

    def _type(self, id_: int) -> pl.DataType | None:
        try:
            return self._visitor.get_dtype(id_)  # type: ignore[no-any-return]
        except pl.exceptions.PolarsError:
            return None

    def _with_type(self, name: str, options: tuple[Any, ...], node: Any, id_: int) -> tuple[Any, ...] | None:
        """The options of a function whose `dtype` the plan shows only as the type of its result."""
        if name not in ("str.to_integer", "replace_strict") or (dtype := self._type(id_)) is None:
            return None
        if name == "replace_strict" and dtype == getattr(self._type(node.input[2]), "inner", dtype):
            return None
        # An Enum's members may be data, which a trace hides only in `options`.
        return *options, dtype.base_type() if "Enum(" in str(dtype) else dtype

    def _aggregate(self, node: Any, id_: int) -> Call:
        name, option = node.name, node.options
        if name in _WITH_FLAG:
            return Call(_WITH_FLAG[name] if option else name, self._all(node.arguments))
        return Call(name, self._all(node.arguments), () if option is None else (option,))

    def _function(self, node: Any, id_: int) -> Call | None:
        name, options = _name_and_options(node)
        if name == "struct":
            # The plan keeps the members' names only in the type, which is lost inside `with_fields`.
            try:
                options = tuple(member.name for member in self._visitor.get_dtype(id_).fields)
            except pl.exceptions.PolarsError:
                return None
        elif name in ("str.strptime", "str.json_decode"):
            with suppress(pl.exceptions.PolarsError):
                options += (self._visitor.get_dtype(id_),)
        elif name in _PEAKS and self._visitor.version() < (15, 0):
            name = _PEAKS[name]
        args = self._all(node.input)
        if name == "is_in" and isinstance(args[1], Constant) and args[1].text.startswith("["):
            args[1] = _unordered(args[1].data)
        if name in ("hist", "is_in", "replace", "replace_strict"):
            args[1:3] = map(_spelt_out, args[1:3])
        return Call(name, args, options, shown=self._with_type(name, options, node, id_))

    def _window(self, node: Any, id_: int) -> Call:
        order = [] if node.order_by is None else [node.order_by]
        options = (
            node.options.kind,
            len(node.partition_by),
            node.order_by_descending,
            node.order_by_nulls_last,
        )
        return Call("over", self._all([node.function, *node.partition_by, *order]), options)

    def _rolling(self, node: Any, id_: int) -> Call:
        options = node.period, node.offset, node.closed_window
        return Call("rolling", self._all([node.function, node.index_column]), options)

    def _with_fields(self, node: Any, id_: int) -> Call:
        name = (
            "struct.with_fields"
            if getattr(node, "variant", "with_fields") == "with_fields"
            else "struct.eval"
        )
        members = node.evaluation
        args = self._all([node.expr, *[member.node for member in members]])
        return Call(name, args, tuple(member.output_name for member in members))


def _name_and_options(node: Any) -> tuple[str, tuple[Any, ...]]:
    data = node.function_data
    head, options = (data[0], data[1:]) if isinstance(data, tuple) else (data, ())
    name = _function_name(str(head))
    # Polars reports `arg_sort` under the name of `arg_max`, which has no options.
    return "arg_sort" if name == "arg_max" and options else name, options


@cache
def _operator_name(operator: object) -> str:
    name = str(operator).removeprefix("Operator.")
    return _OPERATORS.get(name, name)


@lru_cache(maxsize=1024)
def _function_name(reported: str) -> str:
    """`StringFunction.LenChars` is `str.len_chars`."""
    family, dot, name = reported.partition(".")
    if not dot:
        return canonical(reported)
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()
    return canonical(_NAMESPACES.get(family, "") + words)


def _series(series: pl.Series) -> Constant:
    """A long one is known by a sample, so that the cost does not grow with the data."""
    step = len(series) // _MOST_HASHED * 100 + 1
    values = series.gather_every(step).to_list() if series.dtype != pl.Object else []
    digest = blake2b(ascii(values).encode(), digest_size=8).hexdigest()
    return Constant(f"Series({len(series)} values)", f"series {len(series)} {digest}", False, series)


def _spelt_out(argument: Expr) -> Expr:
    """A Series that stands for a list of choices or positions. One that is long or has a name may be data."""
    match argument:
        case Constant(data=pl.Series(name="") as series) if (
            len(series) <= MOST_ITEMS and series.dtype != pl.Object
        ):
            argument.text = f"Series({spell_out(series.to_list())})"
    return argument


def _sampled(values: list[Any]) -> list[Any]:
    return values[:: len(values) // _MOST_HASHED * 100 + 1]


def _unordered(values: list[Any]) -> Constant:
    """The order of the values of `is_in` means nothing, and from a set it changes with the hash seed."""
    if len(values) > _MOST_HASHED and set(map(type, values)) in ({int}, {str}):
        ordered = _sampled(sorted(values))
    else:
        ordered = sorted(values, key=lambda item: (0, item, "") if type(item) is int else (1, 0, repr(item)))
    return Constant(spell_out(ordered), repr(ordered), data=values)


_PY_SERIES: type[Any] = type(pl.Series()._s)
_CONVERTERS: dict[str, Callable[[Expressions, Any, int], Expr | None]] = {
    "Agg": Expressions._aggregate,
    "BinaryExpr": Expressions._binary,
    "Cast": Expressions._cast,
    "Function": Expressions._function,
    "Literal": Expressions._literal,
    "Rolling": Expressions._rolling,
    "StructEval": Expressions._with_fields,
    "Window": Expressions._window,
    "Explode": lambda self, node, _: Call("explode", [self.convert(node.expr)], tuple(node.options)),
    "Filter": lambda self, node, _: Call("filter", self._all([node.input, node.by])),
    "Gather": lambda self, node, _: Call(
        "get" if node.scalar else "gather", [self.convert(node.expr), _spelt_out(self.convert(node.idx))]
    ),
    "Len": lambda self, node, _: Call("len", []),
    "Slice": lambda self, node, _: Call("slice", self._all([node.input, node.offset, node.length])),
    "Sort": lambda self, node, _: Call("sort", [self.convert(node.expr)], tuple(node.options)),
    "SortBy": lambda self, node, _: Call(
        "sort_by", self._all([node.expr, *node.by]), tuple(node.sort_options)
    ),
    "StructField": lambda self, node, _: Call("field", [], (node.name,)),
    "Ternary": lambda self, node, _: Call("when", self._all([node.predicate, node.truthy, node.falsy])),
}
