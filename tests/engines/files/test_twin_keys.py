"""No value of a record goes unread because of how its key is spelt."""

import json

import pytest

from lineagekit import LineageError
from lineagekit.quality import enforce_contract, expect, load_contract

CAUSE = "some records spell the key `ID` and others `Id`"


@pytest.mark.parametrize("padding", [0, 17_000_000], ids=["held", "streamed"])
def test_a_check_on_a_key_in_two_spellings_is_an_error(tmp_path, padding):
    records = [{"ID": 1, "n": 1, "pad": "a" * padding}, {"Id": -2, "n": 1, "pad": "a" * padding}]
    (tmp_path / "a.ndjson").write_text("\n".join(map(json.dumps, records)))
    report = expect(tmp_path / "a.ndjson").range("ID", min=0).expr("Id < 0").range("n", min=0).evaluate()
    assert [result.status for result in report.results] == ["ERROR", "ERROR", "PASS"]
    assert CAUSE in report.results[0].message


def test_the_same_holds_inside_a_column():
    records = [{"a": [{"ID": 1, "n": 1}]}, {"a": [{"Id": -2, "n": 1}]}]
    checks = [{"kind": "range", "column": "a", "path": ["[]", key], "min": 0} for key in ("ID", "n")]
    assert [result.status for result in expect(records).checks(checks).evaluate().results] == [
        "ERROR",
        "PASS",
    ]


def test_a_contract_does_not_pass_over_the_other_spelling():
    contract = load_contract({"name": "t", "schema": {"ID": {"type": "date", "min": "2024-01-01"}}})
    report = enforce_contract(contract, [{"ID": "2024-01-02"}, {"Id": "1999-01-01"}], "warn")
    assert not report.ok and CAUSE in report.results[-1].message


def test_keys_of_one_record_are_two_columns():
    report = expect('[{"ID": 1, "Id": -2}, {"ID": 3}]').range("ID", min=0).range("Id", min=0).evaluate()
    assert [result.status for result in report.results] == ["PASS", "FAIL"]


def test_a_key_that_an_object_gives_twice_is_refused():
    with pytest.raises(LineageError, match="gives a key twice in one object, from line 2"):
        expect('{"id": 1}\n{"id": -1, "id": 2}').range("id", min=0).evaluate()
