"""The lineage of what cannot be followed through DuckDB."""

from collections.abc import Sequence

from lineagekit.frames.rules.frame import doubted_relation
from lineagekit.frames.tracing.tracer import Tracer
from lineagekit.model.build.relation import Relation
from lineagekit.model.diagnostics import Diagnostic, Doubt

_DECLARE = 'declare its lineage under [datasets."NAME".lineage] in lineagekit.toml.'


def not_followed(tracer: Tracer, names: Sequence[str], sources: Sequence[Relation], what: str) -> Relation:
    """`what` is "SQL", or the name of a method."""
    cause = "this SQL. Write it another way" if what == "SQL" else f"DuckDB's `{what}`. Write it as SQL"
    message = f"lineagekit cannot follow {cause}, or {_DECLARE}"
    return tracer.opaque(names, sources, _doubt(tracer, "untraced-call", message))


def unseen_table(tracer: Tracer, names: Sequence[str]) -> Relation:
    message = (
        "DuckDB reads a table or a relation here that was made where the trace could not see it, so its "
        f"inputs are not known. Make it inside the trace, or {_DECLARE}"
    )
    relation = tracer.opaque(names, [], _doubt(tracer, "untraced-frame", message))
    return relation._replace(rows=relation.rows.including(tracer.python_values.exposed()))


def from_python(tracer: Tracer, names: Sequence[str]) -> Relation:
    """A pandas frame, an Arrow table or a buffer that is no known copy of a frame."""
    value = tracer.python_values.unknown()
    return Relation([(name, value) for name in names], value.rows._replace(doubts=value.doubts))


def run_later(tracer: Tracer, relation: Relation) -> Relation:
    message = (
        "This query runs only when its frame is collected, and its tables may be changed before then, so its "
        "inputs are inferred. Call `.pl()` without `lazy`."
    )
    doubt = Doubt("inferred", Diagnostic("warning", "untraced-call", message, *tracer.script.location()))
    return doubted_relation(relation, doubt)


def with_any_key(tracer: Tracer, table: Relation, inserted: Relation) -> Relation:
    """`inserted`, where any column may be the key that matches its rows to those of `table`."""
    message = (
        "This INSERT matches rows by a key that it does not name, so every column is listed. "
        "Write `ON CONFLICT (columns)`."
    )
    doubt = Doubt("inferred", Diagnostic("warning", "unresolved-column", message, *tracer.script.location()))
    keys = [value.doubted(doubt) for _, value in (*table.columns, *inserted.columns)]
    return inserted._replace(rows=inserted.rows.decided_by("join", keys))


def _doubt(tracer: Tracer, code: str, message: str) -> Doubt:
    return Doubt("unknown", Diagnostic("warning", code, message, *tracer.script.location()))
