"""Which function reads which statement.

To add a statement, write a function, give it an entry in `BY_FIRST_WORDS` or `BY_TREE`, and add a case
to tests/sql/cases. The function finds tables with `session.table`, and stores with `session.write` or
`session.create`. If it raises `UnreadableError`, all that the statement may have written is unknown.

Nothing in `parse` has to know of it, since a build corrects its order from what was really read. If the
outline misses the statement's tables, give the case the comment `-- no outline`.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from sqlglot import exp

from lineagekit.sql.parse.rewrites import Repaired
from lineagekit.sql.parse.tokens import TokenSpan
from lineagekit.sql.query.ctes import with_ctes
from lineagekit.sql.query.scope import Scope
from lineagekit.sql.state.result import Result
from lineagekit.sql.state.session import Session
from lineagekit.sql.statements import (
    alter,
    copy,
    create,
    descriptions,
    dictionaries,
    endings,
    insert,
    links,
    merge,
    schemas,
    update,
)
from lineagekit.sql.statements.returning import output_clause
from lineagekit.sql.statements.select import read_select

Command = Callable[[TokenSpan, Session], None]

_SIGNS_OF_DETAILS = re.compile(f"{links.SIGNS}|{descriptions.SIGNS}", re.IGNORECASE)

BY_FIRST_WORDS: dict[str, Command] = {
    "ALTER DATABASE": schemas.read_alter_schema,
    "ALTER SCHEMA": schemas.read_alter_schema,
    "DROP": endings.read_drop,
    "EXCHANGE": alter.read_exchange,
    "RENAME": alter.read_rename,
}
"""By a statement's first word, or its first two. The function gets tokens, and may call `session.parse`.

An entry here is used even for a statement that would be skipped as harmless, such as TRUNCATE.
"""

BY_TREE: dict[str, Callable[[Any, Scope], None]] = {
    "Alter": alter.read_alter,
    "Cache": create.read_cache,
    "Copy": copy.read_copy,
    "Create": create.read_create,
    "Export": copy.read_export_data,
    "LoadData": copy.read_load_data,
}
"""By the name of the class that sqlglot parses a statement into."""

ROW_CHANGES: dict[str, Callable[[Any, Scope], Result]] = {
    "Delete": update.read_delete,
    "Insert": insert.read_insert,
    "Merge": merge.read_merge,
    "MultitableInserts": insert.read_insert_many,
    "Update": update.read_update,
}
"""As `BY_TREE`, for the statements that may stand in a CTE. Each gives what its RETURNING selects."""


def command_for(span: TokenSpan) -> Command | None:
    if span.word(0) in ("CREATE", "REPLACE") and "DICTIONARY" in (
        span.word(1),
        span.says(1, "OR") and span.word(3),
    ):
        return dictionaries.read_dictionary
    # One token may be two words.
    words = f"{span.word(0)} {span.word(1)}".split(" ")
    return BY_FIRST_WORDS.get(" ".join(words[:2])) or BY_FIRST_WORDS.get(words[0])


def details_for(span: TokenSpan) -> Command | None:
    """What reads the clauses of a definition that sqlglot leaves out, after the statement itself is read."""
    may_have_some = span.word(0) in ("CREATE", "ALTER", "COMMENT", "EXEC", "EXECUTE")
    return _read_details if may_have_some and _SIGNS_OF_DETAILS.search(span.text) else None


def _read_details(span: TokenSpan, session: Session) -> None:
    links.read_links(span, session)
    descriptions.read_descriptions(span, session)


def read_statement(statement: Repaired, session: Session, *, is_last: bool = False) -> Result | None:
    """Parse a statement and store what it writes. Returns its result, which may go into variables."""
    tree, scope = session.parse(statement.span), Scope(session)
    kind = type(tree).__name__
    if kind in BY_TREE:
        session.writer.change_catalog(partial(BY_TREE[kind], tree, scope))
        return None
    if kind in ROW_CHANGES:
        if statement.output and (returning := output_clause(statement.output, session)):
            tree.set("returning", returning)
        return read_change(tree, with_ctes(tree, scope))
    return read_select(tree, statement, scope, is_last=is_last)


def read_change(node: exp.Expression, scope: Scope) -> Result:
    """`scope` already knows the statement's CTEs."""
    return ROW_CHANGES[type(node).__name__](node, scope)
