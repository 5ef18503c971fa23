"""The service, as a real process over SQLite, with 10,000 datasets in 20 projects.

A dataset has 20 columns, 40% of them computed from two inputs, and joins two datasets of the layer before
its own. Each project has five layers, the first of which reads the last layer of earlier projects.

One client asks, in turn and over one connection, for `/health` (which queries the database) and for three
hops from a random column, upstream or downstream. No column is asked for twice. The figure is the ratio
of the median times by the clock. Then 32 clients read while two others push new versions.
"""

import json
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException

from benchmarks.measuring import Figure
from lineagekit.model.datasets import Column, Dataset, Project
from lineagekit.model.document import LineageDocument
from lineagekit.model.inputs import Input, RowInput
from lineagekit.model.names import CatalogName
from tests.support.servers.service import Instance

PROJECTS, LAYERS, WIDTH, COLUMNS = 20, 5, 100, 20
QUERIES, READERS, UPLOADS = 600, 32, 10


def dataset(name, rng=None, parents=()):
    made = Dataset(name, catalog_name=CatalogName(None, None, *name.split(".")), upstream=tuple(parents))
    for number in range(COLUMNS):
        reads = parents if number % 5 >= 3 else [rng.choice(parents)] if parents else []
        kind = "transformation" if len(reads) > 1 else "identity"
        inputs = tuple(Input(parent, f"c{number}", kind) for parent in reads)
        made.columns.append(Column(f"c{number}", inputs=inputs, fingerprint=kind if parents else None))
    if parents:
        made.row_inputs = tuple(RowInput(parent, "c0", "join") for parent in parents)
        made.row_fingerprint = "join"
    return made


def document(project, version=0):
    rng, datasets = random.Random(f"{project}.{version}"), {}
    earlier = [
        f"p{other}.l{LAYERS - 1}_{n}" for other in range(max(0, project - 2), project) for n in range(WIDTH)
    ]
    for layer in range(LAYERS):
        names = [f"p{project}.l{layer}_{number}" for number in range(WIDTH)]
        for name in names:
            parents = sorted(rng.sample(earlier, 2)) if earlier else ()
            datasets |= {parent: dataset(parent) for parent in parents if parent not in datasets}
            datasets[name] = dataset(name, rng, parents)
        earlier = names
    made = LineageDocument(format_version=1, project=Project(f"p{project}"), datasets=list(datasets.values()))
    return f"/projects/p{project}/versions", made.model_dump_json().encode()


def walks(rng, count):
    """Away from the graph's two ends, where there would be fewer than three hops."""
    for number in rng.sample(range((PROJECTS - 2) * LAYERS * WIDTH * COLUMNS), count):
        number, column = divmod(number, COLUMNS)
        number, position = divmod(number, WIDTH)
        project, layer = divmod(number, LAYERS)
        direction = rng.choice(["upstream", "downstream"])
        yield f"/lineage/{direction}?depth=3&name=p{project + 1}.l{layer}_{position}.c{column}"


class Connection(HTTPConnection):
    """The lightest client, whose own time hides the least of the server's."""

    def __init__(self, instance):
        super().__init__(instance.url.removeprefix("http://"), timeout=120)
        self._headers = {"Authorization": f"Bearer {instance.token}"}

    def timed(self, path, body=None):
        start = time.perf_counter()
        self.request("POST" if body else "GET", path, body, self._headers)
        answer = self.getresponse()
        text = answer.read()
        if answer.status >= 300:
            raise HTTPException(f"{path}: {answer.status} {text}")
        return time.perf_counter() - start, text


def query_cost(connection):
    health, lineage, edges = [], [], []
    for path in walks(random.Random(1), QUERIES):
        health.append(connection.timed("/health")[0])
        seconds, text = connection.timed(path)
        lineage.append(seconds)
        edges.append(json.loads(text)["total"])
    floor, cost = statistics.median(health), statistics.median(lineage)
    detail = (
        f"{cost * 1000:.2f} ms against {floor * 1000:.2f} ms; {statistics.mean(edges):.1f} edges on average"
    )
    return Figure("Service: a 3-hop query / the health route", cost / floor, 5, detail=detail)


def reads_during_uploads(instance):
    bodies = [document(project, version=1) for project in range(1, UPLOADS + 1)]
    times, errors = [], []

    def send(requests):
        with closing(Connection(instance)) as connection:
            for path, body in requests:
                try:
                    seconds, _ = connection.timed(path, body)
                except (HTTPException, OSError) as error:
                    errors.append(error)
                    connection.close()
                else:
                    times.extend([] if body else [seconds])

    def reads(seed):
        for path in walks(random.Random(seed), 5000):
            if all(upload.done() for upload in uploads):
                return
            yield path, None

    with ThreadPoolExecutor(READERS + 2) as pool:
        uploads = [pool.submit(send, bodies[half::2]) for half in (0, 1)]
        readers = [pool.submit(send, reads(seed)) for seed in range(READERS)]
    for client in (*uploads, *readers):
        client.result()
    detail = (
        f"{len(times):,} reads during {UPLOADS} uploads; "
        f"median {statistics.median(times) * 1000:.0f} ms, slowest {max(times):.1f} s"
    )
    return Figure(
        f"Service: errors with {READERS} clients reading during uploads", len(errors), 0, "errors", detail
    )


def figures(cases):
    with tempfile.TemporaryDirectory() as folder, Instance("--database", "bench.db", cwd=folder) as instance:
        with closing(Connection(instance.ready())) as connection:
            pushes = [connection.timed(*document(project))[0] for project in range(PROJECTS)]
            stored = json.loads(connection.timed("/lineage/search?q=.l&limit=1")[1])["total"]
            detail = f"the slowest of the last five; {stored:,} datasets in all"
            yield Figure("Service: a push of 500 datasets", max(pushes[-5:]), None, "s", detail)
            yield query_cost(connection)
        yield reads_during_uploads(instance)
