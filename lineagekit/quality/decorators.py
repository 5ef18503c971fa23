"""`@check_output`."""

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, cast

from lineagekit.model.quality.rules import Rule
from lineagekit.quality.attaching import attach_rules, checks_are_on
from lineagekit.quality.errors import CheckDefinitionError
from lineagekit.quality.rules.definitions import to_rules
from lineagekit.quality.running import planning
from lineagekit.quality.splitting import Routing

Function = TypeVar("Function", bound=Callable[..., Any])


def check_output(
    checks: Iterable[object], *, quarantine: Callable[[Any], object] | None = None
) -> Callable[[Function], Function]:
    """Check what the function returns.

    A blocking failure raises `DataQualityError`, and any other warns. Rows that fail a `drop` or
    `quarantine` check are left out of the value; `quarantine` is called with the latter, if there are any.
    """
    rules = to_rules(checks)
    held = [rule.name for rule in rules if rule.severity == "quarantine"]
    if held and quarantine is None:
        raise CheckDefinitionError(
            f"The check `{held[0]}` quarantines rows, and nothing would store them. Pass `quarantine=` a "
            "function that takes them, or give the check the severity `drop` (the action `DROP`)."
        )

    def decorate(function: Function) -> Function:
        subject = f"The output of {getattr(function, '__name__', 'the function')}"

        @functools.wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            return _check(function(*arguments, **keywords), rules, subject, quarantine)

        @functools.wraps(function)
        async def checked_later(*arguments: Any, **keywords: Any) -> Any:
            return _check(await function(*arguments, **keywords), rules, subject, quarantine)

        wrapper = checked_later if inspect.iscoroutinefunction(function) else checked
        attach_rules(wrapper, rules)
        return cast(Function, wrapper)

    return decorate


def _check(
    value: Any, rules: Sequence[Rule], subject: str, quarantine: Callable[[Any], object] | None
) -> Any:
    if not checks_are_on():
        return value
    with planning(value, rules) as planner:
        routing = Routing(planner, rules)
        routing.report.raise_or_warn(subject, stacklevel=4)
        if not routing.routes:
            return value
        split = routing.split()
    if quarantine is not None and "quarantined" in routing.routes:
        quarantine(split.quarantined)
    return split.kept
