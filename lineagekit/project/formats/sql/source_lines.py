"""Turning the lines of SQL that a template made into the lines of its file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher, get_close_matches
from functools import partial

from lineagekit.model.graph import LineageGraph

LinesByFile = Mapping[str | None, Sequence[int]]

_MOST_COMPARED = 50
"""In a longer run of lines that all hold a variable, each is placed at the start."""


def source_lines(written: str, filled: str) -> list[int]:
    """For each line of `filled`, the line of `written` that most likely made it."""
    before, after = ([line.strip() for line in text.split("\n")] for text in (written, filled))
    numbers: list[int] = []
    for change, start, end, made_start, made_end in SequenceMatcher(None, before, after).get_opcodes():
        if change == "equal":
            numbers += range(start + 1, end + 1)
            continue
        # A loop's later rounds come from lines that have been passed.
        first = max(start - _MOST_COMPARED // 2, 0) if change == "insert" else start
        candidates = before[first : min(end, first + _MOST_COMPARED)]
        for line in after[made_start:made_end]:
            nearest = get_close_matches(line, candidates, n=1, cutoff=0.3)
            numbers.append(first + 1 + (candidates.index(nearest[0]) if nearest else 0))
    return [min(number, len(before)) for number in numbers]


def written_line(lines_by_file: LinesByFile, file: str | None, line: int | None) -> int | None:
    lines = lines_by_file.get(file)
    return lines[min(line, len(lines)) - 1] if lines and line else line


def place_in_sources(graph: LineageGraph, lines_by_file: LinesByFile) -> None:
    placed = partial(written_line, lines_by_file)
    for dataset in graph.datasets.values():
        dataset.line = placed(dataset.file, dataset.line)
        for column in dataset.columns:
            column.line = placed(column.file, column.line)
    graph.steps = [replace(step, line=placed(step.file, step.line)) for step in graph.steps]
    graph.diagnostics = [replace(found, line=placed(found.file, found.line)) for found in graph.diagnostics]
