"""Following data through a running program.

Each call to Polars runs as it is. Afterwards the same call is made on a twin: a LazyFrame with the same
columns and no rows, whose plan the reader turns into lineage. So no real plan holds a marker.
"""
