"""The keys under which sqlglot keeps the clauses of a query."""

from sqlglot import exp

from lineagekit.model.wording import words
from lineagekit.sql.parse.workarounds.pipes import PIPE

SORTS = ("distribute", "cluster", "sort", "order")
CUTS = ("limit", "offset", "sample")
UNDERSTOOD = words(
    "with_ kind expressions hint distinct into from_ operation_modifiers exclude match laterals joins "
    "connect pivots prewhere where group having qualify windows locks settings format options for_"
).union(SORTS, CUTS)
"""A SELECT with any other clause is reported, as its rows may not be what they seem."""


def is_pipeline(node: exp.Expression) -> bool:
    """Whether this SELECT only lists the steps of a query in pipe syntax."""
    if type(node) is not exp.Select or node.args.get("from_") or not node.expressions:
        return False
    return bool(node.expressions[0].alias in (f"{PIPE}FROM", f"{PIPE}QUERY"))
