"""The SQL reader beside `sqlglot.parse` of the same text, in CPU time, best of several turns.

`from_sql` tokenizes, parses, loads the schema's tables and resolves every name. The records of columns and
their fingerprints are made at the first walk or `to_document`, so that is timed as well. The peer is
`sqlglot.lineage` at its best: all columns in one call, no copies, and the schema loaded beforehand.
TPC-DS is the case folder's 99 queries, one call each, with the whole schema passed to
each. The other shapes are generated: each is a place where a reader can grow faster than its input.
After the first turn the schema's types, and the values made of its columns, are cached, as they are for
anyone who reads many queries.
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
        yield from _beside_parse("TPC-DS", queries, schema, target=2, repeats=25)
        yield _peer(queries, schema)
    for name, shape in SHAPES.items():
        query, schema = shape()
        yield from _beside_parse(name, [query], schema, target=3, repeats=9)


def _beside_parse(name, queries, schema, target, repeats):
    def read():
        for query in queries:
            graph = lineagekit.from_sql(query, "duckdb", schema)
            assert not graph.diagnostics, graph.diagnostics

    def save():
        for query in queries:
            lineagekit.from_sql(query, "duckdb", schema).to_document()

    ours, saved, floor = best_times(read, save, partial(_parse, queries), repeats=repeats)
    detail = f"{ours * 1000:.1f} ms against {floor * 1000:.1f} ms"
    yield Figure(f"`from_sql` / `sqlglot.parse`: {name}", ours / floor, target, detail=detail)
    yield Figure("the same with `to_document`", saved / floor, None)


def _peer(queries, schema):
    mapping = sqlglot.MappingSchema(schema, dialect="duckdb")

    def trace():
        for query in queries:
            tree = sqlglot.parse_one(query, dialect="duckdb")
            lineage(None, tree, schema=mapping, dialect="duckdb", trim_selects=False, copy=False)

    theirs, floor = best_times(trace, partial(_parse, queries), repeats=9)
    return Figure("`sqlglot.lineage` / `sqlglot.parse`: TPC-DS", theirs / floor, None)


def _parse(queries):
    for query in queries:
        sqlglot.parse(query, dialect="duckdb")
