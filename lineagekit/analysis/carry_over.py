"""Carrying over, from the document that a new one replaces, what the new one could not read."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from lineagekit.analysis.diff.sides import Side, is_defined
from lineagekit.analysis.propagation import propagate
from lineagekit.analysis.unread import what_is_unread
from lineagekit.model.datasets import Column, Dataset, Exposure, Step, columns_read_by
from lineagekit.model.diagnostics import CONFIDENCES, Confidence, Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.graph import LineageGraph
from lineagekit.model.inputs import STAR
from lineagekit.model.merge.datasets import merge_datasets
from lineagekit.model.needs import Need
from lineagekit.model.traversal import breadth_first_edges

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
    untraceable = {name for name, cause in causes.items() if cause.dataset is None}
    graph = LineageGraph(
        _datasets(old, new, causes),
        steps=_steps(old, new, causes),
        diagnostics=_diagnostics(old, new, causes),
        exposures=_exposures(old, new, untraceable),
        # The name and the dialect may come from the very file that was not read.
        project=old.project if untraceable else new.project,
        needs=_needs(old, new, causes),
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
        self._verdicts: dict[str, bool] = {}
        """Whether each reader that was asked about has suffered. One may read very many lost datasets."""
        self._by_place = self._by_dataset_and_file(failures)
        opaque_codes = {found.code for found in nameless}
        self._anywhere = [
            failure for failure in failures if failure.code not in opaque_codes and self._is_shared(failure)
        ]

    def _by_dataset_and_file(self, failures: list[Diagnostic]) -> dict[str, list[Diagnostic]]:
        by_place = defaultdict(list)
        for failure in failures:
            writers = self._new.writers.get(failure.dataset or "", ())
            places = {failure.dataset, failure.file, *(step.file for step in writers)}
            for place in filter(None, places):
                by_place[place].append(failure)
        return by_place

    def _is_shared(self, failure: Diagnostic) -> bool:
        """In settings, a manifest, a schema file, a module that others import, or a file that has moved."""
        if failure.dataset is not None:
            return False
        return failure.file not in self._old_files or str(failure.file).endswith(".py")

    def losses(self) -> dict[str, Diagnostic]:
        causes = dict(self._lost_schemas())
        for name in self._old.datasets:
            if self._knows_less(name) and (cause := self._cause(name)):
                causes[name] = cause
        for source, reader in breadth_first_edges(list(causes), self._suffering_readers):
            causes.setdefault(reader, causes[source])
        return causes

    def _suffering_readers(self, name: str) -> Iterator[str]:
        for reader in self._new.network.datasets_reading(name):
            if reader not in self._verdicts:
                self._verdicts[reader] = reader in self._old.datasets and self._has_suffered(reader)
            if self._verdicts[reader]:
                yield reader

    def _cause(self, name: str) -> Diagnostic | None:
        # A failure that the old build had too did not keep that one from reading the dataset.
        for failure in self._suspects(name):
            if _less_line(failure) in self._fresh or _mark(name, failure) in self._marks:
                return failure
        return None

    def _suspects(self, name: str) -> Iterator[Diagnostic]:
        """The failures that could hide a dataset, nearest first."""
        files = _files(self._old, name)
        for place in (name, *sorted(files)):
            yield from self._by_place.get(place, ())
        has_left = not files or not files <= self._new_files
        for failure in self._anywhere:
            if has_left or not str(failure.file).endswith(".sql"):
                yield failure

    def _lost_schemas(self) -> Iterator[tuple[str, Diagnostic]]:
        """The sources whose columns an unchanged query needs, and whose schema file or catalog is gone."""
        for found in self._schemas:
            reader = self._new.datasets.get(found.dataset or "")
            if reader is None or not self._has_same_sql(reader.name):
                continue
            for name in filter(self._has_lost_its_schema, reader.upstream):
                yield name, found

    def _has_lost_its_schema(self, name: str) -> bool:
        old, new = self._old.datasets.get(name), self._new.datasets[name]
        if old is None or not old.columns_complete or new.columns_complete:
            return False
        # To delete a model, its DDL or its contract is a change like any other.
        return old.is_source and old.file == new.file and bool(old.contract) == bool(new.contract)

    def _knows_less(self, name: str) -> bool:
        old, new = self._old.datasets[name], self._new.datasets.get(name)
        if new is None:
            return is_defined(old) or old.contract is not None
        if is_defined(old) and not is_defined(new):
            return True
        if len(self._new.writers.get(name, ())) < len(self._old.writers.get(name, ())):
            return True
        if _is_weaker(new.row_confidence, old.row_confidence):
            return True
        return _has_lost_annotations(old, new) or _knows_less_of_columns(old, new)

    def _has_suffered(self, reader: str) -> bool:
        """Whether the reader of a lost dataset knows less, or has other columns or types by the same code."""
        old, new = self._old.datasets[reader], self._new.datasets[reader]
        reads_less = self._has_same_sql(reader) and not old.columns_read() <= new.columns_read()
        return reads_less or _is_retyped_by_same_logic(old, new) or self._knows_less(reader)

    def _has_same_sql(self, name: str) -> bool:
        old = [step.sql for step in self._old.writers.get(name, ())]
        new = [step.sql for step in self._new.writers.get(name, ())]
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


def _is_retyped_by_same_logic(old: Dataset, new: Dataset) -> bool:
    by_logic = {(column.name, column.fingerprint): column for column in old.columns}
    for now in new.columns:
        was = by_logic.get((now.name, now.fingerprint))
        if was and (was.type, was.type_guessed) != (now.type, now.type_guessed):
            return True
    return False


def _knows_less_of_columns(old: Dataset, new: Dataset) -> bool:
    if old.columns_complete and not new.columns_complete:
        return True
    columns = {column.name: column for column in new.columns}
    for was in old.columns:
        now = columns.get(was.name) or columns.get(STAR)
        if now and _knows_less_of(was, now):
            return True
    return False


def _knows_less_of(old: Column, new: Column) -> bool:
    has_lost_inputs = new.confidence == "unknown" and not set(old.inputs) <= set(new.inputs)
    has_lost_type = old.type is not None and new.type is None and old.fingerprint == new.fingerprint
    return _is_weaker(new.confidence, old.confidence) or has_lost_inputs or has_lost_type


def _steps(old: LineageDocument, new: LineageDocument, causes: Causes) -> list[Step]:
    renewed = [step for step in new.steps if causes.keys().isdisjoint(step.writes)]
    kept = [step for step in old.steps if not causes.keys().isdisjoint(step.writes)]
    return renewed + kept


def _needs(old: LineageDocument, new: LineageDocument, causes: Causes) -> list[Need] | None:
    if old.needs is None or new.needs is None:
        return None
    renewed = [need for need in new.needs if need.reader not in causes]
    return renewed + [need for need in old.needs if need.reader in causes]


def _diagnostics(old: LineageDocument, new: LineageDocument, causes: Causes) -> Iterator[Diagnostic]:
    yield from new.diagnostics
    failures = set(what_is_unread(old).failures)
    for found in old.diagnostics:
        if found.dataset in causes and found.code != KEPT and found not in failures:
            yield found
    for name, cause in causes.items():
        yield _mark(name, cause)


def _exposures(old: LineageDocument, new: LineageDocument, untraceable: set[str]) -> Iterator[Exposure]:
    yield from new.exposures
    renewed = {exposure.name for exposure in new.exposures}
    for exposure in old.exposures:
        if exposure.name not in renewed and not untraceable.isdisjoint(exposure.reads):
            yield exposure


def _datasets(old: LineageDocument, new: LineageDocument, causes: Causes) -> list[Dataset]:
    """Copies of the new datasets and of the kept ones, with all that the kept ones read."""
    earlier = {dataset.name: dataset for dataset in old.datasets}
    kept = {name: earlier[name] for name in causes}
    chosen = {dataset.name: dataset for dataset in new.datasets} | kept
    for name, columns in columns_read_by(kept.values()).items():
        was = earlier[name]
        now = chosen.get(name) or _as_source(was)
        chosen[name] = _with_columns_read(now, was, columns)
    return merge_datasets(chosen.values())


def _as_source(was: Dataset) -> Dataset:
    """A model that is really gone is a source now, as it would be in a build that read everything."""
    if was.is_source:
        return was
    return Dataset(was.name, was.kind, was.uri, was.catalog_name, columns_complete=False)


def _with_columns_read(now: Dataset, was: Dataset, read: set[str]) -> Dataset:
    """A dataset that lists only some of its columns also lists those that are `read`, in their old order."""
    listed = {column.name: column for column in now.columns}
    if now.columns_complete or read <= listed.keys():
        return now
    has_lost_its_writer = now.is_source and not was.is_source
    as_before = {}
    for column in was.columns:
        if column.name in read or column.name in listed:
            as_before[column.name] = Column(column.name) if has_lost_its_writer else column
    return replace(now, columns=list((as_before | listed).values()))
