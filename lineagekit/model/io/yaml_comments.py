"""Carrying a person's comments over to a YAML file that is written anew."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import yaml

from lineagekit.model.io.yaml_files import LOADER, YamlMap, as_typed_plainly, parse_yaml

_Path = tuple[str, ...]
_COMMENT = re.compile(r"(?<!\S)#.*")


def with_comments_of(old: str, new: str) -> str:
    """`new` with each comment of `old` at its key. Where the key is gone, it goes above the key's parent."""
    if "#" not in old:
        return new
    lines = new.splitlines()
    new_lines = {path: line for line, path in _keys(parse_yaml(new, ""))}
    above: dict[int, list[str]] = defaultdict(list)
    for path, comment, is_beside in _placed_comments(as_typed_plainly(old)):
        line = next(
            (new_lines[path[:size]] for size in range(len(path), 0, -1) if path[:size] in new_lines), None
        )
        # A long value may go on in the next line, and a comment would cut it off.
        if is_beside and path in new_lines and line and _is_whole(lines[line - 1]):
            lines[line - 1] += f"  {comment}"
        else:
            above[line or len(lines) + 1].append(comment)
    for line in sorted(above, reverse=True):
        indent = re.split(r"\S", "".join(lines[line - 1 : line]), maxsplit=1)[0]
        lines[line - 1 : line - 1] = [indent + comment for comment in above[line]]
    return "".join(f"{line}\n" for line in lines)


def _is_whole(line: str) -> bool:
    return line.endswith(":") or re.fullmatch(r"[^#'\"]*: \w+(?:\([^()]*\))?", line) is not None


def _placed_comments(text: str) -> Iterator[tuple[_Path, str, bool]]:
    """Each comment, after the path of its key, and whether it stands beside that key or above it."""
    keys = sorted(_keys(parse_yaml(text, "")))
    key_lines = [line for line, _ in keys]
    for number, (line, bare) in enumerate(
        zip(text.split("\n"), _without_values(text).split("\n"), strict=True), 1
    ):
        if found := _COMMENT.search(bare):
            is_beside = bool(bare[: found.start()].strip())
            position = bisect_right(key_lines, number) - is_beside
            yield keys[position][1] if 0 <= position < len(keys) else (), line[found.start() :], is_beside


def _without_values(text: str) -> str:
    """The same lines, in which a `#` can only start a comment."""
    characters = list(text)
    for token in yaml.scan(text, Loader=LOADER):
        if isinstance(token, yaml.ScalarToken):
            written = slice(token.start_mark.index, token.end_mark.index)
            characters[written] = text[written].replace("#", "_")
    return "".join(characters)


def _keys(value: Any, parent: _Path = ()) -> Iterator[tuple[int, _Path]]:
    if isinstance(value, YamlMap):
        for key, line in value.lines.items():
            yield line, (*parent, key)
            yield from _keys(value.get(key), (*parent, key))
