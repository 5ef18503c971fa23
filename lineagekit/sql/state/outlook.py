"""The routines that a script, or a series of migrations, has yet to define, and calls that wait."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lineagekit.model.build.routines import Call, Summary
from lineagekit.sql.parse.splitter import Routine
from lineagekit.sql.state.context import Context
from lineagekit.sql.state.script import SqlScript
from lineagekit.sql.state.statement import Statement

Place = tuple[str | None, int, int]
"""A file, a line and a column."""


class Unread(NamedTuple):
    routine: Routine
    owners: tuple[str, ...]
    script: SqlScript

    @property
    def name(self) -> str:
        return self.routine.heading.name.lower().rpartition(".")[2]

    @property
    def place(self) -> Place:
        span = self.routine.heading.span
        return self.script.file, span.line, span.tokens[0].col


class WaitingCall(NamedTuple):
    call: Call
    script: SqlScript
    statement: Statement
    context: Context


@dataclass(slots=True)
class Outlook:
    unread: dict[str, dict[Place, Unread]] = field(default_factory=dict)
    """By the last parts of their names."""
    expected: dict[str, dict[str, Summary]] = field(default_factory=dict)
    """What dry runs have found of those that are needed early, by the same names and then by their keys."""
    calls: list[WaitingCall] = field(default_factory=list)
    has_more_scripts: bool = False
