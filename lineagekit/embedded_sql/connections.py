"""What a trace knows of a connection: its databases, and what each name in them stands for."""

import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Any, TypeAlias, TypeVar

from lineagekit.embedded_sql.columns import quoted
from lineagekit.embedded_sql.paths import is_in_memory
from lineagekit.embedded_sql.statements import DUCKDB, Statement
from lineagekit.model.build.catalog import CatalogEntry, Field
from lineagekit.model.build.relation import Relation
from lineagekit.model.build.values import Value
from lineagekit.model.names import TableName
from lineagekit.sql.parse.table_names import SearchPath, name_at
from lineagekit.types.sql import parse_sql_type

Key = tuple[str, str, str]
"""A table's database, schema and name, in lower case."""


class Query(ABC):
    """A relation or a view. It has the rows that its tables hold when it is used."""

    tables: "dict[tuple[Connection, Key], Table | None]"
    """Those that it reads, however indirectly, as they were when it was last used."""

    @abstractmethod
    def relation(self, variables: "Variables") -> Relation:
        """The lineage of the rows that it gives now."""


Table: TypeAlias = CatalogEntry | Relation | Query
"""A dataset in a database file; or in memory, the rows that were put there or a view."""

Scanned: TypeAlias = Relation | Query
"""What DuckDB reads when Python gives it an object as a table."""

Variables: TypeAlias = Callable[[str], Scanned | None]
"""Gives the frame or the relation that a variable of the caller holds."""

_Answer = TypeVar("_Answer")
_TEMPORARY = "temp"


@dataclass
class Instance:
    """What a connection shares with its cursors."""

    tables: dict[Key, Table] = field(default_factory=dict)
    macros: dict[str, Statement] = field(default_factory=dict)
    is_file: dict[str, bool] = field(default_factory=dict)
    """By the name of each database."""


class Connection:
    def __init__(self, real: Any, instance: Instance, errors: type[Exception]) -> None:
        # A connection that is kept alive keeps its file locked.
        self._real = weakref.ref(real) if real else None
        self._errors = errors
        self.instance = instance
        self.search_path = SearchPath(DUCKDB)
        self.variables: dict[str, Value] = {}
        self.texts: dict[str, str] = {}
        self.prepared: dict[str, Statement] = {}
        self.pending: Relation | None = None
        """The result that `execute` has left to be fetched."""
        self.scans_all_frames = False
        self._temporaries: dict[Key, Table] = {}
        self._at_begin: dict[Key, Table] | None = None

    # --- Names ---

    def keys(self, name: TableName) -> Iterator[Key]:
        """What `name` may mean, in the order in which DuckDB tries."""
        *qualifiers, last = (part.text.lower() for part in name)
        if set(qualifiers) <= {_TEMPORARY, "main"}:
            yield _TEMPORARY, "main", last
        if _TEMPORARY not in qualifiers:
            yield from self._persistent_keys(qualifiers, last)

    def key_to_create(self, name: TableName, *, is_temporary: bool = False) -> Key:
        *qualifiers, last = (part.text.lower() for part in name)
        if is_temporary or _TEMPORARY in qualifiers:
            return _TEMPORARY, "main", last
        return next(self._persistent_keys(qualifiers, last))

    def _persistent_keys(self, qualifiers: list[str], last: str) -> Iterator[Key]:
        schemas = self._searched_schemas()
        database, _ = schemas[0]
        if qualifiers:
            yield (*self._schema(qualifiers, database), last)
            return
        for schema in schemas:
            yield (*schema, last)
        yield database, "main", last

    def _searched_schemas(self) -> list[tuple[str, str]]:
        schemas = []
        for schema in self.search_path.schemas:
            parts = [part.text.lower() for part in (*self.search_path.database, *schema)]
            schemas.append(self._schema(parts, self._default))
        return schemas or [(self._default, "main")]

    def _schema(self, parts: list[str], database: str) -> tuple[str, str]:
        if len(parts) > 1:
            return parts[-2], parts[-1]
        return (parts[0], "main") if parts[0] in self.instance.is_file else (database, parts[0])

    @cached_property
    def _default(self) -> str:
        query = (
            "SELECT lower(database_name), path, database_name = current_database() FROM duckdb_databases()"
        )
        databases = self.ask(lambda cursor: cursor.execute(query).fetchall()) or []
        for name, path, _ in databases:
            self.instance.is_file.setdefault(name, not is_in_memory(path))
        return next((name for name, _, is_current in databases if is_current), "memory")

    def is_dataset(self, key: Key) -> bool:
        return self.instance.is_file.get(key[0], False)

    def attach(self, statement: Statement, index: int) -> None:
        span = statement.span
        path = span.string(index) or ""
        alias = name_at(span, index + 2, DUCKDB)[0] if span.word(index + 1) == "AS" else ()
        name = alias[0].text if alias else PurePath(path).name.partition(".")[0].strip(":")
        self.instance.is_file[name.lower()] = not is_in_memory(path)

    def detach(self, database: str) -> None:
        self.instance.is_file.pop(database, None)
        for key in [key for key in self.instance.tables if key[0] == database]:
            self.drop(key)

    # --- Tables ---

    def find(self, name: TableName) -> Key | None:
        return next((key for key in self.keys(name) if self.get(key) is not None), None)

    def get(self, key: Key) -> Table | None:
        return self._holder(key).get(key)

    def put(self, key: Key, table: Table) -> None:
        self._holder(key)[key] = table

    def drop(self, key: Key) -> None:
        self._holder(key).pop(key, None)

    def tables(self) -> dict[Key, Table]:
        return self.instance.tables | self._temporaries

    def _holder(self, key: Key) -> dict[Key, Table]:
        return self._temporaries if key[0] == _TEMPORARY else self.instance.tables

    def begin(self) -> None:
        self._at_begin = self.tables()

    def commit(self) -> None:
        self._at_begin = None

    def rollback(self) -> None:
        if self._at_begin is not None:
            self._temporaries.clear()
            self.instance.tables.clear()
            for key, table in self._at_begin.items():
                self.put(key, table)
        self._at_begin = None

    # --- Asking DuckDB ---

    def ask(self, question: Callable[[Any], _Answer]) -> _Answer | None:
        """`question` gets a cursor of its own, so the script's result and transaction stay as they are."""
        real = self._real() if self._real else None
        if real is None:
            return None
        try:
            with closing(real.cursor()) as cursor:
                return question(cursor)
        except self._errors:
            return None

    def columns_of_query(self, query: str | None) -> list[Field] | None:
        """The query is bound, and not run."""
        return self.ask(lambda cursor: fields_in(cursor.sql(query))) if query else None

    def columns_of_table(self, key: Key) -> list[Field] | None:
        """None also for a table that only the script's own connection sees."""
        name = ".".join(map(quoted, key)).replace("'", "''")
        query = f"SELECT name, type FROM pragma_table_info('{name}')"
        rows = None if key[0] == _TEMPORARY else self.ask(lambda cursor: cursor.execute(query).fetchall())
        return [Field(column, parse_sql_type(type_, "duckdb")) for column, type_ in rows] if rows else None


def fields_in(relation: Any) -> list[Field]:
    types = (parse_sql_type(str(type_), "duckdb") for type_ in relation.types)
    return list(map(Field, relation.columns, types))
