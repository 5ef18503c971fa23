"""Results to standard output; progress, diagnostics and counts to standard error."""

import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import typer

from lineagekit.cli.annotations import github_annotations
from lineagekit.export.escaping import printable
from lineagekit.model.document import LineageDocument, count_confidences
from lineagekit.model.wording import counted

T = TypeVar("T")

_COLOURS = {"error": "red", "warning": "yellow", "info": "blue"}
_STYLES = re.compile(r"\x1b\[\d+m")


def print_result(text: str | Iterable[str]) -> None:
    """The same bytes whatever the terminal's encoding and line ends."""
    sys.stdout.flush()
    sys.stdout.buffer.writelines(piece.encode() for piece in ([text] if isinstance(text, str) else text))
    sys.stdout.buffer.flush()


def print_lines(lines: Iterable[str]) -> None:
    """Styled lines, in colour only on a terminal."""
    plain = not sys.stdout.isatty() or bool(os.environ.get("NO_COLOR"))
    print_result((_STYLES.sub("", line) if plain else line).rstrip() + "\n" for line in lines)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `update(done, total)`, which moves a bar on a terminal and does nothing in a pipe."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def track(items: Sequence[T], label: str) -> Iterator[T]:
    with progress(label) as update:
        for done, item in enumerate(items):
            update(done, len(items))
            yield item


def report_diagnostics(document: LineageDocument, root: Path | None = None) -> None:
    """Print each diagnostic, then the counts. `root` is the folder that their files are named from."""
    for line, severity in {printable(str(found)): found.severity for found in document.diagnostics}.items():
        typer.secho(line, fg=None if os.environ.get("NO_COLOR") else _COLOURS[severity], err=True)
    github_annotations(document.diagnostics, root or Path.cwd())
    counts = ", ".join(f"{count:,} {word}" for word, count in count_confidences(document).items())
    errors = len({str(found) for found in document.diagnostics if found.severity == "error"})
    closing = f"; {counted(errors, 'error')}" if errors else ""
    typer.echo(f"{counted(len(document.datasets), 'dataset')}; columns: {counts}{closing}", err=True)


def has_findings(document: LineageDocument, *, strict: bool = False, allow: Collection[str] = ()) -> bool:
    return any(
        found.severity == "error" or (strict and found.severity == "warning" and found.code not in allow)
        for found in document.diagnostics
    )
