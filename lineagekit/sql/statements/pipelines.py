"""What a table of a Databricks pipeline makes of its query: its declared columns, and its expectations."""

from collections.abc import Callable

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.values import Value
from lineagekit.model.inputs import STAR
from lineagekit.sql.dialects import key_of
from lineagekit.sql.expressions import decide_rows, described
from lineagekit.sql.parse.headers import modifiers
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.parse.workarounds.entries import Context
from lineagekit.sql.parse.workarounds.pipelines import definitions_in, is_expectation, is_pipeline_table
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import DerivedTable, Source, TableSource
from lineagekit.sql.state.result import Columns, Result
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements.generated import formula_of


def in_declared_order(columns: Columns, listed: list[exp.Expression], session: Session) -> Columns | None:
    """A pipeline fills the columns that have types by name. None for a list that is not such a schema."""
    span = session.statement.span
    definitions = (
        _definitions(session) if is_pipeline_table(span) or "MATERIALIZED" in modifiers(span) else []
    )
    has_types = any(
        item.size > 1 and item.word(1) != "COMMENT" for item in definitions if item.word(0) != "CONSTRAINT"
    )
    names = {key_of(item.name) for item in listed}
    if not has_types or not all(name == STAR or key_of(name) in names for name, _ in columns):
        return None
    scope = Scope(session)
    scope.add(DerivedTable(session, Result(columns), "the query"))
    return [(item.name, _declared_value(item, scope)) for item in listed]


def _declared_value(definition: exp.Expression, scope: Scope) -> Value:
    [selected] = scope.sources
    is_selected = selected.listed_as(key_of(definition.name))
    if not is_selected and definition.find(
        exp.GeneratedAsIdentityColumnConstraint, exp.ComputedColumnConstraint
    ):
        formula = formula_of(definition)
        return described(formula, scope) if formula else Value(logic="default")
    return selected.column(definition.name, definition) or Value(logic="default")


def as_expected(result: Result, session: Session) -> Result:
    """`result` without the rows that an expectation drops."""
    scope = _filtered(lambda: DerivedTable(session, result, "the query"), session)
    return result._replace(rows=scope.rows.finish()) if scope else result


def note_expectations(entry: CatalogEntry, session: Session) -> None:
    """Flows fill a table that has no query, so its expectations read its own columns."""
    if scope := _filtered(lambda: TableSource(session, entry), session):
        rows = scope.rows.finish()
        session.write(entry, [], rows._replace(datasets=rows.datasets - {entry.name}))


def _filtered(source: Callable[[], Source], session: Session) -> Scope | None:
    dropping = [
        definition.inside_brackets(3)
        for definition in _definitions(session)
        if is_expectation(definition) and definition.says(definition.size - 2, "DROP", "ROW")
    ]
    if not dropping:
        return None
    scope = Scope(session)
    scope.add(source())
    for condition in dropping:
        decide_rows(scope, "filter", "EXPECT", session.parse(condition.as_query()).expressions)
    return scope


def _definitions(session: Session) -> list[TokenSpan]:
    if not session.dialect.has_pipelines:
        return []
    _, definitions = definitions_in(session.statement.span, Context(session.dialect))
    return definitions
