"""The separator that code expects in a CSV file which it reads without Polars."""

import linecache
import re

from lineagekit.project.formats.python.worker.workplace import Workplace

_SEPARATOR = re.compile(
    r"""\b(?:sep|delim|delimiter)\s*(?::?=|\s)\s*\\?['"]([;|,:~^]|\\+t)\\?['"]""", re.IGNORECASE
)
_LINES_OF_A_READ = 4


def expected_separator(workplace: Workplace, *, anywhere: bool) -> str | None:
    """From the lines that are running or, as a query's text may stand `anywhere`, from their file."""
    file, line = workplace.callsite()
    lines = linecache.getlines(str(workplace.root / file)) if file and line else []
    near = lines[(line or 1) - 1 :][:_LINES_OF_A_READ]
    for stretch in (near, lines) if anywhere else (near,):
        if found := _SEPARATOR.search("".join(stretch)):
            return "\t" if found[1].endswith("t") else found[1]
    return None
