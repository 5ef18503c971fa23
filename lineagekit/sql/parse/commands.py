"""What kind of statement a span is, as its first words tell, and the commands that need no parser."""

from typing import Literal

from lineagekit.model.names import TableName, split_name
from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.rewrites import explained_change
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan

Kind = Literal["data", "harmless", "assignment", "cursor", "return", "execute", "call", "rename", "drop"]

QUERY_WORDS = ("SELECT", "WITH", "(", "FROM", "VALUES", "TABLE", "PIVOT", "UNPIVOT")
_HARMLESS = words(
    "ABORT ADD ANALYZE ANALYSE ASSERT ATTACH BACKUP BEGIN BREAK CHECKPOINT "
    "CLOSE CLUSTER COMMENT COMMIT CONTINUE DBCC "
    "DEALLOCATE DEFINE DENY DESC DESCRIBE DETACH DISABLE DISCARD ENABLE EXIT "
    "FLUSH GET GOTO GRANT INSTALL ITERATE "
    "KILL LEAVE LIST LISTEN LOCK LS MOVE MSCK NOTIFY NULL OPTIMIZE PIPE PRAGMA "
    "PRINT PUT QUIT RAISE RAISERROR REFRESH "
    "REINDEX RELEASE REMOVE RESET RESIGNAL REVERT REVOKE ROLLBACK SAVE SAVEPOINT "
    "SHOW SIGNAL START SUMMARIZE SYSTEM THROW "
    "TRUNCATE UNCACHE UNDROP UNLISTEN UNLOCK UNSET VACUUM WAITFOR COLLECT COMPUTE INVALIDATE "
    "CONVERT FSCK REORG"
)
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(_HARMLESS, "harmless"),
    **dict.fromkeys(["SET", "LET"], "assignment"),
    **dict.fromkeys(["OPEN", "FETCH"], "cursor"),
    **dict.fromkeys(["EXEC", "EXECUTE", "PREPARE"], "execute"),
    **dict.fromkeys(["CALL", "PERFORM"], "call"),
    **dict.fromkeys(["RENAME", "EXCHANGE"], "rename"),
    "RETURN": "return",
    "DROP": "drop",
}
_DATA = words(
    "SELECT WITH INSERT UPDATE DELETE MERGE VALUES FROM TABLE COPY ( REPLACE UPSERT UNLOAD PIVOT UNPIVOT"
)
_CHANGING = words(
    "RENAME SWAP ADD DROP ALTER MODIFY CHANGE AS UPDATE DELETE EXCHANGE APPEND SWITCH REPLACE ATTACH MOVE"
)
_ONLY_SETTINGS = words(
    "CONSTRAINT INDEX KEY PRIMARY FOREIGN UNIQUE CHECK PARTITION PARTITIONS ROW SEARCH CLUSTERING IF"
)
_MOVING_ROWS = words("EXCHANGE SWITCH APPEND REPLACE ATTACH MOVE")


def kind_of(span: TokenSpan, dialect: Dialect) -> Kind:
    head = span.word(0).partition(" ")[0]
    if head in _DATA:
        return "harmless" if span.word(0) == "UPDATE STATISTICS" else "data"
    if head not in ("CREATE", "CALL") and span.find([":="]) < span.size:
        return "assignment"
    if head in ("CREATE", "ALTER"):
        return "data" if _defines_lineage(span, dialect) else "harmless"
    if head in ("EXEC", "EXECUTE") and _is_sp_rename(span, dialect):
        return "rename"
    if head == "EXPLAIN":
        return "data" if explained_change(span) else "harmless"
    if head == "LOAD":
        return "data" if span.word(1) == "DATA" else "harmless"
    if head in _KINDS:
        return _KINDS[head]
    end = name_at(span, 0, dialect)[1]
    if span.word(end) == "=" and dialect.family in ("postgres", "redshift"):
        return "assignment"
    is_call = end == span.size or (span.word(end) == "(" and span.after_brackets(end) == span.size)
    return "call" if is_call and end and dialect.family == "oracle" else "data"


def _defines_lineage(span: TokenSpan, dialect: Dialect) -> bool:
    kind, start = created_at(span)
    if span.word(0) == "CREATE":
        return (
            kind < span.size
            or span.find(["CLONE", "SELECT", "STREAM", "SYNONYM", "RULE", "FLOW"]) < span.size
        )
    if span.word(1) in ("SCHEMA", "DATABASE"):
        return span.find(["RENAME", "SWAP"]) < span.size
    end = name_at(span, start, dialect)[1]
    if span.says(end, "SET", "SCHEMA"):
        return True
    if span.word(end) in ("ATTACH", "MOVE") and dialect.family != "clickhouse":
        return False
    place = span.find(_CHANGING, end)
    word, after = span.word(place), span.word(place + 1).partition(" ")[0]
    if word == "ALTER":
        return dialect.family == "tsql" or span.find(["TYPE"], place) < span.size
    is_setting = after in _ONLY_SETTINGS and word not in _MOVING_ROWS
    is_column = after == "IF" and span.find(["PARTITION"]) == span.size
    return place < span.size and (not is_setting or is_column or span.find(["COLUMN"]) < span.size)


def _is_sp_rename(span: TokenSpan, dialect: Dialect) -> bool:
    name = name_at(span, 1, dialect)[0]
    return bool(name) and name[-1].text.lower() == "sp_rename"


def renames_in(span: TokenSpan, dialect: Dialect) -> list[tuple[TableName, TableName]]:
    """The old and new names in `RENAME TABLE a TO b, c TO d`, `EXCHANGE TABLES a AND b` or `sp_rename`."""
    if span.word(0) in ("EXEC", "EXECUTE"):
        texts = [text for place in range(span.size) if (text := span.string(place))]
        return [(split_name(texts[0]), split_name(texts[1]))] if len(texts) > 1 else []
    pairs = []
    for item in span.part(1 + (span.word(1) in ("TABLE", "TABLES", "OBJECT"))).split():
        old, end = name_at(item, 0, dialect)
        new = name_at(item, end + 1, dialect)[0]
        pairs += [(old, new)] if old and new else []
    return pairs


def sp_rename_kind(span: TokenSpan) -> str:
    """COLUMN, INDEX or OBJECT."""
    texts = [text for place in range(span.size) if (text := span.string(place))]
    return texts[2].upper() if len(texts) > 2 else "OBJECT"
