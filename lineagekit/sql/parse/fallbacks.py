"""Simpler forms of a statement that sqlglot has refused."""

from collections.abc import Iterator
from itertools import product

from sqlglot import TokenType

from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.headers import TEMPORARY_WORDS, created_at
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import CLOSE, COMMA, EVERYTHING_FROM, FROM, OPEN, TokenSpan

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


def simpler_forms(span: TokenSpan, dialect: Dialect) -> Iterator[TokenSpan]:
    """The statement without options that say nothing of lineage."""
    head = span.word(0)
    if dialect.family == "spark":
        yield from _with_window_as_name(span)
    if dialect.family == "bigquery":
        yield from _with_paths_unnested(span)
    if head != "ALTER":
        yield from _with_keywords_as_names(span)
    if head == "INSERT":
        yield from _with_table_as_query(span, dialect)
    if head == "COPY":
        yield from _with_plain_format_name(span)
    if head == "CREATE":
        yield from _simpler_create(span, dialect)
    elif head == "COPY" and (place := span.find(["FROM", "TO"])) < span.size:
        if span.string(place + 1) is not None and span.find(["MATCH_BY_COLUMN_NAME"]) == span.size:
            yield span.part(0, place + 2)
    elif head == "ALTER" and span.word(1) == "VIEW":
        yield from _simpler_create(span.replacing(0, 1, (TokenType.CREATE, "CREATE")), dialect)
    elif (place := span.find(["LOG", "OPTION"])) < span.size and span.word(place + 1) in (
        "ERRORS",
        "(",
    ):
        yield span.part(0, place)


def _with_window_as_name(span: TokenSpan) -> Iterator[TokenSpan]:
    """Spark's `GROUP BY window(ts, '1 hour')`, which sqlglot takes for the start of a WINDOW clause."""
    places = [
        place
        for place, token in enumerate(span.tokens)
        if token.token_type is TokenType.WINDOW and not span.says(place + 2, "AS", "(")
    ]
    if places:
        yield span.with_names_at(places)


def _with_keywords_as_names(span: TokenSpan) -> Iterator[TokenSpan]:
    places = [
        place
        for place in range(span.size)
        if span.word(place) in _UNRESERVED
        and span.word(place - 1) in _BEFORE_A_VALUE
        and span.word(place + 1) not in ("(", "{")
    ]
    if places:
        yield span.with_names_at(places, TokenType.IDENTIFIER)


def _with_paths_unnested(span: TokenSpan) -> Iterator[TokenSpan]:
    """BigQuery's `t.items AS i WITH OFFSET`, which sqlglot reads only after UNNEST."""
    unnested = span
    for place in reversed(range(span.size)):
        if span.says(place, "WITH", "OFFSET"):
            has_alias = span.word(place - 2) != "."
            start = end = place - has_alias - (span.word(place - 2) == "AS")
            while span.word(start - 2) == ".":
                start -= 2
            if start < end:
                unnested = unnested.replacing(end, end, CLOSE)
                unnested = unnested.replacing(start - 1, start - 1, (TokenType.UNNEST, "UNNEST"), OPEN)
    if unnested is not span:
        yield unnested


def _with_table_as_query(span: TokenSpan, dialect: Dialect) -> Iterator[TokenSpan]:
    """A closing `TABLE t` is short for `SELECT * FROM t`."""
    for place in span.outside_brackets():
        if span.keyword(place) == "TABLE" and name_at(span, place + 1, dialect)[1] == span.size:
            yield span.replacing(place, place + 1, *EVERYTHING_FROM)


def _with_plain_format_name(span: TokenSpan) -> Iterator[TokenSpan]:
    """Snowflake's `FILE_FORMAT = db.schema.name`."""
    start = end = span.find(["FILE_FORMAT"]) + 2
    while span.word(end + 1) == ".":
        end += 2
    if end > start:
        yield span.replacing(start, end)


def _simpler_create(span: TokenSpan, dialect: Dialect) -> Iterator[TokenSpan]:
    kind, start = created_at(span)
    end = name_at(span, start, dialect)[1]
    if end == start:
        return
    kept = [place for place in range(1, kind) if span.word(place) in (*TEMPORARY_WORDS, "GLOBAL")]
    head = [span.tokens[place] for place in (0, *kept, kind)] + span.tokens[start:end]
    listed = span.tokens[end : span.after_brackets(end)] if span.word(end) == "(" else []
    places = [p for p in span.outside_brackets(end) if span.word(p) in ("AS", "CLONE", "LIKE")]
    query = next(
        (
            p
            for p in places
            if span.word(p + 1) in ("SELECT", "WITH", "(", "FROM", "VALUES", "PIVOT", "UNPIVOT")
        ),
        None,
    )
    if query is not None:
        body = span.tokens[query : _end_of_query(span, query)]
        if span.word(query + 1).endswith("PIVOT"):
            bracketed = span._replace(tokens=body).replacing(len(body), len(body), CLOSE)
            body = bracketed.replacing(1, 1, FROM, OPEN).tokens
        yield span._replace(tokens=head + listed + body)
        yield span._replace(tokens=head + _bare_columns(span, end, with_types=False).tokens + body)
    elif places and span.word(places[0]) != "AS":
        yield span._replace(tokens=head + span.tokens[places[0] : name_at(span, places[0] + 1, dialect)[1]])
    elif listed and span.find(["SELECT", "AS"], end) == span.size:
        yield span._replace(tokens=head + listed)
        for with_formulas, with_types in product((True, False), repeat=2):
            bare = _bare_columns(span, end, with_types=with_types, with_formulas=with_formulas)
            yield span._replace(tokens=head + bare.tokens)


def _end_of_query(span: TokenSpan, start: int) -> int:
    for place in span.outside_brackets(start + 2):
        word, after = span.word(place), span.word(place + 1)
        if word == "WITH" and after in ("CHECK", "CASCADED", "LOCAL", "READ", "DATA"):
            return place
        if word == "WITH" and after == "NO" and span.word(created_at(span)[0]) == "VIEW":
            return place
        if word == "DISTRIBUTED" and after in ("BY", "RANDOMLY", "REPLICATED"):
            return place
    return span.size


def _bare_columns(
    span: TokenSpan, opening: int, *, with_types: bool, with_formulas: bool = False
) -> TokenSpan:
    """A list of column definitions, cut down to names, and perhaps types and formulas."""
    bare = span.part(opening, opening + 1) if span.word(opening) == "(" else span.part(0, 0)
    for item in span.inside_brackets(opening).split() if bare.tokens else ():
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
    return bare.replacing(bare.size - 1, bare.size, CLOSE) if bare.size > 1 else span.part(0, 0)
