"""The lineage of DataFrame methods that no LazyFrame method of the same name describes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from lineagekit.frames.rules.structs import built
from lineagekit.frames.tracing import diagnostics
from lineagekit.frames.tracing.call_lines import note_call
from lineagekit.frames.tracing.calls.callbacks import brought
from lineagekit.frames.tracing.calls.escapes import Watched, as_one, escaped, note_named_by_data
from lineagekit.frames.tracing.hooks import GROUPINGS, Call
from lineagekit.frames.tracing.operands import flattened
from lineagekit.frames.tracing.tracer import Data, Tracer, names_of
from lineagekit.model.build.relation import Relation, combined_rows, union_by_name
from lineagekit.model.build.values import Rows, Value, computed, logic_of
from lineagekit.model.build.work.steps import Work
from lineagekit.model.inputs import Kind

Rule = Callable[[Tracer, Call, Any], Any]
"""Notes the lineage of a call's result. It gives None, or an iterator to take the result's place."""

_MAKES_COLUMNS = ("agg", "select", "with_columns")


def mirrored(tracer: Tracer, call: Call, result: Any) -> None:
    """The same call on the placeholders."""
    own, *args = call.args
    receiver, args = tracer.placeholder(own), [tracer.placeholders(arg) for arg in args]
    kwargs = {name: tracer.placeholders(value) for name, value in call.kwargs.items()}
    placeholder = getattr(receiver, call.name)(*args, **kwargs)
    if isinstance(result, pl.DataFrame):
        tracer.follow(result, placeholder)
        return
    others = [each for each in (*args, *kwargs.values()) if isinstance(each, pl.LazyFrame)]
    outputs = _names_computed(call) if call.name in _MAKES_COLUMNS else ()
    note_call(placeholder, call.name, tracer.script.line(), [receiver, *others], outputs)
    tracer.follow(result, placeholder, _lines(tracer, call, outputs))


def _lines(tracer: Tracer, call: Call, outputs: Sequence[str] = ()) -> dict[str, int]:
    """A lazy query is read only when it runs, so the line of each column is noted as it is written."""
    lines: dict[str, int] = {}
    for operand in reversed(call.operands):
        if isinstance(operand, (pl.LazyFrame, *GROUPINGS)) and (note := tracer.note(operand)):
            lines |= note.lines
    if outputs and (line := tracer.script.line()):
        lines |= dict.fromkeys(outputs, line)
    return lines


def _names_computed(call: Call) -> list[str]:
    names = []
    for expr in flattened(call.args[1:]):
        if isinstance(expr, pl.Expr) and not expr.meta.is_column():
            names.append(expr.meta.output_name(raise_if_undetermined=False))
    return [name for name in (*names, *call.kwargs) if name]


def filtered(tracer: Tracer, call: Call, result: Any) -> None:
    """Polars would merge the masks into a new Series, and plan `filter(False)` as a new frame."""
    own, *conditions = call.args
    conditions = [_as_condition(tracer, condition) for condition in conditions]
    mirrored(tracer, replace(call, args=(own, *conditions)), result)


def _as_condition(tracer: Tracer, condition: Any) -> Any:
    if isinstance(condition, pl.Series | bool):
        return pl.lit(condition)
    if isinstance(condition, str | pl.Expr) or any(isinstance(part, pl.Expr) for part in condition[:1]):
        return condition
    mask = pl.Series("mask", condition, pl.Boolean)
    tracer.assign(mask, Relation([("", tracer.value(condition))]))
    return pl.lit(mask)


def copied(tracer: Tracer, call: Call, result: Any) -> None:
    own = call.args[0]
    if isinstance(result, pl.LazyFrame):
        tracer.follow(result, tracer.placeholder(own), _lines(tracer, call))
    else:
        tracer.assign(result, tracer.relation(own))


def some_rows(tracer: Tracer, call: Call, result: Any) -> None:
    """Rows that are picked by position or by chance."""
    own, *options = call.operands
    relation = tracer.relation(own)
    counts = [tracer.value(option) for option in options]
    rows = relation.rows.decided_by("filter", counts, call.name)
    tracer.assign(result, Relation(relation.columns, _picked(tracer, rows, f"{call.name}(…)")))


def _picked(tracer: Tracer, rows: Rows, text: str) -> Rows:
    return rows.explained_by(Work("filter", text, line=tracer.script.line()))


def gathered(tracer: Tracer, call: Call, result: Any) -> None:
    """Polars would make a new frame of positions that are not yet one."""
    is_planned = any(
        isinstance(option, pl.Expr | pl.LazyFrame | pl.DataFrame) for option in call.operands[1:]
    )
    (mirrored if is_planned else some_rows)(tracer, call, result)


def indexed(tracer: Tracer, call: Call, result: Any) -> None:
    own, key = call.args
    relation = tracer.relation(own)
    parts = list(key) if isinstance(key, tuple) and len(key) == 2 else [key]
    if not isinstance(result, Data):
        columns = relation.columns
        if len(columns) > 1:
            columns = [columns[parts[-1] if isinstance(parts[-1], int) else own.columns.index(parts[-1])]]
        escaped(tracer, call, result, Relation(columns, relation.rows))
        return
    rows, by = relation.rows, parts[0]
    if isinstance(by, slice | range):
        is_of_names = isinstance(by.start, str) or isinstance(by.stop, str)
        rows = rows if by == slice(None) or is_of_names else rows.after(repr(by))
    elif not isinstance(by, str) and not (len(parts) == 1 and _holds_names(by)):
        rows = rows.decided_by("filter", [tracer.value(by)], repr(by) if isinstance(by, list) else "")
    rows = rows if rows is relation.rows else _picked(tracer, rows, "the rows at […]")
    tracer.assign(result, Relation(relation.columns, rows))


def _holds_names(key: Any) -> bool:
    return not isinstance(key, int) and len(key) > 0 and isinstance(key[0], str)


def _columns(tracer: Tracer, call: Call, result: Any) -> Any:
    relation = tracer.relation(call.args[0])
    values = dict(relation.columns)

    def note(column: pl.Series) -> None:
        tracer.assign(column, Relation([(column.name, values[column.name])], relation.rows))

    if isinstance(result, Iterator):
        return Watched(result, note)
    found = list(result.values()) if isinstance(result, dict) else flattened([result])
    if not all(isinstance(column, pl.Series) for column in found):
        escaped(tracer, call, result)
        return None
    for column in found:
        if column is not call.given.get("default"):
            note(column)
    if call.name == "drop_in_place":
        tracer.assign(call.args[0], relation)
    return None


def _stacked(tracer: Tracer, call: Call, result: Any) -> None:
    tracer.assign(
        result, union_by_name([tracer.relation(call.args[0]), tracer.relation(call.given["other"])])
    )


def _widened(tracer: Tracer, call: Call, result: Any) -> None:
    added = call.given.get("columns", call.given.get("column"))
    if isinstance(added, str | pl.Expr):
        tracer.assign(result, tracer.read(tracer.placeholder(call.args[0]).with_columns(added)))
        return
    parts = [tracer.relation(part) for part in (call.args[0], *(added if type(added) is list else [added]))]
    rows = combined_rows("side by side", [part.rows for part in parts])
    tracer.assign(result, Relation([column for part in parts for column in part.columns], rows))


def _renamed(tracer: Tracer, call: Call, result: Any) -> None:
    own = call.args[0]
    relation = tracer.relation(own)
    values = [value for _, value in relation.columns]
    tracer.assign(own, Relation(list(zip(own.columns, values, strict=True)), relation.rows))


def _set_item(tracer: Tracer, call: Call, result: Any) -> None:
    own, key, new = call.args
    relation = tracer.relation(own)
    values = dict(relation.columns)
    if isinstance(key, list):
        values |= dict.fromkeys(key, tracer.value(new))
    else:
        name = key[1] if isinstance(key[1], str) else own.columns[key[1]]
        values[name] = scattered(tracer, values[name], key[0], new)
    tracer.assign(own, Relation(list(values.items()), relation.rows))


def scattered(tracer: Tracer, old: Value, where: Any, new: Any) -> Value:
    parts: list[tuple[Kind, Value]] = [("transformation", old), ("transformation", tracer.value(new))]
    return tracer.described(computed("set", [*parts, ("conditional", tracer.value(where))]), "[...] = ...")


def _partitions(tracer: Tracer, call: Call, result: Any) -> None:
    own = call.args[0]
    relation = tracer.relation(own)
    keys = tracer.read(tracer.placeholder(own).select(call.given["by"], *call.given.get("more_by", ())))
    rows = relation.rows.decided_by("filter", [value for _, value in keys.columns], "partition")
    for part in result.values() if isinstance(result, dict) else result:
        tracer.assign(part, Relation(relation.columns, rows))
    tracer.python_values.note_escape(as_one(keys, "identity", "key"), kind="keys")


def _pivot(tracer: Tracer, call: Call, result: pl.DataFrame) -> None:
    """Pivoting on one value shows what the columns of every value are made from."""
    options = dict(call.given)
    own = options.pop("self")
    options.pop("sort_columns", None)
    if options.get("on_columns") is not None:
        tracer.follow(result, tracer.placeholder(own).pivot(**options))
        return
    options["on_columns"] = own.clear(1).select(options["on"])
    one = tracer.read(tracer.placeholder(own).pivot(**options))
    index = [(name, value) for name, value in one.columns if name in own.columns and name in result.columns]
    pivoted = [value.placed(None, None) for _, value in one.columns[len(index) :]]
    names = result.columns[len(index) :]
    text = f"pivot({options['on']!r})"
    made = [(name, pivoted[n * len(pivoted) // len(names)]) for n, name in enumerate(names)]
    made = [(name, tracer.described(v.with_logic(logic_of(repr(name), [v.logic])), text)) for name, v in made]
    tracer.assign(result, Relation([*index, *made], one.rows))
    note_named_by_data(tracer, result, names)


def dummies(tracer: Tracer, call: Call, result: pl.DataFrame) -> None:
    own, separator = call.args[0], call.given.get("separator", "_")
    relation = tracer.relation(own)
    values = dict(relation.columns)
    chosen = call.given.get("columns")
    encoded = list(values) if chosen is None else own.clear().select(chosen).columns
    columns = {name: value for name, value in values.items() if name not in encoded}
    for name in [name for name in result.columns if name not in columns]:
        sources = [values[source] for source in encoded if name.startswith(source + separator)]
        value = computed(f"dummy {name!r}", [("transformation", source) for source in sources])
        if len(sources) != 1:
            value = value.doubted(diagnostics.mixes_columns(call.name, tracer.script.location()))
        columns[name] = tracer.described(value, "to_dummies()")
    tracer.assign(result, Relation(list(columns.items()), relation.rows))
    note_named_by_data(tracer, result, [name for name in result.columns if name not in values])


def _upsample(tracer: Tracer, call: Call, result: Any) -> None:
    relation, time = tracer.relation(call.args[0]), call.given["time_column"]
    values, groups = dict(relation.columns), call.given.get("group_by") or []
    keys = [values[name] for name in (time, *([groups] if isinstance(groups, str) else groups))]
    operation = f"upsample({call.given['every']!r})"
    values[time] = tracer.described(computed(operation, [("transformation", values[time])]), operation)
    tracer.assign(
        result, Relation(list(values.items()), relation.rows.decided_by("group_by", keys, operation))
    )


def summary(tracer: Tracer, call: Call, result: Any) -> None:
    """Each column is aggregated by itself. `describe` adds one that names the statistics."""
    relation = tracer.relation(call.args[0])
    operation = f"{call.name} over {relation.rows.logic}"
    columns = [
        (name, tracer.described(computed(operation, [("aggregation", value)]), f"{call.name}()"))
        for name, value in relation.columns
    ]
    if isinstance(call.args[0], pl.Series):
        columns = [("value", columns[0][1])]
    labels = ("statistic", Value(logic="statistic"))
    tracer.assign(result, Relation([labels, *columns], relation.rows.after(call.name)))


def _across(kind: Kind) -> Rule:
    def rule(tracer: Tracer, call: Call, result: Any) -> None:
        relation = tracer.relation(call.args[0])
        value = computed(f"{call.name}{call.operands[1:]}", [(kind, v) for _, v in relation.columns])
        if call.name == "to_struct":
            value = built(dict(relation.columns))
        tracer.assign(result, Relation([("", tracer.described(value, f"{call.name}()"))], relation.rows))

    return rule


def _arithmetic(tracer: Tracer, call: Call, result: Any) -> None:
    own, other = call.args
    relation = tracer.relation(own)
    rows = relation.rows
    if isinstance(other, pl.DataFrame):
        right = tracer.relation(other)
        operands, rows = [value for _, value in right.columns], rows.including(right.rows)
    else:
        operands = [tracer.value(other)] * own.width
    text = f"{call.name.strip('_')}()"
    columns = [
        (name, tracer.described(computed(call.name, [("transformation", v) for v in (value, operand)]), text))
        for name, (_, value), operand in zip(result.columns, relation.columns, operands, strict=True)
    ]
    tracer.assign(result, Relation(columns, rows))


def mixed(tracer: Tracer, call: Call, result: Any) -> None:
    doubt = diagnostics.mixes_columns(call.name, tracer.script.location())
    sources = [tracer.relation(call.args[0])]
    if other := brought(tracer, call):
        sources.append(Relation([("", other)]))
    tracer.assign(result, tracer.opaque(names_of(result), sources, doubt))
    if call.name in ("transpose", "unstack"):
        note_named_by_data(tracer, result, result.columns)


_OPERATORS = "add radd sub mul rmul truediv floordiv mod eq ne lt le gt ge"
_GROUPS: list[tuple[str, Rule]] = [
    ("lazy clone rechunk shrink_to_fit __copy__ __deepcopy__", copied),
    ("head tail limit slice sample clear", some_rows),
    ("filter remove", filtered),
    ("gather", gathered),
    ("__getitem__", indexed),
    ("get_column get_columns to_series to_dict iter_columns __iter__ __reversed__ drop_in_place", _columns),
    ("vstack extend", _stacked),
    ("hstack insert_column replace_column", _widened),
    ("columns", _renamed),
    ("__setitem__", _set_item),
    ("partition_by", _partitions),
    ("pivot", _pivot),
    ("to_dummies", dummies),
    ("upsample", _upsample),
    ("describe product", summary),
    ("max_horizontal min_horizontal sum_horizontal mean_horizontal", _across("transformation")),
    ("hash_rows to_struct", _across("transformation")),
    ("is_duplicated is_unique", _across("aggregation")),
    (" ".join(f"__{name}__" for name in _OPERATORS.split()), _arithmetic),
    ("transpose corr unstack map_rows map_columns fold", mixed),
]
FRAME_RULES = {name: rule for names, rule in _GROUPS for name in names.split()}


def lazy_slice(tracer: Tracer, call: Call, result: Any) -> None:
    """Polars plans a slice of no rows as a new frame, which has lost its markers."""
    if call.name == "clear" or 0 in (call.given.get("n"), call.given.get("length")):
        tracer.follow(result, tracer.placeholder(call.args[0]).head(1))
    else:
        mirrored(tracer, call, result)
