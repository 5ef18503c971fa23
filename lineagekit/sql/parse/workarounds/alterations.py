"""A refused ALTER TABLE, cut down to what it does to columns."""

from collections.abc import Iterator

from lineagekit.sql.parse.commands import actions_of, changes_only_settings
from lineagekit.sql.parse.tokens import COMMA, TokenSpan
from lineagekit.sql.parse.workarounds.entries import Context, Fallback
from lineagekit.sql.parse.workarounds.fallbacks import bare_column, runs_on


def without_alter_options(span: TokenSpan, context: Context) -> Iterator[TokenSpan]:
    head, actions = actions_of(span, context.dialect)
    kept = [action for action in actions if not changes_only_settings(action)]
    if not kept:
        return
    if len(kept) < len(actions):
        yield _joined(head, kept)
    added = [_added_columns(action) for action in kept]
    if all(added):
        yield _joined(head, [column for columns in added for column in columns])


def _added_columns(action: TokenSpan) -> list[TokenSpan]:
    """`ADD name type` for each column of an ADD that does not say where the column goes."""
    if action.word(0) != "ADD" or action.has(["FIRST", "AFTER"]):
        return []
    start = action.skip(action.skip_one_of(1, ("COLUMN", "COLUMNS")), "IF", "NOT", "EXISTS")
    definitions = action.inside_brackets(start).split() if action.word(start) == "(" else [action.part(start)]
    columns = []
    for definition in definitions:
        if runs_on(definition) or definition.has(["MATERIALIZED", "ALIAS"]):
            return []
        if column := bare_column(definition, with_type=True, with_formula=True):
            columns.append(action.part(0, 1).followed_by(column))
    return columns


def _joined(head: TokenSpan, actions: list[TokenSpan]) -> TokenSpan:
    joined = head.followed_by(actions[0])
    for action in actions[1:]:
        joined = joined.appending(COMMA).followed_by(action)
    return joined


FALLBACKS = (
    Fallback(
        without_alter_options,
        first_words={"ALTER"},
        example="CREATE TABLE v (y INT); ALTER TABLE v ADD z INT UNIQUE NULLS DISTINCT, "
        "ADD EXCLUDE (z WITH =); "
        "INSERT INTO v SELECT a, b FROM t",
    ),
)
