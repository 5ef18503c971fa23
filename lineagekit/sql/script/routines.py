"""The rows that a trigger is given, and the result that a function gives."""

from collections.abc import Sequence
from dataclasses import replace

from lineagekit.model.build.values import Value, one_of
from lineagekit.sql import diagnostics
from lineagekit.sql.parse.routines import Heading
from lineagekit.sql.query.members import row_of
from lineagekit.sql.query.sources import TableSource
from lineagekit.sql.script.variables import taken_from
from lineagekit.sql.state.result import Result, RowDraft, aligned, values_of
from lineagekit.sql.state.session import Session


def bind_trigger_rows(heading: Heading, session: Session) -> None:
    """Give a meaning to the variables `new` and `old`, and to the tables `inserted` and `deleted`."""
    if heading.table:
        source = TableSource(session, *session.table(heading.table))
        rows = Result(source.columns(session.place()), source.rows, source.starred)
        session.context = replace(session.context, ctes={"inserted": rows, "deleted": rows})
        row = row_of(rows.columns)
    elif heading.is_function and session.dialect.has_trigger_functions:
        doubt = diagnostics.unsupported("A trigger function's row", session.place())
        row = Value(logic="row").doubted(doubt)
    else:
        return
    session.variables |= {"new": row, "old": row}


def define_function(heading: Heading, returned: Sequence[Result], session: Session) -> None:
    """A function gives what any of its RETURNs has `returned`, and what its output variables hold."""
    outputs = _output_names(heading, session)
    results = list(returned)
    assigned = [(name, session.variables.get(name, Value())) for name in outputs]
    if any(value.inputs or value.doubts or value.rows.datasets for _, value in assigned):
        results.append(Result(assigned))
    if results:
        names = outputs or [name for name, _ in results[0].columns]
        result = _any_result(results, names, session)
        parameters = len(set(heading.parameters))
        session.functions.define(heading.name, parameters, result, is_temporary=heading.is_temporary)


def _output_names(heading: Heading, session: Session) -> list[str]:
    returns_row = heading.row_type and not heading.outputs and session.dialect.functions_return_table_rows
    if returns_row and (table := session.catalog.find(heading.row_type)):
        return [field.name for field in table.fields or ()]
    return heading.outputs


def _any_result(results: Sequence[Result], names: Sequence[str], session: Session) -> Result:
    doubt = diagnostics.unknown_positions("A function's result", session.place())
    draft = RowDraft()
    branches = []
    for result in results:
        draft.add(result.rows)
        if len(result.columns) == len(names):
            branches.append(values_of(result.columns))
        else:
            branches.append(aligned(result.columns, names, doubt))
    rows = draft.finish()
    values = [taken_from(one_of("return", column), rows) for column in zip(*branches, strict=True)]
    return Result(list(zip(names, values, strict=True)), rows)
