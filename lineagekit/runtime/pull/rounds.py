"""Building and pulling in turns, since code that stops at a source with no schema hides its later sources."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from lineagekit.model.datasets import Dataset
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import write_text
from lineagekit.model.names import is_location, spell_part, split_name, without_secrets
from lineagekit.model.types import DataType
from lineagekit.project.build import Build, build
from lineagekit.project.discovery import project_inventory
from lineagekit.project.formats.pulled_schemas import PulledFile, stored_columns
from lineagekit.project.inventory import PULLED_SCHEMAS
from lineagekit.project.tasks import Tracker
from lineagekit.sql.reader import check_dialect


@dataclass
class Pull:
    """What one command has found, for the project at `root`."""

    root: Path
    file: PulledFile
    schemas: dict[str, dict[str, str | None]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """What could not be read, and why."""

    def add(self, key: str, types: Mapping[str, DataType]) -> None:
        self.schemas[key] = stored_columns(types)

    @contextmanager
    def trying(self, name: str) -> Iterator[None]:
        """A failure to read `name` becomes a gap, so that the others are still pulled."""
        try:
            yield
        except LineageError as error:
            self.gaps.append(f"{name}: {error}")
        except OSError as error:
            self.gaps.append(f"{name}: It cannot be read: {error.strerror}.")


def pull_sources(
    pull: Pull, pull_one: Callable[[Build, Dataset], None], dialect: str | None, track: Tracker
) -> None:
    """Call `pull_one` once for each dataset whose stored columns the project needs."""
    check_dialect(dialect)
    tried: set[str] = set()
    while True:
        built, earlier = _build(pull, dialect, track), set(pull.schemas)
        for dataset in built.graph.datasets.values():
            if dataset.name not in tried and (dataset.is_source or dataset.name in dataset.upstream):
                tried.add(dataset.name)
                pull_one(built, dataset)
        if all(pull.file.holds(key, pull.schemas[key]) for key in pull.schemas.keys() - earlier):
            break
    if any(found.severity == "error" for found in built.graph.diagnostics):
        pull.notes.append("The build has errors, which may hide some sources. See `lineagekit extract`.")


def _build(pull: Pull, dialect: str | None, track: Tracker) -> Build:
    """As if the file had been written, which a dry run must not do."""
    inventory, target = project_inventory(pull.root), Path(os.path.abspath(pull.file.path))  # noqa: PTH100
    with TemporaryDirectory() as folder:
        draft = Path(folder, target.name if target.suffix.lower() == ".json" else PULLED_SCHEMAS)
        write_text(draft, pull.file.text_with(pull.schemas))
        listed = dict.fromkeys([*inventory.files["schemas"], target])
        inventory.files["schemas"] = [draft if path == target else path for path in listed]
        return build(inventory, dialect, track)


def file_key(location: str) -> str:
    """A key that a schema file ties to a path. `events` alone would be a table."""
    return without_secrets(location) if is_location(location) else f"./{location}"


def table_key(name: str) -> str:
    """A key that a schema file ties to a table. `raw.json` would be a file."""
    if not is_location(name):
        return name
    *before, last = (part.text for part in split_name(name))
    quoted = ".".join([*map(spell_part, before), '"' + last.replace('"', '""') + '"'])
    if is_location(quoted):
        raise LineageError("A schema file would take its name for a path. Describe it with CREATE TABLE.")
    return quoted
