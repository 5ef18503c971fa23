"""Column-level lineage of SQL: sqlglot parses, and one pass over its tree resolves the names."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Catalog, Field
from lineagekit.model.build.fingerprints import fingerprint
from lineagekit.model.build.relation import Relation, unreadable
from lineagekit.model.datasets import Project
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import find_dialect
from lineagekit.sql.parse.outline import Outliner
from lineagekit.sql.parse.parser import CollectionPause, SqlglotSilence
from lineagekit.sql.parse.splitter import structure_of
from lineagekit.sql.parse.tokenizer import MAX_CHARACTERS
from lineagekit.sql.script.interpreter import Runner
from lineagekit.sql.state.script import Outline, SqlScript
from lineagekit.sql.state.session import Session
from lineagekit.types.text import parse_type

__all__ = ["Outline", "SqlScript", "check_dialect", "from_sql", "outline_sql", "read_query", "read_sql"]


def from_sql(
    sql: str, dialect: str | None = None, schema: Mapping[str, Any] | None = None, target: str = "result"
) -> LineageGraph:
    """The lineage of a query or a script.

    `schema` maps tables to their columns and types: `{"raw.orders": {"id": "INT"}}`, or nested as
    `{"raw": {"orders": {"id": "INT"}}}`. `target` names the result of a bare SELECT.
    Mistakes in the SQL are the graph's `diagnostics`; an unknown dialect raises `LineageError`.
    """
    if not isinstance(sql, str):
        raise LineageError(
            f"from_sql takes the text of SQL, not a {type(sql).__name__}. Read the file first."
        )
    name = find_dialect(dialect).name
    builder = GraphBuilder(Catalog(Project(dialect=name)))
    if schema:
        tables = _tables(schema)
        builder.catalog.add_schemas(tables, lambda table: _fields(tables[table], name))
    read_sql(SqlScript(sql, dialect, None, target), builder)
    return builder.close()


def check_dialect(name: str | None) -> None:
    """Raise `LineageError`, with the nearest name, unless `name` is a dialect or None."""
    find_dialect(name)


def read_sql(script: SqlScript, builder: GraphBuilder) -> None:
    """Add to `builder` all that `script` defines and writes, and what is wrong with it."""
    if len(script.text) > MAX_CHARACTERS:
        session = Session(script, builder)
        session.report(
            diagnostics.over_limit(f"This SQL has over {MAX_CHARACTERS:,} characters", session.place())
        )
        return
    with SqlglotSilence(), CollectionPause():
        _run(Session(script, builder))


def _run(session: Session) -> None:
    script = session.script
    Runner(session).run_script(structure_of(script.text[:MAX_CHARACTERS], session.dialect, script.first_line))


def read_query(
    sql: str, dialect: str | None, builder: GraphBuilder, file: str | None, line: int | None
) -> Relation:
    """The result of the last query in `sql`, which is not stored. All of it is placed on `line` of `file`."""
    session = Session(SqlScript(sql, dialect, file, "result", first_line=line or 1), builder)
    session.only_line, session.results = line, []
    with SqlglotSilence(), CollectionPause():
        _run(session)
    if session.results and len(sql) <= MAX_CHARACTERS:
        return session.results[-1]
    return unreadable(
        None, [], diagnostics.unsupported("SQL that is not a query", session.place()), fingerprint(sql)
    )


def outline_sql(script: SqlScript) -> Outline:
    """What `script` reads and writes, from its tokens alone. It may list too much, and reports nothing."""
    return Outliner(script).outline()


def _tables(schema: Any) -> Mapping[str, Any]:
    """A schema that may be nested, by its tables' dotted names."""
    if type(schema) is not dict and not isinstance(schema, Mapping):
        raise LineageError('The schema must map tables to their columns, as in {"orders": {"id": "INT"}}.')
    if _is_flat(schema):
        return schema
    nested = [name for name, inner in schema.items() if not _is_table(inner)]
    tables = dict(schema)
    for name in nested:
        tables |= {f"{name}.{table}": columns for table, columns in _tables(tables.pop(name)).items()}
    return tables


def _is_flat(schema: Mapping[str, Any]) -> bool:
    """Whether it is plainly `{table: {column: "type"}}`, found with no Python loop over a big schema."""
    first_types = map(next, map(iter, map(dict.values, schema.values())), repeat(""))
    try:
        return set(map(type, first_types)) == {str}
    except TypeError:
        return False


def _is_table(value: Any) -> bool:
    if type(value) is not dict and not isinstance(value, Mapping):
        return isinstance(value, list | tuple)
    for first in value.values():
        return type(first) is str or not isinstance(first, Mapping | list)
    return True


def _fields(columns: Any, dialect: str | None) -> Sequence[Field]:
    if not columns:
        return [Field("*")]
    columns = columns if type(columns) is dict or isinstance(columns, Mapping) else dict.fromkeys(columns)
    try:
        return _typed(tuple(columns), tuple(columns.values()), dialect)
    except TypeError:
        raise LineageError('In the schema, a column\'s type must be text, such as "INT", or None.') from None


@lru_cache(maxsize=1024)
def _typed(names: tuple[Any, ...], types: tuple[Any, ...], dialect: str | None) -> Sequence[Field]:
    """Cached, because one schema is often passed with query after query."""
    parsed = [parse_type(str(type_ or ""), dialect) for type_ in types]
    return tuple(map(Field, map(str, names), parsed))
