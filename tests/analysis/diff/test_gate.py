"""The edits in gate.txt: what each breaks, or that it passes."""

import re
from pathlib import Path

import pytest

import lineagekit

BASE = """
CREATE TABLE raw.orders (id INT, customer_id INT, status TEXT, amount NUMERIC(9,2), tax NUMERIC(9,2));
CREATE TABLE raw.customers (customer_id INT, name TEXT, country TEXT);
"""
EDIT = re.compile(r"\[\[(.*?)\|(.*?)\]\]")
_, *CASES = Path(__file__).with_name("gate.txt").read_text().split("\n== ")


def built(folder, text, dialect):
    pieces = re.split(r"^-- (\S+)\n", text, flags=re.MULTILINE)
    files = {"raw.sql": BASE, "main.sql": pieces[0], **dict(zip(pieces[1::2], pieces[2::2], strict=True))}
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    lineagekit.from_project(folder, dialect=dialect).to_document().save(folder / "lineage.json")
    return lineagekit.LineageDocument.load(folder / "lineage.json")


def sides(case, folder):
    heading, _, text = case.partition("\n")
    _, dialect, expected = heading.split(": ")
    old, new = (built(folder / side, EDIT.sub(rf"\{side}", text), dialect) for side in "12")
    return old, new, set() if expected == "passes" else set(expected.split(", "))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.partition(":")[0])
def test_what_an_edit_breaks(case, tmp_path):
    old, new, expected = sides(case, tmp_path)
    diff = lineagekit.diff_documents(old, new)

    assert [found for found in old.diagnostics if found.severity == "error"] == []
    assert {
        f"{change.kind} {change.place}" for change in diff.changes if change.grade == "breaking"
    } == expected
    assert diff.fails() == bool(expected)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.partition(":")[0])
def test_a_document_with_no_needs_shows_no_false_change(case, tmp_path):
    _, new, _ = sides(case, tmp_path)

    assert lineagekit.diff_documents(new.model_copy(update={"needs": None}), new).changes == ()
    assert lineagekit.diff_documents(new, new).changes == ()
