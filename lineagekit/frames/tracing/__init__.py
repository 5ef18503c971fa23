"""Following data through a running program.

Each call to Polars runs as it is. Afterwards the same call is made on a placeholder: a LazyFrame with the
same columns and no rows, whose plan the reader turns into lineage. So no real plan holds a marker.

Data *escapes* when a call hands it to Python, as `item()` does. A *redaction* is the label, such as `<data>`
or `<env HOME>`, that an output shows for a value which the code does not write out.
"""
