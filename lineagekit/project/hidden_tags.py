"""Whether a build may have missed that some data is personal."""

import re
from contextlib import suppress
from pathlib import Path

from lineagekit.analysis.unread import what_is_unread
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.project.build import Build
from lineagekit.project.discovery import project_inventory
from lineagekit.project.formats.dbt.manifest import ARTIFACT_LIMIT_MB
from lineagekit.project.formats.dbt.parse.folder import folder_around
from lineagekit.project.settings import SETTINGS_FILE

_FORMATS_WITH_TAGS = ("contracts", "python", "dbt")
_PII = re.compile(r"\bpii", re.IGNORECASE)


def may_hide_pii(build: Build) -> bool:
    """True if a tag or an edge may lie in what was not read, and the project has such a tag at all."""
    if build.inventory is None:
        return False
    has_ignored_contract = any(found.code == "duplicate-contract" for found in build.graph.diagnostics)
    has_gap = has_ignored_contract or what_is_unread(build.graph.to_document()).hides_files
    if build.inventory.whole and not has_gap:
        return False
    whole = project_inventory(build.root)
    may_tag = [path for name in _FORMATS_WITH_TAGS for path in whole.files[name]]
    for folder in filter(None, (folder_around(path, {}) for path in whole.files["dbt"])):
        may_tag += (path for each in (folder, *folder.packages.values()) for path in each.code_files())
    return any(
        map(_mentions_pii, {build.root / SETTINGS_FILE, *may_tag, *build.inventory.files["contracts"]})
    )


def _mentions_pii(path: Path) -> bool:
    with suppress(LineageError):
        return bool(_PII.search(read_text(path, limit_mb=ARTIFACT_LIMIT_MB)))
    return path.is_file()
