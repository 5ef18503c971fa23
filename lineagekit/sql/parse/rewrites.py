"""Rewriting the tokens of a statement that sqlglot cannot parse into one with the same lineage."""

from collections.abc import Callable
from typing import NamedTuple

from sqlglot import Token, TokenType

from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.headers import TEMPORARY_WORDS, created_at
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokenizer import tokenized
from lineagekit.sql.parse.tokens import (
    CLOSE,
    COMMA,
    COPY,
    EVERYTHING_FROM,
    FROM,
    INSERT,
    INTO,
    OPEN,
    TO,
    TokenSpan,
)

_VERBS = words("SELECT WITH INSERT UPDATE DELETE MERGE")
_AFTER_OUTPUT = words("FROM WHERE SELECT VALUES DEFAULT EXEC EXECUTE OPTION OUTPUT")


class Repaired(NamedTuple):
    span: TokenSpan
    variables: tuple[str, ...] = ()
    """Those that its result goes INTO."""
    output: TokenSpan | None = None
    """T-SQL's OUTPUT clause, without that word."""
    cursor: str = ""
    """The one in WHERE CURRENT OF."""


def repaired(span: TokenSpan, dialect: Dialect, in_block: bool) -> Repaired:
    if rewrite := _REWRITES.get(span.word(0)):
        span = rewrite(span, dialect)
    if dialect.name == "databricks":
        span = _without_streams(span)
    head, cursor, output = span.word(0), "", None
    if head in ("UPDATE", "DELETE") and span.says(span.size - 4, "WHERE", "CURRENT", "OF"):
        span, cursor = span.part(0, -4), span.tokens[-1].text.lower()
    if dialect.family == "tsql" and head in _VERBS:
        span, output = _without_output(_plain_tsql(span))
    elif head in (*_VERBS, "(") and (in_block or dialect.family in ("mysql", "oracle")):
        return _without_variables(span, dialect)._replace(cursor=cursor)
    return Repaired(span, (), output, cursor)


def _without_streams(span: TokenSpan) -> TokenSpan:
    """In a Databricks pipeline, `STREAM(t)`, `STREAM t` and `LIVE.t` all read `t`."""
    places = [place for place, token in enumerate(span.tokens) if token.text.upper() in ("STREAM", "LIVE")]
    is_pipeline = span.word(0) == "CREATE" and any(
        span.word(place) in ("LIVE", "STREAMING", "REFRESH") for place in range(min(created_at(span)[0], 6))
    )
    for place in reversed(places):
        word, before, after = span.word(place), span.word(place - 1), span.word(place + 1)
        if (
            is_pipeline
            and word == "LIVE"
            and after == "."
            and before in ("FROM", "JOIN", "(", "STREAM", "INTO")
        ):
            span = span.replacing(place, place + 2)
        elif word == "STREAM" and before in ("FROM", "JOIN") and after == "(":
            end = span.after_brackets(place + 1)
            is_query = span.word(place + 2) in ("SELECT", "WITH")
            span = span if is_query else span.replacing(end - 1, end)
            span = span.replacing(place, place + 2 - is_query)
        elif word == "STREAM" and before in ("FROM", "JOIN") and _is_name(span, place + 1):
            span = span.replacing(place, place + 1)
    return span


def _is_name(span: TokenSpan, place: int) -> bool:
    return place < span.size and span.tokens[place].token_type in (TokenType.VAR, TokenType.IDENTIFIER)


def _without_variables(span: TokenSpan, dialect: Dialect) -> Repaired:
    places = [
        place
        for place in span.outside_brackets()
        if span.keyword(place) in ("INTO", "BULK COLLECT INTO", "RETURNING")
    ]
    is_query = span.word(span.find(["SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"])) in ("SELECT", "")
    if not is_query:
        places = places[
            next((n + 1 for n, p in enumerate(places) if span.word(p) == "RETURNING"), len(places)) :
        ]
    if not places or span.word(places[0] + 1) in (*TEMPORARY_WORDS, "TABLE", "#"):
        return Repaired(span)
    start = end = places[0]
    if span.word(start + 1) in ("OUTFILE", "DUMPFILE"):
        end = span.find(["FROM"], start)
        return Repaired(_copied_to(span.replacing(start, end), span.string(start + 2) or ""))
    end += span.word(end + 1) == "STRICT"
    names = []
    while end == places[0] or span.word(end) in (",", "STRICT"):
        name, end = span.variable(end + 1)
        while span.word(end) == ".":
            name, end = f"{name}.{span.variable(end + 1)[0]}", end + 2
        end = span.after_brackets(end) if span.word(end) == "(" and dialect.family == "oracle" else end
        names.append(name)
    start -= 2 * span.says(start - 2, "BULK", "COLLECT")
    return Repaired(span.replacing(start, end), tuple(names))


def _copied_to(query: TokenSpan, path: str) -> TokenSpan:
    closed = query.replacing(query.size, query.size, CLOSE, TO, (TokenType.STRING, path))
    return closed.replacing(0, 0, COPY, OPEN)


def _plain_tsql(span: TokenSpan) -> TokenSpan:
    """Without the TOP of a change and a DELETE's first FROM, and with `a += b` written out."""
    for place in reversed(list(span.outside_brackets())):
        word = span.word(place)
        if word == "TOP" and span.word(place - 1) in ("INSERT", "UPDATE", "DELETE", "MERGE"):
            end = span.after_brackets(place + 1)
            span = span.replacing(place, end + (span.word(end) == "PERCENT"))
        elif word in ("+", "-", "*", "/", "%") and span.word(place + 1) == "=" and span.touches_next(place):
            start = place - 1
            while span.word(start - 1) in (".", "@"):
                start -= 1 + (span.word(start - 1) == ".")
            operator, equals = span.tokens[place : place + 2]
            spelt_out = [equals, *span.tokens[start:place], operator]
            span = span._replace(tokens=[*span.tokens[:place], *spelt_out, *span.tokens[place + 2 :]])
    first = span.find(["DELETE"]) + 1
    if span.word(first) == "FROM" and span.find(["FROM"], first + 1) < span.size:
        return span.replacing(first, first + 1)
    return span


def _without_output(span: TokenSpan) -> tuple[TokenSpan, TokenSpan | None]:
    output = None
    while (start := span.find(["OUTPUT"])) < span.size and span.word(0) != "SELECT":
        end = span.find(_AFTER_OUTPUT, start + 1)
        output, span = output or span.part(start + 1, end), span.replacing(start, end)
    return span, output


def _replace_into(span: TokenSpan, dialect: Dialect) -> TokenSpan:
    return span.replacing(0, 1, INSERT)


def _insert(span: TokenSpan, dialect: Dialect) -> TokenSpan:
    opening = span.find(["(", "SELECT", "VALUES"]) if dialect.family == "oracle" else span.size
    if span.word(opening) == "(" and span.word(opening + 2) == ".":
        for place in reversed(range(opening, span.after_brackets(opening))):
            span = span.replacing(place - 1, place + 1) if span.word(place) == "." else span
    while span.word(1) in ("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED"):
        span = span.replacing(1, 2)
    if span.says(1, "OVERWRITE", "ALL") or span.says(1, "OVERWRITE", "FIRST"):
        span = span.replacing(1, 2)
    if dialect.family == "duckdb" and span.says(place := span.find(["BY", "SELECT"]), "BY", "POSITION"):
        return span.replacing(place, place + 2)
    if dialect.family == "postgres" and (place := span.find(["OVERRIDING", "SELECT", "VALUES"])) < span.size:
        return span.replacing(place, place + 3) if span.word(place) == "OVERRIDING" else span
    return span


def _unload(span: TokenSpan, dialect: Dialect) -> TokenSpan:
    """Redshift's `UNLOAD ('query') TO 'path'`, and Athena's, whose query is not quoted."""
    if span.word(1) != "(":
        return span
    query, path = span.inside_brackets(1), span.string(span.after_brackets(1) + 1)
    if (text := query.string(0)) is not None:
        inner = next(tokenized(text, dialect, 1))
        tokens = inner.tokens if isinstance(inner, TokenSpan) else []
        query = query.replacing(0, query.size, *((t.token_type, t.text) for t in tokens if t.text != ";"))
    return _copied_to(query, path) if path and query.tokens else span


def explained_change(span: TokenSpan) -> TokenSpan | None:
    """The statement that EXPLAIN ANALYZE runs, if it writes."""
    start = span.find(["SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE"])
    is_run = any(span.word(place) in ("ANALYZE", "ANALYSE") for place in range(start))
    writes = span.find(["INSERT", "UPDATE", "DELETE", "MERGE", "CREATE"]) < span.size
    return span.part(start) if is_run and writes else None


def _bulk_insert(span: TokenSpan, dialect: Dialect) -> TokenSpan:
    return span.part(0, span.find(["FROM"]) + 2).replacing(0, 2, COPY)


def _load_data(span: TokenSpan, dialect: Dialect) -> TokenSpan:
    """MySQL's LOAD DATA INFILE."""
    path = span.string(span.find(["INFILE"]) + 1)
    start = span.find(["INTO"]) + 2
    if path is None or start >= span.size:
        return span
    places = [p for p in span.outside_brackets(start) if span.word(p - 1) not in ("CHARACTER", "PARTITION")]
    sets = next((place for place in places if span.word(place) == "SET"), span.size)
    opening = next((place for place in places if span.word(place) == "(" and place < sets), sets)
    table, listed = span.part(start, name_at(span, start, dialect)[1]), span.part(opening, sets)
    if sets == span.size and not any(token.text == "@" for token in listed.tokens):
        copy = table._replace(tokens=table.tokens + listed.tokens).replacing(0, 0, COPY)
        return copy.replacing(copy.size, copy.size, FROM, (TokenType.STRING, path))
    return _computed_load(table, path, listed, span.part(sets + 1)) if listed.tokens else span


def _computed_load(table: TokenSpan, path: str, listed: TokenSpan, assignments: TokenSpan) -> TokenSpan:
    """`t (a, @v) SET b = f(@v)` is `INSERT INTO t (a, b) SELECT a, f("@v") FROM file AS f (a, "@v")`."""

    def made(*tokens: tuple[TokenType, str]) -> list[Token]:
        return table.replacing(0, table.size, *tokens).tokens

    def joined(items: list[TokenSpan]) -> list[Token]:
        return [token for item in items for token in (*made(COMMA), *item.tokens)][1:]

    plain = [item for item in listed.inside_brackets(0).split() if item.word(0) != "@"]
    pairs = [
        (item.part(0, (equals := item.find(["="]))), item.part(equals + 1)) for item in assignments.split()
    ]
    names, values = plain + [name for name, _ in pairs], plain + [_variables_as_names(v) for _, v in pairs]
    file = made(
        FROM, (TokenType.VAR, "read_csv"), OPEN, (TokenType.STRING, path), CLOSE, (TokenType.VAR, "f")
    )
    head = [*made(INSERT, INTO), *table.tokens, *made(OPEN), *joined(names), *made(CLOSE)]
    query = [*made((TokenType.SELECT, "SELECT")), *joined(values), *file, *_variables_as_names(listed).tokens]
    return table._replace(tokens=head + query)


def _variables_as_names(span: TokenSpan) -> TokenSpan:
    for place in reversed(range(span.size - 1)):
        if span.word(place) == "@":
            span = span.replacing(place, place + 2, (TokenType.IDENTIFIER, span.variable(place)[0]))
    return span


def _alter(span: TokenSpan, dialect: Dialect) -> TokenSpan:
    """The forms of ALTER TABLE that change rows or move them between tables, and two renames."""
    start = created_at(span)[1]
    table = _name_tokens(span, start, dialect)
    end = start + len(table)
    end += 3 * span.says(end, "ON", "CLUSTER")
    verb = span.word(end)
    if verb == "UPDATE":
        update = span._replace(tokens=table + span.tokens[end:]).replacing(0, 0, (TokenType.UPDATE, "UPDATE"))
        return update.replacing(len(table) + 1, len(table) + 2, (TokenType.SET, "SET"))
    if verb == "RENAME" and span.word(end + 2) == "TO" and span.word(end + 1) not in ("TO", "AS", "COLUMN"):
        # Postgres lets the word COLUMN be left out, and sqlglot then renames the table.
        return span.replacing(end + 1, end + 1, (TokenType.COLUMN, "COLUMN"))
    if span.says(end, "SET", "SCHEMA"):
        renaming = span.replacing(end, end + 2, (TokenType.RENAME, "RENAME"), TO)
        dotted = renaming.replacing(renaming.size, renaming.size, (TokenType.DOT, "."))
        return dotted._replace(tokens=dotted.tokens + table[-1:])
    place = span.find(["TO", "FROM", "WITH"], end) + 1
    if verb in ("SWITCH", "MOVE", "APPEND", "ATTACH", "REPLACE", "EXCHANGE") and place < span.size:
        other = _name_tokens(span, place + (span.word(place) == "TABLE"), dialect)
        into, source = (other, table) if span.word(place - 1) == "TO" else (table, other)
        if other and (verb != "MOVE" or span.word(place) == "TABLE"):
            return _copying(span, span._replace(tokens=into).replacing(0, 0, INSERT, INTO).tokens, source)
    return span


def _copying(span: TokenSpan, head: list[Token], source: list[Token], joint: str = "") -> TokenSpan:
    """`head`, then `SELECT * FROM source`."""
    made = [*([(TokenType.ALIAS, joint)] if joint else []), *EVERYTHING_FROM]
    return span._replace(tokens=head + source).replacing(len(head), len(head), *made)


def _create(span: TokenSpan, dialect: Dialect) -> TokenSpan:
    """A stream and a synonym show another table's columns, as a view does. A flow is its INSERT."""
    kind = next(
        (place for place in range(1, 6) if span.word(place) in ("STREAM", "SYNONYM", "TABLE", "VIEW")), 0
    )
    if span.word(1) == "FLOW" and span.word(query := span.find(["AS"]) + 1) == "INSERT":
        return span.part(query)
    if span.word(kind) not in ("STREAM", "SYNONYM"):
        return span
    start = kind + 1 + 3 * span.says(kind + 1, "IF", "NOT", "EXISTS")
    other = span.find(["FOR", "TABLE", "VIEW"], start) + 1
    head = span.part(start, name_at(span, start, dialect)[1])
    head = head.replacing(0, 0, (TokenType.CREATE, "CREATE"), (TokenType.VIEW, "VIEW"))
    return _copying(span, head.tokens, _name_tokens(span, other, dialect), "AS")


def _name_tokens(span: TokenSpan, place: int, dialect: Dialect) -> list[Token]:
    return span.tokens[place : name_at(span, place, dialect)[1]]


def _update(span: TokenSpan, dialect: Dialect) -> TokenSpan:
    """Oracle's `UPDATE (query) SET ...` changes a table through the query, as if that were a CTE."""
    if span.word(1) != "(" or span.word(2) != "SELECT":
        return span
    end, name = span.after_brackets(1), (TokenType.VAR, "changed")
    span = span.replacing(end, end, (TokenType.UPDATE, "UPDATE"), name)
    return span.replacing(0, 1, (TokenType.WITH, "WITH"), name, (TokenType.ALIAS, "AS"))


def _merge(span: TokenSpan, dialect: Dialect) -> TokenSpan:
    """Redshift's REMOVE DUPLICATES and Oracle's DELETE WHERE, as branches of their own."""
    when, matched, then = (TokenType.WHEN, "WHEN"), (TokenType.VAR, "MATCHED"), (TokenType.THEN, "THEN")
    if span.says(span.size - 2, "REMOVE", "DUPLICATES"):
        made = when, (TokenType.NOT, "NOT"), matched, then, INSERT, (TokenType.ROW, "ROW")
        return span.replacing(span.size - 2, span.size, *made)
    place = span.find(["DELETE"]) if dialect.family == "oracle" else span.size
    if span.word(place + 1) != "WHERE":
        return span
    end = span.find(["WHEN", "LOG"], place)
    span = span.replacing(end, end, then, (TokenType.DELETE, "DELETE"))
    return span.replacing(place, place + 2, when, matched, (TokenType.AND, "AND"))


_REWRITES: dict[str, Callable[[TokenSpan, Dialect], TokenSpan]] = {
    "REPLACE": _replace_into,
    "UPSERT": _replace_into,
    "TABLE": lambda span, dialect: span.replacing(0, 1, *EVERYTHING_FROM),
    "INSERT": _insert,
    "UNLOAD": _unload,
    "BULK": _bulk_insert,
    "EXPLAIN": lambda span, dialect: explained_change(span) or span,
    "LOAD": _load_data,
    "ALTER": _alter,
    "UPDATE": _update,
    "MERGE": _merge,
    "CREATE": _create,
}
