"""What a build asks of each format. A format overrides the methods that it has an answer to."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from lineagekit.model.build.catalog import Catalog
from lineagekit.model.datasets import Project
from lineagekit.model.graph import LineageGraph
from lineagekit.model.quality.contracts import ContractTerms
from lineagekit.model.quality.rules import Rule
from lineagekit.project.inventory import Inventory
from lineagekit.project.tasks import Knowledge, Task, Tracker


class FormatReader:
    """Reads the files of one format, for one build. The methods are called in the order in which they stand.

    What is wrong with a file is reported to the inventory, so that the other files still build.
    """

    def __init__(self, files: Sequence[Path], inventory: Inventory, dialect: str | None) -> None:
        self.files, self.inventory, self.dialect = files, inventory, dialect

    def describe(self, project: Project) -> Project:
        """The project, with what the files say of it and the settings do not."""
        return project

    def tasks(self, track: Tracker) -> Iterable[Task]:
        return ()

    def tasks_of_code(self, knowledge: Callable[[], Knowledge]) -> Iterable[Task]:
        """The tasks that are found only by running code, which may look at what the other formats declare."""
        return ()

    def declare(self, catalog: Catalog) -> None:
        """Make tables known before any task is read. It is called for each pass."""

    def contracts(self) -> Iterable[tuple[str, ContractTerms]]:
        """Each with its dataset's name as written. It is called for each pass."""
        return ()

    def rules(self) -> Iterable[tuple[str, Rule]]:
        """Those that a dataset's generated rows should meet, each with that dataset's name as written."""
        return ()

    def annotate(self, graph: LineageGraph, catalog: Catalog) -> None:
        """Add owners, descriptions and the like to the finished graph."""

    def tests(self, catalog: Catalog) -> Iterable[tuple[str, Rule]]:
        """Further rules for the finished graph, each with its dataset's name in the document."""
        return ()

    def close(self) -> None:
        """Let go of processes and files. It is called even if the build fails."""
