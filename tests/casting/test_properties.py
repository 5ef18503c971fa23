"""A permissive cast gives the right value or null, and null only for a value that does not fit."""

import itertools
import math
import random
import re
import struct
from datetime import date
from decimal import ROUND_HALF_UP, Context, Decimal

import polars as pl

from lineagekit.casting import CastOptions
from lineagekit.model.types import DataType

WIDE = Context(prec=2000)
TARGETS = [
    "int8",
    "uint8",
    "int32",
    "int64",
    "uint64",
    "float64",
    "decimal(5, 2)",
    "decimal(38, 10)",
    "boolean",
]
NUMERAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?")
WORDS = {"1": True, "0": False}


def samples(chance, count=300):
    def integer():
        edge = chance.choice([-1, 1]) * 2 ** chance.choice([0, 7, 8, 10, 31, 32, 53, 62])
        return edge + chance.randint(-2, 2)

    def real():
        anything = struct.unpack("d", chance.randbytes(8))[0]
        return chance.choice(
            [anything, integer() + chance.random(), chance.randint(-9999, 9999) / 1000, 2.0**63]
        )

    def text():
        typed = "".join(chance.choices("0159. +-e,_", k=chance.randint(0, 4)))
        return chance.choice([typed, str(integer()), repr(real()), f"{chance.randint(-9999, 9999)}e-3"])

    makers = {
        "integer": integer,
        "real": real,
        "text": text,
        "decimal": lambda: Decimal(integer()).scaleb(-3),
    }
    return pl.DataFrame({name: [make() for _ in range(count)] for name, make in makers.items()})


def right_value(value, target):
    """The stated rules, worked out in Python's exact decimals."""
    if isinstance(value, str):
        value = value.strip(" ")
        if target.family == "boolean":
            return WORDS.get(value)
        is_whole = re.fullmatch(r"\+?\d+" if target.unsigned else r"[+-]?\d+", value)
        if not (is_whole if target.family == "integer" else NUMERAL.fullmatch(value)):
            return None
    number = Decimal(str(value) if target.family == "decimal" else value)
    if not number.is_finite():
        return None
    if target.family == "float":
        return float(number) if math.isfinite(float(number)) else None
    if target.family == "boolean":
        return bool(number) if number in (0, 1) else None
    if target.family == "decimal":
        rounded = number.quantize(Decimal(1).scaleb(-target.scale), ROUND_HALF_UP, WIDE)
        return rounded if rounded.copy_abs() < 10 ** (target.precision - target.scale) else None
    least = 0 if target.unsigned else -(2 ** (target.bits - 1))
    return int(number) if least <= int(number) < least + 2**target.bits else None


def test_no_value_becomes_a_different_valid_one(engine):
    frame = samples(random.Random(9)).filter(pl.col("real").is_finite(), pl.col("text") != "nan")
    pairs = {
        f"{source} to {target}": (source, target)
        for source, target in itertools.product(frame.columns, TARGETS)
    }
    options = CastOptions(target={name: target for name, (_, target) in pairs.items()})
    found = engine.cast(options, {name: frame[source] for name, (source, _) in pairs.items()})
    wrong = [
        (name, value, result)
        for name, (source, target) in pairs.items()
        for value, result in zip(frame[source], found[name], strict=True)
        if result != right_value(value, DataType.parse(target))
    ]
    assert wrong == []


def right_date(text):
    found = re.fullmatch(r" *([0-9]{4})-([0-9]{2})-([0-9]{2}) *", text)
    try:
        return found and date(*map(int, found.groups()))
    except ValueError:
        return None


def test_no_mistyped_date_becomes_a_valid_one(engine):
    chance, texts = random.Random(9), []
    for _ in range(2000):
        text = list(chance.choice(["2024-02-29", "0001-01-01", "1900-12-31"]))
        for _ in range(chance.randint(1, 3)):
            text[chance.randrange(10)] = chance.choice([*"0123 +-:\t\xa0", "", "00"])
        texts.append("".join(text))
    found = engine.cast(CastOptions(target={"day": date}), {"day": texts})
    assert found["day"] == [right_date(text) for text in texts]
