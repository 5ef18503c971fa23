from contextlib import ExitStack
from itertools import count
from urllib.parse import urlencode

import pytest

from lineagekit.export.explorer import explorer_page
from lineagekit.model.datasets import Column, Dataset, Exposure, Project, Step, Tag
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.inputs import Input, RowInput
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.quality.rules import Rule
from lineagekit.model.types import FLOAT64, INT64, STRING
from tests.support.explorer import opened


@pytest.fixture
def explore(browser, tmp_path):
    """Opens a document, or a page's text, from a file: `explore(document, {"dataset": "a"})`."""
    numbers = count()

    def open_(source, selection=None, **options):
        file = tmp_path / f"{next(numbers)}.html"
        file.write_text(source if isinstance(source, str) else explorer_page(source), encoding="utf-8")
        url = f"{file.as_uri()}#{urlencode(selection or {})}"
        return tabs.enter_context(opened(browser, url, **options))

    with ExitStack() as tabs:
        yield open_


def written(name, columns, **details):
    return Dataset(name, file=f"sql/{name}.sql", line=1, row_fingerprint="0", columns=columns, **details)


def made(name, *inputs, **details):
    edges = tuple(Input(*source.rsplit(".", 1), *part) for source, *part in map(str.split, inputs))
    return Column(name, inputs=edges, **details)


@pytest.fixture
def shop():
    """One of everything that a document can say."""
    pii = (Tag("pii", ("raw.users.email",)),)
    total = made(
        "total",
        "stage.orders.net aggregation left",
        type=FLOAT64,
        type_guessed=True,
        expression="SUM(net)",
        line=4,
        description="What the customer spent.",
        rules=("total_range",),
    )
    revenue = written(
        "mart.revenue",
        [made("email", "raw.users.email identity right", tags=pii), total],
        row_inputs=(RowInput("raw.users", "id", "join"), RowInput("stage.orders", "user", "join")),
        description="Revenue by customer.",
        owner="finance@example.com",
        tags=("gold",),
        contract=ContractTerms("revenue", "mart", "1.2.0", fields=(ContractField("total", FLOAT64, True),)),
        rules=(
            Rule("total_range", "range", ("total",), {"min": 0}),
            Rule("not_empty", "row_count", (), {"min": 1}),
        ),
        results=(CheckResult("total_range", "range", ("total",), "fail", "FAIL", "3 rows are below 0"),),
    )
    datasets = [
        Dataset("raw.orders", columns=[Column(name, INT64) for name in ("user", "amount", "status")]),
        Dataset("raw.users", columns=[Column("id", INT64), Column("email", STRING, tags=(Tag("pii"),))]),
        written(
            "stage.orders",
            [
                made("user", "raw.orders.user identity"),
                made("net", "raw.orders.amount transformation", expression="amount / 100", line=3),
            ],
            row_inputs=(RowInput("raw.orders", "status", "filter"),),
        ),
        revenue,
        written(
            "mart.scores",
            [
                made("score", "mart.revenue.total transformation", confidence="inferred"),
                made("band", "mart.revenue.email transformation", declared=True),
                made("mystery", confidence="unknown"),
            ],
        ),
    ]
    return LineageDocument(
        format_version=1,
        project=Project("shop"),
        datasets=datasets,
        steps=[Step("polars", "scores.py", 1, writes=("mart.scores",))],
        exposures=[
            Exposure("Sales", "dashboard", "bi@example.com", "https://example.com", None, (revenue.name,))
        ],
        diagnostics=[Diagnostic("warning", "opaque-step", "Declare `score`.", "scores.py", 9, "mart.scores")],
    )


@pytest.fixture
def tangle():
    """Cycles, a table that updates itself, stars, a column that its source lacks, and a loner."""
    datasets = [
        Dataset("feed", columns=[Column("*"), Column("x")], columns_complete=False),
        written("copy", [made("*", "feed.* identity")], row_inputs=(RowInput("feed", "*", "group_by"),)),
        written("a", [made("x", "feed.x identity", "c.x identity"), made("y", "a.x window", "a.y identity")]),
        written("b", [made("x", "a.x identity", "feed.gone conditional")]),
        written(
            "c", [made("x", "b.x aggregation", "a.y identity")], row_inputs=(RowInput("c", "x", "join"),)
        ),
        Dataset("loner"),
    ]
    return LineageDocument(format_version=1, datasets=datasets)
