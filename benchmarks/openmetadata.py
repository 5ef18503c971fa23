"""How many requests a push makes, and how the offline file grows.

The lineage of a made-up warehouse, whose tables all exist, is pushed to the tests' stand-in server, which
counts the requests. The budget is 4 requests for each new edge and 2 for each dataset. Tags, tests and
contracts are left out. The offline file is timed in CPU seconds, beside writing the same document as JSON.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Figure, best_times
from lineagekit.export.catalogs.openmetadata.client import OpenMetadataCatalog
from lineagekit.export.catalogs.openmetadata.offline import offline_requests
from lineagekit.model.document import json_pieces
from lineagekit.model.names import CatalogName
from tests.support.generated.large_projects import warehouse
from tests.support.openmetadata.server import TOKEN, StandIn

TABLES = 1000


def figures(cases: Path | None) -> Iterator[Figure]:
    small, large, shouting = _push(TABLES // 4), _push(TABLES), _push(TABLES, str.upper)
    for label, pushed in (("", large), (", every name in another case", shouting)):
        detail = f"{pushed['requests']:,} requests for {pushed['edges']:,} edges"
        yield Figure(
            f"Push of {TABLES:,} tables{label}: requests over the budget", pushed["share"], 1, detail=detail
        )
    yield Figure("That share at 1,000 tables over that at 250", large["share"] / small["share"], 1.05)
    yield Figure("Second push: requests for each dataset", large["requests again"] / TABLES, 2, "requests")
    yield Figure("Second push: writes", large["writes again"], 0, "requests")
    yield from _offline()


def _named(size, width):
    document = warehouse(size, width)
    for dataset in document.datasets:
        dataset.catalog_name = CatalogName("wh", "db", *dataset.name.split("."))
    return document


def _push(size, spell=str):
    document = _named(size, width=10)
    edges = sum(len(dataset.upstream) for dataset in document.datasets)
    with StandIn() as server:
        for dataset in document.datasets:
            columns = {spell(column.name): "INT" for column in dataset.columns}
            server.add_table(*map(spell, dataset.catalog_name.parts), **columns)
        catalog = OpenMetadataCatalog(server.url, token=TOKEN)
        report = catalog.push(document, skip=["tags", "tests", "contracts"])
        if not report.ok or len(server.edges()) != edges:
            raise RuntimeError(f"{len(server.edges())} of {edges} edges arrived: {report.failures[:3]}")
        requests = len(server.received)
        server.received.clear()
        catalog.push(document, skip=["tags", "tests", "contracts"])
        return {
            "edges": edges,
            "requests": requests,
            "share": requests / (4 * edges + 2 * size),
            "requests again": len(server.received),
            "writes again": len(server.writes()),
        }


def _offline():
    small, large = _named(1000, width=25), _named(10_000, width=25)
    few, many, saving = best_times(
        lambda: json.dumps(offline_requests(small)),
        lambda: json.dumps(offline_requests(large)),
        lambda: sum(map(len, json_pieces(large))),
        repeats=1,
    )
    yield Figure("Offline file: CPU for each dataset at 10,000 over that at 1,000", many / few / 10, None)
    yield Figure(
        "Offline file of 10,000 datasets over lineage.json", many / saving, None, detail=f"{many:.1f} s"
    )
