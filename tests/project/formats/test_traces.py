"""A saved trace knows when the code that it came from has changed."""

import json
import subprocess
import sys

import pytest

from tests.support.documents import dataset_of, extracted

JOB = '''\
"""Copies a file."""
import polars as pl
from lib.columns import KEPT

pl.read_csv("in.csv").select(KEPT).write_csv(f"{'out':{3}}.csv")
'''
FILES = {
    "lineagekit.toml": 'traces = ["t.json"]',
    "in.csv": "a,b\n1,2\n",
    "job.py": JOB,
    "lib/columns.py": 'KEPT = ["a", "b"]\n',
    "unused.py": "x = 1\n",
}


def python(root, *arguments):
    subprocess.run([sys.executable, "-B", *arguments], cwd=root, check=True, capture_output=True)


def trace(root):
    python(root, "-m", "lineagekit", "trace", "--out", "t.json", "job.py")
    return root


def hashes(root):
    return json.loads((root / "t.json").read_text())["code_fingerprints"]


def confidences(document):
    out = dataset_of(document, "out.csv")
    return {out["row_confidence"], *(column["confidence"] for column in out["columns"])}


@pytest.fixture
def traced(project):
    return trace(project(FILES))


def test_the_hashes_are_the_same_on_every_python_and_stay_in_the_trace(cli, traced):
    assert hashes(traced) == {"job.py": "e59a28a1910f84d3", "lib/columns.py": "11d682d40575c1c7"}
    assert "code_fingerprints" not in extracted(cli, traced, "--strict")


def test_comments_formatting_and_other_files_do_not_count(cli, project, traced):
    job = "\ufeff# A comment\n" + JOB.replace("Copies", " Copies").replace("(KEPT)", "(\n  KEPT,\n)")
    project({"job.py": job.replace("\n", "\r\n"), "lib/columns.py": "KEPT=['a',u'b']", "unused.py": "x = 2"})
    assert confidences(extracted(cli, traced, "--strict")) == {"exact"}


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("job.py", JOB.replace("(KEPT)", "(KEPT[:1])"), "job.py has changed"),
        ("lib/columns.py", 'KEPT = ["a"]', "lib/columns.py has changed"),
        ("lib/columns.py", "KEPT = [", "lib/columns.py cannot be read"),
        ("job.py", None, "job.py is gone"),
    ],
)
def test_changed_code_makes_it_stale(cli, traced, file, text, said):
    (traced / file).write_text(text) if text else (traced / file).unlink()
    document = extracted(cli, traced, "--strict", code=1)
    [found] = document["diagnostics"]
    assert (found["severity"], found["code"]) == ("warning", "stale-trace")
    assert said in found["message"] and "lineagekit trace --out t.json" in found["message"]
    assert confidences(document) == {"inferred"}


def test_a_trace_with_no_hashes_is_taken_as_it_is(cli, traced):
    saved = json.loads((traced / "t.json").read_text())
    del saved["code_fingerprints"]
    (traced / "t.json").write_text(json.dumps(saved))
    (traced / "job.py").unlink()
    assert confidences(extracted(cli, traced, "--strict")) == {"exact"}


def test_a_trace_that_wrote_nothing_goes_stale_too(cli, project):
    root = trace(project(FILES | {"job.py": "x = 1"}))
    project({"job.py": JOB})
    assert "t.json: stale-trace" in cli("extract", root).err


def test_an_edit_during_the_run_counts(cli, project):
    root = trace(project(FILES | {"job.py": JOB + "open(__file__, 'a').write('\\nx = 1')"}))
    assert confidences(extracted(cli, root)) == {"inferred"}


def test_a_with_block_saves_the_hashes_of_the_project_alone(project):
    project({"outside.py": ""}, "elsewhere")
    block = (
        "import sys, lineagekit\nsys.path.append('../elsewhere')\nimport outside\n"
        "with lineagekit.trace() as traced:\n    import job\ntraced.to_json().save('t.json')"
    )
    root = project(FILES | {"main.py": block})
    python(root, "main.py")
    assert list(hashes(root)) == ["job.py", "lib/columns.py", "main.py"]
