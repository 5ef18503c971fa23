"""From two documents to their diff."""

from collections import Counter

from lineagekit.analysis.diff.changes import Change, LineageDiff, Reach, gravest_first, verdict_of
from lineagekit.analysis.diff.findings import Finding
from lineagekit.analysis.diff.guarantees import guarantee_changes
from lineagekit.analysis.diff.matching import Matching
from lineagekit.analysis.diff.reach import Downstream
from lineagekit.analysis.diff.sides import Side
from lineagekit.analysis.diff.structure import CodeChanges
from lineagekit.model.diagnostics import Diagnostic, by_place
from lineagekit.model.document import LineageDocument

# Every change may reach every column, so listing each one's reach in full would grow with the square of
# the project. The changes share this many hops, and the diff's own reach is always whole.
_HOPS_TO_SHARE = 400_000
_FEWEST_HOPS = 10


def diff_documents(old: LineageDocument, new: LineageDocument) -> LineageDiff:
    """What changed from `old` to `new`, how grave each change is, and what it reaches."""
    before, after = Side(old), Side(new)
    matching = Matching(before, after)
    new_errors = _new_errors(before.errors, after.errors)
    findings = [*CodeChanges(matching).find(new_errors), *guarantee_changes(matching)]
    diff = LineageDiff(
        project=new.project.name,
        verdict=verdict_of([], doubted=bool(new_errors or before.unread)),
        new_errors=new_errors,
        not_compared=tuple(before.unread),
    )
    if not findings:
        return diff
    downstream = Downstream(before, after)
    limit = max(_FEWEST_HOPS, _HOPS_TO_SHARE // len(findings))
    changes = gravest_first(_change(finding, downstream.of(finding, limit)) for finding in findings)
    reach, edges = downstream.of_all(findings)
    verdict = verdict_of(changes, doubted=diff.verdict != "unchanged")
    return diff.model_copy(update={"verdict": verdict, "changes": changes, "reach": reach, "edges": edges})


def _change(found: Finding, reach: Reach) -> Change:
    return Change(
        found.kind,
        found.grade,
        found.node.dataset,
        found.node.column,
        message=found.message,
        before=found.before,
        after=found.after,
        file=found.file,
        line=found.line,
        copies=tuple(found.copies),
        readers=tuple(found.readers),
        reach=reach,
    )


def _new_errors(old: list[Diagnostic], new: list[Diagnostic]) -> tuple[Diagnostic, ...]:
    """An error that only moved to another line, which its message may quote, is not new."""
    known = Counter((error.code, error.dataset or error.file) for error in old)
    worded = {(error.code, error.message) for error in old}
    fresh = []
    for error in sorted(new, key=lambda error: (error.code, error.message) not in worded):
        key = error.code, error.dataset or error.file
        known[key] -= 1
        if known[key] < 0:
            fresh.append(error)
    return tuple(by_place(fresh))
