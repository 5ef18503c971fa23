"""Strings that the user's code keeps under the name of a secret, such as `API_KEY` or `config["salt"]`."""

import linecache
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from types import CodeType, FrameType, ModuleType
from typing import Any

from lineagekit.frames.plan.render import without_literals
from lineagekit.frames.tracing.callsite import Script, calling_frames
from lineagekit.frames.tracing.dataflow.codebase import PACKAGE, is_installed
from lineagekit.frames.tracing.operands import leaves
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.work.rewriting import reworded
from lineagekit.model.secrets.text import is_secret_name

_KEY_OF_A_RESULT = re.compile(r"""\)(?:\[["']\w+["']\])*?(?:\[|\.get\()["'](\w+)["'][\])](?!\[)""")
_SHORTEST_SECRET = 6
_DEEPEST_SETTING = 3
_MOST_SETTINGS = 500
"""A mapping with more entries is data."""


class SecretValues:
    """They are hidden where they are shown, and stay in fingerprints: another key gives other values."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._seen: set[str] = set()
        self.found: set[str] = set()

    def note(self, operands: Iterable[Any]) -> None:
        """The user's code is handing these to a library."""
        unseen = set(filter(_may_be_a_secret, leaves(list(operands)))) - self._seen
        if not unseen:
            return
        frames = [frame for frame in calling_frames() if self._names_a_secret(frame)]
        if not frames:
            return
        for frame in frames:
            for secret in _secrets_of(frame):
                if any(secret in text for text in unseen):
                    self.found.add(secret)
        if _looks_one_up(frames[0]):
            computed = unseen.difference(c for c in frames[0].f_code.co_consts if type(c) is str)
            self.found |= {text for text in computed if not self._holds_one(text)}
        self._seen |= unseen

    def _holds_one(self, text: str) -> bool:
        return any(secret in text for secret in self.found)

    def hidden_in(self, relation: Relation) -> Relation:
        if not self.found:
            return relation
        columns = []
        for name, value in relation.columns:
            shown = value.expression and without_literals(value.expression, self.found)
            columns.append((name, value._replace(expression=shown)))
        return reworded(Relation(columns, relation.rows), lambda text: without_literals(text, self.found))

    def _names_a_secret(self, frame: FrameType) -> bool:
        return self._script.is_own(frame.f_code.co_filename) and _has_a_secret_name(frame.f_code)


def _may_be_a_secret(value: object) -> bool:
    return type(value) is str and len(value) >= _SHORTEST_SECRET


@lru_cache(maxsize=1024)
def _has_a_secret_name(code: CodeType) -> bool:
    """Other frames are left alone, as a look at a frame's variables keeps them alive for longer."""
    keys = (constant for constant in code.co_consts if type(constant) is str and constant.isidentifier())
    return any(
        map(is_secret_name, (*code.co_names, *code.co_varnames, *code.co_cellvars, *code.co_freevars, *keys))
    )


def _looks_one_up(frame: FrameType) -> bool:
    """As in `load_settings()["salt"]`, where no variable holds the value."""
    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
    return any(map(is_secret_name, _KEY_OF_A_RESULT.findall(line)))


def _secrets_of(frame: FrameType) -> Iterator[str]:
    used = {name: frame.f_globals[name] for name in frame.f_code.co_names if name in frame.f_globals}
    return _secrets_in(used | dict(frame.f_locals), _DEEPEST_SETTING)


def _secrets_in(variables: Mapping[Any, Any], depth: int) -> Iterator[str]:
    for name, value in list(variables.items()):
        if type(name) is not str or name.startswith("__"):
            continue
        if type(value) is str:
            if len(value) >= _SHORTEST_SECRET and is_secret_name(name):
                yield value
        elif depth and (members := _members(value)) and len(members) <= _MOST_SETTINGS:
            yield from _secrets_in(members, depth - 1)


def _members(value: Any) -> Mapping[Any, Any] | None:
    """Found without running any of the user's code, such as a property."""
    if issubclass(type(value), dict):
        return dict.copy(value) if dict.__len__(value) <= _MOST_SETTINGS else None
    try:
        members: Mapping[Any, Any] = object.__getattribute__(value, "__dict__")
    except (AttributeError, TypeError):
        return None
    is_library = type(value) is ModuleType and is_installed(members.get("__file__") or PACKAGE)
    return None if is_library else members
