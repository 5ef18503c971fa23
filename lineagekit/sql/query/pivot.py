"""PIVOT, UNPIVOT and MATCH_RECOGNIZE: each makes a new source of one."""

import re
from copy import copy
from itertools import product
from typing import Any

from sqlglot import exp

from lineagekit.model.build.values import Value, computed, one_of
from lineagekit.model.inputs import STAR
from lineagekit.model.types import STRING
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions import decide_rows, described, value_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import Source
from lineagekit.sql.query.stars import expand_star, is_star
from lineagekit.sql.state.result import Columns, Result, values_of


def pivoted(node: exp.Expression, source: Source, outer: Scope) -> Result:
    scope = Scope(outer.session, outer.outer)
    scope.ctes = outer.ctes
    scope.add(source)
    scope.group_logic = scope.rows.logic_so_far()
    columns = _unpivot(node, scope) if node.args.get("unpivot") else _pivot(node, scope)
    return Result(columns, scope.rows.finish())


def _without(scope: Scope, used: set[str]) -> Columns:
    return [column for column in scope.star((), None)[0] if column[0].lower() not in used]


def _column_names(nodes: list[Any]) -> set[str]:
    return {found.name.lower() for node in nodes for found in node.find_all(exp.Column)}


def _items(node: Any) -> list[Any]:
    return list(node.expressions) if type(node) is exp.Tuple else [node.unnest()]


def _pivot(node: exp.Expression, scope: Scope) -> Columns:
    session = scope.session
    is_statement = not node.args.get("fields")
    aggregates = (
        (node.args.get("using") or [exp.Count(this=exp.Star())]) if is_statement else node.expressions
    )
    fields = node.expressions if is_statement else node.args["fields"]
    naming = [item for field in fields for item in _items(field.this if type(field) is exp.In else field)]
    if group := node.args.get("group"):
        kept = [(session.dialect.name_of(item), value_of(item, scope)) for item in group.expressions]
    else:
        kept = _without(scope, _column_names([*aggregates, *naming]))
    scope.rows.decide("group_by", values_of(kept), "pivot")
    scope.group_logic = scope.rows.logic_so_far()
    choosers = [("conditional", value_of(item, scope)) for item in naming]
    default = node.args.get("default_on_null")
    measures = [(item.alias, described(item.unalias(), scope)) for item in aggregates]

    def cell(label: str, measure: Value) -> Value:
        return one_of(f"pivot {label} {default.sql() if default else ''}", [measure], choosers)  # type: ignore[arg-type]

    if not all(map(_lists_values, fields)):
        doubt = diagnostics.unknown_columns("this PIVOT", "List the values after IN.", session.place(node))
        star = cell("any", one_of("any of", [value for _, value in measures])).doubted(doubt)
        if len(measures) > 1:
            star = star.doubted(diagnostics.unknown_choice("this PIVOT", session.place(node)))
        return [*kept, (STAR, star)]
    cells = list(product(product(*(field.expressions for field in fields)), measures))
    given = [session.dialect.name_of(name) for name in node.args.get("columns") or []]
    names = given if len(given) == len(cells) else [_cell_name(values, alias) for values, (alias, _) in cells]
    if session.dialect.family == "snowflake":
        names = (
            [values[0].alias or name for name, (values, _) in zip(names, cells, strict=True)]
            if len(measures) == 1 and not measures[0][0]
            else names
        )
    elif session.dialect.family == "bigquery":
        names = [f"_{name}" if name[:1].isdecimal() else name for name in names]
    elif session.dialect.family == "oracle":
        names = [_cell_name(values, alias, keep_quotes=True) for values, (alias, _) in cells]
    labels = [repr([value.unalias().sql() for value in values]) for values, _ in cells]
    return kept + [
        (name, cell(label, pair[1][1])) for name, label, pair in zip(names, labels, cells, strict=True)
    ]


def _lists_values(field: exp.Expression) -> bool:
    listed = field.expressions if type(field) is exp.In else []
    return bool(listed) and not any(isinstance(item, exp.PivotAny | exp.Query) for item in listed)


def _cell_name(values: tuple[exp.Expression, ...], alias: str, *, keep_quotes: bool = False) -> str:
    words = [(value.alias if keep_quotes else value.alias_or_name) or value.sql() for value in values]
    return "_".join([*words, alias] if alias else words)


def _unpivot(node: exp.Expression, scope: Scope) -> Columns:
    dialect = scope.session.dialect
    if fields := node.args.get("fields"):
        labels, entries = _items(fields[0].this), fields[0].expressions
        outputs = [item for output in node.expressions for item in _items(output)]
    else:
        into, entries = node.args.get("into"), node.expressions
        labels = [into.this if into else exp.to_identifier("name")]
        outputs = (
            [item for o in into.expressions for item in _items(o)] if into else [exp.to_identifier("value")]
        )
    groups = [group for entry in entries for group in _unpivoted_groups(entry, scope)]
    used = {name.lower() for group in groups for name, _ in group} - {STAR}
    if not node.args.get("include_nulls"):
        scope.rows.decide("filter", [value for group in groups for _, value in group], "unpivot")
    scope.rows.logic.append(f"unpivot {len(groups)}")
    names = Value(
        logic=f"unpivot {[entry.sql().lower() for entry in entries]}", type=STRING, type_guessed=True
    )
    label_columns = [(dialect.name_of(label), names) for label in labels]
    value_columns = [
        (
            dialect.name_of(output),
            one_of("unpivot", [group[place][1] for group in groups if place < len(group)]),
        )
        for place, output in enumerate(outputs)
    ]
    kept = _without(scope, used | _column_names([entry for entry in entries if not entry.find(exp.Columns)]))
    if any(name == STAR for group in groups for name, _ in group):
        kept = [(name, computed("unpivot", [("identity", value)])) for name, value in kept]
    is_value_first = dialect.family in ("tsql", "bigquery")
    return kept + (value_columns + label_columns if is_value_first else label_columns + value_columns)


def _unpivoted_groups(entry: exp.Expression, scope: Scope) -> list[Columns]:
    """The columns that go into one output row, for each row that an entry of the list stands for."""
    entry = entry.this if isinstance(entry, exp.Alias) else entry
    if is_star(entry):
        return [[column] for column in expand_star(entry, scope).columns]
    items = [exp.Column(this=item) if type(item) is exp.Identifier else item for item in _items(entry)]
    return [[(item.name, value_of(item, scope)) for item in items]]


def matched(node: exp.Expression, scope: Scope) -> Result:
    """The result of MATCH_RECOGNIZE over the sources of `scope`."""
    session, args = scope.session, node.args
    everything = scope.star((), node)[0]
    for variable in dict.fromkeys(re.findall(r"[^\W\d]\w*", node.text("pattern"))):
        twin = copy(scope.parts[0])
        twin.alias = variable.lower()
        scope.sources.append(twin)
    keys = [(session.dialect.name_of(item), value_of(item, scope)) for item in args.get("partition_by") or []]
    scope.rows.decide(
        "group_by", values_of(keys), " ".join(node.text(key) for key in ("pattern", "rows", "after"))
    )
    if order := args.get("order"):
        decide_rows(scope, "sort", order.expressions)
    decide_rows(scope, "filter", args.get("define") or [])
    scope.group_logic = scope.window_logic = scope.rows.logic_so_far()
    items = [measure.this for measure in args.get("measures") or []]
    measures = [
        (session.dialect.name_of(item.args.get("alias", item)), described(item.unalias(), scope))
        for item in items
    ]
    kept = everything if node.text("rows").upper().startswith("ALL") else keys
    return Result(kept + measures, scope.rows.finish())
