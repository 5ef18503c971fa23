"""What a history comes to: the datasets that are there in the end, and the former ones behind them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.definitions import Definition
from lineagekit.model.build.history import History
from lineagekit.model.build.links import Links, passed_to_parts, renamed_link
from lineagekit.model.build.redirects import to_datasets
from lineagekit.model.build.scopes import is_in_routine
from lineagekit.model.build.writes import Write
from lineagekit.model.datasets import Step
from lineagekit.model.traversal import reachable


class Present:
    """It leaves the history as it is, as more steps may follow."""

    def __init__(self, history: History) -> None:
        self._history = history
        alive = _alive(history)
        self._last_lives = {
            former.entry.name: name
            for name, former in history.formers.items()
            if former.keeps_its_name and former.entry.name not in alive
        }
        """By the names that they get back."""
        names_back = {name: own_name for own_name, name in self._last_lives.items()}
        self.writes: dict[str, list[Write]] = defaultdict(list)
        given_up = _given_up(history, alive)
        self.stale: list[tuple[Write, str]] = []
        """Each write of a routine that is still there, with a name in it that means nothing any more."""
        for write in sorted(_all_writes(history), key=_place_in_sum):
            if given_up and is_in_routine(write.scope) and not write.caller:
                self.stale += [
                    (write, name) for name in given_up.keys() & {write.target, *write.rows.datasets}
                ]
            renamed = _renamed(_renamed(write, given_up) if is_in_routine(write.scope) else write, names_back)
            self.writes[renamed.target].append(renamed)
        self._links = Links(renamed_link(link, names_back) for link in history.links)
        # A temporary table is always gone in the end, so to drop it makes no difference.
        alive.update(name for name in self._last_lives if self._entry(name).kind == "temporary")
        names = reachable(alive, self._sources)
        self.entries = {name: self._entry(name) for name in names}
        self.definitions = {
            name: history.definitions.get(self._last_lives.get(name, name)) or Definition() for name in names
        }
        self.links = [link for link in self._links if link.whole in self.entries]
        self.unused = [write for name in self.writes.keys() - names for write in self.writes.pop(name)]
        """The writes of the lives that nothing has read."""

    def _sources(self, name: str) -> Iterator[str]:
        for write in self.writes.get(name, ()):
            yield from write.rows.datasets
        yield from (link.part for link in self._links.of(name) if link.whole == name)

    def _entry(self, name: str) -> CatalogEntry:
        formers = self._history.formers
        if name in self._last_lives:
            return formers[self._last_lives[name]].entry
        if name in formers:
            return CatalogEntry(name, "temporary", fields=formers[name].entry.fields)
        return self._history.catalog[name]

    def ended(self) -> Iterator[CatalogEntry]:
        names = self._last_lives.keys() | self._history.formers.keys()
        return (entry for name, entry in self.entries.items() if name in names)

    def steps(self) -> list[Step]:
        """In order. Each writes the dataset that it names or, if that is gone, one that it reached."""
        by_turn: dict[int, Write] = {}
        for write in (write for writes in self.writes.values() for write in writes):
            if not write.is_copy or write.turn not in by_turn:
                by_turn[write.turn] = write
        return [
            write.step.touching(tuple(sorted(write.rows.datasets)), (write.target,))
            for _, write in sorted(by_turn.items())
        ]


def _alive(history: History) -> set[str]:
    shown = (name for name, defined in history.definitions.items() if defined.is_shown)
    written = (write.target for write in history.writes)
    return {*written, *shown, *(link.whole for link in history.links)}.difference(history.formers)


def _given_up(history: History, alive: set[str]) -> dict[str, str]:
    """A routine goes by names. Where one means nothing in the end, it has only read what that last meant."""
    successors = {name: later for name, later in history.successors.items() if name not in alive}
    return {name: reachable([name], lambda each: [successors.get(each, each)])[-1] for name in successors}


def _place_in_sum(write: Write) -> tuple[bool, int]:
    """Arguments come last, so that a column is placed at the routine's statement and not at a call."""
    return bool(write.caller), write.rank


def _all_writes(history: History) -> Iterator[Write]:
    yield from history.writes
    # A partition may be made in a file that is read after those that write to its table.
    for whole in dict.fromkeys(link.whole for link in history.links if link.whole not in history.formers):
        for write in history.writes.into(whole):
            yield from passed_to_parts(write, history.links)


def _renamed(write: Write, names: Mapping[str, str]) -> Write:
    if not names or names.keys().isdisjoint([write.target, *write.rows.datasets]):
        return write
    renamed = replace(write, target=names.get(write.target, write.target))
    renamed.redirect(to_datasets(names))
    return renamed
