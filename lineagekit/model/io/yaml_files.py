"""The one reader of users' YAML and JSON files.

Values are what JSON has, read by the rules of YAML 1.2: `NO` is Norway and not false, and a date, a
time of day and `007` stay text. Keys are always text.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.model.io.pasting import (
    NO_BREAK_SPACE,
    lines_at,
    paste_mistake,
    with_plain_spaces,
    without_fence,
)

SIZE_LIMIT_MB = 64
NESTING_LIMIT = 100
REPEATED_VALUES_LIMIT = 1_000_000

_TOO_DEEP = f"it is nested over {NESTING_LIMIT} levels deep. Flatten it."
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS: dict[str, Any] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,400}(_[0-9]{3})*)")
_FLOAT = re.compile(r"[-+]?((0|[1-9][0-9]*)\.[0-9]*|\.[0-9]+|[1-9][0-9]*(?=[eE]))([eE][-+]?[0-9]{1,3})?")
_LINE_OPENING = re.compile(r"^[ \xa0]*+(?:-[ \xa0]++)*+(?:[^\s:#]++[ \xa0]*+:[ \xa0]++)?", re.MULTILINE)
"""The indentation, the dashes and the key of a line, in which a no-break space stands for a plain one."""
_STANDARD_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|timestamp)")


class YamlMap(dict[str, Any]):
    """A mapping that remembers the line of each key, and how its numbers were spelt (`version: 1.10`)."""

    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[str, int] = {}
        self.spellings: dict[str, str] = {}


def line_of(mapping: object, key: str | None = None) -> int | None:
    """The line of `key`, else of the mapping's first key; None unless it was read from YAML."""
    if not isinstance(mapping, YamlMap):
        return None
    return mapping.lines.get(key or "") or min(mapping.lines.values(), default=None)


def read_yaml(path: Path, shown_as: str | None = None) -> Any:
    """The value in a YAML or JSON file; None if it is empty. Messages call the file `shown_as`."""
    name = shown_as or str(path)
    text = read_text(path, limit_mb=SIZE_LIMIT_MB, shown_as=name)
    return _parse_json(text, name) if path.suffix.lower() == ".json" else parse_yaml(text, name)


def parse_yaml(text: str, name: str) -> Any:
    """The value in YAML text, which came from `name`."""
    text = as_typed_plainly(text)
    try:
        return _Assembler(name).assemble(yaml.parse(text, Loader=LOADER))
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in (error.problem or ""):
            raise LineageError(f"{name}: {_TOO_DEEP}") from error
        line = error.problem_mark.line if error.problem_mark else 0
        cure = _cure(lines_at(text, line + 1))
        raise LineageError(f"{name}:{line + 1}: not valid YAML: {error.problem}. {cure}") from error
    except yaml.reader.ReaderError as error:
        cure = paste_mistake(text) or "Save it as plain UTF-8 text."
        raise LineageError(f"{name} holds a control character. {cure}") from error


def as_typed_plainly(text: str) -> str:
    """YAML without what pasting adds, on the same lines.

    YAML takes a no-break space for a letter, so one in the indentation would quietly make another key.
    """
    text = without_fence(text)
    if NO_BREAK_SPACE not in text:
        return text
    spaced = _LINE_OPENING.sub(lambda found: found[0].replace(NO_BREAK_SPACE, " "), text)
    if not _is_yaml(spaced):
        return text
    characters = list(spaced)
    for token in yaml.scan(spaced, Loader=LOADER):
        # The lines of a quoted or a block scalar are a value.
        if isinstance(token, yaml.ScalarToken) and token.style:
            written = slice(token.start_mark.index, token.end_mark.index)
            characters[written] = text[written]
    with_values = "".join(characters)
    return with_values if _is_yaml(with_values) else spaced


def _is_yaml(text: str) -> bool:
    try:
        return all(yaml.parse(text, Loader=LOADER))
    except yaml.YAMLError:
        return False


def _cure(lines: str) -> str:
    if mistake := paste_mistake(lines):
        return mistake
    if "\t" in lines.rpartition("\n")[2]:
        return "Indent with spaces, not tabs."
    if NO_BREAK_SPACE in lines:
        return "It has a no-break space here or on the line before. Type a plain space in its place."
    return "Check the indentation and the quotes."


def yaml_text(value: Any) -> str:
    """Plain values as YAML that reads back the same here, and under the rules of YAML 1.1."""
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


# YAML 1.1 takes `1e3` for text and 1.2 for a number, so as text it needs quotes.
_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(f"(?:{_FLOAT.pattern})$"), list("-+.0123456789")
)


@dataclass(slots=True)
class _Value:
    """A value with its count of values and its depth, as they would be with every alias written out."""

    content: Any
    size: int = 1
    depth: int = 0
    spelling: str | None = None
    anchor: str | None = None
    key: str | None = None
    """In an unfinished mapping, the key that waits for its value."""


class _Assembler:
    """Builds values from the parser's events, so that limits apply before anything large exists."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._line = 1
        self._anchors: dict[str, _Value] = {}
        self._repeated = 0
        self._open = [_Value([])]

    def assemble(self, events: Iterable[Any]) -> Any:
        for event in events:
            self._take(event)
        documents = [document for document in self._open[0].content if document is not None]
        if len(documents) > 1:
            raise LineageError(f"{self._name} holds several documents (`---`). Give each its own file.")
        return documents[0] if documents else None

    def _take(self, event: Any) -> None:
        self._line = event.start_mark.line + 1
        if (tag := getattr(event, "tag", None)) and not _STANDARD_TAG.fullmatch(tag):
            raise self._refusal(f"the tag `{tag}` is not plain data. Remove it, or quote the value.")
        if isinstance(event, yaml.ScalarEvent):
            self._add(_Value(_scalar(event), spelling=event.value, anchor=event.anchor))
        elif isinstance(event, yaml.CollectionStartEvent):
            content = YamlMap() if isinstance(event, yaml.MappingStartEvent) else []
            self._open.append(_Value(content, anchor=event.anchor))
            self._check_depth(0)
        elif isinstance(event, yaml.CollectionEndEvent):
            self._add(self._open.pop())
        elif isinstance(event, yaml.AliasEvent):
            self._add(self._aliased(str(event.anchor)))

    def _aliased(self, anchor: str) -> _Value:
        if anchor not in self._anchors:
            raise self._refusal(f"`*{anchor}` refers to no finished `&{anchor}`. Define it, or quote it.")
        value = self._anchors[anchor]
        self._repeated += value.size
        if self._repeated > REPEATED_VALUES_LIMIT:
            raise self._refusal(f"aliases repeat over {REPEATED_VALUES_LIMIT:,} values. Use fewer of them.")
        self._check_depth(value.depth)
        return value

    def _check_depth(self, below: int) -> None:
        if len(self._open) + below > NESTING_LIMIT + 1:
            raise self._refusal(_TOO_DEEP)

    def _add(self, value: _Value) -> None:
        if value.anchor:
            self._anchors[value.anchor] = value
        parent = self._open[-1]
        parent.size += value.size
        parent.depth = max(parent.depth, value.depth + 1)
        if isinstance(parent.content, list):
            parent.content.append(value.content)
        elif parent.key is None:
            parent.key = self._key(parent.content, value)
        else:
            self._set(parent.content, parent.key, value)
            parent.key = None

    def _key(self, mapping: YamlMap, value: _Value) -> str:
        if value.spelling is None:
            raise self._refusal("a key must be text. Put quotes around a value that starts with `{{`.")
        if value.spelling in mapping.lines:
            first = mapping.lines[value.spelling]
            raise self._refusal(f"`{value.spelling}` is given twice (first on line {first}). Keep one.")
        mapping.lines[value.spelling] = self._line
        return value.spelling

    def _set(self, mapping: YamlMap, key: str, value: _Value) -> None:
        if key != "<<":
            mapping[key] = value.content
            if value.spelling and isinstance(value.content, float):
                mapping.spellings[key] = value.spelling
            return
        for merged in value.content if isinstance(value.content, list) else [value.content]:
            if not isinstance(merged, dict):
                raise self._refusal("`<<` merges mappings only. Point it at one.")
            mapping.update({name: item for name, item in merged.items() if name not in mapping})

    def _refusal(self, message: str) -> LineageError:
        return LineageError(f"{self._name}:{self._line}: {message}")


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.style or (event.tag or "").endswith(":str"):
        return text
    # As in `[a, b]`, where the space is a no-break space.
    text = text.strip(NO_BREAK_SPACE) or text
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else text


def _parse_json(text: str, name: str) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, item in pairs:
            if key in mapping:
                raise LineageError(f"{name}: `{key}` is given twice. Keep one.")
            mapping[key] = item
        return mapping

    too_deep = LineageError(f"{name}: {_TOO_DEEP}")
    text = with_plain_spaces(without_fence(text))
    try:
        value = json.loads(text, object_pairs_hook=without_repeats) if text.strip() else None
    except json.JSONDecodeError as error:
        raise LineageError(f"{name}:{error.lineno}: not valid JSON: {error.msg}. Correct it.") from error
    except ValueError as error:
        raise LineageError(f"{name}: a number has too many digits. Quote it.") from error
    except RecursionError as error:
        raise too_deep from error
    if is_too_deep(value):
        raise too_deep
    return value


def is_too_deep(value: Any) -> bool:
    """Whether lists and mappings are nested past the limit, or hold themselves."""
    level = [value]
    for _ in range(NESTING_LIMIT + 1):
        inner = (item.values() if isinstance(item, dict) else item for item in level if _is_nested(item))
        level = list({id(item): item for items in inner for item in items}.values())
    return bool(level)


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict | list | tuple)
