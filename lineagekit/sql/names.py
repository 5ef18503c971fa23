"""Tables' names in sqlglot's trees, and the names that mean files."""

from sqlglot import exp

from lineagekit.model.names import TableName, is_location
from lineagekit.sql.dialects import Dialect

_FILE_FORMATS = frozenset({"parquet", "csv", "json", "delta", "orc", "avro", "text", "binaryfile"})


def name_of_table(node: exp.Expression, dialect: Dialect) -> TableName:
    args = node.args
    this = args["this"]
    if type(this) is exp.Parameter:
        return (dialect.part(f"@{this.name}", False),)
    last = list(this.flatten()) if type(this) is exp.Dot else [this]
    parts = []
    for piece in (args.get("catalog"), args.get("db"), *last):
        if isinstance(piece, exp.Expression):
            parts.append(dialect.part(temporary_mark(piece) + piece.name, bool(piece.args.get("quoted"))))
        elif parts:
            # The schema is left out of `db..t`.
            parts.append(dialect.part(dialect.default_schema, False))
    return tuple(parts)


def temporary_mark(identifier: exp.Expression) -> str:
    """The `#` or `##` that sqlglot has taken off a name."""
    if identifier.args.get("global_"):
        return "##"
    return "#" if identifier.args.get("temporary") else ""


def path_of_table(name: TableName, dialect: Dialect) -> str | None:
    """The file that a name means: DuckDB's `'a.csv'`, Spark's ``parquet.`/data` ``, Snowflake's `@stage`."""
    text = name[-1].text
    if len(name) == 1 and text.isidentifier():
        return None
    if len(name) == 1 and dialect.names_may_be_files:
        return text if is_location(text) else None
    if len(name) == 2 and name[0].text.lower() in _FILE_FORMATS:
        return text if is_location(text) else None
    if dialect.has_stages and name[0].text.startswith("@"):
        return ".".join(part.text for part in name)
    return None
