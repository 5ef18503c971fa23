import copy

import pytest

from lineagekit.analysis.propagation import MOST_ORIGINS, is_pii, propagate
from lineagekit.model.datasets import Column, Dataset, Tag
from lineagekit.model.inputs import Input


def table(name, *sources, column="c", **said):
    inputs = tuple(Input(source, column, "identity") for source in sources)
    return {name: Dataset(name, columns=[Column(column, inputs=inputs, **said)])}


def test_a_long_cycle_ends_and_a_second_pass_changes_nothing():
    datasets = table("t0", "t2999", tags=(Tag("pii"),), description="First.")
    for number in range(1, 3000):
        datasets |= table(f"t{number}", f"t{number - 1}")
    propagate(datasets)
    last = copy.copy(datasets["t2999"].columns[0])
    assert (last.tags, last.description_from) == ((Tag("pii", ("t0.c",)),), "t0.c")
    propagate(datasets)
    assert (datasets["t2999"].columns, datasets["t0"].columns[0].tags) == ([last], (Tag("pii"),))


def test_origins_are_capped():
    names = [f"s{number:02}" for number in range(30)]
    datasets = table("all", *names)
    for name in names:
        datasets |= table(name, tags=(Tag("pii"),))
    propagate(datasets)
    assert datasets["all"].columns[0].tags == (Tag("pii", tuple(f"{n}.c" for n in names[:MOST_ORIGINS])),)


def test_a_star_carries_the_tags_of_columns_that_it_cannot_name():
    datasets = table("source", tags=(Tag("pii"),)) | table("copy", "source", column="*")
    propagate(datasets)
    assert datasets["copy"].columns[0].tags == (Tag("pii", ("source.c",)),)


@pytest.mark.parametrize(
    ("tag", "expected"),
    [("pii", True), ("PII.Sensitive", True), ("pii:email", True), ("PII.None", False), ("piip", False)],
)
def test_spellings_of_pii(tag, expected):
    assert is_pii(tag) is expected
