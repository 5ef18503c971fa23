"""The heading of a procedure, function, trigger or task: its name and parameters, up to its body."""

from typing import NamedTuple

from lineagekit.model.names import TableName, spell_name
from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.headers import LONGEST_PREAMBLE
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import COMMA, TokenSpan

_ROUTINES = words("PROCEDURE PROC FUNCTION TRIGGER PACKAGE EVENT TASK PIPE MACRO")
_OTHER_OBJECTS = words("TABLE VIEW INDEX SCHEMA DATABASE SEQUENCE ; AS")
_MODES = words("IN OUT INOUT VARIADIC")
_BODY_STARTS = words(
    "BEGIN DECLARE SELECT INSERT UPDATE DELETE SET RETURN IF CALL REPLACE WITH WHILE TRUNCATE"
)
_AFTER_A_TYPE = words("DEFAULT := = OUT OUTPUT READONLY WITH AS COMMENT")
_WITHIN_A_TYPE = ("(", "[", ".", "%", "DEFAULT", "=", "PRECISION", "VARYING", "WITH", "WITHOUT")
_SAME_KINDS = {"PROC": "PROCEDURE", "MACRO": "FUNCTION"}


class Declared(NamedTuple):
    """A parameter."""

    name: str
    """`$2` for a second that has none."""
    modes: frozenset[str]
    """Which of IN, OUT, VARIADIC and READONLY it is."""
    type: TokenSpan
    default: TokenSpan
    span: TokenSpan


class Heading(NamedTuple):
    name: str
    kind: str
    """PROCEDURE, FUNCTION, TRIGGER, PACKAGE, EVENT, TASK or PIPE."""
    parameters: list[Declared]
    outputs: list[str]
    """The names of a function's result: its OUT parameters, or the columns of RETURNS TABLE."""
    row_type: TableName
    """The type that a function RETURNS, which may be a table's row."""
    is_temporary: bool
    is_local: bool
    """It is declared in a package, a routine or a block, and not created."""
    table: TableName
    """The table that a trigger is on."""
    language: str
    body: int
    """The index of the body's first token."""
    span: TokenSpan
    """Its tokens before the body."""
    clauses: TokenSpan
    """Those of them that follow the name."""
    quoted_body: TokenSpan | None
    """The one token of a body that is a string."""

    @property
    def is_function(self) -> bool:
        return self.kind == "FUNCTION"

    @property
    def is_trigger_function(self) -> bool:
        return self.is_function and [part.text.lower() for part in self.row_type[-1:]] == ["trigger"]


def heading_of(span: TokenSpan, start: int, dialect: Dialect) -> Heading | None:
    """The heading of the statement at `start`, if it defines a routine."""
    index = _index_of_kind(span, start)
    if index is None or (span.word(start) == "ALTER" and not dialect.alter_replaces_routine):
        return None
    kind = _SAME_KINDS.get(span.word(index), span.word(index))
    name_start = span.skip(span.skip(index + 1, "BODY"), "IF", "NOT", "EXISTS")
    name, name_end = name_at(span, name_start, dialect)
    rest = span.part(name_end, span.find([";"], name_end))
    is_trigger = kind == "TRIGGER"
    body = _index_of_body(rest, is_trigger, dialect)
    is_quoted = rest.string(body) is not None
    parameters = parameters_in(rest.part(0, body), dialect)
    return Heading(
        name=spell_name(name),
        kind=kind,
        parameters=parameters,
        outputs=_outputs(rest, parameters, dialect),
        row_type=name_at(rest, rest.skip(rest.find(["RETURNS"]) + 1, "SETOF"), dialect)[0],
        is_temporary=any(span.word(before) in ("TEMP", "TEMPORARY") for before in range(start, index)),
        is_local=index == start,
        table=name_at(rest, rest.find(["ON"]) + 1, dialect)[0] if is_trigger else (),
        language="" if is_trigger else _language(rest if is_quoted else rest.part(0, body)),
        body=name_end + body,
        span=span.part(start, name_end + body),
        clauses=rest.part(0, body),
        quoted_body=rest.part(body, body + 1) if is_quoted else None,
    )


def _index_of_kind(span: TokenSpan, start: int) -> int | None:
    for index in range(start, start + LONGEST_PREAMBLE):
        word = span.word(index)
        if word in _ROUTINES:
            return index
        if word in _OTHER_OBJECTS and not span.says(index, "TABLE", "FUNCTION"):
            return None
    return None


def parameters_in(clauses: TokenSpan, dialect: Dialect, *, may_lack_names: bool = False) -> list[Declared]:
    """The parameters that `clauses` start with."""
    listed = []
    if clauses.word(0) == "(":
        listed = _items(clauses.inside_brackets(0))
    elif clauses.word(0) == "@":
        # T-SQL needs no brackets around them.
        listed = [item for item in clauses.split() if item.word(0) == "@"]
    may_lack_names |= dialect.parameters_are_numbered
    return [_declared(item, position, dialect, may_lack_names) for position, item in enumerate(listed, 1)]


def _items(listed: TokenSpan) -> list[TokenSpan]:
    """A comma in `STRUCT<a INT, b INT>` ends no item."""
    items: list[TokenSpan] = []
    depth = 0
    for item in listed.split():
        items.append(items.pop().appending(COMMA).followed_by(item) if depth > 0 else item)
        typed = item.part(0, item.find(["DEFAULT", ":=", "="]))
        marks = "".join(typed.word(index) for index in range(typed.size))
        depth += marks.count("<") - marks.count(">")
    return items


def _declared(item: TokenSpan, position: int, dialect: Dialect, may_lack_name: bool) -> Declared:
    start = 0
    while item.word(start) in _MODES and start + 1 < item.size:
        start += 1
    name, end = item.variable(start)
    if may_lack_name and (end == item.size or item.word(end) in _WITHIN_A_TYPE):
        name, end = f"${position}", start
    while item.word(end) in (*_MODES, "NOCOPY", "AS"):
        end += 1
    type_end = item.find(_AFTER_A_TYPE, end)
    said = {item.keyword(index) for index in (*range(end), *range(type_end, item.size))}
    modes = said & {"IN", "OUT", "VARIADIC", "READONLY"}
    if "INOUT" in said or (dialect.marks_output_arguments and said & {"OUT", "OUTPUT"}):
        modes = {"IN", "OUT"}
    default = item.part(item.find(["DEFAULT", ":=", "="], end) + 1)
    return Declared(
        name, frozenset(modes if "OUT" in modes else {"IN", *modes}), item.part(end, type_end), default, item
    )


def _outputs(rest: TokenSpan, parameters: list[Declared], dialect: Dialect) -> list[str]:
    returns = rest.find(["RETURNS"])
    if rest.says(returns, "RETURNS", "TABLE", "("):
        return [column.variable(0)[0] for column in rest.inside_brackets(returns + 2).split()]
    if not dialect.functions_return_table_rows:
        return []
    return [parameter.name for parameter in parameters if "OUT" in parameter.modes]


def _language(rest: TokenSpan) -> str:
    index = rest.find(["LANGUAGE"]) + 1
    return (rest.word(index) or rest.string(index) or "").upper()


def _index_of_body(rest: TokenSpan, is_trigger: bool, dialect: Dialect) -> int:
    if is_trigger and rest.says(compound := rest.find(["COMPOUND"]), "COMPOUND", "TRIGGER"):
        return compound + 2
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
