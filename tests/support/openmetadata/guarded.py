"""The shop with rules, tags and a contract on its mart, and the results of a check."""

from datetime import UTC, datetime

from lineagekit.model.datasets import Tag
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.quality.results import CheckResult, CheckRun, DatasetResults
from lineagekit.model.quality.rules import Rule
from lineagekit.model.types import FLOAT64, STRING
from tests.support.openmetadata.shop import dataset_in, document_of

NOT_NULL = Rule("email_not_null", "not_null", ("email",))
POSITIVE = Rule("positive", "expr", ("total",), {"expr": "total > 0"}, severity="warn")
RUN = CheckRun(
    project="shop",
    started_at=datetime(2026, 1, 2, tzinfo=UTC),
    datasets=[
        DatasetResults(
            dataset="mart.revenue",
            results=[
                CheckResult(
                    "email_not_null", "not_null", ("email",), "fail", "FAIL", "3 nulls", 3, 0, 10, 3, 3
                ),
                CheckResult("positive", "expr", ("total",), "warn", "PASS", "", 0, 0, 10, 0, 0),
            ],
        )
    ],
)


def guarded_document(rules=(NOT_NULL, POSITIVE), version="1.0.0"):
    document = document_of()
    mart = dataset_in(document, "mart.revenue")
    fields = (ContractField("email", STRING, True, False, "Who paid"), ContractField("total", FLOAT64))
    mart.contract = ContractTerms(
        "revenue", "mart", version, owner="finance", fields=fields, rules=(NOT_NULL,)
    )
    mart.rules, mart.tags = tuple(rules), ("gold",)
    mart.column("email").tags = (Tag("PII.Email", ("raw.customers.email",)),)
    return document
