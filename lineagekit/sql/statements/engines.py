"""The parts that a ClickHouse table's engine gives its columns, which FINAL and SAMPLE then read."""

from sqlglot import exp

from lineagekit.model.build.catalog import CatalogEntry, Field, Role
from lineagekit.sql.state.session import Session

_KEEPING_ONE_ROW = ("replacing", "collapsing", "summing", "aggregating", "coalescing", "graphite")
"""The kinds of MergeTree that merge the rows of one sorting key."""


def note_engine(entry: CatalogEntry, create: exp.Expression, session: Session) -> None:
    options = create.args.get("properties")
    engine = options.find(exp.EngineProperty) if options else None
    name = engine.this.name.lower() if engine else ""
    if not engine or not name.endswith("mergetree") or not entry.fields:
        return
    clauses = {type(option): option for option in engine.parent.expressions} if engine.parent else {}
    key = _names_in(clauses.get(exp.Order) or clauses.get(exp.PrimaryKey)) or _inline_key(create)
    arguments = _names_in(engine.this) if type(engine.this) is exp.Anonymous else set()
    if "summing" in name and not arguments:
        # A row goes once all its sums are zero.
        arguments = {field.name for field in entry.fields if _may_be_summed(field)} - key
    columns: dict[Role, set[str]] = {
        "merge key" if any(kind in name for kind in _KEEPING_ONE_ROW) else "sort key": key,
        "version" if "replacing" in name else "sign": arguments,
        "sample key": _names_in(clauses.get(exp.SampleProperty)),
    }
    fields = [
        field._replace(roles=tuple(role for role, names in columns.items() if field.name in names))
        for field in entry.fields
    ]
    session.catalog.set_fields(entry, fields)


def _names_in(node: exp.Expression | None) -> set[str]:
    return {identifier.name for identifier in node.find_all(exp.Identifier)} if node else set()


def _inline_key(create: exp.Expression) -> set[str]:
    """The PRIMARY KEY among the columns, which is the sorting key of a table that has no ORDER BY."""
    marked = create.this.find_all(exp.PrimaryKeyColumnConstraint)
    definitions = [mark.find_ancestor(exp.ColumnDef) for mark in marked]
    return _names_in(create.this.find(exp.PrimaryKey)) | {found.name for found in definitions if found}


def _may_be_summed(field: Field) -> bool:
    return field.type is None or field.type.family in ("integer", "float", "decimal")
