"""A trigger's assignment to its own row, as the UPDATE that it amounts to."""

from sqlglot import TokenType

from lineagekit.model.names import TableName
from lineagekit.sql.parse.tokens import TokenSpan


def as_update(assignment: TokenSpan, table: TableName) -> TokenSpan | None:
    """`SET NEW.a = 1` or `:NEW.a := 1` as `UPDATE table SET a = 1`; None for any other assignment."""
    items = assignment.part(int(assignment.word(0) == "SET")).split()
    items = [item.part(int(item.word(0) == ":")) for item in items]
    changes = [item.part(2) for item in items if item.says(0, "NEW", ".")]
    if not table or not changes:
        return None
    update = assignment.replacing(0, assignment.size, (TokenType.UPDATE, "UPDATE"))
    for place, part in enumerate(table):
        type_ = TokenType.IDENTIFIER if (part.key or "").startswith('"') else TokenType.VAR
        update = _extended(update, *[(TokenType.DOT, ".")] * bool(place), (type_, part.text))
    for place, change in enumerate(changes):
        update = _extended(update, (TokenType.COMMA, ",") if place else (TokenType.SET, "SET"))
        update = update._replace(tokens=update.tokens + change.replacing(1, 2, (TokenType.EQ, "=")).tokens)
    return update


def _extended(span: TokenSpan, *made: tuple[TokenType, str]) -> TokenSpan:
    return span.replacing(span.size, span.size, *made)
