"""Finding a dataset's stored rows: a file at its `uri`, or a table behind a connection."""

import glob
import os
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from lineagekit.model.datasets import Dataset
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.errors import LineageError
from lineagekit.model.names import is_file, spell_part
from lineagekit.project.build import Build
from lineagekit.runtime.local.steps import NoData


class MissingDataError(LineageError):
    """The project says where a dataset is, and nothing is there."""


class Location(NamedTuple):
    data: str
    """A path, or a connection's URL, which is a secret."""
    table: str | None = None


class Sources:
    def __init__(self, build: Build, folder: Path | None) -> None:
        if folder is not None and not folder.is_dir():
            beside = [child.name for child in folder.parent.iterdir()] if folder.parent.is_dir() else []
            raise LineageError(
                f"{folder} is not a folder.{did_you_mean(folder.name, beside) or ' Check --data.'}"
            )
        self._build, self._folder = build, folder and folder.absolute()
        uris = {dataset.uri for dataset in build.graph.datasets.values() if dataset.uri}
        self._tails = Counter(_parts(uri)[1:] for uri in uris)

    def locate(self, dataset: Dataset) -> Location:
        """Raises `NoData` if the project gives it no place, and `LineageError` if that is not to be had."""
        if dataset.uri and is_file(dataset.uri):
            return self._file(dataset.uri, is_computed=not dataset.is_source)
        if name := self._connection_of(dataset):
            return self._table(dataset, name)
        if dataset.is_source and dataset.file and dataset.file.lower().endswith(".csv"):
            return self._file(dataset.file, is_computed=False)  # A dbt seed.
        if dataset.is_source:
            raise NoData("It has no data. Give it a `uri`, or add a connection, in lineagekit.toml.")
        raise NoData("It has no stored data. `--run` computes it.")

    def _file(self, uri: str, *, is_computed: bool) -> Location:
        if self._folder is None and "://" in uri:
            return Location(uri)
        places = self._moved(uri, self._folder) if self._folder else [self._build.root / uri]
        for path in places:
            if path.exists() or next(glob.iglob(str(path), recursive=True), None):  # noqa: PTH207
                return Location(str(path))
        where = "in the --data folder" if self._folder else "in the project"
        raise MissingDataError(f"There is no {uri} {where}." + " `--run` computes it." * is_computed)

    def _moved(self, uri: str, folder: Path) -> list[Path]:
        """`folder` stands for the project's, or for the first one in `uri` if no two files then clash."""
        parts = _parts(uri)
        is_clear = len(parts) > 1 and self._tails[parts[1:]] <= 1
        return [folder.joinpath(*parts), *([folder.joinpath(*parts[1:])] if is_clear else [])]

    def _connection_of(self, dataset: Dataset) -> str | None:
        """The connection named after the table's service; for the default service, the only one."""
        connections, name = self._build.settings.connections, dataset.catalog_name
        if name is None:
            return None
        named = next((key for key in connections if key.lower() == (name.service or "").lower()), None)
        is_default = name.service == self._build.graph.project.service
        return named or (next(iter(connections)) if is_default and len(connections) == 1 else None)

    def _table(self, dataset: Dataset, connection: str) -> Location:
        variable, name = self._build.settings.connections[connection].url_env, dataset.catalog_name
        if not variable.isidentifier():
            raise LineageError(
                f"`url_env` of the connection `{connection}` must name a variable, not hold a URL."
            )
        if not (url := os.environ.get(variable, "").strip()):
            raise LineageError(f"The connection `{connection}` needs its URL in the variable {variable}.")
        assert name
        return Location(url, ".".join(spell_part(part) for part in (name.schema, name.table) if part))


def _parts(uri: str) -> tuple[str, ...]:
    path = PurePosixPath(uri.rpartition("://")[2])
    return tuple(part for part in path.parts if part not in ("/", ".."))
