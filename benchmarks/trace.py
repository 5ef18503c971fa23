"""What tracing adds to a script that processes 10 million rows.

The script reads two Parquet files, mixes eager and lazy calls with a Series and a scalar, and writes two.
It is timed first inside this process and then as a whole command, where loading lineagekit counts too.
The clock is user CPU time: the kernel's time for the script's page faults varies by more than the limit,
which is 5%. The cost hardly grows with the rows, so a small run shows it with less noise.
"""

import runpy
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

import polars as pl

import lineagekit
from benchmarks.measuring import Figure, best_times

ROWS = 10_000_000
FEW_ROWS = 1_000
CALLS = 500

SCRIPT = """
import polars as pl
from polars import col

customers = pl.read_parquet("customers.parquet")
blocked = customers.filter(col("country") == "C7")["customer_id"]
orders = pl.scan_parquet("orders.parquet").filter(~col("customer_id").is_in(blocked.implode())).collect()
orders = orders.with_columns(col("status").str.to_uppercase(), net=col("amount") * (1 - col("discount")))
orders = orders.with_columns(share=orders["net"] / orders["net"].sum())
orders = orders.join(customers, on="customer_id").sort("customer_id", "order_id")
orders = orders.with_columns(so_far=col("net").cum_sum().over("customer_id")).with_row_index()
orders.write_parquet("enriched.parquet")
totals = orders.group_by("country", "status").agg(col("net").sum(), buyers=col("customer_id").n_unique())
totals.write_csv("totals.csv")
"""


def figures(cases: Path | None) -> Iterator[Figure]:
    command = [Path(sys.executable).with_name("lineagekit"), "trace", "--out", "job.json"]
    ways = [
        ("`with trace()`", (_run, _run_traced), lambda: _user_time(RUSAGE_SELF)),
        (
            "`lineagekit trace`",
            (lambda: _start([sys.executable]), lambda: _start(command)),
            lambda: _user_time(RUSAGE_CHILDREN),
        ),
    ]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("job.py").write_text(SCRIPT, encoding="utf-8")
        for name, runs, clock in ways:
            _write_tables(FEW_ROWS)
            plain, traced = best_times(*runs, clock=clock)
            yield Figure(f"{name} adds to a script on {FEW_ROWS:,} rows", 1000 * (traced - plain), None, "ms")
            _write_tables(ROWS)
            plain, traced = best_times(*runs, repeats=5, clock=clock)
            added = 100 * (traced / plain - 1)
            yield Figure(f"{name} adds on 10 million rows", added, 5, "%", f"{plain:.2f} s without it")
    plain, traced = best_times(_small_calls, _small_calls_traced)
    yield Figure("tracing one eager call", 1000 * (traced - plain) / CALLS, None, "ms")


def _write_tables(rows):
    number, customers = pl.int_range(rows), rows // 50
    pl.select(
        order_id=number,
        customer_id=(number.hash(1) % customers).cast(pl.Int64),
        amount=number.hash(2) % 50_000 / 100,
        discount=number.hash(3) % 4 / 8,
        status=pl.format("status {}", number.hash(4) % 5),
    ).write_parquet("orders.parquet")
    number = pl.int_range(customers)
    pl.select(customer_id=number, country=pl.format("C{}", number % 40)).write_parquet("customers.parquet")


def _run():
    runpy.run_path("job.py")


def _run_traced():
    with lineagekit.trace() as trace:
        _run()
    assert len(trace.to_json().steps) == 2


def _start(command):
    subprocess.run([*command, "job.py"], check=True, capture_output=True)


def _user_time(whose):
    return getrusage(whose).ru_utime


def _small_calls():
    frame = pl.DataFrame({name: [1] for name in "abcdefghij"})
    for _ in range(CALLS):
        frame = frame.with_columns(b=pl.col("a") + 1)


def _small_calls_traced():
    with lineagekit.trace():
        _small_calls()
