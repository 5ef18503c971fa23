"""Files of JSON lines that are too large to hold, as a lazy Polars frame."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedRandom
from pathlib import Path

import polars as pl
from polars.datatypes import DataTypeClass

from lineagekit.engines.files.records import EXACT_FLOATS, TOO_LARGE_FOR_FLOATS
from lineagekit.engines.files.text import TextFile, pieces, utf8_copy
from lineagekit.engines.files.twin_keys import twin_keys
from lineagekit.engines.polars.compiler import exact_column
from lineagekit.engines.polars.engine import PolarsEngine, collect

_Type = pl.DataType | DataTypeClass


@contextmanager
def json_source(files: Sequence[TextFile]) -> Iterator[list[Path] | BufferedRandom]:
    """`files` as Polars reads JSON: in UTF-8 with no BOM."""
    if all(file.is_plain_utf8 and not file.has_utf8_bom for file in files):
        yield [file.path for file in files]
    else:
        with utf8_copy(_joined(files)) as copy:
            yield copy


def _joined(files: Sequence[TextFile]) -> Iterator[str]:
    for file in files:
        with file.open() as text:
            yield from pieces(text)
        yield "\n"


def open_json_lines(files: Sequence[TextFile]) -> PolarsEngine:
    """Numbers that a float would round stay text, as they do in a list of records."""
    with json_source(files) as source:
        schema = pl.scan_ndjson(source, infer_schema_length=None).collect_schema()
        floats = {
            path: values
            for name, dtype in schema.items()
            for path, values in _floats(name, exact_column(name), dtype)
        }
        rounded = []
        if floats:
            texts = pl.scan_ndjson(source, schema=_with_text(schema, list(floats)))
            found = collect(texts.select(_has_large_integer(v).alias(path) for path, v in floats.items()))
            rounded = [path for path in floats if found[path].item()]
        frame = pl.scan_ndjson(source, schema=_with_text(schema, rounded))
    return PolarsEngine(frame, notes=dict.fromkeys(rounded, TOO_LARGE_FOR_FLOATS), twins=twin_keys(frame))


def _floats(path: str, values: pl.Expr, dtype: _Type) -> Iterator[tuple[str, pl.Expr]]:
    if isinstance(dtype, pl.Struct):
        for member in dtype.fields:
            yield from _floats(f"{path}.{member.name}", values.struct.field(member.name), member.dtype)
    elif isinstance(dtype, pl.List):
        yield from _floats(f"{path}[]", values.explode(empty_as_null=False), dtype.inner)
    elif dtype.is_float():
        yield path, values


def _has_large_integer(texts: pl.Expr) -> pl.Expr:
    is_small = texts.cast(pl.Int64, strict=False).is_between(-EXACT_FLOATS, EXACT_FLOATS).fill_null(False)
    return (texts.str.contains("^-?[0-9]+$") & ~is_small).any()


def _with_text(schema: pl.Schema, paths: list[str]) -> dict[str, _Type]:
    def retyped(path: str, dtype: _Type) -> _Type:
        if isinstance(dtype, pl.Struct):
            return pl.Struct({m.name: retyped(f"{path}.{m.name}", m.dtype) for m in dtype.fields})
        if isinstance(dtype, pl.List):
            return pl.List(retyped(f"{path}[]", dtype.inner))
        return pl.String() if path in paths else dtype

    return {name: retyped(name, dtype) for name, dtype in schema.items()}
