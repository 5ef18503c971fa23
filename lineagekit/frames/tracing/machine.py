"""Folders and secrets of the machine that are known by their values, however they reach a text."""

import os
import re
import tempfile
from collections.abc import Collection
from functools import lru_cache, partial
from pathlib import Path

from lineagekit.frames.tracing.dataflow.ambient import TEMPORARY, Variable

_SECRET_NAME = re.compile("CREDENTIAL|KEY|PASS|PEPPER|SALT|SECRET|TOKEN")
_SHORTEST_SECRET = 8


class Machine:
    def __init__(self, root: Path) -> None:
        self._folders = _folders(str(root), tempfile.gettempdir(), os.path.expanduser("~"))  # noqa: PTH111
        self._secrets = {
            os.environ[name]: Variable(name).label
            for name in sorted(filter(_SECRET_NAME.search, os.environ), reverse=True)
            if len(os.environ[name]) >= _SHORTEST_SECRET
        }

    def without(self, text: str, written: Collection[str] = ()) -> str:
        """`text` with a label for each of them, but for those that one of the `written` texts spells out."""
        for secret, label in self._secrets.items():
            if secret in text and not any(secret in other for other in written):
                text = text.replace(secret, label)
        for pattern, label in self._folders if os.sep in text else ():
            if not any(map(pattern.search, written)):
                text = pattern.sub(partial(_shown, label), text)
        return text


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
