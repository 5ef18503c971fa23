import sqlite3
from contextlib import closing

import polars as pl
import pytest

import lineagekit


@pytest.mark.parametrize(("second", "confidence"), [("a.db", "exact"), ("b.db", "inferred")])
def test_one_name_in_two_databases_is_not_exact(tmp_path, monkeypatch, second, confidence):
    monkeypatch.chdir(tmp_path)
    for file in {"a.db", second}:
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript("CREATE TABLE orders (id INT); INSERT INTO orders VALUES (1)")
    with (
        closing(sqlite3.connect("a.db")) as one,
        closing(sqlite3.connect(second)) as other,
        lineagekit.trace() as trace,
    ):
        frames = [pl.read_database("SELECT id FROM orders", connection) for connection in (one, other)]
        pl.concat(frames).write_csv("both.csv")
    graph = trace.graph()
    assert graph.datasets["both.csv"].column("id").confidence == confidence
    assert [found.code for found in graph.diagnostics] == ["ambiguous-table"] * (confidence == "inferred")
