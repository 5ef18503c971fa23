"""The columns that an expression reads, the part that each plays, and the expression's logic."""

from lineagekit.sql.expressions.aggregates import is_aggregate
from lineagekit.sql.expressions.evaluation import described, unaliased, value_of
from lineagekit.sql.expressions.member_access import star_columns
from lineagekit.sql.expressions.rules import rule_for
from lineagekit.sql.expressions.visitor import RULES_BY_CLASS, ExpressionVisitor, decide_rows

__all__ = [
    "ExpressionVisitor",
    "decide_rows",
    "described",
    "is_aggregate",
    "star_columns",
    "unaliased",
    "value_of",
]

RULES_BY_CLASS.choose = rule_for
