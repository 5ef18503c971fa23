"""Results to standard output; progress, diagnostics and counts to standard error."""

import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

import typer

from lineagekit.cli.annotations import github_annotations
from lineagekit.cli.diagnostic_lines import diagnostic_lines
from lineagekit.export.escaping import printable
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument, count_confidences
from lineagekit.model.wording import counted

T = TypeVar("T")

_COLOURS = {"error": "red", "warning": "yellow", "info": "blue"}
_STYLES = re.compile(r"\x1b\[\d+m")


class Answer(NamedTuple):
    """What a command's result covers, where that is less than all that it read."""

    diagnostics: Sequence[Diagnostic]
    """Those that bear on it."""
    selected: Collection[str] | None = None
    """The datasets that `--select` and `--exclude` leave."""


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


def report_diagnostics(
    document: LineageDocument,
    root: Path | None = None,
    *,
    answer: Answer | None = None,
    every: bool | None = None,
) -> None:
    """Print an entry for each cause, then the counts. `root` is the folder that files are named from.

    `every` is the command's `--all-diagnostics`, or None if it has no such option.
    """
    shown = document.diagnostics if every or answer is None else answer.diagnostics
    for line, severity in diagnostic_lines(document.diagnostics, shown, every=every):
        colour = _COLOURS[severity] if severity and not os.environ.get("NO_COLOR") else None
        typer.secho(printable(line), fg=colour, err=True)
    github_annotations(shown, root or Path.cwd())
    typer.echo(_counts(document, answer.selected if answer else None), err=True)


def _counts(document: LineageDocument, selected: Collection[str] | None) -> str:
    datasets = counted(len(document.datasets), "dataset")
    errors = len({str(found) for found in document.diagnostics if found.severity == "error"})
    if selected is not None:
        datasets = f"{len(selected):,} of {datasets}"
        document = document.model_copy(
            update={"datasets": [d for d in document.datasets if d.name in selected]}
        )
    counts = ", ".join(f"{count:,} {word}" for word, count in count_confidences(document).items())
    return f"{datasets}; columns: {counts}" + (f"; {counted(errors, 'error')}" if errors else "")


def has_findings(
    document: LineageDocument,
    *,
    strict: bool = False,
    allow: Collection[str] = (),
    answer: Answer | None = None,
) -> bool:
    """An error counts wherever it is. Under `strict`, so does a warning that bears on the `answer`."""
    bearing = answer.diagnostics if answer else document.diagnostics
    has_warnings = any(found.severity == "warning" and found.code not in allow for found in bearing)
    return (strict and has_warnings) or any(found.severity == "error" for found in document.diagnostics)
