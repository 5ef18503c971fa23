"""ClickHouse's FINAL, which merges a table's rows as its engine would."""

from sqlglot import exp

from lineagekit.model.build.values import Value
from lineagekit.sql import diagnostics
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import Source
from lineagekit.sql.state.result import values_of


def read_final(source: Source, node: exp.Expression, scope: Scope) -> None:
    keys = source.entry and source.entry.merge_keys
    if keys is None:
        at = scope.session.place(node)
        candidates = values_of(source.columns(at))
        scope.rows.read("group_by", candidates)
        scope.rows.doubts |= {diagnostics.unknown_engine(source.label, at)}
    for name, kind in keys or ():
        scope.rows.read(kind, [source.column(name, node) or Value()])
