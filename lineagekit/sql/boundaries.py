"""Where a T-SQL statement or batch ends.

T-SQL needs no semicolons, so the next statement's first word tells.
"""

from collections.abc import Iterator

from lineagekit.sql.phrases import Phrase
from lineagekit.sql.vocabulary import words

_STARTS = words(
    "SELECT INSERT UPDATE DELETE MERGE WITH DECLARE SET IF ELSE WHILE BEGIN "
    "END CREATE ALTER DROP TRUNCATE EXEC "
    "EXECUTE PRINT RETURN OPEN FETCH CLOSE DEALLOCATE COMMIT ROLLBACK "
    "RAISERROR THROW USE GRANT DENY REVOKE GOTO "
    "BREAK CONTINUE WAITFOR BULK DBCC SAVE CHECKPOINT BACKUP RESTORE ;"
)
_DATA = words("SELECT INSERT UPDATE DELETE MERGE")
_BEFORE_A_QUERY = words("UNION ALL EXCEPT INTERSECT AS FOR")
_BEFORE_AN_ACTION = words("THEN ON FOR , AFTER OF GRANT DENY REVOKE")
_OBJECTS = words(
    "TABLE VIEW PROCEDURE PROC FUNCTION INDEX SCHEMA DATABASE TRIGGER TYPE SEQUENCE SYNONYM COLUMN CONSTRAINT"
)


def batches(phrase: Phrase) -> Iterator[Phrase]:
    """The parts between lines that hold only GO."""
    tokens, start = phrase.tokens, 0
    for place in [place for place, token in enumerate(tokens) if token.text in ("GO", "go", "Go")]:
        line, end = tokens[place].line, place + 1
        end += phrase.word(end).isdecimal() and tokens[end].line == line
        is_first = place == 0 or tokens[place - 1].line < line or phrase.word(place - 1) == ";"
        is_last = end == len(tokens) or tokens[end].line > line or phrase.word(end) == ";"
        if phrase.word(place) and is_first and is_last:
            yield phrase.part(start, place)
            start = end
    yield phrase.part(start) if start else phrase


def end_of_statement(phrase: Phrase, start: int) -> int:
    """The place after the statement, or the condition of the IF or WHILE, that starts at `start`."""
    head = phrase.word(start)
    verb = head if head in _DATA else ""
    awaits = {"INSERT": "SELECT", "UPDATE": "SET", "WITH": "VERB"}.get(head, "")
    for place in phrase.outside_brackets(start):
        word = phrase.keyword(place)
        if word == "VALUES" or (word == "(" and phrase.word(place + 1) == "SELECT" and awaits == "SELECT"):
            awaits = ""
        if place == start or word not in _STARTS:
            continue
        if awaits == "VERB" and word in _DATA:
            verb, awaits = word, {"INSERT": "SELECT", "UPDATE": "SET"}.get(word, "")
        elif word == awaits or (awaits == "SELECT" and word in ("EXEC", "EXECUTE")):
            awaits = ""
        elif not _goes_on(phrase, place, head, verb):
            return place
        elif word == "WITH" and _opens_cte(phrase, place):
            awaits = "VERB"
    return phrase.size


def _goes_on(phrase: Phrase, place: int, head: str, verb: str) -> bool:
    """Whether a word that can start a statement is here a part of the one that began with `head`."""
    word, before, after = phrase.word(place), phrase.word(place - 1), phrase.word(place + 1)
    if word == "WITH":
        return before in ("AS", "FOR", "RETURN") or not _opens_cte(phrase, place)
    if word == "SELECT":
        return before in _BEFORE_A_QUERY or before in ("GRANT", "DENY", "REVOKE", ",", "RETURN")
    if (
        word in ("INSERT", "UPDATE", "DELETE", "EXECUTE", "EXEC", "ALTER", "CREATE")
        and before in _BEFORE_AN_ACTION
    ):
        return before != "ON" or head != "SET"
    if word == "SET":
        return before in ("UPDATE", "DELETE") or (head == "ALTER" and after == "(")
    if word in ("DROP", "ALTER"):
        return before == "OR" or (head == "ALTER" and after in ("COLUMN", "CONSTRAINT"))
    return (
        (word == "IF" and before in _OBJECTS and after in ("EXISTS", "NOT"))
        or (word == "FETCH" and before in ("ROW", "ROWS"))
        or (word == "MERGE" and after == "JOIN")
        or (word == "UPDATE" and after == "(")
        or (word == "INSERT" and before == "BULK")
        or (word == "GRANT" and before == "WITH")
    )


def _opens_cte(phrase: Phrase, place: int) -> bool:
    if phrase.word(place + 1) == "(":
        return False
    after_name = phrase.after_brackets(place + 2) if phrase.word(place + 2) == "(" else place + 2
    return phrase.says(after_name, "AS", "(") and phrase.word(place + 1) not in (
        "SCHEMABINDING",
        "ENCRYPTION",
    )
