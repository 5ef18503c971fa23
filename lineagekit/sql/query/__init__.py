"""The lineage of a query, clause by clause."""
