"""How a function carries its rules to the build, which calls it with the checks switched off."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from lineagekit.model.quality.rules import Rule

_checks_on = ContextVar("checks_on", default=True)


def attach_rules(function: Any, rules: Iterable[Rule]) -> None:
    """`functools.wraps` copies the attribute, so the order of decorators does not matter."""
    function.lineagekit_rules = (*rules_of(function), *rules)


def rules_of(function: object) -> tuple[Rule, ...]:
    return getattr(function, "lineagekit_rules", ())


def checks_are_on() -> bool:
    return _checks_on.get()


@contextmanager
def checks_off() -> Iterator[None]:
    token = _checks_on.set(False)
    try:
        yield
    finally:
        _checks_on.reset(token)
