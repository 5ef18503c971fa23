"""Routines and triggers that are replaced or dropped. What one wrote stays only if it may have run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.needs.judge import Noted
from lineagekit.model.build.redirects import to_datasets
from lineagekit.model.build.routines import Trigger
from lineagekit.model.build.scopes import is_in_routine
from lineagekit.model.build.writes import Write, Writes


@dataclass(slots=True)
class _Life:
    origin: str
    """The script, or the series of migrations, that defines it."""
    turn: int
    trigger: Trigger | None
    writes: list[Write] = field(default_factory=list)
    needs: list[Noted] = field(default_factory=list)
    is_called: bool = False


class RoutineLives:
    """Each goes by the root of its statements' scopes."""

    def __init__(self, writes: Writes) -> None:
        self._writes = writes
        self._lives: dict[str, _Life] = {}
        self._roots: dict[str, dict[str, None]] = {}
        """Those of triggers, by their names, their functions' and their datasets'."""

    def begin(self, root: str, origin: str, turn: int, trigger: Trigger | None) -> None:
        self.end(root, origin)
        self._lives[root] = _Life(origin, turn, trigger)
        for word in trigger.words if trigger else ():
            self._roots.setdefault(word, {})[root] = None

    def note_write(self, write: Write) -> None:
        if write.scope and (life := self._lives.get(write.scope[0])):
            life.writes.append(write)

    def keep(self, noted: Noted) -> bool:
        """Hold a need for as long as its routine lasts. Returns whether it has such a routine."""
        if life := self._lives.get(noted.root):
            life.needs.append(noted)
        return life is not None

    def needs(self) -> Iterator[Noted]:
        return (noted for life in self._lives.values() for noted in life.needs)

    def note_call(self, root: str) -> None:
        if life := self._lives.get(root):
            life.is_called = True

    def triggers(self, word: str) -> tuple[Trigger, ...]:
        lives = (self._lives.get(root) for root in self._roots.get(word, ()))
        return tuple(life.trigger for life in lives if life and life.trigger and word in life.trigger.words)

    def end(self, root: str, origin: str | None) -> None:
        """Other scripts run in no known order, so only its own `origin` ends it. None stands for that."""
        life = self._lives.get(root)
        if life is None or origin not in (None, life.origin):
            return
        del self._lives[root]
        if life.is_called or self._has_fired(life):
            # It runs no more, so its writes are now like those of the script's own statements.
            for write in life.writes:
                write.scope = (life.origin,)
            return
        for target in {write.target for write in life.writes}:
            present = set(self._writes.into(target))
            self._writes.take(target, [write for write in life.writes if write in present])

    def end_triggers_on(self, dataset: str, origin: str) -> None:
        for trigger in self.triggers(dataset):
            if trigger.dataset == dataset:
                self.end(trigger.root, origin)

    def rename(self, old: CatalogEntry, new: CatalogEntry) -> None:
        """A trigger stays on its table."""
        for trigger in self.triggers(old.name):
            if trigger.dataset == old.name:
                life = self._lives[trigger.root]
                life.trigger = trigger._replace(dataset=new.name, table=new.table)
                reading = set(self._writes.reading(old.name)).intersection(life.writes)
                self._writes.redirect(reading, to_datasets({old.name: new.name}))
                self._roots.setdefault(new.name, {})[trigger.root] = None

    @contextmanager
    def following_columns_of(self, dataset: str) -> Iterator[None]:
        """What a routine has already read from a column follows that column, as a statement's reads do."""
        scopes = {write: write.scope for write in self._writes.reading(dataset) if write.scope}
        lives = {
            root: self._lives[root] for root in {scope[0] for scope in scopes.values()} & self._lives.keys()
        }
        origins = {
            root: life.origin for root, life in lives.items() if life.is_called or self._has_fired(life)
        }
        for write, scope in scopes.items():
            write.scope = (origins[scope[0]],) if scope[0] in origins else scope
        yield
        for write, scope in scopes.items():
            write.scope = scope

    def _has_fired(self, life: _Life) -> bool:
        changes = self._writes.into(life.trigger.dataset) if life.trigger else ()
        return any(write.turn > life.turn and not is_in_routine(write.scope) for write in changes)
