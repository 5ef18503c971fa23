"""What the two property tests of the promise share.

Set PROMISE_SEEDS, as in `PROMISE_SEEDS=100-600`, to try other or more generated steps.
"""

import os
from copy import deepcopy

from lineagekit.model.graph import LineageGraph
from lineagekit.runtime.verify.verifier import verify

COLUMNS = {
    "id": "int", "k": "int", "a": "int", "b": "int", "c": "int", "x": "float", "s": "text", "u": "text",
    "d": "date", "f": "bool", "l": "list", "st": "struct",
}  # fmt: skip
TABLES = ("t1", "t2", "t3")
SQL_TYPES = {
    "int": "BIGINT", "float": "DOUBLE", "text": "VARCHAR", "date": "DATE", "bool": "BOOLEAN",
    "list": "BIGINT[]", "struct": "STRUCT(p BIGINT, q VARCHAR)",
}  # fmt: skip


def ddl(table):
    return f"CREATE TABLE {table} ({', '.join(f'{n} {SQL_TYPES[kind]}' for n, kind in COLUMNS.items())});\n"


def seeds(default):
    first, _, last = os.environ.get("PROMISE_SEEDS", "").partition("-")
    return range(int(first), int(last)) if first else default


def assert_promise_holds(build, code):
    found = verify(build)
    assert [step.reason for step in found.steps if step.status == "not_run"] == [], code
    assert [f"{b.input} changes {b.column or 'the rows'}" for b in found.breaches] == [], code
    assert [str(d) for d in build.graph.diagnostics if d.severity == "error"] == [], code


def removed_and_caught(build):
    """Takes one observed edge from each column, and gives those edges and the breaches then found."""
    graph = LineageGraph(deepcopy(list(build.graph.datasets.values())))
    removed = {}
    for edge in verify(build).edges:
        dataset, source = graph.datasets[edge.dataset], (edge.input.dataset, edge.input.column)
        if edge.column and edge.status == "observed" and all(source != row[:2] for row in dataset.row_inputs):
            removed.setdefault((edge.dataset, edge.column), source)
    for (name, column_name), source in removed.items():
        column = graph.datasets[name].column(column_name)
        column.inputs = tuple(edge for edge in column.inputs if edge[:2] != source)
    caught = {(b.dataset, b.column): (b.input.dataset, b.input.column) for b in verify(build, graph).breaches}
    return removed, caught
