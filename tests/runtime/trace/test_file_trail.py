"""A real run's rows are followed through buffers, temporary files, copies and renames."""

import json

import pytest

from tests.support.documents import dataset_of, inputs_of, names_of

START = """import io, os, shutil, tempfile
from pathlib import Path
import polars as pl
frame = pl.read_csv("in.csv").select(total=pl.col("a") * 2)
"""


@pytest.fixture
def traced(cli, project):
    def trace(code):
        root = project({"in.csv": "a\n1\n", "job.py": START + code})
        outcome = cli("trace", "--out", "trace.json", "job.py", cwd=root)
        assert outcome.code == 0, outcome.err
        return json.loads((root / "trace.json").read_text())

    return trace


@pytest.mark.parametrize(
    "write",
    [
        'frame.write_csv("out.tmp"); os.replace("out.tmp", "out.csv")',
        'Path("out.csv").write_text(frame.write_csv())',
        'b = io.BytesIO(); frame.write_csv(b)\nwith open("out.csv", "wb") as f: f.write(b.getvalue())',
        'Path("x").write_text(frame.write_csv()); shutil.move("x", "out.csv")',
        'x = tempfile.mkdtemp(dir=".") + "/x"; frame.write_csv(x); shutil.copy(x, "out.csv")',
        '_, x = tempfile.mkstemp(dir="."); frame.write_csv(x); pl.read_csv(x).write_csv("out.csv")',
    ],
)
def test_only_the_file_where_rows_end_up_is_a_dataset(traced, write):
    document = traced(write + '\npl.read_csv("out.csv").write_csv("last.csv")')
    assert (names_of(document), document["diagnostics"]) == (["in.csv", "last.csv", "out.csv"], [])
    assert inputs_of(document, "out.csv") == {"total": ["in.csv.a"]}
    assert inputs_of(document, "last.csv") == {"total": ["out.csv.total"]}


def test_a_folder_that_is_renamed_takes_its_files_along(traced):
    document = traced('os.mkdir("new"); frame.write_csv("new/a.csv"); os.rename("new", "out")')
    assert inputs_of(document, "out/a.csv") == {"total": ["in.csv.a"]}


def test_a_glob_reads_the_files_that_were_written(traced):
    document = traced(
        'frame.write_csv("p1.csv"); frame.write_csv("p2.csv"); pl.read_csv("p*.csv").write_csv("o.csv")'
    )
    assert inputs_of(document, "o.csv") == {"total": ["p1.csv.total", "p2.csv.total"]}


def test_bytes_that_python_read_are_their_file(traced):
    document = traced('pl.read_csv(io.BytesIO(Path("in.csv").read_bytes())).write_csv("out.csv")')
    assert inputs_of(document, "out.csv") == {"a": ["in.csv.a"]}


def test_a_file_that_python_fills_is_unknown_and_no_source(traced):
    made = dataset_of(traced('Path("out.csv").write_text(frame.write_csv().upper())'), "out.csv")
    assert (made["upstream"], made["row_confidence"]) == (["in.csv"], "unknown")


@pytest.mark.parametrize(
    "write",
    [
        'frame.write_csv("x.tmp"); os.replace("x.tmp", name)',
        "Path(name).write_text(frame.write_csv())",
        'with open(name, "w") as file: file.write(frame.write_csv())',
    ],
)
def test_the_day_stays_out_of_such_a_files_name(traced, write):
    document = traced('import datetime\nname = f"out_{datetime.date.today()}.csv"\n' + write)
    assert inputs_of(document, "out_<now>.csv") == {"total": ["in.csv.a"]}


def test_a_write_that_a_branch_passed_over_is_told(traced):
    document = traced(
        'frame.write_csv("out.csv")\nif frame["total"].min() < 0:\n    frame.write_csv("bad.csv")'
    )
    assert [(found["code"], found["line"]) for found in document["diagnostics"]] == [("data-branch", 7)]
