"""Tying each frame that a plan reads to a dataset of the catalog."""

from collections.abc import Mapping, Sequence
from hashlib import blake2b

from lineagekit.frames import diagnostics, markers
from lineagekit.frames.plan.native.identity import Frames
from lineagekit.frames.plan.nodes import Source
from lineagekit.frames.plan.paths import path_of
from lineagekit.frames.rules.frame import Frame
from lineagekit.frames.rules.structs import carried
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Catalog, CatalogEntry, Field
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import NO_ROWS, Value, logic_of, source_rows, source_value
from lineagekit.model.errors import LineageError
from lineagekit.model.inputs import STAR
from lineagekit.types.polars import from_polars_type


class Sources:
    """The sources of one plan."""

    def __init__(
        self, builder: GraphBuilder, file: str | None, line: int | None, known: Mapping[str, Relation]
    ) -> None:
        self._builder, self._file, self._line, self._known = builder, file, line, known
        self._entries: dict[Source, CatalogEntry] = {}
        self._unnamed: dict[str, Frames] = {}
        self.reads: dict[str, int] = {}
        self.destination: str | None = None
        self.labels: set[str] = set()
        """The shortest name of each source."""
        self.uncertain: dict[tuple[str, str], Field] = {}
        """The columns whose type is a guess or unknown, by dataset and name."""

    def frame(self, node: Source) -> Frame:
        if not (node.schema or node.width or node.marker or node.files):
            return Frame({}, NO_ROWS)  # What `pl.select` starts from.
        if node.marker and node.marker[0] == markers.KNOWN:
            key, frame = f"known {node.marker[1]}", self._earlier_result(node)
        else:
            entry = self._entries.get(node) or self._entries.setdefault(node, self._entry(node))
            key, frame = entry.name, self._dataset(node, entry)
        earlier = self.reads.get(key, 0)
        self.reads[key] = earlier + 1
        return another_copy(frame, earlier)

    def _earlier_result(self, node: Source) -> Frame:
        if node.marker[1] not in self._known:
            raise LineageError("The frame was made inside a trace that has ended. Make it again.")
        relation = self._known[node.marker[1]]
        whole = Frame(dict(relation.columns), relation.rows)
        return Frame({name: whole.column(name) for name in node.schema}, relation.rows)

    def _entry(self, node: Source) -> CatalogEntry:
        catalog = self._builder.catalog
        match node.marker:
            case (markers.SOURCE, label, uri, destination):
                entry = catalog.at(uri)
                catalog.add_aliases(entry, [label] if label else [])
                self.labels.add(label or _short_name(entry))
                self._note_destination(destination)
                return entry
            case (_, name):
                entry = _by_document_name(self._builder, name)
            case _:
                entry = catalog.at(path) if (path := path_of(node)) else self._made_up(node)
        self.labels.add(_short_name(entry))
        return entry

    def _note_destination(self, destination: str) -> None:
        if destination and self.destination not in (None, destination):
            assert self.destination is not None
            clash = diagnostics.several_destinations(self.destination, destination, self._file, self._line)
            self._builder.report(clash)
        elif destination:
            self.destination = destination

    def _made_up(self, node: Source) -> CatalogEntry:
        stem = name_in_a_plan(self._file, list(node.schema), node.width)
        number = self._unnamed.setdefault(stem, Frames()).number_of(node.data)
        entry = self._builder.catalog.frame(f"{stem}_{number}" if number > 1 else stem)
        self._builder.report(diagnostics.unnamed_frame(entry.name, self._file, self._line))
        return entry

    def _dataset(self, node: Source, entry: CatalogEntry) -> Frame:
        name, rows = entry.name, source_rows(entry.name)
        columns = {}
        for field in _fields(node, entry, self._builder.catalog):
            column, type_, is_guess, _ = field
            columns[column] = source_value(name, column, type_, is_guess)
            if is_guess or (type_ is None and _is_placeholder(node)):
                self.uncertain[name, column] = field
        if node.added:
            columns = _with_added(columns, node, rows.logic)
        if doubt := entry.ambiguity(self._file, self._line):
            columns = {column: value.doubted(doubt) for column, value in columns.items()}
        return Frame(columns, rows.after(f"slice {node.limit}") if node.limit else rows)


def name_in_a_plan(file: str | None, columns: list[str], width: int | None = None) -> str:
    """For an in-memory frame that nobody named. A plan's text may give only the first of its columns."""
    return (
        f"frame_{blake2b(ascii((file, columns, width or len(columns))).encode(), digest_size=3).hexdigest()}"
    )


def _with_added(columns: dict[str, Value], node: Source, rows_logic: str) -> dict[str, Value]:
    """The columns of a scan with those that it makes up. A row index comes first."""
    added = {name: Value(logic=logic_of(what, [rows_logic])) for what, name in node.added.items()}
    first = [name for what, name in node.added.items() if what.startswith("row index")]
    return {name: added.get(name) or columns[name] for name in (*first, *columns, *added)}


def another_copy(frame: Frame, number: int) -> Frame:
    """A frame as it is read again. Its logic differs, so that `diff` sees which copy a column is from."""
    if not number:
        return frame
    return Frame({name: _copy(value, f"copy {number}") for name, value in frame.columns.items()}, frame.rows)


def _copy(value: Value, operation: str) -> Value:
    if value.fields:
        value = value._replace(fields=carried(operation, "identity", value, ()).fields)
    return value.with_logic(logic_of(operation, [value.logic]))


def _by_document_name(builder: GraphBuilder, name: str) -> CatalogEntry:
    try:
        return builder.catalog[name]
    except KeyError:
        return builder.catalog.named(name)


def _is_placeholder(node: Source) -> bool:
    return bool(node.marker) and node.marker[0] == markers.PLACEHOLDER


def _short_name(entry: CatalogEntry) -> str:
    if entry.table:
        return entry.table[-1].text
    stems = [part.partition(".")[0].strip("*_-") for part in entry.name.split("/")]
    return next((stem for stem in reversed(stems) if stem), "files")


def _fields(node: Source, entry: CatalogEntry, catalog: Catalog) -> list[Field]:
    """The columns that the plan reads from `entry`, which learns of those that it lacked."""
    added = node.added.values()
    shown = [
        Field(name, None if dtype is None else from_polars_type(dtype))
        for name, dtype in node.schema.items()
        if name not in added
    ]
    if node.width is not None and len(shown) < node.width:
        return _completed(shown, node.width, entry.fields or ())
    if entry.fields is None:
        catalog.set_fields(entry, shown)
        return shown
    listed = {field.name: field for field in entry.fields}
    if new := [field for field in shown if field.name not in listed]:
        catalog.set_fields(entry, [*entry.fields, *new])
    # The types of a placeholder are only what the entry says, and so no more certain.
    is_real = not _is_placeholder(node)
    return [field if is_real and field.type else listed.get(field.name, field) for field in shown]


def _completed(shown: list[Field], width: int, listed: Sequence[Field]) -> list[Field]:
    """The columns of a source of which the text of a plan gives the number, and at most the first few."""
    if len(listed) == width and all(a.name == b.name for a, b in zip(shown, listed, strict=False)):
        return list(listed)
    return list({field.name: field for field in (*shown, *listed, Field(STAR))}.values())
