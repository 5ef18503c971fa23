"""Folders and secrets of the machine that are known by their values, however they reach a text."""

import os
import re
import tempfile
from functools import lru_cache, partial
from pathlib import Path

from lineagekit.frames.tracing.dataflow.ambient import TEMPORARY, Variable
from lineagekit.frames.tracing.dataflow.findings import Findings
from lineagekit.model.secrets.text import is_key_variable
from lineagekit.model.wording import words

_SHORTEST_SECRET = 8
_PROJECT = "<project>"
_FINDS_THE_ROOT = words("__file__ absolute abspath cwd getcwd realpath resolve")
_FINDS_THE_HOME = words("expanduser home")
_GIVES_A_FOLDER = words("absolute abspath cwd dirname getcwd parent parents realpath resolve")
_GIVES_A_NAME = words("basename name parts rpartition rsplit split stem")


class Machine:
    def __init__(self, root: Path) -> None:
        self._folders = _folders(str(root), tempfile.gettempdir(), os.path.expanduser("~"))  # noqa: PTH111
        self._around = _around(str(root))
        self._name = _name_outside_paths(root)
        self._secrets = {
            os.environ[name]: Variable(name).label
            for name in sorted(filter(is_key_variable, os.environ), reverse=True)
            if len(os.environ[name]) >= _SHORTEST_SECRET
        }

    def may_be_in(self, text: str) -> bool:
        return self.may_name_the_project(text) or self.without(text, Findings()) != text

    def may_name_the_project(self, text: str) -> bool:
        return any(match["name"] for match in self._name.finditer(text))

    def without(self, text: str, found: Findings) -> str:
        """`text` with a label for each of them, but for those that the code which makes it spells out."""
        for secret, label in self._secrets.items():
            if secret in text and not any(secret in other for other in found.strings):
                text = text.replace(secret, label)
        used = _names_in(found)
        # The home folder may lie above the project, so only the code tells from which of them a path starts.
        is_from_the_root = used & _FINDS_THE_ROOT and not used & _FINDS_THE_HOME
        folders = self._around + self._folders if is_from_the_root else self._folders + self._around
        for pattern, label in folders if os.sep in text else ():
            if not any(map(pattern.search, found.strings)):
                text = pattern.sub(partial(_shown, label), text)
        return self.without_project_name(text, found)

    def without_project_name(self, text: str, found: Findings) -> str:
        """Each checkout may call the project's folder something else."""
        used = _names_in(found)
        if not (used & _FINDS_THE_ROOT and used & _GIVES_A_FOLDER and used & _GIVES_A_NAME):
            return text
        if any(map(self.may_name_the_project, found.strings)):
            return text
        return self._name.sub(lambda match: _PROJECT if match["name"] else match[0], text)


def _names_in(found: Findings) -> set[str]:
    """Those of the functions and attributes that make a value."""
    return {token.rpartition(".")[2] for token in found.tokens}


def _name_outside_paths(root: Path) -> re.Pattern[str]:
    """The root's own path is matched too, so that the name in it is passed over."""
    name = re.escape(root.name) or "(?!)"
    return re.compile(rf"{re.escape(str(root))}(?![\w.-])|(?<![^\W_])(?P<name>{name})(?![^\W_])")


def _shown(label: str, folder: re.Match[str]) -> str:
    if label:
        return label + folder["slash"]
    return "" if folder["slash"] else "."


@lru_cache(maxsize=16)
def _folders(root: str, temporary: str, home: str) -> list[tuple[re.Pattern[str], str]]:
    """A path in the project is shown from its root. A temporary folder's own name is made up too."""
    found = [(root, "", ""), (temporary, r"(?:[/\\][^/\\\s'\"]+)?", TEMPORARY), (home, "", "~")]
    return [
        (re.compile(rf"(?<![\w.]){re.escape(path)}(?![\w.-]){more}(?P<slash>[/\\]?)"), label)
        for folder, more, label in found
        for path in dict.fromkeys([folder, os.path.realpath(folder)])
        if Path(path).name
    ]


@lru_cache(maxsize=16)
def _around(root: str) -> list[tuple[re.Pattern[str], str]]:
    """The root and the folders above it, the nearest first, each with the way there from the root."""
    return [
        (
            re.compile(rf"(?<![\w.>~])(?<!:/){re.escape(str(folder))}(?![\w.-])(?P<slash>[/\\]?)"),
            "/".join([".."] * up),
        )
        for path in dict.fromkeys([Path(root), Path(root).resolve()])
        for up, folder in enumerate([path, *path.parents])
        if folder.name
    ]
