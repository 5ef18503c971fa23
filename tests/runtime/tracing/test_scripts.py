"""The scripts of `scripts.txt`, each beside its whole lineage."""

import re
import runpy
from pathlib import Path

import pytest

import lineagekit
from tests.support.frames import spelt

TEXT = Path(__file__).with_name("scripts.txt").read_text(encoding="utf-8")
CASES = re.findall(r"^([^#\n].*\n(?:.+\n)*?)=> (.*)$", TEXT, re.MULTILINE)
MARKS = {"exact": "", "inferred": "~", "unknown": "?"}
SCRIPT = """
from datetime import datetime, timedelta
import numpy as np
import polars as pl
from polars import col
t, u = pl.read_parquet("t"), pl.read_parquet("u")
{}
(r.to_frame() if isinstance(r, pl.Series) else r).lazy().sink_parquet("r")
"""


def test_no_case_is_passed_over():
    assert len(CASES) == TEXT.count("\n=> ")


@pytest.mark.filterwarnings("ignore::polars.exceptions.PolarsInefficientMapWarning")
@pytest.mark.parametrize(("code", "expected"), CASES, ids=[code.splitlines()[-1][:60] for code, _ in CASES])
def test_lineage(code, expected, tables):
    Path("job.py").write_text(SCRIPT.format(code), encoding="utf-8")
    with lineagekit.trace() as trace:
        runpy.run_path(str(tables / "job.py"))
    graph = trace.graph()
    r = graph.datasets["r"]
    columns = [f"{c.name}{MARKS[c.confidence]}<{' '.join(spelt(c.inputs))}>" for c in r.columns]
    assert " ".join([*columns, f"|{MARKS[r.row_confidence]}", *spelt(r.row_inputs)]) == expected
    assert r.is_exact or all(found.file == "job.py" and found.line for found in graph.diagnostics)
    assert r.is_exact != bool(graph.diagnostics)
