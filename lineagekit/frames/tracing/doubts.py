"""Everything that a trace can be unsure of, with its cause and its cure."""

from lineagekit.frames.tracing.places import Place
from lineagekit.model.diagnostics import Confidence, Diagnostic, Doubt, place

_DECLARE = 'declare its lineage under [datasets."NAME".lineage] in lineagekit.toml.'


def _doubt(confidence: Confidence, code: str, message: str, at: Place) -> Doubt:
    return Doubt(confidence, Diagnostic("warning", code, message, *at))


def from_python(left: Place | None, at: Place) -> Doubt:
    since = f", after data last left it at {place(*left)}" if left else ""
    message = (
        f"Values come into Polars from Python here{since}, so what they were made from is not known. "
        f"Keep them in a frame or a Series, or {_DECLARE}"
    )
    return _doubt("unknown", "left-polars", message, at)


def scalar(left: Place, at: Place) -> Doubt:
    message = (
        f"A value here comes from one that left Polars at {place(*left)}, so its inputs are inferred. "
        "Compute it in the expression, as in `pl.col(...).max()`, or join it on."
    )
    return _doubt("inferred", "left-polars", message, at)


def alike(at: Place) -> Doubt:
    message = (
        "A Series or a list here cannot be told from another in the plan, so the inputs of each are listed. "
        "Give the Series another name with `alias`, or join its frame on."
    )
    return _doubt("inferred", "ambiguous-literal", message, at)


def option(at: Place) -> Doubt:
    message = (
        "An option of an expression here is made of data, which the plan does not show, so its inputs "
        f"are inferred. Write the values out, or {_DECLARE}"
    )
    return _doubt("inferred", "left-polars", message, at)


def unseen(at: Place) -> Doubt:
    message = (
        "A frame or a Series here was made where the trace could not see it, so its inputs are not known. "
        f"Call Polars as `pl.NAME(...)` and collect with `collect()`, or {_DECLARE}"
    )
    return _doubt("unknown", "untraced-frame", message, at)


def not_followed(name: str, at: Place) -> Doubt:
    message = f"lineagekit cannot follow this `{name}`. Write it with expressions, or {_DECLARE}"
    return _doubt("unknown", "untraced-call", message, at)


def mixes_columns(name: str, at: Place) -> Doubt:
    message = f"In `{name}` any column may feed any other. Write it with expressions, or {_DECLARE}"
    return _doubt("inferred", "opaque-function", message, at)


def needs_data(name: str, at: Place) -> Doubt:
    message = (
        f"`{name}` looks at the data, and the build has none, so with rows the step may do something else. "
        f"Use expressions, list a saved `lineagekit trace` under `traces`, or {_DECLARE}"
    )
    return _doubt("unknown", "needs-data", message, at)
