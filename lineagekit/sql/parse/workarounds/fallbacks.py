"""Simpler forms of a statement that sqlglot has refused. What they leave out says nothing of lineage."""

import re
from collections.abc import Iterator
from itertools import product

from sqlglot import TokenType

from lineagekit.model.wording import words
from lineagekit.sql.parse.headers import TEMPORARY_WORDS, created_at
from lineagekit.sql.parse.phrases import wording
from lineagekit.sql.parse.slips import misspelt
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import CLOSE, COMMA, CREATE, EVERYTHING_FROM, FROM, OPEN, STRINGS, TokenSpan
from lineagekit.sql.parse.workarounds.entries import Context, Fallback

_CONSTRAINTS = words(
    "CONSTRAINT PRIMARY FOREIGN UNIQUE CHECK INDEX KEY PERIOD FULLTEXT SPATIAL "
    "EXCLUDE SUPPLEMENTAL DISTRIBUTE"
)
_UNRESERVED = words(
    "ALTER CUBE DROP FORCE GRANT IF INSTALL LIST LOCK MAP NULLABLE OBJECT PARTITIONED_BY RANGE "
    "REGEXP REVOKE RLIKE ROLLBACK ROLLUP ROW STRUCT UNCACHE XOR"
)
"""Keywords to sqlglot that some databases allow as the names of columns."""
_BEFORE_A_VALUE = words(
    "SELECT DISTINCT WHERE HAVING ON AND OR NOT CASE WHEN THEN ELSE ( , + - * / = < > <= >= <> != ||"
) | {"GROUP BY", "ORDER BY", "PARTITION BY"}
_QUERY_STARTS = words("SELECT WITH ( FROM VALUES PIVOT UNPIVOT")
_CHANGES = words("INSERT UPDATE DELETE MERGE WITH")
_DATA_IN_OPTIONS = re.compile(
    r"(?:^| )(?:CREATE|(ALTER|DROP) (TABLE|VIEW)|SELECT|INSERT INTO|MERGE INTO) |^(?:ON CLUSTER \S+ )?TO "
)
_SOURCE_AFTER_AS = re.compile(r"(?<!STORED )(?<!STORE )(?<!DEFINED )(?<!\w)AS (?!NODE |EDGE |DIRECTORIES )")
_CLOSING_OPTION = re.compile(
    r"DISTRIBUTED (?:BY|RANDOMLY|REPLICATED) |(?:UNIQUE |NO )?PRIMARY INDEX |(?:UNIQUE|NO) PRIMARY "
    r"|ON COMMIT |COMMENT (?: |= |IS )|WITH (?:OWNERACCESS|STATISTICS) |GRANT "
)
_COMMON_TYPES = words(
    "BIGINT BIT BOOL BOOLEAN CHAR DATE DATETIME DATETIME2 DECIMAL DOUBLE FLOAT INT "
    "INT64 INTEGER JSONB NUMBER "
    "NUMERIC NVARCHAR REAL SMALLINT STRING TEXT TIMESTAMP TIMESTAMPTZ TINYINT UUID VARCHAR VARCHAR2"
)
_BEFORE_A_TYPE = words("ALIAS COMPRESS ENCODE EPHEMERAL MATERIALIZED SIGNED TTL TYPE UNSIGNED")


def with_window_as_name(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    """sqlglot takes the function, and the column that it gives, for the start of a WINDOW clause."""
    names = []
    for index, token in enumerate(span.tokens):
        if token.token_type is TokenType.WINDOW and not span.says(index + 2, "AS", "("):
            names.append(index)
    if names:
        yield span.with_names_at(names)


def with_paths_unnested(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    """sqlglot reads WITH OFFSET only after UNNEST."""
    unnested = span
    for index in reversed(range(span.size)):
        if not span.says(index, "WITH", "OFFSET"):
            continue
        end = _before_alias(span, index)
        start = end - 1
        while span.word(start - 1) == ".":
            start -= 2
        if start < end - 1:
            unnested = unnested.inserting(end, CLOSE).inserting(start, (TokenType.UNNEST, "UNNEST"), OPEN)
    if unnested is not span:
        yield unnested


def _before_alias(span: TokenSpan, end: int) -> int:
    """Where the path ends in `t.items`, `t.items i` or `t.items AS i`, each of which ends at `end`."""
    if span.word(end - 2) == ".":
        return end
    return end - 2 if span.word(end - 2) == "AS" else end - 1


def with_keywords_as_names(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    if span.word(0) == "ALTER":
        # There, `, DROP` and `, ALTER` start the next action.
        return
    names = []
    for index in range(span.size):
        is_value = span.word(index - 1) in _BEFORE_A_VALUE and span.word(index + 1) not in ("(", "{")
        if is_value and span.word(index) in _UNRESERVED:
            names.append(index)
    if names:
        yield span.with_names_at(names, TokenType.IDENTIFIER)


def with_closing_table_as_query(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    for index in span.outside_brackets():
        if span.keyword(index) == "TABLE":
            _, end = name_at(span, index + 1, context.dialect)
            if end == span.size:
                yield span.replacing(index, index + 1, *EVERYTHING_FROM)


def with_plain_format_name(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    start = last = span.find(["FILE_FORMAT"]) + 2
    while span.word(last + 1) == ".":
        last += 2
    if last > start:
        yield span.replacing(start, last)


def without_copy_options(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    path = span.find(["FROM", "TO"]) + 1
    if span.string(path) is not None and not span.has(["MATCH_BY_COLUMN_NAME"]):
        yield span.part(0, path + 1)


def without_error_log(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    yield from _cut_at(span, "LOG", "ERRORS")


def without_query_hints(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    yield from _cut_at(span, "OPTION", "(")


def _cut_at(span: TokenSpan, *clause: str) -> Iterator[TokenSpan]:
    for index in span.outside_brackets():
        if span.keyword(index) and span.says(index, *clause):
            yield span.part(0, index)
            return


def altered_view_as_created(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    if span.word(1) == "VIEW":
        yield from without_create_options(span.replacing(0, 1, CREATE), context)


def without_create_options(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    """Only the name, the columns, and the query or the table that they come from."""
    header = created_at(span)
    _, end = name_at(span, header.name, context.dialect)
    if end == header.name:
        return
    head = _plain_preamble(span, header.kind).followed_by(span.part(header.name, end))
    columns = span.part(end, span.after_brackets(end) if span.word(end) == "(" else end)
    origins = [index for index in span.outside_brackets(end) if span.word(index) in ("AS", "CLONE", "LIKE")]
    queries = [index for index in origins if span.word(index + 1) in _QUERY_STARTS]
    options = span.part(end + columns.size, queries[0] if queries else span.size)
    if _DATA_IN_OPTIONS.search(wording(options)) or any(map(runs_on, columns.inside_brackets(0).split())):
        return
    if queries:
        query = _query_at(span, queries[0])
        yield head.followed_by(columns, query)
        yield head.followed_by(_bare_columns(columns, with_types=False, with_formulas=False), query)
    elif origins and span.word(origins[0]) != "AS":
        _, end_of_origin = name_at(span, origins[0] + 1, context.dialect)
        yield head.followed_by(span.part(origins[0], end_of_origin))
    elif columns.tokens and not _SOURCE_AFTER_AS.search(wording(options)):
        origin = _origin_in(options)
        yield head.followed_by(columns, origin)
        for with_formulas, with_types in product((True, False), repeat=2):
            bare = _bare_columns(columns, with_types=with_types, with_formulas=with_formulas)
            yield head.followed_by(bare, origin)


def _origin_in(options: TokenSpan) -> TokenSpan:
    """The option that says where a table's rows or further columns come from, if there is one."""
    index = options.find(["LOCATION", "INHERITS"])
    if options.word(index) == "INHERITS":
        return options.part(index, options.after_brackets(index + 1))
    return options.part(index, index + 2 if options.string(index + 1) else index)


def runs_on(definition: TokenSpan) -> bool:
    """Whether a comma is missing, as in `a INT b INT`."""
    for index in definition.outside_brackets(2):
        is_name = definition.type_at(index) in (TokenType.VAR, TokenType.IDENTIFIER)
        is_typed = (
            definition.word(index + 1) in _COMMON_TYPES and definition.type_at(index + 2) not in STRINGS
        )
        if is_name and is_typed and definition.word(index) not in _BEFORE_A_TYPE:
            return True
    return False


def defining_query(span: TokenSpan) -> TokenSpan | None:
    """The query of CREATE TABLE or CREATE VIEW, even if its first word is misspelt."""
    if span.word(0) != "CREATE":
        return None
    for index in span.outside_brackets(created_at(span).name):
        first = span.word(index + 1)
        if span.word(index) == "AS" and (first in ("SELECT", "WITH") or misspelt(first, ["SELECT"])):
            return span.part(index + 1, _end_of_query(span, index))
    return None


def _plain_preamble(span: TokenSpan, kind: int) -> TokenSpan:
    """CREATE, the words that make a table temporary, and TABLE or VIEW."""
    kept = [index for index in range(1, kind) if span.word(index) in (*TEMPORARY_WORDS, "GLOBAL")]
    return span._replace(tokens=[span.tokens[index] for index in (0, *kept, kind)])


def _query_at(span: TokenSpan, start: int) -> TokenSpan:
    """`AS query`, without the options after it."""
    query = span.part(start, _end_of_query(span, start))
    if query.word(1) in ("PIVOT", "UNPIVOT"):
        return query.appending(CLOSE).inserting(1, FROM, OPEN)
    return query


def _end_of_query(span: TokenSpan, start: int) -> int:
    is_view = span.word(created_at(span).kind) == "VIEW"
    for index in span.outside_brackets(start + 2):
        word, after = span.word(index), span.word(index + 1)
        if word == "WITH" and after in ("CHECK", "CASCADED", "LOCAL", "READ", "DATA"):
            return index
        # A table's WITH NO DATA stays, as it bears on lineage.
        if word == "WITH" and after == "NO" and is_view:
            return index
        if _CLOSING_OPTION.match(f"{word} {after} "):
            return index
    return span.size


def _bare_columns(columns: TokenSpan, *, with_types: bool, with_formulas: bool) -> TokenSpan:
    """A list of definitions in brackets, cut down to the columns' names, and perhaps types and formulas."""
    bare = columns.part(0, 1)
    for definition in columns.inside_brackets(0).split():
        if column := bare_column(definition, with_type=with_types, with_formula=with_formulas):
            bare = bare.followed_by(column).appending(COMMA)
    if bare.size <= 1:
        return columns.part(0, 0)
    return bare.replacing(bare.size - 1, bare.size, CLOSE)


def bare_column(definition: TokenSpan, *, with_type: bool, with_formula: bool) -> TokenSpan | None:
    """None for a constraint."""
    first = definition.word(0).partition(" ")[0]
    if (first in _CONSTRAINTS and definition.word(1) not in _COMMON_TYPES) or definition.word(1) == "=":
        return None
    if first == "LIKE":
        return definition
    end = _end_of_type(definition) if with_type else 1
    formula = definition.find(["AS"], end)
    if with_formula and definition.word(formula + 1) == "(":
        return definition.part(0, end).followed_by(
            definition.part(formula, definition.after_brackets(formula + 1))
        )
    return definition.part(0, end)


def _end_of_type(definition: TokenSpan) -> int:
    if definition.word(1) in ("AS", "GENERATED"):
        return 1
    return definition.after_brackets(2) if definition.word(2) == "(" else 2


FALLBACKS = (
    Fallback(
        with_window_as_name,
        dialects={"spark"},
        example="SELECT max(b) AS v FROM t GROUP BY window(a, '1 hour')",
    ),
    Fallback(
        with_paths_unnested, dialects={"bigquery"}, example="SELECT x, i FROM n, n.xs AS x WITH OFFSET AS i"
    ),
    Fallback(with_keywords_as_names, example="SELECT grant AS v FROM w"),
    Fallback(
        with_closing_table_as_query,
        first_words={"INSERT"},
        example="INSERT INTO dst SELECT a, b FROM t UNION ALL TABLE log",
    ),
    Fallback(
        with_plain_format_name,
        first_words={"COPY"},
        example="COPY INTO dst FROM @landing FILE_FORMAT = db.formats.csv",
    ),
    Fallback(without_copy_options, first_words={"COPY"}, example="COPY dst FROM 'in.csv' WHERE x > 0"),
    Fallback(
        without_error_log,
        first_words=_CHANGES,
        example="INSERT INTO dst SELECT a, b FROM t WHERE c > 0 LOG ERRORS REJECT LIMIT 10",
    ),
    Fallback(
        without_query_hints,
        first_words=_CHANGES | {"SELECT", "("},
        example="DELETE FROM dst WHERE x > 0 OPTION (MAXDOP 1)",
    ),
    Fallback(
        altered_view_as_created,
        first_words={"ALTER"},
        example="ALTER VIEW v (z) AS SELECT a FROM t WITH CHECK OPTION",
    ),
    Fallback(
        without_create_options,
        first_words={"CREATE"},
        example="CREATE TABLE v AS SELECT a FROM t DISTRIBUTED BY (a)",
    ),
)
