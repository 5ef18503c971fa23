"""The SQL reader beside sqlglot on the same text, in CPU time, best of several turns.

What is timed is what users wait for: `from_sql(...).to_document()`. The peer is `sqlglot.lineage` at its
best: all columns in one call, no copies, and the schema loaded beforehand. TPC-DS is the case folder's 99
queries, one call each, with the whole schema passed to each. The other shapes are generated: each is a
place where a reader can grow faster than its input, so it stands beside `sqlglot.parse`.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import sqlglot
import yaml
from sqlglot.lineage import lineage

import lineagekit
from benchmarks.measuring import Figure, best_times


def wide_ctes(columns=1_000, steps=10):
    names = [f"c{number}" for number in range(columns)]
    items = ", ".join(f"{name} + 1 AS {name}" if n % 5 < 2 else name for n, name in enumerate(names))
    return _chain([f"SELECT {items} FROM s{step}" for step in range(steps)]), {
        "s0": dict.fromkeys(names, "INT")
    }


def long_chain(steps=200):
    queries = [f"SELECT a + {step} AS a, b, c FROM s{step} WHERE b > {step}" for step in range(steps)]
    return _chain(queries), {"s0": dict.fromkeys("abc", "INT")}


def diamond(depth=25):
    query = "SELECT l.a + r.a AS a, l.b FROM s{0} AS l JOIN s{0} AS r ON l.b = r.b"
    return _chain([query.format(step) for step in range(depth)]), {"s0": dict.fromkeys("ab", "INT")}


def long_union(branches=1_000):
    queries = [f"SELECT a, b + {number} AS b FROM t{number} WHERE c = {number}" for number in range(branches)]
    return " UNION ALL ".join(queries), {
        f"t{number}": dict.fromkeys("abc", "INT") for number in range(branches)
    }


def _chain(queries):
    ctes = ",\n".join(f"s{step} AS ({query})" for step, query in enumerate(queries, 1))
    return f"WITH {ctes}\nSELECT * FROM s{len(queries)}"


SHAPES = {
    "1,000 columns through 10 CTEs": wide_ctes,
    "a chain of 200 CTEs": long_chain,
    "a 25-deep CTE diamond": diamond,
    "a 1,000-branch union": long_union,
}


def figures(cases: Path | None) -> Iterator[Figure]:
    if cases:
        folder = cases / "sql" / "tpcds"
        schema = yaml.safe_load((folder / "schema.yaml").read_text())
        queries = [path.read_text() for path in sorted(folder.glob("*.sql"))]
        yield from _beside_the_peer(queries, schema)
    for name, shape in SHAPES.items():
        query, schema = shape()
        ours, floor = best_times(partial(_read, [query], schema), partial(_parse, [query]), repeats=9)
        yield Figure(f"A document / `sqlglot.parse`: {name}", ours / floor, 4, detail=_both(ours, floor))


def _beside_the_peer(queries, schema):
    mapping = sqlglot.MappingSchema(schema, dialect="duckdb")

    def trace():
        for query in queries:
            tree = sqlglot.parse_one(query, dialect="duckdb")
            lineage(None, tree, schema=mapping, dialect="duckdb", trim_selects=False, copy=False)

    ours, theirs, floor = best_times(
        partial(_read, queries, schema), trace, partial(_parse, queries), repeats=15
    )
    detail = f"{_both(ours, theirs)}, so {theirs / ours:.2f} times as fast"
    yield Figure("A document / `sqlglot.lineage`: TPC-DS", ours / theirs, round(1 / 1.7, 3), detail=detail)
    yield Figure("A document / `sqlglot.parse`: TPC-DS", ours / floor, None)


def _both(ours, theirs):
    return f"{ours * 1000:.1f} ms against {theirs * 1000:.1f} ms"


def _read(queries, schema):
    for query in queries:
        document = lineagekit.from_sql(query, "duckdb", schema).to_document()
        assert not document.diagnostics, document.diagnostics


def _parse(queries):
    for query in queries:
        sqlglot.parse(query, dialect="duckdb")
