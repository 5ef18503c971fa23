"""Whether a manifest still matches the project's files.

A checkout renews the time of every file, so their text counts first.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from itertools import chain
from pathlib import Path

from lineagekit.model.errors import LineageError
from lineagekit.model.io.decoding import with_plain_line_ends
from lineagekit.model.io.files import read_text
from lineagekit.project.formats.dbt.manifest import Manifest, Node
from lineagekit.project.formats.dbt.parse.folder import FILE_LIMIT_MB, DbtFolder
from lineagekit.project.inventory import files_under

_NODE_SUFFIXES = {"model": (".sql", ".py"), "seed": (".csv",), "snapshot": (".sql",)}


@dataclass(frozen=True)
class Staleness:
    changed: list[Path]
    """The files that are new or gone, or whose text is not that in the manifest."""
    newer: list[Path]
    """Those, such as YAML, whose text is in no manifest, and which were saved after it."""

    def __bool__(self) -> bool:
        return bool(self.changed or self.newer)


def code_in(path: Path) -> str | None:
    """As a manifest holds it."""
    with suppress(LineageError):
        return read_text(path, limit_mb=FILE_LIMIT_MB).strip()
    return None


def staleness(manifest: Manifest, folder: DbtFolder) -> Staleness:
    if not any(path.is_dir() for path in folder.folders()):
        return Staleness([], [])  # The manifest has travelled without the models.
    code = _code_by_file(manifest, folder)
    changed = [path for path, pieces in code.items() if not _still_holds(path, pieces)]
    was_parsed = _ParsedFiles(folder.manifest_path)
    changed += (path for path in _new_nodes(folder, code) if not was_parsed.holds(path))
    others = [path for path in folder.code_files() if path not in code or path.suffix in (".yml", ".yaml")]
    written = folder.manifest_path.stat().st_mtime_ns
    is_older = cache(lambda path: path.exists() and path.stat().st_mtime_ns <= written)
    is_fresh_checkout = not any(map(is_older, code))
    newer = [path for path in others if not is_older(path) and not was_parsed.holds(path)]
    return Staleness(sorted(changed), [] if is_fresh_checkout and not was_parsed.is_known else sorted(newer))


def _code_by_file(manifest: Manifest, folder: DbtFolder) -> dict[Path, list[Node | str]]:
    """The model that each file is, or the macros and snapshots that it holds."""
    found: dict[Path, list[Node | str]] = {}
    for disabled in chain.from_iterable(manifest.disabled.values()):
        if package := folder.of_package(disabled.package_name):
            found.setdefault(package.path / disabled.original_file_path.replace("\\", "/"), [])
    for node in (*manifest.nodes.values(), *manifest.sources.values()):
        package = folder.of_package(node.package_name)
        if package and node.original_file_path and node.resource_type != "operation":
            found.setdefault(package.path / node.original_file_path.replace("\\", "/"), []).append(node)
    for macro in manifest.macros.values():
        if package := folder.of_package(macro.package_name):
            found.setdefault(package.path / macro.original_file_path.replace("\\", "/"), []).append(
                macro.macro_sql
            )
    return found


def _still_holds(path: Path, pieces: list[Node | str]) -> bool:
    if path.suffix not in (".sql", ".py"):
        return path.is_file()  # A seed is read from its file anyway.
    text = code_in(path)
    return text is not None and all(_has(piece, text) for piece in pieces)


def _has(piece: Node | str, text: str) -> bool:
    code = with_plain_line_ends(piece if isinstance(piece, str) else piece.raw_code).lstrip("\ufeff").strip()
    is_whole_file = isinstance(piece, Node) and piece.resource_type == "model"
    return code == text if is_whole_file and code else code in text


def _new_nodes(folder: DbtFolder, known: dict[Path, list[Node | str]]) -> Iterator[Path]:
    ignored = (code_in(folder.path / ".dbtignore") or "").split()
    for kind, suffixes in _NODE_SUFFIXES.items():
        for path in (path for start in folder.folders(kind) for path in files_under(start)):
            if path.suffix in suffixes and path not in known and path.stat().st_size:
                name = path.relative_to(folder.path)
                if not any(
                    part.match(rule.strip("/") or "*") for rule in ignored for part in (name, *name.parents)
                ):
                    yield path


class _ParsedFiles:
    """dbt keeps the hash of each file that it has parsed beside the manifest."""

    def __init__(self, manifest: Path) -> None:
        saved = manifest.with_name("partial_parse.msgpack")
        self.is_known = saved.is_file()
        self._saved = cache(lambda: saved.read_bytes() if self.is_known else b"")

    def holds(self, path: Path) -> bool:
        if not self.is_known or not path.is_file():
            return False
        content = path.read_bytes()
        return any(sha256(form).hexdigest().encode() in self._saved() for form in (content.strip(), content))
