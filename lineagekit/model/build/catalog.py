"""Every dataset that a build knows by name, with the columns it has at this point of the build."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lineagekit.model.build.journal import Journal, changes, looks_up
from lineagekit.model.datasets import DatasetKind, Project
from lineagekit.model.diagnostics import Diagnostic, Doubt
from lineagekit.model.inputs import STAR, RowKind
from lineagekit.model.names import (
    CatalogName,
    Part,
    TableName,
    file_name,
    is_file,
    is_location,
    spell_name,
    split_name,
    table_of_uri,
    without_secrets,
)
from lineagekit.model.types import DataType


class Field(NamedTuple):
    """A column of a stored dataset. `key` is as in `Part`. One named `*` says that there are more."""

    name: str
    type: DataType | None = None
    type_guessed: bool = False
    key: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class CatalogEntry:
    """One dataset. It changes as statements create and alter it, but only through its `Catalog`."""

    name: str
    """Its name in the document."""
    kind: DatasetKind
    table: TableName = ()
    """Its name, completed with the project's defaults; empty for a file or an unnamed frame."""
    fields: Sequence[Field] | None = None
    uri: str | None = None
    aliases: frozenset[str] = frozenset()
    declared: bool = False
    """A schema, a contract or a step defines it; it is not merely mentioned by a query."""
    ambiguous_between: tuple[str, ...] = ()
    documented: tuple[Field, ...] = ()
    """Columns that it is said to have. There may be more, in any order, so `*` does not list these."""
    merge_keys: tuple[tuple[str, RowKind], ...] | None = None
    """The columns by which ClickHouse merges its rows, if its engine is known."""
    sample_keys: tuple[str, ...] = ()
    """The columns in its SAMPLE BY."""

    def documented_as(self, name: str) -> Field | None:
        return next((field for field in self.documented if field.name.lower() == name.lower()), None)

    @property
    def lists_its_columns(self) -> bool:
        return self.fields is not None and all(field.name != STAR for field in self.fields)

    def ambiguity(self, file: str | None, line: int | None) -> Doubt | None:
        """The doubt to attach to what is read from a short name that several tables end with."""
        if not self.ambiguous_between:
            return None
        message = (
            f"`{self.name}` could be {' or '.join(self.ambiguous_between)}, so it is kept apart. "
            "Write the longer name, or set `schema` in lineagekit.toml."
        )
        return Doubt("inferred", Diagnostic("warning", "ambiguous-table", message, file, line))


class Catalog:
    """Turns each spelling of a name into one `CatalogEntry`."""

    def __init__(self, project: Project | None = None, root: Path | None = None) -> None:
        self.project = project or Project()
        self.root = root
        self.journal: Journal | None = None
        self.dbt_names: dict[str, set[str]] = {}
        """The tables that each dbt name means, by its lower case. No lookup goes by them, as SQL does not."""
        self._defaults = (self.project.service, self.project.database, self.project.schema)
        self._entries: dict[str, CatalogEntry] = {}
        self._tables: dict[str, list[tuple[TableName, CatalogEntry]]] = {}
        self._files: dict[str, CatalogEntry] = {}
        self._temporaries: dict[tuple[str, str | None], CatalogEntry] = {}
        self._scripts_by_temporary: dict[str, set[str | None]] = {}
        self._has_defaults = any(self._defaults)
        self._schemas: list[tuple[dict[str, list[str]], Callable[[str], Sequence[Field]]]] = []
        """The tables that are not loaded yet, by the last part of their names."""

    def __iter__(self) -> Iterator[CatalogEntry]:
        return iter(self._entries.values())

    def __getitem__(self, name: str) -> CatalogEntry:
        """The entry with this name in the document."""
        entry = self.get(name)
        if entry is None:
            raise KeyError(name)
        return entry

    @looks_up
    def get(self, name: str) -> CatalogEntry | None:
        return self._entries.get(name)

    def add_schemas(self, names: Iterable[str], load: Callable[[str], Sequence[Field]]) -> None:
        """Make tables known. `load(name)` runs only for those that are used, so a big schema is cheap."""
        tables, locations = _by_last_part(tuple(names))
        self._schemas.append((tables.copy(), load))
        for name in locations:
            self.set_fields(self.named(name), load(name))

    @looks_up
    def find(self, name: TableName) -> CatalogEntry | None:
        """The entry that `name` means, if any yet: that very table, else the only one that ends so."""
        full = self._completed(name) if self._has_defaults else name
        if same := self._same(full):
            return same
        longer = self._longer(full)
        return longer[0] if len(longer) == 1 else None

    @looks_up
    def table(self, name: TableName) -> CatalogEntry:
        """The entry for a table that is read or changed. A short name matches as in `find`."""
        if found := self.find(name):
            return found
        full = self._completed(name)
        candidates = tuple(sorted(entry.name for entry in self._longer(full)))
        entry = self._add_table(full, self._bucket(_last(full)))
        self._update(entry, ambiguous_between=candidates)
        return entry

    @looks_up
    def declare(self, name: TableName) -> CatalogEntry:
        """The entry for a table that is defined here. `orders` is never taken for `raw.orders`."""
        full = self._completed(name)
        bucket = self._bucket(_last(full))
        entry = self._same(full) or self._add_table(full, bucket)
        self._update(entry, declared=True, ambiguous_between=())
        return entry

    @looks_up
    def at(self, uri: str) -> CatalogEntry:
        """The entry for a path or a URI."""
        key = self.location_key(uri)
        if key not in self._files:
            if is_file(uri):
                entry = self._add(CatalogEntry(key if key not in self._entries else f"./{key}", "file"))
            else:
                entry = self.declare(table_of_uri(uri))
            self._files[key] = entry
            self._update(entry, uri=entry.uri or key)
        return self._files[key]

    @looks_up
    def knows(self, uri: str) -> bool:
        """Whether a path or a URI already has an entry."""
        return self.location_key(uri) in self._files

    def named(self, text: str, *, declare: bool = False) -> CatalogEntry:
        """The entry for a name that a user gave outside SQL: a table's name, a path or a URI."""
        if is_location(text):
            return self.at(text)
        return self.declare(split_name(text)) if declare else self.table(split_name(text))

    @looks_up
    def frame(self, name: str) -> CatalogEntry:
        """The entry for an in-memory frame that has only a made-up name."""
        return self._entries.get(name) or self._add(CatalogEntry(name, "frame"))

    def expect_temporary(self, name: TableName, script: str | None) -> None:
        """Note ahead of time that `script` makes this temporary table, so that clashes are named alike."""
        self._scripts_by_temporary.setdefault(spell_name(name).lower(), set()).add(script)

    @looks_up
    def temporary(self, name: TableName, script: str | None) -> CatalogEntry:
        """The entry for a table that is private to `script`."""
        written = spell_name(name)
        key = written.lower(), script
        if key not in self._temporaries:
            self.expect_temporary(name, script)
            is_in_several_scripts = len(self._scripts_by_temporary[written.lower()]) > 1
            is_taken = is_in_several_scripts or self._same(self._completed(name)) or written in self._entries
            label = f"{written}@{script or 'script'}" if is_taken else written
            self._temporaries[key] = self._add(CatalogEntry(label, "temporary", declared=True))
        return self._temporaries[key]

    @changes
    def tie_uri(self, uri: str, entry: CatalogEntry) -> None:
        """Make a path or URI one more spelling of `entry`."""
        key = self.location_key(uri)
        self._files[key] = entry
        self._update(entry, uri=entry.uri or key)

    @changes
    def tie_alias(self, alias: str, entry: CatalogEntry) -> None:
        """Make a name, path or URI one more spelling of `entry`."""
        if is_location(alias):
            self._files[self.location_key(alias)] = entry
            self.add_aliases(entry, [self.location_key(alias)])
        else:
            name = self._completed(split_name(alias))
            self._bucket(_last(name)).insert(0, (name, entry))
            self.add_aliases(entry, [alias])

    @changes
    def set_fields(self, entry: CatalogEntry, fields: Sequence[Field] | None) -> None:
        """Give a dataset these columns from now on. None says that they are not known."""
        self._update(entry, fields=None if fields is None else tuple(fields))

    @changes
    def put_field(self, entry: CatalogEntry, field: Field, after: str | None) -> None:
        if entry.fields is None:
            return
        fields = list(entry.fields)
        names = [known.name.lower() for known in fields]
        index = len(fields)
        if field.name.lower() in names:
            index = names.index(field.name.lower())
            field = fields.pop(index)._replace(type=field.type, type_guessed=False)
            del names[index]
        if after is not None:
            index = names.index(after.lower()) + 1 if after.lower() in names else 0
        self.set_fields(entry, [*fields[:index], field, *fields[index:]])

    @changes
    def rename_field(self, entry: CatalogEntry, old: str, new: str) -> None:
        if entry.fields:
            self.set_fields(
                entry, [f._replace(name=new, key=None) if f.name == old else f for f in entry.fields]
            )
        if entry.merge_keys:
            keys = tuple((new if name == old else name, kind) for name, kind in entry.merge_keys)
            self.set_merge_keys(entry, keys)

    @changes
    def set_merge_keys(self, entry: CatalogEntry, keys: tuple[tuple[str, RowKind], ...] | None) -> None:
        self._update(entry, merge_keys=keys)

    @changes
    def set_sample_keys(self, entry: CatalogEntry, keys: tuple[str, ...]) -> None:
        self._update(entry, sample_keys=keys)

    @changes
    def take_over(self, entry: CatalogEntry, old: CatalogEntry) -> None:
        """Make `entry` the table that `old` was."""
        self._update(
            entry, fields=old.fields, kind=old.kind, merge_keys=old.merge_keys, sample_keys=old.sample_keys
        )
        self._update(old, fields=None, merge_keys=None, sample_keys=())

    @changes
    def add_documented(self, entry: CatalogEntry, fields: Sequence[Field]) -> None:
        self._update(entry, documented=tuple(dict.fromkeys([*entry.documented, *fields])))

    @changes
    def set_kind(self, entry: CatalogEntry, kind: DatasetKind) -> None:
        self._update(entry, kind=kind)

    @changes
    def set_uri(self, entry: CatalogEntry, uri: str | None) -> None:
        """Show a dataset with this URI. Unlike after `tie_uri`, it is not found by it."""
        self._update(entry, uri=uri)

    @changes
    def add_aliases(self, entry: CatalogEntry, aliases: Iterable[str]) -> None:
        """Show a dataset with these other names. Unlike after `tie_alias`, it is not found by them."""
        self._update(entry, aliases=entry.aliases.union(aliases))

    @changes
    def mark_declared(self, entry: CatalogEntry) -> None:
        self._update(entry, declared=True)

    def remember(self, former: CatalogEntry) -> None:
        """Let what runs the steps of a finished build find a life that has ended."""
        self._update(self._entries.setdefault(former.name, former), fields=former.fields)

    def _update(self, entry: CatalogEntry, **values: object) -> None:
        """The one place where an entry changes. To all other code it is frozen."""
        for name, value in values.items():
            object.__setattr__(entry, name, value)

    def catalog_name(self, entry: CatalogEntry) -> CatalogName | None:
        return _catalog_name(entry.table, self._defaults) if entry.table else None

    def location_key(self, uri: str) -> str:
        """The one spelling of a path or a URI."""
        return file_name(uri, self.root) if is_file(uri) else without_secrets(uri)

    def _completed(self, name: TableName) -> TableName:
        while len(name) < 4 and (default := self._defaults[3 - len(name)]):
            name = (Part(default), *name)
        return name

    def _bucket(self, last: str) -> list[tuple[TableName, CatalogEntry]]:
        """Every spelling whose last part, in lower case, is `last`."""
        bucket = self._tables.setdefault(last, [])
        for waiting, load in self._schemas:
            for text in waiting.pop(last, ()):
                full = self._completed(split_name(text))
                entry = _spelt_alike(bucket, full) or self._add_table(full, bucket)
                self._update(entry, declared=True, fields=load(text))
        return bucket

    def _same(self, name: TableName) -> CatalogEntry | None:
        matches = [
            (spelt, entry)
            for spelt, entry in self._bucket(_last(name))
            if len(spelt) == len(name) and all(map(Part.matches, spelt, name))
        ]
        if len(matches) > 1:
            matches.sort(key=lambda match: spell_name(match[0]) != spell_name(name))
        return matches[0][1] if matches else None

    def _longer(self, name: TableName) -> list[CatalogEntry]:
        found = (
            entry
            for spelt, entry in self._bucket(_last(name))
            if entry.declared and len(spelt) > len(name) and all(map(Part.matches, spelt[-len(name) :], name))
        )
        return list(dict.fromkeys(found))

    def _add_table(self, name: TableName, bucket: list[tuple[TableName, CatalogEntry]]) -> CatalogEntry:
        short = self._shortened(name) if self._has_defaults else name
        label = spell_name(short)
        if label in self._entries:
            # In Snowflake `"orders"` is not `orders`, yet both need a name.
            label = ".".join(f'"{part.text}"' for part in short)
        entry = self._entries[label] = CatalogEntry(label, "table", name)
        bucket.append((name, entry))
        return entry

    def _shortened(self, name: TableName) -> TableName:
        while 1 < len(name) <= 4 and name[0].text.lower() == (self._defaults[4 - len(name)] or "").lower():
            name = name[1:]
        return name

    def _add(self, entry: CatalogEntry) -> CatalogEntry:
        self._entries[entry.name] = entry
        return entry


def _last(name: TableName) -> str:
    return name[-1].text.lower()


def _spelt_alike(bucket: list[tuple[TableName, CatalogEntry]], name: TableName) -> CatalogEntry | None:
    texts = [part.text for part in name]
    return next((entry for spelt, entry in bucket if [part.text for part in spelt] == texts), None)


@lru_cache(maxsize=4)
def _by_last_part(names: tuple[str, ...]) -> tuple[dict[str, list[str]], list[str]]:
    """A schema's tables, and its paths. Cached, because one schema is often passed with query after query."""
    tables: dict[str, list[str]] = {}
    locations = []
    for name in names:
        if is_location(name):
            locations.append(name)
        else:
            last = split_name(name)[-1].text if name[-1:] in '"`]' else name.rpartition(".")[2]
            tables.setdefault(last.lower(), []).append(name)
    return tables, locations


@lru_cache(maxsize=4096)
def _catalog_name(table: TableName, defaults: tuple[str | None, ...]) -> CatalogName:
    written = [None, None, None, *(part.text for part in table[:-1])][-3:]
    service, database, schema = (own or default for own, default in zip(written, defaults, strict=True))
    return CatalogName(service, database, schema, table[-1].text)
