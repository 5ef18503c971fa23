"""Where a page finds the project's files: by a relative path, or in the repository on the web."""

import os
import posixpath
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from urllib.parse import quote, urlsplit, urlunsplit

Address = Callable[[str, str], str | None]
"""From a file of the project and the folder of a page, such as `datasets/`, the file's URL if it has one."""

# dbt makes these, and they are not committed.
_MADE = re.compile(r"(^|/)(dbt_packages|dbt_modules|target)/")
_WHOLE_REPOSITORIES = {
    "github.com": (re.compile(r"/[^/]+/[^/]+"), "blob/HEAD"),
    "gitlab.com": (re.compile(r"(?!.*/(-|blob|tree)/)/.+"), "-/blob/HEAD"),
}


def no_address(file: str, page_folder: str) -> None:
    return None


def source_addresses(root: Path, folder: Path, url: str | None) -> Address:
    """For the project in `root`, whose docs are in `folder`."""
    root, folder = root.resolve(), folder.resolve()
    top = next((parent for parent in (root, *root.parents) if (parent / ".git").exists()), root)
    # From any other folder, the way to the project would spell out this machine's folders.
    if not url and not folder.is_relative_to(top):
        return no_address
    web = url and urlsplit(_folder_url(url, root.relative_to(top).as_posix()))

    @cache
    def address(file: str, page_folder: str) -> str | None:
        path = Path(os.path.normpath(root / file))
        if _MADE.search(file) or not path.is_relative_to(top) or not os.path.isfile(path):  # noqa: PTH113  It takes a name of any length.
            return None
        if web:
            return urlunsplit(web._replace(path=posixpath.normpath(f"{web.path}/{_quoted(file)}")))
        return _quoted(Path(os.path.relpath(path, folder / page_folder)).as_posix())

    return address


def _quoted(path: str) -> str:
    return quote(path, errors="surrogateescape")


def _folder_url(url: str, project: str) -> str:
    """`url` is that of the project's folder, or of a whole repository on a host whose addresses are known."""
    url = quote(url.rstrip("/"), safe="/:%@+,=")
    parts = urlsplit(url)
    whole, files = _WHOLE_REPOSITORIES.get(parts.netloc.lower(), (None, ""))
    if whole and whole.fullmatch(parts.path):
        return f"{url.removesuffix('.git')}/{files}/{_quoted(project)}"
    return url
