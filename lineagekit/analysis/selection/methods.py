"""The datasets that one name, pattern or `method:value` means."""

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from posixpath import normpath
from typing import NamedTuple

from lineagekit.analysis.propagation import is_pii
from lineagekit.model.datasets import Dataset
from lineagekit.model.diagnostics import did_you_mean
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.lookup import find_dataset

_MOST_OFFERED = 10

Labels = Iterator[tuple[str, str]]
"""Each text by which a method finds a dataset, with that dataset's name."""


class _Method(NamedTuple):
    noun: str
    labels: Callable[[LineageGraph], Labels]


def datasets_meant(graph: LineageGraph, what: str) -> set[str]:
    """Never empty: a slip of the pen is an error."""
    method, colon, value = what.partition(":")
    if colon and method in _METHODS:
        return _by_method(graph, what, _METHODS[method], normpath(value) if method == "path" else value)
    if dataset := find_dataset(graph.datasets, what):
        return {dataset.name}
    for labels, wanted in ((_names, what), (_groups, what), (_paths, normpath(what)), (_files, what)):
        if found := _matching(labels(graph), wanted):
            return found
    raise LineageError(f"`{what}` selects nothing.{_hint(graph, what)}")


def not_among(noun: str, wanted: str, known: Iterable[str]) -> str:
    """Says that no tag, owner or the like is called `wanted`, and what there is."""
    names = sorted(set(known))
    if not names:
        return f"No {noun} is called `{wanted}`, and none at all was found."
    more = f" and {len(names) - _MOST_OFFERED:,} more" if len(names) > _MOST_OFFERED else ""
    listed = ", ".join(f"`{name}`" for name in names[:_MOST_OFFERED])
    return f"No {noun} is called `{wanted}`." + (did_you_mean(wanted, names) or f" It has {listed}{more}.")


def _by_method(graph: LineageGraph, what: str, method: _Method, value: str) -> set[str]:
    labels = list(method.labels(graph))
    if found := _matching(labels, value):
        return found
    known = [label for label, _ in labels]
    raise LineageError(f"`{what}` selects nothing. {not_among(method.noun, value, known)}")


def _matching(labels: Iterable[tuple[str, str]], pattern: str) -> set[str]:
    wanted = pattern.lower()
    return {name for label, name in labels if label.lower() == wanted or fnmatchcase(label.lower(), wanted)}


def _hint(graph: LineageGraph, what: str) -> str:
    table, _, column = what.rpartition(".")
    if (dataset := find_dataset(graph.datasets, table)) and dataset.column(column):
        return f" It is a column, and a selector names datasets. Write `{table}`."
    if ":" in what and "/" not in what:
        return f" The methods are {', '.join(f'`{method}:`' for method in _METHODS)}."
    known = [label for label, _ in (*_names(graph), *_groups(graph))]
    return did_you_mean(what, known) or " `lineagekit extract` lists the datasets."


def _endings(name: str) -> list[str]:
    parts = name.split(".")
    return [".".join(parts[start:]) for start in range(len(parts))]


def _spellings(dataset: Dataset) -> list[str]:
    own = [dataset.name] if dataset.kind == "file" else _endings(dataset.name)
    return [*own, *dataset.aliases, *dataset.dbt_names]


def _names(graph: LineageGraph) -> Labels:
    return ((label, name) for name, dataset in graph.datasets.items() for label in _spellings(dataset))


def _code_files(graph: LineageGraph) -> Iterator[tuple[PurePosixPath, str]]:
    defined = [(dataset.file, name) for name, dataset in graph.datasets.items()]
    written = [(step.file, name) for step in graph.steps for name in step.writes if name in graph.datasets]
    return ((PurePosixPath(file), name) for file, name in dict.fromkeys([*defined, *written]) if file)


def _groups(graph: LineageGraph) -> Labels:
    """A schema, or folders of code with dots between them, as in dbt's `marts.finance`."""
    for name, dataset in graph.datasets.items():
        if dataset.kind != "file" and "." in name:
            yield from ((schema, name) for schema in _endings(name.rpartition(".")[0]))
    for file, name in _code_files(graph):
        # dbt leaves out the first folder, `models`, and may put the project's name in its place.
        inner = [*file.parent.parts[1:], file.stem]
        for end in range(1, len(inner) + 1) if graph.datasets[name].dbt_names else ():
            dotted = ".".join(inner[:end])
            for label in (dotted, f"{graph.project.name}.{dotted}"):
                yield label, name


def _paths(graph: LineageGraph) -> Labels:
    return ((str(path), name) for file, name in _code_files(graph) for path in (file, *file.parents))


def _files(graph: LineageGraph) -> Labels:
    return ((label, name) for file, name in _code_files(graph) for label in (file.name, file.stem))


def _tags(graph: LineageGraph) -> Labels:
    for name, dataset in graph.datasets.items():
        for tag in {*dataset.tags, *(tag.name for column in dataset.columns for tag in column.tags)}:
            yield tag, name
            if is_pii(tag):
                yield "pii", name


def _owners(graph: LineageGraph) -> Labels:
    return ((dataset.owner, name) for name, dataset in graph.datasets.items() if dataset.owner)


def _exposures(graph: LineageGraph) -> Labels:
    return ((exposure.name, name) for exposure in graph.exposures for name in exposure.reads)


def _sources(graph: LineageGraph) -> Labels:
    """`source:raw` is each table of that dbt source or schema."""
    for name, dataset in graph.datasets.items():
        if not dataset.is_source or (dataset.dbt_names and not _is_a_dbt_source(dataset)):
            continue
        for label in _spellings(dataset):
            yield label, name
            if dataset.kind != "file" and "." in label:
                yield label.rpartition(".")[0], name


def _is_a_dbt_source(dataset: Dataset) -> bool:
    """Its longest name is `package.source.table`, where a seed's is `package.seed`."""
    return any(name.count(".") > 1 for name in dataset.dbt_names)


_METHODS = {
    "tag": _Method("tag", _tags),
    "owner": _Method("owner of a dataset", _owners),
    "path": _Method("file or folder of code", _paths),
    "file": _Method("file of code", _files),
    "exposure": _Method("exposure", _exposures),
    "source": _Method("source", _sources),
}
