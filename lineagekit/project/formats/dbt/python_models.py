"""dbt's Python models that use Polars, which are run in the worker as any other Polars step is."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from lineagekit.frames.rules.frame import doubted_rows
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Catalog, CatalogEntry, Field
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import one_of
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.model.inputs import STAR, Input, RowInput
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.names import dbt_names
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.python.attempts import Attempt
from lineagekit.project.formats.python.failures import cause
from lineagekit.project.formats.python.messages import Conditions, DbtModelJob, Failure
from lineagekit.project.formats.python.recording import Recording
from lineagekit.project.formats.python.runner import Runner, runner_for
from lineagekit.project.formats.python.tasks import JobRuns, PythonStep
from lineagekit.project.inventory import Inventory
from lineagekit.project.tasks import Knowledge

_USES_POLARS = re.compile(r"^\s*(import\s.*|from\s+)\bpolars\b|\.pl\(", re.MULTILINE)
_LISTS_COLUMNS = re.compile(
    r"""\b(columns|dtypes|nth|schema|collect_schema|selectors|shape|width)\b|["']\^"""
)
_OTHERS = "<other columns>"
"""It stands beside a source's documented columns, and shows where any further ones would go."""
_VARIABLE = re.compile(r"""env_var\(\s*['"]?(\w*)""")
_Edge = TypeVar("_Edge", Input, RowInput)


class PolarsModel:
    def __init__(self, node: Node, job: DbtModelJob, runner: Runner) -> None:
        self._job, self._runner = job, runner
        self._may_be_incremental = (
            node.config.materialized == "incremental" and "is_incremental" in node.raw_code
        )
        self._lists_columns = bool(_LISTS_COLUMNS.search(node.raw_code))
        self.step = PythonStep(job, Conditions())
        """What `check --run` and `verify` run, which is a full refresh."""

    def read(self, builder: GraphBuilder, as_loaded: Callable[[Relation], Relation]) -> str:
        """Write its lineage, and return nothing. If it fails, write none, and return a sentence on why.

        `as_loaded` adds what dbt does with the frame that it returns.
        """
        catalog = builder.catalog
        parents = list(dict.fromkeys(map(catalog.named, self._job.inputs.values())))
        documented = [entry for entry in parents if entry.fields is None and entry.documented]
        for entry in documented:
            catalog.set_fields(entry, [*entry.documented, Field(_OTHERS)])
        attempts = self._attempts(catalog)
        failure = attempts[-1].outcome.failure
        # Polars settles a name that two tables have silently, and Python may choose columns by their names.
        may_meet_others = len(parents) > 1 or len(attempts) > 1 or self._lists_columns
        self.step.conditions, self.step.writes = attempts[0].conditions, []
        self.step.reads = [entry.name for entry in parents]
        for _, outcome in () if failure else attempts:
            ((name, made),) = outcome.results
            if documented:
                made = _with_star_for_others(made, _undocumented(documented), is_in_doubt=may_meet_others)
            outcome.results = [(name, as_loaded(made))]
            recording = Recording(replace(self._job, line=outcome.steps[0].line), outcome, builder)
            recording.record()
            self.step.writes = recording.written
        for entry in documented:
            catalog.set_fields(entry, None)
        return self._why(failure) if failure else ""

    def _why(self, failure: Failure) -> str:
        where = f" at line {failure.line}" if failure.file == self._job.file else ""
        return f"Its run stopped{where}. {cause(failure)}"

    def _attempts(self, catalog: Catalog) -> list[Attempt]:
        """A full refresh, and for an incremental model a later run, which finds the table that it made."""
        knowledge = Knowledge(catalog, set())
        first = JobRuns(self._job, self._runner, knowledge).best(Conditions())
        if not self._may_be_incremental or first.outcome.failure:
            return [first]
        ((name, made),) = first.outcome.results
        catalog.set_fields(catalog[name], [Field(key, v.type, v.type_guessed) for key, v in made.columns])
        later = JobRuns(replace(self._job, is_incremental=True), self._runner, knowledge)
        return [first, later.best(Conditions())]


class PolarsModels:
    """Those of one build. No process is started until one of them is read."""

    def __init__(self, inventory: Inventory) -> None:
        self._runner = runner_for(inventory.root, inventory.settings, [], has_real_data=False)

    def of(self, node: Node, dbt: DbtProject) -> PolarsModel | None:
        """None unless `node` is a Python model that uses Polars."""
        if node.language != "python" or not _USES_POLARS.search(node.raw_code):
            return None
        # Where two packages use a name, `ref` means the model's own.
        parents = dbt.stored_parents(node.depends_on.nodes)
        own_last = sorted(parents, key=lambda parent: parent.package_name == node.package_name)
        inputs = {
            f"{'source' if parent.resource_type == 'source' else 'ref'}:{name}": parent.dataset
            for parent in own_last
            for name in dbt_names(parent)
        }
        job = DbtModelJob(
            dbt.file_of(node),
            None,
            node.name,
            (node.dataset,),
            inputs,
            adapter=dbt.manifest.metadata.adapter_type,
            this={
                "database": node.database,
                "schema": node.schema_name,
                "identifier": node.alias or node.name,
            },
            config=_without_variables(
                *(node.stated.get(key) or {} for key in ("config", "unrendered_config"))
            ),
        )
        return PolarsModel(node, job, self._runner)

    def close(self) -> None:
        self._runner.close()


def _undocumented(sources: Sequence[CatalogEntry]) -> Doubt:
    message = (
        f"Only the documented columns of {' and '.join(entry.name for entry in sources)} are known, so what "
        "others may bear on is inferred. Run `dbt docs generate`, or select columns in a staging model."
    )
    return Doubt("inferred", Diagnostic("warning", "unknown-schema", message))


def _with_star_for_others(made: Relation, doubt: Doubt, *, is_in_doubt: bool) -> Relation:
    """Where the undocumented columns do more than pass through, or might, all of `made` is in doubt."""
    others = [value for name, value in made.columns if _OTHERS in name.lower()]
    columns = [(name, value) for name, value in made.columns if _OTHERS not in name.lower()]
    edges = [*made.rows.inputs, *(edge for _, v in columns for edge in (*v.inputs, *v.rows.inputs))]
    rows = made.rows._replace(inputs=_starred(made.rows.inputs))
    if is_in_doubt or any(edge[1] == _OTHERS for edge in edges):
        columns, rows = [(name, value.doubted(doubt)) for name, value in columns], doubted_rows(rows, doubt)
    if others:
        columns.append((STAR, one_of("others", others).typed(None).doubted(doubt)))
    columns = [
        (name, v._replace(inputs=_starred(v.inputs), rows=v.rows._replace(inputs=_starred(v.rows.inputs))))
        for name, v in columns
    ]
    return Relation(columns, rows)


def _starred(edges: frozenset[_Edge]) -> frozenset[_Edge]:
    return frozenset(edge._replace(column=STAR) if edge.column == _OTHERS else edge for edge in edges)


def _without_variables(config: Mapping[str, Any], written: Mapping[str, Any]) -> dict[str, Any]:
    """`config`, with a label for each value that came from the environment."""
    shown: dict[str, Any] = {}
    for key, value in config.items():
        template = written.get(key)
        if isinstance(value, dict) and isinstance(template, dict):
            shown[key] = _without_variables(value, template)
        elif variable := _VARIABLE.search(str(template)):
            shown[key] = f"<env {variable[1]}>"
        elif value is not None:
            shown[key] = value
    return shown
