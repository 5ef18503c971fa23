"""A dbt project's sources, seeds, models and snapshots as tasks of a build."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.fingerprints import fingerprint
from lineagekit.model.build.relation import unreadable
from lineagekit.model.datasets import Step
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.model.errors import LineageError
from lineagekit.model.inputs import STAR
from lineagekit.project.formats.dbt.manifest import BuiltTables, Manifest, Node, read_artifact
from lineagekit.project.formats.dbt.packages import Packages
from lineagekit.project.formats.dbt.python_models import PolarsModel, PolarsModels
from lineagekit.project.formats.dbt.sources import read_source
from lineagekit.project.inventory import DBT_PROJECT, Inventory
from lineagekit.project.order import Dependencies, reference
from lineagekit.project.tasks import ReaderTask, Task
from lineagekit.sql.reader import check_dialect, read_sql
from lineagekit.sql.state.script import SqlScript
from lineagekit.types.text import parse_type

_DIALECTS = {
    "sqlserver": "tsql",
    "synapse": "tsql",
    "glue": "spark",
    "alloydb": "postgres",
    "vertica": "postgres",
}
_WRITES_DATA = re.compile(
    r"\b(insert\s+(into|overwrite)|merge\s+into|delete\s+from|update\s[^;]{0,300}?\sset)\s", re.IGNORECASE
)
_CURES = {
    "dbt-not-compiled": "has no compiled SQL in the manifest, so only the tables it reads are known. "
    "Run `dbt compile` without --select.",
    "dbt-python-model": "is a Python model, so only the tables it reads are known. "
    "Declare its columns' inputs under [datasets.NAME.lineage] in lineagekit.toml.",
    "dbt-unreadable-model": "compiles to SQL that could not be read, so only the tables it reads are known. "
    "Fix the SQL, or declare its lineage in lineagekit.toml.",
}


class DbtProject:
    def __init__(self, path: Path, inventory: Inventory, dialect: str | None) -> None:
        self._inventory = inventory
        self.manifest = read_artifact(Manifest, path, inventory.shown(path), "dbt compile")
        self.nodes = dict(sorted((self.manifest.nodes | self.manifest.sources).items()))
        self._folder = next((up for up in path.parents if (up / DBT_PROJECT).is_file()), inventory.root)
        self._packages = Packages(self._folder)
        self._built = self._read_built_tables(path.with_name("catalog.json"))
        adapter = self.manifest.metadata.adapter_type
        self.dialect = dialect or self._known_dialect(_DIALECTS.get(adapter or "", adapter), path)
        self.polars_models = PolarsModels(inventory, adapter)

    def file_of(self, node: Node, path: str | None = None) -> str:
        is_own = node.package_name in ("", self.manifest.metadata.project_name or node.package_name)
        folder = self._folder if is_own else self._packages.folder_of(node.package_name)
        return self._inventory.shown(folder / (path or node.original_file_path).replace("\\", "/"))

    def stored_parents(self, node_ids: list[str]) -> list[Node]:
        """The datasets behind `node_ids`: an ephemeral model stands for what it reads."""
        queue, seen = list(dict.fromkeys(node_ids)), set(node_ids)
        for node_id in queue:
            if node_id in self.nodes and not self.nodes[node_id].is_stored:
                parents = [parent for parent in self.nodes[node_id].depends_on.nodes if parent not in seen]
                queue += parents
                seen.update(parents)
        return [self.nodes[key] for key in queue if key in self.nodes and self.nodes[key].is_stored]

    def tasks(self) -> Iterator[Task]:
        return (self._task(node) for node in self.nodes.values() if node.is_stored)

    def _task(self, node: Node) -> Task:
        name, file = reference(node.dataset), self.file_of(node)
        if node.resource_type in ("source", "seed"):
            return ReaderTask(partial(self._read_source, node), file, Dependencies(creates=(name,)))
        script = self._script(node)
        guess = Dependencies(
            reads=tuple(reference(parent.dataset) for parent in self.stored_parents(node.depends_on.nodes)),
            creates=(name,),
            reads_its_result=bool(script and node.relation_name and node.relation_name in script.text),
        )
        polars = self.polars_models.of(node, file, self.stored_parents(node.depends_on.nodes))
        reader, step = partial(self._read_model, node, script, polars), polars.step if polars else script
        return ReaderTask(reader, file, guess, step, is_incremental=True)

    def _read_built_tables(self, path: Path) -> BuiltTables:
        try:
            if path.exists():
                return read_artifact(BuiltTables, path, self._inventory.shown(path), "dbt docs generate")
        except LineageError as error:
            file = self._inventory.shown(path)
            self._inventory.diagnostics.append(Diagnostic("error", "unreadable-file", str(error), file))
        return BuiltTables(nodes={})

    def _known_dialect(self, adapter: str | None, path: Path) -> str | None:
        try:
            check_dialect(adapter)
        except LineageError:
            message = (
                f"The adapter `{adapter}` has no dialect here, so its SQL is read as standard. Set `dialect`."
            )
            file = self._inventory.shown(path)
            self._inventory.diagnostics.append(Diagnostic("warning", "unknown-dialect", message, file))
            return None
        return adapter

    def _script(self, node: Node) -> SqlScript | None:
        if node.language != "sql" or not node.compiled_code:
            return None
        text = _with_snapshot_columns(node) if node.resource_type == "snapshot" else node.compiled_code
        return SqlScript(text, self.dialect, self.file_of(node), node.dataset, node.name)

    def _built_fields(self, node: Node) -> list[Field]:
        table = self._built.nodes.get(node.unique_id) or self._built.sources.get(node.unique_id)
        columns = sorted(table.columns.values(), key=lambda column: column.index) if table else []
        # BigQuery lists each member of a struct too, as `address.city`.
        names = {column.name for column in columns}
        return [
            Field(column.name, parse_type(column.type, self.dialect))
            for column in columns
            if "." not in column.name or column.name.partition(".")[0] not in names
        ]

    def _read_source(self, node: Node, builder: GraphBuilder) -> None:
        built = self._built_fields(node)
        read_source(node, self.file_of(node), built, self.dialect, builder)
        _take_types(builder.catalog.named(node.dataset, declare=True), built, builder)

    def _read_model(
        self, node: Node, script: SqlScript | None, polars: PolarsModel | None, builder: GraphBuilder
    ) -> None:
        entry = builder.catalog.named(node.dataset, declare=True)
        if script:
            read_sql(script, builder)
        why = polars.read(builder) if polars else ""
        if not builder.is_written(entry):
            self._write_unknown(node, script, entry, builder, why)
        _take_types(entry, self._built_fields(node), builder)
        if any(_WRITES_DATA.search(hook.sql) for hook in (*node.config.pre_hook, *node.config.post_hook)):
            message = (
                f"A hook of `{node.name}` writes data. dbt does not compile hooks into the manifest, so that "
                "is in neither the lineage nor a diff. Move it into a model, or list this code under `allow`."
            )
            builder.report(Diagnostic("warning", "dbt-hook", message, self.file_of(node), dataset=entry.name))
        if entry.kind == "table" and node.config.materialized in ("view", "materialized_view"):
            builder.catalog.set_kind(entry, "view")

    def _write_unknown(
        self, node: Node, script: SqlScript | None, entry: CatalogEntry, builder: GraphBuilder, why: str
    ) -> None:
        if script:
            code = "dbt-unreadable-model"
        elif node.language == "sql":
            code = "dbt-not-compiled"
        else:
            code = "dbt-python-model"
        file = self.file_of(node)
        doubt = Doubt(
            "unknown", Diagnostic("warning", code, f"`{node.name}` {_CURES[code]} {why}".strip(), file)
        )
        documented = [column.name for column in node.columns.values()]
        names = [field.name for field in self._built_fields(node)]
        names = names or (documented if node.config.contract.enforced else [*documented, STAR])
        parents = self.stored_parents(node.depends_on.nodes)
        upstream = [builder.catalog.named(parent.dataset).name for parent in parents]
        step = Step("sql" if node.language == "sql" else "python", file, name=node.name)
        builder.create(entry, unreadable(names, upstream, doubt, fingerprint(node.raw_code)), step)


def _take_types(entry: CatalogEntry, built: list[Field], builder: GraphBuilder) -> None:
    """The warehouse's types replace those that are guessed or unknown."""
    types = {field.name.lower(): field.type for field in built}
    if not types or not entry.fields:
        return
    fields = list(entry.fields)
    for index, field in enumerate(fields):
        type_ = types.get(field.name.lower())
        if type_ and (field.type is None or field.type_guessed):
            fields[index] = field._replace(type=type_, type_guessed=False)
    builder.catalog.set_fields(entry, fields)


def _with_snapshot_columns(node: Node) -> str:
    """A snapshot's query, with the columns that dbt adds to its table."""
    config = node.config
    keys = [config.unique_key] if isinstance(config.unique_key, str) else config.unique_key
    changed = config.updated_at or "CURRENT_TIMESTAMP"
    added = {
        "dbt_scd_id": f"MD5(CONCAT({', '.join([*keys, changed])}))",
        **dict.fromkeys(["dbt_updated_at", "dbt_valid_from"], changed),
        "dbt_valid_to": f"NULLIF({changed}, {changed})",
        **({"dbt_is_deleted": "'False'"} if config.hard_deletes == "new_record" else {}),
    }
    columns = [
        f"{sql} AS {config.snapshot_meta_column_names.get(name) or name}" for name, sql in added.items()
    ]
    query = (node.compiled_code or "").rstrip().rstrip(";")
    return f"SELECT *, {', '.join(columns)} FROM ({query}\n) snapshotted"
