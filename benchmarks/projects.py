"""Large projects, through the command line.

Each generated model has 30 columns, 40% of them computed, and joins two earlier ones. Time is the CPU time
of the whole process, and memory its peak. The floor is a process that parses the same files with sqlglot.
A wide project has 20 layers; in a deep one each model reads the one before it.
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import Figure

COLUMNS = 30
SOURCES = 50
PARSE = """
import pathlib, sys, sqlglot
for path in pathlib.Path(sys.argv[1]).glob("*.sql"):
    sqlglot.parse(path.read_text(), dialect="duckdb")
"""
COMPUTED = (
    "a.c{0} + b.c{1}",
    "COALESCE(a.c{0}, b.c{1}, 0)",
    "CASE WHEN a.c{0} > 10 THEN b.c{1} ELSE 0 END",
    "CAST(a.c{0} * 1.2 AS BIGINT)",
)


def generate(folder, models, *, deep=False):
    rng = random.Random(1)
    folder.mkdir()
    ddl = ", ".join(f"c{n} BIGINT" for n in range(COLUMNS))
    names = [f"raw.s{n}" for n in range(SOURCES)]
    (folder / "sources.sql").write_text("".join(f"CREATE TABLE {name} ({ddl});\n" for name in names))
    layer = 1 if deep else models // 20
    for number in range(models):
        earlier = names[: SOURCES + number // layer * layer]
        left, right = rng.choice(earlier[-layer:]), rng.choice(earlier)
        columns = [
            f"{rng.choice(COMPUTED).format(n, rng.randrange(COLUMNS))} AS c{n}"
            if n % 5 >= 3
            else f"{rng.choice('aab')}.c{n}"
            for n in range(COLUMNS)
        ]
        names.append(f"mart.m{number}")
        query = "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {left} a JOIN {right} b ON a.c0 = b.c0"
        (folder / f"{rng.getrandbits(48):x}.sql").write_text(f"CREATE TABLE {names[-1]} AS\n{query};\n")
    return folder


def cost(*arguments):
    """The CPU seconds and peak megabytes of `python ARGUMENTS`."""
    process = subprocess.Popen(
        [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def lineagekit(*arguments):
    return cost("-m", "lineagekit", *arguments)


def figures(cases):
    polars, help_ = (
        min(cost(*arguments)[0] for _ in range(7))
        for arguments in (["-c", "import polars"], ["-m", "lineagekit", "--help"])
    )
    yield Figure("`--help` / `import polars`", help_ / polars, 2, detail=f"{help_:.2f} s")
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (generate(Path(scratch, str(models)), models) for models in (1_000, 10_000))
        parse, _ = cost("-c", PARSE, large)
        few, _ = lineagekit("extract", small, "--format", "json", "--dialect", "duckdb", "--strict")
        many, peak = lineagekit("extract", large, "--format", "json", "--dialect", "duckdb", "--strict")
        yield Figure("`extract` of 10,000 models / parsing them", many / parse, 5, detail=f"{many:.1f} s")
        yield Figure("`extract` of 10,000 models, peak memory", peak, 1000, "MB")
        yield Figure("`extract` of 10,000 models / of 1,000", many / few, 15)
        lineagekit("build", small, "--out", small / "docs")
        sizes = {path: path.stat().st_size / 1e6 for path in (small / "docs").rglob("*") if path.is_file()}
        committed = sum(size for path, size in sizes.items() if path.suffix not in (".json", ".html"))
        yield Figure("What is committed of the docs of 1,000 models", committed, 10, "MB")
        yield Figure("Their whole folder", sum(sizes.values()), None, "MB")
        for shape in ("wide", "deep"):
            folders = (generate(Path(scratch, f"{shape}{n}"), n, deep=shape == "deep") for n in (500, 5_000))
            few, many = (lineagekit("build", folder, "--out", folder / "docs")[0] for folder in folders)
            yield Figure(f"`build` of 5,000 models / of 500, {shape}", many / few, 15, detail=f"{many:.1f} s")
