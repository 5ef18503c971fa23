"""Rewrites of CREATE and ALTER."""

from sqlglot import TokenType

from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.table_names import name_tokens
from lineagekit.sql.parse.tokens import (
    AS,
    COMMA,
    CREATE,
    DOT,
    EVERYTHING_FROM,
    INSERT,
    INTO,
    SET,
    TO,
    UPDATE,
    TokenSpan,
)
from lineagekit.sql.parse.workarounds.entries import Context, Rewrite

_MOVING_ROWS = ("SWITCH", "MOVE", "APPEND", "ATTACH", "REPLACE", "EXCHANGE")
_LONGEST_HEADER = 6
"""As long as `CREATE OR REFRESH TEMPORARY STREAMING LIVE`."""


def _altered(span: TokenSpan, context: Context) -> tuple[TokenSpan, int]:
    """The name of the table in an ALTER, and the index of the verb that says what is done to it."""
    start = created_at(span).name
    table = name_tokens(span, start, context.dialect)
    end = start + table.size
    return table, end + 3 if span.says(end, "ON", "CLUSTER") else end


def mutation_as_update(span: TokenSpan, context: Context) -> TokenSpan:
    table, verb = _altered(span, context)
    if span.word(verb) != "UPDATE":
        return span
    assignments = span.part(verb).replacing(0, 1, SET)
    return table.followed_by(assignments).inserting(0, UPDATE)


def with_the_word_column(span: TokenSpan, context: Context) -> TokenSpan:
    """Postgres lets the word be left out, and sqlglot then renames the table."""
    _, verb = _altered(span, context)
    is_rename = span.word(verb) == "RENAME" and span.word(verb + 2) == "TO"
    if is_rename and span.word(verb + 1) not in ("TO", "AS", "COLUMN"):
        return span.inserting(verb + 1, (TokenType.COLUMN, "COLUMN"))
    return span


def with_each_dropped_column_apart(span: TokenSpan, context: Context) -> TokenSpan:
    """Oracle's `DROP (a, b)`, and `SET UNUSED`, after which a column is as good as gone."""
    _, verb = _altered(span, context)
    if not (span.says(verb, "DROP", "(") or span.says(verb, "SET", "UNUSED")):
        return span
    start = span.skip(span.skip(verb + 1, "UNUSED"), "COLUMN")
    names = span.inside_brackets(start).split() if span.word(start) == "(" else [span.part(start, start + 1)]
    rewritten = span.part(0, verb)
    for name in names:
        rewritten = rewritten.appending((TokenType.DROP, "DROP"), (TokenType.COLUMN, "COLUMN"))
        rewritten = rewritten.followed_by(name).appending(COMMA)
    return rewritten.part(0, -1)


def set_schema_as_rename(span: TokenSpan, context: Context) -> TokenSpan:
    table, verb = _altered(span, context)
    if not span.says(verb, "SET", "SCHEMA"):
        return span
    rename = span.replacing(verb, verb + 2, (TokenType.RENAME, "RENAME"), TO)
    return rename.appending(DOT).followed_by(table.part(-1))


def moved_rows_as_insert(span: TokenSpan, context: Context) -> TokenSpan:
    table, verb = _altered(span, context)
    if span.word(verb) not in _MOVING_ROWS:
        return span
    direction = span.find(["TO", "FROM", "WITH"], verb)
    if span.word(verb) == "MOVE" and span.word(direction + 1) != "TABLE":
        # The rows go to another disk or volume.
        return span
    other = name_tokens(span, span.skip(direction + 1, "TABLE"), context.dialect)
    if not other.tokens:
        return span
    target, source = (other, table) if span.word(direction) == "TO" else (table, other)
    return target.followed_by(source).inserting(target.size, *EVERYTHING_FROM).inserting(0, INSERT, INTO)


def replace_table_as_create(span: TokenSpan, context: Context) -> TokenSpan:
    """`REPLACE TABLE` is `CREATE OR REPLACE TABLE` for a table that must exist. Teradata has REPLACE VIEW."""
    is_definition = span.word(1) in ("TABLE", "VIEW", "RECURSIVE")
    return span.inserting(0, CREATE, (TokenType.OR, "OR")) if is_definition else span


def stream_or_synonym_as_view(span: TokenSpan, context: Context) -> TokenSpan:
    """Each shows another table's columns, as a view does."""
    kinds = ("STREAM", "SYNONYM", "TABLE", "VIEW")
    kind = next((index for index in range(1, _LONGEST_HEADER) if span.word(index) in kinds), 0)
    if span.word(kind) not in ("STREAM", "SYNONYM"):
        return span
    start = span.skip(kind + 1, "IF", "NOT", "EXISTS")
    view = name_tokens(span, start, context.dialect).inserting(0, CREATE, (TokenType.VIEW, "VIEW"))
    source = name_tokens(span, span.find(["FOR", "TABLE", "VIEW"], start) + 1, context.dialect)
    return view.followed_by(source).inserting(view.size, AS, *EVERYTHING_FROM)


REWRITES = (
    Rewrite(mutation_as_update, first_words={"ALTER"}, example="ALTER TABLE dst UPDATE x = y WHERE y > 0"),
    Rewrite(
        with_the_word_column,
        first_words={"ALTER"},
        example="CREATE TABLE v AS SELECT a FROM t; ALTER TABLE v RENAME a TO z",
    ),
    Rewrite(
        with_each_dropped_column_apart,
        dialects={"oracle"},
        first_words={"ALTER"},
        example="CREATE TABLE v AS SELECT a, b, c FROM t; ALTER TABLE v DROP (b, c)",
    ),
    Rewrite(
        set_schema_as_rename,
        first_words={"ALTER"},
        example="CREATE TABLE v AS SELECT a FROM t; ALTER TABLE v SET SCHEMA archive",
    ),
    Rewrite(moved_rows_as_insert, first_words={"ALTER"}, example="ALTER TABLE log SWITCH TO dst"),
    Rewrite(replace_table_as_create, first_words={"REPLACE"}, example="REPLACE TABLE v AS SELECT a FROM t"),
    Rewrite(stream_or_synonym_as_view, first_words={"CREATE"}, example="CREATE SYNONYM v FOR dst"),
)
