"""The functions and modules that dbt gives every template, whatever the model."""

import datetime
import itertools
import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from hashlib import md5
from typing import Any, NoReturn
from zoneinfo import ZoneInfo

import yaml
from jinja2 import TemplateRuntimeError

from lineagekit.project.formats.dbt.render.notes import Notes
from lineagekit.project.formats.dbt.render.run_values import RunValue, passed_through
from lineagekit.project.formats.dbt.render.sandbox import Returned

_NOW = ("now", "utcnow", "today")
_REGEX_NAMES = "compile escape findall finditer fullmatch match search split sub subn A I M S X"
_REGEX_FLAGS = "ASCII DOTALL IGNORECASE MULTILINE VERBOSE"
# `count`, `cycle` and `repeat` have no end.
_ITERTOOLS = "accumulate chain combinations compress islice permutations product starmap tee zip_longest"


def _silent(*arguments: Any, **options: Any) -> str:
    return ""


def _return(value: Any) -> NoReturn:
    raise Returned(value)


def _refuse(message: Any = "", *arguments: Any) -> NoReturn:
    raise TemplateRuntimeError(" ".join(str(message).split()))


def _or_default(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(value: Any, default: Any = None, **options: Any) -> Any:
        try:
            return function(value, **options)
        except (TypeError, ValueError, yaml.YAMLError):
            return default

    return call


class _OrderedSet(dict[Any, None]):
    """Python's own set has another order in each process, and so would the columns that are made of it."""

    def add(self, item: Any) -> None:
        self[item] = None

    def union(self, *others: Iterable[Any]) -> "_OrderedSet":
        return _set(itertools.chain(self, *others))

    def intersection(self, other: Iterable[Any]) -> "_OrderedSet":
        return _set(filter(set(other).__contains__, self))

    def difference(self, other: Iterable[Any]) -> "_OrderedSet":
        return _set(itertools.filterfalse(set(other).__contains__, self))

    def issubset(self, other: Iterable[Any]) -> bool:
        return not self.difference(other)

    __sub__ = difference


def _set(items: Iterable[Any]) -> _OrderedSet:
    return _OrderedSet(dict.fromkeys(items))


def _md5(text: str) -> str:
    return md5(text.encode(), usedforsecurity=False).hexdigest()


def _zip(*sequences: Iterable[Any], default: Any = None) -> Any:
    return _or_default(lambda parts: list(zip(*parts, strict=False)))(sequences, default)


FUNCTIONS: dict[str, Any] = {
    "return": _return,
    **dict.fromkeys(["log", "print", "write", "debug"], _silent),
    "exceptions": {
        "warn": _silent,
        **dict.fromkeys(["raise_compiler_error", "raise_database_error", "raise_not_implemented"], _refuse),
    },
    "try_or_compiler_error": lambda message, function, *arguments, **options: function(*arguments, **options),
    "fromjson": partial(passed_through, "fromjson", _or_default(json.loads)),
    "tojson": _or_default(lambda value, sort_keys=False: json.dumps(value, sort_keys=sort_keys, default=str)),
    "fromyaml": partial(passed_through, "fromyaml", _or_default(yaml.safe_load)),
    "toyaml": _or_default(lambda value, sort_keys=False: yaml.safe_dump(value, sort_keys=sort_keys)),
    "set": _or_default(_set),
    "set_strict": _set,
    "zip": _zip,
    "zip_strict": _zip,
    "local_md5": partial(passed_through, "local_md5", _md5),
    "execute": True,
    "dbt_metadata_envs": {},
    "defer_relation": None,
}


class _WithClock:
    """`date` or `datetime`, whose present is a run value."""

    def __init__(self, kind: type, notes: Notes) -> None:
        self._kind, self._notes = kind, notes

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._kind(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._kind, name)
        if name not in _NOW:
            return member
        return lambda *arguments, **options: RunValue(member(*arguments, **options), name, self._notes)


def modules(notes: Notes) -> dict[str, Any]:
    clocks = {kind.__name__: _WithClock(kind, notes) for kind in (datetime.date, datetime.datetime)}
    return {
        "datetime": {"time": datetime.time, "timedelta": datetime.timedelta, **clocks},
        "pytz": {"timezone": ZoneInfo, "utc": datetime.UTC, "UTC": datetime.UTC},
        "re": {name: getattr(re, name) for name in f"{_REGEX_NAMES} {_REGEX_FLAGS}".split()},
        "itertools": {name: getattr(itertools, name) for name in _ITERTOOLS.split()},
    }
