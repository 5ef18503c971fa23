"""The words that the terminal and the Markdown forms of a diff share."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, islice
from operator import attrgetter
from typing import NamedTuple

from lineagekit.analysis.diff.changes import (
    Change,
    Elsewhere,
    LineageDiff,
    Reach,
    ReachedCheck,
    Reader,
)
from lineagekit.model.diagnostics import place
from lineagekit.model.edges import Node
from lineagekit.model.wording import counted

GRADE_WORDS = {
    "breaking": "breaking",
    "cannot-tell": "cannot tell",
    "changes-values": "changes values",
    "additive": "additive",
    "accepted": "accepted",
    "unchanged": "no change",
}
_MOST_TO_ACCEPT = 5
_HAPPENINGS = {
    "logic": "logic changed",
    "rows": "rows changed",
    "refused": "step would be refused",
    "rebound": "other columns in the same place",
    "contract": "contract changed",
    "rule": "rule changed",
    "pii": "pii in a new place",
    "unknown": "not comparable",
}


class Item(NamedTuple):
    """A user's name for something, and a remark on it."""

    name: str
    remark: str = ""


class Listing(NamedTuple):
    """The first of `total` items, under a label."""

    label: str
    items: list[Item]
    total: int

    @property
    def more(self) -> int:
        return self.total - len(self.items)


class Advice(NamedTuple):
    """The lines of TOML that accept what fails, and how many more names would need such lines."""

    file: str
    lines: list[str]
    more: int


def advice(to_accept: Mapping[str, Sequence[str]]) -> list[Advice]:
    """`to_accept` has the names for each file of settings. The reason is blank, for the team to give."""
    found = []
    for file, names in islice(to_accept.items(), _MOST_TO_ACCEPT):
        quoted = [json.dumps(name, ensure_ascii=False) for name in names[:_MOST_TO_ACCEPT]]
        lines = [line for name in quoted for line in ("[[accept]]", f"change = {name}", 'reason = ""')]
        found.append(Advice(file, lines, len(names) - len(quoted)))
    return found


def standing(change: Change) -> str:
    """A key of `GRADE_WORDS`."""
    return "accepted" if change.accepted else change.grade


def headline(diff: LineageDiff) -> str:
    has_accepted = diff.accepted_errors or any(change.accepted for change in diff.changes)
    besides = ", besides what is accepted" if has_accepted and diff.verdict != "accepted" else ""
    return GRADE_WORDS[diff.verdict] + besides


def tally(changes: Sequence[Change]) -> str:
    """`3 changes (1 breaking, 2 additive)`."""
    counts = Counter(map(standing, changes))
    grades = ", ".join(f"{counts[grade]:,} {words}" for grade, words in GRADE_WORDS.items() if counts[grade])
    return f"{counted(len(changes), 'change')} ({grades})"


def summary(diff: LineageDiff) -> str:
    """The sentences that follow the verdict. They hold nothing that a user wrote."""
    sentences = []
    if diff.changes:
        reaching = f", reaching {reached}" if (reached := _reached(diff)) else ""
        sentences.append(f"{tally(diff.changes)}{reaching}.")
    if pii := [change for change in diff.changes if change.kind == "pii" and change.grade != "additive"]:
        sentences.append(f"Personal data (pii) reaches {counted(len(pii), 'new column')}.")
    if diff.new_errors:
        sentences.append(f"The new side has {counted(len(diff.new_errors), 'new error')}.")
    if diff.not_compared:
        sentences.append("Part of the old side could not be read, and was not compared.")
    if diff.accepted_errors:
        sentences.append(f"The team accepts {counted(len(diff.accepted_errors), 'error')}.")
    if diff.left_out:
        has_changed = any(gap.severity == "error" for gap in diff.left_out)
        sentences.append(f"Some files{' that changed' * has_changed} were left out, and were not compared.")
    return " ".join(sentences) or "Both sides have the same lineage and logic."


def _reached(diff: LineageDiff) -> str:
    """`3 columns, 1 check`."""
    projects = {found.project for change in diff.changes for found in change.elsewhere}
    sizes = {
        "column": sum(len(dataset.columns) for dataset in diff.reach.datasets),
        "check": len(diff.reach.checks),
        "contract": len(diff.reach.contracts),
        "exposure": len(diff.reach.exposures),
        "other project": len(projects),
    }
    return ", ".join(counted(size, noun) for noun, size in sizes.items() if size)


def happening(change: Change) -> str:
    return _HAPPENINGS.get(change.kind) or f"{'dataset' if change.column is None else 'column'} {change.kind}"


def shows_code(change: Change) -> bool:
    """Whether `before` and `after` are expressions, as against names or types."""
    return change.kind in ("logic", "added", "rows")


def listings(change: Change, most: int) -> list[Listing]:
    """What a change reaches, with at most `most` items under each label. Empty lists are left out."""
    copies = set(change.copies)
    found = [
        _listing("still used by", [_reader(reader) for reader in change.readers], most),
        _listing(f"{change.kind} with it", [Item(str(copy)) for copy in change.copies], most),
        *_reach_listings(change.reach, copies, most),
        _listing("other projects", [_elsewhere(other) for other in change.elsewhere], most),
    ]
    return [listing for listing in found if listing.total]


def owners(diff: LineageDiff, most: int) -> Listing:
    abroad = {other.owner for change in diff.changes for other in change.elsewhere if other.owner}
    return _listing("owners", [Item(name) for name in sorted(abroad.union(diff.reach.owners))], most)


def _reach_listings(reach: Reach, copies: set[Node], most: int) -> Iterable[Listing]:
    yield _reached_columns(reach, copies, most)
    yield _listing("every column of", [Item(found.name) for found in reach.datasets if found.rows], most)
    yield Listing("checks", list(_checks(reach.checks[:most])), len(reach.checks))
    yield _listing("contracts", [Item(name) for name in reach.contracts], most)
    yield _listing("exposures", [Item(name) for name in reach.exposures], most)
    yield _listing("owners", [Item(name) for name in reach.owners], most)


def _reached_columns(reach: Reach, copies: set[Node], most: int) -> Listing:
    """Without the `copies`, and without the datasets whose rows change: both have listings of their own."""
    by_column = [dataset for dataset in reach.datasets if not dataset.rows]
    places = (Node(dataset.name, column) for dataset in by_column for column in dataset.columns)
    names = islice((Item(str(found)) for found in places if found not in copies), most)
    reached = {dataset.name for dataset in by_column}
    left_out = [copy for copy in copies if copy.dataset in reached]
    total = sum(len(dataset.columns) for dataset in by_column) - len(left_out)
    return Listing("columns", list(names), max(total, 0))


def _checks(checks: Sequence[ReachedCheck]) -> Iterable[Item]:
    """A dataset is named once, after the last of its checks."""
    for dataset, of_dataset in groupby(sorted(checks, key=attrgetter("dataset")), attrgetter("dataset")):
        *others, last = of_dataset
        yield from (Item(check.name) for check in others)
        yield Item(last.name, f"these {len(others) + 1} on {dataset}" if others else f"on {dataset}")


def _listing(label: str, items: list[Item], most: int) -> Listing:
    return Listing(label, items[:most], len(items))


def _reader(reader: Reader) -> Item:
    kind = "" if reader.kind == "step" else reader.kind
    return Item(reader.name, ", ".join(filter(None, [kind, place(reader.file, reader.line)])))


def _elsewhere(other: Elsewhere) -> Item:
    remark = f"in {other.project}" + (f", owned by {other.owner}" if other.owner else "")
    return Item(str(Node(other.dataset, other.column)), remark)
