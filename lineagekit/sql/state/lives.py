"""Which tables a script, or a series of migrations, has made or written so far, and where."""

from collections import Counter
from collections.abc import Collection
from itertools import count

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.history import Ending, without_script
from lineagekit.model.build.scopes import Scope, is_within
from lineagekit.model.names import Part, TableName, split_name


class Lives:
    def __init__(
        self, root: str | None = None, *, is_migration: bool = False, altered: Collection[str] = ()
    ) -> None:
        """`root` names what runs in order. With none, no life is ended, and all writes to a table add up.

        `altered` are the last names, in lower case, of the tables that some migration alters.
        """
        self._altered = altered
        self._defined: set[CatalogEntry] = set()
        self.root, self.is_migration = root, is_migration
        self._scopes: dict[CatalogEntry, set[Scope]] = {}
        self._by_last_name: dict[str, dict[CatalogEntry, None]] = {}
        self.mirrored: set[CatalogEntry] = set()
        """The tables that it has given a synonym or a stream."""
        self._branches = count()
        self._endings: Counter[tuple[str, str]] = Counter()

    @property
    def tables(self) -> list[CatalogEntry]:
        return list(self._scopes)

    def spelt_as(self, name: TableName, default_schema: str) -> CatalogEntry | None:
        """`public.t` is the `t` that has been made here, and the other way round."""
        made = self.called(name[-1].text)
        if not made or not _is_in(name, default_schema, name[-1]):
            return None
        by_length = {
            len(entry.table): entry for entry in made if _is_in(entry.table, default_schema, name[-1])
        }
        return by_length.get(len(name)) or next(iter(by_length.values()), None)

    def scopes_of(self, entry: CatalogEntry) -> set[Scope]:
        return self._scopes.get(entry, set())

    def new_branch(self) -> str:
        return str(next(self._branches))

    def called(self, last_name: str) -> Collection[CatalogEntry]:
        return self._by_last_name.get(last_name.lower(), ())

    def note(self, entry: CatalogEntry, scope: Scope) -> None:
        if scope and entry.kind != "file":
            own_name = entry.table or split_name(without_script(entry.name))
            self._by_last_name.setdefault(own_name[-1].text.lower(), {})[entry] = None
            self._scopes.setdefault(entry, set()).add(scope)

    def note_defined(self, entry: CatalogEntry, scope: Scope) -> None:
        self.note(entry, scope)
        self._defined.add(entry)

    def has_defined(self, entry: CatalogEntry) -> bool:
        return entry in self._defined

    def may_be_seen_too_late(self, entry: CatalogEntry) -> bool:
        """Whether its columns come from a schema that may show it as it is after later migrations."""
        if not self._altered or not entry.table or entry in self._defined:
            return False
        return entry.table[-1].text.lower() in self._altered

    def move(self, old: CatalogEntry, new: CatalogEntry, scope: Scope) -> None:
        for each in (*self._scopes.pop(old, ()), scope):
            self.note(new, each)

    def swap(self, first: CatalogEntry, second: CatalogEntry) -> None:
        for scope in self.scopes_of(first) | self.scopes_of(second):
            self.note(first, scope)
            self.note(second, scope)

    def surely_has(self, entry: CatalogEntry, scope: Scope) -> bool:
        """Whether the table is there by the time of a statement at `scope`."""
        return entry.fields is not None and any(
            is_within(scope, earlier) for earlier in self.scopes_of(entry)
        )

    def end(self, entry: CatalogEntry, scope: Scope) -> bool:
        """Returns whether there was a life that a statement at `scope` ends."""
        ended = {earlier for earlier in self.scopes_of(entry) if is_within(earlier, scope)}
        if ended:
            self._scopes[entry] -= ended
        return bool(ended)

    def ending(self, entry: CatalogEntry, file: str | None, scope: Scope) -> Ending:
        script = file or "script"
        key = without_script(entry.name), script
        self._endings[key] += 1
        return Ending(entry.name, script, self._endings[key], scope, self.is_migration)


def _is_in(table: TableName, schema: str, name: Part) -> bool:
    """Whether it is `name`, alone or after `schema`."""
    return len(table) in (1, 2) and all(map(Part.matches, reversed(table), (name, Part(schema))))
