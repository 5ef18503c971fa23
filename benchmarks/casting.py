"""A cast of 10 million rows beside the same casts written by hand in Polars.

Six columns: two integers that narrow (one overflows in 1% of rows), a float to an integer, text to an
integer (1% bad), ISO text to a date, and one that needs no cast. The hand-written side is the plain
`cast(strict=False)` and `str.to_date`, which neither trim spaces nor refuse `24-1-2`; the results are
asserted equal. Polars' date cache, on by default, slows it on these 20,000 distinct days, so the ratio
with it off is given too. CPU time, best of nine, taking turns. The copy is measured by buffer addresses.
"""

from functools import partial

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


def by_hand(frame, cache=True):
    numbers = {name: dtype for name, dtype in TARGET.items() if name != "day"}
    day = pl.col("day").str.to_date("%Y-%m-%d", strict=False, cache=cache)
    return frame.cast(numbers, strict=False).with_columns(day)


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
    runs = {"eager": lambda cast: cast(frame), "lazy": lambda cast: cast(frame.lazy()).collect()}
    for name, run in runs.items():
        assert run(options.cast).equals(run(by_hand))
        casts = options.cast, by_hand, partial(by_hand, cache=False)
        mine, plain, tuned = best_times(*(partial(run, cast) for cast in casts), repeats=9)
        label = f"Cast, {name}, against Polars by hand"
        yield Figure(label, mine / plain, 1.2, detail=f"{mine:.2f} s, {plain:.2f} s")
        yield Figure(f"{label} with its date cache off", mine / tuned, None, detail=f"{tuned:.2f} s")
    numbers = frame.select("id", "real")
    unneeded, table = CastOptions(target=numbers.schema, safe=True), numbers.to_arrow()
    copied = copied_bytes(table, unneeded.cast(numbers).to_arrow()) + copied_bytes(
        table, unneeded.cast(table)
    )
    yield Figure("Copied by a cast that is not needed, Polars and Arrow", copied, 0, "bytes")
