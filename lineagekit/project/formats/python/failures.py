"""Why a project's Python could not be read, and what the user can do."""

import json
from collections.abc import Sequence

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.diagnostics import Diagnostic, Severity
from lineagekit.project.formats.python.messages import Failure, FunctionJob, ImportJob, Job, Outcome

_MOST_NAMED = 8
_CODES = {
    "column": "invalid-plan",
    "polars": "invalid-plan",
    "refused": "refused-action",
    "stopped": "python-stopped",
}
_ON_GENERATED_ROWS = (
    " on generated rows. Give its sources contracts that say which values they hold, "
    "or list a saved `lineagekit trace` in its place"
)


def title(job: Job) -> str:
    return f"`{job.name}`" if isinstance(job, FunctionJob) else job.file


def failure_diagnostic(job: Job, outcome: Outcome, read: Sequence[CatalogEntry]) -> Diagnostic:
    failure = outcome.failure
    assert failure
    file, line = failure.file or job.file, failure.line or (None if failure.file else job.line)
    if failure.kind == "schema" or (outcome.missing and failure.kind in ("python", "polars")):
        return _without_schema(job, outcome, read)
    if isinstance(job, ImportJob):
        cure = "Fix it, or take it out of `polars`."
        said = f"raised {raised(failure)} {cure}" if failure.error else f"failed. {cause(failure)}"
        return Diagnostic(
            "error", _CODES.get(failure.kind, "python-error"), f"Importing {job.file} {said}", file, line
        )
    cure = _cure_for_types(read) if failure.kind == "polars" else ""
    message = f"{title(job)} could not be read. {cause(failure)}{cure}"
    return Diagnostic("error", _CODES.get(failure.kind, "python-error"), message, file, line)


def raised(failure: Failure) -> str:
    return f"{failure.error}: {failure.text}." if failure.text else f"{failure.error}."


def cause(failure: Failure) -> str:
    """One or two sentences."""
    if failure.kind == "refused":
        return (
            f"It tries to {failure.text}. That is refused, as the code runs in a scratch copy and connects "
            "to nothing. Name a function that does without it, or list a saved `lineagekit trace`."
        )
    if failure.kind == "schema":
        return f"It reads {failure.subject}, whose columns are not known."
    if failure.error == "ModuleNotFoundError":
        return f"{raised(failure)} Install what the code needs beside lineagekit."
    if failure.is_of_rows:
        return f"It raised {failure.error}{_ON_GENERATED_ROWS}."
    return raised(failure) if failure.error else failure.text


def _without_schema(job: Job, outcome: Outcome, read: Sequence[CatalogEntry]) -> Diagnostic:
    failure = outcome.failure
    assert failure
    subject = failure.subject if failure.kind == "schema" else outcome.missing[-1][0]
    file, line = next(((file, line) for name, file, line in outcome.missing if name == subject), (None, None))
    # A parameter's dataset has no line of its own, and the step that makes it says what is wrong there.
    severity: Severity = "error" if file else "warning"
    entry = next((entry for entry in read if entry.name == subject), None)
    cure = _how_to_declare(str(subject), not entry or entry.kind == "file" or bool(entry.uri))
    if entry and entry.fields:
        cure = "The step that makes it does not list them all, so start there."
    message = f"{title(job)} reads {subject}, whose columns are not known. {cure}"
    return Diagnostic(severity, "unknown-schema", message, file or job.file, line or job.line)


def passed_over(dataset: str, file: str | None, line: int | None) -> Diagnostic:
    message = (
        f"This looks for {dataset}, which is not there and has no schema. With it, the code may do something "
        f"else. {_how_to_declare(dataset, True)}"
    )
    return Diagnostic("warning", "unknown-schema", message, file, line)


def _how_to_declare(dataset: str, is_file: bool) -> str:
    command = "`lineagekit pull files` where the data is" if is_file else "`lineagekit pull database`"
    return (
        f"Check the name. Then run {command}, or add to lineagekit.toml the line "
        f'`{_columns_table(dataset)}`, and under it one such as `id = "BIGINT"` for each column.'
    )


def _columns_table(dataset: str) -> str:
    return f"[datasets.{json.dumps(dataset, ensure_ascii=False)}.columns]"


def _cure_for_types(inputs: Sequence[CatalogEntry]) -> str:
    doubtful = [
        (e, field) for e in inputs for field in e.fields or () if field.type_guessed or not field.type
    ]
    if not doubtful:
        return ""
    doubtful.sort(key=lambda pair: pair[1].type is not None)
    names = ", ".join(f"{entry.name}.{field.name}" for entry, field in doubtful[:_MOST_NAMED])
    return (
        f" These types are not certain: {names}. If that is the cause, declare them under "
        f"{_columns_table(doubtful[0][0].name)} in lineagekit.toml, in a contract, or in DDL."
    )
