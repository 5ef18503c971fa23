"""A series of migrations as one task, so that nothing comes between them and nothing changes their order."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from lineagekit.model.build.results import TaskResult
from lineagekit.model.names import TableName, spell_name
from lineagekit.project.order import Dependencies
from lineagekit.project.tasks import Knowledge, ReaderTask
from lineagekit.sql.parse.table_references import Name, TableReferences
from lineagekit.sql.reader import read_migrations
from lineagekit.sql.state.script import SqlScript

_CHANGED = re.compile(
    r"\b(?:alter|drop|rename)\s+(?:materialized\s+)?(?:table|view)\s+(?:if\s+exists\s+)?(?:only\s+)?([^\s;,(]+)"
    r"|\bsp_rename\s+N?'([^']+)'",
    re.IGNORECASE,
)
_ROUTINE = re.compile(r"\b(?:function|procedure|trigger)\b", re.IGNORECASE)


class MigrationsTask(ReaderTask):
    def __init__(
        self, scripts: Sequence[SqlScript], guesses: Sequence[Dependencies], *, is_pipeline: bool
    ) -> None:
        """The bare queries of a pipeline are its results. Those of migrations leave nothing behind."""
        guess = _with_no_temporaries(Dependencies.of_all(guesses))
        altered = set().union(*map(_changed_by, scripts))
        reader = partial(read_migrations, scripts, altered=altered, stores_results=is_pipeline)
        super().__init__(reader, scripts[0].file, guess, alters=True)
        self._scripts = scripts

    def steps(self) -> Sequence[SqlScript]:
        return self._scripts

    def dependencies(self, result: TaskResult, knowledge: Knowledge) -> Dependencies:
        return _with_no_temporaries(super().dependencies(result, knowledge))


def _with_no_temporaries(dependencies: Dependencies) -> Dependencies:
    """They are noted ahead of time under the task's file, and a series has many."""
    return replace(dependencies, temporaries=())


def is_a_history(scripts: Sequence[SqlScript], outlines: Sequence[TableReferences]) -> bool:
    """Whether files that are merely numbered must run in that order, and can."""
    return _changes_earlier_tables(scripts, outlines) and not _reads_later_tables(scripts, outlines)


def _reads_later_tables(scripts: Sequence[SqlScript], outlines: Sequence[TableReferences]) -> bool:
    """A routine may, as it runs later."""
    to_come = {_spelt(name) for outline in outlines for name in outline.creates}
    for script, outline in zip(scripts, outlines, strict=True):
        to_come -= {_spelt(name) for name in (*outline.creates, *outline.writes)}
        if not to_come.isdisjoint(map(_spelt, outline.reads)) and not _ROUTINE.search(script.text):
            return True
    return False


def _spelt(name: Name) -> str:
    return name if isinstance(name, str) else spell_name(name).lower()


def _changes_earlier_tables(scripts: Sequence[SqlScript], outlines: Sequence[TableReferences]) -> bool:
    """Whether one file alters, drops or remakes what another has made."""
    made: set[str] = set()
    last_names: set[str] = set()
    for script, outline in zip(scripts, outlines, strict=True):
        own = [name for name in outline.creates if not isinstance(name, str)]
        spelt = set(map(_spelt, own))
        if not made.isdisjoint(spelt) or not last_names.isdisjoint(_changed_by(script) - _last_names(own)):
            return True
        made |= spelt
        last_names |= _last_names(own)
    return False


def _changed_by(script: SqlScript) -> set[str]:
    """Each part of each name that it alters, drops or renames, in lower case."""
    named = (table or renamed for table, renamed in _CHANGED.findall(script.text))
    return {part.strip('"`[]') for name in named for part in name.lower().split(".")}


def _last_names(tables: Sequence[TableName]) -> set[str]:
    return {name[-1].text.lower() for name in tables}
