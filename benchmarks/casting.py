"""A cast of 10 million rows beside the same casts written by hand in Polars.

Six columns: two integers that narrow (one overflows in 1% of rows), a float to an integer, text to an
integer (1% bad), ISO text to a date, and one that needs no cast. The hand-written side is the plain
`cast(strict=False)` and `str.to_date`, which neither trim spaces nor refuse `24-1-2`; the results are
asserted equal. CPU time, best of three, taking turns. The copy is measured by buffer addresses.
"""

import polars as pl

from benchmarks.measuring import Figure, best_times
from lineagekit.casting import CastOptions

ROWS = 10_000_000
TARGET = {
    "id": pl.Int32,
    "small": pl.Int8,
    "real": pl.Int32,
    "count": pl.Int64,
    "day": pl.Date,
    "kept": pl.Int64,
}


def sample():
    row = pl.int_range(ROWS)
    return pl.select(
        id=row,
        small=row % 100 + 29,
        real=row / 7,
        count=pl.when(row % 100 > 0).then(row.cast(pl.String)).otherwise(pl.lit("n/a")),
        day=(row % 20_000).cast(pl.Date).cast(pl.String),
        kept=row * 3,
    )


def by_hand(frame):
    numbers = {name: dtype for name, dtype in TARGET.items() if name != "day"}
    return frame.cast(numbers, strict=False).with_columns(pl.col("day").str.to_date("%Y-%m-%d", strict=False))


def copied_bytes(before, after):
    def addresses(column):
        return [buffer.address for chunk in column.chunks for buffer in chunk.buffers() if buffer]

    return sum(
        new.nbytes
        for old, new in zip(before.columns, after.columns, strict=True)
        if addresses(old) != addresses(new)
    )


def figures(cases):
    frame, options = sample(), CastOptions(target=TARGET)
    runs = {
        "eager": (lambda: options.cast(frame), lambda: by_hand(frame)),
        "lazy": (lambda: options.cast(frame.lazy()).collect(), lambda: by_hand(frame.lazy()).collect()),
    }
    for name, (ours, theirs) in runs.items():
        assert ours().equals(theirs())
        mine, floor = best_times(ours, theirs, repeats=3)
        yield Figure(
            f"Cast, {name}, against Polars by hand", mine / floor, 1.2, detail=f"{mine:.2f} s, {floor:.2f} s"
        )
    numbers = frame.select("id", "real")
    unneeded, table = CastOptions(target=numbers.schema, safe=True), numbers.to_arrow()
    copied = copied_bytes(table, unneeded.cast(numbers).to_arrow()) + copied_bytes(
        table, unneeded.cast(table)
    )
    yield Figure("Copied by a cast that is not needed, Polars and Arrow", copied, 0, "bytes")
