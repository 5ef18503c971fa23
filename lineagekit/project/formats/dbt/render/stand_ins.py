"""Turning what stands for an unknown answer or a run value into SQL that can be read, on the same lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from lineagekit.model.secrets.sql_tokens import Quoting, Token, tokens_of
from lineagekit.model.secrets.text import is_secret_variable
from lineagekit.project.formats.dbt.render.notes import UNKNOWN_COLUMN, UNKNOWN_VALUE, GapOfARun, Notes
from lineagekit.project.formats.dbt.render.run_values import ENVIRONMENT, MARK

UNKNOWN_NAME = re.compile(f"{UNKNOWN_COLUMN}|{UNKNOWN_VALUE}", re.IGNORECASE)

_CONSTANT = re.compile(r"-?[\d.]*|true|false|null|'[^']*'", re.IGNORECASE)
_BEFORE_A_TABLE = ("from", "join", "into", "update", "table")
_AFTER_A_LIST = ("from", "union", "intersect", "where", "group", "order", "limit", ";")

_Edit = tuple[int, int, str]


def shown(label: str) -> str:
    return f"<{label}>"


def may_be_shown(label: str) -> bool:
    return not (label.startswith(ENVIRONMENT) and is_secret_variable(label.removeprefix(ENVIRONMENT)))


def with_labels(text: str, notes: Notes) -> str:
    """For a message."""
    return MARK.sub(lambda mark: shown(notes.run_values[int(mark[1])][0]), text)


def readable(sql: str, quoting: Quoting, notes: Notes) -> str:
    if notes.run_values and MARK.search(sql):
        sql = _edited(sql, _run_values(_code(sql, quoting), notes))
        sql = with_labels(sql, notes)
    if notes.gaps and UNKNOWN_NAME.search(sql):
        sql = _edited(sql, _lists_of_columns(_code(sql, quoting)))
        sql = _edited(sql, _bare_answers(_code(sql, quoting)))
    return sql


def outline(sql: str, quoting: Quoting, notes: Notes) -> list[str]:
    """Its words with the true values filled in, less its constants. That must reach no output."""
    filled = MARK.sub(lambda mark: str(notes.run_values[int(mark[1])][1]), sql)
    words = (token.text.lower() for token in _code(filled, quoting) if token.kind != "string")
    return [word for word in words if not _CONSTANT.fullmatch(word)]


def _code(sql: str, quoting: Quoting) -> list[Token]:
    return [token for token in tokens_of(sql, quoting) if token.kind != "comment"]


def _edited(sql: str, edits: Iterator[_Edit]) -> str:
    pieces, position = [], 0
    for start, end, text in sorted(edits):
        if start >= position:
            pieces += [sql[position:start], text, "\n" * sql.count("\n", start, end)]
            position = end
    return "".join(pieces) + sql[position:]


def _run_values(tokens: Sequence[Token], notes: Notes) -> Iterator[_Edit]:
    """Those outside strings."""
    for index, token in enumerate(tokens):
        if token.kind == "string" or not MARK.search(token.text):
            continue
        before, after = (tokens[at].symbol if 0 <= at < len(tokens) else "" for at in (index - 1, index + 1))
        is_in_a_table = "." in (before, after) or before in _BEFORE_A_TABLE or "." in token.content
        whole = MARK.fullmatch(token.text)
        if whole and not is_in_a_table:
            label, value = notes.run_values[int(whole[1])]
            if label.startswith(ENVIRONMENT) and not _CONSTANT.fullmatch(str(value)):
                notes.lacks(GapOfARun(f"SQL from the variable {label.removeprefix(ENVIRONMENT)}"))
                notes.has_lost_track |= after in (",", "from")  # It may be a list of columns.
            yield token.start, token.end, f"'{shown(label)}'"
            continue
        if not is_in_a_table:
            notes.lacks(GapOfARun("a column's name that differs from run to run"))
        yield token.start, token.end, MARK.sub(partial(_as_name, notes, is_in_a_table), token.text)


def _as_name(notes: Notes, is_in_a_table: bool, mark: re.Match[str]) -> str:
    """A database from the environment has its true name, as it has in dbt's own names for sources."""
    label, value = notes.run_values[int(mark[1])]
    if is_in_a_table and label.startswith(ENVIRONMENT):
        if may_be_shown(label) and value:
            return str(value)
        notes.lacks(GapOfARun(f"the variable {label.removeprefix(ENVIRONMENT)}"))
    return re.sub(r"\W+", "_", label).strip("_")


@dataclass
class _Brackets:
    item_start: int | None = None
    """Of the present item of a select list; None outside one."""


def _lists_of_columns(tokens: Sequence[Token]) -> Iterator[_Edit]:
    """An item of a select list that is repeated for each of a table's unknown columns is that table's `*`."""
    levels = [_Brackets()]
    for index, token in enumerate([*tokens, Token("mark", ";", 0, 0)]):
        level, symbol = levels[-1], token.symbol
        if level.item_start is not None and symbol in (",", ")", *_AFTER_A_LIST):
            yield from _as_star(tokens[level.item_start : index])
            level.item_start = index + 1 if symbol == "," else None
        if symbol == "select" or (symbol == "distinct" and level.item_start == index):
            level.item_start = index + 1
        elif symbol == "(":
            levels.append(_Brackets())
        elif symbol == ")" and len(levels) > 1:
            levels.pop()


def _as_star(item: Sequence[Token]) -> Iterator[_Edit]:
    if not item or item[-1].kind == "string" or not UNKNOWN_NAME.fullmatch(item[-1].content):
        return
    first = next(index for index, token in enumerate(item) if UNKNOWN_NAME.search(token.text))
    is_an_alias = first > 0 and item[first - 1].symbol == "as"
    if is_an_alias or item[first].kind == "string":
        return
    has_table = first > 1 and item[first - 1].symbol == "."
    yield item[0].start, item[-1].end, f"{item[first - 2].text}.*" if has_table else "*"


def _bare_answers(tokens: Sequence[Token]) -> Iterator[_Edit]:
    for index, token in enumerate(tokens):
        before = tokens[index - 1].symbol if index else ""
        is_a_name = token.kind in ("word", "quoted") and UNKNOWN_NAME.fullmatch(token.content)
        if is_a_name and before not in ("as", ".", *_BEFORE_A_TABLE):
            yield token.start, token.end, "NULL"
