"""What changed between two lineage documents, how much it matters, and what it reaches."""

from lineagekit.analysis.diff.changes import Change, Elsewhere, LineageDiff
from lineagekit.analysis.diff.compare import diff_documents

__all__ = ["Change", "Elsewhere", "LineageDiff", "diff_documents"]
