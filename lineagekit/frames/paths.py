"""One name for the files of a scan. A plan holds them as a list, with no trace of the glob or folder."""

import posixpath
import re
from collections.abc import Collection, Sequence
from os.path import commonprefix

from lineagekit.model.names import without_secrets


def common_path(paths: Sequence[str], columns: Collection[str], *, has_more: bool = False) -> str:
    """The file, the hive folder, or the narrowest glob. With `has_more`, `paths` is only the first."""
    cleaned = dict.fromkeys(without_secrets(path).replace("\\", "/") for path in paths)
    split = [path.split("/") for path in cleaned]
    first = split[0]
    for depth, folder in enumerate(first[:-1]):
        differs = has_more or any(path[: depth + 1] != first[: depth + 1] for path in split)
        if "=" in folder and (differs or folder.partition("=")[0] in columns):
            if all(path[:depth] == first[:depth] for path in split):
                return "/".join(first[:depth]) or "."
            break
    if has_more:
        return "/".join([*first[:-1], "*" + posixpath.splitext(first[-1])[1]])
    if len({len(path) for path in split}) == 1:
        return "/".join(_glob(names) for names in zip(*split, strict=True))
    return "/".join([*commonprefix([path[:-1] for path in split]), "**", _glob([path[-1] for path in split])])


def _glob(names: Sequence[str]) -> str:
    """`orders_*.csv` for `orders_01.csv` and `orders_02.csv`: whole words are kept, so more files fit."""
    if len(set(names)) == 1:
        return names[0]
    start = re.sub(r"\d+$|[^\W\d_]+$", "", commonprefix(list(names)), count=1)
    if all(name[len(stem := commonprefix(list(names))) :][:1].isdigit() for name in names):
        start = stem.rstrip("0123456789")
    end = commonprefix([name[len(start) :][::-1] for name in names])[::-1]
    return f"{start}*{re.sub(r'^[^._-]*', '', end)}"
