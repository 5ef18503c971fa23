"""Tying each frame that a plan reads to a dataset of the catalog."""

from collections import Counter
from collections.abc import Mapping
from hashlib import blake2b

from lineagekit.engines.polars_types import from_polars_type
from lineagekit.frames import doubts, markers
from lineagekit.frames.frame import Frame
from lineagekit.frames.identity import is_same_frame
from lineagekit.frames.nodes import Source
from lineagekit.frames.paths import path_of
from lineagekit.frames.structs import carried
from lineagekit.model.builder import GraphBuilder
from lineagekit.model.catalog import Entry, Field
from lineagekit.model.errors import LineageError
from lineagekit.model.inputs import STAR
from lineagekit.model.relation import Relation
from lineagekit.model.values import Value, logic_of, source_rows, source_value


class Sources:
    """The sources of one plan."""

    def __init__(
        self, builder: GraphBuilder, file: str | None, line: int | None, known: Mapping[str, Relation]
    ) -> None:
        self._builder, self._file, self._line, self._known = builder, file, line, known
        self._entries: dict[Source, Entry] = {}
        self._unnamed: dict[str, list[Source]] = {}
        self.reads: Counter[str] = Counter()
        self.destination: str | None = None
        self.labels: set[str] = set()
        """The shortest name of each source."""
        self.uncertain: dict[tuple[str, str], Field] = {}
        """The columns whose type is a guess or unknown, by dataset and name."""
        self.stand_ins: set[str] = set()

    def frame(self, node: Source) -> Frame:
        if node.marker and node.marker[0] == markers.KNOWN:
            key, frame = f"known {node.marker[1]}", self._earlier_result(node)
        else:
            entry = self._entries.get(node) or self._entries.setdefault(node, self._entry(node))
            key, frame = entry.name, self._dataset(node, entry)
        self.reads[key] += 1
        return another_copy(frame, self.reads[key] - 1)

    def _earlier_result(self, node: Source) -> Frame:
        if node.marker[1] not in self._known:
            raise LineageError("The frame was made inside a trace that has ended. Make it again.")
        relation = self._known[node.marker[1]]
        whole = Frame(dict(relation.columns), relation.rows)
        return Frame({name: whole.column(name) for name in node.schema}, relation.rows)

    def _entry(self, node: Source) -> Entry:
        catalog = self._builder.catalog
        match node.marker:
            case (markers.SOURCE, label, uri, destination):
                entry = catalog.at(uri)
                entry.aliases.update([label] if label else [])
                self.labels.add(label or _short_name(entry))
                self._note_destination(destination)
                return entry
            case (kind, name):
                entry = _by_document_name(self._builder, name)
                self.stand_ins.update([entry.name] if kind == markers.STAND_IN else [])
            case _:
                entry = catalog.at(path) if (path := path_of(node)) else self._made_up(node)
        self.labels.add(_short_name(entry))
        return entry

    def _note_destination(self, destination: str) -> None:
        if destination and self.destination not in (None, destination):
            assert self.destination is not None
            clash = doubts.several_destinations(self.destination, destination, self._file, self._line)
            self._builder.report(clash)
        elif destination:
            self.destination = destination

    def _made_up(self, node: Source) -> Entry:
        digest = blake2b(ascii((self._file, list(node.schema), node.width)).encode(), digest_size=3)
        stem = f"frame_{digest.hexdigest()}"
        alike = self._unnamed.setdefault(stem, [])
        place = next((n for n, other in enumerate(alike) if is_same_frame(other.data, node.data)), len(alike))
        alike[place : place + 1] = [node]
        entry = self._builder.catalog.frame(f"{stem}_{place + 1}" if place else stem)
        self._builder.report(doubts.unnamed_frame(entry.name, self._file, self._line))
        return entry

    def _dataset(self, node: Source, entry: Entry) -> Frame:
        fields = _fields(node, entry)
        name, rows = entry.name, source_rows(entry.name)
        columns = {f.name: source_value(name, f.name, f.type, f.type_guessed) for f in fields}
        self.uncertain.update({(name, f.name): f for f in fields if f.type is None or f.type_guessed})
        if node.added:
            made_up = {
                column: Value(logic=logic_of(what, [rows.logic])) for what, column in node.added.items()
            }
            order = [column for column in (*node.added.values(), *columns) if column not in node.schema]
            columns = {column: made_up.get(column) or columns[column] for column in (*order, *node.schema)}
        frame = Frame(columns, rows.after(f"slice {node.limit}") if node.limit else rows)
        if doubt := entry.ambiguity(self._file, self._line):
            return Frame({column: value.doubted(doubt) for column, value in columns.items()}, frame.rows)
        return frame


def another_copy(frame: Frame, number: int) -> Frame:
    """A frame as it is read again. Its logic differs, so that `diff` sees which copy a column is from."""
    if not number:
        return frame
    return Frame({name: _copy(value, f"copy {number}") for name, value in frame.columns.items()}, frame.rows)


def _copy(value: Value, operation: str) -> Value:
    fields = carried(operation, "identity", value, ()).fields if value.fields else None
    return value._replace(logic=logic_of(operation, [value.logic]), fields=fields)


def _by_document_name(builder: GraphBuilder, name: str) -> Entry:
    try:
        return builder.catalog[name]
    except KeyError:
        return builder.catalog.named(name)


def _short_name(entry: Entry) -> str:
    if entry.table:
        return entry.table[-1].text
    stems = [part.partition(".")[0].strip("*_-") for part in entry.name.split("/")]
    return next((stem for stem in reversed(stems) if stem), "files")


def _fields(node: Source, entry: Entry) -> list[Field]:
    """The columns that the plan reads from `entry`, which learns of those that it lacked."""
    listed = {field.name: field for field in entry.fields or ()}
    names = (
        [name for name in node.schema if name not in node.added.values()] if node.added else [*node.schema]
    )
    if node.width is not None and len(names) < node.width:
        fits = entry.fields is not None and len(listed) == node.width and list(listed)[: len(names)] == names
        if not fits:
            return [listed.get(name) or Field(name) for name in dict.fromkeys([*names, *listed, STAR])]
        names = list(listed)
    new = {name: _field(name, node) for name in names if name not in listed}
    if new or entry.fields is None:
        entry.fields = [*listed.values(), *new.values()]
    if not listed:
        return list(new.values())
    is_real = not node.marker or node.marker[0] != markers.STAND_IN
    return [
        _field(name, node) if name in new or (is_real and node.schema.get(name)) else listed[name]
        for name in names
    ]


def _field(name: str, node: Source) -> Field:
    dtype = node.schema[name]
    return Field(name, None if dtype is None else from_polars_type(dtype))
