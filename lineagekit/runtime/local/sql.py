"""One SQL statement of a project, run on frames in a DuckDB that can reach no file and no network."""

from collections.abc import Mapping
from typing import Any

import polars as pl
import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from lineagekit.engines.sql.duckdb_sandbox import duckdb_sandbox
from lineagekit.model.build.catalog import Catalog, CatalogEntry
from lineagekit.model.build.history import is_former
from lineagekit.model.datasets import Step
from lineagekit.model.errors import LineageError
from lineagekit.model.names import Part, file_name, is_location
from lineagekit.sql.dialects import find_dialect

_STORED = "lineagekit stored rows"


class NotRunnable(LineageError):
    """The statement may well be right, but DuckDB cannot stand in for its warehouse."""


class LocalStatement:
    """A statement in DuckDB's dialect, with each table called by its dataset's name."""

    def __init__(self, step: Step, catalog: Catalog, parameters: Any = None) -> None:
        """`parameters` are those of a query that Python sent, by position or by name."""
        self._step, self._catalog = step, catalog
        self._dialect = find_dialect(step.dialect)
        self.target = step.writes[0]
        try:
            tree: Any = sqlglot.parse_one(step.sql or "", read=self._dialect.grammars[0])
            if isinstance(parameters, Mapping):
                tree = exp.replace_placeholders(tree, **parameters)
            elif parameters:
                tree = exp.replace_placeholders(tree, *parameters)
            self._rename_tables(tree)
            statement, self._names = _as_query_or_change(tree, step)
            self.changes_in_place = not isinstance(statement, exp.Query | exp.Values)
            self.inserts = isinstance(statement, exp.Insert)
            self.adds_rows = isinstance(statement, exp.Insert | exp.Merge)
            self.columns_given = _columns_given(statement)
            self._sql = _in_duckdb(statement)
            self._inserted = _in_duckdb(_with_ctes(statement.expression, statement)) if self.inserts else ""
        except (SqlglotError, RecursionError) as error:
            raise NotRunnable(f"it cannot be put into DuckDB's SQL: {_first_line(error)}") from error

    def run(self, frames: Mapping[str, pl.DataFrame], defaults: Mapping[str, str] = {}) -> pl.DataFrame:
        """The rows of the target afterwards. `frames` holds it too if it is changed in place.

        Without it, an `INSERT` gives just the rows that it inserts.
        `defaults` has the SQL of the default of some of its columns.
        """
        duckdb = _duckdb()
        gaps = (duckdb.ParserException, duckdb.CatalogException, duckdb.BinderException)
        with duckdb_sandbox(integer_division=self._dialect.grammars[0].TYPED_DIVISION) as local:
            try:
                return self._execute(local, frames, defaults)
            except (duckdb.PermissionException, duckdb.NotImplementedException) as error:
                raise NotRunnable(f"DuckDB does not run it here: {_first_line(error)}") from error
            except duckdb.Error as error:
                if isinstance(error, gaps) and self._dialect.name != "duckdb":
                    raise NotRunnable(f"DuckDB does not understand it: {_first_line(error)}") from error
                raise LineageError(_first_line(error)) from error

    def _execute(
        self, local: Any, frames: Mapping[str, pl.DataFrame], defaults: Mapping[str, str]
    ) -> pl.DataFrame:
        for name, frame in frames.items():
            local.register(
                _STORED if self.changes_in_place and name == self.target else name, frame.to_arrow()
            )
        query, names = self._sql, self._names
        if self.inserts and self.target not in frames:
            query = self._inserted
        elif self.changes_in_place:
            table = _table(self.target).sql("duckdb")
            local.execute(f'CREATE TABLE {table} AS FROM "{_STORED}"')
            for name, value in defaults.items():
                column = exp.to_identifier(name, quoted=True).sql("duckdb")
                local.execute(f"ALTER TABLE {table} ALTER {column} SET DEFAULT {value}")
            local.execute(self._sql)
            query, names = f"FROM {table}", []
        rows: pl.DataFrame = local.sql(query).pl()
        return rows.rename(dict(zip(rows.columns, names, strict=False)))

    def _rename_tables(self, tree: exp.Expression) -> None:
        for table in [table for table in tree.find_all(exp.Table) if not _is_cte(table)]:
            if dataset := self._dataset_of(table):
                _rename(table, dataset)
        for column in tree.find_all(exp.Column):
            # `raw.orders.id` becomes `orders.id`, while `o.address.city` stays.
            if column.db and self._catalog.find((Part(column.db), Part(column.table))):
                column.set("db", None)
                column.set("catalog", None)

    def _dataset_of(self, table: exp.Table) -> str | None:
        literal = table.this.find(exp.Literal) if isinstance(table.this, exp.Func) else None
        text = literal.name if literal else table.name
        known = [self._catalog[name] for name in (*self._step.reads, *self._step.writes)]
        if is_location(text):
            return self._file_among(known, text)
        # A statement that makes a table anew may read the one before, under the same name.
        own = [
            entry
            for entry in known
            if entry.name in (self._step.writes if is_target(table) else self._step.reads)
        ]
        return self._table_among(own, table, text) or self._table_among(known, table, text)

    def _file_among(self, known: list[CatalogEntry], location: str) -> str | None:
        path = file_name(location, self._catalog.root)
        for entry in known:
            if path in (entry.name, entry.uri, *entry.aliases):
                return entry.name
        return None

    def _table_among(self, known: list[CatalogEntry], table: exp.Table, short_name: str) -> str | None:
        parts = tuple(Part(part.name) for part in table.parts)
        alike = [entry for entry in known if bare_name(entry.name) == short_name.lower()]
        temporary = [entry for entry in alike if entry.kind == "temporary"]
        if len(alike) > 1 and any(is_former(entry.name) for entry in alike):
            raise NotRunnable(f"it reads a part of {short_name} that a later statement drops")
        if temporary and len(parts) == 1:
            return temporary[0].name
        found = self._catalog.find(parts) if parts else None
        if found and found in known:
            return found.name
        # After `USE` or `search_path`, only the statement's own lineage tells which table a short name is.
        return alike[0].name if alike else None


def is_target(table: exp.Table) -> bool:
    """Whether the statement creates it or inserts into it."""
    return isinstance(table.parent, exp.Schema | exp.Insert | exp.Create | exp.Into)


def _rename(table: exp.Table, dataset: str) -> None:
    """A table that is read keeps its old name as an alias, for the columns that are qualified with it."""
    if not is_target(table) and not table.alias and table.name and not is_location(table.name):
        table.set("alias", exp.TableAlias(this=exp.to_identifier(table.name, quoted=True)))
    for part in ("db", "catalog", "hints"):
        table.set(part, None)
    table.set("this", _table(dataset).this)


def bare_name(dataset: str) -> str:
    """A dataset's name as a script may shorten it, in lower case."""
    return dataset.partition("@")[0].rpartition(".")[2].lstrip("#").lower()


def _columns_given(statement: exp.Expression) -> set[str] | None:
    """The columns, in lower case, that it gives a value in each row that it adds. None stands for all."""
    if any(map(_is_default_keyword, statement.find_all(exp.Var, exp.Column))):
        return set()
    lists = []
    for insert in statement.find_all(exp.Insert):
        if (names := _columns_named(insert)) is not None:
            lists.append({name.lower() for name in names})
    return set.intersection(*lists) if lists else None


def _is_default_keyword(node: exp.Expression) -> bool:
    """As against a quoted or a qualified name."""
    return node.name.upper() == "DEFAULT" and node.sql() == node.name


def _columns_named(insert: exp.Insert) -> list[str] | None:
    if insert.args.get("by_name") and isinstance(insert.expression, exp.Query):
        return insert.expression.named_selects
    if isinstance(insert.this, exp.Schema | exp.Tuple):
        return [column.name for column in insert.this.expressions]
    return None


def _as_query_or_change(tree: exp.Expression, step: Step) -> tuple[Any, list[str]]:
    """The query whose rows replace the target's, with any names for its columns; else the change."""
    match tree:
        case exp.Create() if tree.expression:
            return _with_ctes(tree.expression.unnest(), tree), _listed_columns(tree.this)
        case exp.Insert():
            return _insert_as_query_or_change(tree), _listed_columns(tree.this)
        case exp.Update() | exp.Delete() | exp.Merge():
            return tree, []
        case exp.Copy() if not tree.args.get("kind"):
            source = tree.this.unnest()
            query = source if isinstance(source, exp.Query) else exp.select("*").from_(source)
            return query, []
        case exp.Copy() if len(step.reads) == 1:
            return exp.insert(exp.select("*").from_(_table(step.reads[0])), tree.this), []
        case exp.Query() | exp.Values():
            for into in list(tree.find_all(exp.Into)):
                into.pop()
            return tree, []
    raise NotRunnable("only queries, CREATE ... AS, INSERT, UPDATE, DELETE, MERGE and COPY run locally")


def _insert_as_query_or_change(insert: exp.Insert) -> exp.Expression:
    if insert.expression and insert.args.get("overwrite"):
        return _with_ctes(insert.expression.unnest(), insert)
    if insert.args.get("conflict") or insert.args.get("alternative") or not insert.expression:
        raise NotRunnable("it needs the keys or the defaults of the stored table")
    return insert


def _listed_columns(target: exp.Expression | None) -> list[str]:
    return [column.name for column in target.expressions] if isinstance(target, exp.Schema) else []


def _with_ctes(query: exp.Expression, statement: exp.Expression) -> exp.Expression:
    if ctes := statement.args.get("with_"):
        query = exp.select("*").from_(exp.Subquery(this=query.copy()))
        query.set("with_", ctes.copy())
    return query


def _is_cte(table: exp.Table) -> bool:
    """Whether a `WITH` around it defines its name. Inside a CTE, only the earlier ones count."""
    inner: exp.Expression = table
    while not table.db and (outer := inner.parent):
        clause = outer if isinstance(outer, exp.With) else outer.args.get("with_")
        if clause and clause is not inner:
            is_inside = clause is outer and not clause.args.get("recursive")
            visible = clause.expressions[: inner.index] if is_inside else clause.expressions
            if any(cte.alias.lower() == table.name.lower() for cte in visible):
                return True
        inner = outer  # type: ignore[assignment]
    return False


def _in_duckdb(tree: exp.Expression) -> str:
    return tree.sql("duckdb", unsupported_level=ErrorLevel.RAISE, comments=False)


def _table(dataset: str) -> exp.Table:
    return exp.Table(this=exp.to_identifier(dataset, quoted=True))


def _duckdb() -> Any:
    try:
        import duckdb
        import pyarrow  # noqa: F401  Frames reach DuckDB through it.
    except ImportError as error:
        raise NotRunnable('it needs DuckDB, which `pip install ".[duckdb]"` adds') from error
    return duckdb


def _first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".")
