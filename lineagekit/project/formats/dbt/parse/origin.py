"""Choosing where a dbt project's manifest comes from."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lineagekit.model.diagnostics import Diagnostic, Severity
from lineagekit.model.errors import LineageError
from lineagekit.model.secrets.text import HIDDEN, is_secret_name
from lineagekit.project.formats.dbt.manifest import BuiltTables, LastRun, Manifest, read_artifact
from lineagekit.project.formats.dbt.parse.command import find_dbt, parse
from lineagekit.project.formats.dbt.parse.folder import DbtFolder, folder_around
from lineagekit.project.formats.dbt.parse.freshness import Staleness, staleness
from lineagekit.project.formats.dbt.parse.profile import made_up_profile, users_profile
from lineagekit.project.inventory import ALWAYS_PARSE, Inventory

_MOST_NAMED = 3


@dataclass
class Origin:
    manifest: Manifest
    folder: DbtFolder | None
    """None for a manifest with no project around it."""
    built: BuiltTables
    target: dict[str, Any]
    untrusted: set[Path] = field(default_factory=set)
    """The files whose code is not that in the manifest."""


def find_origin(path: Path, inventory: Inventory, dialect: str | None) -> Origin:
    """`path` names a project or a manifest."""
    folder = folder_around(path, _given_vars(inventory))
    if folder is None or not folder.is_named_by(path):
        return _saved(path, folder, inventory)
    saved, stale = None, Staleness([], [])
    if folder.manifest_path.exists() and not os.environ.get(ALWAYS_PARSE):
        try:
            saved = _saved(folder.manifest_path, folder, inventory)
        except LineageError:
            if find_dbt() is None:
                raise
    if saved and not (stale := staleness(saved.manifest, folder)):
        return saved
    try:
        return _parsed(
            folder, inventory, dialect or (saved.manifest.metadata.adapter_type if saved else None)
        )
    except LineageError as error:
        if saved is None:
            raise
        inventory.diagnostics.append(_outdated(stale, error, folder, inventory))
        saved.untrusted = set(stale.changed)
        return saved


def _given_vars(inventory: Inventory) -> dict[str, Any]:
    """They are passed on a command line, which other users of the machine can see."""
    return {
        name: HIDDEN if is_secret_name(name) else value for name, value in inventory.settings.vars.items()
    }


def _saved(path: Path, folder: DbtFolder | None, inventory: Inventory) -> Origin:
    manifest = read_artifact(Manifest, path, inventory.shown(path), "dbt parse")
    given = _arguments(path.with_name("run_results.json"), manifest)
    profile = None
    if folder:
        folder = DbtFolder(folder.path, {**folder.given_vars, **(given.get("vars") or {})})
        with suppress(LineageError):  # The manifest was made with another profile than this broken one.
            profile = users_profile(folder, given.get("target"))
    if profile is None or profile.output.get("type") != manifest.metadata.adapter_type:
        places = Counter(
            (node.database, node.schema_name) for node in manifest.nodes.values() if node.is_stored
        )
        database, schema = max(places, key=places.__getitem__, default=(None, None))
        adapter = manifest.metadata.adapter_type or ""
        profile = made_up_profile("default", adapter, database or "", schema, given.get("target"))
    return Origin(manifest, folder, _built_tables(path, inventory), profile.as_target)


def _arguments(path: Path, manifest: Manifest) -> dict[str, Any]:
    """Those of the command that wrote the manifest, such as `--vars`, if it has left them."""
    with suppress(LineageError):
        run = read_artifact(LastRun, path, path.name, "dbt compile")
        if run.metadata.invocation_id == manifest.metadata.invocation_id:
            return {
                name: value for name, value in run.args.items() if name != "vars" or isinstance(value, dict)
            }
    return {}


def _parsed(folder: DbtFolder, inventory: Inventory, dialect: str | None) -> Origin:
    dbt = find_dbt()
    if dbt is None:
        raise LineageError(
            "dbt is not on the path, and it is needed to parse the project. Install it with its adapter, "
            "as in `pip install 'lineagekit[dbt]' dbt-snowflake`."
        )
    profile, settings = users_profile(folder), inventory.settings
    if profile is None and dialect is None:
        raise LineageError(
            f"dbt has no profile `{folder.profile}` here, so the warehouse's kind is not known. Name it, "
            "as in `--dialect snowflake`, or set `dialect` in lineagekit.toml."
        )
    database = settings.database or folder.name
    profile = profile or made_up_profile(folder.profile, str(dialect), database, settings.default_schema)
    parsed = parse(dbt, folder, profile)
    for file, said in parsed.refused.items():
        message = f"dbt refuses this file, so it is not read: {said}. Correct it."
        inventory.diagnostics.append(
            Diagnostic("error", "dbt-refused", message, inventory.shown(folder.path / file))
        )
    # A source's columns do not depend on the project's files, as those of a model do.
    built = BuiltTables(nodes={}, sources=_built_tables(folder.manifest_path, inventory).sources)
    return Origin(
        parsed.manifest, folder, built, profile.as_target, {folder.path / file for file in parsed.refused}
    )


def _built_tables(manifest: Path, inventory: Inventory) -> BuiltTables:
    path = manifest.with_name("catalog.json")
    if path.exists():
        with inventory.reporting(path):
            return read_artifact(BuiltTables, path, inventory.shown(path), "dbt docs generate")
    return BuiltTables(nodes={})


def _outdated(stale: Staleness, error: LineageError, folder: DbtFolder, inventory: Inventory) -> Diagnostic:
    files = [inventory.shown(path) for path in stale.changed or stale.newer]
    more = f" and {len(files) - _MOST_NAMED} more" if len(files) > _MOST_NAMED else ""
    message = (
        f"The manifest is older than {', '.join(files[:_MOST_NAMED])}{more}. Run `dbt parse`, or let "
        f"lineagekit run it: {str(error).replace(f'{inventory.root}/', '')}"
    )
    severity: Severity = "error" if stale.changed else "warning"
    return Diagnostic(severity, "dbt-stale-manifest", message, inventory.shown(folder.manifest_path))
