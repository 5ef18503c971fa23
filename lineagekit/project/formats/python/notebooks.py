"""A Jupyter notebook's code, as Python whose lines are numbered as in the notebook's file."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from lineagekit.model.errors import LineageError
from lineagekit.project.formats.python.discovery.outlines import parsed

_RUNS_ITS_PYTHON = re.compile(r"%%(time|timeit|capture|prun|debug)\b")
_TIMED = re.compile(r"^(\s*)%(?:time|timeit|prun)\s+(?:-\w+\s*\d*\s+)*")
_CHANGES_FOLDER = re.compile(r"""^(\s*)%cd\s+(?:-q\s+)?["']?([^"']+?)["']?\s*$""")
_NOT_PYTHON = re.compile(r"^(\s*)(?:[\w, ]+=\s*)?(?:[%!?][\w./?]|[\w.]+\?\??\s*$)")
_RUNS_OTHER_CODE = re.compile(r"\s*(?:[\w, ]+=\s*)?%%?(run|sql|bash|sh|script|spark|R)\b")


class Notebook(NamedTuple):
    source: str
    skipped: list[tuple[int, str]]
    """The lines and names of the magics whose code is not run."""


def python_cells(text: str) -> list[str]:
    """Each cell's code, for parsing them apart."""
    return ["\n".join(_as_python(cell)) for cell in _code_cells(text)]


def read_notebook(text: str) -> Notebook:
    starts = _starts(text.splitlines())
    lines: list[str] = []
    skipped = []
    for cell in _code_cells(text):
        lines += [""] * (next(starts, 0) - len(lines))
        for number, line in enumerate(cell, len(lines) + 1):
            if magic := _RUNS_OTHER_CODE.match(line):
                skipped.append((number, magic[1]))
        lines += _as_python(cell)
    return Notebook("\n".join(lines) + "\n", skipped)


def _code_cells(text: str) -> list[list[str]]:
    """The lines of each."""
    try:
        cells = json.loads(text)["cells"]
        return ["".join(cell["source"]).splitlines() for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise LineageError("It is not a Jupyter notebook of format 4. Save it again with Jupyter.") from error


def _starts(file: list[str]) -> Iterator[int]:
    """How many lines of the file come before each code cell's source. Jupyter gives each of those a line."""
    is_code = False
    for number, line in enumerate(file, 1):
        if line.lstrip().startswith('"cell_type":'):
            is_code = '"code"' in line
        elif is_code and line.lstrip().startswith('"source":'):
            is_code = False
            yield number if line.rstrip().endswith("[") else number - 1


def _as_python(lines: list[str]) -> list[str]:
    first = next((line for line in lines if line.strip()), "")
    if first.startswith("%%") and not _RUNS_ITS_PYTHON.match(first):
        return [""] * len(lines)
    if parsed("\n".join(lines)):
        return [re.sub(r"^from __future__ import .*", "", line) for line in lines]
    lines = [
        _CHANGES_FOLDER.sub(lambda found: f"{found[1]}__import__('os').chdir({found[2]!r})", line)
        for line in lines
    ]
    timed = ["" if line.startswith("%%") else _TIMED.sub(r"\1", line) for line in lines]
    return [f"{found[1]}pass" if (found := _NOT_PYTHON.match(line)) else line for line in timed]
