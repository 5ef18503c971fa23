"""The schemas of the files that a project reads, or of those that the user names."""

import os
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from lineagekit.engines.files.csv.types import UNREAD
from lineagekit.engines.files.schemas import datasets_in, file_columns
from lineagekit.model.datasets import Dataset
from lineagekit.model.errors import LineageError
from lineagekit.model.names import file_name, is_file, is_location, without_secrets
from lineagekit.model.quality.contracts import ContractTerms
from lineagekit.project.build import Build
from lineagekit.project.discovery import project_inventory
from lineagekit.project.formats.python.known_files import as_glob
from lineagekit.project.tasks import Tracker
from lineagekit.quality.contracts.contract import load_contract
from lineagekit.quality.contracts.typed_text import reading_types
from lineagekit.runtime.pull.rounds import Pull, file_key, pull_sources, table_key


def pull_project_files(pull: Pull, dialect: str | None, track: Tracker) -> None:
    pull_sources(pull, partial(_pull_source, pull), dialect, track)


def pull_named_files(pull: Pull, paths: Iterable[str]) -> None:
    """`paths` start at the working directory. The project's code is not run."""
    inventory = project_inventory(pull.root)
    contracts = {terms.dataset.lower(): terms for terms in _terms_in(inventory.files["contracts"])}
    names = {
        file_name(location, pull.root): name
        for name, said in inventory.settings.datasets.items()
        for location in (said.uri, *said.aliases)
        if location and not is_location(name) and (location == said.uri or is_location(location))
    }
    for given in paths:
        with pull.trying(without_secrets(given)):
            for location in _locations(given, pull.root, names):
                name = names.get(location)
                _pull_file(pull, location, name, contracts.get((name or location).lower()))


def _terms_in(files: Iterable[Path]) -> Iterator[ContractTerms]:
    for file in files:
        # A build reports a contract that cannot be loaded.
        with suppress(LineageError):
            yield from load_contract(file).tables


def _locations(given: str, root: Path, declared: Container[str]) -> list[str]:
    if "://" in given:
        return [file_name(given, root)]
    path = Path(given).expanduser()
    found = list(datasets_in(path, lambda folder: _named(folder, root) in declared))
    return [_named(each, root) for each in found or [path]]


def _named(path: Path, root: Path) -> str:
    """As the project's code would spell it: from the root, unless it was given in full and lies outside."""
    return file_name(str(path) if path.is_absolute() else os.path.relpath(path, root), root)


def _pull_source(pull: Pull, built: Build, dataset: Dataset) -> None:
    spellings = [*filter(None, [dataset.uri]), *filter(is_location, dataset.aliases)]
    if location := next(filter(_is_data, spellings), None):
        _pull_file(pull, location, None if dataset.kind == "file" else dataset.name, dataset.contract)


def _is_data(uri: str) -> bool:
    """On the web, a name with no suffix is some service's."""
    return is_file(uri) or (uri.startswith(("http://", "https://")) and is_location(uri.rpartition("/")[2]))


def _pull_file(pull: Pull, location: str, dataset: str | None, terms: ContractTerms | None) -> None:
    expected = {name: type_ for name, type_ in reading_types(terms).items() if type_ != UNREAD}
    with pull.trying(location):
        types, notes = file_columns(as_glob(location), pull.root, expected)
        pull.add(table_key(dataset) if dataset else file_key(location), types)
        pull.notes += [f"{location}: {note}" for note in notes]
