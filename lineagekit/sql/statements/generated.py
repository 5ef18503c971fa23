"""The columns that a table computes from its other columns."""

from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry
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


def note_generated(entry: CatalogEntry, definitions: Sequence[Any], session: Session) -> None:
    """Give each column with a formula that reads other columns those as its inputs."""
    for definition in definitions:
        formula = _formula(definition) if type(definition) is exp.ColumnDef else None
        if formula is None or not formula.find(exp.Column):
            continue
        scope = Scope(session)
        source = TableSource(session, entry)
        source.alias = entry.name.lower().rpartition(".")[2]
        if all(_is_readable(column, source, session) for column in formula.find_all(exp.Column)):
            scope.add(source)
            value = described(formula, scope)
            if any(edge.dataset != entry.name for edge in value.inputs) or value.rows.inputs:
                what = "A generated column whose function reads other tables"
                own = frozenset(edge for edge in value.inputs if edge.dataset == entry.name)
                value = value._replace(inputs=own).doubted(
                    diagnostics.unsupported(what, session.place(formula))
                )
            if value.inputs:
                session.builder.generate(entry, definition.name, value, session.step())


def _is_readable(column: Any, source: TableSource, session: Session) -> bool:
    """A default's bare word may be a string or a function, and an external table's `VALUE` is its file."""
    return any(source.listed_as(session.dialect.key(part)) for part in column.parts)


def _formula(definition: exp.ColumnDef) -> Any:
    for constraint in definition.args.get("constraints") or ():
        kind = constraint.args.get("kind") or constraint
        formula = kind.args.get(_FORMULAS.get(type(kind), ""))
        if isinstance(formula, exp.Expression):
            return formula
    return None
