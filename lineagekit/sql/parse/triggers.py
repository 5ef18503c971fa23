"""The clauses of CREATE TRIGGER, and a trigger's assignment to its own row as an UPDATE."""

from collections.abc import Iterator

from sqlglot import TokenType

from lineagekit.model.build.catalog import CatalogEntry
from lineagekit.model.build.routines import Trigger
from lineagekit.model.build.scopes import routine_root
from lineagekit.model.names import TableName, spell_name
from lineagekit.model.wording import words
from lineagekit.sql.dialects import Dialect
from lineagekit.sql.parse.routines import Heading
from lineagekit.sql.parse.table_names import name_at
from lineagekit.sql.parse.tokens import COMMA, DOT, SET, UPDATE, NewToken, TokenSpan

_EVENTS = words("INSERT UPDATE DELETE TRUNCATE")


def as_update(assignment: TokenSpan, table: TableName) -> TokenSpan | None:
    """`SET NEW.a = 1` or `:NEW.a := 1` as `UPDATE table SET a = 1`; None for any other assignment."""
    changes = _changes_to_new_row(assignment) if table else []
    if not changes:
        return None
    update = assignment.replacing(0, assignment.size, UPDATE, *_tokens_of(table), SET)
    update = update.followed_by(changes[0])
    for change in changes[1:]:
        update = update.appending(COMMA).followed_by(change)
    return update


def _changes_to_new_row(assignment: TokenSpan) -> list[TokenSpan]:
    """`a = 1` for each `NEW.a := 1`."""
    changes = []
    for item in assignment.part(assignment.skip(0, "SET")).split():
        row = item.skip(0, ":")
        if item.says(row, "NEW", "."):
            changes.append(item.part(row + 2).replacing(1, 2, (TokenType.EQ, "=")))
    return changes


def _tokens_of(table: TableName) -> list[NewToken]:
    tokens: list[NewToken] = []
    for part in table:
        if tokens:
            tokens.append(DOT)
        is_quoted = part.key is not None and part.key.startswith('"')
        tokens.append((TokenType.IDENTIFIER if is_quoted else TokenType.VAR, part.text))
    return tokens


def trigger_of(heading: Heading, table: CatalogEntry, dialect: Dialect) -> Trigger:
    """What CREATE TRIGGER says."""
    clauses, name = heading.clauses, heading.name.lower().rpartition(".")[2]
    on, execute = clauses.find(["ON"]), clauses.find(["EXECUTE"])
    runs_function = clauses.word(execute + 1) in ("FUNCTION", "PROCEDURE")
    function, end = name_at(clauses, execute + 2 if runs_function else clauses.size, dialect)
    is_before_row = clauses.word(0) in ("BEFORE", "INSTEAD") and clauses.has(["ROW"], on)
    listed = clauses.inside_brackets(end).split() if clauses.word(end) == "(" else []
    return Trigger(
        name=name,
        root=routine_root(f"trigger {name} on {table.name}"),
        table=table.table or heading.table,
        dataset=table.name,
        function=spell_name(function).lower(),
        arguments=tuple(item.tokens[0].text for item in listed),
        events=frozenset(clauses.word(index) for index in range(on)) & _EVENTS,
        changes_row=is_before_row or not runs_function,
        aliases=tuple(_aliases_in(clauses)),
        condition=condition_in(clauses).text,
    )


def _aliases_in(clauses: TokenSpan) -> Iterator[str]:
    """The names that REFERENCING gives to the changed row, or to the table of those."""
    for index in clauses.outside_brackets(clauses.find(["REFERENCING"])):
        if clauses.word(index) in ("NEW", "OLD") and clauses.word(index - 1) not in ("AS", "NEW", "OLD"):
            name = clauses.skip(clauses.skip_one_of(index + 1, ("TABLE", "ROW")), "AS")
            yield clauses.variable(name)[0]


def condition_in(clauses: TokenSpan) -> TokenSpan:
    """What follows WHEN; empty for a trigger that fires for every row."""
    start = clauses.find(["WHEN"]) + 1
    return clauses.part(start, clauses.find(["EXECUTE"], start))
