"""What `diff` can still know of a file that could not be read: roughly which words it has."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.io.files import read_text
from lineagekit.model.needs import Need, word_marks

_LIMIT_MB = 16
_CREATED = re.compile(
    r"\bCREATE\s+(?:\w+\s+){0,4}?(?:TABLE|VIEW)\s+(?:IF\s+NOT\s+EXISTS\s+)?([^(;]*?\w)\W*?[\s(]", re.I
)


def needs_of_unread_files(graph: LineageGraph, root: Path) -> Iterator[Need]:
    files = {found.file for found in graph.diagnostics if found.severity == "error" and not found.dataset}
    files -= {step.file for step in graph.steps}
    # A script that fails early shows what it writes, but not what it would have read.
    failed = {
        name for name, one in graph.datasets.items() if one.row_confidence == "unknown" and not one.upstream
    }
    files.update(step.file for step in graph.steps if not step.sql and failed.intersection(step.writes))
    for file in sorted(filter(None, files)):
        name = PurePosixPath(file)
        if name.suffix.lower() not in (".sql", ".py", ".ipynb"):
            continue
        try:
            text = read_text(root / file, limit_mb=_LIMIT_MB)
        except LineageError:
            continue
        created = _CREATED.search(text)
        made = re.split(r"\W", created[1])[-1] if created else name.stem
        is_sql = name.suffix.lower() == ".sql"
        yield Need("unread", None, None, None, word_marks(text), made if is_sql else None, file)
