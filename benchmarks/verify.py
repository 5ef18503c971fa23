"""The share of column edges that `verify` does not observe, with its default seed.

An edge is one pair of an output column and an input column, and those of a step that cannot be run count as
not observed. TPC-H is the case folder's 22 queries with their schema. Both graphs are known to be right, so
any breach is a false one. Then each column edge that a run could tell is missing, because its input does not
also decide the rows, is taken out of the shop's graph in turn, and `verify` has to report just that edge.
"""

import shutil
import time
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import Figure
from lineagekit.model.graph import LineageGraph
from lineagekit.project.loading import load
from lineagekit.runtime.verify.verifier import verify

SHOP = Path(__file__).parent.parent / "samples" / "shop"


def figures(cases: Path | None) -> Iterator[Figure]:
    shop = load([str(SHOP)])
    yield from _observed("samples/shop", shop)
    yield _removed_edges(shop)
    if cases:
        with TemporaryDirectory() as folder:
            shutil.copytree(cases / "sql" / "tpch", folder, dirs_exist_ok=True)
            Path(folder, "lineagekit.toml").write_text('dialect = "duckdb"\nschemas = ["schema.yaml"]\n')
            yield from _observed("TPC-H", load([folder]))


def _observed(name, build):
    start = time.process_time()
    summary = verify(build).summary
    columns, rows = summary.column_edges, summary.row_edges
    detail = (
        f"{columns.observed} of {columns.total} observed, and {rows.observed} of {rows.total} row edges; "
        f"{summary.steps_run} of {summary.steps} steps run, in {time.process_time() - start:.0f} s"
    )
    unseen = 100 * (1 - columns.observed / columns.total)
    yield Figure(f"`verify`, column edges not observed: {name}", unseen, 10, "%", detail)
    yield Figure(f"`verify`, false breaches: {name}", summary.breaches, 0, "breaches")


def _removed_edges(build):
    edges = [
        (dataset.name, column.name, source)
        for dataset in build.graph.datasets.values()
        for column in dataset.columns
        for source in sorted({edge[:2] for edge in column.inputs} - {edge[:2] for edge in dataset.row_inputs})
    ]
    missed = 0
    for name, column, source in edges:
        graph = LineageGraph(deepcopy(list(build.graph.datasets.values())))
        wrong = graph.datasets[name].column(column)
        wrong.inputs = tuple(edge for edge in wrong.inputs if edge[:2] != source)
        breaches = verify(build, graph, only=[name]).breaches
        missed += [(b.column, (b.input.dataset, b.input.column)) for b in breaches] != [(column, source)]
    return Figure("`verify`, removed edges not caught: samples/shop", missed, 0, "edges", f"of {len(edges)}")
