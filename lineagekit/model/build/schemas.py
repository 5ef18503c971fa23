"""A schema as a user writes it, in Python or in a file: tables, their columns, and the columns' types."""

from collections.abc import Iterator, Mapping
from typing import Any

from lineagekit.model.errors import LineageError

_MOST_NAME_PARTS = 4
_MAPPINGS = (dict, Mapping)
"""`dict` stands first because the test for it is many times as quick, and a schema is read for each query."""


class NestedSchema(Mapping[str, dict[str, str | None]]):
    """The text of each column's type, by the dotted name of its table.

    Names may nest, as in `{raw: {orders: {id: INT}}}`, and a list gives columns without types.
    A table's columns are checked only when it is asked for, so a big schema is cheap.
    """

    def __init__(self, written: object, file: str | None = None) -> None:
        self._file = file
        self._tables: dict[str, Any] = {}
        self._add(written, ())

    def __getitem__(self, table: str) -> dict[str, str | None]:
        written = self._tables[table]
        if not isinstance(written, _MAPPINGS):
            if not all(isinstance(column, str) for column in written):
                raise self._not_a_schema(table)
            return dict.fromkeys(written)
        return {
            str(column): type_ if type(type_) is str else self._text_of(type_, f"{table}.{column}")
            for column, type_ in written.items()
        }

    def _text_of(self, type_: object, column: str) -> str | None:
        """A type may be given as another library's object, such as `pl.Int64`."""
        if isinstance(type_, Mapping | list | set | int | float):
            raise self._not_a_type(column)
        return None if type_ is None else str(type_)

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def _add(self, value: object, name: tuple[str, ...]) -> None:
        if name and _is_table(value):
            self._tables[".".join(name)] = value
        elif isinstance(value, Mapping) and len(name) < _MOST_NAME_PARTS:
            for key, inner in value.items():
                self._add(inner, (*name, str(key)))
        else:
            raise self._not_a_schema(".".join(name))

    def _not_a_schema(self, name: str) -> LineageError:
        if self._file is None:
            return LineageError(
                'The schema must map tables to their columns, as in {"orders": {"id": "INT"}}.'
            )
        what = f"`{name}` in {self._file}" if name else self._file
        return LineageError(
            f"{what} is not a schema. Write each table as `raw.orders: {{id: INT, note: TEXT}}`."
        )

    def _not_a_type(self, column: str) -> LineageError:
        if self._file is None:
            return LineageError('In the schema, a column\'s type must be text, such as "INT", or None.')
        return self._not_a_schema(column)


def _is_table(value: object) -> bool:
    """A mapping is one if its first value is a type, and not the columns of a table within it."""
    if isinstance(value, _MAPPINGS):
        first = next(iter(value.values()), None)
        return isinstance(first, str) or not isinstance(first, Mapping | list | tuple)
    return isinstance(value, list | tuple)
