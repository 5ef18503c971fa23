"""Forms of a FROM clause, and of the clauses that choose rows, that sqlglot does not know."""

from collections.abc import Iterator

from sqlglot import TokenType

from lineagekit.sql.dialects import tools_for
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import AS, CLOSE, COMMA, EVERYTHING_FROM, FROM, OPEN, SELECT, TokenSpan
from lineagekit.sql.parse.workarounds.entries import Context, Fallback, Rewrite

_PRIVACY = ("AGGREGATION_THRESHOLD", "DIFFERENTIAL_PRIVACY")
_MINUS = (TokenType.DASH, "-")


def openrowset_as_file_reader(span: TokenSpan, context: Context) -> TokenSpan:
    """`OPENROWSET(BULK 'path', ...)`, and the columns that a WITH after it takes from the file."""
    for index in reversed(range(span.size)):
        if not span.says(index, "OPENROWSET", "(", "BULK"):
            continue
        end = span.after_brackets(index + 1)
        arguments = span.inside_brackets(index + 1).part(1).split()
        if not arguments:
            continue
        reader = _file_reader(arguments[0], arguments[1:])
        if span.says(end, "WITH", "("):
            items = [_file_column(definition) for definition in span.inside_brackets(end + 1).split()]
            reader, end = _selecting(items, reader), span.after_brackets(end + 1)
        elif whole := [option for option in arguments if option.word(0).startswith("SINGLE_")]:
            reader = _selecting([whole[0].replacing(0, 1, (TokenType.VAR, "BulkColumn"))], reader)
        span = span.part(0, index).followed_by(reader, span.part(end))
    return span


def _file_reader(paths: TokenSpan, options: list[TokenSpan]) -> TokenSpan:
    if paths.word(0) == "(":
        paths = paths.inserting(0, (TokenType.ARRAY, "ARRAY"))
    named = [option.with_names_at([0]).inserting(0, COMMA) for option in options if option.word(1) == "="]
    return paths.inserting(0, (TokenType.VAR, "read_files"), OPEN).followed_by(*named).appending(CLOSE)


def _file_column(definition: TokenSpan) -> TokenSpan:
    """`fare MONEY`, `fare MONEY 2` or `fare MONEY '$.trip.fare'`, as a select item."""
    name, last = definition.part(0, 1).with_names_at([0], TokenType.IDENTIFIER), definition.size - 1
    if definition.type_at(last) is TokenType.NUMBER:
        column, member = f"C{definition.word(last)}", ""
    elif path := definition.string(last):
        column, _, member = path.rpartition("$.")[2].replace("[", ".").partition(".")
    else:
        return name
    item = name.inserting(0, (TokenType.IDENTIFIER, column.strip('"')), AS)
    if not member:
        return item
    call = (TokenType.VAR, "member"), OPEN
    return item.inserting(1, COMMA, (TokenType.STRING, member), CLOSE).inserting(0, *call)


def _selecting(items: list[TokenSpan], source: TokenSpan) -> TokenSpan:
    listed = source.part(0, 0).followed_by(*(item.inserting(0, COMMA) for item in items))
    return listed.part(1).followed_by(source.inserting(0, FROM)).inserting(0, OPEN, SELECT).appending(CLOSE)


def with_match_recognize_as_keyword(span: TokenSpan, context: Context) -> TokenSpan:
    """sqlglot knows the clause, though not in every dialect that has it, and not its OPTIONS."""
    for index in reversed(range(span.size)):
        if span.says(index, "MATCH_RECOGNIZE", "("):
            closing = span.after_brackets(index + 1) - 1
            inner = span.part(index + 2, closing)
            options = inner.find(["OPTIONS"], inner.find(["DEFINE"]))
            if inner.word(options + 1) == "(":
                span = span.replacing(index + 2 + options, closing)
            span = span.with_names_at([index], TokenType.MATCH_RECOGNIZE)
    return span


def with_table_arguments_as_queries(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    """`f(TABLE t)`."""
    rewritten = span
    for index in reversed(range(span.size)):
        if span.word(index) == "TABLE" and span.word(index - 1) in ("(", ",", "=>"):
            name, end = name_at(span, index + 1, context.dialect)
            if name and span.word(end) in (",", ")"):
                rewritten = rewritten.inserting(end, CLOSE).replacing(
                    index, index + 1, OPEN, *EVERYTHING_FROM
                )
    if rewritten is not span:
        yield rewritten


def with_limit_among_the_keys(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    """ClickHouse's `LIMIT 1 BY a LIMIT 10`. Its numbers become constant keys, so the logic still has them."""
    rewritten = span
    for index in reversed(range(span.size)):
        if span.word(index) != "BY" or span.type_at(index - 1) is not TokenType.NUMBER:
            continue
        rest = rewritten.part(index)
        limit = index + rest.find(["LIMIT", ")", "UNION", "SELECT"])
        if rewritten.word(limit) == "LIMIT":
            if rewritten.word(limit + 2) in (",", "OFFSET"):
                rewritten = rewritten.replacing(limit + 2, limit + 3, COMMA, _MINUS)
            rewritten = rewritten.replacing(limit, limit + 1, COMMA, _MINUS)
    if rewritten is not span:
        yield rewritten


def privacy_unit_as_key(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    """`SELECT WITH AGGREGATION_THRESHOLD` and its kin keep or drop a group by the people who are in it."""
    rewritten = span
    for index in reversed(range(span.size)):
        if not span.says(index - 1, "SELECT", "WITH") or span.word(index + 1) not in _PRIVACY:
            continue
        has_options = span.says(index + 2, "OPTIONS", "(")
        options = span.inside_brackets(index + 3).split() if has_options else []
        end = span.after_brackets(index + 3) if has_options else index + 2
        units = [
            option.replacing(0, 2, (TokenType.DISTINCT, "DISTINCT"), (TokenType.ON, "ON"), OPEN).appending(
                CLOSE
            )
            for option in options
            if option.word(0) == "PRIVACY_UNIT_COLUMN"
        ]
        rewritten = rewritten.part(0, index).followed_by(*units, rewritten.part(end))
    if rewritten is not span:
        yield rewritten


def inner_where_as_filter(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    """BigQuery's `SUM(a WHERE b)` is `SUM(a) FILTER (WHERE b)`."""
    rewritten = span
    for index in reversed(range(span.size)):
        opening = rewritten.enclosing_bracket(index) if span.word(index) == "WHERE" else None
        if opening is None or rewritten.part(opening + 1, index + 1).has(
            ["SELECT", "FROM", "DELETE", "UPDATE"]
        ):
            continue
        if index > opening + 1:
            closing = rewritten.after_brackets(opening) - 1
            end = index + rewritten.part(index, closing).find(["ORDER BY", "LIMIT", "HAVING"])
            clause = (
                rewritten.part(index, end).inserting(0, (TokenType.FILTER, "FILTER"), OPEN).appending(CLOSE)
            )
            after = rewritten.part(end, closing + 1), clause, rewritten.part(closing + 1)
            rewritten = rewritten.part(0, index).followed_by(*after)
    if rewritten is not span:
        yield rewritten


def flashback_as_time_travel(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    """Oracle's `AS OF SCN a` and `VERSIONS BETWEEN SCN a AND b`."""
    rewritten, tokenizer = span, tools_for(context.dialect).tokenizer
    for index in reversed(range(span.size)):
        is_period = span.says(index, "VERSIONS", "BETWEEN")
        if (is_period or span.says(index, "AS", "OF")) and span.word(index + 2) in ("SCN", "TIMESTAMP"):
            tokens = tokenizer.tokenize("FOR TIMESTAMP BETWEEN" if is_period else "FOR TIMESTAMP AS OF")
            rewritten = rewritten.replacing(
                index, index + 3, *[(each.token_type, each.text) for each in tokens]
            )
    if rewritten is not span:
        yield rewritten


REWRITES = (
    Rewrite(
        openrowset_as_file_reader,
        dialects={"tsql"},
        contains="openrowset",
        example="SELECT a FROM OPENROWSET(BULK 'in.csv', FORMAT = 'CSV') AS r",
    ),
    Rewrite(
        with_match_recognize_as_keyword,
        dialects={"bigquery", "spark"},
        contains="match_recognize",
        example="SELECT m FROM t MATCH_RECOGNIZE "
        "(ORDER BY a MEASURES MAX(b) AS m PATTERN (x) DEFINE x AS c > 0)",
    ),
)
FALLBACKS = (
    Fallback(with_table_arguments_as_queries, contains="table", example="SELECT a FROM APPENDS(TABLE t)"),
    Fallback(
        with_limit_among_the_keys,
        dialects={"clickhouse"},
        contains="limit",
        example="SELECT a FROM t LIMIT 1 BY b LIMIT 10",
    ),
    Fallback(
        privacy_unit_as_key,
        dialects={"bigquery"},
        example="SELECT WITH AGGREGATION_THRESHOLD OPTIONS (threshold = 3, privacy_unit_column = c) "
        "SUM(b) AS v FROM t GROUP BY a",
    ),
    Fallback(inner_where_as_filter, dialects={"bigquery"}, example="SELECT SUM(a WHERE b > 0) AS v FROM t"),
    Fallback(
        flashback_as_time_travel,
        dialects={"oracle"},
        example="SELECT a FROM t VERSIONS BETWEEN SCN MINVALUE AND (SELECT MAX(d) FROM u)",
    ),
)
