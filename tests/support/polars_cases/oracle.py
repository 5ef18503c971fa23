"""Checks lineage by running a query: each source column is disturbed in turn, and what changes is noted."""

from functools import cache

import polars as pl

from tests.support.polars_cases.tables import HEIGHT, SCHEMAS, frames

ROWS = None
"""Stands for the number of rows among the names of the output columns."""


class _Sources:
    """Hands out the tables as LazyFrames and remembers which were asked for."""

    def __init__(self, data):
        self.data, self.used = data, set()

    def __getattr__(self, table):
        self.used.add(table)
        return self.data[table].lazy()


@cache
def _disturbed(seed, table, name):
    """Copies of the data with one column shuffled, fresh, constant and partly null."""
    data = frames(seed)
    column = data[table][name]
    variants = [
        column.shuffle(seed),
        frames(seed + 100)[table][name],
        column.drop_nulls().gather([seed] * HEIGHT),
        column.gather(pl.Series([None if row % 3 == 0 else row for row in range(HEIGHT)])),
    ]
    return [data | {table: data[table].with_columns(variant)} for variant in variants]


def _run(build, sources):
    result = build(sources).collect(engine="in-memory")
    return {ROWS: result.height} | {column.name: column.to_list() for column in result}


def influences(build, seeds=(0,)):
    """For each output column and for `ROWS`, the source columns that were seen to change it."""
    found = {}
    for seed in seeds:
        sources = _Sources(frames(seed))
        before = _run(build, sources)
        for output in before:
            found.setdefault(output, set())
        for table, name in [(used, column) for used in sorted(sources.used) for column in SCHEMAS[used]]:
            for data in _disturbed(seed, table, name):
                try:
                    after = _run(build, _Sources(data))
                except (pl.exceptions.PolarsError, pl.exceptions.PanicException, TypeError):
                    continue  # The query rejects this data, such as a null in a time index.
                for output in before:
                    if repr(after[output]) != repr(before[output]):
                        found[output].add(f"{table}.{name}")
    return found


def unexplained(build, columns, rows):
    """The influences that the lineage lacks. The query must give its rows in one order on every run."""
    missing = {
        output: seen - set(rows) - set(columns.get(output, ())) for output, seen in influences(build).items()
    }
    return {output: sorted(inputs) for output, inputs in missing.items() if inputs}
