"""A result on its way out of DuckDB: into Polars, into Arrow, or into Python's own objects."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from lineagekit.embedded_sql.columns import under_names
from lineagekit.embedded_sql.diagnostics import not_followed
from lineagekit.embedded_sql.hooks import Call
from lineagekit.frames.tracing.calls.escapes import as_one
from lineagekit.frames.tracing.tracer import Tracer, names_of
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Value
from lineagekit.model.wording import words

_ROWS = words("fetchall fetchmany fetchone to_dicts")
_ARROW = words(
    "__arrow_c_stream__ arrow fetch_arrow_reader fetch_arrow_table fetch_record_batch record_batch "
    "to_arrow_reader to_arrow_table"
)
_SIZES = words("__len__ shape")
_OTHERS = words("df fetch_df fetch_df_chunk fetchdf fetchnumpy iter_rows pl tf to_df torch")
FETCHES = _ROWS | _ARROW | _SIZES | _OTHERS
_MOST_ITEMS = 100


def deliver(tracer: Tracer, call: Call, relation: Relation, result: Any) -> None:
    """`result` is what `call` has made of `relation`. What Polars fetches for a frame is no exit."""
    method = call.name
    if method == "pl":
        names = names_of(result)
        tracer.assign(result, _under(tracer, relation, names, method))
    elif method in _SIZES:
        tracer.python_values.note_escape(
            Value(logic=f"count({relation.rows.logic})", rows=relation.rows), kind="count"
        )
    elif not call.is_from_polars:
        scalars = islice(_scalars(result), _MOST_ITEMS) if method in _ROWS else ()
        tracer.python_values.note_escape(as_one(relation, "identity", method), scalars)
    if method == "__arrow_c_stream__":
        # `pl.DataFrame(relation)` is given the relation, and not the stream that it asks for.
        tracer.python_values.note_copy(call.args[0], relation)
    elif method in _ARROW and result is not None:
        tracer.python_values.note_copy(result, _under(tracer, relation, result.schema.names, method))


def _under(tracer: Tracer, relation: Relation, names: list[str], method: str) -> Relation:
    named = under_names(relation, names) or not_followed(tracer, names, [relation], method)
    return Relation(list(zip(names, [value for _, value in named.columns], strict=True)), named.rows)


def _scalars(rows: Any) -> Iterator[Any]:
    for row in rows if isinstance(rows, list) else [rows or ()]:
        yield from row.values() if isinstance(row, dict) else row
