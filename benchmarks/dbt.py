"""A dbt project with no manifest, through the command line.

The project has 600 models of 30 columns in 20 layers. A third ask the graph for a parent's columns, and a
tenth are incremental. The floor is `dbt parse` with no earlier parse to go by. What we add is the CPU time
of `lineagekit extract` on the manifest of that parse: checking it, rendering, reading and writing.
It needs `dbt` with its adapter for DuckDB.
"""

import os
import random
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import Figure, best_times
from benchmarks.projects import COLUMNS, COMPUTED
from lineagekit.project.formats.dbt.parse.command import find_dbt

MODELS, LAYER = 600, 30
MACROS = Path(__file__).parents[1] / "samples/dbt/macros/columns.sql"
PROFILE = "big: {target: dev, outputs: {dev: {type: duckdb, path: big.duckdb}}}"
INCREMENT = "{% if is_incremental() %}\nwhere a.c0 > (select max(c0) from {{ this }})\n{% endif %}"


def generate(folder):
    rng = random.Random(1)
    files = {"dbt_project.yml": "name: big\nprofile: big", "profiles.yml": PROFILE}
    files["macros/columns.sql"] = MACROS.read_text()
    names = [f"c{n}" for n in range(COLUMNS)]
    for number in range(LAYER):
        files[f"models/m{number}.sql"] = f"select {', '.join(names)} from raw.s{number}"
    for number in range(LAYER, MODELS):
        earlier = number // LAYER * LAYER
        left, right = (f"ref('m{rng.randrange(start, earlier)}')" for start in (earlier - LAYER, 0))
        if number % 3 == 0:
            code = f"select {{{{ columns_except({left}, ['c1']) }}}}, c1 + 1 as c1 from {{{{ {left} }}}}"
        else:
            items = [
                f"{rng.choice(COMPUTED).format(n, n)} as c{n}" if n % 5 >= 3 else f"a.c{n}"
                for n in range(COLUMNS)
            ]
            code = (
                "select\n"
                + ",\n".join(items)
                + f"\nfrom {{{{ {left} }}}} a join {{{{ {right} }}}} b using (c0)"
            )
            if number % 7 == 0:
                code = f"{{{{ config(materialized='incremental', unique_key='c0') }}}}\n{code}\n{INCREMENT}"
        files[f"models/m{number}.sql"] = code
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


def time_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def figures(cases):
    dbt = find_dbt()
    if dbt is None:
        sys.exit("The dbt benchmark needs `dbt` on the path, with its adapter for DuckDB.")
    with tempfile.TemporaryDirectory() as name:
        generate(Path(name))

        def run(*command):
            subprocess.run(
                command, cwd=name, env=os.environ | {"DO_NOT_TRACK": "1"}, check=True, capture_output=True
            )

        parse, ours = best_times(
            lambda: run(dbt, "parse", "--no-partial-parse", "--no-version-check"),
            lambda: run(sys.executable, "-m", "lineagekit", "extract", "--strict", "--format", "json"),
            repeats=3,
            clock=time_of_children,
        )
    yield Figure(
        "600 dbt models: what we add, to `dbt parse`",
        ours / parse,
        1,
        detail=f"{ours:.1f} s to {parse:.1f} s",
    )
