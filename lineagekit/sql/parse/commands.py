"""What kind of statement a span is, as its first words tell, and the commands that need no parser."""

import re
from typing import Literal

from lineagekit.model.names import TableName, split_name
from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse import unread
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.phrases import wording
from lineagekit.sql.parse.slips import misspelt_kind
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan

Kind = Literal[
    "data", "harmless", "assignment", "cursor", "return", "execute", "call", "rename", "drop", "unread"
]

QUERY_WORDS = ("SELECT", "WITH", "(", "FROM", "VALUES", "TABLE", "PIVOT", "UNPIVOT")
_WRITING = words("INSERT UPDATE DELETE MERGE CREATE")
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
    "CONVERT FSCK REORG "
    "ADMINISTER GIVE INITIATE MODIFY ADMIN ASSOCIATE AUDIT BINLOG BT CANCEL CHANGE CHECK CHECKSUM "
    "CLEAR DELIMITER DISASSOCIATE ET FORCE GENERATE "
    "HANDLER HELP IMPERSONATE NOAUDIT PAUSE PRELOAD PURGE REASSIGN RECOMPRESS RECONFIGURE REORGANIZE REPAIR "
    "RESTART RESTORE RESUME RM SECURITY SETUSER SHUTDOWN SS STOP SYNC UNINSTALL XA"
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
_NO_COLUMN = (
    r"(CONSTRAINTS?|INDEX|KEY|PRIMARY|FOREIGN|UNIQUE|CHECK|PARTITIONS?|ROW|SEARCH|CLUSTERING|FULLTEXT|SPATIAL"
    r"|EXCLUDE (\(|USING)|PERIOD FOR|(ALL )?(ROW ACCESS|AGGREGATION|JOIN|STORAGE LIFECYCLE) POLIC(Y"
    r"|IES)|DATA METRIC|SUPPLEMENTAL LOG|SYSTEM VERSIONING"
    r"|IDENTIFIER FIELDS|SCHEDULE (CRON|EVERY)|DEFAULT .* FOR) "
)
_SETTING = re.compile(
    rf"(ADD|DROP|RENAME|MODIFY|ALTER) (IF (NOT )?EXISTS )?{_NO_COLUMN}"
    r"|(MODIFY|CHANGE|ALTER) (COLUMN )?\S+ ((SET|UNSET|DROP) (?!DATA |TYPE )|COMMENT ' $)"
    r"|DROP FEATURE \w|PARTITION \( .* RENAME |(UN)?SET (?!SCHEMA )"
)
"""An action of ALTER TABLE that adds, drops and retypes no column."""


def kind_of(span: TokenSpan, dialect: Dialect) -> Kind:
    kind = _apparent_kind(span, dialect)
    if kind == "harmless" and misspelt_kind(span):
        return "data"
    may_move_data = kind == "harmless" or (kind == "data" and span.word(0) in unread.FIRST_WORDS)
    if may_move_data and unread.moves_data(span):
        return "unread"
    return "unread" if kind == "harmless" and unread.hides_statement(span) else kind


def _apparent_kind(span: TokenSpan, dialect: Dialect) -> Kind:
    head = _first_word(span, 0)
    if _sets_variable(span, dialect):
        return "assignment"
    if span.word(0) in ("LOCK", "LOCKING") and dialect.locks_lead_statements:
        return "data"
    if head in _DATA:
        return "harmless" if span.word(0) == "UPDATE STATISTICS" else "data"
    if head not in ("CREATE", "CALL") and span.has([":="]):
        return "assignment"
    if head in ("CREATE", "ALTER", "EXPLAIN", "LOAD"):
        return "data" if _bears_on_lineage(head, span, dialect) else "harmless"
    if head in ("EXEC", "EXECUTE") and _is_sp_rename(span, dialect):
        return "rename"
    is_call = dialect.calls_need_no_keyword and span.word(1) in ("(", ".") and _KINDS.get(head) == "harmless"
    return (None if is_call else _KINDS.get(head)) or _kind_without_keyword(span, dialect)


def _first_word(span: TokenSpan, index: int) -> str:
    """One token may hold several words, as `PRIMARY KEY` does."""
    return span.word(index).partition(" ")[0]


def _sets_variable(span: TokenSpan, dialect: Dialect) -> bool:
    """As `a = 1`, `a.b = 1` and `a[1].b = 1` do, whatever keyword `a` may be."""
    if not dialect.assigns_with_equals_sign or span.word(0) in _DATA:
        return False
    _, end = name_at(span, 0, dialect)
    while span.word(end) in ("[", "."):
        end = span.after_brackets(end) if span.word(end) == "[" else end + 2
    return end > 0 and span.word(end) == "="


def _kind_without_keyword(span: TokenSpan, dialect: Dialect) -> Kind:
    _, end = name_at(span, 0, dialect)
    if dialect.calls_need_no_keyword and end > 0:
        while span.word(end) in ("(", "."):
            end = span.after_brackets(end) if span.word(end) == "(" else end + 2
        if end == span.size:
            return "call"
    return "data"


def _bears_on_lineage(head: str, span: TokenSpan, dialect: Dialect) -> bool:
    if head == "EXPLAIN":
        return explained_change(span) is not None
    if head == "LOAD":
        return span.word(1) == "DATA"
    if span.word(0) == "CREATE":
        if span.says(1, "MATERIALIZED", "VIEW", "LOG", "ON"):
            return False
        is_table_or_view = created_at(span).kind < span.size
        return (
            is_table_or_view
            or span.has(["CLONE", "STREAM", "SYNONYM", "FLOW"])
            or span.word(span.skip(1, "OR", "REPLACE")) == "RULE"
        )
    if span.word(1) in ("SCHEMA", "DATABASE"):
        return span.has(["RENAME", "SWAP"])
    return _alters_more_than_settings(span, dialect)


def _alters_more_than_settings(span: TokenSpan, dialect: Dialect) -> bool:
    _, end = name_at(span, created_at(span).name, dialect)
    if span.says(end, "SET", "SCHEMA") or span.says(end, "SET", "UNUSED"):
        return True
    if span.word(end) in ("ATTACH", "MOVE") and not dialect.partitions_move_rows:
        return False
    _, actions = actions_of(span, dialect)
    return any(_changes_columns_or_rows(action, dialect) for action in actions)


def actions_of(span: TokenSpan, dialect: Dialect) -> tuple[TokenSpan, list[TokenSpan]]:
    """An ALTER up to the end of its table's name, and its actions. Each ADD adds one thing."""
    _, end = name_at(span, created_at(span).name, dialect)
    actions: list[TokenSpan] = []
    for item in span.part(end).split():
        if item.says(0, "ADD", "(") and item.after_brackets(1) == item.size:
            actions += [item.part(0, 1).followed_by(added) for added in item.inside_brackets(1).split()]
        elif dialect.one_add_takes_a_list and actions and actions[-1].word(0) == "ADD":
            actions.append(actions[-1].part(0, 1).followed_by(item))
        else:
            actions.append(item)
    return span.part(0, end), actions


def changes_only_settings(action: TokenSpan) -> bool:
    return _SETTING.match(wording(action)) is not None


def _changes_columns_or_rows(action: TokenSpan, dialect: Dialect) -> bool:
    index = action.find(_CHANGING)
    if index == action.size or changes_only_settings(action) or changes_only_settings(action.part(index)):
        return False
    if action.word(index) == "UPDATE" and action.word(index + 1) in ("INDEXES", "GLOBAL"):
        return False
    if action.word(index) == "ALTER":
        return dialect.alter_column_sets_type or action.has(["TYPE"], index)
    return True


def explained_change(span: TokenSpan) -> TokenSpan | None:
    """The statement that EXPLAIN ANALYZE runs, if it writes."""
    start = span.find(_WRITING | {"SELECT", "WITH"})
    is_run = any(span.word(index) in ("ANALYZE", "ANALYSE") for index in range(start))
    return span.part(start) if is_run and span.has(_WRITING) else None


def _is_sp_rename(span: TokenSpan, dialect: Dialect) -> bool:
    name, _ = name_at(span, 1, dialect)
    return bool(name) and name[-1].text.lower() == "sp_rename"


def renames_in(span: TokenSpan, dialect: Dialect) -> list[tuple[TableName, TableName]]:
    """The old and new names in `RENAME TABLE a TO b, c TO d`, `EXCHANGE TABLES a AND b` or `sp_rename`."""
    if span.word(0) in ("EXEC", "EXECUTE"):
        texts = span.strings(0, span.size)
        return [(split_name(texts[0]), split_name(texts[1]))] if len(texts) > 1 else []
    pairs = []
    for item in span.part(span.skip_one_of(1, ("TABLE", "TABLES", "OBJECT"))).split():
        old, end = name_at(item, 0, dialect)
        new, _ = name_at(item, end + 1, dialect)
        if old and new:
            pairs.append((old, new))
    return pairs


def sp_rename_kind(span: TokenSpan) -> str:
    """COLUMN, INDEX or OBJECT."""
    texts = span.strings(0, span.size)
    return texts[2].upper() if len(texts) > 2 else "OBJECT"
