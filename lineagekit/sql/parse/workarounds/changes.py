"""Rewrites of queries, and of INSERT, UPDATE, DELETE and MERGE."""

from sqlglot import TokenType

from lineagekit.model.wording import words
from lineagekit.sql.parse.commands import explained_change
from lineagekit.sql.parse.tokens import AS, EVERYTHING_FROM, INSERT, UPDATE, TokenSpan
from lineagekit.sql.parse.workarounds.entries import Context, Rewrite

_CHANGES = words("INSERT UPDATE DELETE MERGE")
_WHEN = (TokenType.WHEN, "WHEN")
_MATCHED = (TokenType.VAR, "MATCHED")
_THEN = (TokenType.THEN, "THEN")


def table_as_query(span: TokenSpan, context: Context) -> TokenSpan:
    return span.replacing(0, 1, *EVERYTHING_FROM)


def explain_as_its_change(span: TokenSpan, context: Context) -> TokenSpan:
    return explained_change(span) or span


def replace_as_insert(span: TokenSpan, context: Context) -> TokenSpan:
    return (
        span
        if span.word(0) == "REPLACE" and span.word(1) in ("TABLE", "VIEW", "RECURSIVE")
        else span.replacing(0, 1, INSERT)
    )


def without_column_qualifiers(span: TokenSpan, context: Context) -> TokenSpan:
    opening = span.find(["(", "SELECT", "VALUES"])
    if span.word(opening) != "(" or span.word(opening + 2) != ".":
        return span
    for index in reversed(range(opening, span.after_brackets(opening))):
        if span.word(index) == ".":
            span = span.replacing(index - 1, index + 1)
    return span


def without_priority(span: TokenSpan, context: Context) -> TokenSpan:
    while span.word(1) in ("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED"):
        span = span.replacing(1, 2)
    return span


def without_by_position(span: TokenSpan, context: Context) -> TokenSpan:
    index = span.find(["BY", "SELECT"])
    return span.replacing(index, index + 2) if span.says(index, "BY", "POSITION") else span


def without_overriding(span: TokenSpan, context: Context) -> TokenSpan:
    index = span.find(["OVERRIDING"])
    return span.replacing(index, index + 3) if span.word(index + 2) == "VALUE" else span


def updated_query_as_cte(span: TokenSpan, context: Context) -> TokenSpan:
    """`UPDATE (query) SET ...` changes a table through the query, as if that were a CTE."""
    if not span.says(1, "(", "SELECT"):
        return span
    name = (TokenType.VAR, "changed")
    span = span.inserting(span.after_brackets(1), UPDATE, name)
    return span.replacing(0, 1, (TokenType.WITH, "WITH"), name, AS)


def remove_duplicates_as_branch(span: TokenSpan, context: Context) -> TokenSpan:
    if not span.says(span.size - 2, "REMOVE", "DUPLICATES"):
        return span
    branch = _WHEN, (TokenType.NOT, "NOT"), _MATCHED, _THEN, INSERT, (TokenType.ROW, "ROW")
    return span.replacing(span.size - 2, span.size, *branch)


def delete_where_as_branch(span: TokenSpan, context: Context) -> TokenSpan:
    start = span.find(["DELETE"])
    if span.word(start + 1) != "WHERE":
        return span
    end = span.find(["WHEN", "LOG"], start)
    span = span.inserting(end, _THEN, (TokenType.DELETE, "DELETE"))
    return span.replacing(start, start + 2, _WHEN, _MATCHED, (TokenType.AND, "AND"))


def without_top(span: TokenSpan, context: Context) -> TokenSpan:
    for index in reversed(list(span.outside_brackets())):
        if span.word(index) == "TOP" and span.word(index - 1) in _CHANGES:
            end = span.skip(span.after_brackets(index + 1), "PERCENT")
            span = span.replacing(index, end)
    return span


def with_compound_assignments_spelt_out(span: TokenSpan, context: Context) -> TokenSpan:
    """`a += b` is `a = a + b`."""
    for index in reversed(list(span.outside_brackets())):
        is_operator = span.word(index) in ("+", "-", "*", "/", "%")
        if is_operator and span.word(index + 1) == "=" and span.touches_next(index):
            equals_sign = span.part(index + 1, index + 2)
            target_and_operator = span.part(_start_of_target(span, index - 1), index + 1)
            span = span.part(0, index).followed_by(equals_sign, target_and_operator, span.part(index + 2))
    return span


def _start_of_target(span: TokenSpan, last: int) -> int:
    """Where `t.a` or `@a` starts."""
    start = last
    while span.word(start - 1) in (".", "@"):
        start -= 2 if span.word(start - 1) == "." else 1
    return start


def without_first_of_two_froms(span: TokenSpan, context: Context) -> TokenSpan:
    first = span.find(["DELETE"]) + 1
    if span.word(first) == "FROM" and span.has(["FROM"], first + 1):
        return span.replacing(first, first + 1)
    return span


REWRITES = (
    Rewrite(table_as_query, first_words={"TABLE"}, example="TABLE dst"),
    Rewrite(
        explain_as_its_change,
        first_words={"EXPLAIN"},
        example="EXPLAIN ANALYZE INSERT INTO dst SELECT a, b FROM t",
    ),
    Rewrite(
        replace_as_insert, first_words={"REPLACE", "UPSERT"}, example="REPLACE INTO dst SELECT a, b FROM t"
    ),
    Rewrite(
        without_column_qualifiers,
        dialects={"oracle", "mysql"},
        first_words={"INSERT"},
        example="INSERT INTO dst d (d.y, d.x) SELECT a, b FROM t",
    ),
    Rewrite(
        without_priority,
        first_words={"INSERT", "REPLACE"},
        example="INSERT DELAYED INTO dst SELECT a, b FROM t",
    ),
    Rewrite(
        without_by_position,
        dialects={"duckdb"},
        first_words={"INSERT"},
        example="INSERT INTO dst BY POSITION SELECT a, b FROM t",
    ),
    Rewrite(
        without_overriding,
        dialects={"postgres"},
        first_words={"INSERT", "MERGE", "WITH"},
        contains="overriding",
        example="INSERT INTO dst OVERRIDING SYSTEM VALUE SELECT a, b FROM t",
    ),
    Rewrite(updated_query_as_cte, first_words={"UPDATE"}, example="UPDATE (SELECT x, y FROM dst) SET x = y"),
    Rewrite(
        remove_duplicates_as_branch,
        first_words={"MERGE"},
        example="MERGE INTO dst USING log ON x = p REMOVE DUPLICATES",
    ),
    Rewrite(
        delete_where_as_branch,
        dialects={"oracle"},
        first_words={"MERGE"},
        example="MERGE INTO dst USING t ON (x = a) WHEN MATCHED THEN UPDATE SET y = b DELETE WHERE c > 0",
    ),
    Rewrite(
        without_top,
        dialects={"tsql"},
        first_words=_CHANGES | {"WITH"},
        contains="top",
        example="UPDATE TOP (10) dst SET x = y",
    ),
    Rewrite(
        with_compound_assignments_spelt_out,
        dialects={"tsql"},
        first_words=_CHANGES | {"SELECT", "WITH"},
        example="UPDATE dst SET x += y",
    ),
    Rewrite(
        without_first_of_two_froms,
        dialects={"tsql"},
        first_words={"DELETE", "WITH"},
        example="DELETE FROM dst FROM dst JOIN t ON x = a",
    ),
)
