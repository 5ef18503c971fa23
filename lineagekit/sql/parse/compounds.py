"""Statements that are short for others."""

from sqlglot import TokenType

from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan

_LONGEST_HEADER = 6
_SHORT_COMMANDS = words("DROP TRUNCATE USE")
_NEXT_STARTS = words("CREATE INSERT MERGE SELECT UPDATE DELETE")


def with_exec_if_call(span: TokenSpan, dialect: Dialect) -> TokenSpan:
    """The first statement of a batch may call a procedure by its name alone.

    A name with no schema and no usual prefix could as well be a misspelt keyword.
    """
    name, _ = name_at(span, 0, dialect)
    if (
        len(name) > 1
        or span.type_at(0) is TokenType.IDENTIFIER
        or (name and name[0].text.lower().startswith(("sp_", "xp_", "usp")))
    ):
        return span.inserting(0, (TokenType.VAR, "EXEC"))
    return span


def statements_in(span: TokenSpan) -> list[TokenSpan]:
    if span.word(0) in _SHORT_COMMANDS:
        return _without_semicolons(span)
    return _with_own_refresh(span)


def _without_semicolons(span: TokenSpan) -> list[TokenSpan]:
    """Some editors end a statement with its line. One that is not parsed would then hide the next."""
    for index in span.outside_brackets(2):
        is_first_on_line = span.tokens[index - 1].line < span.tokens[index].line
        if is_first_on_line and span.word(index) in _NEXT_STARTS:
            return [span.part(0, index), span.part(index)]
    return [span]


def _with_own_refresh(span: TokenSpan) -> list[TokenSpan]:
    """A dynamic table with REFRESH USING is a table, and a change that calls it SELF."""
    if span.word(0) != "CREATE" or "DYNAMIC" not in map(span.word, range(_LONGEST_HEADER)):
        return [span]
    start = next(
        (index for index in span.outside_brackets() if span.says(index, "REFRESH", "USING", "(")), None
    )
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
