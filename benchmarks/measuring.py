"""Timing beside a floor or a peer, and the one way in which every benchmark reports."""

import gc
import time
from typing import NamedTuple


class Figure(NamedTuple):
    """A measured value, and the most that it may be."""

    name: str
    value: float
    target: float | None
    unit: str = "x"
    detail: str = ""

    @property
    def met(self):
        return self.target is None or self.value <= self.target


def best_times(*functions, repeats=5, clock=time.process_time):
    """The least time of each function. They take turns, so that a busy machine slows them alike."""
    best = [float("inf")] * len(functions)
    for _ in range(repeats):
        for position, function in enumerate(functions):
            gc.collect()
            start = clock()
            function()
            best[position] = min(best[position], clock() - start)
    return best


def report(figures):
    """Print a Markdown row for each figure as it arrives. Returns the exit code."""
    all_met = True
    for figure in figures:
        target = "" if figure.target is None else f"{figure.target:g} {figure.unit}"
        verdict = "" if figure.met else " (missed)"
        print(
            f"| {figure.name} | {figure.value:.4g} {figure.unit} | {target}{verdict} | {figure.detail} |",
            flush=True,
        )
        all_met &= figure.met
    return 0 if all_met else 1
