import datetime
import json

import pytest
import yaml

from lineagekit import LineageError
from lineagekit.model.quality.rules import Tolerance
from lineagekit.quality.contracts import diff_contracts, load_contract
from tests.support.contracts import HEADER, odcs, short

ORDERS = """\
name: orders
namespace: sales
version: 1.10
description: One row for each order.
owner: checkout
tags: [finance]
strict: yes
primary_key: [id]
schema:
  - {name: id, type: integer}
  - {name: email, type: string, required: true, pattern: '@', max_length: 80, tags: [pii]}
  - {name: hash, type: string, masks: [pii], unique: true, default: none}
  - {name: country, type: string, required: true, nullable: true, allowed: [NO, SE]}
  - {name: total, type: float, min: 0, references: prices.amount}
  - {name: tax, type: "decimal(10, 2)", references: raw.rates.tax}
  - {name: at, type: timestamp, timezone: Europe/Paris, format: dd/MM/yyyy HH:mm, min: 2024-01-01}
  - {name: extra, min: 1}
  - {name: sizes, items: int32, max_length: 3}
  - name: address
    fields: {city: {type: string, required: true}, zip: string}
freshness: {column: at, max_age: 24h}
volume_bounds: {min_rows: 1, max_rows: 10}
checks:
  - {kind: not_null, columns: [total], severity: warn, tolerance: {rel: 0.07}}
  - {kind: unique, params: {columns: [email, at]}, tolerance: {abs: 2}}
  - {kind: regex, column: hash, pattern: '^[a-f]+$', severity: quarantine}
  - {kind: expr, name: taxed, expr: tax <= total}
"""
FOREIGN = """\
apiVersion: v3.1.0
kind: DataContract
id: 42
version: 2.0.0
status: draft
x-added: {by: a newer tool, nothing: null}
description: {purpose: Sales., usage: ~}
servers: [{server: main, type: postgres, port: 5432}]
schema:
  - name: orders
    physicalName: orders_v2
    tags: []
    properties:
      - &id {name: id, logicalType: integer, examples: [1, "2", 2.5], requiredBy: finance}
      - {name: day, physicalName: order_day, logicalType: date, examples: ["2024-01-31", "1e3"]}
  - name: copies
    properties: [*id]
"""


def test_short_form(project):
    contract = load_contract(project({"orders.yaml": ORDERS}) / "orders.yaml")
    assert (contract.name, contract.namespace, contract.version) == ("orders", "sales", "1.10")
    assert (contract.description, contract.owner) == ("One row for each order.", "checkout")
    assert contract.terms.strict
    assert [(f.name, str(f.type), f.required, f.nullable) for f in contract.schema] == [
        ("id", "integer", True, False),
        ("email", "string", True, False),
        ("hash", "string", False, True),
        ("country", "string", True, True),
        ("total", "float64", False, True),
        ("tax", "decimal(10, 2)", False, True),
        ("at", "timestamp(Europe/Paris)", False, True),
        ("extra", "any", False, True),
        ("sizes", "list<int32>", False, True),
        ("address", "struct<city: string, zip: string>", False, True),
    ]
    rules = {rule.name: rule for rule in contract.terms.rules}
    assert rules["values_in(country)"].params == {"allowed": ["NO", "SE"]}
    assert rules["range(at)"].params == {"min": "2024-01-01T00:00:00+01:00"}
    assert rules["freshness(at)"].params == {"max_age": "24h", "timezone": "Europe/Paris"}
    assert (rules["not_null(total)"].severity, rules["not_null(total)"].tolerance) == (
        "warn",
        Tolerance(rel=0.07),
    )
    assert rules["unique(email, at)"].tolerance == Tolerance(abs=2)
    assert rules["regex(hash)"].severity == "quarantine"
    assert (rules["taxed"].columns, rules["taxed"].line) == (("tax", "total"), 27)


def test_the_short_form_saves_as_odcs_and_loses_nothing(tmp_path):
    contract = load_contract(ORDERS)
    contract.save(tmp_path / "orders.yaml")
    saved = load_contract(tmp_path / "orders.yaml")
    assert saved.schema == contract.schema
    assert [rule.name for rule in saved.terms.rules] == [rule.name for rule in contract.terms.rules]
    assert diff_contracts(contract, saved).changes == ()


def test_what_a_new_odcs_file_says():
    document = load_contract(ORDERS).to_odcs()
    assert {key: document[key] for key in ("kind", "id", "status", "domain", "description", "team")} == {
        "kind": "DataContract",
        "id": "sales.orders",
        "status": "active",
        "domain": "sales",
        "description": {"purpose": "One row for each order."},
        "team": {"members": [{"username": "checkout", "role": "Owner"}]},
    }
    assert document["slaProperties"] == [
        {"property": "latency", "value": 24, "unit": "h", "element": "orders.at"}
    ]
    [table] = document["schema"]
    columns = {element["name"]: element for element in table["properties"]}
    assert (columns["total"]["logicalType"], columns["total"]["logicalTypeOptions"]["format"]) == (
        "number",
        "f64",
    )
    assert "logicalType" not in columns["extra"]
    assert [entry for entry in table["quality"] if entry.get("metric") == "rowCount"] == [
        {"name": "min_rows", "metric": "rowCount", "mustBeGreaterOrEqualTo": 1},
        {"name": "max_rows", "metric": "rowCount", "mustBeLessOrEqualTo": 10},
    ]
    own = {"kind": "expr", "name": "taxed", "expr": "tax <= total"}
    assert {"type": "custom", "engine": "lineagekit", "implementation": own} in table["quality"]


@pytest.mark.parametrize("name", ["saved.yaml", "saved.json"])
def test_odcs_keeps_every_key(tmp_path, name):
    contract = load_contract(FOREIGN)
    contract.to_odcs()["schema"].clear()
    contract.save(tmp_path / name)
    expected = yaml.safe_load(FOREIGN)
    assert contract.to_odcs() == expected == yaml.safe_load((tmp_path / name).read_text())
    assert list(load_contract(tmp_path / name).to_odcs()) == list(expected)


def test_each_odcs_table_is_a_dataset_under_its_physical_name():
    contract = load_contract(FOREIGN)
    assert (contract.name, contract.description) == ("42", "Sales.")
    assert [table.dataset for table in contract.tables] == ["orders_v2", "copies"]
    assert [field.name for field in contract.table("orders").fields] == ["id", "order_day"]
    with pytest.raises(LineageError, match="several tables"):
        _ = contract.terms
    with pytest.raises(LineageError, match="Did you mean `copies`"):
        contract.table("copy")


@pytest.mark.parametrize(
    "team",
    [
        "[{username: a, role: Steward}, {username: b, role: Owner}]",
        "{members: [{username: a, role: Owner, dateOut: 2024-01-01}, {username: b, role: owner}]}",
    ],
)
def test_odcs_owner(team):
    assert load_contract(odcs(rest=f"team: {team}")).terms.owner == "b"


@pytest.mark.parametrize(
    ("element", "expected"),
    [
        *(
            (f"logicalType: {n}", n)
            for n in ("string", "integer", "number", "boolean", "date", "timestamp", "time")
        ),
        ("logicalType: object", "struct"),
        ("logicalType: array", "list"),
        ("logicalType: array, items: {logicalType: object, properties: [{name: b}]}", "list<struct<b: any>>"),
        (
            "logicalType: map, map: {key: {logicalType: string}, value: {logicalType: date}}",
            "map<string, date>",
        ),
        ("logicalType: vector, logicalTypeOptions: {dimensions: 3}", "list<number>"),
        ("logicalType: number, logicalTypeOptions: {format: f64}", "float64"),
        ("logicalType: integer, logicalTypeOptions: {format: u16}", "uint16"),
        ("logicalType: timestamp, logicalTypeOptions: {timezone: true}", "timestamp(UTC)"),
        ("logicalType: date, physicalType: TIMESTAMP_NTZ", "timestamp"),
        ("logicalType: date, physicalType: time", "time"),
        ("physicalType: int", "any"),
    ],
)
def test_odcs_types(element, expected):
    assert str(load_contract(odcs(f"name: a, {element}")).schema[0].type) == expected


@pytest.mark.parametrize("version", ["v3.0.0", "v3.0.2", "v3.1.0", "v3.2.0"])
def test_odcs_versions(version):
    assert load_contract(odcs("name: a", rest=f"apiVersion: {version}")).to_odcs()["apiVersion"] == version


@pytest.mark.parametrize(
    ("unit", "age"), [("d", "2d"), ("days", "2d"), ("hours", "2h"), ("min", "2m"), ("y", "730d")]
)
def test_units_of_latency(unit, age):
    promise = f"slaProperties: [{{property: latency, value: 2, unit: {unit}, element: t.a}}]"
    assert load_contract(odcs("name: a", rest=promise)).terms.rules[0].params == {"max_age": age}


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + ORDERS.replace("\n", "\r\n"),
        ORDERS.replace("min: 0", "min: '0'").replace("max_rows: 10", 'max_rows: "10"'),
        f"# Orders\n---\n{ORDERS}\n\n...\n",
        ORDERS.replace("strict: yes", "strict: 'True'").replace("type: integer", "type: Integer"),
    ],
)
def test_files_as_people_save_them(project, saved):
    assert load_contract(project({"a.yml": saved}) / "a.yml").to_odcs() == load_contract(ORDERS).to_odcs()


def test_a_dict_may_hold_python_values():
    field = {"name": "a", "type": "date", "min": datetime.date(2024, 1, 1)}
    freshness = {"column": "a", "max_age": datetime.timedelta(hours=2)}
    document = load_contract({"name": "t", "schema": (field,), "freshness": freshness}).to_odcs()
    rules = load_contract(json.dumps(document)).terms.rules
    assert [rule.params for rule in rules] == [{"min": "2024-01-01"}, {"max_age": "PT2H"}]


@pytest.mark.parametrize(
    ("contract", "message"),
    [
        ({"schema": []}, "`name` is missing"),
        ({"name": "t", "shema": []}, "shema: .* Did you mean `schema`"),
        ({"name": "t", "schema": ["a"]}, "must be a list of mappings"),
        (short("name: a, type: strng"), r"schema\[0\].type: .* Did you mean `string`"),
        (short("name: a, requierd: true"), "Did you mean `required`"),
        (short("name: a, required: maybe"), "must be true or false"),
        (short("name: a", "name: a"), r"schema\[1\].name: `a` is listed twice"),
        (short("name: a, type: integer, min: 2, max: 1"), r"schema\[0\].min: .* nothing could pass"),
        (short("name: a, type: date, min: 2024"), "must be a date in ISO 8601"),
        (short("name: a, type: integer, max: ten"), "must be a number"),
        (short("name: a, type: string, pattern: '(?=a)'"), r"schema\[0\].pattern"),
        (short("name: a, type: string, format: yyyy"), "`format` is for a date"),
        (short("name: a, type: date, format: QQ/yyyy"), "not a format that can be read"),
        (short("name: a, type: timestamp, timezone: Mars"), "not a time zone"),
        (short("name: a, type: string, items: string"), "`items` is for `type: array`"),
        (short("name: a, references: b"), "names no table"),
        (short("name: amount", rest="primary_key: amont"), "Did you mean `amount`"),
        (short(rest="volume_bounds: {min_row: 1}"), "Did you mean `min_rows`"),
        (short(rest="volume_bounds: {min_rows: '1,000'}"), "must be a number"),
        (short(rest="freshness: soon"), "freshness: `max_age`"),
        (short(rest="checks: [{kind: uniq}]"), r"checks\[0\]: .* Did you mean `unique`"),
        (
            short(rest="checks: [{kind: expr, name: n, expr: a}, {kind: expr, name: n, expr: b}]"),
            "called `n`",
        ),
        *(({k: v for k, v in HEADER.items() if k != key}, f"`{key}` is missing") for key in HEADER),
        (odcs(rest="apiVersion: v2.2.2"), "v3.0 to v3.2"),
        (odcs(rest="kind: DataContact"), "Did you mean `DataContract`"),
        (odcs("name: a, requried: true"), "Did you mean `required`"),
        (odcs("name: a, primary_key: true"), "Did you mean `primaryKey`"),
        (odcs("name: a, logicalType: text"), "logicalType: `text` is not known"),
        (odcs("name: a, logicalTypeOptions: {minimun: 1, maxLenght: 2}"), "Did you mean `minimum`"),
        (odcs("name: a, quality: [{metric: nullValue, mustBe: 0}]"), "Did you mean `nullValues`"),
        (odcs("name: a, quality: [{metric: nullValues}]"), "nothing to compare with"),
        (odcs("name: a, quality: [{metric: nullValues, mustbe: 0}]"), "Did you mean `mustBe`"),
        (odcs(table="quality: [{metric: rowCount, mustBeBetween: [2, 1]}]"), "the smaller first"),
        (odcs(table="quality: [{type: sql, query: DELETE FROM t, mustBe: 0}]"), "only reads"),
        (odcs("name: id, relationships: [{to: t.idd}]"), "Did you mean `id`"),
    ],
)
def test_refusals(contract, message):
    with pytest.raises(LineageError, match=message):
        load_contract(contract)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "name: t\nschema:\n  - name: a\n    type: int\n",
            r"a.yaml:4: schema\[0\].type: `int` is not a type",
        ),
        ("name: t\nchecks:\n  - kind: range\n    colum: a\n", r"a.yaml:3: checks\[0\]: .*`column`"),
        ("name: t\nschema: {a: bigint}\n", "`bigint` is not a type. Did you mean `integer` or `int64`"),
        ("name: t\nschema: {a: TEXT}\n", "`TEXT` is not a type. Did you mean `string`"),
        ("name: t\ncolumns: {a: string}\n", "a.yaml:2: columns: .* Did you mean `schema`"),
        ("", "a.yaml: it is empty"),
        ("- a\n", "a.yaml: it holds a list"),
    ],
)
def test_a_refusal_names_the_file_and_line(project, text, message):
    with pytest.raises(LineageError, match=message):
        load_contract(project({"a.yaml": text}) / "a.yaml")


def test_a_dict_that_holds_itself_is_refused():
    contract = {"name": "t"}
    contract["schema"] = [contract]
    with pytest.raises(LineageError, match="nested over"):
        load_contract(contract)
