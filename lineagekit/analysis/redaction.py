"""Keeping the values of `pii` columns and of secrets out of results and errors."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from lineagekit.analysis.personal_data import PersonalData
from lineagekit.analysis.propagation import is_pii
from lineagekit.model.datasets import Dataset
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.quality.results import CheckResult
from lineagekit.model.secrets.text import is_secret_name

# What is known to hold no data is kept. An engine's other words could be anything.
_HARMLESS = (
    r"(?:Binder|Catalog|Parser) Error.*|[A-Za-z ]+ Error(?=:| in )|\[[A-Z_.]+\]|permission denied|"
    r"invalid input syntax|invalid utf-8|could not parse|found more fields than defined"
)
_FOREIGN_TEXT = re.compile(
    rf"\b(?:(Polars|DuckDB|Postgres|Spark|dbt) says|(the expression raised \w+)): ({_HARMLESS})?(.*)",
    re.DOTALL,
)


def pii_columns(terms: ContractTerms) -> set[str]:
    """In lower case. A tag on the table covers every column, and one on a member its whole column.

    A column whose name marks a secret counts too.
    """

    def is_tagged(field: ContractField) -> bool:
        is_marked = any(map(is_pii, (*terms.tags, *field.tags))) or is_secret_name(field.name)
        return is_marked or any(map(is_tagged, field.members))

    return {field.name.lower() for field in terms.fields if is_tagged(field)}


def without_engine_text(message: str) -> str:
    """An engine's error quotes what it choked on, which need not be in a column that the rule reads."""

    def shortened(found: re.Match[str]) -> str:
        engine, raised, harmless, rest = found.groups()
        cause = (raised or f"{engine} failed") + (f" ({harmless})" if harmless else "")
        return f"{cause}. The rest is withheld, as it may quote pii or credentials." if rest else found[0]

    return _FOREIGN_TEXT.sub(shortened, message)


def results_without_pii(
    results: Iterable[CheckResult], personal: PersonalData, dataset: Dataset, referred: Sequence[Dataset] = ()
) -> list[CheckResult]:
    """The results of `dataset` as any report may show them. `referred` are other tables that they read."""
    if not any(map(personal.is_in, (dataset, *referred))):
        return list(results)

    def reads_pii(result: CheckResult) -> bool:
        # A query may read any column of any table that it was given.
        return result.kind == "sql" or (bool(result.columns) and personal.is_in(dataset, result.columns))

    return [without_pii(result, reads_pii=reads_pii(result)) for result in results]


def without_pii(result: CheckResult, *, reads_pii: bool) -> CheckResult:
    """A result on a table that holds pii. Most hold only counts; some kinds show a value that they read."""
    if result.status == "ERROR":
        return replace(result, message=without_engine_text(result.message))
    if not reads_pii or result.fails_count is not None or result.kind in ("schema", "row_count"):
        return result
    verb = "meets" if result.status == "PASS" else "does not meet"
    message = f"It {verb} `{result.expected}`. Values are withheld, as it reads pii or credentials."
    return replace(result, observed=None, message=message)
