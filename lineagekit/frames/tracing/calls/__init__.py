"""The rules that give the result of a call to Polars its lineage."""
