"""What may be said when only some of a project's files were asked for."""

from collections.abc import Iterable

from lineagekit.model.datasets import Dataset
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.document import LineageDocument
from lineagekit.model.graph import LineageGraph
from lineagekit.model.wording import words
from lineagekit.project.inventory import Inventory

# Each says that nothing in the project has some dataset, which only all of its files can show.
_OF_THE_WHOLE = words("unused-contract stale-results")
# Each may come of a table, a column or a routine that another file defines.
_CURED_ELSEWHERE = words(
    "unknown-schema unresolved-column unknown-position unknown-column column-count invalid-plan guessed-type "
    "python-error procedure-call opaque-function bad-declaration broken-contract rule-unknown-column"
)


def is_a_part(inventory: Inventory | None) -> bool:
    return inventory is not None and not inventory.whole


def true_of_a_part(graph: LineageGraph, inventory: Inventory | None) -> list[Diagnostic]:
    """The graph's diagnostics, less those that only the whole project could bear out."""
    if inventory is None or inventory.whole:
        return graph.diagnostics

    def holds(found: Diagnostic) -> bool:
        if found.code == "rule-unknown-column" and (dataset := graph.datasets.get(found.dataset or "")):
            # A contract need not list every column that the dataset's own code gives it.
            return _is_asked_for(dataset, inventory)
        return found.code not in _OF_THE_WHOLE

    return list(filter(holds, graph.diagnostics))


def may_miss_the_rest(diagnostics: Iterable[Diagnostic], inventory: Inventory | None) -> bool:
    """Whether one of `diagnostics` may be there only because the other files were not read."""
    return is_a_part(inventory) and any(found.code in _CURED_ELSEWHERE for found in diagnostics)


def without_the_rest(document: LineageDocument, inventory: Inventory | None) -> LineageDocument:
    """Less the datasets that only the project's contracts and settings brought in.

    With their own code not read, they would pass for sources.
    """
    if inventory is None or inventory.whole:
        return document
    kept = {name for step in document.steps for name in (*step.reads, *step.writes)}
    kept.update(name for dataset in document.datasets for name in dataset.upstream)
    kept.update(name for exposure in document.exposures for name in exposure.reads)
    kept.update(dataset.name for dataset in document.datasets if _is_asked_for(dataset, inventory))
    kept.update(found.dataset for found in document.diagnostics if found.dataset)
    return document.model_copy(update={"datasets": [d for d in document.datasets if d.name in kept]})


def as_the_whole_has_it(
    part: LineageDocument, whole: LineageDocument, inventory: Inventory
) -> tuple[set[str], list[Diagnostic]] | None:
    """The datasets that the part defines, and what the whole project has to say of them and of its files.

    None if that is no less than the part had to say, or if the project does not list all of those files.
    """
    files = {step.file for step in part.steps}
    if not files <= {step.file for step in whole.steps}:
        return None
    names = {name for step in whole.steps if step.file in files for name in step.writes}
    names.update(d.name for d in whole.datasets if d.file and inventory.covers(d.file))
    said = set(part.diagnostics)
    diagnostics = [
        found
        for found in whole.diagnostics
        if found in said or found.dataset in names or (found.file and inventory.covers(found.file))
    ]
    return (names, diagnostics) if names and not said <= set(diagnostics) else None


def _is_asked_for(dataset: Dataset, inventory: Inventory) -> bool:
    files = [dataset.file, dataset.contract.file if dataset.contract else None]
    return any(inventory.covers(file) for file in files if file)
