"""The plain methods of a relation, as the SQL that they stand for."""

import re
from collections.abc import Callable
from typing import Any

from lineagekit.embedded_sql.columns import quoted
from lineagekit.embedded_sql.hooks import Call

OWN, OTHER = "relation", "other_relation"
"""What the SQL calls the method's own relation, and the one that it is given."""

_NAMES = re.compile(r"\s*\w+\s*(,\s*\w+\s*)*")
_JOINS = ("inner", "left", "right", "outer", "semi", "anti")


def as_sql(call: Call) -> str | None:
    """None for another method, or for an argument that is not text or a number, such as an `Expression`."""
    own = call.args[0]
    is_plain = all(isinstance(operand, str | int | type(own)) for operand in call.operands)
    rule = _RULES.get(call.name)
    return rule(call, _source(OWN, own)) if rule and is_plain else None


def _source(name: str, relation: Any) -> str:
    """The aliases that DuckDB makes up differ from run to run."""
    is_made_up = re.search(r"_[0-9a-f]{16}$", relation.alias)
    return name if is_made_up else f"{name} AS {quoted(relation.alias)}"


def _select(call: Call, source: str) -> str:
    given = call.args[1:]
    items = given[0] if len(given) == 1 else ", ".join(_column(name) for name in given)
    groups = call.kwargs.get("groups")
    return f"SELECT {items}\nFROM {source}" + (f" GROUP BY {groups}" if groups else "")


def _column(name: str) -> str:
    return name if name == "*" else ".".join(map(quoted, name.split(".")))


def _aggregate(call: Call, source: str) -> str:
    groups = call.argument(1, "group_expr") or "ALL"
    return f"SELECT {call.argument(0, 'aggr_expr')}\nFROM {source} GROUP BY {groups}"


def _limit(call: Call, source: str) -> str:
    offset = call.argument(1, "offset")
    return f"FROM {source} LIMIT {call.argument(0, 'n')}" + (f" OFFSET {offset}" if offset else "")


def _join(call: Call, source: str) -> str | None:
    condition, how = call.argument(1, "condition"), (call.argument(2, "how") or "inner").strip().lower()
    if how not in _JOINS or call.argument(3, "suffix"):
        return None
    other = _source(OTHER, call.argument(0, "other_rel"))
    clause = f"USING ({condition})" if _NAMES.fullmatch(condition) else f"ON {condition}"
    return f"FROM {source} {'FULL' if how == 'outer' else how.upper()} JOIN {other} {clause}"


def _set_operation(operator: str) -> Callable[[Call, str], str]:
    return lambda call, source: f"SELECT * FROM {OWN} {operator} SELECT * FROM {OTHER}"


_RULES: dict[str, Callable[[Call, str], str | None]] = {
    **dict.fromkeys(["select", "project"], _select),
    **dict.fromkeys(
        ["__getitem__", "__getattr__"], lambda call, source: f"SELECT {quoted(call.args[1])} FROM {source}"
    ),
    **dict.fromkeys(
        ["create", "to_table"],
        lambda call, source: f"CREATE TABLE {call.operands[0]} AS SELECT * FROM {OWN}",
    ),
    **dict.fromkeys(
        ["create_view", "to_view"],
        lambda call, source: f"CREATE VIEW {call.argument(0, 'view_name')} AS SELECT * FROM {OWN}",
    ),
    "insert_into": lambda call, source: f"INSERT INTO {call.operands[0]} SELECT * FROM {OWN}",
    "set_alias": lambda call, source: f"FROM {OWN}",
    "filter": lambda call, source: f"FROM {source} WHERE {call.operands[0]}",
    "order": lambda call, source: f"FROM {source} ORDER BY {call.operands[0]}",
    "distinct": lambda call, source: None if call.operands else f"SELECT DISTINCT * FROM {source}",
    "aggregate": _aggregate,
    "limit": _limit,
    "join": _join,
    "union": _set_operation("UNION ALL"),
    "except_": _set_operation("EXCEPT ALL"),
    "intersect": _set_operation("INTERSECT ALL"),
}
