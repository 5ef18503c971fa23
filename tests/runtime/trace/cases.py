"""Files of scripts, each with the lineage of the `r` that it leaves or writes."""

import re
from pathlib import Path

from tests.support.frames import spelt

MARKS = {"exact": "", "inferred": "~", "unknown": "?"}
SCRIPT = """
from datetime import datetime, timedelta
import numpy as np
import polars as pl
from polars import col
t, u = pl.read_parquet("t"), pl.read_parquet("u")
{}
if r is not None:
    (r.to_frame() if isinstance(r, pl.Series) else r).lazy().sink_parquet("r")
"""


def cases_in(name):
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    cases = re.findall(r"^([^#\n].*\n(?:.+\n)*?)=> (.*)$", text, re.MULTILINE)
    assert len(cases) == text.count("\n=> "), "A case is passed over."
    return cases


def answer_of(dataset):
    columns = [f"{c.name}{MARKS[c.confidence]}<{' '.join(spelt(c.inputs))}>" for c in dataset.columns]
    return " ".join([*columns, f"|{MARKS[dataset.row_confidence]}", *spelt(dataset.row_inputs)])
