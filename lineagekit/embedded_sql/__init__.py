"""SQL that traced Python code hands to DuckDB: the SQL reader's lineage, joined to that of the frames."""

from lineagekit.embedded_sql.observer import following_duckdb

__all__ = ["following_duckdb"]
