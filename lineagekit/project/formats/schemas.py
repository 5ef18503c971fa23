"""Tables' columns from a YAML or JSON mapping, or a CSV export of `information_schema.columns`."""

import csv
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from lineagekit.model.build.catalog import Catalog, Field
from lineagekit.model.build.schemas import NestedSchema
from lineagekit.model.errors import LineageError
from lineagekit.model.io.files import read_text
from lineagekit.model.io.yaml_files import read_yaml
from lineagekit.model.names import spell_part
from lineagekit.project.formats.pulled_schemas import was_pulled
from lineagekit.project.formats.reader import FormatReader
from lineagekit.types.text import parse_pulled_type, parse_type

CSV_LIMIT_MB = 512
EXPORT_HEADER = re.compile(
    r"^(?=.*\btable[_ ]name\b)(?=.*\bcolumn[_ ]name\b).*$", re.IGNORECASE | re.MULTILINE
)
_TABLE_PARTS = ("table_catalog", "table_schema", "table_name")

Schemas = tuple[list[str], Callable[[str], Sequence[Field]]]
"""The names of tables, and what gives the columns of one."""
Columns = dict[str, str | None]


def read_schema_file(path: Path, shown_as: str, dialect: str | None) -> Schemas:
    if path.suffix.lower() in (".csv", ".tsv"):
        tables = _exported_tables(read_text(path, limit_mb=CSV_LIMIT_MB, shown_as=shown_as), shown_as)
    else:
        schema = NestedSchema(read_yaml(path, shown_as) or {}, shown_as)
        tables = {name: columns for name, columns in schema.items() if columns}

    read_type = parse_pulled_type if was_pulled(path) else parse_type

    def load(table: str) -> list[Field]:
        return [Field(name, read_type(type_, dialect)) for name, type_ in tables[table].items()]

    return list(tables), cache(load)


class SchemaFiles(FormatReader):
    _schemas: list[Schemas] | None = None

    def declare(self, catalog: Catalog) -> None:
        if self._schemas is None:
            self._schemas = []
            for path in self.files:
                with self.inventory.reporting(path):
                    shown = self.inventory.shown(path)
                    self._schemas.append(read_schema_file(path, shown, catalog.project.dialect))
        for names, load in self._schemas:
            catalog.add_schemas(names, load)


def _exported_tables(text: str, file: str) -> dict[str, Columns]:
    header = EXPORT_HEADER.search(text)
    if header is None:
        raise LineageError(
            f"{file} has no header with table_name and column_name. "
            "Export information_schema.columns with its header."
        )
    first_line = text.count("\n", 0, header.start())
    rows = csv.reader(text[header.start() :].splitlines(True), delimiter=max(",;\t|", key=header[0].count))
    placed: dict[str, list[tuple[float, str, str | None]]] = {}
    try:
        names = [re.sub(r'^[\s"]+|[\s"]+$', "", name).lower().replace(" ", "_") for name in next(rows)]
        for cells in rows:
            row = dict(zip(names, (cell.strip() for cell in cells), strict=False))
            if row.get("table_name") and row.get("column_name") and cells != names:
                table = ".".join(
                    spell_part(row[part]) for part in _TABLE_PARTS if row.get(part) not in _ABSENT
                )
                position = float(row.get("ordinal_position", "").replace(",", ".") or 0)
                placed.setdefault(table, []).append((position, row["column_name"], _exported_type(row)))
    except (csv.Error, ValueError) as error:
        raise LineageError(f"{file}:{first_line + rows.line_num}: {error}. Export the file again.") from error
    return {
        table: {name: type_ for _, name, type_ in sorted(columns, key=lambda column: column[0])}
        for table, columns in placed.items()
    }


# MySQL has no catalogs, and calls each one `def`.
_ABSENT = (None, "", "def", "NULL")


def _exported_type(row: dict[str, str]) -> str | None:
    type_ = row.get("data_type", "")
    if type_.upper() in ("NUMERIC", "DECIMAL", "NUMBER") and row.get("numeric_precision", "").isdecimal():
        scale = row.get("numeric_scale", "")
        return f"{type_}({row['numeric_precision']}, {scale if scale.isdecimal() else 0})"
    return type_ or None
