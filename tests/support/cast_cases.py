"""Single values and what a permissive cast makes of them, on every engine."""

import math
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal as D
from typing import NamedTuple

from lineagekit.model.types import DataType

NAN, INF = math.nan, math.inf


class Case(NamedTuple):
    source: DataType
    target: DataType
    pairs: list
    format: str | None

    @property
    def id(self):
        return f"{self.source} to {self.target} {self.format or ''}".strip()

    @property
    def values(self):
        return [value for value, _ in self.pairs]

    @property
    def expected(self):
        return [comparable(value) for _, value in self.pairs]


def case(source, target, *pairs, bad=(), format=None):
    pairs = [*pairs, *((value, None) for value in bad), (None, None)]
    return Case(DataType.parse(source), DataType.parse(target), pairs, format)


def comparable(value):
    """A value that equals another only if both are the same, NaN included."""
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [comparable(item) for item in value]
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC)
    return "not a number" if isinstance(value, float) and math.isnan(value) else value


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


PARIS = "timestamp(us, Europe/Paris)"

SCALARS = [
    case("string", 'timestamp(us, "+05:30")', ("2024-01-02 01:00", utc(2024, 1, 1, 19, 30))),
    case("string", 'timestamp(us, "-03:30")', ("2024-01-02", utc(2024, 1, 2, 3, 30))),
    case("int64", "int8", (127, 127), (-128, -128), bad=[300, 128, -129]),
    case("int64", "uint8", (255, 255), (0, 0), bad=[-1, 256]),
    case("int64", "float64", (3, 3.0), (2**53 + 1, 2.0**53)),
    case("int64", "decimal(4, 2)", (99, D("99.00")), bad=[100]),
    case("int64", "boolean", (1, True), (0, False), bad=[2, -1]),
    case("int64", "string(3)", (-12, "-12"), bad=[1234]),
    case("boolean", "int8", (True, 1), (False, 0)),
    case("boolean", "decimal(3, 1)", (True, D("1.0"))),
    case("boolean", "string", (True, "true"), (False, "false")),
    case(
        "float64", "int8", (1.9, 1), (-1.9, -1), (2.5, 2), (127.9, 127), (-128.9, -128), bad=[128.0, NAN, INF]
    ),
    case("float64", "int64", (-(2.0**63), -(2**63)), bad=[2.0**63, -INF]),
    case("float64", "uint64", (-0.5, 0), (1.5, 1), (2.0**63 + 2048, 2**63 + 2048), bad=[-1.0, 2.0**64]),
    case("float64", "float32", (0.5, 0.5), (INF, INF), (NAN, NAN), (1e-300, 0.0), bad=[1e300]),
    case(
        "float64",
        "decimal(5, 2)",
        (1.005, D("1.01")),
        (-0.125, D("-0.13")),
        (1e-9, D(0)),
        bad=[999.995, NAN, INF, 1e30],
    ),
    case("float64", "decimal(9, 7)", (2.5e-7, D("0.0000003"))),
    case("float64", "boolean", (1.0, True), (0.0, False), bad=[0.5, NAN]),
    case(
        "float64",
        "string",
        (1.0, "1.0"),
        (0.0, "0.0"),
        (-12345678.5, "-12345678.5"),
        (1e15, "1000000000000000.0"),
        (1e16, "1e+16"),
        (1.5e20, "1.5e+20"),
        (2.0**62, "4.611686018427388e+18"),
        (2.0**-44, "5.684341886080802e-14"),
        (1e-5, "0.00001"),
        (1.5e-7, "1.5e-7"),
        (NAN, "NaN"),
        (-INF, "-inf"),
    ),
    case("float32", "string", (0.1, "0.1"), (2.0**31, "2147483600.0"), (1e20, "1e+20")),
    case("decimal(6, 2)", "int8", (D("1.99"), 1), (D("-2.50"), -2), (D("127.90"), 127), bad=[D("128.00")]),
    case(
        "decimal(6, 3)",
        "decimal(4, 2)",
        (D("1.005"), D("1.01")),
        (D("-1.025"), D("-1.03")),
        bad=[D("99.995"), D("123.000")],
    ),
    case("decimal(38, 1)", "decimal(38, 0)", (D("9" * 37 + ".9"), D(10**37)), (D("2.5"), D(3))),
    case("decimal(20, 4)", "float64", (D("9007199254740.9935"), 9007199254740.9935)),
    case("decimal(6, 2)", "string", (D("1.50"), "1.50"), (D("-0.05"), "-0.05")),
    case(
        "string",
        "int8",
        (" 2", 2),
        ("+3 ", 3),
        ("-007", -7),
        ("0" * 50 + "1", 1),
        bad=["1.5", "1e3", "", "300", "1_0", "0x1", "1 2", "2\n", "٣", "9" * 50, "-"],
    ),
    case("string", "uint64", (str(2**64 - 1), 2**64 - 1), bad=["-1", str(2**64)]),
    case(
        "string",
        "float64",
        (" 1.5 ", 1.5),
        ("1e3", 1000.0),
        (".5", 0.5),
        ("5.", 5.0),
        ("NaN", NAN),
        ("-Infinity", -INF),
        ("inf", INF),
        ("1e-999", 0.0),
        bad=["1e999", "1,5", "1d", "", "0x1p3", "."],
    ),
    case(
        "string",
        "decimal(5, 2)",
        (" 1.005", D("1.01")),
        ("1.0049", D("1.00")),
        ("1e2", D(100)),
        ("125e-3", D("0.13")),
        ("-.5", D("-0.5")),
        bad=["999.995", "NaN", "", "1e40", "$1"],
    ),
    case(
        "string",
        "boolean",
        ("TRUE", True),
        ("t", True),
        (" Yes", True),
        ("1", True),
        ("False", False),
        ("F", False),
        ("nO", False),
        ("0", False),
        bad=["y", "on", "2", ""],
    ),
    case("string", "enum(a, b)", ("a", "a"), bad=["A", "c"]),
    case(
        "string",
        "date",
        ("2024-02-29", date(2024, 2, 29)),
        (" 0001-01-01 ", date(1, 1, 1)),
        ("2000-02-29T10:00", date(2000, 2, 29)),
        ("2024-01-01T23:30:00-02:00", date(2024, 1, 2)),
        bad=[
            "2023-02-30",
            "1900-02-29",
            "01/02/2024",
            "24-01-02",
            "2024-1-2",
            "24-01-  02",
            "2024- 1-02",
            "+024-01-02",
            "\t024-01-02",
            "0000-01-01",
            "2024",
            "today",
            "2024-01-02x",
        ],
    ),
    case(
        "string",
        "date",
        ("01/02/2024", date(2024, 2, 1)),
        ("1/2/2024", date(2024, 2, 1)),
        bad=["30/02/2023", "2024-02-01", "01/02/24"],
        format="%d/%m/%Y",
    ),
    case(
        "string",
        "date",
        ("5 MAR 69", date(2069, 3, 5)),
        ("05 dec 70", date(1970, 12, 5)),
        bad=["5 Mrz 69"],
        format="%d %b %y",
    ),
    case("string", "date", ("20240102", date(2024, 1, 2)), bad=["2024112"], format="%Y%m%d"),
    case(
        "string",
        "timestamp(us)",
        ("March 5, 2024 12:07 AM", datetime(2024, 3, 5, 0, 7)),
        ("may 15, 2024 1:07 pm", datetime(2024, 5, 15, 13, 7)),
        format="%B %d, %Y %I:%M %p",
    ),
    case(
        "string",
        PARIS,
        ("02.01.2024 03:04:05.25+0100", utc(2024, 1, 2, 2, 4, 5, 250000)),
        bad=["02.01.2024 03:04:60.0+0100"],
        format="%d.%m.%Y %T.%f%z",
    ),
    case(
        "string",
        "timestamp(us)",
        ("2024-01-02", datetime(2024, 1, 2)),
        ("2024-01-02 03:04", datetime(2024, 1, 2, 3, 4)),
        ("1969-01-02T03:04:05.9999999", datetime(1969, 1, 2, 3, 4, 5, 999999)),
        ("2024-01-02T03:04:05+05:30", datetime(2024, 1, 1, 21, 34, 5)),
        ("2024-01-02T03:04-0130", datetime(2024, 1, 2, 4, 34)),
        ("2024-01-02 03:04:05.5 -01", datetime(2024, 1, 2, 4, 4, 5, 500000)),
        bad=["2024-01-02T24:00:00", "2024-01-02T23:59:60", "2023-02-30T00:00:00", "2024-01-02T03"],
    ),
    case(
        "string",
        "timestamp(ns)",
        ("2024-01-02T03:04:05.000006", datetime(2024, 1, 2, 3, 4, 5, 6)),
        bad=["9999-01-01"],
    ),
    case(
        "string",
        PARIS,
        ("2024-07-01T12:00:00", utc(2024, 7, 1, 10)),
        ("2024-07-01T12:00:00Z", utc(2024, 7, 1, 12)),
        ("2024-10-27T02:30:00+01:00", utc(2024, 10, 27, 1, 30)),
        ("2024-10-27T03:00", utc(2024, 10, 27, 2)),
        ("2024-03-31T01:59", utc(2024, 3, 31, 0, 59)),
        ("2024-04-01T02:30", utc(2024, 4, 1, 0, 30)),
        bad=["2024-03-31T02:30:00", "2024-10-27T02:30:00"],
    ),
    case(
        "timestamp(us)",
        PARIS,
        (datetime(2024, 1, 1, 12), utc(2024, 1, 1, 11)),
        bad=[datetime(2024, 10, 27, 2, 30)],
    ),
    case(
        "timestamp(us)",
        "timestamp(s)",
        (datetime(1969, 1, 1, 0, 0, 1, 900000), datetime(1969, 1, 1, 0, 0, 1)),
    ),
    case(
        "timestamp(us)",
        "timestamp(ms)",
        (datetime(1969, 1, 1, 0, 0, 1, 1900), datetime(1969, 1, 1, 0, 0, 1, 1000)),
    ),
    case("timestamp(us)", "date", (datetime(1969, 12, 31, 23), date(1969, 12, 31))),
    case(
        "timestamp(us)",
        "string",
        (datetime(2024, 1, 2), "2024-01-02 00:00:00"),
        (datetime(2024, 1, 2, 3, 4, 5, 600000), "2024-01-02 03:04:05.600"),
        (datetime(2024, 1, 2, 3, 4, 5, 60), "2024-01-02 03:04:05.000060"),
    ),
    case("timestamp(us, UTC)", "timestamp(us)", (utc(2024, 10, 27, 0, 30), datetime(2024, 10, 27, 0, 30))),
    case("timestamp(us, UTC)", "date", (utc(2024, 1, 1, 23, 30), date(2024, 1, 1))),
    case("timestamp(us, UTC)", "string", (utc(2024, 1, 1, 23, 30), "2024-01-01 23:30:00+00:00")),
    case("date", PARIS, (date(2024, 7, 1), utc(2024, 6, 30, 22))),
    case("date", "string", (date(2024, 7, 1), "2024-07-01")),
]

TIMES = [
    case(
        "string",
        "time",
        ("03:04", time(3, 4)),
        (" 23:59:59.25", time(23, 59, 59, 250000)),
        bad=["24:00", "3:04"],
    )
]

BEYOND_RULE_TEXT = [
    # Postgres writes the same float as 1.9999999999999998e+23.
    case("float64", "string", (2e23, "2e+23")),
    case("binary", "string", ("é€😀".encode(), "é€😀"), bad=[b"\xff", b"\xc3"]),
    case("string", "binary", ("é", "é".encode())),
    case("duration(us)", "duration(ms)", (timedelta(microseconds=-1500), timedelta(milliseconds=-2))),
    case("list<string>", "list<int8>", (["1", "300", None], [1, None, None]), ([], [])),
    case("list<int64>", "list<int8>(2)", ([1, 2], [1, 2]), bad=[[1]]),
    case("list<list<float64>>", "list<list<int8>>", ([[1.5], None], [[1], None])),
    case(
        "struct<B: string, a: int64, extra: int64>",
        "struct<a: int8, b: boolean, c: date>",
        ({"B": "yes", "a": 300, "extra": 1}, {"a": None, "b": True, "c": None}),
    ),
    case(
        "list<struct<a: string>>",
        "list<struct<a: int8, b: string>>",
        ([{"a": "1"}, None], [{"a": 1, "b": None}, None]),
    ),
    case(
        "string",
        "list<int8>",
        ('[1, "2", 300, null, 1.5, [1]]', [1, 2, None, None, None, None]),
        (" []", []),
        bad=["[1,", '{"a": 1}', "1", "", "[1] x", "['1']"],
    ),
    case(
        "string",
        "list<string>",
        (r'["a,\"]", "\u00e9", "null", ""]', ['a,"]', "é", "null", ""]),
        ('\n[1.50, {"a": [1e2]}, true]\t', ["1.50", '{"a": [1e2]}', "true"]),
        (f'["{"x" * 50_000}"]', ["x" * 50_000]),
        bad=["[" * 17, "[1 2]", "[1][2]"],
    ),
    case(
        "string",
        "struct<id: decimal(22, 2), tags: list<string>, at: struct<on: date>>",
        (
            '{"ID": 12345678901234567890.12, "x": {"id": 1}, "tags": ["a"], "at": {"on": "2024-01-02"}}',
            {"id": D("12345678901234567890.12"), "tags": ["a"], "at": {"on": date(2024, 1, 2)}},
        ),
        ('{"at": null}', {"id": None, "tags": None, "at": None}),
        bad=["[]", '{"id": }', "nope", '{"ID": 1, "Id": 2}', '{"id": 1, "id": 2}'],
    ),
]
