"""Seeded random arithmetic gives the same counts on every engine as on Polars."""

import random
from decimal import Decimal

import polars as pl

from tests.support.engines import Polars

CONDITIONS = 40
LEAVES = ["i", "j", "f", "d", "0", "1", "-3", "2.5", "0.1", "NULL"]
SHAPES = [
    "({} + {})", "({} - {})", "({} * {})", "({} / {})", "({} % {})", "ABS({})", "ROUND({})", "ROUND({}, 1)",
    "FLOOR({})", "CEIL({})", "COALESCE({}, {})", "GREATEST({}, {})", "LEAST({}, {})", "NULLIF({}, {})",
    "IF({} > {}, {}, {})", "CAST({} AS INT)", "(- {})",
]  # fmt: skip
TESTS = ["{} > {}", "{} = {}", "{} <= {}", "{} IN (0, 1, 2, -1, -3, 7)", "{} IS NULL"]


def filled(shape, chance, depth):
    def operand():
        return filled(chance.choice(SHAPES), chance, depth - 1) if depth else chance.choice(LEAVES)

    return shape.format(*(operand() for _ in range(shape.count("{}"))))


def random_table(chance):
    def column(values, dtype):
        return pl.Series(chance.choices([*values, None], k=60), dtype=dtype)

    return pl.DataFrame(
        {
            "i": column([-128, -7, -1, 0, 2, 127], pl.Int8),
            "j": column([-3, 0, 1, 5, 100_000], pl.Int64),
            "f": column([-2.5, -0.0, 0.25, 0.5, 3.0, float("nan"), float("inf")], pl.Float64),
            "d": column(map(Decimal, ["-1.25", "0", "0.5", "2.5", "7"]), pl.Decimal(6, 2)),
        }
    )


def test_random_conditions(engine, seed=1):
    chance = random.Random(seed)
    table = random_table(chance)
    texts = [filled(chance.choice(TESTS), chance, chance.choice([1, 2])) for _ in range(CONDITIONS)]
    checks = [{"kind": "expr", "expr": text} for text in texts]
    found, reference = (each.expect(table).checks(checks).evaluate() for each in (engine, Polars()))
    assert [result for result in found.results if result.status == "ERROR"] == []
    assert found.results == reference.results
