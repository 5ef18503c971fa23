"""The heading of a procedure, function, trigger or task: its name and parameters, up to its body."""

from typing import NamedTuple

from lineagekit.model.names import TableName, spell_name
from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.headers import LONGEST_PREAMBLE
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan

_ROUTINES = words("PROCEDURE PROC FUNCTION TRIGGER PACKAGE EVENT TASK PIPE MACRO")
_OTHER_OBJECTS = words("TABLE VIEW INDEX SCHEMA DATABASE SEQUENCE ; AS")
_MODES = words("IN OUT INOUT VARIADIC")
_BODY_STARTS = words(
    "BEGIN DECLARE SELECT INSERT UPDATE DELETE SET RETURN IF CALL REPLACE WITH WHILE TRUNCATE"
)


class Heading(NamedTuple):
    name: str
    is_function: bool
    parameters: list[str]
    outputs: list[str]
    """The names of a function's result: its OUT parameters, or the columns of RETURNS TABLE."""
    row_type: TableName
    """The type that a function RETURNS, which may be a table's row."""
    is_temporary: bool
    table: TableName
    """The table that a trigger is on."""
    language: str
    body: int
    """The index of the body's first token."""


def heading_of(span: TokenSpan, start: int, dialect: Dialect) -> Heading | None:
    """The heading of the statement at `start`, if it defines a routine."""
    kind = _index_of_kind(span, start)
    if kind is None or (span.word(start) == "ALTER" and not dialect.alter_replaces_routine):
        return None
    name_start = span.skip(span.skip(kind + 1, "BODY"), "IF", "NOT", "EXISTS")
    name, name_end = name_at(span, name_start, dialect)
    rest = span.part(name_end, span.find([";"], name_end))
    is_trigger = span.word(kind) == "TRIGGER"
    body = _index_of_body(rest, is_trigger, dialect)
    parameters = _parameters(rest, body)
    return Heading(
        name=spell_name(name),
        is_function=span.word(kind) in ("FUNCTION", "MACRO"),
        parameters=[_declared_name(parameter) for parameter in parameters],
        outputs=_outputs(rest, parameters),
        row_type=name_at(rest, rest.skip(rest.find(["RETURNS"]) + 1, "SETOF"), dialect)[0],
        is_temporary=any(span.word(index) in ("TEMP", "TEMPORARY") for index in range(start, kind)),
        table=name_at(rest, rest.find(["ON"]) + 1, dialect)[0] if is_trigger else (),
        language=_language(rest),
        body=name_end + body,
    )


def _index_of_kind(span: TokenSpan, start: int) -> int | None:
    for index in range(start, start + LONGEST_PREAMBLE):
        word = span.word(index)
        if word in _ROUTINES:
            return index
        if word in _OTHER_OBJECTS and not span.says(index, "TABLE", "FUNCTION"):
            return None
    return None


def _parameters(rest: TokenSpan, body: int) -> list[TokenSpan]:
    if rest.word(0) == "(":
        return rest.inside_brackets(0).split()
    # T-SQL needs no brackets around them.
    return rest.part(0, body).split() if rest.word(0) == "@" else []


def _declared_name(parameter: TokenSpan) -> str:
    name, _ = parameter.variable(parameter.skip_one_of(0, _MODES))
    return name


def _outputs(rest: TokenSpan, parameters: list[TokenSpan]) -> list[str]:
    returns = rest.find(["RETURNS"])
    if rest.says(returns, "RETURNS", "TABLE", "("):
        return [column.variable(0)[0] for column in rest.inside_brackets(returns + 2).split()]
    return [_declared_name(parameter) for parameter in parameters if parameter.word(0) in ("OUT", "INOUT")]


def _language(rest: TokenSpan) -> str:
    index = rest.find(["LANGUAGE"]) + 1
    return (rest.word(index) or rest.string(index) or "").upper()


def _index_of_body(rest: TokenSpan, is_trigger: bool, dialect: Dialect) -> int:
    # In the heading of most triggers, AS only names a row: `REFERENCING NEW AS n`.
    may_follow_as = not is_trigger or dialect.trigger_body_follows_as
    start = 0 if may_follow_as else _after_events(rest)
    for index in rest.outside_brackets(start):
        if may_follow_as and _leads_to_body(rest, index, dialect):
            return rest.skip(index + 1, "TABLE") if dialect.has_table_macros else index + 1
        if _starts_body(rest, index, dialect):
            return index
    return rest.size


def _after_events(trigger: TokenSpan) -> int:
    """An index past `BEFORE INSERT OR UPDATE`, whose words could be taken for the body."""
    on = trigger.find(["ON"])
    level = trigger.find(["ROW", "STATEMENT"], on)
    return level if level < trigger.size else on


def _leads_to_body(rest: TokenSpan, index: int, dialect: Dialect) -> bool:
    word = rest.keyword(index)
    if word not in ("AS", "IS", "DO"):
        return False
    if word == "IS" and dialect.routine_body != "declarations":
        return False
    is_type = rest.word(index - 2) == "@"
    return not is_type and rest.word(index - 1) not in ("EXECUTE", "EXEC", "OBJECT")


def _starts_body(rest: TokenSpan, index: int, dialect: Dialect) -> bool:
    word = rest.keyword(index)
    if word in ("BEGIN", "DECLARE"):
        return True
    if word == "RETURN":
        return dialect.routine_body == "statement"
    return dialect.body_needs_no_keyword and word in _BODY_STARTS and rest.word(index - 1) != "CHARACTER"
