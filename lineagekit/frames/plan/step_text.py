"""The steps that decide rows as text for people, close to how they are written in Polars."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from lineagekit.frames.plan import nodes
from lineagekit.frames.plan.nodes import Call, Expr, PlanNode, Settings
from lineagekit.frames.plan.render import cut, is_internal, render, spell_out
from lineagekit.frames.plan.signatures import EMPTY_AS_NULL, looks_back, once
from lineagekit.model.build.values import Value
from lineagekit.model.hidden_columns import ALARM, BAD_KEY

Columns = Mapping[str, Value]

_ALL_ROWS = 2**32 - 1
_NO_TIME = (0, 0, 0, 0)


def step_text(node: PlanNode, columns: Columns) -> str:
    """Empty for a step that decides no rows. `…` stands for what the plan does not show.

    `columns` are those of the step's input.
    """
    write = _WRITERS.get(type(node))
    return cut(write(node, columns)) if write else ""


def _call(name: str, *arguments: str) -> str:
    return f"{name}({', '.join(arguments)})"


def _changed(settings: Settings, **defaults: Any) -> list[str]:
    """Those of `settings` that are known, and differ from their defaults."""
    return [
        f"{name}={spell_out(value)}"
        for name, default in defaults.items()
        if (value := settings.get(name)) is not None and value != default
    ]


def _key(expr: Expr, columns: Columns) -> str:
    if not isinstance(expr, str):
        return render(expr, columns)
    if is_internal(expr):
        value = columns.get(expr)
        return (value and value.expression) or "…"
    return spell_out(expr)


def _keys(exprs: Sequence[Expr], columns: Columns) -> list[str]:
    # A cast's bad key is part of the key that it stands beside.
    return [_key(key, columns) for key in exprs if not (isinstance(key, str) and key.startswith(BAD_KEY))]


def _listed(texts: Sequence[str]) -> str:
    return texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"


def _filter(node: nodes.Filter, columns: Columns) -> str:
    if node.predicate == ALARM:
        return ""
    is_temporary = isinstance(node.predicate, str) and is_internal(node.predicate)
    return _call("filter", (_key if is_temporary else render)(node.predicate, columns))


def _sort(node: nodes.Sort, columns: Columns) -> str:
    settings = {name: once(value) for name, value in node.settings.items()}
    options = _changed(settings, descending=False, nulls_last=False, maintain_order=False)
    return _call("sort", *[_key(key, columns) for key in node.keys], *options)


def _slice(node: nodes.Slice, columns: Columns) -> str:
    offset, length = node.settings.get("offset"), node.settings.get("len", _ALL_ROWS)
    if not isinstance(offset, int) or not isinstance(length, int):
        return "slice(…)"
    if length >= _ALL_ROWS:
        return f"slice({offset})"
    if offset in (0, -length):
        return f"{'tail' if offset else 'head'}({length})"
    return f"slice({offset}, {length})"


def _unique(node: nodes.Distinct, columns: Columns) -> str:
    subset = [] if node.subset is None else [f"[{', '.join(_keys(node.subset, columns))}]"]
    return _call("unique", *subset, *_changed(node.settings, keep="any", maintain_order=False))


def _group_by(node: nodes.GroupBy, columns: Columns) -> str:
    keys = [_named_key(name, key, columns) for name, key in node.keys if not name.startswith(BAD_KEY)]
    if node.over_time in ("no", "perhaps"):
        return _call("group_by", *(keys or ["…"]), *_changed(node.settings, maintain_order=False))
    groups = [f"group_by={_listed(keys)}"] if keys else []
    name = "rolling" if node.over_time == "rolling" else "group_by_dynamic"
    return _call(name, _key(node.index, columns), *_window(node), *groups)


def _named_key(name: str, key: Expr, columns: Columns) -> str:
    first = key
    while isinstance(first, Call) and first.args:
        first = first.args[1 if first.name == "when" else 0]
    if name == first or is_internal(name):
        return _key(key, columns)
    return render(Call("alias", [key, nodes.Constant(spell_out(name), "")]), columns)


def _window(node: nodes.GroupBy) -> list[str]:
    settings = node.settings
    if "period" not in settings:
        return ["…"]
    period, offset = settings["period"], settings["offset"]
    if node.over_time == "rolling":
        usual = offset if looks_back(period, offset) else None
        return _changed(settings, period=None, offset=usual, closed="right")
    start = {"window_bound": "window", "data_point": "datapoint"}
    named = {name: start.get(settings[name], settings[name]) for name in ("label", "start_by")}
    return _changed(
        {**settings, **named, "include_boundaries": node.boundaries},
        every=None,
        period=settings["every"],
        offset=offset if offset[:4] == _NO_TIME else None,
        include_boundaries=False,
        closed="left",
        label="left",
        start_by="window",
    )


def _join(node: nodes.Join, columns: Columns) -> str:
    left = list(map(_as_written, node.left_on, node.right_on))
    right = list(map(_as_written, node.right_on, node.left_on))
    keys = _sides(_keys(left, columns), _keys(right, columns), "on", "left_on", "right_on")
    settings = {**node.settings, "nulls_equal": node.nulls_equal, "suffix": node.suffix}
    # Only keys that are columns can be merged, and only where the result has both sides.
    if left and all(isinstance(key, str) for key in (*left, *right)) and node.how not in ("semi", "anti"):
        settings["coalesce"] = node.coalesce
    layout = _changed(settings, suffix="_right", coalesce=node.how != "full", maintain_order="none")
    if node.is_asof:
        return _call("join_asof", *keys, *_asof(node, columns), *layout)
    how = [] if node.how == "inner" else [f'how="{node.how}"']
    condition = [] if node.predicate is None else [render(node.predicate, columns)]
    if condition and not keys:
        return _call("join_where", *condition, *([] if node.how == "cross" else how), *layout)
    text = _call("join", *how, *keys, *_changed(settings, nulls_equal=False), *layout)
    return f"{text}.{_call('filter', *condition)}" if condition else text


def _asof(node: nodes.Join, columns: Columns) -> list[str]:
    if node.by is None:
        return ["…"]
    left, right = (_keys([pair[side] for pair in node.by], columns) for side in (0, 1))
    options = _changed(node.settings, strategy="backward", tolerance=None, allow_exact_matches=True)
    return [*_sides(left, right, "by", "by_left", "by_right"), *options]


def _sides(left: list[str], right: list[str], both: str, left_name: str, right_name: str) -> list[str]:
    if left == right:
        return [f"{both}={_listed(left)}"] if left else []
    return [f"{left_name}={_listed(left)}", f"{right_name}={_listed(right)}"]


def _as_written(key: Expr, other: Expr) -> Expr:
    """Without the cast with which Polars brings both sides to one type."""
    match key, other:
        case Call("cast", [inner], (_, False), shown=(True, False)), _:
            return inner
        # The text does not tell which casts can fail, but Polars adds its own to both sides.
        case Call("cast", [inner], (_, False, dtype)), Call("cast", _, (_, False, its_dtype)) if (
            dtype == its_dtype
        ):
            return inner
    return key


def _explode(node: nodes.Explode, columns: Columns) -> str:
    options = _changed(node.settings, empty_as_null=EMPTY_AS_NULL, keep_nulls=True)
    return _call("explode", *_keys(node.names, columns), *options)


def _merge_sorted(node: nodes.Union, columns: Columns) -> str:
    if not node.sorted_by:
        return ""
    key = _listed(_keys(node.sorted_by, columns))
    return _call("merge_sorted", f"key={key}", *_changed(node.settings, maintain_order=False))


def _gather(node: nodes.Gather, columns: Columns) -> str:
    match node.inputs[1]:
        case nodes.Select(outputs=[(_, expr)], keeps_others=False):
            positions = render(expr, columns)
        case _:
            positions = "…"
    return _call("gather", positions, *_changed(node.settings, null_on_oob=False))


_WRITERS: dict[type[PlanNode], Callable[[Any, Columns], str]] = {
    nodes.Distinct: _unique,
    nodes.Explode: _explode,
    nodes.Filter: _filter,
    nodes.Gather: _gather,
    nodes.GroupBy: _group_by,
    nodes.Join: _join,
    nodes.Slice: _slice,
    nodes.Sort: _sort,
    nodes.Union: _merge_sorted,
}
