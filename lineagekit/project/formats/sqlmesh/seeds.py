"""A seed's columns, and a hash of its content."""

from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lineagekit.model.build.catalog import Field
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.project.formats.sqlmesh.models import Model
from lineagekit.project.formats.sqlmesh.sections import properties_of
from lineagekit.project.formats.sqlmesh.tokens import content_of, text_of, unwrapped
from lineagekit.project.inventory import Inventory
from lineagekit.types.polars import from_polars_type

_LIMIT_MB = 256


class Seed(NamedTuple):
    file: str
    fields: list[Field]
    content: str
    """A hash of its values, whatever its quotes and line ends."""


def read_seed(model: Model, home: Path, inventory: Inventory) -> Seed:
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
    present = {name.lower() for name in texts.columns}
    if missing := [field.name for field in model.columns if field.name.lower() not in present]:
        raise LineageError(
            f"{place}: {written} has no column `{missing[0]}`. Correct the file, or `columns`."
        )
    fields = model.columns or [Field(name, from_polars_type(type_), True) for name, type_ in typed.items()]
    content = texts.write_csv() + text_of(model.options.get("csv_settings", ())).replace(" ", "")
    return Seed(inventory.shown(path), fields, blake2b(content.encode(), digest_size=8).hexdigest())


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
