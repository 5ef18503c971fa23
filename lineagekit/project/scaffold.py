"""A first `lineagekit.toml`, from what a folder holds."""

import glob
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lineagekit.export.templating import render
from lineagekit.model.errors import LineageError
from lineagekit.model.io.decoding import decoded
from lineagekit.model.io.files import write_text
from lineagekit.project.formats.python.discovery.scripts import python_that_uses_polars
from lineagekit.project.formats.schemas import EXPORT_HEADER
from lineagekit.project.inventory import DBT_PROJECT, files_under
from lineagekit.project.settings import SETTINGS_FILE
from lineagekit.sql.reader import check_dialect

_CONTRACT = re.compile(rb"^kind: *['\"]?DataContract|^schema:[ \t]*(#.*)?(\r?\n|[\[{])", re.MULTILINE)
_SCHEMA_EXPORT_OPENING = 4096


class Scaffold(NamedTuple):
    path: Path
    found: str
    """What the file lists, in words."""
    unfinished: int
    """How many scripts are commented out, because they need arguments."""


def write_settings(folder: Path, dialect: str | None) -> Scaffold:
    check_dialect(dialect)
    path = folder / SETTINGS_FILE
    if path.exists():
        raise LineageError(f"{path} exists already, and is left as it is. Edit it, or move it away first.")
    files = sorted(file for file in files_under(folder) if file.is_file())
    dbt = min((file.parent for file in files if file.name == DBT_PROJECT), default=None)
    outside_dbt = [file for file in files if dbt is None or not file.is_relative_to(dbt)]
    sql = [file for file in outside_dbt if file.suffix.lower() == ".sql"]
    python = python_that_uses_polars(folder)
    contracts = list(filter(_is_contract, files))
    schemas = list(filter(_is_schema_export, files))
    values = {
        "name": folder.resolve().name,
        "dialect": dialect,
        "sql": _patterns(sql, files, folder),
        "polars": _patterns(python.steps, files, folder),
        "contracts": _patterns(contracts, files, folder),
        "schemas": _patterns(schemas, files, folder),
        "dbt": dbt and dbt.relative_to(folder).as_posix(),
    }
    spelt = {key: value and _as_toml(value) for key, value in values.items()}
    scripts = [(_as_toml(" ".join([s.command, *s.required])), bool(s.required)) for s in python.scripts]
    write_text(path, render("lineagekit.toml.j2", scripts=scripts, **spelt))
    unfinished = [script for script in python.scripts if script.required]
    counts = {
        "SQL file": len(sql),
        "Polars file": len(python.steps),
        "script": len(python.scripts),
        "contract": len(contracts),
        "schema export": len(schemas),
        "dbt project": 1 if dbt else 0,
    }
    found = ", ".join(
        f"{count} {noun}s" if count > 1 else f"1 {noun}" for noun, count in counts.items() if count
    )
    return Scaffold(path, found, len(unfinished))


def _as_toml(value: object) -> str:
    """JSON spells strings and lists as TOML does."""
    return json.dumps(value, ensure_ascii=False)


def _is_contract(path: Path) -> bool:
    return path.suffix in (".yaml", ".yml") and bool(_CONTRACT.search(path.read_bytes()))


def _is_schema_export(path: Path) -> bool:
    if path.suffix.lower() not in (".csv", ".tsv"):
        return False
    with path.open("rb") as file:
        opening = file.read(_SCHEMA_EXPORT_OPENING)
    try:
        return bool(EXPORT_HEADER.search(decoded(opening, path.name)))
    except LineageError:
        return False


def _patterns(chosen: Sequence[Path], files: Sequence[Path], folder: Path) -> list[str]:
    """A glob for each top folder whose files of that kind are all chosen, else the files themselves."""

    def pattern_of(file: Path) -> str:
        top, *rest = file.relative_to(folder).parts
        return f"{glob.escape(top)}/**/*{file.suffix}" if rest else f"*{file.suffix}"

    others = set(files).difference(chosen)
    too_wide = {pattern_of(file) for file in others if file.name != "__init__.py"}
    own = {file: glob.escape(file.relative_to(folder).as_posix()) for file in chosen}
    return sorted({own[file] if pattern_of(file) in too_wide else pattern_of(file) for file in chosen})
