"""What `[datasets]` in `lineagekit.toml` says, applied before, during and after the reading of steps."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.fingerprints import fingerprint, source_mark
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.diagnostics import Diagnostic, Location
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.inputs import STAR, Input, RowInput, in_order
from lineagekit.model.lookup import find_dataset, find_node
from lineagekit.model.names import CatalogName, is_location, split_name
from lineagekit.project.dbt_names import table_meant
from lineagekit.project.settings import SETTINGS_FILE, DatasetSettings, SettingsFile
from lineagekit.types.text import parse_type


def _is_pattern(name: str) -> bool:
    return "*" in name and not is_location(name)


class Declarations:
    def __init__(self, config: SettingsFile, builder: GraphBuilder, *, whole: bool) -> None:
        self._config, self._builder, self._catalog, self._whole = config, builder, builder.catalog, whole
        self._named = {name: said for name, said in config.settings.datasets.items() if not _is_pattern(name)}
        self._by_dataset: dict[str, tuple[str, DatasetSettings]] = {}

    def tie_aliases(self) -> None:
        """First of all, since a step may create a dataset under its alias."""
        for name, said in self._named.items():
            for alias in said.aliases:
                self._catalog.tie_alias(alias, self._catalog.named(self._table_meant(name), declare=True))

    def tie_uris_and_columns(self) -> None:
        """Once the tables that steps create are known, so that a short name finds its table."""
        for name, said in sorted(self._named.items(), key=lambda item: is_location(item[0])):
            entry = self._catalog.named(self._table_meant(name))
            self._by_dataset[entry.name] = name, said
            if said.uri:
                self._catalog.tie_uri(said.uri, entry)
            if said.columns and entry.fields is None:
                self._catalog.set_fields(entry, [Field(column) for column in said.columns])
            self.complete(entry)
            if said.uri or said.columns or said.lineage:
                self._catalog.mark_declared(entry)
                self._builder.show(entry)

    def _table_meant(self, name: str) -> str:
        if not self._catalog.dbt_names:
            return name
        at = Location(SETTINGS_FILE, self._config.line_of("datasets", name))
        return table_meant(name, self._catalog, at, self._builder.report)

    def complete(self, entry: CatalogEntry) -> None:
        """Give a dataset the declared types, and the declared columns that its step could not list."""
        if entry.name not in self._by_dataset:
            return
        said = self._by_dataset[entry.name][1]
        fields = list(entry.fields or ())
        if said.lineage and not entry.lists_its_columns:
            fields = _in_place_of_star(fields, said.lineage)
        dialect = self._catalog.project.dialect
        types = {name.lower(): parse_type(type_, dialect) for name, type_ in said.columns.items()}
        for position, field in enumerate(fields):
            if (type_ := types.get(field.name.lower())) and (field.type is None or field.type_guessed):
                fields[position] = field._replace(type=type_, type_guessed=False)
        self._catalog.set_fields(entry, fields or entry.fields)

    def apply(self, graph: LineageGraph) -> None:
        for pattern, said in self._config.settings.datasets.items():
            if not _is_pattern(pattern):
                continue
            for dataset in graph.datasets.values():
                if fnmatchcase(dataset.name.lower(), pattern.lower()):
                    self._describe(dataset, pattern, said, graph)
        for name, (written, said) in self._by_dataset.items():
            if found := graph.datasets.get(name):
                self._describe(found, written, said, graph)
                if said.lineage or said.row_inputs is not None:
                    self._declare_lineage(found, written, said, graph)
            elif self._whole:
                message = f"No step reads or writes `{written}`, so its settings do nothing. Check the name."
                line = self._config.line_of("datasets", written)
                graph.diagnostics.append(
                    Diagnostic("warning", "unknown-dataset", message, SETTINGS_FILE, line)
                )

    def _describe(self, dataset: Dataset, written: str, said: DatasetSettings, graph: LineageGraph) -> None:
        dataset.description = said.description or dataset.description
        dataset.owner = said.owner or dataset.owner
        dataset.tags = tuple(dict.fromkeys([*dataset.tags, *said.tags]))
        if said.service and dataset.catalog_name:
            dataset.catalog_name = replace(dataset.catalog_name, service=said.service)
        if said.catalog_name:
            parts = [part.text for part in split_name(said.catalog_name)]
            if len(parts) == 4:
                dataset.catalog_name = CatalogName(*parts)
            else:
                message = "`catalog_name` is ignored: it needs four parts, service.database.schema.table."
                graph.diagnostics.append(
                    self._config.problem("bad-setting", message, written, "catalog_name")
                )

    def _declare_lineage(
        self, dataset: Dataset, written: str, said: DatasetSettings, graph: LineageGraph
    ) -> None:
        if not any(field.name == STAR for field in self._catalog[dataset.name].fields or ()):
            dataset.columns = [column for column in dataset.columns if column.name != STAR]
        # Where its own code was not read, what it is declared to read may not have been either.
        problems = graph.diagnostics if self._whole or dataset.file else []
        for name, sources in said.lineage.items():
            try:
                column = _column(dataset, name)
                found = [self._source(source, dataset, graph) for source in sources]
            except LineageError as error:
                problems.append(self._config.problem("bad-declaration", str(error), written, name))
                continue
            column.inputs = in_order({Input(*source, "transformation") for source in found})
            column.confidence, column.declared = "exact", True
            column.fingerprint = _declared_logic(column.fingerprint, found)
            if column.file is None:
                column.file, column.line = SETTINGS_FILE, self._config.line_of(written, name)
        try:
            if said.row_inputs is not None:
                found = [self._source(source, dataset, graph) for source in said.row_inputs]
                dataset.row_inputs = tuple(sorted({RowInput(*source, "filter") for source in found}))
                dataset.row_confidence = "exact"
                dataset.row_fingerprint = _declared_logic(dataset.row_fingerprint, found)
        except LineageError as error:
            problems.append(self._config.problem("bad-declaration", str(error), written, "row_inputs"))
        dataset.row_fingerprint = dataset.row_fingerprint or fingerprint("declared")
        _withdraw_doubts(dataset, written, graph)

    def _source(self, name: str, reader: Dataset, graph: LineageGraph) -> tuple[str, str]:
        """The column called `name`, which is added where its dataset's columns are not all known."""
        try:
            dataset, column = find_node(graph.datasets, name)
        except LineageError:
            table, _, column = name.rpartition(".")
            source = _open_dataset(graph.datasets, table) or self._unread_dataset(table, graph)
            if source is None:
                raise
            dataset, column = source.name, _column(source, column).name
        if column is None:
            raise LineageError(f"`{name}` is a dataset. Name one of its columns, as in `{name}.id`.")
        reader.upstream = tuple(sorted({*reader.upstream, dataset}))
        return dataset, column

    def _unread_dataset(self, name: str, graph: LineageGraph) -> Dataset | None:
        """A dataset that a schema defines and that, but for this declaration, nothing reads."""
        entry = self._catalog.named(name) if name else None
        if entry is None or entry.name in graph.datasets or not (entry.declared or entry.kind == "file"):
            return None
        alone = GraphBuilder(self._catalog)
        alone.show(entry)
        return graph.datasets.setdefault(entry.name, alone.finish().datasets[entry.name])


def _in_place_of_star(fields: list[Field], names: Iterable[str]) -> list[Field]:
    listed = [field for field in fields if field.name != STAR]
    known = {field.name for field in listed}
    return [*listed, *(Field(name) for name in names if name not in known)]


def _open_dataset(datasets: Mapping[str, Dataset], name: str) -> Dataset | None:
    found = find_dataset(datasets, name)
    return found if found and not found.columns_complete else None


def _column(dataset: Dataset, name: str) -> Column:
    if dataset.column(name) is None:
        if dataset.columns_complete:
            find_node({dataset.name: dataset}, f"{dataset.name}.{name}")
        dataset.columns.append(Column(name))
    return dataset.column(name) or dataset.columns[-1]


def _declared_logic(read_logic: str | None, sources: list[tuple[str, str]]) -> str:
    return fingerprint(f"declared {read_logic or ''} {''.join(source_mark(*source) for source in sources)}")


def _withdraw_doubts(dataset: Dataset, written: str, graph: LineageGraph) -> None:
    """Once every column is exact or declared, the warnings about the dataset have been answered."""
    if any(column.confidence != "exact" for column in dataset.columns):
        return
    kept = [
        found for found in graph.diagnostics if found.dataset != dataset.name or found.severity == "error"
    ]
    if dataset.row_confidence != "exact":
        message = (
            f"The columns of {dataset.name} are declared, but its row inputs are {dataset.row_confidence}. "
            f'List them as `row_inputs` under [datasets."{written}"].'
        )
        kept.append(Diagnostic("info", "undeclared-rows", message, dataset.file, dataset.line, dataset.name))
    graph.diagnostics = kept
