"""The graph so far, in the place of the warehouse that dbt would ask."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import polars as pl
from sqlglot import exp, parse_one

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Field
from lineagekit.model.errors import LineageError
from lineagekit.model.inputs import STAR
from lineagekit.model.names import Part
from lineagekit.project.formats.dbt.manifest import Node
from lineagekit.project.formats.dbt.project import DbtProject
from lineagekit.project.formats.dbt.render.relations import Relation
from lineagekit.project.formats.dbt.render.results import Table
from lineagekit.project.formats.dbt.render.seed_queries import answer_from_seeds
from lineagekit.project.formats.dbt.sources import seed_rows
from lineagekit.sql.reader import read_query
from lineagekit.types.text import parse_type


class GraphWarehouse:
    def __init__(
        self,
        dbt: DbtProject,
        nodes: Mapping[Relation, Node],
        builder: GraphBuilder,
        settled_sql: Callable[[Node], str | None],
    ) -> None:
        """`settled_sql` gives a model's query, if nothing in it is in doubt."""
        self._dbt, self._nodes, self._builder, self._settled_sql = dbt, nodes, builder, settled_sql

    def node_at(self, relation: Relation) -> Node | None:
        return self._nodes.get(relation)

    def relations_in(self, schema: Relation) -> list[Relation]:
        return [relation for relation in self._nodes if relation.key[:2] == schema.key[:2]]

    def fields_of(self, relation: Relation) -> list[Field] | None:
        catalog, node = self._builder.catalog, self.node_at(relation)
        if node is None:
            entry = catalog.find(tuple(Part(part) for part in relation.key if part))
            return list(entry.fields) if entry and entry.fields else None
        entry = catalog.named(node.dataset)
        if entry.lists_its_columns:
            return list(entry.fields or ())
        fields = {field.name.lower(): field for field in (*self._documented(node), *(entry.fields or ()))}
        return list((fields | {STAR: Field(STAR)}).values())

    def _documented(self, node: Node) -> list[Field]:
        """A model that does not list its columns passes on those of its one parent, as a rule."""
        parents = self._dbt.stored_parents(node.depends_on.nodes)
        if not node.columns and len(parents) == 1:
            return self._documented(parents[0])
        return [
            Field(column.name.strip('"`'), parse_type(column.data_type, self._dbt.dialect))
            for column in node.columns.values()
            if "." not in column.name
        ]

    def fields_of_query(self, sql: str) -> list[Field]:
        result = read_query(sql, self._dbt.dialect, self._builder.scratch(), None, None)
        return [Field(name, value.type, value.type_guessed) for name, value in result.columns]

    def answer(self, query: exp.Select | exp.Union) -> Table | None:
        return answer_from_seeds(query, self._contents)

    def _rows_of(self, seed: Node) -> pl.LazyFrame | None:
        # The seed's own task reports a file that cannot be read.
        with suppress(LineageError):
            return seed_rows(seed, self._dbt.path_of(seed), self._dbt.dialect)
        return None

    def _contents(self, table: exp.Table) -> pl.LazyFrame | exp.Expression | None:
        node = self.node_at(Relation(table.catalog, table.db, table.name))
        if node is None or node.config.pre_hook or node.config.post_hook:
            return None
        if node.resource_type == "seed":
            return self._rows_of(node)
        sql = self._settled_sql(node) if node.config.materialized in ("view", "table") else None
        query = parse_one(sql, dialect=self._dbt.dialect) if sql else None
        return query if isinstance(query, exp.Select | exp.Union) else None
