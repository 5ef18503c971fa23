"""The variables of the environment that an error may be about."""

import os
import re
import traceback
from collections.abc import Iterator, Sequence
from typing import Any

from lineagekit.project.formats.python.worker.workplace import Workplace

_READ_WITH_NO_DEFAULT = re.compile(r"""(?:getenv|environ\.get)\(\s*["'](\w+)["']\s*\)""")


def variables_behind(chain: Sequence[BaseException], workplace: Workplace) -> tuple[str, ...]:
    """Those that were missed or refused. Else those that the code got None for, if an error mentions them."""
    for error in chain:
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, KeyError) and frames and frames[-1].f_locals.get("self") is os.environ:
            return (str(error.args[0]),)
        holders = (value for frame in frames[-2:] for value in frame.f_locals.values())
        if settings := next(filter(_is_settings, holders), None):
            return tuple(_of_settings(type(settings), error, workplace))
    return _unset_in(workplace.code(), " ".join(map(str, chain)))


def _unset_in(code: str, said: str) -> tuple[str, ...]:
    read = dict.fromkeys(_READ_WITH_NO_DEFAULT.findall(code))
    unset = tuple(name for name in read if name not in os.environ)
    if re.search(r"\bNone(Type)?\b", said):
        return unset
    return tuple(name for name in unset if name in said)


def _is_settings(value: Any) -> bool:
    return any(base.__name__ == "BaseSettings" for base in type(value).__mro__)


def _of_settings(settings: Any, error: Any, workplace: Workplace) -> Iterator[str]:
    for found in error.errors() if hasattr(error, "errors") else ():
        field = str(next(iter(found["loc"]), ""))
        is_alias = field not in settings.model_fields
        name = field if is_alias else f"{settings.model_config.get('env_prefix', '')}{field}".upper()
        if field and (name not in os.environ or name in workplace.made_up_variables):
            yield name
