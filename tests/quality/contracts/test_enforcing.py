import asyncio
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import polars as pl
import pytest

from lineagekit import LineageError
from lineagekit.quality.contracts import (
    ContractViolationError,
    contract_task,
    enforce_contract,
    load_contract,
)
from tests.support.contracts import HEADER, odcs, problems, short, values

NOW = datetime(2025, 1, 10, tzinfo=UTC)


def judged(contract, data, **options):
    rows = [{"a": value} for value in data] if isinstance(data, tuple) else data
    return enforce_contract(contract, rows, "warn", now=NOW, **options)


@pytest.mark.parametrize(
    ("type_", "good", "bad"),
    [
        ("string", ["x", ""], [(1,), ("x", 1)]),
        ("integer", [1, None], [(True,), (1, True), (1.5,), ("1",), (1, "2")]),
        ("float", [1.5, 2], [("1.5",), (True,), (1,)]),
        ("number", [1, Decimal("2.5")], [("1",), (False,)]),
        ("boolean", [True], [(1,), ("true",)]),
        ("timestamp", [datetime(2025, 1, 1)], [("yesterday",), (5,)]),
        ("timestamp", ["2025-01-01T10:00:00Z", "2025-01-01 10:00"], [("2025-01-01T25:00",)]),
        ("date", [date(2025, 1, 1)], [(datetime(2025, 1, 1, 5),)]),
        ("date", ["2025-01-01"], [("2023-02-30",), ("01/02/2024",)]),
        ("object", [{"k": 1}], [([1],), ("{}",)]),
        ("array", [[1], []], [({"k": 1},)]),
        ("any", [1, "x"], []),
    ],
)
def test_types(type_, good, bad):
    contract = short(f"name: a, type: {type_}")
    assert problems(judged(contract, tuple(good))) == {}
    assert [list(problems(judged(contract, column))) for column in bad] == [["schema(a)"]] * len(bad)


@pytest.mark.parametrize(
    ("contract", "data", "expected"),
    [
        (short("name: a, required: true"), (1, None), {"not_null(a)": 1}),
        (short("name: a, required: true, nullable: true"), (1, None), {}),
        (short("name: a, nullable: false"), (1, None), {"not_null(a)": 1}),
        (short("name: b, required: true, nullable: true"), (1,), {"schema(b)": "FAIL"}),
        (short("name: b, nullable: false"), (1,), {}),
        (short("name: b", rest="strict: true"), (1,), {"no_extra_columns": "FAIL"}),
        (short("name: A, required: true", rest="strict: true"), (1,), {}),
        (short("name: a, type: integer, required: true"), [], {}),
        (short(rest="volume_bounds: {min_rows: 1}"), [], {"min_rows": "FAIL"}),
        (short(rest="volume_bounds: {min_rows: 2, max_rows: 2}"), (1, 2), {}),
        (short(rest="volume_bounds: {max_rows: 2000}"), tuple(range(2001)), {"max_rows": "FAIL"}),
        (short("name: a, type: integer, max: 1999"), tuple(range(2001)), {"range(a)": 1}),
        (short("name: a, type: integer, min: 2"), (1, "n/a", 3), {"schema(a)": 1, "range(a)": 1}),
        (
            short("name: a, type: date, format: dd/MM/yyyy, min: 02/01/2025"),
            ("01/01/2025", "01/02/2025", "2025-03-01"),
            {"schema(a)": 1, "range(a)": 1},
        ),
        (short("name: a, fields: {b: integer}"), ({"b": "x"},), {"schema(a)": "FAIL"}),
        (short("name: a, fields: {c: {type: integer, min: 1}}"), ({"b": 1},), {}),
        (
            short("name: a, fields: {b: {required: true}}"),
            ({"b": 1}, {"b": None}, None),
            {"not_null(a.b)": 1},
        ),
        (short("name: a, items: {type: integer, min: 0}"), ([1], [2, -1], None), {"range(a[])": 1}),
    ],
)
def test_short_form(contract, data, expected):
    assert problems(judged(contract, data)) == expected


def option(text, type_="integer"):
    return f"logicalType: {type_}, logicalTypeOptions: {{{text}}}"


def metric(name, rest):
    return f"quality: [{{metric: {name}, {rest}}}]"


TWO_NULLS = (None, None, 1, 2, 3, 4, 5, 6)


@pytest.mark.parametrize(
    ("element", "data", "fails"),
    [
        ("required: false", (1, 1, None), None),
        ("required: true", (1, None), 1),
        ("unique: true", (1, 1, 2, None, None), 2),
        ("primaryKey: true", (1, None), 1),
        (option("minimum: 1, maximum: 2"), (0, 1, 2, 3), 2),
        (option("exclusiveMinimum: 1, exclusiveMaximum: 3"), (1, 2, 3), 2),
        (option("minimum: 1, exclusiveMinimum: true, maximum: 3, exclusiveMaximum: false"), (1, 2, 3), 1),
        (option("multipleOf: 0.01", "number"), (0.07, 0.075), 1),
        (option("minLength: 2, maxLength: 3", "string"), ("é", "éé", "abcd"), 2),
        (option("pattern: '^A[0-9]$'", "string"), ("A1", "a1"), 1),
        (option("minItems: 1, maxItems: 2", "array"), ([], [1], [1, 2, 3]), 2),
        (option("uniqueItems: true", "array"), ([1, 2], [1, 1]), 1),
        ("items: {logicalType: integer, unique: true}", ([1, 2], [1, 1]), 1),
        (option("required: [b]", "object"), ({"b": 1}, {"c": 1}), 1),
        (option("exclusiveMinimum: '2025-01-01'", "date"), (date(2025, 1, 1), date(2025, 1, 2)), 1),
        (
            option(
                "minimum: '2025-01-01 09:00:00', timezone: true, defaultTimezone: Asia/Tokyo", "timestamp"
            ),
            ("2025-01-01 08:59:59", "2025-01-01 09:00:00", "2025-01-01T00:00:00Z"),
            1,
        ),
        (metric("nullValues", "mustBe: 0"), TWO_NULLS, 2),
        ("quality: [{rule: nullCheck}]", TWO_NULLS, 2),
        (
            metric("missingValues", "arguments: {missingValues: [null, '', N/A]}, mustBe: 0"),
            ("x", "", "N/A", None),
            3,
        ),
        (metric("invalidValues", "arguments: {validValues: [x]}, mustBe: 0"), ("x", "X", None), 1),
        (metric("invalidValues", "arguments: {pattern: ^x}, mustBe: 0"), ("xy", "yx"), 1),
        ("quality: [{rule: validValues, validValues: [x]}]", ("x", "y"), 1),
        ("enum: [{value: x, label: Ex}]", ("x", "y"), 1),
        (metric("duplicateValues", "mustBe: 0"), (1, 1, 2), 2),
        ("quality: [{rule: duplicateCount, mustBeLessThan: 3}]", (1, 1, 2), None),
        ("quality: [{type: sql, query: 'SELECT MAX({property}) FROM {object}', mustBe: 2}]", (1, 2), None),
        ("quality: [{type: sql, query: 'SELECT COUNT(*) FROM t WHERE a > 1', mustBe: 0}]", (1, 2), "FAIL"),
        ("quality: [{type: custom, engine: lineagekit, implementation: {kind: range, min: 2}}]", (1, 2), 1),
        (
            "quality: [{type: custom, engine: lineagekit, implementation: '{kind: expr, expr: a > 1}'}]",
            (1, 2),
            1,
        ),
    ],
)
def test_odcs_property(element, data, fails):
    assert list(problems(judged(odcs(f"name: a, {element}"), data)).values()) == ([fails] if fails else [])


@pytest.mark.parametrize(
    ("operator", "passing", "failing"),
    [
        ("mustBe", 2, 1),
        ("mustNotBe", 1, 2),
        ("mustBeGreaterThan", 1, 2),
        ("mustBeGreaterOrEqualTo", 2, 3),
        ("mustBeLessThan", 3, 2),
        ("mustBeLessOrEqualTo", 2, 1),
        ("mustBeBetween", [1, 3], [2, 3]),
        ("mustNotBeBetween", [2, 3], [1, 3]),
        ("unit: percent, mustBeLessOrEqualTo", 25, 24.9),
        ("unit: percent, mustBeLessThan", 25.1, 25),
    ],
)
def test_odcs_operators(operator, passing, failing):
    contracts = [odcs(f"name: a, {metric('nullValues', f'{operator}: {n}')}") for n in (passing, failing)]
    assert [judged(contract, TWO_NULLS).ok for contract in contracts] == [True, False]
    if "unit" not in operator:
        contracts = [
            odcs("name: a", table=metric("rowCount", f"{operator}: {n}")) for n in (passing, failing)
        ]
        assert [judged(contract, (1, 2)).ok for contract in contracts] == [True, False]


def test_a_value_on_an_end_of_between_gets_a_warning():
    [result] = judged(odcs(table=metric("rowCount", "mustBeBetween: [2, 5]")), (1, 2)).results
    assert (result.status, "an end of the range" in result.message) == ("FAIL", True)


@pytest.mark.parametrize(
    "contract",
    [
        odcs(
            "name: a, primaryKey: true, primaryKeyPosition: 2",
            "name: b, primaryKey: true, primaryKeyPosition: 1",
        ),
        odcs(
            "name: a",
            "name: b",
            table=metric("duplicateValues", "arguments: {properties: [b, a]}, mustBe: 0"),
        ),
    ],
)
def test_a_key_is_unique_together(contract):
    assert problems(judged(contract, pl.DataFrame({"a": [1, 1, 2, 2], "b": [1, 2, 1, 1]}))) == {
        "unique(b, a)": 2
    }


def test_every_odcs_property_must_exist():
    assert problems(judged(odcs("name: a", "name: b"), (1,))) == {"schema(b)": "FAIL"}


@pytest.mark.parametrize(
    ("written", "severity"),
    [("info", "warn"), ("Warning", "warn"), ("warn", "warn"), ("P1", "fail"), ("~", "fail")],
)
def test_odcs_severity_and_notes_reach_the_result(written, severity):
    notes = "dimension: completeness, businessImpact: high, schedule: '0 * * * *', scheduler: cron"
    contract = odcs(f"name: a, {metric('nullValues', f'mustBe: 0, severity: {written}, {notes}')}")
    result = judged(contract, (None, 1)).results[-1]
    assert (result.severity, result.details) == (severity, values(notes))


def test_what_is_not_run_is_listed():
    entries = [
        "{type: text, name: prose, description: Looks right.}",
        "{type: custom, name: foreign, engine: soda, implementation: 'x < 1'}",
        "{rule: houseRule, name: open, mustBe: 1}",
    ]
    promise = "slaProperties: [{property: latency, value: 1, unit: d, element: other.a}]"
    contract = odcs(f"name: a, relationships: [{{to: u.id}}], quality: [{', '.join(entries)}]", rest=promise)
    report = judged(contract, (1,))
    assert report.ok
    assert sorted(report.not_run) == ["custom", "foreign", "foreign_key(a)", "open", "prose"]
    assert judged(short("name: b, min: 1"), (1,)).not_run == {
        "range(b)": "The optional column `b` is not in the data."
    }


@pytest.mark.parametrize(
    "contract",
    [
        short("name: a, type: timestamp", rest="freshness: {column: a, max_age: 2d}"),
        odcs("name: a", rest="slaProperties: [{property: latency, value: 2, unit: d, element: t.a}]"),
        odcs("name: a", rest="slaProperties: [{property: ly, value: 48, unit: h}], slaDefaultElement: t.a"),
        odcs(
            "name: x, physicalName: a", rest="slaProperties: [{property: freshness, value: P2D, element: x}]"
        ),
    ],
)
def test_freshness_uses_the_column_before_produced_at(contract):
    assert judged(contract, (NOW - timedelta(days=2),), produced_at=NOW - timedelta(days=9)).ok
    assert problems(judged(contract, (NOW - timedelta(days=3),), produced_at=NOW)) == {"freshness(a)": "FAIL"}


@pytest.mark.parametrize(
    ("produced_at", "expected"),
    [
        (NOW, {}),
        ("2025-01-09T12:00:00", {}),
        (datetime(2025, 1, 1), {"freshness": "FAIL"}),
        (None, {"freshness": "ERROR"}),
    ],
)
def test_freshness_with_no_column(produced_at, expected):
    assert problems(judged(short(rest="freshness: 1d"), (1,), produced_at=produced_at)) == expected


@pytest.mark.parametrize("target", ["users.id", "users_v1.user_id", "/schema/u/properties/u_id"])
def test_foreign_keys_run_when_both_tables_are_given(target):
    users = "name: users, id: u, physicalName: users_v1, "
    users += "properties: [{name: id, id: u_id, physicalName: user_id}]"
    orders = f"name: orders, properties: [{{name: by, relationships: [{{to: {target}}}]}}]"
    contract = {**HEADER, "domain": "d", "schema": [values(users), values(orders)]}
    rows = [{"by": 1}, {"by": 2}, {"by": None}]
    assert problems(judged(contract, {"orders": rows, "users": [{"user_id": 1}]})) == {
        "orders.foreign_key(by)": 1
    }
    assert list(judged(contract, {"orders": rows}).not_run) == ["foreign_key(by)", "users_v1.schema(user_id)"]
    with pytest.raises(LineageError, match="Did you mean `users`"):
        judged(contract, {"orders": rows, "user": []})


def test_a_composite_foreign_key_may_refer_to_its_own_table():
    link = "relationships: [{from: [t.a, t.b], to: [t.b, t.a]}]"
    data = pl.LazyFrame({"a": [1, 2, 3], "b": [2, 1, 1]})
    assert problems(judged(odcs("name: a", "name: b", table=link), data)) == {"foreign_key(a, b)": 1}


ORDERS = short(
    "name: id, type: integer, required: true, unique: true",
    "name: zip, type: string, pattern: '^[0-9]{3}$'",
    "name: total, type: float, min: 0",
    "name: day, type: date",
)
FAULTS = {"unique(id)": 2, "range(total)": 1}


@pytest.mark.parametrize(
    "text",
    [
        "id,zip,total,day\n1,007,2,2025-01-31\n1,123,-1.5,2025-02-01\n",
        "\ufeffID;Zip;Total;Day\r\n1;007;2;31.01.2025\r\n\r\n1;123;-1,5;01.02.2025\r\n",
    ],
)
def test_a_csv_file_is_read_as_the_contract_says(project, text):
    assert problems(judged(ORDERS, project({"a.csv": text}) / "a.csv")) == FAULTS


ROWS = """SELECT * FROM (VALUES (1, '007', 2::float8, '2025-01-31'), (1, '123', -1, '31'))
AS t(id, zip, total, day)"""


def test_on_duckdb():
    import duckdb

    assert problems(judged(ORDERS, duckdb.connect().sql(ROWS))) == {**FAULTS, "schema(day)": 1}


@pytest.mark.postgres
def test_on_postgres(postgres_url):
    import psycopg

    with psycopg.connect(postgres_url) as connection:
        connection.execute(f"CREATE TEMP TABLE orders AS {ROWS}")
        assert problems(judged(ORDERS, connection, table="orders")) == {**FAULTS, "schema(day)": 1}


def test_one_exception_holds_every_failure():
    data = pl.LazyFrame({"id": [1, 1], "total": [1.0, -1.0]})
    for arguments in ((ORDERS, data), (data, load_contract(ORDERS))):
        with pytest.raises(
            ContractViolationError, match=r"(?s)`t` 1.0.0.*unique\(id\).*range\(total\)"
        ) as caught:
            enforce_contract(*arguments)
        assert problems(caught.value.report) == FAULTS


def test_contract_task_checks_what_is_returned():
    @contract_task(ORDERS)
    def orders(*ids):
        return [{"id": id_} for id_ in ids]

    @contract_task(ORDERS)
    async def later():
        return [{"id": None}]

    assert (orders.__name__, orders(1)) == ("orders", [{"id": 1}])
    with pytest.raises(ContractViolationError):
        orders(1, 1)
    with pytest.raises(ContractViolationError):
        asyncio.run(later())


def test_contract_task_logs_under_warn(caplog):
    assert contract_task(ORDERS, severity="warn")(lambda: [{"id": None}])() == [{"id": None}]
    assert [(record.levelname, "not_null(id)" in record.message) for record in caplog.records] == [
        ("WARNING", True)
    ]


def test_contract_task_refuses_mistakes_at_once():
    with pytest.raises(LineageError, match="Did you mean `warn`"):
        contract_task(ORDERS, severity="warning")
    with pytest.raises(LineageError, match="needs a contract"):
        contract_task(lambda: None)


@pytest.mark.parametrize(
    "rule",
    [
        "logicalTypeOptions: {pattern: '^(?!x)'}",
        r"quality: [{metric: invalidValues, arguments: {pattern: '(.)\1'}, mustBe: 0}]",
        "quality: [{type: sql, query: 'SELECT our_score({property}) FROM {object}', mustBe: 0}]",
        "logicalTypeOptions: {pattern: '^x*+$'}",
        "quality: [{type: sql, query: 'CALL count_bad_rows()', mustBe: 0}]",
        "quality: [{type: sql, query: 'SELECT COUNT(*) FROM {{ ref(orders) }}', mustBe: 0}]",
        "quality: [{type: sql, query: 'SELECT TOP 1 a FROM {object}', mustBe: 0}]",
    ],
)
def test_an_odcs_rule_written_for_another_tool_is_kept_and_listed_as_not_run(rule):
    written = odcs(f"name: a, logicalType: string, required: true, {rule}")
    report = judged(written, ("x", None))
    assert load_contract(written).to_odcs() == written
    assert problems(report) == {"not_null(a)": 1}
    assert [reason.split(":")[0] for reason in report.not_run.values()] == ["lineagekit cannot run it"]


@pytest.mark.parametrize(
    "rule",
    ["logicalTypeOptions: {pattern: '[a'}", "quality: [{type: sql, query: 'DROP TABLE t', mustBe: 0}]"],
)
def test_an_odcs_rule_that_no_tool_could_run_is_refused(rule):
    with pytest.raises(LineageError, match=r"properties\[0\]"):
        load_contract(odcs(f"name: a, logicalType: string, {rule}"))


def test_the_data_may_come_first():
    assert enforce_contract([{"a": 1}], short("name: a, type: integer")).results[0].status == "PASS"


def test_no_result_shows_a_value_of_a_pii_field():
    checks = (
        "checks: [{kind: expr, type: AGGREGATE, expr: MAX(a) < 5},"
        " {kind: freshness, column: born, max_age: 1d},"
        " {kind: sql, query: 'SELECT MIN(a) FROM {object}', must: {'<': 5}},"
        " {kind: expr, type: AGGREGATE, expr: MAX(n) < 5}]"
    )
    contract = short("name: a, tags: [pii]", "name: born, tags: [pii]", "name: n", rest=checks)
    report = judged(contract, [{"a": 987654, "born": date(1961, 1, 1), "n": 7}])
    assert [result.observed for result in report.results if result.status == "FAIL"] == [None, None, None, 7]
    assert "987654" not in report.to_json()
    assert "1961" not in report.to_json()


def test_nor_does_an_error_that_another_column_runs_into():
    rows = pl.LazyFrame({"a": ["secret"]}).with_columns(n=pl.col("a").cast(pl.Int64))
    report = judged(short("name: a, tags: [pii]", "name: n, min: 0"), rows)
    assert problems(report) == {"range(n)": "ERROR"}
    assert "secret" not in report.to_json()


def test_kinds_that_are_mixed_inside_records_break_the_type():
    members = "[{name: n, type: integer}, {name: s, type: string}, {name: free}]"
    contract = short(f"name: a, type: object, fields: {members}", "name: b, type: array, items: integer")
    rows = [{"a": {"n": 1, "s": "x", "free": 1}, "b": [1]}, {"a": {"n": 2, "s": "y", "free": "z"}, "b": []}]
    assert enforce_contract(contract, rows).ok
    report = enforce_contract(contract, [*rows, {"a": {"n": True, "s": 5}, "b": [True]}], "warn")
    assert problems(report) == {"schema(a)": "FAIL", "schema(b)": "FAIL"}
    assert "`a.s` is not all string: it mixes values of type int and str" in report.results[0].message


def test_a_pii_value_is_not_quoted_from_a_file_that_lacks_its_header(tmp_path):
    (tmp_path / "people.csv").write_text("Ada,Ada\nBo,Cy\n")
    with pytest.raises(LineageError, match="Columns 1 and 2") as raised:
        enforce_contract(short("name: a, tags: [pii]", "name: b"), tmp_path / "people.csv")
    assert "Ada" not in str(raised.value)


@pytest.mark.parametrize("type_", ["integer", "uint64", "number"])
def test_a_csv_file_may_hold_integers_of_over_63_bits(type_, tmp_path):
    (tmp_path / "ids.csv").write_text("a\n12345678901234567890\n12345678901234567891\n12345678901234567891\n")
    report = enforce_contract(short(f"name: a, type: {type_}, unique: true"), tmp_path / "ids.csv", "warn")
    assert problems(report) == {"unique(a)": 2}


def test_a_stand_in_is_null_in_a_csv_column_of_formatted_dates(tmp_path):
    (tmp_path / "days.csv").write_text("a,b\n01/02/2024,1\nN/A,2\n")
    contract = short("name: a, type: date, format: dd/MM/yyyy, required: true")
    assert problems(enforce_contract(contract, tmp_path / "days.csv", "warn")) == {"not_null(a)": 1}
