"""A dbt project's sources, seeds, models, snapshots and run hooks as tasks of a build."""

from collections.abc import Iterator
from functools import partial

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Field
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.models.hooks import hooks_of, read_hooks
from lineagekit.project.formats.dbt.models.model import Model
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.dbt.python_models import PolarsModel, PolarsModels
from lineagekit.project.formats.dbt.render.renderer import Renderer
from lineagekit.project.formats.dbt.sources import read_source
from lineagekit.project.order import Dependencies, reference
from lineagekit.project.tasks import ReaderTask, Task


def tasks_of(dbt: DbtProject, polars_models: PolarsModels) -> Iterator[Task]:
    renderer = Renderer(dbt)
    for node in dbt.nodes.values():
        file = dbt.file_of(node)
        if node.resource_type in ("source", "seed"):
            guess = Dependencies(creates=(reference(node.dataset),))
            yield ReaderTask(partial(_read_source, node, dbt), file, guess)
        elif node.is_stored:
            yield _ModelTask(node, dbt, renderer, polars_models.of(node, dbt))
        elif node.resource_type == "operation" and node.package_name == dbt.manifest.metadata.project_name:
            yield ReaderTask(partial(_read_operation, node, dbt, renderer), file, Dependencies())


class _ModelTask(ReaderTask):
    def __init__(self, node: Node, dbt: DbtProject, renderer: Renderer, polars: PolarsModel | None) -> None:
        reads = tuple(reference(parent.dataset) for parent in dbt.stored_parents(node.depends_on.nodes))
        super().__init__(self._read, dbt.file_of(node), Dependencies(reads, (reference(node.dataset),)))
        self._node, self._dbt, self._renderer, self._polars = node, dbt, renderer, polars

    def _read(self, builder: GraphBuilder) -> None:
        self.step = Model(self._node, self._dbt, self._renderer, builder).read(self._polars)
        _take_types(self._node, self._dbt.built_fields(self._node), builder)


def _read_source(node: Node, dbt: DbtProject, builder: GraphBuilder) -> None:
    built = dbt.built_fields(node)
    read_source(node, dbt.file_of(node), built, dbt.dialect, builder)
    _take_types(node, built, builder)


def _read_operation(node: Node, dbt: DbtProject, renderer: Renderer, builder: GraphBuilder) -> None:
    """`on-run-start` or `on-run-end`."""
    read_hooks([hooks_of(node, dbt, renderer, builder, is_before=False)], node, dbt, builder)


def _take_types(node: Node, built: list[Field], builder: GraphBuilder) -> None:
    """The warehouse's types replace those that are guessed or unknown."""
    entry = builder.catalog.named(node.dataset, declare=True)
    types = {field.name.lower(): field.type for field in built}
    if not types or not entry.fields:
        return
    fields = list(entry.fields)
    for index, field in enumerate(fields):
        type_ = types.get(field.name.lower())
        if type_ and (field.type is None or field.type_guessed):
            fields[index] = field._replace(type=type_, type_guessed=False)
    builder.catalog.set_fields(entry, fields)
