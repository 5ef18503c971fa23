"""Where a batch and a statement end, with semicolons or without them."""

from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter

from sqlglot import TokenType

from lineagekit.model.wording import words
from lineagekit.sql.parse.tokens import TokenSpan

_STARTS = words(
    "SELECT INSERT UPDATE DELETE MERGE WITH DECLARE SET IF ELSE WHILE BEGIN "
    "END CREATE ALTER DROP TRUNCATE EXEC "
    "EXECUTE PRINT RETURN OPEN FETCH CLOSE DEALLOCATE COMMIT ROLLBACK "
    "RAISERROR THROW USE GRANT DENY REVOKE GOTO "
    "BREAK CONTINUE WAITFOR BULK DBCC SAVE CHECKPOINT BACKUP RESTORE RECONFIGURE KILL REVERT ;"
)
_DATA = words("SELECT INSERT UPDATE DELETE MERGE")
_BEFORE_A_QUERY = words("UNION ALL EXCEPT INTERSECT AS FOR")
_BEFORE_AN_ACTION = words("THEN ON FOR , AFTER OF GRANT DENY REVOKE")
_OBJECTS = words(
    "TABLE VIEW PROCEDURE PROC FUNCTION INDEX SCHEMA DATABASE TRIGGER TYPE SEQUENCE SYNONYM COLUMN CONSTRAINT"
)
_ACTIONS = words("INSERT UPDATE DELETE EXECUTE EXEC ALTER CREATE")
"""The words that may name a privilege, a trigger's event or what a MERGE does."""
_PRIVILEGES = words("BULK BACKUP CHECKPOINT KILL")
_AWAITED = {"INSERT": words("SELECT EXEC EXECUTE"), "UPDATE": words("SET"), "WITH": _DATA}
"""The words of which one must still come in a statement, and so does not start the next."""
_NOTHING: frozenset[str] = frozenset()
_CONTINUING_AFTER = {
    "BULK": ("INSERT",),
    "DELETE": ("SET",),
    "OR": ("DROP", "ALTER"),
    "ROW": ("FETCH",),
    "ROWS": ("FETCH",),
    "UPDATE": ("SET",),
    "WITH": ("GRANT",),
}
"""After each of these words, those that start no statement."""
_PAIRS = {("MERGE", "JOIN"), ("UPDATE", "(")}
"""The first word of each starts no statement."""
_ACTIONS_OF_ALTER = {
    ("ALTER", "COLUMN"),
    ("ALTER", "CONSTRAINT"),
    ("DROP", "COLUMN"),
    ("DROP", "CONSTRAINT"),
    ("SET", "("),
}
_START = attrgetter("start")


def batches(span: TokenSpan) -> Iterator[TokenSpan]:
    """The parts between lines that hold only GO."""
    candidates = [index for index, token in enumerate(span.tokens) if token.text in ("GO", "go", "Go")]
    start = 0
    for index in candidates:
        end = _end_of_go(span, index)
        if end is not None:
            yield span.part(start, index)
            start = end
    yield span.part(start) if start else span


def _end_of_go(span: TokenSpan, index: int) -> int | None:
    """The index after `GO` or `GO 2`; None if the word is quoted or is a part of a statement."""
    tokens = span.tokens
    line = tokens[index].line
    end = index + 1
    if span.word(end).isdecimal() and tokens[end].line == line:
        end += 1
    is_first = index == 0 or tokens[index - 1].line < line or span.word(index - 1) == ";"
    is_last = end == span.size or tokens[end].line > line or span.word(end) == ";"
    return end if span.word(index) and is_first and is_last else None


def next_semicolon(span: TokenSpan, index: int) -> int:
    """The first from `index` on, else the size. Searching the text is far faster than a loop on tokens."""
    tokens = span.tokens
    while index < len(tokens):
        position = span.source.find(";", tokens[index].start)
        if position < 0:
            break
        index = bisect_left(tokens, position, index, key=_START)
        if span.type_at(index) is TokenType.SEMICOLON:
            return index
        if index < len(tokens) and tokens[index].start == position:
            index += 1
    return len(tokens)


def end_of_rule(span: TokenSpan, start: int) -> int | None:
    """For CREATE RULE only, whose actions stand in brackets with semicolons between."""
    if span.word(start) != "CREATE" or span.word(span.skip(start + 1, "OR", "REPLACE")) != "RULE":
        return None
    depth = 0
    for index in range(start, span.size):
        depth += (span.word(index) == "(") - (span.word(index) == ")")
        if depth == 0 and span.word(index) == ";":
            return index
    return span.size if depth == 0 else None


def end_of_statement(span: TokenSpan, start: int) -> int:
    """Where semicolons are optional: the index after the statement, or the IF's or WHILE's condition."""
    head = span.word(start)
    awaited = _AWAITED.get(head, _NOTHING)
    for index in span.outside_brackets(start):
        word = span.keyword(index)
        is_inserted_query = awaited is _AWAITED["INSERT"] and word == "(" and span.word(index + 1) == "SELECT"
        if word == "VALUES" or is_inserted_query:
            awaited = _NOTHING
        if word == ":" and index > start + 1 and _ends_label(span, index):
            return index - 1
        if index == start or word not in _STARTS:
            continue
        if word in awaited:
            awaited = _AWAITED.get(word, _NOTHING)
        elif not _goes_on(span, index, head):
            return index
        elif word == "WITH" and _opens_cte(span, index):
            awaited = _AWAITED["WITH"]
    return span.size


def _ends_label(span: TokenSpan, colon: int) -> bool:
    is_first_on_line = span.tokens[colon - 2].line < span.tokens[colon - 1].line
    return is_first_on_line and span.touches_next(colon - 1) and span.word(colon - 1).isidentifier()


def _goes_on(span: TokenSpan, index: int, head: str) -> bool:
    """Whether a word that can start a statement is here a part of the one that began with `head`."""
    before, word, after = span.word(index - 1), span.word(index), span.word(index + 1)
    if head in ("GRANT", "DENY", "REVOKE") and word in _PRIVILEGES:
        return before in (head, ",", "ADMINISTER", "DATABASE")
    if word == "WITH":
        return before in ("AS", "FOR", "RETURN") or not _opens_cte(span, index)
    if word == "SELECT":
        return before in _BEFORE_A_QUERY or before in ("GRANT", "DENY", "REVOKE", ",", "RETURN")
    if word in _ACTIONS and before in _BEFORE_AN_ACTION:
        ends_a_setting = head == "SET" and before == "ON"
        return not ends_a_setting
    if word == "IF":
        names_an_object = head == "DROP" and after == "EXISTS" and span.word(index + 2) != "("
        return names_an_object or (before in _OBJECTS and after in ("EXISTS", "NOT"))
    if head == "ALTER" and (word, after) in _ACTIONS_OF_ALTER:
        return True
    return word in _CONTINUING_AFTER.get(before, ()) or (word, after) in _PAIRS


def _opens_cte(span: TokenSpan, index: int) -> bool:
    if span.word(index + 1) in ("(", "SCHEMABINDING", "ENCRYPTION"):
        return False
    after_name = index + 2
    if span.word(after_name) == "(":
        after_name = span.after_brackets(after_name)
    return span.says(after_name, "AS", "(")
