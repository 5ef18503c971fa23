"""RETURNING, and T-SQL's OUTPUT."""

from sqlglot import TokenType, exp

from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.query.projections import SelectList
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import (
    stored,
)
from lineagekit.sql.state.result import Result
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.targets import Target, target_of


def returned(node: exp.Expression, target: Target | None, scope: Scope) -> Result:
    """What the statement's clause selects. With INTO, that is also stored."""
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


def output_clause(clause: TokenSpan, session: Session) -> exp.Returning | None:
    """`OUTPUT a, b INTO t (x, y)` as a tree. Without INTO it stores nothing, and so is left out."""
    into = clause.find(["INTO"])
    if into == clause.size:
        return None
    items = session.parse(clause.part(0, into).as_query()).expressions
    # The target is parsed as that of `INSERT INTO t (x, y) SELECT 1`.
    insert = clause.part(into).replacing(0, 0, (TokenType.INSERT, "INSERT"))
    insert = insert.replacing(insert.size, insert.size, (TokenType.SELECT, "SELECT"), (TokenType.NUMBER, "1"))
    return exp.Returning(expressions=items, into=session.parse(insert).this)
