"""What `pull files` and `pull database` do before and after."""

import os
from pathlib import Path

import typer

from lineagekit.cli.printing import print_result
from lineagekit.cli.sending import print_outcome
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import write_text
from lineagekit.model.wording import counted
from lineagekit.project.discovery import is_project, project_around
from lineagekit.project.formats.pulled_schemas import PulledFile
from lineagekit.project.inventory import PULLED_SCHEMAS
from lineagekit.project.settings import SETTINGS_FILE
from lineagekit.runtime.pull.rounds import Pull
from lineagekit.runtime.pull.tables import Connection, connection_in


def is_a_project(path: Path) -> bool:
    """As against data. `.` is never taken for a folder of data."""
    return path == Path() or path.name == SETTINGS_FILE or is_project(path)


def start_pull(project: Path, out: Path | None) -> Pull:
    folder = Path(os.path.abspath(project))  # noqa: PTH100  As a build names it.
    folder = folder.parent if folder.name == SETTINGS_FILE else folder
    if not folder.is_dir():
        # It is not quoted, since it may be a database's URL.
        raise LineageError("The project's folder does not exist. A database goes after --url-env or --file.")
    root = project_around(folder) or folder
    return Pull(root, PulledFile(out or Path(os.path.relpath(root / PULLED_SCHEMAS))))


def given_connection(variable: str | None, file: str | None) -> Connection | None:
    if variable is not None and file is not None:
        raise LineageError("Give --url-env or --file, not both.")
    if file is not None and (not file or "://" in file or "password=" in file):
        raise LineageError("--file takes a path. Put a URL in a variable, and name that with --url-env.")
    if file:
        return Connection(file, file)
    return None if variable is None else connection_in(variable, "--url-env")


def finish_pull(pull: Pull, dry_run: bool, if_nothing: str) -> None:
    text, lines = pull.file.text_with(pull.schemas), []
    if dry_run:
        print_result(text)
    elif pull.schemas:
        write_text(pull.file.path, text)
        lines = [f"Wrote {counted(len(pull.schemas), 'schema')} to {pull.file.path}."]
        lines += [f"  {key}: {counted(len(pull.schemas[key]), 'column')}" for key in sorted(pull.schemas)]
    notes = pull.notes if pull.schemas or pull.gaps else [if_nothing, *pull.notes]
    print_outcome(lines, dict.fromkeys(notes), dict.fromkeys(pull.gaps), label="not pulled")
    if pull.gaps:
        raise typer.Exit(1)
