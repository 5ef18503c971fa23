"""A project's SQL files as tasks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from lineagekit.model.build.catalog import Catalog
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.io.files import read_text
from lineagekit.model.secrets.sql_ciphers import ciphers_in
from lineagekit.model.secrets.text import is_secret_name
from lineagekit.project.formats.reader import FormatReader
from lineagekit.project.formats.sql.migrations.halves import up_half
from lineagekit.project.formats.sql.migrations.placeholders import with_names_for_placeholders
from lineagekit.project.formats.sql.migrations.series import is_never_run, series_among
from lineagekit.project.formats.sql.migrations.task import MigrationsTask, is_a_history
from lineagekit.project.formats.sql.source_lines import place_in_sources, source_lines
from lineagekit.project.formats.sql.templates import fill_template
from lineagekit.project.inventory import Inventory
from lineagekit.project.order import Dependencies, function
from lineagekit.project.tasks import ReaderTask, Task, Tracker
from lineagekit.sql.dialects import find_dialect
from lineagekit.sql.parse.table_references import TableReferences
from lineagekit.sql.reader import outline_sql, read_sql
from lineagekit.sql.state.script import SqlScript

SQL_LIMIT_MB = 16
PIPED = "<stdin>"
_CALL = re.compile(r"""(?<![\w$])([\w$]++)[`"\]]?\s*+\(""")
_EXEC = re.compile(r"""\bexec(?:ute)?\s++(?:@\w+\s*=\s*)?(?:[^\s.;(]*+\.)*+["\[]?([\w$]+)""")


class SqlFiles(FormatReader):
    def tasks(self, track: Tracker) -> list[Task]:
        inventory = self.inventory
        files = [path for path in self.files if not _is_left_out(path, inventory)]
        scripts = {str(script.file): script for script in _scripts(files, inventory, self.dialect)}
        series = list(series_among({file: script.text for file, script in scripts.items()}, inventory.root))
        migrations = {file for each in series for file in each.files}
        for file, script in scripts.items():
            scripts[file] = replace(script, text=up_half(script.text, is_migration=file in migrations))
        outlines = {file: outline_sql(scripts[file]) for file in track(list(scripts), "Parsing")}
        defined = {name for outline in outlines.values() for name in outline.functions}
        guesses = {file: _guess(scripts[file], outline, defined) for file, outline in outlines.items()}
        tasks: dict[str, Task] = {
            file: ReaderTask(partial(read_sql, script), file, guesses[file], script, alters=True)
            for file, script in scripts.items()
        }
        for each in series:
            own = [scripts[file] for file in each.files]
            if each.is_certain or is_a_history(own, [outlines[file] for file in each.files]):
                own_guesses = [guesses[file] for file in each.files]
                task = MigrationsTask(own, own_guesses, is_pipeline=not each.is_certain)
                tasks |= dict.fromkeys(each.files, task)
        return list(dict.fromkeys(tasks.values()))

    def annotate(self, graph: LineageGraph, catalog: Catalog) -> None:
        if self.inventory.source_lines:
            place_in_sources(graph, self.inventory.source_lines)


def _is_left_out(path: Path, inventory: Inventory) -> bool:
    return path not in (inventory.asked or ()) and is_never_run(inventory.shown(path), inventory.root)


def _guess(script: SqlScript, outline: TableReferences, functions: set[str]) -> Dependencies:
    """What the tokens of `script` show, where the project defines `functions`."""
    text = script.text.lower() if functions else ""
    called = functions.intersection([*_CALL.findall(text), *_EXEC.findall(text)])
    return Dependencies(
        outline.reads,
        outline.creates,
        outline.writes,
        temporaries=outline.temporaries,
        uses=tuple(map(function, sorted(called))),
        provides=tuple(map(function, outline.functions)),
    )


def _scripts(files: Sequence[Path], inventory: Inventory, default_dialect: str | None) -> Iterator[SqlScript]:
    """Each file that can be read. The others are reported to `inventory`."""
    own_dialects = _own_dialects(inventory)
    dialects = {path: own_dialects.get(path, default_dialect) for path in files}
    usable = set(filter(inventory.has_dialect, {default_dialect, *dialects.values()}))
    targets = _targets(files, inventory)
    texts: list[tuple[str, str, str | None, str]] = []
    if inventory.piped_sql is not None:
        texts.append((PIPED, inventory.piped_sql, default_dialect, "result"))
    for path in sorted(dialects):
        file = inventory.shown(path)
        try:
            text = read_text(path, limit_mb=SQL_LIMIT_MB, shown_as=file)
        except LineageError as error:
            inventory.diagnostics.append(Diagnostic("error", "unreadable-file", str(error), file))
        else:
            texts.append((file, text, dialects[path], targets[path]))
    variables = inventory.settings.vars
    secrets = tuple(str(value) for name, value in _leaves(variables) if is_secret_name(name))
    ciphers = ciphers_in(text for _, text, _, _ in texts)
    for file, text, dialect, target in texts:
        quotes_text = dialect in usable and find_dialect(dialect).quoting.double_quotes_make_text
        named = with_names_for_placeholders(text, file, variables)
        filled = fill_template(named, variables, file, double_quotes_make_text=quotes_text)
        if isinstance(filled, Diagnostic):
            inventory.diagnostics.append(filled)
        elif dialect in usable:
            if filled.count("\n") != text.count("\n"):
                inventory.source_lines[file] = source_lines(text, filled)
            yield SqlScript(filled, dialect, file, target, secrets=secrets, ciphers=ciphers)


def _leaves(variables: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in variables.items():
        yield from _leaves(value) if isinstance(value, Mapping) else [(name, value)]


def _own_dialects(inventory: Inventory) -> dict[Path, str]:
    dialects: dict[Path, str] = {}
    for group in inventory.settings.sql or ():
        if group.dialect:
            dialects |= dict.fromkeys(inventory.matching("sql", group.files), group.dialect)
    return dialects


def _targets(files: Sequence[Path], inventory: Inventory) -> dict[Path, str]:
    """The name of each file's bare `SELECT`: the file's own, after its folders where two files share one."""
    targets: dict[Path, str] = {}
    unnamed = list(files)
    for folders in range(4):
        claims: dict[str, list[Path]] = {}
        for path in unnamed:
            parts = Path(inventory.shown(path)).with_suffix("").parts[-folders - 1 :]
            targets[path] = ".".join(parts)
            claims.setdefault(targets[path].lower(), []).append(path)
        unnamed = [path for paths in claims.values() if len(paths) > 1 for path in paths]
    return targets | {path: "_".join(Path(inventory.shown(path)).with_suffix("").parts) for path in unnamed}
