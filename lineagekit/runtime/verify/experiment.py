"""Running one step on generated tables, and again with each input column changed."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from random import Random
from typing import NamedTuple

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
from lineagekit.runtime.verify.subjects.base import MOST_RESULT_ROWS, Rejected, Subject

Outputs = Mapping[str, Output]

_FULL_ROUNDS = 3
"""Rounds in which every column is changed. Later ones only look for the edges not yet observed."""
_MOST_ROUNDS = 6
_DRAWS_PER_ROUND = 5
_MOST_DRAWS = 200
_REPEATS = 2
_CONFIRMATIONS = 8
"""A step that picks between two results at random passes so many repeats once in 100,000 times at most."""


class _Baseline(NamedTuple):
    """Generated tables, and what the step makes of them before any column is changed."""

    sample: Sample
    outputs: Outputs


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

    def _baselines(self) -> Iterator[_Baseline]:
        """One for each round. If no draw shows anything, the first that the step accepted has to do."""
        guess, first = self._working_guess()
        barren = self._try({name: frame.clear() for name, frame in first.sample.frames.items()})
        rounds = 0
        for _ in range(_MOST_DRAWS // _DRAWS_PER_ROUND):
            if baseline := self._richest_draw(guess, barren):
                self.gave_rows = True
                rounds += 1
                yield baseline
            if rounds == _MOST_ROUNDS or not first.sample.frames:
                break
        if not rounds:
            self.gave_rows = _richness(first.outputs) > 0
            yield first

    def _richest_draw(self, guess: Guess, barren: Outputs | None) -> _Baseline | None:
        """`barren` is what empty tables give. A draw that gives the same shows nothing."""
        telling = []
        for _ in range(_DRAWS_PER_ROUND):
            sample = self._tables.draw(guess, self._chance)
            outputs = self._try(sample.frames)
            if outputs and _richness(outputs) and not _are_same(outputs, barren):
                telling.append(_Baseline(sample, outputs))
        return max(telling, key=lambda baseline: _richness(baseline.outputs), default=None)

    def _working_guess(self) -> tuple[Guess, _Baseline]:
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
                    return guess, _Baseline(sample, outputs)
        raise failures[0]

    def _round(self, number: int, sample: Sample, before: Outputs) -> None:
        for name, evidence in self.evidence.items():
            evidence.columns = list(before[name].columns)
        for _ in range(_REPEATS):
            self._repeat(sample.frames, before)
        is_full = number < _FULL_ROUNDS
        usual = _usual_changes(number) if is_full else ()
        for source in self._worth_changing(sample, before, is_full=is_full):
            for change in CHANGES:
                if (change in usual and self._may_breach(source)) or self._awaits(source):
                    self._trial(source, change, sample, before)

    def _worth_changing(self, sample: Sample, before: Outputs, *, is_full: bool) -> list[Source]:
        unread = list(filter(self._is_unread, sample.domains))
        if is_full and not self._are_inert(unread, sample, before):
            return list(sample.domains)
        cleared = set(unread)
        return [source for source in sample.domains if source not in cleared]

    def _is_unread(self, source: Source) -> bool:
        return all(evidence.is_unread(source) for evidence in self.evidence.values())

    def _may_breach(self, source: Source) -> bool:
        return any(evidence.can_be_breached_by(source) for evidence in self.evidence.values())

    def _awaits(self, source: Source) -> bool:
        return any(evidence.awaits(source) for evidence in self.evidence.values())

    def _are_inert(self, sources: list[Source], sample: Sample, before: Outputs) -> bool:
        """Most columns of wide tables go unread. They are changed one by one only if together they matter."""
        if sources and any(self._matters(sources, change, sample, before) for change in CHANGES):
            return False
        return not any(evidence.breaches for evidence in self.evidence.values())

    def _matters(self, unread: list[Source], change: Change, sample: Sample, before: Outputs) -> bool:
        after = self._try(sample.changed(unread, change, self._chance), before)
        if not after:
            return True
        # The graph says the same of every unread column, so the first stands for all.
        return any(
            evidence.suspects(unread[0], before[name], after[name])
            for name, evidence in self.evidence.items()
        )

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
                has_same_columns = before.columns.keys() == after.columns.keys()
                if not has_same_columns or not evidence.suspects(source, before, after):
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


def _usual_changes(round_number: int) -> tuple[Change, ...]:
    """The first, and half of the others: the rounds take turns."""
    first, *others = CHANGES
    return (first, *others[round_number % 2 :: 2])


def _richness(outputs: Outputs) -> int:
    """How many different values there are, up to a few for each column: more rows only cost time."""
    columns = [values for output in outputs.values() for values in output.columns.values()]
    return sum(min(len(set(values)), 5) for values in columns)


def _are_same(outputs: Outputs, others: Outputs | None) -> bool:
    return others is not None and all(
        output.columns == others[name].columns for name, output in outputs.items()
    )
