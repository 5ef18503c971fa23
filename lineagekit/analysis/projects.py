"""Many projects' documents as one graph."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from lineagekit.analysis.propagation import propagate
from lineagekit.model.datasets import Dataset, Project
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.graph import LineageGraph
from lineagekit.model.merge.datasets import merge_datasets
from lineagekit.model.merge.identity import Identities, Member
from lineagekit.model.merge.renaming import Renaming


@dataclass(frozen=True, order=True)
class Conflict:
    """What is wrong between `projects`, and shows only once they are joined."""

    code: Literal["claimed-twice", "ambiguous-table", "missing-column"]
    dataset: str
    projects: tuple[str, ...]
    message: str


@dataclass(frozen=True)
class Joined:
    """The datasets of all projects, each once. They may be the documents' own objects: change none."""

    documents: Mapping[str, LineageDocument]
    datasets: dict[str, Dataset]
    members: dict[str, list[Member]]
    """For each dataset, what each project has of it; the projects that write it come first."""
    names: dict[str, dict[str, str]]
    """For each project, the name here of each of its datasets."""
    conflicts: list[Conflict]

    def writers(self, name: str) -> list[str]:
        return [member.project for member in self.members[name] if not member.dataset.is_source]

    def home(self, name: str) -> str:
        """The project that writes a dataset, else the first that declares or reads it."""
        return self.members[name][0].project

    def to_graph(self, project: Project) -> LineageGraph:
        """A graph of its own, in which tags and descriptions have crossed from project to project."""
        graph = LineageGraph(merge_datasets(self.datasets.values()), project=project)
        graph.diagnostics += [
            Diagnostic("warning", c.code, c.message, dataset=c.dataset) for c in self.conflicts
        ]
        for label, document in sorted(self.documents.items()):
            names = self.names[label]
            graph.steps += [
                replace(step, reads=_renamed(step.reads, names), writes=_renamed(step.writes, names))
                for step in document.steps
            ]
            graph.exposures += [replace(e, reads=_renamed(e.reads, names)) for e in document.exposures]
            graph.diagnostics += [
                replace(d, dataset=names.get(d.dataset or "")) for d in document.diagnostics
            ]
        propagate(graph.datasets)
        return graph


def join_documents(documents: Mapping[str, LineageDocument]) -> Joined:
    """Join documents, given by the names of their projects. The order does not matter."""
    identities = Identities(documents)
    members = _named(identities.groups())
    names: dict[str, dict[str, str]] = {project: {} for project in documents}
    for name, group in members.items():
        for project, dataset in group:
            names[project][dataset.name] = name
    renamings = {project: Renaming(project, names[project], members) for project in documents}
    datasets: dict[str, Dataset] = {}
    conflicts: list[Conflict] = []
    for name, group in members.items():
        views = [renamings[project].of(dataset) for project, dataset in group]
        datasets[name] = _merged(views)
        conflicts += _claimed_twice(name, group)
        for project, dataset in group:
            conflicts += _missing_columns(project, dataset, renamings[project])
    for member, candidates in identities.ambiguous:
        conflicts.append(_ambiguous(names[member.project][member.dataset.name], member, candidates))
    return Joined(documents, datasets, members, names, sorted(conflicts))


def _named(groups: list[list[Member]]) -> dict[str, list[Member]]:
    """A dataset keeps its name unless another has it too. Then it takes its full name, or `name@project`."""
    own = Counter(group[0].dataset.name.lower() for group in groups)
    full = Counter(str(group[0].dataset.catalog_name).lower() for group in groups)
    named: dict[str, list[Member]] = {}
    for group in sorted(groups, key=lambda group: own[group[0].dataset.name.lower()] > 1):
        project, dataset = group[0]
        name, longer = dataset.name, str(dataset.catalog_name)
        if own[name.lower()] > 1:
            is_distinct = dataset.catalog_name and full[longer.lower()] == 1 and longer.lower() not in own
            name = longer if is_distinct else f"{name}@{project}"
        while name in named:
            name += f"@{project}"
        named[name] = group
    return dict(sorted(named.items()))


def _merged(views: list[Dataset]) -> Dataset:
    lead, *others = views
    telling = [view for view in others if not _is_a_mention(view, lead)]
    return merge_datasets([lead, *telling])[0] if telling else lead


def _is_a_mention(view: Dataset, lead: Dataset) -> bool:
    """Most readers know nothing of a dataset that its writer does not, and merging is slow."""
    if not view.is_source or view.description or view.owner or view.tags or view.rules or view.contract:
        return False
    if view.uri not in (None, lead.uri) or not set(lead.aliases).issuperset(view.aliases):
        return False
    types = {column.name: column.type for column in lead.columns}
    return all(
        column.name in types
        and not (column.tags or column.description or (column.type and not types[column.name]))
        for column in view.columns
    )


def _renamed(datasets: Iterable[str], names: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(sorted({names[name] for name in datasets if name in names}))


def _claimed_twice(name: str, group: list[Member]) -> Iterator[Conflict]:
    writers = [member.project for member in group if not member.dataset.is_source]
    if len(writers) > 1:
        message = (
            f"`{name}` is written by the projects {' and '.join(writers)}, so it has the inputs of each. "
            "If these are different tables, set `service`, `database` or `schema` in lineagekit.toml."
        )
        yield Conflict("claimed-twice", name, tuple(sorted(writers)), message)


def _missing_columns(project: str, reader: Dataset, renaming: Renaming) -> Iterator[Conflict]:
    for name, column, writer in renaming.read_in_vain(reader):
        message = (
            f"`{reader.name}` in the project {project} reads `{name}.{column}`, which the project "
            f"{writer} does not write. Restore the column, or stop reading it."
        )
        yield Conflict("missing-column", name, (writer, project), message)


def _ambiguous(name: str, member: Member, candidates: list[Member]) -> Conflict:
    choices = " or ".join(f"{other.dataset.catalog_name or other.dataset.name}" for other in candidates)
    message = (
        f"`{member.dataset.name}` in the project {member.project} could be {choices}, so it is kept apart. "
        "Write the longer name, or set `service`, `database` or `schema` in lineagekit.toml."
    )
    return Conflict("ambiguous-table", name, (member.project,), message)
