"""Twelve checks on 10 million Parquet rows, beside one hand-written streaming Polars `select`.

One check is a shuffled unique key, and under 1% of the rows are bad. Each figure comes from a fresh
process with two Polars threads. Counting is the least CPU time of three turns, and both sides must
agree on every count. The hand-written query is measured twice: counting the rows of repeated keys with
`is_duplicated`, as the check does, and only testing the key with the cheaper `n_unique`. Memory is the
peak resident size of a process that writes the split, with reasons, to Parquet.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import polars as pl

from benchmarks.measuring import Figure, best_times
from lineagekit.quality import expect

ROWS = 10_000_000
STATES = ["new", "paid", "shipped", "returned"]
COUNTRIES = ["DE", "FR", "GB", "JP", "NO", "US", "BR", "IN"]
EMAIL = "^[a-z0-9.]+@[a-z.]+$"


def write_orders(folder):
    row = pl.int_range(ROWS)

    def number(seed, below):
        return (row.hash(seed) % below).cast(pl.Int64)

    def spoilt(seed, good, bad):
        return pl.when(number(seed, 1500) == 0).then(bad).otherwise(good)

    ordered = pl.lit(datetime(2024, 1, 1)) + pl.duration(seconds=number(1, 30_000_000))
    pl.select(
        id=spoilt(2, row.shuffle(3), number(4, ROWS)),
        customer=spoilt(5, number(6, 500_000), None),
        amount=spoilt(7, number(8, 100_000) / 100, -1.0),
        discount=number(9, 100) / 1000,
        quantity=spoilt(10, number(11, 20) + 1, 0),
        state=spoilt(12, pl.lit(pl.Series(STATES)).gather(number(13, 4)), pl.lit("lost")),
        country=spoilt(14, pl.lit(pl.Series(COUNTRIES)).gather(number(15, 8)), pl.lit("XX")),
        email=spoilt(16, pl.format("user{}@example.com", number(6, 500_000)), pl.lit("nobody")),
        ordered=ordered,
        shipped=ordered + pl.duration(hours=spoilt(17, number(18, 100), -1)),
    ).with_columns(code=pl.format("order-{}", "id")).write_parquet(Path(folder, "orders.parquet"))


def checks(orders, key):
    held = {"severity": "quarantine"}
    return (
        expect(orders)
        .unique(key, **held)
        .not_null("customer", **held)
        .not_null("ordered", **held)
        .range("amount", 0, 10_000, **held)
        .range("quantity", 1, 100, severity="drop")
        .range("discount", 0, 1, **held)
        .values_in("state", STATES, **held)
        .values_in("country", COUNTRIES, **held)
        .regex("email", EMAIL, **held)
        .expr("shipped >= ordered", **held)
        .expr("amount * quantity < 100000", severity="warn")
        .row_count(min=1)
    )


def by_hand(orders, repeats):
    column = pl.col
    counts = [
        repeats,
        column("customer").null_count(),
        column("ordered").null_count(),
        (~column("amount").is_between(0, 10_000)).sum(),
        (~column("quantity").is_between(1, 100)).sum(),
        (~column("discount").is_between(0, 1)).sum(),
        (~column("state").is_in(STATES)).sum(),
        (~column("country").is_in(COUNTRIES)).sum(),
        (~column("email").str.contains(EMAIL)).sum(),
        (column("shipped") < column("ordered")).sum(),
        (column("amount") * column("quantity") >= 100_000).sum(),
        pl.len(),
    ]
    named = [count.alias(str(position)) for position, count in enumerate(counts)]
    return list(orders.select(named).collect(engine="streaming").row(0))


def time_counting(folder, key):
    orders, found = pl.scan_parquet(Path(folder, "orders.parquet")), {}
    times = best_times(
        lambda: found.update(ours=[result.observed for result in checks(orders, key).evaluate().results]),
        lambda: found.update(theirs=by_hand(orders, pl.col(key).is_duplicated().sum())),
        lambda: by_hand(orders, pl.col(key).n_unique()),
        repeats=3,
    )
    assert found["ours"] == found["theirs"], found
    return times


def split_peak(folder):
    checks(pl.scan_parquet(Path(folder, "orders.parquet")), "id").write_split(Path(folder, "split"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e6 / 1024
    )
    rows = {
        path.stem: pl.scan_parquet(path).select(pl.len()).collect().item()
        for path in Path(folder, "split").iterdir()
    }
    assert sum(rows.values()) == ROWS and rows["kept"] > 0.99 * ROWS, rows
    return peak, rows["quarantined"]


def in_fresh_process(function, *arguments):
    command = [sys.executable, "-m", "benchmarks.checks", function.__name__, *arguments]
    environment = os.environ | {"POLARS_MAX_THREADS": "2"}
    return json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)


def figures(cases: Path | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        in_fresh_process(write_orders, folder)
        for key, label in (("id", "integer"), ("code", "text")):
            ours, same_counts, distinct_only = in_fresh_process(time_counting, folder, key)
            name = f"12 checks on 10 million rows, {label} key, to the hand-written query"
            yield Figure(name, ours / same_counts, 0.8, detail=f"{ours:.2f} s and {same_counts:.2f} s of CPU")
            yield Figure(f"{name} with n_unique", ours / distinct_only, None, detail=f"{distinct_only:.2f} s")
        peak, quarantined = in_fresh_process(split_peak, folder)
        yield Figure(
            "Their split, written to Parquet: peak memory", peak, 900, "MB", f"{quarantined:,} quarantined"
        )


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
