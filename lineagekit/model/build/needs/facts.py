"""What statements do that others rely on, beyond giving tables their columns: keys, defaults, drops."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from lineagekit.model.build.catalog import Catalog, CatalogEntry
from lineagekit.model.names import TableName

FactKind = Literal[
    "created", "dropped", "keyed", "unique", "referred to", "required", "optional", "filled", "unfilled",
    "made", "gone",
]  # fmt: skip


class Fact(NamedTuple):
    kind: FactKind
    table: str | TableName
    """For `made` and `gone`, the name of a sequence, a type, an index or a constraint."""
    column: str = ""
    origin: str | None = None
    """The script, or the series of migrations."""
    file: str | None = None
    name: str = ""
    """That of a unique key."""


class Facts:
    """What they come to in the end."""

    def __init__(self, facts: Iterable[tuple[int, Fact]], catalog: Catalog) -> None:
        self.created: set[str] = set()
        self.keyed: set[str] = set()
        self.referred_to: set[str] = set()
        self.drops: dict[str, dict[str | None, Fact]] = {}
        self.required: dict[str, dict[str, tuple[int, Fact]]] = {}
        """The columns that are NOT NULL, each with the turn and the fact that last made that stricter."""
        self.filled: dict[str, set[str]] = {}
        self._uniques: dict[tuple[str, str], set[str]] = {}
        self._objects: dict[str, dict[str | None, bool]] = {}
        for turn, fact in facts:
            if fact.kind in ("made", "gone"):
                self._take_object(str(fact.table), fact)
            elif entry := entry_of(fact.table, catalog):
                self._take(entry.name, turn, fact)

    def has_object(self, name: str, *, ever: bool) -> bool:
        return name in self._objects and (ever or any(self._objects[name].values()))

    def has_key(self, table: str, columns: str, *, ever: bool) -> bool:
        names = self._uniques.get((table, columns), ())
        return any(not name or self.has_object(name, ever=ever) for name in names)

    def _take_object(self, name: str, fact: Fact) -> None:
        """Other scripts run in no known order, so only the one that made it can drop it."""
        if fact.kind == "made":
            self._objects.setdefault(name, {})[fact.origin] = True
        elif fact.origin in self._objects.get(name, ()):
            self._objects[name][fact.origin] = False

    def _take(self, name: str, turn: int, fact: Fact) -> None:
        match fact.kind:
            case "created":
                self.created.add(name)
                self.drops.get(name, {}).pop(fact.origin, None)
                self.required.pop(name, None)
                self.filled.pop(name, None)
            case "dropped":
                self.drops.setdefault(name, {})[fact.origin] = fact
            case "keyed":
                self.keyed.add(name)
            case "unique":
                self._uniques.setdefault((name, fact.column), set()).add(fact.name)
            case "referred to":
                self.referred_to.add(name)
            case _:
                self._take_demand(name, turn, fact)

    def _take_demand(self, name: str, turn: int, fact: Fact) -> None:
        column = fact.column.lower()
        required, filled = self.required.setdefault(name, {}), self.filled.setdefault(name, set())
        if fact.kind == "filled":
            filled.add(column)
        elif fact.kind == "optional":
            required.pop(column, None)
        elif fact.kind == "required" or column in required:
            required[column] = turn, fact
        if fact.kind == "unfilled":
            filled.discard(column)


def entry_of(table: str | TableName, catalog: Catalog) -> CatalogEntry | None:
    return catalog.get(table) if isinstance(table, str) else catalog.find(table)
