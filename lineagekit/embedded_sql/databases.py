"""Reading a query that traced code sends to a database."""

from lineagekit.model.build.builder import GraphBuilder
from lineagekit.model.build.relation import Relation
from lineagekit.model.errors import LineageError


def read_query(
    sql: str, database: str | None, builder: GraphBuilder, file: str | None, line: int | None
) -> Relation:
    # Most scripts hold no SQL, and sqlglot takes long to import.
    from lineagekit.sql import reader

    return reader.read_query(
        sql, dialect_of(database) or builder.catalog.project.dialect, builder, file, line
    )


def dialect_of(database: str | None) -> str | None:
    """None for a kind of database whose SQL is no dialect that is known by that name."""
    from lineagekit.sql.reader import check_dialect

    try:
        check_dialect(database)
    except LineageError:
        return None
    return database
