"""Words: sets of them as the code lists them, slips in them, and numbers of things as messages give them."""

import re


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def is_one_slip_from(word: str, other: str) -> bool:
    """One letter is added, lost or changed, or two are swapped. `sales_2024` is no slip for `sales_2025`."""
    start = next((i for i, pair in enumerate(zip(word, other, strict=False)) if pair[0] != pair[1]), None)
    start = min(len(word), len(other)) if start is None else start
    own, theirs = word[start:], other[start:]
    while own and theirs and own[-1] == theirs[-1]:
        own, theirs = own[:-1], theirs[:-1]
    is_near = max(len(own), len(theirs)) == 1 or (len(own) == 2 and own == theirs[::-1])
    return is_near and not re.search(r"\d", own + theirs)
