"""The scripts of `scripts.txt`, each beside its whole lineage."""

import runpy
from pathlib import Path

import pytest

import lineagekit
from tests.runtime.trace.cases import SCRIPT, answer_of, cases_in

CASES = cases_in("scripts.txt")


@pytest.mark.filterwarnings("ignore::polars.exceptions.PolarsInefficientMapWarning")
@pytest.mark.parametrize(("code", "expected"), CASES, ids=[code.splitlines()[-1][:60] for code, _ in CASES])
def test_lineage(code, expected, tables):
    Path("job.py").write_text(SCRIPT.format(code), encoding="utf-8")
    with lineagekit.trace() as trace:
        runpy.run_path(str(tables / "job.py"))
    graph = trace.graph()
    r = graph.datasets["r"]
    assert answer_of(r) == expected
    assert r.is_exact or all(found.file == "job.py" and found.line for found in graph.diagnostics)
    assert r.is_exact != bool(graph.diagnostics)
