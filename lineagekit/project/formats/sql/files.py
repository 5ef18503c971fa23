"""A project's SQL files as tasks."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.model.secrets.sql import ciphers_in
from lineagekit.model.secrets.text import is_secret_name
from lineagekit.project.discovery import Inventory
from lineagekit.project.formats.sql.source_lines import source_lines
from lineagekit.project.formats.sql.templates import fill_template
from lineagekit.project.tasks import Task
from lineagekit.sql.parse.table_references import TableReferences
from lineagekit.sql.reader import check_dialect, outline_sql, read_sql
from lineagekit.sql.state.script import SqlScript

SQL_LIMIT_MB = 16
PIPED = "<stdin>"
_CALL = re.compile(r"""(?<![\w$])([\w$]++)[`"\]]?\s*+\(""")


def sql_tasks(scripts: Iterable[SqlScript]) -> list[Task]:
    """A file that calls a function is read after the file that defines it."""
    outlined = [(script, outline_sql(script)) for script in scripts]
    defined = {name for _, outline in outlined for name in outline.functions}
    return [_task(script, outline, defined) for script, outline in outlined]


def _task(script: SqlScript, outline: TableReferences, functions: set[str]) -> Task:
    called = functions.intersection(_CALL.findall(script.text.lower())) if functions else ()
    return Task(
        partial(read_sql, script),
        script,
        script.file,
        reads=[*outline.reads, *map(_as_reference, sorted(called))],
        creates=[*outline.creates, *map(_as_reference, outline.functions)],
        changes=list(outline.writes),
        temporaries=outline.temporaries,
    )


def _as_reference(function: str) -> str:
    """Tasks are ordered by datasets, so a function stands as a path that no file has."""
    return f"<function>/{function}"


def sql_scripts(inventory: Inventory, default_dialect: str | None) -> Iterator[SqlScript]:
    """Each file that can be read. The others are reported to `inventory`."""
    dialects = {path: dialect or default_dialect for path, dialect in inventory.sql.items()}
    usable = {dialect for dialect in {default_dialect, *dialects.values()} if _is_known(dialect, inventory)}
    targets = _targets(inventory)
    texts = (
        [(PIPED, inventory.piped_sql, default_dialect, "result")] if inventory.piped_sql is not None else []
    )
    for path in sorted(dialects):
        file = inventory.shown(path)
        try:
            texts.append(
                (file, read_text(path, limit_mb=SQL_LIMIT_MB, shown_as=file), dialects[path], targets[path])
            )
        except LineageError as error:
            inventory.diagnostics.append(Diagnostic("error", "unreadable-file", str(error), file))
    variables = inventory.settings.vars
    secrets = tuple(str(value) for name, value in _leaves(variables) if is_secret_name(name))
    ciphers = ciphers_in(text for _, text, _, _ in texts)
    for file, text, dialect, target in texts:
        filled = fill_template(text, variables, file)
        if isinstance(filled, Diagnostic):
            inventory.diagnostics.append(filled)
        elif dialect in usable:
            if filled.count("\n") != text.count("\n"):
                inventory.source_lines[file] = source_lines(text, filled)
            yield SqlScript(filled, dialect, file, target, secrets=secrets, ciphers=ciphers)


def _leaves(variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        yield from _leaves(value) if isinstance(value, Mapping) else [(name, value)]


def _is_known(dialect: str | None, inventory: Inventory) -> bool:
    try:
        check_dialect(dialect)
    except LineageError as error:
        message = f"{error} Until then, the SQL files of that dialect are not read."
        inventory.diagnostics.append(
            inventory.config.problem("unknown-dialect", message, "dialect", str(dialect))
        )
        return False
    return True


def _targets(inventory: Inventory) -> dict[Path, str]:
    """The name of each file's bare `SELECT`: the file's own, after its folders where two files share one."""
    targets: dict[Path, str] = {}
    unnamed = list(inventory.sql)
    for folders in range(4):
        claims: dict[str, list[Path]] = {}
        for path in unnamed:
            parts = Path(inventory.shown(path)).with_suffix("").parts[-folders - 1 :]
            targets[path] = ".".join(parts)
            claims.setdefault(targets[path].lower(), []).append(path)
        unnamed = [path for paths in claims.values() if len(paths) > 1 for path in paths]
    return targets | {path: "_".join(Path(inventory.shown(path)).with_suffix("").parts) for path in unnamed}
