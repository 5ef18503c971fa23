"""A SQLMesh project with two sources, to which a test adds its models."""

import lineagekit

BASE = {
    "config.yaml": """\
gateways:
  local:
    connection: {type: duckdb, database: data/wh.db}
    variables: {region: eu}
  far:
    variables: {region: us}
model_defaults: {dialect: duckdb}
variables: {region: none, rate: 1.2, is_on: true, ways: [card, cash], layer: raw}
""",
    "external_models.yaml": """\
- name: '"wh"."raw"."orders"'
  columns: {id: INT, amount: DOUBLE, tax: DOUBLE, way: TEXT, day: DATE}
- name: raw.refunds
  columns: {id: INT, amount: DOUBLE, tax: TEXT, reason: TEXT}
""",
}


def with_model(body, header="", files=None):
    """The project's files, with the model `shop.m`, whose `body` starts on line 2."""
    return BASE | {"models/m.sql": f"MODEL (name shop.m, {header});\n{body}"} | (files or {})


def built(project, body, header="", files=None):
    return lineagekit.from_project(project(with_model(body, header, files)))


def lineage(graph, name="shop.m"):
    """Each column's inputs, where a column of `raw.orders` has no dataset before it."""
    return {
        column.name: " ".join(sorted({_spelt(edge) for edge in column.inputs}))
        for column in graph.datasets[name].columns
    }


def rows(graph, name="shop.m"):
    return sorted(f"{edge.kind} {_spelt(edge)}" for edge in graph.datasets[name].row_inputs)


def doubts(graph, name="shop.m"):
    dataset = graph.datasets[name]
    found = {column.name: column.confidence for column in dataset.columns} | {"rows": dataset.row_confidence}
    return {key: confidence for key, confidence in found.items() if confidence != "exact"}


def findings(graph):
    return [f"{found.severity} {found.code} {found.file}:{found.line}" for found in graph.diagnostics]


def _spelt(edge):
    return f"{edge.dataset}.{edge.column}".removeprefix("raw.orders.")
