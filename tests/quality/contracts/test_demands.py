"""Whatever a contract demands is checked or listed as not run, and no valid contract is refused for it."""

import json
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from lineagekit.quality import ContractViolationError, diff_contracts, enforce_contract, expect, load_contract
from tests.support.contracts import odcs, problems, short

NOW = datetime(2025, 1, 10, tzinfo=UTC)


def judged(contract, *values):
    return enforce_contract(contract, pl.DataFrame({"a": list(values)}), "warn", now=NOW)


def query(text):
    return f"quality: [{{type: sql, mustBe: 0, query: {json.dumps(text)}}}]"


@pytest.mark.parametrize(
    ("element", "value", "name"),
    [
        ("logicalType: string, logicalTypeOptions: {format: password}", "x", "format(a)"),
        ("logicalType: string, logicalTypeOptions: {contentEncoding: gzip}", "x", "contentEncoding(a)"),
        ("logicalType: object, logicalTypeOptions: {maxProperties: 0}", {"b": 1}, "maxProperties(a)"),
        ("properties: [{name: b, primaryKey: true}]", {"b": 1}, "primaryKey(a.b)"),
        ("items: {relationships: [{to: u.id}]}", [1], "relationships(a[])"),
        ("items: {properties: [{name: b, unique: true}]}", [{"b": 1}], "custom(a)"),
        ("physicalType: json, properties: [{name: b, logicalType: integer}]", "{}", "exact_type(a)"),
        ("physicalType: int", True, "exact_type(a)"),
        ("relationships: [{to: schema/u/properties/s/properties/id}]", 1, "custom(a)"),
        ("quality: [{metric: nullValues, mustBe: 0, arguments: {where: b > 0}}]", 1, "arguments(a)"),
        ("quality: [{metric: nullValues, mustBe: 0, unit: cells}]", 1, "custom(a)"),
        ("quality: [{metric: nullValues, mustBe: none}]", 1, "custom(a)"),
        ("quality: [{metric: invalidValues, mustBe: 0}]", 1, "custom(a)"),
        ("quality: [{metric: invalidValues, mustBe: 0, arguments: {validValues: [[1]]}}]", 1, "custom(a)"),
        ("quality: [{type: library, description: Few are odd}]", 1, "custom(a)"),
        ("quality: [{type: sql, query: SELECT 1}]", 1, "custom(a)"),
        ("logicalTypeOptions: {pattern: '[^]'}", "x", "custom(a)"),
        (query("SELECT APPROXIMATE PERCENTILE_DISC(0.5) WITHIN GROUP (ORDER BY a) FROM t"), 1, "custom(a)"),
        (query("DECLARE @n INT = 1; SELECT @n"), 1, "custom(a)"),
        (query("SELECT 0; DROP TABLE t"), 1, "custom(a)"),
        (query("SELECT a FROM t FOR UPDATE"), 1, "custom(a)"),
    ],
)
def test_what_cannot_be_run_is_listed(element, value, name):
    report = judged(odcs(f"name: a, {element}"), value)
    assert (problems(report), list(report.not_run)) == ({}, [name])


@pytest.mark.parametrize(
    ("latency", "age"),
    [
        ("value: 250ms", timedelta(milliseconds=250)),
        ("value: 250, unit: ms", timedelta(milliseconds=250)),
        ("value: 4h, unit: hours", timedelta(hours=4)),
        ("value: 2 months", timedelta(days=60)),
        ("value: P1Y", timedelta(days=365)),
    ],
)
def test_a_latency_that_is_a_duration_is_run(latency, age):
    contract = odcs("name: a", rest=f"slaProperties: [{{property: latency, element: t.a, {latency}}}]")
    assert judged(contract, NOW - age).ok
    assert problems(judged(contract, NOW - age - timedelta(milliseconds=1))) == {"freshness(a)": "FAIL"}


@pytest.mark.parametrize(
    ("promise", "name"),
    [
        *(
            (f"property: latency, {value}", "freshness")
            for value in ("value: real time", "value: 4", "value: null", "value: 2, unit: business days")
        ),
        ("property: retention, value: 3, unit: y, element: t.a", "sla(retention)"),
    ],
)
def test_any_other_level_of_service_is_listed(promise, name):
    report = judged(odcs("name: a", rest=f"slaProperties: [{{{promise}}}]"), 1)
    assert (report.ok, list(report.not_run)) == (True, [name])


def test_odcs_rules_may_share_a_name():
    rule = "quality: [{name: filled, metric: nullValues, mustBe: 0}]"
    contract = odcs(f"name: a, {rule}", f"name: b, {rule}")
    assert problems(enforce_contract(contract, [{"a": 1, "b": None}], "warn")) == {"filled #2": 1}


def test_a_zone_may_be_an_offset_of_whole_hours():
    options = "{defaultTimezone: '+09:00', maximum: '2025-01-01T08:00:00'}"
    contract = odcs(f"name: a, logicalType: timestamp, logicalTypeOptions: {options}")
    assert problems(judged(contract, "2024-12-31T23:00:00Z", "2024-12-31T23:00:01Z")) == {"range(a)": 1}


@pytest.mark.parametrize(
    ("type_", "servers", "value", "fits"),
    [
        ("INTEGER", [], 2**31, True),
        ("INTEGER", ["postgres"], 2**31, False),
        ("int8", [], 1000, True),
        ("int8", ["clickhouse"], 1000, False),
        ("smallint", [], 2**15, False),
        ("INTEGER", ["snowflake"], 2**31, True),
        ("INTEGER", ["postgres", "bigquery"], 2**31, True),
        ("int8", ["postgresql"], 2**31, True),
        ("TINYINT", ["sqlserver"], 255, True),
        ("TINYINT", ["sqlserver"], -1, False),
    ],
)
def test_a_physical_type_means_what_the_contracts_servers_mean(type_, servers, value, fits):
    contract = odcs(f"name: a, logicalType: integer, physicalType: {type_}")
    contract["servers"] = [{"server": name, "type": name} for name in servers]
    assert judged(contract, value).ok == fits


@pytest.mark.parametrize(
    ("logical", "physical", "good", "bad"),
    [
        ("integer", "uint8", [0, 255], [300, -1]),
        ("integer", "Nullable(UInt32)", [2**32 - 1], [-1]),
        ("integer", "UTINYINT", [255], [-1]),
        ("integer", "tinyint", [-128, 255], [-129, 256]),
        ("integer", "mediumint", [-(2**23), 2**23 - 1], [2**23]),
        ("integer", "mediumint unsigned", [2**24 - 1], [2**24, -1]),
        ("number", "smallmoney", [214748.3647], [214748.3648, 1e9, 0.00001]),
        ("string", "uuid", ["123e4567-e89b-12d3-a456-426614174000"], ["abc"]),
        ("string", "FixedString(2)", ["ab"], ["abc"]),
        ("array", "array<uint8>", [[255]], [[256]]),
        ("array", "array<int8>", [[1000]], []),
        ("number", "float", [1e300], []),
        ("boolean", "tinyint(1)", [True], []),
        *(("string", plain, ["abc"], []) for plain in ("text", "string", "varchar", "varchar(max)")),
    ],
)
def test_a_physical_type_is_checked_with_no_server(logical, physical, good, bad):
    contract = odcs(f"name: a, logicalType: {logical}, physicalType: '{physical}'")
    report = judged(contract, *good)
    assert (problems(report), report.not_run) == ({}, {})
    for value in bad:
        assert set(problems(judged(contract, value)).values()) == {1}


@pytest.mark.parametrize(
    ("physical", "value"),
    [
        ("geography", "x"),
        ("my_domain", "x"),
        ("tinytext", "x"),
        ("money", 1.5),
        ("array<uuid>", ["x"]),
        ("array<tinyint>", [300]),
        ("bit(8)", True),
    ],
)
def test_a_physical_type_with_unknown_limits_is_listed(physical, value):
    report = judged(odcs(f"name: a, physicalType: '{physical}'"), value)
    assert (problems(report), list(report.not_run)) == ({}, ["physicalType(a)"])


def test_the_values_of_a_map_are_held_to_their_type():
    report = judged(short("name: a, type: 'map<string, int8>'"), [{"key": "k", "value": 300}])
    assert problems(report) == {"schema(a[].value)": 1}


def test_a_contract_of_which_nothing_can_be_run_is_not_met():
    with pytest.raises(ContractViolationError, match="Nothing was checked"):
        enforce_contract(odcs(table=query("CALL audit()")), [{"a": 1}])


def test_a_csv_file_is_held_to_exact_types_and_formats_with_samples(cli, project):
    contract = odcs(
        "name: total, logicalType: number, physicalType: 'decimal(6, 2)'",
        "name: zip, physicalType: char(2)",
        "name: key, logicalType: string, logicalTypeOptions: {format: ipv4}",
    )
    root = project(
        {
            "lineagekit.toml": 'contracts = "t.json"\n[datasets.t]\nuri = "t.csv"',
            "t.json": json.dumps(contract),
            "t.csv": "total;zip;key\n1.234,50;10;1.1.1.1\n10.000,00;100;x\n1,00000000000000000001;1;\n",
        }
    )
    saved = root / "saved.json"
    saved.write_text(cli("extract", root, "--format", "json").out)
    for arguments in ([root], [saved, "--data", root]):
        failures = json.loads(cli("check", *arguments, "--format", "json").out)["failures"]
        assert {failure["result"]["name"]: failure["samples"] for failure in failures} == {
            "schema(total)": [{"total": 1.0}, {"total": 10000.0}],
            "schema(zip)": [{"zip": "100"}],
            "format(key)": [{"key": "x"}],
        }


def test_a_document_that_was_saved_without_these_demands_shows_no_change(cli, project):
    contract = odcs(
        "name: a, logicalType: string, logicalTypeOptions: {format: uuid}",
        "name: b, logicalType: integer, physicalType: INT",
        rest="servers: [{server: s, type: snowflake}], slaProperties: [{property: retention, value: 1y}]",
    )
    root = project({"lineagekit.toml": 'contracts = "t.json"', "t.json": json.dumps(contract)})
    document = json.loads(cli("extract", root, "--format", "json").out)
    [dataset] = document["datasets"]
    assert (dataset["rules"], load_contract(contract).terms.rules) == ([], ())
    del dataset["contract"]["schema_rules"], dataset["contract"]["fields"][1]["server_type"]
    (root / "old.json").write_text(json.dumps(document))
    assert json.loads(cli("diff", root / "old.json", root, "--format", "json").out)["verdict"] == "unchanged"


def test_a_changed_format_is_a_changed_guarantee():
    plain, uuid, email = (
        odcs(f"name: a, logicalType: string{options}")
        for options in ("", *(f", logicalTypeOptions: {{format: {name}}}" for name in ("uuid", "email")))
    )

    def broken(old, new):
        return [(change.breaks_readers, change.breaks_writers) for change in diff_contracts(old, new).changes]

    assert (broken(plain, uuid), broken(uuid, plain)) == ([(False, True)], [(True, False)])
    assert (broken(uuid, email), broken(uuid, uuid)) == ([(True, True)], [])


def test_checks_of_which_none_can_run_are_no_pass():
    report = expect(pl.DataFrame({"a": [1]})).foreign_key(["a"], dataset="absent").evaluate()
    assert not report.ok and list(report.not_run) == ["foreign_key(a)"]
