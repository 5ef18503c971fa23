"""`lineagekit.schemas.yaml`, which each kind of pull adds to."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.model.io.yaml_comments import with_comments_of
from lineagekit.model.io.yaml_files import SIZE_LIMIT_MB, read_yaml, yaml_text
from lineagekit.model.types import DataType
from lineagekit.types.text import parse_pulled_type, type_text

_HEADER = "# The columns of this project's sources. `lineagekit pull` rewrites those it finds.\n"
_UNKNOWN_TYPES = (None, "any", "null")


class PulledFile:
    """What the file at `path` holds, if it is there."""

    def __init__(self, path: Path) -> None:
        self.path = path
        held = (read_yaml(path) if path.exists() else None) or {}
        if not isinstance(held, dict) or not all(isinstance(table, dict | list) for table in held.values()):
            raise LineageError(
                f"{path} is not a file of schemas, so it is left as it is. Choose another with --out."
            )
        self._held: dict[str, Any] = json.loads(json.dumps(held))
        self._text = read_text(path, limit_mb=SIZE_LIMIT_MB) if path.exists() else ""

    def holds(self, key: str, columns: Mapping[str, str | None]) -> bool:
        held = self._held.get(key)
        return isinstance(held, dict) and list(held.items()) == list(
            self._with_known_types(key, columns).items()
        )

    def text_with(self, schemas: Mapping[str, Mapping[str, str | None]]) -> str:
        """The file's text with `schemas` in it. Datasets that were not pulled this time stay."""
        pulled = {key: self._with_known_types(key, columns) for key, columns in schemas.items()}
        merged = dict(sorted({**self._held, **pulled}.items()))
        if self.path.suffix.lower() == ".json":
            return _json_text(merged)
        return _HEADER + with_comments_of(self._text.replace(_HEADER, ""), yaml_text(merged))

    def _with_known_types(self, key: str, columns: Mapping[str, str | None]) -> dict[str, str | None]:
        """A column whose type was not found this time keeps the one that it had."""
        held = self._held.get(key)
        known = held if isinstance(held, dict) else {}
        return {
            name: (known.get(name) or type_) if type_ in _UNKNOWN_TYPES else type_
            for name, type_ in columns.items()
        }


def was_pulled(path: Path) -> bool:
    """Whether `pull` wrote this file of schemas. JSON has no comment to say so, so its layout tells."""
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        return False
    text = read_text(path, limit_mb=SIZE_LIMIT_MB)
    if suffix != ".json":
        return _HEADER in text
    held = read_yaml(path)
    return isinstance(held, dict) and text == _json_text(dict(sorted(held.items())))


def _json_text(schemas: Mapping[str, Any]) -> str:
    return json.dumps(schemas, indent=2, ensure_ascii=False) + "\n"


def stored_columns(types: Mapping[str, DataType]) -> dict[str, str | None]:
    """Columns as the file holds them. An error's text is to follow the dataset's name."""
    if not types:
        raise LineageError("It has no columns.")
    if "<<" in types:
        raise LineageError("YAML cannot hold a column that is called `<<`. List its columns in a JSON file.")
    return {name: _spelt(_without_values(type_)) for name, type_ in types.items()}


def _without_values(type_: DataType) -> DataType:
    if type_.family == "enum":
        return DataType("enum")
    if type_.family == "other":
        # Its native spelling may hold an enum, whose members are in quotes.
        return replace(type_, names=tuple(re.sub(r"(?s)[(<].*['\"].*", "", name) for name in type_.names))
    return replace(type_, items=tuple(map(_without_values, type_.items)))


def _spelt(type_: DataType) -> str | None:
    """None, which says that the type is not known, where no text would read back as `type_`."""
    text = type_text(type_)
    return text if parse_pulled_type(text) == type_ else None
