"""The options after a table's name that choose among its rows: time travel, samples and FINAL."""

from copy import copy

from sqlglot import exp

from lineagekit.model.build.values import Value, source_value
from lineagekit.model.wording import words
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions import value_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import Source, TableSource
from lineagekit.sql.state.explaining import step_of
from lineagekit.sql.state.result import RowDraft, values_of

READ_TIME = words("sample when version system_time changes only partition pattern")
"""The options of a table that change which of its rows are read."""

_READS = (exp.Column, exp.Parameter, exp.Placeholder, exp.Subquery, exp.Select)


def read_options(table: exp.Expression, source: TableSource, scope: Scope) -> None:
    """Add to the rows of `source` what its options read. `scope` has the sources before it."""
    args = table.args
    options = [str(args.get(option) or "") for option in sorted(READ_TIME)]
    rows = RowDraft(source.rows.after(" ".join(options).lower()))
    for key in ("version", "system_time", "when", "changes", "sample"):
        if option := args.get(key):
            rows.read("filter", _values_in(option, scope))
    if (sample := args.get("sample")) and (bucket := sample.args.get("bucket_field")):
        rows.read("filter", _bucketed_by(bucket, source))
    given = [option for key in sorted(READ_TIME) if isinstance(option := args.get(key), exp.Expression)]
    rows.work += [step_of(option, "filter", (), scope.session) for option in given]
    source.rows = rows.finish()


def _values_in(option: exp.Expression, scope: Scope) -> list[Value]:
    """The variables, subqueries and columns. A word that is none of these may be a keyword or a branch."""
    values = []
    for node in option.walk(prune=lambda node: isinstance(node, _READS)):
        if type(node) is exp.Column and not scope.source([node.table]) and not scope.lookup(node.name, node):
            continue
        if isinstance(node, _READS):
            values.append(value_of(node, scope))
    return values


def _bucketed_by(bucket: exp.Expression, source: Source) -> list[Value]:
    """Hive's `TABLESAMPLE (BUCKET 1 OUT OF 4 ON a)`."""
    scope = Scope(source.session)
    # Reading a column of the source itself would fix its side before that is known.
    scope.parts = [copy(source)]
    scope.parts[0].found = {}
    return [scope.bare(name.name, name) for name in bucket.find_all(exp.Identifier)]


def read_sampling_key(table: exp.Expression, source: TableSource) -> None:
    """ClickHouse's SAMPLE goes by the table's SAMPLE BY. After FINAL, sqlglot gives it to the query."""
    select, is_first = table.parent_select, type(table.find_ancestor(exp.From, exp.Join)) is exp.From
    if not table.args.get("sample") and not (is_first and select and select.args.get("sample")):
        return
    rows, keys, at = RowDraft(source.rows), source.entry.sample_keys, source.session.place(table)
    rows.read("filter", [value for name, value in source.columns(at) if not keys or name in keys])
    if not keys:
        rows.doubts |= {diagnostics.unknown_sample(source.label, at)}
    source.rows = rows.finish()


def is_final_by_setting(table: exp.Expression) -> bool:
    """`SETTINGS final = 1` holds for each table of its query."""
    select = table.parent_select
    settings = (select.args.get("settings") or ()) if select else ()
    is_on = {setting.this.name.lower(): setting.expression.sql() in ("1", "TRUE") for setting in settings}
    return is_on.get("final", False)


def read_final(source: Source, node: exp.Expression, scope: Scope) -> None:
    """ClickHouse's FINAL merges a table's rows as its engine would."""
    entry = source.entry
    if entry and entry.merge_keys is not None:
        for name, kind in entry.merge_keys:
            scope.rows.read(kind, [source_value(entry.name, name)])
    else:
        at = scope.session.place(node)
        candidates = values_of(source.columns(at))
        scope.rows.read("group_by", candidates)
        scope.rows.doubts |= {diagnostics.unknown_engine(source.label, at)}
