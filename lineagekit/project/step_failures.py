"""Why a Polars step could not be read, and what the user can do."""

import re
from pathlib import Path

from polars.exceptions import ColumnNotFoundError, PolarsError

from lineagekit.model.catalog import Entry
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.errors import LineageError
from lineagekit.project.importing import describe_error, place_of_error
from lineagekit.project.step_lines import line_that_names
from lineagekit.project.steps import PythonStep

_MOST_NAMED = 8


def unknown_input(step: PythonStep, entry: Entry) -> Diagnostic:
    message = (
        f"`{step.name}` reads {entry.name}, whose columns are not known, so it cannot be called. "
        f"Check the name, and {_where_to_declare(entry)}."
    )
    return Diagnostic("warning", "unknown-schema", message, step.file, step.line)


def step_failure(step: PythonStep, error: BaseException, inputs: list[Entry], root: Path) -> Diagnostic:
    file, line = place_of_error(error, root) or (step.file, step.line)
    raised = (error.__context__ or error) if isinstance(error, LineageError) else error
    is_invalid = isinstance(raised, PolarsError)
    cause = describe_error(raised, root) if is_invalid or not isinstance(error, LineageError) else str(error)
    code, cure = "invalid-plan" if is_invalid else "python-error", ""
    if unlisted := [entry for entry in inputs if not entry.lists_its_columns]:
        code, cure = "unknown-schema", f" To build without the data, {_where_to_declare(unlisted[-1])}."
    elif isinstance(raised, ColumnNotFoundError):
        if (file, line) == (step.file, step.line) and (missing := re.search('"(.*?)"', str(raised))):
            line = line_that_names(step, missing[1]) or line
    elif is_invalid:
        cure = _cure_for_types(inputs)
    message = f"`{step.name}` could not be read. {cause.replace(f'{root}/', '')}{cure}"
    return Diagnostic("error", code, message, file, line)


def _cure_for_types(inputs: list[Entry]) -> str:
    doubtful = [
        (e, field) for e in inputs for field in e.fields or () if field.type_guessed or not field.type
    ]
    if not doubtful:
        return ""
    doubtful.sort(key=lambda pair: pair[1].type is not None)
    names = ", ".join(f"{entry.name}.{field.name}" for entry, field in doubtful[:_MOST_NAMED])
    return (
        f" These types are not certain: {names}. If that is the cause, {_where_to_declare(doubtful[0][0])}."
    )


def _where_to_declare(entry: Entry) -> str:
    return (
        f'declare its columns and their types under [datasets."{entry.name}".columns] in lineagekit.toml, '
        "in a contract, or in DDL"
    )
