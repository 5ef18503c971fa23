"""Finding the values of the target and of the environment at which a template takes other branches."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from lineagekit.project.formats.dbt.render.notes import Run
from lineagekit.project.formats.dbt.render.renderer import Rendering

ANY_OTHER = "other"
_MOST_VALUES = 8
_MOST_RUNS = 48


def other_runs(usual: Run, render: Callable[[Run], Rendering]) -> Iterator[tuple[Run, Rendering]]:
    """Those that give other SQL. One branch may lead to comparisons that the usual run does not reach."""
    waiting = [(usual, render(usual), frozenset[tuple[str, str]]())]
    tried = {usual}
    for run, rendering, known in waiting:
        choices = _choices(rendering)
        for setting, value in (choice for choice in choices if choice not in known):
            assumed = dict(run.assumed) | {setting: value}
            other = replace(run, assumed=tuple(sorted(assumed.items())))
            if other in tried or len(tried) > _MOST_RUNS:
                continue
            tried.add(other)
            made = render(other)
            waiting.append((other, made, known.union(choices)))
            if _sql_of(made) != _sql_of(rendering):
                yield other, made


def _choices(rendering: Rendering) -> list[tuple[str, str]]:
    return [
        (setting, value)
        for setting, values in sorted(rendering.notes.comparisons.items())
        for value in [*sorted(values)[:_MOST_VALUES], ANY_OTHER]
    ]


def _sql_of(rendering: Rendering) -> list[str] | None:
    return [rendering.sql.text, *rendering.notes.statements] if rendering.sql else None
