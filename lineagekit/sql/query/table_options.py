"""The options after a table's name that choose among its rows: time travel, samples and FINAL."""

from copy import copy

from sqlglot import exp

from lineagekit.model.build.catalog import Role
from lineagekit.model.build.values import Value
from lineagekit.model.inputs import RowKind
from lineagekit.model.wording import words
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions import value_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import Source, TableSource
from lineagekit.sql.state.result import RowDraft, values_of

READ_TIME = words("sample when version system_time changes only partition pattern")
"""The options of a table that change which of its rows are read."""

_BY_FINAL: dict[Role, RowKind] = {"merge key": "group_by", "version": "sort", "sign": "filter"}
_BY_SAMPLE: dict[Role, RowKind] = {"sample key": "filter"}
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


def read_engine_options(table: exp.Expression, source: TableSource) -> None:
    """ClickHouse's FINAL and SAMPLE, which read the columns that the table's engine names."""
    select = table.parent_select
    holder = table.parent if type(table.parent) is exp.Final else table
    if holder is not table or _says_final(select):
        _read_roles("FINAL", _BY_FINAL, source, table)
    is_first = type(holder.parent) is exp.From
    if table.args.get("sample") or (is_first and select and select.args.get("sample")):
        _read_roles("SAMPLE", _BY_SAMPLE, source, table)


def _says_final(select: exp.Expression | None) -> bool:
    """`SETTINGS final = 1` holds for every table of a query and of its subqueries."""
    while select:
        for setting in select.args.get("settings") or ():
            if type(setting) is exp.EQ and setting.this.name.lower() == "final":
                return setting.expression.sql().lower() not in ("0", "false")
        select = select.parent_select
    return False


def _read_roles(clause: str, kinds: dict[Role, RowKind], source: TableSource, table: exp.Expression) -> None:
    rows, at = RowDraft(source.rows), source.session.place(table)
    fields = source.entry.fields or ()
    values = values_of(source.columns(at))
    if any(field.roles for field in fields):
        for field, value in zip(fields, values, strict=True):
            for role in kinds.keys() & field.roles:
                rows.read(kinds[role], [value])
    else:
        rows.read("filter", [value._replace(doubts=frozenset()) for value in values])
        rows.doubts |= {diagnostics.unknown_engine(clause, source.label, at)}
    source.rows = rows.finish()
