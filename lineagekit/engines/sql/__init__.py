"""Rules and casts on DuckDB, Postgres and Spark."""
