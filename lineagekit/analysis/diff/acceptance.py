"""The breaks that a team means, as `[[accept]]` in its settings names them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from lineagekit.analysis.diff.changes import AcceptedError, Change, Grade, LineageDiff, is_at_least, regraded
from lineagekit.model.diagnostics import Diagnostic, did_you_mean

_QUOTED = re.compile(r"""[`"']([^`"'\n]+)[`"']""")
_OFFERS = re.compile("Did you mean|valid columns")
_OF_A_WHOLE_STEP = ("added", "unknown", "refused")


class Acceptance(NamedTuple):
    name: str
    """Of a change, or of the file or dataset of an error."""
    reason: str
    file: str
    line: int | None


def with_acceptances(diff: LineageDiff, old: Sequence[Acceptance], new: Sequence[Acceptance]) -> LineageDiff:
    """`diff`, with what `new` accepts. What `old` has too was written for an earlier change, and is spent."""
    earlier = Counter(map(_wording, old))
    reasons: dict[Change | Diagnostic, str] = {}
    unused = []
    for acceptance in new:
        earlier[_wording(acceptance)] -= 1
        covered = _covered(diff, acceptance.name)
        if earlier[_wording(acceptance)] >= 0:
            unused.append(_spent(acceptance, is_wanted=bool(covered)))
        elif covered:
            reasons = dict.fromkeys(covered, acceptance.reason) | reasons
        else:
            unused.append(_unmatched(acceptance, diff))
    for change in diff.changes:
        errors = [error for error in diff.new_errors if _is_due_to(change, error)]
        if errors and all(error in reasons for error in errors):
            reasons.setdefault(change, reasons[errors[0]])
    return regraded(
        diff,
        changes=tuple(replace(change, accepted=reasons.get(change)) for change in diff.changes),
        new_errors=tuple(error for error in diff.new_errors if error not in reasons),
        left_out=tuple(gap for gap in diff.left_out if gap not in reasons),
        accepted_errors=tuple(AcceptedError(e, reasons[e]) for e in _errors(diff) if e in reasons),
        unused_acceptances=tuple(unused),
    )


def names_to_accept(diff: LineageDiff, bar: Grade) -> list[str]:
    """The names that would let `diff` pass at `bar`. What was left out is better cured than accepted."""
    failing = [change for change in diff.changes if not change.accepted and is_at_least(change.grade, bar)]
    failing = [c for c in failing if not any(_is_due_to(c, error) for error in diff.new_errors)]
    errors = [error for error in diff.new_errors if not any(_shows(error, change) for change in failing)]
    names = [*(str(change.place) for change in failing), *(error.file or error.dataset for error in errors)]
    return list(dict.fromkeys(filter(None, names)))


def _wording(acceptance: Acceptance) -> tuple[str, ...]:
    return acceptance.name, *acceptance.reason.split()


def _errors(diff: LineageDiff) -> list[Diagnostic]:
    return [*diff.new_errors, *(gap for gap in diff.left_out if gap.severity == "error")]


def _covered(diff: LineageDiff, name: str) -> list[Change | Diagnostic]:
    changes = [change for change in diff.changes if str(change.place) == name]
    # Who accepts that a dataset loses its contract, say, has not accepted a slip in its code.
    means_its_step = all(change.kind in _OF_A_WHOLE_STEP for change in changes)
    errors = [
        error
        for error in _errors(diff)
        if name == error.file
        or (name == error.dataset and means_its_step)
        or any(_shows(error, change) for change in changes)
    ]
    return [*changes, *errors]


def _shows(error: Diagnostic, change: Change) -> bool:
    """Whether `error` is just `change`, as one of its readers meets it."""
    if error.code == "syntax-error":
        return False
    places = {(reader.file, reader.line) for reader in change.readers if reader.file}
    # A line may hold a second unknown name, which is a slip of its own.
    has_a_name = change.column is not None or change.kind in ("removed", "renamed")
    if (error.file, error.line) in places and not (has_a_name and error.code == "unknown-column"):
        return True
    nodes = change.place, *change.copies
    datasets = {*(node.dataset for node in nodes), *(reader.name for reader in change.readers)}
    names = {(node.column or node.dataset).rpartition(".")[2].casefold() for node in nodes}
    is_near = error.dataset in datasets or (error.file, error.line) in places
    return is_near and not names.isdisjoint(_names_in(error))


def _names_in(error: Diagnostic) -> Iterator[str]:
    for quoted in _QUOTED.findall(_OFFERS.split(error.message)[0]):
        yield quoted.rpartition(".")[2].casefold()


def _is_due_to(change: Change, error: Diagnostic) -> bool:
    """Whether `change` says no more than that the step with `error` cannot be read."""
    if change.column is not None or change.dataset != error.dataset:
        return False
    is_same_line = (change.file, change.line) == (error.file, error.line)
    return change.kind == "unknown" or (change.kind == "refused" and is_same_line)


def _spent(acceptance: Acceptance, *, is_wanted: bool) -> Diagnostic:
    cure = "To accept this change too, give it a new reason." if is_wanted else "It can be deleted."
    message = f"`{acceptance.name}` was accepted on the old side already, for an earlier change. {cure}"
    return Diagnostic(
        "warning" if is_wanted else "info", "spent-acceptance", message, acceptance.file, acceptance.line
    )


def _unmatched(acceptance: Acceptance, diff: LineageDiff) -> Diagnostic:
    known = {str(change.place) for change in diff.changes}
    known.update(name for error in _errors(diff) for name in (error.file, error.dataset) if name)
    cure = did_you_mean(acceptance.name, known) or " Correct the name, or delete it."
    message = f"`{acceptance.name}` names no change and no new error, so it accepts nothing.{cure}"
    return Diagnostic("warning", "unmatched-acceptance", message, acceptance.file, acceptance.line)
