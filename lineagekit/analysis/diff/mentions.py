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


def is_one_slip_from(word: str, other: str) -> bool:
    """One letter is added, lost or changed, or two are swapped. `sales_2024` is no slip for `sales_2025`."""
    start = next((i for i, pair in enumerate(zip(word, other, strict=False)) if pair[0] != pair[1]), None)
    start = min(len(word), len(other)) if start is None else start
    own, theirs = word[start:], other[start:]
    while own and theirs and own[-1] == theirs[-1]:
        own, theirs = own[:-1], theirs[:-1]
    is_near = max(len(own), len(theirs)) == 1 or (len(own) == 2 and own == theirs[::-1])
    return is_near and not re.search(r"\d", own + theirs)
