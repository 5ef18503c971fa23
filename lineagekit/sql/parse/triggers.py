"""A trigger's assignment to its own row, as the UPDATE that it amounts to."""

from sqlglot import TokenType

from lineagekit.model.names import TableName
from lineagekit.sql.parse.tokens import COMMA, DOT, SET, UPDATE, NewToken, TokenSpan


def as_update(assignment: TokenSpan, table: TableName) -> TokenSpan | None:
    """`SET NEW.a = 1` or `:NEW.a := 1` as `UPDATE table SET a = 1`; None for any other assignment."""
    changes = _changes_to_new_row(assignment) if table else []
    if not changes:
        return None
    update = assignment.replacing(0, assignment.size, UPDATE, *_tokens_of(table), SET)
    update = update.followed_by(changes[0])
    for change in changes[1:]:
        update = update.appending(COMMA).followed_by(change)
    return update


def _changes_to_new_row(assignment: TokenSpan) -> list[TokenSpan]:
    """`a = 1` for each `NEW.a := 1`."""
    changes = []
    for item in assignment.part(assignment.skip(0, "SET")).split():
        row = item.skip(0, ":")
        if item.says(row, "NEW", "."):
            changes.append(item.part(row + 2).replacing(1, 2, (TokenType.EQ, "=")))
    return changes


def _tokens_of(table: TableName) -> list[NewToken]:
    tokens: list[NewToken] = []
    for part in table:
        if tokens:
            tokens.append(DOT)
        is_quoted = part.key is not None and part.key.startswith('"')
        tokens.append((TokenType.IDENTIFIER if is_quoted else TokenType.VAR, part.text))
    return tokens
