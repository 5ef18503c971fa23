"""The rules for calls that bring data into Polars: constructors and literals."""

from collections.abc import Collection, Mapping
from typing import Any

import polars as pl

from lineagekit.frames.tracing.hooks import Call, calling_as
from lineagekit.frames.tracing.redaction.constants import label_in
from lineagekit.frames.tracing.redaction.literals import is_data
from lineagekit.frames.tracing.tracer import FRAMES, Data, Tracer, names_of
from lineagekit.model.build.relation import Relation, combined_rows
from lineagekit.model.build.values import NO_ROWS, Rows, Value, computed
from lineagekit.types.polars import from_polars_type


def constructed(tracer: Tracer, call: Call, result: Any) -> None:
    """`pl.DataFrame(data)`, `pl.from_pandas(data)` and their like."""
    is_init = call.name == "__init__"
    made = call.args[0] if is_init else result
    data = _data_of(call)
    if data is None and is_init:
        relation = Relation([(name, Value(logic="no rows")) for name in names_of(made)])
    else:
        relation = _followed(tracer, data, made) or from_python(tracer, data, made)
    types = [value for name, value in call.given.items() if name.startswith(("schema", "dtype"))]
    if any(value is not None for value in types):
        relation = _recast(relation, made)
    tracer.assign(made, relation)


def _data_of(call: Call) -> Any:
    given = call.given
    if call.name == "__init__" and isinstance(call.args[0], pl.Series):
        # `pl.Series([1, 2])` has its values where the name goes.
        name = given.get("name")
        return given.get("values", None if isinstance(name, str) else name)
    return next((value for name, value in given.items() if name in ("data", "df", "tensor", "source")), None)


def _followed(tracer: Tracer, data: Any, made: Any) -> Relation | None:
    if isinstance(data, Data):
        relation = tracer.relation(data)
    elif copied := tracer.python_values.copy_of(data):
        relation = copied
    elif isinstance(made, pl.Series):
        return None
    elif isinstance(data, Mapping) and any(_is_column(tracer, part) for part in data.values()):
        relation = _side_by_side(tracer, data)
    elif isinstance(data, list | tuple) and data and all(isinstance(part, pl.Series) for part in data):
        relation = _side_by_side(tracer, {part.name: part for part in data})
    else:
        return None
    names = [name for name, _ in relation.columns]
    if len(names) == len(names_of(made)) == 1:
        return Relation([(names_of(made)[0], relation.columns[0][1])], relation.rows)
    return relation if names == names_of(made) else _unknown(tracer, made, relation.rows)


def _is_column(tracer: Tracer, data: Any) -> bool:
    return isinstance(data, pl.Series) or tracer.python_values.copy_of(data) is not None


def _side_by_side(tracer: Tracer, parts: Mapping[str, Any]) -> Relation:
    columns = [(name, tracer.value(part)) for name, part in parts.items()]
    rows = [value.rows for name, value in columns if _is_column(tracer, parts[name])]
    return Relation(columns, combined_rows("side by side", rows))


def from_python(tracer: Tracer, data: Any, made: Any) -> Relation:
    """A frame or a Series that was made of Python's own objects."""
    if tracer.python_values.may_be_data(data) or _holds_frames(data):
        return _unknown(tracer, made, NO_ROWS)
    if isinstance(made, pl.Series):
        return (
            _unknown(tracer, made, NO_ROWS)
            if hasattr(data, "shape")
            else Relation([("", tracer.value(data))])
        )
    return tracer.unnamed(made, tracer.python_values.making_of(data))


def _holds_frames(data: Any) -> bool:
    """Looks at the first row alone."""
    if isinstance(data, Mapping):
        return any(map(_holds_frames, data.values()))
    if isinstance(data, list | tuple):
        return any(map(_holds_frames, data[:1] if isinstance(data, list) else data))
    return isinstance(data, FRAMES)


def _unknown(tracer: Tracer, made: Any, rows: Rows) -> Relation:
    value = tracer.python_values.unknown()
    rows = rows.including(value.rows._replace(doubts=value.doubts))
    return Relation([(name, value) for name in names_of(made)], rows)


def _recast(relation: Relation, made: Any) -> Relation:
    dtypes = [made.dtype] if isinstance(made, pl.Series) else made.collect_schema().dtypes()
    columns = [
        (
            name,
            value if value.type == from_polars_type(dtype) else computed("cast", [("transformation", value)]),
        )
        for (name, value), dtype in zip(relation.columns, dtypes, strict=True)
    ]
    return Relation(columns, relation.rows)


def literal(tracer: Tracer, call: Call, result: Any) -> None:
    data = call.given["value"]
    if getattr(data, "ndim", 0):
        tracer.literals.register(pl.Series("literal", data), tracer.value(data))
    elif isinstance(data, pl.Series | list | tuple | dict):
        is_nested = not isinstance(data, pl.Series) and _holds_frames(data)
        tracer.literals.register(data, tracer.python_values.unknown() if is_nested else tracer.value(data))


def operands_as_literals(tracer: Tracer, call: Call, result: Any) -> None:
    """`series * pl.col("a")` is an expression, and `replace` takes whole columns."""
    for operand in call.operands:
        if isinstance(operand, pl.Series | list | tuple):
            tracer.literals.register(operand, tracer.value(operand))
        elif getattr(operand, "ndim", 0):
            tracer.literals.register(pl.Series(operand), tracer.value(operand))


def members(tracer: Tracer, call: Call, result: Any) -> None:
    """`is_in` makes a list of its own, in which a copy of a Series would no longer be known."""
    other = call.given["other"]
    if isinstance(other, Collection) and not isinstance(other, str):
        data = other if isinstance(other, pl.Series | list) else list(other)
        tracer.literals.register(data, tracer.value(other))


def computed_at_once(tracer: Tracer, call: Call, result: pl.Series, placeholder: pl.Expr | None) -> None:
    """A function of expressions with `eager=True`, such as `date_range`. `placeholder` hides operands."""
    if call.name in ("arange", "int_range"):
        bounds = [tracer.value(bound) for bound in call.operands if isinstance(bound, int)]
        value = computed("int_range", [("transformation", bound) for bound in bounds])
        tracer.assign(result, Relation([("", value)], NO_ROWS.decided_by("filter", bounds)))
    elif placeholder is not None:
        tracer.assign(result, tracer.read(pl.LazyFrame().select(placeholder)))
    else:
        # It is made of calls on frames, which went unheard the first time.
        with calling_as("script"):
            again = call.real(*call.args, **call.kwargs)
        tracer.assign(result, tracer.relation(again))


def enum(tracer: Tracer, call: Call, result: Any) -> None:
    value = tracer.value(call.operands[1])
    if is_data(value) or label_in(value):
        tracer.hide_members([call.args[0]])
    if is_data(value):
        tracer.python_values.note_escape(value)
