"""A check or a cast looks at the data, which must not put the frames that it gives in doubt."""

import polars as pl
import pytest

import lineagekit
from lineagekit.quality import QualityStep, check_output, contract_task, expect, load_contract

CONTRACT = load_contract("name: t\nschema: {id: {type: int8, default: 0}, amount: float}")
POSITIVE = {"kind": "range", "column": "amount", "min": 0, "severity": "drop"}


def traced(step, read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pl.DataFrame({"id": [1, 2], "amount": [1.5, -1.0]}).write_parquet("in.parquet")
    with lineagekit.trace() as trace:
        made = step(getattr(pl, read)("in.parquet"))
        made.lazy().collect().write_parquet("out.parquet")
    return trace.graph().datasets["out.parquet"]


@pytest.mark.filterwarnings("ignore::lineagekit.quality.DataQualityWarning")
@pytest.mark.parametrize("read", ["read_parquet", "scan_parquet"])
@pytest.mark.parametrize(
    ("step", "filters"),
    [
        (lambda rows: CONTRACT.conform(rows), []),
        (lambda rows: CONTRACT.conform(rows, report=True).data, []),
        (contract_task(CONTRACT)(lambda rows: rows), []),
        (lambda rows: expect(rows).checks([POSITIVE]).row_count(min=1).split().kept, ["amount"]),
        (lambda rows: QualityStep([POSITIVE]).run(rows).data_out, ["amount"]),
        (check_output([POSITIVE])(lambda rows: rows), ["amount"]),
    ],
)
def test_the_frame_that_it_gives_is_exact(step, filters, read, tmp_path, monkeypatch):
    out = traced(step, read, tmp_path, monkeypatch)
    assert out.is_exact
    assert [[edge.column for edge in column.inputs] for column in out.columns] == [["id"], ["amount"]]
    assert [edge.column for edge in out.row_inputs] == filters


def on_its_verdict(rows):
    if expect(rows).range("amount", min=0).evaluate().ok:
        return rows.select("amount")
    return rows.select(amount="id")


def with_a_bound_from_data(rows):
    return expect(rows).range("amount", min=rows["id"].min(), severity="drop").split().kept


@pytest.mark.parametrize("step", [on_its_verdict, with_a_bound_from_data])
def test_data_that_the_script_takes_from_it_or_gives_it_is_a_doubt(step, tmp_path, monkeypatch):
    assert not traced(step, "read_parquet", tmp_path, monkeypatch).is_exact
