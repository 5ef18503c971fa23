"""What is said of a model that is not known in full, and what is still known of it."""

from collections.abc import Sequence

from lineagekit.model.build.catalog import Field
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Value, one_of
from lineagekit.model.diagnostics import Confidence, Diagnostic, Doubt, Location
from lineagekit.model.inputs import STAR
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.models.forms import Form
from lineagekit.project.formats.dbt.models.loading import named_in
from lineagekit.project.formats.dbt.models.reading import doubted
from lineagekit.project.formats.dbt.render.notes import GapOfARun
from lineagekit.project.formats.dbt.render.renderer import Rendering
from lineagekit.project.formats.dbt.render.stand_ins import UNKNOWN_NAME

_ONLY_TABLES = "so only the tables it reads are known"
_ASK = (
    "Run `dbt docs generate` where the project is built, or give the sources' columns with `lineagekit pull`."
)
_DECLARE = "declare its lineage under [datasets.NAME.lineage] in lineagekit.toml"


def _doubt(confidence: Confidence, code: str, node: Node, message: str, at: Location) -> Doubt:
    return Doubt(confidence, Diagnostic("warning", code, f"`{node.name}` {message}", *at))


def of_python(node: Node, file: str, why: str) -> Doubt:
    """`why` says what stopped one that uses Polars."""
    cure = "Declare its columns' inputs under [datasets.NAME.lineage] in lineagekit.toml."
    message = " ".join(filter(None, [f"is a Python model, {_ONLY_TABLES}.", why, cure]))
    return _doubt("unknown", "dbt-python-model", node, message, Location(file, None))


def of_untrusted(node: Node, file: str) -> Doubt:
    message = f"has code that dbt has not parsed, {_ONLY_TABLES}, at best. Make `dbt parse` pass."
    return _doubt("unknown", "dbt-not-compiled", node, message, Location(file, None))


def of_gaps(node: Node, gaps: Sequence[str], file: str, confidence: Confidence) -> Doubt:
    effect = "so its lineage is inferred" if confidence == "inferred" else _ONLY_TABLES
    more = (
        f" and {len(gaps) - 1} more such answers"
        if len(gaps) > 2
        else "".join(f" and {gap}" for gap in gaps[1:])
    )
    is_of_a_run = all(isinstance(gap, GapOfARun) for gap in gaps)
    cure = f"Use `var` for that, or {_DECLARE}." if is_of_a_run else _ASK
    return _doubt(
        confidence,
        "dbt-needs-warehouse",
        node,
        f"needs {gaps[0]}{more}, {effect}. {cure}",
        Location(file, None),
    )


def of_no_form(node: Node, rendering: Rendering, file: str) -> Doubt:
    if rendering.notes.gaps:
        return of_gaps(node, list(rendering.notes.gaps), file, "unknown")
    if rendering.sql is None:
        message = (
            f"could not be rendered ({rendering.failure}), {_ONLY_TABLES}. Correct it, or run `dbt compile`."
        )
        return _doubt("unknown", "dbt-not-compiled", node, message, rendering.failed_at)
    if not node.raw_code and not node.compiled_code:
        message = f"has no SQL in the manifest, {_ONLY_TABLES}. Run `dbt compile` without --select."
        return _doubt("unknown", "dbt-not-compiled", node, message, Location(file, None))
    message = f"makes SQL that could not be read, {_ONLY_TABLES}. Fix the SQL, or {_DECLARE}."
    return _doubt("unknown", "dbt-unreadable-model", node, message, Location(file, None))


def inferred(form: Form, node: Node, file: str) -> Relation:
    """The result of a form that has gaps. A column that is named after an unknown answer stands for many."""
    doubt = of_gaps(node, form.gaps, file, "inferred")
    result = doubted(form.result, doubt)
    named = [
        (name, value) for name, value in result.columns if name != STAR and not UNKNOWN_NAME.search(name)
    ]
    unnamed = [value for name, value in result.columns if name == STAR or UNKNOWN_NAME.search(name)]
    if not unnamed and form.undocumented:
        unnamed = [form.undocumented._replace(doubts=frozenset([doubt]))]
    elif not unnamed and form.may_have_more_columns:
        unnamed = [Value(doubts=frozenset([doubt._replace(confidence="unknown")]))]
    if unnamed:
        named.append((STAR, unnamed[0] if len(unnamed) == 1 else one_of("any of", unnamed)))
    return Relation(named, result.rows)


def with_built_columns(result: Relation, built: Sequence[Field], node: Node, file: str) -> Relation:
    """`catalog.json` is the warehouse's own list of the columns that the SQL leaves open, or lacks."""
    columns = {name: value for name, value in result.columns if name != STAR}
    known = {name.lower() for name in columns}
    lacking = Value(
        doubts=frozenset([of_gaps(node, ["answers that it lacked when compiled"], file, "unknown")])
    )
    star = dict(result.columns).get(STAR, lacking)
    columns |= {field.name: named_in(star, field.name) for field in built if field.name.lower() not in known}
    return Relation(list(columns.items()), result.rows)
