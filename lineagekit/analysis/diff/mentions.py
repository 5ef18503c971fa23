"""What the text of a statement says, where its record does not."""

import re

_CTE = re.compile(
    r"(\w+)[\"`\]]?\s+AS\s*(?:(?:NOT\s+)?MATERIALIZED\s*)?\(\s*(?:SELECT|WITH|FROM|VALUES|\()", re.I
)
_CALL = re.compile(r"(\w+)\s*\(")
_STAR = re.compile(r"(?:SELECT|DISTINCT|[,.])\s*\*", re.IGNORECASE)


def has_name(sql: str, name: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sql, re.IGNORECASE) is not None


def has_bare_name(sql: str, name: str) -> bool:
    """Whether it stands somewhere with no table before it, and not as an alias."""
    uses = re.finditer(rf"(\.|\bAS\s+)?[\"`\[]?(?<!\w){re.escape(name)}(?![\w.])", sql, re.IGNORECASE)
    return any(not use[1] for use in uses)


def has_alias(sql: str, name: str) -> bool:
    return re.search(rf"\bAS\s+[\"`\[]?{re.escape(name)}(?!\w)", sql, re.IGNORECASE) is not None


def has_star(sql: str) -> bool:
    return _STAR.search(sql) is not None


def ctes_in(sql: str) -> set[str]:
    return {name.lower() for name in _CTE.findall(sql)}


def calls_in(sql: str) -> list[str]:
    return [name.lower() for name in _CALL.findall(sql)]


def endings_of(name: str) -> list[str]:
    """`a.b` and `b`, for `a.b`."""
    parts = name.lower().split(".")
    return [".".join(parts[start:]) for start in range(len(parts))]
