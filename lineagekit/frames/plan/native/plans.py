"""Our plan nodes from Polars' private plan. Nothing else in lineagekit knows that plan."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any, cast, get_args

import polars as pl

from lineagekit.frames import diagnostics
from lineagekit.frames.markers import MARK, label_of
from lineagekit.frames.plan import nodes
from lineagekit.frames.plan.native.expressions import Expressions
from lineagekit.frames.plan.native.gaps import fill_gaps
from lineagekit.frames.plan.native.merged_scans import with_scans_apart
from lineagekit.frames.plan.nodes import Outputs, PlanNode, Schema
from lineagekit.model.build.relation import JoinType

_OLDEST_AND_NEWEST = (14, 7), (16, 2)
_NO_OPTIMIZATIONS = pl.QueryOptFlags.none()
_ERRORS_OF_VIEWING = (NotImplementedError, ValueError)


@cache
def knows_this_polars() -> bool:
    """A new minor version of the plan only adds nodes, which are read as unknown steps."""
    try:
        version = pl.LazyFrame()._ldf.visit().version()
    except AttributeError:
        return False
    oldest, newest = _OLDEST_AND_NEWEST
    return bool(oldest <= version and version[0] <= newest[0])


def text_of(frame: pl.LazyFrame) -> str:
    """`explain(optimized=False)`, without the cost of its checks of arguments."""
    return frame._ldf.describe_plan() if knows_this_polars() else frame.explain(optimized=False)


def typed_plan(frame: pl.LazyFrame, text: str) -> tuple[PlanNode, Schema]:
    """The plan of `frame`, whose `explain` is `text`, and its schema.

    It hangs on a Delta or Iceberg scan, and on a resolver.
    """
    unoptimized = frame._ldf.with_optimizations(_NO_OPTIMIZATIONS._pyoptflags)
    converter = _Converter(unoptimized.visit(), text)
    root = converter.visitor.get_node()
    plan = converter.convert(root)
    if converter.has_gaps or converter.expressions.has_gaps:
        converter.reach_markers()
        fill_gaps(plan, unoptimized.describe_optimized_plan(), converter.expressions, converter.names())
    if " SCAN [" in text and "UNION[" in text:
        plan = with_scans_apart(plan, text)
    return plan, converter.result_schema(root)


class _Converter:
    def __init__(self, visitor: Any, text: str) -> None:
        self.visitor = visitor
        self.expressions = Expressions(visitor)
        self.has_gaps = False
        self._has_scans = " SCAN [" in text
        self._has_markers = MARK in text
        self._markers: list[int] = []
        self._caches: dict[int, PlanNode] = {}
        self._ids: list[int] = []

    def convert(self, id_: int) -> PlanNode:
        self._ids.append(id_)
        self.visitor.set_node(id_)
        try:
            node = self.visitor.view_current_node()
        except _ERRORS_OF_VIEWING as error:
            return self._unviewable(id_, str(error))
        convert = _CONVERTERS.get(type(node).__name__)
        return (convert and convert(self, node, id_)) or self._unknown(id_, type(node).__name__)

    def result_schema(self, id_: int) -> Schema:
        keys = []
        while not (schema := self._schema(id_)) and self._is_sink(id_):
            keys += self.visitor.get_exprs()
            id_ = self.visitor.get_inputs()[0]
        for key in keys:
            schema[key.output_name] = self.visitor.get_dtype(key.node)
        return schema

    def _is_sink(self, id_: int) -> bool:
        try:
            return type(self.visitor.view_current_node()).__name__ == "Sink"
        except _ERRORS_OF_VIEWING:
            return bool(self.visitor.get_inputs())

    def names(self) -> set[str]:
        return {name for id_ in self._ids for name in self._schema(id_)}

    def reach_markers(self) -> None:
        """What a marker hides was never converted, and must not pass for the inside of an expression."""
        for id_ in self._markers:
            self.visitor.set_node(id_)
            self.expressions.reached.update(expr.node for expr in self.visitor.get_exprs())

    def _schema(self, id_: int) -> dict[str, Any]:
        self.visitor.set_node(id_)
        return self.visitor.get_schema()  # type: ignore[no-any-return]

    def _inputs(self, id_: int) -> list[PlanNode]:
        self.visitor.set_node(id_)
        return [self.convert(input_) for input_ in self.visitor.get_inputs()]

    def _outputs(self, exprs: list[Any], input_: int) -> Outputs:
        # The type of an expression is worked out against the schema of the current node.
        self.visitor.set_node(input_)
        convert = self.expressions.convert
        return [(expr.output_name, convert(expr.node)) for expr in exprs]

    def _exprs(self, exprs: list[Any], input_: int) -> list[nodes.Expr]:
        self.visitor.set_node(input_)
        return [self.expressions.convert(expr.node) for expr in exprs]

    def _unviewable(self, id_: int, reason: str) -> PlanNode:
        inputs, schema = self._inputs(id_), self._schema(id_)
        if not inputs:
            self.has_gaps = True
            return nodes.Source([], schema, format="unviewable")
        if reason.startswith("apply inside GroupBy"):
            keys = self._exprs(self.visitor.get_exprs(), self.visitor.get_inputs()[0])
            return nodes.Opaque(inputs, diagnostics.opaque_function("map_groups"), list(schema), keys)
        if reason.startswith("opaque"):
            return nodes.Opaque(inputs, diagnostics.opaque_function("map_batches"), list(schema))
        if not schema:
            return nodes.Sink(inputs)
        return self._unknown(id_, reason.partition("\n")[0][:40])

    def _unknown(self, id_: int, name: str) -> PlanNode:
        inputs = self._inputs(id_)
        return nodes.Opaque(
            inputs, diagnostics.unknown_step(name, has_inputs=bool(inputs)), list(self._schema(id_))
        )

    def _in_memory(self, node: Any, id_: int) -> PlanNode:
        return nodes.Source([], self._schema(id_), data=node.df)

    def _scan(self, node: Any, id_: int) -> PlanNode:
        schema, options = self._schema(id_), node.file_options
        added = {f"row index {options.row_index[1]}": options.row_index[0]} if options.row_index else {}
        added |= {"file path": options.include_file_paths} if options.include_file_paths else {}
        files, limit = [str(path) for path in node.paths], str(options.n_rows or "")
        return nodes.Source([], schema, files=files, file_count=len(files), added=added, limit=limit)

    def _select(self, node: Any, id_: int) -> PlanNode:
        input_ = node.input
        if self._has_markers and (marked := self._marked(id_, input_)):
            return marked
        return nodes.Select([self.convert(input_)], self._outputs(node.expr, input_))

    def _marked(self, id_: int, input_: int) -> PlanNode | None:
        """The source that a marker names, if this `select` is the one that drops it."""
        self.visitor.set_node(input_)
        exprs = self.visitor.get_exprs()
        if len(exprs) != 1 or not (label := label_of(exprs[0].output_name)):
            return None
        self._markers += id_, input_
        self._ids.append(id_)
        below = self.visitor.get_inputs()[0]
        source = nodes.Source([], self._schema(id_), marker=label)
        self.visitor.set_node(below)
        if self._has_scans and not self.visitor.get_inputs():
            scan = self.convert(below)
            if isinstance(scan, nodes.Source):
                source.added, source.limit, source.format = scan.added, scan.limit, scan.format
        return source

    def _with_columns(self, node: Any, id_: int) -> PlanNode:
        return nodes.Select([self.convert(node.input)], self._outputs(node.exprs, node.input), True)

    def _projection(self, node: Any, id_: int) -> PlanNode:
        names = list(self._schema(id_))
        return nodes.Project([self.convert(node.input)], names, len(names))

    def _filter(self, node: Any, id_: int) -> PlanNode:
        inputs = [self.convert(node.input)]
        self.visitor.set_node(node.input)
        return nodes.Filter(inputs, self.expressions.convert(node.predicate.node))

    def _sort(self, node: Any, id_: int) -> PlanNode:
        options = f"{node.sort_options} {node.slice}"
        settings = dict(zip(("maintain_order", "nulls_last", "descending"), node.sort_options, strict=False))
        inputs = [self.convert(node.input)]
        return nodes.Sort(inputs, self._exprs(node.by_column, node.input), options, settings)

    def _slice(self, node: Any, id_: int) -> PlanNode:
        settings = {"offset": node.offset, "len": node.len}
        return nodes.Slice(self._inputs(id_), str((node.offset, node.len)), settings)

    def _gather(self, node: Any, id_: int) -> PlanNode:
        inputs = [self.convert(node.input), self.convert(node.idxs)]
        return nodes.Gather(inputs, {"null_on_oob": node.null_on_oob})

    def _merge_sorted(self, node: Any, id_: int) -> PlanNode:
        return nodes.Union(self._inputs(id_), node.key, {"maintain_order": node.maintain_order})

    def _distinct(self, node: Any, id_: int) -> PlanNode:
        keep, subset, *others = node.options
        settings = {"keep": keep, "maintain_order": others[0]}
        return nodes.Distinct([self.convert(node.input)], subset, f"{keep} {others}", settings)

    def _group_by(self, node: Any, id_: int) -> PlanNode:
        inputs, options = [self.convert(node.input)], node.options
        keys, aggregates = self._outputs(node.keys, node.input), self._outputs(node.aggs, node.input)
        grouping = nodes.GroupBy(inputs, keys, aggregates, str(node.maintain_order))
        grouping.settings = {"maintain_order": node.maintain_order}
        if window := options.dynamic or options.rolling:
            names = ("every", "period", "offset", "closed_window", "label", "start_by")
            grouping.settings = {name.removesuffix("_window"): getattr(window, name, None) for name in names}
            grouping.options = str(list(grouping.settings.values()))
            grouping.over_time = "dynamic" if options.dynamic else "rolling"
            grouping.index = window.index_column
            grouping.boundaries = getattr(window, "include_boundaries", False)
        return grouping

    def _join(self, node: Any, id_: int) -> PlanNode | None:
        left, right = node.input_left, node.input_right
        kind, nulls_equal, _, suffix, coalesce, order = node.options
        how, *details = (kind,) if isinstance(kind, str) else kind
        how, is_asof = "left" if how == "AsOf" else how.lower(), how == "AsOf"
        if how not in get_args(JoinType):
            return None
        inputs = [self.convert(left), self.convert(right)]
        keys = self._exprs(node.left_on, left), self._exprs(node.right_on, right)
        join = nodes.Join(
            inputs, cast(JoinType, how), *keys, suffix=suffix, coalesce=coalesce, is_asof=is_asof
        )
        join.settings = {"maintain_order": order}
        if is_asof:
            join.by = list(zip(details.pop(3) or (), details.pop(3) or (), strict=True))
            strategy, tolerance, as_written, is_inclusive, *_ = details
            join.settings = {
                "strategy": strategy,
                "tolerance": as_written or tolerance,
                "allow_exact_matches": is_inclusive,
            }
        join.nulls_equal = nulls_equal
        join.options = f"{details} {nulls_equal} {order}"
        if (predicate := getattr(node, "predicate", None)) is not None:
            join.predicate = self._exprs([predicate], id_)[0]
        elif not join.left_on and how != "cross":
            # Polars 1 shows the condition of an outer `join_where` only in the text.
            self.has_gaps = True
            join.by = None
        return join

    def _map_function(self, node: Any, id_: int) -> PlanNode | None:
        name, *options = node.function
        if name not in ("explode", "unnest", "unpivot", "row_index", "hint_sorted", "rechunk"):
            return self._unknown(id_, name)
        inputs = [self.convert(node.input)]
        if name == "explode":
            settings = dict(zip(("empty_as_null", "keep_nulls"), options[1:], strict=False))
            return nodes.Explode(inputs, options[0], str(options[1:]), settings)
        if name == "unnest":
            schema = self._schema(node.input)
            members = {column: [member.name for member in schema[column].fields] for column in options[0]}
            return nodes.Unnest(inputs, members, options[1])
        if name == "unpivot":
            return nodes.Unpivot(inputs, options[1], options[0], options[2], options[3])
        return nodes.RowIndex(inputs, options[0], options[1]) if name == "row_index" else PlanNode(inputs)

    def _cache(self, node: Any, id_: int) -> PlanNode:
        if node.id_ not in self._caches:
            self._caches[node.id_] = nodes.Cache([self.convert(node.input)])
        return self._caches[node.id_]

    def _sink(self, node: Any, id_: int) -> PlanNode:
        payload = json.loads(node.payload)
        options = next(iter(payload.values())) if isinstance(payload, dict) else {}
        target = options.get("target") or options.get("base_path")
        path, keys = target.get("inner") if isinstance(target, dict) else None, self.visitor.get_exprs()
        return nodes.Sink([self.convert(node.input)], path, self._outputs(keys, node.input))


_CONVERTERS: dict[str, Callable[[_Converter, Any, int], PlanNode | None]] = {
    "Cache": _Converter._cache,
    "DataFrameScan": _Converter._in_memory,
    "Distinct": _Converter._distinct,
    "Filter": _Converter._filter,
    "Gather": _Converter._gather,
    "GroupBy": _Converter._group_by,
    "HStack": _Converter._with_columns,
    "Join": _Converter._join,
    "MapFunction": _Converter._map_function,
    "MergeSorted": _Converter._merge_sorted,
    "Scan": _Converter._scan,
    "Select": _Converter._select,
    "SimpleProjection": _Converter._projection,
    "Sink": _Converter._sink,
    "Slice": _Converter._slice,
    "Sort": _Converter._sort,
    "ExtContext": lambda self, node, id_: nodes.SideBySide(self._inputs(id_)),
    "HConcat": lambda self, node, id_: nodes.SideBySide(self._inputs(id_), str(node.options[1:])),
    "PythonScan": lambda self, node, id_: nodes.Source([], self._schema(id_)),
    "Union": lambda self, node, id_: nodes.Union(self._inputs(id_)),
}
