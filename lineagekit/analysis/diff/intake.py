"""Sources that a dataset takes in another way: with other scan options, or as other inline values."""

from collections.abc import Iterable, Iterator

from lineagekit.analysis.diff.findings import Finding
from lineagekit.analysis.diff.matching import Matching, Pair
from lineagekit.analysis.diff.sides import is_unreadable
from lineagekit.model.build.fingerprints import marks_in, source_mark
from lineagekit.model.datasets import Dataset
from lineagekit.model.edges import Node


def with_intake_changes(findings: Iterable[Finding], pair: Pair, matching: Matching) -> list[Finding]:
    """The `findings` of a pair, and those of its intake. A node that has one already gets both reasons."""
    found = list(findings)
    reasons = {source: _reason(source, pair, matching) for source in _taken_in_otherwise(pair, matching)}
    if not reasons:
        return found
    known = {finding.node: finding for finding in found if finding.kind in ("logic", "rows", "retyped")}
    for finding in _changes(pair, reasons):
        if earlier := known.get(finding.node):
            earlier.message = f"{earlier.message} {finding.message}".strip()
        else:
            found.append(finding)
    return found


def _taken_in_otherwise(pair: Pair, matching: Matching) -> Iterator[str]:
    """By their new names. A source that only one side reads shows as a change of logic instead."""
    old, new = pair.old, pair.new
    before, after = old.source_fingerprints, new.source_fingerprints
    # A step that failed halfway has told of only some of its sources.
    if before is None or after is None or is_unreadable(old) != is_unreadable(new):
        return
    for source in sorted({*new.upstream, *after}):
        was = matching.old_name(source)
        if (was in old.upstream or was in before) and before.get(was) != after.get(source):
            yield source


def _reason(source: str, pair: Pair, matching: Matching) -> str:
    if source == pair.new.name and pair.new.is_source:
        return "The content of its file changed."
    dataset = matching.new.datasets.get(source)
    if dataset is None or dataset.kind == "frame":
        return "The values of an inline table changed."
    return f"It reads `{source}` with other options."


def _changes(pair: Pair, reasons: dict[str, str]) -> Iterator[Finding]:
    new = pair.new
    if deciding := [reason for source, reason in reasons.items() if _may_decide_rows(source, new)]:
        node = Node(new.name)
        yield Finding("rows", "changes-values", node, _joined(deciding), new.file, new.line, starts=[node])
    for _, column in pair.columns:
        if read := [reasons[edge.dataset] for edge in column.inputs if edge.dataset in reasons]:
            located = column if column.file or column.line else new
            own = Node(new.name, column.name)
            yield Finding(
                "logic", "changes-values", own, _joined(read), located.file, located.line, starts=[own]
            )


def _may_decide_rows(source: str, dataset: Dataset) -> bool:
    """It does not only where it feeds some column, and the logic of the rows is all about other sources."""
    if dataset.row_confidence != "exact" or not _feeds_a_column(source, dataset):
        return True
    if any(row.dataset == source for row in dataset.row_inputs):
        return True
    others = {source_mark(name) for name in dataset.upstream if name != source}
    others.update(source_mark(row.dataset, row.column) for row in dataset.row_inputs)
    return not others.issuperset(marks_in(dataset.row_fingerprint or ""))


def _feeds_a_column(source: str, dataset: Dataset) -> bool:
    return any(edge.dataset == source for column in dataset.columns for edge in column.inputs)


def _joined(sentences: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(sentences))
