"""What the code alone, with no data, shows to be wrong with a contract."""

from collections.abc import Iterator
from difflib import get_close_matches

from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.diagnostics import Diagnostic, Severity, did_you_mean, place
from lineagekit.model.graph import LineageGraph
from lineagekit.model.inputs import STAR
from lineagekit.model.quality.contracts import ContractField, ContractTerms
from lineagekit.model.quality.schema_breaches import type_breaches
from lineagekit.model.quality.type_fit import holds

_MISSPELT = 0.9
_FEW = 20


def broken_promises(dataset: Dataset, terms: ContractTerms) -> Iterator[Diagnostic]:
    """Missing columns, types that are certain and wrong, and extra columns under `strict`."""
    listed = {field.name.lower() for field in terms.fields}
    extras = [
        column for column in dataset.columns if column.name.lower() not in listed and column.name != STAR
    ]
    for field in terms.fields:
        if column := dataset.column(field.name):
            for fault in _type_faults(field, column):
                yield _broken(dataset, terms, fault, column)
        elif dataset.columns_complete:
            yield from _missing(field, dataset, terms, extras)
    if terms.strict:
        for column in extras:
            yield _broken(dataset, terms, f"it is strict, and does not list `{column.name}`", column)


def _missing(
    field: ContractField, dataset: Dataset, terms: ContractTerms, extras: list[Column]
) -> Iterator[Diagnostic]:
    near = did_you_mean(field.name, [extra.name for extra in extras])
    if field.required:
        yield _broken(dataset, terms, f"the column `{field.name}` is missing", None, "error", near)
    elif not dataset.is_source:
        yield _broken(dataset, terms, f"the optional column `{field.name}` is missing", None, "info", near)


def _type_faults(field: ContractField, column: Column) -> Iterator[str]:
    promised, actual = field.type, column.type
    if actual is None or column.type_guessed:
        return
    yield from type_breaches(field, actual, column.name)
    if promised.family == actual.family == "integer" and actual.bits and not holds(promised, actual):
        yield f"`{column.name}` is {actual}, which does not fit {promised}"


def _broken(
    dataset: Dataset,
    terms: ContractTerms,
    fault: str,
    column: Column | None,
    severity: Severity = "error",
    near: str = "",
) -> Diagnostic:
    where = f" ({place(terms.file, terms.line)})" if terms.file else ""
    verb = "breaks" if severity == "error" else "falls short of"
    message = f"{dataset.name} {verb} its contract{where}: {fault}.{near} Change the code or the contract."
    file, line = terms.file, terms.line
    if column and column.file:
        file, line = column.file, column.line
    elif dataset.file:
        file, line = dataset.file, dataset.line
    code = "broken-contract" if severity == "error" else "optional-column-missing"
    return Diagnostic(severity, code, message, file, line, dataset.name)


def stray_contracts(graph: LineageGraph) -> Iterator[Diagnostic]:
    """A contract that no step touches, beside a like-named dataset with none, probably has the wrong name."""
    used = {name for step in graph.steps for name in (*step.reads, *step.writes)}
    unguarded = sorted(name for name in used & graph.datasets.keys() if not graph.datasets[name].contract)
    by_table = {name.rpartition(".")[2].lower(): name for name in reversed(unguarded)}
    strays = {
        name: dataset.contract
        for name, dataset in graph.datasets.items()
        if dataset.contract and name not in used and not dataset.uri and not dataset.file
    }
    # Many such contracts are no slip of the pen, and looking for each one's nearest name would be quadratic.
    candidates = unguarded if len(strays) <= _FEW else []
    for name, terms in strays.items():
        namesake = by_table.get(name.rpartition(".")[2].lower())
        meant = namesake or next(iter(get_close_matches(name, candidates, 1, _MISSPELT)), None)
        if meant:
            message = (
                f"No step reads or writes {name}, so its contract guards nothing. Did you mean `{meant}`?"
            )
            yield Diagnostic("warning", "unused-contract", message, terms.file, terms.line, name)
