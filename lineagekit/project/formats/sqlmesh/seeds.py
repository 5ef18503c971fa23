"""A seed's columns, and a hash of the values in each."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from lineagekit.model.build.catalog import Field
from lineagekit.model.build.fingerprints import fingerprint
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.project.formats.sqlmesh.models import Model
from lineagekit.project.formats.sqlmesh.sections import properties_of
from lineagekit.project.formats.sqlmesh.tokens import content_of, unwrapped
from lineagekit.types.polars import from_polars_type

_LIMIT_MB = 256


class Seed(NamedTuple):
    path: Path
    fields: list[Field]
    hashes: dict[str, str]
    """By the column's name."""


def read_seed(model: Model, home: Path) -> Seed:
    """`home` is the folder of its project."""
    written = content_of(model.options.get("path", ())).replace("\\", "/")
    place = f"{model.file}:{model.line}"
    if not written:
        raise LineageError(f"{place}: this seed names no file. Write `kind SEED (path '../seeds/NAME.csv')`.")
    path = (
        home / written.removeprefix("$root/") if written.startswith("$root/") else model.path.parent / written
    )
    # Its first line becomes the names of columns, so it must not be just any file of the machine.
    if not path.resolve().is_relative_to(home.resolve()) and path.resolve().suffix.lower() not in (
        ".csv",
        ".tsv",
    ):
        raise LineageError(f"{place}: {written} is outside the project and is no CSV file. Move it inside.")
    texts, typed = _frame(model, read_text(path, limit_mb=_LIMIT_MB, shown_as=f"{place}: {written}"), written)
    spelt = {name.lower(): name for name in texts.columns}
    fields = model.columns or [Field(name, from_polars_type(type_), True) for name, type_ in typed.items()]
    hashes = {
        field.name: fingerprint(repr(texts[spelt[field.name.lower()]].to_list()).replace("~", "\\x7e"))
        for field in fields
        if field.name.lower() in spelt
    }
    return Seed(path, fields, hashes)


def _frame(model: Model, text: str, written: str) -> tuple[pl.DataFrame, pl.Schema]:
    """Its values as text, and the types that they seem to have."""
    settings = properties_of(unwrapped(model.options.get("csv_settings", ())))
    given = {
        key: content_of(value[1:] if value[0].symbol == "=" else value)
        for key, value in settings.items()
        if value
    }
    separator, quote = given.get("delimiter", ",").replace("\\t", "\t"), given.get("quotechar", '"')
    try:
        texts = pl.read_csv(text.encode(), separator=separator, quote_char=quote, infer_schema=False)
        types = pl.scan_csv(text.encode(), separator=separator, quote_char=quote, infer_schema_length=None)
        schema = types.collect_schema()
    except (pl.exceptions.PolarsError, ValueError) as error:
        raise LineageError(
            f"{model.file}:{model.line}: {written} cannot be read as CSV. Check its rows, and `csv_settings`."
        ) from error
    if given.get("skipinitialspace", "").lower() == "true":
        return texts.rename(str.lstrip), pl.Schema({name.lstrip(): type_ for name, type_ in schema.items()})
    return texts, schema
