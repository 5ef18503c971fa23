"""RETURNING, and T-SQL's OUTPUT."""

from typing import Any

from lineagekit.sql.query.projections import SelectList
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import (
    stored,
)
from lineagekit.sql.state.result import Result
from lineagekit.sql.statements.targets import Target, target_of


def returned(node: Any, target: Target | None, scope: Scope) -> Result:
    returning = node.args.get("returning")
    if not returning or target is None:
        return Result([])
    session, inner = scope.session, Scope(scope.session, scope.outer)
    inner.sources, inner.parts = list(scope.sources), scope.parts
    for alias in ("inserted", "deleted", "new", "old"):
        source = stored(session, target.entry)
        source.alias = alias
        inner.sources.append(source)
    rows = scope.rows.finish().including(target.source.rows)
    result = Result(SelectList(returning.expressions, inner).columns(), rows)
    if into := returning.args.get("into"):
        log, listed = target_of(into, session)
        log.put_by_position(result.columns, listed)
        log.store(rows)
    return result
