"""The Polars reader's answers as plain values."""

import polars as pl

import lineagekit
from lineagekit.frames.markers import mark


def source(name, **columns):
    """A named frame with no rows: `source("t", a=pl.Int64)`."""
    return mark(pl.LazyFrame(schema=columns), name)


def result_of(frame):
    return lineagekit.from_polars(frame, "result").datasets["result"]


def spelt(edges):
    return sorted({f"{edge.dataset}.{edge.column}" for edge in edges})


def inputs_of(dataset):
    return {column.name: spelt(column.inputs) for column in dataset.columns}


def codes_of(graph):
    return sorted({diagnostic.code for diagnostic in graph.diagnostics})
