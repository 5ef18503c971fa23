"""The options that the text of a plan prints by name, as in `descending: [true], keep_strategy: Last`."""

import re
from typing import Any

_SETTING = re.compile(r"\b([a-z_]{1,40}): (\[[a-z, ]*\]|-?\w+)")
_NUMBER = re.compile(r"-?[0-9]{1,20}")
_WORDS = {"true": True, "false": False}
_NAMES = {"keep_strategy": "keep"}


def settings_in(text: str) -> dict[str, Any]:
    return {_NAMES.get(name, name): _value(value) for name, value in _SETTING.findall(text)}


def _value(text: str) -> Any:
    if text.startswith("["):
        return [_value(item) for item in text[1:-1].split(", ")]
    return int(text) if _NUMBER.fullmatch(text) else _WORDS.get(text, text.lower())
