"""Diagnostics as GitHub Actions annotations, which show beside the lines of a pull request."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from lineagekit.model.diagnostics import Diagnostic

_LEVELS = {"error": "error", "warning": "warning", "info": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def github_annotations(diagnostics: Iterable[Diagnostic], root: Path) -> None:
    """On GitHub Actions, annotate each diagnostic, whose file is relative to `root`. Elsewhere do nothing.

    The runner reads commands from both streams, so they go to standard error and results stay clean.
    """
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    root = root.resolve()
    repository = _repository(root)
    for diagnostic in diagnostics:
        print(_command(diagnostic, root, repository), file=sys.stderr)


def _repository(root: Path) -> Path:
    """A workflow may check the repository out below its workspace, so `.git` is the better witness."""
    checkouts = (folder for folder in (root, *root.parents) if (folder / ".git").exists())
    return next(checkouts, Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve())


def _command(diagnostic: Diagnostic, root: Path, repository: Path) -> str:
    properties = {}
    path = Path(os.path.normpath(root / (diagnostic.file or "")))
    if diagnostic.file and path.is_relative_to(repository):
        properties["file"] = path.relative_to(repository).as_posix()
        if diagnostic.line:
            properties["line"] = str(diagnostic.line)
    properties["title"] = diagnostic.code
    listed = ",".join(f"{key}={value.translate(_IN_PROPERTY)}" for key, value in properties.items())
    return f"::{_LEVELS[diagnostic.severity]} {listed}::{diagnostic.message.translate(_IN_MESSAGE)}"
