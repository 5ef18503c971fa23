"""Running the user's `dbt parse`, which needs no warehouse, so that it leaves no trace in the project."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from lineagekit.model.errors import LineageError
from lineagekit.model.secrets.sql import sql_without_secrets
from lineagekit.model.secrets.text import prose_without_secrets
from lineagekit.project.formats.dbt.manifest import Manifest, read_artifact
from lineagekit.project.formats.dbt.parse.folder import DbtFolder
from lineagekit.project.formats.dbt.parse.profile import PROFILES, Profile
from lineagekit.project.formats.dbt.parse.variables import OUR_SETTINGS, stand_ins
from lineagekit.sandbox.program import run_confined

MOST_MINUTES = 30
MOST_REFUSED_FILES = 10
_LONGEST_MESSAGE = 600
_FILE = re.compile(r"[\w./\\-]+\.(?:sql|py|ya?ml)\b")
_MISSING_ADAPTER = re.compile(r"Could not find adapter type (\w+)")
_NOISE = re.compile(r"^\d\d:\d\d:\d\d\s+|Encountered an error:|^\s*\d+\s*\|.*|^-+$", re.MULTILINE)
_EMPTY_MODELS = {".sql": "select 1", ".py": "def model(dbt, session):\n    return None\n"}


@dataclass
class Parsed:
    manifest: Manifest
    refused: dict[str, str] = field(default_factory=dict)
    """The files that dbt refused, from the project's folder, each with what it said."""


def find_dbt() -> str | None:
    """The one on the path, else the one that our extra installed."""
    return shutil.which("dbt") or shutil.which("dbt", path=str(Path(sys.executable).parent))


def parse(dbt: str, folder: DbtFolder, profile: Profile) -> Parsed:
    """dbt stops at the first bad file. So it parses a copy without that one, to give the others' lineage."""
    with TemporaryDirectory(prefix="lineagekit-") as name:
        scratch = Path(name).resolve()
        variables = OUR_SETTINGS | stand_ins(_files_with_variables(folder, profile))
        project, refused = folder.path, dict[str, str]()
        while said := _run(_command(dbt, project, folder, profile, scratch), project, scratch, variables):
            said = said.replace(f"{project}/", "")
            file = _file_to_blame(said, folder)
            if file is None or file in refused or len(refused) == MOST_REFUSED_FILES:
                raise LineageError(_failure(next(iter(refused.values()), said), folder))
            refused[file] = said
            project = _without(file, folder, scratch / "project")
        manifest = read_artifact(Manifest, scratch / "target/manifest.json", "dbt's manifest", "dbt parse")
        return Parsed(manifest, refused)


def _files_with_variables(folder: DbtFolder, profile: Profile) -> list[Path]:
    files = [file for each in (folder, *folder.packages.values()) for file in each.code_files()]
    beside = [profile.file, folder.path / "packages.yml"]
    return [*files, *(file for file in beside if file and file.is_file())]


def _command(dbt: str, project: Path, folder: DbtFolder, profile: Profile, scratch: Path) -> list[str]:
    if profile.file is None:
        (scratch / PROFILES).write_text(yaml.safe_dump(profile.as_file), encoding="utf-8")
    options = {
        "--project-dir": project,
        "--profiles-dir": profile.file.parent if profile.file else scratch,
        "--profile": profile.name,
        "--target": profile.target,
        "--target-path": scratch / "target",
        "--log-path": scratch / "logs",
        "--vars": json.dumps(dict(folder.given_vars), default=str),
    }
    return [
        dbt,
        "parse",
        "--quiet",
        "--no-version-check",
        *(f"{name}={value}" for name, value in options.items()),
    ]


def _run(command: list[str], project: Path, scratch: Path, variables: dict[str, str]) -> str | None:
    """What dbt said, if it failed."""
    try:
        done = run_confined(command, scratch, variables, cwd=project, seconds=MOST_MINUTES * 60)
    except subprocess.TimeoutExpired as error:
        raise LineageError(
            f"`dbt parse` took over {MOST_MINUTES} minutes. Run it yourself, and its manifest will be read."
        ) from error
    if done.returncode == 0:
        return None
    said = done.stdout.partition("Traceback (most recent call last)")[0].strip() or done.stdout.strip()[-200:]
    said = prose_without_secrets(sql_without_secrets(_NOISE.sub("", said)))
    return " ".join(said.split())[:_LONGEST_MESSAGE].rstrip(".") or f"exit code {done.returncode}"


def _failure(said: str, folder: DbtFolder) -> str:
    if adapter := _MISSING_ADAPTER.search(said):
        return (
            f"dbt has no adapter for {adapter[1]}. Run `pip install dbt-{adapter[1]}` where dbt is installed."
        )
    if "dbt deps" in said:
        return f"The packages of `{folder.name}` are not installed. Run `dbt deps` in its folder."
    return f"`dbt parse` failed: {said}. Correct that, so that `dbt parse` passes."


def _file_to_blame(said: str, folder: DbtFolder) -> str | None:
    """dbt names a file from the project's folder or, if it is not YAML at all, from the models' folder."""
    folders = folder.folders()
    for name in _FILE.findall(said):
        for start in (folder.path, *folders):
            path: Path = start / name
            if path.is_file() and any(map(path.is_relative_to, folders)) and ".." not in path.parts:
                return path.relative_to(folder.path).as_posix()
    return None


def _without(file: str, folder: DbtFolder, copy: Path) -> Path:
    """A model stays, with no code, so that its readers still find it."""
    if not copy.exists():
        copy.mkdir()
        for entry in folder.path.iterdir():
            (copy / entry.name).symlink_to(entry, entry.is_dir())
    top = Path(file).parts[0]
    if (copy / top).is_symlink():
        (copy / top).unlink()
        shutil.copytree(
            folder.path / top, copy / top, copy_function=shutil.copyfile, ignore_dangling_symlinks=True
        )
    is_model = any(map((folder.path / file).is_relative_to, folder.folders("model")))
    (copy / file).write_text(_EMPTY_MODELS.get(Path(file).suffix, "") if is_model else "", encoding="utf-8")
    return copy
