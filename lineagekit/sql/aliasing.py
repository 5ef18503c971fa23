"""A source under the alias and the column names that a query gives it."""

from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from lineagekit.model.inputs import STAR
from lineagekit.sql import findings
from lineagekit.sql.results import Columns, Result, aligned, is_open
from lineagekit.sql.session import Session
from lineagekit.sql.sources import Derived, Source


def aliased(source: Source, node: Any, default: str = "") -> Source:
    """`source` under the alias, and the column names, that `node` gives it."""
    if not (alias := node.args.get("alias")):
        source.alias = default
        return source
    if listed := alias.args.get("columns"):
        columns = renamed(source.columns(source.session.place(alias)), listed, source.session)
        source = Derived(source.session, Result(columns, source.rows), source.label)
    name = alias.args.get("this")
    source.alias = source.session.dialect.key(name) if name else default
    if name and not source.entry:
        source.label = name.name
    return source


def renamed(columns: Columns, listed: Sequence[exp.Expression], session: Session) -> Columns:
    """`columns` under a list of names, which may be shorter."""
    names, at = [session.dialect.name_of(name) for name in listed], session.place(listed[0])
    if is_open(columns):
        values = aligned(columns, [*names, STAR], findings.unknown_positions("A list of column names", at))
        is_partial = session.dialect.family in ("postgres", "duckdb", "redshift")
        if not is_partial:
            values = aligned(columns, names, findings.unknown_positions("A list of column names", at))
        return list(zip([*names, STAR], values, strict=False))
    if len(names) > len(columns):
        doubt = session.mistake(findings.column_count("This list of names", len(names), len(columns), at))
        return list(zip(names, aligned(columns, names, doubt), strict=True))
    return [(name, value) for name, (_, value) in zip(names, columns, strict=False)] + columns[len(names) :]
