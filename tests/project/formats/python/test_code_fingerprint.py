import pytest

import lineagekit

STEP = """
import polars as pl
import lineagekit

RATE = 2

def scale(value):
    '''Scales.'''
    result = value * RATE
    return result

@lineagekit.dataset("out", inputs={"t": "t"})
def out(t, extra=1):
    def shift(v):
        return v + 5
    picked = t.select(
        by_function=pl.col("a").map_elements(lambda v: scale(shift(v)), return_dtype=pl.Int64),
        plain=pl.col("a") + 7,
    )
    return picked
"""


def fingerprint_of(project, code):
    root = project({"lineagekit.toml": 'polars = "s.py"\n[datasets.t.columns]\na = "BIGINT"', "s.py": code})
    return lineagekit.from_project(root).datasets["out"].column("by_function").fingerprint


@pytest.mark.parametrize(
    ("old", "new", "is_a_change"),
    [
        ("RATE = 2", "RATE = 3", True),
        ("value * RATE", "value - RATE", True),
        ("v + 5", "v + 6", True),
        ("scale(shift(v))", "shift(scale(v))", True),
        ("+ 7", "+ 8", False),
        ("Scales.", "Doubles.", False),
        *[(name, "renamed", False) for name in ("picked", "result", "scale", "shift", "RATE")],
    ],
)
def test_a_python_function_changes_only_with_its_logic(project, old, new, is_a_change):
    assert (fingerprint_of(project, STEP) != fingerprint_of(project, STEP.replace(old, new))) == is_a_change


def test_a_function_that_uses_a_parameter_changes_with_its_default(project):
    step = STEP.replace("v + 5", "v + extra")
    assert fingerprint_of(project, step) != fingerprint_of(project, step.replace("extra=1", "extra=2"))


IN_A_TABLE = STEP.replace(
    "RATE = 2", 'RATE = 2\nWAYS = {\n    "up": lambda v: len(f"{v:{RATE}}") + 0,\n    "down": None,\n}'
).replace("v + 5", 'WAYS["up"](v)')


@pytest.mark.parametrize(
    ("old", "new", "is_a_change"),
    [("+ 0", "+ 1", True), ("RATE = 2", "RATE = 3", True), ('v: len(f"{v', 'w: len(f"{w', False)],
)
def test_a_lambda_inside_a_statement_counts_by_its_logic(project, old, new, is_a_change):
    before, after = (fingerprint_of(project, code) for code in (IN_A_TABLE, IN_A_TABLE.replace(old, new)))
    assert (before != after) == is_a_change


def test_every_python_gives_one_fingerprint(project):
    """Or a team with two Pythons would see changes that nobody made. Checked on 3.11, 3.12 and 3.13."""
    assert fingerprint_of(project, IN_A_TABLE) == "8865352b4e249f7c~960c4850"
