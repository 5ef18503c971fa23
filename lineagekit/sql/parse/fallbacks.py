"""Simpler forms of a statement that sqlglot has refused."""

from collections.abc import Iterator
from itertools import product

from sqlglot import TokenType

from lineagekit.sql.builtins import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.names import name_at
from lineagekit.sql.parse.headers import TEMPORARY_WORDS, created_at
from lineagekit.sql.parse.tokens import CLOSE, COMMA, EVERYTHING_FROM, FROM, OPEN, Phrase

_CONSTRAINTS = words(
    "CONSTRAINT PRIMARY FOREIGN UNIQUE CHECK INDEX KEY PERIOD FULLTEXT SPATIAL EXCLUDE SUPPLEMENTAL"
)
_UNRESERVED = words(
    "ALTER CUBE DROP FORCE GRANT IF INSTALL LIST LOCK MAP NULLABLE OBJECT PARTITIONED_BY RANGE "
    "REGEXP REVOKE RLIKE ROLLBACK ROLLUP ROW STRUCT UNCACHE XOR"
)
"""Keywords to sqlglot that some databases allow as the names of columns."""
_BEFORE_A_VALUE = words(
    "SELECT DISTINCT WHERE HAVING ON AND OR NOT CASE WHEN THEN ELSE ( , + - * / = < > <= >= <> != ||"
) | {"GROUP BY", "ORDER BY", "PARTITION BY"}


def simpler_forms(phrase: Phrase, dialect: Dialect) -> Iterator[Phrase]:
    """The statement without options that say nothing of lineage."""
    head = phrase.word(0)
    if dialect.family == "spark":
        yield from _with_window_as_name(phrase)
    if dialect.family == "bigquery":
        yield from _with_paths_unnested(phrase)
    if head != "ALTER":
        yield from _with_keywords_as_names(phrase)
    if head == "INSERT":
        yield from _with_table_as_query(phrase, dialect)
    if head == "COPY":
        yield from _with_plain_format_name(phrase)
    if head == "CREATE":
        yield from _simpler_create(phrase, dialect)
    elif head == "COPY" and (place := phrase.find(["FROM", "TO"])) < phrase.size:
        if phrase.string(place + 1) is not None and phrase.find(["MATCH_BY_COLUMN_NAME"]) == phrase.size:
            yield phrase.part(0, place + 2)
    elif head == "ALTER" and phrase.word(1) == "VIEW":
        yield from _simpler_create(phrase.replacing(0, 1, (TokenType.CREATE, "CREATE")), dialect)
    elif (place := phrase.find(["LOG", "OPTION"])) < phrase.size and phrase.word(place + 1) in (
        "ERRORS",
        "(",
    ):
        yield phrase.part(0, place)


def _with_window_as_name(phrase: Phrase) -> Iterator[Phrase]:
    """Spark's `GROUP BY window(ts, '1 hour')`, which sqlglot takes for the start of a WINDOW clause."""
    places = [
        place
        for place, token in enumerate(phrase.tokens)
        if token.token_type is TokenType.WINDOW and not phrase.says(place + 2, "AS", "(")
    ]
    if places:
        yield phrase.with_names_at(places)


def _with_keywords_as_names(phrase: Phrase) -> Iterator[Phrase]:
    places = [
        place
        for place in range(phrase.size)
        if phrase.word(place) in _UNRESERVED
        and phrase.word(place - 1) in _BEFORE_A_VALUE
        and phrase.word(place + 1) not in ("(", "{")
    ]
    if places:
        yield phrase.with_names_at(places, TokenType.IDENTIFIER)


def _with_paths_unnested(phrase: Phrase) -> Iterator[Phrase]:
    """BigQuery's `t.items AS i WITH OFFSET`, which sqlglot reads only after UNNEST."""
    unnested = phrase
    for place in reversed(range(phrase.size)):
        if phrase.says(place, "WITH", "OFFSET"):
            has_alias = phrase.word(place - 2) != "."
            start = end = place - has_alias - (phrase.word(place - 2) == "AS")
            while phrase.word(start - 2) == ".":
                start -= 2
            if start < end:
                unnested = unnested.replacing(end, end, CLOSE)
                unnested = unnested.replacing(start - 1, start - 1, (TokenType.UNNEST, "UNNEST"), OPEN)
    if unnested is not phrase:
        yield unnested


def _with_table_as_query(phrase: Phrase, dialect: Dialect) -> Iterator[Phrase]:
    """A closing `TABLE t` is short for `SELECT * FROM t`."""
    for place in phrase.outside_brackets():
        if phrase.keyword(place) == "TABLE" and name_at(phrase, place + 1, dialect)[1] == phrase.size:
            yield phrase.replacing(place, place + 1, *EVERYTHING_FROM)


def _with_plain_format_name(phrase: Phrase) -> Iterator[Phrase]:
    """Snowflake's `FILE_FORMAT = db.schema.name`."""
    start = end = phrase.find(["FILE_FORMAT"]) + 2
    while phrase.word(end + 1) == ".":
        end += 2
    if end > start:
        yield phrase.replacing(start, end)


def _simpler_create(phrase: Phrase, dialect: Dialect) -> Iterator[Phrase]:
    kind, start = created_at(phrase)
    end = name_at(phrase, start, dialect)[1]
    if end == start:
        return
    kept = [place for place in range(1, kind) if phrase.word(place) in (*TEMPORARY_WORDS, "GLOBAL")]
    head = [phrase.tokens[place] for place in (0, *kept, kind)] + phrase.tokens[start:end]
    listed = phrase.tokens[end : phrase.after_brackets(end)] if phrase.word(end) == "(" else []
    places = [p for p in phrase.outside_brackets(end) if phrase.word(p) in ("AS", "CLONE", "LIKE")]
    query = next(
        (
            p
            for p in places
            if phrase.word(p + 1) in ("SELECT", "WITH", "(", "FROM", "VALUES", "PIVOT", "UNPIVOT")
        ),
        None,
    )
    if query is not None:
        body = phrase.tokens[query : _end_of_query(phrase, query)]
        if phrase.word(query + 1).endswith("PIVOT"):
            bracketed = phrase._replace(tokens=body).replacing(len(body), len(body), CLOSE)
            body = bracketed.replacing(1, 1, FROM, OPEN).tokens
        yield phrase._replace(tokens=head + listed + body)
        yield phrase._replace(tokens=head + _bare_columns(phrase, end, with_types=False).tokens + body)
    elif places and phrase.word(places[0]) != "AS":
        yield phrase._replace(
            tokens=head + phrase.tokens[places[0] : name_at(phrase, places[0] + 1, dialect)[1]]
        )
    elif listed and phrase.find(["SELECT", "AS"], end) == phrase.size:
        yield phrase._replace(tokens=head + listed)
        for with_formulas, with_types in product((True, False), repeat=2):
            bare = _bare_columns(phrase, end, with_types=with_types, with_formulas=with_formulas)
            yield phrase._replace(tokens=head + bare.tokens)


def _end_of_query(phrase: Phrase, start: int) -> int:
    for place in phrase.outside_brackets(start + 2):
        word, after = phrase.word(place), phrase.word(place + 1)
        if word == "WITH" and after in ("CHECK", "CASCADED", "LOCAL", "READ", "DATA"):
            return place
        if word == "WITH" and after == "NO" and phrase.word(created_at(phrase)[0]) == "VIEW":
            return place
        if word == "DISTRIBUTED" and after in ("BY", "RANDOMLY", "REPLICATED"):
            return place
    return phrase.size


def _bare_columns(phrase: Phrase, opening: int, *, with_types: bool, with_formulas: bool = False) -> Phrase:
    """A list of column definitions, cut down to names, and perhaps types and formulas."""
    bare = phrase.part(opening, opening + 1) if phrase.word(opening) == "(" else phrase.part(0, 0)
    for item in phrase.inside_brackets(opening).split() if bare.tokens else ():
        if item.word(0).partition(" ")[0] not in _CONSTRAINTS:
            has_size = item.word(2) == "(" and item.word(1) != "AS"
            length = (
                1 if not with_types or item.word(1) == "AS" else item.after_brackets(2) if has_size else 2
            )
            formula = item.find(["AS"], length)
            has_formula = with_formulas and item.word(formula + 1) == "("
            end = item.after_brackets(formula + 1) if has_formula else formula
            bare = bare._replace(tokens=bare.tokens + item.tokens[:length] + item.tokens[formula:end])
            bare = bare.replacing(bare.size, bare.size, COMMA)
    return bare.replacing(bare.size - 1, bare.size, CLOSE) if bare.size > 1 else phrase.part(0, 0)
