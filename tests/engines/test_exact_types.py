"""Values are held to a contract's exact types and text formats, alike on every engine."""

from datetime import datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest

from lineagekit.quality import enforce_contract, expect
from tests.support.contracts import odcs, problems, short

NAN, INFINITY = float("nan"), float("inf")


def decimals(*texts):
    return pl.Series([Decimal(text) for text in texts], dtype=pl.Decimal(38, 4))


def physical(logical, type_):
    return odcs(f"name: a, logicalType: {logical}, physicalType: '{type_}'")


def typed(type_):
    return short(f"name: a, type: '{type_}'")


def judged(engine, contract, values):
    data, table = engine.load(pl.DataFrame({"a": pl.Series(values).extend_constant(None, 1)}))
    return enforce_contract(contract, data, "warn", table=table)


NOON = datetime(1960, 1, 1, 12)
CASES = {
    "int8": (typed("int8"), [-128, 127], [-129, 128]),
    "uint32": (typed("uint32"), [0, 2**32 - 1], [-1, 2**32]),
    "uint64": (typed("uint64"), [0, 2**63 - 1], [-1]),
    "int64 of decimals": (
        typed("int64"),
        *(pl.Series([Decimal(n)], dtype=pl.Decimal(38, 0)) for n in (2**63 - 1, 2**63)),
    ),
    "u8": (odcs("name: a, logicalType: integer, logicalTypeOptions: {format: u8}"), [255], [256, -1]),
    "float32": (typed("float32"), [0.1, 3.4e38, NAN, -INFINITY], [3.5e38, -1e300]),
    "decimal": (typed("decimal(6, 2)"), decimals("9999.99", "-0.1"), decimals("10000", "-10000", "-1.001")),
    "decimal of 38 digits": (typed("decimal(38, 2)"), decimals("1e33"), decimals("0.001")),
    "decimal with no scale": (typed("decimal(3)"), decimals("999"), decimals("0.5", "1000")),
    "decimal of floats": (
        physical("number", "numeric(6, 2)"),
        [9999.99, 0.07, 0.0, -1.1],
        [10000.0, 1.005, 1e-9, 1e308, NAN, INFINITY],
    ),
    "decimal of integers": (physical("integer", "NUMBER(3)"), [999, -999], [1000]),
    "smallint": (physical("integer", "smallint"), [32767], [32768]),
    "smallint of floats": (physical("number", "smallint"), [-32768.0], [32768.0, 0.5]),
    "decimal of text": (
        physical("string", "decimal(22, 2)"),
        ["99999999999999999999.99", " -001.500 ", "1.5e2", ".5"],
        ["100000000000000000000", "1.001", "1e-3", "1e30", "abc", "", "."],
    ),
    "integer of text": (physical("string", "smallint"), ["32767", "-32768"], ["32768", "1.5", "9" * 50, "x"]),
    "length": (typed("string(2)"), ["", "é😀"], ["abc"]),
    "varchar": (physical("string", "varchar(5)"), ["abcde"], ["abcdef"]),
    "char": (physical("string", "char(2)"), ["a", "ab"], ["abc"]),
    "length of integers": (odcs("name: a, physicalType: varchar(2)"), [99], [100]),
    "enum": (typed("enum(red, blue)"), ["red"], ["Red", ""]),
    "milliseconds": (
        physical("timestamp", "timestamp(3)"),
        [NOON + timedelta(milliseconds=1)],
        [NOON + timedelta(microseconds=1)],
    ),
    "seconds of text": (typed("timestamp(s)"), ["2024-01-01 10:00:00.0"], ["2024-01-01 10:00:00.5", "soon"]),
    "duration": (typed("duration(s)"), [timedelta(days=1)], [timedelta(milliseconds=1)]),
}


@pytest.mark.parametrize(("contract", "inside", "outside"), CASES.values(), ids=CASES)
def test_a_value_outside_the_exact_type_fails(engine, contract, inside, outside):
    report = judged(engine, contract, inside)
    assert (problems(report), report.not_run) == ({}, {})
    both = pl.concat([pl.Series(inside), pl.Series(outside)])
    assert problems(judged(engine, contract, both)) == {"schema(a)": len(outside)}


@pytest.mark.parametrize(
    "contract",
    [typed("list<int8>"), short("name: a, items: int8"), physical("array", "ARRAY<BYTE>")],
    ids=["type", "items", "physical"],
)
def test_inside_a_list(engine, contract):
    assert problems(judged(engine, contract, [[1, None], [1, 200, 300], []])) == {"schema(a[])": 1}


def test_inside_structs_and_bytes(engine):
    if engine.name == "postgres":
        pytest.skip("a path does not go into Postgres' composite types")
    contract = typed("struct<codes: list<string(2)>, key: binary(2), lost: int8>")
    rows = [{"codes": ["ab"], "key": b"abc"}, {"codes": ["abc"], "key": b"ab"}]
    assert problems(judged(engine, contract, rows)) == {
        "schema(a)": "FAIL",
        "schema(a.codes[])": 1,
        "schema(a.key)": 1,
    }


FORMATS = {
    "uuid": (["123e4567-E89B-12d3-a456-426614174000"], ["twelve", "123e4567-e89b-12d3-a456-426614174000\n"]),
    "email": (["a.b+c@d-e.org", "zoë@bücher.de", '"a b"@c'], ["a", "a@", "a b@c.de", "a..b@c.de", "a@b@c"]),
    "ipv4": (["0.0.0.0", "255.255.255.255"], ["256.1.1.1", "1.1.1", "01.1.1.1"]),
    "ipv6": (
        ["::", "::1", "1::", "1:2:3:4:5:6:7:8", "::ffff:1.2.3.4", "1:2:3:4:5:6:7::", "::2:3:4:5:6:7:8"],
        ["1::2::3", "1:2:3:4:5:6:7", "1:2:3:4::5:6:7:8", "12345::", ":::"],
    ),
    "uri": (["https://example.com/a%20b?c=[d]#e", "urn:a:b"], ["example.com", "http://a b", "a:%zz"]),
    "hostname": (["a", "a-b.example.com"], ["-a.com", "a..b", "a_b", "a" * 64, "a." * 127 + "a"]),
    "byte": (["", "YQ==", "YWJj" * 5000], ["YQ", "Y Q=="]),
    "date": (["2024-02-29"], ["2023-02-29", "2024-01-01T10:00"]),
    "date-time": (["2024-01-31T10:00:00.5+05:30"], ["2024-01-31"]),
}


@pytest.mark.parametrize(("name", "values"), FORMATS.items(), ids=FORMATS)
def test_text_formats(engine, name, values):
    good, bad = values
    contract = odcs(f"name: a, logicalType: string, logicalTypeOptions: {{format: {name}}}")
    report = judged(engine, contract, good)
    assert (problems(report), report.not_run) == ({}, {})
    assert problems(judged(engine, contract, good + bad)) == {"format(a)": len(bad)}


def test_a_check_can_ask_for_an_exact_type(engine):
    data, table = engine.load(pl.DataFrame({"a": [1, 300, None]}))
    [result] = (
        expect(data, table).checks([{"kind": "parses_as", "column": "a", "fits": "int8"}]).evaluate().results
    )
    assert (result.fails_count, result.null_count, result.expected) == (1, 1, "a valid int8")
