"""The columns that a table computes from its other columns."""

from collections.abc import Sequence

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.values import Value
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions import described
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.query.sources import (
    TableSource,
)
from lineagekit.sql.state.session import Session

_FORMULAS = {
    exp.ComputedColumnConstraint: "this",
    exp.GeneratedAsIdentityColumnConstraint: "expression",
    exp.DefaultColumnConstraint: "this",
}


def note_generated(entry: CatalogEntry, definitions: Sequence[exp.Expression], session: Session) -> None:
    """Give each column with a formula that reads other columns those as its inputs."""
    for definition in definitions:
        formula = formula_of(definition) if type(definition) is exp.ColumnDef else None
        if formula is None or not formula.find(exp.Column):
            continue
        value = _value_of_formula(formula, entry, session)
        if value and value.inputs:
            session.builder.generate(entry, definition.name, value, session.step())


def _value_of_formula(formula: exp.Expression, entry: CatalogEntry, session: Session) -> Value | None:
    source = TableSource(session, entry)
    source.alias = entry.name.lower().rpartition(".")[2]
    if not all(_is_readable(column, source, session) for column in formula.find_all(exp.Column)):
        return None
    scope = Scope(session)
    scope.add(source)
    value = described(formula, scope)
    own = frozenset(edge for edge in value.inputs if edge.dataset == entry.name)
    if own == value.inputs and not value.rows.inputs:
        return value
    what = "A generated column whose function reads other tables"
    return value._replace(inputs=own).doubted(diagnostics.unsupported(what, session.place(formula)))


def _is_readable(column: exp.Column, source: TableSource, session: Session) -> bool:
    """A default's bare word may be a string or a function, and an external table's `VALUE` is its file."""
    parts = [part for part in column.parts if isinstance(part, exp.Expression)]
    return any(source.listed_as(session.dialect.key(part)) for part in parts)


def formula_of(definition: exp.Expression) -> exp.Expression | None:
    for constraint in definition.args.get("constraints") or ():
        kind = constraint.args.get("kind") or constraint
        formula = kind.args.get(_FORMULAS.get(type(kind), ""))
        if isinstance(formula, exp.Expression):
            return formula
    return None
