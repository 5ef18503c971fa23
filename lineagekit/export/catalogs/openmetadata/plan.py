"""What a push will do, as a value, and what came of it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Literal, get_args

from lineagekit.export.catalogs.http import NOT_ALLOWED, RefusedError
from lineagekit.export.catalogs.openmetadata.record import Entry, Record, save_entries
from lineagekit.export.catalogs.openmetadata.server import NotAppliedError, Server

Action = Literal["create", "update", "keep", "delete"]
Write = Callable[[Server], list[Entry] | None]
"""It may return what the record should say, if that is known only once it has run."""

_DONE = {"create": "created", "update": "updated", "keep": "kept", "delete": "deleted"}


@dataclass(frozen=True, slots=True)
class Change:
    """What is to happen to one thing in the catalog. `kind` is `table`, `edge`, `testCase` and so on."""

    action: Action
    kind: str
    name: str
    detail: str = ""
    _write: Write | None = field(default=None, repr=False, compare=False)
    _depth: int = field(default=0, repr=False, compare=False)
    """Orders changes of one kind that depend on each other, such as a bucket and a file in it."""
    _before: tuple[Entry, ...] = field(default=(), repr=False, compare=False)
    """What the record must say before the write, so that a push that is killed disowns nothing."""
    _after: tuple[Entry, ...] = field(default=(), repr=False, compare=False)
    """What it says once the write has taken effect."""
    added: tuple[str, ...] = ()
    """Of an edge, the pairs of columns that come, each as `source -> target`."""
    dropped: tuple[str, ...] = ()
    _if_forbidden: str = field(default="", repr=False, compare=False)
    """The note to give, in place of a failure, if the server does not allow the write."""

    def __str__(self) -> str:
        return f"{self.action:6} {self.kind} {self.name}" + (f" ({self.detail})" if self.detail else "")


@dataclass(frozen=True, slots=True)
class PushPlan:
    """The changes in order, what the catalog has no place for (`gaps`), and what is left out (`notes`)."""

    url: str
    changes: tuple[Change, ...]
    gaps: tuple[str, ...]
    notes: tuple[str, ...]
    _record: Record | None = field(default=None, repr=False, compare=False)

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        counts = Counter(change.action for change in self.changes)
        summary = ", ".join(f"{counts[action]} to {action}" for action in get_args(Action))
        lines = []
        for change in self.changes:
            lines += [str(change), *_marked("+", change.added), *_marked("-", change.dropped)]
        return [*lines, f"Plan: {summary}."]


@dataclass(frozen=True, slots=True)
class PushReport:
    """The changes that took effect, and in `failures` all that did not arrive, the plan's gaps included."""

    changes: tuple[Change, ...]
    failures: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return not self.failures

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def lines(self) -> list[str]:
        counts = Counter(change.action for change in self.changes)
        summary = ", ".join(f"{counts[action]} {_DONE[action]}" for action in get_args(Action))
        written = []
        for change in self.changes:
            written += [str(change), *_marked("-", change.dropped)] if change.action != "keep" else []
        return [*written, f"Pushed: {summary}."]


def _marked(sign: str, pairs: tuple[str, ...]) -> list[str]:
    return [f"     {sign} {pair}" for pair in pairs]


def apply_plan(plan: PushPlan, server: Server) -> PushReport:
    """Make the changes, those of one kind a few at once. Nothing is deleted once a write has failed."""
    done: list[Change] = []
    failures: list[str] = []
    notes = list(plan.notes)
    claims = [entry for change in plan.changes for entry in change._before]
    entries: list[Entry] = []
    is_claimed = False
    for (_, _, deletes), batch in groupby(
        plan.changes, key=lambda c: (c.kind, c._depth, c.action == "delete")
    ):
        changes = list(batch)
        if deletes and failures:
            notes.append("Nothing was pruned, because an earlier write failed.")
            continue
        if not is_claimed and any(change._before for change in changes):
            failures += _save(plan, claims, server)
            is_claimed = True
        writes = [change for change in changes if change._write]
        outcomes = iter(server.each(lambda change: _outcome(change, server), writes))
        for change in changes:
            outcome = next(outcomes) if change._write else []
            if isinstance(outcome, str):
                failures.append(outcome)
            elif outcome is None:
                notes.append(change._if_forbidden)
            else:
                done.append(change)
                entries += outcome or change._after
    failures += _save(plan, entries, server, is_claimed=is_claimed)
    return PushReport(tuple(done), (*plan.gaps, *dict.fromkeys(failures)), tuple(dict.fromkeys(notes)))


def _save(plan: PushPlan, entries: list[Entry], server: Server, *, is_claimed: bool = False) -> list[str]:
    """Returns its failure, if any."""
    record = plan._record
    if record is None or not (is_claimed or record.found or record.news(entries)):
        return []
    write = partial(save_entries, pipeline=record.pipeline, entries=[*record.found, *entries])
    outcome = _outcome(Change("update", "record of", record.pipeline.fqn, "", write), server)
    return [outcome] if isinstance(outcome, str) else []


def _outcome(change: Change, server: Server) -> list[Entry] | str | None:
    """What the write returned, or its failure. None if it may be left out, and was not allowed."""
    try:
        return (change._write and change._write(server)) or []
    except (RefusedError, NotAppliedError) as error:
        if change._if_forbidden and isinstance(error, RefusedError) and error.status in NOT_ALLOWED:
            return None
        return f"{change.kind} {change.name}: {error}"
