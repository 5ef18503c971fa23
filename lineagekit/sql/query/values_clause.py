"""VALUES as a query."""

from sqlglot import exp

from lineagekit.model.build.values import NO_ROWS, Value, one_of
from lineagekit.model.build.work.steps import Work
from lineagekit.model.derivation import NOT_SHOWN
from lineagekit.sql import diagnostics
from lineagekit.sql.expressions import described, value_of
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.state.result import Columns, Result
from lineagekit.sql.state.session import Session

_ROWS_DESCRIBED = 8
"""A column shows the text of only this many rows, so that of later rows is not written out."""


def read_values(node: exp.Expression, outer: Scope) -> Result:
    session, rows = outer.session, node.expressions
    table = []
    for index, row in enumerate(rows):
        read = described if index < _ROWS_DESCRIBED else value_of
        table.append([read(cell, outer) for cell in _cells_of(row)])
    if len(rows) > _ROWS_DESCRIBED:
        later = table[_ROWS_DESCRIBED]
        later[:] = [cell._replace(work=Work("value", NOT_SHOWN, cell.uses())) for cell in later]
    for index, row in enumerate(rows):
        table[index] = _of_width(table[index], len(table[0]), row, session)

    columns: Columns = []
    for index, cells in enumerate(zip(*table, strict=True)):
        name = session.dialect.values_column_name.format(index=index, number=index + 1)
        columns.append((name, cells[0] if len(cells) == 1 else one_of("values", cells)))
    return Result(columns, NO_ROWS.after(f"values {len(table)}"))


def _cells_of(row: exp.Expression) -> list[exp.Expression]:
    is_row_call = type(row) is exp.Anonymous and row.name.upper() == "ROW"
    return row.expressions if is_row_call or type(row) is exp.Tuple else [row]


def _of_width(cells: list[Value], width: int, row: exp.Expression, session: Session) -> list[Value]:
    if len(cells) == width:
        return cells
    doubt = diagnostics.column_count("Each row of VALUES", width, len(cells), session.place(row))
    session.mistake(doubt)
    padded = cells + [Value()] * width
    return [value.doubted(doubt) for value in padded[:width]]
