"""Adding up the evidence of every step. Several statements may write one dataset."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from lineagekit.generation.tables import UNLISTED, Source
from lineagekit.model.datasets import Dataset, Step
from lineagekit.model.inputs import STAR
from lineagekit.runtime.verify.evidence import Evidence, Influence
from lineagekit.runtime.verify.report import (
    Breach,
    Count,
    Edge,
    Opaque,
    Origin,
    Status,
    StepOutcome,
    Summary,
    Verification,
)


class Tally:
    def __init__(self) -> None:
        self.steps: list[StepOutcome] = []
        self._breaches: list[Breach] = []
        self._observed: dict[str, set[Influence]] = defaultdict(set)
        self._doubts: dict[tuple[str, str | None, str], set[Source]] = {}
        """What changed each column that is not exact, under its real name even if the graph has only `*`."""
        self._tested: dict[str, set[str | None]] = defaultdict(set)

    def add(self, step: Step, evidence: Evidence) -> None:
        claims, name = evidence.claims, evidence.claims.dataset.name
        if not evidence.has_unsteady_rows:
            self._tested[name] |= {None, *(claims.column(column).name for column in evidence.steady)}
            self._add_doubts(evidence)
        for source, column in evidence.seen:
            listed = None if column is None else claims.column(column).name
            if edge := claims.edge(source, column):
                self._observed[name].add(Influence(edge, listed))
        for source, column in sorted(evidence.breaches, key=lambda found: (found.column or "", found.source)):
            self._breaches.append(
                Breach(
                    dataset=name,
                    column=column,
                    input=_origin(source),
                    confidence=claims.certainty(column),
                    file=step.file,
                    line=step.line,
                )
            )

    def finish(self, datasets: Sequence[Dataset], seed: int) -> Verification:
        edges = [edge for dataset in datasets for edge in self._edges(dataset)]
        summary = Summary(
            column_edges=_count(edge for edge in edges if edge.column is not None),
            row_edges=_count(edge for edge in edges if edge.column is None),
            steps=len(self.steps),
            steps_run=sum(step.status != "not_run" for step in self.steps),
            breaches=len(self._breaches),
        )
        opaque = [
            Opaque(dataset=name, column=column, confidence=certainty, reads=list(map(_origin, sorted(reads))))
            for (name, column, certainty), reads in self._doubts.items()
        ]
        return Verification(
            seed=seed, summary=summary, breaches=self._breaches, edges=edges, opaque=opaque, steps=self.steps
        )

    def _edges(self, dataset: Dataset) -> Iterator[Edge]:
        for column, certainty, sources in _targets(dataset):
            for source in sources:
                status: Status = "not_observed" if column in self._tested[dataset.name] else "not_tested"
                if Influence(source, column) in self._observed[dataset.name]:
                    status = "observed"
                yield Edge(
                    dataset=dataset.name,
                    column=column,
                    input=_origin(source),
                    confidence=certainty,
                    status=status,
                )

    def _add_doubts(self, evidence: Evidence) -> None:
        claims, seen = evidence.claims, evidence.seen
        for column in (*evidence.steady, None):
            if (certainty := claims.certainty(column)) in ("inferred", "unknown"):
                reads = self._doubts.setdefault((claims.dataset.name, column, certainty), set())
                reads.update(source for source, changed in seen if changed == column)


def _targets(dataset: Dataset) -> Iterator[tuple[str | None, str, list[Source]]]:
    for column in dataset.columns:
        yield column.name, column.certainty, sorted({Source(*edge[:2]) for edge in column.inputs})
    yield None, dataset.row_confidence, sorted({Source(*edge[:2]) for edge in dataset.row_inputs})


def _origin(source: Source) -> Origin:
    return Origin(dataset=source.dataset, column=STAR if source.column == UNLISTED else source.column)


def _count(edges: Iterable[Edge]) -> Count:
    statuses = [edge.status for edge in edges]
    return Count(observed=statuses.count("observed"), total=len(statuses))
