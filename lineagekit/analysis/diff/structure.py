"""What changed in the code: datasets, their rows and their columns."""

from collections.abc import Collection, Iterator

from lineagekit.analysis.diff.columns import ColumnChanges
from lineagekit.analysis.diff.findings import Finding
from lineagekit.analysis.diff.formulas import differing_conditions
from lineagekit.analysis.diff.intake import with_intake_changes
from lineagekit.analysis.diff.matching import Matching, Pair
from lineagekit.analysis.diff.rebinding import Rebinding
from lineagekit.analysis.diff.refusals import refusals
from lineagekit.analysis.diff.removals import Removals
from lineagekit.analysis.diff.sides import Side, is_defined, is_private, is_unreadable, stated_columns
from lineagekit.analysis.diff.variants import with_variant_changes
from lineagekit.model.datasets import Dataset
from lineagekit.model.diagnostics import Diagnostic
from lineagekit.model.edges import Node
from lineagekit.model.inputs import STAR
from lineagekit.model.needs import may_say

_ROW_WORDS = {"filter": "filters on", "join": "joins on", "group_by": "groups by", "sort": "sorts by"}
_MOST_NAMED = 5


class CodeChanges:
    def __init__(self, matching: Matching) -> None:
        self._matching = matching
        self._old, self._new = matching.old, matching.new
        self._columns = ColumnChanges(matching)
        self._rebinding = Rebinding(matching)
        self._removals = Removals(matching.new, self._rebinding)
        self._obscured = {source.name for sources in matching.remains.values() for source in sources}
        """Datasets whose columns are known on one side alone, which leaves their readers in the dark too."""
        self._newly_listed: set[str] = set()
        """Those among them that only gained a schema, so that no finding speaks for their readers."""
        self._new_blind_spots = _BlindSpots(self._new, self._old)
        self._old_blind_spots = _BlindSpots(self._old, self._new)

    def find(self, new_errors: Collection[Diagnostic]) -> list[Finding]:
        findings = []
        for pair in self._matching.pairs:
            own = with_variant_changes(list(self._of_pair(pair)), pair, self._matching)
            findings += with_intake_changes(own, pair, self._matching)
        findings += self._newly_excluded()
        findings += self._lost_from_unread_code()
        for finding in findings:
            if finding.kind in ("removed", "renamed") and finding.node.column is not None:
                self._removals.grade_column(finding)
        findings += map(self._removed, filter(_is_announced, self._matching.removed))
        findings += map(self._added, filter(_is_announced, self._matching.added))
        findings += self._rebinding.find()
        self._rebinding.mark(findings)
        findings += refusals(self._matching, findings, new_errors)
        return list(filter(self._matters, findings))

    def _newly_excluded(self) -> Iterator[Finding]:
        """A `*` over a table with no schema lists no column that it could be seen to lose."""
        known = {(need.reader, need.column) for need in self._old.needs("exclusion")}
        for need in self._new.needs("exclusion") if self._old.knows_needs else ():
            was, new = self._matching.old_name(need.reader or ""), self._new.datasets.get(need.reader or "")
            if new and need.column and was in self._old.datasets and (was, need.column) not in known:
                stated = [*stated_columns(new), *stated_columns(self._old.datasets[was])]
                if need.column.lower() not in map(str.lower, stated):
                    yield Finding(
                        "removed", "cannot-tell", Node(new.name, need.column), "", need.file, need.line
                    )

    def _lost_from_unread_code(self) -> Iterator[Finding]:
        """Code that cannot be read lists no columns, but one that it no longer names is surely gone."""
        for pair in self._matching.pairs:
            is_in_the_dark = is_unreadable(pair.new) or not is_defined(pair.new)
            if pair.new.columns_complete or not is_in_the_dark or pair.old.columns_complete:
                continue
            before, after = self._old.words_of(pair.old), self._new.words_of(pair.new)
            if before and after and not may_say(after, "* FROM"):
                for column in pair.new.columns:
                    if may_say(before, column.name) and not may_say(after, column.name):
                        node = Node(pair.new.name, column.name)
                        yield Finding("removed", "cannot-tell", node, "", pair.new.file, pair.new.line)

    def _matters(self, finding: Finding) -> bool:
        """A temporary table's names are as private as a CTE's."""
        if finding.kind not in ("added", "removed", "renamed") or finding.readers:
            return True
        names = [node.dataset for node in (finding.node, *finding.copies)]
        return not all(is_private(self._old.datasets.get(n) or self._new.datasets[n]) for n in names)

    def _removed(self, old: Dataset) -> Finding:
        remains = self._matching.remains.get(old.name, [])
        if self._new_blind_spots.may_hide(old):
            finding = _unknown(old, "It is missing, but may be in code that could not be read.")
            finding.starts += [Node(source.name) for source in remains]
            return finding
        finding = Finding("removed", "cannot-tell", Node(old.name), "", old.file, old.line)
        self._removals.grade_dataset(finding, remains)
        if old.contract and not finding.readers:
            finding.grade, finding.message = "breaking", "A contract promised it to its readers."
        return finding

    def _added(self, new: Dataset) -> Finding:
        if self._old_blind_spots.may_hide(new):
            return _unknown(new, "It may be new, or may have been in code that could not be read.")
        return Finding("added", "additive", Node(new.name), "", new.file, new.line)

    def _of_pair(self, pair: Pair) -> Iterator[Finding]:
        old, new = pair.old, pair.new
        if pair.renamed or (is_private(new) and not is_private(old)):
            yield self._lost_name(pair)
        if is_unreadable(old) or is_unreadable(new) or self._lost_a_step(pair):
            yield from self._unreadable(pair)
            return
        is_listed_on_one_side = _can_be_listed(old) != _can_be_listed(new)
        if is_listed_on_one_side and self._obscured.intersection(new.upstream):
            if not self._is_behind_a_finding(new):
                self._newly_listed.add(new.name)
                yield from self._rows(pair)
            self._obscured.add(new.name)
            yield from self._columns.of(pair)
            return
        if self._is_declared_in_the_dark(pair):
            yield _unknown(new, "Its inputs are known on one side only, so its logic cannot be compared.")
            yield from self._come_and_gone(pair)
            return
        rows = list(self._rows(pair))
        yield from rows
        yield from self._columns.of(pair, rows_changed=bool(rows))
        if is_listed_on_one_side:
            yield from self._listed_on_one_side(pair)
        else:
            yield from self._come_and_gone(pair)

    def _is_behind_a_finding(self, dataset: Dataset) -> bool:
        return any(name in self._obscured and name not in self._newly_listed for name in dataset.upstream)

    def _is_declared_in_the_dark(self, pair: Pair) -> bool:
        """Declared lineage hides that a step could be called on one side only."""
        return (
            not self._obscured.isdisjoint(pair.new.upstream)
            and any(column.declared for column in pair.new.columns)
            and not self._matching.same_logic(pair.old.row_fingerprint, pair.new.row_fingerprint)
        )

    def _lost_name(self, pair: Pair) -> Finding:
        old, new = pair.old, pair.new
        finding = Finding(
            "renamed", "cannot-tell", Node(old.name), "", new.file, new.line, old.name, new.name
        )
        if not pair.renamed:
            message = "It is now a temporary table, which only its own script can read."
            return Finding("removed", "cannot-tell", Node(old.name), message, new.file, new.line)
        self._removals.grade_dataset(finding, self._matching.remains.get(old.name, []))
        if new.is_source:
            finding.starts.append(Node(new.name))
        return finding

    def _lost_a_step(self, pair: Pair) -> bool:
        """Whether a statement that writes it may be among those that could not be read."""
        hidden = self._new_blind_spots.holds(pair.old) or self._old_blind_spots.holds(pair.new)
        old_writers = self._old.writers.get(pair.old.name, ())
        new_writers = self._new.writers.get(pair.new.name, ())
        return hidden and len(old_writers) != len(new_writers)

    def _unreadable(self, pair: Pair) -> Iterator[Finding]:
        old, new = pair.old, pair.new
        same = self._matching.same_logic
        if same(old.row_fingerprint, new.row_fingerprint) and not (pair.added or pair.removed):
            yield from self._columns.of(pair)
            return
        follows = self._is_behind_a_finding(new)
        self._obscured.add(new.name)
        if not follows:
            side = "old" if is_unreadable(old) and not is_unreadable(new) else "new"
            yield _unknown(new, f"Its {side} code could not be read, so the two cannot be compared.")

    def _come_and_gone(self, pair: Pair) -> Iterator[Finding]:
        for column in pair.removed:
            yield from self._columns.removed(pair, column)
        for column in pair.added:
            yield from self._columns.added(pair, column)

    def _listed_on_one_side(self, pair: Pair) -> Iterator[Finding]:
        old, new = pair.old, pair.new
        self._obscured.add(new.name)
        if _can_be_listed(old):
            yield _unknown(new, "Its columns can no longer be listed, so some may be gone.")
            for column in pair.removed if STAR in stated_columns(new) else ():
                yield from self._columns.removed(pair, column)
            return
        if old.is_source:
            self._newly_listed.add(new.name)
        else:
            yield _unknown(new, "Its old columns could not be listed, so some may be gone.")
        for column in old.columns:
            if column.name != STAR and not new.column(column.name):
                yield from self._columns.removed(pair, column)

    def _rows(self, pair: Pair) -> Iterator[Finding]:
        old, new = pair.old, pair.new
        if self._matching.same_logic(old.row_fingerprint, new.row_fingerprint):
            return
        finding = Finding("rows", "changes-values", Node(new.name), "", new.file, new.line)
        finding.starts.append(finding.node)
        if new.is_source:
            finding.grade, finding.message = "cannot-tell", "No step in this project writes it any more."
        elif old.is_source:
            finding.message = "A step in this project now writes it."
        else:
            finding.message = _row_differences(old, new)
            finding.before, finding.after = differing_conditions(old, new) or (None, None)
        yield finding


class _BlindSpots:
    """The files that one side could not read, in which a dataset of the other side may lie unseen."""

    def __init__(self, side: Side, other: Side) -> None:
        self._other = other
        self._files = {error.file for error in side.unread}
        # A file that the other side knows nothing of may be any of its files, moved.
        strangers = self._files - other.files() - {error.file for error in other.unread}
        self._anywhere = bool(strangers)
        self._kept = side.files() if strangers else set()
        # A function names only some of its outputs. What it sinks shows only if it can be called.
        self._uncalled = {
            (step.file, step.name)
            for name, steps in side.writers.items()
            for step in steps
            if step.language == "polars" and name in side.datasets and is_unreadable(side.datasets[name])
        }

    def holds(self, dataset: Dataset) -> bool:
        return bool(self._files) and not self._files.isdisjoint(self._other.files_of(dataset))

    def may_hide(self, dataset: Dataset) -> bool:
        writers = self._other.writers.get(dataset.name, ()) if dataset.kind == "file" else ()
        if any((step.file, step.name) in self._uncalled for step in writers):
            return True
        return self.holds(dataset) or (self._anywhere and dataset.file not in self._kept)


def _is_announced(dataset: Dataset) -> bool:
    """A source comes and goes with its readers, whose own changes say so."""
    return is_defined(dataset) or dataset.contract is not None


def _can_be_listed(dataset: Dataset) -> bool:
    """An `INSERT` into a table with no DDL lists what it writes, though there may be more."""
    return dataset.columns_complete or (not dataset.is_source and STAR not in stated_columns(dataset))


def _unknown(dataset: Dataset, message: str) -> Finding:
    node = Node(dataset.name)
    return Finding("unknown", "cannot-tell", node, message, dataset.file, dataset.line, starts=[node])


def _row_differences(old: Dataset, new: Dataset) -> str:
    before, after = _row_facts(old), _row_facts(new)
    sentences = []
    for when, has, lacks in (("now", after, before), ("no longer", before, after)):
        for verb, names in has.items():
            if differing := names - lacks[verb]:
                sentences.append(f"It {when} {verb} {_some(sorted(differing))}.")
    return " ".join(sentences) or "A filter, join, grouping, sort or limit changed, on the same columns."


def _row_facts(dataset: Dataset) -> dict[str, set[str]]:
    facts = {"reads": set(dataset.upstream), **{verb: set[str]() for verb in _ROW_WORDS.values()}}
    for edge in dataset.row_inputs:
        facts[_ROW_WORDS[edge.kind]].add(f"{edge.dataset}.{edge.column}")
    return facts


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(f"`{name}`" for name in names[:_MOST_NAMED]) + more
