"""Rewrites of the statements that move rows to and from files. Most become COPY."""

from sqlglot import TokenType

from lineagekit.sql.parse.table_names import name_tokens
from lineagekit.sql.parse.tokenizer import tokenized
from lineagekit.sql.parse.tokens import CLOSE, COMMA, COPY, FROM, INSERT, INTO, OPEN, SELECT, TO, TokenSpan
from lineagekit.sql.parse.workarounds.entries import GENERIC, Context, Rewrite


def unload_as_copy(span: TokenSpan, context: Context) -> TokenSpan:
    """Redshift's `UNLOAD ('query') TO 'path'`, and Athena's, whose query is not quoted."""
    if span.word(1) != "(":
        return span
    query = span.inside_brackets(1)
    path = span.string(span.after_brackets(1) + 1)
    if (text := query.string(0)) is not None:
        quoted = next(tokenized(text, context.dialect, 1))
        tokens = quoted.tokens if isinstance(quoted, TokenSpan) else []
        unquoted = [(token.token_type, token.text) for token in tokens if token.text != ";"]
        query = query.replacing(0, query.size, *unquoted)
    return _copied_to(query, path) if path and query.tokens else span


def into_outfile_as_copy(span: TokenSpan, context: Context) -> TokenSpan:
    into = span.find(["INTO"])
    if span.word(into + 1) not in ("OUTFILE", "DUMPFILE") or span.has(["INSERT", "MERGE"]):
        return span
    query = span.replacing(into, span.find(["FROM"], into))
    return _copied_to(query, span.string(into + 2) or "")


def _copied_to(query: TokenSpan, path: str) -> TokenSpan:
    return query.appending(CLOSE, TO, (TokenType.STRING, path)).inserting(0, COPY, OPEN)


def bulk_insert_as_copy(span: TokenSpan, context: Context) -> TokenSpan:
    after_path = span.find(["FROM"]) + 2
    return span.part(0, after_path).replacing(0, 2, COPY)


def load_data_as_copy_or_insert(span: TokenSpan, context: Context) -> TokenSpan:
    """MySQL's LOAD DATA INFILE, which needs an INSERT if it skips or computes columns."""
    path = span.string(span.find(["INFILE"]) + 1)
    start = span.find(["INTO"]) + 2
    if path is None or start >= span.size:
        return span
    table = name_tokens(span, start, context.dialect)
    sets = _index_of_clause(span, "SET", start)
    listed = span.part(_index_of_clause(span, "(", start), sets)
    has_variables = any(token.text == "@" for token in listed.tokens)
    if sets == span.size and not has_variables:
        return table.followed_by(listed).inserting(0, COPY).appending(FROM, (TokenType.STRING, path))
    if not listed.tokens:
        return span
    return _computed_load(table, path, listed, span.part(sets + 1))


def _index_of_clause(span: TokenSpan, word: str, start: int) -> int:
    """The first `word` that is no part of `CHARACTER SET` or `PARTITION (`, else the size."""
    for index in span.outside_brackets(start):
        if span.word(index) == word and span.word(index - 1) not in ("CHARACTER", "PARTITION"):
            return index
    return span.size


def _computed_load(table: TokenSpan, path: str, listed: TokenSpan, assignments: TokenSpan) -> TokenSpan:
    """`t (a, @v) SET b = f(@v)` is `INSERT INTO t (a, b) SELECT a, f("@v") FROM file AS f (a, "@v")`."""
    names = [item for item in listed.inside_brackets(0).split() if item.word(0) != "@"]
    values = list(names)
    for assignment in assignments.split():
        equals_sign = assignment.find(["="])
        names.append(assignment.part(0, equals_sign))
        values.append(_variables_as_names(assignment.part(equals_sign + 1)))
    file = (TokenType.VAR, "read_csv"), OPEN, (TokenType.STRING, path), CLOSE, (TokenType.VAR, "f")
    insert = _with_list(table.inserting(0, INSERT, INTO).appending(OPEN), names).appending(CLOSE)
    insert = _with_list(insert.appending(SELECT), values).appending(FROM, *file)
    insert = insert.followed_by(_variables_as_names(listed))
    if not assignments.tokens:
        return insert
    # The closing bracket takes the position of the last token, so that the span's text has the assignments.
    closing = assignments.part(-1).replacing(0, 1, CLOSE)
    return insert.part(0, -1).followed_by(closing)


def _with_list(span: TokenSpan, items: list[TokenSpan]) -> TokenSpan:
    for index, item in enumerate(items):
        if index > 0:
            span = span.appending(COMMA)
        span = span.followed_by(item)
    return span


def _variables_as_names(span: TokenSpan) -> TokenSpan:
    for index in reversed(range(span.size - 1)):
        if span.word(index) == "@":
            name, _ = span.variable(index)
            span = span.replacing(index, index + 2, (TokenType.IDENTIFIER, name))
    return span


REWRITES = (
    Rewrite(unload_as_copy, first_words={"UNLOAD"}, example="UNLOAD ('SELECT a FROM t') TO 'out.csv'"),
    Rewrite(
        into_outfile_as_copy,
        dialects={"mysql", "clickhouse", GENERIC},
        first_words={"SELECT", "WITH", "(", "TABLE"},
        contains="file",
        example="SELECT a INTO OUTFILE 'out.csv' FROM t",
    ),
    Rewrite(bulk_insert_as_copy, first_words={"BULK"}, example="BULK INSERT dst FROM 'in.csv'"),
    Rewrite(
        load_data_as_copy_or_insert,
        first_words={"LOAD"},
        example="LOAD DATA INFILE 'in.csv' INTO TABLE dst (x, @v) SET y = @v + 1",
    ),
)
