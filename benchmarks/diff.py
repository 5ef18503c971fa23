"""How the cost of a diff grows when every change reaches most of the project.

The project is one chain of datasets with 5 columns each, and the logic of every column changes: the
worst case, in which listing each change's whole reach would grow with the square. The figure is the CPU
time of comparing 10,000 datasets and rendering the comment, over that of 2,500. Linear growth gives 4.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Figure, best_times
from lineagekit.analysis.diff import diff_documents
from lineagekit.export.diff.markdown import diff_markdown
from tests.support.generated.chains import chain


def _comparison(size):
    names = [f"t{number:05}" for number in range(size)]
    old, new = chain(names, "abcde"), chain(names, "abcde", "0")
    return lambda: diff_markdown(diff_documents(old, new))


def figures(cases: Path | None) -> Iterator[Figure]:
    small, large = best_times(_comparison(2_500), _comparison(10_000), repeats=1)
    detail = f"{large:.1f} s for 50,000 changes"
    yield Figure("diff of 10,000 datasets, all changed, against 2,500", large / small, 5, detail=detail)
