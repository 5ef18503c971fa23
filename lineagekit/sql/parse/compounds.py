"""Statements that are short for others."""

from sqlglot import TokenType

from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan

_LONGEST_HEADER = 6


def with_exec_if_call(span: TokenSpan, dialect: Dialect) -> TokenSpan:
    """The first statement of a batch may call a procedure by its name alone.

    A name with no schema and no usual prefix could as well be a misspelt keyword.
    """
    name, _ = name_at(span, 0, dialect)
    if len(name) > 1 or (name and name[0].text.lower().startswith(("sp_", "xp_", "usp"))):
        return span.inserting(0, (TokenType.VAR, "EXEC"))
    return span


def statements_in(span: TokenSpan) -> list[TokenSpan]:
    """A dynamic table with REFRESH USING is a table, and a change that calls it SELF."""
    if span.word(0) != "CREATE" or "DYNAMIC" not in map(span.word, range(_LONGEST_HEADER)):
        return [span]
    start = next((index for index in span.outside_brackets() if span.says(index, "REFRESH", "USING", "(")), None)
    if start is None:
        return [span]
    name_start = name_end = created_at(span).name
    while span.word(name_end + 1) == ".":
        name_end += 2
    name = [(token.token_type, token.text) for token in span.tokens[name_start : name_end + 1]]
    change = span.inside_brackets(start + 2)
    for index in reversed(range(change.size)):
        if change.keyword(index) == "SELF" and change.word(index - 1) in ("INTO", "FROM", "JOIN", "USING"):
            change = change.replacing(index, index + 1, *name)
        elif change.keyword(index) == "SELF" and change.word(index + 1) == ".":
            change = change.replacing(index, index + 1, name[-1])
    return [span.replacing(start, span.after_brackets(start + 2)), *([change] if change.tokens else [])]
