"""All that the SQL reader has to say, each with its code, its cause and its cure."""

import re
from collections.abc import Iterable, Sequence

from sqlglot.errors import SqlglotError

from lineagekit.model.diagnostics import Confidence, Diagnostic, Doubt, Location, Severity, did_you_mean
from lineagekit.model.io.pasting import paste_mistake

UNKNOWN_SCHEMA = "unknown-schema"
_DECLARE = 'declare the lineage under [datasets."NAME".lineage] in lineagekit.toml'


SQLGLOT_FAULTS = (
    SqlglotError,
    AttributeError,
    AssertionError,
    LookupError,
    TypeError,
    ValueError,
    ArithmeticError,
    re.error,
)
"""What sqlglot has been seen to raise on SQL that it does not expect."""


class UnreadableError(Exception):
    """A statement that cannot be parsed, or whose effect cannot be worked out."""

    def __init__(self, doubt: Doubt) -> None:
        self.doubt = doubt


def _doubt(confidence: Confidence, severity: Severity, code: str, message: str, at: Location) -> Doubt:
    return Doubt(confidence, Diagnostic(severity, code, message, at.file, at.line))


def _either(names: Iterable[str]) -> str:
    return " or ".join(dict.fromkeys(names))


def unknown_schema(table: str, at: Location) -> Doubt:
    message = (
        f"`*` reads {table}, whose columns are not known, so lineage through it is inferred. "
        f"Add {table} to the schema, or name the columns in the query."
    )
    return _doubt("inferred", "warning", UNKNOWN_SCHEMA, message, at)


def unknown_owner(column: str, owners: Iterable[str], at: Location) -> Doubt:
    message = (
        f"`{column}` could come from {_either(owners)}, so each is listed. "
        "Put the table's alias before the column, or add the tables to the schema."
    )
    return _doubt("inferred", "warning", "unresolved-column", message, at)


def unknown_positions(what: str, at: Location) -> Doubt:
    message = (
        f"{what} matches columns by position, and not all of them are known, so the match is inferred. "
        "Name the columns, or add the tables to the schema."
    )
    return _doubt("inferred", "warning", "unknown-position", message, at)


def unknown_columns(what: str, cure: str, at: Location) -> Doubt:
    message = f"The columns of {what} cannot be listed, so lineage through it is inferred. {cure}"
    return _doubt("inferred", "warning", UNKNOWN_SCHEMA, message, at)


def unknown_engine(table: str, at: Location) -> Doubt:
    message = (
        f"FINAL merges the rows of {table} by columns that only its engine tells, so each is listed. "
        "Add its CREATE TABLE to the project."
    )
    return _doubt("inferred", "warning", UNKNOWN_SCHEMA, message, at)


def unknown_search_path(table: str, candidates: Iterable[str], at: Location) -> Doubt:
    message = (
        f"`{table}` could be {_either(candidates)}; the first is assumed. "
        "Write the longer name, or add the table to the schema."
    )
    return _doubt("inferred", "warning", "ambiguous-table", message, at)


def missing_column(column: str, tables: Sequence[str], known: Iterable[str], at: Location) -> Doubt:
    where = f"is not a column of {_either(tables)}" if tables else "is not a column of anything in the query"
    message = f"`{column}` {where}.{did_you_mean(column, known)} Correct the name, or update the schema."
    return _doubt("inferred", "error", "unknown-column", message, at)


def missing_table(name: str, known: Iterable[str], at: Location) -> Doubt:
    message = (
        f"`{name}` is not a table or an alias of this query.{did_you_mean(name, known)} "
        "Correct the name, or add the table to FROM."
    )
    return _doubt("unknown", "error", "unknown-alias", message, at)


def ambiguous_column(column: str, owners: Iterable[str], at: Location) -> Doubt:
    message = (
        f"`{column}` is the name of more than one column, in {' and '.join(dict.fromkeys(owners))}. "
        "Put the table's alias before it, or rename one."
    )
    return _doubt("inferred", "error", "ambiguous-column", message, at)


def column_count(what: str, wanted: int, given: int, at: Location) -> Doubt:
    noun = "column" if wanted == 1 else "columns"
    message = (
        f"{what} takes {wanted} {noun} but is given {given}. Make the two lists agree, or update the schema."
    )
    return _doubt("inferred", "error", "column-count", message, at)


def bad_position(position: str, count: int, at: Location) -> Doubt:
    message = f"There is no column {position} among {count}. Correct the number."
    return _doubt("unknown", "error", "column-count", message, at)


def opaque_function(name: str, at: Location) -> Doubt:
    message = (
        f"What the table function {name} reads is not known, so inputs may be missing. "
        f"Select from tables, or {_DECLARE}."
    )
    return _doubt("unknown", "warning", "opaque-function", message, at)


def missing_function(name: str, at: Location) -> Doubt:
    message = (
        f"The function {name} is not built in, and what it reads is not known, so inputs may be missing. "
        f"Keep its definition among the project's SQL files, or {_DECLARE}."
    )
    return _doubt("unknown", "warning", "opaque-function", message, at)


def unknown_trigger(at: Location) -> Doubt:
    message = (
        "No trigger runs this function, so the table of NEW and OLD is not known and inputs may be missing. "
        "Keep its CREATE TRIGGER among the project's SQL files."
    )
    return _doubt("unknown", "warning", "unsupported-sql", message, at)


def is_about_missing(doubt: Doubt, routine: str) -> bool:
    """Whether `doubt` only says that no routine whose name ends so was found."""
    found = doubt.diagnostic
    is_of_a_call = found.code in ("opaque-function", "procedure-call")
    return (
        is_of_a_call
        and re.search(rf"[ .]{re.escape(routine)},? (is not|which|reads) ", found.message, re.I) is not None
    )


def ambiguous_function(name: str, at: Location) -> Doubt:
    message = (
        f"Several functions are called {name}, so what each reads is listed. Put the schema before the name."
    )
    return _doubt("inferred", "warning", "unresolved-column", message, at)


def unknown_sample(table: str, at: Location) -> Doubt:
    message = (
        f"SAMPLE chooses the rows of {table} by a key that is not known, so each column is listed. "
        "Add its CREATE TABLE to the project."
    )
    return _doubt("inferred", "warning", UNKNOWN_SCHEMA, message, at)


def unknown_key(dictionary: str, at: Location) -> Doubt:
    message = (
        f"The key of the dictionary {dictionary} is not known, so each of its other columns is listed. "
        f"Join to its table, or {_DECLARE}."
    )
    return _doubt("inferred", "warning", "unresolved-column", message, at)


def unsupported(what: str, at: Location) -> Doubt:
    message = f"{what} cannot be read, so inputs may be missing. Write it another way, or {_DECLARE}."
    return _doubt("unknown", "warning", "unsupported-sql", message, at)


def dynamic_sql(at: Location) -> Doubt:
    message = (
        "This SQL is put together when it runs, so what it reads and writes is not known. "
        f"Write the statement out, or {_DECLARE}."
    )
    return _doubt("unknown", "warning", "dynamic-sql", message, at)


def procedure_call(name: str, at: Location) -> Doubt:
    message = (
        f"This runs {name}, which the project does not define, so what it reads and writes is not known. "
        "Keep its definition among the project's SQL files."
    )
    return _doubt("unknown", "warning", "procedure-call", message, at)


def syntax_error(cause: str, statement: str, dialect: str | None, at: Location) -> Doubt:
    """For what no database would take. `cause` is one or more whole sentences."""
    message = paste_mistake(statement) or f"{cause} Correct the SQL, or {_check_dialect(dialect)}."
    return _doubt("unknown", "error", "syntax-error", message, at)


def not_parsed(cause: str, statement: str, dialect: str | None, at: Location) -> Doubt:
    """For what may as well be valid SQL that the parser does not know."""
    message = paste_mistake(statement) or (
        f"{cause} This is either a slip or SQL that lineagekit does not know. "
        f"If your database runs it, {_check_dialect(dialect)}, write it another way, or {_DECLARE}."
    )
    return _doubt("unknown", "error", "syntax-error", message, at)


def _check_dialect(dialect: str | None) -> str:
    return f"check that it is {dialect} SQL" if dialect else "name its dialect"


def over_limit(cause: str, at: Location) -> Doubt:
    return _doubt("unknown", "error", "too-complex", f"{cause}, so it is not read. Split it up.", at)


def unknown_choice(what: str, at: Location) -> Doubt:
    message = (
        f"Which columns {what} takes cannot be worked out, so every candidate is listed. "
        "Name the columns, or add the tables to the schema."
    )
    return _doubt("inferred", "warning", "unresolved-column", message, at)
