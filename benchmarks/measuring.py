"""Timing beside a floor or a peer, and the one way in which every benchmark reports."""

import gc
import sys
import time
from importlib import import_module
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


def report_topic(topic, cases):
    """Print a Markdown row for each figure as it arrives. Exits 1 if a target is missed."""
    all_met = True
    for figure in import_module(f"benchmarks.{topic}").figures(cases):
        target = "" if figure.target is None else f"{figure.target:g} {figure.unit}"
        verdict = "" if figure.met else " (missed)"
        print(
            f"| {figure.name} | {figure.value:.4g} {figure.unit} | {target}{verdict} | {figure.detail} |",
            flush=True,
        )
        all_met &= figure.met
    sys.exit(not all_met)
