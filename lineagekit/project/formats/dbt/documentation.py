"""What a dbt project says about its datasets, put on the finished graph."""

import re
from collections.abc import Iterator
from functools import cache

from lineagekit.model.build.catalog import Catalog
from lineagekit.model.datasets import Dataset, Exposure, Tag
from lineagekit.model.diagnostics import Diagnostic, did_you_mean
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.quality.rules import Rule
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.names import dbt_names
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.dbt.rules import Subject, rule_of_test, where_as_written, written_filters
from lineagekit.project.formats.dbt.semantics import SemanticLayer
from lineagekit.project.inventory import DBT_PROJECT


def document_datasets(dbt: DbtProject, catalog: Catalog, graph: LineageGraph) -> None:
    """Add descriptions, owners, tags and exposures."""
    for node in dbt.nodes.values():
        if not node.is_stored:
            continue
        dataset = graph.datasets[catalog.named(node.dataset).name]
        dataset.dbt_names = tuple(dict.fromkeys([*dataset.dbt_names, *dbt_names(node)]))
        dataset.owner = _owner(node, dbt) or dataset.owner
        dataset.description = node.description.strip() or dataset.description
        dataset.tags = tuple(dict.fromkeys([*dataset.tags, *node.all_tags]))
        graph.diagnostics += _document_columns(node, dataset, dbt.file_of(node, node.documented_in))
    graph.exposures += _exposures(dbt, catalog)
    _add_semantic_layer(dbt, catalog, graph)


def _add_semantic_layer(dbt: DbtProject, catalog: Catalog, graph: LineageGraph) -> None:
    stored = {key: node for key, node in dbt.nodes.items() if node.is_stored}
    datasets = {key: graph.datasets[catalog.named(node.dataset).name] for key, node in stored.items()}
    try:
        layer = SemanticLayer(dbt.manifest, datasets, dbt.dialect)
    except LineageError as error:
        graph.diagnostics.append(Diagnostic("error", "unreadable-file", str(error)))
        return
    graph.exposures += layer.exposures(dbt.file_of)
    graph.diagnostics += layer.missing_columns(dbt.file_of)


def _owner(node: Node, dbt: DbtProject) -> str | None:
    own = (node.source_meta | node.meta | node.config.meta).get("owner")
    if own and isinstance(own, str):
        return own
    group_owners = {group.name: group.owner.label for group in dbt.manifest.groups.values()}
    return group_owners.get(node.group or "")


def _exposures(dbt: DbtProject, catalog: Catalog) -> Iterator[Exposure]:
    for exposure in dbt.manifest.exposures.values():
        reads = {catalog.named(node.dataset).name for node in dbt.stored_parents(exposure.depends_on.nodes)}
        about = exposure.type, exposure.owner.label, exposure.url, exposure.description.strip() or None
        yield Exposure(exposure.name, *about, reads=tuple(sorted(reads)))


def _document_columns(node: Node, dataset: Dataset, file: str) -> Iterator[Diagnostic]:
    for documented in node.columns.values():
        name = documented.name.strip('"`')
        whole = dataset.column(name) or dataset.column(".".join(documented.path))
        # A struct holds whatever its members are tagged as.
        if column := whole or dataset.column(documented.path[0]):
            column.tags = tuple(dict.fromkeys([*column.tags, *map(Tag, documented.all_tags)]))
            if whole:
                column.description = documented.description.strip() or column.description
        elif dataset.columns_complete and not documented.is_expression:
            hint = did_you_mean(name, [column.name for column in dataset.columns])
            message = (
                f"`{name}` is documented, but {dataset.name} has no such column. Remove or rename it.{hint}"
            )
            yield Diagnostic("warning", "documented-column-missing", message, file, dataset=dataset.name)


def rules_of_tests(dbt: DbtProject, catalog: Catalog) -> Iterator[tuple[str, Rule]]:
    """Each test, with the dataset that it is on. A singular test is on every dataset that it reads."""
    filters_in = cache(written_filters)
    for test in dbt.nodes.values():
        if test.resource_type != "test":
            continue
        subjects, file = _subjects(test, dbt), dbt.file_of(test)
        beside = [key for key in test.depends_on.nodes if key not in subjects]
        others = dbt.stored_parents(beside or subjects)
        referenced = catalog.named(others[0].dataset).name if others else None
        # A singular test's own code says it, without the values that the manifest has in it.
        is_in_its_code = test.test_metadata is None and "env_var" in test.raw_code
        where = None if is_in_its_code else test.config.where
        if where and catalog.root:
            files = file, dbt.file_of(test, DBT_PROJECT)
            where = where_as_written(
                where, [text for name in files for text in filters_in(catalog.root / name)]
            )
        for key in subjects:
            node = dbt.nodes.get(key)
            if node and node.is_stored:
                entry = catalog.named(node.dataset)
                subject = Subject([field.name for field in entry.fields or ()], dbt.dialect)
                yield entry.name, rule_of_test(test, subject, referenced, where, file)


def _subjects(test: Node, dbt: DbtProject) -> list[str]:
    if test.attached_node:
        return [test.attached_node]
    if test.test_metadata is None:
        return test.depends_on.nodes
    # A source's test names no attached node, but its `model` is a call of `source`.
    called = re.findall(r"""['"](.*?)['"]""", str(test.test_metadata.kwargs.get("model")))
    parents = [dbt.nodes[key] for key in test.depends_on.nodes if key in dbt.nodes]
    named = [node.unique_id for node in parents if [node.source_name, node.name] == called]
    return named or test.depends_on.nodes[-1:]
