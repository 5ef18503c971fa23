"""Column-level lineage of SQL: sqlglot parses, and one pass over its tree resolves the names."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.catalog import Catalog, Field
from lineagekit.model.build.fingerprints import fingerprint
from lineagekit.model.build.relation import Relation, unreadable
from lineagekit.model.build.schemas import NestedSchema
from lineagekit.model.collection_pause import CollectionPause
from lineagekit.model.datasets import Project
from lineagekit.model.errors import LineageError
from lineagekit.model.graph import LineageGraph
from lineagekit.model.inputs import STAR
from lineagekit.sql import diagnostics
from lineagekit.sql.dialects import find_dialect
from lineagekit.sql.parse.outline import outline
from lineagekit.sql.parse.parser import SqlglotSilence
from lineagekit.sql.parse.splitter import structure_of
from lineagekit.sql.parse.table_references import TableReferences
from lineagekit.sql.parse.tokenizer import MAX_CHARACTERS
from lineagekit.sql.script.interpreter import Runner
from lineagekit.sql.script.lookahead import note_unread
from lineagekit.sql.state.lives import Lives
from lineagekit.sql.state.outlook import Outlook
from lineagekit.sql.state.script import SqlScript
from lineagekit.sql.state.session import Session
from lineagekit.sql.state.writer import Writer
from lineagekit.types.text import parse_type

_ROUTINE_WORD = re.compile("function|proc", re.IGNORECASE)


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
        tables = NestedSchema(schema)
        builder.catalog.add_schemas(tables, lambda table: _fields(tables[table], name))
    read_sql(SqlScript(sql, dialect, None, target), builder)
    return builder.finish()


def check_dialect(name: str | None) -> None:
    """Raise `LineageError`, with the nearest name, unless `name` is a dialect or None."""
    find_dialect(name)


def read_sql(script: SqlScript, builder: GraphBuilder, writer: Writer | None = None) -> None:
    """Add to `builder` all that `script` defines and writes, and what is wrong with it.

    A `writer` is handed those in the builder's place.
    """
    session = Session(script, builder)
    if writer:
        session.writer = writer
    else:
        session.lives = Lives(script.file or "script")
    _run_within_limit(session)


def read_migrations(
    scripts: Sequence[SqlScript], builder: GraphBuilder, *, altered: Collection[str], stores_results: bool
) -> None:
    """As `read_sql`, for scripts that each run once and in this order."""
    outlook = _outlook_over(scripts)
    lives = Lives(scripts[0].file, is_migration=True, altered=altered)
    for script in scripts:
        outlook.has_more_scripts = script is not scripts[-1]
        session = Session(script, builder, outlook)
        session.lives, session.results = lives, None if stores_results else []
        _run_within_limit(session)


def _outlook_over(scripts: Sequence[SqlScript]) -> Outlook:
    """A routine may call one that a later migration defines."""
    outlook = Outlook()
    for script in scripts:
        if len(script.text) <= MAX_CHARACTERS and _ROUTINE_WORD.search(script.text):
            nodes = structure_of(script.text, find_dialect(script.dialect), script.first_line)
            note_unread(nodes, script, outlook)
    return outlook


def _run_within_limit(session: Session) -> None:
    if len(session.script.text) > MAX_CHARACTERS:
        cause = f"This SQL has over {MAX_CHARACTERS:,} characters"
        session.report(diagnostics.over_limit(cause, session.place()))
    else:
        _run(session)


def _run(session: Session) -> None:
    script = session.script
    with SqlglotSilence(), CollectionPause():
        nodes = structure_of(script.text[:MAX_CHARACTERS], session.dialect, script.first_line)
        Runner(session).run_script(nodes)


def read_query(
    sql: str, dialect: str | None, builder: GraphBuilder, file: str | None, line: int | None
) -> Relation:
    """The result of the last query in `sql`, which is not stored. All of it is placed on `line` of `file`."""
    session = Session(SqlScript(sql, dialect, file, "result", first_line=line or 1), builder)
    session.only_line, session.results = line, []
    _run(session)
    if session.results and len(sql) <= MAX_CHARACTERS:
        return session.results[-1]
    doubt = diagnostics.unsupported("SQL that is not a query", session.place())
    return unreadable(None, [], doubt, fingerprint(sql))


def columns_read(expression: str, columns: Sequence[str], dialect: str | None) -> list[str] | None:
    """The columns that an expression over one table names, be they among its `columns` or not.

    None if it cannot be read.
    """
    builder = GraphBuilder(Catalog(Project(dialect=dialect)))
    table = builder.catalog.named("subject_table", declare=True)
    builder.catalog.set_fields(table, [Field(name) for name in columns] or None)
    result = read_query(f"SELECT ({expression}\n) FROM {table.name}", dialect, builder, None, None)
    if table.name not in result.rows.datasets:
        return None
    inputs = [edge[:2] for _, value in result.columns for edge in (*value.inputs, *value.rows.inputs)]
    return sorted({str(column) for dataset, column in inputs if dataset == table.name} - {STAR})


def outline_sql(script: SqlScript) -> TableReferences:
    """What `script` reads and writes, from its tokens alone. It may list too much, and reports nothing."""
    return outline(script.text, find_dialect(script.dialect), script.target, is_named=script.name is not None)


def _fields(columns: Mapping[str, str | None], dialect: str | None) -> Sequence[Field]:
    if not columns:
        return [Field(STAR)]
    return _typed(tuple(columns), tuple(columns.values()), dialect)


@lru_cache(maxsize=1024)
def _typed(names: tuple[str, ...], types: tuple[str | None, ...], dialect: str | None) -> Sequence[Field]:
    """Cached, because one schema is often passed with query after query."""
    parsed = [parse_type(str(type_ or ""), dialect) for type_ in types]
    return tuple(map(Field, map(str, names), parsed))
