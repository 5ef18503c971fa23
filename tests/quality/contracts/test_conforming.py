from datetime import date

import polars as pl
import pytest

import lineagekit
from lineagekit.casting import CastError, CastOptions, CastWarning
from lineagekit.quality.contracts import load_contract

CONTRACT = {
    "name": "people",
    "version": "1.0.0",
    "schema": [
        {"name": "id", "type": "integer", "required": True},
        {"name": "born", "type": "date"},
        {"name": "tags", "type": "any"},
    ],
}
RAW = pl.DataFrame(
    {"ID": ["1", "2", "x"], "born": ["2000-01-02", "soon", None], "tags": ["a"] * 3, "note": ["n"] * 3}
)


def test_conform_casts_reports_and_quarantines():
    contract = load_contract(CONTRACT)
    with pytest.warns(CastWarning, match="column 'born'"):
        assert contract.conform(RAW.head(2)).rows() == [(1, date(2000, 1, 2), "a"), (2, None, "a")]
    assert contract.conform(RAW.head(2), report=True).lost == {"born": 1}
    result = contract.conform(RAW, quarantine=True)
    assert (result.data["id"].to_list(), result.lost) == ([1], {"id": 1, "born": 1})
    assert result.quarantined.equals(RAW.tail(2))
    assert CastOptions.check(contract).column_names == ["id", "born", "tags"]


@pytest.mark.parametrize("safe", [False, True])
def test_lineage_passes_through_exactly(safe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    RAW.with_columns(seen=pl.col("born"), json=pl.col("born"), unread=1).write_parquet("raw.parquet")
    target = {
        **{f.name: f for f in load_contract(CONTRACT).to_field().fields},
        "seen": "timestamp(ns, Europe/Paris)",
    }
    options = CastOptions(
        target={**target, "json": "struct<a: list<int8>>"}, safe=safe, predicate="note = 'n'", unique_by="id"
    )
    document = lineagekit.from_polars(options.cast(pl.scan_parquet("raw.parquet")), "people").to_document()
    people = next(dataset for dataset in document.datasets if dataset.name == "people")
    reads = {column.name: {found.column for found in column.inputs} for column in people.columns}
    assert reads == {"id": {"ID"}, "born": {"born"}, "tags": {"tags"}, "seen": {"seen"}, "json": {"json"}}
    assert {column.confidence for column in people.columns} == {"exact"}
    assert [column.expression for column in people.columns[:2]] == [
        'col("ID").cast(Int64)',
        'col("born").cast(Date)',
    ]
    assert {(found.column, found.kind) for found in people.row_inputs} == {
        ("note", "filter"),
        ("ID", "group_by"),
    }


def test_formats_apply_at_any_depth_and_an_absent_optional_object_is_null():
    day = {"type": "date", "format": "dd/MM/yyyy"}
    stop = {"type": "object", "fields": {"day": day}}
    lists = {"days": {"type": "array", "items": day}, "stops": {"type": "array", "items": stop}}
    contract = load_contract({"name": "trips", "schema": {"first": stop, **lists, "extras": "object"}})

    def row(value):
        return {"first": {"day": value}, "days": [value], "stops": [{"day": value}]}

    found = contract.conform(pl.DataFrame([row("01/02/2024")]), safe=True)
    assert found.to_dicts() == [{**row(date(2024, 2, 1)), "extras": None}]


def test_an_error_quotes_no_value_of_a_field_tagged_pii():
    contract = load_contract({"name": "people", "schema": {"born": {"type": "date", "tags": ["pii"]}}})
    with pytest.raises(CastError, match=r"Bad values: 1$"):
        contract.conform(pl.DataFrame({"born": ["31/12/1980"]}), safe=True)
