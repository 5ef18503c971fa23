"""The explorer of a large project: its size, how fast it opens and traces, and how writing it scales.

The project is made up (tests/support/generated): 2,000 datasets of 25 columns, half of the written
ones with an expression of their own, and a quarter of those with an inner step.

Times in Chromium are wall-clock, the least of five tries. Opening
runs from navigation to the first painted frame. A trace runs from the click to the next painted frame
(cards outside the window follow it), and the figure is the worst of 21 columns: the most read one, and 20
spread over the project, each with and without row inputs. Scaling is CPU time for each dataset at 10,000
over that at 2,000.
"""

import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

from benchmarks.measuring import Figure, best_times
from lineagekit.export.explorer import explorer_page
from tests.support.explorer import opened
from tests.support.generated.large_projects import chain, warehouse
from tests.support.servers.browser import chromium

TRIES = 5
PAINTED = (
    "() => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
)
TRACE = """async (address) => {
  const link = document.body.appendChild(Object.assign(document.createElement("a"), { href: address }));
  const start = performance.now();
  link.click();
  link.remove();
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  if (!document.querySelector(".row[aria-current]")) throw new Error(`${address} was not traced`);
  const time = performance.now() - start;
  while (document.querySelector("[aria-busy=true]")) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return time;
}"""


def figures(cases):
    document = warehouse(2000)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        file = Path(folder, "explorer.html")
        size = file.write_bytes(explorer_page(document).encode())
        yield Figure("Explorer of 2,000 datasets: size", size / 1e6, 5, "MB")
        opening = min(_opening_time(browser, file) for _ in range(TRIES))
        yield Figure("Explorer of 2,000 datasets: opening", opening / 1000, 2, "s")
        times = _trace_times(browser, file, document)
        yield Figure(
            "Explorer of 2,000 datasets: slowest trace",
            max(times),
            100,
            "ms",
            f"median {median(times):.0f} ms",
        )
    for make in (warehouse, chain):
        small, large = best_times(*(partial(explorer_page, make(size)) for size in (2000, 10_000)), repeats=2)
        name = f"Writing the explorer of a {make.__name__}: time per dataset, 10,000 against 2,000"
        yield Figure(name, large / small / 5, 1.5, detail=f"{large:.1f} s and {small:.1f} s")


def _opening_time(browser, file):
    with opened(browser, file.as_uri()) as tab:
        return tab.page.evaluate(PAINTED)


def _trace_times(browser, file, document):
    reads = Counter(edge[:2] for d in document.datasets for column in d.columns for edge in column.inputs)
    columns = [reads.most_common(1)[0][0], *((d.name, d.columns[0].name) for d in document.datasets[::100])]
    addresses = [
        "#" + urlencode({"dataset": dataset, "column": column, "rows": rows})
        for dataset, column in columns
        for rows in (0, 1)
    ]
    with opened(browser, file.as_uri()) as tab:
        rounds = [[tab.page.evaluate(TRACE, address) for address in addresses] for _ in range(TRIES)]
    return [min(times) for times in zip(*rounds, strict=True)]
