"""MATCH_RECOGNIZE."""

import re
from copy import copy

from sqlglot import exp

from lineagekit.sql.expressions import decide_rows, described, value_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.state.explaining import named_uses, step_of
from lineagekit.sql.state.result import Columns, Result, values_of


def matched(node: exp.Expression, scope: Scope) -> Result:
    """The result of MATCH_RECOGNIZE over the sources of `scope`."""
    dialect, args = scope.session.dialect, node.args
    everything, _ = scope.star((), node)
    # Each variable of the pattern qualifies the columns as an alias would.
    for variable in dict.fromkeys(re.findall(r"[^\W\d]\w*", node.text("pattern"))):
        source = copy(scope.parts[0])
        source.alias = variable.lower()
        scope.sources.append(source)

    keys = [(dialect.name_of(item), value_of(item, scope)) for item in args.get("partition_by") or []]
    options = " ".join(node.text(key) for key in ("pattern", "rows", "after"))
    scope.rows.decide("group_by", values_of(keys), options)
    scope.rows.work.append(step_of(node, "group_by", named_uses(keys), scope.session))
    if order := args.get("order"):
        decide_rows(scope, "sort", "MATCH_RECOGNIZE … ORDER BY", order.expressions)
    decide_rows(scope, "filter", "MATCH_RECOGNIZE … DEFINE", args.get("define") or [])
    scope.group_logic = scope.window_logic = scope.rows.logic_so_far()

    measures: Columns = []
    for measure in args.get("measures") or []:
        item = measure.this
        name = dialect.name_of(item.args.get("alias", item))
        measures.append((name, described(item.unalias(), scope)))
    kept = everything if node.text("rows").upper().startswith("ALL") else keys
    return Result(kept + measures, scope.rows.finish())
