"""From the files of an inventory to one annotated graph."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from lineagekit.model.build.catalog import Catalog
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.project.discovery import Inventory
from lineagekit.project.formats.python.runner import Runner
from lineagekit.project.settings import Settings
from lineagekit.sandbox.watchdog import Limits

if TYPE_CHECKING:
    from lineagekit.project.tasks import PythonStep
    from lineagekit.sql.state.script import SqlScript

T = TypeVar("T")


class Tracker(Protocol):
    """Passes `items` through, and may show how far along they are."""

    def __call__(self, items: Sequence[T], label: str) -> Iterable[T]: ...


def untracked(items: Sequence[T], label: str) -> Iterable[T]:
    return items


@dataclass
class Build:
    graph: LineageGraph
    root: Path
    settings: Settings
    catalog: Catalog
    steps: "list[SqlScript | PythonStep]"
    """In dependency order."""
    inventory: Inventory | None = None
    """None for a saved document."""
    side_files: Mapping[str, tuple[str, bytes]] = field(default_factory=dict)
    """What the project's Python wrote beside datasets, when it ran on generated rows."""

    def runner(self, *, has_real_data: bool) -> Runner:
        """For running the project's Python again. Close it afterwards."""
        files = self.inventory.polars if self.inventory else []
        return _runner(self.root, self.settings, files, has_real_data=has_real_data)

    def templates_folder(self, given: Path | None) -> Path | None:
        """The folder of the user's own templates: the one `given`, else the project's."""
        folder = given or (self.root / self.settings.templates if self.settings.templates else None)
        if folder and not folder.is_dir():
            raise LineageError(f"The templates folder {folder} does not exist. Check the path.")
        return folder


def build(inventory: Inventory, dialect: str | None = None, track: Tracker = untracked) -> Build:
    settings = inventory.settings
    runner = _runner(inventory.root, settings, inventory.polars, has_real_data=False)
    with closing(runner):
        if inventory.has_python:
            runner.start_ahead()
        # These imports take about as long as the worker takes to start.
        from lineagekit.project.passes import read_all

        return read_all(inventory, dialect or settings.dialect, track, runner)


def _runner(root: Path, settings: Settings, files: Sequence[Path], *, has_real_data: bool) -> Runner:
    """Real data may need any time and memory, and what the code prints about it is worth showing."""
    limits = None if has_real_data else Limits(settings.python_seconds, settings.python_memory_mb)
    return Runner(root, sorted({path.parent for path in files}), limits, shows_output=has_real_data)
