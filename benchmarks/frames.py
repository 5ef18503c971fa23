"""The Polars reader, beside the cheapest public view of a plan.

`from_polars` is timed in CPU time against `explain(optimized=False)`, summed over all the Polars cases,
each with its sources named by `add_source`. The cases are those of the case folder if one is given,
else the project's own. The limit is 10 times, and the aim 6.
The same queries are then read over tables of 10 and of 10 million rows.
"""

import sys
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import polars as pl

from benchmarks.measuring import Figure, best_times
from lineagekit import from_explain, from_polars, lineage
from lineagekit.frames.plan.load import plan_of, with_text
from tests.support.polars_cases import tables


def figures(cases: Path | None) -> Iterator[Figure]:
    builders = _builders(cases)
    queries = _queries(builders, tables.frames())
    texts = [query.explain(optimized=False) for query in queries]
    explain, views, typed, text = best_times(
        lambda: [query.explain(optimized=False) for query in queries],
        lambda: [plan_of(*with_text(query)) and None for query in queries],
        lambda: _read(queries),
        lambda: [from_explain(text) and None for text in texts],
        repeats=15,
    )
    each = f"{len(queries)} queries, {{:.2f}} ms each".format
    yield Figure("`from_polars` / `explain`", typed / explain, 10, detail=each(1000 * typed / len(queries)))
    yield Figure("of that, getting the plan from Polars", views / explain, None)
    yield Figure("`from_explain` / `explain`", text / explain, None, detail=each(1000 * text / len(queries)))

    small, large = (_queries(builders, _of_height(height)) for height in (10, 10_000_000))
    few, many = best_times(lambda: _read(small), lambda: _read(large), repeats=15)
    yield Figure("`from_polars` on 10 million rows / on 10 rows", many / few, 1.2)


def _read(queries):
    for query in queries:
        from_polars(query, "result")


def _builders(folder):
    if folder is None:
        return [case.build for case in tables.load()]
    sys.path.insert(0, str(folder / "polars"))
    return [case.build for case in import_module("tables").load() if case.supported]


def _queries(builders, frames):
    sources = {
        name: lineage(frame.lazy()).add_source(name=name, uri=f"postgres://host/svc.db.shop.{name}")
        for name, frame in frames.items()
    }
    return [build(SimpleNamespace(**sources)) for build in builders]


def _of_height(height):
    """The tables as chunks that share one block of memory, so that all six fit beside each other."""
    block = min(height, 100_000)
    return {
        name: pl.concat(
            [frame.sample(block, with_replacement=True, seed=0)] * (height // block), rechunk=False
        )
        for name, frame in tables.frames().items()
    }
