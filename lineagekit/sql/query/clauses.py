"""The keys under which sqlglot keeps the clauses of a query."""

from lineagekit.model.wording import words

SORTS = ("distribute", "cluster", "sort", "order")
CUTS = ("limit", "offset", "sample")
UNDERSTOOD = words(
    "with_ kind expressions hint distinct into from_ operation_modifiers exclude match laterals joins "
    "connect pivots prewhere where group having qualify windows locks settings format options for_"
).union(SORTS, CUTS)
"""A SELECT with any other clause is reported, as its rows may not be what they seem."""
