"""Carrying over, from the document that a new one replaces, what the new one could not read."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from lineagekit.analysis.diff.sides import Side, is_defined
from lineagekit.analysis.propagation import propagate
from lineagekit.analysis.unread import readers_of, what_is_unread
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.diagnostics import CONFIDENCES, Confidence, Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.graph import LineageGraph
from lineagekit.model.inputs import STAR
from lineagekit.model.merge.datasets import merge_datasets

KEPT = "kept-lineage"
_MOST_NAMED = 5

Causes = Mapping[str, Diagnostic]
"""Datasets by name, each with what kept the new build from reading it."""


class Kept(NamedTuple):
    document: LineageDocument
    causes: Causes


def may_lose(new: LineageDocument) -> bool:
    """False if `new` can replace any document, which then need not be read."""
    unread = what_is_unread(new)
    return bool(unread.failures or unread.opaque or _missing_schemas(new))


def losses(old: LineageDocument, new: LineageDocument) -> Causes:
    """The datasets of which `old` knows more than `new` only because `new` could not read something."""
    return _Comparison(old, new).losses()


def keep_known(old: LineageDocument, new: LineageDocument) -> Kept:
    """`new`, with its `losses` as `old` has them. A diagnostic marks each, for as long as it is kept."""
    causes = losses(old, new)
    if not causes:
        return Kept(new, causes)
    failures = set(what_is_unread(old).failures)
    earlier = [d for d in old.diagnostics if d.dataset in causes and d.code != KEPT and d not in failures]
    exposed = {exposure.name for exposure in new.exposures}
    untraceable = {name for name, cause in causes.items() if cause.dataset is None}
    graph = LineageGraph(
        _datasets(old, new, causes),
        steps=[
            *(step for step in new.steps if causes.keys().isdisjoint(step.writes)),
            *(step for step in old.steps if not causes.keys().isdisjoint(step.writes)),
        ],
        diagnostics=[*new.diagnostics, *earlier, *(_mark(*pair) for pair in causes.items())],
        exposures=[
            *new.exposures,
            *(e for e in old.exposures if e.name not in exposed and not untraceable.isdisjoint(e.reads)),
        ],
        # The name and the dialect may come from the very file that was not read.
        project=old.project if untraceable else new.project,
    )
    propagate(graph.datasets)
    return Kept(graph.to_document(), causes)


def what_was_kept(causes: Causes) -> Iterator[str]:
    """A sentence for each kind of cause."""
    by_code = defaultdict(list)
    for name in sorted(causes):
        by_code[causes[name].code].append(name)
    for names in by_code.values():
        more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
        listed = ", ".join(names[:_MOST_NAMED]) + more
        yield f"Kept {listed} as an earlier build had it, because of {causes[names[0]]}"


def _mark(name: str, cause: Diagnostic) -> Diagnostic:
    message = f"{name} is shown as an earlier build had it, because of `{cause.code}`. Fix that to renew it."
    return Diagnostic("warning", KEPT, message, cause.file, dataset=name)


def _missing_schemas(document: LineageDocument) -> list[Diagnostic]:
    return [found for found in document.diagnostics if found.code == "unknown-schema" and found.dataset]


class _Comparison:
    def __init__(self, old: LineageDocument, new: LineageDocument) -> None:
        self._old, self._new = Side(old), Side(new)
        self._schemas = _missing_schemas(new)
        self._marks = {found for found in old.diagnostics if found.code == KEPT}
        self._old_files = {file for name in self._old.datasets for file in _files(self._old, name)}
        self._new_files = self._new.files()
        unread = what_is_unread(new)
        nameless = [found for found in unread.opaque if found.dataset is None]
        failures = [*unread.failures, *nameless]
        self._fresh = Counter(map(_less_line, failures)) - Counter(map(_less_line, old.diagnostics))
        self._by_place: dict[str | None, list[Diagnostic]] = defaultdict(list)
        self._anywhere: list[Diagnostic] = []
        opaque_codes = {found.code for found in nameless}
        for failure in failures:
            writers = self._new.writers.get(failure.dataset or "", ())
            for place in {failure.dataset, failure.file, *(step.file for step in writers)} - {None}:
                self._by_place[place].append(failure)
            # Settings, a manifest, a schema file, a module that others import, or a file that has moved.
            is_shared = failure.file not in self._old_files or str(failure.file).endswith(".py")
            if failure.dataset is None and is_shared and failure.code not in opaque_codes:
                self._anywhere.append(failure)

    def losses(self) -> dict[str, Diagnostic]:
        causes = dict(self._lost_schemas())
        for name in self._old.datasets:
            if self._knows_less(name) and (cause := self._cause(name)):
                causes[name] = cause
        readers, waiting = readers_of(self._new.datasets.values()), list(causes.items())
        reached = set(causes)
        for name, cause in waiting:
            for reader in (reader for reader in readers[name] if reader not in reached):
                reached.add(reader)
                if reader in self._old.datasets and self._has_suffered(reader):
                    causes[reader] = cause
                    waiting.append((reader, cause))
        return causes

    def _cause(self, name: str) -> Diagnostic | None:
        files = _files(self._old, name)
        near = (failure for place in (name, *sorted(files)) for failure in self._by_place.get(place, ()))
        has_left = not files or not files <= self._new_files
        far = (failure for failure in self._anywhere if has_left or not str(failure.file).endswith(".sql"))
        # A failure that the old build had too did not keep that one from reading the dataset.
        for failure in chain(near, far):
            if _less_line(failure) in self._fresh or _mark(name, failure) in self._marks:
                return failure
        return None

    def _lost_schemas(self) -> Iterator[tuple[str, Diagnostic]]:
        """The sources whose columns an unchanged query needs, and whose schema file or catalog is gone."""
        for found in self._schemas:
            reader = self._new.datasets.get(found.dataset or "")
            for name in reader.upstream if reader and self._has_same_sql(reader.name) else ():
                old, new = self._old.datasets.get(name), self._new.datasets[name]
                if not old or not old.columns_complete or new.columns_complete:
                    continue
                # To delete a model, its DDL or its contract is a change like any other.
                if old.is_source and (old.file, bool(old.contract)) == (new.file, bool(new.contract)):
                    yield name, found

    def _knows_less(self, name: str) -> bool:
        old, new = self._old.datasets[name], self._new.datasets.get(name)
        if new is None:
            return is_defined(old) or old.contract is not None
        columns = {column.name: column for column in new.columns}
        return (
            (is_defined(old) and not is_defined(new))
            or len(self._new.writers.get(name, ())) < len(self._old.writers.get(name, ()))
            or (old.columns_complete and not new.columns_complete)
            or _is_weaker(new.row_confidence, old.row_confidence)
            or _has_lost_annotations(old, new)
            or any(_knows_less_of(was, columns.get(was.name) or columns.get(STAR)) for was in old.columns)
        )

    def _has_suffered(self, reader: str) -> bool:
        """Whether the reader of a lost dataset knows less, or has other columns or types by the same code."""
        old, new = self._old.datasets[reader], self._new.datasets[reader]
        types = {(c.name, c.fingerprint): (c.type, c.type_guessed) for c in old.columns}
        now = (((c.name, c.fingerprint), (c.type, c.type_guessed)) for c in new.columns)
        is_retyped = any(types.get(logic, type_) != type_ for logic, type_ in now)
        reads_less = self._has_same_sql(reader) and not old.columns_read() <= new.columns_read()
        return is_retyped or reads_less or self._knows_less(reader)

    def _has_same_sql(self, name: str) -> bool:
        old, new = ([step.sql for step in side.writers.get(name, ())] for side in (self._old, self._new))
        return old == new and all(old)


def _less_line(found: Diagnostic) -> Diagnostic:
    return replace(found, line=None)


def _files(side: Side, name: str) -> set[str]:
    dataset = side.datasets[name]
    contracts = [dataset.contract.file] if dataset.contract else []
    return set(filter(None, [*side.files_of(dataset), *contracts, *(rule.file for rule in dataset.rules)]))


def _is_weaker(one: Confidence, other: Confidence) -> bool:
    return CONFIDENCES.index(one) > CONFIDENCES.index(other)


def _has_lost_annotations(old: Dataset, new: Dataset) -> bool:
    texts = [(old.contract, new.contract), (old.description, new.description), (old.owner, new.owner)]
    return (
        any(was and not now for was, now in texts)
        or len(new.rules) < len(old.rules)
        or not set(old.tags) <= set(new.tags)
    )


def _knows_less_of(old: Column, new: Column | None) -> bool:
    return new is not None and (
        _is_weaker(new.confidence, old.confidence)
        or (new.confidence == "unknown" and not set(old.inputs) <= set(new.inputs))
        or (old.type is not None and new.type is None and old.fingerprint == new.fingerprint)
    )


def _datasets(old: LineageDocument, new: LineageDocument, causes: Causes) -> list[Dataset]:
    """Copies of the new datasets and of the kept ones, with all that the kept ones read."""
    earlier = {dataset.name: dataset for dataset in old.datasets}
    chosen = {dataset.name: dataset for dataset in new.datasets} | {name: earlier[name] for name in causes}
    read: dict[str, set[str]] = {source: set() for name in causes for source in earlier[name].upstream}
    for source, column in (pair for name in causes for pair in earlier[name].columns_read()):
        read[source].add(column)
    for name, columns in read.items():
        was = earlier[name]
        # A model that is really gone is a source now, as it would be in a build that read everything.
        bare = Dataset(name, was.kind, was.uri, was.catalog_name, columns_complete=False)
        now = chosen.setdefault(name, was if was.is_source else bare)
        if not now.columns_complete and (absent := columns.difference(c.name for c in now.columns)):
            listed = {column.name: column for column in now.columns}
            as_before = {
                c.name: c if was.is_source or not now.is_source else Column(c.name)
                for c in was.columns
                if c.name in absent or c.name in listed
            }
            chosen[name] = replace(now, columns=list((as_before | listed).values()))
    return merge_datasets(chosen.values())
