"""SQL that DuckDB would run without complaint, but with a name meaning another column than it should."""

from collections.abc import Collection, Iterator
from typing import Any

from sqlglot import exp

from lineagekit.runtime.local.sql import NotRunnable
from lineagekit.sql.dialects import Clause, Dialect, find_dialect

_CLAUSES: tuple[Clause, ...] = ("select", "where", "group", "having", "qualify", "order")


def check_names(tree: Any, dialect: Dialect, stored: Collection[str]) -> None:
    """Raise `NotRunnable` for such a statement. `stored` holds the names of the columns that it can read."""
    if dialect.keeps_case:
        _check_letter_case(tree, dialect)
    _check_aliases(tree, dialect, stored)


def _check_letter_case(tree: exp.Expression, dialect: Dialect) -> None:
    identifiers = [alias.args["alias"] for alias in tree.find_all(exp.Alias)]
    identifiers += [column.this for column in tree.find_all(exp.Column)]
    keys: dict[str, str] = {}
    for node in identifiers:
        if keys.setdefault(node.name.lower(), dialect.key(node)) != dialect.key(node):
            raise NotRunnable(f"DuckDB cannot tell `{node.name}` from the same name in another case")


def _check_aliases(tree: exp.Expression, dialect: Dialect, stored: Collection[str]) -> None:
    aliases = list(tree.find_all(exp.Alias))
    clauses = _clauses_read_otherwise(dialect)
    names = [*(name.lower() for name in stored), *(alias.alias.lower() for alias in aliases)]
    for alias in aliases:
        name = alias.alias.lower()
        is_copy = isinstance(alias.this, exp.Column) and alias.this.name.lower() == name
        if not is_copy and name in _bare_names(alias, clauses) and names.count(name) > 1:
            raise NotRunnable(
                f"`{alias.alias}` is both an alias and a column, and DuckDB would take the other"
            )


def _clauses_read_otherwise(dialect: Dialect) -> list[str]:
    """sqlglot's keys for the clauses in which only one of `dialect` and DuckDB prefers an alias."""
    return [
        "expressions" if clause == "select" else clause
        for clause in _CLAUSES
        if clause in dialect.aliases_hide_columns_in ^ find_dialect("duckdb").aliases_hide_columns_in
    ]


def _bare_names(alias: Any, clauses: list[str]) -> Iterator[str]:
    for key in clauses:
        found = alias.parent.args.get(key) or []
        for part in found if isinstance(found, list) else [found]:
            columns = () if part is alias else part.find_all(exp.Column)
            # A bare sort key is the alias in every dialect.
            unsettled = (column for column in columns if not isinstance(column.parent, exp.Ordered))
            yield from (column.name.lower() for column in unsettled if not column.table)
