"""Reading the mappings of a contract file, so that every mistake is told with its line and key."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, time
from difflib import SequenceMatcher
from math import isfinite
from typing import Any

from lineagekit.model.diagnostics import did_you_mean, place
from lineagekit.model.io.pasting import as_keyword
from lineagekit.model.io.yaml_files import YamlMap, line_of
from lineagekit.model.secrets.text import HIDDEN, is_secret_name
from lineagekit.quality.errors import CheckDefinitionError

_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True, slots=True)
class Section:
    """One mapping of a contract. A key whose value is null counts as absent."""

    values: Mapping[str, Any]
    file: str | None = None
    path: str = ""

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def get(self, key: str) -> Any:
        return _without_dates(self.values.get(key))

    def line(self, key: str | None = None) -> int | None:
        return line_of(self.values, key)

    def place(self, key: str | None = None) -> str:
        return place(self.file, self.line(key)) or "contract"

    def where(self, key: str | None = None) -> str:
        path = self.path_to(key)
        return f"{self.place(key)}: {path}" if path else self.place(key)

    def refusal(self, message: str, key: str | None = None) -> CheckDefinitionError:
        return CheckDefinitionError(f"{self.where(key)}: {message}")

    def text(self, key: str) -> str | None:
        value = self.get(key)
        if isinstance(value, list | dict):
            raise self.refusal("this must be text. Put quotes around it.", key)
        if isinstance(self.values, YamlMap) and key in self.values.spellings:
            return self.values.spellings[key]
        return None if value is None else str(value).strip()

    def needed_text(self, key: str) -> str:
        if text := self.text(key):
            return text
        near = [other for other in self.values if _is_slip(str(other), key)]
        cure = f"Is `{near[0]}` a misspelling of it?" if near else "Add it."
        raise self.refusal(f"`{key}` is missing. {cure}")

    def choice(self, key: str, known: Collection[str]) -> str | None:
        """The one of `known` that the value is, in any case."""
        text = self.text(key)
        spelt = {name.lower(): name for name in known}
        if text is not None and as_keyword(text) not in spelt:
            raise self.refusal(f"`{text}` is not known.{hint(text, known)}", key)
        return None if text is None else spelt[as_keyword(text)]

    def flag(self, key: str, default: bool = False) -> bool:
        text = self.text(key)
        if text is not None and as_keyword(text) not in _FLAGS:
            raise self.refusal(f"`{text}` must be true or false.", key)
        return default if text is None else _FLAGS[as_keyword(text)]

    def number(self, key: str) -> int | float | None:
        value = as_number(self.get(key))
        if value is not None and not is_number(value):
            shown = HIDDEN if is_secret_name(self.text("name") or self.path) else value
            raise self.refusal(f"`{shown}` must be a number, such as 1234.5.", key)
        return value  # type: ignore[no-any-return]

    def items(self, key: str) -> list[Any]:
        """The values of a list; a lone value counts as a list of one."""
        value = self.get(key)
        return [] if value is None else value if isinstance(value, list) else [value]

    def texts(self, key: str) -> tuple[str, ...]:
        if any(isinstance(item, list | dict) for item in self.items(key)):
            raise self.refusal("this must be a list of names, such as [a, b].", key)
        return tuple(str(item) for item in self.items(key) if item is not None)

    def section(self, key: str) -> "Section":
        value = self.values.get(key)
        if value is not None and not isinstance(value, Mapping):
            raise self.refusal("this must be a mapping of keys to values.", key)
        return Section(value or {}, self.file, self.path_to(key))

    def sections(self, key: str) -> list["Section"]:
        value = self.values.get(key) or []
        if not isinstance(value, list | tuple) or not all(isinstance(v, Mapping | None) for v in value):
            raise self.refusal("this must be a list of mappings, each starting with `- `.", key)
        path = self.path_to(key)
        return [Section(item, self.file, f"{path}[{n}]") for n, item in enumerate(value) if item is not None]

    def allow_only(self, known: Collection[str]) -> None:
        for key in map(str, self.values):
            if key not in known:
                raise self.refusal(f"`{key}` is not a key here.{hint(key, known)}", key)

    def refuse_slips(self, guarding: Collection[str]) -> None:
        """Unknown keys are kept, but a slip of the pen must not silently switch a guarantee off."""
        for key in (str(key) for key in self.values if key not in guarding):
            for meant in guarding:
                if meant not in self.values and _is_slip(key, meant):
                    raise self.refusal(f"`{key}` is not a key of ODCS. Did you mean `{meant}`?", key)

    def path_to(self, key: str | None) -> str:
        return ".".join(filter(None, [self.path, key]))


def hint(word: str, known: Collection[str]) -> str:
    return did_you_mean(word, known) or f" Use one of: {', '.join(known)}."


def as_number(value: Any) -> Any:
    """A number in quotes as that number; anything else as it is."""
    found = re.fullmatch(r"-?[0-9]{1,40}(\.[0-9]+)?", value) if isinstance(value, str) else None
    return value if not found else float(value) if found[1] else int(value)


def is_number(value: object) -> bool:
    return (isinstance(value, int) and not isinstance(value, bool)) or (
        isinstance(value, float) and isfinite(value)
    )


def _is_slip(key: str, meant: str) -> bool:
    key, meant = key.lower().replace("_", ""), meant.lower()
    if abs(len(key) - len(meant)) > 1 or key[:1] != meant[:1]:
        return False
    return sorted(key) == sorted(meant) or SequenceMatcher(None, key, meant).ratio() > 0.85


def _without_dates(value: Any) -> Any:
    """A contract given as a dict may hold what another YAML reader made of `2024-01-31`."""
    if isinstance(value, list | tuple):
        return [_without_dates(item) for item in value]
    return value.isoformat() if isinstance(value, date | time) else value
