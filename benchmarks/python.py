"""Building a project's Python, through the command line.

Each of 200 steps joins two earlier ones, filters, and computes 4 of its 12 columns. Time is on the wall
clock, as a worker process does part of the work. The peer is the last version that ran steps in its own
process, with no guard and no rows, taken from this repository's history.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import polars as pl

from benchmarks.measuring import Figure, best_times

UNCONFINED = "e189012"
STEPS, SOURCES, COLUMNS = 200, 10, 12
DATA_FILES, DATA_BYTES = 2_000, 5 * 10**9
STEP = """

@lineagekit.dataset("mart.m{number}", inputs={{"left": "{left}", "right": "{right}"}})
def m{number}(left, right):
    joined = left.filter(pl.col("c1") > {number}).join(right.select("c0", other="c2"), on="c0", how="left")
    return joined.with_columns(
        c3=pl.col("c3") + pl.col("other"),
        c4=pl.coalesce("c4", "c5", 0),
        c6=pl.when(pl.col("c6") > 10).then("c7").otherwise(0),
        c8=(pl.col("c8") * 1.2).cast(pl.Int64),
    ).drop("other")
"""
SCRIPT = """
import logging
from pathlib import Path

import polars as pl

first = pl.concat(pl.read_parquet(file) for file in Path("data/s0").glob("*.parquet"))
logging.info("%d rows", first.height)
first.join(pl.scan_parquet("data/s1/*.parquet").collect(), on="c0").write_parquet("out/joined.parquet")
"""


def generate(folder, *, with_script):
    folder.mkdir()
    columns = ", ".join(f'c{n} = "BIGINT"' for n in range(COLUMNS))
    names = [f"raw.s{n}" for n in range(SOURCES)]
    settings = 'polars = ["steps.py"]\n' + 'scripts = ["job.py"]\n' * with_script
    for number, name in enumerate(names):
        settings += f'[datasets."{name}"]\nuri = "data/s{number}/*.parquet"\ncolumns = {{ {columns} }}\n'
    steps = "import polars as pl\n\nimport lineagekit\n"
    for number in range(STEPS):
        steps += STEP.format(number=number, left=names[-1 - number % 5], right=names[number * 7 % len(names)])
        names.append(f"mart.m{number}")
    files = {"lineagekit.toml": settings, "steps.py": steps} | ({"job.py": SCRIPT} if with_script else {})
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def add_data(folder):
    rows = DATA_BYTES // DATA_FILES // COLUMNS // 8
    frame = pl.select(
        pl.int_range(rows).hash(n).reinterpret(signed=True).alias(f"c{n}") for n in range(COLUMNS)
    )
    for number in range(DATA_FILES):
        path = folder / f"data/s{number % SOURCES}/part-{number}.parquet"
        path.parent.mkdir(parents=True, exist_ok=True)
        frame.write_parquet(path, compression="uncompressed")
    os.sync()
    return folder


def checkout(revision, folder):
    archive = folder.with_suffix(".tar")
    subprocess.run(["git", "archive", "--output", archive, revision, "lineagekit", "templates"], check=True)
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder], check=True)
    return folder


def builder(project, version=None):
    command = [sys.executable, "-P", "-m", "lineagekit", "build", "--strict", "--out", "docs"]
    variables = os.environ | ({"PYTHONPATH": str(version)} if version else {})
    return lambda: subprocess.run(command, cwd=project, env=variables, capture_output=True, check=True)


def figures(cases):
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ours, theirs = (generate(scratch / side, with_script=False) for side in ("ours", "theirs"))
        peer = builder(theirs, checkout(UNCONFINED, scratch / "unconfined"))
        now, then = best_times(builder(ours), peer, repeats=7, clock=time.perf_counter)
        detail = f"{now:.2f} s and {then:.2f} s"
        yield Figure(f"`build` of {STEPS} Polars steps / unconfined", now / then, 1.5, detail=detail)
        clone, laptop = (generate(scratch / side, with_script=True) for side in ("clone", "laptop"))
        with_data, without = best_times(
            builder(add_data(laptop)), builder(clone), repeats=7, clock=time.perf_counter
        )
        detail = f"{with_data:.2f} s and {without:.2f} s; {DATA_FILES:,} files"
        yield Figure("`build` with a 5 GB data folder / without", with_data / without, 1.1, detail=detail)
