"""The options that the text of a plan shows, for people to read."""

import re
from typing import Any

_SETTING = re.compile(r"\b([a-z_]{1,40})(?:: |=)(\[[a-z, ]*\]|-?\w+)")
_NUMBER = re.compile(r"-?[0-9]{1,20}")
_WORDS = {"true": True, "false": False}
_NAMES = {"keep_strategy": "keep"}
_IN_THE_NAME: dict[str, tuple[Any, ...]] = {
    "all": (False,), "all_ignore_nulls": (True,), "any": (False,), "any_ignore_nulls": (True,),
    "cast": (False, False), "strict_cast": (True, False),
    "clip": (True, True), "clip_max": (False, True), "clip_min": (True, False),
    "covariance": ("covariance", ...), "pearson_correlation": ("pearson",),
    "spearman_rank_correlation": ("spearman_rank", ...),
    "is_empty": (False,), "is_empty_ignore_nulls": (True,),
    "mode": (False,), "mode_stable": (True,), "unique": (False,), "unique_stable": (True,),
    "str.split": (False,),
}  # fmt: skip
_BY_NAME: dict[str, dict[str, Any]] = {
    "array.eval": {"as_list": False},
    "cumulative_eval": {"min_samples": 1},
    "explode": {"empty_as_null": True, "keep_nulls": True},
    "implode": {"maintain_order": True},
    "item": {"allow_empty": False},
    "rolling": {"period": "", "offset": "", "closed": ...},
    "sort_by": {"maintain_order": ..., "nulls_last": ..., "descending": ...},
    "sum": {"null_on_empty": False},
}
"""The options in the order of the typed view, each with what it is when it is not printed."""


def options_shown(method: str, options: tuple[Any, ...]) -> tuple[Any, ...] | None:
    """The `shown` of a call that is printed under this name, with these `options`."""
    if method in _BY_NAME:
        settings = settings_in(" ".join(options))
        return tuple(settings.get(name, unprinted) for name, unprinted in _BY_NAME[method].items())
    if method == "sort":
        return False, ..., options == ("desc",)
    if method == "dt.timestamp":
        return tuple(unit.replace("μ", "u") for unit in options)
    return _IN_THE_NAME.get(method)


def settings_in(text: str) -> dict[str, Any]:
    """Those that are printed by name, as in `descending: [true], keep_strategy: Last`."""
    return {_NAMES.get(name, name): _value(value) for name, value in _SETTING.findall(text)}


def _value(text: str) -> Any:
    if text.startswith("["):
        return [_value(item) for item in text[1:-1].split(", ")]
    return int(text) if _NUMBER.fullmatch(text) else _WORDS.get(text, text.lower())
