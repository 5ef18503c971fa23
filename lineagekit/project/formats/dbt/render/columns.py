"""A column as a template sees it. The names of the members are dbt's."""

from lineagekit.model.build.catalog import Field
from lineagekit.model.types import DataType
from lineagekit.project.formats.dbt.render.guesses import Guesses, Unknown
from lineagekit.project.formats.dbt.render.notes import UNKNOWN_TYPE
from lineagekit.project.formats.dbt.render.relations import Relation
from lineagekit.types.sql import parse_sql_type, to_sql_type

_LABELS = {
    "bigquery": {"TEXT": "STRING", "FLOAT": "FLOAT64", "INTEGER": "INT64"},
    **{adapter: {"STRING": "STRING"} for adapter in ("athena", "databricks", "spark")},
    **{adapter: {"STRING": "VARCHAR(8000)"} for adapter in ("fabric", "sqlserver", "synapse")},
    "clickhouse": {"STRING": "String", "TIMESTAMP": "DateTime", "FLOAT": "Float32", "INTEGER": "Int32"},
    "trino": {"STRING": "VARCHAR", "FLOAT": "DOUBLE"},
}
_DEFAULT_LABELS = {"STRING": "TEXT"}
_LOWER_CASE_TYPES = ("postgres", "redshift", "spark", "databricks", "tsql", "trino", "athena")
_DEFAULT_LENGTH = 256


class Columns:
    """`api.Column`"""

    def __init__(self, adapter: str, dialect: str | None, blank: Relation, guesses: Guesses) -> None:
        self._labels, self._dialect, self._blank = _LABELS.get(adapter, _DEFAULT_LABELS), dialect, blank
        self._guesses = guesses

    def translate_type(self, dtype: str) -> str:
        return dtype if isinstance(dtype, Unknown) else self._labels.get(dtype.upper(), dtype)

    def create(self, name: str, label_or_dtype: str) -> "Column":
        return self(name, self.translate_type(label_or_dtype))

    def __call__(self, column: str, dtype: str, *sizes: object) -> "Column":
        type_ = None if isinstance(dtype, Unknown) else parse_sql_type(dtype, self._dialect)
        return Column(column, self._blank.quoted(column), dtype, type_, self._guesses)

    from_description = __call__

    def string_type(self, size: int) -> str:
        return "string" if self._dialect == "bigquery" else f"character varying({size})"

    def numeric_type(self, dtype: str, precision: object, scale: object) -> str:
        is_sized = precision is not None and scale is not None and self._dialect != "bigquery"
        return f"{dtype}({precision},{scale})" if is_sized else dtype

    def stored(self, field: Field, name: str) -> "Column":
        """A cast to a type that is guessed would make the guess look certain."""
        type_ = None if field.type_guessed else field.type
        spelt = to_sql_type(type_, self._dialect) if type_ else None
        if spelt is None:
            spelt = Unknown(UNKNOWN_TYPE, self._guesses)
        elif self._dialect in _LOWER_CASE_TYPES:
            spelt = spelt.lower()
        return Column(name, self._blank.quoted(name), spelt, type_, self._guesses)


class Column:
    def __init__(self, name: str, quoted: str, spelt: str, type_: DataType | None, guesses: Guesses) -> None:
        self.name = self.column = name
        self.quoted, self.data_type, self.expanded_data_type = quoted, spelt, spelt
        self.dtype = spelt if isinstance(spelt, Unknown) else spelt.partition("(")[0]
        self._type, self._guesses = type_, guesses

    char_size = property(lambda self: self._size("length"))
    numeric_precision = property(lambda self: self._size("precision"))
    numeric_scale = property(lambda self: self._size("scale"))
    mode = property(lambda self: "REPEATED" if self._is("list") else "NULLABLE")

    @property
    def fields(self) -> tuple[()]:
        """The members of a struct on BigQuery, which are not listed here."""
        if self._type is None or self._type.items:
            self._guesses.give_up()
        return ()

    def _size(self, name: str) -> int | None:
        if self._type is None:
            return _DEFAULT_LENGTH if self._guesses.no() else None
        size: int | None = getattr(self._type, name)
        return size

    def _is(self, *families: str) -> bool:
        return self._type.family in families if self._type else self._guesses.no()

    def is_string(self) -> bool:
        return self._is("string")

    def is_number(self) -> bool:
        return self._is("integer", "float", "decimal", "number")

    def is_integer(self) -> bool:
        return self._is("integer")

    def is_float(self) -> bool:
        return self._is("float")

    def is_numeric(self) -> bool:
        return self._is("decimal", "number")

    def string_size(self) -> int:
        return (self._type and self._type.length) or _DEFAULT_LENGTH

    def literal(self, value: object) -> str:
        return f"cast({value} as {self.data_type})"

    def __repr__(self) -> str:
        return f"Column({self.name}, {self.data_type})"
