"""From the files of an inventory to one annotated graph."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from lineagekit.model.build.catalog import Catalog
from lineagekit.model.datasets import Project
from lineagekit.model.diagnostics import by_place
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.secrets.text import text_without_secrets
from lineagekit.project.annotate.contracts import annotate, drop_overruled_comments
from lineagekit.project.formats.reader import FormatReader
from lineagekit.project.formats.table import FORMATS, has_work
from lineagekit.project.inventory import Inventory
from lineagekit.project.parts import true_of_a_part
from lineagekit.project.passes import Pass, Sources, read_in_order
from lineagekit.project.settings import Settings
from lineagekit.project.tasks import Knowledge, Runnable, Task, Tracker, untracked
from lineagekit.project.unread_files import needs_of_unread_files
from lineagekit.sql.dialects import find_dialect

if TYPE_CHECKING:
    from lineagekit.project.formats.python.runner import Runner


@dataclass
class Build:
    graph: LineageGraph
    root: Path
    settings: Settings
    catalog: Catalog
    steps: Sequence[Runnable]
    """The `steps` of each task, in dependency order."""
    inventory: Inventory | None = None
    """None for a saved document."""
    side_files: Mapping[str, tuple[str, bytes]] = field(default_factory=dict)
    """What the project's Python wrote beside datasets, when it ran on generated rows."""
    is_joined: bool = False
    """The graph holds other projects too, whose files do not start at `root`."""

    def runner(self, *, has_real_data: bool) -> "Runner":
        """For running the project's Python again. Close it afterwards."""
        # These bring in the reader of Polars plans, which a project of SQL alone does without.
        from lineagekit.project.formats.python.listing import step_files
        from lineagekit.project.formats.python.runner import runner_for

        files = step_files(self.inventory) if self.inventory else []
        return runner_for(self.root, self.settings, files, has_real_data=has_real_data)

    def templates_folder(self, given: Path | None) -> Path | None:
        """The folder of the user's own templates: the one `given`, else the project's."""
        folder = given or (self.root / self.settings.templates if self.settings.templates else None)
        if folder and not folder.is_dir():
            raise LineageError(f"The templates folder {folder} does not exist. Check the path.")
        return folder


def build(inventory: Inventory, dialect: str | None = None, track: Tracker = untracked) -> Build:
    dialect = dialect or inventory.settings.dialect
    if inventory.has_dialect(dialect):
        dialect = find_dialect(dialect).name
    with ExitStack() as stack:
        readers = []
        for reader in _readers(inventory, dialect):
            stack.callback(reader.close)
            readers.append(reader)
        sources = Sources(inventory, _project(inventory.settings, dialect, readers), readers)
        last = read_in_order(sources, _tasks(sources, track), track)
        graph = _annotated(last, sources)
    steps = [step for task in last.results for step in task.steps()]
    return Build(
        graph, inventory.root, inventory.settings, last.catalog, steps, inventory, last.knowledge.side_files
    )


def _readers(inventory: Inventory, dialect: str | None) -> Iterator[FormatReader]:
    for format_ in FORMATS:
        if has_work(format_, inventory):
            reader: type[FormatReader] = resolve_name(f"lineagekit.project.formats.{format_.reader}")
            yield reader(inventory.files[format_.name], inventory, dialect)


def _project(settings: Settings, dialect: str | None, readers: Sequence[FormatReader]) -> Project:
    name = settings.name or Project().name
    project = Project(name, settings.service, settings.database, settings.default_schema, dialect)
    for reader in readers:
        project = reader.describe(project)
    return project


def _tasks(sources: Sources, track: Tracker) -> list[Task]:
    listed = [list(reader.tasks(track)) for reader in sources.readers]
    guesses = {task: task.guess for tasks in listed for task in tasks}

    @cache
    def knowledge() -> Knowledge:
        return Pass(sources, guesses, {}).knowledge

    found: list[Task] = []
    for reader, tasks in zip(sources.readers, listed, strict=True):
        found += [*tasks, *reader.tasks_of_code(knowledge)]
    return found


def _annotated(last: Pass, sources: Sources) -> LineageGraph:
    graph, rules = last.builder.finish(), last.rules
    drop_overruled_comments(graph, last.contracts.terms)
    for reader in sources.readers:
        reader.annotate(graph, last.catalog)
        for name, rule in reader.tests(last.catalog):
            rules.setdefault(name, []).append(rule)
    last.declarations.apply(graph)
    annotate(graph, last.contracts.terms, rules)
    found = {*true_of_a_part(graph, sources.inventory), *sources.inventory.diagnostics}
    graph.diagnostics = by_place(replace(one, message=text_without_secrets(one.message)) for one in found)
    graph.needs = [*(graph.needs or ()), *needs_of_unread_files(graph, sources.inventory.root)]
    return graph
