"""`@check_output`."""

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, cast

from lineagekit.model.rules import Rule
from lineagekit.quality.attaching import attach_rules, checks_are_on
from lineagekit.quality.definitions import to_rules
from lineagekit.quality.running import Run, planning
from lineagekit.quality.splitting import split_run

Function = TypeVar("Function", bound=Callable[..., Any])


def check_output(
    checks: Iterable[object], *, quarantine: Callable[[Any], object] | None = None
) -> Callable[[Function], Function]:
    """Check what the function returns.

    A blocking failure raises `DataQualityError`, and any other warns. Rows that fail a `drop` or
    `quarantine` check are left out of the value; `quarantine` is called with the latter, if there are any.
    """
    rules = to_rules(checks)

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
        run = Run(planner, rules)
        run.report.raise_or_warn(subject, stacklevel=4)
        routes = {test.route for test, result in run.tests if result.fails_count}
        if routes <= {"kept"}:
            return value
        split = split_run(run)
    if quarantine and "quarantined" in routes:
        quarantine(split.quarantined)
    return split.kept
