"""Many documents as one: those of several projects, or the graphs that are given to `merge`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from lineagekit.model.datasets import Column, Dataset, Exposure, Project
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.merge.datasets import merge_datasets
from lineagekit.model.merge.identity import Identities, Member
from lineagekit.model.merge.renaming import Renaming
from lineagekit.model.needs import Need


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
    is_one_project: bool
    """The documents are parts of one project, so a name means the same in each."""

    def writers(self, name: str) -> list[str]:
        return [member.project for member in self.members[name] if not member.dataset.is_source]

    def home(self, name: str) -> str:
        """The project that writes a dataset, else the first that declares or reads it."""
        return self.members[name][0].project

    def to_document(self, project: Project) -> LineageDocument:
        """With copies of the datasets, and a warning for each conflict."""
        steps, exposures = [], []
        diagnostics = [
            Diagnostic("warning", found.code, found.message, dataset=found.dataset)
            for found in self.conflicts
        ]
        for label, document in self.documents.items():
            for step in document.steps:
                steps.append(
                    step.touching(self._renamed(label, step.reads), self._renamed(label, step.writes))
                )
            exposures += [self._renamed_exposure(label, exposure) for exposure in document.exposures]
            for found in document.diagnostics:
                diagnostics.append(replace(found, dataset=self._name(label, found.dataset)))
        return LineageDocument.model_construct(
            format_version=1,
            project=project,
            datasets=merge_datasets(self.datasets.values()),
            steps=steps,
            exposures=exposures,
            diagnostics=diagnostics,
            needs=self._needs(),
        )

    def _needs(self) -> list[Need] | None:
        if any(document.needs is None for document in self.documents.values()):
            return None
        return [
            replace(
                need, name=self._name(label, need.name) or need.name, reader=self._name(label, need.reader)
            )
            for label, document in self.documents.items()
            for need in document.needs or ()
        ]

    def _renamed_exposure(self, project: str, exposure: Exposure) -> Exposure:
        names = self.names[project]
        columns = exposure.columns and tuple(
            replace(own, dataset=names.get(own.dataset, own.dataset)) for own in exposure.columns
        )
        return replace(exposure, reads=self._renamed(project, exposure.reads), columns=columns)

    def _renamed(self, project: str, datasets: Iterable[str]) -> tuple[str, ...]:
        names = {self._name(project, own) for own in datasets}
        return tuple(sorted(filter(None, names)))

    def _name(self, project: str, own: str | None) -> str | None:
        """A name that its own document does not list means nothing in another project."""
        if own in self.names[project]:
            return self.names[project][own]
        return own if self.is_one_project else None


def join_documents(documents: Mapping[str, LineageDocument]) -> Joined:
    """Join documents, given by the names of their projects. The order does not matter."""
    return _join(dict(sorted(documents.items())), is_one_project=False)


def merge_documents(documents: Sequence[LineageDocument]) -> LineageDocument:
    """Join the parts of one project, in which datasets of one name are one too. The first part leads."""
    labelled = {f"{part.project.name}-{number}": part for number, part in enumerate(documents, 1)}
    return _join(labelled, is_one_project=True).to_document(documents[0].project)


def _join(documents: Mapping[str, LineageDocument], *, is_one_project: bool) -> Joined:
    identities = Identities(documents, by_name=is_one_project)
    groups = identities.groups()
    members = {group[0].dataset.name: group for group in groups} if is_one_project else _named_apart(groups)
    names: dict[str, dict[str, str]] = {project: {} for project in documents}
    for name, group in members.items():
        for project, dataset in group:
            names[project][dataset.name] = name
    renamings = {project: Renaming(project, names[project], members) for project in documents}
    datasets: dict[str, Dataset] = {}
    conflicts: list[Conflict] = []
    for name, group in members.items():
        views = [renamings[project].of(dataset) for project, dataset in group]
        datasets[name] = _merged(views if is_one_project else _less_mentions(views))
        conflicts += _claimed_twice(name, group, is_one_project)
        for project, dataset in group:
            conflicts += _missing_columns(project, dataset, renamings[project])
    for member, candidates in identities.ambiguous:
        conflicts.append(_ambiguous(names[member.project][member.dataset.name], member, candidates))
    return Joined(documents, datasets, members, names, sorted(conflicts), is_one_project)


def _named_apart(groups: list[list[Member]]) -> dict[str, list[Member]]:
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
    return views[0] if len(views) == 1 else merge_datasets(views)[0]


def _less_mentions(views: list[Dataset]) -> list[Dataset]:
    """Most projects know nothing of a dataset that its writer does not, and merging is slow."""
    lead, *others = views
    return [lead, *(view for view in others if not _is_a_mention(view, lead))]


def _is_a_mention(view: Dataset, lead: Dataset) -> bool:
    is_annotated = any((view.description, view.owner, view.tags, view.rules, view.contract, view.dbt_names))
    if is_annotated or not view.is_source:
        return False
    if view.uri not in (None, lead.uri) or not set(lead.aliases).issuperset(view.aliases):
        return False
    known = {column.name: column for column in lead.columns}
    return not any(_tells_more(column, known.get(column.name)) for column in view.columns)


def _tells_more(column: Column, known: Column | None) -> bool:
    if known is None or column.tags or column.description:
        return True
    return column.type is not None and known.type is None


def _claimed_twice(name: str, group: list[Member], is_one_project: bool) -> Iterator[Conflict]:
    written = {project: dataset.name.lower() for project, dataset in group if not dataset.is_source}
    writers = list(written)
    # In one project, many steps may write a table under the one name.
    claims = set(written.values()) if is_one_project else writers
    if len(claims) > 1:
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
