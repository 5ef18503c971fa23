"""The SQL of Databricks' and Spark's declarative pipelines: live tables, streams and flows."""

import re
from bisect import bisect_left
from itertools import pairwise
from operator import attrgetter

from sqlglot import TokenType

from lineagekit.model.wording import words
from lineagekit.sql.parse.headers import TEMPORARY_WORDS, created_at, modifiers
from lineagekit.sql.parse.table_names import name_tokens
from lineagekit.sql.parse.tokens import (
    AS,
    CLOSE,
    COMMA,
    FROM,
    INSERT,
    INTO,
    OPEN,
    SELECT,
    NewToken,
    TokenSpan,
)
from lineagekit.sql.parse.workarounds.entries import Context, Rewrite

_PIPELINE_WORDS = words("LIVE STREAMING REFRESH PRIVATE")
_BEFORE_A_TABLE = words("FROM JOIN ( STREAM INTO ,")
_STAR = (TokenType.STAR, "*")
_WHERE = (TokenType.WHERE, "WHERE")
_PLAIN_VARIABLE = re.compile(r"\$\{[\w:]+\}")
_WORD_WITH_VARIABLES = re.compile(r"(?<!\w)\w*+(?:\$\{[\w.:]+\}\w*)+")
_BEFORE_A_NAME = words("FROM JOIN INTO TABLE VIEW EXISTS STREAM UPDATE USING")
_SIGNS_OF_STREAMING = re.compile(r"\b(streaming|by\s+name|sequence\s+by)\b", re.IGNORECASE)
_AFTER_A_WATERMARK = words("WHERE JOIN INNER LEFT RIGHT FULL CROSS NATURAL ON USING UNION LATERAL")
_CDC_CLAUSES: tuple[tuple[str, ...], ...] = (
    ("KEYS", "("),
    ("WHERE",),
    ("IGNORE", "NULL"),
    ("APPLY", "AS"),
    ("SYSTEM", "SEQUENCE", "BY"),
    ("SEQUENCE", "BY"),
    ("COLUMNS", "TO", "UPDATE"),
    ("COLUMNS",),
    ("STORED", "AS"),
    ("TRACK", "HISTORY", "ON"),
)


def is_pipeline_table(span: TokenSpan) -> bool:
    """Whether this CREATE has a word that only a pipeline's tables and views have."""
    return created_at(span).kind < span.size and not modifiers(span).isdisjoint(_PIPELINE_WORDS)


def definitions_in(span: TokenSpan, context: Context) -> tuple[int, list[TokenSpan]]:
    """The index after the name in a CREATE, and the columns and constraints in the brackets there."""
    start = created_at(span).name
    end = start + name_tokens(span, start, context.dialect).size
    listed = span.inside_brackets(end) if span.word(end) == "(" else span.part(0, 0)
    for index in reversed(range(1, listed.size)):
        # The comma before an expectation is sometimes left out.
        if listed.word(index) == "CONSTRAINT" and is_expectation(listed.part(index)):
            listed = listed.inserting(index, COMMA)
    return end, listed.split()


def is_expectation(definition: TokenSpan) -> bool:
    return definition.word(0) == "CONSTRAINT" and definition.says(2, "EXPECT", "(")


def with_variables_in_names(span: TokenSpan, context: Context) -> TokenSpan:
    """`sales_${env}` is one name. sqlglot reads a variable only if it stands alone and has no dot."""
    for found in reversed(
        list(_WORD_WITH_VARIABLES.finditer(span.source, span.tokens[0].start, span.tokens[-1].end + 1))
    ):
        start, end = (bisect_left(span.tokens, edge, key=attrgetter("start")) for edge in found.span())
        is_code = start < end and span.tokens[start].start == found.start() and span.word(start)
        if not is_code or _PLAIN_VARIABLE.fullmatch(found[0]):
            continue
        is_name = "." in (span.word(start - 1), span.word(end)) or span.word(start - 1) in _BEFORE_A_NAME
        if is_name or found[0][0].isalpha():
            span = span.replacing(start, end, (TokenType.IDENTIFIER, found[0]))
        else:
            span = span.replacing(start, end, (TokenType.COLON, ":"), (TokenType.VAR, found[0]))
    return span


def flow_as_its_change(span: TokenSpan, context: Context) -> TokenSpan:
    flow = span.find(["FLOW", "TABLE", "VIEW"])
    body = span.part(span.find(["AS"], flow) + 1)
    if span.word(flow) != "FLOW" or body.word(0) not in ("INSERT", "APPLY", "AUTO"):
        return span
    for once in (1, 2):
        if body.word(once) == "ONCE" and body.word(once + 1) not in (".", "BY"):
            body = body.replacing(once, once + 1)
    return without_live_schema(body, context, is_pipeline=True)


def own_flow_as_query(span: TokenSpan, context: Context) -> TokenSpan:
    """A streaming table that states its one flow, in place of AS and a query."""
    flow = span.find(["FLOW", "AS"], definitions_in(span, context)[0])
    if span.word(flow) != "FLOW":
        return span
    if span.says(flow + 1, "AUTO", "CDC"):
        query = _changes_as_query(span.part(span.find(["FROM"], flow)))
    else:
        query = span.part(span.find(["SELECT", "WITH", "FROM"], flow))
    return span.part(0, flow).appending(AS).followed_by(query) if query else span


def changes_as_insert(span: TokenSpan, context: Context) -> TokenSpan:
    """APPLY CHANGES INTO, and AUTO CDC INTO."""
    start = span.find(["FROM"])
    is_flow = span.says(0, "APPLY", "CHANGES", "INTO") or span.says(0, "AUTO", "CDC", "INTO")
    query = _changes_as_query(span.part(start)) if is_flow else None
    if query is None:
        return span
    by_name = (TokenType.VAR, "BY"), (TokenType.VAR, "NAME")
    insert = span.part(0, start).replacing(0, 3, INSERT, INTO).appending(*by_name).followed_by(query)
    return without_live_schema(insert, context, is_pipeline=True)


def _changes_as_query(span: TokenSpan) -> TokenSpan | None:
    """The last row of each key: `SELECT DISTINCT ON (keys) ... WHERE conditions ORDER BY sequence`."""
    source, clauses = _cdc_clauses(span)
    if "KEYS (" not in clauses or "SEQUENCE BY" not in clauses:
        return None
    [keys, *_], [sequence, *_] = clauses["KEYS ("], clauses["SEQUENCE BY"]
    compared = keys.part(0, -1)
    [columns, *_] = map(_unbracketed, clauses.get("COLUMNS", [span.part(0, 1).replacing(0, 1, _STAR)]))
    if any(
        stored.word(0) == "BITEMPORAL" or stored.word(2) == "2" for stored in clauses.get("STORED AS", ())
    ):
        # A change of a tracked column starts a new row.
        [tracked, *_] = map(_unbracketed, clauses.get("TRACK HISTORY ON", [columns]))
        compared = compared.appending(COMMA, (TokenType.STRUCT, "STRUCT"), OPEN).followed_by(tracked)
        compared = compared.appending(CLOSE)
        columns = columns.followed_by(*_period(sequence, "__"))
    orders = [sequence]
    for system_sequence in clauses.get("SYSTEM SEQUENCE BY", ()):
        columns = columns.followed_by(*_period(system_sequence, "__SYSTEM_"))
        orders.append(system_sequence)
    conditions = [*clauses.get("WHERE", ()), *(rule.part(2) for rule in clauses.get("APPLY AS", ()))]
    conditions += clauses.get("COLUMNS TO UPDATE", ())

    query = compared.inserting(0, SELECT, (TokenType.DISTINCT, "DISTINCT"), (TokenType.ON, "ON"), OPEN)
    query = query.appending(CLOSE).followed_by(columns, source)
    query = _with_clause(query, _WHERE, (TokenType.AND, "AND"), conditions)
    return _with_clause(query, (TokenType.ORDER_BY, "ORDER BY"), COMMA, orders)


def _cdc_clauses(span: TokenSpan) -> tuple[TokenSpan, dict[str, list[TokenSpan]]]:
    """The FROM clause, and what follows the opening words of each clause after it."""
    starts: list[tuple[int, tuple[str, ...]]] = []
    free = 2
    for index in span.outside_brackets():
        opening = next((clause for clause in _CDC_CLAUSES if span.says(index, *clause)), None)
        if opening and index >= free and span.keyword(index):
            starts.append((index, opening))
            free = index + len(opening) + 1
    clauses: dict[str, list[TokenSpan]] = {}
    for (start, opening), (end, _) in pairwise([*starts, (span.size, ())]):
        if start + len(opening) < end:
            clauses.setdefault(" ".join(opening), []).append(span.part(start + len(opening), end))
    return span.part(0, starts[0][0] if starts else None), clauses


def _unbracketed(names: TokenSpan) -> TokenSpan:
    """A list of columns, in which only EXCEPT has brackets."""
    if names.word(0) == "(":
        return names.inside_brackets(0)
    if names.word(1) == "EXCEPT" and names.word(2) != "(":
        return names.inserting(2, OPEN).appending(CLOSE)
    return names


def _period(sequence: TokenSpan, prefix: str) -> list[TokenSpan]:
    """The two columns that say when a row was the present one."""
    names = f"{prefix}START_AT", f"{prefix}END_AT"
    return [sequence.inserting(0, COMMA, OPEN).appending(CLOSE, AS, (TokenType.VAR, name)) for name in names]


def _with_clause(query: TokenSpan, opening: NewToken, between: NewToken, items: list[TokenSpan]) -> TokenSpan:
    for index, item in enumerate(items):
        query = query.appending(between if index else opening, OPEN).followed_by(item).appending(CLOSE)
    return query


def without_live_schema(span: TokenSpan, context: Context, *, is_pipeline: bool = False) -> TokenSpan:
    """In a pipeline, `LIVE.t` is `t`. A view that may be outside one is judged by the word's capitals."""
    is_pipeline = is_pipeline or is_pipeline_table(span)
    if not is_pipeline and modifiers(span).isdisjoint({"MATERIALIZED", *TEMPORARY_WORDS}):
        return span
    if any(span.word(index) == "LIVE" and span.word(index + 1) != "." for index in _body(span)):
        # It is also an alias, so only what plainly starts a table's name is the schema.
        before = _BEFORE_A_TABLE - {",", "("}
    else:
        before = _BEFORE_A_TABLE
    for index in reversed(range(span.size)):
        is_prefix = span.says(index, "LIVE", ".") and span.word(index - 1) in before
        is_stream = span.says(index - 2, "STREAM", "(", "LIVE", ".")
        if (is_prefix or is_stream) and (is_pipeline or span.tokens[index].text == "LIVE"):
            span = span.replacing(index, index + 2)
    return span


def _body(span: TokenSpan) -> range:
    return range(created_at(span).name if span.word(0) == "CREATE" else 0, span.size)


def pipeline_table_as_plain(span: TokenSpan, context: Context) -> TokenSpan:
    """A pipeline's temporary table is seen by all its files, as a global one is."""
    if not is_pipeline_table(span):
        return span
    is_private = not modifiers(span).isdisjoint({"PRIVATE", *TEMPORARY_WORDS})
    marks = [(TokenType.VAR, "GLOBAL"), (TokenType.TEMPORARY, "TEMPORARY")] if is_private else []
    return span.replacing(span.skip(1, "OR", "REPLACE"), created_at(span).kind, *marks)


def without_expectations(span: TokenSpan, context: Context) -> TokenSpan:
    """They are read from the statement's own tokens."""
    opening, definitions = definitions_in(span, context)
    if not any(map(is_expectation, definitions)):
        return span
    kept = [definition.inserting(0, COMMA) for definition in definitions if not is_expectation(definition)]
    listed = span.part(0, 0).followed_by(*kept)
    if kept:
        listed = listed.replacing(0, 1, OPEN).appending(CLOSE)
    return span.part(0, opening).followed_by(listed, span.part(span.after_brackets(opening)))


def without_streams(span: TokenSpan, context: Context) -> TokenSpan:
    """`STREAM(t)` and `STREAM t` both read `t`."""
    for index in reversed(range(span.size)):
        if span.word(index) != "STREAM" or not _starts_table(span, index):
            continue
        has_bracket = span.word(index + 1) == "("
        if has_bracket and span.word(index + 2) not in ("SELECT", "WITH"):
            end = span.after_brackets(index + 1)
            span = span.replacing(end - 1, end).replacing(index, index + 2)
        elif has_bracket or span.type_at(index + 1) in (
            TokenType.VAR,
            TokenType.IDENTIFIER,
            TokenType.PARAMETER,
        ):
            span = span.replacing(index, index + 1)
    return span


def without_streams_of_a_pipeline(span: TokenSpan, context: Context) -> TokenSpan:
    """Outside a pipeline, Spark's `FROM stream s` reads a table of that name."""
    return without_streams(span, context) if _SIGNS_OF_STREAMING.search(span.text) else span


def _starts_table(span: TokenSpan, index: int) -> bool:
    if span.word(index - 1) != ",":
        return span.word(index - 1) in ("FROM", "JOIN")
    return span.word(_before_at_its_depth(span, index, ("SELECT", "FROM", "GROUP BY", "ORDER BY"))) == "FROM"


def _before_at_its_depth(span: TokenSpan, end: int, wanted: tuple[str, ...]) -> int:
    """The last of these words before `end` and inside the same brackets, or else the opening bracket."""
    depth = 0
    for index in reversed(range(end)):
        word = span.keyword(index)
        depth += (word == ")") - (word == "(")
        if depth < 0 or (depth == 0 and word in wanted):
            return index
    return -1


def watermark_as_filter(span: TokenSpan, context: Context) -> TokenSpan:
    """`t WATERMARK ts DELAY OF INTERVAL 1 HOUR` leaves out the rows that come too late."""
    for index in reversed(range(span.size)):
        if not span.says(index, "DELAY", "OF"):
            continue
        mark = _before_at_its_depth(span, index, ("WATERMARK",))
        start = _before_at_its_depth(span, mark, ("FROM", "JOIN", ",")) + 1
        if span.word(mark) != "WATERMARK" or start == mark:
            continue
        table, time, end = (
            span.part(start, mark),
            span.part(mark + 1, index),
            _end_of_interval(span, index + 2),
        )
        query = table.inserting(0, FROM)
        if time.word(time.size - 2) == "AS":
            query, time = time.inserting(0, COMMA).followed_by(query), time.part(0, -2)
        query = query.inserting(0, OPEN, SELECT, _STAR).appending(_WHERE).followed_by(time).appending(CLOSE)
        is_named_next = span.type_at(end) in (TokenType.ALIAS, TokenType.VAR, TokenType.IDENTIFIER)
        if table.word(table.size - 1) != ")" and (not is_named_next or span.word(end) in _AFTER_A_WATERMARK):
            query = query.followed_by(table.part(-1))
        span = span.part(0, start).followed_by(query, span.part(end))
    return span


def _end_of_interval(span: TokenSpan, start: int) -> int:
    """Where `INTERVAL 1 HOUR 30 MINUTES` or `INTERVAL '1 hour'` ends."""
    end = start + 1
    while span.type_at(end) in (TokenType.NUMBER, TokenType.STRING):
        has_its_unit = any(map(str.isalpha, span.tokens[end].text))
        end += 1 if has_its_unit else 2
    return end


REWRITES = (
    Rewrite(
        with_variables_in_names, dialects={"spark", "hive"}, contains="${", example="SELECT a FROM t_${env}"
    ),
    Rewrite(
        flow_as_its_change,
        first_words={"CREATE"},
        contains="flow",
        example="CREATE FLOW f AS INSERT INTO dst SELECT a, b FROM t",
    ),
    Rewrite(
        own_flow_as_query,
        dialects={"spark"},
        first_words={"CREATE"},
        contains="flow",
        example="CREATE STREAMING TABLE v FLOW INSERT BY NAME SELECT a FROM t",
    ),
    Rewrite(
        without_live_schema,
        dialects={"spark"},
        first_words={"CREATE"},
        contains="live",
        example="CREATE LIVE TABLE v AS SELECT e FROM LIVE.events",
    ),
    Rewrite(
        pipeline_table_as_plain,
        dialects={"spark"},
        first_words={"CREATE"},
        example="CREATE STREAMING LIVE TABLE v; INSERT INTO v BY NAME SELECT a FROM t",
    ),
    Rewrite(
        without_expectations,
        dialects={"spark"},
        first_words={"CREATE"},
        contains="expect",
        example="CREATE LIVE TABLE v (a INT, z INT GENERATED ALWAYS AS (a + 1), "
        "CONSTRAINT c EXPECT (a > 0) ON VIOLATION DROP ROW) AS SELECT a FROM t",
    ),
    Rewrite(
        changes_as_insert,
        dialects={"spark"},
        contains="keys",
        example="APPLY CHANGES INTO v FROM t KEYS (a) SEQUENCE BY b COLUMNS a, c",
    ),
    Rewrite(without_streams, dialects={"databricks"}, contains="stream", example="SELECT a FROM STREAM(t)"),
    Rewrite(
        without_streams_of_a_pipeline,
        dialects={"spark"},
        contains="stream",
        example="CREATE STREAMING TABLE v AS SELECT a FROM STREAM t",
    ),
    Rewrite(
        watermark_as_filter,
        dialects={"spark"},
        contains="watermark",
        example="SELECT t.a FROM t WATERMARK b DELAY OF INTERVAL 1 HOUR",
    ),
)
