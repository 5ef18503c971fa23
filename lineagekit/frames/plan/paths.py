"""One name for the files of a scan. A plan holds them as a list, with no trace of the glob or folder."""

import posixpath
import re
from collections.abc import Sequence

from lineagekit.frames.plan.nodes import Source
from lineagekit.model.names import without_secrets

_WORD = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)


def path_of(source: Source) -> str | None:
    """The file, the hive folder, or the narrowest glob that has all the files of a scan."""
    if not source.files:
        return None
    cleaned = dict.fromkeys(without_secrets(path).replace("\\", "/") for path in source.files)
    paths = [path.split("/") for path in cleaned]
    has_more = source.file_count > len(source.files)
    *folders, file = paths[0]
    shared = _shared_start([path[:-1] for path in paths])
    for depth, folder in enumerate(folders[: len(shared) + 1]):
        key, is_partition, _ = folder.partition("=")
        if is_partition and (has_more or depth == len(shared) or key in source.schema):
            return "/".join(folders[:depth]) or "."
    if has_more:
        return "/".join([*folders, "*" + posixpath.splitext(file)[1]])
    if len({len(path) for path in paths}) == 1:
        return "/".join(_glob(names) for names in zip(*paths, strict=True))
    return "/".join([*shared, "**", _glob([path[-1] for path in paths])])


def _glob(names: Sequence[str]) -> str:
    """`orders_*.csv` for `orders_01.csv` and `orders_02.csv`. It keeps whole words, so more files fit."""
    if len(set(names)) == 1:
        return names[0]
    words = [_WORD.findall(name) for name in names]
    start = _shared_start(words)
    end = _shared_start([name[len(start) :][::-1] for name in words])
    return "".join([*start, "*", *reversed(end)])


def _shared_start(lists: Sequence[list[str]]) -> list[str]:
    first, last = min(lists), max(lists)
    return first[: next((n for n, part in enumerate(first) if part != last[n]), len(first))]
