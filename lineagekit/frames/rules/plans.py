"""The lineage rules for the steps of a plan."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from lineagekit.frames import diagnostics
from lineagekit.frames.plan import nodes
from lineagekit.frames.plan.nodes import Call, Expr, Outputs, PlanNode
from lineagekit.frames.plan.render import cut, render, spell
from lineagekit.frames.plan.step_text import step_text
from lineagekit.frames.rules import structs
from lineagekit.frames.rules.explaining import uses_in, uses_of_join
from lineagekit.frames.rules.expressions import Scope, evaluate
from lineagekit.frames.rules.frame import Frame, HiddenLogic, Question, Unsure, any_of, doubted_rows
from lineagekit.frames.rules.joins import join
from lineagekit.frames.rules.lengths import length_of
from lineagekit.frames.rules.row_count import rows_of_select
from lineagekit.frames.rules.sources import Sources, another_copy
from lineagekit.model.build.relation import combined_rows
from lineagekit.model.build.values import Rows, Value, computed, logic_of
from lineagekit.model.build.work.steps import Use, Work
from lineagekit.model.hidden_columns import ALARM, BAD_KEY
from lineagekit.model.inputs import STAR, RowKind

_BOUNDARIES = ("_lower_boundary", "_upper_boundary")
_OVER_TIME = diagnostics.left_out_of_text(
    "whether a grouping that keeps its order is `rolling` or `group_by_dynamic`"
)


class PlanVisitor:
    """One pass over a plan."""

    def __init__(self, sources: Sources, hidden_logic: HiddenLogic, line: int | None) -> None:
        self.sources, self.hidden_logic, self.line = sources, hidden_logic, line
        self.sinks: list[tuple[str, Frame]] = []
        self.cached: dict[PlanNode, tuple[Frame, int]] = {}
        self.has_learnt = False
        """An option that the plan's text hides was settled, so another pass gives a better answer."""

    def frame(self, node: PlanNode) -> Frame:
        return _RULES[type(node)](node, self)

    def scope(self, node: PlanNode) -> Scope:
        """The scope of the expressions of a step with one input."""
        frame = self.frame(node.inputs[0])
        return Scope(frame, self.hidden_logic, frame.rows.logic)

    def settle(self, node: PlanNode, **options: Any) -> None:
        for name, value in options.items():
            self.has_learnt |= getattr(node, name) != value
            setattr(node, name, value)

    def described(self, value: Value, text: str, node: PlanNode, uses: tuple[Use, ...] = ()) -> Value:
        return value.computed_by(Work("value", text, uses, None, node.line or self.line))

    def condition(self, kind: RowKind, text: str, node: PlanNode, uses: tuple[Use, ...] = ()) -> Work:
        return Work(kind, text, uses, None, node.line or self.line)

    def explained(
        self, rows: Rows, kind: RowKind, node: PlanNode, frame: Frame, keys: Iterable[Expr]
    ) -> Rows:
        """`rows` with `node` as their last condition. Its `keys` name columns of `frame`."""
        text = step_text(node, frame.columns)
        return rows.explained_by(self.condition(kind, text, node, uses_in(keys, frame))) if text else rows

    def outputs(self, outputs: Outputs, scope: Scope, node: PlanNode) -> dict[str, Value]:
        frame, columns = scope.frame, {}
        for name, expr in outputs:
            if isinstance(expr, str):
                columns[name] = frame.column(expr)
            else:
                value, text = evaluate(expr, scope), render(expr, frame.columns)
                columns[name] = self.described(value, text, node, uses_in([expr], frame))
        return columns


def _select(node: nodes.Select, visitor: PlanVisitor) -> Frame:
    scope = visitor.scope(node)
    if copies := _reversed_together(node, scope.frame):
        rows = scope.frame.rows.explained_by(visitor.condition("sort", "reverse()", node))
        return Frame(visitor.outputs(copies, scope, node), rows.after("reverse"))
    columns = visitor.outputs(node.outputs, scope, node)
    if node.keeps_others:
        return Frame(scope.frame.columns | columns, scope.frame.rows)
    rows = rows_of_select(node.expressions(), scope)
    if rows is not scope.frame.rows and (
        resizing := [expr for expr in node.expressions() if length_of(expr)]
    ):
        text = cut(f"select({', '.join(render(expr, scope.frame.columns) for expr in resizing)})")
        rows = rows.explained_by(visitor.condition("filter", text, node, uses_in(resizing, scope.frame)))
    return Frame(columns, rows)


def _reversed_together(node: nodes.Select, frame: Frame) -> Outputs:
    """The columns of a step that reverses whole rows, as `LazyFrame.reverse` does; else nothing."""
    copies: dict[str, Expr] = {}
    for name, expr in node.outputs:
        if not (isinstance(expr, Call) and expr.name == "reverse" and isinstance(expr.args[0], str)):
            return []
        copies[name] = expr.args[0]
    return [] if node.keeps_others and list(copies) != list(frame.columns) else list(copies.items())


def _project(node: nodes.Project, visitor: PlanVisitor) -> Frame:
    frame = visitor.frame(node.inputs[0])
    columns = {name: frame.column(name) for name in node.names}
    if len(columns) < node.width:
        rest = {n: v for n, v in frame.columns.items() if n not in columns and "_POLARS_" not in n}
        listed = [name for name in rest if not isinstance(name, Unsure) and name != STAR]
        if len(columns) + len(listed) > node.width:
            doubt = diagnostics.left_out_of_text("all the columns that a projection keeps")
            rest = {name: value.doubted(doubt) for name, value in rest.items()}
        columns |= rest
    return Frame(columns, frame.rows)


def _filter(node: nodes.Filter, visitor: PlanVisitor) -> Frame:
    scope = visitor.scope(node)
    if node.predicate == ALARM:
        return scope.frame
    rows = scope.frame.rows
    kind: RowKind = "filter"
    for condition in _conditions(node.predicate):
        value = evaluate(condition, scope)
        is_join = len({edge.side for edge in value.inputs}) > 1 and _is_on_a_cross_join(node)
        rows = rows.decided_by("join" if is_join else "filter", [value])
        kind = "join" if is_join else kind
    return Frame(scope.frame.columns, visitor.explained(rows, kind, node, scope.frame, [node.predicate]))


def _is_on_a_cross_join(step: PlanNode) -> bool:
    """That is how Polars plans `join_where`."""
    while isinstance(step, nodes.Filter):
        step = step.inputs[0]
    return isinstance(step, nodes.Join) and step.how == "cross"


def _conditions(predicate: Expr) -> list[Expr]:
    """`a & b` as its parts, so that one filter on both has the logic of two filters."""
    parts, waiting = [], [predicate]
    while waiting:
        expr = waiting.pop()
        if isinstance(expr, Call) and expr.name in ("&", "all_horizontal"):
            waiting += reversed(expr.args)
        else:
            parts.append(expr)
    return parts


def _sort(node: nodes.Sort, visitor: PlanVisitor) -> Frame:
    scope = visitor.scope(node)
    keys = [evaluate(key, scope) for key in node.keys]
    rows = scope.frame.rows.decided_by("sort", keys, node.options)
    return Frame(scope.frame.columns, visitor.explained(rows, "sort", node, scope.frame, node.keys))


def _slice(node: nodes.Slice, visitor: PlanVisitor) -> Frame:
    frame = visitor.frame(node.inputs[0])
    rows = frame.rows.after(f"slice {node.options}")
    return Frame(frame.columns, visitor.explained(rows, "filter", node, frame, ()))


def _distinct(node: nodes.Distinct, visitor: PlanVisitor) -> Frame:
    below = node.inputs[0]
    if isinstance(below, nodes.Join):
        frame = _join(below, visitor, is_unique=node.subset is None)
    else:
        frame = visitor.frame(below)
    if node.subset is None:
        names, keys = [], [*frame.columns.values()]
    else:
        # A cast's bad key is part of the key that it stands beside.
        names = [name for name in node.subset if not name.startswith(BAD_KEY)]
        keys = [frame.column(name) for name in names]
    rows = frame.rows.decided_by("group_by", keys, f"unique {node.options}")
    if node.subset is None and STAR in frame.columns:
        rows = doubted_rows(rows, diagnostics.unknown_schema())
    return Frame(frame.columns, visitor.explained(rows, "group_by", node, frame, names))


def _group_by(node: nodes.GroupBy, visitor: PlanVisitor, aggregates: Outputs | None = None) -> Frame:
    scope = visitor.scope(node)
    columns = visitor.outputs(node.keys, scope, node)
    keys, rows = list(columns.values()), scope.frame.rows
    if node.over_time == "perhaps":
        candidates = _possible_indexes(node, scope.frame, visitor)
        keys += candidates.values()
        columns |= candidates
        rows = doubted_rows(rows, _OVER_TIME) if candidates else rows
    elif node.over_time != "no":
        keys.append(scope.frame.column(node.index))
        columns |= _window_columns(node, keys[-1], visitor)
    rows = rows.decided_by("group_by", keys, node.options)
    index = [node.index] if node.index else []
    rows = visitor.explained(rows, "group_by", node, scope.frame, [*(key for _, key in node.keys), *index])
    scope.rows_logic = rows.logic
    return Frame(columns | visitor.outputs(aggregates or node.aggregates, scope, node), rows)


def _window_columns(node: nodes.GroupBy, index: Value, visitor: PlanVisitor) -> dict[str, Value]:
    if node.over_time == "rolling":
        return {node.index: index}
    columns, uses = {}, ((node.index, index.inputs, index.work),)
    for name in (*(_BOUNDARIES if node.boundaries is not False else ()), node.index):
        edge = name if name in _BOUNDARIES else "label"
        value = computed(f"{edge} {node.options}", [("transformation", index)])
        if name in _BOUNDARIES and node.boundaries is None:
            name = Unsure.perhaps(name, _OVER_TIME)
        columns[name] = visitor.described(value, f"group_by_dynamic({spell(node.index)})", node, uses)
    return columns


def _possible_indexes(node: nodes.GroupBy, frame: Frame, visitor: PlanVisitor) -> dict[str, Value]:
    """Any column that is not among the outputs may be an index that the text does not show."""
    taken = {name for name, _ in (*node.keys, *node.aggregates)}

    def found(name: str) -> None:
        visitor.settle(node, over_time="dynamic", index=name, boundaries=None)

    def absent() -> None:
        if node.over_time == "perhaps":
            visitor.settle(node, over_time="no")

    def as_candidate(key: str) -> str:
        if not isinstance(key, Unsure):
            return Unsure(Question(key, False, _OVER_TIME, found, absent, is_likely=False))
        earlier = key.question

        def found_both(name: str) -> None:
            earlier.found(name)
            found(name)

        return Unsure(
            Question(earlier.base, earlier.is_suffixed, _OVER_TIME, found_both, absent, is_likely=False)
        )

    return {
        name if name == STAR else as_candidate(name): value
        for name, value in frame.columns.items()
        if name not in taken
    }


def _join(node: nodes.Join, visitor: PlanVisitor, is_unique: bool = False) -> Frame:
    left, right = visitor.frame(node.inputs[0]), visitor.frame(node.inputs[1])
    joined = join(node, left, right, visitor.hidden_logic, visitor.settle, is_unique)
    text = step_text(node, left.columns | right.columns)
    condition = visitor.condition("join", text, node, uses_of_join(node, left, right))
    return Frame(joined.columns, joined.rows.explained_by(condition))


def _union(node: nodes.Union, visitor: PlanVisitor) -> Frame:
    frames = [visitor.frame(branch) for branch in node.inputs]
    columns = _stacked(frames)
    merged = Frame(columns, combined_rows("union", [frame.rows for frame in frames]))
    if not node.sorted_by:
        return merged
    rows = merged.rows.decided_by("sort", [merged.column(name) for name in node.sorted_by])
    return Frame(columns, visitor.explained(rows, "sort", node, merged, node.sorted_by))


def _stacked(frames: Sequence[Frame]) -> dict[str, Value]:
    # All branches have the same columns, so one that lists them all says what the others have.
    listed = [frame for frame in frames if STAR not in frame.columns] or frames
    columns: dict[str, Value] = {}
    for name in dict.fromkeys(name for frame in listed for name in frame.columns):
        if not isinstance(name, Unsure):
            columns[name] = structs.either("union", [frame.column(name) for frame in frames])
    for frame in frames:
        columns |= {key: value for key, value in frame.columns.items() if isinstance(key, Unsure)}
    return columns


def _side_by_side(node: nodes.SideBySide, visitor: PlanVisitor) -> Frame:
    frames = [visitor.frame(part) for part in node.inputs]
    rows = combined_rows(f"side by side {node.options}", [frame.rows for frame in frames])
    return Frame(_beside_each_other([frame.columns for frame in frames]), rows)


def _beside_each_other(parts: Sequence[dict[str, Value]]) -> dict[str, Value]:
    columns: dict[str, Value] = {}
    for part in parts:
        columns |= {name: value for name, value in part.items() if name not in columns}
    if len(stars := [part[STAR] for part in parts if STAR in part]) > 1:
        columns[STAR] = structs.either("one of", stars).doubted(diagnostics.unknown_schema())
    return columns


def _gather(node: nodes.Gather, visitor: PlanVisitor) -> Frame:
    frame, positions = visitor.frame(node.inputs[0]), visitor.frame(node.inputs[1])
    rows = combined_rows("gather", [frame.rows, positions.rows])
    rows = rows.decided_by("filter", list(positions.columns.values()))
    return Frame(frame.columns, visitor.explained(rows, "filter", node, positions, positions.columns))


def _explode(node: nodes.Explode, visitor: PlanVisitor) -> Frame:
    below = node.inputs[0]
    if isinstance(below, nodes.GroupBy) and (kept := _rows_kept_of_each_group(below, node.names)):
        frame = _group_by(below, visitor, [(name, name) for name in node.names])
        text = f"slice({kept.replace(' ', ', ')}) of each group"
        rows = frame.rows.explained_by(visitor.condition("filter", text, node))
        return Frame(frame.columns, rows.after(f"of each group {kept}"))
    frame = visitor.frame(below)
    lists = {name: frame.column(name) for name in node.names}
    items = {
        name: visitor.described(
            structs.carried("explode", "transformation", value, ()),
            f"{render(name, frame.columns)}.explode()",
            node,
            uses_in([name], frame),
        )
        for name, value in lists.items()
    }
    rows = frame.rows.decided_by("filter", list(lists.values()), node.options)
    return Frame(frame.columns | items, visitor.explained(rows, "filter", node, frame, node.names))


def _rows_kept_of_each_group(node: nodes.GroupBy, exploded: Sequence[str]) -> str | None:
    """The slice of `group_by(...).head(n)` or `.tail(n)`, which Polars plans as lists that it explodes."""
    if [name for name, _ in node.aggregates] != list(exploded):
        return None
    slices = set()
    for name, expr in node.aggregates:
        match expr:
            case Call(
                "implode", [Call("slice", [column, nodes.Constant() as at, nodes.Constant() as length])]
            ):
                slices.add(f"{at.logic} {length.logic}" if column == name else None)
            case _:
                return None
    return slices.pop() if len(slices) == 1 else None


def _unnest(node: nodes.Unnest, visitor: PlanVisitor) -> Frame:
    frame = visitor.frame(node.inputs[0])
    parts = [
        _members(name, node, frame, visitor) if name in node.members else {name: frame.columns[name]}
        for name in {**frame.columns, **node.members}
    ]
    return Frame(_beside_each_other(parts), frame.rows)


def _members(name: str, node: nodes.Unnest, frame: Frame, visitor: PlanVisitor) -> dict[str, Value]:
    struct = frame.column(name)
    names = node.members[name] if node.members[name] is not None else structs.member_names(struct)
    prefix = "" if node.separator is None else name + node.separator
    columns = {}
    for member in [n for n in struct.fields or () if n[:1] != "\0"] if names is None else names:
        value = structs.member(struct, member)
        if not struct.fields or member not in struct.fields:
            text = f"{render(name, frame.columns)}.struct.field({spell(member)})"
            value = visitor.described(value, text, node, uses_in([name], frame))
        columns[prefix + member] = value
    if names is None:
        columns[STAR] = structs.member(struct, structs.REST)
    return columns


def _unpivot(node: nodes.Unpivot, visitor: PlanVisitor) -> Frame:
    frame = visitor.frame(node.inputs[0])
    columns = {name: frame.column(name) for name in node.index}
    text = f"unpivot({spell(node.on)})"
    labels = Value(logic=logic_of("names", map(repr, node.on)))
    columns[node.variable_name] = visitor.described(labels, text, node)
    values = structs.either("unpivot", [frame.column(name).used_as("transformation") for name in node.on])
    columns[node.value_name] = visitor.described(values, text, node, uses_in(node.on, frame))
    return Frame(columns, frame.rows.after(f"unpivot {len(node.on)}"))


def _row_index(node: nodes.RowIndex, visitor: PlanVisitor) -> Frame:
    frame = visitor.frame(node.inputs[0])
    value = Value(logic=logic_of(f"row index {node.offset}", [frame.rows.logic]))
    text = f"row_index() + {node.offset}" if node.offset else "row_index()"
    return Frame({node.name: visitor.described(value, text, node), **frame.columns}, frame.rows)


def _cache(node: nodes.Cache, visitor: PlanVisitor) -> Frame:
    frame, uses = visitor.cached.get(node) or (visitor.frame(node.inputs[0]), 0)
    visitor.cached[node] = frame, uses + 1
    return another_copy(frame, uses)


def _sink(node: nodes.Sink, visitor: PlanVisitor) -> Frame:
    frames = [visitor.frame(part) for part in node.inputs]
    frame = frames[0]
    if node.keys:
        keys = visitor.outputs(node.keys, Scope(frame, visitor.hidden_logic, frame.rows.logic), node)
        frame = Frame(frame.columns | keys, frame.rows)
    if node.path is not None:
        visitor.sinks.append((node.path, frame))
    return frame


def _opaque(node: nodes.Opaque, visitor: PlanVisitor) -> Frame:
    frames = [visitor.frame(part) for part in node.inputs]
    values = [value for frame in frames for value in frame.columns.values()]
    operation = f"opaque {visitor.hidden_logic()}"
    rows = combined_rows(operation, [frame.rows for frame in frames])
    if node.keys:
        scope = Scope(frames[0], visitor.hidden_logic, frames[0].rows.logic)
        rows = rows.decided_by("group_by", [evaluate(key, scope) for key in node.keys])
    rows = doubted_rows(rows.decided_by("filter", values), node.doubt)
    value = any_of(values, node.doubt, f"{operation} over {rows.logic}")
    names = [STAR] if node.names is None else node.names
    logics = [logic_of(f"column {position}", [value.logic]) for position in range(len(names))]
    return Frame({name: value.with_logic(logic) for name, logic in zip(names, logics, strict=True)}, rows)


_RULES: dict[type[PlanNode], Callable[[Any, PlanVisitor], Frame]] = {
    PlanNode: lambda node, visitor: visitor.frame(node.inputs[0]),
    nodes.Source: lambda node, visitor: visitor.sources.frame(node),
    nodes.Cache: _cache,
    nodes.Distinct: _distinct,
    nodes.Explode: _explode,
    nodes.Filter: _filter,
    nodes.Gather: _gather,
    nodes.GroupBy: _group_by,
    nodes.Join: _join,
    nodes.Opaque: _opaque,
    nodes.Project: _project,
    nodes.RowIndex: _row_index,
    nodes.Select: _select,
    nodes.SideBySide: _side_by_side,
    nodes.Sink: _sink,
    nodes.Slice: _slice,
    nodes.Sort: _sort,
    nodes.Union: _union,
    nodes.Unnest: _unnest,
    nodes.Unpivot: _unpivot,
}
