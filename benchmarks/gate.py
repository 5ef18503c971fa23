"""Whether `lineagekit diff` fails the edits that break a step, and only those.

Everyday edits are drawn by seed for `samples/shop`, for generated projects and for the case folder's TPC-DS
queries as views. Both sides of each are run from an empty database on DuckDB or Postgres, with their Python
steps on Polars, and the engines alone decide what the edit does:

- refused: a statement or step fails. A contract counts as a query of the columns that it names.
- other columns: the edit only adds, drops, renames or moves columns, the edited steps give the values
  that they gave, and another step does not.
- changes a value: any other change to a column that both sides have, or a new type that is no widening.
- harmless: all runs, and the columns that both sides have hold the same rows.
- refused for the rows' values: a cast or a constraint fails, and all runs once the sources are empty.

The gate must fail the first two, must not pass the third as `unchanged`, and should pass the fourth. A change
of logic that these few rows do not show counts as harmless, so the share of false alarms is also given
without such edits. Few edits hand a step other columns, so some generated projects have only readers that are
open to that, and get only edits of shape. Postgres is left out where it is not installed.

`python -m benchmarks.gate --misses` prints each edit that the gate gets wrong.
"""

import argparse
import importlib.util
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Figure
from tests.support.mutations.generated import generated_project
from tests.support.mutations.running import Duckdb, Postgres, postgres_engine
from tests.support.mutations.shop import shop_project
from tests.support.mutations.tpcds import tpcds_projects
from tests.support.mutations.trials import SHAPE_EDITS, Effect, Trial, trials
from tests.support.servers.postgres import find_initdb, postgres_server

_MISSES = {
    Effect.REFUSED: "refused, and passed",
    Effect.OTHER_COLUMNS: "given other columns, and passed",
    Effect.CHANGES_A_VALUE: "changed a value, and `unchanged`",
}


def _shop(cases: Path | None) -> Iterator[Trial]:
    return trials(Duckdb(), shop_project(), 54)


def _polars(cases: Path | None) -> Iterator[Trial]:
    for seed in range(4):
        yield from trials(Duckdb(), generated_project(f"duckdb-polars-{seed}"), 9)


def _generated(engine: Duckdb | Postgres, dialect: str) -> Iterator[Trial]:
    for seed in range(24):
        yield from trials(engine, generated_project(f"{dialect}-{seed}"), 14)
    for seed in range(14):
        yield from trials(engine, generated_project(f"{dialect}-shapes-{seed}"), 14, SHAPE_EDITS)


def _duckdb(cases: Path | None) -> Iterator[Trial]:
    return _generated(Duckdb(), "duckdb")


def _postgres(cases: Path | None) -> Iterator[Trial]:
    if find_initdb() and importlib.util.find_spec("psycopg"):
        with postgres_server() as url, postgres_engine(url) as engine:
            yield from _generated(engine, "postgres")


def _tpcds(cases: Path | None) -> Iterator[Trial]:
    for project in tpcds_projects(cases / "sql" / "tpcds") if cases else ():
        yield from trials(Duckdb(), project, 7)


CORPORA = {"shop": _shop, "polars": _polars, "duckdb": _duckdb, "postgres": _postgres, "tpcds": _tpcds}


def figures(cases: Path | None) -> Iterator[Figure]:
    every: list[Trial] = []
    for name, corpus in CORPORA.items():
        if done := list(corpus(cases)):
            yield from _figures_of(name, done, most_false_alarms=None)
        every += done
    yield from _figures_of("all", every, most_false_alarms=2)


def _figures_of(name: str, done: list[Trial], most_false_alarms: float | None) -> Iterator[Figure]:
    counts = Counter(trial.effect for trial in done)
    missed = Counter(trial.effect for trial in done if trial.missed)
    detail = f"{counts[Effect.REFUSED_FOR_THE_ROWS]} {Effect.REFUSED_FOR_THE_ROWS}"
    yield Figure(f"Gate, {name}: tried", len(done), None, "edits", detail)
    for effect, label in _MISSES.items():
        yield Figure(f"Gate, {name}: {label}", missed[effect], 0, "edits", f"of {counts[effect]}")
    alarms, harmless = missed[Effect.HARMLESS], counts[Effect.HARMLESS]
    plain = [t.fails for t in done if t.effect == Effect.HARMLESS and not t.kind.startswith("change ")]
    detail = f"{alarms} of {harmless}; {sum(plain)} of {len(plain)} without changes of logic"
    yield Figure(
        f"Gate, {name}: harmless, and failed", 100 * alarms / harmless, most_false_alarms, "%", detail
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gate", description="List the gate's trials.")
    parser.add_argument("--corpus", action="append", choices=CORPORA, help="all, if none is named")
    parser.add_argument("--cases", type=Path, help="the folder that holds sql/tpcds/")
    parser.add_argument("--misses", action="store_true", help="only the edits that the gate gets wrong")
    parser.add_argument("--project", help="print the files of a generated project, such as duckdb-7")
    arguments = parser.parse_args()
    if arguments.project:
        _print_project(arguments.project)
        return
    for name in arguments.corpus or CORPORA:
        done = list(CORPORA[name](arguments.cases))
        for trial in done:
            if trial.missed or not arguments.misses:
                print(trial)
        for figure in _figures_of(name, done, most_false_alarms=None) if done else ():
            print(f"{figure.name}: {figure.value:.4g} {figure.unit} ({figure.detail})", flush=True)


def _print_project(name: str) -> None:
    project = generated_project(name)
    for path, text in (project.others | project.steps).items():
        print(f"==> {path}\n{text}")


if __name__ == "__main__":
    main()
