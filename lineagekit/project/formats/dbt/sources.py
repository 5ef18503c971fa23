"""What a dbt project reads and does not compute: its sources, and its seeds with their rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from string import ascii_lowercase

import polars as pl

from lineagekit.engines.expr.nodes import RuleError
from lineagekit.engines.files.csv.layout import stated_layout
from lineagekit.engines.files.csv.scans import CsvFile, scan_rows
from lineagekit.engines.files.text import TextFile, pieces
from lineagekit.engines.polars.engine import collect
from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Field
from lineagekit.model.datasets import Step
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.errors import LineageError
from lineagekit.model.io.decoding import with_plain_line_ends
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.types.polars import from_polars_type, to_polars_type
from lineagekit.types.text import parse_type

_ROWS_FOR_TYPES = 10_000
_HASH_LENGTH = 16
_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_SPELLINGS: dict[pl.DataType, str] = {
    pl.Int64(): "[+-]?[0-9]{1,18}",
    pl.Float64(): "[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[+-]?[0-9]+)?",
    pl.Date(): _DAY,
    pl.Datetime(): _DAY + "[T ][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?",
    pl.Boolean(): "true|false",
}
"""dbt gives a seed's column the first type that fits every value. Any other column is text."""


def read_source(
    node: Node, file: str, built: list[Field], dialect: str | None, builder: GraphBuilder
) -> None:
    """Put a source or a seed in the graph. `built` are its columns in `catalog.json`."""
    catalog = builder.catalog
    entry = catalog.named(node.dataset, declare=True)
    seeded: list[Field] = []
    if node.resource_type == "seed":
        seeded, content = _read_seed(node, file, dialect, builder)
        if content:
            builder.note_intake(entry, {entry.name: content[:_HASH_LENGTH]})
    catalog.set_fields(entry, seeded or entry.fields or built or None)
    if documented := _documented_fields(node, dialect):
        catalog.add_documented(entry, documented)
    builder.show(entry, Step("sql", file))


def seed_rows(node: Node, path: Path, dialect: str | None) -> pl.LazyFrame:
    """The rows that `dbt seed` loads from `path`. Raises `LineageError` if that cannot be read.

    The file is gone through once for the types, and no row is kept until the frame is collected.
    """
    with _reading(path.name):
        text = _text_rows(node, TextFile(path, is_one_of_many=False))
        types = _types_of(text)
    for name, stated in _stated_types(node).items():
        if name in types:
            type_ = parse_type(stated, dialect)
            types[name] = (type_ and to_polars_type(type_)) or pl.String()
    return text.select(_converted(pl.nth(position), dtype) for position, dtype in enumerate(types.values()))


def _stated_types(seed: Node) -> dict[str, str]:
    return {_unquoted(name): type_ for name, type_ in seed.config.column_types.items()}


def _documented_fields(node: Node, dialect: str | None) -> list[Field]:
    columns = [column for column in node.columns.values() if not column.is_expression]
    fields = {column.path[0]: Field(column.path[0]) for column in columns}
    for column in columns:
        if column.data_type and len(column.path) == 1:
            fields[column.path[0]] = Field(column.path[0], parse_type(column.data_type, dialect))
    return list(fields.values())


def _read_seed(node: Node, file: str, dialect: str | None, builder: GraphBuilder) -> tuple[list[Field], str]:
    """Its columns, and a hash of its content."""
    path = (builder.catalog.root or Path()) / file
    if not path.is_file():
        # A manifest often travels without its project. What needs the columns says so.
        return [], node.checksum.get("checksum", "") if node.checksum.get("name") == "sha256" else ""
    try:
        with _reading(file):
            text = TextFile(path, is_one_of_many=False)
            guessed, content = _types_of(_text_rows(node, text, _ROWS_FOR_TYPES)), _content_hash(text)
    except LineageError as error:
        builder.report(Diagnostic("error", "unreadable-file", str(error), file))
        return [], ""
    stated = {name: parse_type(type_, dialect) for name, type_ in _stated_types(node).items()}
    fields = [
        Field(name, stated.get(name) or from_polars_type(dtype), name not in stated)
        for name, dtype in guessed.items()
    ]
    return fields, content


@contextmanager
def _reading(file: str) -> Iterator[None]:
    try:
        yield
    except (RuleError, OSError) as error:
        cause = f"{error.strerror}." if isinstance(error, OSError) else error
        raise LineageError(f"The seed {file} cannot be read. {cause}") from error


def _content_hash(file: TextFile) -> str:
    """The same whatever the line endings and the BOM. For a file with plain ones, it is dbt's checksum."""
    digest, last_line_ends = sha256(), ""
    with file.open() as text:
        for piece in pieces(text):
            lines = last_line_ends + with_plain_line_ends(piece)
            filled = lines.rstrip("\n")
            digest.update(filled.encode())
            last_line_ends = lines[len(filled) :]
    return digest.hexdigest()


def _text_rows(node: Node, file: TextFile, most: int | None = None) -> pl.LazyFrame:
    csv = CsvFile(file, stated_layout(file, node.config.delimiter))
    names = _column_names(csv.layout.header.cells)
    schema = dict.fromkeys(names, pl.String)
    rows = scan_rows([csv], line_by_line=False, schema=schema).slice(0, most)
    try:
        collect(rows.select(pl.all().null_count()))
    except RuleError:
        # Polars does not say which row has too many cells.
        rows = scan_rows([csv], line_by_line=True, schema=schema).slice(0, most)
    cells = map(pl.nth, range(len(names)))
    rows = rows.select(
        pl.when(~cell.str.strip_chars().str.to_lowercase().is_in(["", "null"])).then(cell) for cell in cells
    )
    return rows.filter(pl.any_horizontal(pl.all().is_not_null()))


def _column_names(header: list[str]) -> list[str]:
    """dbt names a column with no name by a letter for its position, and numbers a name that is repeated."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header):
        rounds, letter = divmod(position, len(ascii_lowercase))
        name = stem = _unquoted(cell) or ascii_lowercase[letter] * (rounds + 1)
        number = 1
        while name in names:
            number += 1
            name = f"{stem}_{number}"
        names[name] = None
    return list(names)


def _unquoted(cell: str) -> str:
    """Where dbt does not quote a seed's columns, the header does, as for a keyword."""
    return cell[1:-1] if len(cell) > 2 and cell[0] + cell[-1] in ('""', "``") else cell


def _types_of(text: pl.LazyFrame) -> dict[str, pl.DataType]:
    names = text.collect_schema().names()
    tests = []
    for position, name in enumerate(names):
        values = pl.nth(position).str.strip_chars()
        fits = [values.str.contains(f"(?i)^({spelling})$").all() for spelling in _SPELLINGS.values()]
        tests.append(pl.concat_list(fit & values.is_not_null().any() for fit in fits).alias(name))
    types = {}
    for name, fitting in zip(names, collect(text.select(tests)).row(0), strict=True):
        types[name] = list(_SPELLINGS)[fitting.index(True)] if any(fitting) else pl.String()
    return types


def _converted(text: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype == pl.String:
        return text
    trimmed = text.str.strip_chars()
    if dtype == pl.Boolean:
        return trimmed.str.to_lowercase().is_in(["true", "t", "yes", "y", "1"])
    if isinstance(dtype, pl.Datetime):
        return trimmed.str.to_datetime(time_unit=dtype.time_unit, time_zone=dtype.time_zone)
    return trimmed.str.to_date() if dtype == pl.Date else trimmed.cast(dtype)
