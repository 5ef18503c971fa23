"""The result of a query as a template sees it: the part of an agate table that templates use."""

from collections.abc import Iterator, Sequence
from typing import Any

from lineagekit.project.formats.dbt.render.notes import UNKNOWN_VALUE


class Named:
    """A row, a column or a table's columns: a sequence whose items can also be found by name."""

    def __init__(self, values: Sequence[Any], names: Sequence[str] = (), name: str | None = None) -> None:
        self._values, self._names = tuple(values), tuple(names)
        if name:
            self.name = name

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return self._values[key]
        lower = [name.lower() for name in self._names]
        if key.lower() in lower:
            return self._values[lower.index(key.lower())]
        if UNKNOWN_VALUE not in lower:
            raise KeyError(key)
        return self._values[0]  # A query whose columns are not known may have any.

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def get(self, key: str, default: Any = None) -> Any:
        return self.dict().get(key, default)

    def values(self) -> tuple[Any, ...]:
        return self._values

    def values_distinct(self) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(self._values))

    def keys(self) -> tuple[str, ...]:
        return self._names

    def items(self) -> tuple[tuple[str, Any], ...]:
        return tuple(zip(self._names, self._values, strict=False))

    def dict(self) -> "dict[str, Any]":
        return dict(self.items())


class Table:
    def __init__(self, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        self.column_names = tuple(names)
        self.rows = Named([Named(row, names) for row in rows])
        columns = [Named([row[index] for row in rows], name=name) for index, name in enumerate(names)]
        self.columns = Named(columns, names)

    def __getitem__(self, index: int) -> Any:
        return self.rows[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def print_table(self, *arguments: Any, **options: Any) -> None:
        """A build prints nothing of a template's."""
