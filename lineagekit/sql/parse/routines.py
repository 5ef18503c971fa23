"""The heading of a procedure, function, trigger or task: its name and parameters, up to its body."""

from typing import NamedTuple

from lineagekit.model.names import TableName, spell_name
from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import TokenSpan

_ROUTINES = words("PROCEDURE PROC FUNCTION TRIGGER PACKAGE EVENT TASK PIPE MACRO")
_OTHER_OBJECTS = words("TABLE VIEW INDEX SCHEMA DATABASE SEQUENCE ; AS")
_MODES = words("IN OUT INOUT VARIADIC")
_BODY_STARTS = words(
    "BEGIN DECLARE SELECT INSERT UPDATE DELETE SET RETURN IF CALL REPLACE WITH WHILE TRUNCATE"
)
_LONGEST_PREAMBLE = 16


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
    """The place of the body's first token."""


def heading_of(span: TokenSpan, start: int, dialect: Dialect) -> Heading | None:
    """The heading of the statement at `start`, if it defines a routine."""
    kind = _place_of_kind(span, start)
    if kind is None or (span.word(start) == "ALTER" and dialect.family != "tsql"):
        return None
    place = kind + 1 + (span.word(kind + 1) == "BODY")
    place += 3 * span.says(place, "IF", "NOT", "EXISTS")
    name, place = name_at(span, place, dialect)
    rest = span.part(place, span.find([";"], place))
    is_trigger = span.word(kind) == "TRIGGER"
    body = _place_of_body(rest, is_trigger, dialect)
    listed = (
        rest.inside_brackets(0) if rest.word(0) == "(" else rest.part(0, body if rest.word(0) == "@" else 0)
    )
    parameters = [item.variable(int(item.word(0) in _MODES))[0] for item in listed.split()]
    table = name_at(rest, rest.find(["ON"]) + 1, dialect)[0] if is_trigger else ()
    is_function = span.word(kind) in ("FUNCTION", "MACRO")
    outputs = [item.variable(1)[0] for item in listed.split() if item.word(0) in ("OUT", "INOUT")]
    if rest.says(returns := rest.find(["RETURNS"]), "RETURNS", "TABLE", "("):
        outputs = [item.variable(0)[0] for item in rest.inside_brackets(returns + 2).split()]
    row_type = name_at(rest, returns + 1 + (rest.word(returns + 1) == "SETOF"), dialect)[0]
    is_temporary = any(span.word(word) in ("TEMP", "TEMPORARY") for word in range(start, kind))
    return Heading(
        spell_name(name),
        is_function,
        parameters,
        outputs,
        row_type,
        is_temporary,
        table,
        _language(rest),
        place + body,
    )


def _place_of_kind(span: TokenSpan, start: int) -> int | None:
    for place in range(start, start + _LONGEST_PREAMBLE):
        word = span.word(place)
        if word in _ROUTINES:
            return place
        if word in _OTHER_OBJECTS and not span.says(place, "TABLE", "FUNCTION"):
            return None
    return None


def _language(rest: TokenSpan) -> str:
    place = rest.find(["LANGUAGE"]) + 1
    return (rest.word(place) or rest.string(place) or "").upper()


def _place_of_body(rest: TokenSpan, is_trigger: bool, dialect: Dialect) -> int:
    family = dialect.family
    start = 0
    if is_trigger and family != "tsql":
        start = rest.find(["ROW", "STATEMENT"], rest.find(["ON"]))
        start = start if start < rest.size else rest.find(["ON"])
    for place in rest.outside_brackets(start):
        word, before = rest.keyword(place), rest.word(place - 1)
        if word in ("AS", "IS", "DO") and not (is_trigger and family != "tsql"):
            is_type = rest.word(place - 2) == "@"
            if (
                before not in ("EXECUTE", "EXEC", "OBJECT")
                and not is_type
                and (word != "IS" or family == "oracle")
            ):
                return place + 1 + (family == "duckdb" and rest.word(place + 1) == "TABLE")
        elif (
            word in ("BEGIN", "DECLARE")
            or (word == "RETURN" and family not in ("oracle", "tsql"))
            or (word in _BODY_STARTS and family in ("mysql", "sqlite") and before != "CHARACTER")
        ):
            return place
    return rest.size
