"""Everything that the Polars reader can be unsure of, with its cause and its cure."""

from lineagekit.model.diagnostics import Confidence, Diagnostic, Doubt

_DECLARE = 'Declare its lineage under [datasets."NAME".lineage] in lineagekit.toml.'
_ADD_SOURCE = "`.lineage.add_source(name=..., uri=...)`"


def _doubt(code: str, message: str, confidence: Confidence = "inferred") -> Doubt:
    return Doubt(confidence, Diagnostic("warning", code, message))


def opaque_function(method: str) -> Doubt:
    return _doubt(
        "opaque-function",
        f"`{method}` hands whole frames to a Python function, so any column may feed any other. "
        'Write it with expressions, or declare its lineage under [datasets."NAME".lineage] '
        "in lineagekit.toml.",
    )


def unknown_step(name: str, *, has_inputs: bool) -> Doubt:
    effect = "any column may feed any other" if has_inputs else "what it reads is not known"
    message = f"lineagekit does not know the plan step `{name}`, so {effect}. {_DECLARE}"
    return _doubt("unknown-plan-step", message, "inferred" if has_inputs else "unknown")


def unknown_function(name: str) -> Doubt:
    message = f"lineagekit does not know whether `{name}` changes the number of rows. {_DECLARE}"
    return _doubt("unknown-function", message)


def unclear_expression() -> Doubt:
    message = f"Polars shows only part of an expression, so every column it may read is listed. {_DECLARE}"
    return _doubt("unclear-expression", message)


def unclear_members() -> Doubt:
    return _doubt(
        "unclear-struct",
        "The plan does not show which member of a struct has which name, so each may come from any. "
        "Build the struct with `pl.struct(name=...)`.",
    )


def unclear_reshape() -> Doubt:
    return _doubt(
        "unclear-expression",
        "The plan does not show whether `reshape` is given lists, whose lengths would set the number "
        "of rows. Cast its argument to the type that it has.",
    )


def left_out_of_text(what: str) -> Doubt:
    return _doubt(
        "ambiguous-plan-text",
        f"The text of a plan does not show {what}, so every candidate is listed. "
        "Pass the LazyFrame to `from_polars`, or end the query with a `select` that names its columns.",
    )


def missing_column(name: str) -> Doubt:
    return _doubt(
        "unknown-column",
        f"The plan reads `{name}`, which no earlier step is known to give, so every candidate is listed. "
        "Check the schemas of its sources.",
    )


def unknown_schema() -> Doubt:
    return _doubt(
        "unknown-schema",
        "The text of a plan does not list all the columns of its sources and structs, so lineage through "
        f"the rest is inferred. Give the schemas, or name each source with {_ADD_SOURCE}.",
    )


def optimized_plan() -> Doubt:
    return _doubt(
        "optimized-plan",
        "This plan was optimised, which drops names and moves steps, so its lineage is inferred. "
        "Save `explain(optimized=False)`.",
    )


def guessed_type(dataset: str, column: str) -> Doubt:
    return _doubt(
        "guessed-type",
        f"The step picks columns by type, and the type of `{dataset}.{column}` is not certain. "
        f"CAST it where it is computed, or declare it in a contract for `{dataset}`.",
    )


def unnamed_frame(name: str, file: str | None, line: int | None) -> Diagnostic:
    message = f"A frame has no name, so it is called `{name}`. Name it with {_ADD_SOURCE}."
    return Diagnostic("warning", "unnamed-frame", message, file, line, name)


def several_destinations(chosen: str, other: str, file: str | None, line: int | None) -> Diagnostic:
    message = (
        f"The sources give both `{chosen}` and `{other}` as `destination_table`; the first is used. "
        "Give it on one source only."
    )
    return Diagnostic("warning", "several-destinations", message, file, line)
