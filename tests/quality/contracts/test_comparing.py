import json

import pytest

from lineagekit.quality.contracts import diff_contracts
from tests.support.contracts import HEADER, odcs, short

NOBODY, READERS, WRITERS, BOTH = set(), {"readers"}, {"writers"}, {"readers", "writers"}


def broken(old, new):
    changes = diff_contracts(old, new).changes
    return {side for side in BOTH if any(getattr(change, f"breaks_{side}") for change in changes)}


def field(text):
    return short(f"name: a, {text}")


def table(text):
    return short("name: a", "name: b", rest=text)


def check(text):
    return table(f"checks: [{{{text}}}]")


def nulls(text):
    return odcs(f"name: a, quality: [{{metric: nullValues, {text}}}]")


def sized(text):
    return odcs(f"name: a, logicalType: integer, logicalTypeOptions: {{{text}}}")


def query(text):
    return odcs(table=f"quality: [{{type: sql, query: '{text}', mustBe: 0}}]")


@pytest.mark.parametrize(
    ("looser", "tighter"),
    [
        (sized("format: i64"), sized("format: i32")),
        (sized("format: i64"), sized("format: u32")),
        (field("type: number"), field("type: integer")),
        (field("type: any"), field("type: string")),
        (field("type: 'decimal(12, 3)'"), field("type: 'decimal(10, 2)'")),
        (odcs("name: a, physicalType: varchar(20)"), odcs("name: a, physicalType: varchar(10)")),
        (field("items: number"), field("items: integer")),
        (field("fields: {b: number}"), field("fields: {b: integer}")),
        (field("nullable: true"), field("required: true, nullable: true")),
        (field("nullable: true"), field("nullable: false")),
        (field("fields: {b: {nullable: true}}"), field("fields: {b: {nullable: false}}")),
        (field("unique: false"), field("unique: true")),
        (check("kind: unique, columns: [a, b]"), check("kind: unique, columns: [a]")),
        (field("type: integer"), field("type: integer, min: 0")),
        (field("min: 0"), field("min: 1")),
        (field("max: 10"), field("max: 9")),
        (sized("minimum: 0"), sized("exclusiveMinimum: 0")),
        (field("type: date, min: 2024-01-01"), field("type: date, min: 2024-02-01")),
        (field("type: string, max_length: 10"), field("type: string, max_length: 9")),
        (table("volume_bounds: {min_rows: 1}"), table("volume_bounds: {min_rows: 2}")),
        (table("volume_bounds: {max_rows: 2}"), table("volume_bounds: {max_rows: 1}")),
        (nulls("mustBeLessOrEqualTo: 5"), nulls("mustBe: 0")),
        (nulls("mustBeLessThan: 5, unit: percent"), nulls("mustBeLessThan: 3, unit: percent")),
        (nulls("mustBeLessOrEqualTo: 5, unit: percent"), nulls("mustBeLessThan: 5, unit: percent")),
        (nulls("mustBe: 0, severity: warning"), nulls("mustBe: 0, severity: error")),
        (check("kind: expr, expr: a > b"), check("kind: expr, expr: a > b, nulls: fail")),
        (table("freshness: {column: a, max_age: 2d}"), table("freshness: {column: a, max_age: 36h}")),
        (table(""), table("freshness: 1d")),
        (field("allowed: [x, y]"), field("allowed: [x]")),
        (field("type: string"), field("type: string, pattern: x")),
        (table("strict: false"), table("strict: true")),
    ],
)
def test_loosening_breaks_readers_and_tightening_writers(looser, tighter):
    assert (broken(tighter, looser), broken(looser, tighter)) == (READERS, WRITERS)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (odcs("name: a, id: k"), odcs("name: b, id: k")),
        (odcs(table="id: k"), odcs(table="id: k, name: u")),
        (short(), short(rest="namespace: raw")),
        (field("type: string"), field("type: integer")),
        (field("type: integer"), field("type: float")),
        (sized("format: u32"), sized("format: i32")),
        (field("type: timestamp"), field("type: timestamp, timezone: UTC")),
        (field("type: timestamp, timezone: UTC"), field("type: timestamp, timezone: Asia/Tokyo")),
        (field("fields: {b: string}"), field("fields: {b: date}")),
        (field("min: 0, max: 1"), field("min: 1, max: 2")),
        (field("allowed: [x, y]"), field("allowed: [y, z]")),
        (table("primary_key: [a]"), table("primary_key: [a, b]")),
        (field("pattern: x"), field("pattern: x+")),
        (check("kind: expr, expr: a > b"), check("kind: expr, expr: a >= b")),
        (query("SELECT MAX(a) FROM t"), query("SELECT MIN(a) FROM t")),
        (nulls("mustBeLessOrEqualTo: 5"), nulls("mustBeLessOrEqualTo: 5, unit: percent")),
        tuple(odcs(table=f"quality: [{{type: custom, engine: soda, implementation: {x}}}]") for x in "xy"),
    ],
)
def test_changes_that_break_both(one, other):
    assert broken(one, other) == broken(other, one) == BOTH


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (short(), short(rest="description: x, owner: y, tags: [z], version: 9")),
        (field("type: date"), field("type: date, description: x, tags: [y]")),
        (odcs("name: a"), odcs("name: a, examples: [1], quality: [{type: text, description: x}]")),
        (short("name: a", "name: b"), short("name: b", "name: a")),
        (field("allowed: [x, y]"), field("allowed: [y, x]")),
        (odcs("name: a, required: true"), nulls("mustBe: 0, name: other")),
        (check("kind: unique, columns: [a, b]"), check("kind: unique, columns: [b, a]")),
        (table("freshness: 1d"), table("freshness: 24h")),
    ],
)
def test_changes_that_break_nobody(one, other):
    assert broken(one, other) == broken(other, one) == NOBODY


@pytest.mark.parametrize(
    ("without", "with_it", "added", "removed"),
    [
        (short(), field("type: integer, min: 0"), NOBODY, READERS),
        (short(), field("required: true"), WRITERS, READERS),
        (short(), field("required: true, nullable: true"), WRITERS, READERS),
        (short(rest="strict: true"), short("name: a", rest="strict: true"), NOBODY, BOTH),
        (odcs(), odcs("name: a"), NOBODY, READERS),
        (odcs(), odcs("name: a, required: true"), WRITERS, READERS),
        (field("fields: {b: date}"), field("fields: {b: date, c: {min: 1}}"), NOBODY, READERS),
        (field("fields: {b: date}"), field("fields: {b: date, c: {required: true}}"), WRITERS, READERS),
        (HEADER, odcs("name: a, required: true"), NOBODY, READERS),
    ],
)
def test_adding_and_removing(without, with_it, added, removed):
    assert (broken(without, with_it), broken(with_it, without)) == (added, removed)


def test_a_rename_is_one_change():
    old, new = (odcs(f"name: {name}, id: k, primaryKey: true, enum: [{{value: 1}}]") for name in "ab")
    assert [change.message for change in diff_contracts(old, new).changes] == ["`a` was renamed `b`."]


def test_a_break_asks_for_a_major_version():
    old = short("name: a, min: 0", "name: b", rest="version: 1.4.0")
    diff = diff_contracts(old, short("name: a, min: 1", rest="version: 1.5.0"))
    assert str(diff).splitlines() == [
        "t: `b` was removed. Breaks readers.",
        "t: A guarantee on `a` was tightened: from value >= 0 to value >= 1. Breaks writers.",
        "This needs a major version: 2.0.0, not 1.5.0.",
    ]
    assert (diff.exit_code, json.loads(json.dumps(diff.to_dict()))["needs_major_version"]) == (1, True)
    announced = diff_contracts(old, short(rest="version: 2.0.0"))
    assert (announced.exit_code, announced.needs_major_version) == (1, False)
    assert (diff_contracts(old, old).exit_code, str(diff_contracts(old, old))) == (0, "No changes.")


def test_a_new_time_zone_is_one_change():
    old, new = (field(f"type: timestamp, timezone: {zone}") for zone in ("UTC", "Asia/Tokyo"))
    assert [change.kind for change in diff_contracts(old, new).changes] == ["type-changed"]
