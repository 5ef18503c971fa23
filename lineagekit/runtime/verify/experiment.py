"""Running one step on generated tables, and again with each input column changed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from random import Random

import polars as pl

from lineagekit.generation.tables import (
    CHANGES,
    GUESSES,
    Change,
    Frames,
    Guess,
    Sample,
    Source,
    Tables,
)
from lineagekit.runtime.local.sql import NotRunnable
from lineagekit.runtime.verify.claims import Claims
from lineagekit.runtime.verify.evidence import Evidence
from lineagekit.runtime.verify.outputs import Output
from lineagekit.runtime.verify.subjects import MOST_RESULT_ROWS, Rejected, Subject

Outputs = Mapping[str, Output]

_FULL_ROUNDS = 3
"""Rounds in which every column is changed. Later ones only look for the edges not yet observed."""
_MOST_ROUNDS = 6
_DRAWS_PER_ROUND = 5
_MOST_DRAWS = 200
_REPEATS = 2
_CONFIRMATIONS = 8
"""A step that picks between two results at random passes so many repeats once in 100,000 times at most."""


class Experiment:
    def __init__(self, subject: Subject, tables: Tables, claims: Sequence[Claims], chance: Random) -> None:
        self._subject, self._tables, self._chance = subject, tables, chance
        self.evidence = {c.dataset.name: Evidence(c, subject.has_order, subject.carried) for c in claims}
        self.schemas: dict[str, pl.Schema] = {}
        self.gave_rows = False

    def run(self) -> None:
        """Raises `NotRunnable`, or `Rejected` if the step accepts none of the tables."""
        for number, (sample, before) in enumerate(self._baselines()):
            self._round(number, sample, before)
            if number + 1 >= _FULL_ROUNDS and not any(map(self._awaits, sample.domains)):
                return

    def _baselines(self) -> Iterator[tuple[Sample, Outputs]]:
        """The richest of every few draws. One that gives what empty tables give shows nothing."""
        guess, first = self._working_guess()
        barren, rounds = self._try({name: frame.clear() for name, frame in first[0].frames.items()}), 0
        for _ in range(_MOST_DRAWS // _DRAWS_PER_ROUND):
            samples = [self._tables.draw(guess, self._chance) for _ in range(_DRAWS_PER_ROUND)]
            runs = [(sample, found) for sample in samples if (found := self._try(sample.frames))]
            runs = [run for run in runs if _richness(run[1]) and not _are_same(run[1], barren)]
            if runs:
                self.gave_rows, rounds = True, rounds + 1
                yield max(runs, key=lambda run: _richness(run[1]))
            if rounds == _MOST_ROUNDS or not first[0].frames:
                break
        if not rounds:
            self.gave_rows = _richness(first[1]) > 0
            yield first

    def _working_guess(self) -> tuple[Guess, tuple[Sample, Outputs]]:
        failures = []
        for guess in GUESSES:
            for _ in range(_DRAWS_PER_ROUND):
                sample = self._tables.draw(guess, self._chance, nulls=False)
                try:
                    outputs = self._outputs(sample.frames)
                except Rejected as error:
                    failures.append(error)
                    continue
                # A filter may have kept the rows away from what would fail on them.
                if _richness(outputs) or not failures:
                    return guess, (sample, outputs)
        raise failures[0]

    def _round(self, number: int, sample: Sample, before: Outputs) -> None:
        for name, evidence in self.evidence.items():
            evidence.columns = list(before[name].columns)
        for _ in range(_REPEATS):
            self._repeat(sample.frames, before)
        is_full = number < _FULL_ROUNDS
        unread = [s for s in sample.domains if all(e.is_unread(s) for e in self.evidence.values())]
        cleared = set(unread) if not is_full or self._are_inert(unread, sample, before) else set()
        usual = (CHANGES[0], *CHANGES[1 + number % 2 :: 2])
        for source in [source for source in sample.domains if source not in cleared]:
            for change in CHANGES:
                is_exposed = any(e.can_be_breached_by(source) for e in self.evidence.values())
                if (is_full and is_exposed and change in usual) or self._awaits(source):
                    self._trial(source, change, sample, before)

    def _awaits(self, source: Source) -> bool:
        return any(evidence.awaits(source) for evidence in self.evidence.values())

    def _are_inert(self, sources: list[Source], sample: Sample, before: Outputs) -> bool:
        """Most columns of wide tables go unread. They are changed one by one only if together they matter."""
        for change in CHANGES if sources else ():
            after = self._try(sample.changed(sources, change, self._chance), before)
            if not after or any(
                evidence.suspects(source, before[name], after[name])
                for name, evidence in self.evidence.items()
                for source in sources[:1]
            ):
                return False
        return not any(evidence.breaches for evidence in self.evidence.values())

    def _trial(self, source: Source, change: Change, sample: Sample, before: Outputs) -> None:
        frames = sample.changed([source], change, self._chance)
        if not (after := self._try(frames, before)):
            return
        for name, evidence in self.evidence.items():
            if evidence.suspects(source, before[name], after[name]):
                self._confirm(source, name, sample.frames, frames)
            evidence.note_change(source, before[name], after[name])

    def _confirm(self, source: Source, name: str, original: Frames, changed: Frames) -> None:
        """A breach has to show every time. The runs take turns, so that the clock cannot pass for one."""
        evidence = self.evidence[name]
        only = {name: evidence.protected(source)}
        with suppress(Rejected):
            before, after = (self._outputs(frames, only)[name] for frames in (original, changed))
            for _ in range(_CONFIRMATIONS):
                if before.columns.keys() != after.columns.keys() or not evidence.suspects(
                    source, before, after
                ):
                    return
                for frames, first in ((original, before), (changed, after)):
                    evidence.note_repeat(first, self._outputs(frames, only)[name])
            evidence.note_breaches(evidence.suspects(source, before, after))

    def _repeat(self, frames: Frames, first: Outputs) -> None:
        again = self._try(frames, first)
        for name, evidence in self.evidence.items():
            if again:
                evidence.note_repeat(first[name], again[name])

    def _try(self, frames: Frames, like: Outputs | None = None) -> Outputs | None:
        """None if the step rejects the tables or, as a pivot may, gives other columns than in `like`."""
        with suppress(Rejected):
            found = self._outputs(frames)
            if not like or all(found[name].columns.keys() == like[name].columns.keys() for name in like):
                return found
        return None

    def _outputs(self, frames: Frames, only: Mapping[str, Sequence[str]] | None = None) -> Outputs:
        made = self._subject.run(frames, only)
        if missing := self.evidence.keys() - made.keys():
            raise NotRunnable(f"it did not write {min(missing)}")
        if any(frame.height > MOST_RESULT_ROWS for frame in made.values()):
            raise Rejected(f"it gives over {MOST_RESULT_ROWS:,} rows")
        self.schemas = {name: frame.schema for name, frame in made.items()} | self.schemas
        return {name: Output(made[name]) for name in self.evidence}


def _richness(outputs: Outputs) -> int:
    """How many different values there are, up to a few for each column: more rows only cost time."""
    columns = [values for output in outputs.values() for values in output.columns.values()]
    return sum(min(len(set(values)), 5) for values in columns)


def _are_same(outputs: Outputs, others: Outputs | None) -> bool:
    return others is not None and all(
        output.columns == others[name].columns for name, output in outputs.items()
    )
