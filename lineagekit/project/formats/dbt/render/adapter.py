"""What a template may ask of the warehouse, answered from the graph. The names of the members are dbt's."""

import re
from functools import partial
from typing import Any, Protocol

from sqlglot import exp, parse_one
from sqlglot.errors import SqlglotError

from lineagekit.model.build.catalog import Field
from lineagekit.model.inputs import STAR
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.render.columns import Column, Columns
from lineagekit.project.formats.dbt.render.guesses import Guesses, Unknown
from lineagekit.project.formats.dbt.render.library import Library
from lineagekit.project.formats.dbt.render.notes import UNKNOWN_COLUMN, UNKNOWN_VALUE, Notes, Run
from lineagekit.project.formats.dbt.render.relations import Relation
from lineagekit.project.formats.dbt.render.results import Table
from lineagekit.project.formats.dbt.render.statements import statements_of

_IS_A_QUERY = re.compile(
    r"(?:\s|\(|--[^\n]*+|/\*.*?\*/)*+(?:select|with|show|desc|describe|from|values|pragma)\b",
    re.I | re.DOTALL,
)
_MAY_GIVE_ROWS = re.compile(r"(?:call|exec|execute|explain|list|ls|summarize|table|pivot|unpivot)\b", re.I)
_FOLDS_TO_LOWER = ("postgres", "redshift", "trino", "athena")


class Warehouse(Protocol):
    """The warehouse as it would be with the model's parents built."""

    def node_at(self, relation: Relation) -> Node | None: ...

    def relations_in(self, schema: Relation) -> list[Relation]: ...

    def fields_of(self, relation: Relation) -> list[Field] | None:
        """None if there is no sign of such a table. One named `*` says that there are more."""

    def fields_of_query(self, sql: str) -> list[Field]: ...

    def answer(self, query: exp.Select | exp.Union) -> Table | None:
        """None unless seeds settle it."""


class Adapter:
    def __init__(self, node: Node, library: Library, warehouse: Warehouse, run: Run, notes: Notes) -> None:
        self._name, self._dialect, self._this = library.adapter, library.dialect, library.blank.of(node)
        self._warehouse, self._run, self._notes = warehouse, run, notes
        self._guesses = Guesses(run, notes)
        self.dispatch = partial(library.macros.dispatch, node.package_name)
        self.behavior = library.behavior
        self.Relation = library.blank
        self.Column = Columns(self._name, self._dialect.name, library.blank, self._guesses)

    def type(self) -> str:
        return self._name

    def quote(self, identifier: Any) -> str:
        return self._this.quoted(identifier)

    def quote_as_configured(self, identifier: str, quote_key: str) -> str:
        return self.Relation.create(**{quote_key: identifier}).render()

    def get_relation(
        self, database: Any = None, schema: Any = None, identifier: Any = None
    ) -> Relation | None:
        asked = self.Relation.create(database or self._this.database, schema, identifier, Relation.Table)
        if asked == self._this:
            self._notes.asks_if_incremental = True
            return self._this if self._run.is_incremental else None
        self._notes.asks_the_warehouse = True
        if self._run.has_empty_warehouse:
            return None
        if node := self._warehouse.node_at(asked):
            return self.Relation.of(node)
        if self._warehouse.fields_of(asked) is not None:
            return asked
        self._notes.lacks(f"to know whether {'.'.join(filter(None, asked.key))} exists")
        return asked if self._guesses.yes() else None

    def already_exists(self, schema: str, name: str) -> bool:
        return self.get_relation(None, schema, name) is not None

    def check_schema_exists(self, database: str, schema: str) -> bool:
        self._notes.asks_the_warehouse = True
        if self._run.has_empty_warehouse or self._warehouse.relations_in(
            self.Relation.create(database, schema)
        ):
            return not self._run.has_empty_warehouse
        self._notes.lacks(f"to know whether the schema {schema} exists")
        return self._guesses.yes()

    def list_schemas(self, database: str) -> list[str]:
        self._notes.asks_the_warehouse = True
        self._notes.lacks("a list of the warehouse's schemas")
        return [] if self._run.has_empty_warehouse else [Unknown(UNKNOWN_VALUE, self._guesses)]

    def list_relations_without_caching(self, schema_relation: Relation) -> list[Relation]:
        self._notes.asks_the_warehouse = True
        self._notes.lacks("a list of the warehouse's tables")
        return [] if self._run.has_empty_warehouse else self._warehouse.relations_in(schema_relation)

    def list_relations(self, database: str, schema: str) -> list[Relation]:
        return self.list_relations_without_caching(self.Relation.create(database, schema))

    def get_columns_in_relation(self, relation: Relation) -> list[Column]:
        if not isinstance(relation, Relation):
            raise TypeError(f"`get_columns_in_relation` takes a relation, and not `{relation}`")
        if relation == self._this and self.get_relation(*relation.path.values()) is None:
            return []
        self._notes.asks_the_warehouse = True
        if relation.is_cte or self._run.has_empty_warehouse:
            return []
        node = self._warehouse.node_at(relation)
        keeps_case = node is not None and self._quotes_its_columns(node)
        return self._columns(self._warehouse.fields_of(relation), str(relation.name), keeps_case=keeps_case)

    def _quotes_its_columns(self, node: Node) -> bool:
        """By default dbt quotes a seed's. Of the warehouses that fold names, Postgres then keeps the case."""
        stated = node.stated.get("config", {}).get("quote_columns")
        if stated is None:
            return node.resource_type == "seed" and self._name == "postgres"
        return bool(stated)

    def get_column_schema_from_query(self, sql: str, *arguments: Any) -> list[Column]:
        self._notes.asks_the_warehouse = True
        return self._columns(self._warehouse.fields_of_query(sql), "a query", keeps_case=False)

    def get_missing_columns(self, from_relation: Relation, to_relation: Relation) -> list[Column]:
        present = {column.name for column in self.get_columns_in_relation(to_relation)}
        return [
            column for column in self.get_columns_in_relation(from_relation) if column.name not in present
        ]

    def _columns(self, fields: list[Field] | None, owner: str, *, keeps_case: bool) -> list[Column]:
        listed = [field for field in fields or () if field.name != STAR]
        if listed != fields:
            self._notes.lacks(
                "the result of a query" if UNKNOWN_VALUE in owner.lower() else f"the columns of {owner}"
            )
            if self._run.unlisted_columns == "unknown":
                listed = []
            self._notes.takes_documented_columns |= bool(listed)
            if not listed or self._run.unlisted_columns == "documented and more":
                listed.append(Field(UNKNOWN_COLUMN))
        return [
            self.Column.stored(field, field.name if keeps_case else self._as_stored(field))
            for field in listed
        ]

    def _as_stored(self, field: Field) -> str:
        was_quoted = (field.key or "").startswith('"') or not field.name.isidentifier()
        if was_quoted:
            return field.name
        if self._dialect.folds_to_upper:
            return field.name.upper()
        return field.name.lower() if self._dialect.name in _FOLDS_TO_LOWER else field.name

    def execute(
        self, sql: str, auto_begin: bool = False, fetch: bool = False, **options: Any
    ) -> tuple[Any, Table]:
        response = {"code": "OK", "_message": "OK", "rows_affected": 0}
        statements = list(statements_of(sql, self._dialect.quoting))
        self._notes.statements += (statement for statement in statements if not _IS_A_QUERY.match(statement))
        if (
            fetch
            and statements
            and (_IS_A_QUERY.match(statements[-1]) or _MAY_GIVE_ROWS.match(statements[-1]))
        ):
            return response, self._result_of(sql if len(statements) == 1 else statements[-1])
        return response, Table([], [])

    def _result_of(self, sql: str) -> Table:
        self._notes.asks_the_warehouse = True
        try:
            query = parse_one(sql, self._dialect.grammars[0])
        except SqlglotError:
            query = None
        names = [name or "value" for name in query.named_selects] if isinstance(query, exp.Query) else []
        if not isinstance(query, exp.Query) or STAR in names or len(names) != len(query.selects):
            names = [UNKNOWN_VALUE]
        if self._run.has_empty_warehouse:
            return Table(names, [])
        self._notes.queries.append(sql)
        if (
            isinstance(query, exp.Select | exp.Union)
            and (answer := self._warehouse.answer(query)) is not None
        ):
            return answer
        self._notes.lacks("the result of a query")
        return Table(names, [[Unknown(UNKNOWN_VALUE, self._guesses)] * len(names)])
