"""Rewriting the tokens of a statement that sqlglot cannot parse into one with the same lineage."""

from collections.abc import Callable
from typing import NamedTuple

from sqlglot import Token, TokenType

from lineagekit.sql.builtins import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.names import name_at
from lineagekit.sql.parse.headers import TEMPORARY_WORDS, created_at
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
    Phrase,
)

_VERBS = words("SELECT WITH INSERT UPDATE DELETE MERGE")
_AFTER_OUTPUT = words("FROM WHERE SELECT VALUES DEFAULT EXEC EXECUTE OPTION OUTPUT")


class Repaired(NamedTuple):
    phrase: Phrase
    variables: tuple[str, ...] = ()
    """Those that its result goes INTO."""
    output: Phrase | None = None
    """T-SQL's OUTPUT clause, without that word."""
    cursor: str = ""
    """The one in WHERE CURRENT OF."""


def repaired(phrase: Phrase, dialect: Dialect, in_block: bool) -> Repaired:
    if rewrite := _REWRITES.get(phrase.word(0)):
        phrase = rewrite(phrase, dialect)
    if dialect.name == "databricks":
        phrase = _without_streams(phrase)
    head, cursor, output = phrase.word(0), "", None
    if head in ("UPDATE", "DELETE") and phrase.says(phrase.size - 4, "WHERE", "CURRENT", "OF"):
        phrase, cursor = phrase.part(0, -4), phrase.tokens[-1].text.lower()
    if dialect.family == "tsql" and head in _VERBS:
        phrase, output = _without_output(_plain_tsql(phrase))
    elif head in (*_VERBS, "(") and (in_block or dialect.family in ("mysql", "oracle")):
        return _without_variables(phrase, dialect)._replace(cursor=cursor)
    return Repaired(phrase, (), output, cursor)


def _without_streams(phrase: Phrase) -> Phrase:
    """In a Databricks pipeline, `STREAM(t)`, `STREAM t` and `LIVE.t` all read `t`."""
    places = [place for place, token in enumerate(phrase.tokens) if token.text.upper() in ("STREAM", "LIVE")]
    is_pipeline = phrase.word(0) == "CREATE" and any(
        phrase.word(place) in ("LIVE", "STREAMING", "REFRESH")
        for place in range(min(created_at(phrase)[0], 6))
    )
    for place in reversed(places):
        word, before, after = phrase.word(place), phrase.word(place - 1), phrase.word(place + 1)
        if (
            is_pipeline
            and word == "LIVE"
            and after == "."
            and before in ("FROM", "JOIN", "(", "STREAM", "INTO")
        ):
            phrase = phrase.replacing(place, place + 2)
        elif word == "STREAM" and before in ("FROM", "JOIN") and after == "(":
            end = phrase.after_brackets(place + 1)
            is_query = phrase.word(place + 2) in ("SELECT", "WITH")
            phrase = phrase if is_query else phrase.replacing(end - 1, end)
            phrase = phrase.replacing(place, place + 2 - is_query)
        elif word == "STREAM" and before in ("FROM", "JOIN") and _is_name(phrase, place + 1):
            phrase = phrase.replacing(place, place + 1)
    return phrase


def _is_name(phrase: Phrase, place: int) -> bool:
    return place < phrase.size and phrase.tokens[place].token_type in (TokenType.VAR, TokenType.IDENTIFIER)


def _without_variables(phrase: Phrase, dialect: Dialect) -> Repaired:
    places = [
        place
        for place in phrase.outside_brackets()
        if phrase.keyword(place) in ("INTO", "BULK COLLECT INTO", "RETURNING")
    ]
    is_query = phrase.word(phrase.find(["SELECT", "INSERT", "UPDATE", "DELETE", "MERGE"])) in ("SELECT", "")
    if not is_query:
        places = places[
            next((n + 1 for n, p in enumerate(places) if phrase.word(p) == "RETURNING"), len(places)) :
        ]
    if not places or phrase.word(places[0] + 1) in (*TEMPORARY_WORDS, "TABLE", "#"):
        return Repaired(phrase)
    start = end = places[0]
    if phrase.word(start + 1) in ("OUTFILE", "DUMPFILE"):
        end = phrase.find(["FROM"], start)
        return Repaired(_copied_to(phrase.replacing(start, end), phrase.string(start + 2) or ""))
    end += phrase.word(end + 1) == "STRICT"
    names = []
    while end == places[0] or phrase.word(end) in (",", "STRICT"):
        name, end = phrase.variable(end + 1)
        while phrase.word(end) == ".":
            name, end = f"{name}.{phrase.variable(end + 1)[0]}", end + 2
        end = phrase.after_brackets(end) if phrase.word(end) == "(" and dialect.family == "oracle" else end
        names.append(name)
    start -= 2 * phrase.says(start - 2, "BULK", "COLLECT")
    return Repaired(phrase.replacing(start, end), tuple(names))


def _copied_to(query: Phrase, path: str) -> Phrase:
    closed = query.replacing(query.size, query.size, CLOSE, TO, (TokenType.STRING, path))
    return closed.replacing(0, 0, COPY, OPEN)


def _plain_tsql(phrase: Phrase) -> Phrase:
    """Without the TOP of a change and a DELETE's first FROM, and with `a += b` written out."""
    for place in reversed(list(phrase.outside_brackets())):
        word = phrase.word(place)
        if word == "TOP" and phrase.word(place - 1) in ("INSERT", "UPDATE", "DELETE", "MERGE"):
            end = phrase.after_brackets(place + 1)
            phrase = phrase.replacing(place, end + (phrase.word(end) == "PERCENT"))
        elif (
            word in ("+", "-", "*", "/", "%") and phrase.word(place + 1) == "=" and phrase.touches_next(place)
        ):
            start = place - 1
            while phrase.word(start - 1) in (".", "@"):
                start -= 1 + (phrase.word(start - 1) == ".")
            operator, equals = phrase.tokens[place : place + 2]
            spelt_out = [equals, *phrase.tokens[start:place], operator]
            phrase = phrase._replace(tokens=[*phrase.tokens[:place], *spelt_out, *phrase.tokens[place + 2 :]])
    first = phrase.find(["DELETE"]) + 1
    if phrase.word(first) == "FROM" and phrase.find(["FROM"], first + 1) < phrase.size:
        return phrase.replacing(first, first + 1)
    return phrase


def _without_output(phrase: Phrase) -> tuple[Phrase, Phrase | None]:
    output = None
    while (start := phrase.find(["OUTPUT"])) < phrase.size and phrase.word(0) != "SELECT":
        end = phrase.find(_AFTER_OUTPUT, start + 1)
        output, phrase = output or phrase.part(start + 1, end), phrase.replacing(start, end)
    return phrase, output


def _replace_into(phrase: Phrase, dialect: Dialect) -> Phrase:
    return phrase.replacing(0, 1, INSERT)


def _insert(phrase: Phrase, dialect: Dialect) -> Phrase:
    opening = phrase.find(["(", "SELECT", "VALUES"]) if dialect.family == "oracle" else phrase.size
    if phrase.word(opening) == "(" and phrase.word(opening + 2) == ".":
        for place in reversed(range(opening, phrase.after_brackets(opening))):
            phrase = phrase.replacing(place - 1, place + 1) if phrase.word(place) == "." else phrase
    while phrase.word(1) in ("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED"):
        phrase = phrase.replacing(1, 2)
    if phrase.says(1, "OVERWRITE", "ALL") or phrase.says(1, "OVERWRITE", "FIRST"):
        phrase = phrase.replacing(1, 2)
    if dialect.family == "duckdb" and phrase.says(place := phrase.find(["BY", "SELECT"]), "BY", "POSITION"):
        return phrase.replacing(place, place + 2)
    if (
        dialect.family == "postgres"
        and (place := phrase.find(["OVERRIDING", "SELECT", "VALUES"])) < phrase.size
    ):
        return phrase.replacing(place, place + 3) if phrase.word(place) == "OVERRIDING" else phrase
    return phrase


def _unload(phrase: Phrase, dialect: Dialect) -> Phrase:
    """Redshift's `UNLOAD ('query') TO 'path'`, and Athena's, whose query is not quoted."""
    if phrase.word(1) != "(":
        return phrase
    query, path = phrase.inside_brackets(1), phrase.string(phrase.after_brackets(1) + 1)
    if (text := query.string(0)) is not None:
        inner = next(tokenized(text, dialect, 1))
        tokens = inner.tokens if isinstance(inner, Phrase) else []
        query = query.replacing(0, query.size, *((t.token_type, t.text) for t in tokens if t.text != ";"))
    return _copied_to(query, path) if path and query.tokens else phrase


def explained_change(phrase: Phrase) -> Phrase | None:
    """The statement that EXPLAIN ANALYZE runs, if it writes."""
    start = phrase.find(["SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "MERGE", "CREATE"])
    is_run = any(phrase.word(place) in ("ANALYZE", "ANALYSE") for place in range(start))
    writes = phrase.find(["INSERT", "UPDATE", "DELETE", "MERGE", "CREATE"]) < phrase.size
    return phrase.part(start) if is_run and writes else None


def _bulk_insert(phrase: Phrase, dialect: Dialect) -> Phrase:
    return phrase.part(0, phrase.find(["FROM"]) + 2).replacing(0, 2, COPY)


def _load_data(phrase: Phrase, dialect: Dialect) -> Phrase:
    """MySQL's LOAD DATA INFILE."""
    path = phrase.string(phrase.find(["INFILE"]) + 1)
    start = phrase.find(["INTO"]) + 2
    if path is None or start >= phrase.size:
        return phrase
    places = [
        p for p in phrase.outside_brackets(start) if phrase.word(p - 1) not in ("CHARACTER", "PARTITION")
    ]
    sets = next((place for place in places if phrase.word(place) == "SET"), phrase.size)
    opening = next((place for place in places if phrase.word(place) == "(" and place < sets), sets)
    table, listed = phrase.part(start, name_at(phrase, start, dialect)[1]), phrase.part(opening, sets)
    if sets == phrase.size and not any(token.text == "@" for token in listed.tokens):
        copy = table._replace(tokens=table.tokens + listed.tokens).replacing(0, 0, COPY)
        return copy.replacing(copy.size, copy.size, FROM, (TokenType.STRING, path))
    return _computed_load(table, path, listed, phrase.part(sets + 1)) if listed.tokens else phrase


def _computed_load(table: Phrase, path: str, listed: Phrase, assignments: Phrase) -> Phrase:
    """`t (a, @v) SET b = f(@v)` is `INSERT INTO t (a, b) SELECT a, f("@v") FROM file AS f (a, "@v")`."""

    def made(*tokens: tuple[TokenType, str]) -> list[Token]:
        return table.replacing(0, table.size, *tokens).tokens

    def joined(items: list[Phrase]) -> list[Token]:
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


def _variables_as_names(phrase: Phrase) -> Phrase:
    for place in reversed(range(phrase.size - 1)):
        if phrase.word(place) == "@":
            phrase = phrase.replacing(place, place + 2, (TokenType.IDENTIFIER, phrase.variable(place)[0]))
    return phrase


def _alter(phrase: Phrase, dialect: Dialect) -> Phrase:
    """The forms of ALTER TABLE that change rows or move them between tables, and two renames."""
    start = created_at(phrase)[1]
    table = _name_tokens(phrase, start, dialect)
    end = start + len(table)
    end += 3 * phrase.says(end, "ON", "CLUSTER")
    verb = phrase.word(end)
    if verb == "UPDATE":
        update = phrase._replace(tokens=table + phrase.tokens[end:]).replacing(
            0, 0, (TokenType.UPDATE, "UPDATE")
        )
        return update.replacing(len(table) + 1, len(table) + 2, (TokenType.SET, "SET"))
    if (
        verb == "RENAME"
        and phrase.word(end + 2) == "TO"
        and phrase.word(end + 1) not in ("TO", "AS", "COLUMN")
    ):
        # Postgres lets the word COLUMN be left out, and sqlglot then renames the table.
        return phrase.replacing(end + 1, end + 1, (TokenType.COLUMN, "COLUMN"))
    if phrase.says(end, "SET", "SCHEMA"):
        renaming = phrase.replacing(end, end + 2, (TokenType.RENAME, "RENAME"), TO)
        dotted = renaming.replacing(renaming.size, renaming.size, (TokenType.DOT, "."))
        return dotted._replace(tokens=dotted.tokens + table[-1:])
    place = phrase.find(["TO", "FROM", "WITH"], end) + 1
    if verb in ("SWITCH", "MOVE", "APPEND", "ATTACH", "REPLACE", "EXCHANGE") and place < phrase.size:
        other = _name_tokens(phrase, place + (phrase.word(place) == "TABLE"), dialect)
        into, source = (other, table) if phrase.word(place - 1) == "TO" else (table, other)
        if other and (verb != "MOVE" or phrase.word(place) == "TABLE"):
            return _copying(phrase, phrase._replace(tokens=into).replacing(0, 0, INSERT, INTO).tokens, source)
    return phrase


def _copying(phrase: Phrase, head: list[Token], source: list[Token], joint: str = "") -> Phrase:
    """`head`, then `SELECT * FROM source`."""
    made = [*([(TokenType.ALIAS, joint)] if joint else []), *EVERYTHING_FROM]
    return phrase._replace(tokens=head + source).replacing(len(head), len(head), *made)


def _create(phrase: Phrase, dialect: Dialect) -> Phrase:
    """A stream and a synonym show another table's columns, as a view does. A flow is its INSERT."""
    kind = next(
        (place for place in range(1, 6) if phrase.word(place) in ("STREAM", "SYNONYM", "TABLE", "VIEW")), 0
    )
    if phrase.word(1) == "FLOW" and phrase.word(query := phrase.find(["AS"]) + 1) == "INSERT":
        return phrase.part(query)
    if phrase.word(kind) not in ("STREAM", "SYNONYM"):
        return phrase
    start = kind + 1 + 3 * phrase.says(kind + 1, "IF", "NOT", "EXISTS")
    other = phrase.find(["FOR", "TABLE", "VIEW"], start) + 1
    head = phrase.part(start, name_at(phrase, start, dialect)[1])
    head = head.replacing(0, 0, (TokenType.CREATE, "CREATE"), (TokenType.VIEW, "VIEW"))
    return _copying(phrase, head.tokens, _name_tokens(phrase, other, dialect), "AS")


def _name_tokens(phrase: Phrase, place: int, dialect: Dialect) -> list[Token]:
    return phrase.tokens[place : name_at(phrase, place, dialect)[1]]


def _update(phrase: Phrase, dialect: Dialect) -> Phrase:
    """Oracle's `UPDATE (query) SET ...` changes a table through the query, as if that were a CTE."""
    if phrase.word(1) != "(" or phrase.word(2) != "SELECT":
        return phrase
    end, name = phrase.after_brackets(1), (TokenType.VAR, "changed")
    phrase = phrase.replacing(end, end, (TokenType.UPDATE, "UPDATE"), name)
    return phrase.replacing(0, 1, (TokenType.WITH, "WITH"), name, (TokenType.ALIAS, "AS"))


def _merge(phrase: Phrase, dialect: Dialect) -> Phrase:
    """Redshift's REMOVE DUPLICATES and Oracle's DELETE WHERE, as branches of their own."""
    when, matched, then = (TokenType.WHEN, "WHEN"), (TokenType.VAR, "MATCHED"), (TokenType.THEN, "THEN")
    if phrase.says(phrase.size - 2, "REMOVE", "DUPLICATES"):
        made = when, (TokenType.NOT, "NOT"), matched, then, INSERT, (TokenType.ROW, "ROW")
        return phrase.replacing(phrase.size - 2, phrase.size, *made)
    place = phrase.find(["DELETE"]) if dialect.family == "oracle" else phrase.size
    if phrase.word(place + 1) != "WHERE":
        return phrase
    end = phrase.find(["WHEN", "LOG"], place)
    phrase = phrase.replacing(end, end, then, (TokenType.DELETE, "DELETE"))
    return phrase.replacing(place, place + 2, when, matched, (TokenType.AND, "AND"))


_REWRITES: dict[str, Callable[[Phrase, Dialect], Phrase]] = {
    "REPLACE": _replace_into,
    "UPSERT": _replace_into,
    "TABLE": lambda phrase, dialect: phrase.replacing(0, 1, *EVERYTHING_FROM),
    "INSERT": _insert,
    "UNLOAD": _unload,
    "BULK": _bulk_insert,
    "EXPLAIN": lambda phrase, dialect: explained_change(phrase) or phrase,
    "LOAD": _load_data,
    "ALTER": _alter,
    "UPDATE": _update,
    "MERGE": _merge,
    "CREATE": _create,
}
