"""COMMENT ON, and the comments and descriptions that CREATE and ALTER give."""

from collections.abc import Iterator

from lineagekit.model.names import TableName
from lineagekit.model.wording import words
from lineagekit.sql.parse.headers import created_at
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.state.session import Session

SIGNS = "comment|description"
"""One of these is in the text of each statement that describes something."""

_KINDS = words("TABLE VIEW MATERIALIZED FOREIGN EXTERNAL DYNAMIC ICEBERG")
_VERBS = words("ADD ALTER MODIFY CHANGE")
_NO_COLUMNS = words("CONSTRAINT INDEX KEY UNIQUE FULLTEXT SPATIAL PRIMARY FOREIGN CHECK PARTITION PROJECTION")
_LISTS_OF_OPTIONS = words("OPTIONS TBLPROPERTIES")
_PROPERTY_PARAMETERS = ("name", "value", *(f"level{n}{part}" for n in "012" for part in ("type", "name")))

Comment = tuple[TableName, str, str]
"""A table, its column or else "", and the text. An empty text takes a description away."""


def read_descriptions(span: TokenSpan, session: Session) -> None:
    read = {"COMMENT": _of_comment_on, "CREATE": _of_create, "ALTER": _of_alter}.get(
        span.word(0), _of_property
    )
    for table, column, text in read(span, session):
        if table:
            entry, _ = session.table(table)
            own = (field.name for field in entry.fields or () if field.name.lower() == column.lower())
            session.builder.describe(entry, min(own, key=column.__ne__, default=column), text.strip())


def _of_comment_on(span: TokenSpan, session: Session) -> Iterator[Comment]:
    start = kind = span.find(["ON"]) + 1
    while span.word(start) in _KINDS and span.word(start + 1) not in ("IS", "."):
        start += 1
    is_column = span.word(kind) == "COLUMN"
    name, end = name_at(span, start + is_column, session.dialect)
    if name and span.word(end) == "IS" and (is_column or start > kind):
        text = _text_at(span, end + 1)
        yield (name[:-1], name[-1].text, text) if is_column else (name, "", text)


def _of_create(span: TokenSpan, session: Session) -> Iterator[Comment]:
    table, end = name_at(span, created_at(span).name, session.dialect)
    clauses = span.part(end, span.find(["AS"], end))
    if (text := _comment_in(clauses)) is not None:
        yield table, "", text
    for index in clauses.outside_brackets():
        starts_columns = (
            index == 0 or clauses.word(index - 3) == "ON" or clauses.word(index - 2) == "PARTITIONED"
        )
        if clauses.word(index) == "(" and (starts_columns or clauses.word(index - 1) == "PARTITIONED BY"):
            for definition in clauses.inside_brackets(index).split():
                yield from _of_column(table, definition)


def _of_alter(span: TokenSpan, session: Session) -> Iterator[Comment]:
    table, end = name_at(span, created_at(span).name, session.dialect)
    verb = ""
    for action in span.part(span.skip(end, "ON", "CLUSTER") + span.says(end, "ON", "CLUSTER")).split():
        if action.says(0, "COMMENT", "COLUMN"):
            yield table, action.tokens[2].text, _text_at(action, 3)
        elif action.says(0, "UNSET", "COMMENT"):
            yield table, "", ""
        elif action.word(0) in ("SET", "COMMENT") or action.says(0, "MODIFY", "COMMENT"):
            if (text := _comment_in(action)) is not None:
                yield table, "", text
        elif verb := action.word(0) if action.word(0) in _VERBS else verb:
            yield from _of_altered_columns(table, verb, action.part(action.word(0) == verb))


def _of_altered_columns(table: TableName, verb: str, subject: TokenSpan) -> Iterator[Comment]:
    start = subject.skip_one_of(0, ("COLUMN", "COLUMNS"))
    start = subject.skip(subject.skip(start, "IF", "NOT", "EXISTS"), "IF", "EXISTS")
    if subject.word(start) == "(":
        for definition in subject.inside_brackets(start).split():
            yield from _of_column(table, definition.part(definition.skip(0, "COLUMN")))
    else:
        # After CHANGE, the old name comes before the new one.
        is_renamed = verb == "CHANGE" and subject.word(start + 1) != "COMMENT"
        yield from _of_column(table, subject.part(start + is_renamed))


def _of_column(table: TableName, definition: TokenSpan) -> Iterator[Comment]:
    is_column = definition.size > 1 and definition.word(0).partition(" ")[0] not in _NO_COLUMNS
    if is_column and (text := _comment_in(_outside_its_type(definition.part(1)))) is not None:
        yield table, definition.tokens[0].text, text


def _outside_its_type(definition: TokenSpan) -> TokenSpan:
    """The members of `STRUCT<a INT COMMENT 'x'>` have comments of their own."""
    if definition.word(1) != "<":
        return definition
    closing = [index for index in definition.outside_brackets() if definition.word(index) in (">", ">>")]
    return definition.part(closing[-1] + 1 if closing else definition.size)


def _comment_in(clauses: TokenSpan) -> str | None:
    for index in clauses.outside_brackets():
        word = clauses.keyword(index)
        if word == "COMMENT" and clauses.string(start := clauses.skip(index + 1, "=")) is not None:
            return _text_at(clauses, start)
        if word in _LISTS_OF_OPTIONS and clauses.word(index + 1) == "(":
            for option in clauses.inside_brackets(index + 1).split():
                # Spark's `OPTIONS (comment '#')` is how comment lines start in a CSV file.
                if option.tokens[0].text.lower() == ("description" if word == "OPTIONS" else "comment"):
                    return _text_at(option, option.skip(1, "="))
    return None


def _text_at(span: TokenSpan, index: int) -> str:
    """Strings that follow each other are one."""
    end = index
    while span.string(end) is not None:
        end += 1
    return "".join(span.strings(index, end))


def _of_property(span: TokenSpan, session: Session) -> Iterator[Comment]:
    """SQL Server keeps a description as the extended property `MS_Description`."""
    procedure, end = name_at(span, 1, session.dialect)
    if not procedure or not procedure[-1].text.lower().endswith("extendedproperty"):
        return
    is_dropped = "drop" in procedure[-1].text.lower()
    parameters = [name for name in _PROPERTY_PARAMETERS if not (is_dropped and name == "value")]
    given = {}
    for parameter, argument in zip(parameters, span.part(end).split(), strict=False):
        is_named = argument.has(["="])
        name = argument.variable(0)[0].lstrip("@") if is_named else parameter
        given[name] = "" if argument.word(argument.size - 1) == "NULL" else argument.tokens[-1].text
    level1, level2 = (given.get(f"level{number}type", "").upper() for number in "12")
    is_description = given.get("name", "").lower().removeprefix("ms_") == "description"
    if is_description and level1 in ("TABLE", "VIEW") and level2 in ("", "COLUMN"):
        table = tuple(session.dialect.part(given.get(f"level{number}name", ""), True) for number in "01")
        yield table, given.get("level2name", ""), given.get("value", "")
