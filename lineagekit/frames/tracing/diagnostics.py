"""Everything that a trace can be unsure of, with its cause and its cure."""

from lineagekit.model.diagnostics import Confidence, Diagnostic, Doubt, Location, place

_DECLARE = 'declare its lineage under [datasets."NAME".lineage] in lineagekit.toml.'


def _doubt(confidence: Confidence, code: str, message: str, at: Location) -> Doubt:
    return Doubt(confidence, Diagnostic("warning", code, message, *at))


def from_python(escaped_at: Location | None, at: Location) -> Doubt:
    since = f", after data last left it at {place(*escaped_at)}" if escaped_at else ""
    message = (
        f"Values come into Polars from Python here{since}, so what they were made from is not known. "
        f"Keep them in a frame or a Series, or {_DECLARE}"
    )
    return _doubt("unknown", "left-polars", message, at)


def scalar(escaped_at: Location, at: Location) -> Doubt:
    message = (
        f"A value here comes from one that left Polars at {place(*escaped_at)}, so its inputs are inferred. "
        "Compute it in the expression, as in `pl.col(...).max()`, or join it on."
    )
    return _doubt("inferred", "left-polars", message, at)


def two_databases(table: str, at: Location) -> Doubt:
    message = (
        f"`{table}` was used on another connection before, so two tables may stand as one dataset. "
        "Write the database or schema before each table's name."
    )
    return _doubt("inferred", "ambiguous-table", message, at)


def branch(escaped_at: Location) -> Doubt:
    message = (
        "A value that leaves Polars here decides a branch, so with other rows the result may have other "
        f"inputs. Choose with `pl.when(...)`, or {_DECLARE}"
    )
    return _doubt("unknown", "data-branch", message, escaped_at)


def gate(escaped_at: Location, at: Location) -> Doubt:
    message = (
        f"A value that left Polars at {place(*escaped_at)} decides whether and where this is written, "
        "so its row inputs are inferred. "
        "Filter on the value in the query, or raise an error where it is wrong."
    )
    return _doubt("inferred", "data-branch", message, at)


def by_chance(at: Location) -> Doubt:
    message = (
        "The clock or chance decides what is taken or written here, so another run may have other inputs. "
        f"Choose with `pl.when(...)` or by an argument of the script, or {_DECLARE}"
    )
    return _doubt("inferred", "data-branch", message, at)


def caught(at: Location) -> Doubt:
    message = (
        "This `try` goes another way when Polars fails on a value, so with other rows the result may have "
        f"other inputs. Pass `strict=False`, catch only errors that values do not cause, or {_DECLARE}"
    )
    return _doubt("unknown", "data-branch", message, at)


def write_not_reached(at: Location) -> Diagnostic:
    message = (
        "A branch on data, the clock or chance passed over this write, so what it would write has no "
        f"lineage. Write the result even when it has no rows, or {_DECLARE}"
    )
    return Diagnostic("warning", "data-branch", message, *at)


def named_by_data(at: Location) -> Doubt:
    message = (
        "Data decides here which columns or files are taken, or what they are called, so with other rows the "
        f"result may have other columns and inputs. Write the names out, or {_DECLARE}"
    )
    return _doubt("unknown", "named-by-data", message, at)


def read_unseen(read: Location, at: Location) -> Doubt:
    message = (
        f"A value here comes from data that was read at {place(*read)}, where the trace could not follow "
        f"it, so its inputs are not known. Read it with Polars where it is used, or {_DECLARE}"
    )
    return _doubt("unknown", "left-polars", message, at)


def too_far(at: Location) -> Doubt:
    message = (
        "A value here comes through more code than the trace follows, so it is hidden and may be made from "
        f"data. Hand it to this call more directly, or {_DECLARE}"
    )
    return _doubt("unknown", "untraced-call", message, at)


def alike(at: Location) -> Doubt:
    message = (
        "A Series or a list here cannot be told from another in the plan, so the inputs of each are listed. "
        "Give the Series another name with `alias`, or join its frame on."
    )
    return _doubt("inferred", "ambiguous-literal", message, at)


def option(at: Location) -> Doubt:
    message = (
        "An option of an expression here is made of data, which the plan does not show, so its inputs "
        f"are inferred. Write the values out, or {_DECLARE}"
    )
    return _doubt("inferred", "left-polars", message, at)


def unseen(at: Location) -> Doubt:
    message = (
        "A frame or a Series here was made where the trace could not see it, so its inputs are not known. "
        f"Call Polars as `pl.NAME(...)` and collect with `collect()`, or {_DECLARE}"
    )
    return _doubt("unknown", "untraced-frame", message, at)


def not_followed(name: str, at: Location) -> Doubt:
    message = f"lineagekit cannot follow this `{name}`. Write it with expressions, or {_DECLARE}"
    return _doubt("unknown", "untraced-call", message, at)


def mixes_columns(name: str, at: Location) -> Doubt:
    message = f"In `{name}` any column may feed any other. Write it with expressions, or {_DECLARE}"
    return _doubt("inferred", "opaque-function", message, at)
