"""Polars queries with their true lineage, and an oracle that checks lineage by running a query."""
