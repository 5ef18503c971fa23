"""Columns that were added, removed, renamed, retyped or computed differently."""

from collections.abc import Iterator

from lineagekit.analysis.diff.changes import ChangeKind
from lineagekit.analysis.diff.findings import Finding
from lineagekit.analysis.diff.formulas import differing_steps
from lineagekit.analysis.diff.matching import Matching, Pair
from lineagekit.analysis.diff.retyping import (
    Verdict,
    is_of_another_sort,
    is_widened,
    of_certain_change,
    of_widening,
)
from lineagekit.analysis.diff.sides import stated_columns
from lineagekit.model.datasets import Column, Dataset
from lineagekit.model.edges import Node
from lineagekit.model.inputs import STAR
from lineagekit.types.properties import types_differ


class ColumnChanges:
    """Takes pairs upstream first, so that what merely follows from a change is put down to it."""

    def __init__(self, matching: Matching) -> None:
        self._matching = matching
        self._causes: dict[tuple[ChangeKind, Node], Finding] = {}
        self._retyped: dict[Node, bool] = {}
        """For each column whose type differs, whether that is certain."""
        self._restated: set[Node] = set()
        """The columns whose type is wider, or is the same but stated more exactly on one side."""

    def of(self, pair: Pair, *, rows_changed: bool = False) -> Iterator[Finding]:
        for old, new in pair.columns:
            if old.name != new.name and not self._only_case_differs(pair, old, new):
                yield from self._renamed(pair, old, new)
            finding = self._altered(pair, old, new)
            if finding and not (rows_changed and _follows_from_rows(finding, old, new)):
                yield finding

    def removed(self, pair: Pair, old: Column) -> Iterator[Finding]:
        node = Node(pair.new.name, old.name)
        if not self._stays_in_star(pair, old):
            finding = Finding("removed", "cannot-tell", node, "", old.file, old.line)
            yield from self._unless_a_copy(_placed(finding, pair.old), old)
        elif not _copied_from(old):
            message = "It is no longer computed, and can only come through `*`."
            yield Finding(
                "logic", "changes-values", node, message, pair.new.file, pair.new.line, starts=[node]
            )

    def _stays_in_star(self, pair: Pair, old: Column) -> bool:
        """Whether a column that is no longer listed may be among those that cannot be."""
        star = stated_columns(pair.new).get(STAR)
        if star is None or old.name == STAR:
            return False
        starred = {self._matching.old_name(edge.dataset) for edge in star.inputs}
        is_swapped = not starred <= set(pair.old.upstream)
        return any(
            (edge.dataset in starred or is_swapped) and ("removed", Node(*edge[:2])) not in self._causes
            for edge in old.inputs
            if edge.column.lower() == old.name.lower()
        )

    def added(self, pair: Pair, new: Column) -> Iterator[Finding]:
        finding = Finding("added", "additive", Node(pair.new.name, new.name), "", new.file, new.line)
        finding.after = new.expression
        yield from self._unless_a_copy(_placed(finding, pair.new), new)

    def _renamed(self, pair: Pair, old: Column, new: Column) -> Iterator[Finding]:
        node = Node(pair.new.name, old.name)
        finding = Finding("renamed", "cannot-tell", node, "", new.file, new.line, old.name, new.name)
        if new.fingerprint is None:
            # Only its place and type say that it is the same column, so its values may well differ.
            finding.starts.append(Node(pair.new.name, new.name))
        copied = all(edge.column == new.name for edge in new.inputs)
        yield from self._unless_a_copy(_placed(finding, pair.new), old if copied else None)

    def _unless_a_copy(self, finding: Finding, column: Column | None) -> Iterator[Finding]:
        """A copy that shares the fate of its source, as under `SELECT *`, is no change of its own."""
        sources = _copied_from(column) if column else []
        for source in sources:
            if cause := self._causes.get((finding.kind, source)):
                cause.copies[finding.node] = source
                self._causes[finding.kind, finding.node] = cause
                return
        self._causes[finding.kind, finding.node] = finding
        yield finding

    def _only_case_differs(self, pair: Pair, old: Column, new: Column) -> bool:
        """Unquoted SQL names have no case. Those of Polars and of files do."""
        if old.name.lower() != new.name.lower() or pair.new.kind in ("file", "frame"):
            return False
        sides = (self._matching.old, pair.old, old), (self._matching.new, pair.new, new)
        return all(
            step.language == "sql" and f'"{column.name}"' not in (step.sql or "")
            for side, dataset, column in sides
            for step in side.writers.get(dataset.name, ())
        )

    def _altered(self, pair: Pair, old: Column, new: Column) -> Finding | None:
        has_logic = not (pair.old.is_source or pair.new.is_source)
        same_logic = not has_logic or self._matching.same_logic(old.fingerprint, new.fingerprint)
        if same_logic and old.type == new.type:
            return None
        node = Node(pair.new.name, new.name)
        certain = not (old.type_guessed or new.type_guessed)
        retyped = types_differ(old.type, new.type)
        is_own_retyping = retyped and not self._inherits_type(new, certain, same_logic)
        self._note_type(node, old, new, certain)
        if is_own_retyping and (verdict := self._of_retyping(pair, old, new, same_logic)):
            message = verdict.message + ("" if same_logic else " Its logic changed too.")
            types = str(old.type), str(new.type)
            finding = Finding("retyped", verdict.grade, node, message, new.file, new.line, *types)
        elif same_logic:
            return None
        else:
            finding = _new_logic(node, pair, old, new, retyped)
        finding.starts = [Node(pair.new.name, column.name) for column in _standing_for(new, pair.new)]
        return _placed(finding, pair.new)

    def _of_retyping(self, pair: Pair, old: Column, new: Column, same_logic: bool) -> Verdict | None:
        """None where the change of type says less than that of the logic."""
        node, side = Node(pair.new.name, new.name), self._matching.new
        is_guess = old.type_guessed or new.type_guessed
        if is_guess and same_logic:
            is_told = not _is_guessed_another_way(pair)
            return Verdict("cannot-tell", "The type is a guess. A CAST would settle it.") if is_told else None
        if old.type and new.type and is_widened(old.type, new.type):
            return of_widening(old.type, new.type) if same_logic else None
        if not is_guess:
            return of_certain_change(node, side)
        if is_of_another_sort(old.type, new.type) and side.network.edges_carrying(node):
            return Verdict("breaking", "Its readers get another sort of value.")
        return None

    def _inherits_type(self, column: Column, certain: bool, same_logic: bool) -> bool:
        """Whether an input's new type explains that of `column`. A guess does not explain what is certain."""
        for edge in column.inputs:
            source = Node(edge.dataset, edge.column)
            is_guess_explained = not certain and (same_logic or source not in self._restated)
            if source in self._retyped and (self._retyped[source] or is_guess_explained):
                return True
            if same_logic and source in self._restated:
                return True
        return False

    def _note_type(self, node: Node, old: Column, new: Column, certain: bool) -> None:
        if old.type == new.type:
            return
        retyped = types_differ(old.type, new.type) and not is_widened(old.type, new.type)
        self._retyped[node] = certain and retyped
        if old.type and new.type and not retyped:
            self._restated.add(node)


def _is_guessed_another_way(pair: Pair) -> bool:
    """A document that has no hash of a seed's content guessed its types by other rules."""
    is_hashed_on_one_side = (pair.old.source_fingerprints is None) != (pair.new.source_fingerprints is None)
    return pair.new.is_source and is_hashed_on_one_side


def _placed(finding: Finding, dataset: Dataset) -> Finding:
    if finding.file is None and finding.line is None:
        finding.file, finding.line = dataset.file, dataset.line
    return finding


def _follows_from_rows(finding: Finding, old: Column, new: Column) -> bool:
    """An aggregate's logic holds that of its rows, whose change is graded alike and reaches it anyway."""
    sees_rows = not new.inputs or any(edge.kind in ("aggregation", "window") for edge in new.inputs)
    looks_alike = old.expression == new.expression and _reads(old) == _reads(new)
    return finding.grade == "changes-values" and sees_rows and looks_alike


def _reads(column: Column) -> set[tuple[str, str, str]]:
    """Its inputs, less the sides of joins."""
    return {(edge.dataset, edge.column, edge.kind) for edge in column.inputs}


def _copied_from(column: Column) -> list[Node]:
    if all(edge.kind == "identity" and edge.column == column.name for edge in column.inputs):
        return [Node(edge.dataset, edge.column) for edge in column.inputs]
    return []


def _standing_for(column: Column, dataset: Dataset) -> list[Column]:
    if column.name != STAR:
        return [column]
    return [other for other in dataset.columns if other.fingerprint == column.fingerprint]


def _new_logic(node: Node, pair: Pair, old: Column, new: Column, retyped: bool) -> Finding:
    finding = Finding("logic", "changes-values", node, "", new.file, new.line)
    before, after = differing_steps(pair.old, old, pair.new, new) or (_formula(old), _formula(new))
    if "unknown" in (old.confidence, new.confidence):
        finding.grade, finding.message = "cannot-tell", "The code that computes it could not be read."
    elif new.fingerprint is None:
        finding.message = "No step fills it any more."
    elif before == after:
        finding.message = (
            "Its expression reads the same. The change is in a CTE, frame or function behind it."
        )
    if before != after:
        finding.before, finding.after = before, after
    if retyped:
        finding.message = f"{finding.message} Its type seems to go from `{old.type}` to `{new.type}`.".strip()
    return finding


def _formula(column: Column) -> str | None:
    copied = dict.fromkeys(f"{edge.dataset}.{edge.column}" for edge in column.inputs)
    return column.expression or ", ".join(copied) or None
