"""Statements that move data in a way that is not followed. They are reported, and never passed over."""

import re

from lineagekit.model.wording import words
from lineagekit.sql.parse.phrases import NAME, wording
from lineagekit.sql.parse.tokens import TokenSpan

_MOVING_DATA = {
    r"% (PYTHON|PY) ": "A cell in Python",
    r"% SCALA ": "A cell in Scala",
    r"% R ": "A cell in R",
    r"BACKUP ((?!CERTIFICATE|MASTER|SERVICE|SYMMETRIC)|$)": "BACKUP",
    r"RESTORE (?!CERTIFICATE|MASTER|SERVICE|SYMMETRIC|\w+ONLY )": "RESTORE",
    r"(IMPORT|EXPORT (?!DATA )|CLONE|SAVE $)": "IMPORT or EXPORT",
    r"PRAGMA (IMPORT|COPY)_DATABASE ": "IMPORT or EXPORT",
    r"VACUUM .*\bINTO ": "A copy of a database",
    r"COPY (BETWEEN DATABASES|FROM DATABASE) ": "A copy between databases",
    r"(PUT|GET (@|')|COPY FILES )": "A transfer of files",
    r"LOAD (?!DATA |INDEX |\S+ $)": "This form of LOAD",
    r"(FLASHBACK|UNDROP|RECOVER) ": "What this brings back",
    r"ATTACH (TABLE|VIEW|MATERIALIZED|DICTIONARY) \S+ (\. \S+ )?(?!ON CLUSTER )[^.]": "This form of ATTACH",
    r"OPTIMIZE .* DEDUPLICATE ": "OPTIMIZE ... DEDUPLICATE",
    r"(HANDLER \S+ READ|SUBSCRIBE|READTEXT|WRITETEXT|UPDATETEXT|RECEIVE|WAITFOR \( RECEIVE|SEND) ": (
        "What this statement moves"
    ),
    r"EXTERNAL NAME ": "A routine in an assembly",
    r"CREATE (OR REPLACE )?SEMANTIC VIEW ": "A semantic view",
    r"CREATE (OR REPLACE )?(SUBSCRIPTION|SOURCE|SINK|ROUTINE LOAD"
    r"|IMPORT) ": "A feed from or to another system",
    r"CREATE (OR REPLACE )?(\w+ )?DATABASE .*\b(FROM|TEMPLATE (?!(= )?TEMPLATE[01] )"
    r"|(COPY|SNAPSHOT|REPLICA) OF) ?": ("A database that is made from another"),
}
"""By a pattern of `phrases` for a statement's start: what a message calls it."""
FIRST_WORDS = words(
    "% BACKUP RESTORE IMPORT EXPORT CLONE COPY FLASHBACK RECOVER HANDLER SUBSCRIBE READTEXT WRITETEXT "
    "EXTERNAL UPDATETEXT RECEIVE SEND CREATE"
)
"""Those of the statements above that are not otherwise taken to be harmless."""
_PATTERNS = {re.compile(pattern): what for pattern, what in _MOVING_DATA.items()}
_LONGEST_START = 40

_ONLY_LOOKING = words("ASSERT DESC DESCRIBE EXPLAIN PRINT PRAGMA RAISE RAISERROR SHOW SUMMARIZE THROW")
_PRIVILEGES = words("GRANT REVOKE DENY AUDIT NOAUDIT")
_GUARDS = re.compile(r"\w+ (\w+ ){0,4}(POLICY|DEFAULT PRIVILEGES|AUDIT|STATISTICS|TRIGGER|WIDGET) ")
"""These name changes, or hold a query, and yet move no data."""
_WRITE = rf"INSERT (INTO|OVERWRITE) |MERGE INTO |COPY INTO |UPDATE {NAME} SET |AS (\( )*(SELECT|WITH \w+ AS) "
_CHANGE = re.compile(rf" ({_WRITE})")
_STATEMENT = re.compile(rf" ({_WRITE}|DELETE FROM |SELECT |CREATE (OR REPLACE )?(TABLE|VIEW) {NAME} \()")


def moves_data(span: TokenSpan) -> str | None:
    """What to call the statement, if its first words show that it is one of those."""
    start = wording(span.part(0, _LONGEST_START))
    return next((what for pattern, what in _PATTERNS.items() if pattern.match(start)), None)


def hides_statement(span: TokenSpan) -> bool:
    """Whether one that looks harmless holds a query or a change, as when a semicolon is missing."""
    text = wording(span)
    if span.word(0) in _ONLY_LOOKING:
        return span.word(0) in ("SHOW", "PRAGMA", "PRINT") and _CHANGE.search(text) is not None
    names_changes = span.word(0) in _PRIVILEGES or _GUARDS.match(text)
    return (_CHANGE if names_changes else _STATEMENT).search(text) is not None


def unread_part(span: TokenSpan) -> str:
    return moves_data(span) or f"The statement inside this {span.word(0)}"
